"""What callers hand to a `Scanner`."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from bundlescan.model.facts import Focus

Progress = Callable[[int, int, str], None]
"""Called with (done, total, "name@version") on the caller's thread. Never called when all is cached."""


class Settings(Struct, frozen=True, kw_only=True):
    """The options that all commands share."""

    registry: str | None = None
    """In place of the default registry. As with npm, a scope's own registry still wins."""
    cache_dir: Path | None = None
    offline: bool = False
    jobs: int | None = None
    """Processes that analyse; by default one for each core, up to four."""
    pre: bool = False
    """Include prereleases in ranges."""
    fail_on: frozenset[str] = frozenset({"drift"})
    rule_dirs: tuple[Path, ...] = ()
    project_dir: Path = Path()
    """Where the search for .npmrc, .yarnrc.yml and bunfig.toml starts."""
    named_registries: frozendict[str, str] = frozendict()
    """What a pnpm lockfile calls the registry of a `name@version`, or of the other versions of a `name`."""
    progress: Progress | None = None
    cut: bool = True
    """False takes no short cut, and analyses all of every build: slower, with the same verdicts."""


class Pin(Struct, frozen=True):
    """One exact release."""

    name: str
    version: str
    integrity: str | None = None
    """The tarball's hash in a lockfile, in SRI form or as hex sha1. Without it the registry's is verified."""
    dependencies: tuple[Pin, ...] = ()
    """Its locked direct dependencies. One is fetched only when a default has moved into it."""


class Bump(Struct, frozen=True):
    old: Pin
    new: Pin
    uses: Focus = None
    """(subpath, export) for all that the project imports, with `*` for a whole module. None is every entry point."""
    follows: bool = True
    """Whether a default that may have moved into a dependency is sought there."""
