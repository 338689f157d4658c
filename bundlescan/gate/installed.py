"""The files of locked packages, fetched when first needed."""

from collections.abc import Callable, Collection
from functools import lru_cache

from msgspec import Struct

from bundlescan.errors import UnavailableError
from bundlescan.frontend import is_javascript
from bundlescan.gate.pins import is_scanned
from bundlescan.inputs.config import Config
from bundlescan.inputs.lockfiles import Locked
from bundlescan.model.release import Release
from bundlescan.modules.sources import Imports, imports_of
from bundlescan.pipeline import Scanner
lazy from bundlescan.analyses.uses.inside import Inside

MOST_KEPT = 6
"""Parsed releases take a hundred times their size in memory."""


class Summary(Struct):
    size: int
    """The bytes of JavaScript in it."""
    commands: list[str]
    peers: list[str]


class Installed:
    """Each method raises UnavailableError for a package that is not to be fetched, or cannot be."""

    def __init__(self, scanner: Scanner, config: Config) -> None:
        self._scanner, self._config = scanner, config
        self._insides: dict[str, Inside] = {}
        self._opened = lru_cache(maxsize=2)(scanner.release)

    def release(self, package: Locked) -> Release:
        if not is_scanned(package, self._config):
            raise UnavailableError(f"{package.name} is not scanned")
        return self._opened(package.name, package.version, package.integrity)

    def summary(self, package: Locked) -> Summary:
        def read() -> Summary:
            release = self.release(package)
            commands, peers = map(release.manifest.get, ("bin", "peerDependencies"))
            size = sum(len(release.files[path]) for path in release.files if is_javascript(path))
            return Summary(
                size, [*commands] if isinstance(commands, dict) else [], [*peers] if isinstance(peers, dict) else []
            )

        return self.remember("summary", package, Summary, read)

    def imports(self, package: Locked, subpaths: Collection[str]) -> Imports:
        question = f"imports {sorted(subpaths)}"
        return self.remember(question, package, Imports, lambda: imports_of(self.release(package), subpaths))

    def inside(self, package: Locked) -> Inside:
        label = str(package)
        relative = next((each for name, each in self._insides.items() if name.startswith(f"{package.name}@")), None)
        inside = self._insides.pop(label, None) or Inside(self.release(package), self._scanner.rules, relative)
        self._insides = dict([*self._insides.items()][-MOST_KEPT:]) | {label: inside}
        return inside

    def remember[T](self, question: str, package: Locked, kind: type[T], read: Callable[[], T]) -> T:
        """Something about a package's files, cached under their hash."""
        if not package.integrity or not is_scanned(package, self._config):
            return read()
        return self._scanner.remember("installed", f"{package.integrity} {question}", kind, read)
