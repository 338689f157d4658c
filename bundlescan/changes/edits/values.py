"""Finds the edits of the kinds `constant` and `request`: values that were replaced, added or removed."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from bundlescan.changes.edits.clues import Clue, Inquiry
from bundlescan.changes.edits.deltas import Delta
from bundlescan.changes.edits.details import Detail, Key
from bundlescan.changes.edits.sides import Side
from bundlescan.changes.edits.sketches import atoms
from bundlescan.ir.terms import BinaryTerm, ChoiceTerm, Term, UnaryTerm, held
from bundlescan.modules.versioning import STAND_IN
from bundlescan.rulebook.book import MODELS

_PROSE = re.compile(r"[A-Za-z]{2}[,.:]? +\S+ +\S*[a-z]{2}")
_TEXT = re.compile(r'"(?:\\.|[^"\\])*"')
_LITERAL = re.compile(r'"[^"]*"|\b\d+|true|false')
_CONSTANT = re.compile(f"{_LITERAL.pattern}|null|undefined")
_SHORT_TEXT = _FEW = 8


def changed_values(inquiry: Inquiry, whole: Delta) -> Iterator[Clue]:
    delta = old_callers_part(inquiry, whole)
    taken: set[Detail] = set()
    for old, new in delta.replaced:
        taken |= {old, new}
        if not delta.is_small and _is_only_regrouped(delta, old, new):
            continue
        if old.place == "+" and (inquiry.rebuild.covers(delta) or _is_only_joined(delta)):
            continue
        if _is_only_the_version(inquiry, old, new):
            continue
        is_other = _is_set_anew(old, new) or _is_worked_on_anew(inquiry, delta, old, new)
        if old.is_literal and new.is_literal and not _is_borrowed(old, new):
            yield _replaced(inquiry, delta, old, new)
        elif is_other and is_sent_by_both(inquiry, delta, old, new):
            yield Clue("request", new.name, [old], [new])
        elif _trade_their_fallbacks(delta, old, new):
            yield Clue("constant", new.name, [old], [new])
    lost = {each.key[:2] for each in whole.removed}
    for detail in (*(each for each in delta.removed if each.key[:2] in lost), *delta.added):
        if detail not in taken and (clue := _on_one_side(inquiry, delta, detail)):
            taken.add(detail)
            yield clue
    if not inquiry.rebuild.covers(delta):
        yield from _other_comparisons(whole, taken)
        yield from _regrouped_matches(inquiry, whole)
        yield from _other_matches(inquiry, delta, taken)


def old_callers_part(inquiry: Inquiry, whole: Delta) -> Delta:
    has_values = any(each.kind not in ("call", "read", "test", "order") for each in (*whole.removed, *whole.added))
    return inquiry.for_old_callers(whole) if has_values else whole


def _is_only_the_version(inquiry: Inquiry, old: Detail, new: Detail) -> bool:
    """Each has its release's own version, be it with a `v` in one of them."""
    sides = (old, inquiry.old.code.version), (new, inquiry.new.code.version)
    was, now = (each.value.replace(version, STAND_IN).replace(f"v{STAND_IN}", STAND_IN) for each, version in sides)
    return was == now


def _trade_their_fallbacks(delta: Delta, old: Detail, new: Detail) -> bool:
    """Two uses of one option swapped their literals, so that the function has the same literals as before."""
    is_choice = type(old.term) is ChoiceTerm and type(new.term) is ChoiceTerm and new.kind in ("entry", "write")
    return (
        is_choice
        and all(each.kind != "arm" for each in delta.added)
        and _LITERAL.sub("", old.value) == _LITERAL.sub("", new.value)
    )


def _is_set_anew(old: Detail, new: Detail) -> bool:
    """A key became fixed or ceased to be, is left out in other cases, or has another literal among its values."""
    if new.kind not in ("entry", "write"):
        return False
    if old.is_literal != new.is_literal:
        return True
    before, after = ({*each.value.split(" | ")} for each in (old, new))
    return bool(before & after) and any(_CONSTANT.fullmatch(each) for each in before ^ after)


