"""The calls in a project that rely on a hazard of the locked version."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from bundlescan.errors import UsageError
from bundlescan.gate.acceptance import apply_acceptances
from bundlescan.gate.callers import Project
from bundlescan.gate.pins import is_scanned, not_scanned, pin
from bundlescan.gate.registries import scanner_for
from bundlescan.gate.reliance import Reach, Subject, usages
from bundlescan.gate.source.uses import Use
from bundlescan.gate.surface import Surface, passed_on
from bundlescan.inputs.config import Config
from bundlescan.inputs.lockfiles import Edge, Locked
from bundlescan.inputs.project import Tree, relative
from bundlescan.model.facts import Gap
from bundlescan.model.report import PackageReport, Report, Verdict
from bundlescan.pipeline import Scanner
from bundlescan.rulebook.fact_rules import HazardRule


def audit(scanner: Scanner, config: Config, *, root: Path = Path()) -> Report:
    """Only the direct dependencies that the source under `root` imports are fetched."""
    tree = Tree.around(root)
    folder = relative(root, tree.top)
    paths = tree.lockfiles_in_use(folder, config)
    if not paths:
        raise UsageError(f"found no lockfile of npm, pnpm, Yarn, Bun or Deno for {root.resolve()}: install, then audit")
    report, has_source = Report("audit", []), False
    fails = bool(scanner.settings.fail_on - {"none"})
    for path in paths:
        project = Project(tree, config, path, tree.load(path), within=folder)
        has_source |= project.has_source
        with scanner_for(tree.top / path, scanner, report, project.lockfile) as own:
            audit_calls(report, own, config, project, project.direct, fails)
    if not has_source:
        report.notes.append("No JavaScript or TypeScript source was found, so no call was audited.")
    return report


def audit_calls(
    report: Report,
    scanner: Scanner,
    config: Config,
    project: Project,
    direct: Mapping[str, list[Edge]],
    fails: bool,
) -> None:
    """Add an entry to the report for each of these packages that the source imports."""
    packages = {str(project.lockfile.packages[key]): project.lockfile.packages[key] for key in direct}
    edges: dict[str, list[Edge]] = defaultdict(list)
    for key, holders in direct.items():
        edges[str(project.lockfile.packages[key])] += holders
    imported = []
    for label, package in sorted(packages.items()):
        if package.origin == "link" or not project.may_import(edges[label]):
            continue
        if config.skips(package.name):
            report.skipped = sorted({*report.skipped, package.name})
        elif package.origin:
            report.packages.append(not_scanned(package))
        else:
            imported.append(package)

    def scan(wanted: Sequence[Locked]) -> dict[str, PackageReport]:
        entries = scanner.releases([pin(package, project.lockfile, config) for package in wanted])
        return dict(zip(map(str, wanted), entries, strict=True))

    entries = scan(imported)
    # A facade such as an SDK's main package offers the loops of its core package under their own names.
    indirect: dict[str, list[Use]] = defaultdict(list)
    for package in imported:
        facts = scanner.facts(package.name, package.version, package.integrity)
        for alias in sorted({origin for _, origin in facts.reexports} & package.dependencies.keys()):
            core = project.lockfile.packages[package.dependencies[alias]]
            uses = passed_on(facts, alias, project.uses(package.name, edges[str(package)]))
            if any(use.kind == "call" for use in uses) and is_scanned(core, config):
                packages[str(core)] = core
                indirect[str(core)] += uses
    entries |= scan([packages[label] for label in indirect if label not in entries])

    for label, entry in entries.items():
        package, rules = packages[label], {rule.id: rule for rule in scanner.rules.hazards if rule.relies}
        entry.hazards = [hazard for hazard in entry.hazards if hazard.rule in rules]
        # Most packages have no hazard, and then the files that import them need no parsing.
        if entry.hazards:
            surface = Surface([scanner.facts(package.name, package.version, package.integrity)])
            _find_reliance(entry, project.uses(package.name, edges[label]) + indirect[label], rules, surface, fails)
        entry.locked_at = project.locked_at(package)
        apply_acceptances([entry], config, scanner)
        report.packages.append(entry)


def _find_reliance(
    entry: PackageReport, uses: Sequence[Use], rules: Mapping[str, HazardRule], surface: Surface, fails: bool
) -> None:
    entry.gaps += [Gap(None, use.file, f"line {use.line}: the file {use.note}") for use in uses if use.kind == "unread"]
    findings = {fact.id: fact.runs[-1].finding for fact in entry.facts}
    for hazard in entry.hazards:
        subjects = {fact: Subject([findings[fact]], list(findings.values()), surface) for fact in hazard.facts}
        verdicts = [v for subject in subjects.values() for v in subject.under_hazard(rules[hazard.rule], uses)]
        hazard.usages = usages(verdicts, Reach.RELIES)
        relied_on = fails and not hazard.advisory and any(usage.relies for usage in hazard.usages)
        hazard.own = Verdict("hazard", "fail" if relied_on else "quiet", "a hazard")
    entry.hazards = [hazard for hazard in entry.hazards if hazard.usages]
    places = (f"{u.file}:{u.line}" for h in entry.hazards for u in h.usages if u.note.startswith("cannot tell"))
    if unsure := list(dict.fromkeys(places)):
        entry.notes.append(f"The options of {len(unsure)} of its calls are not known here: {', '.join(unsure[:5])}.")
