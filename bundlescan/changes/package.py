"""Follows the facts of one package through its releases."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct, field

from bundlescan.changes.drift import Course, course_of, runs_of
from bundlescan.changes.identity import names_of
from bundlescan.changes.repointing import with_repointed_names
from bundlescan.changes.timeline import Timeline, Track
from bundlescan.changes.values import same_value
from bundlescan.model.code import Steps
from bundlescan.model.facts import Gap, ReleaseFacts
from bundlescan.model.report import Fact
from bundlescan.rulebook import Rulebook


class Changes(Struct):
    gaps: list[Gap]
    timeline: Timeline | None = None
    """None when no release has JavaScript that could be read."""
    facts: list[Fact] = field(default_factory=list)
    courses: list[Course] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def compare(releases: Sequence[ReleaseFacts], rules: Rulebook, code: Steps) -> Changes:
    scanned, gaps = _scanned(releases)
    if not any(release.has_javascript for release in scanned):
        return Changes(gaps)
    timeline = Timeline(with_repointed_names(scanned))
    facts = {track: _fact(track, timeline, rules) for track in timeline.tracks}
    courses = [course for track, fact in facts.items() if (course := course_of(fact, track, timeline, code))]
    notes = list(dict.fromkeys(_renames(timeline)))
    notes += scanned[-1].notes or scanned[0].notes
    if any(release.cut_short for release in scanned):
        notes.append("It is too large to follow in full, so a default that one release seems to lack is for review.")
    ordered = sorted(facts.values(), key=lambda fact: (fact.owner, fact.option or "", fact.id))
    return Changes(gaps, timeline, ordered, courses, notes)


def _scanned(releases: Sequence[ReleaseFacts]) -> tuple[list[ReleaseFacts], list[Gap]]:
    """The releases that can be compared, and the gaps of all."""
    scanned: list[ReleaseFacts] = []
    gaps: list[Gap] = []
    had_javascript = False
    for release in releases:
        gaps.extend(release.gaps)
        if any(gap.file is None for gap in release.gaps) and not release.findings and not release.entry_points:
            continue
        if had_javascript and not release.has_javascript:
            gaps.append(Gap(release.version, None, "the package lost all its JavaScript"))
            continue
        had_javascript = release.has_javascript
        scanned.append(release)
    return scanned, gaps


def _fact(track: Track, timeline: Timeline, rules: Rulebook) -> Fact:
    findings = [timeline.finding(span, span.last) for span in reversed(track.spans)]
    latest = findings[0]
    names = dict.fromkeys(name for finding in findings for name in names_of(finding))
    watched = (
        rules.topic_of(track.option) if latest.kind == "default" and track.option else rules.topic_of_finding(latest)
    )
    return Fact(
        id=track.id,
        kind=latest.kind,
        owner=latest.owner,
        option=track.option,
        aliases=list(names)[1:],
        public=any(finding.public for finding in findings),
        runs=runs_of(track, timeline),
        topic=watched,
        subpath=latest.subpath,
    )


def _renames(timeline: Timeline) -> Iterator[str]:
    """Says why a value that reads differently is no drift."""
    for track in timeline.tracks:
        for earlier, later in pairwise(track.spans):
            old, new = timeline.finding(earlier, earlier.last), timeline.finding(later, later.first)
            was, now = old.value.partition("(")[0], new.value.partition("(")[0]
            if was != now and (old.value in new.spellings or new.value in old.spellings) and same_value(old, new):
                yield f"{was} and {now} are one function, so the change of name is no drift."
