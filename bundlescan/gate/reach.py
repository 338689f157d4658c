"""Lifts the failures of a bump that provably cannot reach the project, and points at the lines that the rest reach."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from bundlescan.errors import UnavailableError
from bundlescan.gate.bumps import Bump
from bundlescan.gate.callers import Installed, Project
from bundlescan.gate.reliance import Reach, Subject, Verdict, usages
from bundlescan.gate.source.internals import Internals
from bundlescan.gate.source.uses import Path, Use
from bundlescan.gate.surface import Surface, passed_on, path_of
from bundlescan.inputs.lockfiles import Locked
from bundlescan.model.facts import Finding
from bundlescan.model.report import Drift, Hazard, PackageReport
from bundlescan.model.report import Verdict as Decided
from bundlescan.pipeline import Scanner

MAX_INTERNALS_BYTES = 12 * 2**20


class BumpReach:
    def __init__(self, report: PackageReport, bump: Bump, project: Project, installed: Installed, scanner: Scanner):
        self._report, self._bump, self._project = report, bump, project
        self._installed, self._scanner = installed, scanner
        self._uses = project.uses(bump.new.name, bump.workspaces) + list(self._through_facades())
        self._mentioned_from = cache(lambda names: self._internals.mentioned_from(names))

    def apply(self) -> None:
        if (not self._uses and not self._bump.dependents) or not self._project.has_source:
            why = "no source imports it" if self._project.has_source else "no source was found"
            if self._report.fails and self._bump.workspaces:
                self._report.notes.append(f"Every change counts, because {why} to show which parts are used.")
            return
        for drift in self._report.drift:
            if drift.fails or (self._uses and any(side and side.public for side in (drift.old, drift.new))):
                self._judge_drift(drift)
        for hazard in self._report.hazards:
            if hazard.fails:
                self._judge_hazard(hazard)

    def _through_facades(self) -> Iterator[Use]:
        """The project's uses of the names that a direct dependency re-exports from this package."""
        for key, alias in self._bump.dependents if self._report.fails else ():
            facade, edges = self._project.lockfile.packages[key], self._project.direct.get(key, ())
            if self._project.may_import(edges):
                yield from passed_on(self._installed.facts(facade), alias, self._project.uses(facade.name, edges))

    def _judge_drift(self, drift: Drift) -> None:
        subject = self._subject([side for side in (drift.old, drift.new) if side])
        verdicts = [verdict for use in self._uses if (verdict := subject.under_drift(use))]
        drift.usages = usages(verdicts, Reach.UNSURE)
        if not drift.fails or any(verdict.reach for verdict in verdicts):
            return
        if doubt := self._doubt(subject, drift):
            drift.reach = Decided("may-reach", "fail", doubt)
        else:
            drift.reach = Decided("out-of-reach", "quiet", f"cannot reach the project: {_why_clear(subject, verdicts)}")

    def _judge_hazard(self, hazard: Hazard) -> None:
        rule = next(rule for rule in self._scanner.rules.hazards if rule.id == hazard.rule)
        subjects = [self._subject([fact.runs[-1].finding]) for fact in self._report.facts if fact.id in hazard.facts]
        verdicts: list[Verdict] = []
        for subject in subjects:
            general = [verdict for use in self._uses if (verdict := subject.under_drift(use))]
            verdicts += [v for v in general if not (rule.relies and subject.target.is_used_by(v.use))]
            verdicts += subject.under_hazard(rule, self._uses) if rule.relies else []
        hazard.usages = usages(verdicts, Reach.UNSURE)
        if subjects and not any(v.reach for v in verdicts) and not any(self._doubt(s, None) for s in subjects):
            hazard.reach = Decided("out-of-reach", "quiet", "cannot reach the project")
            self._report.notes.append(f"{hazard.rule} cannot reach the project: {_why_clear(subjects[0], verdicts)}.")

    def _subject(self, sides: Sequence[Finding]) -> Subject:
        return Subject(sides, self._findings, self._surface)

    def _doubt(self, subject: Subject, drift: Drift | None) -> str | None:
        """A way to the fact that does not start with a direct call in the project's source."""
        try:
            if script := self._project.script_running(self._installed.release(self._bump.new)):
                return f"the script `{script}` runs the package"
            everyone = list(self._uses)
            for package, uses in self._foreign_uses:
                everyone += uses
                if any(subject.under_drift(use) or (use.path and subject.target.is_used_by(use)) for use in uses):
                    return f"{package.name} also imports it"
            if not everyone:
                return "nothing imports the package, so it is loaded some other way"
            return self._inner_route(subject, drift, everyone)
        except UnavailableError as error:
            return f"another package may call it ({error})"

    def _inner_route(self, subject: Subject, drift: Drift | None, uses: Sequence[Use]) -> str | None:
        # Where an entry point shows the same change as a fact of its own, that fact is judged in its own right.
        twins = [other for other in self._report.drift if drift and other.fact != drift.fact and _same(drift, other)]
        judged = [subject.target, *(self._surface.target([twin.old, twin.new]) for twin in twins)]
        others = [use for use in uses if not any(t.is_used_by(link) for t in judged for link in use.chain)]
        if not (others := [use for use in others if use.kind != "read"]):
            return None
        owner = path_of(subject.finding.owner)
        if drift and drift.new is None and subject.target.paths.isdisjoint(self._offered):
            return None
        if not owner or not self._internals.declares(owner[-1]):
            return "the package may call it itself"
        homes = self._internals.classes_with(*owner[-2:]) if len(owner) > 1 else set()
        # What callers reach as `utils.parse` the package itself may call as plain `parse`.
        plain = set() if homes else self._internals.spellings(owner[-1])
        wanted = {*plain, *(f".{name}" for name in (owner[-1], *plain))}
        for use in {(use.path, use.subpath, use.kind): use for use in others}.values():
            start, name = self._start(use), ".".join(use.chain[-1].path) or "the default export"
            if start is None:
                return f"{name} may call it"
            mentioned = self._mentioned_from(start)
            # An instance that the caller passes in is an escape, and was judged as one.
            if homes and homes.isdisjoint(name.lstrip(".") for name in mentioned | start):
                continue
            hands_out = use.kind == "escape" and len(owner) > 1 and owner[0] in mentioned - start
            if hands_out or not wanted.isdisjoint(mentioned):
                return f"{name} may call it"
        return None

    def _start(self, use: Use) -> frozenset[str] | None:
        """The names of the code that a use runs. None when that code cannot be found."""
        entries = [entry for link in use.chain for entry in self._surface.entries(link)]
        entries += self._surface.entries_behind(use) if use.kind == "escape" else []
        paths: list[Path] = [use.path, *(path_of(entry.owner) for entry in entries)]
        first = use.chain[-1]
        owners = [first.path, *(path_of(entry.owner) for entry in self._surface.entries(first))]
        heads = [path[0] for path in owners if path]
        is_foreign = not self._surface.reexported.isdisjoint([*heads, "*"])
        if not is_foreign and not any(map(self._internals.declares, heads)):
            return None
        return frozenset(name for path in paths for name in path)

    @cached_property
    def _findings(self) -> list[Finding]:
        return [run.finding for fact in self._report.facts for run in fact.runs]

    @cached_property
    def _surface(self) -> Surface:
        return Surface(map(self._installed.facts, (self._bump.old, self._bump.new)))

    @cached_property
    def _offered(self) -> set[Path]:
        """What the new version exports. A function that is gone from it is no longer run for anyone."""
        facts = self._installed.facts(self._bump.new)
        own = (name for entry in facts.entry_points for name in (entry.owner, *entry.aliases))
        return set(map(path_of, (*own, *(name for name, _ in facts.reexports))))

    @cached_property
    def _internals(self) -> Internals:
        files = self._installed.release(self._bump.new).files
        if sum(map(len, files.values())) > MAX_INTERNALS_BYTES:
            return Internals({})
        return Internals(files)

    @cached_property
    def _foreign_uses(self) -> list[tuple[Locked, list[Use]]]:
        importers = {(str(package), alias): package for package, alias in self._importers()}
        return [(package, self._installed.uses(package, alias)) for (_, alias), package in importers.items()]

    def _importers(self) -> Iterator[tuple[Locked, str]]:
        packages = self._project.lockfile.packages
        yield from ((packages[key], alias) for key, alias in self._bump.dependents)
        # Yarn does not resolve peer dependencies in its lockfile, and Yarn classic does not even name them.
        for workspace, alias in self._bump.workspaces:
            yield from ((package, alias) for package in packages.values() if alias in (package.peers or ()))
            siblings = (
                packages[key] for name, key in self._project.lockfile.workspaces[workspace].items() if name != alias
            )
            unlisted = [each for each in siblings if each.peers is None and alias not in each.dependencies]
            yield from ((package, alias) for package in self._installed.with_peer(unlisted, alias))


def _same(one: Drift, other: Drift) -> bool:
    """Whether `other` is the change of `one` as seen from another entry point."""
    finding = one.new or one.old
    if finding and finding.kind == "default" and finding.option is None:
        return [side and side.value for side in (one.old, one.new)] == [s and s.value for s in (other.old, other.new)]
    return bool(one.cause) and one.cause == other.cause


def _why_clear(subject: Subject, verdicts: Sequence[Verdict]) -> str:
    if not verdicts:
        return f"nothing uses {subject.finding.owner}"
    return f"every call {' or '.join(dict.fromkeys(verdict.note for verdict in verdicts))}"
