"""Lowers the bodies of functions, once the function around them is done."""

import re

from tree_sitter import Node

from bundlescan.frontend.grammar import IDENTIFIER, PARAMETER_PROPERTIES, Field, field, operands, optional, parts
from bundlescan.frontend.lowering.calls import call_super
from bundlescan.frontend.lowering.definitions import class_field
from bundlescan.frontend.lowering.filling import searched
from bundlescan.frontend.lowering.machines import compiled_body
from bundlescan.frontend.lowering.state import Block, Lowering, Pending, Return, Variable
from bundlescan.frontend.lowering.statements import run
from bundlescan.frontend.lowering.targets import define_all, write
from bundlescan.frontend.patterns import unnumbered
from bundlescan.ir.functions import THROW, Candidate, Function, Guard, guards
from bundlescan.ir.terms import (
    ARGUMENTS,
    CAUGHT,
    RECEIVER,
    THIS,
    UNDEFINED,
    UNKNOWN_TERM,
    CallTerm,
    ChoiceTerm,
    FunctionTerm,
    GlobalTerm,
    LeftTerm,
    MemberTerm,
    Slot,
    SpreadTerm,
    Term,
    held,
)

OWN_THIS = re.compile(rb"this(?!,\s*(?:null|arguments|void 0),\s*(?:void 0,\s*)?function)")
"""A compiled async function hands `this` to its helper, whether it uses it or not."""


def finish(state: Lowering) -> None:
    """Lowers the functions that the current one holds."""
    function, pending = state.function, state.pending
    for variable, _, _ in state.journal:
        if variable.term is UNDEFINED:
            variable.term = variable.latest
    while state.finals:
        slot, block, name = state.finals.pop()
        slot.term = _final(block, name)
    for each in pending:
        mark = len(state.journal)
        state.enter(each.function, each.block)
        _body(state, each)
        if state.globals:
            each.function.assigned = state.assigned_globals()
        if each.known_as:
            _follow_class(state, _final(*each.known_as))
        if each.run_by is not None:
            _note_private_fields(state, each.run_by)
        if state.pending or state.finals:
            finish(state)
        state.rewind(mark)
    _drop_idle_closures(state, function)


def _final(block: Block | None, name: bytes) -> Term:
    while block is not None and name not in block.names:
        block = block.parent
    return block.names[name].term if block else GlobalTerm(name.decode(errors="replace"))


def _drop_idle_closures(state: Lowering, function: Function) -> None:
    """One that only reads, as `(part) => part.text` does, needs no place in the call graph."""
    closures, function.closures = function.closures, []
    for closure in closures:
        term = closure.slot.term
        if type(term) is FunctionTerm and _only_reads(inner := state.functions[term.index]):
            function.keys |= inner.keys
        else:
            function.closures.append(closure)


def _only_reads(function: Function) -> bool:
    if function.candidates or function.calls or function.closures or function.steps:
        return False
    return not any(each.depth == THROW for each in function.exits)


def _note_private_fields(state: Lowering, call: Term) -> None:
    """A class that was compiled twice sets up the module's variables for them inside the function around it."""
    if b"new Weak" in state.source:
        state.writes |= {name: LeftTerm(call, term) for name, term in state.assigned_globals().items()}


def _follow_class(state: Lowering, outer: Term) -> None:
    """A class compiled to `var C = function () { function C() {} return C }()` gets its statics from outside."""
    returned = state.function.last_return
    if type(call := held(returned)) is CallTerm and call.arguments:
        returned = call.arguments[0]  # `return createClass(C, methods)`
    for variable in state.function_block.names.values():
        if variable.term is returned and type(returned) is Slot and type(held(variable.first)) is FunctionTerm:
            variable.term = state.slot(outer)


