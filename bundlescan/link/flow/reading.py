"""The keys that a function reads from its options."""

from bundlescan.link.flow.graph import Edge, Node
from bundlescan.link.program.effort import EFFORT
from bundlescan.link.program.functions import Call
from bundlescan.link.program.objects import Fields, Items, Merged, Without
from bundlescan.link.program.operators import Choice
from bundlescan.link.program.values import Given, Symbolic, Value


def keys_read(node: Node) -> frozenset[str]:
    """Its own, and those of every function that it hands a whole argument to."""
    if node.keys is None:
        found: set[str] = set()
        reached = {node}
        waiting = [node]
        for each in waiting:
            found |= each.frame.function.keys
            if "receivers" not in each.notes:
                each.notes["receivers"] = [edge.callee for edge in each.edges if _passes_whole(edge)]
            waiting += [callee for callee in each.notes["receivers"] if callee not in reached]
            reached.update(each.notes["receivers"])
        node.keys = frozenset(found.union(filter(None, node.frame.function.parameters)))
    return node.keys


def _passes_whole(edge: Edge) -> bool:
    EFFORT.renew()
    if kind := edge.caller.kind:
        if "keeps options" not in edge.caller.notes:
            edge.caller.notes["keeps options"] = _holds_whole(kind.instance, 2)
        return edge.kind == "call" or edge.caller.notes["keeps options"]
    if edge.kind == "closure":
        return True
    arguments = edge.envs[-1].bindings.get(edge.callee.frame.arguments)
    return any(_holds_whole(each, 1) for each in (arguments.parts() if type(arguments) is Items else [arguments]))


def _holds_whole(value: Value, depth: int) -> bool:
    """What a call makes from a whole argument counts as that argument."""
    seen, waiting = set(), [(value, depth)]
    for value, depth in waiting:
        if type(value) is Given and len(value.path) <= 1:
            return True
        if not isinstance(value, Symbolic) or not value.roots or value in seen:
            continue
        seen.add(value)
        if type(value) in (Choice, Merged, Without):
            waiting += [(part, depth) for part in value.parts()[type(value) is Choice :]]
        elif type(value) is Call:
            waiting += [(part, 0) for part in value.operands[2].parts()]
        elif isinstance(value, Fields):
            waiting += [(part, depth - 1) for part in value.parts()] if depth else [(value.base, 0)]
    return False
