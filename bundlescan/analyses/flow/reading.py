"""The keys that a function reads from its options."""

from collections.abc import Callable, Iterable
from operator import itemgetter

from bundlescan.analyses.flow.graph import Edge, Node
from bundlescan.ir.terms import RECEIVER, Term

DEEPEST = 24
_HOLDS: dict[str, Callable[[Term], Iterable[Term]]] = {
    **dict.fromkeys(("spread", "without", "slice", "after", "varying"), itemgetter(slice(1, 2))),
    **dict.fromkeys(("call", "super"), itemgetter(2)),
    "choice": itemgetter(2, 3),
    "with": itemgetter(1, 3),
    "array": itemgetter(1),
    "object": lambda term: map(itemgetter(1), term[1]),
}
"""The parts of each kind of term that may be a whole argument."""


def keys_read(node: Node) -> frozenset[str]:
    """Its own, and those of every function that it hands a whole argument to."""
    found: set[str] = set(filter(None, node.frame.function.parameters))
    reached, waiting = {node}, [node]
    for each in waiting:
        found |= each.frame.function.keys
        if each.receivers is None:
            each.receivers = [*dict.fromkeys([edge.callee for edge in each.edges if _passes_whole(edge)])]
        waiting += [callee for callee in each.receivers if callee not in reached]
        reached.update(each.receivers)
    return frozenset(found)


def _passes_whole(edge: Edge) -> bool:
    frame = edge.caller.frame
    if edge.kind == "closure" or edge.slot < 0:
        if edge.kind != "method":
            return True
        if "keeps options" not in edge.caller.notes:
            edge.caller.notes["keeps options"] = _holds_whole(
                [frame.function.mutated.get(RECEIVER)], frame.body.slots, 400
            )
        return bool(edge.caller.notes["keeps options"])
    return _holds_whole(frame.body.slots[edge.slot][2], frame.body.slots, DEEPEST)


def _holds_whole(terms: Iterable[Term], slots: list[Term], most: int) -> bool:
    """By their terms, which spares evaluating them. What a call makes from a whole argument counts as that argument."""
    seen: set[int] = set()
    waiting = [*terms]
    for term in waiting:
        while type(term) is int and term not in seen and len(seen) < most:
            seen.add(term)
            term = slots[term]
        if type(term) is not tuple:
            continue
        kind = term[0]
        if kind == "member":
            if type(term[2]) is float:
                waiting.append(term[1])
        elif kind in _HOLDS:
            waiting += _HOLDS[kind](term)
        elif kind == "arguments":
            return True
    return False
