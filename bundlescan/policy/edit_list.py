"""Turns the differences in code into the edits of a report: one for each function and verdict, most serious first."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterator, Sequence

from msgspec.structs import replace

from bundlescan.changes.changelog import is_next_patch, quote_about
from bundlescan.changes.edits.explained import explains, is_beside
from bundlescan.model.code import MOST_LINES, ChangedFunction, CodeChanges, Difference, Line, Shift, Steps
from bundlescan.model.facts import ReleaseFacts
from bundlescan.model.report import Drift, Edit, Passage
from bundlescan.model.verdict import LEVELS, NextStep, Verdict, is_at_least
from bundlescan.policy.absences import NEW_EXPORT
from bundlescan.policy.defaults import RIVAL_FALLBACK
from bundlescan.policy.edit_ranking import Judgement, Ranking
from bundlescan.policy.edits import EDITED_VERSION_STAMP, UNDONE, judge_difference, judge_logic
from bundlescan.policy.next_steps import accept_command
from bundlescan.rulebook import Rulebook

_MOST_LOGIC, _MOST_LOGIC_IN_A_PATCH = 10, 3
_ALL_SHIFTS: tuple[Shift, ...] = ("condition", "result", "step")


def list_edits(steps: Steps, releases: Sequence[ReleaseFacts], drifts: Sequence[Drift], rules: Rulebook) -> list[Edit]:
    changelogs = {release.version: release.changelog for release in releases}
    public: dict[str, list[Drift]] = defaultdict(list)
    for drift in drifts:
        if drift.finding.public or drift.level == "fail":
            public[drift.to_version].append(drift)
    undone = _undone(steps)
    edits = []
    for (old, new), changes in steps.items():
        ranking = Ranking(changelogs[new], rules)
        found = [each for function in changes.functions for each in _verdicts(function, public[new], rules, undone)]
        shifts, room = _room_for_logic(old, new, changelogs[new], changes, rules)
        logic = _logic(changes, public[new], ranking, shifts)[:room]
        promoted = {id(each.differences[0]) for each in logic}
        found = [each for each in found if id(each.differences[0]) not in promoted] + logic
        for rank, each in ranking.ranked(_without_copies(found)):
            edits.append(((LEVELS.index(each.verdict.level), rank), _edit(old, new, each, changelogs[new])))
    return [edit for _, edit in sorted(edits, key=lambda ranked: ranked[0])]


def _room_for_logic(
    old: str, new: str, entry: str | None, changes: CodeChanges, rules: Rulebook
) -> tuple[Container[Shift | None], int]:
    """Which changes of logic are for review, and how many.

    A patch is there to mend results. Where its changelog tells of nothing more, they are only counted. Before 1.0.0 the
    last number also brings features.
    """
    places = 3 if new.startswith("0.") else 2
    if old.partition("+")[0].split(".")[:places] != new.partition("+")[0].split(".")[:places]:
        return _ALL_SHIFTS, _MOST_LOGIC
    if entry is None:
        return () if changes.is_rebuilt else ("condition", "step"), _MOST_LOGIC_IN_A_PATCH
    return _ALL_SHIFTS if rules.means("announcement", entry) else (), _MOST_LOGIC_IN_A_PATCH


def _logic(
    changes: CodeChanges, drifts: list[Drift], ranking: Ranking, shifts: Container[Shift | None]
) -> list[Judgement]:
    shown = [drift for drift in drifts if drift.level != "quiet"]
    found = [
        Judgement(function, judge_logic(rest), [rest])
        for function in changes.functions
        if (rest := function.differences[-1]).shift in shifts and not any(is_beside(drift, rest) for drift in shown)
    ]
    return sorted(_without_copies(found), key=ranking.score, reverse=True)


def _without_copies(found: list[Judgement]) -> list[Judgement]:
    """Another build of a function has the same edit, and all the copies of a version stamp make one."""
    firsts: dict[Hashable, Judgement] = {}
    for each in found:
        verdict = each.verdict
        if verdict.id == EDITED_VERSION_STAMP.id:
            firsts.setdefault(verdict.reason, each)
            continue
        key = each.function.name, verdict.reason, verdict.level == "quiet" and id(each)
        first = firsts.setdefault(key, each)
        if first.file != each.file or (first is not each and first.texts == each.texts):
            reaches = tuple(sorted({*first.function.reaches, *each.function.reaches}))
            firsts[key] = first._replace(function=replace(first.function, reaches=reaches))
        elif first is not each:
            firsts[id(each)] = each
    return [*firsts.values()]


def _verdicts(function: ChangedFunction, drifts: list[Drift], rules: Rulebook, undone: set[int]) -> Iterator[Judgement]:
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
        yield Judgement(function, Verdict(verdict.id, verdict.level, reason), [difference for _, difference in group])


def _outweighs(drift: Drift, verdict: Verdict, difference: Difference) -> bool:
    """A milder drift counts where its own verdict rests on the same code."""
    is_same_option = (drift.finding.option or "").rpartition(".")[2] == difference.name
    is_ignored = difference.kind == "option" and difference.motion in ("removed", "redirected")
    is_changed = bool(drift.old and drift.new) and drift.own.id != RIVAL_FALLBACK.id
    is_judged = is_changed or (is_same_option and drift.own.id != NEW_EXPORT.id and not is_ignored)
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


def _edit(old: str, new: str, judgement: Judgement, entry: str | None) -> Edit:
    function, verdict, differences = judgement
    first, is_shown = differences[0], verdict.level != "quiet"
    is_about_an_option = first.kind == "option" or (first.kind == "default-code" and first.is_certain)
    values = (value for each in differences for value in (each.old_value, each.new_value, *each.names[:3]))
    words = " ".join(filter(None, values))
    return Edit(
        old,
        new,
        judgement.kind,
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
