"""Room for deep recursion. Evaluation recurses along a chain of writes, and a module can make thousands."""

import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar

from bundlescan.runtime.threads import Background

DEEPEST = 60_000
STACK_BYTES = 64 << 20
"""For the calls that pass through C. Python raises RecursionError at its end. Windows refuses 256 MiB or more."""
_ONE_AT_A_TIME = threading.Lock()
"""The recursion limit is that of the whole process."""
_IS_DEEP = ContextVar("is_deep", default=False)


def on_deep_stack[T](work: Callable[[], T]) -> T:
    """Costs nothing inside another such call."""
    if _IS_DEEP.get():
        return work()

    def run() -> T:
        _IS_DEEP.set(True)
        try:
            return work()
        finally:
            sys.setrecursionlimit(limit)  # Not by the caller: after Ctrl-C, that goes on while this is still deep.

    with _ONE_AT_A_TIME:
        limit, size = sys.getrecursionlimit(), threading.stack_size(STACK_BYTES)
        sys.setrecursionlimit(DEEPEST)
        try:
            deep = Background(run)
        finally:
            threading.stack_size(size)
        return deep.result()
