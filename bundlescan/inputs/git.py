"""The repository around a project, and the commit that a change is judged against."""

import json
import subprocess
from collections.abc import Mapping
from os import fsdecode
from pathlib import Path
from typing import Any, NamedTuple

from bundlescan.errors import UsageError

_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk")
_DEEPEN = (
    "Fetch the history with `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, "
    "or set `fetch-depth: 0` on actions/checkout or `GIT_DEPTH: 0` in GitLab CI"
)


class Base(NamedTuple):
    commit: str
    name: str


class Repository:
    """Paths are relative to `top`, with forward slashes."""

    def __init__(self, top: Path) -> None:
        self.top = top

    @classmethod
    def around(cls, folder: Path) -> Repository | None:
        here = folder.resolve()
        return next((cls(parent) for parent in (here, *here.parents) if (parent / ".git").exists()), None)

    def files(self) -> list[str]:
        """The work tree: what is tracked, and what is new and not ignored."""
        return self._paths("ls-files", "-z", "--cached", "--others", "--exclude-standard")

    def files_at(self, commit: str) -> list[str]:
        return self._paths("ls-tree", "-z", "-r", "--name-only", commit)

    def changed_since(self, commit: str) -> list[str]:
        """Tracked files only, deleted and uncommitted ones included."""
        return self._paths("diff", "-z", "--name-only", "--no-renames", "--ignore-submodules", commit, "--")

    def read_at(self, commit: str, path: str) -> bytes:
        return self._require("cat-file", "blob", f"{commit}:{path}")

    def base(self, ref: str | None, environ: Mapping[str, str]) -> Base:
        """Where this branch left `ref`, or else the target of its pull request, or else the default branch."""
        if ref is None and (exact := self._stated_base(environ)):
            return exact
        candidates = [ref] if ref is not None else _targets(environ)
        name, tip = next(
            ((name, commit) for name in candidates or _DEFAULT_BRANCHES if (commit := self._commit(name))), ("", None)
        )
        fork = tip and self._ask("merge-base", tip, "HEAD")
        # A shallow clone of one branch takes that branch for the default one, and would never see a bump.
        if fork and (candidates or fork != self._commit("HEAD") or not self._is_shallow()):
            return Base(fork, name)
        wanted = candidates[-1] if candidates else "the default branch"
        if self._is_shallow():
            raise UsageError(f"this is a shallow clone, which lacks the merge base with {wanted}. {_DEEPEN}")
        if tip:
            raise UsageError(f"HEAD has no commit in common with {name}: name another base with --base REF")
        raise UsageError(f"cannot find {wanted} in {self.top}: fetch it, or name another base with --base REF")

    def _stated_base(self, environ: Mapping[str, str]) -> Base | None:
        """CI often knows the very commit, so that no history is needed."""
        ref = environ.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or environ.get("CI_MERGE_REQUEST_DIFF_BASE_SHA")
        if environ.get("GITHUB_REF", "").endswith("/merge") and self._commit("HEAD") == environ.get("GITHUB_SHA"):
            ref = "HEAD^1" if self._commit("HEAD^2") else None
        commit = self._commit(ref) if ref else None
        return Base(commit, "the pull request's base") if commit else None

    def _commit(self, ref: str) -> str | None:
        return self._ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    def _is_shallow(self) -> bool:
        return self._require("rev-parse", "--is-shallow-repository").strip() == b"true"

    def _paths(self, *arguments: str) -> list[str]:
        return list(dict.fromkeys(fsdecode(self._require(*arguments)).split("\0")[:-1]))

    def _ask(self, *arguments: str) -> str | None:
        result = self._run(*arguments)
        return None if result.returncode else result.stdout.decode().strip()

    def _require(self, *arguments: str) -> bytes:
        result = self._run(*arguments)
        if result.returncode:
            raise UsageError(f"git {arguments[0]} failed: {result.stderr.decode(errors='replace').strip()}")
        return result.stdout

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(["git", *arguments], cwd=self.top, capture_output=True, stdin=subprocess.DEVNULL)
        except OSError as error:
            raise UsageError(f"cannot run git ({error.strerror}): install it, or use --old and --new") from error


def _targets(environ: Mapping[str, str]) -> list[str]:
    """The names that CI gives for what this change goes into, best first."""
    event = _github_event(environ)
    commits = [
        event.get("pull_request", {}).get("base", {}).get("sha"),
        event.get("merge_group", {}).get("base_sha"),
        environ.get("CI_MERGE_REQUEST_DIFF_BASE_SHA"),
    ]
    branch = environ.get("GITHUB_BASE_REF") or environ.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
    if not branch and not any(commits):
        # A push: to the default branch it is judged against the commit before, to any other against that branch.
        default = environ.get("CI_DEFAULT_BRANCH") or event.get("repository", {}).get("default_branch")
        if default != (environ.get("CI_COMMIT_BRANCH") or environ.get("GITHUB_REF_NAME")):
            branch = default
        else:
            commits = [environ.get("CI_COMMIT_BEFORE_SHA") or event.get("before")]
    return [sha for sha in commits if sha and sha.strip("0")] + ([f"origin/{branch}", branch] if branch else [])


def _github_event(environ: Mapping[str, str]) -> dict[str, Any]:
    if not (path := environ.get("GITHUB_EVENT_PATH")):
        return {}
    try:
        return {key: value for key, value in json.loads(Path(path).read_bytes()).items() if value}
    except (OSError, ValueError, AttributeError) as error:
        raise UsageError(f"cannot read the event at GITHUB_EVENT_PATH ({error}): pass --base REF") from error