def _is_worked_on_anew(inquiry: Inquiry, delta: Delta, old: Detail, new: Detail) -> bool:
    """A value is wrapped in a call, a list or a text, as in `encodeURIComponent(id)`, or no longer is."""
    differing = (each for each in chain(delta.removed, delta.added) if each.piece in (delta.old, delta.new))
    own = [*islice(differing, _FEW + 1)]  # A table may have thousands.
    if new.kind not in ("entry", "write", "argument") or len(own) > _FEW:
        return False
    for bare, wrapped in (old.value, new.value), (new.value, old.value):
        if bare.startswith(".") and (wrapped == "[]" or wrapped.endswith(f'" + {bare}')):
            return True
    is_wrapped = old.value in new.value or new.value in old.value  # Else code may only have moved into a helper.
    calls = (each for each in own if each.kind == "call" and (each.target is None or is_wrapped))
    names = (f"{each.place}(" for each in calls if not inquiry.is_moved(each))
    return any((name in old.value) != (name in new.value) for name in names)


def is_sent_by_both(inquiry: Inquiry, delta: Delta, old: Detail, new: Detail) -> bool:
    return not inquiry.rebuild.covers(delta) and inquiry.is_sent(new, as_key=True) and inquiry.is_sent(old, as_key=True)


def _is_only_regrouped(delta: Delta, old: Detail, new: Detail) -> bool:
    """Among many changes, a case that went and one that came are no pair if either text stays in the function."""
    return old.value.startswith('"') and (old.value in delta.new_values or new.value in delta.old_values)


def _may_be_merged(delta: Delta, gone: Detail) -> bool:
    """Two cases that built alike objects became one, so the text is still in the function."""
    return gone.value.startswith('"') and any(gone.value in each.value for each in delta.whole.new_details)


def _is_only_joined(delta: Delta) -> bool:
    """A compiler turned `"a" + "b"` into `"ab"`."""
    before, after = (
        "".join(each.value[1:-1] for each in side if each.place == "+") for side in (delta.removed, delta.added)
    )
    return sorted(before) == sorted(after) and len(delta.removed) != len(delta.added)


def _is_only_split(delta: Delta, old: Detail, new: Detail) -> bool:
    """A part of a route went into a variable, or came out of one."""
    return old.place == "+" and any(
        len(text := one.value.strip('"/')) > 2 and any(text in each.value for each in others if each is not other)
        for one, other, others in ((old, new, delta.added), (new, old, delta.removed))
    )


def _is_borrowed(old: Detail, new: Detail) -> bool:
    """Both name a constant of the module. Its own statement tells of the change."""
    names = [getattr(held(each.term), "name", None) for each in (old, new)]
    return names[0] is not None and names[0] == names[1] and len(names[0]) > 3


def _replaced(inquiry: Inquiry, delta: Delta, old: Detail, new: Detail) -> Clue:
    is_prose = (holds_prose(old.value) or holds_prose(new.value)) and new.value.startswith('"')
    is_text = new.value.startswith('"') and (new.kind == "throw" or inquiry.rules.means("text", new.name))
    is_sent = not is_text and inquiry.is_sent(new) and inquiry.is_sent(old)
    is_text = is_text or (is_prose and not is_sent and not inquiry.rules.means("prompt", new.name))
    is_doubtful = is_prose or {old.value, new.value} == {"null", "undefined"} or _is_only_split(delta, old, new)
    is_certain = delta.is_in_place(old, new) and not is_doubtful
    name = new.row.name if new.row and new.name == "default" else new.name
    return Clue("request" if is_sent else "constant", name, [old], [new], is_certain, is_text)


