"""Counts the model calls of a path, and tells from its counters where it is heading.

The comparisons and sums between two model calls make a round. Once the rounds repeat, either some comparison is moving
towards another result, and the rounds until then are skipped, or none is, and the run never ends.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from msgspec import Struct

from bundlescan.ir.script import Code
from bundlescan.modules.module import Unit
from bundlescan.rehearsal.values import CodePlace, CodeSite, Trace

FEWEST_ROUNDS = 4
ROUNDS_OF_A_SAMPLE = range(3, 7)
MOST_ROUNDS = 80
"""Of those that are played one by one."""
SHORTEST_SKIP = 4
FARTHEST = 1e9
"""A cap that is further away is there in name only."""
SUM, ROUNDING = "sum", "rounding"
type Via = tuple[tuple[Unit, str], ...]
"""The named functions that are under way, after the entry point."""


class Endless(Exception):
    """The run would never end."""


class Paused(Endless):
    """The run is heading for a limit. Where it ends can be told from a run with a smaller one."""


class GivenUp(Exception):
    """The run cannot be followed to its end."""


class TallyEvent(Struct, eq=False):
    """A comparison of two numbers, or a sum with its result on the left."""

    earlier: TallyEvent | None
    site: Code
    operator: str
    left: float
    right: float
    holds: bool
    within: tuple[CodeSite, ...]
    """The tests that were being worked out and the `catch` blocks that were running, outermost first."""


class Request(Struct):
    """What a model call was sent."""

    trace: int
    """Of its list of messages."""
    filled_at: CodePlace | None
    has_list: bool
    length: int
    other_trace: int
    """Of its other fields."""
    offers_tools: bool


class Round(Struct, eq=False):
    """One model call, with what led up to it."""

    way: frozenset[Code]
    """The calls that were under way."""
    site: CodeSite
    via: Via
    loops: tuple[CodeSite, ...]
    request: Request
    tools: int
    events: dict[Code, list[TallyEvent]]
    is_skip: bool


class Skip(NamedTuple):
    first: int
    """The index of the round after it."""
    period: int
    values: dict[Code, list[float]]
    """What each sum comes to in the period that follows it."""
    expected: dict[Code, list[tuple[float, float]]]
    """What each moving comparison must see in the period after that."""


class Progress(NamedTuple):
    calls: int = 0
    tools: int = 0
    length: int = 0
    """The number of events."""
    event: TallyEvent | None = None
    """The last since the last model call."""
    rounds: tuple[Round, ...] = ()
    skip: Skip | None = None
    bypassed: tuple[tuple[Round, ...], ...] = ()
    """Model calls that another path, for all that is known, gets around."""

    @property
    def rank(self) -> tuple[int, int]:
        return self.calls, self.tools

    @property
    def detail(self) -> tuple[bool, int]:
        """Of two paths with the same calls, the one that shows more is kept."""
        return bool(self.rounds and self.rounds[-1].request.trace & Trace.ROUNDS), self.length

    def events(self) -> dict[Code, list[TallyEvent]]:
        found: dict[Code, list[TallyEvent]] = defaultdict(list)
        event = self.event
        while event is not None:
            found[event.site].insert(0, event)
            event = event.earlier
        return dict(found)


class Tally:
    def __init__(self) -> None:
        self.progress = Progress()
        self.exits = 0
        """The trace of the tests that may have ended the run sooner."""
        self.doubts: set[str] = set()
        self.within: tuple[CodeSite, ...] = ()
        self.may_pause: Callable[[], bool] = bool

    def compared(self, site: Code, operator: str, left: float, right: float, holds: bool) -> None:
        now = self.progress
        event = TallyEvent(now.event, site, operator, left, right, holds, self.within)
        self.progress = Progress(now.calls, now.tools, now.length + 1, event, now.rounds, now.skip, now.bypassed)

    def summed(self, site: Code, value: float) -> float:
        """Right after a skip, a sum gives what it would have come to."""
        skip, rounds = self.progress.skip, self.progress.rounds
        if skip and len(rounds) < skip.first + skip.period and (values := skip.values.get(site)):
            earlier = [*(each.events for each in rounds[skip.first :]), self.progress.events()]
            turn = sum(len(events.get(site, ())) for events in earlier)
            value = values[turn] if turn < len(values) else value
        self.compared(site, SUM, value, 0.0, True)
        return value

    def may_have_ended(self, trace: int, then: Progress) -> None:
        """For a test that an endless run got past. A limit in outside code shows in a round that was played whole."""
        self.exits |= trace if 0 < then.calls < self.progress.calls - 1 else trace & ~Trace.OUTSIDE

    def ran_tool(self) -> None:
        self.progress = self.progress._replace(tools=self.progress.tools + 1)

    def called_model(
        self, way: frozenset[Code], site: CodeSite, via: Via, loops: tuple[CodeSite, ...], request: Request
    ) -> None:
        now, skip = self.progress, self.progress.skip
        since_skip = len(now.rounds) + 1 - skip.first if skip else math.inf
        is_skip = bool(skip and since_skip <= skip.period)
        rounds = (*now.rounds, Round(way, site, via, loops, request, now.tools, now.events(), is_skip))
        self.progress = now._replace(calls=now.calls + 1, event=None, rounds=rounds)
        if len(rounds) == 1:
            self.exits &= Trace.STOP  # Nothing else that came before the first call can limit the later ones.
        if skip and since_skip == 2 * skip.period and not _is_as_expected(rounds[-skip.period :], skip):
            raise GivenUp("a count did not move evenly")
        if len(rounds) > MOST_ROUNDS:
            raise GivenUp("its rounds do not repeat")
        if len(rounds) in ROUNDS_OF_A_SAMPLE and not skip and self.may_pause():
            left = min(rounds_left(rounds).values(), default=math.inf)
            if 1 < left < FARTHEST:
                self.progress = self.progress._replace(calls=len(rounds) + int(left))
                raise Paused
        if len(rounds) >= FEWEST_ROUNDS and not (skip and since_skip <= 2 * skip.period):
            self._look_ahead(rounds)

    def _look_ahead(self, rounds: tuple[Round, ...]) -> None:
        for period in range(1, (len(rounds) + 1) // 2):
            before, after = rounds[-2 * period : -period], rounds[-period:]
            pairs = _paired(before, after)
            if pairs is None:
                continue
            left = min((periods_left(*pair) for each in pairs.values() for pair in each), default=math.inf)
            if left > FARTHEST:
                raise Endless
            if left >= SHORTEST_SKIP + 4 and not any(each.is_skip for each in before + after):
                self._skip(pairs, period, int(left) - 4)
                return

    def _skip(self, pairs: dict[Code, list[tuple[TallyEvent, TallyEvent]]], period: int, periods: int) -> None:
        def later(old: TallyEvent, new: TallyEvent, count: int) -> tuple[float, float]:
            return new.left + _step(old.left, new.left) * count, new.right + _step(old.right, new.right) * count

        values, expected = {}, {}
        for site, each in pairs.items():
            if each[0][0].operator == SUM:
                values[site] = [later(*pair, periods + 1)[0] for pair in each]
            elif any(periods_left(*pair) < FARTHEST for pair in each):
                expected[site] = [later(*pair, periods + 2) for pair in each]
        now = self.progress
        skip = Skip(len(now.rounds), period, values, expected)
        self.progress = now._replace(calls=now.calls + periods * period, skip=skip)

    def passed_over(self, dropped: Progress, kept: Progress, calls_before: int) -> Progress:
        """Notes what a path that is dropped for one with more calls says about those calls."""
        shared = sum(one is other for one, other in zip(dropped.rounds, kept.rounds, strict=False))
        if len(dropped.rounds) > shared + 1 and dropped.calls != kept.calls:
            self.doubts.add("two ways make different numbers of calls")
        if dropped.calls > calls_before or dropped.calls == kept.calls:
            return kept
        return kept._replace(bypassed=(*kept.bypassed, kept.rounds[shared:]))


def rounds_left(rounds: tuple[Round, ...]) -> dict[Code, float]:
    """For each comparison that the last two rounds both make, how many more it takes to come out differently."""
    pairs = _paired(rounds[-2:-1], rounds[-1:]) or {}
    return {site: min(periods_left(*pair) for pair in each) for site, each in pairs.items()}


def _paired(
    before: tuple[Round, ...], after: tuple[Round, ...]
) -> dict[Code, list[tuple[TallyEvent, TallyEvent]]] | None:
    """The events of two periods that go alike, but for sites that run more often as the messages grow."""
    pairs: dict[Code, list[tuple[TallyEvent, TallyEvent]]] = defaultdict(list)
    uneven = set[Hashable]()
    for old, new in zip(before, after, strict=True):
        if (old.site, old.is_skip) != (new.site, new.is_skip) or old.events.keys() != new.events.keys():
            return None
        for site, events in new.events.items():
            if len(events) != len(old.events[site]):
                uneven.add(site)
            pairs[site] += zip(old.events[site], events, strict=False)
    even = {site: each for site, each in pairs.items() if site not in uneven}
    return even if all(one.holds == other.holds for each in even.values() for one, other in each) else None


def _step(old: float, new: float) -> float:
    return new - old if math.isfinite(old) and math.isfinite(new) else 0.0


def periods_left(old: TallyEvent, new: TallyEvent) -> float:
    """Until a comparison gives another result."""
    gap, step = new.left - new.right, _step(old.left, new.left) - _step(old.right, new.right)
    if new.operator == SUM or not step or not math.isfinite(gap):
        return math.inf
    if new.operator == ROUNDING:
        return 1.0  # What comes of it moves in jumps.
    left = -gap / step
    is_stepped_over = new.operator in ("==", "===", "!=", "!==") and not left.is_integer()
    stays = left == 0 and new.holds == (("<" if step < 0 else ">") in new.operator)
    return math.inf if left < 0 or is_stepped_over or stays else left


def _is_as_expected(rounds: tuple[Round, ...], skip: Skip) -> bool:
    def seen(site: Code) -> Iterator[tuple[float, float]]:
        return ((event.left, event.right) for each in rounds for event in each.events.get(site, ()))

    return all([*seen(site)] == expected for site, expected in skip.expected.items())
