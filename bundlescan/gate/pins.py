"""Locked packages as the pipeline takes them."""

from bundlescan.inputs.config import Config
from bundlescan.inputs.lockfiles import Locked, Lockfile
from bundlescan.model.report import PackageReport
from bundlescan.pipeline import Pin

_ORIGINS = {
    "git": "it is installed from git",
    "file": "it is installed from a local file or folder",
    "link": "it is linked to a local folder",
    "url": "it is installed from an address outside the registry",
    "patched": "it is patched on install",
    "bundled": "it is bundled inside another package",
    "unknown": "its kind of version is not understood",
}


def is_scanned(package: Locked, config: Config) -> bool:
    return not package.origin and not config.skips(package.name)


def pin(package: Locked, lockfile: Lockfile, config: Config) -> Pin:
    dependencies = (lockfile.packages[key] for key in package.dependencies.values())
    fetchable = (each for each in dependencies if is_scanned(each, config))
    return Pin(
        package.name, package.version, package.integrity, tuple(Pin(d.name, d.version, d.integrity) for d in fetchable)
    )


def not_scanned(*sides: Locked) -> PackageReport:
    """For a package that on some side is not the registry's, and so must not be fetched by name."""
    origin = next(side.origin for side in reversed(sides) if side.origin)
    return PackageReport(sides[-1].name, [side.version for side in sides], not_scanned=_ORIGINS[origin])
