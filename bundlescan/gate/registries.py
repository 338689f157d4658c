"""One run can cover several projects, and each may name a registry of its own."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from bundlescan.inputs.lockfiles import Lockfile
from bundlescan.model.report import Report
from bundlescan.npm.config import NpmConfig
from bundlescan.npm.settings import Places
from bundlescan.pipeline import Scanner

_SETTINGS_FILES = (".npmrc", ".yarnrc.yml", ".yarnrc", "bunfig.toml", "pnpm-workspace.yaml")


@contextmanager
def scanner_for(path: Path, scanner: Scanner, report: Report, *lockfiles: Lockfile) -> Iterator[Scanner]:
    """A scanner for the packages of the lockfile at `path`, so that their names reach no other registry.

    `lockfiles` are its contents, before and after a change.
    """
    folder = _settings_folder(path.parent, scanner.settings.project_dir)
    settings = replace(scanner.settings, project_dir=folder, named_registries=_named_registries(lockfiles))
    if settings == scanner.settings:
        yield scanner
        return
    own, earlier = Scanner(settings), len(report.packages)
    yield own
    # A format that shows source would otherwise ask the run's own registry for it.
    for package in report.packages[earlier:]:
        own.add_excerpts(package)


def _settings_folder(own: Path, of_run: Path) -> Path:
    """A nested project with no settings file of its own inherits those of the run."""
    if own == of_run.resolve() or (not _has_settings(own) and _has_settings(Places(of_run, os.environ).root)):
        return of_run
    return of_run if NpmConfig(own).values == NpmConfig(of_run).values else own


def _has_settings(folder: Path) -> bool:
    return any((folder / name).exists() for name in _SETTINGS_FILES)


def _named_registries(lockfiles: Sequence[Lockfile]) -> frozendict[str, str]:
    packages = [package for lockfile in lockfiles for package in lockfile.packages.values()]
    by_name = {package.name: package.registry for package in packages if package.registry}
    by_release = {str(package): "" for package in packages if package.name in by_name}
    by_release |= {str(package): package.registry for package in packages if package.registry}
    return frozendict(by_name | by_release)
