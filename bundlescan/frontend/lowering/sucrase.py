"""Sucrase compiles `??`, `?.` and re-exports to calls of helpers. They are lowered as the code that it was given."""

import re

from tree_sitter import Node

from bundlescan.frontend.grammar import Field, field, optional, parts
from bundlescan.frontend.lowering.branching import branch, candidate
from bundlescan.frontend.lowering.state import ANY_FIELD, Block, Lowering, Variable
from bundlescan.ir.terms import UNDEFINED, CallTerm, ChoiceTerm, HelperTerm, Term, UnaryTerm

STEP = re.compile(rb"""["'`](access|optionalAccess|call|optionalCall)["'`]""")
EXPORTERS = (b"_createStarExport", b"_createNamedExportFrom")


def export(state: Lowering, helper: bytes, arguments: tuple[Term, ...]) -> Term:
    """`helper(module)` for `export *`, and `helper(module, exported, imported)` for one name."""
    exports = state.variable(b"exports")
    if helper == EXPORTERS[0]:
        call = CallTerm(HelperTerm("export-star"), (*arguments[:1], exports.term))
    else:
        call = CallTerm(HelperTerm("create-binding"), (exports.term, *arguments[:1], *arguments[:0:-1]))
    state.assign(exports, state.slot(call), ANY_FIELD)
    return UNDEFINED


def is_fallback(state: Lowering, callee: Node, arguments: Node) -> bool:
    """`helper(size, () => 5)`"""
    if state.patterns.helper_named(state.text_of(callee)) != "nullish":
        return False
    return len(given := parts(arguments)) == 2 and _is_inline(given[1])


def fallback(state: Lowering, node: Node) -> Term:
    left, thunk = parts(field(node, Field.arguments))
    value = state.shared(state.lower(left))
    absent = UnaryTerm("nullish", value)
    other, _ = branch(state, absent, left, Lowering.lower, field(thunk, Field.body), None, node)
    return candidate(state, ChoiceTerm(absent, other, value), node, "fallback-operator")


def is_chain(state: Lowering, arguments: Node) -> bool:
    """`helper([options, "optionalAccess", (_) => _.size])`, whatever a minifier has named the helper."""
    if not state.source.startswith(b"([", arguments.start_byte - state.start) or arguments.named_child_count != 1:
        return False
    steps = parts(arguments.named_children[0])[1:]
    is_named = bool(steps) and len(steps) % 2 == 0 and all(STEP.fullmatch(state.bytes_of(x)) for x in steps[::2])
    return is_named and all(_is_inline(each) and optional(each, Field.parameter) for each in steps[1::2])


def chain(state: Lowering, arguments: Node) -> Term:
    start, *steps = parts(arguments.named_children[0])
    value, outer = state.lower(start), state.block
    for step in steps[1::2]:
        state.block = Block(outer, {state.bytes_of(field(step, Field.parameter)): Variable(value, state.function)})
        value = state.lower(field(step, Field.body))
    state.block = outer
    return value


def _is_inline(function: Node) -> bool:
    return function.type == "arrow_function" and field(function, Field.body).type != "statement_block"
