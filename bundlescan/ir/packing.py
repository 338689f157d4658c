"""A lowered statement as bytes, to pass it from one process to another."""

import io
import pickle
from collections.abc import Callable

from bundlescan.ir import terms
from bundlescan.ir.functions import Body
from bundlescan.ir.terms import Expression, Slot

_CONSTANTS = {type(value): name for name, value in vars(terms).items() if isinstance(value, Expression)}
"""The terms that are told by their identity."""


def _slot(slot: Slot) -> tuple[type[Slot], tuple[int, None], object]:
    """Its term is filled in afterwards, since a variable that a loop assigns leads back to its own slot."""
    return Slot, (slot.index, None), (None, {"term": slot.term})


def _constant(term: Expression) -> tuple[Callable[[str], object], tuple[str]]:
    return _named, (_CONSTANTS[type(term)],)


def _named(name: str) -> object:
    return getattr(terms, name)


def packed(body: Body) -> bytes:
    packer = pickle.Pickler(stream := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    packer.dispatch_table = {Slot: _slot, **dict.fromkeys(_CONSTANTS, _constant)}
    packer.dump(body)
    return stream.getvalue()


def unpacked(data: bytes) -> Body:
    body: Body = pickle.loads(data)
    return body
