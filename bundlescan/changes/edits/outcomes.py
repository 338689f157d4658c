"""Compares what two releases do when one option has a given value."""

from collections.abc import Iterable

from msgspec import Struct

from bundlescan.changes.edits.clues import Inquiry
from bundlescan.changes.edits.deltas import Delta, DetailPair
from bundlescan.changes.edits.details import Detail
from bundlescan.changes.edits.sides import Assumption
from bundlescan.ir.functions import guards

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
        anyway = {(old.key, new.key) for old, new in plain.replaced}
        replaced = [(old, new) for old, new in delta.replaced if old.is_literal and new.is_literal]
        replaced = [pair for pair in replaced if plain.callers.keys().isdisjoint(each.piece for each in pair)]
        replaced = [pair for pair in replaced if "undefined" not in (pair[0].value, pair[1].value)]
        replaced = [pair for pair in replaced if all(_is_up_to(inquiry, plain, each, option) for each in pair)]
        found.replaced += [(old, new) for old, new in replaced if (old.key, new.key) not in anyway]
        for pair in delta.moved:
            found.extra += [each for each in pair if each.kind in _EFFECTS and _is_decided_by(each, option)]
        paired = {each for pair in replaced for each in pair}
        for differing, own, other, running in (
            (delta.removed, plain.old_details, plain.new_details, delta.new_details),
            (delta.added, plain.new_details, plain.old_details, delta.old_details),
        ):
            known, idle = {each.key for each in own}, {each.key for each in other} - {each.key for each in running}
            found.has_idle_code |= any(kind == "call" for kind, _, _ in idle)
            for detail in (each for each in differing if each.kind in _EFFECTS and each not in paired):
                is_old_code = detail.key in idle and detail.key in known and detail.piece not in plain.callers
                # A place that the other release fills too, in other words, is no code that stopped running.
                is_filled = detail.kind != "call" and any(each.key[:2] == detail.key[:2] for each in running)
                if is_old_code and not is_filled and _is_up_to(inquiry, plain, detail, option):
                    found.stranded.append(detail)
                elif detail.key not in known or detail.key in idle or _depends_on(detail, option):
                    found.extra.append(detail)
                    found.certain.update([detail] if _is_up_to(inquiry, plain, detail, option) else ())
    return found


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
