"""How much memory a process may take, and when it looks for garbage."""

import atexit
import errno
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

WORKER_BYTES = 3 << 30
_NEW_OBJECTS = 2_000_000
"""Between two collections. They take about 200 MB."""


def bound_memory() -> None:
    """Past the bound, one release becomes a gap. Without it the system would pick a process to kill."""
    if sys.platform == "linux":  # Elsewhere this limit is missing, or does not cover mapped memory.
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (WORKER_BYTES, hard))


def is_memory_bounded() -> bool:
    """Under a bound, the parser can be refused memory, and it then crashes its process."""
    if sys.platform == "linux":
        import resource

        return any(
            resource.getrlimit(kind)[0] != resource.RLIM_INFINITY for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)
        )
    return False


def is_out_of_memory(error: BaseException) -> bool:
    """The system also says so by refusing a thread, a process or the loading of an extension."""
    return (
        isinstance(error, MemoryError)
        or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
        or (isinstance(error, RuntimeError) and "can't start new thread" in str(error))
        or (isinstance(error, ImportError) and any(words in str(error) for words in ("failed to map", "cannot map")))
        or (error.__cause__ is not None and is_out_of_memory(error.__cause__))
    )


def live_for_one_command() -> None:
    """For a process in which nearly all that is made lives until it ends.

    On an empty `check`, rare collections save 11% of the time, and skipping the last one at exit 6% more.
    """
    gc.set_threshold(_NEW_OBJECTS)
    atexit.register(gc.freeze)


@contextmanager
def rare_collections() -> Iterator[None]:
    """The analysis makes millions of small objects and keeps most of them for the next release.

    On Python's own schedule, walking them takes a quarter of a scan of `ai`.
    """
    before = gc.get_threshold()
    gc.set_threshold(_NEW_OBJECTS, 1, 1)
    try:
        yield
    finally:
        gc.set_threshold(*before)
