"""Lowers declarations and control flow."""

import re
from typing import Any

from tree_sitter import Node

from bundlescan.parse.effects import Effects
from bundlescan.parse.expressions import IDENTIFIER, field
from bundlescan.parse.patterns import kinds, parts, unwrapped
from bundlescan.parse.scope import Block, Variable
from bundlescan.parse.terms import CAUGHT, RETURN, THROW, UNDEFINED, UNKNOWN, Guard, Term

FUNCTION_DECLARATION = kinds("function_declaration", "generator_function_declaration")
GENERATOR_STATE = re.compile(rb"\(\s*[\w$]+\.(label|n|(prev|p)\s*=\s*[\w$]+\.(next|n))\s*\)")
JUMP, YIELDS, RETURNS = 3.0, (4.0, 5.0), 2.0
"""The instructions that a generator lowered to a state machine returns."""


class Jumps:
    """A statement that `break` or `continue` can aim at."""

    __slots__ = ("broken", "is_loop", "label", "repeats")

    def __init__(self, label: bytes | None, is_loop: bool) -> None:
        self.label, self.is_loop = label, is_loop
        self.broken = False
        self.repeats: list[Guard] = []


class Statements(Effects):
    returns: list[tuple[Guard, Term, int, str | None]]
    jumps: list[Jumps]
    mutables: list[tuple[bytes, Variable]]
    label: bytes | None = None
    if_rule: str | None = None
    in_state_machine = False

    def run(self, statements: list[Node]) -> None:
        for statement in statements:
            if statement.kind_id in FUNCTION_DECLARATION:
                name = self.bytes_of(field(statement, "name"))
                self.declare(name, self.named(statement, name.decode(errors="replace")))
        for statement in statements:
            if self.ended:
                break
            if statement.kind_id not in FUNCTION_DECLARATION:
                self.lower(statement)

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
        pattern, initial = field(node, "name"), field(node, "value")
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
            value = self.named(initial, self.bytes_of(pattern).decode(errors="replace"))
            self.define(pattern, value, keyword)
            if self.function is self.module:
                self._follow_exports(pattern, value)

    def define(self, node: Node, value: Term, keyword: str) -> Variable:
        name = self.bytes_of(node)
        variable = self.declare(name, value, hoisted=keyword == "var")
        if keyword != "const":
            self.mutables.append((name, variable))
        return variable

    def on_if_statement(self, node: Node) -> Term:
        condition = field(node, "condition")
        test = self.test(condition)
        outer, mark = self.if_rule, self.marks.get(node.id)
        self.if_rule = mark[0] if mark else None
        self.branch(test, condition, self._if_arm, field(node, "consequence"), field(node, "alternative"), node)
        self.if_rule = outer

    def _if_arm(self, node: Node) -> None:
        guard, exits, repeats = self.guard, len(self.function.exits), self._ways_round()
        self.lower(node)
        inner = self.function.exits[exits:]
        if self.ended and len(inner) > 1 and repeats == self._ways_round():
            # Every path through this arm leaves, so its test alone is enough to leave.
            self.function.exits.append((guard, inner[0][1], max(depth for _, _, depth in inner)))

    def _ways_round(self) -> int:
        return sum([len(jumps.repeats) for jumps in self.jumps]) if self.jumps else 0

    def on_return_statement(self, node: Node) -> Term:
        operands = parts(node)
        value = self.lower(operands[0]) if operands else UNDEFINED
        if self.in_state_machine and type(value) is tuple and value[0] == "array" and value[1]:
            if value[1][0] in YIELDS:
                self.sent = value[1][1]
            if value[1][0] != RETURNS:
                return
        if self.function is self.module:
            self.assign(self.variable(b"exports"), self.slot(value))  # a UMD factory's result
        self.returns.append((self.guard, value, node.start_byte - self.start, self.if_rule))
        self._leave(node, RETURN)

    def on_throw_statement(self, node: Node) -> Term:
        self._leave(node, THROW)  # What an error holds is no behaviour that a caller configures.

    def _leave(self, node: Node, depth: int) -> None:
        self.function.exits.append((self.guard, node.start_byte - self.start, depth))
        self.ended = True

    def _aim(self, node: Node, loops_only: bool) -> int | None:
        label = field(node, "label")
        for depth in reversed(range(len(self.jumps))):
            jumps = self.jumps[depth]
            if jumps.label == self.bytes_of(label) if label else jumps.is_loop or not (loops_only or jumps.label):
                return depth
        return None

    def on_break_statement(self, node: Node) -> Term:
        if (depth := self._aim(node, loops_only=False)) is not None:
            self.jumps[depth].broken = True
            self._leave(node, depth)

    def on_continue_statement(self, node: Node) -> Term:
        if (depth := self._aim(node, loops_only=True)) is not None:
            self.jumps[depth].repeats.append(self.guard)
            self._leave(node, depth + 1)

    def on_labeled_statement(self, node: Node) -> Term:
        label, body = self.bytes_of(field(node, "label")), field(node, "body")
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
        handler, finalizer, guard = field(node, "handler"), field(node, "finalizer"), self.guard
        self.lower(field(node, "body"))
        after, ended = self.guard, self.ended
        if handler is not None:
            self.guard, self.ended = guard, False
            caught = self.arm(CAUGHT, node.children[0], self._catch, handler)
            if ended and not caught.ends:
                after, ended = caught.guard, False
        if finalizer is not None:
            self.guard, self.ended = guard, False
            self.lower(field(finalizer, "body"))
        self.guard, self.ended = after, ended

    def _catch(self, node: Node) -> None:
        outer, parameter = self.block, field(node, "parameter")
        self.block = Block(outer)
        if parameter is not None:
            self.bind(parameter, UNKNOWN, lambda name, value: self.define(name, value, "const"))
        self.lower(field(node, "body"))
        self.block = outer

    def on_switch_statement(self, node: Node) -> Term:
        subject, cases, outer = field(node, "value"), parts(field(node, "body")), self.block
        self.block = Block(outer)
        self.jumps.append(Jumps(None, is_loop=False))
        guard = self.guard
        if GENERATOR_STATE.fullmatch(self.bytes_of(subject)):
            self._state_machine(cases)
        else:
            cases.sort(key=lambda case: case.type == "switch_default" and bool(field(case, "body")))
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
            label = field(case, "value")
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

    def _state_machine(self, cases: list[Node]) -> None:
        """A generator compiled for ES5: its cases run in order, each after an `await`."""
        guard, self.in_state_machine = self.guard, True
        for case in cases:
            self.run(case.children_by_field_name("body"))
            self.guard, self.ended = guard, False
        self.in_state_machine, self.ended = False, True

    def on_for_in_statement(self, node: Node) -> Term:
        outer, keyword, left = self.block, field(node, "kind"), field(node, "left")
        self.block = Block(outer)
        item = ("key" if field(node, "operator").type == "in" else "each", self.lower(field(node, "right")))
        if keyword is None:
            self.store(left, item)
        else:
            self.bind(left, item, lambda name, value: self.define(name, value, keyword.type))
        self._loop(node, None, None)
        self.block = outer

    def on_for_statement(self, node: Node) -> Term:
        outer, initializer, condition = self.block, field(node, "initializer"), field(node, "condition")
        self.block = Block(outer)
        if initializer is not None:
            self.discard(initializer)
        self._loop(node, None if condition.type == "empty_statement" else condition, field(node, "increment"))
        self.block = outer

    def on_while_statement(self, node: Node) -> Term:
        self._loop(node, unwrapped(field(node, "condition")), None)

    on_do_statement = on_while_statement

    def _loop(self, node: Node, condition: Node | None, increment: Node | None) -> None:
        start, end, guard = node.start_byte - self.start, node.end_byte - self.start, self.guard
        carried = self._carry(self.source[start:end])
        jumps = Jumps(self.label, is_loop=True)
        self.label = None
        self.jumps.append(jumps)
        tests_first = node.type != "do_statement"
        test = self.guard = self._test(condition if tests_first else None, guard)
        self.lower(field(node, "body"))
        if not self.ended:
            jumps.repeats.append(self.guard)
        self.guard, self.ended = test, False
        if increment is not None:
            self.discard(increment)
        again: Term = True
        if not tests_first:
            self.guard = guard
            test = self._test(condition, guard)
            again = test and test[0]
        elif condition is not None and node.type == "while_statement" and b"(" not in self.bytes_of(condition):
            again = self.arm(True, condition, self.test, condition).result  # a flag, as the pass leaves it
        self.jumps.pop()
        self.guard = guard
        for variable, head, outer_head, assignments in carried:
            self._close(variable, head, assignments, start)
            variable.head = outer_head
        if mark := self.marks.get(node.id):
            repeats, test = tuple(jumps.repeats), None if test is guard else test
            self.function.loops.append((start, end, len(self.jumps), guard, repeats, test, again, mark[0]))

    def _test(self, condition: Node | None, guard: Guard) -> Guard:
        if condition is None:
            return guard
        test = self.test(condition)
        return test, guard, True, condition.start_byte - self.start, condition.end_byte - self.start

    def _carry(self, source: bytes) -> list[tuple[Variable, int, int | None, int]]:
        """Gives each variable that a loop may assign a slot of its own, to be filled when the loop is known."""
        carried = []
        for name, variable in dict(self.mutables).items():
            if name in source:
                head = self.slot(variable.term)
                carried.append((variable, head, variable.head, variable.assignments))
                self.journal.append((variable, variable.term, (UNKNOWN,)))
                variable.term, variable.head, variable.stride = head, head, 0.0
        return carried

    def _close(self, variable: Variable, head: int, assignments: int, loop: int) -> None:
        if variable.assignments == assignments:
            return
        start = self.slots[head]
        if variable.stride:
            self.slots[head] = ("counter", start, variable.stride, loop)
        else:
            self.slots[head] = ("varying", start, head)
        variable.term = self.slot(("choice", UNKNOWN, variable.term, head))
