"""Markdown for a pull request: the verdict first, what fails in full, the rest folded."""

import re
from collections.abc import Iterable, Iterator, Sequence

from bundlescan.model.report import PackageReport, Report, Usage
from bundlescan.report import View
from bundlescan.report.digest import MARKS, Change, HazardGroup, changes_of, hazards_of, noteworthy, tallies, verdict
from bundlescan.report.matrix import Cell, Matrix, Row, is_of_interest
from bundlescan.report.text import clip, contrast, count
from bundlescan.report.wording import (
    gap_in_words,
    loop_in_words,
    name_of,
    place,
    span,
    title_of,
    usage_in_words,
)

LIMIT = 65_000
"""In bytes, which keeps it within the 65,536 characters of a GitHub comment."""
_FOLD_LIMIT = 12_000
_MOST_COLUMNS = 8
_PLAIN_WORD = re.compile(r"(?!.*(?://|www\.|:\w|GH-\d))[A-Za-z0-9,.;:'\"()/%?!=+-]*", re.IGNORECASE)
_WORD_OR_CODE = re.compile(r"`([^`]+)`([.,:;)]*)(?= |$)|[^ ]+")


def render(report: Report, view: View) -> str:
    word, sentence = verdict(report)
    lines = [f"## bundlescan {report.command}: {word}", "", sentence[0].upper() + sentence[1:], ""]
    lines += _within([f"- Note: {prose(note)}" for note in report.notes], _FOLD_LIMIT)
    gaps = [f"- {prose(gap_in_words(package, gap))}" for package in report.packages for gap in package.gaps]
    lines += ["", "### Not read", "", *_within(gaps, _FOLD_LIMIT)] if gaps else []
    packages = noteworthy(report, view.show_all)
    # What fails gets the room first. Each section is whole, so a cut never leaves a fold open.
    sections = [_findings(report, package, view) for package in packages]
    room = LIMIT - _size(lines) - 1000
    kept: list[list[str]] = []
    for section in sections:
        kept.append(_within(section, room) if room > 1000 else [])
        room -= _size(kept[-1])
    left_out = kept.count([])
    folds = [[*_details(report, package, view)] for package in packages]
    folds.append(
        [_fold(heading, [f"- {code(item)}" for item in items]) for heading, items in tallies(report, view.show_all)]
    )
    for section, blocks in zip([*kept, ["", ""]], folds, strict=True):
        lines += section
        for block in blocks:
            if section and _size([block]) < room:
                lines.append(block)
                room -= _size([block])
            else:
                left_out += 1
    if left_out:
        lines += ["", f"_Cut to fit a comment: {count(left_out, 'section')} left out. The JSON and HTML have all._"]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).rstrip() + "\n"


def code(text: str, width: int = 200) -> str:
    """Inside code, GitHub makes no links, mentions or emoji. What could pass for markup gets entities."""
    text = clip(text, width)
    if text.strip() and not re.search(r"`|<[^ =]|\]\(|\\(\||$)", text):
        return f"`{text}`"
    return "<code>" + re.sub(r"[^\w ]|_", lambda match: f"&#{ord(match[0])};", text) + "</code>"


def prose(text: str, width: int = 600) -> str:
    """Any word that could be markup is set as code."""

    def quoted(match: re.Match[str]) -> str:
        if match[1]:
            return code(match[1], width) + match[2]
        return match[0] if _PLAIN_WORD.fullmatch(match[0]) else code(match[0], width)

    words = [quoted(match) for match in _WORD_OR_CODE.finditer(clip(" ".join(text.split()), width))]
    return re.sub(r"^(?:[+=-]|\d+[.)](?= |$)|:)", lambda match: f"{match[0][:-1]}\\{match[0][-1]}", " ".join(words))


def _findings(report: Report, package: PackageReport, view: View) -> list[str]:
    through = f" (through {', '.join(map(code, package.via[:5]))})" if package.via else ""
    lines = ["", f"### {code(title_of(package))}{through}", ""]
    lines += [f"- Not scanned: {prose(package.not_scanned)}"] if package.not_scanned else []
    lines += [f"- **Fails:** {prose(failure)}" for failure in package.failures]
    lines += [line for change in changes_of(package, view.show_all) if _is_open(change) for line in _change(change)]
    groups = hazards_of(report, package, view.show_all)
    lines += [line for group in groups if not group.is_minor for line in _hazards(group)]
    return lines + [f"- {prose(note)}" for note in package.notes]


