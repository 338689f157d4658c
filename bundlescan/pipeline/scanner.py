"""The pipeline's front door. It imports the rest when first used, so that a run with nothing to scan starts quickly."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from bundlescan.errors import UnavailableError, UsageError
from bundlescan.model.facts import Gap, Location, ReleaseFacts
from bundlescan.model.report import PackageReport
from bundlescan.pipeline.settings import Bump, Pin, Settings
lazy from bundlescan.inputs.spec import Spec, parse_spec
lazy from bundlescan.model.release import Release
lazy from bundlescan.npm.packument import Packument
lazy from bundlescan.npm.registry import NoSuchPackageError
lazy from bundlescan.npm.selection import pick, select
lazy from bundlescan.pipeline.excerpts import excerpts_from, places_to_show
lazy from bundlescan.pipeline.following import followed
lazy from bundlescan.pipeline.library import Comparison, Library
lazy from bundlescan.pipeline.locating import likely_releases, locate
lazy from bundlescan.pipeline.sources import Source, fetch, is_local, local_source
lazy from bundlescan.rulebook import Rulebook, load_rules
lazy from bundlescan.runtime.cache import Cache


class Scanner:
    """Serves one run: it asks the registry about each package once, and remembers failures. It needs no closing."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._scanned: dict[tuple[str, ...], Comparison] = {}

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.settings.cache_dir)

    @cached_property
    def rules(self) -> Rulebook:
        return load_rules(self.settings.rule_dirs, store=self.cache)

    def scan(self, spec: str) -> PackageReport:
        """Raises UsageError for a wrong spec or one that names nothing. All that cannot be had is a gap."""
        parsed = parse_spec(spec)
        try:
            versions = select(parsed, self._packument(parsed), self.settings.pre)
        except UnavailableError as error:
            return PackageReport(parsed.name, [], gaps=[Gap(None, None, str(error))])
        return self._compare([_comparison(self._library.resolve([Pin(parsed.name, v) for v in versions]))])[0]

    def diff(self, old: str, new: str) -> PackageReport:
        """Each side is `NAME@VERSION`, a tarball or a package folder."""
        before, after = self._side(old), self._side(new)
        if before.version == after.version:
            before, after = replace(before, label=f"{before.version}+old"), replace(after, label=f"{after.version}+new")
        return self._compare([_comparison([before, after])])[0]

    def bumps(self, bumps: Sequence[Bump]) -> list[PackageReport]:
        """One report for each bump, in order. A missing package or version is a gap.

        It holds no facts where all that the project can reach is the same code in both releases.
        """
        pairs = self._resolve([[bump.old, bump.new] for bump in bumps])
        return self._compare_locked(
            [
                _comparison(self._narrowed(pair, bump), follows=bump.follows)
                for pair, bump in zip(pairs, bumps, strict=True)
            ]
        )

    def releases(self, pins: Sequence[Pin]) -> list[PackageReport]:
        """One single-version report for each pin, in order: its facts and hazards, as `--fail-on hazard` has them."""
        groups = self._resolve([[pin] for pin in pins])
        return self._compare_locked([_comparison(each, also_fail_on=frozenset({"hazard"})) for each in groups])

    def facts(self, name: str, version: str, integrity: str | None = None) -> ReleaseFacts:
        """Cheap for a release that was scanned before. One that cannot be had holds only a gap."""
        return self._library.facts(*self._library.resolve([Pin(name, version, integrity)]))

    def facts_behind(self, report: PackageReport) -> list[ReleaseFacts]:
        """Those of each release that the report was made from."""
        return [self._library.facts(source) for source in self._comparison_of(report).sources]

    def release(self, name: str, version: str, integrity: str | None = None) -> Release:
        """The verified files. Raises UnavailableError. It may be called from several threads."""
        return self._open(*self._library.resolve([Pin(name, version, integrity)]))

    def one_release(self, text: str) -> Release:
        """The files of a `NAME@VERSION`, a tarball or a package folder. Raises UnavailableError."""
        return self._open(self._side(text))

    def fetch_packuments(self, names: Iterable[str]) -> None:
        """Asks for all these at once, so that `packument` has each at hand."""
        self._library.fetch_packuments(names)

    def packument(self, name: str) -> Packument:
        """Raises UnavailableError."""
        return self._library.registry.packument(name)

    def remember[T](
        self,
        namespace: str,
        key: str,
        kind: type[T],
        work: Callable[[], T],
        is_final: Callable[[], bool] = lambda: True,
    ) -> T:
        """The cached result of work that depends only on `key` and the rules. It is stored if `is_final` says so."""
        return self._library.remember(namespace, key, kind, work, is_final)

    def locate(self, reports: Sequence[PackageReport]) -> None:
        """Sets `introduced_in` and `changelog` by bisecting the releases in between, where a change fails."""
        if failing := [report for report in reports if any(each.fails for each in (*report.drift, *report.edits))]:
            locate(self._library, [(self._comparison_of(report), report) for report in failing])

    def likely_releases(self, report: PackageReport) -> list[str]:
        """The releases to try first in a search for the one that made the bump fail."""
        return likely_releases(self._library, self._comparison_of(report), report)

    def add_excerpts(self, report: PackageReport, places: Iterable[tuple[str, Location]] | None = None) -> None:
        """Adds the source around each (version, location); by default both sides of each drift, and hazard evidence."""
        wanted: dict[str, set[Location]] = {}
        present = {(excerpt.version, excerpt.location) for excerpt in report.excerpts}
        for version, location in set(places_to_show(report) if places is None else places) - present:
            wanted.setdefault(version, set()).add(location)
        for source in self._comparison_of(report).sources if wanted else ():
            if source.shown in wanted:
                with suppress(UnavailableError):  # the verdict does not rest on an excerpt
                    report.excerpts += excerpts_from(self._open(source).files, source.shown, wanted[source.shown])

    @cached_property
    def _library(self) -> Library:
        return Library(self.settings, self.cache, self.rules)

    def _packument(self, spec: Spec) -> Packument:
        try:
            return self._library.registry.packument(spec.name)
        except NoSuchPackageError as error:
            raise UsageError(str(error)) from None

    def _side(self, text: str) -> Source:
        if is_local(text):
            return local_source(text)
        spec = parse_spec(text)
        if len(spec.items) > 1:
            raise UsageError(f"one version is needed here, and {text} names several: scan it instead")
        try:
            version = pick(spec.items[0], self._packument(spec), self.settings.pre)
        except UnavailableError as error:
            return Source(spec.name, spec.items[0], problem=str(error))
        return self._library.resolve([Pin(spec.name, version)])[0]

    def _open(self, source: Source) -> Release:
        return fetch(self._library.registry, source).open()

    def _resolve(self, groups: list[list[Pin]]) -> list[list[Source]]:
        sources = iter(self._library.resolve([pin for pins in groups for pin in pins]) if groups else ())
        return [[next(sources) for _ in pins] for pins in groups]

    def _narrowed(self, pair: list[Source], bump: Bump) -> list[Source]:
        """A hazard that both releases have can fail too, and then all facts are needed."""
        if not self.settings.cut or "hazard" in self.settings.fail_on or any(side.problem for side in pair):
            return pair
        partners = [replace(side, locked=()) for side in reversed(pair)]
        return [replace(side, uses=bump.uses, partner=other) for side, other in zip(pair, partners, strict=True)]

    def _compare_locked(self, comparisons: list[Comparison]) -> list[PackageReport]:
        reports = self._compare(comparisons) if comparisons else []
        for report in reports:
            if report.name in self._library.refused:
                pattern = f"{report.name.partition('/')[0]}/*" if "/" in report.name else report.name
                fix = f'; to leave it out, add skip = ["{pattern}"] to bundlescan.toml'
                report.gaps = [gap if gap.file else replace(gap, reason=gap.reason + fix) for gap in report.gaps]
        return reports

    def _compare(self, comparisons: list[Comparison]) -> list[PackageReport]:
        reports = followed(self._library, comparisons)
        self._scanned |= {(r.name, *r.versions): each for r, each in zip(reports, comparisons, strict=True)}
        return reports

    def _comparison_of(self, report: PackageReport) -> Comparison:
        return self._scanned.get((report.name, *report.versions)) or Comparison(
            report.name, tuple(self._library.resolve([Pin(report.name, version) for version in report.versions]))
        )


def _comparison(sources: list[Source], also_fail_on: frozenset[str] = frozenset(), follows: bool = True) -> Comparison:
    return Comparison(sources[-1].name or sources[0].name or "unnamed", tuple(sources), also_fail_on, follows)
