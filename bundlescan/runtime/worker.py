"""A process that answers one question at a time, and keeps what it learns for the next.

It is a plain subprocess because no pool fits. `multiprocessing`, and Pebble with it, run the caller's script again in
each worker. loky does not, but one dead worker breaks its whole pool. None lets a task choose its worker, and a
release is cheap only in the worker that has just analysed its neighbour.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from bundlescan.errors import BundlescanError
from bundlescan.runtime.threads import Background


class WorkerDiedError(Exception):
    """Its text says how the process ended."""


class Worker[Question, Answer]:
    """`start` makes, in the process, the function that answers. It must pickle, as must all that passes.

    The process ends with this object, or with the main process.
    """

    def __init__(self, start: Callable[[], Callable[[Question], Answer]]) -> None:
        """Raises OSError when the system has no process to give."""
        self.blocks = 0
        """Of memory, some 100 bytes each, that its answers so far have left allocated."""
        self._process = subprocess.Popen(
            # -P keeps the working folder, which may be the project under review, off the import path.
            [sys.executable, "-P", "-m", "bundlescan.runtime.serving"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("BUNDLESCAN_DEBUG") else subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is the main process's to handle
        )
        self.stop = weakref.finalize(self, _end, self._process)
        self._started = Background(partial(_send, self._process, start))

    def ask(self, question: Question, seconds: float) -> Answer:
        """Raises the BundlescanError that the function raised. After TimeoutError or WorkerDiedError it is stopped."""
        assert self._process.stdout
        deadline, answered = time.monotonic() + seconds, threading.Event()
        Background(partial(_kill_if_late, self._process, answered, seconds))
        try:
            self._started.result()
            _send(self._process, question)
            reply: tuple[Answer | BundlescanError, int] = pickle.load(self._process.stdout)
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            self.stop()
            code = self._process.returncode or 0
            if time.monotonic() >= deadline:
                raise TimeoutError from None
            raise WorkerDiedError(f"was killed by signal {-code}" if code < 0 else f"ended with code {code}") from None
        finally:
            answered.set()
        answer, self.blocks = reply
        if isinstance(answer, BundlescanError):
            raise answer
        return answer


def _send(process: subprocess.Popen[bytes], message: object) -> None:
    assert process.stdin
    pickle.dump(message, process.stdin, pickle.HIGHEST_PROTOCOL)
    process.stdin.flush()


def _kill_if_late(process: subprocess.Popen[bytes], answered: threading.Event, seconds: float) -> None:
    if not answered.wait(seconds):
        process.kill()


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()
