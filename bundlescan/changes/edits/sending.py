"""Finds the edits of the kind `request` that lie in when something is sent, and not in one of its values."""

from collections.abc import Iterator

from bundlescan.changes.edits.clues import Clue, Inquiry
from bundlescan.changes.edits.deltas import Delta
from bundlescan.changes.edits.details import Detail
from bundlescan.changes.edits.folding import without_default
from bundlescan.changes.edits.sketches import atoms
from bundlescan.changes.edits.values import holds_prose, is_put_in, is_sent_by_both, old_callers_part
from bundlescan.ir.functions import guards
from bundlescan.rulebook.fact_rules import words_of


def changed_sending(inquiry: Inquiry, whole: Delta) -> Iterator[Clue]:
    if inquiry.rebuild.covers(whole):
        return
    delta = old_callers_part(inquiry, whole)
    yield from _under_another_condition(inquiry, delta)
    yield from _behind_a_new_option(inquiry, whole, delta)
    yield from _sent_from_old_data(inquiry, whole, delta)
    if whole.is_small:
        yield from _skipped_items(inquiry, whole)
        yield from _other_items(inquiry, delta)
        yield from _new_calls(inquiry, delta)


def _under_another_condition(inquiry: Inquiry, delta: Delta) -> Iterator[Clue]:
    """A fixed header or key is sent in other cases than before."""
    for old, new in delta.moved:
        if new.is_literal and is_put_in(inquiry, new) and inquiry.is_sent(new, as_key=True):
            tests = {*map(id, (*inquiry.tests_of_one_side(delta, old), *inquiry.tests_of_one_side(delta, new)))}
            if tests and not holds_prose(new.value):
                sides = (
                    [each for each in details if id(each.holder) in tests] for details in (delta.removed, delta.added)
                )
                yield Clue("request", new.name, [old, *next(sides)], [new, *next(sides)])


def _behind_a_new_option(inquiry: Inquiry, whole: Delta, for_old_callers: Delta) -> Iterator[Clue]:
    """A key that old callers sent is now sent only with an option that they do not set."""
    gone = {each.key for each in for_old_callers.removed} if for_old_callers is not whole else ()
    for old, new in whole.moved:
        if old.key in gone and is_put_in(inquiry, new) and is_sent_by_both(inquiry, whole, old, new):
            yield Clue("request", new.name, [old], [new])


def _sent_from_old_data(inquiry: Inquiry, whole: Delta, for_old_callers: Delta) -> Iterator[Clue]:
    """`...(part.callId && { id: part.callId })` is new, and `callId` is no new option: old data has it."""
    kept = {each.key for each in for_old_callers.added} if for_old_callers is not whole else None
    for entry in whole.added if kept is not None else ():
        if entry.kind in ("entry", "write") and entry.key not in (kept or ()) and is_put_in(inquiry, entry):
            read = without_default(entry.term)
            key = entry.fold.key_read(read) or ""
            is_data = " " in words_of(key) and not inquiry.new.is_option(entry.piece, read)
            if is_data and inquiry.old.mentions(f".{key}") and inquiry.is_sent(entry, as_key=True):
                yield from () if inquiry.is_moved(entry) else [Clue("request", entry.name, [], [entry])]


def _skipped_items(inquiry: Inquiry, whole: Delta) -> Iterator[Clue]:
    """A loop that fills a list of the request has one more `continue`, or one less."""
    before, after = (piece.text.count(b"continue") for piece in (whole.old, whole.new))
    if before == after:
        return
    delta = inquiry.for_old_callers(whole.whole, only_options=True)
    details, differing = (delta.new_details, delta.added) if after > before else (delta.old_details, delta.removed)
    for item in (each for each in details if _is_pushed(each) and each not in differing):
        open_tests = (
            each.test for each in guards(item.guard) if not each.written and item.fold.holds(each.test) is None
        )
        implied = {id(atom) for test in open_tests for atom in atoms(test)}
        tests = [each for each in differing if id(each.holder) in implied]
        if tests and inquiry.is_sent(item):
            yield Clue(
                "request", item.name.partition(".")[0], *(([item], tests) if after > before else (tests, [item]))
            )
            return


def _other_items(inquiry: Inquiry, delta: Delta) -> Iterator[Clue]:
    """A case that both releases tell apart puts one more object into a list of the request, or one less."""
    gone, come = ([each for each in side if _is_pushed(each)] for side in (delta.removed, delta.added))
    for item in (*gone, *come) if not (gone and come) else ():
        is_old_case = item.piece in (delta.old, delta.new) and not inquiry.tests_of_one_side(delta, item)
        if is_old_case and item.value == "{}" and not inquiry.is_moved(item) and inquiry.is_sent(item):
            yield Clue("request", item.name.partition(".")[0], gone and [item], come and [item])


def _is_pushed(detail: Detail) -> bool:
    return detail.kind == "argument" and detail.place.startswith(".push ") and not detail.is_literal


def _new_calls(inquiry: Inquiry, delta: Delta) -> Iterator[Clue]:
    """An old function makes one more request, whatever it is given."""
    if any(each.kind == "call" for each in delta.removed):
        return
    for call in (each for each in delta.added if each.kind == "call" and each.piece is delta.new and not each.guard):
        if call.target is None and inquiry.rules.means("request", call.name) and not inquiry.is_moved(call):
            yield Clue("request", call.name, [], [call])
