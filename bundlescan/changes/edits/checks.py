"""Finds the edits of the kind `check`: an old function raises an error in a case where it did not."""

from collections.abc import Iterator

from bundlescan.changes.edits.clues import Clue, Inquiry
from bundlescan.changes.edits.deltas import Delta
from bundlescan.changes.edits.details import Detail
from bundlescan.changes.edits.values import is_a_case
from bundlescan.ir.functions import guards
from bundlescan.ir.terms import CAUGHT, NewTerm


def new_checks(inquiry: Inquiry, whole: Delta) -> Iterator[Clue]:
    if len(_errors(inquiry, whole.added)) <= len(_errors(inquiry, whole.removed)):
        return
    delta = inquiry.for_old_callers(whole, only_options=True)
    for error in _errors(inquiry, delta.added):
        tests = inquiry.tests_of_one_side(delta, error)
        is_a_rethrow = any(guard.test is CAUGHT for guard in guards(error.guard))
        if inquiry.rebuild.covers(delta) and not _has_a_new_text(inquiry, delta, error):
            continue
        if (
            (tests or (delta.is_small and error.guard))
            and (error.piece is delta.new or _is_a_new_refusal(inquiry, delta, error))
            and not is_a_rethrow
            and not any(map(is_a_case, tests))
        ):
            shown = [each for each in delta.added if any(each.holder is test for test in tests)]
            yield Clue("check", shown[0].name if shown else "", [], [*shown, error])


def _is_a_new_refusal(inquiry: Inquiry, delta: Delta, error: Detail) -> bool:
    """A new helper that an old function calls has it."""
    is_called = delta.callers[error.piece].piece is delta.new and not inquiry.rebuild.covers(delta)
    return is_called and _has_a_new_text(inquiry, delta, error)


def _has_a_new_text(inquiry: Inquiry, delta: Delta, error: Detail) -> bool:
    texts = (each.value[1:-1] for each in delta.added if each.is_literal and each.guard is error.guard)
    return any(len(text) > 12 and not inquiry.old.mentions(text.partition("\\")[0]) for text in texts)


def _errors(inquiry: Inquiry, details: list[Detail]) -> list[Detail]:
    """An error is thrown, or handed to a callback or a promise."""
    made = (each for each in details if each.kind == "call" and type(each.term) is NewTerm)
    return [
        each for each in made if inquiry.rules.means("error", each.name) or inquiry.rules.means("error", each.place)
    ]
