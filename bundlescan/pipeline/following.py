"""A default that seems to vanish, appear or become computed may only have moved into a dependency, or out of one."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from bundlescan.errors import BundlescanError, UnavailableError
from bundlescan.inputs.spec import parse_spec
from bundlescan.model.facts import Finding, Gap, ReleaseFacts
from bundlescan.model.report import Drift, PackageReport
from bundlescan.npm.selection import pick
from bundlescan.npm.versions import is_range
from bundlescan.pipeline.library import Comparison, Library
from bundlescan.pipeline.same_fact import is_same_fact, names
from bundlescan.pipeline.settings import Pin
from bundlescan.pipeline.sources import Source


class _Lead(Struct):
    """One release that says it leaves some of the defaults in question to dependencies."""

    index: int
    questions: list[tuple[Finding, list[str]]]
    """Each default, as the side that resolves it has it, with the dependencies that may hold it here."""
    source: Source
    """The release with those of them that can be had."""
    problems: dict[str, str]
    """Why each of the others cannot."""


def follow(
    library: Library, comparisons: Sequence[Comparison], reports: Sequence[PackageReport]
) -> list[PackageReport]:
    questions = [list(dict.fromkeys(filter(None, map(_in_question, report.drift)))) for report in reports]
    library.prepare(s for each, asked in zip(comparisons, questions, strict=True) if asked for s in each.sources)
    leads = [
        list(_leads(library, each, asked)) if asked else [] for each, asked in zip(comparisons, questions, strict=True)
    ]
    library.prepare(lead.source for found in leads for lead in found)
    return [
        _compare_again(library, comparison, found) if found else report
        for comparison, report, found in zip(comparisons, reports, leads, strict=True)
    ]


def _in_question(drift: Drift) -> Finding | None:
    """The resolved side of a failing drift, when the other side has no value or a computed one."""
    sides = [side for side in (drift.old, drift.new) if side]
    candidates = sides if len(sides) == 1 else [side for side in sides if not side.computed]
    return candidates[0] if drift.fails and len(candidates) == 1 and candidates[0].kind == "default" else None


def _leads(library: Library, comparison: Comparison, asked: list[Finding]) -> Iterator[_Lead]:
    for index, source in enumerate(comparison.sources):
        facts = library.facts(source)
        holders = _Holders(facts)
        questions = [(finding, found) for finding in asked if (found := holders.of(finding))]
        dependencies, problems = [], {}
        for name in sorted({name for _, found in questions for name in found}):
            try:
                dependencies.append((name, _dependency(library, source, name, dict(facts.dependencies)[name])))
            except BundlescanError as error:
                problems[name] = str(error)
        if questions:
            yield _Lead(index, questions, replace(source, dependencies=tuple(dependencies)), problems)


class _Holders:
    """Which of a release's declared dependencies may hold a default that the release itself does not resolve."""

    def __init__(self, facts: ReleaseFacts) -> None:
        self._facts = facts
        self._declared = {name for name, _ in facts.dependencies}
        self._findings: dict[str, list[Finding]] = {}
        self._handoffs: dict[str, list[tuple[str, str]]] = {}
        for finding in facts.findings:
            for name in names(finding):
                self._findings.setdefault(name, []).append(finding)
        for entry_point in facts.entry_points:
            for name in names(entry_point):
                self._handoffs.setdefault(name, []).extend(entry_point.handoffs)

    def of(self, asked: Finding) -> list[str]:
        owners = names(asked)
        own = [each for name in owners for each in self._findings.get(name, ()) if is_same_fact(each, asked)]
        if own and not any(each.computed for each in own):
            return []
        keys = {"*", asked.option, *(asked.option or "").split(".")}
        found = {each.borrowed_from for each in own}
        found |= {holder for name in owners for option, holder in self._handoffs.get(name, ()) if option in keys}
        if not own and owners.isdisjoint(self._handoffs):
            exports = {"*", *(name.partition(".")[0] for name in owners)}
            found |= {holder for name, holder in self._facts.reexports if name in exports}
        return sorted(self._declared & found)


def _dependency(library: Library, source: Source, name: str, range_: str) -> Source:
    """At its locked version, else at the one that npm would install."""
    real_name = name
    if range_.startswith("npm:"):
        alias = parse_spec(range_.removeprefix("npm:"))
        real_name, range_ = alias.name, alias.items[0]
    pin = next((pin for pin in source.locked if pin.name == real_name), None)
    if not pin:
        if not is_range(range_) and any(mark in range_ for mark in ":/"):
            raise UnavailableError("it does not come from a registry")
        pin = Pin(real_name, pick(range_ or "*", library.registry.packument(real_name)))
    (dependency,) = library.resolve([pin])
    if dependency.problem:
        raise UnavailableError(dependency.problem)
    return dependency


def _compare_again(library: Library, comparison: Comparison, leads: list[_Lead]) -> PackageReport:
    releases = [library.facts(source) for source in comparison.sources]
    unverified: dict[str, list[tuple[Finding, Gap]]] = {}
    for lead in leads:
        linked, version = library.facts(lead.source), lead.source.shown
        releases[lead.index] = _merge(releases[lead.index], linked, [finding for finding, _ in lead.questions])
        # What the release alone does not report is the dependencies' doing.
        new_gaps = [gap for gap in linked.gaps if gap not in releases[lead.index].gaps]
        trouble = next((f"{gap.file}: {gap.reason}" if gap.file else gap.reason for gap in new_gaps), None)
        for asked, holders in lead.questions:
            holder = next((name for name in holders if name in lead.problems), holders[0])
            problem = lead.problems.get(holder) or trouble
            if problem and not any(is_same_fact(each, asked) and not each.computed for each in linked.findings):
                what = f"{asked.owner}.{asked.option}" if asked.option else asked.owner
                gap = Gap(version, "package.json", f"unverified move: {what} is left to {holder}, but {problem}")
                unverified.setdefault(version, []).append((asked, gap))
    report = library.compare(comparison, releases)
    proven = []
    for drift in report.drift:
        doubts = unverified.get(drift.from_version, []) + unverified.get(drift.to_version, [])
        asked_here = _in_question(drift)
        gaps = [gap for asked, gap in doubts if asked_here and is_same_fact(asked, asked_here)]
        report.gaps.extend(gap for gap in gaps if gap not in report.gaps)
        if not gaps:
            proven.append(drift)
    report.drift = proven
    return report


def _merge(alone: ReleaseFacts, linked: ReleaseFacts, asked: list[Finding]) -> ReleaseFacts:
    """Takes only the defaults in question. The rest would show as new, since the other side was analysed alone."""
    owners = {name for finding in asked for name in names(finding)}
    taken = [f for f in linked.findings if not owners.isdisjoint(names(f)) and any(is_same_fact(f, a) for a in asked)]
    kept = [f for f in alone.findings if owners.isdisjoint(names(f)) or not any(is_same_fact(f, t) for t in taken)]
    known = {name for entry_point in alone.entry_points for name in names(entry_point)}
    reexported = [e for e in linked.entry_points if not owners.isdisjoint(names(e)) and known.isdisjoint(names(e))]
    return replace(alone, findings=(*kept, *taken), entry_points=(*alone.entry_points, *reexported))
