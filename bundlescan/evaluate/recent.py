"""Caches of what was worked out from values. They are emptied after each release, whose functions they keep alive."""

from collections.abc import Callable
from functools import lru_cache
from typing import cast

_CLEARERS: list[Callable[[], None]] = []


def recent[Work: Callable[..., object]](work: Work) -> Work:
    cached = lru_cache(maxsize=1 << 14)(work)
    _CLEARERS.append(cached.cache_clear)
    return cast("Work", cached)


def forget_recent() -> None:
    for clear in _CLEARERS:
        clear()
