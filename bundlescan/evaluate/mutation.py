"""What the methods that change a list, a set or a map make of it."""

from collections.abc import Sequence

from bundlescan.evaluate.builtins import New
from bundlescan.evaluate.things import Items, listed
from bundlescan.evaluate.values import UNKNOWN, Opaque, Value, member, name_of, opened
from bundlescan.ir.terms import UNDEFINED


def changed(before: Value, method: str, arguments: Items) -> Value | None:
    """None for any other kind of object. What is not modelled is left as a call, so no earlier value is stated."""
    before, passed = opened(before), arguments.parts()
    if type(before) is Items:
        items = _list_after(before.parts(), method, passed) if before.rest is None and arguments.rest is None else None
        return Opaque(before, method, arguments) if items is None else listed(items)
    if type(before) is not New or name_of(before.target) not in ("Set", "Map"):
        return None
    given = opened(member(before.arguments, 0.0))
    if given is UNDEFINED and method == "set" and passed and type(passed[0]) is str:
        given = listed([])
    if type(given) is not Items or given.rest is not None:
        return before  # One that starts empty is a store, and nothing is stated about it.
    if method not in ("add", "set", "delete") or not passed:
        return UNKNOWN
    is_set = name_of(before.target) == "Set"
    kept = [each for each in given.parts() if (each if is_set else member(each, 0.0)) != passed[0]]
    added = [] if method == "delete" else [passed[0] if is_set else arguments]
    return New(before.target, None, listed([listed([*kept, *added])]))


def _list_after(items: Sequence[Value], method: str, passed: Sequence[Value]) -> Sequence[Value] | None:
    match method, passed:
        case "push", _:
            return [*items, *passed]
        case "unshift", _:
            return [*passed, *items]
        case "pop", _:
            return items[:-1]
        case "shift", _:
            return items[1:]
        case "reverse", _:
            return items[::-1]
        case "splice", [float(start), float(count), *added] if {start, count} <= {*range(len(items) + 1)}:
            return [*items[: int(start)], *added, *items[int(start + count) :]]
    return None
