"""Standard methods whose result says something even where their target is not known."""

from collections.abc import Callable

from bundlescan.evaluate.builtins.outside import Builtin, Keys
from bundlescan.evaluate.functions import Closure
from bundlescan.evaluate.objects import Merged
from bundlescan.evaluate.operators import unary
from bundlescan.evaluate.things import LONGEST_UNROLLED, Items, listed
from bundlescan.evaluate.values import EACH, UNKNOWN, Given, Value, member, opened
from bundlescan.ir.terms import UNDEFINED
from bundlescan.modules.versioning import is_hidden


def _split(text: Value, arguments: Items) -> Value:
    separator, *others = arguments.parts() or [UNDEFINED]
    is_known = type(text) is str and type(separator) is str and separator and not others and not is_hidden(text)
    return listed(str(text).split(str(separator))) if is_known else None


def _has_own(target: Value, arguments: Items) -> Value:
    return None if type(target) is Builtin else unary("not", unary("undefined", member(target, member(arguments, 0.0))))


def _reduce(target: Value, arguments: Items) -> Value:
    """Runs the function on the real items, since it may write under a key that it is given. Else it may be a merge."""
    function, result = member(arguments, 0.0), member(arguments, 1.0)
    if type(function) is not Closure or function.envs or result is UNDEFINED:
        return None

    def step(*passed: Value) -> Value:
        return function.outer.enter(function.function, listed(passed), UNKNOWN).evaluate(function.function.result)

    items = target.listing() if type(target := opened(target)) is Keys else target
    if type(items) is Items and items.rest is None and 0 < len(items.items) <= LONGEST_UNROLLED:
        for index, item in enumerate(items.parts()):
            result = step(result, item, float(index))
        return result
    so_far, item = Given(), Given()
    merged = opened(step(so_far, item))
    layers = [layer for layer in merged.layers if layer in (so_far, item)] if type(merged) is Merged else []
    return Merged((result, member(target, EACH))) if layers == [so_far, item] else None


ANY_TARGET: dict[str, Callable[[Value, Items], Value]] = {
    "split": _split,
    "hasOwnProperty": _has_own,
    "reduce": _reduce,
}
"""Each gives None to leave the call as it is."""
