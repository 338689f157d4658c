"""Follows both ways of a test that cannot be decided, and joins them again.

Where paths meet, the one with the most model calls and tool runs goes on. Equal ones are joined, and each field in
which they differ becomes a choice.
"""

import math
from collections.abc import Callable, Hashable
from typing import NamedTuple

from bundlescan.ir.terms import UNDEFINED
from bundlescan.rehearsal.heap import Heap, Write
from bundlescan.rehearsal.tally import Endless, Progress, Tally
from bundlescan.rehearsal.values import (
    CLOCK,
    MISSING,
    Alternatives,
    Cells,
    Table,
    Trace,
    Unknown,
    Value,
    trace_of,
)


class JumpTarget:
    """A place that jumps lead to: the end of a function, of a loop, of one pass or of a labelled block."""

    __slots__ = ("calls_before", "waiting")

    def __init__(self, calls_before: int) -> None:
        self.waiting: list[Path] = []
        self.calls_before = calls_before


class Jump(NamedTuple):
    target: JumpTarget | None
    """None for an exception."""
    value: Value = UNDEFINED


DEAD_END = Jump(None, MISSING)
"""Ends a path that leads nowhere new. Nothing catches it."""
type Outcome = Value | Jump


class Escape(Exception):
    """Carries a jump out of an expression."""

    def __init__(self, jump: Jump) -> None:
        self.jump = jump


class Path(NamedTuple):
    write: Write
    progress: Progress
    outcome: Outcome
    trace: int
    """Of the tests that split it off."""


def attempt(work: Callable[[], Outcome]) -> Outcome:
    try:
        return work()
    except Escape as escape:
        return escape.jump


def value_of(outcome: Outcome) -> Value:
    if isinstance(outcome, Jump):
        raise Escape(outcome)
    return outcome


