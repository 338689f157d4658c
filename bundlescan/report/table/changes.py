"""A change in the terminal, in as much detail as there is room for."""

from collections.abc import Sequence
from enum import IntEnum

from bundlescan.report.digest.changes import MARKS, STATUSES, CallAdvice, MarkedPair, ShownChange, Status
from bundlescan.report.digest.sources import BeforeAndAfter, Snippet, SnippetLine
from bundlescan.report.marking import bracketed, fit, plain, shares_code
from bundlescan.report.table.page import Page, Styled, painted
from bundlescan.report.text import count, printable, some, width_of
from bundlescan.report.wording import place

STYLES: dict[Status, str] = {**dict.fromkeys(STATUSES, ""), "fails": "red", "waived": "yellow", "review": "yellow"}
_MOST_LINES = 5


class Verbosity(IntEnum):
    LINE = 0
    """Its name and release."""
    VALUES = 1
    """Also the values before and after."""
    REASON = 2
    """Also why it counts, the changelog, and what to write."""
    FULL = 3
    """Also what else it reaches, and the command that accepts it."""
    SOURCE = 4


def draw_change(page: Page, change: ShownChange, detail: Verbosity) -> None:
    full = detail >= Verbosity.FULL
    title: list[Styled] = [(change.name, "bold")]
    if change.reaches and not (full or change.is_edit):
        title.append(f" +{len(change.reaches)} more")
    if detail < Verbosity.REASON:
        title.append(f" {change.when} {change.release}")
    first, *others = change.pairs
    inline = [*title, ": ", *arrow(first.bracketed())]
    fits = (
        not (others or first.scope or (change.is_edit and detail > Verbosity.VALUES))
        and _width(inline) <= page.width - 2
    )
    page.text(inline if fits else title, 2, lead=(MARKS[change.status], STYLES[change.status]))
    if not fits and detail > Verbosity.LINE:
        if change.is_edit:
            _draw_passages(page, change.sources[0], detail)
        else:
            _draw_pairs(page, change.pairs, 3 if detail >= Verbosity.REASON else 1)
    if detail >= Verbosity.REASON:
        _draw_reason(page, change, detail)


def arrow(pair: MarkedPair) -> list[Styled]:
    return [*painted(pair.old, "red"), " -> ", *painted(pair.new, "green")]


def _width(pieces: Sequence[Styled]) -> int:
    return sum(width_of(printable(piece if isinstance(piece, str) else piece[0])) for piece in pieces)


def _draw_pairs(page: Page, pairs: list[MarkedPair], lines: int) -> None:
    shown = pairs[: page.limit(3 * lines)]
    for pair in (each.bracketed() for each in shown):
        scope = f"{pair.scope}: " if pair.scope else ""
        if _width(pieces := [scope, *arrow(pair)]) <= page.width - 4:
            page.text(pieces, 4)
            continue
        page.text(scope, 4, most=3)
        if scope and _width(arrow(pair)) <= page.width - 8:
            page.text(arrow(pair), 8)
            continue
        # Wrapping at spaces leaves part of each line but the last unused.
        room = 2000 if page.show_all else (page.width - 8) * lines - page.width // 3 * (lines - 1)
        page.text(painted(fit(pair.old, room), "red"), 8, lead=("    was", "dim"))
        page.text(painted(fit(pair.new, room), "green"), 8, lead=("    now", "dim"))
    page.more(len(pairs) - len(shown), "row", indent=4)


def _draw_passages(page: Page, sides: BeforeAndAfter, detail: Verbosity) -> None:
    whole = detail == Verbosity.SOURCE or page.show_all
    has_marks = any(shares_code(line.code) for source in sides if source for line in source.lines)
    for source, sign, style in ((sides.old, "-", "red"), (sides.new, "+", "green")):
        lines = source.lines if source else []
        if not whole:  # A line in which only the layout changed can go first.
            lines = [line for line in lines if line.differs] or lines
        shown = lines[: None if whole else 1 if detail == Verbosity.VALUES else _MOST_LINES]
        for line in shown:
            code = bracketed(line.code) if has_marks else line.code
            page.text(painted(code if whole else fit(code, page.width - 7), style), 6, lead=(f"    {sign}", style))
        if detail > Verbosity.VALUES:
            page.more(len(lines) - len(shown), "line", indent=6)


def _draw_reason(page: Page, change: ShownChange, detail: Verbosity) -> None:
    full = detail >= Verbosity.FULL
    page.text([change.why, (f" ({change.where})" * bool(change.where) + f" [{change.lead.verdict.id}]", "dim")], 4)
    if change.reaches and full and (page.show_all or not (change.is_edit and change.calls)):
        page.text(f"{change.reaches_heading} {some(change.reaches, page.limit(3))}", 4)
    if change.quote:
        page.text(f'Changelog: "{change.quote}"', 4, style="dim", most=6 if detail == Verbosity.SOURCE else 2)
    if detail == Verbosity.SOURCE and not change.is_edit:
        for sides in change.sources:
            for source, label, style in ((sides.old, "Before", "red"), (sides.new, "After", "green")):
                draw_source(page, source, f"{label}, in ", style)
    if change.needs_action or page.show_all:
        draw_calls(page, change.calls)
    if change.advice and (change.keep or (full and change.status != "review")):
        page.text(change.advice, 4, lead=("  >", "cyan"), style="cyan")
    if full and change.accept:
        page.command("Or accept it", change.accept, 4)


def draw_calls(page: Page, calls: list[CallAdvice], most: int = 5) -> None:
    shown = calls[: page.limit(most)]
    for call in shown:
        lead, style = ("  >", "cyan") if call.usage.relies else ("", "dim")
        page.text(f"{place(call.usage)}{call.words}", 4, lead=(lead, style), style=style)
    if rest := calls[len(shown) :]:
        affected = sum(call.usage.relies for call in rest)
        page.text(f"{count(len(rest), 'more call')}, {affected} affected (--all)", 4, style="dim")


def draw_source(page: Page, source: Snippet | None, label: str = "", style: str = "") -> None:
    if source:
        page.text(f"{label}{source.version} {source.place}", 4, style="dim")
        for line in source.lines:
            _draw_line(page, line, style)


def _draw_line(page: Page, line: SnippetLine, style: str) -> None:
    gutter = f"    {'>' if line.in_focus else ' '}{line.number:>6} | "
    if line.in_focus and plain(line.code).strip():
        page.text(painted(bracketed(line.code), style), len(gutter), lead=gutter)
    else:
        page.line((gutter + plain(line.code), "dim"))
