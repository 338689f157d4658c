"""Marks the objects that a loop fills in key by key, so that a loop over a known list can be run item by item."""

from bundlescan.frontend.lowering.state import ANY_FIELD, Lowering, Variable
from bundlescan.ir.functions import Candidate, Guard
from bundlescan.ir.terms import ChoiceTerm, EachTerm, Expression, FilledTerm, KeyTerm, Slot, Term
from bundlescan.ir.walking import subterms

MOST_PARTS = 30


def mark_filled(state: Lowering, mark: int, first_slot: int, skipped: list[Guard], offset: int) -> None:
    """Looks at the writes since the journal had the length `mark`. A pass that fails a `skipped` test has none."""
    befores: dict[Variable, Term] = {}
    items: dict[Variable, Slot] = {}
    for variable, before, path in state.journal[mark:]:
        befores.setdefault(variable, before)
        if path is not ANY_FIELD and (item := next(filter(None, (_item_in(key, first_slot) for key in path)), None)):
            items[variable] = item
    for variable, item in items.items():
        before, after = befores[variable], variable.term
        if type(before) is not Slot or before.index < state.function.first_slot or after is before:
            continue
        for guard in skipped:
            after = ChoiceTerm(guard.test, after, before)
        state.assign(variable, state.slot(FilledTerm(item, before, after)), ANY_FIELD)
        state.function.candidates.append(Candidate(variable.term, state.guard, offset, "merged-defaults"))


def _item_in(key: Term, first_slot: int) -> Slot | None:
    """The loop's item that a key is made from."""
    waiting = [key]
    for term in waiting:
        if type(term) is Slot and term.index >= first_slot:
            if isinstance(term.term, EachTerm | KeyTerm):
                return term
            waiting.append(term.term)
        elif isinstance(term, Expression) and len(waiting) < MOST_PARTS:
            waiting += subterms(term)
    return None
