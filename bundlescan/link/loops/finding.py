"""Tells agent loops from other loops, and picks out the tests that may end one."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from bundlescan.link.flow.graph import Edge, Node, Path, lifted
from bundlescan.link.loops.atoms import SameOption, atoms, is_length, options_in, terms
from bundlescan.link.loops.passes import Event, Position, Test, Tracer, calls_itself, tests_of
from bundlescan.link.program.effort import EFFORT
from bundlescan.link.program.operators import COMPARISONS, Binary, Changing
from bundlescan.link.program.values import Env, Given, Symbolic, Value, carried
from bundlescan.parse.terms import THROW, Guard, Loop
from bundlescan.rulebook import Rulebook
from bundlescan.rulebook.book import LOOP_CAPS, RETRIES

LONGEST_DELEGATION = 12


class Cycle:
    """A loop or a recursion that calls a model."""

    def __init__(self, node: Node, tracer: Tracer, loop: Loop | None, rules: Rulebook) -> None:
        self.node, self.loop, self.events, self._rules = node, loop, tracer.events, rules
        self.reaches = tracer.seen
        self.model_calls = self._of("model") or self._of("step")
        self.tool_calls = self._of("tool")
        self.guard: Guard = None
        self.head: tuple[Test, ...] = ()
        """What must hold for a pass to begin; `tail`, for the next one to."""
        self.tail: tuple[Test, ...] = ()
        self.repeats = [event.tests for event in self._of("repeat")]
        self.exits = self._of("exit")
        self.steps: dict[object, Position] = {}
        for event in self._of("count"):
            self.steps.setdefault(event.detail[0], event.position)
        self.rounds = Env({})
        """Turns each parameter that a recursion counts up into a counter."""
        self.caps: list[Given] = []
        self.values: dict[Test, Value] = {}
        """Only of the tests that involve a counter or a cap."""
        if loop:
            self._read(loop)

    def _of(self, kind: str) -> list[Event]:
        return [event for event in self.events if event.kind == kind and not event.is_caught]

    def _read(self, loop: Loop) -> None:
        start, end, depth, self.guard, repeats, test, again, _ = loop
        frame = self.node.frame
        ways_round = [Event("repeat", (), tests_of(frame, guard, after=start), frame, ()) for guard in repeats]
        self.repeats = [way.tests for way in ways_round if not way.is_caught]
        if test is not None:
            if test[4] < self.events[0].position[0] or again is True:
                self.head = (Test(frame, test[0], (), (test[4],), test[3], test[4]),)
            if again is not True:
                self.tail = (Test(frame, again, (), (end,), test[3], test[4]),)
        for guard, offset, leaves in frame.function.exits:
            event = Event("exit", (offset,), tests_of(frame, guard, after=start), frame, ())
            if start <= offset < end and THROW <= leaves <= depth and not event.is_caught:
                self.exits.append(event)

    @property
    def offset(self) -> int:
        return self.node.frame.function.offset if self.loop is None else self.loop[0]

    def is_counter(self, value: Value) -> bool:
        if type(value) is not Changing:
            return False
        kind, _, place, _ = value.operands
        if kind == "counter":
            return bool(place == (self.node.frame.unit, self.offset))
        # A list of steps may be filled out of sight, by a stream that the loop writes to.
        return place in self.steps or (type(place) is tuple and self._is_list(place))

    def _is_list(self, place: Any) -> bool:
        if type(place) is tuple:
            return bool(place[0].frame.body.slots[place[1]][0] == "grown")
        return any(event.detail[0] == place and event.detail[1] is not None for event in self._of("count"))

    def is_cap(self, option: Given) -> bool:
        return self.is_cap_name(name_of(option)) or self.is_cap_name(".".join(map(str, option.path[-2:])))

    def is_cap_name(self, name: str) -> bool:
        return self._rules.topic_of(name) == LOOP_CAPS

    def bound(self, value: Value, any_list: bool = False) -> Value:
        """What a comparison holds a counter of this loop against, or None."""
        if type(value) is not Binary or value.operands[0] not in COMPARISONS:
            return None
        for side, other in value.operands[1:], value.operands[:0:-1]:
            counters = [part for part in terms(side) if self.is_counter(part)]
            if not counters:
                continue
            kind, first, place, stride = counters[0].operands
            if stride < 0:
                return first
            if any(map(self.is_counter, terms(other))) or not (isinstance(other, Symbolic) or type(other) is float):
                return None
            # A list's length counts passes only where a cap says so. Else it is a queue, or the messages.
            is_list = kind != "counter" and self._is_list(place)
            is_capped = any(map(self.is_cap, carried(other))) or (any_list and type(other) is float and other > 1)
            return other if is_capped or not is_list else None
        return None

    def find_caps(self) -> None:
        events = (*self.model_calls, *self.exits)
        tests = [
            *self.head,
            *self.tail,
            *(t for way in self.repeats for t in way),
            *(t for e in events for t in e.tests),
        ]
        values = {test: SameOption().apply(test.value()) for test in tests}
        if self.loop is None:
            self._count_rounds(
                option for value in values.values() for atom in atoms(value) for option in options_in(atom)
            )
            values = {test: self.rounds.apply(value) for test, value in values.items()}
        caps: dict[Given, None] = {}
        counting, tested = set(), {}
        for test, value in values.items():
            tested[test] = [option for atom in atoms(value) for option in options_in(atom)]
            caps.update(dict.fromkeys(filter(self.is_cap, tested[test])))
            for bound in (bound for atom in atoms(value) if (bound := self.bound(atom)) is not None):
                options = [option for term in terms(bound) for option in carried(term)]
                if is_length(bound):
                    continue
                if options or (type(bound) is float and bound > 1) or test in self.head + self.tail:
                    caps.update(dict.fromkeys(options))
                    counting.add(test)
        self.caps = [*caps]
        self.values = {test: values[test] for test in tests if test in counting or any(x in caps for x in tested[test])}

    def _count_rounds(self, options: Iterable[Given]) -> None:
        counters = {}
        for option in dict.fromkeys(options):
            for event in self._of("repeat"):
                later = lifted(option, (event.detail, *event.path))
                if type(later) is Binary and later.operands[0] in "+-" and type(stride := later.operands[2]) is float:
                    if option in carried(later.operands[1]):
                        stride = stride if later.operands[0] == "+" else -stride
                        place = (self.node.frame.unit, self.offset)
                        counters[option] = Changing("counter", later.operands[1], place, stride)
        self.rounds = Env(counters)

    def is_agent_loop(self) -> bool:
        if not self.model_calls or not self.repeats:
            return False
        self.find_caps()
        topics = {LOOP_CAPS if self.is_cap(cap) else self._rules.topic_of(name_of(cap)) for cap in self.caps}
        if any(test.ends_with_a_list() for test in self.head):
            return False
        if LOOP_CAPS in topics or RETRIES in topics:
            return LOOP_CAPS in topics
        first = self.model_calls[0]
        # A recursion that starts again before it runs any tool is a retry.
        last = max((event.position for event in self._of("repeat")), default=(math.inf,))
        return first.kind == "model" and any(first.position < tool.position < last for tool in self.tool_calls)


def name_of(option: Given) -> str:
    """The last key, or the parameter's name."""
    key = option.path[-1] if option.path else ""
    if type(key) is float and len(option.path) == 1 and key < len(option.root.parameters):
        return option.root.parameters[int(key)]
    return key if type(key) is str else ""


