"""Lowers declarations, branches and jumps."""

import re
from functools import partial

from tree_sitter import Node

from bundlescan.frontend.grammar import IDENTIFIER, Field, branches, field, kinds, optional, parts, unwrapped
from bundlescan.frontend.lowering.assignments import follow_exports
from bundlescan.frontend.lowering.branching import Lowerer, arm, branch
from bundlescan.frontend.lowering.comparisons import operate
from bundlescan.frontend.lowering.definitions import declared
from bundlescan.frontend.lowering.operators import truth
from bundlescan.frontend.lowering.state import Block, Handler, Jumps, Lowering, Return, Variable
from bundlescan.frontend.lowering.targets import define, define_all, store, target_of, write
from bundlescan.frontend.words import spaced
from bundlescan.ir.functions import RETURN, THROW, Exit
from bundlescan.ir.terms import (
    CAUGHT,
    UNDEFINED,
    UNKNOWN_TERM,
    ChoiceTerm,
    GlobalTerm,
    MemberTerm,
    ObjectTerm,
    Term,
    held,
)

OWN_PROTOTYPE = re.compile(
    rb"(?!(Array|Boolean|Date|Error|Function|Map|Number|Object|Promise|RegExp|Set|String|Symbol)\b)[\w$]+\.prototype"
)
VAR = kinds("variable_declaration")
FUNCTION_DECLARATION = kinds("function_declaration", "generator_function_declaration")


def run(state: Lowering, statements: list[Node]) -> None:
    if len(statements) > 1 and statements[-1].kind_id in VAR and b"=" not in state.bytes_of(statements[-1]):
        state.lower(statements[-1])  # Minifiers declare their temporaries after the `return`.
    for statement in statements:
        if statement.kind_id in FUNCTION_DECLARATION:
            name = field(statement, Field.name)
            state.declare(state.bytes_of(name), declared(state, statement, state.text_of(name)))
    for statement in statements:
        if state.ended:
            break
        state.handlers[statement.kind_id](state, statement)  # There is none for a function declaration.


def _run_in_block(state: Lowering, statements: list[Node]) -> None:
    outer = state.block
    state.block = Block(outer)
    run(state, statements)
    state.block = outer


def _declaration(state: Lowering, node: Node) -> None:
    keyword = node.children[0].type
    for each in parts(node):
        declarator(state, each, keyword)


def declarator(state: Lowering, node: Node, keyword: str) -> None:
    pattern, initial = optional(node, Field.name), optional(node, Field.value)
    if pattern is None:
        return
    if pattern.kind_id not in IDENTIFIER:
        define_all(state, pattern, state.lower(initial) if initial else UNKNOWN_TERM, keyword)
    elif initial is None:
        if keyword != "var" or state.bytes_of(pattern) not in state.function_block.names:
            define(state, pattern, UNDEFINED, keyword)
    elif initial.type == "this" and (this := state.find(b"this")):
        (state.function_block if keyword == "var" else state.block).names[state.bytes_of(pattern)] = this
    elif keyword == "const" and (original := _constant_object(state, initial)):
        state.block.names[state.bytes_of(pattern)] = original  # A write through either name changes both.
    else:
        value = declared(state, initial, state.text_of(pattern))
        variable = define(state, pattern, value, keyword)
        if type(value) is MemberTerm and value.key == "prototype":
            _follow_prototype(state, variable, pattern, initial)
        elif state.function is state.module:
            follow_exports(state, pattern, value)
        elif exported := _exports_in(initial):
            store(state, exported, state.final(state.bytes_of(pattern)))


def _constant_object(state: Lowering, name: Node) -> Variable | None:
    """The function's own `const` that holds an object literal."""
    is_local = name.kind_id in IDENTIFIER and state.function is not state.module
    found = state.find(state.bytes_of(name)) if is_local else None
    if found is None or found.owner is not state.function or type(held(found.first)) is not ObjectTerm:
        return None
    return None if any(found is variable for _, variable in state.mutables) else found


