import pytest

from bundlescan import gate
from bundlescan.inputs.config import load_config
from bundlescan.pipeline import Scanner, Settings
from tests.gate.repository import Repo, lock
from tests.gate.sdks import IMPORT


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


@pytest.fixture
def bump(repo, registry, run_gate):
    """Publishes two versions of sdk, bumps it in the work tree and gives the report."""

    def run(old, new, files, place="sdk", others=None, **manifest):
        dists = [
            registry.publish("sdk", f"{n}.0.0", code, type="module", **manifest) for n, code in ((1, old), (2, new))
        ]
        locks = [
            lock({place: {"version": f"{n}.0.0", "integrity": dist["integrity"]}, **(others or {})})
            for n, dist in enumerate(dists, 1)
        ]
        repo.commit(
            {"package-lock.json": locks[0], **({"app.ts": IMPORT + files} if isinstance(files, str) else files)}
        )
        repo.write({"package-lock.json": locks[1]})
        return run_gate("check")

    return run
