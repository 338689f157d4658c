"""What every lockfile format comes down to: who resolves which name to which package."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct

MAX_PATH_LENGTH = 4096
_VERSION = re.compile(r"\d+\.\d+\.\d++(?:[-+]?[0-9A-Za-z][0-9A-Za-z.+-]*)?", re.ASCII)
_NAME = re.compile(r"(?:@[\w.~!*'()-]+/)?(?!\.)[\w.~!*'()-]+", re.ASCII)
_SECRETS = re.compile(r"(?<=://)[^/@]*@|\?[^#]*")
"""An address may carry a login or a token, which no report should show."""
_GIT = re.compile(
    r"git[+:@]|(?:github|gitlab|bitbucket|gist):|https?://codeload\.|.*\.git(?:#|$)|.*#commit=|\w[\w.-]*/[\w.-]+(?:#|$)"
)

type Edges = dict[str, str]
"""The name that code imports, to a key of `Lockfile.packages`."""
type Ranges = dict[str, str]
"""The name that code imports, to what is asked for under it."""


class LockEdge(NamedTuple):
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
    """Set when the registry's tarball is not what gets installed: git, file, url, link, patched or bundled.

    It is `unknown` for a kind of version that is not understood, such as the protocol of a plugin.
    """
    peers: tuple[str, ...] | None = ()
    """Peer dependencies that the lockfile does not resolve. None where it does not even name them."""
    registry: str | None = None
    """The name of the registry that pnpm takes it from: `work` in `sdk@work:1.0.0`."""

    def __post_init__(self) -> None:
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

    def direct(self) -> dict[str, list[LockEdge]]:
        """By key, the workspaces that depend on each package."""
        return _holders(self.workspaces)

    def dependents(self) -> dict[str, list[LockEdge]]:
        return _holders({key: package.dependencies for key, package in self.packages.items()})

    def without_loose_edges(self) -> Lockfile:
        """Optional and peer dependencies may be named and not installed."""
        for edges in (*self.workspaces.values(), *(package.dependencies for package in self.packages.values())):
            for alias in [alias for alias, key in edges.items() if key not in self.packages]:
                del edges[alias]
        return self


def _holders(graph: Mapping[str, Edges]) -> dict[str, list[LockEdge]]:
    holders = defaultdict(list)
    for holder, edges in graph.items():
        for alias, key in edges.items():
            holders[key].append(LockEdge(holder, alias))
    return holders


class Dependent(Struct, rename="camel"):
    """A package.json, or an entry of a lockfile that has the same fields."""

    name: str | None = None
    dependencies: Ranges | None = None
    dev_dependencies: Ranges | None = None
    optional_dependencies: Ranges | None = None
    peer_dependencies: Ranges | None = None

    @property
    def installed(self) -> Ranges:
        return (self.optional_dependencies or {}) | (self.dev_dependencies or {}) | (self.dependencies or {})

    @property
    def declared(self) -> Ranges:
        """With the peers. An installed range wins over a peer range."""
        return (self.peer_dependencies or {}) | self.installed


class _WorkspaceTable(Struct):
    packages: list[str] = []


class Manifest(Dependent):
    workspaces: list[str] | _WorkspaceTable | None = None
    resolutions: Ranges | None = None

    @property
    def workspace_patterns(self) -> list[str]:
        return self.workspaces.packages if isinstance(self.workspaces, _WorkspaceTable) else self.workspaces or []


class Neighbours(Protocol):
    """The files beside and below a lockfile, for the formats that leave out what the project asks for."""

    def folders(self) -> list[str]:
        """Those that have a package.json."""

    def read[T](self, path: str, shape: type[T]) -> T | None:
        """A JSON or YAML file, or None where there is none."""


def require_version(manager: str, version: object, known: range | tuple[int, ...]) -> int:
    """The major version of a format. A newer one may keep its packages where this reader does not look."""
    major = re.match(r"\d{1,4}(?!\d)", str(version), re.ASCII)
    if not major or int(major[0]) not in known:
        raise ValueError(
            f"version {version!s:.20} of {manager}'s format is not one that this release of bundlescan knows "
            f"({', '.join(map(str, known))}); upgrade whichever of the two is older"
        )
    return int(major[0])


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


def jsr_name(name: str) -> str:
    """The name under which JSR serves `@scope/name` to npm clients."""
    return "@jsr/" + name.removeprefix("@").replace("/", "__")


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
