"""The methods that a callback calls on what it is given, as `(tx) => tx.query()` does."""

from collections.abc import Iterator
from functools import cache

from bundlescan.analyses.uses.acts import deeds_in
from bundlescan.evaluate.choices import outcomes
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.functions import Closure, calls_in
from bundlescan.evaluate.objects import Fields, Merged
from bundlescan.evaluate.values import EACH, Given, Member, Opaque, Value, core, parts, roots_of
from bundlescan.ir.terms import CallTerm, held

DEEPEST_CALLBACK = 3
type MethodCall = tuple[tuple[str, ...], Frame, int]
"""The keys that lead from an argument to the method, with the function and the offset of the call."""


class Callbacks:
    def __init__(self) -> None:
        self.methods_called = cache(self._methods_called)

    def _methods_called(self, start: Frame, depth: int = 0) -> list[MethodCall]:
        """Also in the code's own functions that it hands its arguments to."""
        found: list[MethodCall] = []
        for frame, act, _ in deeds_in(start):
            if act.kind != "call" or type(term := held(act.term)) is not CallTerm:
                continue
            frame.budget.renew()
            found += [(path, frame, act.offset) for path in _paths(frame.evaluate(term.callee), start) if path]
            for made in calls_in(frame.evaluate(act.term)) if depth < DEEPEST_CALLBACK else ():
                if start.arguments in roots_of(made.arguments):
                    found += self.methods_called(made.callee()[0], depth + 1)
        return [*{each[0]: each for each in reversed(found)}.values()]


def _paths(value: Value, start: Frame, depth: int = 0) -> Iterator[tuple[str, ...]]:
    for each in outcomes(value) if depth < 2 * DEEPEST_CALLBACK else ():
        if type(each) is Given and each.root is start.arguments:
            yield tuple(key for key in each.path if type(key) is str and key != EACH)
        elif isinstance(each, Opaque | Member):
            key = each.method if isinstance(each, Opaque) else each.key
            yield from ((*path, key) if type(key) is str else path for path in _paths(each.target, start, depth + 1))


def callbacks_among(arguments: Value) -> list[Closure]:
    """Also those in objects of options, two levels down."""
    found = [*parts(arguments)]
    for _ in range(2):
        found += [part for each in found for x in outcomes(each) if isinstance(x, Fields | Merged) for part in parts(x)]
    return [*dict.fromkeys(inner for each in found for x in outcomes(each) if type(inner := core(x)) is Closure)]
