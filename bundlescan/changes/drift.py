"""The runs of one fact, and the changes between them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from bundlescan.changes.changelog import quote
from bundlescan.changes.timeline import Timeline, Track
from bundlescan.changes.values import same, same_value, variant_values
from bundlescan.changes.verdict import Judge, Verdict
from bundlescan.model.facts import Finding
from bundlescan.model.report import Drift, Run
from bundlescan.model.report import Verdict as Decided
from bundlescan.rulebook import Rulebook


class Sighting(NamedTuple):
    """What one release shows of a fact. None is a proven absence."""

    at: int
    finding: Finding | None


class Change(NamedTuple):
    old: Sighting
    new: Sighting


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


def drift_of(track: Track, timeline: Timeline, rules: Rulebook) -> list[Drift]:
    """Lists every change, and lets the two ends of the range decide whether any of them fails."""
    if len(track.spans) == 1 and (track.spans[0].first, track.spans[0].last) == (0, timeline.end):
        return []
    sightings = list(_sightings(track, timeline))
    steps = [change for old, new in pairwise(sightings) if (change := _change(old, new, timeline))]
    if not steps:
        return []
    verdicts = [_verdict(step, timeline, rules) for step in steps]
    overall = _change(sightings[0], sightings[-1], timeline)
    at_the_ends = _verdict(overall, timeline, rules) if overall else Verdict(False, "reverted within the range")
    lasting = _lasting(steps) if at_the_ends.fails else set()
    for index, verdict in enumerate(verdicts):
        if verdict.fails and index not in lasting:
            verdicts[index] = Verdict(False, "reverted within the range") if at_the_ends.fails else at_the_ends
    if at_the_ends.fails and not any(verdict.fails for verdict in verdicts):
        verdicts[-1] = at_the_ends  # Steps that are each harmless can add up to one that is not.
    return [_drift(track, step, verdict, timeline) for step, verdict in zip(steps, verdicts, strict=True)]


def _sightings(track: Track, timeline: Timeline) -> Iterator[Sighting]:
    """The first and last release of each stretch, leaving out the releases in which a gap may blur the fact."""
    surfaces = timeline.surfaces
    resolved = any(not timeline.finding(span, span.first).computed for span in track.spans)

    def absence(indexes: range, seen_at: int, finding: Finding) -> list[Sighting]:
        proven = [index for index in indexes if not surfaces[index].may_hide(finding, surfaces[seen_at])]
        return [Sighting(index, None) for index in proven[:1] + proven[1:][-1:]]

    start = 0
    for span in track.spans:
        first = timeline.finding(span, span.first)
        yield from absence(range(start, span.first), span.first, first)
        indexes = list(range(span.first, span.last + 1))
        if first.computed and resolved:  # It may be computed only because its constant could not be read.
            indexes = [index for index in indexes if not surfaces[index].release.gaps]
        yield from (Sighting(index, timeline.finding(span, index)) for index in indexes[:1] + indexes[1:][-1:])
        start = span.last + 1
    yield from absence(range(start, timeline.end + 1), start - 1, timeline.latest(track))


def _change(old: Sighting, new: Sighting, timeline: Timeline) -> Change | None:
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
    return Change(Sighting(old.at, was), Sighting(new.at, now))


def _other_build(finding: Finding, other: Finding) -> Finding:
    """The finding as the build that disagrees gives it, since that build is where the change is."""
    own = variant_values(finding) - variant_values(other)
    for variant in finding.variants:
        if variant.value in own:
            return replace(finding, value=variant.value, locations=(variant.location,), meaning=None, spellings=())
    return finding


def _verdict(change: Change, timeline: Timeline, rules: Rulebook) -> Verdict:
    judge = Judge(timeline.surfaces[change.old.at], timeline.surfaces[change.new.at], rules)
    return judge.verdict(change.old.finding, change.new.finding)


def _lasting(steps: list[Change]) -> set[int]:
    """The steps that are left when every detour back to an earlier value is cut out."""
    findings = [steps[0].old.finding, *(step.new.finding for step in steps)]
    values = [finding and (finding.meaning or finding.value, finding.loop) for finding in findings]
    last_seen = {value: index for index, value in enumerate(values)}
    lasting = set()
    index = last_seen[values[0]]
    while index < len(steps):
        lasting.add(index)
        index = last_seen[values[index + 1]]
    return lasting


def _drift(track: Track, change: Change, verdict: Verdict, timeline: Timeline) -> Drift:
    before, after = timeline.surfaces[change.old.at], timeline.surfaces[change.new.at]
    old, new = change.old.finding, change.new.finding
    either = new or old or timeline.latest(track)
    place = next((f"{at.file}:{at.line}:{at.column}" for at in either.locations), track.id)
    cause = f"{either.kind} {before.version} {after.version} {place} {old and old.value} {new and new.value}"
    changelog = quote(after.release.changelog, old, new, or_all=verdict.fails) if either.public else None
    own = Decided("drift", "fail" if verdict.fails else "quiet", verdict.reason)
    return Drift(track.id, before.version, after.version, old, new, own=own, cause=cause, changelog=changelog)
