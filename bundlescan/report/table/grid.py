"""Draws the matrix in a terminal, however many versions and facts there are."""

from collections import defaultdict
from collections.abc import Iterator

from bundlescan.report.digest.changes import MARKS
from bundlescan.report.digest.matrix import Cell, Matrix, MatrixColumn, MatrixRow
from bundlescan.report.marking import fit, plain
from bundlescan.report.table.changes import STYLES
from bundlescan.report.table.page import Page, Styled
from bundlescan.report.text import clip, count, pad, printable, shared_length, width_of
from bundlescan.report.wording import value_in_brief

_LEAST_VALUE = 15
"""Columns are merged before a value is cut to less."""
_LEAST_OTHER_ROWS = 3
_LEGEND = {"!": "fails", "?": "to review", "~": "changed", "+": "added", "-": "absent", "=": "as before"}
type Groups = dict[str, list[MatrixRow]]
"""Rows by their owner."""


def draw_defaults(page: Page, matrix: Matrix, most: int) -> None:
    """For a single version. Its loops have a section of their own."""
    defaults = [row for row in (matrix.rows if page.show_all else matrix.folded_rows) if row.fact.kind == "default"]
    rows = [row for row in defaults if page.show_all or row.is_of_interest][: page.limit(most)]
    if defaults:
        page.heading("Defaults")
        rows = rows or defaults[:most]
        page.columns([(row.name, value_in_brief(row.fact.runs[-1].finding)) for row in rows])
        page.more(_facts_in(defaults) - _facts_in(rows), "default")


