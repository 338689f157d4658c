"""The calls in a project that rely on a hazard of the locked version."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from bundlescan.analyses.uses.use import Use
from bundlescan.errors import UnavailableError
from bundlescan.gate.acceptance import apply_acceptances
from bundlescan.gate.agent_calls import AgentLoop, offers_tools
from bundlescan.gate.installed import Installed
from bundlescan.gate.pins import is_scanned, not_scanned, pin
from bundlescan.gate.project import Project, projects_in
from bundlescan.gate.surface import EntryPoints
from bundlescan.inputs.config import Config
from bundlescan.inputs.lockfiles import Locked, LockEdge
from bundlescan.inputs.project import project_name
from bundlescan.model.facts import Gap
from bundlescan.model.report import Hazard, PackageReport, Report
from bundlescan.model.verdict import Usage
from bundlescan.modules.sources import ANY_SUBPATH, files_behind
from bundlescan.modules.specifiers import package_of
from bundlescan.modules.workspace import Workspace
from bundlescan.pipeline import Scanner
from bundlescan.pipeline.analyst import explain_failure
from bundlescan.policy import reach
from bundlescan.policy.next_steps import hazard_step
from bundlescan.policy.reach import Certainty
from bundlescan.runtime.threads import in_parallel

_KEY_OR_TAG = re.compile(rb"""[."']([A-Za-z][\w-]{4,30})""")
_REEXPORT = re.compile(
    rb"""(?:export\s*(?:\*|\{[^{}]*\})\s*from\s*|(?:[eE]xport\w*\((?:\w+, )?|exports = )require\()["']([@\w][^"']*)"""
)


class _Calls(Struct):
    """What a project does with one package."""

    usages: list[list[Usage]]
    """For each hazard."""
    unjudged: list[Usage]
    gaps: list[Gap]


def audit(scanner: Scanner, config: Config, *, root: Path = Path()) -> Report:
    """Only the direct dependencies that the source under `root` imports are fetched."""
    report, has_source = Report("audit", [], project=project_name(root)), False
    for project in projects_in(root, scanner, config, report):
        has_source |= project.has_source
        audit_calls(report, project, project.direct, fails=bool(scanner.settings.fail_on - {"none"}))
    if not has_source:
        report.notes.append("No JavaScript or TypeScript source was found, so no call was audited.")
    return report


def audit_calls(report: Report, project: Project, direct: Mapping[str, list[LockEdge]], fails: bool) -> None:
    """Adds an entry to the report for each of these packages that the source imports and that may run an agent."""
    scanner, config, packages = project.scanner, project.config, project.lockfile.packages
    edges: dict[str, list[LockEdge]] = defaultdict(list)
    for key, holders in direct.items():
        edges[str(packages[key])] += holders
    imported = []
    for label, package in sorted({str(packages[key]): packages[key] for key in direct}.items()):
        roles = {project.role_of(file) for file in project.importers(package.name, edges[label])}
        if package.origin == "link" or not (roles - {"tools"} or project.unreadable):
            continue
        if config.skips(package.name):
            report.skipped = sorted({*report.skipped, package.name})
        elif package.origin:
            report.packages.append(not_scanned(package))
        else:
            imported.append(package)

    installed = Installed(scanner, config)
    audited: dict[str, tuple[Locked, list[Locked]]] = {}
    for package, found in zip(
        imported,
        in_parallel(lambda each: _agents_in(each, edges[str(each)], project, installed), imported),
        strict=True,
    ):
        for each in found:
            audited.setdefault(str(each), (each, []))[1].append(package)
    entries = scanner.releases([pin(package, project.lockfile, config) for package, _ in audited.values()])
    for (package, doors), entry in zip(audited.values(), entries, strict=True):
        _Audit(project, installed, package, entry).run([(door, edges[str(door)]) for door in doors], fails)
        entry.locked_at = project.locked_at(package)
    apply_acceptances(entries, config, scanner)
    report.packages += entries


def _agents_in(package: Locked, edges: list[LockEdge], project: Project, installed: Installed) -> list[Locked]:
    """The package, and the dependencies that it re-exports from, as far as they may run an agent."""

    def screen(each: Locked, subpaths: set[str]) -> tuple[bool, list[str]]:
        def read() -> tuple[bool, list[str]]:
            workspace = Workspace.of_release(installed.release(each))
            texts = [workspace.files[path] for path in files_behind(workspace, subpaths)]
            origins = {package_of(name.decode(errors="replace")) for text in texts for name in _REEXPORT.findall(text)}
            names = {name.decode() for text in texts for name in _KEY_OR_TAG.findall(text)}
            # Every hazard that a call can rely on lies in a loop that takes tool calls from a model's reply.
            meanings = {meaning for name in names for meaning in project.scanner.rules.meanings_of(name)}
            return "tool-calls" in meanings or {"tool-call", "given-tools"} <= meanings, sorted(origins)

        return installed.remember(f"agents {sorted(subpaths)}", each, tuple[bool, list[str]], read)

    try:
        has_agents, origins = screen(package, project.subpaths(package.name, edges) or {ANY_SUBPATH})
        cores = [
            project.lockfile.packages[package.dependencies[alias]] for alias in origins if alias in package.dependencies
        ]
        return [package] * has_agents + [
            core for core in cores if is_scanned(core, project.config) and screen(core, {ANY_SUBPATH})[0]
        ]
    except UnavailableError:
        return [package]  # Its scan reports the gap.


