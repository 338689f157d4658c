"""Lowers assignments, and notes those that count up or start a list afresh."""

import re

from tree_sitter import Node

from bundlescan.frontend.grammar import IDENTIFIER, Field, field, optional
from bundlescan.frontend.lowering.branching import along, candidate
from bundlescan.frontend.lowering.comparisons import field_name
from bundlescan.frontend.lowering.definitions import declared, named
from bundlescan.frontend.lowering.operators import LOGICAL, logical
from bundlescan.frontend.lowering.state import Handler, Lowering, Path, Variable
from bundlescan.frontend.lowering.targets import PATTERN, VARIABLE, store, target_of, written
from bundlescan.ir.functions import CallSite, Refill, Step
from bundlescan.ir.terms import (
    ARGUMENTS,
    UNDEFINED,
    UNKNOWN_TERM,
    BinaryTerm,
    CallTerm,
    Counted,
    EachTerm,
    FunctionTerm,
    GlobalTerm,
    MemberTerm,
    SliceTerm,
    Slot,
    Term,
    WithTerm,
    held,
    is_constant,
)

ENUM = re.compile(rb"([\w$.]+)\|\|(=\{\}|\(([\w$.]+=)*\1=\{\}\))")
"""What a minifier leaves of the call that fills in an enum."""


def _assignment(state: Lowering, node: Node) -> Term:
    left, right = field(node, Field.left), field(node, Field.right)
    is_variable, is_copy = left.kind_id in IDENTIFIER, right.kind_id in IDENTIFIER
    if is_variable:
        value = state.shared(declared(state, right, state.text_of(left)))
    else:
        name = optional(left, Field.property)
        value = state.shared(named(state, right, state.text_of(name) if name else ""))
    if left.kind_id in PATTERN:
        store(state, left, value)
        return value
    if (target := target_of(state, left)) is None:
        key = optional(left, Field.property)
        state.note("write", WithTerm(UNKNOWN_TERM, state.text_of(key) if key else UNKNOWN_TERM, value), node)
        return value
    variable, path = target
    inner = held(value)
    if is_variable and is_copy and type(inner) is FunctionTerm and _renames(state, left, right):
        return value
    if path and not is_constant(path[-1]):
        _copy(state, variable, path, value, node)
        return value
    if state.constructing and len(path) == 1 and path[0] in state.setters and variable is state.find(b"this"):
        _call_setter(state, variable, path[0], value, node)
    is_sum = type(inner) is BinaryTerm and inner.operator == "+" and inner.left == along(variable.term, path)
    if is_sum and type(inner) is BinaryTerm and type(inner.right) is float:
        return _count(state, left, inner.right)
    old = variable.head if variable.owner is state.function else variable.first
    if not path and old is not None and (rule := state.rule_for(node)):
        state.function.refills.append(Refill(old, value, state.guard, node.start_byte - state.start, rule))
    is_export = len(path) == 1 and is_copy and _is_export(state, variable, path[0], right)
    written(state, left, variable, path, state.final(state.bytes_of(right)) if is_export else value)
    if state.function is state.module:
        _follow_shared(state, left, right, value)
    return value


def _call_setter(state: Lowering, this: Variable, key: Term, value: Term, node: Node) -> None:
    """The setter may supply the default of an option that a constructor hands it."""
    slot = state.slot(CallTerm(MemberTerm(this.term, f"set {key}"), (value,)))
    state.function.calls.append(CallSite(slot, state.guard, state.span(node)[1]))


def _is_export(state: Lowering, holder: Variable, key: Term, name: Node) -> bool:
    """A module that a bundler wrapped in a function may export a class first, and give it its methods later."""
    exported = state.function_block.names.get(state.bytes_of(name))
    if exported is None or not _is_argument(held(holder.first)):
        return False
    return key == "exports" or type(held(exported.first)) is FunctionTerm


def _is_argument(term: Term) -> bool:
    return type(term) is MemberTerm and held(term.target) is ARGUMENTS


def _renames(state: Lowering, temporary: Node, original: Node) -> bool:
    """A helper that a minifier inlined reaches a compiled class through a second name."""
    name, names = state.bytes_of(temporary), state.function_block.names
    is_unused = state.guard is None and name in names and held(names[name].term) is UNDEFINED
    if is_unused and state.bytes_of(original) in names and b"(%b.prototype," % name in state.source:
        names[name] = names[state.bytes_of(original)]
        return True
    return False


