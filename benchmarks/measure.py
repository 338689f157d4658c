"""Wall time and peak memory of a command with all its processes."""

import mmap
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median


@dataclass
class Measurement:
    seconds: float
    """The median."""
    peak_bytes: int
    """The highest sum of resident memory, sampled every 20 ms. Pages that processes share count for each."""
    exit_code: int


def measure(start: Callable[[], subprocess.Popen[bytes]], repeats: int) -> Measurement:
    """Memory is taken in a run of its own, since sampling it takes a core's time from the command."""
    process, samples = start(), [0]
    while process.poll() is None:
        samples.append(_resident(process.pid))
        time.sleep(0.02)
    codes, seconds = [process.returncode], []
    for _ in range(repeats):
        process = start()
        started = time.perf_counter()
        codes.append(process.wait())
        seconds.append(time.perf_counter() - started)
    return Measurement(median(seconds), max(samples), max(codes, key=abs))


def _resident(pid: int) -> int:
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * mmap.PAGESIZE
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return own + sum(_resident(int(child)) for child in children)
