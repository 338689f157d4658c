"""Event emitters and workflow engines from dependencies, which drive a loop that the package only describes."""

from collections.abc import Hashable

from bundlescan.ir.terms import UNDEFINED
from bundlescan.rehearsal.machine import FunctionValue, Machine
from bundlescan.rehearsal.members import present
from bundlescan.rehearsal.operators import negated
from bundlescan.rehearsal.paths import Jump, Outcome, value_of
from bundlescan.rehearsal.promises import schedule
from bundlescan.rehearsal.values import (
    Arguments,
    Cells,
    List,
    ListValue,
    Mark,
    Native,
    Object,
    Unknown,
    Value,
    argument,
    object_of,
)
from bundlescan.rulebook.fact_rules import Meaning

_EVENT_TYPE = Mark.STATE


def drive(machine: Machine, words: frozenset[Meaning], this: Value, arguments: Arguments) -> Value:
    """Does what a call of an engine does, or gives MISSING for any other call."""
    first, second = argument(arguments, 0), argument(arguments, 1)
    if "listens" in words and type(second) in (FunctionValue, Native):
        for event in first.items.values if type(first) is List else (first,):
            holder, key = _listeners(machine, this, event)
            machine.paths.write(holder, key, ListValue((*_listening(machine, holder, key), second)))
        return this
    if (
        "makes-event" in words
        and isinstance(this, Unknown)
        and type(first) is not FunctionValue
        and len(arguments) == 1
    ):
        event = object_of(data=first)
        event.fields[_EVENT_TYPE] = this
        return event
    if "emits" in words and type(first) is str:
        for listener in _listening(machine, *_listeners(machine, this, first)):
            machine.call(listener, this, arguments[1:])
        return Unknown(type="boolean")
    if "emits" in words:
        return _send(machine, first)
    if words & {"repeats-while", "repeats-until"} and type(second) is FunctionValue:
        value_of(_repeat(machine, first, second, "repeats-while" in words))
        return this
    if "bounces" in words and type(first) is FunctionValue:
        return _bounce(machine, first)
    return Mark.MISSING


def _bounce(machine: Machine, step: Value) -> Value:
    """A trampoline calls each function that the last one gave."""

    def go_on(each: Value) -> Value:
        is_step = type(each) is FunctionValue
        return _bounce(machine, machine.awaited(machine.call(each, UNDEFINED, ()))) if is_step else each

    return value_of(machine.paths.split(step, go_on))


def _listeners(machine: Machine, emitter: Value, event: Value) -> tuple[Cells, Hashable]:
    """An event's name belongs to one emitter. An object that stands for a type of event belongs to all."""
    return emitter if type(event) is str and isinstance(emitter, Cells) else machine.agenda, (Mark.LISTENERS, event)


def _listening(machine: Machine, holder: Cells, key: Hashable) -> list[Value]:
    listeners = holder.fields.get(key)
    return present(machine, listeners) if type(listeners) is ListValue else []


def _send(machine: Machine, event: Value) -> Value:
    """Each handler gets the workflow's context and the event, and may give the next event."""

    def deliver(one: Value) -> Value:
        if type(one) is Object and _EVENT_TYPE in one.fields:
            for handler in _listening(machine, *_listeners(machine, None, one.fields[_EVENT_TYPE])):
                schedule(machine, Native(lambda *_, handler=handler: handle(handler, one)))
        return UNDEFINED

    def handle(handler: Value, one: Value) -> Value:
        context = machine.agenda.fields.setdefault("context", Unknown(truth=True))
        return _send(machine, machine.awaited(machine.call(handler, UNDEFINED, (context, one))))

    return value_of(machine.paths.split(event, deliver))


def _repeat(machine: Machine, step: Value, test: FunctionValue, goes_on_if: bool) -> Outcome:
    """`workflow.dowhile(step, test)`: each gets what the step last gave."""
    paths, end = machine.paths, machine.paths.target()
    described = next((each for each in getattr(step, "holds", ()) if type(each) is Object), step)

    def passes() -> Outcome:
        data: Value = Unknown(truth=True)
        count = 0.0
        while True:
            calls = machine.tally.progress.calls
            function = described if type(described) is FunctionValue else machine.member(described, "execute")
            data = machine.awaited(machine.call(function, UNDEFINED, [object_of(inputData=data)]))
            count = machine.tally.summed(test.routine or machine.calls[-1].code, count + 1)
            result = machine.awaited(machine.call(test, UNDEFINED, [object_of(inputData=data, iterationCount=count)]))
            goes_on = result if goes_on_if else negated(machine, result)
            outcome = paths.branch(goes_on, lambda: UNDEFINED, lambda: Jump(end))
            if type(outcome) is Jump or machine.tally.progress.calls == calls:
                return outcome

    return paths.reach(end, passes)
