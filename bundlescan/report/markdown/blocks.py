"""What a package's fold holds. Each block is whole, so a report can be cut between any two."""

from collections.abc import Iterator

from bundlescan.report.digest.changes import MARKS, CallAdvice, MarkedPair, ShownChange, Status
from bundlescan.report.digest.explanation import Explanation
from bundlescan.report.digest.hazards import HazardGroup
from bundlescan.report.digest.matrix import LOOP_HEADINGS, Cell
from bundlescan.report.digest.package import PackageDigest
from bundlescan.report.digest.sources import BeforeAndAfter, Snippet
from bundlescan.report.markdown.inline import code, marked_code, marked_line, prose, table, within
from bundlescan.report.marking import Marked, fit, plain
from bundlescan.report.text import count
from bundlescan.report.wording import place

_LABELS: dict[Status, str] = {"review": "To review", "waived": "Would fail but for `--fail-on`"}
_MOST_COLUMNS = 8
_SHORT = 80
_LIST_LIMIT = 8000


def arrow(pair: MarkedPair, width: int) -> str:
    old, new, _ = pair.fitted(width)
    return f"{marked_code(old, 'del')} → {marked_code(new, 'ins')}"


def change_block(change: ShownChange, with_source: bool = False) -> str:
    title = f"**{_LABELS.get(change.status, change.status.capitalize())}:** {code(change.name)}"
    first = change.pairs[0]
    if change.is_edit:
        parts = [title, _before_and_after(change.sources[0])]
    elif first.scope:
        rows = ([code(scope), *_sides(old, new)] for old, new, scope in change.pairs)
        parts = [title, "\n".join(within(table(["Where", "Was", "Now"], rows), _LIST_LIMIT // 2))]
    elif len(plain(first.old) + plain(first.new)) <= _SHORT:
        parts = [f"{title}: {arrow(first, _SHORT)}"]
    else:
        was, now = marked_line(fit(first.old, 600), "del"), marked_line(fit(first.new, 600), "ins")
        parts = [title, _pre([f"was {was}", f"now {now}"])]
    if with_source and not change.is_edit:
        parts += map(_before_and_after, change.sources)
    return "\n\n".join([*parts, _list(_about(change))])


def _sides(old: Marked, new: Marked) -> tuple[str, str]:
    return marked_code(fit(old, 100), "del"), marked_code(fit(new, 100), "ins")


def _about(change: ShownChange) -> Iterator[str]:
    yield f"{prose(change.why)} ({', '.join(map(code, filter(None, (change.where, change.lead.verdict.id))))})"
    if change.reaches:
        yield f"{change.reaches_heading} {_names(change.reaches, 5)}"
    if change.quote:
        yield f"Changelog: “{prose(change.quote, 300)}”"
    if change.needs_action:
        yield from _calls(change.calls)
    if change.advice:
        yield _with_code(change.advice, change.keep)
    if change.accept:
        yield f"Or accept it: {code(change.accept, 2000)}"


def _with_code(text: str, keep: str | None) -> str:
    """What the reader is to copy stays in one piece."""
    if keep and text.endswith(keep):
        return f"{prose(text.removesuffix(keep))} {code(keep)}"
    return prose(text)


def _calls(calls: list[CallAdvice], most: int = 10) -> Iterator[str]:
    for call in calls[:most]:
        separator, _, words = call.words.partition(" ")
        yield f"{code(place(call.usage))}{separator} {_with_code(words, call.keep)}"
    if len(calls) > most:
        yield f"and {count(len(calls) - most, 'more call')}"


def _names(names: list[str], most: int) -> str:
    return ", ".join(map(code, names[:most])) + f" and {len(names) - most} more" * (len(names) > most)


def _list(items: Iterator[str]) -> str:
    return "\n".join(within([f"- {item}" for item in items], _LIST_LIMIT))


def _before_and_after(sides: BeforeAndAfter) -> str:
    return _pre([*_lines(sides.old, "-", "del"), *_lines(sides.new, "+", "ins")])


def _lines(source: Snippet | None, sign: str, tag: str) -> Iterator[str]:
    for line in source.lines if source else ():
        if line.in_focus:
            yield f"{sign} {marked_line(fit(line.code, 300), tag)}"


def _pre(lines: list[str]) -> str:
    return "<pre>" + "\n".join(lines) + "</pre>"


def hazard_block(group: HazardGroup) -> str:
    def items() -> Iterator[str]:
        for hazard in group.hazards[:5]:
            evidence = f" ({code(place(hazard.evidence[0]))})" if hazard.evidence else ""
            yield prose(group.message_of(hazard)) + evidence
        if len(group.hazards) > 5:
            yield f"and {len(group.hazards) - 5} more like these"
        if group.why:
            yield f"{prose(group.why)} ({code(group.lead.verdict.id)})"
        yield from _calls(group.calls)
        if group.lead.advice:
            yield f"Fix: {prose(group.lead.advice)}"
        if group.accept:
            yield f"Or accept it: {code(group.accept, 2000)}"

    return f"**{group.status.capitalize()}:** {code(group.lead.rule)}\n\n{_list(items())}"


def matrix_blocks(package: PackageDigest, show_all: bool) -> Iterator[str]:
    matrix = package.matrix
    if rows := matrix.rows if show_all else [row for row in matrix.folded_rows if row.is_of_interest][:40]:
        columns = matrix.columns(rows, _MOST_COLUMNS)
        header = ["Name", *(code(matrix.title_of(column)) for column in columns)]
        lines = zip(rows, matrix.cells(rows, columns), strict=True)
        body = ([code(row.name), *(text for cell in cells for text in _texts(cell))] for row, cells in lines)
        yield "\n".join(within(table(header, body), 3 * _LIST_LIMIT))
    if package.loops:
        yield prose(package.loops_heading)
        yield "\n".join(
            within(
                table(LOOP_HEADINGS, ([code(name), *map(prose, rest)] for name, *rest in package.loops)), _LIST_LIMIT
            )
        )


def _texts(cell: Cell) -> list[str]:
    """One for each column that it covers."""
    value = code(plain(fit(cell.value, 60))) if cell.finding else "not read" if cell.unread else "absent"
    first = f"**\\{MARKS[cell.change.status]}** {value}" if cell.change else value
    return [first, *["=" if cell.finding else value] * (cell.end - cell.start - 1)]


def explanation_blocks(explanation: Explanation) -> Iterator[str]:
    for history in explanation.histories:
        yield f"**{code(history.name)}**"
        yield _list(f"{label}: {prose(text)}" for label, text in history.details)
        for period in history.periods:
            yield f"In {code(period.versions)}: {code(period.value, 600)}"
            yield _list(f"{label}: {prose(text)}" for label, text in period.details)
            yield from (f"{code(source.place)}\n\n{_pre([*_lines(source, '|', 'ins')])}" for source in period.sources)
    if explanation.histories:
        yield f"**{prose(explanation.docs_heading)}**"
        yield _list(f"{code(caption)}: {prose(text)}" for caption, text in explanation.quotes) or prose(
            explanation.no_quotes
        )
    if explanation.passings:
        yield f"**{explanation.passings_heading}**"
        yield _list(f"{code(call)}: {_names(places, 3)}" for call, places in explanation.passings)
