"""pnpm-lock.yaml, versions 5 to 9."""

import re
from collections.abc import Container, Mapping, Sequence
from typing import Any

from bundlescan.inputs.lockfiles.graph import (
    Edges,
    Locked,
    Lockfile,
    is_version,
    origin_of,
    split_name,
)

_INSTALLED = ("dependencies", "devDependencies", "optionalDependencies", "configDependencies")
# Before version 9 a key may start with the host of a registry other than the default one.
_KEY_5 = re.compile(r"[^/]*/((?:@[^/]+/)?[^/]+)/([^_/]+)(?:_.*)?")
_KEY_6 = re.compile(r"[^/]*/((?:@[^/]+/)?[^/@]+)@(.+)")


def parse(documents: Sequence[Mapping[str, Any]]) -> Lockfile:
    """A first document may hold pnpm itself and its config dependencies; the project comes last."""
    lockfile = Lockfile()
    for document in documents:
        major = int(float(document["lockfileVersion"]))
        entries = document.get("packages") or {}
        snapshots = document.get("snapshots") or {} if major >= 7 else entries
        patched = document.get("patchedDependencies") or {}
        for folder, importer in (document.get("importers") or {".": document}).items():
            lockfile.workspaces.setdefault(folder, {}).update(_resolve(importer, snapshots, major))
        for key, snapshot in snapshots.items():
            entry = entries[key.partition("(")[0]] if major >= 7 else snapshot
            package = _locked(key, entry, major)
            package.dependencies = _resolve(snapshot or {}, snapshots, major)
            if "(patch_hash=" in key.partition(")")[0] or entry.get("patched") or str(package) in patched:
                package.origin = package.origin or "patched"
            lockfile.packages[key] = package
    return lockfile


def _locked(key: str, entry: Mapping[str, Any], major: int) -> Locked:
    bare = key.partition("(")[0]
    if major >= 7:
        name, version = split_name(bare)
    elif match := (_KEY_6 if major == 6 else _KEY_5).fullmatch(bare):
        name, version = match.groups()
    else:
        name, version = "", bare
    name, resolution = entry.get("name") or name, entry["resolution"]
    if kind := resolution.get("type"):
        origin = "git" if kind == "git" else "file"
    elif is_version(version):
        origin = None
    else:
        origin = origin_of(resolution.get("tarball") or version) or "url"
    return Locked(name, bare if origin and major < 7 else version, {}, resolution.get("integrity"), origin=origin)


def _resolve(entry: Mapping[str, Any], installed: Container[str], major: int) -> Edges:
    edges = {}
    for field in _INSTALLED:
        for alias, reference in (entry.get(field) or {}).items():
            reference = reference["version"] if isinstance(reference, dict) else reference
            own = f"{alias}@{reference}" if major >= 7 else f"/{alias}{'@' if major == 6 else '/'}{reference}"
            if own in installed or reference in installed:
                edges[alias] = own if own in installed else reference
            elif not reference.startswith("link:"):
                raise ValueError(f"{alias} resolves to {reference}, which has no entry")
    return edges
