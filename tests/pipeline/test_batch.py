import multiprocessing
import os
import subprocess
import sys
from itertools import groupby

import pytest

from bundlescan.errors import UnavailableError, UsageError
from bundlescan.pipeline import worker
from bundlescan.pipeline.analyst import Failure
from bundlescan.pipeline.batch import run_batch
from bundlescan.pipeline.sources import Package, Source
from tests.support.analyses import obey

HERE = str(os.getpid()).encode()


def fetch(source):
    if source.name == "missing":
        raise UnavailableError("not there")
    return Package(source.name, source.version, b"tiny")


def outcomes(names, jobs=2):
    found = dict(run_batch([Source(name, "1.0.0") for name in names], fetch, obey, jobs))
    assert multiprocessing.active_children() == []
    return [found[index] for index in range(len(names))]


def test_each_worker_takes_one_stretch_of_neighbours():
    processes = outcomes(["ok"] * 40)
    assert HERE not in processes
    assert len(list(groupby(processes))) == 2


def test_an_odd_number_of_workers_covers_everything():
    assert len(set(outcomes(["ok"] * 10, jobs=3))) > 1


@pytest.mark.parametrize(("count", "jobs"), [(1, 2), (2, 2), (40, 1)])
def test_no_worker_is_spawned_for_tiny_work_or_one_job(count, jobs, monkeypatch):
    monkeypatch.setattr("bundlescan.pipeline.batch.can_fork", lambda: False)
    assert set(outcomes(["ok"] * count, jobs)) == {HERE}


def test_no_worker_when_the_system_refuses_one(monkeypatch):
    def refuse(self):
        raise BlockingIOError

    monkeypatch.setattr(worker.Worker, "_start", refuse)
    assert set(outcomes(["ok"] * 9)) == {HERE}


def test_a_killed_worker_costs_at_most_its_own_release(tmp_path):
    *others, killed, missing = outcomes([f"die-once {tmp_path / 'died'}", "ok", "ok", "ok", "die", "missing"])
    assert all(isinstance(outcome, bytes) for outcome in others)
    assert "killed by signal 9" in killed.reason
    assert missing == Failure("not there")


def test_an_analysis_that_does_not_end_is_stopped(monkeypatch):
    monkeypatch.setattr(worker, "SECONDS_PER_RELEASE", 0.2)
    assert "over the limit" in outcomes(["hang", *["missing"] * 4])[0].reason


@pytest.mark.skipif(sys.platform != "linux", reason="needs a working cap on memory")
def test_a_lone_release_is_bounded_too():
    batch = run_batch([Source("grow", "1.0.0")], lambda source: Package("grow", "1.0.0", bytes(1 << 20)), obey, 2)
    assert list(batch) == [(0, b"refused")]


def test_a_usage_error_in_a_worker_ends_the_run():
    with pytest.raises(UsageError, match="a rule is wrong"):
        outcomes(["refuse", "hang", "hang", "hang", "hang"])
    assert multiprocessing.active_children() == []


def test_downloads_stay_a_few_releases_ahead():
    fetched = []
    batch = run_batch([Source("ok", "1.0.0")] * 500, lambda source: fetched.append(source) or fetch(source), obey, 1)
    for done, _ in enumerate(batch):
        assert len(fetched) <= done + 8


def test_a_script_without_a_main_guard_is_not_run_again_by_a_spawned_worker(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from bundlescan.pipeline import worker\n"
        "worker.can_fork = lambda: False\n"
        "print('started', flush=True)\n"
        "print(worker.Worker(repr)(worker.Package('sdk', '1.0.0', b'')))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert done.stdout.count("started") == 1
    assert "name='sdk'" in done.stdout, done.stderr
