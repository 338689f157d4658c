"""The action's own scripts, run as GitHub runs them after a default checkout."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.gate.repository import lock
from tests.gate.sdks import client
from tests.support.command import COMMAND

ROOT = Path(__file__).parents[2]
STEPS = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]


def test_a_pull_request_gets_annotations_a_summary_and_its_exit_code(repo, registry, tmp_path):
    registry.publish("sdk", "1.0.0", client(), type="module")
    registry.publish("sdk", "2.0.0", client(retries=5), type="module")
    repo.commit({"web/package-lock.json": lock({"sdk": "1.0.0"}), "web/app.js": '\nrequire("sdk").ask()'})
    repo.git("checkout", "-b", "bump")
    repo.commit({"web/package-lock.json": lock({"sdk": "2.0.0"})})
    repo.git("checkout", "-b", "merged", "main")
    repo.git("merge", "--no-ff", "bump", "-m", "Merge")
    repo.git("clone", "--depth", "1", repo.path.as_uri(), tmp_path / "clone")
    program = tmp_path / "bundlescan"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
    program.chmod(0o755)
    environ = os.environ | {
        "GITHUB_REF": "refs/pull/1/merge",
        "GITHUB_BASE_REF": "main",
        "GITHUB_SHA": repo.git("rev-parse", "HEAD"),
        "GITHUB_OUTPUT": str(tmp_path / "outputs"),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        "RUNNER_TEMP": str(tmp_path),
        "PROGRAM": str(program),
        "COMMAND": "check",
        "SARIF": "my report.sarif",
    }
    folder = tmp_path / "clone" / "web"
    for step in (step for step in STEPS if step.get("id") in ("deepen", "scan")):
        command = ["bash", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(command, cwd=folder, env=environ, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert "::error file=web/app.js,line=2" in done.stdout
    assert "maxRetries" in (tmp_path / "summary").read_text()
    assert "exit-code=1" in (tmp_path / "outputs").read_text()
    assert (folder / "my report.sarif").exists()


def test_no_input_is_pasted_into_a_script():
    assert not any("${{" in step.get("run", "") for step in STEPS)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed; .ci/run installs it")
@pytest.mark.parametrize(("name", "passes"), [("sarif", True), ("no-such-input", False)])
def test_the_sample_workflow_passes_actionlint(repo, name, passes):
    """As a local action, so that actionlint reads action.yml too."""
    sample = (ROOT / "examples" / "ci" / "github.yml").read_text()
    workflow = sample.replace("OWNER/bundlescan@main", f"./gate\n        with: {{{name}: report.sarif}}")
    repo.commit({".github/workflows/bundlescan.yml": workflow, "gate/action.yml": (ROOT / "action.yml").read_text()})
    done = subprocess.run(["actionlint"], cwd=repo.path, capture_output=True, text=True)
    assert (done.returncode == 0) is passes, done.stdout
