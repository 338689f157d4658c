"""Turns the changes of one package into its report."""

from collections.abc import Sequence
from functools import partial

from bundlescan.changes.causes import Grouping, causes_of
from bundlescan.changes.change import FactChange
from bundlescan.changes.changelog import is_next_patch, quote
from bundlescan.changes.hazards import find_hazards
from bundlescan.changes.package import compare
from bundlescan.model.code import Steps
from bundlescan.model.facts import ReleaseFacts
from bundlescan.model.report import Drift, Fact, PackageReport, Verdict
from bundlescan.policy.absences import EXPORT_REMOVED, LOST, ONE_EXPORTS
from bundlescan.policy.edit_list import list_edits
from bundlescan.policy.fail_on import fails_from
from bundlescan.policy.hazards import judge_hazard
from bundlescan.policy.next_steps import hazard_step, next_step
from bundlescan.policy.ranges import judge_course
from bundlescan.policy.stamps import STAMP_TO_REVIEW
from bundlescan.rulebook import Rulebook

_GROUPINGS: dict[str, Grouping] = {
    LOST.id: "place",
    STAMP_TO_REVIEW.id: "name",
    EXPORT_REMOVED.id: "name",
    ONE_EXPORTS.id: "name",
}


def judge(
    name: str,
    releases: Sequence[ReleaseFacts],
    rules: Rulebook,
    *,
    fail_on: frozenset[str] = frozenset({"drift"}),
    code: Steps = frozendict(),
) -> PackageReport:
    """Compares the releases in the order given."""
    changes = compare(releases, rules, code)
    versions = [release.version for release in releases]
    report = PackageReport(name, versions, changes.facts, gaps=changes.gaps, notes=changes.notes)
    if changes.timeline is None:
        report.not_scanned = None if report.gaps else "no JavaScript"
        return report

    order = {version: index for index, version in enumerate(versions)}
    drifts = [
        _drift(course.fact, step, verdict, fail_on)
        for course in changes.courses
        for step, verdict in zip(course.steps, judge_course(course, rules), strict=True)
    ]
    report.drift = sorted(drifts, key=lambda drift: (order[drift.to_version], drift.fact))
    groupings = [_GROUPINGS.get(drift.own.id, "value") for drift in report.drift]
    for drift, cause in zip(report.drift, causes_of(report.drift, groupings), strict=True):
        drift.cause = cause

    report.edits = list_edits(code, releases, report.drift, rules)
    for edit in report.edits:
        edit.fails_from = fails_from(fail_on, "edit")
    if any(step.has_code for step in code.values()):
        report.changed_functions = len({each.name for step in code.values() for each in step.functions})

    failing = {drift.fact for drift in report.drift if drift.level == "fail"}
    report.hazards = find_hazards(changes.timeline, rules, failing, partial(judge_hazard, fail_on))
    for hazard in report.hazards:
        hazard.fails_from = fails_from(fail_on, "hazard" if "hazard" in fail_on else "new-hazard")
        hazard.next_step = hazard_step(hazard)
    last = changes.timeline.surfaces[-1].release
    report.mentions, report.passings = list(last.mentions), list(last.passings)
    return report


def _drift(fact: Fact, step: FactChange, verdict: Verdict, fail_on: frozenset[str]) -> Drift:
    old, new, is_shown = step.before.version, step.after.version, verdict.level != "quiet"
    entry = step.after.release.changelog if is_shown or step.finding.public else None
    return Drift(
        fact.id,
        old,
        new,
        step.old,
        step.new,
        changelog=quote(entry, step.old, step.new, or_all=is_shown and is_next_patch(old, new)),
        rows=step.rows,
        own=verdict,
        fails_from=fails_from(fail_on, fact.kind),
        next_step=next_step(fact, step) if is_shown else None,
    )
