"""A default that seems to vanish, appear or become computed may only have moved into a dependency, or out of one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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
    asked = {
        place: [*filter(_in_question, report.drift)]
        for place, report in enumerate(reports)
        if comparisons[place].follows
    }
    # Following a whole range costs as much as scanning it. That is done only for a failure, and only after a trial
    # on its own two releases.
    trials = {}
    ranges = {
        place: [drift for drift in drifts if drift.level == "fail"]
        for place, drifts in asked.items()
        if len(comparisons[place].sources) > 2
    }
    for place, leads in _leads(library, comparisons, ranges, is_trial=True).items():
        trials[place] = _task(comparisons[place], leads, partial(_founded, library, comparisons[place], leads))
    founded = dict(zip(trials, library.work_out("founded", list[Finding], [*trials.values()]), strict=True))
    asked |= {place: [x for x in ranges[place] if _in_question(x) in founded.get(place, ())] for place in ranges}
    repeats = {
        place: _task(comparisons[place], leads, partial(_compare_again, library, comparisons[place], leads))
        for place, leads in _leads(library, comparisons, asked, is_trial=False).items()
    }
    again = dict(zip(repeats, library.work_out("followed", PackageReport, [*repeats.values()]), strict=True))
    return [again.get(place, report) for place, report in enumerate(reports)]


def _leads(
    library: Library, comparisons: Sequence[Comparison], asked: Mapping[int, list[Drift]], is_trial: bool
) -> dict[int, list[_Lead]]:
    """By the place of each comparison that has any."""
    searches = {
        place: Task(
            f"{comparisons[place].title} {is_trial} {[drift.fact for drift in drifts]}",
            comparisons[place].sources,
            partial(_doubts, library, comparisons[place], drifts, is_trial),
        )
        for place, drifts in asked.items()
        if drifts
    }
    found = zip(searches, library.work_out("doubts", list[_Doubt], [*searches.values()]), strict=True)
    return {
        place: [_lead(library, comparisons[place].sources[doubt.index], doubt) for doubt in doubts]
        for place, doubts in found
        if doubts
    }


def _task[T](comparison: Comparison, leads: list[_Lead], work: Callable[[], T]) -> Task[T]:
    title = f"{comparison.title} {[lead.problems for lead in leads]}"
    return Task(title, (*comparison.sources, *(lead.source for lead in leads)), work)


def _founded(library: Library, comparison: Comparison, leads: list[_Lead]) -> list[Finding]:
    """The defaults that look different with the dependencies, or for which those could not be read."""
    founded = []
    for lead in leads:
        alone, linked = library.facts(comparison.sources[lead.doubt.index]), library.facts(lead.source)
        is_unread = bool(lead.problems) or not {*linked.gaps} <= {*alone.gaps}
        for asked, _ in lead.doubt.questions:
            merged = _merge(alone, linked, [asked])
            if is_unread or merged.entry_points != alone.entry_points or {*merged.findings} != {*alone.findings}:
                founded.append(asked)
    return founded


def _in_question(drift: Drift) -> Finding | None:
    """The resolved side of a drift that is not quiet, when the other side has no value or a computed one."""
    sides = [side for side in (drift.old, drift.new) if side]
    candidates = sides if len(sides) == 1 else [side for side in sides if not side.computed]
    is_open = drift.level != "quiet" and len(candidates) == 1 and candidates[0].kind == "default"
    return candidates[0] if is_open else None


def _doubts(library: Library, comparison: Comparison, drifts: list[Drift], is_trial: bool) -> list[_Doubt]:
    """A trial asks each release only about the drifts that it is a side of."""
    doubts = []
    for index, source in enumerate(comparison.sources):
        own = (drift for drift in drifts if not is_trial or source.shown in (drift.from_version, drift.to_version))
        if asked := [*dict.fromkeys(filter(None, map(_in_question, own)))]:
            facts = library.facts(source)
            holders = _Holders(facts, {name for finding in asked for name in names_of(finding)})
            if questions := [(finding, found) for finding in asked if (found := holders.of(finding))]:
                ranges = dict(facts.dependencies)
                doubts.append(
                    _Doubt(index, questions, {name: ranges[name] for _, found in questions for name in found})
                )
    return doubts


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
        asked_here = _in_question(drift) if drift.level == "fail" else None  # What is for review claims no proof.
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
