"""The parts of a term, whatever its kind."""

from collections.abc import Iterator

from msgspec.structs import astuple

from bundlescan.ir.terms import Entry, Expression, Slot


def subterms(term: Expression | Entry) -> Iterator[Slot | Expression]:
    """Those that are no constants."""
    for field in astuple(term):
        for part in field if type(field) is tuple else (field,):
            if type(part) is Entry:
                yield from subterms(part)
            elif isinstance(part, (Slot, Expression)):
                yield part
