"""Finds the edits of the kind `option`: an old option is tested or passed on in another way."""

from collections.abc import Iterator

from bundlescan.changes.edits.clues import Clue, Inquiry
from bundlescan.changes.edits.deltas import Delta
from bundlescan.changes.edits.details import Detail
from bundlescan.changes.edits.folding import without_default
from bundlescan.changes.edits.outcomes import contrast
from bundlescan.ir.terms import UNDEFINED, SpreadTerm

_MOST_OPTIONS, _FEW_OTHERS = 12, 6
_OFF = (UNDEFINED, None, False, "")


def changed_options(inquiry: Inquiry, delta: Delta) -> Iterator[Clue]:
    for option in [*_suspects(inquiry, delta)][:_MOST_OPTIONS]:
        yield from _handling(inquiry, delta.whole, option)
    if not inquiry.rebuild.covers(delta):
        yield from _overruled(inquiry, delta)
        yield from _reordered(delta)
        yield from _used_anew(inquiry, delta)
        yield from _forced(inquiry, delta)
        yield from _no_longer_stored(inquiry, delta)


def _handling(inquiry: Inquiry, delta: Delta, option: str) -> Iterator[Clue]:
    old, new = ([each for each in side if _uses(each, option)] for side in (delta.removed, delta.added))
    if not _reads(delta.new_details, option):
        yield from () if _is_passed_on(inquiry, delta, option) else [Clue("option", option, old)]
        return
    before, after = _tests(delta.old_details, option), _tests(delta.new_details, option)
    if not (before or after) and _is_compared_anew(inquiry, delta, old, new):
        yield from [Clue("option", option, old, new, True)] if _differs_when_left_out(inquiry, delta, option) else ()
    if not (before and after) or (
        inquiry.rebuild.covers(delta) and not any(how.startswith("==") for how in before.keys() ^ after.keys())
    ):
        return
    old, new = old or [*before.values()], new or [*after.values()]
    if delta.is_small and _differs_when_left_out(inquiry, delta, option):
        others = [each for each in (*delta.removed, *delta.added) if not _uses(each, option)]
        # Where the option is tested as before, another change in one of its branches may be all there is.
        is_clear = len(others) <= (0 if before.keys() == after.keys() else _FEW_OTHERS)
        yield Clue("option", option, old, new, is_clear and not inquiry.rebuild.covers(delta))
    elif before.keys() - after.keys() and after.keys() - before.keys() and not inquiry.rebuild.covers(delta):
        yield Clue("option", option, old, new)


def _is_compared_anew(inquiry: Inquiry, delta: Delta, old: list[Detail], new: list[Detail]) -> bool:
    """`mode !== "loose"` became `mode === "strict"`, and nothing else changed."""
    is_all = len(old) + len(new) == len(delta.removed) + len(delta.added) and not inquiry.rebuild.covers(delta)
    return is_all and bool(old and new) and all(each.kind == "operand" and each.is_literal for each in (*old, *new))


def _differs_when_left_out(inquiry: Inquiry, delta: Delta, option: str) -> bool:
    before, after = inquiry.old.left_out(delta.old.top, option), inquiry.new.left_out(delta.new.top, option)
    outcome = contrast(inquiry, [delta], option, {option: before}, {option: after})
    return bool(outcome.replaced or outcome.stranded)


def _reordered(delta: Delta) -> Iterator[Clue]:
    """`o.size ?? o.length` against `o.length ?? o.size`."""
    before, after = (
        [each for each in side if each.kind == "arm" and not each.is_literal] for side in (delta.removed, delta.added)
    )
    for old in before:
        for new in after:
            if (
                old.name != new.name
                and new.name in old.fold.keys_in(old.term)
                and old.name in new.fold.keys_in(new.term)
            ):
                yield Clue("option", old.name, [old], [new])


def _used_anew(inquiry: Inquiry, delta: Delta) -> Iterator[Clue]:
    """An option that has had a default all along now bears on one more function, even for callers who never set it."""
    for read in (each for each in delta.added if each.kind == "read" and each.piece is delta.new):
        is_on = inquiry.old.left_out(delta.old.top, read.name) not in _OFF
        is_new = is_on and read.place.encode() not in delta.old.text and not inquiry.is_moved(read)
        if is_new and is_option(inquiry, read):
            yield Clue("option", read.name, [], [each for each in delta.added if _uses(each, read.name)])


