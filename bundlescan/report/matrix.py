"""The version-by-default matrix: which facts get a row, and which versions share a column."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from msgspec import Struct

from bundlescan.model.facts import Finding
from bundlescan.model.report import Fact, PackageReport
from bundlescan.report.digest import STATUSES, Status, prominence, status_of, unread_versions

_FOLD_FROM = 3
"""So many facts with one option and one history share a row. A method that is inherited always does."""
_LOOP_CAPS = "loop-caps"


class Row(Struct):
    facts: list[Fact]
    """The first gives the row its name and values."""
    changes: dict[int, Status]
    """By the index of the version that made the change."""

    @property
    def fact(self) -> Fact:
        return self.facts[0]

    @property
    def status(self) -> Status | None:
        return worst(self.changes.values())


class Column(Struct):
    """Versions by their index, both ends included."""

    first: int
    last: int
    unread: bool = False


class Cell(Struct):
    """What a row holds from one column up to the next in which it says something new."""

    start: int
    end: int
    """Numbers of columns. The end is not included."""
    status: Status | None = None
    finding: Finding | None = None
    unread: bool = False
    change: str = ""
    """What changed, where the value or a loop's most calls are those of the column before."""


def worst(statuses: Iterable[Status]) -> Status | None:
    return min(statuses, key=STATUSES.index, default=None)


class Matrix:
    def __init__(self, package: PackageReport, *, fold: bool = False) -> None:
        """Has a row for every fact, the most telling first."""
        self.versions = package.versions
        self.index = {version: index for index, version in enumerate(package.versions)}
        self._unread = {self.index[version] for version in unread_versions(package) if version in self.index}
        changes: dict[str, dict[int, Status]] = defaultdict(dict)
        for drift in package.drift:
            changes[drift.fact][self.index[drift.to_version]] = status_of(drift)
        rows = [Row([fact], changes[fact.id]) for fact in sorted(package.facts, key=prominence) if fact.runs]
        self.rows = sorted(_folded(rows) if fold else rows, key=_rank)

    def columns(self, rows: Iterable[Row], most: int | None = None) -> list[Column]:
        """Neighbouring versions share a column unless one of `rows` changes between them.

        Past `most` columns, only the borders stay at which the most rows fail, or else change.
        """
        borders: dict[int, list[Status]] = defaultdict(list)
        for row in rows:
            for index, status in row.changes.items():
                borders[index].append(status)
        for index in range(1, len(self.versions)):
            if (index in self._unread) != (index - 1 in self._unread):
                borders[index].append("changed")
        weighty = sorted(borders, key=lambda index: (-borders[index].count("fails"), -len(borders[index]), index))
        firsts = sorted({0, *weighty[: None if most is None else most - 1]})
        spans = zip(firsts, [*firsts[1:], len(self.versions)], strict=True)
        return [Column(first, end - 1, self._unread.issuperset(range(first, end))) for first, end in spans]

    def cells(self, rows: Iterable[Row], columns: list[Column]) -> list[list[Cell]]:
        """The cells of each row. One holds the worst change in its first column, and the value at that column's end."""
        firsts = [column.first for column in columns]
        fixed = {0, *(n for n in range(1, len(columns)) if columns[n].unread != columns[n - 1].unread)}
        lines = []
        for row in rows:
            changes: dict[int, list[Status]] = defaultdict(list)
            for index, status in row.changes.items():
                changes[bisect_right(firsts, index) - 1].append(status)
            spans = pairwise([*sorted({*fixed, *changes}), len(columns)])
            lines.append([self._filled(Cell(a, b, worst(changes[a])), row.fact, columns[a]) for a, b in spans])
        return lines

    def _filled(self, cell: Cell, fact: Fact, column: Column) -> Cell:
        cell.unread = column.unread
        end = next((i for i in range(column.last, column.first, -1) if i not in self._unread), column.first)
        number = self._run_at(fact, end)
        if number < 0 or column.unread:
            return cell
        cell.finding = fact.runs[number].finding
        if number and cell.start and cell.status not in (None, "added"):
            was, now = fact.runs[number - 1].finding.loop, cell.finding.loop
            before = self._run_at(fact, column.first - 1)
            if 0 <= before < number - 1 and _shown(fact.runs[before].finding) == _shown(cell.finding):
                cell.change = "reverted"
            elif was and now and was.max_calls.default == now.max_calls.default:
                cell.change = "new condition" if was.max_calls == now.max_calls else "0 or null differs"
        return cell

    def _run_at(self, fact: Fact, index: int) -> int:
        """Its number, or -1 where the version has none."""
        number = bisect_right(fact.runs, index, key=lambda run: self.index[run.first]) - 1
        return number if number >= 0 and self.index[fact.runs[number].last] >= index else -1


def _shown(finding: Finding) -> object:
    return finding.value, finding.loop


def is_of_interest(row: Row) -> bool:
    """What shows without `--all`: the watched and the drifting, where callers can reach them."""
    return row.status == "fails" or (row.fact.public and bool(row.changes or row.fact.topic))


def _is_about_loop(fact: Fact) -> bool:
    return fact.kind != "default" or fact.topic == _LOOP_CAPS


def _rank(row: Row) -> tuple[object, ...]:
    fact, finding = row.fact, row.fact.runs[-1].finding
    return (
        row.status != "fails",
        not fact.public,
        not _is_about_loop(fact),
        fact.subpath != ".",
        row.status in (None, "added") or (finding.computed and not fact.topic),
        fact.topic is None,
        finding.computed,
        fact.kind == "history",
        -len(row.facts) * (not _is_about_loop(fact)),
        fact.owner.count("."),
        fact.topic or "",
        fact.owner.lower(),
    )


def _folded(rows: list[Row]) -> list[Row]:
    alike: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        runs = tuple((run.first, run.last, run.finding.value, run.finding.loop) for run in row.fact.runs)
        alike[_kin(row.fact), row.fact.kind, row.fact.public, runs, tuple(row.changes.items())].append(row)
    folded = []
    for group in alike.values():
        enough = len(group) >= _FOLD_FROM or _is_about_loop(group[0].fact)
        folded += [Row([row.fact for row in group], group[0].changes)] if enough else group
    return folded


def _kin(fact: Fact) -> object:
    """What the facts of one row must share. Each function's loop and cap keep a row of their own."""
    if not _is_about_loop(fact):
        return fact.option or fact.id
    return (fact.option, fact.runs[-1].finding.locations[:1]) if "." in fact.owner else fact.id
