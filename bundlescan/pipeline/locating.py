"""Names the release that made a change, by bisecting the releases between two scanned ones."""

from collections.abc import Iterator, Sequence
from functools import cache

from msgspec import Struct, field
from msgspec.structs import replace

from bundlescan.changes.changelog import quote
from bundlescan.changes.surface import Surface
from bundlescan.changes.values import same
from bundlescan.errors import UnavailableError
from bundlescan.model.report import Drift, PackageReport
from bundlescan.npm.versions import between, sort_key
from bundlescan.pipeline.library import Comparison, Library
from bundlescan.pipeline.settings import Pin
from bundlescan.pipeline.sources import Source

_MAX_UNREADABLE = 3


class _Search(Struct):
    """Looks for the release from which on the fact is as in the newer of the drift's two."""

    drift: Drift
    older: Source
    newer: Source
    versions: list[str]
    """Oldest first. The first differs from `newer` and the last does not."""
    unreadable: set[str] = field(default_factory=set)

    def next_probe(self) -> str | None:
        open_versions = [version for version in self.versions[1:-1] if version not in self.unreadable]
        has_hope = open_versions and len(self.unreadable) < _MAX_UNREADABLE
        return open_versions[len(open_versions) // 2] if has_hope else None

    def narrow(self, probe: Surface, older: Surface, newer: Surface) -> None:
        drift, place = self.drift, self.versions.index(probe.version)
        start, goal = (drift.old, drift.new) if newer.version == drift.to_version else (drift.new, drift.old)
        known, home = (goal, newer) if goal else (drift.finding, older)
        found = probe.find(known, home) or (start and probe.find(start, older))
        if not found and probe.may_hide(known, home):
            self.unreadable.add(probe.version)
        elif same(found, goal) if found and goal else found is goal:
            self.versions = self.versions[: place + 1]
        else:
            self.versions = self.versions[place:]


def locate(library: Library, scanned: Sequence[tuple[Comparison, PackageReport]]) -> None:
    """All searches step together, so that each round is one batch. A search that cannot finish names no release."""
    scanned = [
        (comparison, report)
        for comparison, report in scanned
        if any(drift.fails for drift in report.drift) and not any(source.path for source in comparison.sources)
    ]
    library.fetch_packuments(comparison.name for comparison, _ in scanned)
    searches = [search for comparison, report in scanned for search in _searches(library, comparison, report)]

    @cache
    def surface(source: Source) -> Surface:
        return Surface(library.facts(source))

    def focused(source: Source, search: _Search) -> Source:
        """On the exports that the bump itself was analysed for."""
        focus = surface(search.newer).release.focus
        return source if focus is None else replace(source, uses=frozenset(focus))

    while probes := [(search, version) for search in searches if (version := search.next_probe())]:
        resolved = library.resolve([Pin(search.newer.name, version) for search, version in probes])
        sources = [focused(source, search) for (search, _), source in zip(probes, resolved, strict=True)]
        library.prepare(sources)
        for (search, _), source in zip(probes, sources, strict=True):
            search.narrow(surface(source), surface(search.older), surface(search.newer))
    for search in searches:
        if len(search.versions) == 2:
            drift, found = search.drift, search.versions[1]
            drift.introduced_in = found
            if found != drift.to_version:
                is_newer = found == search.newer.version
                source = (
                    search.newer if is_newer else focused(library.resolve([Pin(search.newer.name, found)])[0], search)
                )
                drift.changelog = quote(surface(source).release.changelog, drift.old, drift.new)


def _searches(library: Library, comparison: Comparison, report: PackageReport) -> Iterator[_Search]:
    try:
        published = library.registry.packument(comparison.name).versions
    except UnavailableError:
        return
    sources = {source.shown: source for source in comparison.sources if source.name == comparison.name}
    for drift in report.drift:
        older, newer = sorted((drift.from_version, drift.to_version), key=sort_key)
        if drift.fails and older in sources and newer in sources and not sources[newer].label:
            inner = [v for v in between(published, older, newer, library.settings.pre) if v not in (older, newer)]
            yield _Search(drift, sources[older], sources[newer], [older, *inner, newer])
