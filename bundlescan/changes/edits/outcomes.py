"""Compares what two releases do when one option has a given value."""

from collections.abc import Hashable, Iterable

from msgspec import Struct

from bundlescan.changes.edits.clues import Inquiry
from bundlescan.changes.edits.deltas import Delta, DetailPair
from bundlescan.changes.edits.details import Detail
from bundlescan.changes.edits.folding import Folding
from bundlescan.changes.edits.sides import Assumption, Side
from bundlescan.ir.functions import guards

_DEEDS = ("call", "entry", "write", "return", "throw")
_EFFECTS = ("call", "argument", "entry", "item", "write", "operand", "return", "throw", "variable")


class Contrast(Struct):
    """The differences that the option accounts for. Those that the two releases have anyway are left out."""

    replaced: list[DetailPair] = []
    """One place gets two literals."""
    stranded: list[Detail] = []
    """Both releases have the code, and it runs only in this one."""
    extra: list[Detail] = []
    """Only this release has the code, and the option makes it run or gives it a value."""
    certain: set[Detail] = set()
    """Those of them that no other new condition has a say in."""
    has_idle_code: bool = False
    """The option keeps some code from running."""

    def __bool__(self) -> bool:
        return bool(self.replaced or self.stranded or self.extra)


def contrast(
    inquiry: Inquiry, deltas: Iterable[Delta], option: str, before: Assumption | None, after: Assumption | None
) -> Contrast:
    found = Contrast()
    for plain in (each.whole for each in deltas):
        delta = plain.assuming(before, after)
        replaced = [pair for pair in delta.replaced if _is_a_new_contrast(inquiry, plain, pair, option)]
        found.replaced += replaced
        for pair in delta.moved:
            if pair[0].kind in _EFFECTS and any(_is_decided_by(each, option) for each in pair):
                is_always = any(inquiry.side_of(each).condition(each) == "" for each in pair)
                is_clear = (
                    is_always
                    and pair[0].kind in _DEEDS
                    and all(_is_up_to(inquiry, plain, each, option) for each in pair)
                )
                (found.stranded if is_clear else found.extra).append(pair[1])
        paired = {each for pair in replaced for each in pair}
        for differing, own, idle in (
            (delta.removed, plain.old_details, _idle(plain, inquiry.new, plain.new_details, after)),
            (delta.added, plain.new_details, _idle(plain, inquiry.old, plain.old_details, before)),
        ):
            known = {each.key for each in own}
            found.has_idle_code |= bool(idle)
            for detail in (each for each in differing if each.kind in _EFFECTS and each not in paired):
                is_idle_there = detail.key in known and plain.gist(inquiry.side_of(detail), detail) in idle
                if is_idle_there and detail.piece not in plain.callers and _is_up_to(inquiry, plain, detail, option):
                    found.stranded.append(detail)
                elif detail.key not in known or is_idle_there or _depends_on(detail, option):
                    found.extra.append(detail)
                    found.certain.update(
                        [detail] if detail.is_literal and _is_up_to(inquiry, plain, detail, option) else ()
                    )
    return found


def _is_a_new_contrast(inquiry: Inquiry, plain: Delta, pair: DetailPair, option: str) -> bool:
    """Two literals in one place of old code, which do not differ anyway."""
    if any((old.key, new.key) == (pair[0].key, pair[1].key) for old, new in plain.replaced):
        return False
    return all(
        each.is_literal
        and each.value != "undefined"
        and each.piece not in plain.callers
        and _is_up_to(inquiry, plain, each, option)
        for each in pair
    )


def _idle(plain: Delta, side: Side, details: list[Detail], assumption: Assumption | None) -> set[Hashable]:
    """The gists of what one release does only under a test that the assumption makes false."""
    tops = {each.piece.top for each in details} if assumption else ()
    folds = {top: Folding(side.bindings, top, assumption or {}) for top in tops}
    deeds = [each for each in details if each.kind in _DEEDS and folds]
    running = {plain.gist(side, each) for each in deeds if folds[each.piece.top].is_possible(each.guard)}
    return {plain.gist(side, each) for each in deeds} - running


def _is_up_to(inquiry: Inquiry, plain: Delta, detail: Detail, option: str) -> bool:
    """Whether no other new condition has a say in it."""
    fold = detail.fold
    tests = inquiry.tests_of_one_side(plain, detail)
    return all(option in fold.keys_in(test, 3) for test in tests)


def _is_decided_by(detail: Detail, option: str) -> bool:
    nearest = next((guard for guard in guards(detail.guard) if guard.written), None)
    return nearest is not None and option in detail.fold.keys_in(nearest.test)


def _depends_on(detail: Detail, option: str) -> bool:
    fold = detail.fold
    tests = (guard.test for guard in guards(detail.guard))
    return detail.name == option or any(option in fold.keys_in(term) for term in (detail.term, *tests))
