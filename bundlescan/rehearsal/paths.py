"""Follows both ways of a test that cannot be decided, and joins them again.

Every write is noted in a tree, so a path is put aside by keeping its last write, and taken up by redoing the writes
that lead there. Where paths meet, the one with the most model calls and tool runs goes on. Equal ones are joined, and
each field in which they differ becomes a choice.
"""

import math
from collections.abc import Callable, Hashable
from typing import NamedTuple

from bundlescan.ir.terms import UNDEFINED
from bundlescan.rehearsal.tally import Endless, Progress, Tally
from bundlescan.rehearsal.values import (
    CLOCK,
    MISSING,
    Cells,
    Choice,
    Items,
    Mark,
    Reply,
    Table,
    Trace,
    Unknown,
    Value,
    trace_of,
)

LARGEST_CHOICE = 16


class Write(NamedTuple):
    earlier: Write | None
    depth: int
    cells: Cells
    key: Hashable
    old: Value
    new: Value


class Target:
    """A place that jumps lead to: the end of a function, of a loop, of one pass or of a labelled block."""

    __slots__ = ("calls_before", "waiting")

    def __init__(self, calls_before: int) -> None:
        self.waiting: list[Path] = []
        self.calls_before = calls_before


class Jump(NamedTuple):
    target: Target | None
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


