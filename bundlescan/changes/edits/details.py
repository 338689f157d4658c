"""What a piece of code does, in small details that do not depend on its names or its layout.

`headers: { accept: "text/plain" }` gives the details (entry, headers, {}) and (entry, accept, "text/plain").
Two pieces are compared by the details that only one of them has.
"""

from typing import Literal

from msgspec import Struct

from bundlescan.changes.edits.bindings import Binding
from bundlescan.changes.edits.folding import Folding
from bundlescan.changes.edits.pieces import Piece
from bundlescan.ir.functions import Guard
from bundlescan.ir.terms import (
    Term,
)

type DetailKind = Literal[
    "call", "argument", "entry", "order", "item", "write", "variable",
    "operand", "test", "arm", "read", "return", "throw",
]  # fmt: skip
type Key = tuple[DetailKind, str, str]


class Detail(Struct, eq=False, gc=False):
    kind: DetailKind
    place: str
    """Details of one kind and place stand for each other."""
    value: str
    is_literal: bool
    name: str
    """What the code calls the key, variable or function that holds or tests the value. A minifier may change it."""
    term: Term
    holder: Term
    """The object, list, call or operation that the value is part of."""
    guard: Guard | None
    offset: int
    piece: Piece
    fold: Folding
    target: Binding | int | None = None
    """The package's own binding, or the function of the same statement, that the value names."""
    is_spread: bool = False
    """It is an entry of an object that is spread into another."""
    row: Detail | None = None
    """In a module's table of objects, the entry that holds the detail's object."""

    @property
    def key(self) -> Key:
        return self.kind, self.place, self.value
