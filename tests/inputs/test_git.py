import json

import pytest

from bundlescan.errors import UsageError
from bundlescan.inputs.changes import since_base
from bundlescan.inputs.config import Config
from bundlescan.inputs.git import Repository
from bundlescan.inputs.project import folder_of
from tests.gate.repository import Repo, lock


@pytest.fixture
def repo(tmp_path, isolated):
    """`feature` left `main` at `repo.fork`, and both have moved on."""
    repo = Repo(tmp_path / "repo")
    repo.first = repo.commit()
    repo.fork = repo.commit({"package-lock.json": lock({"sdk": "1.0.0"})})
    repo.tip = repo.commit({"later.txt": ""})
    repo.git("checkout", "-b", "feature", repo.fork)
    repo.commit({"mine.txt": ""})
    return repo


def base(path, ref=None, **environ):
    return Repository(path).base(ref, environ).commit


def versions(repo, folder=".", config=None):
    pairs = since_base(repo.path / folder, None, config or Config(repo.path / "bundlescan.toml")).pairs
    return {
        folder_of(p.path): [[each.version for each in side.packages.values()] for side in (p.old, p.new)] for p in pairs
    }


def test_the_base_is_where_the_branch_left(repo):
    assert base(repo.path) == base(repo.path, "main") == repo.fork
    assert base(repo.path, repo.first) == repo.first


@pytest.mark.parametrize("ref", ["absent", "--all"])
def test_an_unknown_base_is_named(repo, ref):
    with pytest.raises(UsageError, match=f"cannot find {ref}"):
        base(repo.path, ref)


def test_ci_names_the_base(repo, tmp_path):
    repo.git("branch", "release", repo.first)
    event = tmp_path / "event.json"
    event.write_text(json.dumps({"pull_request": {"base": {"sha": repo.first}}}))
    assert base(repo.path, GITHUB_EVENT_PATH=str(event)) == repo.first
    assert base(repo.path, GITHUB_BASE_REF="release") == repo.first
    assert base(repo.path, CI_MERGE_REQUEST_DIFF_BASE_SHA=repo.first) == repo.first
    assert base(repo.path, CI_MERGE_REQUEST_TARGET_BRANCH_NAME="release") == repo.first


def test_a_push_to_the_default_branch_is_judged_against_the_commit_before(repo):
    environ = {"CI_DEFAULT_BRANCH": "main", "CI_COMMIT_BEFORE_SHA": repo.first}
    assert base(repo.path, CI_COMMIT_BRANCH="main", **environ) == repo.first
    assert base(repo.path, CI_COMMIT_BRANCH="feature", **environ) == repo.fork


def test_githubs_merge_commit_needs_a_depth_of_two_only(repo, tmp_path):
    repo.git("checkout", "-b", "merged", "main")
    repo.git("merge", "feature", "-m", "Merge")
    repo.git("clone", "--depth", "2", repo.path.as_uri(), tmp_path / "clone")
    environ = {"GITHUB_REF": "refs/pull/1/merge", "GITHUB_SHA": repo.git("rev-parse", "HEAD")}
    assert base(tmp_path / "clone", GITHUB_BASE_REF="main", **environ) == repo.tip


@pytest.mark.parametrize(("ref", "environ"), [(None, {}), ("origin/main", {}), (None, {"GITHUB_BASE_REF": "main"})])
def test_a_shallow_clone_gets_a_fix_that_works(repo, tmp_path, ref, environ):
    clone = tmp_path / "clone"
    repo.git("clone", "--depth", "1", repo.path.as_uri(), clone)
    with pytest.raises(UsageError, match=r"shallow clone.*--unshallow.*fetch-depth: 0"):
        base(clone, ref, **environ)
    repo.git("-C", clone, "remote", "set-head", "origin", "--delete")
    repo.git("-C", clone, "fetch", "--unshallow", "origin", "+refs/heads/*:refs/remotes/origin/*")
    assert base(clone, ref, **environ) == repo.fork


def test_only_changed_lockfiles_are_read_and_uncommitted_changes_count(repo):
    assert versions(repo) == {}
    repo.write({"package-lock.json": lock({"sdk": "2.0.0"}), "new/package-lock.json": lock({"sdk": "3.0.0"})})
    assert versions(repo) == {".": [["1.0.0"], ["2.0.0"]], "new": [[], ["3.0.0"]]}
    assert list(versions(repo, config=Config(repo.path / "bundlescan.toml", exclude=("new",)))) == ["."]


def test_a_workspace_folder_finds_the_lockfile_above(repo):
    repo.commit({"package-lock.json": lock({"sdk": "2.0.0"}), "apps/web/index.js": ""})
    assert list(versions(repo, "apps/web")) == ["."]


@pytest.mark.parametrize(
    ("path", "content"),
    [("yarn.lock", 'sdk@^2:\n  version "2.0.0"\n'), ("app/package-lock.json", lock({"sdk": "2.0.0"}))],
)
def test_a_lockfile_is_followed_to_another_manager_or_folder(repo, path, content):
    (repo.path / "package-lock.json").unlink()
    repo.write({path: content})
    assert list(versions(repo).values()) == [[["1.0.0"], ["2.0.0"]]]


def test_no_lockfile_and_no_repository_are_errors(repo, tmp_path):
    (repo.path / "package-lock.json").unlink()
    with pytest.raises(UsageError, match="no lockfile"):
        versions(repo)
    with pytest.raises(UsageError, match="--old and --new"):
        since_base(tmp_path, None, Config())


def test_a_branch_that_only_the_remote_has_is_found_by_its_name(repo, tmp_path):
    repo.git("clone", repo.path.as_uri(), tmp_path / "clone")
    assert base(tmp_path / "clone", "main") == repo.fork


def test_a_merge_queue_is_judged_against_its_base(repo, tmp_path):
    event = tmp_path / "event.json"
    event.write_text(json.dumps({"merge_group": {"base_sha": repo.first}, "pull_request": None}))
    assert base(repo.path, GITHUB_EVENT_PATH=str(event), GITHUB_EVENT_NAME="merge_group") == repo.first


def test_pull_request_target_needs_the_pull_request_in_the_checkout(repo, tmp_path):
    event = tmp_path / "event.json"
    sides = {"base": {"sha": repo.fork}, "head": {"sha": repo.git("rev-parse", "HEAD")}}
    event.write_text(json.dumps({"pull_request": sides}))
    environ = {"GITHUB_EVENT_PATH": str(event), "GITHUB_EVENT_NAME": "pull_request_target", "GITHUB_SHA": repo.tip}
    assert base(repo.path, **environ) == repo.fork
    repo.git("checkout", "--detach", "main")
    for ref in (None, "main"):
        with pytest.raises(UsageError, match="does not hold the pull request"):
            base(repo.path, ref, **environ)
    repo.git("merge", "feature", "-m", "Merge")
    assert base(repo.path, **environ) == repo.tip
