"""The gate: every package whose version changed in the lockfiles."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bundlescan.errors import UnavailableError, UsageError
from bundlescan.gate.acceptance import added_acceptances, apply_acceptances, is_stale
from bundlescan.inputs.changes import Change, LockfilePair, between_files, since_base
from bundlescan.inputs.config import Config
from bundlescan.inputs.lockfiles import Locked
from bundlescan.inputs.project import folder_of, project_name
from bundlescan.model.facts import Gap
from bundlescan.model.report import PackageReport, Report
from bundlescan.pipeline import Scanner

# A run with nothing bumped can do without the parsers.
lazy from bundlescan.gate.auditing import audit_calls
lazy from bundlescan.gate.bumps import LockfileDiff, diff_lockfiles
lazy from bundlescan.gate.judging import Judge
lazy from bundlescan.gate.pins import not_scanned, pin
lazy from bundlescan.gate.project import Project
lazy from bundlescan.gate.registries import scanner_for
lazy from bundlescan.runtime.threads import in_parallel


def check(
    scanner: Scanner,
    config: Config,
    *,
    root: Path = Path(),
    base: str | None = None,
    old: Path | None = None,
    new: Path | None = None,
) -> Report:
    """Judge the lockfiles under `root` against the git ref `base`, or else the lockfile `new` against `old`."""
    if (old is None) != (new is None) or (old and base):
        raise UsageError("give either --base REF, or both --old FILE and --new FILE")
    change = between_files(root, old, new, config) if old and new else since_base(root, base, config)
    report = Report("check", [], project=project_name(root))
    diffs = [diff_lockfiles(pair.old, pair.new) for pair in change.pairs]
    # Two lockfiles in one folder usually tell the same story.
    stories = {(folder_of(p.path), *_story(d)): (p, d) for p, d in zip(change.pairs, diffs, strict=True) if _story(d)}
    for pair, diff in stories.values():
        with scanner_for(change.tree.top / pair.path, scanner, report, pair.old, pair.new) as own:
            _check_lockfile(report, own, config, change, pair, diff)
    report.added = sorted({str(package) for diff in diffs for package in diff.added})
    report.removed = sorted({str(package) for diff in diffs for package in diff.removed})
    if not any(diff.bumps or diff.rehashed for diff in diffs):
        report.notes.append(
            f"No package was bumped since {change.base}. "
            "`bundlescan audit` shows the calls that rely on a hazard of the locked versions."
        )
    report.notes += [*_loosened(change.old_config, config), *_stale(report, scanner, config, change)]
    return report


def _story(diff: LockfileDiff) -> list[str]:
    packages = [*diff.added, *diff.weakened, *(new for _, new in diff.rehashed)]
    direct = [edge.alias for edges in diff.new_direct.values() for edge in edges]
    return sorted([*(f"{bump.old} {bump.new}" for bump in diff.bumps), *map(str, packages), *direct])


def _check_lockfile(
    report: Report, scanner: Scanner, config: Config, change: Change, pair: LockfilePair, diff: LockfileDiff
) -> None:
    project = Project(change.tree, config, scanner, pair.path, pair.new)
    touched = [bump.new for bump in diff.bumps] + [after for _, after in diff.rehashed]
    report.skipped = sorted({*report.skipped, *(package.name for package in touched if config.skips(package.name))})
    bumps = [bump for bump in diff.bumps if not config.skips(bump.new.name)]
    fetched = [bump for bump in bumps if not (bump.old.origin or bump.new.origin)]
    judge = Judge(project, fetched)
    scanned = judge.compare(fetched, pair.old)
    for bump, package in zip(fetched, scanned, strict=True):
        package.via, package.locked_at = bump.via, project.locked_at(bump.new)
        judge.apply_reach(package, bump)
        apply_acceptances([package], config, scanner)
        if package.fails and len(change.pairs) > 1:
            package.notes.append(f"Locked in {pair.path}.")
    scanner.locate(scanned)
    report.packages += scanned
    if diff.new_direct:
        audit_calls(report, project, diff.new_direct, fails="hazard" in scanner.settings.fail_on)
    for before, after in diff.rehashed:
        if not config.skips(after.name):
            was, now = before.integrity or before.checksum, after.integrity or after.checksum
            failure = f"the integrity hash in the lockfile changed, though the version did not: {was} -> {now}"
            if scanner.settings.fail_on - {"none"}:
                place = project.locked_at(after)
                report.packages.append(PackageReport(after.name, [after.version], failures=[failure], locked_at=place))
            else:
                report.notes.append(f"{after}: {failure}")
    weakened = [package for package in diff.weakened if not config.skips(package.name)]
    report.packages += filter(None, in_parallel(partial(_unconfirmed, scanner), weakened))
    report.packages += [not_scanned(bump.old, bump.new) for bump in bumps if bump.old.origin or bump.new.origin]
    listed = {package.name for package in report.packages}
    report.packages += [not_scanned(new) for new in diff.added if new.origin and new.name not in listed]


def _unconfirmed(scanner: Scanner, package: Locked) -> PackageReport | None:
    try:
        scanner.release(package.name, package.version, package.integrity)
    except UnavailableError as error:
        gap = Gap(package.version, None, f"the lockfile now has a weaker hash, which was not confirmed: {error}")
        return PackageReport(package.name, [package.version], gaps=[gap])
    return None


def _loosened(before: Config | None, now: Config) -> Iterator[str]:
    """A pull request can switch off its own gate, so a reviewer must see when it does."""
    if before is None:
        return
    yield from (f"This change adds a skip: {pattern}" for pattern in now.skip if pattern not in before.skip)
    yield from (f"This change excludes files: {pattern}" for pattern in now.exclude if pattern not in before.exclude)
    folders = [[os.path.relpath(folder, each.path.parent) for folder in each.rules] for each in (before, now)]
    yield from (f"This change adds the rules in {folder}." for folder in folders[1] if folder not in folders[0])
    yield from added_acceptances(before, now)
    if now.fail_on != before.fail_on:
        words = "its default" if now.fail_on is None else ", ".join(now.fail_on) or "none"
        yield f"This change sets fail-on to {words}."


def _stale(report: Report, scanner: Scanner, config: Config, change: Change) -> Iterator[str]:
    names = {entry.package for entry in config.accept if not config.skips(entry.package)}
    if not names:
        return
    releases = defaultdict(list)
    for path in change.lockfiles:
        lockfile = change.tree.load(path)
        locked = {str(package): package for package in lockfile.packages.values() if package.name in names}.values()
        with scanner_for(change.tree.top / path, scanner, report, lockfile) as own:
            scanned = own.releases([pin(package, lockfile, config) for package in locked if not package.origin])
        for release in (*scanned, *(not_scanned(package) for package in locked if package.origin)):
            releases[release.name].append(release)
    for entry in config.accept:
        if entry.package in names and is_stale(entry, releases[entry.package], report, scanner):
            why = "no locked version matches it" if releases[entry.package] else "the package is no longer locked"
            yield f"The acceptance of {entry} is stale: {why}. Remove it from {config.path.name}."
