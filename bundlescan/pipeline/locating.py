"""Names the release that made a change, by bisecting the releases between two scanned ones."""

from collections.abc import Iterator, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from bundlescan.changes.changelog import quote
from bundlescan.errors import UnavailableError
from bundlescan.model.report import Drift, PackageReport
from bundlescan.npm.versions import between, sort_key
from bundlescan.pipeline.judging import judged
from bundlescan.pipeline.library import Comparison, Library
from bundlescan.pipeline.same_fact import is_same_fact
from bundlescan.pipeline.settings import Pin
from bundlescan.pipeline.sources import Source

_MAX_UNREADABLE = 3


class _Search(Struct):
    drift: Drift
    comparison: Comparison
    newer: Source
    versions: list[str]
    """Oldest first. The first differs from `newer` and the last does not."""
    unreadable: set[str] = field(default_factory=set)

    def next_probe(self) -> str | None:
        open_versions = [version for version in self.versions[1:-1] if version not in self.unreadable]
        has_hope = open_versions and len(self.unreadable) < _MAX_UNREADABLE
        return open_versions[len(open_versions) // 2] if has_hope else None

    def against_newer(self, probe: Source) -> Comparison:
        """In the direction of the drift, since not every change fails both ways."""
        is_upgrade = self.newer.version == self.drift.to_version
        return replace(self.comparison, sources=(probe, self.newer) if is_upgrade else (self.newer, probe))

    def narrow(self, version: str, report: PackageReport) -> None:
        place = self.versions.index(version)
        if any(other.fails and _is_same_change(other, self.drift) for other in report.drift):
            self.versions = self.versions[place:]
        elif any(gap.version == version for gap in report.gaps):
            self.unreadable.add(version)
        else:
            self.versions = self.versions[: place + 1]


def locate(library: Library, scanned: Sequence[tuple[Comparison, PackageReport]]) -> None:
    """All searches step together, so that each round is one batch. A search that cannot finish names no release."""
    scanned = [
        (comparison, report)
        for comparison, report in scanned
        if any(drift.fails for drift in report.drift) and not any(source.path for source in comparison.sources)
    ]
    library.fetch_packuments(comparison.name for comparison, _ in scanned)
    searches = [search for comparison, report in scanned for search in _searches(library, comparison, report)]
    while probes := [(search, version) for search in searches if (version := search.next_probe())]:
        sources = library.resolve([Pin(search.newer.name, version) for search, version in probes])
        asked = [search.against_newer(source) for (search, _), source in zip(probes, sources, strict=True)]
        distinct = list(dict.fromkeys(asked))
        reports = dict(zip(distinct, judged(library, distinct), strict=True))
        for (search, version), comparison in zip(probes, asked, strict=True):
            search.narrow(version, reports[comparison])
    changelogs: dict[Pin, str | None] = {}
    for search in searches:
        if len(search.versions) == 2:
            drift, found = search.drift, Pin(search.newer.name, search.versions[1])
            drift.introduced_in = found.version
            if found.version != drift.to_version:
                if found not in changelogs:
                    source = search.newer if found.version == search.newer.version else library.resolve([found])[0]
                    changelogs[found] = library.facts(source).changelog
                drift.changelog = quote(changelogs[found], drift.old, drift.new)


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
            yield _Search(drift, comparison, sources[newer], [older, *inner, newer])


def _is_same_change(one: Drift, other: Drift) -> bool:
    return any(is_same_fact(a, b) for a in (one.old, one.new) if a for b in (other.old, other.new) if b)
