"""What every lockfile format comes down to: who resolves which name to which package."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

DEPENDENCY_FIELDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
MAX_PATH_LENGTH = 4096
_VERSION = re.compile(r"\d+\.\d+\.\d++(?:[-+]?[0-9A-Za-z][0-9A-Za-z.+-]*)?", re.ASCII)
_NAME = re.compile(r"(?:@[\w.~!*'()-]+/)?(?!\.)[\w.~!*'()-]+", re.ASCII)
_SECRETS = re.compile(r"(?<=://)[^/@]*@|\?[^#]*")
"""An address may carry a login or a token, which no report should show."""
_GIT = re.compile(
    r"git[+:@]|(?:github|gitlab|bitbucket|gist):|https?://codeload\.|.*\.git(?:#|$)|.*#commit=|\w[\w.-]*/[\w.-]+(?:#|$)"
)

Edges = dict[str, str]
"""The name that code imports, to a key of `Lockfile.packages`."""


class Edge(NamedTuple):
    """A workspace's folder or a package's key, and the name under which it imports a dependency."""

    holder: str
    alias: str


class Locked(Struct):
    name: str
    """The name in the registry, which an alias hides."""
    version: str
    """For a package from elsewhere, whatever tells one revision from the next."""
    dependencies: Edges = {}
    integrity: str | None = None
    """The tarball's hashes, as a subresource integrity string."""
    checksum: str | None = None
    """A hash of something other than the tarball. It compares with itself only."""
    origin: str | None = None
    """Set when the registry's tarball is not what gets installed: git, file, url, link, patched or bundled."""
    peers: tuple[str, ...] | None = ()
    """Peer dependencies that the lockfile does not resolve. None where it does not even name them."""

    def __post_init__(self) -> None:
        hashes = [given for given in (self.integrity, self.checksum) if given is not None]
        if not all(isinstance(text, str) for text in (self.name, self.version, *hashes)):
            raise ValueError(f"the entry of {self.name} has no proper name, version or integrity")
        if self.origin is None and not (_NAME.fullmatch(self.name) and is_version(self.version)):
            raise ValueError(f"{self.name:.100}@{self.version:.100} is no package name and version")
        if self.origin:
            self.version = _SECRETS.sub("", self.version)

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"


class Lockfile(Struct):
    workspaces: dict[str, Edges] = {}
    """By folder, relative to the lockfile. The root is `.`."""
    packages: dict[str, Locked] = {}

    def direct(self) -> dict[str, list[Edge]]:
        """By key, the workspaces that depend on each package."""
        return _holders(self.workspaces)

    def dependents(self) -> dict[str, list[Edge]]:
        return _holders({key: package.dependencies for key, package in self.packages.items()})

    def without_loose_edges(self) -> Lockfile:
        """Optional and peer dependencies may be named and not installed."""
        for edges in (*self.workspaces.values(), *(package.dependencies for package in self.packages.values())):
            for alias in [alias for alias, key in edges.items() if key not in self.packages]:
                del edges[alias]
        return self


def _holders(graph: Mapping[str, Edges]) -> dict[str, list[Edge]]:
    holders = defaultdict(list)
    for holder, edges in graph.items():
        for alias, key in edges.items():
            holders[key].append(Edge(holder, alias))
    return holders


class Manifests(Protocol):
    """The package.json files beside and below a lockfile, for the formats that leave workspaces out."""

    def folders(self) -> list[str]: ...

    def read(self, folder: str) -> Mapping[str, Any] | None: ...


def workspace_manifests(manifests: Manifests) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if (root := manifests.read(".")) is None:
        return
    yield ".", root
    patterns = root.get("workspaces") or []
    patterns = patterns.get("packages", []) if isinstance(patterns, dict) else patterns
    for folder in manifests.folders() if patterns else ():
        listed = any(fnmatchcase(folder, posixpath.normpath(pattern)) for pattern in patterns)
        if listed and folder != "." and (manifest := manifests.read(folder)) is not None:
            yield folder, manifest


def declared(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Every dependency that a manifest or an entry names. An installed range wins over a peer range."""
    return {name: spec for field in reversed(DEPENDENCY_FIELDS) for name, spec in (entry.get(field) or {}).items()}


def unclaimed(packages: Mapping[str, Locked], alias_of: Callable[[str], str]) -> Edges:
    """The best guess at the root's dependencies without its package.json: what nothing else depends on."""
    claimed = {key for package in packages.values() for key in package.dependencies.values()}
    return {alias_of(key): key for key in packages if key not in claimed}


def nearest(names: Iterable[str], folders: Sequence[str], installed: Container[str]) -> Edges:
    """Node's lookup. `folders` lead from the root down to the dependent, and the last that has a name wins."""
    return {name: folder + name for name in names for folder in folders if folder + name in installed}


def install_path(path: str) -> str:
    if len(path) > MAX_PATH_LENGTH:
        raise ValueError(f"an install path is longer than {MAX_PATH_LENGTH:,} characters")
    return path


def split_name(text: str) -> tuple[str, str]:
    """`@scope/name@rest` into the name and the rest."""
    name, _, rest = text[1:].partition("@")
    return text[:1] + name, rest


def is_version(text: str) -> bool:
    return _VERSION.fullmatch(text) is not None


def origin_of(spec: str) -> str | None:
    """Where a range or resolution points, when that is not the registry."""
    if spec.startswith(("link:", "workspace:", "portal:", "root:")):
        return "link"
    if spec.startswith("patch:"):
        return "patched"
    if spec.startswith(("file:", "exec:", "./", "../", "/", "~/")):
        return "file"
    if spec.endswith((".tgz", ".tar.gz", ".tar")) and ":" not in spec:
        return "file"
    return "git" if _GIT.match(spec) else "url" if "://" in spec else None
