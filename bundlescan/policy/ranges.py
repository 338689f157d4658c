"""The verdicts on one fact's changes. A range is judged by its two ends."""

from bundlescan.changes.change import FactChange
from bundlescan.changes.drift import Course
from bundlescan.model.verdict import Verdict, is_at_least
from bundlescan.policy import absences, defaults, loops
from bundlescan.policy.rule import VerdictRule
from bundlescan.policy.stamps import judge_stamp
from bundlescan.rulebook import Rulebook

REVERTED = VerdictRule(
    "reverted",
    "quiet",
    "{step}; the range comes back to an earlier value",
    "The value goes from 1 to 2 and back to 1. To judge one bump, name its two versions.",
)
NOT_AT_THE_START = VerdictRule(
    "not-at-the-start",
    "quiet",
    "{step}; the first release of the range does not have this export",
    "A function comes in 1.1 and its default changes in 1.2. Code that was written against 1.0 does not use it.",
)
ADDS_UP = VerdictRule(
    "adds-up",
    "fail",
    "{step}; between the two ends of the range, {ends}",
    "No single step fails and the two ends do, as when a function goes away and comes back with another default.",
)


def judge_course(course: Course, rules: Rulebook) -> list[Verdict]:
    """One verdict for each step of the course."""
    alone = [_judge(step, rules) for step in course.steps]
    ends = course.ends
    absence = ends and ends.absence
    is_new = ends and ends.new and absence and ends.new.public and not absence.has_owner and len(alone) > 1
    lasting = [alone[index] for index in course.lasting]
    missed = None if any(verdict.level == "fail" for verdict in lasting) else _missed_failure(course, rules)

    def in_range(index: int, verdict: Verdict) -> Verdict:
        if missed and index == len(alone) - 1:
            return ADDS_UP(step=verdict.reason, ends=missed.reason)
        if verdict.level == "quiet":
            return verdict
        if index not in course.lasting:
            return REVERTED(step=verdict.reason)
        return NOT_AT_THE_START(step=verdict.reason) if is_new else verdict

    return [in_range(index, verdict) for index, verdict in enumerate(alone)]


def _missed_failure(course: Course, rules: Rulebook) -> Verdict | None:
    """Steps that were judged on their code know more than the ends, unless the export was away in between."""
    ends = course.ends
    if ends is None or (ends.absence and all(step.absence.has_owner for step in course.steps if step.absence)):
        return None
    if ends.absence is None and len(course.steps) == 1:
        return None
    verdict = _judge(ends, rules)
    return verdict if is_at_least(verdict.level, "fail") else None


def _judge(change: FactChange, rules: Rulebook) -> Verdict:
    finding, absence, appears = change.finding, change.absence, change.old is None
    if finding.kind == "default" and (stamp := judge_stamp(change, rules)):
        return stamp
    topic = rules.topic_of_finding(finding)
    if absence:
        if finding.kind == "default":
            return absences.judge_absent(absence, change.precedent, rules, appears=appears)
        return loops.judge_absent(absence, change.precedent, appears=appears)
    assert change.old
    if finding.kind == "default":
        verdict = defaults.judge_changed(change, topic, rules)
        is_respelled = verdict.id == defaults.OTHER_CODE.id and change.code.is_only_rebuilt
        return defaults.REBUILT_CODE() if is_respelled else verdict
    return loops.judge_changed(change.old, finding)
