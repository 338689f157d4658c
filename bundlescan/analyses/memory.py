"""Keeps what was worked out about a function or an object for as long as releases leave it the same."""

from collections.abc import Callable
from functools import wraps
from typing import Protocol, cast

type Memory = dict[object, object]


class Remembers(Protocol):
    memory: Memory


def remembered[Owner: Remembers, *Context, T](work: Callable[[Owner, *Context], T]) -> Callable[[Owner, *Context], T]:
    """Runs once for each first argument, which holds the result. The others must not change it."""

    @wraps(work)
    def recall(owner: Owner, /, *context: *Context) -> T:
        memory = owner.memory
        if work not in memory:
            memory[work] = work(owner, *context)
        return cast("T", memory[work])

    return recall