def _on_one_side(inquiry: Inquiry, delta: Delta, detail: Detail) -> Clue | None:
    if detail.row and detail.kind == "entry" and detail.name == "default" and _has_the_row(delta, detail.row):
        return Clue("constant", detail.row.name, *_sides(inquiry, detail), inquiry.is_fixed(detail))
    left_its_row = detail.row and inquiry.old.owns(detail.piece) and _has_the_row(delta, detail.row)
    is_member = detail.kind in ("entry", "item") and bool(left_its_row or delta.stays(detail))
    if not (is_member or is_put_in(inquiry, detail)) or inquiry.rules.means("text", detail.name):
        return None
    if inquiry.has_left(delta, detail):
        return _moved_to_another_case(inquiry, delta, detail)
    is_new, is_fixed = inquiry.side_of(detail) is inquiry.new, inquiry.is_fixed(detail)
    is_a_setting = is_member and detail.kind == "entry" and detail.is_literal and not inquiry.rebuild.is_all
    if (
        inquiry.rebuild.covers(delta)
        and not is_a_setting
        and _is_anywhere(inquiry.old if is_new else inquiry.new, detail)
    ):
        return None
    tests = inquiry.tests_of_one_side(delta, detail)
    is_new_feature = opens_a_case(inquiry, detail, tests) or (
        not is_fixed and (detail.kind == "item" or detail.piece in delta.callers)
    )
    if is_new_feature or holds_prose(detail.value):
        return None
    old, new = _sides(inquiry, detail)
    is_certain = is_fixed and not tests and delta.is_small and (is_new or not _may_be_merged(delta, detail))
    is_listed = detail.kind == "argument" and _is_a_long_text(detail)
    is_sent = inquiry.is_sent(detail, as_key=True)
    if not (is_sent or is_listed or (is_member and is_fixed and not tests)):
        return None
    if not is_member and _is_set_otherwise(_rivals(delta, detail, is_new), detail):
        return None
    if is_sent:
        return Clue("request", detail.name, old, new, is_certain)
    is_certain &= not (_is_in_a_table(detail) or inquiry.is_internal(detail) or _is_a_new_option(detail))
    return Clue("constant", detail.name, old, new, is_certain)


def _is_a_new_option(detail: Detail) -> bool:
    """Its value is only the default of that option, whose own drift tells what the old release did."""
    return detail.fold.key_read(detail.term) in detail.fold.options


def _sides(inquiry: Inquiry, detail: Detail) -> tuple[list[Detail], list[Detail]]:
    return ([], [detail]) if inquiry.side_of(detail) is inquiry.new else ([detail], [])


def _has_the_row(delta: Delta, row: Detail) -> bool:
    """Whether both releases have this row of a table, such as `timeout` in `{ timeout: { default: 5 } }`."""
    return row not in delta.removed and row not in delta.added


def _moved_to_another_case(inquiry: Inquiry, delta: Delta, detail: Detail) -> Clue | None:
    """Another function added this text to a list of the request, such as its betas, under another condition."""
    if detail.kind != "argument" or not _is_a_long_text(detail) or inquiry.rebuild.covers(delta):
        return None
    others = inquiry.counterparts(detail) if inquiry.new.owns(detail.piece) else []
    if not others or any(inquiry.old.condition(each) == inquiry.new.condition(detail) for each in others):
        return None
    return Clue("request" if inquiry.is_sent(detail) else "constant", detail.name, others[:1], [detail])


def _is_a_long_text(detail: Detail) -> bool:
    return detail.value.startswith('"') and len(detail.value) > _SHORT_TEXT


def _other_matches(inquiry: Inquiry, delta: Delta, taken: set[Detail]) -> Iterator[Clue]:
    """`model.startsWith("o3")` is new or gone, or a pattern that is tested gave way to another."""
    if not delta.is_small:
        return
    gone, come = (
        [each for each in side if each not in taken and _is_a_match(inquiry, each) and not inquiry.is_moved(each)]
        for side in (delta.removed, delta.added)
    )
    if gone or (come and any(_is_a_match(inquiry, each) for each in delta.whole.old_details)):
        yield from (Clue("constant", each.name, [each], []) for each in gone)
        yield from (Clue("constant", each.name, [], [each]) for each in come)


def _is_a_match(inquiry: Inquiry, detail: Detail) -> bool:
    if detail.kind == "argument":
        return detail.is_literal and len(detail.value) > 3 and inquiry.rules.means("matcher", detail.name)
    is_in_a_constant = detail.kind in ("item", "variable") and len(detail.piece.top.body.functions) == 1
    return is_in_a_constant and detail.is_literal and detail.value[0] in '"/' and not _PROSE.search(detail.value)


def _is_anywhere(other: Side, detail: Detail) -> bool:
    """A compiler moves code about, so in rebuilt code only a word that the other release lacks is telling."""
    word = detail.name if detail.kind in ("entry", "write") and not detail.row else detail.value.strip('"')
    return other.mentions(word)


def _regrouped_matches(inquiry: Inquiry, delta: Delta) -> Iterator[Clue]:
    """`model.includes("haiku")` went from the test of one branch to that of another, and nothing else changed."""
    for old, new in delta.moved if not (delta.removed or delta.added) else ():
        if _is_a_match(inquiry, new) or (new.kind == "operand" and is_a_case(new.holder)):
            before, after = _selected_by(old, delta.old_details), _selected_by(new, delta.new_details)
            if before and after and before != after:
                yield Clue("constant", new.name, [old], [new])


