"""What happens in one pass of a loop, or in one round of a recursion, in order."""

import re
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from bundlescan.analyses.flow.graph import DIRECT, Edge, Node, Route, lifted
from bundlescan.analyses.memory import remembered
from bundlescan.evaluate.changing import Variable
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.values import Value
from bundlescan.ir.functions import THROW, Guard
from bundlescan.ir.terms import CAUGHT, Slot, Term
from bundlescan.rulebook import Rulebook
from bundlescan.rulebook.book import LOOP_CAPS

type Position = tuple[int, ...]
"""An offset in the loop's function, then one in each function that is called on the way."""
LIST_INDEX = re.compile(rb"\(?[\w$]+\s*<\s*[\w$.#]+\.(length|size)\)?;?")
DEEPEST_CALL = 3
DEEPEST_MODEL_CALL = 6
_TERM = attrgetter("term")


class Test(NamedTuple):
    frame: Frame
    term: Term
    path: Route
    position: Position
    start: int
    end: int
    written: bool = True

    def value(self) -> Value:
        self.frame.budget.renew()
        return lifted(self.frame.evaluate(self.term), self.path)

    def ends_with_a_list(self) -> bool:
        return bool(LIST_INDEX.fullmatch(self.frame.unit.text, self.start, self.end))

    def is_same(self, other: Test) -> bool:
        return self.frame is other.frame and self.start == other.start and self.term == other.term


class Event(Struct):
    kind: str
    """A call's role, "count" for a step of a counter, "exit" or "repeat"."""
    position: Position
    tests: tuple[Test, ...]
    """What must hold for it to happen, innermost first."""
    frame: Frame
    path: Route
    slot: Slot | None = None
    """Of a call."""
    edge: Edge | None = None
    """The call that repeats."""
    variable: Variable = None
    """What a step counts up."""
    is_push: bool = False

    @property
    def is_caught(self) -> bool:
        return CAUGHT in map(_TERM, self.tests)


def tests_of(
    frame: Frame, guard: Guard | None, path: Route = (), at: Position = (), after: int = -1
) -> tuple[Test, ...]:
    """The links of a guard that lie after an offset."""
    tests = []
    while guard is not None:
        if guard.start > after:
            tests.append(Test(frame, guard.test, path, (*at, guard.end), guard.start, guard.end, guard.written))
        guard = guard.earlier
    return tuple(tests)


@remembered
def names_a_cap(node: Node, rules: Rulebook) -> bool:
    function = node.frame.function
    return LOOP_CAPS in map(rules.topic_of, (*function.keys, *function.parameters))


class Tracer:
    def __init__(self, node: Node, span: range, rules: Rulebook, recursive: bool) -> None:
        self._top, self._span, self._rules, self._recursive = node, span, rules, recursive
        self.seen: dict[Node, int] = {}
        """The depth at which each was visited."""
        self.events: list[Event] = []
        self._defined: list[tuple[Route, int]] = []
        """Named closures. One is visited where it is called, and only failing that where it is defined."""
        self._tests: dict[Route, tuple[Test, ...]] = {}
        self._visit(node, (), 0)
        for path, depth in self._defined:
            if path[0].callee not in self.seen:
                self._visit(path[0].callee, path, depth)
        self.events.sort(key=lambda event: event.position)

    def _visit(self, node: Node, path: Route, depth: int) -> None:
        is_new, self.seen[node] = node not in self.seen, depth
        if is_new and node.kind is None:
            self._note_own(node, path, depth)
        for edge in sorted(node.edges, key=attrgetter("offset")):
            if edge.kind not in DIRECT or not (path or edge.offset in self._span):
                continue
            callee, deeper = edge.callee, depth + _is_named_call(edge)
            if callee is self._top:
                if self._recursive and edge.kind == "call":
                    self._note("repeat", node.frame, path, edge.guard, edge.offset).edge = edge
            elif edge.kind == "closure" and callee.frame.function.name and node.kind is None:
                self._defined.append(((edge, *path), depth))
            elif self._is_worth_a_visit(callee, deeper):
                self._visit(callee, (edge, *path), deeper)
            elif callee.roles and not self._recursive:
                for role in sorted(callee.roles & {"model", "tool"}):
                    self._note(role, node.frame, path, edge.guard, edge.offset).slot = edge.slot

    def _is_worth_a_visit(self, node: Node, depth: int) -> bool:
        """One that was first met at the limit of depth may lead further from here."""
        if node in self.seen:
            return depth < self.seen[node] == DEEPEST_CALL and not node.roles
        return depth <= (DEEPEST_MODEL_CALL if "model" in node.roles else DEEPEST_CALL)

    def _note_own(self, node: Node, path: Route, depth: int) -> None:
        frame, function = node.frame, node.frame.function
        for call in node.acts:
            if call.role in ("model", "tool") or (call.role == "step" and depth < DEEPEST_CALL):
                self._note(call.role, frame, path, call.guard, call.end).slot = call.slot
        for step in function.steps:
            event = self._note("count", frame, path, step.guard, step.offset)
            event.variable = step.counted if isinstance(step.counted, str) else (frame.unit, step.counted)
            event.is_push = step.pushed_to is not None
        if path and function.exits and names_a_cap(node, self._rules):
            for each in function.exits:
                if each.depth == THROW:
                    self._note("exit", frame, path, each.guard, each.offset)

    def _note(self, kind: str, frame: Frame, path: Route, guard: Guard | None, offset: int) -> Event:
        event = Event(kind, (*_position(path), offset), (), frame, path)
        if path or offset in self._span:
            event.tests = self._all_tests(frame, guard, path)
            self.events.append(event)
        return event

    def _all_tests(self, frame: Frame, guard: Guard | None, path: Route) -> tuple[Test, ...]:
        """With those on the way there. Most calls lead to no event, so theirs are never worked out."""
        if not path:
            return tests_of(frame, guard, after=self._span.start)
        if path not in self._tests:
            self._tests[path] = self._all_tests(path[0].caller.frame, path[0].guard, path[1:])
        return tests_of(frame, guard, path, _position(path)) + self._tests[path]


def _position(path: Route) -> Position:
    return tuple([edge.offset for edge in reversed(path)])


def _is_named_call(edge: Edge) -> bool:
    return edge.kind == "call" and edge.caller.kind is None and bool(edge.callee.frame.function.name)


def calls_itself(node: Node) -> bool:
    """Through functions that all lead to a model call."""
    seen, waiting = {node}, [(node, 0)]
    for caller, depth in waiting:
        for edge in caller.edges:
            if edge.callee is node and edge.kind == "call":
                return True
            if edge.kind in DIRECT and "model" in edge.callee.roles and edge.callee not in seen and depth < 4:
                seen.add(edge.callee)
                waiting.append((edge.callee, depth + _is_named_call(edge)))
    return False