class _Audit:
    def __init__(self, project: Project, installed: Installed, package: Locked, entry: PackageReport) -> None:
        self._project, self._installed, self._package, self._entry = project, installed, package, entry
        self._rules = {rule.id: rule for rule in project.scanner.rules.hazards if rule.relies}
        self._findings = {fact.id: fact.runs[-1].finding for fact in entry.facts}

    def run(self, doors: Sequence[tuple[Locked, list[LockEdge]]], fails: bool) -> None:
        """`doors` are the direct dependencies through which the project calls the package."""
        entry = self._entry
        entry.hazards = [hazard for hazard in entry.hazards if hazard.rule in self._rules]
        if entry.not_scanned or any(gap.file is None for gap in entry.gaps):
            return
        label = repr(("audit", str(self._package), doors, [(hazard.rule, hazard.facts) for hazard in entry.hazards]))
        try:
            calls = self._project.remember(label, _Calls, lambda: self._calls(doors))
        except Exception as error:
            calls = _Calls(
                [[] for _ in entry.hazards], [], [Gap(None, None, f"its calls were not read: {explain_failure(error)}")]
            )
        for hazard, usages in zip(entry.hazards, calls.usages, strict=True):
            roles = {self._project.role_of(usage.file) for usage in usages if usage.relies}
            hazard.usages, hazard.fails_from = usages, hazard.fails_from if fails else None
            if not hazard.advisory:
                hazard.reach = reach.by_audit(roles)
                hazard.next_step = hazard_step(hazard)
        entry.hazards = [hazard for hazard in entry.hazards if hazard.usages]
        entry.unjudged = calls.unjudged
        entry.gaps += calls.gaps

    def _calls(self, doors: Sequence[tuple[Locked, list[LockEdge]]]) -> _Calls:
        package, project = self._package, self._project
        surface = EntryPoints([project.scanner.facts(package.name, package.version, package.integrity)])
        uses = [use for door, edges in doors for use in self._uses(door, edges, surface)]
        usages = [_by_line(self._under(hazard, uses, surface)) for hazard in self._entry.hazards]
        unsure = [usage for each in usages for usage in each if not usage.checked]
        judged = {(usage.file, usage.line) for each in usages for usage in each if usage.relies}
        unjudged = [each for each in (*self._unjudged(uses, surface), *unsure) if (each.file, each.line) not in judged]
        gaps = [Gap(None, use.place.file, f"line {use.place.line} {use.note}") for use in uses if use.kind == "unread"]
        gaps += [Gap(None, path, f"the file {why}") for path, why in project.unreadable.items()]
        return _Calls(usages, _by_line((Certainty.POSSIBLE, each) for each in unjudged), gaps if usages else [])

    def _uses(self, door: Locked, edges: list[LockEdge], surface: EntryPoints) -> list[Use]:
        if door is self._package:
            return self._project.uses(door.name, edges, surface).uses
        packages, inside = self._project.lockfile.packages, self._installed.inside(door)
        aliases = [alias for alias, key in door.dependencies.items() if str(packages[key]) == str(self._package)]
        uses = self._project.uses(door.name, edges).uses
        passed = (inside.passed_on(use, alias) for alias in aliases for use in uses)
        # Of several `export *`, any may seem to have a name.
        return [use for use in passed if use and (use.kind != "call" or surface.leads_on(use.path[:1], False))]

    def _under(self, hazard: Hazard, uses: Sequence[Use], surface: EntryPoints) -> Iterator[tuple[Certainty, Usage]]:
        calls = [use for use in uses if use.kind == "call"]
        for finding in map(self._findings.__getitem__, hazard.facts):
            target = surface.target([finding])
            loop = AgentLoop.of([finding], [*self._findings.values()], surface, self._project.scanner.rules)
            runs = [call for call in calls if target.is_used_by(call)]
            # A constructor that takes the cap speaks for the runs that are out of sight.
            made = {(maker.place, maker.path) for run in runs for maker in run.chain}
            makers = [
                call
                for call in calls
                if (call.place, call.path) not in made and target.lies_behind(call)
                if any(surface.reads(call, cap) for cap in loop.cap_names)
            ]
            for call in runs + makers:
                way, note, decider = loop.under_hazard(self._rules[hazard.rule], call)
                yield (
                    way,
                    Usage(
                        decider.place.file,
                        decider.place.line,
                        way is Certainty.SURE,
                        note,
                        way is not Certainty.POSSIBLE,
                    ),
                )

    def _unjudged(self, uses: Sequence[Use], surface: EntryPoints) -> Iterator[Usage]:
        loops = [(each, surface.target([each])) for each in self._findings.values() if each.loop]
        followed = {(link.place, link.path) for use in uses if use.kind == "call" for link in use.chain[1:]}
        for use in (each for each in uses if self._project.role_of(each.place.file) == "production"):
            own = [loop for loop, target in loops if target.is_used_by(use)]
            is_behind = any(target.lies_behind(use) for _, target in loops)
            if use.kind == "escape" and is_behind and (own or use.receiver is None):
                note = f"{use.name} {use.note}, and its calls were not followed"
            elif use.kind != "call":
                continue
            elif own and all(each.loop and each.loop.max_calls.default == "unknown" for each in own):
                note = f"how often {use.name} calls the model is not known"
            elif (
                not own
                and not is_behind
                and offers_tools(use, self._project.scanner.rules)
                and (use.place, use.path) not in followed
            ):
                note = f"no loop of {use.name} was found"
            else:
                continue
            yield Usage(use.place.file, use.place.line, False, note, checked=False)


def _by_line(found: Iterator[tuple[Certainty, Usage]]) -> list[Usage]:
    by_line = {(usage.file, usage.line): usage for _, usage in sorted(found, key=lambda each: each[0])}
    return [by_line[line] for line in sorted(by_line)]
