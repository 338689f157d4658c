"""How far a project can upgrade each of its direct production dependencies."""

from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from bundlescan.errors import UnavailableError
from bundlescan.gate.acceptance import apply_acceptances
from bundlescan.gate.bumps import LockedBump
from bundlescan.gate.judging import Judge, ReportItem
from bundlescan.gate.pins import not_scanned
from bundlescan.gate.project import Project, projects_in
from bundlescan.inputs.config import Config
from bundlescan.inputs.lockfiles import Locked, LockEdge
from bundlescan.inputs.project import project_name
from bundlescan.model.facts import Gap
from bundlescan.model.report import Drift, Edit, PackageReport, Report, Upgrade
from bundlescan.npm.versions import between, sort_key
from bundlescan.pipeline import Scanner

type UpgradeSearch = Generator[LockedBump, PackageReport, PackageReport]
"""Asks for one comparison after another, and ends with the package's report."""


class _Step(NamedTuple):
    """A release by its place from the locked one on, with its comparison to that one."""

    place: int
    report: PackageReport


def outdated(scanner: Scanner, config: Config, *, root: Path = Path()) -> Report:
    report = Report("outdated", [], project=project_name(root))
    for project in projects_in(root, scanner, config, report):
        report.packages += _upgrades(project, report)
        if not project.has_source:
            report.notes.append("No JavaScript or TypeScript source was found, so every change counts.")
    return report


def _upgrades(project: Project, report: Report) -> list[PackageReport]:
    packages: dict[str, tuple[Locked, list[LockEdge]]] = {}
    for key, edges in project.direct.items():
        package = project.lockfile.packages[key]
        own = [edge for edge in edges if project.is_within(edge) and not project.is_for_development(edge)]
        if own and project.config.skips(package.name):
            report.skipped = sorted({*report.skipped, package.name})
        elif own and package.origin != "link":
            packages.setdefault(str(package), (package, []))[1].extend(own)
    project.scanner.fetch_packuments(package.name for package, _ in packages.values() if not package.origin)
    judge = Judge(project)
    found = _run_together([_search(*packages[label], project, judge) for label in sorted(packages)], project, judge)
    for label, entry in zip(sorted(packages), found, strict=True):
        entry.locked_at = project.locked_at(packages[label][0])
    return found


def _run_together(searches: list[UpgradeSearch], project: Project, judge: Judge) -> list[PackageReport]:
    """All the searches step together, so that each round is one batch for the workers."""
    results: dict[UpgradeSearch, PackageReport] = {}
    answers: dict[UpgradeSearch, PackageReport | None] = dict.fromkeys(searches)
    while answers:
        asked: dict[UpgradeSearch, LockedBump] = {}
        for search, answer in answers.items():
            try:
                asked[search] = next(search) if answer is None else search.send(answer)
            except StopIteration as end:
                results[search] = end.value
        answers = dict(zip(asked, judge.compare([*asked.values()], project.lockfile), strict=True))
    return [results[search] for search in searches]


def _search(package: Locked, edges: list[LockEdge], project: Project, judge: Judge) -> UpgradeSearch:
    if package.origin:
        return not_scanned(package)
    try:
        versions = _from_locked_to_latest(package, project.scanner)
    except UnavailableError as error:
        return PackageReport(package.name, [package.version], gaps=[Gap(None, None, str(error))])

    def bump(index: int) -> LockedBump:
        return LockedBump(package, replace(package, version=versions[index], integrity=None), edges)

    def judged(report: PackageReport, index: int) -> PackageReport:
        judge.apply_reach(report, bump(index))
        apply_acceptances([report], project.config, project.scanner)
        return report

    def first_with(
        changes: set[object], high: int, report: PackageReport
    ) -> Generator[LockedBump, PackageReport, _Step]:
        low, likely = 0, [versions.index(each) for each in project.scanner.likely_releases(report) if each in versions]
        while high - low > 1:
            middle = next((index for index in likely if low < index < high), (low + high) // 2)
            probe = yield bump(middle)
            is_there = not changes.isdisjoint(_failing(probe)) and judged(probe, middle).fails
            low, high, report = (low, middle, probe) if is_there else (middle, high, report)
        return _Step(high, report)

    safe, blocked = len(versions) - 1, None
    report = PackageReport(package.name, [package.version])
    while safe and (report := judged((yield bump(safe)), safe)).fails:
        # Go back to the release that brought the first of these changes. The one before it may have others.
        blocked = yield from first_with(_failing(report), safe, report)
        safe = blocked.place - 1
    if safe and report.gaps:
        report.upgrade = Upgrade(package.version, package.version, versions[-1])
        return report
    report = blocked.report if blocked else report
    report.upgrade = Upgrade(package.version, versions[safe], versions[-1], blocked and versions[blocked.place])
    return report


def _from_locked_to_latest(package: Locked, scanner: Scanner) -> list[str]:
    packument = scanner.packument(package.name)
    latest = packument.tags.get("latest") or max(packument.versions, key=sort_key, default=package.version)
    newer = between(packument.versions, package.version, latest, scanner.settings.pre)
    return [package.version, *sorted((version for version in newer if version != package.version), key=sort_key)]


def _failing(report: PackageReport) -> set[object]:
    return {_identity(each) for each in report.judged if each.fails}


def _identity(change: ReportItem) -> object:
    if isinstance(change, Drift):
        return change.fact
    return (change.kind, change.function) if isinstance(change, Edit) else change.rule