def _follow_prototype(state: Lowering, variable: Variable, name: Node, prototype: Node) -> None:
    """After `var methods = Client.prototype`, what is added to `methods` is added to the class."""
    target = target_of(state, prototype) if OWN_PROTOTYPE.fullmatch(state.bytes_of(prototype)) else None
    if target and state.block.parent is None:  # The additions are statements of their own.
        write(state, *target, GlobalTerm(state.text_of(name)))
    else:
        variable.alias = target


def _exports_in(value: Node) -> Node | None:
    """The `module.exports` of `var app = exports = module.exports = {}`, in a module that a bundler wrapped."""
    while (value := unwrapped(value)).type == "assignment_expression":
        if (field(value, Field.left).text or b"").endswith(b".exports"):
            return field(value, Field.left)
        value = field(value, Field.right)
    return None


def _if(state: Lowering, node: Node) -> None:
    condition, then, otherwise = branches(node)
    conditionally(state, truth(state, condition), condition, Lowering.lower, then, otherwise, node)


def conditionally[Code](
    state: Lowering, test: Term, where: Node, lower: Lowerer[Code], then: Code, otherwise: Code | None, node: Node
) -> None:
    """A branch whose arms may leave."""

    def lower_arm(state: Lowering, code: Code) -> None:
        guard, exits, repeats = state.guard, state.function.exits, _ways_round(state)
        before = len(exits)
        lower(state, code)
        if state.ended and len(exits) > before + 1 and repeats == _ways_round(state):
            # Every path through this arm leaves, so its test alone is enough to leave.
            exits.append(Exit(guard, exits[before].offset, max(each.depth for each in exits[before:])))

    outer, state.innermost_if = state.innermost_if, node
    branch(state, test, where, lower_arm, then, otherwise, node)
    state.innermost_if = outer


def _ways_round(state: Lowering) -> int:
    return sum([len(jumps.repeats) for jumps in state.jumps]) if state.jumps else 0


def give(state: Lowering, node: Node, value: Term) -> None:
    """Returns a value."""
    if state.function is state.module:
        state.assign(state.variable(b"exports"), state.slot(value))  # a UMD factory's result
    state.note("return", value, node)
    state.returns.append(Return(state.guard, value, node.start_byte - state.start, state.innermost_if))
    _leave(state, node, RETURN)


def _throw(state: Lowering, node: Node) -> None:
    """What an error holds is no behaviour that a caller configures, so only the acts tell of it."""
    function = state.function
    kept = function.keys, function.candidates, function.calls, function.calls_back, function.closures
    function.keys, function.candidates, function.calls, function.calls_back, function.closures = set(), [], [], [], []
    state.note("throw", state.lower(parts(node)[0]), node)
    function.keys, function.candidates, function.calls, function.calls_back, function.closures = kept
    _leave(state, node, THROW)


def _leave(state: Lowering, node: Node, depth: int) -> None:
    state.function.exits.append(Exit(state.guard, node.start_byte - state.start, depth))
    state.ended = True


def _aim(state: Lowering, node: Node, loops_only: bool) -> int | None:
    label = optional(node, Field.label)
    for depth in reversed(range(len(state.jumps))):
        jumps = state.jumps[depth]
        if jumps.label == state.bytes_of(label) if label else jumps.is_loop or not (loops_only or jumps.label):
            return depth
    return None


def _break(state: Lowering, node: Node) -> None:
    if (depth := _aim(state, node, loops_only=False)) is not None:
        break_out(state, node, depth)


def break_out(state: Lowering, node: Node, depth: int) -> None:
    state.jumps[depth].broken = True
    _leave(state, node, depth)


def _continue(state: Lowering, node: Node) -> None:
    if (depth := _aim(state, node, loops_only=True)) is not None:
        go_round(state, node, depth)


def go_round(state: Lowering, node: Node, depth: int) -> None:
    state.jumps[depth].repeats.append(state.guard)
    _leave(state, node, depth + 1)


