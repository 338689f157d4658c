"""Where a release's files come from: the registry, a tarball on disk or a folder."""

import os
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from bundlescan.errors import UnavailableError, UsageError
from bundlescan.model.facts import Focus
from bundlescan.model.release import Release
from bundlescan.npm import limits
from bundlescan.npm.archive import as_release, read_files
from bundlescan.npm.integrity import Integrity, integrity_of
from bundlescan.pipeline.settings import Pin
lazy from bundlescan.npm.folder import read_folder, read_limited
lazy from bundlescan.npm.registry import Registry


class Source(Struct, frozen=True):
    name: str
    version: str
    integrity: Integrity | None = None
    """None for a folder."""
    path: Path | None = None
    problem: str | None = None
    """Why it cannot be had, where that is known before any download."""
    label: str | None = None
    """Shown in place of the version, when both sides of a diff have the same."""
    locked: tuple[Pin, ...] = ()
    """The versions that a lockfile gives its dependencies."""
    dependencies: tuple[tuple[str, Source], ...] = ()
    """To be analysed with it, each by the name it is imported under."""
    uses: Focus = None
    """The exports to analyse. With a `partner`, they are those that a project imports, and lead to others."""
    partner: Source | None = None
    """The other side of a bump. Where all that `uses` can reach is the same in both, neither is linked."""

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def shown(self) -> str:
        return self.label or self.version

    @property
    def key(self) -> str | None:
        """Equal only for equal content. None where the content is not known, so nothing may be cached."""
        if not self.integrity:
            return None
        parts = [str(self), str(self.integrity), *(f"{name}={each.key}" for name, each in self.dependencies)]
        if self.uses is not None:
            parts.append(repr(sorted(self.uses)))
        return " ".join([*parts, f"beside {self.partner.key}"] if self.partner else parts)

    @property
    def files_key(self) -> str:
        """Within one run, equal only for the same files."""
        return self.plain.key or f"{self} {self.path} {len(self.dependencies)}"

    @property
    def plain(self) -> Source:
        """Its files, whatever is asked about them."""
        return replace(self, uses=None, partner=None)


type Step = tuple[Source, Source]
"""An older release and a newer one, whose code is to be compared."""


class Package(Struct, frozen=True):
    """A source that has been fetched and verified, ready to be sent to a worker."""

    name: str
    version: str
    content: bytes | Path
    dependencies: tuple[Package, ...] = ()
    key: str = ""
    """The `files_key` of its source."""

    def open(self) -> Release:
        if isinstance(self.content, bytes):
            return as_release(read_files(self.content), self.name, self.version)
        return as_release(read_folder(self.content), self.name, self.version)


def fetch(registry: Registry, source: Source, name: str | None = None) -> Package:
    content: bytes | Path
    if source.problem:
        raise UnavailableError(source.problem)
    if source.path and source.integrity:
        content = _read_tarball(source.path)
        if not source.integrity.matches(content):
            raise UnavailableError(f"{source.path} changed while it was scanned")
    elif source.path:
        content = source.path
    else:
        integrity = source.integrity or registry.integrity(source.name, source.version)
        content = registry.tarball(source.name, source.version, integrity)
    dependencies = tuple(fetch(registry, each, alias) for alias, each in source.dependencies)
    return Package(name or source.name, source.version, content, dependencies, source.files_key)


def is_local(text: str) -> bool:
    """A bare name is a package, unless a package's folder of that name is here."""
    if text.startswith((".", "/", "~", "file:")) or text.endswith((".tgz", ".tar.gz", ".tar", "/")):
        return True
    is_path = "/" in text and not text.startswith("@") and "@npm:" not in text
    return is_path or "\\" in text or os.path.isfile(text) or os.path.isfile(os.path.join(text, "package.json"))


def local_source(text: str) -> Source:
    path = Path(os.path.abspath(os.path.expanduser(text.removeprefix("file:"))))
    if os.path.isdir(path) and not os.path.isfile(path / "package.json"):
        raise UsageError(f"{text} is not a package folder: it has no package.json")
    if not (os.path.isdir(path) or os.path.isfile(path)):
        raise UsageError(f"{text} does not exist, or is neither a file nor a folder")
    try:
        content = path if path.is_dir() else _read_tarball(path)
        release = Package("", "", content).open()
    except UnavailableError as error:
        return Source("", path.name, path=path, problem=str(error))
    return Source(release.name, release.version, integrity_of(content) if isinstance(content, bytes) else None, path)


def _read_tarball(path: Path) -> bytes:
    return read_limited(path, limits.DOWNLOAD_BYTES)