def _selected_by(match: Detail, details: list[Detail]) -> set[Key]:
    """The literals in the branch that runs when a test holds."""
    literals = (each for each in details if each.is_literal and each.kind in ("entry", "write", "return", "arm"))
    tests = ((each, held(each.guard.test)) for each in literals if each.guard)
    return {
        each.key for each, test in tests if type(test) is not UnaryTerm and any(x is match.holder for x in atoms(test))
    }


def _other_comparisons(delta: Delta, taken: set[Detail]) -> Iterator[Clue]:
    """`size > 9` became `size >= 9`, or `code === 408 || code === 429` gained a member, and nothing else changed."""
    if any(each.kind not in ("operand", "test", "return") for each in (*delta.removed, *delta.added)):
        return
    olds, news = (
        [each for each in side if each.kind == "operand" and each not in taken] for side in (delta.removed, delta.added)
    )
    for old, new in zip(olds, news, strict=False):
        if old.value == new.value and old.place[:-1] == new.place[:-1] and {old.place[-1], new.place[-1]} == {"<", ">"}:
            yield Clue("constant", new.name, [old], [new])
    for details, others in (olds, delta.new_details), (news, delta.old_details):
        for detail in (each for each in details if each.is_literal and each.place.endswith("==")):
            if not (olds and news) and any(each.key[:2] == detail.key[:2] for each in others):
                yield Clue("constant", detail.name, *(([detail], []) if details is olds else ([], [detail])))


def _is_in_a_table(detail: Detail) -> bool:
    """One more row in a table of models is no change for those who use the others."""
    return (
        detail.kind != "item"
        and detail.piece.top.body.functions[0] in detail.piece.functions
        and detail.guard is None
        and len(detail.piece.functions) == 1
    )


def is_put_in(inquiry: Inquiry, detail: Detail) -> bool:
    """`body.store = true`, `...(store && { store })`, `headers.set("accept", type)` or `betas.add("files")`."""
    if detail.kind != "argument":
        return detail.kind == "write" or (detail.kind == "entry" and detail.is_spread)
    callee, _, rest = detail.place.partition(" ")
    key, _, position = rest.rpartition(" ")
    is_stored = (bool(key) and position == "1") or (detail.is_literal and callee in (".add", ".push"))
    return is_stored and callee.startswith(".") and inquiry.rules.means("store", callee[1:])


def _rivals(delta: Delta, detail: Detail, is_new: bool) -> list[Detail]:
    """A namesake that both releases have is no other spelling of a key that is spread in, or that is taken out."""
    if (detail.is_spread and not detail.is_literal) or detail.value == "undefined":
        return [*(delta.removed if is_new else delta.added), *(pair[not is_new] for pair in delta.moved)]
    return delta.whole.old_details if is_new else delta.whole.new_details


def _is_set_otherwise(others: list[Detail], detail: Detail) -> bool:
    """Whether the other side sets the same key or text in another way."""
    if detail.kind == "argument" and detail.place.endswith(" 0"):
        return any(each.value == detail.value for each in others)
    name = detail.name.lower()
    return any(each.name.lower() == name and each.kind in ("entry", "write", "argument") for each in others)


def holds_prose(sketch: str) -> bool:
    """Only its texts count: the sketch of a choice or a call has spaces too."""
    return any(map(_PROSE.search, _TEXT.findall(sketch)))


def is_wording(inquiry: Inquiry, detail: Detail) -> bool:
    return detail.value.startswith('"') and inquiry.rules.means("text", detail.name)


def opens_a_case(inquiry: Inquiry, detail: Detail, tests: list[Term]) -> bool:
    """A model that a new test names is no new kind of input: callers could name it all along."""
    cases = (each for each in tests if is_a_case(each) and type(each) is BinaryTerm)
    return any(inquiry.rules.topic_of(detail.fold.key_read(each.left) or "") != MODELS for each in cases)


def is_a_case(test: Term) -> bool:
    """`part.type === "video"` opens a branch for a kind of input that the other release does not know."""
    return type(test) is BinaryTerm and test.operator in ("===", "==") and type(held(test.right)) is str
