"""What is known about a value in a caller's code, beyond what the plain evaluation gives."""

from collections.abc import Callable, Iterable
from functools import reduce

from bundlescan.evaluate.choices import choice
from bundlescan.evaluate.values import Symbolic, Value


class Doubt(Symbolic):
    """Stands beside a value that is probably right. It fails nothing, but a change that rests on it is not cleared."""

    __slots__ = ("note",)

    def __init__(self, note: str) -> None:
        """`note` goes on from "sets timeout, but"."""
        super().__init__()
        self.note = note

    def member(self, key: Value) -> Value:
        return self

    def call(self, this: Value, arguments: Value) -> Value:
        return self

    def send(self, name: str, arguments: Value) -> Value:
        return self


class Guarded(Symbolic):
    """A value in a place where some tests hold, as `key` is in `if (key) ask({ key })`."""

    __slots__ = ("tests", "value")

    def __init__(self, value: Value, tests: Callable[[], Iterable[tuple[Value, bool]]]) -> None:
        super().__init__()
        self.value, self.tests = value, tests


def any_of(values: Iterable[Value]) -> Value:
    return reduce(lambda one, other: choice(Symbolic(), one, other), values)
