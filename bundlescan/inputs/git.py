"""The repository around a project, and the commit that a change is judged against."""

import subprocess
from collections.abc import Mapping
from os import fsdecode
from pathlib import Path
from typing import NamedTuple

from bundlescan.errors import UsageError
from bundlescan.inputs.ci import CiRun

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

    def changed_between(self, old: str, new: str) -> list[str]:
        return self._paths("diff", "-z", "--name-only", "--no-renames", old, new, "--")

    def read_at(self, commit: str, path: str) -> bytes:
        return self._require("cat-file", "blob", f"{commit}:{path}")

    def branch(self, environ: Mapping[str, str]) -> str:
        """Empty where HEAD is detached and CI does not name the branch."""
        return self._ask("symbolic-ref", "--quiet", "--short", "HEAD") or CiRun(environ).branch

    def base(self, ref: str | None, environ: Mapping[str, str]) -> Base:
        """Where this branch left `ref`, or else the target of its pull request, or else the default branch."""
        run = CiRun(environ)
        if run.runs_as_target:
            self._require_pull_request(run)
        if ref is None and (exact := self._stated_base(run)):
            return exact
        # A checkout in CI has no local branch but its own.
        candidates = [ref, f"origin/{ref.removeprefix('refs/heads/')}"] if ref is not None else run.targets()
        name, tip = next(
            ((name, commit) for name in candidates or _DEFAULT_BRANCHES if (commit := self._commit(name))), ("", None)
        )
        fork = tip and self._ask("merge-base", tip, "HEAD")
        # A shallow clone of one branch takes that branch for the default one, and would never see a bump.
        if fork and (candidates or fork != self._commit("HEAD") or not self._is_shallow()):
            return Base(fork, name)
        wanted = ref or (candidates[-1] if candidates else "the default branch")
        if self._is_shallow():
            raise UsageError(f"this is a shallow clone, which lacks the merge base with {wanted}. {_DEEPEN}")
        if tip:
            raise UsageError(f"HEAD has no commit in common with {name}: name another base with --base REF")
        raise UsageError(f"cannot find {wanted} in {self.top}: fetch it, or name another base with --base REF")

    def trusted_commit(self, run: CiRun) -> str:
        """The commit of the target branch whose workflow is running."""
        commits = (self._commit(ref) for ref in (run.commit, run.pull_request.base.sha) if ref)
        if commit := next(filter(None, commits), None):
            return commit
        raise UsageError(f"this clone lacks the pull request's base, whose registry settings are needed. {_DEEPEN}")

    def _require_pull_request(self, run: CiRun) -> None:
        head = self._commit(run.pull_request.head.sha)
        if not head or self._ask("merge-base", head, "HEAD") != head:
            raise UsageError(
                "the checkout does not hold the pull request, so there is nothing to compare: under "
                "pull_request_target, actions/checkout takes the base. Run on `pull_request`, or give it "
                "`ref: ${{ github.event.pull_request.head.sha }}`"
            )

    def _stated_base(self, run: CiRun) -> Base | None:
        """CI often knows the very commit, so that no history is needed."""
        ref = run.stated_base
        if merged := self._commit("HEAD^2"):
            is_test_merge = run.is_on_merge_ref and self._commit("HEAD") == run.commit
            ref = "HEAD^1" if is_test_merge or merged == run.pull_request.head.sha else ref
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
