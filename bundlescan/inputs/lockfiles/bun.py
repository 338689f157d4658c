"""bun.lock."""

import re
from collections.abc import Container, Iterable

from msgspec import Struct, convert

from bundlescan.inputs.lockfiles.graph import (
    Dependent,
    Edges,
    Locked,
    Lockfile,
    install_path,
    nearest,
    origin_of,
    require_version,
    split_name,
)

_SEGMENT = re.compile(r"(?:@[^/]+/)?[^/]+")


class _Document(Struct, rename="camel"):
    lockfile_version: int
    workspaces: dict[str, Dependent]
    packages: dict[str, list[str | Dependent]] = {}
    """For a registry's package: `name@version`, the registry, its dependencies and its integrity."""
    patched_dependencies: dict[str, object] = {}


def parse(data: object) -> Lockfile:
    document = convert(data, _Document)
    require_version("Bun", document.lockfile_version, range(4))
    entries = document.packages
    lockfile = Lockfile()
    for folder, workspace in document.workspaces.items():
        parent = workspace.name or "" if folder else ""
        lockfile.workspaces[folder or "."] = _resolve(workspace.declared, parent, entries)
    for path, parts in entries.items():
        resolution, *texts = [part for part in parts if isinstance(part, str)] or [""]
        name, version = split_name(resolution)
        details = next((part for part in parts if isinstance(part, Dependent)), Dependent())
        origin = origin_of(version) or ("patched" if resolution in document.patched_dependencies else None)
        integrity = texts[1] or None if len(texts) > 1 else None
        edges = _resolve(details.declared, path, entries)
        lockfile.packages[path] = Locked(name, version, edges, integrity, origin=origin)
    return lockfile


def _resolve(names: Iterable[str], path: str, installed: Container[str]) -> Edges:
    """Keys are install paths without their node_modules folders."""
    parents = ["", *(path[: segment.end()] + "/" for segment in _SEGMENT.finditer(install_path(path)))]
    return nearest(names, parents, installed)
