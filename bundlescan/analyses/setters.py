"""The default of a builder's method or a setter: what the field or variable that it sets holds until it is called."""

from collections.abc import Iterator
from typing import TypeGuard

from bundlescan.evaluate.budget import Budget
from bundlescan.evaluate.changing import Changing
from bundlescan.evaluate.choices import Choice, outcomes
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.functions import Instance
from bundlescan.evaluate.operators import Unary
from bundlescan.evaluate.things import Getter
from bundlescan.evaluate.values import UNKNOWN, Given, Symbolic, Value, carried, keys, member, opened, truth
from bundlescan.ir.functions import written_field
from bundlescan.ir.terms import UNDEFINED, Constant, GlobalTerm, Term, WithTerm, held

MOST_ACTS = 6
"""A function that does more is no setter."""


def until_set(frame: Frame) -> Constant:
    """Undefined unless the function only stores its one argument, in a place that holds something before."""
    function = frame.function
    if len(function.parameters) != 1 or len(function.acts) > MOST_ACTS:
        return UNDEFINED
    stores = [act for act in function.acts if act.kind == "write" or function.assigns_outside(act)]
    if len(stores) != 1:
        return UNDEFINED
    field, name = written_field(stores[0]), stores[0].name
    if carried(frame.evaluate(field.value)) != (member(frame.arguments, 0.0),):
        return UNDEFINED
    before: list[Value] = []
    if name == "this" and type(frame.this) is Instance and type(field.key) is str:
        before = [_before(frame.this, stores[0].term), *_fallbacks(frame.this, field.key)]
    elif stores[0].kind == "assign":
        before = [frame.evaluate(stores[0].variable)]
    elif type(write := held(stores[0].term)) is WithTerm and name != "this":
        before = [_before(frame.evaluate(write.target), write)]
    firsts = (each.first if type(each) is Changing else each for each in before)
    first = next((each for each in firsts if each not in (None, UNDEFINED)), UNDEFINED)
    return first if _is_worth_stating(first) else UNDEFINED


def _before(target: Value, write: Term) -> Value:
    """What the field in `this.state.size = size` holds."""
    write = held(write)
    while type(write) is WithTerm:
        target = target.first if type(target) is Changing else target
        target, write = member(target, write.key) if type(write.key) is str else UNKNOWN, write.value
    return target


def settings_table(frame: Frame) -> Value:
    """The module's object that `set(key, value)` writes to. None for any other function."""
    function = frame.function
    stores = [act for act in function.acts if act.kind == "write"] if len(function.parameters) == 2 else []
    write = held(stores[0].term) if len(stores) == 1 and len(function.acts) <= MOST_ACTS else None
    if type(write) is not WithTerm or type(held(write.target)) is not GlobalTerm:
        return None
    is_keyed = [frame.evaluate(write.key), frame.evaluate(write.value)] == [
        member(frame.arguments, x) for x in (0.0, 1.0)
    ]
    return opened(frame.evaluate(write.target)) if is_keyed else None


def accessor_defaults(this: Instance, budget: Budget) -> Iterator[tuple[str, Value]]:
    """What each getter that has a setter gives, where that is either an option or one constant."""
    prototype = this.kind.prototype
    for name in [key[4:] for key in keys(prototype) if type(key) is str and key.startswith("set ")]:
        is_state = name in this.kind.frame.body.reassigned
        if name[0].isalpha() and type(prototype.raw(name)) is Getter and not is_state:
            budget.renew()
            own = {each for each in outcomes(member(this, name)) if type(each) is not Given}
            if len(own) == 1 and _is_worth_stating(value := own.pop()):
                yield name, value


def _is_worth_stating(value: Value) -> TypeGuard[Constant]:
    """A field that starts as 0, "" or null is more often state than a setting."""
    return not isinstance(value, Symbolic) and bool(truth(value) or value is False)


def _fallbacks(this: Instance, key: str) -> Iterator[Value]:
    """As in `build() { return this.size ?? 5 }`."""
    for frame in (method.frame(this.kind) for _, method in this.kind.methods if key in method.function.keys):
        for value in (frame.evaluate(candidate.term) for candidate in frame.function.candidates):
            if type(value) is not Choice:
                continue
            tested: Value = value.test
            while type(tested) is Unary:
                tested = tested.operand
            if type(tested) is Changing and tested.variable == key:
                yield from (arm for arm in value.arms if type(arm) is not Changing)
