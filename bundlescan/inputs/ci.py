"""What GitHub Actions and GitLab CI say about the change that they run for."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from msgspec import Struct, field, json

from bundlescan.errors import UsageError


class _Commit(Struct):
    sha: str = ""


class PullRequest(Struct):
    base: _Commit = field(default_factory=_Commit)
    head: _Commit = field(default_factory=_Commit)


class _MergeGroup(Struct):
    base_sha: str | None = None


class _Repository(Struct):
    default_branch: str | None = None


class _Event(Struct):
    pull_request: PullRequest | None = None
    merge_group: _MergeGroup | None = None
    repository: _Repository | None = None
    before: str | None = None


class CiRun:
    """Outside CI, everything here is empty."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self.commit = self._first("GITHUB_SHA")
        self.branch = self._first("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME")
        self.stated_base = self._first("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_MERGE_REQUEST_DIFF_BASE_SHA")
        self.is_on_merge_ref = self._first("GITHUB_REF").endswith("/merge")
        self.runs_as_target = self._first("GITHUB_EVENT_NAME") == "pull_request_target"
        """The job has the target's secrets, though the pull request may come from anyone."""

    @property
    def pull_request(self) -> PullRequest:
        return self._event.pull_request or PullRequest()

    def targets(self) -> list[str]:
        """The names for what this change goes into, best first."""
        event = self._event
        commits = [
            self.pull_request.base.sha,
            (event.merge_group or _MergeGroup()).base_sha,
            self._first("CI_MERGE_REQUEST_DIFF_BASE_SHA"),
        ]
        branch = self._first("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
        if not branch and not any(commits):
            # A push: to the default branch it is judged against the commit before, to any other against that branch.
            default = self._first("CI_DEFAULT_BRANCH") or (event.repository or _Repository()).default_branch or ""
            if default != self._first("CI_COMMIT_BRANCH", "GITHUB_REF_NAME"):
                branch = default
            else:
                commits = [self._first("CI_COMMIT_BEFORE_SHA") or event.before]
        return [sha for sha in commits if sha and sha.strip("0")] + ([f"origin/{branch}", branch] if branch else [])

    @cached_property
    def _event(self) -> _Event:
        if not (path := self._first("GITHUB_EVENT_PATH")):
            return _Event()
        try:
            return json.decode(Path(path).read_bytes(), type=_Event)
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot read the event at GITHUB_EVENT_PATH ({error}): pass --base REF") from error

    def _first(self, *names: str) -> str:
        return next(filter(None, map(self._environ.get, names)), "")
