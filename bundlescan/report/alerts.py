"""The report as a flat list of findings with places, which is what CI annotations and SARIF take."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from bundlescan.model.facts import Location
from bundlescan.model.report import Hazard, PackageReport, Report, Usage
from bundlescan.report.digest import Change, changes_of, hazards_of, is_of_project
from bundlescan.report.text import contrast, some
from bundlescan.report.wording import gap_in_words, title_of

Level = Literal["error", "warning", "note"]
LEVELS: tuple[Level, ...] = ("error", "warning", "note")
_ACCEPT = "Set the option to the value that you rely on, or record the change with `bundlescan accept`."
RULES = {
    "default-drift": ("A default changed between two versions of a package.", _ACCEPT),
    "loop-drift": ("The condition or the cap of an agent loop changed between two versions of a package.", _ACCEPT),
    "history-drift": ("What an agent loop passes to the next model call changed between two versions.", _ACCEPT),
    "package-failure": ("A locked package fails the gate by itself.", "Find out why before you install it."),
    "gap": ("Something had to be fetched, verified or read and was not.", "Fix the cause, or skip the package."),
}
"""The description and advice of each kind of alert that is no hazard."""


class Alert(Struct):
    level: Level
    rule: str
    title: str
    message: str
    location: Location
    identity: tuple[str, ...]
    """What stays the same from run to run."""
    advice: str = ""
    in_project: bool = False
    """The location is in the user's repository, and not in a package."""


def alerts_of(report: Report, show_all: bool) -> list[Alert]:
    """Worst first, since GitHub shows only the first few."""
    alerts = [alert for package in report.packages for alert in _Alerts(report, package).all(show_all)]
    return sorted(alerts, key=lambda alert: LEVELS.index(alert.level))


class _Alerts:
    def __init__(self, report: Report, package: PackageReport) -> None:
        self.report, self.package = report, package
        self.in_project = is_of_project(report)
        self.home = package.locked_at or Location("package.json", 1)

    def all(self, show_all: bool) -> Iterator[Alert]:
        package = self.package
        for failure in package.failures:
            yield self._general("error", "package-failure", f"{title_of(package)}: {failure}")
        for change in changes_of(package, show_all):
            if change.needs_action or show_all:
                yield from self._of_change(change)
        for group in hazards_of(self.report, package, show_all):
            for hazard in group.hazards:
                yield from self._of_hazard(hazard)
        for gap in package.gaps:
            yield self._general("warning", "gap", f"Not read: {gap_in_words(package, gap)}")

    def _general(self, level: Level, rule: str, message: str) -> Alert:
        return Alert(level, rule, self.package.name, message, self.home, (message,), in_project=self.in_project)

    def _of_change(self, change: Change) -> Iterator[Alert]:
        old, new = contrast(*change.sides, 160)
        names = dict(zip((fact.id for fact in change.facts), change.names, strict=True))
        called: list[tuple[str, Usage | None]] = [
            (drift.fact, usage) for drift in change.drifts for usage in drift.usages if usage.relies
        ]
        for fact, usage in called or [(change.drift.fact, None)]:
            subject = names[fact] if usage else some(change.names, 3)
            message = f"{subject} changed from {old} to {new} in {self.package.name}@{change.release}"
            yield Alert(
                "error" if change.drift.fails else "warning" if change.needs_action else "note",
                f"{change.facts[0].kind}-drift",
                f"{title_of(self.package)}: {names[fact]}",
                f"{message}: {change.drift.reason}.{_reliance(usage)}",
                self._place(usage, change.location),
                (self.package.name, fact, *change.sides),
                in_project=self.in_project,
            )

    def _of_hazard(self, hazard: Hazard) -> Iterator[Alert]:
        relying: list[Usage | None] = [usage for usage in hazard.usages if usage.relies]
        for usage in relying or [None]:
            yield Alert(
                "error" if hazard.fails else "note" if hazard.advisory else "warning",
                hazard.rule,
                f"{self.package.name}@{hazard.last}: {hazard.rule}",
                hazard.message + _reliance(usage),
                self._place(usage, next(iter(hazard.evidence), None)),
                (self.package.name, *hazard.facts),
                hazard.advice,
                self.in_project,
            )

    def _place(self, usage: Usage | None, in_package: Location | None) -> Location:
        if usage:
            return Location(usage.file, usage.line)
        return self.home if self.in_project or in_package is None else in_package


def _reliance(usage: Usage | None) -> str:
    if usage is None:
        return ""
    return f" This call relies on it: {usage.note}." if usage.note else " This call relies on it."
