"""Finds the edits of the kind `option`: an old option is tested or passed on in another way."""

from collections.abc import Iterator

from bundlescan.changes.edits.clues import Clue, Inquiry
from bundlescan.changes.edits.deltas import Delta
from bundlescan.changes.edits.details import Detail
from bundlescan.changes.edits.outcomes import contrast
from bundlescan.ir.terms import UNDEFINED, ArgumentsTerm, ChoiceTerm, MemberTerm, Term, ThisTerm, held

_MOST_OPTIONS = 12


def changed_options(inquiry: Inquiry, delta: Delta) -> Iterator[Clue]:
    for option in [*_suspects(inquiry, delta)][:_MOST_OPTIONS]:
        old, new = ([each for each in side if _uses(inquiry, each, option)] for side in (delta.removed, delta.added))
        if not _reads(delta.new_details, option):
            if not _is_passed_on(inquiry, delta, option):
                yield Clue("option", option, old)
            continue
        before, after = ({option: side.left_out(option)} for side in (inquiry.old, inquiry.new))
        outcome = contrast(inquiry, [delta], option, before, after)
        is_optional = bool(_tests(delta.old_details, option) and _tests(delta.new_details, option))
        if is_optional and (outcome.replaced or outcome.stranded):
            old = old or [each for each in delta.old_details if each.kind == "test" and each.name == option]
            new = new or [each for each in delta.new_details if each.kind == "test" and each.name == option]
            yield Clue("option", option, old, new, is_certain=not (delta.is_rewritten or inquiry.pairing.is_rebuilt))
        elif not inquiry.pairing.is_rebuilt and _tests(delta.old_details, option) - _tests(delta.new_details, option):
            yield Clue("option", option, old, new or _reads(delta.new_details, option))
    yield from _overruled(inquiry, delta)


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
    """Whether a key is read from what the caller gave, and is no part of the data that passes through."""
    side, piece = inquiry.side_of(read), read.piece
    fold, term = side.fold(piece.top), held(read.term)
    if type(term) is not MemberTerm or term.key == "length":
        return False
    holder = _without_default(term.target)
    root = held(fold.root(term))
    if inquiry.rules.means("options", fold.key_read(holder) or ""):
        return True
    if type(root) is ThisTerm:
        return type(holder) is not MemberTerm and side.has_default_in(piece.top, read.name)
    is_top_key = type(root) is ArgumentsTerm and type(holder) is MemberTerm and type(holder.key) is float
    if (
        not is_top_key
        or type(holder) is not MemberTerm
        or fold.function_given(holder.target) not in piece.functions[:2]
    ):
        return False
    is_destructured = not fold.key_read(holder)
    is_public = piece.top in side.public_names and len(piece.path) <= 2
    return read.name in side.defaults or (is_public and (is_destructured or len(fold.key_read(holder) or "") <= 2))


def _without_default(term: Term) -> Term:
    term = held(term)
    for _ in range(3):
        if type(term) is ChoiceTerm:
            term = held(term.otherwise if type(held(term.otherwise)) in (MemberTerm, ChoiceTerm) else term.then)
    return term


def _uses(inquiry: Inquiry, detail: Detail, option: str) -> bool:
    return detail.name == option or detail.fold.key_read(detail.term) == option


def _reads(details: list[Detail], option: str) -> list[Detail]:
    return [each for each in details if each.kind == "read" and each.name == option]


def _is_passed_on(inquiry: Inquiry, delta: Delta, option: str) -> bool:
    """The function no longer reads it. Another may."""
    if inquiry.pairing.is_rebuilt or delta.is_rewritten:
        return any(option.encode() in file.source for file in inquiry.new.code.files.values())
    reads = _reads(delta.removed, option)
    return not reads or any(map(inquiry.is_moved, reads)) or option.encode() in delta.new.text


def _tests(details: list[Detail], option: str) -> set[str]:
    return {each.value for each in details if each.kind == "test" and each.name == option}


def _overruled(inquiry: Inquiry, delta: Delta) -> Iterator[Clue]:
    """`{ size: 5, ...options }` against `{ ...options, size: 5 }`, and `size: options.size` against `size: 5`."""
    for old, new in delta.replaced:
        if old.kind == "order" and old.term is not UNDEFINED:
            yield Clue("option", old.name, [old], [new])
        elif old.kind in ("entry", "write", "argument") and new.is_literal and not old.is_literal:
            option = old.fold.key_read(_without_default(old.term))
            if option and _reads(delta.new_details, option) and is_option(inquiry, old):
                yield Clue("option", option, [old], [new])
