"""The pipeline's front door."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from bundlescan.cache import Cache
from bundlescan.model.facts import Location, ReleaseFacts
from bundlescan.model.report import PackageReport
from bundlescan.pipeline.settings import Bump, Pin, Settings

if TYPE_CHECKING:
    from bundlescan.rulebook import Rulebook


class Scanner:
    """Making one costs nothing, and it needs no closing."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.settings.cache_dir)

    @cached_property
    def rules(self) -> "Rulebook":
        from bundlescan.rulebook import load_rules

        return load_rules(self.settings.rule_dirs)

    def scan(self, spec: str) -> PackageReport:
        """Raises UsageError for a wrong spec or one that names nothing. All that cannot be had is a gap."""
        raise NotImplementedError

    def diff(self, old: str, new: str) -> PackageReport:
        """Each side is `NAME@VERSION`, a tarball or a package folder."""
        raise NotImplementedError

    def bumps(self, bumps: Sequence[Bump]) -> list[PackageReport]:
        """One report for each bump, in order. A missing package or version is a gap."""
        raise NotImplementedError

    def releases(self, pins: Sequence[Pin]) -> list[PackageReport]:
        """One single-version report for each pin, in order: its facts and hazards."""
        raise NotImplementedError

    def facts(self, name: str, version: str, integrity: str | None = None) -> ReleaseFacts:
        raise NotImplementedError

    def locate(self, reports: Sequence[PackageReport]) -> None:
        """Sets `introduced_in` and `changelog` on each failing drift by bisecting the releases in between."""
        raise NotImplementedError

    def add_excerpts(self, report: PackageReport, places: Iterable[tuple[str, Location]] | None = None) -> None:
        """Adds the source around each (version, location); by default both sides of each drift, and hazard evidence."""
        raise NotImplementedError
