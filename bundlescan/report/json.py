"""The JSON document. schema.json describes it; keys are added over time, and never renamed or removed."""

import json

import msgspec

from bundlescan import __version__
from bundlescan.model.facts import Finding, Location
from bundlescan.model.report import Drift, Edit, ExcusedGap, Fact, Hazard, PackageReport, Report, Run, Usage
from bundlescan.model.verdict import Judged
from bundlescan.report import View
from bundlescan.report.digest import Digest
from bundlescan.report.text import defuse_log_commands

type JsonObject = dict[str, object]


def render(report: Report, view: View) -> str:
    return dump(
        {
            "schema": 1,
            "tool": {"name": "bundlescan", "version": __version__},
            "command": report.command,
            "exit_code": report.exit_code,
            "summary": str(Digest(report).verdict),
            "packages": [
                _package(p) | (_explanation(p) if report.command == "explain" else {}) for p in report.packages
            ],
            **_present(project=report.project, accept_options=report.accept_options),
            **_present(added=report.added, removed=report.removed, skipped=report.skipped, notes=report.notes),
        }
    )


def dump(document: JsonObject) -> str:
    """ASCII only, so that no control or bidi character reaches a terminal. msgspec indents far faster than json."""
    try:
        text = msgspec.json.format(json.dumps(document), indent=2)
    except msgspec.DecodeError:  # a lone surrogate, as in a file name that is not UTF-8
        text = json.dumps(document, indent=2)
    return defuse_log_commands(text) + "\n"


def _package(package: PackageReport) -> JsonObject:
    return {
        "name": package.name,
        "versions": package.versions,
        "fails": package.fails,
        "gaps": [msgspec.structs.asdict(gap) for gap in package.gaps],
        "facts": [_fact(fact) for fact in package.facts],
        "drift": [_drift(drift) for drift in package.drift],
        "edits": [_edit(edit) for edit in package.edits],
        "changed_functions": package.changed_functions,
        "hazards": [_hazard(hazard) for hazard in package.hazards],
        **_present(
            excused_gaps=[_excused_gap(each) for each in package.excused_gaps],
            not_scanned=package.not_scanned,
            unread_tool=package.unread_tool,
            unjudged=_usages(package.unjudged),
            upgrade=package.upgrade and msgspec.structs.asdict(package.upgrade),
            failures=package.failures,
            via=package.via,
            notes=package.notes,
            locked_at=package.locked_at and _place(package.locked_at),
        ),
    }


def _explanation(package: PackageReport) -> JsonObject:
    return _present(
        mentions=[
            {"owner": m.owner, "option": m.option, "text": m.text, "stated": m.stated, **_place(m.location)}
            for m in package.mentions
        ],
        passings=[
            {"callee": p.callee, "option": p.option, "value": p.value, **_place(p.location)} for p in package.passings
        ],
        excerpts=[
            {"version": e.version, **_place(e.location), "first_line": e.first_line, "lines": e.lines}
            for e in package.excerpts
        ],
    )


def _fact(fact: Fact) -> JsonObject:
    return {
        "id": fact.id,
        "kind": fact.kind,
        "public": fact.public,
        "owner": fact.owner,
        "aliases": fact.aliases,
        "option": fact.option,
        "subpath": fact.subpath,
        "topic": fact.topic,
        "runs": [_run(run) for run in fact.runs],
    }


def _run(run: Run) -> JsonObject:
    finding = run.finding
    return {
        "from": run.first,
        "to": run.last,
        "value": finding.value,
        "locations": [_place(location) for location in finding.locations],
        **_loop(finding),
        **_present(
            computed=finding.computed,
            meaning=finding.meaning,
            spellings=finding.spellings,
            needs=finding.needs,
            borrowed_from=finding.borrowed_from,
            via=finding.via,
            rule=finding.rule,
            rows=_rows(finding),
            variants=[{"value": variant.value, **_place(variant.location)} for variant in finding.variants],
        ),
    }


def _rows(finding: Finding) -> list[JsonObject]:
    return [{"condition": row.condition, "value": row.value} for row in finding.rows]


def _loop(finding: Finding) -> JsonObject:
    if (loop := finding.loop) is None:
        return {}
    flags = _present(exact_count=loop.exact_count, tools_run_on_last_step=loop.tools_run_on_last_step)
    return {"max_calls": msgspec.structs.asdict(loop.max_calls), **flags}


def _drift(drift: Drift) -> JsonObject:
    return {
        "fact": drift.fact,
        "from": drift.from_version,
        "to": drift.to_version,
        "old": drift.old.value if drift.old else None,
        "new": drift.new.value if drift.new else None,
        **_judged(drift),
        **_present(rows=[{"condition": row.condition, "old": row.old, "new": row.new} for row in drift.rows]),
        **_present(cause=drift.cause, introduced_in=drift.introduced_in, changelog=drift.changelog),
    }


def _edit(edit: Edit) -> JsonObject:
    return {
        "from": edit.from_version,
        "to": edit.to_version,
        "kind": edit.kind,
        "function": edit.function,
        "reaches": edit.reaches,
        "old": edit.old and msgspec.structs.asdict(edit.old),
        "new": edit.new and msgspec.structs.asdict(edit.new),
        **_judged(edit),
        **_present(introduced_in=edit.introduced_in, changelog=edit.changelog),
    }


def _judged(item: Judged) -> JsonObject:
    return {
        "level": item.level,
        "verdict": item.verdict.id,
        "fails": item.fails,
        "reason": item.reason,
        "usages": _usages(item.usages),
        **_present(
            accepted=item.accepted,
            cleared=item.cleared,
            waived=item.waived,
            next_step=item.next_step and _present(**msgspec.structs.asdict(item.next_step)),
        ),
    }


def _excused_gap(excused: ExcusedGap) -> JsonObject:
    return {**msgspec.structs.asdict(excused.gap), "verdict": excused.verdict.id, "excuse": excused.verdict.reason}


def _hazard(hazard: Hazard) -> JsonObject:
    return {
        "rule": hazard.rule,
        "facts": hazard.facts,
        "from": hazard.first,
        "to": hazard.last,
        "message": hazard.message,
        "advice": hazard.advice,
        "severity": hazard.severity,
        "advisory": hazard.advisory,
        "evidence": [_place(location) for location in hazard.evidence],
        **_judged(hazard),
    }


def _usages(usages: list[Usage]) -> list[JsonObject]:
    return [
        {
            **_place(usage),
            "relies": usage.relies,
            "checked": usage.checked,
            **_present(note=usage.note, through=usage.through),
        }
        for usage in usages
    ]


def _place(location: Location | Usage) -> JsonObject:
    return {"file": location.file, "line": location.line}


def _present(**fields: object) -> JsonObject:
    """Optional keys are left out when empty or false."""
    return {key: value for key, value in fields.items() if value}