def draw_matrix(page: Page, matrix: Matrix, most: int) -> None:
    rows = matrix.rows if page.show_all else _chosen(matrix, most)
    if rows:
        groups: Groups = defaultdict(list)
        for row in rows:
            groups[_owner_of(row, page.width * 2 // 5 - 2)].append(row)
        panels = _panels(groups, page.width * 3 // 5 // _LEAST_VALUE) if page.show_all else [groups]
        grids = [_Grid(page, matrix, panel) for panel in panels]
        used = {mark for grid in grids for mark in grid.draw()}
        legend = [f"{mark} {meaning}" for mark, meaning in _LEGEND.items() if mark in used]
        if hidden := _facts_in(matrix.rows) - _facts_in(rows):
            legend.append(f"{count(hidden, 'more row')} (--all)")
        page.text("   ".join(legend), 2, style="dim")
        if any(grid.merged for grid in grids):
            page.text("To fit, a column can hold several changes.", 2, style="dim")
    elif matrix.rows:
        page.gap()
        page.text(f"{count(len(matrix.rows), 'default')} with no change worth a look (--all)", style="dim")


def _panels(groups: Groups, most_columns: int) -> list[Groups]:
    """All rows together change in too many versions for one set of columns, so the owners share several."""
    panels: list[Groups] = [{}]
    borders: set[int] = set()
    for owner, rows in groups.items():
        own = {index for row in rows for index in row.changes}
        if panels[-1] and not own <= borders and len(own | borders) >= most_columns:
            panels.append({})
            borders = set()
        panels[-1][owner] = rows
        borders |= own
    return panels


def _facts_in(rows: list[MatrixRow]) -> int:
    return sum(len(row.facts) for row in rows)


def _chosen(matrix: Matrix, most: int) -> list[MatrixRow]:
    """Each failure is marked once. A loop that did not change is told below the matrix."""
    rows = [row for row in matrix.folded_rows if row.is_of_interest and not row.only_echoes]
    rows = [row for row in rows if row.changes or row.fact.kind == "default"]
    # What came or went harmlessly is mostly a new or an old function, which would only push telling rows out.
    rows = [row for row in rows if row.status not in ("added", "removed") or row.fact.topic or row.fact.kind == "loop"]
    return rows[: max(most, sum(row.status == "fails" for row in rows) + _LEAST_OTHER_ROWS)]


def _owner_of(row: MatrixRow, width: int) -> str:
    """The class, where the rest of the name then fits. Else the method, or the whole name for what has no option."""
    outermost = row.fact.owner.partition(".")[0]
    if row.name.startswith(f"{outermost}.") and width_of(row.name) - width_of(outermost) - 1 <= width:
        return outermost
    return row.fact.owner if row.name.startswith(f"{row.fact.owner}.") else row.name


class _Grid:
    """Rows stand under their owner, so that names stay whole. A value never leaves its column."""

    def __init__(self, page: Page, matrix: Matrix, groups: Groups) -> None:
        self.page, self.matrix, self.groups = page, matrix, groups
        self.rows = [row for group in self.groups.values() for row in group]
        self.prefix, self.merged = "", False
        for_values = sum(self._lay_out(None, _LEAST_VALUE))
        nested = [
            width for _, label, row in self._labels(0) if row and (width := width_of(label)) <= page.width * 2 // 5
        ]
        for_labels = max(page.width - 3 - for_values, *nested, len("from"))
        widths = (width_of(label) for _, label, row in self._labels(for_labels) if row)
        self.label_width = max((width for width in widths if width <= for_labels), default=len("from"))
        self.room = page.width - self.label_width - 3
        self._choose_columns()

    def _labels(self, width: int) -> Iterator[tuple[str, str, MatrixRow | None]]:
        """The mark and the label of each line. An owner's line has no row."""
        for owner, rows in self.groups.items():
            inline = len(rows) == 1 and (rows[0].name == owner or width_of(rows[0].name) <= width)
            if not inline:
                yield "", printable(owner), None
            for row in rows:
                mark = MARKS[row.status] if row.status in ("fails", "review") else ""
                yield mark, printable(row.name if inline else "  " + row.name.removeprefix(f"{owner}.")), row

    def _choose_columns(self) -> None:
        most = len(self.columns)
        if sum(self._lay_out(most, _LEAST_VALUE)) > self.room:
            lowest = min(self.matrix.versions)
            shared = lowest[: shared_length(lowest, max(self.matrix.versions))]
            self.prefix = shared[: shared.rfind(".") + 1]
            fitting = (
                n for n in range(min(most, self.room // 4), 1, -1) if sum(self._lay_out(n, _LEAST_VALUE)) <= self.room
            )
            self.merged = (chosen := next(fitting, min(most, 2))) < most
            most = chosen
        needs = self._lay_out(most, self.room)
        longest = next(width for width in range(self.room, -1, -1) if sum(min(n, width) for n in needs) <= self.room)
        self.widths = [min(need, longest) for need in needs]

    def _lay_out(self, most: int | None, longest_value: int) -> list[int]:
        """Takes at most so many columns, and gives the width that each needs with its mark and its margin."""
        self.columns = self.matrix.columns(self.rows, most)
        self.cells = self.matrix.cells(self.rows, self.columns)
        widths = [max(map(width_of, self._ends(column))) for column in self.columns]
        for cell in (cell for cells in self.cells for cell in cells):
            widths[cell.start] = max(widths[cell.start], min(width_of(printable(plain(cell.value))), longest_value))
        return [width + 2 for width in widths]

    def _ends(self, column: MatrixColumn) -> list[str]:
        return [printable(self.matrix.versions[i].removeprefix(self.prefix)) for i in (column.first, column.last)]

    def draw(self) -> set[str]:
        """Returns the marks that it used."""
        page = self.page
        page.gap()
        spans = any(column.first != column.last for column in self.columns)
        self._draw_header(f"{self.prefix}x " * bool(self.prefix) + "from" * spans, 0)
        if spans:
            self._draw_header("to", 1)
        cells, used = iter(self.cells), set[str]()
        for mark, label, row in self._labels(self.label_width):
            lead = (pad(mark, 2), STYLES[row.status] if row and row.status else "")
            if row is None or width_of(label) > self.label_width:
                page.text(label, 2, lead=lead)
                lead, label = ("  ", ""), ""
            if row:
                page.line(lead, pad(label, self.label_width + 1), *self._fill(next(cells), used))
        return used

    def _draw_header(self, corner: str, end: int) -> None:
        pairs = zip(self.columns, self.widths, strict=True)
        versions = "".join(pad(" " + clip(self._ends(column)[end], width - 2), width) for column, width in pairs)
        self.page.line((corner.rjust(self.label_width + 2) + " " + versions.rstrip(), "bold"))

    def _fill(self, cells: list[Cell], used: set[str]) -> Iterator[Styled]:
        for cell in cells:
            status = cell.change and cell.change.status
            mark, value = MARKS[status] if status else " ", plain(fit(cell.value, self.widths[cell.start] - 2))
            yield pad(mark + value, self.widths[cell.start]), STYLES[status] if status else ""
            same = "=" if cell.finding or cell.unread else "-"
            yield from ((pad(f" {same}", width), "dim") for width in self.widths[cell.start + 1 : cell.end])
            used.update((mark, same if cell.end > cell.start + 1 or value == "-" else ""))
