"""The calls of a package's own helpers that read one option, and fall back for it."""

from bundlescan.evaluate.frames import Unread
from bundlescan.evaluate.functions import Call
from bundlescan.evaluate.things import Items
from bundlescan.evaluate.values import (
    Value,
)
from bundlescan.ir.terms import FilledTerm, held


def looked_up(call: Call) -> Value:
    """What a short helper gives, as in `get(options, "timeout", 5000)` or `firstGiven(options.size, 5)`. Else None."""
    closure, function = call.closure, call.closure.function
    if len(function.calls) > 3 or type(call.arguments) is not Items:
        return None
    if "find" in function.keys and len(function.keys) == 1:
        return call.opened()
    if type(held(function.result)) is FilledTerm and not function.calls and not closure.envs:
        return _run_on_its_arguments(call)
    if not function.candidates or not any(type(x) is Unread and type(x.term) is str for x in call.arguments.items):
        return None
    if "split" in function.keys and not closure.envs:  # The steps of a dotted path are known only to this call.
        return _run_on_its_arguments(call)
    return call.opened()


def _run_on_its_arguments(call: Call) -> Value:
    function = call.closure.function
    return call.closure.outer.enter(function, call.arguments, call.this).evaluate(function.result)
