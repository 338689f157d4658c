"""Tells an agent loop from other loops, and picks out the tests that may end it."""

import math
from collections.abc import Iterable
from functools import cached_property

from bundlescan.analyses.flow.graph import Node, lifted
from bundlescan.analyses.loops.atoms import SameOption, atoms, is_length, options_in, terms
from bundlescan.analyses.loops.passes import Event, Position, Test, Tracer, tests_of
from bundlescan.analyses.memory import Memory
from bundlescan.evaluate.changing import Changing, Variable
from bundlescan.evaluate.operators import COMPARISONS, Binary
from bundlescan.evaluate.values import Assuming, Given, Symbolic, Value, carried
from bundlescan.evaluate.walking import walk
from bundlescan.ir.functions import THROW, Guard, LoopSite
from bundlescan.ir.terms import GrownTerm, Slot
from bundlescan.rulebook import Rulebook
from bundlescan.rulebook.book import LOOP_CAPS, RETRIES

type Ways = list[list[Test]]


class Cycle:
    """A loop or a recursion that calls a model."""

    def __init__(self, node: Node, tracer: Tracer, loop: LoopSite | None, rules: Rulebook) -> None:
        self.node, self.loop, self.events, self.rules = node, loop, tracer.events, rules
        self.budget = node.frame.budget
        self.reaches = tracer.seen
        self.model_calls = self._of("model") or self._of("step")
        self.tool_calls = self._of("tool")
        self.guard: Guard | None = None
        self.head: tuple[Test, ...] = ()
        """What must hold for a pass to begin; `tail`, for the next one to."""
        self.tail: tuple[Test, ...] = ()
        self.repeats = [event.tests for event in self._of("repeat")]
        self.exits = self._of("exit")
        self.steps: dict[object, Position] = {}
        for event in self._of("count"):
            self.steps.setdefault(event.variable, event.position)
        self.rounds = Assuming(self.budget, {})
        """Turns each parameter that a recursion counts up into a counter."""
        self.caps: list[Given] = []
        self.values: dict[Test, Value] = {}
        """Only of the tests that involve a counter or a cap."""
        self._involves: dict[Value, bool] = {}
        self.conditions: dict[tuple[Value, ...], Value] = {}
        """The stop conditions that its callers share."""
        self.memory: Memory = {}
        if loop:
            self._read(loop)

    def _of(self, kind: str) -> list[Event]:
        return [event for event in self.events if event.kind == kind and not event.is_caught]

    def _read(self, loop: LoopSite) -> None:
        start, end, test, again, self.guard = loop.start, loop.end, loop.test, loop.again, loop.guard
        frame = self.node.frame
        ways_round = [Event("repeat", (), tests_of(frame, guard, after=start), frame, ()) for guard in loop.repeats]
        self.repeats = [way.tests for way in ways_round if not way.is_caught]
        if test is not None:
            if test.end < self.events[0].position[0] or again is True:
                self.head = (Test(frame, test.test, (), (test.end,), test.start, test.end),)
            if again is not True:
                self.tail = (Test(frame, again, (), (end,), test.start, test.end),)
        for each in frame.function.exits:
            event = Event("exit", (each.offset,), tests_of(frame, each.guard, after=start), frame, ())
            if start <= each.offset < end and THROW <= each.depth <= loop.depth and not event.is_caught:
                self.exits.append(event)

    @property
    def offset(self) -> int:
        return self.node.frame.function.offset if self.loop is None else self.loop.start

    @property
    def size(self) -> int:
        """In bytes."""
        return (self.loop or self.node.frame.function).end - self.offset

    @property
    def counts_evenly(self) -> bool:
        parts = (part for value in self.values.values() for atom in atoms(value) for part in walk(atom))
        has_local_counter = any(type(part) is Changing and part.kind == "counter" for part in parts)
        return self.loop is None or self.loop.counts_evenly or not has_local_counter

    @property
    def is_compiled(self) -> bool:
        """Whether the loop is a state machine's jump back, which no rehearsal can play."""
        return self.loop is not None and not self.node.frame.unit.text.startswith(
            (b"for", b"while", b"do"), self.offset
        )

    def is_counter(self, value: Value) -> bool:
        if type(value) is not Changing:
            return False
        place = value.variable
        if value.kind == "counter":
            return place == (self.node.frame.unit, self.offset)
        # A list of steps may be filled out of sight, by a stream that the loop writes to.
        return place in self.steps or (type(place) is tuple and self._is_list(place))

    def _is_list(self, place: Variable) -> bool:
        if type(place) is tuple:
            return type(place[1]) is Slot and type(place[1].term) is GrownTerm
        return any(event.variable == place and event.is_push for event in self._of("count"))

    def is_cap(self, option: Given) -> bool:
        return self.is_cap_name(last_name(option)) or self.is_cap_name(".".join(map(str, option.path[-2:])))

    def is_cap_name(self, name: str) -> bool:
        return self.rules.topic_of(name) == LOOP_CAPS

    def bound(self, value: Value, any_list: bool = False) -> Value:
        """What a comparison holds a counter of this loop against, or None."""
        if type(value) is not Binary or value.operator not in COMPARISONS:
            return None
        for side, other in (value.left, value.right), (value.right, value.left):
            counters = [part for part in terms(side) if type(part) is Changing and self.is_counter(part)]
            if not counters:
                continue
            counter = counters[0]
            if counter.stride < 0:
                return counter.first
            if any(map(self.is_counter, terms(other))) or not (isinstance(other, Symbolic) or type(other) is float):
                return None
            # A list's length counts passes only where a cap says so. Else it is a queue, or the messages.
            is_list = counter.kind != "counter" and self._is_list(counter.variable)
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
        same_option = SameOption(self.budget)
        values = {test: same_option.apply(test.value()) for test in dict.fromkeys(tests)}
        if self.loop is None:
            self._count_rounds(
                option for value in values.values() for atom in atoms(value) for option in options_in(atom)
            )
            values = {test: self.rounds.apply(value) for test, value in values.items()}
        caps: dict[Given, None] = {}
        counting, tested = set(), {}
        for test, value in values.items():
            parts = [*atoms(value)]
            tested[test] = [option for atom in parts for option in options_in(atom)]
            caps.update(dict.fromkeys(filter(self.is_cap, tested[test])))
            for bound in (bound for atom in parts if (bound := self.bound(atom)) is not None):
                options = [option for term in terms(bound) for option in carried(term)]
                if is_length(bound):
                    continue
                if options or (type(bound) is float and bound > 1) or test in self.head + self.tail:
                    caps.update(dict.fromkeys(options))
                    counting.add(test)
        self.caps = [*caps]
        self.values = {
            test: values[test] for test in values if test in counting or any(x in caps for x in tested[test])
        }

    def _count_rounds(self, options: Iterable[Given]) -> None:
        counters: dict[Given, Value] = {}
        for option in dict.fromkeys(options):
            for event in self._of("repeat"):
                later = lifted(option, (event.edge, *event.path)) if event.edge else None
                if type(later) is not Binary:
                    continue
                sign, first, stride = later.operator, later.left, later.right
                if sign in ("+", "-") and type(stride) is float and option in carried(first):
                    place = (self.node.frame.unit, self.offset)
                    counters[option] = Changing("counter", first, place, stride if sign == "+" else -stride)
        self.rounds = Assuming(self.budget, counters)

    @cached_property
    def capped_exits(self) -> list[tuple[Position, list[Test]]]:
        """The exits that involve a counter or a cap, each with the tests that tell it from a normal pass."""
        passed = self.model_calls[0].tests
        exits = [
            (event.position, [test for test in event.tests if test.written and not any(map(test.is_same, passed))])
            for event in self.exits
        ]
        return [(position, tests) for position, tests in exits if any(test in self.values for test in tests)]

    @cached_property
    def capped_ways(self) -> tuple[Ways, ...]:
        """The tests that involve a counter or a cap on the ways into a pass, to the model, out of it and round."""
        ways = [self.head], [call.tests for call in self.model_calls], [self.tail], self.repeats
        return tuple([[test for test in way if test in self.values] for way in each] for each in ways)

    def involves_count(self, atom: Value) -> bool:
        if atom not in self._involves:
            is_bound = self.bound(atom, any_list=True) is not None
            self._involves[atom] = is_bound or any(option in self.caps for option in options_in(atom))
        return self._involves[atom]

    @cached_property
    def hides_a_cap(self) -> bool:
        """A cap that the function reads, and that no test was found to use."""
        if self.values:
            return False
        frames = [*(node.frame for node in self.reaches), self.node.frame]
        while (outer := frames[-1].outer) is not None:
            frames.append(outer)
        names = {name for frame in frames for name in (*frame.function.keys, *frame.function.parameters)}
        return any(self.is_cap_name(name) or "limits" in self.rules.meanings_of(name) for name in names)

    def is_agent_loop(self) -> bool:
        if not self.model_calls or not self.repeats:
            return False
        self.find_caps()
        topics = {LOOP_CAPS if self.is_cap(cap) else self.rules.topic_of(last_name(cap)) for cap in self.caps}
        if any(test.ends_with_a_list() for test in self.head):
            return False
        if LOOP_CAPS in topics or RETRIES in topics:
            return LOOP_CAPS in topics
        first = self.model_calls[0]
        # A recursion that starts again before it runs any tool is a retry.
        last = max((event.position for event in self._of("repeat")), default=(math.inf,))
        return first.kind == "model" and any(first.position < tool.position < last for tool in self.tool_calls)


def last_name(option: Given) -> str:
    """The last key, or the parameter's name."""
    key = option.path[-1] if option.path else ""
    if type(key) is float and len(option.path) == 1 and key < len(option.root.parameters):
        return option.root.parameters[int(key)]
    return key if type(key) is str else ""
