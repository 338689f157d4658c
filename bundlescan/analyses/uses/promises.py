"""Finds the promises that are used without `await`. Evaluation takes a promise for its value, but it has no options."""

import re
from collections.abc import Iterator

from bundlescan.evaluate.choices import outcomes
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.functions import Closure
from bundlescan.evaluate.values import core, name_of
from bundlescan.ir.terms import ArrayTerm, CallTerm, ChoiceTerm, MemberTerm, Slot, Term, held

_ASYNC = re.compile(rb"\s*(?:\w+\s+)*async\b")
_DEEPEST = 4


def is_left_pending(frame: Frame, slot: Slot) -> bool:
    """Whether a slot is a call that gives a promise, which its statement neither waits for nor returns."""
    if type(slot.term) is not CallTerm or not _gives_promise(frame, slot.term, _DEEPEST):
        return False
    for function in frame.body.functions:
        chained = (call.callee for act in function.acts if type(call := held(act.term)) is CallTerm)
        settled = [each.target for each in chained if type(each) is MemberTerm and each.key == "then"]
        if any(slot in _promises_in(term) for term in (*function.awaited, function.result, *settled)):
            return False
    return True


def _gives_promise(frame: Frame, call: CallTerm, depth: int) -> bool:
    if type(call.callee) is MemberTerm and call.callee.key in ("then", "catch"):
        return True
    callee = frame.evaluate(call.callee)
    closures = [each for each in map(core, outcomes(callee)) if type(each) is Closure]
    return name_of(callee).startswith("Promise.") or any(_returns_promise(each, depth) for each in closures)


def _returns_promise(closure: Closure, depth: int) -> bool:
    if _ASYNC.match(closure.outer.unit.text, closure.function.offset):
        return True
    calls = (slot.term for slot in _promises_in(closure.function.result) if type(slot.term) is CallTerm)
    return depth > 0 and any(_gives_promise(closure.frame(None), call, depth - 1) for call in calls)


def _promises_in(term: Term) -> Iterator[Slot]:
    """The slots that waiting for a term waits for, as `Promise.all([a, b.catch(log)])` does for `a` and `b`."""
    waiting, seen = [term], set()
    for each in waiting:
        if type(each) is Slot and each not in seen:
            seen.add(each)
            waiting.append(each.term)
            yield each
        elif type(each) is ChoiceTerm:
            waiting += each.then, each.otherwise
        elif type(each) is CallTerm and type(callee := each.callee) is MemberTerm:
            if callee.key in ("catch", "finally"):
                waiting.append(callee.target)
            elif callee.key == "all" and each.arguments and type(listed := held(each.arguments[0])) is ArrayTerm:
                waiting += listed.items