def _labeled(state: Lowering, node: Node) -> None:
    label, body = state.bytes_of(field(node, Field.label)), field(node, Field.body)
    if body.type in ("for_statement", "for_in_statement", "while_statement", "do_statement"):
        state.label = label
        state.lower(body)
        return
    guard, mark = state.guard, len(state.journal)
    state.jumps.append(Jumps(label, is_loop=False))
    state.lower(body)
    if state.jumps.pop().broken:
        state.may_skip(state.before(mark))
        state.guard, state.ended = guard, False


def _try(state: Lowering, node: Node) -> None:
    handler, finalizer, guard = optional(node, Field.handler), optional(node, Field.finalizer), state.guard
    mark = len(state.journal)
    state.lower(field(node, Field.body))
    after, ended = state.guard, state.ended
    if handler is not None:
        state.guard, state.ended = guard, False
        caught = arm(state, CAUGHT, node.children[0], _catch, handler)
        if not caught.ends:
            state.may_skip(state.before(mark) | caught.values)
        if ended and not caught.ends:
            after, ended = caught.guard, False
    if finalizer is not None:
        if before := state.before(mark):
            named = {state.find(word) for word in spaced(state.bytes_of(finalizer)).split()}
            state.may_skip({variable: term for variable, term in before.items() if variable in named})
        state.guard, state.ended = guard, False
        state.lower(field(finalizer, Field.body))
    state.guard, state.ended = after, ended


def _catch(state: Lowering, node: Node) -> None:
    outer, parameter = state.block, optional(node, Field.parameter)
    state.block = Block(outer)
    if parameter is not None:
        define_all(state, parameter, UNKNOWN_TERM, "const")
    state.lower(field(node, Field.body))
    state.block = outer


def _switch(state: Lowering, node: Node) -> None:
    subject, cases, outer = field(node, Field.value), parts(field(node, Field.body)), state.block
    state.block = Block(outer)
    state.jumps.append(Jumps(None, is_loop=False))
    guard, mark = state.guard, len(state.journal)
    cases.sort(key=lambda case: case.type == "switch_default" and bool(optional(case, Field.body)))
    _cases(state, state.shared(state.lower(subject)), subject, cases, 0)
    if state.jumps.pop().broken:
        state.may_skip(state.before(mark))
        state.guard, state.ended = guard, False
    state.block = outer


def _cases(state: Lowering, subject: Term, where: Node, cases: list[Node], first: int) -> None:
    """Lowers the cases from an index on as a chain of `if` statements."""
    test: Term = False
    for following, case in enumerate(cases[first:], first + 1):
        label = optional(case, Field.value)
        matches = True if label is None else operate(state, "===", subject, state.lower(label))
        test = state.shared(matches if test is False else ChoiceTerm(test, test, matches))
        if body := case.children_by_field_name("body"):
            if test is True:
                _case(state, body)
            else:
                then, otherwise = partial(_case, state, body), partial(_cases, state, subject, where, cases, following)
                branch(state, test, where, lambda _, lower: lower(), then, otherwise, case)
            return


def _case(state: Lowering, body: list[Node]) -> None:
    while body and body[-1].type == "statement_block":
        body = body[:-1] + parts(body[-1])
    mark, breaks = len(state.journal), bool(body) and state.bytes_of(body[-1]).rstrip(b";") == b"break"
    _run_in_block(state, body[:-1] if breaks else body)
    for variable, term in state.before(mark).items() if not (breaks or state.ended) else ():
        state.may_be(term, variable.term)  # It falls through to the next case, which starts from the earlier term.


HANDLERS: dict[str, Handler] = {
    "statement_block": lambda state, node: _run_in_block(state, node.named_children),
    "else_clause": lambda state, node: state.lower(parts(node)[0]),
    "expression_statement": lambda state, node: state.discard(node.named_children[0]),
    "lexical_declaration": _declaration,
    "variable_declaration": _declaration,
    "using_declaration": _declaration,
    "if_statement": _if,
    "throw_statement": _throw,
    "break_statement": _break,
    "continue_statement": _continue,
    "labeled_statement": _labeled,
    "try_statement": _try,
    "switch_statement": _switch,
}
