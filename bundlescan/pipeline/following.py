"""A default that seems to vanish, appear or become computed may only have moved into a dependency, or out of one."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from bundlescan.changes.identity import is_same_fact, names_of
from bundlescan.errors import BundlescanError, UnavailableError
from bundlescan.inputs.spec import parse_spec
from bundlescan.model.facts import EntryPoint, Finding, Gap, ReleaseFacts
from bundlescan.model.report import Drift, PackageReport
from bundlescan.npm.selection import pick
from bundlescan.pipeline.library import Comparison, Library, Task
from bundlescan.pipeline.settings import Pin
from bundlescan.pipeline.sources import Source


class _Doubt(Struct):
    """One release that says it leaves some of the defaults in question to dependencies."""

    index: int
    questions: list[tuple[Finding, list[str]]]
    """Each default, as the side that resolves it has it, with the dependencies that may hold it here."""
    ranges: dict[str, str]
    """Of those dependencies."""


class _Lead(Struct):
    doubt: _Doubt
    source: Source
    """The release with those of the dependencies that can be had."""
    problems: dict[str, str]
    """Why each of the others cannot."""


def followed(library: Library, comparisons: Sequence[Comparison]) -> list[PackageReport]:
    """The report on each. Which version a range gives can change from run to run, so that alone is worked out anew."""
    reports = library.reports(comparisons)
    searches = {}
    for place, (comparison, report) in enumerate(zip(comparisons, reports, strict=True)):
        if drifts := [*filter(_in_question, report.drift)]:
            searches[place] = Task(comparison.title, comparison.sources, partial(_doubts, library, comparison, drifts))
    repeats = {}
    for place, doubts in zip(searches, library.work_out("doubts", list[_Doubt], [*searches.values()]), strict=True):
        comparison = comparisons[place]
        if leads := [_lead(library, comparison.sources[doubt.index], doubt) for doubt in doubts]:
            repeats[place] = Task(
                f"{comparison.title} {[lead.problems for lead in leads]}",
                (*comparison.sources, *(lead.source for lead in leads)),
                partial(_compare_again, library, comparison, leads),
            )
    again = dict(zip(repeats, library.work_out("followed", PackageReport, [*repeats.values()]), strict=True))
    return [again.get(place, report) for place, report in enumerate(reports)]


def _in_question(drift: Drift) -> Finding | None:
    """The resolved side of a drift that is not quiet, when the other side has no value or a computed one."""
    sides = [side for side in (drift.old, drift.new) if side]
    candidates = sides if len(sides) == 1 else [side for side in sides if not side.computed]
    is_open = drift.level != "quiet" and len(candidates) == 1 and candidates[0].kind == "default"
    return candidates[0] if is_open else None


def _doubts(library: Library, comparison: Comparison, drifts: list[Drift]) -> list[_Doubt]:
    """The whole range is searched only if a release on one side of these drifts has a doubt."""
    asked = [*dict.fromkeys(filter(None, map(_in_question, drifts)))]
    owners = {name for finding in asked for name in names_of(finding)}

    def doubt(index: int) -> _Doubt | None:
        facts = library.facts(comparison.sources[index])
        holders, ranges = _Holders(facts, owners), dict(facts.dependencies)
        questions = [(finding, found) for finding in asked if (found := holders.of(finding))]
        needed = {name: ranges[name] for _, found in questions for name in found}
        return _Doubt(index, questions, needed) if questions else None

    sides = {version for drift in drifts for version in (drift.from_version, drift.to_version)}
    if not any(doubt(index) for index, source in enumerate(comparison.sources) if source.shown in sides):
        return []
    return [*filter(None, map(doubt, range(len(comparison.sources))))]


def _lead(library: Library, source: Source, doubt: _Doubt) -> _Lead:
    dependencies, problems = [], {}
    for name, range_ in sorted(doubt.ranges.items()):
        try:
            dependencies.append((name, _dependency(library, source, name, range_)))
        except BundlescanError as error:
            problems[name] = str(error)
    return _Lead(doubt, replace(source, dependencies=tuple(dependencies)), problems)


class _Holders:
    """Which of a release's declared dependencies may hold a default that the release itself does not resolve."""

    def __init__(self, facts: ReleaseFacts, owners: set[str]) -> None:
        self._facts = facts
        self._declared = {name for name, _ in facts.dependencies}
        self._findings: dict[str, list[Finding]] = {}
        self._handoffs: dict[str, list[tuple[str, str]]] = {}
        for finding in _of(owners, facts.findings):
            for name in names_of(finding):
                self._findings.setdefault(name, []).append(finding)
        for entry_point in _of(owners, facts.entry_points):
            for name in names_of(entry_point):
                self._handoffs.setdefault(name, []).extend(entry_point.handoffs)

    def of(self, asked: Finding) -> list[str]:
        owners = set(names_of(asked))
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


def _of[Owned: (Finding, EntryPoint)](owners: set[str], items: Iterable[Owned]) -> Iterator[Owned]:
    return (each for each in items if each.owner in owners or not owners.isdisjoint(each.aliases))


def _dependency(library: Library, source: Source, name: str, range_: str) -> Source:
    """At its locked version, else at the one that npm would install."""
    real_name = name
    if range_.startswith("npm:"):
        alias = parse_spec(range_.removeprefix("npm:"))
        real_name, range_ = alias.name, alias.items[0]
    pin = next((pin for pin in source.locked if pin.name == real_name), None)
    if not pin:
        if any(mark in range_ for mark in ":/"):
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
        index, questions = lead.doubt.index, lead.doubt.questions
        releases[index] = _merge(releases[index], linked, [finding for finding, _ in questions])
        # What the release alone does not report is the dependencies' doing.
        new_gaps = [gap for gap in linked.gaps if gap not in releases[index].gaps]
        trouble = next((f"{gap.file}: {gap.reason}" if gap.file else gap.reason for gap in new_gaps), None)
        for asked, holders in questions:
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
    owners = {name for finding in asked for name in names_of(finding)}
    taken = [f for f in _of(owners, linked.findings) if any(is_same_fact(f, a) for a in asked)]
    replaced = {id(f) for f in _of(owners, alone.findings) if any(is_same_fact(f, t) for t in taken)}
    kept = [f for f in alone.findings if id(f) not in replaced]
    known = {name for entry_point in alone.entry_points for name in names_of(entry_point)}
    reexported = [e for e in _of(owners, linked.entry_points) if known.isdisjoint(names_of(e))]
    return replace(alone, findings=(*kept, *taken), entry_points=(*alone.entry_points, *reexported))
