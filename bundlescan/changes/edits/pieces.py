"""Cuts a statement into the units that are compared: its named functions, and what is left of it."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from operator import attrgetter

from msgspec import Struct

from bundlescan.changes.edits.code import TopLevel
from bundlescan.frontend.patterns import unnumbered
from bundlescan.ir.functions import Function, written_field

_NO_NAME = re.compile(r"|exports|\$?default|\$json|require_.*|__webpack.*|.*/.*")
"""With the names that bundlers give to the wrapper of a module."""


class Piece(Struct, eq=False, dict=True):
    """A named function with the anonymous ones inside it."""

    top: TopLevel
    path: tuple[str, ...]
    """The names that lead to it, such as a class and its method."""
    functions: list[Function]
    start: int
    end: int
    holes: list[tuple[int, int]] = []
    """Where the pieces inside it stand."""

    @property
    def spans(self) -> list[tuple[int, int]]:
        edges = [self.start, *(edge for hole in self.holes for edge in hole), self.end]
        return [*zip(edges[::2], edges[1::2], strict=True)]

    @cached_property
    def text(self) -> bytes:
        whole = self.top.text
        return b"\n".join([whole[start:end] for start, end in self.spans])

    def own_texts(self) -> dict[Function, bytes]:
        """The text of each function, without the functions inside it."""
        text, texts = self.top.text, {}
        inner = sorted([*((each.offset, each.end) for each in self.functions[1:]), *self.holes])
        for function in self.functions:
            parts, at = [], function.offset
            for start, end in inner[bisect_left(inner, (at,)) : bisect_left(inner, (function.end,))]:
                if start >= at and (start, end) != (function.offset, function.end):
                    parts.append(text[at:start])
                    at = end
            texts[function] = b"\0".join([*parts, text[at : function.end]])
        return texts


def is_minified(name: str) -> bool:
    """`a`, `Qt` and `x$e`, but not `get`, `Map` or `MAX`."""
    is_word = name.isalpha() and (name[1:].islower() or name.isupper())
    return len(name) < 3 or (len(name) == 3 and not is_word)


def _is_no_name(name: str) -> bool:
    return _NO_NAME.fullmatch(name) is not None


class Pieces(Struct):
    """Those of one statement. The first is the statement itself."""

    all: list[Piece]
    of_function: dict[int, Piece]
    """By the place of a function in the statement's body."""

    def at(self, offset: int) -> Piece:
        earlier = reversed(range(bisect_right(self.all, offset, key=attrgetter("start"))))
        return next((self.all[index] for index in earlier if offset < self.all[index].end), self.all[0])


def pieces_of(top: TopLevel) -> Pieces:
    statement, *functions = top.body.functions
    root = Piece(top, _path_of(top), [statement], 0, len(top.text))
    outer = _bound_names(top)
    pieces, around = Pieces([root], {0: root}), [root]
    for index, function in sorted(enumerate(functions, 1), key=lambda each: (each[1].offset, -each[1].end)):
        while len(around) > 1 and function.offset >= around[-1].end:
            around.pop()
        piece = around[-1]
        if _is_no_name(function.name) or (piece is root and (function.name,) == root.path[-1:]):
            piece.functions.append(function)
        else:
            piece.holes.append((function.offset, function.end))
            path = outer if piece is root and len(root.functions) == 1 else piece.path
            piece = Piece(top, (*path, function.name), [function], function.offset, function.end)
            pieces.all.append(piece)
            around.append(piece)
        pieces.of_function[index] = piece
    return pieces


def _bound_names(top: TopLevel) -> tuple[str, ...]:
    """At most one. A compiled class also sets the variables for its private fields."""
    names = [unnumbered(name) for name in top.statement.writes if not _is_no_name(name)]
    declared = {function.name for function in top.body.functions} if len(names) > 1 else ()
    return tuple([name for name in names if name in declared][:1] or names[:1])


def _path_of(top: TopLevel) -> tuple[str, ...]:
    """`Client.prototype.send = ...` is `Client.send`, and `exports.send = ...` is `send`."""
    names = [*_bound_names(top)]
    statement, *functions = top.body.functions
    last = statement.acts[-1] if statement.acts else None
    if last and last.kind == "write" and type(key := written_field(last).key) is str:
        names.append(key)
    return tuple(names) or tuple(each.name for each in functions[:1] if not _is_no_name(each.name))
