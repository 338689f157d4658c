"""SARIF 2.1.0, for code scanning."""

from collections import Counter
from hashlib import sha256
from urllib.parse import quote

from bundlescan import __version__
from bundlescan.model.facts import Location
from bundlescan.model.report import Report
from bundlescan.report import View
from bundlescan.report.alerts import RULES, Alert, alerts_of
from bundlescan.report.digest import Digest
from bundlescan.report.json import JsonObject, dump
from bundlescan.report.text import clip

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LONGEST = 4000
_FINGERPRINT_KEYS = ("primaryLocationLineHash", "bundlescan/v1")


def render(report: Report, view: View) -> str:
    digest = Digest(report, view.show_all)
    alerts = alerts_of(digest)
    rules = {alert.rule: _rule(alert) for alert in alerts}
    index = {rule: number for number, rule in enumerate(rules)}
    seen: Counter[str] = Counter()
    results = [_result(alert, index[alert.rule], seen) for alert in alerts]
    problems = [{"level": "error", "message": _message(alert.message)} for alert in alerts if alert.rule == "gap"]
    notes = [{"level": "note", "message": _message(note)} for note in report.notes]
    invocation = {
        "executionSuccessful": not problems,
        "exitCode": report.exit_code,
        "exitCodeDescription": clip(str(digest.verdict), _LONGEST),
        "toolExecutionNotifications": problems + notes,
    }
    driver = {"name": "bundlescan", "version": __version__, "rules": list(rules.values())}
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    return dump({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(alert: Alert) -> JsonObject:
    description, advice = RULES.get(alert.rule) or (f"Hazard: {alert.rule.replace('-', ' ')}.", alert.advice)
    return {"id": alert.rule, "shortDescription": _message(description), "help": _message(advice or description)}


def _result(alert: Alert, rule_index: int, seen: Counter[str]) -> JsonObject:
    """The fingerprint leaves the line out, so that an alert survives edits above it.

    GitHub's code scanning reads it under the key `primaryLocationLineHash` only.
    """
    location = alert.location or Location("package.json", 1)
    fingerprint = sha256(ascii((alert.rule, *alert.identity, location.file)).encode()).hexdigest()[:32]
    seen[fingerprint] += 1
    place = {
        "artifactLocation": {"uri": quote(location.file, errors="replace")},
        "region": {"startLine": max(location.line, 1)},
    }
    return {
        "ruleId": alert.rule,
        "ruleIndex": rule_index,
        "level": alert.severity,
        "message": _message(alert.message),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": dict.fromkeys(_FINGERPRINT_KEYS, f"{fingerprint}:{seen[fingerprint]}"),
        **({"properties": {"level": alert.verdict.level, "verdict": alert.verdict.id}} if alert.verdict else {}),
    }


def _message(text: str) -> JsonObject:
    """In SARIF, even plain text has links in brackets and placeholders in braces."""
    escapes = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})
    return {"text": clip(text, _LONGEST).translate(escapes)}
