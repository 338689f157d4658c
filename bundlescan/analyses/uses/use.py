"""One place where some code touches a package."""

from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from bundlescan.analyses.uses.arguments import Argument
from bundlescan.analyses.uses.parts import ExportPath
from bundlescan.model.facts import Location


class Overwrite(NamedTuple):
    """A write into a client, such as `client.options.timeout = 5`."""

    path: tuple[str, ...]
    value: Argument
    is_computed: bool
    """The value goes under a key that is worked out, in the object at that path."""


class Use(Struct, frozen=True, eq=False):
    kind: Literal["load", "read", "call", "escape", "unread"]
    """An escape goes where it cannot be followed. `unread` is code that could not be parsed."""
    place: Location
    subpath: str = "."
    path: ExportPath = ()
    """The names typed from the import on, without parentheses and without a leading `default`."""
    arguments: tuple[Argument, ...] = ()
    """Of a call. The last stands for all that may follow those written."""
    maker: Use | None = None
    """The call whose result this is a use of."""
    note: str = ""
    receiver: str | None = None
    """The package that an escape is handed to."""
    is_open: bool = False
    """After this escape any member may be used, whether the code names it or not."""
    is_export: bool = False
    """The escape is an export that no code at hand imports."""
    overwrites: tuple[Overwrite, ...] = ()
    """Of a call: what the code writes into its result."""

    @property
    def chain(self) -> list[Use]:
        """This use and the calls that led to it, latest first."""
        return [self, *self.maker.chain] if self.maker else [self]

    @property
    def name(self) -> str:
        return ".".join(self.path) or "the default export"

    def opened(self, is_open: bool = True) -> Use:
        return replace(self, is_open=is_open)

    def argument(self, position: int) -> Argument:
        return self.arguments[min(position, len(self.arguments) - 1)]
