"""A package's folder, as `npm pack` would take it. No script runs, so build first."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from bundlescan.errors import UnavailableError
from bundlescan.npm import limits
from bundlescan.npm.archive import read_manifest

_NEVER_PACKED = {".git", ".hg", ".svn", "CVS"}
_ALWAYS_PACKED = ("package.json", "readme", "license", "licence")


class _Files(Mapping[str, bytes]):
    def __init__(self, root: Path, paths: list[str]) -> None:
        self._paths = {path: root / path for path in paths}

    def __getitem__(self, path: str) -> bytes:
        return read_limited(self._paths[path], limits.FILE_BYTES)

    def __contains__(self, path: object) -> bool:
        return path in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def read_limited(path: Path, limit: int) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise limits.over_limit(str(path), limit)
        return path.read_bytes()
    except OSError as error:
        raise UnavailableError(f"cannot read {path}: {error.strerror}") from None


def read_folder(root: Path) -> Mapping[str, bytes]:
    manifest = read_manifest(_Files(root, ["package.json"]))
    is_packed = _packing_rule(root, manifest)
    bundled = manifest.get("bundleDependencies") or manifest.get("bundledDependencies")
    bundled = manifest.get("dependencies") if bundled is True else bundled
    bundles = tuple(f"node_modules/{name}/" for name in bundled) if isinstance(bundled, list | dict) else ()
    paths = []
    for path in _walk(root, "", bundles):
        if path.startswith(bundles) or is_packed(path):
            paths.append(path)
        if len(paths) > limits.ENTRIES:
            raise limits.over_limit(str(root), limits.ENTRIES, "files")
    return _Files(root, paths)


def _packing_rule(root: Path, manifest: Mapping[str, Any]) -> Callable[[str], bool]:
    """By `files`, else .npmignore. Where npm would turn to .gitignore, everything is read."""
    listed = manifest.get("files")
    if isinstance(listed, list):
        patterns = [str(pattern).replace("./", "/", str(pattern).startswith(("./", "!./"))) for pattern in listed]
    else:
        ignore = root / ".npmignore"
        text = read_limited(ignore, limits.MIB).decode("utf-8-sig", "replace") if ignore.is_file() else ""
        patterns = text.splitlines()
    try:
        spec = GitIgnoreSpec.from_lines(patterns)
    except ValueError as error:
        raise UnavailableError(f"cannot tell which files of {root} are packed: {error}") from None
    commands = manifest.get("bin")
    named = [
        manifest.get("main"),
        manifest.get("browser"),
        *(commands.values() if isinstance(commands, dict) else [commands]),
    ]
    required = {path.removeprefix("./") for path in named if isinstance(path, str)}
    return lambda path: (
        path in required
        or ("/" not in path and path.lower().startswith(_ALWAYS_PACKED))
        or spec.match_file(path) == isinstance(listed, list)
    )


def _walk(root: Path, folder: str, bundles: tuple[str, ...]) -> Iterator[str]:
    if folder.count("/") > limits.PATH_DEPTH:
        raise limits.over_limit(f"a path in {root}", limits.PATH_DEPTH, "nested folders")
    try:
        entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
    except OSError as error:
        raise UnavailableError(f"cannot read {root / folder}: {error.strerror}") from None
    for entry in entries:
        path = folder + entry.name
        if entry.is_file(follow_symlinks=False):
            yield path
        elif entry.is_dir(follow_symlinks=False) and entry.name not in _NEVER_PACKED:
            path += "/"
            leads_to_bundle = path.startswith(bundles) or any(bundle.startswith(path) for bundle in bundles)
            if leads_to_bundle or not path.startswith("node_modules/"):
                yield from _walk(root, path, bundles)
