"""Runs a loop over a known list item by item, as one that fills in defaults or methods by name must be."""

from bundlescan.evaluate.builtins import Keys
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.things import Items
from bundlescan.evaluate.values import Value, opened
from bundlescan.ir.terms import EachTerm, FilledTerm, KeyTerm

MOST_PASSES = 120


def filled(frame: Frame, term: FilledTerm) -> Value:
    """An object, or the function's result, after the loop."""
    if term.item in frame.fixed:
        return frame.evaluate(term.before)  # A function that one pass makes reads the object that is being filled.
    items = _passes(frame, term)
    if items is None:
        return frame.evaluate(term.after)
    value = frame.evaluate(term.before)
    for item in reversed(items) if term.is_search else items:
        value = frame.again({term.item: item, term.before: value}).evaluate(term.after)
    return value


def _passes(frame: Frame, term: FilledTerm) -> list[Value] | None:
    """The item of each pass, where all are known."""
    match term.item.term:
        case EachTerm(items):
            source = opened(frame.evaluate(items))
        case KeyTerm(target):
            source = Keys(frame.evaluate(target))
        case _:
            return None
    source = source.listing() if type(source) is Keys else source
    is_known = type(source) is Items and source.rest is None and 0 < len(source.items) <= MOST_PASSES
    return [*source.parts()] if is_known and type(source) is Items else None
