"""A project's files, on disk or at a commit, and the lockfiles among them."""

import os
import posixpath
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from msgspec import convert

from bundlescan.errors import UsageError
from bundlescan.inputs.config import Config
from bundlescan.inputs.documents import read_json, read_yaml
from bundlescan.inputs.git import Repository
from bundlescan.inputs.lockfiles import (
    LOCKFILE_NAMES,
    Lockfile,
    branch_lockfile,
    is_lockfile,
    parse_lockfile,
    precedence,
)
from bundlescan.inputs.lockfiles.graph import Dependent, Ranges


class Tree:
    """Files by their path from `top`, without installed packages. They are listed when first needed."""

    def __init__(self, top: Path, list_paths: Callable[[], Iterable[str]], read: Callable[[str], bytes] | None = None):
        self.top = top
        self._list_paths = list_paths
        self.stand_ins: dict[str, Path] = {}
        """Files kept elsewhere that take the place of these paths."""
        self.read = read or (lambda path: self.stand_ins.get(path, top / path).read_bytes())

    @classmethod
    def around(cls, folder: Path) -> Tree:
        """The work tree of the repository that tracks `folder`, or else the folder alone."""
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder")
        if repository := Repository.around(folder):
            tree, inside = cls.of(repository), relative(folder, repository.top)
            if any(is_inside(path, inside) for path in tree.paths):
                return tree
        return cls.of_folder(folder)

    @classmethod
    def of(cls, repository: Repository) -> Tree:
        return cls(repository.top, repository.files)

    @classmethod
    def at(cls, repository: Repository, commit: str) -> Tree:
        return cls(repository.top, partial(repository.files_at, commit), partial(repository.read_at, commit))

    @classmethod
    def of_folder(cls, folder: Path) -> Tree:
        return cls(folder.resolve(), partial(walk, folder))

    @cached_property
    def paths(self) -> dict[str, None]:
        return dict.fromkeys(path for path in self._list_paths() if "node_modules/" not in path)

    def lockfiles(self, config: Config) -> list[str]:
        named = self.without_excluded(filter(is_lockfile, self.paths), config)
        # Bun ignores its binary lockfile once there is a text one.
        return [path for path in named if not (path.endswith(".lockb") and path[:-1] in self.paths)]

    def lockfiles_in_use(self, folder: str, config: Config) -> list[str]:
        """Of the lockfiles that govern `folder`, the one in each place that an install would read."""
        # A library often keeps its lockfile out of git.
        untracked = (join(folder, name) for name in LOCKFILE_NAMES)
        self.paths.update({path: None for path in untracked if (self.top / path).is_file()})
        paths = sorted(governing(self.lockfiles(config), folder), key=precedence, reverse=True)
        if any(posixpath.basename(path) not in LOCKFILE_NAMES for path in paths):
            own = branch_lockfile(Repository(self.top).branch(os.environ))
            paths.sort(key=lambda path: posixpath.basename(path) == own)
        return sorted({folder_of(path): path for path in paths}.values())

    def without_excluded(self, paths: Iterable[str], config: Config) -> list[str]:
        home = relative(config.path.parent, self.top)
        patterns = [posixpath.normpath(posixpath.join(home, pattern)) for pattern in config.exclude]
        patterns += [pattern.replace("**/", "") for pattern in patterns if "**/" in pattern]
        patterns += [f"{pattern}/*" for pattern in patterns]
        return [path for path in paths if not any(fnmatchcase(path, pattern) for pattern in patterns)]

    def load(self, path: str, label: str | None = None) -> Lockfile:
        try:
            return parse_lockfile(self.read(path), label or path, _Neighbours(self, folder_of(path)))
        except OSError as error:
            raise UsageError(f"cannot read {label or path}: {error.strerror}") from error

    def manifest(self, folder: str) -> Mapping[str, Any] | None:
        manifest = self.document(join(folder, "package.json"), object)
        return manifest if isinstance(manifest, dict) else None

    def declared(self, folder: str) -> Ranges:
        """Every dependency that the folder's package.json names."""
        return (self.document(join(folder, "package.json"), Dependent) or Dependent()).declared

    def document[T](self, path: str, shape: type[T]) -> T | None:
        """A JSON or YAML file in the given shape. None where there is no such file."""
        if path not in self.paths:
            return None
        try:
            text = self.read(path).decode("utf-8-sig", "replace")
            data = next(iter(read_yaml(text)), {}) if path.endswith((".yml", ".yaml")) else read_json(text)
            return convert(data, shape)
        except FileNotFoundError:
            return None
        except (OSError, ValueError, RecursionError) as error:
            raise UsageError(f"cannot read {path}: {error}") from error


class _Neighbours:
    def __init__(self, tree: Tree, home: str) -> None:
        self._tree, self._home = tree, home

    def folders(self) -> list[str]:
        found = (folder_of(path) for path in self._tree.paths if posixpath.basename(path) == "package.json")
        return [posixpath.relpath(folder, self._home) for folder in found if is_inside(folder, self._home)]

    def read[T](self, path: str, shape: type[T]) -> T | None:
        return self._tree.document(join(self._home, path), shape)


def project_name(folder: Path) -> str:
    """The name in the folder's package.json, or else the folder's own."""
    is_there = (folder / "package.json").is_file()
    name = (Tree(folder, lambda: ["package.json"] * is_there).manifest(".") or {}).get("name")
    return name if isinstance(name, str) and name else folder.resolve().name


def governing(lockfiles: Iterable[str], folder: str) -> list[str]:
    """The lockfiles in and below `folder`, and for a workspace that has none of its own, the nearest above."""
    lockfiles = list(lockfiles)
    above = [home for path in lockfiles if is_inside(folder, home := folder_of(path))]
    nearest = max(above, key=lambda home: len(home.removeprefix(".")), default=None)
    return [path for path in lockfiles if is_inside(path, folder) or folder_of(path) == nearest]


def walk(folder: Path) -> Iterable[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in ("node_modules", ".git", ".yarn"))
        prefix = Path(parent).relative_to(folder).as_posix()
        yield from (join(prefix, name) for name in sorted(files))


def relative(path: Path, top: Path) -> str:
    """On Windows, a path on another drive stays absolute."""
    path = path.resolve()
    return (Path(os.path.relpath(path, top)) if path.drive == top.drive else path).as_posix()


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."


def join(folder: str, path: str) -> str:
    return posixpath.normpath(f"{folder}/{path}")


def is_inside(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")