def _forced(inquiry: Inquiry, delta: Delta) -> Iterator[Clue]:
    """`options.stream = true` is new, be it on the caller's object or on a copy."""
    for write in (each for each in delta.added if each.kind == "write" and each.is_literal and each.piece is delta.new):
        target = without_default(write.holder)
        spread = [each.source for each in getattr(target, "entries", ()) if type(each) is SpreadTerm]
        names = (write.fold.key_read(without_default(each)) or "" for each in (target, *spread))
        is_options = any(inquiry.rules.means("options", name) for name in names)
        if is_options and not inquiry.is_moved(write) and not inquiry.tests_of_one_side(delta, write):
            yield Clue("option", write.name, [], [write])


def _no_longer_stored(inquiry: Inquiry, delta: Delta) -> Iterator[Clue]:
    """`this.size = fields.size` is gone, though the class still declares the field and uses it."""
    for write in (each for each in delta.removed if each.kind == "write" and not inquiry.is_moved(each)):
        if write.fold.key_read(write.term) != write.place or write.place.encode() not in delta.new.text:
            continue
        is_set = any(each.name == write.name and each.value != "undefined" for each in delta.whole.new_details)
        if not is_set and f"this.{write.place}".encode() in delta.new.top.text:
            yield Clue("option", write.name, [write])


def _suspects(inquiry: Inquiry, delta: Delta) -> dict[str, None]:
    """The old options whose tests differ, or that decide whether other code runs than before."""
    names = {each.name for each in (*delta.removed, *delta.added) if each.kind in ("test", "read")}
    for detail in (each for pair in delta.moved for each in pair):
        if detail.guard:
            names |= detail.fold.keys_in(detail.guard.test, 4)
    called = {each.place.lstrip(".") for each in delta.old_details if each.kind == "call"} if names else set()
    return {
        each.name: None
        for each in delta.old_details
        if each.kind == "read" and each.name in names and each.place not in called and is_option(inquiry, each)
    }


def is_option(inquiry: Inquiry, read: Detail) -> bool:
    return inquiry.side_of(read).is_option(read.piece, read.term)


def _uses(detail: Detail, option: str) -> bool:
    return detail.name == option or detail.fold.key_read(detail.term) == option


def _reads(details: list[Detail], option: str) -> list[Detail]:
    return [each for each in details if each.kind == "read" and each.name == option]


def _is_passed_on(inquiry: Inquiry, delta: Delta, option: str) -> bool:
    """The function no longer reads it. Another may."""
    if inquiry.rebuild.covers(delta) or delta.is_rewritten:
        return inquiry.new.mentions(option)
    reads = _reads(delta.removed, option)
    keys = {each for each in delta.new_details if each.kind == "entry" and each.name == option and each.is_literal}
    keys -= {*delta.added}  # What is left are the defaults that it no longer reads.
    return not reads or any(map(inquiry.is_moved, reads)) or delta.new.text.count(option.encode()) > len(keys)


def _tests(details: list[Detail], option: str) -> dict[str, Detail]:
    return {each.value: each for each in details if each.kind == "test" and each.name == option}


def _overruled(inquiry: Inquiry, delta: Delta) -> Iterator[Clue]:
    """`{ size: 5, ...options }` against `{ ...options, size: 5 }`, and `size: options.size` against `size: 5`."""
    differing = (*delta.removed, *delta.added)
    if (
        delta.removed
        and delta.added
        and all(each.kind == "order" and each.place.startswith("...") for each in differing)
    ):
        yield Clue("option", delta.added[0].name.lstrip("."), delta.removed[:1], delta.added[:1])
    for old, new in delta.replaced:
        if old.kind == "order" and old.term is not UNDEFINED:
            yield Clue("option", old.name, [old], [new], is_redirected=new.value == "after")
        elif old.kind in ("entry", "write", "argument") and not old.is_literal:
            option = old.fold.key_read(without_default(old.term))
            if not (option and _reads(delta.new_details, option) and is_option(inquiry, old)):
                continue
            is_another = is_option(inquiry, new) and _reads(
                delta.old_details, new.fold.key_read(without_default(new.term)) or ""
            )
            is_overruled = new.is_literal or (is_another and option not in new.fold.keys_in(new.term))
            if is_overruled:
                yield Clue("option", option, [old], [new])
