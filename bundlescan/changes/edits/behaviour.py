"""Finds the edits of the kinds `default-code` and `loop`: code that runs for callers who never named it."""

from collections.abc import Iterator

from bundlescan.changes.edits.bindings import Binding
from bundlescan.changes.edits.clues import Clue, Inquiry
from bundlescan.changes.edits.code import TopLevel
from bundlescan.changes.edits.default_functions import default_functions
from bundlescan.changes.edits.deltas import Delta, DetailPair, words_in
from bundlescan.changes.edits.details import Detail
from bundlescan.changes.edits.pieces import Piece, is_minified
from bundlescan.changes.edits.sides import Side
from bundlescan.changes.edits.sketches import GROWN, atoms
from bundlescan.changes.edits.values import is_wording
from bundlescan.ir.functions import THROW, Function, guards
from bundlescan.ir.terms import ChoiceTerm, Term, UnaryTerm
from bundlescan.rulebook.book import LOOP_CAPS

_THIN = 12
"""A function with no more details than this only hands on to another."""


def changed_default_code(inquiry: Inquiry, delta: Delta) -> Iterator[Clue]:
    for old, new in delta.redirected:
        is_thin = old.kind == "call" and delta.size <= _THIN and len(delta.removed) <= 2
        if (old.kind in ("entry", "write", "return", "arm") or is_thin) and _is_swap(inquiry, old, new):
            yield Clue(
                "default-code",
                old.name if old.kind in ("entry", "write", "arm") else "",
                [old],
                [new],
                is_redirected=True,
            )
    if delta.is_empty or (inquiry.rebuild.covers(delta) and not delta.differs_in_words):
        return
    for old, new in delta.replaced if not inquiry.rebuild.is_likely else ():
        if new.kind == "arm" and not (old.is_literal and new.is_literal) and _is_a_fallback(inquiry, new):
            yield Clue("default-code", new.name, [old], [new])
    differing = [*delta.added, *(new for _, new in (*delta.moved, *delta.redirected))]
    for option, function in default_functions(inquiry.new, delta.new):
        come = [each for each in differing if _is_in(delta, each, function) and not is_wording(inquiry, each)]
        is_whole = function.end - function.offset > (delta.new.end - delta.new.start) * 0.8
        gone = [each for each in delta.removed if not is_wording(inquiry, each)] if come or is_whole else []
        has_new_words = words_in(come, inquiry.rules) - words_in(delta.old_details, inquiry.rules) or (
            is_whole and words_in(gone, inquiry.rules) - words_in(delta.new_details, inquiry.rules)
        )
        if has_new_words if inquiry.rebuild.covers(delta) else gone or come:
            yield Clue("default-code", option, gone, come, is_certain=True)
            differing = [each for each in differing if each not in come]
            if is_whole:
                return


def _is_a_fallback(inquiry: Inquiry, arm: Detail) -> bool:
    """Whether the arm is taken just when an option is left out."""
    if type(choice := arm.holder) is not ChoiceTerm:
        return False
    tested = [atom.operand if type(atom) is UnaryTerm else atom for atom in atoms(choice.test)]
    return all(
        arm.fold.key_read(each) == arm.name and inquiry.new.is_option(arm.piece, each) for each in tested[:1]
    ) and bool(tested)


def _is_in(delta: Delta, detail: Detail, function: Function) -> bool:
    while detail.piece in delta.callers:
        detail = delta.callers[detail.piece]
    return function.offset <= detail.offset < function.end


def _is_swap(inquiry: Inquiry, old: Detail, new: Detail) -> bool:
    pieces = inquiry.old.piece_named_by(old), inquiry.new.piece_named_by(new)
    is_known = inquiry.pairing.identity(inquiry.new, new) is not None or old.kind in ("entry", "write")
    return is_known and pieces[0] is not None and pieces[1] is not None and are_different(inquiry, pieces[0], pieces[1])


def are_different(inquiry: Inquiry, old: Piece, new: Piece) -> bool:
    """Two functions that were not paired with each other may still be one, where a bundle has copies or no names."""
    if any(len(each.top.body.functions) == 1 for each in (old, new)) or not (old.path and new.path):
        return False
    is_namesake = old.path[-1] == new.path[-1] and (
        len(old.path) > 1 or old.top.statement.writes == new.top.statement.writes
    )
    if is_namesake and not is_minified(old.path[-1]):
        return False
    if inquiry.rebuild.is_likely:
        is_named = not any(map(is_minified, (*old.path[-1:], *new.path[-1:])))
        is_named = is_named and old.path[-1].strip("_") != new.path[-1].strip("_")
        are_both_kept = inquiry.pairing.partner_of(old) and inquiry.pairing.partner_of(new)
        return (
            is_named
            and bool(are_both_kept)
            and words_in(inquiry.old.details(old), inquiry.rules) != words_in(inquiry.new.details(new), inquiry.rules)
        )
    has_another_name = old.path != new.path and not any(map(is_minified, (*old.path[-1:], *new.path[-1:])))
    return has_another_name or inquiry.pairing.fingerprint(old) != inquiry.pairing.fingerprint(new)


