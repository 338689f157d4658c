"""Turns the differences in code into the edits of a report: one for each function and verdict, most serious first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bundlescan.changes.changelog import is_next_patch, quote_about
from bundlescan.changes.edits.explained import explains
from bundlescan.model.code import MOST_LINES, ChangedFunction, Difference, Line, Steps
from bundlescan.model.facts import ReleaseFacts
from bundlescan.model.report import Drift, Edit, Passage
from bundlescan.model.verdict import LEVELS, NextStep, Verdict, is_at_least
from bundlescan.policy.absences import NEW_EXPORT
from bundlescan.policy.edits import EDITED_VERSION_STAMP, UNDONE, judge_difference
from bundlescan.policy.next_steps import accept_command
from bundlescan.rulebook import Rulebook

_RANKS = ("request", "loop", "default-code", "check", "option", "constant", "bundle", "other")


def list_edits(steps: Steps, releases: Sequence[ReleaseFacts], drifts: Sequence[Drift], rules: Rulebook) -> list[Edit]:
    changelogs = {release.version: release.changelog for release in releases}
    public: dict[str, list[Drift]] = defaultdict(list)
    for drift in drifts:
        if drift.finding.public or drift.level == "fail":
            public[drift.to_version].append(drift)
    undone = _undone(steps)
    edits = []
    for (old, new), changes in steps.items():
        stamps: set[str] = set()
        for function in changes.functions:
            for verdict, differences in _verdicts(function, public[new], rules, undone):
                if verdict.id != EDITED_VERSION_STAMP.id or verdict.reason not in stamps:
                    stamps.add(verdict.reason)
                    edits.append(
                        (_rank(verdict, differences), _edit(old, new, function, differences, verdict, changelogs[new]))
                    )
    return [edit for _, edit in sorted(edits, key=lambda ranked: ranked[0])]


def _rank(verdict: Verdict, differences: list[Difference]) -> tuple[int, ...]:
    """In a major release with a hundred edits, the first ten should be the ones to read."""
    is_certain = any(each.is_certain for each in differences)
    is_a_loss = differences[0].kind == "option" and differences[0].motion == "removed"  # Types tell of these too.
    return LEVELS.index(verdict.level), is_a_loss, _RANKS.index(differences[0].kind), not is_certain


def _verdicts(
    function: ChangedFunction, drifts: list[Drift], rules: Rulebook, undone: set[int]
) -> Iterator[tuple[Verdict, list[Difference]]]:
    groups: dict[str, list[tuple[Verdict, Difference]]] = defaultdict(list)
    for difference in function.differences:
        verdict = judge_difference(difference, rules)
        if id(difference) in undone and verdict.level != "quiet":
            verdict = UNDONE(step=verdict.reason)
        weighty = (each for each in drifts if _outweighs(each, verdict, difference))
        is_rest = difference.kind == "other"
        if not (is_rest and groups) and not any(explains(drift, function, difference) for drift in weighty):
            groups[verdict.id].append((verdict, difference))
    for group in groups.values():
        (verdict, _), more = group[0], len({verdict.reason for verdict, _ in group}) - 1
        reason = f"{verdict.reason}, and {more} more" if more else verdict.reason
        yield Verdict(verdict.id, verdict.level, reason), [difference for _, difference in group]


def _outweighs(drift: Drift, verdict: Verdict, difference: Difference) -> bool:
    """A milder drift counts where its own verdict rests on the same code."""
    is_same_option = (drift.finding.option or "").rpartition(".")[2] == difference.name
    is_ignored = difference.kind == "option" and difference.motion == "removed"
    is_judged = bool(drift.old and drift.new) or (is_same_option and drift.own.id != NEW_EXPORT.id and not is_ignored)
    return is_judged or is_at_least(drift.level, verdict.level)


def _undone(steps: Steps) -> set[int]:
    """The differences that a later release reverses, and those that reverse them."""
    waiting: dict[tuple[str, str, str | None, str | None], Difference] = {}
    undone: set[int] = set()
    for changes in steps.values() if len(steps) > 1 else ():
        valued = [(each, d) for each in changes.functions for d in each.differences if d.old_value or d.new_value]
        for function, each in valued:
            if earlier := waiting.pop((function.name, each.name, each.new_value, each.old_value), None):
                undone |= {id(earlier), id(each)}
        waiting |= {(f.name, d.name, d.old_value, d.new_value): d for f, d in valued if id(d) not in undone}
    return undone


def _edit(
    old: str, new: str, function: ChangedFunction, differences: list[Difference], verdict: Verdict, entry: str | None
) -> Edit:
    first, is_shown = differences[0], verdict.level != "quiet"
    is_about_an_option = first.kind == "option" or (first.kind == "default-code" and first.is_certain)
    words = " ".join(filter(None, (value for each in differences for value in (each.old_value, each.new_value))))
    return Edit(
        old,
        new,
        first.kind,
        function.name,
        _passage([line for each in differences for line in each.old_lines]),
        _passage([line for each in differences for line in each.new_lines]),
        list(function.reaches),
        changelog=quote_about(
            entry, first.name or function.name, words, function.name, or_all=is_shown and is_next_patch(old, new)
        ),
        option=first.name if is_about_an_option and all(each.name == first.name for each in differences) else None,
        own=verdict,
        next_step=NextStep(accept=accept_command(function.name)) if is_shown else None,
    )


def _passage(lines: list[Line]) -> Passage | None:
    if not lines:
        return None
    distinct = {(line.location.file, line.location.line, line.text): line for line in lines}
    shown = [distinct[key] for key in sorted([*distinct][:MOST_LINES], key=lambda key: key[:2])]
    start = next((line for line in shown if line.location.file == lines[0].location.file), shown[0]).location
    return Passage(start.file, start.line, "\n".join(line.text for line in shown), start.column)
