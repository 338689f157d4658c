"""Finds a test that ends a run and is now joined or turned another way, as when `!==` became `===` or `&&` became `||`.

Details do not show that, since a compiler may turn any branch round.
"""

from collections.abc import Iterator

from bundlescan.changes.edits.behaviour import drives_a_model, exit_tests, is_an_exit
from bundlescan.changes.edits.clues import Clue, Inquiry
from bundlescan.changes.edits.deltas import Delta
from bundlescan.changes.edits.details import Detail
from bundlescan.changes.edits.pieces import Piece
from bundlescan.changes.edits.sketches import atoms
from bundlescan.ir.terms import BinaryTerm, CallTerm, ChoiceTerm, Term, UnaryTerm, held

_DEEPEST = 6


def turned_exits(inquiry: Inquiry, delta: Delta) -> Iterator[Clue]:
    if inquiry.rebuild.covers(delta):
        return
    olds, news = _exits(inquiry, delta.old, delta.old_details), _exits(inquiry, delta.new, delta.new_details)
    if not (olds and news) or {*olds.values(), *news.values()} & {*delta.removed, *delta.added}:
        return  # A test that came or went is found as a detail.
    before, after = dict(_logic_around(delta.old, olds)), dict(_logic_around(delta.new, news))
    old = [detail for logic, detail in before.items() if logic not in after]
    new = [detail for logic, detail in after.items() if logic not in before]
    if old and new and drives_a_model(inquiry.new, delta.new.top):
        yield Clue("loop", new[0].name, old[:1], new[:1])


def _exits(inquiry: Inquiry, piece: Piece, details: list[Detail]) -> dict[int, Detail]:
    """The comparisons that bear on the end of a run, by the id of their term."""
    tests = [loop.test.test for function in piece.functions for loop in function.loops if loop.test]
    tests += (test for function in piece.functions for test in exit_tests(function))
    of_loops = {id(atom) for test in tests for atom in atoms(test)}
    compared = (each for each in details if each.kind == "operand" and each.piece is piece)
    return {id(each.holder): each for each in compared if id(each.holder) in of_loops or is_an_exit(inquiry, each)}


def _logic_around(piece: Piece, exits: dict[int, Detail]) -> Iterator[tuple[str, Detail]]:
    for act in (act for function in piece.functions for act in function.acts):
        for term in call.arguments if type(call := held(act.term)) is CallTerm else (act.term,):
            if detail := next((exits[id(atom)] for atom in atoms(term) if id(atom) in exits), None):
                yield f"{detail.place} {detail.value} in {_logic(term)}", detail


def _logic(term: Term, depth: int = _DEEPEST) -> str:
    term = held(term)
    if type(term) is ChoiceTerm and depth:
        arms = ("it" if arm is term.test else _logic(arm, depth - 1) for arm in (term.then, term.otherwise))
        return f"({_logic(term.test, depth - 1)} ? {' : '.join(arms)})"
    if type(term) is UnaryTerm and term.kind == "not":
        return f"!{_logic(term.operand, depth)}"
    return term.operator if type(term) is BinaryTerm else "_"
