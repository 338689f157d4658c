"""Lowers declarations, branches and jumps."""

import re
from typing import Any

from tree_sitter import Node

from bundlescan.frontend.calls import Calls
from bundlescan.frontend.expressions import HANDLERS, IDENTIFIER
from bundlescan.frontend.grammar import Field, branches, field, kinds, parts, unwrapped
from bundlescan.frontend.scope import Block, Lowerer, Variable
from bundlescan.ir.terms import CAUGHT, RETURN, THROW, UNDEFINED, UNKNOWN, Guard, Term, is_a

OWN_PROTOTYPE = re.compile(
    rb"(?!(Array|Boolean|Date|Error|Function|Map|Number|Object|Promise|RegExp|Set|String|Symbol)\b)[\w$]+\.prototype"
)
VAR = kinds("variable_declaration")
FUNCTION_DECLARATION = kinds("function_declaration", "generator_function_declaration")


class Jumps:
    """A statement that `break` or `continue` can aim at."""

    __slots__ = ("broken", "is_loop", "label", "repeats")

    def __init__(self, label: bytes | None, is_loop: bool) -> None:
        self.label, self.is_loop = label, is_loop
        self.broken = False
        self.repeats: list[Guard] = []


class Statements(Calls):
    returns: list[tuple[Guard, Term, int, Node | None]]
    """(guard, value, offset, the `if` around it)"""
    jumps: list[Jumps]
    label: bytes | None = None
    innermost_if: Node | None = None

    def run(self, statements: list[Node]) -> None:
        if len(statements) > 1 and statements[-1].kind_id in VAR and b"=" not in self.bytes_of(statements[-1]):
            self.lower(statements[-1])  # Minifiers declare their temporaries after the `return`.
        for statement in statements:
            if statement.kind_id in FUNCTION_DECLARATION:
                name = self.bytes_of(field(statement, Field.name))
                self.declare(name, self.declared(statement, name.decode(errors="replace")))
        for statement in statements:
            if self.ended:
                break
            HANDLERS[statement.kind_id](self, statement)  # There is none for a function declaration.

    def on_statement_block(self, node: Node) -> Term:
        outer = self.block
        self.block = Block(outer)
        self.run(node.named_children)
        self.block = outer

    def on_else_clause(self, node: Node) -> Term:
        self.lower(parts(node)[0])

    def on_expression_statement(self, node: Node) -> Term:
        self.discard(node.named_children[0])

    def on_lexical_declaration(self, node: Node) -> Term:
        keyword = node.children[0].type
        for declarator in parts(node):
            self.declarator(declarator, keyword)

    on_variable_declaration = on_using_declaration = on_lexical_declaration

    def declarator(self, node: Node, keyword: str) -> None:
        pattern, initial = field(node, Field.name), field(node, Field.value)
        if pattern is None:
            return
        if pattern.kind_id not in IDENTIFIER:
            self.bind(pattern, self.lower(initial) if initial else UNKNOWN, lambda n, v: self.define(n, v, keyword))
        elif initial is None:
            if keyword != "var" or self.bytes_of(pattern) not in self.function_block.names:
                self.define(pattern, UNDEFINED, keyword)
        elif initial.type == "this" and (this := self.find(b"this")):
            (self.function_block if keyword == "var" else self.block).names[self.bytes_of(pattern)] = this
        else:
            value = self.declared(initial, self.text_of(pattern))
            variable = self.define(pattern, value, keyword)
            if is_a(value, "member") and value[2] == "prototype":
                self._follow_prototype(variable, pattern, initial)
            elif self.function is self.module:
                self.follow_exports(pattern, value)
            elif exported := _exports_in(initial):
                self.store(exported, self.final(self.bytes_of(pattern)))

    def _follow_prototype(self, variable: Variable, name: Node, prototype: Node) -> None:
        """After `var methods = Client.prototype`, what is added to `methods` is added to the class."""
        target = self.target(prototype) if OWN_PROTOTYPE.fullmatch(self.bytes_of(prototype)) else None
        if target and self.block.parent is None:  # The additions are statements of their own.
            self.write(*target, self.binding(name))
        else:
            variable.alias = target

    def define(self, node: Node, value: Term, keyword: str) -> Variable:
        name = self.bytes_of(node)
        variable = self.declare(name, value, hoisted=keyword == "var")
        if keyword != "const":
            self.mutables.append((name, variable))
        return variable

    def on_if_statement(self, node: Node) -> Term:
        condition, then, otherwise = branches(node)
        self.conditionally(self.test(condition), condition, self.lower, then, otherwise, node)

    def conditionally(self, test: Term, where: Node, lower: Lowerer, then: Any, other: Any, node: Node) -> None:
        """A branch whose arms may leave."""
        outer, self.innermost_if = self.innermost_if, node
        self.branch(test, where, lambda arm: self._if_arm(lower, arm), then, other, node)
        self.innermost_if = outer

    def _if_arm(self, lower: Lowerer, arm: Any) -> None:
        guard, exits, repeats = self.guard, len(self.function.exits), self._ways_round()
        lower(arm)
        inner = self.function.exits[exits:]
        if self.ended and len(inner) > 1 and repeats == self._ways_round():
            # Every path through this arm leaves, so its test alone is enough to leave.
            self.function.exits.append((guard, inner[0][1], max(depth for _, _, depth in inner)))

    def _ways_round(self) -> int:
        return sum([len(jumps.repeats) for jumps in self.jumps]) if self.jumps else 0

    def give(self, node: Node, value: Term) -> None:
        """Returns a value."""
        if self.function is self.module:
            self.assign(self.variable(b"exports"), self.slot(value))  # a UMD factory's result
        self.returns.append((self.guard, value, node.start_byte - self.start, self.innermost_if))
        self._leave(node, RETURN)

    def on_throw_statement(self, node: Node) -> Term:
        self._leave(node, THROW)  # What an error holds is no behaviour that a caller configures.

    def _leave(self, node: Node, depth: int) -> None:
        self.function.exits.append((self.guard, node.start_byte - self.start, depth))
        self.ended = True

    def _aim(self, node: Node, loops_only: bool) -> int | None:
        label = field(node, Field.label)
        for depth in reversed(range(len(self.jumps))):
            jumps = self.jumps[depth]
            if jumps.label == self.bytes_of(label) if label else jumps.is_loop or not (loops_only or jumps.label):
                return depth
        return None

    def on_break_statement(self, node: Node) -> Term:
        if (depth := self._aim(node, loops_only=False)) is not None:
            self.break_out(node, depth)

    def break_out(self, node: Node, depth: int) -> None:
        self.jumps[depth].broken = True
        self._leave(node, depth)

    def on_continue_statement(self, node: Node) -> Term:
        if (depth := self._aim(node, loops_only=True)) is not None:
            self.go_round(node, depth)

    def go_round(self, node: Node, depth: int) -> None:
        self.jumps[depth].repeats.append(self.guard)
        self._leave(node, depth + 1)

    def on_labeled_statement(self, node: Node) -> Term:
        label, body = self.bytes_of(field(node, Field.label)), field(node, Field.body)
        if body.type in ("for_statement", "for_in_statement", "while_statement", "do_statement"):
            self.label = label
            self.lower(body)
            return
        guard = self.guard
        self.jumps.append(Jumps(label, is_loop=False))
        self.lower(body)
        if self.jumps.pop().broken:
            self.guard, self.ended = guard, False

    def on_try_statement(self, node: Node) -> Term:
        handler, finalizer, guard = field(node, Field.handler), field(node, Field.finalizer), self.guard
        self.lower(field(node, Field.body))
        after, ended = self.guard, self.ended
        if handler is not None:
            self.guard, self.ended = guard, False
            caught = self.arm(CAUGHT, node.children[0], self._catch, handler)
            if ended and not caught.ends:
                after, ended = caught.guard, False
        if finalizer is not None:
            self.guard, self.ended = guard, False
            self.lower(field(finalizer, Field.body))
        self.guard, self.ended = after, ended

    def _catch(self, node: Node) -> None:
        outer, parameter = self.block, field(node, Field.parameter)
        self.block = Block(outer)
        if parameter is not None:
            self.bind(parameter, UNKNOWN, lambda name, value: self.define(name, value, "const"))
        self.lower(field(node, Field.body))
        self.block = outer

    def on_switch_statement(self, node: Node) -> Term:
        subject, cases, outer = field(node, Field.value), parts(field(node, Field.body)), self.block
        self.block = Block(outer)
        self.jumps.append(Jumps(None, is_loop=False))
        guard = self.guard
        cases.sort(key=lambda case: case.type == "switch_default" and bool(field(case, Field.body)))
        self._cases((self.shared(self.lower(subject)), subject, cases, 0))
        if self.jumps.pop().broken:
            self.guard, self.ended = guard, False
        self.block = outer

    def _cases(self, rest: tuple[Term, Node, list[Node], int]) -> None:
        """Lowers the cases from an index on as a chain of `if` statements."""
        subject, where, cases, index = rest
        test: Term = False
        for case in cases[index:]:
            index += 1
            label = field(case, Field.value)
            matches = True if label is None else self.operate("===", subject, self.lower(label))
            test = self.shared(matches if test is False else ("choice", test, test, matches))
            if body := case.children_by_field_name("body"):
                if test is True:
                    self._case(body)
                else:
                    self.branch(test, where, self._case, body, (subject, where, cases, index), case)
                return

    def _case(self, body: Any) -> None:
        if type(body) is tuple:
            self._cases(body)
            return
        while body and body[-1].type == "statement_block":
            body = body[:-1] + parts(body[-1])
        outer = self.block
        self.block = Block(outer)
        self.run(body[:-1] if body and self.bytes_of(body[-1]).rstrip(b";") == b"break" else body)
        self.block = outer


def _exports_in(value: Node) -> Node | None:
    """The `module.exports` of `var app = exports = module.exports = {}`, in a module that a bundler wrapped."""
    while (value := unwrapped(value)).type == "assignment_expression":
        if (field(value, Field.left).text or b"").endswith(b".exports"):
            return field(value, Field.left)  # type: ignore[no-any-return]
        value = field(value, Field.right)
    return None
