"""package-lock.json and npm-shrinkwrap.json."""

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

from bundlescan.inputs.lockfiles.graph import (
    Edges,
    Locked,
    Lockfile,
    Manifests,
    declared,
    install_path,
    nearest,
    origin_of,
    split_name,
    unclaimed,
)

_FOLDER = "node_modules/"


def parse(document: Mapping[str, Any], manifests: Manifests) -> Lockfile:
    if "packages" in document:
        return _parse_packages(document["packages"])
    return _parse_tree(document, manifests)


def _parse_packages(entries: Mapping[str, Any]) -> Lockfile:
    """Version 2 and later: one entry for each installed folder."""
    lockfile = Lockfile()
    # Registry packages have an address too. Only one that a dependent asks for points elsewhere.
    asked_for = {spec for entry in entries.values() for spec in declared(entry).values()}
    for path, entry in entries.items():
        edges = _resolve(declared(entry), path, entries)
        if _FOLDER not in path:
            lockfile.workspaces[path or "."] = edges
            continue
        name, version, resolved = entry.get("name") or _alias(path), entry.get("version", ""), entry.get("resolved")
        if entry.get("link"):
            lockfile.packages[path] = Locked(name, resolved or "", origin="link")
        elif (origin := origin_of(resolved or "")) and (origin != "url" or resolved in asked_for):
            lockfile.packages[path] = Locked(name, resolved, edges, entry.get("integrity"), origin=origin)
        elif version or not (entry.get("optional") or entry.get("extraneous") or entry.get("peer")):
            # The root project's own bundled dependencies still come from the registry.
            bundled = entry.get("inBundle") and not resolved and not entry.get("integrity")
            origin = "patched" if entry.get("patched") else "bundled" if bundled else None
            lockfile.packages[path] = Locked(name, version, edges, entry.get("integrity"), origin=origin)
    return lockfile


def _parse_tree(document: Mapping[str, Any], manifests: Manifests) -> Lockfile:
    """Version 1: nested entries, and nothing on what the root itself asks for."""
    entries = dict(_flatten(document, ""))
    packages = {}
    for path, entry in entries.items():
        name, version = _alias(path), entry["version"]
        if version.startswith("npm:"):
            name, version = split_name(version.removeprefix("npm:"))
        origin = origin_of(version) or ("bundled" if entry.get("bundled") else None)
        edges = _resolve([*entry.get("requires", ()), *entry.get("dependencies", ())], path, entries)
        packages[path] = Locked(name, version, edges, entry.get("integrity"), origin=origin, peers=None)
    manifest = manifests.read(".")
    root = unclaimed(packages, _alias) if manifest is None else _resolve(declared(manifest), "", entries)
    return Lockfile({".": root}, packages)


def _flatten(entry: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, child in entry.get("dependencies", {}).items():
        yield f"{prefix}{_FOLDER}{name}", child
        yield from _flatten(child, f"{prefix}{_FOLDER}{name}/")


def _alias(path: str) -> str:
    return path.rpartition(_FOLDER)[2]


def _resolve(names: Iterable[str], path: str, installed: Container[str]) -> Edges:
    parts = install_path(path).split("/") if path else []
    folders = ["/".join([*parts[:depth], _FOLDER]) for depth in range(len(parts) + 1)]
    return nearest(names, folders, installed)
