"""Finds the agent loops in the call graph, and the functions that delegate to them."""

from collections.abc import Iterator

from bundlescan.analyses.flow.graph import Edge, Node, Route
from bundlescan.analyses.loops.cycle import Cycle
from bundlescan.analyses.loops.passes import Tracer, calls_itself, names_a_cap
from bundlescan.analyses.memory import remembered
from bundlescan.ir.functions import LoopSite
from bundlescan.rulebook import Rulebook

LONGEST_DELEGATION = 12


def _trace(node: Node, loop: LoopSite | None, rules: Rulebook) -> Cycle | None:
    node.frame.budget.renew()
    span = range(loop.start, loop.end + 1) if loop else range(len(node.frame.unit.text) + 1)
    tracer = Tracer(node, span, rules, recursive=loop is None)
    cycle = Cycle(node, tracer, loop, rules) if tracer.events else None
    return cycle if cycle and cycle.is_agent_loop() else None


@remembered
def cycles_of(node: Node) -> dict[Cycle, Route]:
    """The loops that a function runs or delegates to. `lift_cycles` fills them in."""
    return {}


@remembered
def _loops(node: Node, rules: Rulebook) -> list[Cycle]:
    loops = [] if node.kind else node.frame.function.loops
    may_call = loops and (node.roles - {"tool"} or names_a_cap(node, rules))
    return [*filter(None, [_trace(node, loop, rules) for loop in loops if may_call])]


def cycles_in(node: Node, rules: Rulebook) -> Iterator[Cycle]:
    yield from _loops(node, rules)
    may_recurse = not node.kind and "model" in node.roles and node.frame.function.name
    if may_recurse and calls_itself(node) and (cycle := _trace(node, None, rules)):
        # An agent that runs a loop, and in it another agent, is no recursion of passes.
        around = [node, *(edge.callee for event in cycle.model_calls for edge in event.path)]
        if not any(_loops(each, rules) for each in around):
            yield cycle


def lift_cycles(nodes: list[Node], callers: dict[Node, list[Edge]], rules: Rulebook) -> None:
    """Gives each loop to the functions that delegate to it, by the shortest way."""
    levels: list[list[tuple[Node, Cycle, Route]]] = [[] for _ in range(LONGEST_DELEGATION + 2)]

    def offer(node: Node, cycle: Cycle, path: Route) -> None:
        # A call from inside a recursion starts a later round, whose count is not at its start.
        edges = [edge for edge in callers.get(node, ()) if cycle.loop or edge.caller not in cycle.reaches]
        # Where a closure is called, the call says more than the place that defines it.
        is_called = any(edge.kind == "call" and edge.caller.frame.unit is node.frame.unit for edge in edges)
        for edge in edges:
            if edge.kind == "call" or (edge.kind == "closure" and (edge.caller.kind or not is_called)):
                levels[len(path) + 1].append((edge.caller, cycle, (*path, edge)))

    for callee in callers:
        for cycle, path in cycles_of(callee).items():
            offer(callee, cycle, path)
    levels[0] = [(node, cycle, ()) for node in nodes for cycle in cycles_in(node, rules)]
    for level in levels[:-1]:
        for node, cycle, path in sorted(level, key=lambda each: [edge.offset for edge in each[2]]):
            if cycle not in cycles_of(node):
                cycles_of(node)[cycle] = path
                offer(node, cycle, path)
