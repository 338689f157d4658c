"""Workflow commands, which GitHub turns into annotations on the user's lines."""

from bundlescan.model.report import Report
from bundlescan.report import View
from bundlescan.report.alerts import Alert, alerts_of
from bundlescan.report.digest import verdict
from bundlescan.report.text import clip
from bundlescan.report.wording import place

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_LONGEST = 2000


def render(report: Report, view: View) -> str:
    lines = [_annotation(alert) for alert in alerts_of(report, view.show_all)]
    lines += [f"::notice title=bundlescan::{_data(note)}" for note in report.notes]
    lines.append("bundlescan {}: {}".format(*verdict(report)))
    return "".join(f"{line}\n" for line in lines)


def _annotation(alert: Alert) -> str:
    title = f"title={_property(alert.title)}"
    message = f"{alert.message} Fix: {alert.advice}" if alert.advice else alert.message
    if not alert.in_project:  # the repository has no such file to annotate
        where = "" if alert.rule == "gap" else f" ({place(alert.location)})"
        return f"::{_COMMANDS[alert.level]} {title}::{_data(message + where)}"
    where = f"file={_property(alert.location.file)},line={alert.location.line}"
    return f"::{_COMMANDS[alert.level]} {where},{title}::{_data(message)}"


def _data(text: str) -> str:
    return clip(text, _LONGEST).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
