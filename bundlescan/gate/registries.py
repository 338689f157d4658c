"""One run can cover several projects, and each may name a registry of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from bundlescan.model.report import Report
from bundlescan.pipeline import Scanner

_CONFIG_FILES = (".npmrc", ".yarnrc.yml", ".yarnrc", "bunfig.toml")


@contextmanager
def scanner_for(lockfile: Path, scanner: Scanner, report: Report) -> Iterator[Scanner]:
    """The config beside a lockfile counts for its packages, so that their names reach no other registry."""
    folder = lockfile.parent
    if folder == scanner.settings.project_dir.resolve() or not any((folder / name).exists() for name in _CONFIG_FILES):
        yield scanner
        return
    own, earlier = Scanner(replace(scanner.settings, project_dir=folder)), len(report.packages)
    yield own
    # A format that shows source would otherwise ask the run's own registry for it.
    for package in report.packages[earlier:]:
        own.add_excerpts(package)