class Paths:
    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self._assumed = Cells()
        self.last = Write(None, 0, Cells(), None, None, None)
        self.forks = self.set_aside = 0
        """How many tests were undecided, and how many paths jumped ahead of the one that went on."""
        self.open_forks: list[int] = []
        """The number of each test whose arms are being followed."""
        self._undecided = 0
        """The trace of the tests whose arms are being followed."""

    def write(self, cells: Cells, key: Hashable, value: Value) -> None:
        old = cells.fields.get(key, MISSING)
        if old is not value:
            self.last = Write(self.last, self.last.depth + 1, cells, key, old, value)
            _put(cells, key, value)

    def truth(self, value: Value) -> bool | None:
        if type(value) is bool:
            return value
        if type(value) is Choice:
            if (known := self._assumed.fields.get(value)) is not None:
                return known is True
            decided = self.truth(value.test)
            if decided is not None:
                return self.truth(value.then if decided else value.otherwise)
            one, other = self._truth_of_arms(value)
            return one if one is other else None
        if isinstance(value, Unknown):
            known = self._assumed.fields.get(value) if value.truth is None else value.truth
            return None if known is None else known is True
        return value == value and not isinstance(value, Mark) and value is not UNDEFINED and bool(value)

    def _truth_of_arms(self, choice: Choice) -> tuple[bool | None, bool | None]:
        test, then, otherwise = choice.test, choice.then, choice.otherwise
        return then is test or self.truth(then), otherwise is not test and self.truth(otherwise)

    def assume(self, test: Value, holds: bool) -> None:
        if not isinstance(test, Choice | Unknown) or self.truth(test) is not None:
            return
        if type(test) is Choice:
            decided, (one, other) = self.truth(test.test), self._truth_of_arms(test)
            if decided is None and (not holds) in (one, other):
                self.assume(test.test, decided := other is (not holds))
            if decided is not None:
                self.assume(test.then if decided else test.otherwise, holds)
        self.write(self._assumed, test, holds)

    def settled(self, value: Value) -> Value:
        """Without the choices that this path has made."""
        while type(value) is Choice and (decided := self.truth(value.test)) is not None:
            value = value.then if decided else value.otherwise
        return value

    def choice(self, test: Value, then: Value, otherwise: Value) -> Value:
        if type(then) is Choice and then.test is test:
            then = then.then
        if type(otherwise) is Choice and otherwise.test is test:
            otherwise = otherwise.otherwise
        if then is otherwise or (type(then) is type(otherwise) and then == otherwise):
            return then
        if type(then) is Items or type(otherwise) is Items:
            return self._either_items(test, then, otherwise)
        if (
            type(then) is Reply
            and type(otherwise) is Reply
            and (then.part, then.name) == (otherwise.part, otherwise.name)
        ):
            return max(then, otherwise, key=lambda reply: reply.trace)
        made = Choice(test, then, otherwise)
        if made.size <= LARGEST_CHOICE:
            return made
        truth = self.truth(then)
        return Unknown(trace_of(made, most=20), truth if truth is self.truth(otherwise) else None)

    def _either_items(self, test: Value, then: Value, otherwise: Value) -> Items:
        one, other = (each if type(each) is Items else Items(()) for each in (then, otherwise))
        pairs = zip(one.values, other.values, strict=False)
        values = [self.choice(test, *pair) for pair in pairs]
        values += [self.choice(test, each, MISSING) for each in one.values[len(other.values) :]]
        values += [self.choice(test, MISSING, each) for each in other.values[len(one.values) :]]
        longer = one if len(one.values) >= len(other.values) else other
        return Items(tuple(values), one.trace | other.trace, longer.filled_at)

    def branch(self, test: Value, then: Callable[[], Outcome], otherwise: Callable[[], Outcome]) -> Outcome:
        decided = self.truth(test)
        if decided is not None:
            return then() if decided else otherwise()
        self.forks += 1
        self.last = fork = Write(self.last, self.last.depth + 1, self._assumed, next(CLOCK), MISSING, MISSING)
        progress, outer = self.tally.progress, self._undecided
        self._undecided = trace = outer | trace_of(test, most=0)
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
            self.tally.exits |= trace
            raise
        finally:
            self._undecided = outer
            self.open_forks.pop()
        return self._meet(arms, progress.calls, test)

    def split(self, value: Value, work: Callable[[Value], Outcome]) -> Outcome:
        """Does the work for each thing that a value may be."""
        value = self.settled(value)
        if type(value) is not Choice:
            return work(value)
        then, otherwise = value.then, value.otherwise
        return self.branch(value.test, lambda: self.split(then, work), lambda: self.split(otherwise, work))

    def target(self) -> Target:
        return Target(self.tally.progress.calls)

    def reach(self, target: Target, work: Callable[[], Outcome]) -> Outcome:
        """Does the work, and goes on with it and with all the paths that jumped to its end."""
        try:
            outcome = work()
        except Escape as escape:
            outcome = escape.jump
        except Endless:
            for path in target.waiting:
                self.tally.exits |= path.trace
            raise
        if type(outcome) is Jump and outcome.target is target:
            outcome = outcome.value
        if not target.waiting:
            return outcome
        paths, target.waiting = [*target.waiting, Path(self.last, self.tally.progress, outcome, 0)], []
        return self._meet(paths, target.calls_before)

    def detour(self, target: Target, known: int, work: Callable[[], Outcome]) -> None:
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
                self.tally.exits |= path.trace if path.progress.calls else 0
                best = best._replace(progress=self.tally.passed_over(path.progress, best.progress, calls_before))
        if len(equals) < 2:
            self.go_to(best.write)
            self.tally.progress = best.progress
            return best.outcome
        joined = equals.pop()
        for path in reversed(equals):
            joined = self._join(path, joined, test or Unknown(path.trace))
        self.tally.progress = max((best.progress, joined.progress), key=lambda progress: progress.length)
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
        progress = max((one.progress, other.progress), key=lambda progress: progress.length)
        return Path(self.last, progress, outcome, 0)

    def go_to(self, goal: Write) -> tuple[list[Write], list[Write]]:
        """Gives the writes that were undone and those that were redone, each with the latest first."""
        here: Write | None = self.last
        there: Write | None = goal
        undone, redone = [], []
        while here is not there and here and there:
            if here.depth >= there.depth:
                _put(here.cells, here.key, here.old)
                undone.append(here)
                here = here.earlier
            else:
                redone.append(there)
                there = there.earlier
        for write in reversed(redone):
            _put(write.cells, write.key, write.new)
        self.last = goal
        return undone, redone


def _put(cells: Cells, key: Hashable, value: Value) -> None:
    if value is MISSING:
        cells.fields.pop(key, None)
    else:
        cells.fields[key] = value
