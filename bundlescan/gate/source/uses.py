"""What is known about each place where source touches a package."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Path = tuple[str, ...]


class Value(Struct, frozen=True):
    """What an argument is known to be before the program runs."""

    kind: Literal["undefined", "null", "given", "unknown"]
    falsy: bool = False
    """It may be falsy, and then `||` puts the default in its place."""
    empty: bool = False
    count: float | None = None
    """The number itself, or the one that a stop condition is called with."""
    fields: dict[str, Value] | None = None
    """Set for an object."""
    open: bool = False
    """It may have other keys than `fields`."""

    def get(self, keys: Sequence[str]) -> Value:
        value = self
        for key in keys:
            value = (value.fields or {}).get(key) or (UNKNOWN if value.open else UNDEFINED)
        return value


UNDEFINED = Value("undefined")
UNKNOWN = Value("unknown", open=True)


class Use(Struct, frozen=True):
    kind: Literal["call", "read", "escape", "unread"]
    """An escape goes where it cannot be followed. `unread` is a file that could not be parsed."""
    file: str
    line: int
    path: Path = ()
    """The names typed from the import on, without parentheses and without a leading `default`."""
    subpath: str = "."
    arguments: tuple[Value, ...] = ()
    spread_from: int | None = None
    """The position of the first spread argument."""
    source: Use | None = None
    """The call whose result this is a use of."""
    note: str = ""

    @property
    def chain(self) -> list[Use]:
        """This use and the calls that led to it, latest first."""
        uses = [self]
        while uses[-1].source:
            uses.append(uses[-1].source)
        return uses

    def argument(self, position: int) -> Value:
        if self.spread_from is not None and position >= self.spread_from:
            return UNKNOWN
        return self.arguments[position] if position < len(self.arguments) else UNDEFINED

    def option(self, dotted: str, skip: int = 0) -> Value:
        """Its value in whichever argument holds it, leaving out the first `skip`."""
        keys = dotted.split(".")
        found = []
        for argument in self.arguments[skip:]:
            holder = argument.get(keys[:-1])
            # `retry: 3` may or may not stand for `retry.limit`.
            shorthand = len(keys) > 1 and holder.kind == "given" and holder.fields is None
            found.append(UNKNOWN if shorthand else holder.get(keys[-1:]))
        known = [value for value in found if value.kind in ("given", "null")]
        return known[-1] if known else UNKNOWN if UNKNOWN in found else UNDEFINED