class Paths(Heap):
    def __init__(self, tally: Tally) -> None:
        super().__init__()
        self.tally = tally
        self.forks = self.set_aside = 0
        """How many tests were undecided, and how many paths jumped ahead of the one that went on."""
        self.open_forks: list[int] = []
        """The number of each test whose arms are being followed."""
        self._undecided = 0
        """The trace of the tests whose arms are being followed."""

    def branch(self, test: Value, then: Callable[[], Outcome], otherwise: Callable[[], Outcome]) -> Outcome:
        decided = self.truth(test)
        if decided is not None:
            return then() if decided else otherwise()
        self.forks += 1
        self.last = fork = Write(self.last, self.last.depth + 1, self._assumed, next(CLOCK), MISSING, MISSING)
        progress, outer, own = self.tally.progress, self._undecided, trace_of(test, most=0)
        own &= ~Trace.OUTSIDE if own & Trace.SIZE else -1  # The length of a text is no cap.
        self._undecided = trace = outer | own
        arms = []
        self.open_forks.append(self.forks)
        try:
            for holds, arm in (True, then), (False, otherwise):
                self.go_to(fork)
                self.tally.progress = progress
                self.assume(test, holds)
                outcome = attempt(arm)
                arms.append(Path(self.last, self.tally.progress, outcome, trace))
                made = self.tally.progress.calls - progress.calls
                if made and not trace:
                    return outcome  # The test is about the platform, such as whether a tracer listens.
                if made > 1 and progress.calls and self.tally.progress.rounds[-1].loops == progress.rounds[-1].loops:
                    self.tally.exits |= trace
                    return outcome  # The rest of a recursion. Its last round has compared the two ways.
        except Endless:
            self.tally.may_have_ended(trace, progress)
            raise
        finally:
            self._undecided = outer
            self.open_forks.pop()
        return self._meet(arms, progress.calls, test)

    def split(self, value: Value, work: Callable[[Value], Outcome]) -> Outcome:
        """Does the work for each thing that a value may be."""
        value = self.settled(value)
        if type(value) is not Alternatives:
            return work(value)
        then, otherwise = value.then, value.otherwise
        return self.branch(value.test, lambda: self.split(then, work), lambda: self.split(otherwise, work))

    def target(self) -> JumpTarget:
        return JumpTarget(self.tally.progress.calls)

    def reach(self, target: JumpTarget, work: Callable[[], Outcome]) -> Outcome:
        """Does the work, and goes on with it and with all the paths that jumped to its end."""
        try:
            outcome = work()
        except Escape as escape:
            outcome = escape.jump
        except Endless:
            for path in target.waiting:
                self.tally.may_have_ended(path.trace, path.progress)
            raise
        if type(outcome) is Jump and outcome.target is target:
            outcome = outcome.value
        if not target.waiting:
            return outcome
        paths, target.waiting = [*target.waiting, Path(self.last, self.tally.progress, outcome, 0)], []
        return self._meet(paths, target.calls_before)

    def detour(self, target: JumpTarget, known: int, work: Callable[[], Outcome]) -> None:
        """Runs a `finally` block on the paths that lately jumped to a target, unless they are already behind."""
        here, progress = self.last, self.tally.progress
        for index in range(known, len(target.waiting)):
            path = target.waiting[index]
            if path.progress.rank >= progress.rank:
                self.go_to(path.write)
                self.tally.progress = path.progress
                attempt(work)
                target.waiting[index] = path._replace(write=self.last, progress=self.tally.progress)
        self.go_to(here)
        self.tally.progress = progress

    def _meet(self, paths: list[Path], calls_before: int, test: Value = None) -> Outcome:
        staying = [path for path in paths if type(path.outcome) is not Jump]
        leaving = [path for path in paths if type(path.outcome) is Jump and path.outcome.target]
        failing = [path for path in paths if type(path.outcome) is Jump and not path.outcome.target]
        going_on = staying or leaving[-1:]
        for path in leaving:
            assert type(path.outcome) is Jump and path.outcome.target
            if path is not going_on[0]:
                self.set_aside += 1
                path.outcome.target.waiting.append(path._replace(outcome=path.outcome.value))
        best = max(going_on or failing, key=lambda path: (path.outcome is not DEAD_END, path.progress.rank))
        for path in failing:
            # An exception is taken not to happen, unless it ends a run that went further, as a cap's does.
            is_level = (
                test is None
                and path.progress.rank == best.progress.rank
                and path.progress.length > best.progress.length
            )
            is_further = path.progress.calls > calls_before and (is_level or path.progress.rank > best.progress.rank)
            if is_further and path.outcome is not DEAD_END and staying:
                best = path
            elif path.progress.calls and path is not best:
                self.tally.exits |= path.trace & ~Trace.OUTSIDE
        equals = [
            path for path in staying if path.progress.rank == best.progress.rank and type(best.outcome) is not Jump
        ]
        for path in staying:
            if path.progress.rank != best.progress.rank:
                # A path that only runs no tool was not stopped by the caller's code, but by a tool's own refusal.
                kept = ~Trace.OUTSIDE if path.progress.calls == best.progress.calls else -1
                self.tally.exits |= path.trace & kept if path.progress.calls else 0
                best = best._replace(progress=self.tally.passed_over(path.progress, best.progress, calls_before))
        if len(equals) < 2:
            self.go_to(best.write)
            self.tally.progress = best.progress
            return best.outcome
        joined = equals.pop()
        for path in reversed(equals):
            joined = self._join(path, joined, test or Unknown(path.trace))
        self.tally.progress = max((best.progress, joined.progress), key=lambda progress: progress.detail)
        return joined.outcome

    def _join(self, one: Path, other: Path, test: Value) -> Path:
        self.go_to(one.write)
        undone, redone = self.go_to(other.write)
        there: dict[tuple[Cells, Hashable], Value] = {(each.cells, each.key): each.old for each in redone}
        there.update({(each.cells, each.key): each.new for each in reversed(undone)})
        written = {each.cells for each in undone}
        fork = (undone or redone or [self.last])[-1].earlier
        forked_at = fork.key if fork and type(fork.key) is int else math.inf
        for (cells, key), value in there.items():
            here = cells.fields.get(key, MISSING)
            if cells is self._assumed:
                value = value if value is here else MISSING
            elif cells.born > forked_at and not isinstance(cells, Unknown):  # Only the path that made it can reach it.
                value = value if cells in written else here
            else:
                gap = MISSING if type(cells) is Table else UNDEFINED
                value = self.choice(test, gap if value is MISSING else value, gap if here is MISSING else here)
            self.write(cells, key, value)
        outcome = self.choice(test, value_of(one.outcome), value_of(other.outcome))
        progress = max((one.progress, other.progress), key=lambda progress: progress.detail)
        return Path(self.last, progress, outcome, 0)
