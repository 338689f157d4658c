"""Finds the edits of the kinds `constant` and `request`: values that were replaced, added or removed."""

import re
from collections.abc import Iterator

from bundlescan.changes.edits.clues import Clue, Inquiry
from bundlescan.changes.edits.deltas import Delta
from bundlescan.changes.edits.details import Detail
from bundlescan.ir.terms import BinaryTerm, Term, held

_PROSE = re.compile(r"[A-Za-z]{2}[,.:]? +\S+ +\S*[a-z]{2}")
_STORES = re.compile(r"\.(set|append|add|push|setHeader|setRequestHeader) ")


def changed_values(inquiry: Inquiry, whole: Delta) -> Iterator[Clue]:
    delta = inquiry.for_old_callers(whole)
    taken: set[Detail] = set()
    for old, new in delta.replaced:
        taken |= {old, new}
        if old.is_literal and new.is_literal and not _is_borrowed(old, new):
            yield _replaced(inquiry, delta, old, new)
    lost = {each.key[:2] for each in whole.removed}
    for detail in (*(each for each in delta.removed if each.key[:2] in lost), *delta.added):
        if detail not in taken and (clue := _on_one_side(inquiry, delta, detail)):
            yield clue


def _is_borrowed(old: Detail, new: Detail) -> bool:
    """Both name a constant of the module. Its own statement tells of the change."""
    names = [getattr(held(each.term), "name", None) for each in (old, new)]
    return names[0] is not None and names[0] == names[1] and len(names[0]) > 3


def _replaced(inquiry: Inquiry, delta: Delta, old: Detail, new: Detail) -> Clue:
    is_prose = bool(_PROSE.search(old.value) or _PROSE.search(new.value)) and new.value.startswith('"')
    is_text = new.value.startswith('"') and (new.kind == "throw" or inquiry.rules.means("text", new.name))
    is_sent = not is_text and inquiry.is_sent(new) and inquiry.is_sent(old)
    is_text = is_text or (is_prose and not is_sent and not inquiry.rules.means("prompt", new.name))
    is_certain = delta.is_in_place(old, new) and not is_prose
    return Clue("request" if is_sent else "constant", new.name, [old], [new], is_certain, is_text)


def _on_one_side(inquiry: Inquiry, delta: Delta, detail: Detail) -> Clue | None:
    is_member = detail.kind in ("entry", "item") and delta.stays(detail)
    is_stored = detail.kind == "write" or (detail.kind == "argument" and _is_stored(detail))
    is_alone = detail.kind == "entry" and len(inquiry.side_of(detail).neighbours(detail)) == 1
    if not (is_member or is_stored or is_alone) or inquiry.is_moved(detail) or inquiry.rules.means("text", detail.name):
        return None
    is_new = inquiry.side_of(detail) is inquiry.new
    others = delta.old_details if is_new else delta.new_details
    if not is_member and any(_is_about(each, detail) for each in others):
        return None
    old, new = ([], [detail]) if is_new else ([detail], [])
    is_fixed = inquiry.is_fixed(detail)
    tests = [] if is_member else inquiry.tests_of_one_side(delta, detail)
    if any(map(_is_a_case, tests)) or (is_new and detail.kind == "item" and not is_fixed):
        return None
    if detail.piece in delta.callers and not is_fixed:
        return None
    if inquiry.is_sent(detail, as_key=True) and not _PROSE.search(detail.value):
        return Clue("request", detail.name, old, new, is_certain=is_fixed and not tests and not delta.is_rewritten)
    if is_member and is_fixed and not _PROSE.search(detail.value):
        return Clue("constant", detail.name, old, new, is_certain=detail.kind == "item" and not delta.is_rewritten)
    return None


def _is_stored(argument: Detail) -> bool:
    """The value in `headers.set("accept", value)`, or a text that is added to a list."""
    callee, key, position = argument.place.split(" ", 1)[0], *argument.place.split(" ", 1)[-1].rpartition(" ")[::2]
    is_keyed = bool(key) and position == "1"
    is_listed = callee in (".add", ".push") and argument.is_literal
    return bool(_STORES.match(argument.place)) and (is_keyed or is_listed)


def _is_about(other: Detail, detail: Detail) -> bool:
    """Whether the other side sets the same key or text in another way."""
    if detail.kind == "argument" and detail.place.endswith(" 0"):
        return other.value == detail.value
    return other.name.lower() == detail.name.lower() and other.kind in ("entry", "write", "argument")


def _is_a_case(test: Term) -> bool:
    """`part.type === "video"` opens a branch for a kind of input that the other release does not know."""
    return type(test) is BinaryTerm and test.operator in ("===", "==") and type(held(test.right)) is str
