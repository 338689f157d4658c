"""The keys that a function reads from its options."""

from collections.abc import Iterable

from bundlescan.analyses.flow.graph import Edge, Node
from bundlescan.analyses.memory import remembered
from bundlescan.ir import terms as ir
from bundlescan.ir.terms import RECEIVER, Invocation, Slot, Term

DEEPEST = 24


def keys_read(node: Node) -> frozenset[str]:
    """Its own, and those of every function that it hands a whole argument to."""
    found: set[str] = set(filter(None, node.frame.function.parameters))
    reached, waiting = {node}, [node]
    for each in waiting:
        found |= each.frame.function.keys
        callees = _handed_to(each)
        waiting += [callee for callee in callees if callee not in reached]
        reached.update(callees)
    return frozenset(found)


@remembered
def _handed_to(node: Node) -> list[Node]:
    return [*dict.fromkeys([edge.callee for edge in node.edges if _passes_whole(edge)])]


def _passes_whole(edge: Edge) -> bool:
    if edge.slot and isinstance(call := edge.slot.term, Invocation):
        return _holds_whole(call.arguments, DEEPEST)
    return edge.kind != "method" or _keeps_options(edge.caller)


@remembered
def _keeps_options(node: Node) -> bool:
    return _holds_whole([node.frame.function.mutated.get(RECEIVER)], 400)


def _holds_whole(terms: Iterable[Term], most: int) -> bool:
    """By their terms, which spares evaluating them. What a call makes from a whole argument counts as that argument."""
    seen: set[Slot] = set()
    waiting = [*terms]
    for term in waiting:
        while type(term) is Slot and term not in seen and len(seen) < most:
            seen.add(term)
            term = term.term
        if type(term) is ir.ArgumentsTerm:
            return True
        waiting += _may_be_whole(term)
    return False


def _may_be_whole(term: Term) -> Iterable[Term]:
    """The parts of a term that may be a whole argument."""
    match term:
        case ir.MemberTerm(target, key):
            return (target,) if type(key) is float else ()
        case ir.CallTerm(_, items) | ir.SuperTerm(_, items) | ir.ArrayTerm(items):
            return items
        case ir.ChoiceTerm(_, one, other) | ir.WithTerm(one, _, other):
            return one, other
        case ir.ObjectTerm(entries):
            return [each if isinstance(each, ir.SpreadTerm) else each.value for each in entries]
        case ir.SpreadTerm(x) | ir.WithoutTerm(x) | ir.SliceTerm(x) | ir.AfterTerm(x) | ir.VaryingTerm(x):
            return (x,)
    return ()
