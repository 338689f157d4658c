"""Wall time and peak memory of a command with all its processes."""

import mmap
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Measurement:
    seconds: float
    peak_bytes: int
    """The highest sum of resident memory, sampled every 20 ms. Pages that processes share count for each."""
    exit_code: int


def measure(command: Sequence[str], cwd: Path, env: Mapping[str, str]) -> Measurement:
    samples, ended = [0], threading.Event()

    def sample() -> None:
        while not ended.wait(0.02):
            samples.append(_resident(process.pid))

    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=cwd, env=env, stdout=subprocess.DEVNULL)
    threading.Thread(target=sample, daemon=True).start()
    code = process.wait()
    seconds = time.perf_counter() - started
    ended.set()
    return Measurement(seconds, max(samples), code)


def _resident(pid: int) -> int:
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * mmap.PAGESIZE
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return own + sum(_resident(int(child)) for child in children)
