"""Tells whether a fact's drift already says what a difference in code says."""

from bundlescan.model.code import ChangedFunction, Difference
from bundlescan.model.facts import Finding
from bundlescan.model.report import Drift

_FEW_LINES = 12


def explains(drift: Drift, function: ChangedFunction, difference: Difference) -> bool:
    finding = drift.finding
    if finding.kind != "default":
        is_its_loop = finding.owner.partition(".")[0] in function.reaches
        return difference.kind == "loop" and is_its_loop and drift.level == "fail"
    if difference.kind == "other":
        return _holds_every_line(drift, difference)
    option = (finding.option or finding.owner).rpartition(".")[2]
    is_same_value = _shows(drift.old, drift.new, difference.old_value) and _shows(
        drift.new, drift.old, difference.new_value
    )
    has_values = difference.old_value is not None or difference.new_value is not None
    if difference.kind == "default-code" and difference.is_certain:
        return option == difference.name and drift.level != "quiet"
    if option == difference.name.lstrip("_#") and difference.kind != "loop":
        return is_same_value or difference.kind in ("option", "default-code") or not (drift.old and drift.new)
    if has_values and any((row.old, row.new) == (difference.old_value, difference.new_value) for row in drift.rows):
        return not _files(drift).isdisjoint(file for _, file, _ in _changed_lines(difference))
    if _is_flag_of(option, drift, difference):
        return True
    return is_same_value and (_holds_a_line(drift, difference) or (has_values and _is_telling(difference)))


def _is_flag_of(option: str, drift: Drift, difference: Difference) -> bool:
    """A new `strictDepth: true`, in the file where the default `depth` changed, is part of that change."""
    is_new_flag = difference.kind == "constant" and (difference.old_value, difference.new_value) == (None, "true")
    files = _files(drift) & {file for _, file, _ in _changed_lines(difference)}
    return is_new_flag and drift.level == "fail" and bool(files) and difference.name.lower().endswith(option.lower())


def _shows(side: Finding | None, other: Finding | None, value: str | None) -> bool:
    return value is None or (value in side.value if side else other is not None)


def _is_telling(difference: Difference) -> bool:
    """Two changes from 1 to 2 may have nothing to do with each other."""
    return len(difference.old_value or "") + len(difference.new_value or "") > len("truefalse")


def _lines(drift: Drift) -> set[tuple[bool, str, int]]:
    sides = ((False, drift.old), (True, drift.new))
    places = ((is_new, place) for is_new, side in sides if side for place in (*side.locations, *side.sources))
    return {(is_new, place.file, place.line) for is_new, place in places}


def _files(drift: Drift) -> set[str]:
    return {file for _, file, _ in _lines(drift)}


def _changed_lines(difference: Difference) -> set[tuple[bool, str, int]]:
    sides = ((False, difference.old_lines), (True, difference.new_lines))
    return {(is_new, line.location.file, line.location.line) for is_new, lines in sides for line in lines}


def _holds_a_line(drift: Drift, difference: Difference) -> bool:
    return not _lines(drift).isdisjoint(_changed_lines(difference))


def _holds_every_line(drift: Drift, difference: Difference) -> bool:
    return len(difference.old_lines) <= 1 and len(difference.new_lines) <= 1 and _holds_a_line(drift, difference)


def is_beside(drift: Drift, difference: Difference) -> bool:
    """Whether a small change is likely to be no more than what it took to change that default."""
    return len(difference.old_lines) + len(difference.new_lines) <= _FEW_LINES and _holds_a_line(drift, difference)
