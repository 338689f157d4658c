"""The version-by-default matrix: which facts get a row, and which versions share a column."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from bundlescan.model.facts import Finding
from bundlescan.model.report import Fact, PackageReport
from bundlescan.report.digest.causes import ShownDrift
from bundlescan.report.digest.changes import STATUSES, ShownChange, Status
from bundlescan.report.marking import Fragment, Marked, plain
from bundlescan.report.wording import (
    calls_in_brief,
    every_name,
    name_of,
    prominence,
    span,
    typed_name,
    unread_versions,
    value_in_brief,
)

_FOLD_FROM = 3
"""So many facts with one option and one history share a row, wherever each comes from."""
_LOOP_CAPS = "loop-caps"


class MatrixRow(Struct):
    facts: list[Fact]
    """The first gives the row its name and values."""
    changes: dict[int, ShownDrift]
    """By the index of the version that made the change."""
    is_stamp: bool = False
    """Its value names the release. Those changes are left out, or each version would need a column."""

    @property
    def fact(self) -> Fact:
        return self.facts[0]

    @property
    def status(self) -> Status | None:
        change = _worst(self.changes.values())
        return change.status if change else None

    @property
    def needs_action(self) -> bool:
        return any(change.needs_action for change in self.changes.values())

    @property
    def is_of_interest(self) -> bool:
        """What shows without `--all`: the watched and the drifting, where callers can reach them."""
        return self.needs_action or (self.fact.public and bool(self.changes or self.fact.topic))

    @property
    def only_echoes(self) -> bool:
        """Each of its changes that need action goes by the name of another row."""
        serious = [change for change in self.changes.values() if change.needs_action]
        return bool(serious) and not any(change.facts[0] is fact for change in serious for fact in self.facts)

    @property
    def suffix(self) -> str:
        return f" +{len(self.facts) - 1} more" * (len(self.facts) > 1) + " (internal)" * (not self.fact.public)

    @property
    def name(self) -> str:
        return name_of(self.fact) + self.suffix

    @property
    def names(self) -> list[str]:
        """Every name under which a reader may look for it."""
        return [*every_name(self.fact), self.fact.topic or ""]


class MatrixColumn(Struct):
    """Versions by their index, both ends included."""

    first: int
    last: int
    unread: bool = False


class Cell(Struct):
    """What a row holds from one column up to the next in which it says something new."""

    start: int
    end: int
    """Numbers of columns. The end is not included."""
    value: Marked
    change: ShownDrift | None = None
    finding: Finding | None = None
    unread: bool = False


class LoopRow(NamedTuple):
    """The most model calls of one loop when the model never stops asking for tools, by how its cap is set."""

    name: str
    left_out: str
    at_zero: str
    at_null: str
    history: str


LOOP_HEADINGS = LoopRow("with this cap", "left out", "at 0", "at null", "history")


class Matrix:
    def __init__(self, package: PackageReport, changes: Iterable[ShownChange], *, internal: bool = False) -> None:
        """Has a row for each public fact, the most telling first. `internal` adds the others."""
        self.versions = package.versions
        self._index = {version: index for index, version in enumerate(package.versions)}
        self._unread = {self._index[version] for version in unread_versions(package) if version in self._index}
        rows = {fact.id: MatrixRow([fact], {}) for fact in sorted(package.facts, key=prominence) if fact.runs}
        for change in (change for change in changes if isinstance(change, ShownDrift)):
            for fact in change.facts:
                if change.is_stamp:
                    rows[fact.id].is_stamp = True
                else:
                    rows[fact.id].changes[self._index[change.drift.to_version]] = change
        self._unranked = [row for row in rows.values() if internal or row.fact.public or row.changes]
        self.rows = sorted(self._unranked, key=_rank)

    @cached_property
    def folded_rows(self) -> list[MatrixRow]:
        """Facts that say the same share a row."""
        alike: dict[object, list[MatrixRow]] = defaultdict(list)
        for row in self._unranked:
            runs = tuple((run.first, run.last, run.finding.value, run.finding.loop) for run in row.fact.runs)
            changes = frozenset((index, c if c.needs_action else c.status) for index, c in row.changes.items())
            alike[_kin(row.fact), row.fact.kind, row.fact.public, runs, changes].append(row)
        folded = []
        for group in alike.values():
            first = group[0]
            facts = [row.fact for row in group]
            enough = len(group) >= _FOLD_FROM or _is_about_loop(first.fact) or _are_one(facts)
            folded += [MatrixRow(facts, first.changes, first.is_stamp)] if enough else group
        return sorted(folded, key=_rank)

    def columns(self, rows: Iterable[MatrixRow], most: int | None = None) -> list[MatrixColumn]:
        """Neighbouring versions share a column unless one of `rows` changes between them.

        Past `most` columns, only the borders stay at which the most rows fail, or else change.
        """
        borders: dict[int, list[Status]] = defaultdict(list)
        for row in rows:
            for index, change in row.changes.items():
                borders[index].append(change.status)
        for index in range(1, len(self.versions)):
            if (index in self._unread) != (index - 1 in self._unread):
                borders[index].append("review")
        weighty = sorted(borders, key=lambda index: ([-borders[index].count(each) for each in STATUSES], index))
        firsts = sorted({0, *weighty[: None if most is None else most - 1]})
        spans = zip(firsts, [*firsts[1:], len(self.versions)], strict=True)
        return [MatrixColumn(first, end - 1, self._unread.issuperset(range(first, end))) for first, end in spans]

    def title_of(self, column: MatrixColumn) -> str:
        return span(self.versions[column.first], self.versions[column.last])

    def cells(self, rows: Iterable[MatrixRow], columns: list[MatrixColumn]) -> list[list[Cell]]:
        """The cells of each row. One holds the worst change in its first column, and the value at that column's end."""
        firsts = [column.first for column in columns]
        fixed = {0, *(n for n in range(1, len(columns)) if columns[n].unread != columns[n - 1].unread)}
        lines = []
        for row in rows:
            changes: dict[int, list[ShownDrift]] = defaultdict(list)
            for index, change in row.changes.items():
                changes[bisect_right(firsts, index) - 1].append(change)
            spans = pairwise([*sorted({*fixed, *changes}), len(columns)])
            lines.append([self._cell(row, start, end, columns[start], changes[start]) for start, end in spans])
        return lines

    def _cell(self, row: MatrixRow, start: int, end: int, column: MatrixColumn, changes: list[ShownDrift]) -> Cell:
        change = _worst(changes)
        if column.unread:
            return Cell(start, end, [Fragment("not read")], unread=True)
        last = next((i for i in range(column.last, column.first, -1) if i not in self._unread), column.first)
        finding, before = self._finding_at(row.fact, last), self._finding_at(row.fact, max(column.first - 1, 0))
        if finding is None:
            return Cell(start, end, [Fragment("gone" if change else "-")], change)
        value = [Fragment(value_in_brief(finding))]
        if row.is_stamp and len(self.versions) > 1 and not change:
            value = [Fragment("its own version")]
        elif change and before and len(changes) > 1 and (before.value, before.loop) == (finding.value, finding.loop):
            value = [Fragment("reverted")]
        elif change and before and len(changes) == 1:
            value = _what_changed(change, before, finding)
        return Cell(start, end, value, change, finding)

    def _finding_at(self, fact: Fact, index: int) -> Finding | None:
        number = bisect_right(fact.runs, index, key=lambda run: self._index[run.first]) - 1
        return fact.runs[number].finding if number >= 0 and self._index[fact.runs[number].last] >= index else None