def _body(state: Lowering, pending: Pending) -> None:
    function, node = pending.function, pending.node
    arguments = state.slot(ARGUMENTS)
    function.first_slot = arguments.index
    watched: dict[int, Variable] = {}
    if node is None or node.type != "arrow_function":
        source = b"this" if node is None or pending.fields else state.bytes_of(node)
        function.uses_this = bool(OWN_THIS.search(source)) or b"super" in source
        state.constructing = pending.fields is not None
        state.declare(b"arguments", arguments)
        watched[RECEIVER] = state.declare(b"this", THIS)
    if node is not None:
        _parameters(state, optional(node, Field.parameters) or field(node, Field.parameter), arguments, watched)
    body = field(node, Field.body) if node else None
    statements = [] if body is None else body.named_children
    if pending.fields is not None:
        statements = _construct(state, pending, statements, arguments)
    if body is None or body.type == "statement_block":
        run(state, statements)
    elif not compiled_body(state, body):
        state.returns.append(Return(None, state.lower(body), 0, None))
        state.note("return", state.returns[-1].value, body)
        state.ended = True
    _result(state)
    function.mutated = {position: variable.term for position, variable in watched.items() if variable.mutated}


def _parameters(state: Lowering, node: Node, arguments: Slot, watched: dict[int, Variable]) -> None:
    single = node.kind_id in IDENTIFIER
    define_all(state, node, MemberTerm(arguments, 0.0) if single else arguments, "let")
    for position, parameter in enumerate([node] if single else parts(node)):
        name = optional(parameter, Field.left) or parameter
        is_plain = name.kind_id in IDENTIFIER
        state.function.parameters.append(unnumbered(state.text_of(name)) if is_plain else "")
        if is_plain:
            watched[position] = state.block.names[state.bytes_of(name)]


def _construct(state: Lowering, pending: Pending, statements: list[Node], arguments: Slot) -> list[Node]:
    """Runs a constructor up to its `super()`, then the field initialisers. Gives the statements that are left."""
    this, parent = state.variable(b"this"), state.variable(b"super").term
    given = [each for each in statements if state.source.startswith(PARAMETER_PROPERTIES, state.span(each)[0])]
    if parent is not UNDEFINED and pending.node is None:
        call_super(state, parent, (SpreadTerm(arguments),), state.function.offset)
    elif parent is not UNDEFINED and pending.fields:
        done = next((n + 1 for n, each in enumerate(statements) if b"super(" in state.bytes_of(each)), 0)
        # Where `super()` is buried in an expression, the fields come first, and it keeps what `this` holds.
        if done and state.bytes_of(statements[done - 1]).startswith(b"super("):
            run(state, statements[: done - 1])
            first, *others = operands(statements[done - 1].named_children[0])
            state.discard(first)
            _initialise(state, pending, this, given)
            for other in others:
                state.discard(other)
            return statements[done:]
    _initialise(state, pending, this, given)
    return statements


def _initialise(state: Lowering, pending: Pending, this: Variable, given: list[Node]) -> None:
    """`given` assigns the parameter properties, which an initialiser may read."""
    run(state, given if pending.fields else [])
    inner = state.block
    state.block = Block(pending.block, {b"this": this})  # An initialiser does not see the constructor's parameters.
    for member in pending.fields or ():
        entry = class_field(state, member)
        write(state, this, (entry.key,), entry.value)
        state.note("write", this.term, member, "this")
    state.block = inner


def _result(state: Lowering) -> None:
    """Joins the returns into one choice. An earlier one wins, so only the tests written around it count."""
    returns = [each for each in state.returns if not _is_caught(each.guard)] or state.returns
    result = state.shared(returns.pop().value if returns and state.ended else UNDEFINED)
    state.function.last_return = result
    for each in reversed(returns):
        test: Term = None
        for guard in guards(each.guard):
            if guard.written:
                test = state.shared(guard.test if test is None else ChoiceTerm(guard.test, test, False))
        if len(returns) == 1 and (found := searched(state, test, each.value, result)):
            result = found
            continue
        result = state.slot(ChoiceTerm(UNKNOWN_TERM if test is None else test, each.value, result))
        if each.branch is not None and (rule := state.rule_for(each.branch)):
            state.function.candidates.append(Candidate(result, None, each.offset, rule))
    if caught := [each.value for each in state.returns if _is_caught(each.guard)]:
        result = result if type(result) is Slot else state.slot(result)
        state.function.alternatives.setdefault(result, []).extend(caught)
    state.function.result = result


def _is_caught(guard: Guard | None) -> bool:
    while guard is not None and guard.test is not CAUGHT:
        guard = guard.earlier
    return guard is not None
