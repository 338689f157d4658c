"""A process that analyses one package at a time. It never sees the network or a token."""

import multiprocessing
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from bundlescan.errors import UsageError
from bundlescan.pipeline.analyst import Analyse, Failure, Outcome
from bundlescan.pipeline.sources import Package

SECONDS_PER_RELEASE = 300


class Worker:
    """Called like the function that it runs. A process that dies is replaced, and its package tried once more."""

    def __init__(self, analyse: Analyse) -> None:
        self._analyse = analyse
        self._lock = threading.Lock()
        self._stopped = False
        self._start()

    def __call__(self, package: Package) -> Outcome:
        for _ in range(2):
            try:
                return self._ask(package)
            except TimeoutError:
                self._replace()
                return Failure(f"the analysis is over the limit of {SECONDS_PER_RELEASE} seconds")
            except (EOFError, OSError):
                ending = self._replace()
        return Failure(f"the worker process {ending}, twice; if memory ran out, try --jobs 1")

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            self._process.kill()
            self._process.join()

    def _ask(self, package: Package) -> Outcome:
        self._pipe.send(package)
        if not self._pipe.poll(SECONDS_PER_RELEASE):
            raise TimeoutError
        answer: Outcome | UsageError = self._pipe.recv()
        if isinstance(answer, UsageError):
            raise answer
        return answer

    def _replace(self) -> str:
        with self._lock:
            self._process.kill()
            self._process.join()
            code = self._process.exitcode or 0
            if not self._stopped:
                self._start()
        return f"was killed by signal {-code}" if code < 0 else f"ended with code {code}"

    def _start(self) -> None:
        # A fork saves importing everything again, but is safe only on Linux and while no other thread runs.
        fork = sys.platform == "linux" and threading.active_count() == 1
        context: Any = multiprocessing.get_context("fork" if fork else "spawn")
        self._pipe, theirs = context.Pipe()
        arguments = self._analyse, theirs, self._pipe if fork else None
        self._process = context.Process(target=_serve, args=arguments, daemon=True)
        with theirs, _interrupts_held():
            self._process.start()


def _serve(analyse: Analyse, pipe: Connection, inherited: Connection | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the main process's to handle
    if inherited:
        inherited.close()  # or the pipe would outlive a killed main process, and this one with it
    with suppress(EOFError, OSError):
        while True:
            try:
                pipe.send(analyse(pipe.recv()))
            except UsageError as error:
                pipe.send(error)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A child starts with its parent's mask, so Ctrl-C cannot reach it before it has chosen to ignore it."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
