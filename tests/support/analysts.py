"""Stand-ins for the analysis that misbehave on cue. They live here so that a worker can import them."""

import os
import signal
import time
from functools import partial
from pathlib import Path

from bundlescan.errors import UsageError
from bundlescan.pipeline.jobs import Comparing


def obedient():
    return partial(obey, [])


def obey(seen, job):
    """Does what the package's name says, then answers with its process id."""
    if isinstance(job, Comparing):
        is_held = [side.key in seen for side in (job.old, job.new)]
        if not all(is_held) and not job.old.package:
            return None
        return f"{job.old.key.split()[0]}>{job.new.key.split()[0]} {'held' if all(is_held) else 'sent'}".encode()
    seen.append(job.package.key)
    order, _, argument = job.package.name.partition(" ")
    if order == "die" or (order == "die-once" and not Path(argument).exists()):
        if argument:
            Path(argument).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    if order == "hang":
        time.sleep(60)
    if order == "grow":
        try:
            bytearray(4 << 30)
        except MemoryError:
            return b"refused"
    if order == "refuse":
        raise UsageError("a rule is wrong")
    return str(os.getpid()).encode()
