"""Wall time, CPU time and peak memory of a command with all its processes."""

import mmap
import resource
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

SAMPLE_SECONDS = 0.05


@dataclass
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    """The highest sum of resident memory. Pages that processes share count for each."""
    exit_code: int


def measure(start: Callable[[], subprocess.Popen[bytes]], repeats: int) -> Measurement:
    """The median times and the highest peak."""
    runs = [_once(start()) for _ in range(repeats)]
    return Measurement(
        median(run.seconds for run in runs),
        median(run.cpu_seconds for run in runs),
        max(run.peak_bytes for run in runs),
        max((run.exit_code for run in runs), key=abs),
    )


def _once(process: subprocess.Popen[bytes]) -> Measurement:
    started, cpu_before = time.perf_counter(), _cpu_of_children()
    samples, ended = [0], threading.Event()

    def sample() -> None:
        while not ended.wait(SAMPLE_SECONDS):
            samples.append(_resident(process.pid))

    threading.Thread(target=sample, daemon=True).start()
    code = process.wait()
    ended.set()
    return Measurement(time.perf_counter() - started, _cpu_of_children() - cpu_before, max(samples), code)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _resident(pid: int) -> int:
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * mmap.PAGESIZE
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    except OSError:
        return 0
    return own + sum(_resident(int(child)) for child in children.split())
