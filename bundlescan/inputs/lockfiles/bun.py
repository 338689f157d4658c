"""bun.lock."""

import re
from collections.abc import Container, Iterable, Mapping
from typing import Any

from bundlescan.inputs.lockfiles.graph import (
    Edges,
    Locked,
    Lockfile,
    declared,
    install_path,
    nearest,
    origin_of,
    split_name,
)

_SEGMENT = re.compile(r"(?:@[^/]+/)?[^/]+")


def parse(document: Mapping[str, Any]) -> Lockfile:
    entries, patched = document.get("packages", {}), document.get("patchedDependencies", {})
    lockfile = Lockfile()
    for folder, workspace in document["workspaces"].items():
        parent = workspace.get("name", "") if folder else ""
        lockfile.workspaces[folder or "."] = _resolve(declared(workspace), parent, entries)
    for path, (resolution, *rest) in entries.items():
        name, version = split_name(resolution)
        details = next((part for part in rest if isinstance(part, dict)), {})
        origin = origin_of(version) or ("patched" if resolution in patched else None)
        integrity = rest[2] or None if len(rest) > 2 else None
        lockfile.packages[path] = Locked(
            name, version, _resolve(declared(details), path, entries), integrity, origin=origin
        )
    return lockfile


def _resolve(names: Iterable[str], path: str, installed: Container[str]) -> Edges:
    """Keys are install paths without their node_modules folders."""
    parents = ["", *(path[: segment.end()] + "/" for segment in _SEGMENT.finditer(install_path(path)))]
    return nearest(names, parents, installed)
