"""Finds where an old function refuses more than it did: with an error, a stricter schema or a limit."""

from collections.abc import Iterator

from bundlescan.changes.edits.bindings import Outside
from bundlescan.changes.edits.clues import Clue, Inquiry
from bundlescan.changes.edits.deltas import Delta
from bundlescan.changes.edits.details import Detail
from bundlescan.changes.edits.values import is_a_case
from bundlescan.ir.functions import guards
from bundlescan.ir.terms import CAUGHT, CallTerm, GlobalTerm, MemberTerm, NewTerm, SchemaTerm, held

_SMALLEST_LIMIT = 16
"""A smaller number is mostly an index or a count of parts."""
_LONGEST_CHAIN = 12


def new_checks(inquiry: Inquiry, whole: Delta) -> Iterator[Clue]:
    errors = [*_new_errors(inquiry, whole)]
    yield from errors
    if not inquiry.rebuild.covers(whole):
        yield from _tightened_schemas(inquiry, whole)
        yield from () if errors else _other_limits(inquiry, whole)
        yield from _no_longer_caught(whole)


def _tightened_schemas(inquiry: Inquiry, delta: Delta) -> Iterator[Clue]:
    """`z.string().optional()` lost its `optional`, or gained a `max`."""
    means = inquiry.rules.means
    for old, new in delta.replaced:
        if (
            new.kind in ("entry", "variable", "return")
            and (was := _schema_methods(old))
            and (now := _schema_methods(new))
        ):
            lost = sum(means("loosens", each) for each in was) > sum(means("loosens", each) for each in now)
            if lost or any(means("tightens", each) for each in now - was):
                yield Clue("check", new.name, [old], [new])


def _schema_methods(detail: Detail) -> set[str]:
    """Those in a chain of calls that starts at a dependency's module. Empty for any other value."""
    term, methods = held(detail.term), set()
    for _ in range(_LONGEST_CHAIN):
        call = held(term.call) if type(term) is SchemaTerm else term
        if type(call) is not CallTerm or type(method := held(call.callee)) is not MemberTerm:
            break
        term = held(method.target)
        methods.add(str(method.key))
    file = detail.piece.top.file
    root = term.target if type(term) is MemberTerm else term  # `import_zod.z`
    is_imported = type(root := held(root)) is GlobalTerm and (root.name in file.imports or root.name in file.writers)
    return methods if is_imported and type(detail.fold.bindings.meaning(file, term)) is Outside else set()


def _other_limits(inquiry: Inquiry, whole: Delta) -> Iterator[Clue]:
    """`if (text.length > 1000) return` or `AbortSignal.timeout(30000)` is new or gone."""
    if not whole.is_small or not any(_is_a_limit(inquiry, each) for each in (*whole.removed, *whole.added)):
        return
    delta = inquiry.for_old_callers(whole)
    gone, come = (
        [each for each in side if _is_a_limit(inquiry, each) and each.piece in (delta.old, delta.new)]
        for side in (delta.removed, delta.added)
    )
    written = {each.key for each in (*whole.removed, *whole.added)}  # and not the default of a new option
    for each in (*gone, *come) if not (gone and come) else ():
        if (
            each.key in written
            and not inquiry.is_moved(each)
            and not any(map(is_a_case, inquiry.tests_of_one_side(delta, each)))
        ):
            yield Clue("constant", each.name, gone and [each], come and [each])


def _is_a_limit(inquiry: Inquiry, detail: Detail) -> bool:
    if not detail.is_literal or not detail.value.isdigit() or int(detail.value) < _SMALLEST_LIMIT:
        return False
    if detail.kind == "argument":
        return inquiry.rules.means("timer", detail.place)
    return detail.kind == "operand" and detail.place.endswith(("<", ">"))


def _no_longer_caught(delta: Delta) -> Iterator[Clue]:
    """An old `catch` that swallowed the error now throws."""
    throws = [each for each in delta.added if each.kind == "throw" and each.piece is delta.new and _is_in_a_catch(each)]
    handling = [each for each in delta.whole.old_details if _is_in_a_catch(each)] if throws else []
    if handling and all(each.kind != "throw" for each in handling):
        yield Clue("check", "", [], throws[:1])


def _is_in_a_catch(detail: Detail) -> bool:
    return any(guard.test is CAUGHT for guard in guards(detail.guard))


def _new_errors(inquiry: Inquiry, whole: Delta) -> Iterator[Clue]:
    if len(_errors(inquiry, whole.added)) <= len(_errors(inquiry, whole.removed)):
        return
    delta = inquiry.for_old_callers(whole, only_options=True)
    for error in _errors(inquiry, delta.added):
        tests = inquiry.tests_of_one_side(delta, error)
        if inquiry.rebuild.covers(delta) and not _has_a_new_text(inquiry, delta, error):
            continue
        if (
            (tests or (delta.is_small and error.guard))
            and (error.piece is delta.new or _is_a_new_refusal(inquiry, delta, error))
            and not _is_in_a_catch(error)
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
