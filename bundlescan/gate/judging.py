"""Compares the releases of each bump, and leaves of each change what the project can reach."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from msgspec import Struct

from bundlescan import pipeline
from bundlescan.errors import UnavailableError
from bundlescan.gate.bumps import LockedBump
from bundlescan.gate.installed import Installed
from bundlescan.gate.pins import pin
from bundlescan.gate.project import Project
from bundlescan.gate.scope import Scopes
from bundlescan.gate.surface import EntryPoints
from bundlescan.inputs.lockfiles import Lockfile
from bundlescan.model.report import Drift, Edit, ExcusedGap, Hazard, PackageReport
from bundlescan.model.verdict import Usage, Verdict
from bundlescan.modules.sources import ANY_SUBPATH, is_data
from bundlescan.policy import reach
from bundlescan.policy.reach import Certainty, Touch
from bundlescan.runtime.threads import in_parallel
lazy from bundlescan.gate.contacts import Contacts
lazy from bundlescan.gate.reach import BumpReach

LARGEST_TOOL = 200_000
"""A test library or a tool with more bytes of JavaScript than this is compared only when its changes can fail."""
HUGE = 8_000_000
"""Bytes of JavaScript. To find the ways through such a package takes about as long as to analyse it."""
_ENUM_MEMBER = re.compile(r"([A-Z][a-z]+){2,}")
"""`ErrorCode.RequestTimeout` is a code, and no timeout."""
type ReportItem = Drift | Edit | Hazard


class _Answer(Struct):
    verdict: Verdict
    usages: list[Usage]


class Judge:
    def __init__(self, project: Project, bumps: Sequence[LockedBump] = ()) -> None:
        """Other packages count as callers only of the `bumps` that are given here."""
        self._project, self._scanner = project, project.scanner
        self._installed = Installed(project.scanner, project.config)
        self.scopes = Scopes(project, self._installed, bumps)

    def compare(self, bumps: Sequence[LockedBump], before: Lockfile) -> list[PackageReport]:
        """One report for each bump, with the levels that hold for any caller."""
        config, scopes = self._project.config, [*map(self.scopes.of_bump, bumps)]
        is_read = in_parallel(lambda each: self._is_worth_reading(*each), [*zip(bumps, scopes, strict=True)])
        wanted = [
            pipeline.Bump(
                pin(bump.old, before, config),
                pin(bump.new, self._project.lockfile, config),
                self._imported(bump),
                follows=scope == "production" or "review" in self._scanner.settings.fail_on,
            )
            for bump, scope, reads in zip(bumps, scopes, is_read, strict=True)
            if reads
        ]
        compared = iter(self._scanner.bumps(wanted))
        return [
            next(compared) if reads else _unread(bump, scope)
            for bump, scope, reads in zip(bumps, scopes, is_read, strict=True)
        ]

    def apply_reach(self, report: PackageReport, bump: LockedBump) -> None:
        changes = [each for each in report.judged if each.level != "quiet"]
        if (scope := self.scopes.of_bump(bump)) != "production":
            report.excused_gaps += [ExcusedGap(gap, reach.gap_by_scope(scope)) for gap in report.gaps]
            report.gaps = []
        is_imported = bool(self._project.importers(bump.new.name, bump.workspaces))
        followed = []
        for change in changes:
            if not self._project.has_source and scope == "production":
                change.reach = reach.without_source(
                    bool(bump.workspaces), _is_weighty(change, report), type(change) is Edit
                )
            elif scope != "production" and not is_imported:
                change.reach = reach.by_scope(scope)
            elif not is_imported and (type(change) is Edit or reach.is_changed_code(change.own)):
                change.reach = reach.TRANSITIVE_EDIT()
            elif is_imported or change.fails or change.level == "fail":
                followed.append(change)
        for change, answer in zip(followed, self._answers(report, bump, followed), strict=True):
            change.reach, change.usages = answer.verdict, answer.usages

    def _is_worth_reading(self, bump: LockedBump, scope: reach.LoadedBy) -> bool:
        if "review" in self._scanner.settings.fail_on:
            return True
        if scope == "production":
            return bool(bump.workspaces or bump.new.dependencies) or not self._scanner.rules.means(
                "native-build", bump.new.name
            )
        with suppress(UnavailableError):  # The comparison then reports the gap.
            return bool(bump.workspaces) and self._installed.summary(bump.new).size <= LARGEST_TOOL
        return True

    def _imported(self, bump: LockedBump) -> frozenset[tuple[str, str]] | None:
        """The exports that are known to be imported. A large package is searched for defaults and loops only there."""
        project, name = self._project, bump.new.name
        subpaths = {subpath for some in self.scopes.loaders(bump).values() for subpath in some}
        subpaths |= {"."} if project.may_load_by_name(name) else set()
        own = project.imported(name, bump.workspaces) if project.importers(name, bump.workspaces) else set()
        found = own | {(subpath, "*") for subpath in subpaths - {ANY_SUBPATH}}
        if project.unreadable or ANY_SUBPATH in project.subpaths(name, bump.workspaces):
            return None
        return frozenset(each for each in found if not is_data(each[0])) or None

    def _answers(self, report: PackageReport, bump: LockedBump, changes: list[ReportItem]) -> list[_Answer]:
        if not changes:
            return []
        work = _Following(report, bump, self._project, self._installed, self.scopes)
        label = repr((bump, [(_name(change), change.own, change.fails) for change in changes]))
        return self._project.remember(
            label, list[_Answer], lambda: work.answers(changes), lambda: work.contacts.is_complete
        )


class _Following:
    def __init__(
        self,
        report: PackageReport,
        bump: LockedBump,
        project: Project,
        installed: Installed,
        scopes: Scopes,
    ) -> None:
        self._report, self._bump, self._project = report, bump, project
        self._installed, self._scopes = installed, scopes

    def answers(self, changes: list[ReportItem]) -> list[_Answer]:
        """Inside a huge package, only what decides the exit code is followed."""
        if not self._is_huge():
            return [*map(self.answer, changes)]
        plain = [self._answer_from(change, self._reach.plain_calls(change)) for change in changes]
        failing = {
            change.cause: answer.verdict
            for change, answer in zip(changes, plain, strict=True)
            if isinstance(change, Drift) and change.fails and answer.verdict.level == "fail"
        }
        found = []
        for change, answer in zip(changes, plain, strict=True):
            if answer.verdict.level == "fail":
                found.append(answer)
            elif isinstance(change, Drift) and change.cause in failing:
                found.append(_Answer(failing[change.cause], []))
            elif change.fails or change.level == "fail":
                found.append(self.answer(change))
            else:
                found.append(_Answer(reach.NOT_FOLLOWED(), []))
        return found

    def _is_huge(self) -> bool:
        try:
            return self._installed.summary(self._bump.new).size > HUGE
        except UnavailableError:
            return False

    def answer(self, change: ReportItem) -> _Answer:
        failing = Certainty.POSSIBLE if _is_weighty(change, self._report) else Certainty.SURE
        enough = Certainty.UNLIKELY if change.level == "review" else failing
        return self._answer_from(change, self._reach.touches(change, enough))

    def _answer_from(self, change: ReportItem, touches: list[Touch]) -> _Answer:
        is_weighty, is_unproven = _is_weighty(change, self._report), reach.is_unproven(change.own)
        return _Answer(reach.by_touches(touches, is_weighty=is_weighty, is_unproven=is_unproven), usages(touches))

    @cached_property
    def contacts(self) -> Contacts:
        return Contacts(self._bump, self._surface, self._project, self._installed, self._scopes)

    @cached_property
    def _surface(self) -> EntryPoints:
        return EntryPoints(self._project.scanner.facts_behind(self._report))

    @cached_property
    def _reach(self) -> BumpReach:
        rules = self._project.scanner.rules
        return BumpReach(self._report, self._bump, self.contacts, self._surface, self._installed, rules)


def usages(touches: Sequence[Touch]) -> list[Usage]:
    """One for each line, by its surest touch. Production code comes first."""
    ranked = sorted(touches, key=lambda touch: touch.way)
    by_line = {(not each.in_production, each.usage.file, each.usage.line): each.usage for each in ranked if each.usage}
    return [by_line[line] for line in sorted(by_line)]


def _is_weighty(change: ReportItem, report: PackageReport) -> bool:
    if isinstance(change, Edit):
        return change.kind == "request" or (change.kind != "option" and change.own.level == "fail")
    if _is_an_idle_switch(change):
        return False
    ids = change.facts if isinstance(change, Hazard) else [change.fact]
    facts = [fact for fact in report.facts if fact.id in ids and not _ENUM_MEMBER.fullmatch(fact.option or "")]
    return any(fact.topic or fact.kind != "default" for fact in facts)


def _is_an_idle_switch(change: ReportItem) -> bool:
    """A default of `false` that came or went mostly does what `undefined` does."""
    return isinstance(change, Drift) and reach.is_unproven(change.own) and change.finding.value == "false"


def _name(change: ReportItem) -> object:
    return (
        change.fact
        if isinstance(change, Drift)
        else (change.function, change.new)
        if isinstance(change, Edit)
        else change.facts
    )


def _unread(bump: LockedBump, scope: reach.LoadedBy) -> PackageReport:
    is_tool = scope != "production"
    why = reach.by_scope(scope).reason if is_tool else "it is a native build for one platform"
    return PackageReport(bump.new.name, [bump.old.version, bump.new.version], not_scanned=why, unread_tool=is_tool)
