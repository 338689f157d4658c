"""The calls in a project that rely on a hazard of the locked version."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bundlescan.errors import UsageError
from bundlescan.gate.acceptance import apply_acceptances
from bundlescan.gate.bumps import Edge
from bundlescan.gate.pins import not_scanned, pin
from bundlescan.inputs.config import Config
from bundlescan.inputs.lockfiles import LOCKFILE_NAMES, Lockfile
from bundlescan.inputs.project import Tree, folder_of, governing, join, relative
from bundlescan.model.facts import Gap
from bundlescan.model.report import PackageReport, Report

if TYPE_CHECKING:
    from bundlescan.gate.callers import Project
    from bundlescan.gate.source.uses import Use
    from bundlescan.pipeline import Scanner


def audit(scanner: "Scanner", config: Config, *, root: Path = Path()) -> Report:
    """Only the direct dependencies that the source under `root` imports are fetched."""
    from bundlescan.gate.callers import Project

    tree = Tree.around(root)
    folder = relative(root, tree.top)
    # A library often keeps its lockfile out of git.
    tree.paths.update({join(folder, name): None for name in LOCKFILE_NAMES if (root / name).is_file()})
    paths = {folder_of(path): path for path in sorted(governing(tree.lockfiles(config), folder), key=_precedence)}
    if not paths:
        raise UsageError(f"found no lockfile of npm, pnpm, Yarn or Bun for {root.resolve()}: install, then audit")
    report, has_source = Report("audit", []), False
    for home, path in paths.items():
        project = Project(tree, config, home, tree.load(path), within=folder)
        has_source |= project.has_source
        audit_calls(report, scanner, config, project, _direct(project.lockfile), fails=bool(scanner.settings.fail_on))
    if not has_source:
        report.notes.append("No JavaScript or TypeScript source was found, so no call was audited.")
    return report


def audit_calls(
    report: Report,
    scanner: "Scanner",
    config: Config,
    project: "Project",
    direct: Mapping[str, list[Edge]],
    fails: bool,
) -> None:
    """Add an entry to the report for each of these packages that the source uses."""
    edges: dict[str, list[Edge]] = defaultdict(list)
    packages = {}
    for key, holders in direct.items():
        package = project.lockfile.packages[key]
        edges[str(package)] += holders
        packages[str(package)] = package
    called = []
    for label, package in sorted(packages.items()):
        if package.origin == "link" or not (uses := project.uses(package.name, edges[label])):
            continue
        if config.skips(package.name):
            report.skipped = sorted({*report.skipped, package.name})
        elif package.origin:
            report.packages.append(not_scanned(package))
        else:
            called.append((pin(package, project.lockfile, config), uses))
    for (locked, uses), entry in zip(called, scanner.releases([p for p, _ in called]) if called else [], strict=True):
        _find_reliance(entry, uses, scanner, locked.integrity, fails)
        apply_acceptances([entry], config)
        report.packages.append(entry)


def _find_reliance(
    entry: PackageReport, uses: Sequence["Use"], scanner: "Scanner", integrity: str | None, fails: bool
) -> None:
    from bundlescan.gate.reliance import Reach, Subject, usages
    from bundlescan.gate.surface import Surface

    rules = {rule.id: rule for rule in scanner.rules.hazards if rule.relies}
    entry.hazards = [hazard for hazard in entry.hazards if hazard.rule in rules]
    if not entry.hazards:
        return
    entry.gaps += [Gap(None, use.file, f"line {use.line}: the file {use.note}") for use in uses if use.kind == "unread"]
    surface = Surface([scanner.facts(entry.name, entry.versions[-1], integrity)])
    findings = {fact.id: fact.runs[-1].finding for fact in entry.facts}
    for hazard in entry.hazards:
        subjects = {fact: Subject([findings[fact]], list(findings.values()), surface) for fact in hazard.facts}
        verdicts = [v for subject in subjects.values() for v in subject.under_hazard(rules[hazard.rule], uses)]
        hazard.usages = usages(verdicts, Reach.RELIES)
        hazard.fails = fails and not hazard.advisory and any(usage.relies for usage in hazard.usages)
    entry.hazards = [hazard for hazard in entry.hazards if hazard.usages]
    places = (f"{u.file}:{u.line}" for h in entry.hazards for u in h.usages if u.note.startswith("cannot tell"))
    if unsure := list(dict.fromkeys(places)):
        entry.notes.append(f"The options of {len(unsure)} of its calls are not known here: {', '.join(unsure[:5])}.")


def _direct(lockfile: Lockfile) -> dict[str, list[Edge]]:
    direct = defaultdict(list)
    for workspace, edges in lockfile.workspaces.items():
        for alias, key in edges.items():
            direct[key].append(Edge(workspace, alias))
    return direct


def _precedence(path: str) -> int:
    """Of several lockfiles in one folder, the last in this order counts."""
    return -LOCKFILE_NAMES.index(path.rpartition("/")[2])
