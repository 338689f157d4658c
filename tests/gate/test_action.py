"""The action's own scripts, run as GitHub runs them after a default checkout."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.gate.repository import lock
from tests.gate.sdks import client
from tests.support.command import COMMAND
from tests.support.github import GitHub

ROOT = Path(__file__).parents[2]
STEPS = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]


class Job:
    """A repository whose branch `bump` changes a default, and a runner with a shallow checkout of it."""

    def __init__(self, repo, registry, temp):
        self.repo, self.temp, self.folder = repo, temp, temp / "clone" / "web"
        registry.publish("sdk", "1.0.0", client(), type="module")
        registry.publish("sdk", "2.0.0", client(retries=5), type="module")
        files = {"web/package-lock.json": lock({"sdk": "1.0.0"}), "web/app.js": '\nrequire("sdk").ask()'}
        self.base = repo.commit(files)
        repo.git("tag", "v1", "-m", "First")
        repo.git("checkout", "-b", "bump")
        self.head = repo.commit({"web/package-lock.json": lock({"sdk": "2.0.0"})})
        repo.git("checkout", "-b", "merged", "main")
        repo.git("merge", "--no-ff", "bump", "-m", "Merge")
        program = temp / "bundlescan"
        program.write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
        program.chmod(0o755)

    def run(self, branch, event_name="pull_request", event=None, **variables):
        self.repo.git("clone", "--depth", "1", "--no-tags", "-b", branch, self.repo.path.as_uri(), self.folder.parent)
        pull_request = {"base": {"sha": self.base}, "head": {"sha": self.head}}
        (self.temp / "event.json").write_text(json.dumps(event or {"pull_request": pull_request}))
        environ = os.environ | {
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_REF": "refs/pull/1/merge" if event_name == "pull_request" else "refs/heads/main",
            "GITHUB_SHA": self.base if event_name == "pull_request_target" else self.repo.git("rev-parse", branch),
            "GITHUB_OUTPUT": str(self.temp / "outputs"),
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary"),
            "RUNNER_TEMP": str(self.temp),
            "PROGRAM": str(self.temp / "bundlescan"),
            "COMMAND": "check",
        }
        run_step("deepen", environ | variables, self.folder)
        return run_step("scan", environ | variables, self.folder)


@pytest.fixture
def job(repo, registry, tmp_path):
    return Job(repo, registry, tmp_path)


def run_step(step_id, environ, folder=None):
    [script] = [step["run"] for step in STEPS if step.get("id") == step_id]
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=folder, env=environ, capture_output=True, text=True)


def test_a_pull_request_gets_annotations_a_summary_and_its_exit_code(job, tmp_path):
    done = job.run("merged", SARIF="my report.sarif", FAIL_ON="review", COMMENT="true")
    assert done.returncode == 1, done.stderr
    assert "::error file=web/app.js,line=2" in done.stdout
    assert "maxRetries" in (tmp_path / "summary").read_text()
    assert "exit-code=1" in (tmp_path / "outputs").read_text()
    assert (job.folder / "my report.sarif").exists()
    assert json.loads((tmp_path / "bundlescan-check.json").read_text())["packages"]


@pytest.mark.parametrize("base", ["main", "v1"])
def test_the_base_may_be_a_branch_or_a_tag(job, base):
    done = job.run("merged", BASE=base)
    assert done.returncode == 1, done.stderr


def test_a_merge_queue(job):
    done = job.run("merged", "merge_group", {"merge_group": {"base_sha": job.base}})
    assert done.returncode == 1, done.stderr


@pytest.mark.parametrize(("branch", "code"), [("main", 2), ("bump", 1)])
def test_pull_request_target_never_passes_on_the_base(job, branch, code):
    done = job.run(branch, "pull_request_target")
    assert done.returncode == code, done.stderr


@pytest.fixture
def github(isolated):
    with GitHub() as server:
        yield server


@pytest.fixture
def comment(github, tmp_path):
    def run(text, packages=("sdk",), folder=".", token="secret"):
        markdown = tmp_path / "report.md"
        markdown.write_text(text) if text else markdown.unlink()
        markdown.with_suffix(".json").write_text(json.dumps({"packages": packages}))
        variables = {"PYTHON": sys.executable, "TOKEN": token, "COMMAND": "check", "FOLDER": folder}
        variables |= {"GITHUB_API_URL": github.url, "GITHUB_REPOSITORY": "team/app", "PULL_REQUEST": "7"}
        done = run_step("comment", os.environ | variables | {"MARKDOWN": str(markdown), "GITHUB_ACTION_PATH": ROOT})
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


def test_each_folder_has_one_comment_that_follows_the_report(github, comment):
    comment("Nothing was bumped", packages=())
    assert github.comments == []
    for _ in range(120):
        github.add("Looks good", "someone")
    comment("FAIL")
    comment("Elsewhere", folder="web")
    comment("PASS", packages=())
    assert [each["body"].partition("\n")[2] for each in github.comments[120:]] == ["PASS", "Elsewhere"]
    comment(None)
    assert "could not check" in github.comments[120]["body"]


def test_a_copy_of_the_marker_in_someone_elses_comment_is_left_alone(github, comment):
    github.add("<!-- bundlescan check . -->\nPASS", "someone")
    comment("FAIL")
    assert [each["body"].partition("\n")[2] for each in github.comments] == ["PASS", "FAIL"]


def test_a_token_that_cannot_write_only_warns(github, comment):
    assert "::warning::" in (output := comment("FAIL", token="read-only"))
    assert "pull-requests: write" in output


def test_no_input_is_pasted_into_a_script():
    assert not any("${{" in step.get("run", "") for step in STEPS)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed; .ci/run installs it")
@pytest.mark.parametrize(("name", "passes"), [("sarif", True), ("no-such-input", False)])
def test_the_sample_workflow_passes_actionlint(repo, name, passes):
    """As a local action, so that actionlint reads action.yml too."""
    sample = (ROOT / "examples" / "ci" / "github.yml").read_text()
    workflow = sample.replace("OWNER/bundlescan@main", "./gate").replace("comment: true", f"{name}: report.sarif")
    repo.commit({".github/workflows/bundlescan.yml": workflow, "gate/action.yml": (ROOT / "action.yml").read_text()})
    done = subprocess.run(["actionlint"], cwd=repo.path, capture_output=True, text=True)
    assert (done.returncode == 0) is passes, done.stdout
