"""Workflow commands, which GitHub turns into annotations on the user's lines."""

from bundlescan.model.report import Report
from bundlescan.report import View
from bundlescan.report.alerts import Alert, alerts_of
from bundlescan.report.digest import Digest
from bundlescan.report.text import clip
from bundlescan.report.wording import place

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_LONGEST = 4000


def render(report: Report, view: View) -> str:
    digest = Digest(report, view.show_all)
    lines = [f"bundlescan {digest.verdict.word}: {clip(line, 300)}" for line in digest.headlines]
    lines += [_annotation(alert, report.is_of_project) for alert in alerts_of(digest)]
    lines += [f"::notice title=bundlescan::{_data(note)}" for note in report.notes]
    lines.append(f"bundlescan {clip(str(digest.verdict), _LONGEST)}")
    return "".join(f"{line}\n" for line in lines)


def _annotation(alert: Alert, in_project: bool) -> str:
    title = f"{alert.title} [{alert.verdict.level}: {alert.verdict.id}]" if alert.verdict else alert.title
    where = ""
    if alert.location and in_project:
        where = f"file={_property(alert.location.file)},line={alert.location.line},"
    elif alert.location:  # the repository has no such file to annotate
        title += f" at {place(alert.location)}"
    return f"::{_COMMANDS[alert.severity]} {where}title={_property(title)}::{_data(alert.message)}"


def _data(text: str) -> str:
    return clip(text, _LONGEST).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
