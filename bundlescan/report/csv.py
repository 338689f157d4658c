"""One table for spreadsheets: a row for each run of a fact, change, hazard, call and gap."""

import csv
import io
import re
from collections.abc import Iterator

from bundlescan.model.facts import Location
from bundlescan.model.report import Drift, Fact, Hazard, PackageReport, Report, Usage
from bundlescan.report import View
from bundlescan.report.text import printable
from bundlescan.report.wording import loop_in_words

COLUMNS = ("package", "record", "fact", "rule", "from", "to", "value", "old", "new", "fails", "file", "line", "note")
Row = dict[str, object]
_FORMULA = re.compile(r"\s*(?:[=+@\uff1d\uff0b\uff0d\uff20]|-(?!\d+(?:\.\d+)?$)|::)")


def render(report: Report, view: View) -> str:
    out = io.StringIO()
    writer = csv.DictWriter(out, COLUMNS, lineterminator="\n", quoting=csv.QUOTE_MINIMAL)
    writer.writeheader()
    for package in report.packages:
        for row in _rows(package, view.show_all):
            writer.writerow({key: _cell(value) for key, value in {"package": package.name, **row}.items()})
    writer.writerows({"record": "note", "note": _cell(note)} for note in report.notes)
    return out.getvalue()


def _rows(package: PackageReport, show_all: bool) -> Iterator[Row]:
    shown = {fact.id: fact for fact in package.facts if fact.public or show_all}
    for fact in shown.values():
        yield from _runs(fact)
    for drift in package.drift:
        if drift.fact in shown or drift.fails:
            yield from _drift(drift)
    for hazard in package.hazards:
        yield from _hazard(hazard)
    for gap in package.gaps:
        yield {"record": "gap", "from": gap.version, "to": gap.version, "file": gap.file, "note": gap.reason}
    for failure in package.failures:
        yield {"record": "failure", "fails": True, "note": failure}
    if package.not_scanned:
        yield {"record": "not-scanned", "note": package.not_scanned}


def _runs(fact: Fact) -> Iterator[Row]:
    for run in fact.runs:
        finding = run.finding
        note = loop_in_words(finding) or ("computed" if finding.computed else "")
        row = {"record": "fact", "fact": fact.id, "from": run.first, "to": run.last, "value": finding.value}
        yield {**row, **_place(*finding.locations), "note": note}


def _drift(drift: Drift) -> Iterator[Row]:
    old, new = (side.value if side else None for side in (drift.old, drift.new))
    row = {"fact": drift.fact, "from": drift.from_version, "to": drift.to_version, "old": old, "new": new}
    locations = [location for side in (drift.new, drift.old) if side for location in side.locations]
    yield {**row, "record": "drift", "fails": drift.fails, **_place(*locations), "note": drift.reason}
    yield from _calls({**row}, drift)


def _hazard(hazard: Hazard) -> Iterator[Row]:
    row: Row = {"fact": " ".join(hazard.facts), "rule": hazard.rule, "from": hazard.first, "to": hazard.last}
    yield {**row, "record": "hazard", "fails": hazard.fails, **_place(*hazard.evidence), "note": hazard.message}
    yield from _calls(row, hazard)


def _calls(row: Row, holder: Drift | Hazard) -> Iterator[Row]:
    for usage in holder.usages:
        yield {**row, "record": "call", "fails": holder.fails and usage.relies, **_place(usage), "note": usage.note}


def _place(*places: Location | Usage) -> Row:
    return {"file": places[0].file, "line": places[0].line} if places else {}


def _cell(value: object) -> str:
    """A leading apostrophe keeps a spreadsheet from running a formula, and a CI runner from obeying a command."""
    if isinstance(value, bool):
        return str(value).lower()
    text = printable("" if value is None else str(value))
    return f"'{text}" if _FORMULA.match(text) else text
