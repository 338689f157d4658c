"""A process that analyses one package at a time. It never sees the network or a token."""

import multiprocessing
import pickle
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from bundlescan.errors import UsageError
from bundlescan.pipeline.analyst import Analyse, Failure, Outcome
from bundlescan.pipeline.sources import Package
from bundlescan.runtime.stack import on_deep_stack

SECONDS_PER_RELEASE = 120
MEMORY_BYTES = 3 << 30
MANY_BLOCKS, MOST_BLOCKS = 1_200_000, 3_200_000
"""Of memory, some 100 bytes each. A process that holds many is replaced unless they serve the next release."""
REUSED_BYTES = 24 << 20
"""Once it has freed so large a buffer, glibc reuses smaller ones. Else each inflated tarball would take fresh pages."""
_STARTING = threading.Lock()
_BROKEN = (EOFError, OSError, pickle.UnpicklingError)


class Worker:
    """Called like the function that it runs. A process that dies is replaced, and its package tried once more."""

    def __init__(self, analyse: Analyse) -> None:
        self._analyse = analyse
        self._lock = threading.Lock()
        self._stopped = False
        self._name = ""
        self._first = self._blocks = 0
        """What the process held after the first release of that package, and holds now."""
        self._start()

    def __call__(self, package: Package) -> Outcome:
        for _ in range(2):
            try:
                return self._ask(package)
            except TimeoutError:
                self._replace()
                return Failure(f"the analysis is over the limit of {SECONDS_PER_RELEASE} seconds")
            except _BROKEN:
                ending = self._replace()
        return Failure(f"the worker process {ending}, twice; if memory ran out, try --jobs 1")

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            self._end()

    def _ask(self, package: Package) -> Outcome:
        # A large release may serve the next one. If that took as much again, the two share little.
        most = max(MOST_BLOCKS, self._first * 3 // 2) if package.name == self._name else MANY_BLOCKS
        if self._blocks > most:
            self._replace()  # A new process is far cheaper than collecting the garbage of this one.
        _send(self._pipe, package)
        reply: tuple[Outcome | UsageError, int] = _receive(self._pipe)
        answer, self._blocks = reply
        if package.name != self._name:
            self._name, self._first = package.name, self._blocks
        if isinstance(answer, UsageError):
            raise answer
        return answer

    def _replace(self) -> str:
        with self._lock:
            self._end()
            self._blocks = 0
            code = self._process.exitcode or 0
            if not self._stopped:
                with suppress(OSError):  # the closed pipe then fails the next package, and this is tried again
                    self._start()
        return f"was killed by signal {-code}" if code < 0 else f"ended with code {code}"

    def _end(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def _start(self) -> None:
        fork = can_fork()
        context: Any = multiprocessing.get_context("fork" if fork else "spawn")
        ours, theirs = socket.socketpair()
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 << 20)
        ours.settimeout(SECONDS_PER_RELEASE)
        process = context.Process(target=_serve, args=(self._analyse, theirs, ours if fork else None), daemon=True)
        with theirs, _interrupts_held(), _main_hidden():
            process.start()
            self._pipe, self._process = ours, process


def can_fork() -> bool:
    """A fork saves importing everything again, but is safe only on Linux and while no other thread runs."""
    return sys.platform == "linux" and threading.active_count() == 1


def _serve(analyse: Analyse, pipe: socket.socket, inherited: socket.socket | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the main process's to handle
    if inherited:
        inherited.close()  # or the pipe would outlive a killed main process, and this one with it
    with suppress(OSError):
        _bound_memory()
    on_deep_stack(partial(_answer, analyse, pipe))  # once, and not for each release


def _answer(analyse: Analyse, pipe: socket.socket) -> None:
    bytes(REUSED_BYTES)
    blocks = sys.getallocatedblocks()
    with suppress(*_BROKEN):
        while True:
            package = _receive(pipe)
            try:
                answer: Outcome | UsageError = analyse(package)
            except UsageError as error:
                answer = error
            _send(pipe, (answer, sys.getallocatedblocks() - blocks))


def _bound_memory() -> None:
    """Past the bound, one release becomes a gap. Without it the system would pick a process to kill."""
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        inherited = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        if soft == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (inherited + MEMORY_BYTES, hard))


def _send(pipe: socket.socket, message: object) -> None:
    """Pickle streams a tarball without copying it, where multiprocessing's own pipe copies it four times."""
    with pipe.makefile("wb") as stream:
        pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)


def _receive(pipe: socket.socket) -> Any:
    with pipe.makefile("rb") as stream:  # only one message is ever under way, so the buffer loses nothing
        return pickle.load(stream)


@contextmanager
def _main_hidden() -> Iterator[None]:
    """A spawned process would run the caller's script again, and a worker needs nothing from it."""
    with _STARTING:
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main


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