def _trace(node: Node, loop: Loop | None, rules: Rulebook) -> Cycle | None:
    EFFORT.renew()
    span = range(loop[0], loop[1] + 1) if loop else range(len(node.frame.unit.text) + 1)
    tracer = Tracer(node, span, lambda name: rules.topic_of(name) == LOOP_CAPS, recursive=loop is None)
    cycle = Cycle(node, tracer, loop, rules) if tracer.events else None
    return cycle if cycle and cycle.is_agent_loop() else None


def _loops(node: Node, rules: Rulebook) -> list[Cycle]:
    if "own loops" not in node.notes:
        loops = [] if node.kind else node.frame.function.loops
        names = (*node.frame.function.keys, *node.frame.function.parameters) if loops else ()
        may_call = node.roles - {"tool"} or any(rules.topic_of(name) == LOOP_CAPS for name in names)
        node.notes["own loops"] = [*filter(None, [_trace(node, loop, rules) for loop in loops if may_call])]
    return node.notes["own loops"]  # type: ignore[no-any-return]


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
    levels: list[list[tuple[Node, Cycle, Path]]] = [[] for _ in range(LONGEST_DELEGATION + 2)]

    def offer(node: Node, cycle: Cycle, path: Path) -> None:
        # A call from inside a recursion starts a later round, whose count is not at its start.
        edges = [edge for edge in callers.get(node, ()) if cycle.loop or edge.caller not in cycle.reaches]
        # Where a closure is called, the call says more than the place that defines it.
        is_called = any(edge.kind == "call" and edge.caller.frame.unit is node.frame.unit for edge in edges)
        for edge in edges:
            if edge.kind == "call" or (edge.kind == "closure" and (edge.caller.kind or not is_called)):
                levels[len(path) + 1].append((edge.caller, cycle, (*path, edge)))

    for callee in callers:
        for cycle, path in callee.cycles.items():
            offer(callee, cycle, path)
    levels[0] = [(node, cycle, ()) for node in nodes for cycle in cycles_in(node, rules)]
    for level in levels[:-1]:
        for node, cycle, path in sorted(level, key=lambda each: [edge.offset for edge in each[2]]):
            if cycle not in node.cycles:
                node.cycles[cycle] = path
                offer(node, cycle, path)
