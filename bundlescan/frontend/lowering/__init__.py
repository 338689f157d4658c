"""Lowers a top-level statement to terms.

`state.Lowering` holds all that is known so far. The other modules are plain functions of it. Each lists the kinds of
node that it handles, and reaches the rest through `Lowering.lower` and `Lowering.discard`.
"""

from collections import defaultdict

from tree_sitter import Node

from bundlescan.frontend.grammar import kinds
from bundlescan.frontend.lowering import (
    assignments,
    calls,
    definitions,
    expressions,
    functions,
    jsx,
    loops,
    machines,
    operators,
    statements,
)
from bundlescan.frontend.lowering.state import Handler, Lowering
from bundlescan.frontend.patterns import Patterns
from bundlescan.ir.functions import Body
from bundlescan.ir.terms import UNKNOWN_TERM, Term


def _unknown(state: Lowering, node: Node) -> Term:
    return UNKNOWN_TERM


def _by_kind(otherwise: Handler, *tables: dict[str, Handler]) -> dict[int, Handler]:
    handlers = {kind: handler for table in tables for name, handler in table.items() for kind in kinds(name)}
    return defaultdict(lambda: otherwise, handlers)


HANDLERS = _by_kind(
    _unknown,
    definitions.HANDLERS,
    operators.HANDLERS,
    expressions.HANDLERS,
    assignments.HANDLERS,
    calls.HANDLERS,
    jsx.HANDLERS,
    statements.HANDLERS,
    loops.HANDLERS,
    machines.HANDLERS,
)
EFFECTS = HANDLERS | _by_kind(_unknown, calls.EFFECTS)


def lower(node: Node, text: bytes, form: str, patterns: Patterns) -> Body:
    """Lowers a top-level "statement", "declarator" or "expression", or the expression that is the "default" export."""
    state = Lowering(node, text, patterns, HANDLERS, EFFECTS)
    if form == "declarator":
        statements.declarator(state, node, "const")
    elif form == "default":
        state.declare(b"$default", definitions.named(state, node, "default"))
    elif form == "expression":
        state.discard(node)
    else:
        statements.run(state, [node])
    writes = state.assigned_globals()
    functions.finish(state)
    return Body(state.functions, state.writes | writes, state.reassigned, state.named_bindings, state.assigned_bindings)
