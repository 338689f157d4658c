"""Makes a short table of a default's branches: one row for each test, or pair of tests, that selects another value."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from bundlescan.analyses.rendering import Rendered
from bundlescan.analyses.tables.clauses import Clause
from bundlescan.analyses.tables.lines import Lines, NoTableError, Tabulator
from bundlescan.analyses.writing import HOLE, Names, Writer, option_name, shortened
from bundlescan.evaluate.budget import Budget
from bundlescan.evaluate.recent import recent
from bundlescan.evaluate.values import Value
from bundlescan.model.facts import OTHERWISE, Row

MOST_CLAUSES = 2
NO_VALUE = (HOLE, "undefined")
BESIDE_NAMES = re.compile(r""""(?:\\.|[^"\\])*"|/.*/|(?<!\w)\d[\d.]*|[!<=>&]+|(?<=\.)\w+""")
"""All of a condition but the names that start a path."""
type Case = tuple[Clause, ...]
"""These clauses hold, and no others but those that follow from them."""


def rows_of(value: Value, names: Names, budget: Budget) -> tuple[Row, ...]:
    """Empty unless some option selects a value of its own."""
    if not (selections := _selections(value, budget)):
        return ()
    otherwise = _written(selections[0][1], names)
    kept: list[tuple[Case, str]] = []
    for case, selected in selections[1:]:
        text = _written(selected, names)
        wider = next((value for other, value in kept if all(_holds(clause, case) for clause in other)), otherwise)
        if text != wider and (text not in NO_VALUE or case[0].text):
            kept.insert(0, (case, text))
    if all(text in NO_VALUE for _, text in kept):
        return ()
    return (*[_row(case, text) for case, text in kept], Row(OTHERWISE, otherwise))


@recent
def _selections(value: Value, budget: Budget) -> list[tuple[Case, Value]]:
    """What each case selects, the most general first."""
    try:
        lines = Tabulator(budget).lines(value)
    except NoTableError:
        return []
    cases = [(), *sorted(dict.fromkeys(_cases(lines)), key=_generality)[::-1]] if len(lines) > 1 else []
    return [(case, _selected(lines, case)) for case in cases]


def _cases(lines: Lines) -> Iterator[Case]:
    for tests, _ in lines:
        holding = [*dict.fromkeys(clause for clause, holds in tests if holds)]
        case = tuple(one for one in holding if not any(other.implies(one) for other in holding if other != one))
        if 0 < len(case) <= MOST_CLAUSES:
            yield case
        yield from ((clause,) for clause, holds in tests if not holds and clause.text)


def _generality(case: Case) -> tuple[int, bool, int]:
    """`gpt-5-chat` comes before `gpt-5`, so that the first row that applies is the right one."""
    is_name = case[0].operator == "===" and case[0].text != ""
    return -len(case), not is_name, 0 if is_name else -len(case[0].text)


def _holds(clause: Clause, case: Case) -> bool:
    return any(each.implies(clause) for each in case)


def _selected(lines: Lines, case: Case) -> Value:
    return next(value for tests, value in lines if all(_holds(clause, case) is holds for clause, holds in tests))


def _written(value: Value, names: Names) -> str:
    writer = Writer(names)
    text = writer.write(value)
    return HOLE if writer.computed or writer.has_private_names else text


def _row(case: Case, value: str) -> Row:
    first = case[0]
    tests = ((option_name(first.option), first.operator, first.text),) if len(case) == 1 and first.text else ()
    return Row(" && ".join(map(str, case)), value, tests)


def tabulated(rendered: Rendered, rows: tuple[Row, ...]) -> Rendered:
    """Its meaning leaves out the names of the options, which a minifier may take from a parameter."""
    if not rows:
        return rendered
    lines = sorted(f"{row.value} by {' '.join(BESIDE_NAMES.findall(row.condition))}" for row in rows)
    meaning = shortened(" | ".join(lines if rendered.computed else [rendered.value, *lines]))
    if rendered.value != "undefined":
        return replace(rendered, rows=rows, meaning=meaning)
    text = "".join(f"{row.condition} ? {row.value} : " for row in rows[:-1]) + rows[-1].value
    return Rendered(shortened(text), computed=True, meaning=meaning, rows=rows)
