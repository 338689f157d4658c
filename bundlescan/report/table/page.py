"""A page of terminal text. All that is written to it is made printable and kept within its width."""

from collections.abc import Iterator, Sequence

from bundlescan.report import View
from bundlescan.report.text import clip, count, head, pad, printable, width_of

_STYLES = {"bold": "1", "dim": "2", "red": "1;31", "green": "1;32", "yellow": "33", "cyan": "36"}
Cell = str | tuple[str, str]
"""Text, or text with its style."""


class Page:
    def __init__(self, view: View) -> None:
        self.width = view.width
        self.show_all = view.show_all
        self._color = view.color
        self._lines: list[str] = []

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in self._lines)

    def limit(self, most: int) -> int | None:
        """How many items of a long list to show."""
        return None if self.show_all else most

    def more(self, number: int, noun: str, before: str = "", indent: int = 2) -> None:
        """Counts what was left out."""
        if number > 0:
            self.text(f"{before}{count(number, f'more {noun}')} with --all", indent, style="dim")

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def heading(self, text: str) -> None:
        self.gap()
        self.text(text, style="bold")

    def line(self, *cells: Cell) -> None:
        """One line, cut at the edge."""
        parts = [(cell, "") if isinstance(cell, str) else cell for cell in cells]
        parts = [(printable(text), style) for text, style in parts]
        if "".join(text for text, _ in parts).lstrip().startswith("::"):
            # A GitHub runner would obey the line as a workflow command.
            parts = [("".join(text for text, _ in parts).replace("::", "\\::", 1), "")]
        room, painted = self.width, []
        for text, style in parts:
            if room > 0:
                painted.append(self._paint(text if width_of(text) <= room else clip(text, room), style))
            room -= width_of(text)
        self._lines.append("".join(painted).rstrip())

    def text(self, text: str, indent: int = 0, *, style: str = "", lead: Cell = "", most: int | None = None) -> None:
        """A wrapped paragraph of at most `most` lines. `lead` stands in the indent of the first."""
        room = self.width - indent - ("::" in text)
        lines = list(_wrap(printable(" ".join(text.split("\n"))), room))
        if most and len(lines) > most and not self.show_all:
            lines[most - 1 :] = [clip(" ".join(lines[most - 1 : most + 1]) + " " * room, room).rstrip(" …") + "…"]
        lead_text, lead_style = (lead, "") if isinstance(lead, str) else lead
        for index, line in enumerate(lines):
            self.line((pad("" if index else lead_text, indent), lead_style), (line, style))

    def columns(self, rows: Sequence[Sequence[str]], indent: int = 2, header: bool = False) -> None:
        """Aligned columns. The widest give way until all fit."""
        rows = [[clip(cell, self.width) for cell in row] for row in rows]
        widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
        while sum(widths) + 2 * (len(widths) - 1) > self.width - indent and max(widths) > 1:
            widths[widths.index(max(widths))] -= 1
        for index, row in enumerate(rows):
            cells = "  ".join(pad(clip(cell, width), width) for cell, width in zip(row, widths, strict=True))
            self.line(" " * indent, (cells.rstrip(), "dim" if header and not index else ""))

    def _paint(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._color and style and text.strip() else text


def _wrap(text: str, width: int) -> Iterator[str]:
    """Like textwrap, but by terminal cells."""
    start = 0
    while start < len(text):
        line = head(text[start : start + width], width) or text[start]
        end = start + len(line)
        if end < len(text) and text[end] != " " and " " in line:
            line = line.rpartition(" ")[0]
        yield line.rstrip()
        start += len(line)
        while text.startswith(" ", start):
            start += 1
