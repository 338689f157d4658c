import pytest

from bundlescan import gate
from bundlescan.inputs.config import load_config
from bundlescan.pipeline import Scanner, Settings
from tests.gate.repository import Repo


@pytest.fixture
def repo(tmp_path, registry):
    return Repo(tmp_path / "repo")


@pytest.fixture
def run_gate(repo):
    """`run_gate("check")` or `run_gate("audit")` on `repo`, as a fresh run."""

    def run(command, fail_on=("drift",)):
        scanner = Scanner(Settings(jobs=1, fail_on=frozenset(fail_on), project_dir=repo.path))
        return getattr(gate, command)(scanner, load_config(start=repo.path), root=repo.path)

    return run
