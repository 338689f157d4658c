"""Stand-ins for the analysis that misbehave on cue. They live here so that a worker can import them."""

import os
import signal
import time
from pathlib import Path

from bundlescan.errors import UsageError
from bundlescan.pipeline.jobs import Result


def obedient():
    return obey


def obey(job):
    """Does what the package's name says, then answers with its process id."""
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
            return Result(b"refused")
    if order == "refuse":
        raise UsageError("a rule is wrong")
    sides = [(each.package, job.package)[:: 1 if each.is_older else -1] for each in job.neighbours]
    changes = [f"{old.version}>{new.version} {len(old.content) + len(new.content)}".encode() for old, new in sides]
    return Result(str(os.getpid()).encode(), tuple(changes))
