import gc
import weakref

import pytest

from bundlescan.pipeline import garbage


class Cycle:
    def __init__(self):
        self.itself = self


@pytest.mark.parametrize(("fewest", "is_freed"), [(0, True), (1 << 40, False)])
def test_cycles_go_once_the_heap_is_large(monkeypatch, fewest, is_freed):
    monkeypatch.setattr(garbage, "FEWEST_BLOCKS", fewest)
    first, second = garbage.Collector(), garbage.Collector()
    with first.paused():
        left = weakref.ref(Cycle())
    with second.paused():
        assert (left() is None) == is_freed
    assert gc.isenabled()
