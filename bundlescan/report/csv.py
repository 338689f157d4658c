"""One table for spreadsheets: the verdict, then a row for each change, hazard, call, gap and run of a fact."""

import csv
import io
import re
from collections.abc import Iterator

from bundlescan.model.facts import Location
from bundlescan.model.report import Drift, Edit, Fact, Passage, Report, Usage
from bundlescan.model.verdict import Judged
from bundlescan.report import View
from bundlescan.report.digest import Digest
from bundlescan.report.digest.changes import ShownChange
from bundlescan.report.digest.hazards import HazardGroup
from bundlescan.report.digest.package import PackageDigest
from bundlescan.report.marking import plain
from bundlescan.report.text import printable
from bundlescan.report.wording import loop_in_words

COLUMNS = (
    *("package", "record", "fact", "rule", "from", "to", "value", "old", "new", "fails", "file", "line", "note"),
    *("level", "verdict", "next_step", "accept"),
)
type CsvRow = dict[str, object]
_FORMULA = re.compile(r"\s*(?:[=+@\uff1d\uff0b\uff0d\uff20]|-(?!\d+(?:\.\d+)?$)|::)")


def render(report: Report, view: View) -> str:
    digest, out = Digest(report, view.show_all), io.StringIO()
    rows: list[CsvRow] = [{"record": "verdict", "value": digest.verdict.word, "note": digest.verdict.summary}]
    for package in sorted(digest.packages, key=lambda package: not package.report.fails):
        rows += ({"package": package.report.name, **row} for row in _rows(package, view.show_all))
    rows += ({"record": "note", "note": note} for note in report.notes)
    writer = csv.DictWriter(out, COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    return out.getvalue()


def _rows(package: PackageDigest, show_all: bool) -> Iterator[CsvRow]:
    report = package.report
    if upgrade := report.upgrade:
        note = package.upgrade_row and package.upgrade_row.in_the_way
        yield {"record": "upgrade", "from": upgrade.locked, "to": upgrade.safe, "value": upgrade.latest, "note": note}
    for failure in report.failures:
        yield {"record": "failure", "fails": True, "note": failure, "level": "fail"}
    for change in package.changes:
        if show_all or not change.is_edit or change.needs_action or change.status == "accepted":
            yield from _change(change)
    for group in package.every_hazard:
        yield from _hazards(group)
    for gap in report.gaps:
        yield {"record": "gap", "from": gap.version, "to": gap.version, "file": gap.file, "note": gap.reason}
    for excused, words in zip(report.excused_gaps, package.excused_gaps, strict=True):
        where = {"from": excused.gap.version, "to": excused.gap.version, "file": excused.gap.file}
        yield {"record": "excused-gap", **where, "note": words, "verdict": excused.verdict.id}
    for call in report.unjudged:
        yield {"record": "unjudged", **_place(call), "note": call.note}
    if report.not_scanned:
        yield {"record": "not-scanned", "note": report.not_scanned}
    if package.is_unchecked:
        yield {"record": "unchecked", "note": package.notes[0]}
    for fact in report.facts:
        if fact.public or show_all:
            yield from _runs(fact)


def _runs(fact: Fact) -> Iterator[CsvRow]:
    for run in fact.runs:
        finding = run.finding
        note = loop_in_words(finding) or ("computed" if finding.computed else "")
        row = {"record": "fact", "fact": fact.id, "from": run.first, "to": run.last, "value": finding.value}
        yield {**row, **_place(*finding.locations), "note": note}


def _change(change: ShownChange) -> Iterator[CsvRow]:
    steps = {"next_step": change.advice, "accept": change.accept}
    for index, member in enumerate(change.members):
        row = {"from": member.from_version, "to": member.to_version, **_subject(member)}
        record = "edit" if change.is_edit else "drift"
        yield {**row, "record": record, **_judged(member), **_place(*_places(member)), "note": member.reason, **steps}
        for old, new, scope in change.pairs if index == 0 else ():
            if scope:
                yield {**row, "record": "row", "old": plain(old), "new": plain(new), "note": scope}
        for usage in member.usages:
            keep = change.keep_at(member, usage)
            yield {**row, **_call(member, usage), "next_step": keep and f"add {keep}"}


def _subject(item: Drift | Edit) -> CsvRow:
    if isinstance(item, Drift):
        return {"fact": item.fact, "old": item.old and item.old.value, "new": item.new and item.new.value}
    return {
        "fact": item.function,
        "rule": item.kind,
        "old": item.old and item.old.text,
        "new": item.new and item.new.text,
    }


def _places(item: Drift | Edit) -> list[Location | Passage]:
    if isinstance(item, Drift):
        return [location for side in (item.new, item.old) if side for location in side.locations]
    return [side for side in (item.new, item.old) if side]


def _hazards(group: HazardGroup) -> Iterator[CsvRow]:
    accept = group.accept
    for hazard in group.hazards:
        row: CsvRow = {"fact": " ".join(hazard.facts), "rule": hazard.rule, "from": hazard.first, "to": hazard.last}
        steps = {"next_step": hazard.advice, "accept": accept if hazard.fails else ""}
        yield {
            **row,
            "record": "hazard",
            **_judged(hazard),
            **_place(*hazard.evidence),
            "note": hazard.message,
            **steps,
        }
        yield from ({**row, **_call(hazard, usage)} for usage in hazard.usages)


def _judged(item: Judged) -> CsvRow:
    return {"fails": item.fails, "level": item.level, "verdict": item.verdict.id}


def _call(holder: Judged, usage: Usage) -> CsvRow:
    return {"record": "call", "fails": holder.fails and usage.relies, **_place(usage), "note": usage.note}


def _place(*places: Location | Usage | Passage) -> CsvRow:
    return {"file": places[0].file, "line": places[0].line} if places else {}


def _cell(value: object) -> str:
    """A leading apostrophe keeps a spreadsheet from running a formula, and a CI runner from obeying a command."""
    if isinstance(value, bool):
        return str(value).lower()
    text = printable("" if value is None else str(value))
    return f"'{text}" if _FORMULA.match(text) else text
