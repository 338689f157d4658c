"""Draws the matrix in a terminal, however many versions and facts there are."""

from bundlescan.report.digest import MARKS, STATUSES, Status
from bundlescan.report.matrix import Cell, Matrix, Row, is_of_interest
from bundlescan.report.table.page import Page
from bundlescan.report.text import clip, clip_apart, clip_middle, pad, shared_length, width_of
from bundlescan.report.wording import name_of, value_in_brief

STYLES: dict[Status | None, str] = {**dict.fromkeys(STATUSES, "yellow"), "fails": "red", "added": "", None: ""}
_ROWS = 20
_ROWS_BELOW_HAZARDS = 6
_USUAL_COLUMN = 16
_LEGEND = {"!": "fails", "~": "changed", "+": "added", "-": "absent", "=": "as before", "?": "not read"}


def draw_matrix(page: Page, matrix: Matrix, crowded: bool) -> None:
    """`crowded` leaves the screen to the hazards above."""
    rows = matrix.rows if page.show_all else _chosen(matrix, _ROWS_BELOW_HAZARDS if crowded else _ROWS)
    if len(matrix.versions) == 1:
        _draw_list(page, rows)
    elif rows:
        _Grid(page, matrix, rows).draw()
    if not matrix.rows:
        page.text("No default or agent loop was found.", 2)
    listed = [row for row in matrix.rows if len(matrix.versions) > 1 or row.fact.kind == "default"]
    if hidden := sum(len(row.facts) for row in listed) - sum(len(row.facts) for row in rows):
        page.more(hidden, "fact", "" if rows else "Nothing that is watched or has changed. ")


def _chosen(matrix: Matrix, most: int) -> list[Row]:
    rows = [row for row in matrix.rows if is_of_interest(row)]
    failing = sum(row.status == "fails" for row in rows)
    if len(matrix.versions) == 1:  # its loops have a section of their own
        return [row for row in rows if row.fact.kind == "default"][:most]
    return rows[: max(most, failing + _ROWS_BELOW_HAZARDS)]


def label_of(row: Row, name: str) -> str:
    return name + f" +{len(row.facts) - 1} more" * (len(row.facts) > 1) + " (internal)" * (not row.fact.public)


def _labels(rows: list[Row], width: int) -> list[str]:
    return clip_apart([label_of(row, name_of(row.fact)) for row in rows], width)


def _value(cell: Cell) -> str:
    if cell.finding:
        return cell.change or value_in_brief(cell.finding)
    return "?" if cell.unread else "gone" if cell.status else "-"


def _draw_list(page: Page, rows: list[Row]) -> None:
    if rows:
        page.heading("Defaults")
        values = [value_in_brief(row.fact.runs[-1].finding) for row in rows]
        page.columns([*zip(_labels(rows, page.width * 5 // 8), values, strict=True)])


class _Grid:
    """A value spills over the columns in which it stays the same, so many narrow columns still show values."""

    def __init__(self, page: Page, matrix: Matrix, rows: list[Row]) -> None:
        self.page, self.matrix, self.rows = page, matrix, rows
        self.columns = matrix.columns(rows)
        for_labels = max(page.width * 9 // 20, page.width - 3 - _USUAL_COLUMN * len(self.columns))
        self.labels = _labels(rows, for_labels)
        self.label_width = max(map(width_of, self.labels))
        self.room = page.width - self.label_width - 3
        self.prefix = ""
        if sum(self._least_widths()) > self.room:
            lowest = min(matrix.versions)
            shared = lowest[: shared_length(lowest, max(matrix.versions))]
            self.prefix = shared[: shared.rfind(".") + 1]
        self.merged = sum(self._least_widths()) > self.room
        if self.merged:
            widest = max(width_of(self._version(index)) for index in range(len(matrix.versions)))
            self.columns = matrix.columns(rows, max(self.room // (widest + 1), 2))
        self.cells = matrix.cells(rows, self.columns)
        self.widths = self._widths()

    def draw(self) -> None:
        page = self.page
        page.gap()
        corner = f"{self.prefix}x " if self.prefix else ""
        spans = any(column.first != column.last for column in self.columns)
        self._draw_header(corner + "from" * spans, [self._version(column.first) for column in self.columns])
        if spans:
            self._draw_header("to", [self._version(column.last) for column in self.columns])
        used: set[str] = set()
        for row, label, cells in zip(self.rows, self.labels, self.cells, strict=True):
            drawn = self._fill(cells)
            used.update(text[0] if text[0] != " " else text.strip() for text, _ in drawn)
            page.line(("! " if row.status == "fails" else "  ", "red"), pad(label, self.label_width + 1), *drawn)
        legend = [f"{mark} {meaning}" for mark, meaning in _LEGEND.items() if mark in used]
        page.text("   ".join(legend + ["a column can hold several changes"] * self.merged), 2, style="dim")

    def _draw_header(self, corner: str, versions: list[str]) -> None:
        cells = "".join(pad(f" {version}", width) for version, width in zip(versions, self.widths, strict=True))
        self.page.line((corner.rjust(self.label_width + 2) + " " + cells.rstrip(), "bold"))

    def _version(self, index: int) -> str:
        return clip_middle(self.matrix.versions[index].removeprefix(self.prefix), self.room // 2 - 2)

    def _least_widths(self) -> list[int]:
        return [max(width_of(self._version(c.first)), width_of(self._version(c.last))) + 1 for c in self.columns]

    def _widths(self) -> list[int]:
        """Hands out the spare room cell by cell, always to the most cramped value."""
        widths = self._least_widths()
        needs = {(width_of(clip(_value(c), self.room)) + 2, c.start, c.end) for cells in self.cells for c in cells}
        needs.update((width + 1, number, number + 1) for number, width in enumerate(widths))
        # With room to spare, no value has to spill.
        for wishes in (needs, {(need, start, start + 1) for need, start, _ in needs if need <= _USUAL_COLUMN + 2}):
            while sum(widths) < self.room:
                cramped = [(sum(widths[a:b]), b) for need, a, b in wishes if sum(widths[a:b]) < need]
                if not cramped:
                    break
                widths[min(cramped)[1] - 1] += 1
        return widths

    def _fill(self, cells: list[Cell]) -> list[tuple[str, str]]:
        drawn = []
        for cell in cells:
            start, end, status, value = cell.start, cell.end, cell.status, _value(cell)
            mark = MARKS[status] if status else " "
            room = sum(self.widths[start:end]) - 1 - (end < len(self.columns))
            text = mark + clip(value, room)
            covered = start + 1
            while covered < end and sum(self.widths[start:covered]) <= width_of(text):
                covered += 1
            drawn.append((pad(text, sum(self.widths[start:covered])), STYLES[status]))
            drawn += [
                (pad(" =" if cell.finding or cell.unread else " -", width), "dim") for width in self.widths[covered:end]
            ]
        return drawn
