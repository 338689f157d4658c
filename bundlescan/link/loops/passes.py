"""What happens in one pass of a loop, or in one round of a recursion, in order."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from bundlescan.link.flow.graph import DIRECT, Edge, Node, Path, lifted
from bundlescan.link.program.effort import EFFORT
from bundlescan.link.program.frames import Frame
from bundlescan.link.program.values import Value
from bundlescan.parse.terms import CAUGHT, THROW, Guard, Term

Position = tuple[int, ...]
"""An offset in the loop's function, then one in each function that is called on the way."""
LIST_INDEX = re.compile(rb"\(?[\w$]+\s*<\s*[\w$.#]+\.(length|size)\)?;?")
DEEPEST_CALL = 3
DEEPEST_MODEL_CALL = 6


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

    def is_same(self, other: "Test") -> bool:
        return self.frame is other.frame and self.start == other.start and self.term == other.term


class Event(NamedTuple):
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
        return any(test.term == CAUGHT for test in self.tests)


def tests_of(frame: Frame, guard: Guard, path: Path = (), at: Position = (), after: int = -1) -> tuple[Test, ...]:
    """The links of a guard that lie after an offset."""
    tests = []
    while guard is not None:
        if guard[3] > after:
            tests.append(Test(frame, guard[0], path, (*at, guard[4]), guard[3], guard[4], guard[2]))
        guard = guard[1]
    return tuple(tests)


class Tracer:
    def __init__(self, node: Node, span: range, is_cap: Callable[[str], bool], recursive: bool) -> None:
        self._top, self._is_cap, self._recursive = node, is_cap, recursive
        self.seen = {node}
        self.events: list[Event] = []
        self._defined: list[tuple[Edge, Path, Position, tuple[Test, ...], int]] = []
        """Named closures. One is visited where it is called, and only failing that where it is defined."""
        self._visit(node, span, (), (), (), 0)
        for edge, path, at, tests, depth in self._defined:
            if edge.callee not in self.seen:
                self.seen.add(edge.callee)
                self._visit(edge.callee, None, (edge, *path), (*at, edge.offset), tests, depth)
        self.events.sort(key=lambda event: event.position)

    def _visit(
        self, node: Node, span: range | None, path: Path, at: Position, outer: tuple[Test, ...], depth: int
    ) -> None:
        frame, function = node.frame, node.frame.function

        def tests(guard: Guard) -> tuple[Test, ...]:
            return tests_of(frame, guard, path, at, span.start if span else -1) + outer

        def note(kind: str, guard: Guard, offset: int, detail: Any = None) -> None:
            if span is None or offset in span:
                self.events.append(Event(kind, (*at, offset), tests(guard), frame, path, detail))

        if node.kind is None:
            for slot, guard, end, role in node.acts:
                if role in ("model", "tool") or (role == "step" and depth < DEEPEST_CALL):
                    note(role, guard, end, slot)
            for place, pushed, guard, offset in function.steps:
                note("count", guard, offset, (place if type(place) is str else (frame.unit, place), pushed))
            if path and any(map(self._is_cap, (*function.keys, *function.parameters))):
                for guard, offset, leaves in function.exits:
                    if leaves == THROW:
                        note("exit", guard, offset)
        for edge in sorted(node.edges, key=lambda edge: edge.offset):
            if edge.kind not in DIRECT or (span is not None and edge.offset not in span):
                continue
            roles, deeper = edge.callee.roles, depth + _is_named_call(edge)
            if edge.callee is self._top:
                if self._recursive and edge.kind == "call":
                    note("repeat", edge.guard, edge.offset, edge)
            elif edge.kind == "closure" and edge.callee.frame.function.name and edge.caller.kind is None:
                self._defined.append((edge, path, at, tests(edge.guard), depth))
            elif edge.callee not in self.seen and deeper <= (DEEPEST_MODEL_CALL if "model" in roles else DEEPEST_CALL):
                self.seen.add(edge.callee)
                self._visit(edge.callee, None, (edge, *path), (*at, edge.offset), tests(edge.guard), deeper)
            elif not self._recursive:
                for role in sorted(roles & {"model", "tool"}):
                    note(role, edge.guard, edge.offset, edge.slot)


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
