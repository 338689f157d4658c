"""The runs of one fact, and the changes between them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from bundlescan.changes.change import FactChange
from bundlescan.changes.timeline import Timeline, Track
from bundlescan.changes.values import agree, same, same_value, variant_values
from bundlescan.model.code import CodeChanges, Steps
from bundlescan.model.facts import Finding
from bundlescan.model.report import Fact, Run


class Glimpse(NamedTuple):
    """What one release shows of a fact. None is a proven absence."""

    at: int
    finding: Finding | None


class Course(Struct, frozen=True):
    """How one fact changed over the releases."""

    fact: Fact
    steps: list[FactChange]
    ends: FactChange | None
    """From the first release to the last. None when they agree."""
    lasting: set[int]
    """The steps, by index, that are left when every detour back to an earlier value is cut out."""


def runs_of(track: Track, timeline: Timeline) -> list[Run]:
    runs: list[Run] = []
    previous = -1
    for span in track.spans:
        finding, last = timeline.finding(span, span.last), timeline.surfaces[span.last].version
        if runs and span.first == previous + 1 and same(runs[-1].finding, timeline.finding(span, span.first)):
            runs[-1].last, runs[-1].finding = last, finding
        else:
            runs.append(Run(timeline.surfaces[span.first].version, last, finding))
        previous = span.last
    return runs


def course_of(fact: Fact, track: Track, timeline: Timeline, code: Steps) -> Course | None:
    if len(track.spans) == 1 and (track.spans[0].first, track.spans[0].last) == (0, timeline.end):
        return None
    sightings = list(_sightings(track, timeline))
    steps = [change for old, new in pairwise(sightings) if (change := _change(old, new, timeline, code))]
    if not steps:
        return None
    ends = _change(sightings[0], sightings[-1], timeline, code)
    return Course(fact, steps, ends, _lasting(steps) if ends else set())


def _sightings(track: Track, timeline: Timeline) -> Iterator[Glimpse]:
    """The first and last release of each stretch, leaving out the releases in which a gap may blur the fact."""
    surfaces = timeline.surfaces
    resolved = any(not timeline.finding(span, span.first).computed for span in track.spans)

    def absence(indexes: range, seen_at: int, finding: Finding) -> list[Glimpse]:
        proven = [index for index in indexes if not surfaces[index].may_hide(finding, surfaces[seen_at])]
        return [Glimpse(index, None) for index in proven[:1] + proven[1:][-1:]]

    start = 0
    for span in track.spans:
        first = timeline.finding(span, span.first)
        yield from absence(range(start, span.first), span.first, first)
        indexes = list(range(span.first, span.last + 1))
        if first.computed and resolved:  # It may be computed only because its constant could not be read.
            indexes = [index for index in indexes if not surfaces[index].release.gaps]
        yield from (Glimpse(index, timeline.finding(span, index)) for index in indexes[:1] + indexes[1:][-1:])
        start = span.last + 1
    yield from absence(range(start, timeline.end + 1), start - 1, timeline.latest(track))


def _change(old: Glimpse, new: Glimpse, timeline: Timeline, code: Steps) -> FactChange | None:
    before, after = timeline.surfaces[old.at], timeline.surfaces[new.at]
    was, now = old.finding, new.finding
    if was and not now and was.public:
        now = after.counterpart(was)
    elif now and not was and now.public:
        was = before.counterpart(now)
    if was is now or (was and now and same(was, now)):
        return None
    if was and now and same_value(was, now) and variant_values(was) != variant_values(now):
        was, now = _other_build(was, now), _other_build(now, was)
    elif was and now and was.computed and now.computed and (before.release.gaps or after.release.gaps):
        return None  # What its helper can return may lie in the gap.
    return FactChange(before, after, was, now, code.get((before.version, after.version), CodeChanges()))


def _other_build(finding: Finding, other: Finding) -> Finding:
    """The finding as the build that disagrees gives it, since that build is where the change is."""
    own = variant_values(finding) - variant_values(other)
    for variant in finding.variants:
        if variant.value in own:
            return replace(finding, value=variant.value, locations=(variant.location,), meaning=None, spellings=())
    return finding


def _lasting(steps: list[FactChange]) -> set[int]:
    findings = [steps[0].old, *(step.new for step in steps)]
    lasting, index = set(), 0
    while (index := max(at for at, each in enumerate(findings) if agree(each, findings[index]))) < len(steps):
        lasting.add(index)
        index += 1
    return lasting