def changed_loop(inquiry: Inquiry, delta: Delta) -> Iterator[Clue]:
    if inquiry.rebuild.covers(delta) and not delta.differs_in_words:
        return
    exits = [
        [each for each in details if _decides_the_end(inquiry, delta, each) and not inquiry.has_left(delta, each)]
        for details in (delta.removed, delta.added)
    ]
    messages = [*_other_messages(inquiry, delta)]
    if any(exits) and inquiry.rebuild.is_all and all(inquiry.old.mentions(each.value.strip('"')) for each in exits[1]):
        exits = [[], []]  # A minifier drops the tests whose outcome it knows.
    stores = [[each for each in side if _changes_messages(inquiry, each)] for side in (delta.removed, delta.added)]
    stores = stores if len(stores[0]) != len(stores[1]) and not inquiry.rebuild.covers(delta) else []
    if (any(exits) or messages or stores) and drives_a_model(inquiry.new, delta.new.top):
        if any(exits):
            yield Clue("loop", (exits[1] or exits[0])[0].name, exits[0], exits[1])
        if stores:
            yield Clue("loop", (stores[1] or stores[0])[0].name.partition(".")[0], stores[0], stores[1])
        for old, new in messages:
            yield Clue("loop", new.name, [old], [new])


def _changes_messages(inquiry: Inquiry, detail: Detail) -> bool:
    holder, _, method = detail.name.rpartition(".")
    is_change = detail.kind == "call" and inquiry.rules.means("changes-list", method)
    return is_change and inquiry.rules.means("messages", holder) and not inquiry.is_moved(detail)


def _other_messages(inquiry: Inquiry, delta: Delta) -> Iterator[DetailPair]:
    """A key for the conversation gets another list. In rebuilt code that shows only by whether the list grows."""
    olds, news = (
        [each for each in side if each.kind in ("entry", "write") and inquiry.rules.means("messages", each.name)]
        for side in (delta.removed, delta.added)
    )
    for old in olds:
        for new in (each for each in news if each.key[:2] == old.key[:2]):
            is_same_place = (old, new) in delta.replaced or inquiry.old.neighbours(old) == inquiry.new.neighbours(new)
            if is_same_place and (not inquiry.rebuild.covers(delta) or (GROWN in old.value) != (GROWN in new.value)):
                yield old, new


def _decides_the_end(inquiry: Inquiry, delta: Delta, detail: Detail) -> bool:
    if detail.kind not in ("test", "operand", "item", "call") or detail.place == "+":
        return False
    is_compared = detail.kind == "operand" or (detail.kind == "item" and detail.is_literal)
    if is_compared and is_an_exit(inquiry, detail):
        return True
    if inquiry.rebuild.covers(delta) or detail.kind == "item":
        return False
    tests = (test for function in detail.piece.functions for test in exit_tests(function))
    return any(atom is detail.holder for test in tests for atom in atoms(test))


def is_an_exit(inquiry: Inquiry, compared: Detail) -> bool:
    """By its name, as `finishReason` and `maxSteps` are."""
    return inquiry.rules.means("exit", compared.name) or inquiry.rules.topic_of(compared.name) == LOOP_CAPS


def exit_tests(function: Function) -> Iterator[Term]:
    """The tests of the loops that call a model, and of the branches that leave them."""
    for loop in function.loops:
        if any(call.role in ("model", "step") and loop.start < call.end <= loop.end for call in function.calls):
            yield from (guard.test for guard in [loop.test] if guard)
            for leaving in function.exits:
                if loop.start < leaving.offset < loop.end and THROW < leaving.depth <= loop.depth:
                    yield from (each.test for each in guards(leaving.guard) if each.written and each.start > loop.start)


def drives_a_model(side: Side, top: TopLevel, hops: int = 2) -> bool:
    body = top.body
    if any(call.role == "model" for function in body.functions for call in function.calls):
        return True
    if any(call.role == "step" for function in body.functions if function.loops for call in function.calls):
        return True
    meanings = (side.bindings.named(top.file, name) for name in sorted(body.reads) if hops)
    return any(type(each) is Binding and drives_a_model(side, each.top, hops - 1) for each in meanings)
