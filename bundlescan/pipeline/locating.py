"""Names the release that made a change, by bisecting the releases between two scanned ones."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from msgspec import Struct, field
from msgspec.structs import replace

from bundlescan.changes.changelog import quote, quote_about
from bundlescan.changes.surface import ReleaseIndex
from bundlescan.changes.values import agree
from bundlescan.errors import UnavailableError
from bundlescan.model.facts import Location
from bundlescan.model.release import Release
from bundlescan.model.report import Drift, Edit, PackageReport
from bundlescan.npm.versions import between, sort_key
from bundlescan.pipeline.guessing import ChangedPlaces, guess_releases
from bundlescan.pipeline.library import Comparison, Library
from bundlescan.pipeline.settings import Pin
from bundlescan.pipeline.sources import Source, fetch
from bundlescan.runtime.threads import in_parallel

_MAX_UNREADABLE = 3
_FEW_RELEASES = 3


class _Bisection(Struct):
    """Looks for the first release that has the change."""

    change: Drift | Edit
    comparison: Comparison
    older: Source
    newer: Source
    versions: list[str]
    """Oldest first. The first does not have the change, and the last does."""
    unreadable: set[str] = field(default_factory=set)
    likely: list[str] = field(default_factory=list)
    """The releases to try first. They are only guesses, so they change what is analysed and never the answer."""

    @property
    def places(self) -> ChangedPlaces:
        if isinstance(self.change, Drift):
            old, new = (side.sources if side else [] for side in (self.change.old, self.change.new))
        else:
            old, new = ([Location(x.file, x.line, x.column)] if x else [] for x in (self.change.old, self.change.new))
        return ChangedPlaces(old, new) if self.is_upgrade else ChangedPlaces(new, old)

    @property
    def is_upgrade(self) -> bool:
        return self.newer.version == self.change.to_version

    def next_probe(self) -> str | None:
        open_versions = [version for version in self.versions[1:-1] if version not in self.unreadable]
        has_hope = open_versions and len(self.unreadable) < _MAX_UNREADABLE
        if not has_hope:
            return None
        if guess := next((version for version in self.likely if version in open_versions), None):
            return guess
        if not self.change.fails:
            return None
        # Most changes come with a major release, so the two releases around the last one are tried first.
        majors = [sort_key(version)[0][0] for version in self.versions]
        edge = majors.index(majors[-1])
        around = [
            version for version in self.versions[max(edge - 1, 0) : edge + 1] if edge and version in open_versions
        ]
        return around[-1] if around else open_versions[len(open_versions) // 2]

    def up_to(self, probe: Source) -> Comparison:
        """In the direction of the change."""
        return replace(self.comparison, sources=(self.older, probe) if self.is_upgrade else (probe, self.older))

    def narrow(self, version: str, has_it: bool | None) -> None:
        place = self.versions.index(version)
        if has_it is None:
            self.unreadable.add(version)
        else:
            self.versions = self.versions[: place + 1] if has_it else self.versions[place:]


def locate(library: Library, scanned: Sequence[tuple[Comparison, PackageReport]]) -> None:
    """All searches step together, so that each round is one batch. A search that cannot finish names no release.

    A change that does not fail gets only the guesses from its text.
    """
    scanned = [(each, report) for each, report in scanned if not any(source.path for source in each.sources)]
    library.fetch_packuments(comparison.name for comparison, _ in scanned)
    groups = [[*_searches(library, comparison, report)] for comparison, report in scanned]
    in_parallel(partial(_guess, library), [group for group in groups if group])
    searches = [search for group in groups for search in group]

    @cache
    def surface(source: Source) -> ReleaseIndex:
        return ReleaseIndex(library.facts(source))

    def source_of(search: _Bisection, version: str) -> Source:
        """To be analysed for the same exports as the bump itself."""
        if version == search.newer.version:
            return search.newer
        (source,), focus = library.resolve([Pin(search.newer.name, version)]), surface(search.newer).release.focus
        return source if focus is None else replace(source, uses=frozenset(focus))

    while asked := [(search, source_of(search, version)) for search in searches if (version := search.next_probe())]:
        wanted = [*dict.fromkeys(search.up_to(probe) for search, probe in asked if isinstance(search.change, Edit))]
        library.prepare([probe for _, probe in asked], [step for each in wanted for step in each.steps])
        reports = dict(zip(wanted, library.reports(wanted), strict=True))
        for search, probe in asked:
            if isinstance(search.change, Edit):
                search.narrow(probe.version, _has_edit(reports[search.up_to(probe)], search.change))
            else:
                sides = map(surface, (probe, search.older, search.newer))
                search.narrow(probe.version, _has_drift(search.change, *sides))
    for search in (search for search in searches if len(search.versions) == 2):
        change, found = search.change, search.versions[1]
        change.introduced_in = found
        change.changelog = _quoted(surface(source_of(search, found)).release.changelog, change)


def likely_releases(library: Library, comparison: Comparison, report: PackageReport) -> list[str]:
    """Each release whose text suggests that it made a failing change, with the one before it. Oldest first."""
    if searches := [search for search in _searches(library, comparison, report) if search.change.fails]:
        _guess(library, searches)
    return sorted({version for search in searches for version in search.likely}, key=sort_key)


def _guess(library: Library, searches: list[_Bisection]) -> None:
    """For the searches of one bump. If a guess is right, it takes two analyses: that release and the one before."""
    first, places = searches[0], [search.places for search in searches]
    versions, ends = first.versions, {side.version: side for side in (first.older, first.newer)}

    def open_release(version: str) -> Release:
        source = ends.get(version) or library.resolve([Pin(first.newer.name, version)])[0]
        return fetch(library.registry, source).open()

    if len(versions) <= _FEW_RELEASES:
        guesses = [[*range(1, len(versions))] for _ in searches]
    else:
        label = repr((first.older.key, first.newer.key, versions, places))
        try:
            work = partial(guess_releases, places, versions, open_release)
            guesses = library.remember("guesses", label, list[list[int]], work, lambda: True)
        except UnavailableError:
            return
    for search, found in zip(searches, guesses, strict=True):
        search.likely = [versions[place - step] for place in found for step in (1, 0)]


def _searches(library: Library, comparison: Comparison, report: PackageReport) -> Iterator[_Bisection]:
    try:
        published = library.registry.packument(comparison.name).versions
    except UnavailableError:
        return
    sources = {source.shown: source for source in comparison.sources if source.name == comparison.name}
    # An edit needs a comparison of its own for each probe, which only a failure is worth.
    changes: list[Drift | Edit] = [drift for drift in report.drift if drift.level != "quiet"]
    for change in changes + [edit for edit in report.edits if edit.fails]:
        older, newer = sorted((change.from_version, change.to_version), key=sort_key)
        if older in sources and newer in sources and not sources[newer].label:
            inner = [v for v in between(published, older, newer, library.settings.pre) if v not in (older, newer)]
            yield _Bisection(change, comparison, sources[older], sources[newer], [older, *inner, newer])


def _has_drift(drift: Drift, probe: ReleaseIndex, older: ReleaseIndex, newer: ReleaseIndex) -> bool | None:
    """Whether the fact is in the probe as it is in the newer release. None when a gap hides it."""
    start, goal = (drift.old, drift.new) if newer.version == drift.to_version else (drift.new, drift.old)
    known, home = (goal, newer) if goal else (drift.finding, older)
    found = probe.find(known, home) or (probe.find(start, older) if start else None)
    return None if not found and probe.may_hide(known, home) else agree(found, goal)


def _has_edit(report: PackageReport, edit: Edit) -> bool | None:
    if any((each.function, each.own) == (edit.function, edit.own) for each in report.edits):
        return True
    return None if any(gap.file is None for gap in report.gaps) else False


def _quoted(entry: str | None, change: Drift | Edit) -> str | None:
    if isinstance(change, Drift):
        return quote(entry, change.old, change.new)
    return quote_about(entry, change.option or change.function, change.own.reason, change.function, or_all=True)
