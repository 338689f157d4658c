"""The folders that hold settings, and the reading of the files in them."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from io import StringIO
from pathlib import Path
lazy import tomllib

from msgspec import ValidationError, convert
lazy from dotenv import dotenv_values

from bundlescan.errors import UsageError
from bundlescan.inputs.ci import CiRun
from bundlescan.inputs.documents import members, read_json, read_yaml
from bundlescan.npm import limits
lazy from bundlescan.inputs.git import Repository
lazy from bundlescan.inputs.lockfiles.graph import Manifest

_SIGNS = {
    "npm": ("package-lock.json", "npm-shrinkwrap.json"),
    "pnpm": ("pnpm-lock.yaml", "pnpm-workspace.yaml"),
    "yarn": ("yarn.lock", ".yarnrc.yml", ".yarnrc"),
    "bun": ("bun.lock", "bun.lockb", "bunfig.toml"),
    "deno": ("deno.lock",),
}


class Places:
    def __init__(self, start: Path, environ: Mapping[str, str]) -> None:
        self.environ = environ
        self.home = Path(environ.get("HOME") or os.path.expanduser("~"))
        start = Path(os.path.abspath(start))
        self.folders = [folder for folder in (start, *start.parents) if folder != self.home]
        """From the project upwards, without the home folder."""
        self._start = start
        self.root = _project_root(start)

    def managers(self) -> set[str]:
        """The package managers that have left a file in the project."""
        return {manager for manager, names in _SIGNS.items() if any(os.path.isfile(self.root / n) for n in names)}

    def expand_home(self, text: str) -> Path:
        return self.home / text[2:] if text.startswith("~/") else Path(text)

    def read(self, path: Path) -> str:
        """Empty for a file that is not there."""
        if self._trusted and (kept := self._trusted.read(path)) is not None:
            return kept.decode("utf-8-sig", "replace")
        return _read(path)

    def load[T](self, path: Path, shape: type[T]) -> T:
        """YAML or TOML. A fault is an error: to go on without the file would send private names elsewhere."""
        try:
            if not (text := self.read(path)):
                return convert({}, shape)
            return convert(tomllib.loads(text) if path.suffix == ".toml" else [*read_yaml(text), {}][0], shape)
        except ValidationError as error:
            raise UsageError(f"{path}: a setting has the wrong shape ({error})") from None
        except (ValueError, RecursionError) as error:
            line = re.search(r"line (\d+)", str(error))  # the rest of the message may quote a token
            raise UsageError(f"{path}{f', line {line[1]}' if line else ''}: the syntax is not valid") from None

    def dotenv(self, names: Iterable[str]) -> dict[str, str]:
        """The variables in these files of the project. A later file wins."""
        text = "\n".join(filter(None, (self.read(self.root / name) for name in names)))
        found = dotenv_values(stream=StringIO(text)) if text else {}
        return {name: value for name, value in found.items() if value is not None}

    @cached_property
    def _trusted(self) -> _TargetFiles | None:
        run = CiRun(self.environ)
        repository = Repository.around(self._start) if run.runs_as_target else None
        return _TargetFiles(repository, repository.trusted_commit(run)) if repository else None


class _TargetFiles:
    """Under pull_request_target, the settings of the target branch: the pull request's could send secrets anywhere."""

    def __init__(self, repository: Repository, commit: str) -> None:
        self._repository, self._commit = repository, commit
        self._changed = {path.casefold() for path in repository.changed_between(commit, "HEAD")}

    def read(self, path: Path) -> bytes | None:
        """None where the pull request leaves the file alone."""
        top = self._repository.top
        for real in (path.parent.resolve() / path.name, path.resolve()):  # a link, then what it leads to
            if real.is_relative_to(top) and (inside := real.relative_to(top).as_posix()).casefold() in self._changed:
                exists = inside in self._repository.files_at(self._commit)
                return self._repository.read_at(self._commit, inside) if exists else b""
        return None


def _read(path: Path) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(limits.MIB + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if len(text) > limits.MIB:
        raise UsageError(str(limits.over_limit(str(path), limits.MIB)))
    return text


def _project_root(start: Path) -> Path:
    """The nearest package, or the workspace root that it is a member of."""
    signs = ("package.json", "node_modules", "deno.lock")
    package = next((f for f in (start, *start.parents) if any(os.path.exists(f / sign) for sign in signs)), start)
    if os.path.isfile(package / "pnpm-workspace.yaml"):
        return package
    return next((folder for folder in package.parents if _has_member(folder, package)), package)


def _has_member(folder: Path, package: Path) -> bool:
    if os.path.isfile(folder / "pnpm-workspace.yaml"):
        return True
    try:
        manifest = convert(read_json(_read(folder / "package.json") or "{}"), Manifest)
        return bool(members([package.relative_to(folder).as_posix()], manifest.workspace_patterns))
    except UsageError, ValueError, RecursionError:
        return False
