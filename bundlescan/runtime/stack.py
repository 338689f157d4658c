"""Room for deep recursion. Evaluation recurses along a chain of writes, and a module can make thousands."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future

DEEPEST = 60_000
STACK_BYTES = 64 << 20
"""For the calls that pass through C. Python raises RecursionError at its end. Windows refuses 256 MiB or more."""
_ONE_AT_A_TIME = threading.Lock()
"""The recursion limit is that of the whole process."""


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

    with _ONE_AT_A_TIME:
        limit, size = sys.getrecursionlimit(), threading.stack_size(STACK_BYTES)
        sys.setrecursionlimit(DEEPEST)
        try:
            _DeepThread(target=run, daemon=True).start()  # a daemon, so that Ctrl-C does not wait for it
        finally:
            threading.stack_size(size)
        future.exception()
        sys.setrecursionlimit(limit)
    return future.result()