def _what_changed(change: ShownDrift, old: Finding, new: Finding) -> Marked:
    """A marked cell must not read the same as the one before it."""
    if old.loop and new.loop:
        was, now = old.loop.max_calls, new.loop.max_calls
        if was.default != now.default:
            return [Fragment(calls_in_brief(now.default))]
        return [Fragment("changed" if was == now else "0 or null differs")]
    first, *others = change.pairs
    if change.build:
        return [Fragment(f"{plain(first.new)} in {change.build.rpartition('/')[2]}")]
    if first.scope:
        return [Fragment(f"{len(others) + 1} rows differ" if others else "1 row differs")]
    return first.new


def loops_of(rows: Iterable[MatrixRow], version: str | None) -> list[LoopRow]:
    current = [(row, row.fact.runs[-1].finding) for row in rows if row.fact.runs[-1].last == version]
    history = {fact.owner: finding.value for row, finding in current for fact in row.facts if fact.kind == "history"}
    loops = []
    for row, finding in current:
        if finding.loop:
            default, zero, null = map(calls_in_brief, astuple(finding.loop.max_calls))
            settings = (zero, null) if row.fact.option else ("-", "-")
            name = typed_name(row.fact) + row.suffix
            loops.append(LoopRow(name, default, *settings, history.get(row.fact.owner, "unknown")))
    return loops


def _worst(changes: Iterable[ShownDrift]) -> ShownDrift | None:
    return min(changes, key=lambda change: STATUSES.index(change.status), default=None)


def _are_one(facts: list[Fact]) -> bool:
    """One function under two subpaths, or one line of source that a subclass inherits."""
    places = {fact.runs[-1].finding.locations[:1] for fact in facts}
    return len({fact.owner for fact in facts}) == 1 or (len(places) == 1 and any(places))


def _is_about_loop(fact: Fact) -> bool:
    return fact.kind != "default" or fact.topic == _LOOP_CAPS


def _rank(row: MatrixRow) -> tuple[object, ...]:
    fact, finding = row.fact, row.fact.runs[-1].finding
    return (
        row.status != "fails",
        not fact.public,
        not _is_about_loop(fact),
        not row.needs_action,
        fact.subpath != ".",
        row.status in (None, "added", "removed") or (finding.computed and not fact.topic),
        fact.topic is None,
        finding.computed,
        fact.kind == "history",
        -len(row.facts) * (not _is_about_loop(fact)),
        fact.owner.count("."),
        fact.topic or "",
        fact.owner.lower(),
    )


def _kin(fact: Fact) -> object:
    """What the facts of one row must share. Each function's loop and cap keep a row of their own."""
    if not _is_about_loop(fact):
        return fact.option or fact.id
    return (fact.option, fact.runs[-1].finding.locations[:1]) if "." in fact.owner else fact.id
