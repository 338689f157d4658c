"""The digest as a flat list of findings with places, which is what CI annotations and SARIF take."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from bundlescan.model.facts import Location
from bundlescan.model.report import Usage, Verdict
from bundlescan.report.digest import Digest
from bundlescan.report.digest.causes import ShownDrift
from bundlescan.report.digest.changes import CallAdvice, ShownChange
from bundlescan.report.digest.hazards import HazardGroup
from bundlescan.report.digest.package import PackageDigest
from bundlescan.report.marking import plain
from bundlescan.report.text import count, sentence, some
from bundlescan.report.wording import both_sides, name_of

type Severity = Literal["error", "warning", "note"]
_SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
_ACCEPT = "Set the option to the value that you rely on, or record the change with `bundlescan accept`."
_READ = "Read the old and the new code. If the change fails and suits you, record it with `bundlescan accept`."
RULES = {
    "default-drift": ("A default changed between two versions of a package.", _ACCEPT),
    "loop-drift": ("The condition or the cap of an agent loop changed between two versions of a package.", _ACCEPT),
    "history-drift": ("What an agent loop passes to the next model call changed between two versions.", _ACCEPT),
    "constant-edit": ("A constant in a package's code changed.", _READ),
    "request-edit": ("What a package sends to a model or a server changed.", _READ),
    "option-edit": ("How a package tests an option or passes it on changed.", _READ),
    "default-code-edit": ("A function that a package uses by default changed.", _READ),
    "loop-edit": ("Code that drives a model changed.", _READ),
    "check-edit": ("A package now raises an error where it did not, or the reverse.", _READ),
    "logic-edit": ("An old function does something else, or does it in other cases.", _READ),
    "module-edit": ("The package imports something else, or lost an export.", _READ),
    "file-edit": ("A file that the code loads changed, and cannot be compared.", _READ),
    "bundle-edit": ("A minified build changed in a way that the readable build does not account for.", _READ),
    "other-edit": ("A function that callers can reach changed.", _READ),
    "package-failure": ("A locked package fails by itself.", "Find out why before you install it."),
    "gap": ("Something had to be fetched, verified or read and was not.", "Fix the cause, or skip the package."),
    "not-covered": ("The verdict does not cover this, though it leaves the exit code alone.", "Check it by hand."),
    "upgrade": ("A dependency has a newer release.", "Upgrade as far as nothing fails."),
}
"""The description and advice of each kind of alert that is no hazard."""


class Alert(Struct):
    severity: Severity
    rule: str
    title: str
    message: str
    location: Location | None
    """In the project for a command that reads one, and else in the package."""
    identity: tuple[str, ...]
    """What stays the same from run to run."""
    verdict: Verdict | None = None
    advice: str = ""
    """The same for all alerts of its rule."""


def alerts_of(digest: Digest) -> list[Alert]:
    """Worst first, since GitHub shows only the first few."""
    alerts = [alert for package in digest.packages for alert in _Alerts(digest, package).all()]
    return sorted(alerts, key=lambda alert: _SEVERITIES.index(alert.severity))


class _Alerts:
    def __init__(self, digest: Digest, package: PackageDigest) -> None:
        self.digest, self.package, self.name = digest, package, package.report.name
        self.home = package.report.locked_at or Location("package.json", 1) if digest.report.is_of_project else None
        self.failure: Severity = "warning" if digest.report.command == "outdated" else "error"

    def all(self) -> Iterator[Alert]:
        package = self.package
        for failure in package.report.failures:
            yield self._general(self.failure, "package-failure", f"{package.title}: {failure}")
        if self.digest.show_all:
            changes = package.changes
        elif self.digest.report.command == "outdated":
            changes = package.failing[:1]
        else:
            changes = [*package.failing, *package.waived, *package.to_review]
        for change in changes:
            yield from self._of_change(change)
        for group in package.hazards:
            yield from self._of_hazards(group)
        for gap in package.gaps:
            yield self._general("warning", "gap", f"Not read: {gap}")
        yield from self._of_limits()
        if row := package.upgrade_row:
            way = (
                f"nothing fails up to {row.safe}" if row.safe != row.locked else "no newer release is known to be safe"
            )
            message = f"{row.package} is locked at {row.locked} and the latest is {row.latest}: {way}."
            yield self._general("note", "upgrade", message)

    def _of_limits(self) -> Iterator[Alert]:
        package = self.package
        if package.is_unchecked:
            yield self._general("warning", "not-covered", f"{package.title}: {package.notes[0]}")
        if package.more_to_review and self.digest.report.command != "outdated":
            more = count(package.more_to_review, "more change")
            yield self._general("note", "not-covered", f"{package.title}: {more} to review. --all lists them.")
        for gap in package.excused_gaps:
            yield self._general("note", "not-covered", f"Not read: {gap}")
        for call in package.report.unjudged:
            message = f"This call to {self.name} could not be judged: {call.note}"
            yield Alert("note", "not-covered", self.name, message, self._place(call, None), (self.name, call.note))

    def _general(self, severity: Severity, rule: str, message: str) -> Alert:
        return Alert(severity, rule, self.name, message, self.home, (message,))

    def _of_change(self, change: ShownChange) -> Iterator[Alert]:
        severity: Severity = self.failure if change.lead.fails else "warning" if change.needs_action else "note"
        values = "; ".join(
            f"{scope}{': ' * bool(scope)}{plain(old)} -> {plain(new)}"
            for old, new, scope in (each.bracketed().fitted(400) for each in change.pairs[:3])
        )
        values += f"; and {count(len(change.pairs) - 3, 'more row')}" * (len(change.pairs) > 3)
        calls: list[CallAdvice | None] = [call for call in change.calls if call.usage.relies]
        for call in calls or [None]:
            name, identity = _subject(change, call)
            parts = [
                f"{name} in {self.name}: {values}.",
                sentence(f"{change.why} ({change.where})" if change.where else change.why),
                f"{change.reaches_heading} {some(change.reaches, 3)}." if change.reaches and not call else "",
                call and call.sentence,
                change.advice and sentence(change.advice),
                change.accept and f"To accept it: {change.accept}",
            ]
            title = f"{self.package.title}: {name}"
            location = self._place(call and call.usage, change.location)
            message = " ".join(filter(None, parts))
            yield Alert(severity, change.kind, title, message, location, (self.name, *identity), change.lead.verdict)

    def _of_hazards(self, group: HazardGroup) -> Iterator[Alert]:
        for hazard in group.hazards:
            severity: Severity = (
                self.failure if hazard.fails else "note" if hazard.advisory or hazard.accepted else "warning"
            )
            relying: list[Usage | None] = [usage for usage in hazard.usages if usage.relies]
            for usage in relying or [None]:
                parts = [
                    hazard.message,
                    CallAdvice(usage).sentence if usage else "",
                    hazard.advice and f"Fix: {hazard.advice}",
                    f"To accept it: {group.accept}" if hazard.fails and group.accept else "",
                ]
                yield Alert(
                    severity,
                    hazard.rule,
                    f"{self.name}@{hazard.last}: {hazard.rule}",
                    " ".join(filter(None, parts)),
                    self._place(usage, next(iter(hazard.evidence), None)),
                    (self.name, *hazard.facts),
                    hazard.verdict,
                    hazard.advice,
                )

    def _place(self, usage: Usage | None, in_package: Location | None) -> Location | None:
        return Location(usage.file, usage.line) if usage else self.home or in_package


def _subject(change: ShownChange, call: CallAdvice | None) -> tuple[str, tuple[str, ...]]:
    """The name by which this call meets the change, and what tells its alert from all others."""
    if not isinstance(change, ShownDrift):
        return change.name, (change.name, *map(plain, change.pairs[0][:2]))
    index = call.member if call else 0
    drift = change.drifts[index]
    return name_of(change.facts[index]), (drift.fact, *both_sides(drift.old, drift.new))