def _is_open(change: Change) -> bool:
    """A reviewer must see these without unfolding anything."""
    return change.needs_action or change.status == "accepted"


def _change(change: Change) -> Iterator[str]:
    old, new = map(code, contrast(*change.sides, 200))
    name, *others = change.names
    where = f" ({code(place(change.location))})" if change.location else ""
    title, when = f"- **{change.status.capitalize()}:** {code(name)}", f"in {code(change.release)}{where}"
    if len(old + new) <= 80:
        yield f"{title} went from {old} to {new} {when}"
    else:
        yield from (f"{title} {when}", f"  - Was {old}", f"  - Now {new}")
    if change.drift.reason:
        yield f"  - {prose(change.drift.reason)}"
    if change.needs_action:
        yield from _usages(change.usages)
    if others:
        yield f"  - Also {', '.join(map(code, others[:10]))}" + f" and {len(others) - 10} more" * (len(others) > 10)
    if change.quote:
        yield f"  - Changelog: “{prose(change.quote, 300)}”"


def _hazards(group: HazardGroup) -> Iterator[str]:
    first = group.first
    yield f"- **{'Fails' if group.fails else 'Advisory' if first.advisory else 'Hazard'}:** {code(first.rule)}"
    for hazard in group.hazards[:5]:
        evidence = f" ({code(place(hazard.evidence[0]))})" if hazard.evidence else ""
        yield f"  - {prose(hazard.message)}{evidence}"
    if len(group.hazards) > 5:
        yield f"  - and {len(group.hazards) - 5} more like these"
    yield from _usages(group.usages)
    if first.advice:
        yield f"  - Fix: {prose(first.advice)}"


def _usages(usages: list[Usage], most: int = 10) -> Iterator[str]:
    yield from (f"  - {code(place(usage))} {prose(usage_in_words(usage))}" for usage in usages[:most])
    if len(usages) > most:
        yield f"  - and {count(len(usages) - most, 'more call')}"


def _details(report: Report, package: PackageReport, view: View) -> Iterator[str]:
    folded = [change for change in changes_of(package, view.show_all) if not _is_open(change)]
    for cleared, outcome in ((True, "cannot reach the project"), (False, "cannot fail the gate")):
        if changes := [change for change in folded if change.is_judged == cleared]:
            summary = f"{count(len(changes), 'change')} that {outcome}"
            yield _fold(summary, [line for change in changes for line in _change(change)])
    if minor := [group for group in hazards_of(report, package, view.show_all) if group.is_minor]:
        yield _fold(count(len(minor), "advisory hazard"), [line for group in minor for line in _hazards(group)])
    matrix = Matrix(package, fold=not view.show_all)
    if rows := [row for row in matrix.rows if view.show_all or is_of_interest(row)]:
        columns = matrix.columns(rows, _MOST_COLUMNS)
        header = [code(span(matrix.versions[column.first], matrix.versions[column.last])) for column in columns]
        lines = zip(rows, matrix.cells(rows, columns), strict=True)
        body = [_table_row([_label(row), *(text for cell in cells for text in _texts(cell))]) for row, cells in lines]
        ruler = _table_row(["---"] * (len(columns) + 1))
        yield _fold(f"The matrix: {count(len(rows), 'row')}", [_table_row(["Fact", *header]), ruler, *body])


def _label(row: Row) -> str:
    return code(name_of(row.fact)) + f" and {len(row.facts) - 1} more" * (len(row.facts) > 1)


def _texts(cell: Cell) -> list[str]:
    """One for each column that it covers."""
    finding = cell.finding
    value = (loop_in_words(finding) or code(finding.value, 60)) if finding else "not read" if cell.unread else "absent"
    first = f"**\\{MARKS[cell.status]}** {cell.change or value}" if cell.status else value
    return [first, *["=" if finding else value] * (cell.end - cell.start - 1)]


def _table_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _fold(summary: str, lines: Sequence[str]) -> str:
    return "\n".join(["", f"<details><summary>{summary}</summary>", "", *_within(lines, _FOLD_LIMIT), "", "</details>"])


def _within(lines: Sequence[str], room: int) -> list[str]:
    for index, line in enumerate(lines):
        room -= _size([line])
        if room < 100:
            return [*lines[:index], "", f"_Cut to fit a comment: {count(len(lines) - index, 'more line')}._"]
    return list(lines)


def _size(lines: Iterable[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)
