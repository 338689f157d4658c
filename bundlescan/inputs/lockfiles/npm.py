"""package-lock.json and npm-shrinkwrap.json."""

from collections.abc import Container, Iterable, Iterator, Mapping

from msgspec import Struct, convert

from bundlescan.inputs.lockfiles.graph import (
    Dependent,
    Edges,
    Locked,
    Lockfile,
    Neighbours,
    install_path,
    nearest,
    origin_of,
    require_version,
    split_name,
    unclaimed,
)

_FOLDER = "node_modules/"


class _Installed(Dependent):
    """Version 2 and later have one of these for each installed folder."""

    version: str = ""
    resolved: str | bool | None = None
    """npm 6 wrote `false` for a bundled package, and later releases carry it over."""
    integrity: str | None = None
    link: bool = False
    in_bundle: bool = False
    optional: bool = False
    extraneous: bool = False
    peer: bool = False
    patched: object = None


class _Nested(Struct):
    """An entry of version 1."""

    version: str
    integrity: str | None = None
    bundled: bool = False
    requires: dict[str, object] = {}
    dependencies: dict[str, _Nested] = {}


class _Flat(Struct):
    packages: dict[str, _Installed]


class _Tree(Struct):
    dependencies: dict[str, _Nested] = {}


def is_old_shrinkwrap(document: Mapping[str, object]) -> bool:
    """npm 4 wrote no version. A package.json has the same key, but ranges in place of entries."""
    entries = document.get("dependencies")
    return isinstance(entries, dict) and bool(entries) and all(isinstance(entry, dict) for entry in entries.values())


def parse(document: Mapping[str, object], neighbours: Neighbours) -> Lockfile:
    if require_version("npm", document.get("lockfileVersion", 1), range(1, 5)) > 1 or "packages" in document:
        return _parse_packages(convert(document, _Flat).packages)
    return _parse_tree(convert(document, _Tree), neighbours)


def _parse_packages(entries: Mapping[str, _Installed]) -> Lockfile:
    lockfile = Lockfile()
    # Registry packages have an address too. Only one that a dependent asks for points elsewhere.
    asked_for = {spec for entry in entries.values() for spec in entry.declared.values()}
    for path, entry in entries.items():
        edges = _resolve(entry.declared, path, entries)
        if _FOLDER not in path:
            if entry.integrity:
                raise ValueError(f"{path:.100} is a package outside {_FOLDER}, which npm does not write")
            lockfile.workspaces[path or "."] = edges
            continue
        name, resolved = entry.name or _alias(path), entry.resolved if isinstance(entry.resolved, str) else ""
        if entry.link:
            lockfile.packages[path] = Locked(name, resolved, origin="link")
        elif (origin := origin_of(resolved)) and (origin != "url" or resolved in asked_for):
            lockfile.packages[path] = Locked(name, resolved, edges, entry.integrity, origin=origin)
        elif entry.version or not (entry.optional or entry.extraneous or entry.peer):
            # The root project's own bundled dependencies still come from the registry.
            bundled = entry.in_bundle and not resolved and not entry.integrity
            origin = "patched" if entry.patched else "bundled" if bundled else None
            lockfile.packages[path] = Locked(name, entry.version, edges, entry.integrity, origin=origin)
    return lockfile


def _parse_tree(document: _Tree, neighbours: Neighbours) -> Lockfile:
    """Version 1 says nothing on what the root itself asks for."""
    entries = dict(_flatten(document.dependencies, ""))
    packages = {}
    for path, entry in entries.items():
        name, version = _alias(path), entry.version
        if version.startswith("npm:"):
            name, version = split_name(version.removeprefix("npm:"))
        origin = origin_of(version) or ("bundled" if entry.bundled else None)
        edges = _resolve([*entry.requires, *entry.dependencies], path, entries)
        packages[path] = Locked(name, version, edges, entry.integrity, origin=origin, peers=None)
    manifest = neighbours.read("package.json", Dependent)
    root = unclaimed(packages, _alias) if manifest is None else _resolve(manifest.declared, "", entries)
    return Lockfile({".": root}, packages)


def _flatten(entries: Mapping[str, _Nested], prefix: str) -> Iterator[tuple[str, _Nested]]:
    for name, entry in entries.items():
        yield f"{prefix}{_FOLDER}{name}", entry
        yield from _flatten(entry.dependencies, f"{prefix}{_FOLDER}{name}/")


def _alias(path: str) -> str:
    return path.rpartition(_FOLDER)[2]


def _resolve(names: Iterable[str], path: str, installed: Container[str]) -> Edges:
    parts = install_path(path).split("/") if path else []
    folders = ["/".join([*parts[:depth], _FOLDER]) for depth in range(len(parts) + 1)]
    return nearest(names, folders, installed)
