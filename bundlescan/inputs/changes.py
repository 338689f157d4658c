"""The two sides of a change: each lockfile before and after, and the config before."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bundlescan.errors import UsageError
from bundlescan.inputs.config import FILE_NAME, Config, parse_config
from bundlescan.inputs.git import Repository
from bundlescan.inputs.lockfiles import Lockfile, precedence
from bundlescan.inputs.project import Tree, folder_of, governing, is_inside, join, relative

_ASKING_FILES = ("package.json", ".yarnrc.yml", "deno.json", "deno.jsonc")
"""With Yarn or Deno, a change to one of these alone can move a workspace to another locked version."""


class LockfilePair(NamedTuple):
    path: str
    """Of the new one, or of the old one where it was deleted."""
    old: Lockfile
    new: Lockfile


class Change(NamedTuple):
    tree: Tree
    """The project as it is now."""
    lockfiles: list[str]
    """All that it has, changed or not."""
    pairs: list[LockfilePair]
    base: str
    """What it was compared with, for the reader."""
    old_config: Config | None


def between_files(root: Path, old: Path, new: Path, config: Config) -> Change:
    """The project is the folder of `new`. For a copy kept away from any package.json, it is `root`."""
    for file in (old, new):
        if not file.exists():
            raise UsageError(f"the lockfile {file} does not exist")
    home = root if _is_project(root) and not _is_project(new.parent) else new.parent
    tree = Tree.around(home)
    path = join(relative(home, tree.top), new.name)
    tree.stand_ins[path] = new
    before = Tree.of_folder(old.parent) if _is_project(old.parent) else Tree(old.parent, list)
    pair = LockfilePair(path, before.load(old.name, str(old)), tree.load(path, str(new)))
    # Two checkouts side by side each have their config.
    apart = config.path.resolve().parent == home.resolve() != old.resolve().parent and _is_project(old.parent)
    return Change(tree, [path], [pair], str(old), _config_in(before, FILE_NAME) if apart else None)


def since_base(root: Path, ref: str | None, config: Config) -> Change:
    if (repository := Repository.around(root)) is None:
        raise UsageError(f"{root.resolve()} is not in a git repository: name two lockfiles with --old and --new")
    base = repository.base(ref, os.environ)
    before, tree = Tree.at(repository, base.commit), Tree.of(repository)
    changed = {*repository.changed_since(base.commit), *(tree.paths.keys() - before.paths.keys())}
    folder = relative(root, tree.top)
    old_paths = governing(before.lockfiles(config), folder)
    new_paths = [path for path in governing(tree.lockfiles(config), folder) if os.path.lexists(tree.top / path)]
    if not new_paths:
        raise UsageError(f"git tracks no lockfile of npm, pnpm, Yarn, Bun or Deno in {root.resolve()}: commit one")
    manifests = [path for path in changed if posixpath.basename(path) in _ASKING_FILES]
    pairs = []
    for old, new in _match(old_paths, new_paths):
        path = new or old or "."
        if old != new or new in changed or any(is_inside(manifest, folder_of(path)) for manifest in manifests):
            was = before.load(old, f"{old} at {base.name}") if old else Lockfile()
            pairs.append(LockfilePair(path, was, tree.load(new) if new else Lockfile()))
    config_path = relative(config.path, tree.top)
    old_config = None if config_path.startswith("../") else _config_in(before, config_path)
    return Change(tree, new_paths, pairs, f"{base.name} ({base.commit[:7]})", old_config)


def _match(old_paths: list[str], new_paths: list[str]) -> Iterator[tuple[str | None, str | None]]:
    """Each lockfile with the one before it, across a change of package manager or a move to another folder."""
    old_paths = sorted(old_paths, key=precedence)
    gone = [path for path in old_paths if path not in new_paths]
    matched = set()
    for path in new_paths:
        # A new branch lockfile of pnpm starts as a copy of the shared one.
        shared = re.sub(r"(?<=pnpm-lock\.)[^/]+\.(?=yaml$)", "", path)
        earlier = (old for old in (path, shared, *gone, *old_paths) if old in old_paths)
        beside = [old for old in earlier if folder_of(old) == folder_of(path)]
        moved = [old for old in gone if posixpath.basename(old) == posixpath.basename(path) and old not in matched]
        old = next(iter(beside + moved), None)
        matched.add(old)
        yield old, path
    homes = {folder_of(path) for path in new_paths}
    yield from ((old, None) for old in gone if old not in matched and folder_of(old) not in homes)


def _config_in(tree: Tree, path: str) -> Config:
    # The change may be the very one that repairs the file.
    with suppress(UsageError, OSError):
        if path in tree.paths:
            return parse_config(tree.read(path), Path(path))
    return Config()


def _is_project(folder: Path) -> bool:
    return (folder / "package.json").is_file()
