"""Stand-ins for the analysis that misbehave on cue. They live here so that a spawned worker can import them."""

import os
import signal
import time
from pathlib import Path

from bundlescan.errors import UsageError


def obey(package):
    """Does what the package's name says, then answers with its process id."""
    order, _, argument = package.name.partition(" ")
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
