"""pnpm-lock.yaml, versions 5 to 9 and 13."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence

from msgspec import Struct, convert, field

from bundlescan.inputs.lockfiles.graph import (
    Edges,
    Locked,
    Lockfile,
    is_version,
    origin_of,
    require_version,
    split_name,
)

# Before version 9 a key may start with the host of a registry other than the default one.
_KEY_5 = re.compile(r"[^/]*/((?:@[^/]+/)?[^/]+)/([^_/]+)(?:_.*)?")
_KEY_6 = re.compile(r"[^/]*/((?:@[^/]+/)?[^/@]+)@(.+)")
_NAMED_REGISTRY = re.compile(r"(?!runtime:|file:|link:)([A-Za-z][\w.-]*):(\d.*)", re.ASCII)


class _Resolved(Struct):
    version: str = ""
    """Empty for an optional peer that is not installed."""
    below: bool = False
    """It is a peer of something that the package depends on, and not its own."""


type _References = dict[str, str | _Resolved]


class _Holder(Struct, rename="camel"):
    """A project, or a package as it is installed beside one set of peers."""

    dependencies: _References = {}
    dev_dependencies: _References = {}
    optional_dependencies: _References = {}
    config_dependencies: _References = {}
    peer_dependencies: _References = {}

    @property
    def references(self) -> dict[str, str]:
        """A peer that is a plain string is only a range."""
        named = self.peer_dependencies.items()
        peers = {alias: peer for alias, peer in named if isinstance(peer, _Resolved) and peer.version}
        own = self.dependencies | self.dev_dependencies | self.optional_dependencies | self.config_dependencies
        return {alias: _text(each) for alias, each in (peers | own).items()}


class _Resolution(Struct):
    type: str | None = None
    integrity: str | None = None
    tarball: str | None = None


class _Package(_Holder):
    name: str | None = None
    resolution: _Resolution = field(default_factory=_Resolution)
    integrity: str | None = None
    patched: object = None
    snapshots: list[_Holder] = []
    """From version 13: what differs for each set of peers."""


class _Settings(Struct, rename="camel"):
    catalogs: dict[str, _References] = {}
    patched_dependencies: dict[str, object] = {}


class _Document(_Holder):
    importers: dict[str, _Holder] = {}
    projects: dict[str, _Holder] = {}
    packages: dict[str, _Package] = {}
    snapshots: dict[str, _Holder] = {}
    patched_dependencies: dict[str, object] = {}
    settings: _Settings = field(default_factory=_Settings)


class _Header(Struct, rename="camel"):
    lockfile_version: str | float


def parse(documents: Sequence[object]) -> Lockfile:
    """A first document may hold pnpm itself and its config dependencies; the project comes last."""
    lockfile = Lockfile()
    for data in documents:
        major = require_version("pnpm", convert(data, _Header).lockfile_version, (5, 6, 7, 9, 13))
        document = convert(data, _Document)
        part = _parse_13(document) if major == 13 else _parse_up_to_9(document, major)
        lockfile.packages |= part.packages
        for folder, edges in part.workspaces.items():
            lockfile.workspaces.setdefault(folder, {}).update(edges)
    return lockfile


def _parse_up_to_9(document: _Document, major: int) -> Lockfile:
    snapshots: Mapping[str, _Holder] = document.snapshots if major >= 7 else document.packages
    lockfile = Lockfile()
    for folder, importer in (document.importers or {".": document}).items():
        lockfile.workspaces[folder] = _resolve(importer.references, snapshots, major)
    for key, snapshot in snapshots.items():
        if (entry := document.packages.get(key.partition("(")[0] if major >= 7 else key)) is None:
            raise ValueError(f"the snapshot {key:.100} has no entry in `packages`")
        package = lockfile.packages[key] = _locked(key, entry, major, document.patched_dependencies)
        package.dependencies = _resolve(snapshot.references, snapshots, major)
    return lockfile


def _parse_13(document: _Document) -> Lockfile:
    """References name no peers here. Each takes the snapshot whose peers agree best with those of its holder."""
    snapshots = {
        key: [
            _resolve(entry.references | each.references, document.packages, 13)
            for each in entry.snapshots or [_Holder()]
        ]
        for key, entry in document.packages.items()
    }

    def to_snapshots(edges: Edges) -> Edges:
        return {alias: _snapshot_key(key, _closest(snapshots[key], edges)) for alias, key in edges.items()}

    lockfile = Lockfile()
    for folder, project in document.projects.items():
        references = dict(_spelled_out(project.references, document.settings))
        lockfile.workspaces[folder] = to_snapshots(_resolve(references, snapshots, 13))
    for key, entry in document.packages.items():
        peers = (peer for each in (entry, *entry.snapshots) for peer in each.peer_dependencies.items())
        passed_on = {alias for alias, peer in peers if isinstance(peer, _Resolved) and peer.below}
        for index, edges in enumerate(snapshots[key]):
            package = _locked(key, entry, 13, document.settings.patched_dependencies)
            package.dependencies = {alias: to for alias, to in to_snapshots(edges).items() if alias not in passed_on}
            lockfile.packages[_snapshot_key(key, index)] = package
    return lockfile


def _closest(snapshots: Sequence[Edges], holder: Edges) -> int:
    return max(range(len(snapshots)), key=lambda index: len(snapshots[index].items() & holder.items()))


def _snapshot_key(key: str, index: int) -> str:
    return f"{key}({index})" if index else key


def _spelled_out(references: Mapping[str, str], settings: _Settings) -> Iterator[tuple[str, str]]:
    """Version 13 writes only the specifier where the version follows from it."""
    for alias, reference in references.items():
        if reference.startswith("catalog:"):
            catalog = settings.catalogs.get(reference.removeprefix("catalog:") or "default", {})
            reference = _text(catalog.get(alias, reference))
        yield alias, reference.removeprefix("npm:")


def _locked(key: str, entry: _Package, major: int, patches: Container[str]) -> Locked:
    bare = key.partition("(")[0]
    if major >= 7:
        name, version = split_name(bare)
    elif match := (_KEY_6 if major == 6 else _KEY_5).fullmatch(bare):
        name, version = match.groups()
    else:
        name, version = "", bare
    name, resolution, registry = entry.name or name, entry.resolution, None
    if named := _NAMED_REGISTRY.fullmatch(version):
        registry, version = named.groups()
    if version.startswith("runtime:"):  # Node.js itself
        origin = "url"
    elif resolution.type:
        origin = "git" if resolution.type == "git" else "file"
    elif is_version(version):
        origin = None
    else:
        origin = origin_of(resolution.tarball or version) or "unknown"
    version = bare if origin and major < 7 else version
    # Up to version 9 a key shows its patch. Later, a patch for all versions of a name shows only in the settings.
    patched = f"{name}@{version}" in patches or (major == 13 and name in patches)
    if patched or entry.patched or "(patch_hash=" in key.partition(")")[0]:
        origin = origin or "patched"
    return Locked(name, version, {}, entry.integrity or resolution.integrity, origin=origin, registry=registry)


def _resolve(references: Mapping[str, str], installed: Container[str], major: int) -> Edges:
    edges = {}
    for alias, reference in references.items():
        reference = reference.partition("(")[0] if major == 13 else reference
        own = f"{alias}@{reference}" if major >= 7 else f"/{alias}{'@' if major == 6 else '/'}{reference}"
        if own in installed or reference in installed:
            edges[alias] = own if own in installed else reference
        elif not reference.startswith(("link:", "workspace:")):
            raise ValueError(f"{alias:.100} resolves to `{reference:.100}`, which has no entry")
    return edges


def _text(reference: str | _Resolved) -> str:
    return reference if isinstance(reference, str) else reference.version