def _follow_shared(state: Lowering, left: Node, right: Node, value: Term) -> None:
    """Where a module gives one object two names, later statements fill it in through one of them."""
    name, inner = state.bytes_of(left), field(right, Field.left)
    if left.kind_id not in IDENTIFIER:
        is_twice = right.type == "assignment_expression" and name.endswith(b"." + state.bytes_of(inner))
        if is_twice and name != b"module.exports":
            store(state, left, GlobalTerm(state.text_of(inner)))  # `exports.Level = Level = {}`
    elif ENUM.fullmatch(state.bytes_of(right)):
        store(state, inner, GlobalTerm(state.text_of(left)))
    elif name != b"exports":
        follow_exports(state, left, value)


def follow_exports(state: Lowering, name: Node, value: Term) -> None:
    """After `app = module.exports = {}` or `App = exports.App = {}`, what is added to the variable is exported."""
    exports = state.globals.get(b"exports")
    if exports is None or type(value) is not Slot or type(exports.term) is not Slot:
        return
    exported, binding = exports.term.term, GlobalTerm(state.text_of(name))
    if exported is value:
        state.assign(exports, state.slot(binding))
    elif type(exported) is WithTerm and exported.value is value:
        exports.term.term = WithTerm(exported.target, exported.key, binding)


def _copy(state: Lowering, variable: Variable, path: Path, value: Term, node: Node) -> None:
    """A write under a computed key, which is how loops merge objects and gather rest parameters."""
    source, key = held(value), held(path[-1])
    if type(source) is EachTerm and held(_unsliced(source.items)) is ARGUMENTS:
        state.assign(variable, state.slot(source.items), path)
    elif type(source) is MemberTerm and _is_argument(source) and not is_constant(source.key):
        skipped = key.right if type(key) is BinaryTerm and key.operator == "-" and type(key.right) is float else 0.0
        state.assign(variable, state.slot(SliceTerm(source.target, skipped)), path)
    else:
        written(state, node, variable, path, value)
        if len(path) == 1:
            candidate(state, variable.term, node)


def _unsliced(term: Term) -> Term:
    return term.items if type(term) is SliceTerm else term


def _augmented_assignment(state: Lowering, node: Node) -> Term:
    left, right, operator = field(node, Field.left), field(node, Field.right), field(node, Field.operator).type[:-1]
    if operator in ("+", "-") and right.type == "number":
        stride = state.lower(right)
        return _count(state, left, stride if operator == "+" else -stride) if type(stride) is float else UNKNOWN_TERM
    if state.function is state.module and (name := VARIABLE.match(state.bytes_of(left))) and name[1] != b"this":
        state.variable(name[1])  # It reads the value so far.
    before = state.shared(state.lower(left))
    if operator in LOGICAL:
        value = state.shared(candidate(state, logical(state, operator, before, Lowering.lower, node), node))
    else:
        value = state.slot(BinaryTerm(operator, before, state.lower(right)))
    store(state, left, value)
    return value


def _update(state: Lowering, node: Node) -> Term:
    argument = field(node, Field.argument)
    stride = 1.0 if field(node, Field.operator).type == "++" else -1.0
    after = _count(state, argument, stride)
    return after if argument.start_byte > node.start_byte else BinaryTerm("-", after, stride)


def _count(state: Lowering, node: Node, stride: float) -> Term:
    """Steps a count and gives its new value. A field keeps its first value, and its steps are recorded."""
    if node.kind_id not in IDENTIFIER and state.function is state.module and (target := target_of(state, node)):
        written(state, node, *target, after := state.slot(BinaryTerm("+", along(target[0].term, target[1]), stride)))
        return after
    before = state.lower(node)
    counted = held(before)
    state.note("assign", BinaryTerm("+", before, stride), node)
    if node.kind_id not in IDENTIFIER:
        if type(counted) is MemberTerm and counted.key == "_":
            counted = counted.target  # esbuild's `wrapper(this, field)._++`
        if stride == 1 and (name := field_name(state, counted)):
            note_step(state, name, node)
        return before
    variable = state.variable(state.bytes_of(node))
    if variable.owner is not state.function and stride == 1:
        state.assign(variable, before)
        if variable.first is not None:
            note_step(state, variable.first, node)
        return before
    if stride == 1 and type(counted) is CallTerm and (name := field_name(state, counted)):
        note_step(state, name, node)  # a lowered `this.#count++`
        return before
    variable.stride = stride
    state.assign(variable, state.slot(BinaryTerm("+", before, stride)))
    return variable.term


def note_step(state: Lowering, counted: Counted, node: Node, pushed_to: Term = None) -> None:
    state.function.steps.append(Step(counted, pushed_to, state.guard, node.start_byte - state.start))


HANDLERS: dict[str, Handler] = {
    "assignment_expression": _assignment,
    "augmented_assignment_expression": _augmented_assignment,
    "update_expression": _update,
}
