"""When to look for reference cycles.

The analysis makes millions of small objects and keeps most of them for the next release. Left to its own schedule,
Python's collector would spend two fifths of a scan walking them. A worker is mostly replaced before one is due.
"""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

FEWEST_BLOCKS = 3_500_000
"""About 350 MB."""


class Collector:
    def __init__(self) -> None:
        self._due_at = FEWEST_BLOCKS

    def expect_garbage(self) -> None:
        """All that was kept for the next release is dead, so a collection is worth its time sooner."""
        self._due_at = 0 if sys.getallocatedblocks() > FEWEST_BLOCKS // 2 else FEWEST_BLOCKS

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Collects beforehand, and only once the heap has grown by a third. So the last release never pays for it."""
        was_enabled = gc.isenabled()
        gc.disable()
        if sys.getallocatedblocks() > self._due_at:
            gc.collect()
            self._due_at = max(FEWEST_BLOCKS, sys.getallocatedblocks() * 4 // 3)
        try:
            yield
        finally:
            # These two move every object to the oldest generation, without walking any.
            gc.freeze()
            gc.unfreeze()
            if was_enabled:
                gc.enable()
