"""Compares two defaults that depend on a model or on another option, row by row."""

import re
from collections.abc import Sequence

from bundlescan.model.facts import OTHERWISE, Finding, Row
from bundlescan.model.report import RowChange

_SWITCH = re.compile(r"([\w$]+(?:\.[\w$]+)*)(?: === true)?")
_OPTION = re.compile(r"(?<![\w$.])(?!(?:true|false|null|undefined)\b)[A-Za-z_$][\w$.]*")

type RowTest = tuple[str, str, str]


def changed_rows(old: Finding | None, new: Finding | None) -> list[RowChange]:
    """Empty unless one side is a table and the other a table or a fixed value."""
    if not (old and new and (old.rows or new.rows)) or any(side.computed and not side.rows for side in (old, new)):
        return []
    before, after = (side.rows or (Row(OTHERWISE, side.value),) for side in (old, new))
    tests = dict.fromkeys(test for row in (*after, *before) for test in row.tests)
    by_test = [
        RowChange(_written(test), _selected(before, test, old), _selected(after, test, new), test) for test in tests
    ]
    was, now = ({row.condition: row.value for row in rows if not row.tests} for rows in (before, after))
    by_text = [RowChange(condition, was.get(condition), now.get(condition)) for condition in now | was]
    return [row for row in (*by_test, *by_text) if row.old != row.new]


def switches_in(condition: str) -> set[str]:
    """The options that must be on for a condition to hold, as `a` and `b` in `a && b === true && !c`."""
    parts = [] if re.search(r"\|\||[?(]", condition) else condition.split(" && ")
    return {found[1] for part in parts if (found := _SWITCH.fullmatch(part)) and found[1] != OTHERWISE}


def options_in(condition: str) -> list[str]:
    """The options that a row's condition names."""
    return _OPTION.findall(re.sub(r'"(?:\\.|[^"\\])*"|/.*/\.test|\.\w+(?=\()', "", condition))


def _selected(rows: Sequence[Row], test: RowTest, finding: Finding) -> str | None:
    """The value for the text that the test names. A row that one side lacks is compared with what applies there.

    Where the default passes on the tested option, its last row only holds for a caller who leaves that out.
    """
    rows = rows[:-1] if finding.inherits == test[0] else rows
    found = (row for row in rows if row.condition == OTHERWISE or any(_implies(test, each) for each in row.tests))
    return next((row.value for row in found), None)


def passes(name: str, test: RowTest) -> bool | None:
    """Whether a subject with this value passes a test. None for a pattern that Python does not read."""
    subject, operator, text = test
    if operator != "matches":
        return _implies((subject, "===", name), test)
    try:
        return re.search(text, name) is not None
    except re.error:
        return None


def _implies(test: RowTest, other: RowTest) -> bool:
    """Whether each subject that passes `test` passes `other`."""
    (subject, operator, text), (other_subject, other_operator, other_text) = test, other
    if test == other or subject != other_subject or operator == "matches":
        return test == other
    if other_operator == "includes":
        return other_text in text
    is_anchored = operator in ("===", other_operator)
    return is_anchored and (
        (other_operator == "startsWith" and text.startswith(other_text))
        or (other_operator == "endsWith" and text.endswith(other_text))
    )


def _written(test: RowTest) -> str:
    subject, operator, text = test
    if operator == "matches":
        return f"/{text}/.test({subject})"
    return f'{subject} === "{text}"' if operator == "===" else f'{subject}.{operator}("{text}")'
