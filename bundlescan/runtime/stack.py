"""Room for deep recursion. Evaluation recurses along a chain of writes, and a module can make thousands."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future

DEEPEST = 60_000
STACK_BYTES = 255 << 20
"""Enough for that many calls through C, so that deeper code is a RecursionError and never a crash."""
_ONE_AT_A_TIME = threading.Lock()
"""The recursion limit and the bound on effort are those of the whole process."""


class _DeepThread(threading.Thread):
    pass


def on_deep_stack[T](work: Callable[[], T]) -> T:
    """Costs nothing inside another such call."""
    if isinstance(threading.current_thread(), _DeepThread):
        return work()
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    # CPython maps and unmaps memory whenever calls cross the end of a 16 KB chunk. A large frame gets a large chunk.
    run.__code__ = run.__code__.replace(co_stacksize=1 << 17)
    with _ONE_AT_A_TIME:
        limit, size = sys.getrecursionlimit(), threading.stack_size(STACK_BYTES)
        sys.setrecursionlimit(DEEPEST)
        _DeepThread(target=run, daemon=True).start()  # a daemon, so that Ctrl-C does not wait for it
        threading.stack_size(size)
        future.exception()
        sys.setrecursionlimit(limit)
    return future.result()
