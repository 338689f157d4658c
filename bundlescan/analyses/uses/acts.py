"""Goes through all that a function does, with the functions written inside it."""

from collections.abc import Iterator
from typing import NamedTuple

from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.functions import Closure, class_kind
from bundlescan.evaluate.values import core
from bundlescan.ir.functions import Act
from bundlescan.ir.terms import ClassTerm, Expression, FunctionTerm, Slot, Term
from bundlescan.ir.walking import subterms


class Deed(NamedTuple):
    """An act, in the run of the function that does it."""

    frame: Frame
    act: Act
    terms: list[Expression]
    """The parts of its term that no earlier act had."""


def deeds_in(start: Frame) -> Iterator[Deed]:
    seen: set[Slot] = set()
    frames = [start]
    for frame in frames:
        declared = [Act("assign", term, None, 0) for term in frame.body.writes.values()] if frame.outer is None else []
        declared += [Act("throw", term, None, frame.function.offset) for term in frame.function.given_away]
        for act in (*frame.function.acts, *declared):
            terms: list[Expression] = []
            waiting: list[Term] = [act.term]
            for term in waiting:
                if type(term) is Slot and term not in seen and term.index >= start.function.first_slot:
                    seen.add(term)
                    waiting.append(term.term)
                    frames += _runs_of(frame, term, frames)
                elif type(term) is ClassTerm:
                    waiting += term.parent, *(entry.value for entry in term.statics)
                elif isinstance(term, Expression):
                    terms.append(term)
                    waiting += subterms(term)
            yield Deed(frame, act, terms)


def _runs_of(frame: Frame, slot: Slot, known: list[Frame]) -> list[Frame]:
    """Of the function or the class that a slot defines. A class's methods run on its instances."""
    if type(slot.term) is FunctionTerm and type(closure := core(frame.evaluate(slot))) is Closure:
        return [closure.frame(None)]
    if type(slot.term) is ClassTerm and (kind := class_kind(frame.evaluate(slot))):
        own = (method.frame(kind) for _, method in kind.methods if method.outer.unit is frame.unit)
        return [each for each in (kind.frame, *own) if each not in known]
    return []
