"""The files of locked packages, fetched when first needed."""

from collections.abc import Callable, Mapping

from bundlescan.errors import UnavailableError
from bundlescan.frontend import is_javascript
from bundlescan.gate.pins import is_scanned
from bundlescan.inputs.config import Config
from bundlescan.inputs.lockfiles import Locked
from bundlescan.model.release import Release
from bundlescan.pipeline import Scanner
lazy from bundlescan.analyses.uses.inside import Inside

MOST_KEPT = 6
"""Parsed releases take a hundred times their size in memory."""


class Installed:
    """Each method raises UnavailableError for a package that is not to be fetched, or cannot be."""

    def __init__(self, scanner: Scanner, config: Config) -> None:
        self._scanner, self._config = scanner, config
        self._insides: dict[str, Inside] = {}
        self._summaries: dict[str, tuple[dict[str, object], int]] = {}

    def release(self, package: Locked) -> Release:
        if not is_scanned(package, self._config):
            raise UnavailableError(f"{package.name} is not scanned")
        return self._scanner.release(package.name, package.version, package.integrity)

    def manifest(self, package: Locked) -> Mapping[str, object]:
        """Its `bin`, `dependencies` and `peerDependencies`."""
        return self._summary(package)[0]

    def size(self, package: Locked) -> int:
        """The bytes of JavaScript in it."""
        return self._summary(package)[1]

    def inside(self, package: Locked) -> Inside:
        label = str(package)
        inside = self._insides.pop(label, None) or Inside(self.release(package), self._scanner.rules)
        self._insides = dict([*self._insides.items()][-MOST_KEPT:]) | {label: inside}
        return inside

    def remember[T](self, namespace: str, package: Locked, kind: type[T], read: Callable[[], T]) -> T:
        """Something about a package's files, cached under their hash."""
        if not package.integrity or not is_scanned(package, self._config):
            return read()
        return self._scanner.remember(namespace, package.integrity, kind, read)

    def _summary(self, package: Locked) -> tuple[dict[str, object], int]:
        def read() -> tuple[dict[str, object], int]:
            release = self.release(package)
            manifest = {key: release.manifest.get(key) for key in ("bin", "dependencies", "peerDependencies")}
            return manifest, sum(len(release.files[path]) for path in release.files if is_javascript(path))

        if str(package) not in self._summaries:
            self._summaries[str(package)] = self.remember("summary", package, tuple[dict[str, object], int], read)
        return self._summaries[str(package)]
