"""Threads for waiting on the network. Unlike ThreadPoolExecutor's, a stalled one does not hold up Ctrl-C."""

import threading
from _thread import start_joinable_thread
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

CONNECTIONS = 16


class Background[R]:
    """Work in a daemon thread. `threading.Thread.start` would wait for ever for one that has no memory to start in."""

    def __init__(self, work: Callable[[], R]) -> None:
        self._error: BaseException | None = None
        self._started = threading.Event()
        self._thread = start_joinable_thread(lambda: self._run(work))
        while not self._started.wait(0.1):
            if self._thread.is_done() and not self._started.is_set():
                raise MemoryError

    def _run(self, work: Callable[[], R]) -> None:
        try:
            self._started.set()
            self._result = work()
        except BaseException as error:
            self._error = error

    def result(self) -> R:
        self._thread.join()
        if self._error:
            raise self._error
        return self._result


def in_parallel[T, R](work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Like `map`."""
    waiting = deque(enumerate(items))
    if len(waiting) < 2:
        return [work(item) for _, item in waiting]
    results: dict[int, R] = {}

    def drain() -> None:
        while True:
            task = None
            with suppress(IndexError):
                task = waiting.popleft()
            if task is None:
                return
            results[task[0]] = work(task[1])

    try:
        for thread in [Background(drain) for _ in range(min(len(waiting), CONNECTIONS))]:
            thread.result()
    finally:
        waiting.clear()
    return [results[index] for index in range(len(results))]
