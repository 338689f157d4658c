"""Room for deep recursion. Evaluation recurses along a chain of writes, and a module can make thousands."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")
DEEPEST = 60_000
STACK_BYTES = 256 << 20
"""Enough for that many calls through C, so that deeper code is a RecursionError and never a crash."""


def on_deep_stack(work: Callable[[], T]) -> T:
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    limit, size = sys.getrecursionlimit(), threading.stack_size(STACK_BYTES)
    sys.setrecursionlimit(DEEPEST)
    try:
        threading.Thread(target=run, daemon=True).start()  # a daemon, so that Ctrl-C does not wait for it
        threading.stack_size(size)
        return future.result()
    finally:
        if future.done():
            sys.setrecursionlimit(limit)
