"""Joins the releases of one package into its report."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from bundlescan.changes.drift import drift_of, runs_of
from bundlescan.changes.hazards import find_hazards
from bundlescan.changes.policy import fails_from, spelled_out
from bundlescan.changes.surface import names_of
from bundlescan.changes.timeline import Timeline, Track
from bundlescan.changes.values import same_value
from bundlescan.model.facts import Gap, ReleaseFacts
from bundlescan.model.report import Fact, PackageReport, Verdict
from bundlescan.rulebook import Rulebook


def compare(
    name: str,
    releases: Sequence[ReleaseFacts],
    rules: Rulebook,
    *,
    fail_on: frozenset[str] = frozenset({"drift"}),
    transitive: bool = False,
) -> PackageReport:
    """Compares the releases in the order given. In a `transitive` package only what is watched can fail."""
    report = PackageReport(name, [release.version for release in releases])
    scanned, report.gaps = _scanned(releases)
    if not any(release.has_javascript for release in scanned):
        report.not_scanned = None if report.gaps else "no JavaScript"
        return report

    fail_on = spelled_out(fail_on)
    timeline = Timeline(scanned)
    drifted = set()
    for track in timeline.tracks:
        fact = _fact(track, timeline, rules)
        report.facts.append(fact)
        for drift in drift_of(track, timeline, rules):
            report.drift.append(drift)
            if not drift.fails:
                continue
            drifted.add(fact.id)
            if transitive and fact.topic is None:
                drift.reach = Verdict("transitive", "quiet", "not watched, in a transitive package")
            drift.fails_from = fails_from(fail_on, fact.kind)

    order = {version: index for index, version in enumerate(report.versions)}
    report.facts.sort(key=lambda fact: (fact.owner, fact.option or "", fact.id))
    report.drift.sort(key=lambda drift: (order[drift.to_version], drift.fact))
    report.hazards = find_hazards(timeline, rules, fail_on, drifted)
    if transitive:
        looping = {fact.id for fact in report.facts if fact.kind != "default"}
        for hazard in report.hazards:
            if looping.isdisjoint(hazard.facts):
                hazard.reach = Verdict("transitive", "quiet", "not in a loop, in a transitive package")
    report.notes = list(dict.fromkeys(_renames(timeline)))
    if any(release.cut_short for release in scanned):
        report.notes.append("It is too large to follow in full, so a default that appears or disappears does not fail.")
    report.mentions = list(scanned[-1].mentions)
    report.passings = list(scanned[-1].passings)
    return report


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
