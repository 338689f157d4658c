"""A page of terminal text. All that is written to it is made printable and kept within its width."""

from collections.abc import Iterator, Sequence

from bundlescan.report import View
from bundlescan.report.marking import Marked
from bundlescan.report.text import clip, count, head, pad, printable, width_of

_STYLES = {"bold": "1", "dim": "2", "red": "1;31", "green": "1;32", "yellow": "33", "cyan": "36"}
type Styled = str | tuple[str, str]
"""Text, or text with its style."""


def painted(marked: Marked, style: str) -> list[Styled]:
    """What differs gets the style."""
    return [(text, style if differs else "") for text, differs in marked]


class Page:
    def __init__(self, view: View) -> None:
        self.view, self.width, self.show_all = view, view.width, view.show_all
        self.lines: list[str] = []

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in self.lines)

    def limit(self, most: int) -> int | None:
        """How many items of a long list to show."""
        return None if self.show_all else most

    def more(self, number: int, noun: str, after: str = "", indent: int = 2) -> None:
        """Counts what was left out."""
        if number > 0:
            self.text(f"{count(number, f'more {noun}')}{after} (--all)", indent, style="dim")

    def gap(self) -> None:
        if self.lines and self.lines[-1]:
            self.lines.append("")

    def heading(self, text: str) -> None:
        self.gap()
        self.text(text, style="bold")

    def line(self, *pieces: Styled) -> None:
        """One line, cut at the edge."""
        parts = _printable(pieces)
        if "".join(text for text, _ in parts).lstrip().startswith("::"):
            # A GitHub runner would obey the line as a workflow command.
            parts = [("".join(text for text, _ in parts).replace("::", "\\::", 1), "")]
        room, line = self.width, ""
        for text, style in parts:
            if room > 0:
                line += self._paint(text if width_of(text) <= room else clip(text, room), style)
            room -= width_of(text)
        self.lines.append(line.rstrip())

    def command(self, label: str, command: str, indent: int) -> None:
        """Never wrapped or cut, so that it can be copied."""
        start, command = self._paint(f"{label}: ", "dim"), printable(command)
        if indent + len(label) + 2 + width_of(command) > self.width:
            self.text(f"{label}:", indent, style="dim")
            start, indent = "", min(indent, max(self.width - width_of(command), 0))
        self.lines.append(" " * indent + start + command)

    def text(
        self,
        text: str | Sequence[Styled],
        indent: int = 0,
        *,
        style: str = "",
        lead: Styled = "",
        most: int | None = None,
    ) -> None:
        """A wrapped paragraph of at most `most` lines. `lead` stands in the indent of the first."""
        parts = _printable([(text.replace("\n", " "), style)] if isinstance(text, str) else text)
        whole = "".join(text for text, _ in parts)
        room = self.width - indent - ("::" in whole)
        ((lead_text, lead_style),) = _printable([lead])
        for index, (start, end) in enumerate(_wrap(whole, room), 1):
            gutter = (pad(lead_text if index == 1 else "", indent), lead_style)
            if index == most and not self.show_all and whole[end:].strip():
                self.line(gutter, *_slice(parts, start, start + len(head(whole[start:], room - 1).rstrip())), "…")
                break
            self.line(gutter, *_slice(parts, start, end))

    def columns(self, rows: Sequence[Sequence[str]], indent: int = 2, header: bool = False) -> None:
        """Aligned columns. A name in the first that is too long for it gets a line of its own, and so stays whole."""
        names = [printable(row[0]) for row in rows]
        values = [[clip(cell, self.width // 2) for cell in row[1:]] for row in rows]
        widths = [max(map(width_of, column)) for column in zip(*values, strict=True)]
        for_names = max(self.width - indent - sum(widths) - 2 * len(widths), self.width // 2 if len(widths) == 1 else 0)
        name_width = max((width for width in map(width_of, names) if width <= for_names), default=0)
        for index, (name, cells) in enumerate(zip(names, values, strict=True)):
            style = "dim" if header and not index else ""
            if width_of(name) > name_width:
                self.text(name, indent, style=style)
                name = ""
            texts = [pad(name, name_width), *map(pad, cells, widths, strict=True)]
            self.line(" " * indent, ("  ".join(texts).rstrip(), style))

    def _paint(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self.view.color and style and text.strip() else text


def _printable(pieces: Sequence[Styled]) -> list[tuple[str, str]]:
    """A command to a CI runner could straddle two pieces. Such a line loses its colours to stay harmless."""
    parts = [(printable(piece), "") if isinstance(piece, str) else (printable(piece[0]), piece[1]) for piece in pieces]
    whole = "".join(text for text, _ in parts)
    return parts if (safe := printable(whole)) == whole else [(safe, "")]


def _slice(parts: Sequence[tuple[str, str]], start: int, end: int) -> Iterator[tuple[str, str]]:
    for text, style in parts:
        if end > 0 and start < len(text):
            yield text[max(start, 0) : end], style
        start, end = start - len(text), end - len(text)


def _wrap(text: str, width: int) -> Iterator[tuple[int, int]]:
    """Where each line starts and ends. Like textwrap, but by terminal cells."""
    start = 0
    while start < len(text):
        line = head(text[start : start + width], width) or text[start]
        end = start + len(line)
        if end < len(text) and text[end] != " " and " " in line.lstrip():
            line = line.rpartition(" ")[0]
        yield start, start + len(line.rstrip())
        start += len(line)
        while text.startswith(" ", start):
            start += 1
