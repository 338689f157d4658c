"""What happens in one pass of a loop, or in one round of a recursion, in order."""

import re
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec import Struct

from bundlescan.analyses.flow.graph import DIRECT, Edge, Node, Path, lifted
from bundlescan.evaluate.effort import EFFORT
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.values import Value
from bundlescan.ir.terms import CAUGHT, THROW, Guard, Term
from bundlescan.rulebook import Rulebook
from bundlescan.rulebook.book import LOOP_CAPS

Position = tuple[int, ...]
"""An offset in the loop's function, then one in each function that is called on the way."""
LIST_INDEX = re.compile(rb"\(?[\w$]+\s*<\s*[\w$.#]+\.(length|size)\)?;?")
DEEPEST_CALL = 3
DEEPEST_MODEL_CALL = 6
_TERM = attrgetter("term")


class Test(NamedTuple):
    frame: Frame
    term: Term
    path: Path
    position: Position
    start: int
    end: int
    written: bool = True

    def value(self) -> Value:
        EFFORT.renew()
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
    path: Path
    detail: Any = None
    """A call's slot, a counter's place with the list that is pushed to, or the edge that repeats."""

    @property
    def is_caught(self) -> bool:
        return CAUGHT in map(_TERM, self.tests)


def tests_of(frame: Frame, guard: Guard, path: Path = (), at: Position = (), after: int = -1) -> tuple[Test, ...]:
    """The links of a guard that lie after an offset."""
    tests = []
    while guard is not None:
        if guard[3] > after:
            tests.append(Test(frame, guard[0], path, (*at, guard[4]), guard[3], guard[4], guard[2]))
        guard = guard[1]
    return tuple(tests)


def names_a_cap(node: Node, rules: Rulebook) -> bool:
    if "names a cap" not in node.notes:
        function = node.frame.function
        node.notes["names a cap"] = LOOP_CAPS in map(rules.topic_of, (*function.keys, *function.parameters))
    return bool(node.notes["names a cap"])


class Tracer:
    def __init__(self, node: Node, span: range, rules: Rulebook, recursive: bool) -> None:
        self._top, self._span, self._rules, self._recursive = node, span, rules, recursive
        self.seen: dict[Node, int] = {}
        """The depth at which each was visited."""
        self.events: list[Event] = []
        self._defined: list[tuple[Path, int]] = []
        """Named closures. One is visited where it is called, and only failing that where it is defined."""
        self._tests: dict[Path, tuple[Test, ...]] = {}
        self._visit(node, (), 0)
        for path, depth in self._defined:
            if path[0].callee not in self.seen:
                self._visit(path[0].callee, path, depth)
        self.events.sort(key=lambda event: event.position)

    def _visit(self, node: Node, path: Path, depth: int) -> None:
        is_new, self.seen[node] = node not in self.seen, depth
        if is_new and node.kind is None:
            self._note_own(node, path, depth)
        for edge in sorted(node.edges, key=attrgetter("offset")):
            if edge.kind not in DIRECT or not (path or edge.offset in self._span):
                continue
            callee, deeper = edge.callee, depth + _is_named_call(edge)
            if callee is self._top:
                if self._recursive and edge.kind == "call":
                    self._note("repeat", node.frame, path, edge.guard, edge.offset, edge)
            elif edge.kind == "closure" and callee.frame.function.name and node.kind is None:
                self._defined.append(((edge, *path), depth))
            elif self._is_worth_a_visit(callee, deeper):
                self._visit(callee, (edge, *path), deeper)
            elif callee.roles and not self._recursive:
                for role in sorted(callee.roles & {"model", "tool"}):
                    self._note(role, node.frame, path, edge.guard, edge.offset, edge.slot)

    def _is_worth_a_visit(self, node: Node, depth: int) -> bool:
        """One that was first met at the limit of depth may lead further from here."""
        if node in self.seen:
            return depth < self.seen[node] == DEEPEST_CALL and not node.roles
        return depth <= (DEEPEST_MODEL_CALL if "model" in node.roles else DEEPEST_CALL)

    def _note_own(self, node: Node, path: Path, depth: int) -> None:
        frame, function = node.frame, node.frame.function
        for slot, guard, end, role in node.acts:
            if role in ("model", "tool") or (role == "step" and depth < DEEPEST_CALL):
                self._note(role, frame, path, guard, end, slot)
        for place, pushed, guard, offset in function.steps:
            self._note(
                "count", frame, path, guard, offset, (place if type(place) is str else (frame.unit, place), pushed)
            )
        if path and function.exits and names_a_cap(node, self._rules):
            for guard, offset, leaves in function.exits:
                if leaves == THROW:
                    self._note("exit", frame, path, guard, offset)

    def _note(self, kind: str, frame: Frame, path: Path, guard: Guard, offset: int, detail: Any = None) -> None:
        if path or offset in self._span:
            position = (*_position(path), offset)
            self.events.append(Event(kind, position, self._all_tests(frame, guard, path), frame, path, detail))

    def _all_tests(self, frame: Frame, guard: Guard, path: Path) -> tuple[Test, ...]:
        """With those on the way there. Most calls lead to no event, so theirs are never worked out."""
        if not path:
            return tests_of(frame, guard, after=self._span.start)
        if path not in self._tests:
            self._tests[path] = self._all_tests(path[0].caller.frame, path[0].guard, path[1:])
        return tests_of(frame, guard, path, _position(path)) + self._tests[path]


def _position(path: Path) -> Position:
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
