"""Faults that only a real process can meet, through the command line."""

import gzip
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.command import COMMAND
from tests.support.registry import stall

resource = pytest.importorskip("resource")
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")

SCAN = ["sdk@1", "--jobs", "2", "--format", "json"]


@pytest.fixture(autouse=True)
def releases(registry):
    for minor in range(6):
        code = f"export function run({{ maxRetries = {2 + minor // 5} }} = {{}}) {{ return maxRetries; }}"
        registry.publish("sdk", f"1.{minor}.0", {"index.js": code, "blob.bin": os.urandom(20_000)})


def start():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background job inherits it ignored

    return subprocess.Popen([*COMMAND, *SCAN], start_new_session=True, preexec_fn=as_in_a_terminal, **pipes)


def wait_for(condition):
    for _ in range(3000):
        if found := condition():
            return found
        time.sleep(0.01)
    raise AssertionError("it never happened")


def workers_of(process):
    return [int(pid) for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()]


def is_running(pid):
    try:
        return "(zombie)" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def is_right(result):
    (package,) = result.json["packages"]
    return (result.code, package["gaps"], [drift["to"] for drift in package["drift"]]) == (1, [], ["1.5.0"])


@needs_proc
@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_an_interrupted_run_leaves_no_worker_and_a_sound_cache(registry, cli, how):
    registry.fail("1.2.0.tgz", stall)
    with start() as process:
        wait_for(lambda: len(registry.downloads) == 6)
        workers = workers_of(process)
        os.killpg(process.pid, signal.SIGINT) if how == "ctrl-c" else process.kill()
        stdout, stderr = process.communicate(timeout=10)
    assert len(workers) == 2 and wait_for(lambda: not any(map(is_running, workers)))
    assert (process.returncode, stdout) == (130 if how == "ctrl-c" else -9, "")
    assert "Traceback" not in stderr
    registry.heal()
    assert is_right(cli(*SCAN))


@needs_proc
def test_killed_workers_are_replaced(registry):
    with start() as process:

        def kill_the_workers_first(handler, body):
            for pid in workers_of(process):
                os.kill(pid, signal.SIGKILL)
            handler.reply(200, body)

        registry.fail("1.0.0.tgz", kill_the_workers_first, times=1)
        stdout, stderr = process.communicate(timeout=60)
    assert (process.returncode, stderr) == (1, "")
    assert '"gaps":[]' in "".join(stdout.split())


def test_two_runs_at_once(cli):
    first, second = start(), start()
    assert first.communicate(timeout=60) == second.communicate(timeout=60) == (cli(*SCAN).stdout, "")


def test_a_full_disk(cli):
    assert is_right(cli(*SCAN, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))))
    assert is_right(cli(*SCAN))


def test_a_cache_of_junk(cli, isolated):
    cli(*SCAN)
    for path in (isolated / "cache").rglob("*.*"):
        path.write_bytes(b"junk" * 1000)
    assert is_right(cli(*SCAN))


def test_a_closed_pipe():
    with start() as process:
        process.stdout.close()
        stderr = process.stderr.read()
    assert "Traceback" not in stderr and "BrokenPipe" not in stderr
    assert process.returncode != 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs a working cap on memory")
def test_a_bomb_under_a_cap_on_memory(registry, cli):
    registry.publish_tarball("bomb", "1.0.0", gzip.compress(bytes(8 << 20)) * 1000)
    result = cli("bomb", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20)))
    assert result.code == 3
    assert "over the limit of 512 MiB" in " ".join(result.output.split())


@pytest.mark.skipif(sys.platform != "linux", reason="needs a working cap on memory")
@pytest.mark.parametrize("megabytes", [60, 110, 160, 220])
def test_low_memory_is_named_as_the_cause(registry, cli, megabytes):
    registry.publish("large", "1.0.0", f"export const table = [{'[1, 2], ' * 400_000}];")
    limit = megabytes << 20
    result = cli("large", "--jobs", "1", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)))
    assert result.code == 3 and "memory" in result.stderr
    assert "Traceback" not in result.output and "bug" not in result.output


def test_a_release_without_javascript_says_so(registry, cli):
    registry.publish("types", "1.0.0", {"index.d.ts": "export {}"})
    result = cli("types")
    assert result.code == 0 and "no javascript" in result.output.lower()


def test_the_process_that_hands_out_jobs_does_not_import_the_parser():
    code = "import sys, bundlescan.pipeline.analyst; sys.exit('tree_sitter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
