"""Promises and tasks. An async function runs to its end as soon as it is called."""

from collections.abc import Callable

from bundlescan.ir.terms import UNDEFINED
from bundlescan.rehearsal.machine import FunctionValue, Machine
from bundlescan.rehearsal.paths import DEAD_END, Escape, Jump, Outcome, attempt, value_of
from bundlescan.rehearsal.values import Alternatives, ListValue, Mark, Native, Object, Promise, Unknown, Value


def promised(machine: Machine, work: Callable[[], Outcome]) -> Promise:
    promise, outcome = Promise(), attempt(work)
    if isinstance(outcome, Jump) and (outcome.target or outcome is DEAD_END):
        raise Escape(outcome)
    failed = isinstance(outcome, Jump)
    promise.fields[Mark.STATE] = "failed" if failed else "done"
    promise.fields[Mark.RESULT] = outcome.value if isinstance(outcome, Jump) else outcome
    return promise


def settle(machine: Machine, promise: Object, state: str, result: Value) -> Value:
    if machine.paths.settled(promise.fields.get(Mark.STATE)) not in ("done", "failed"):
        machine.paths.write(promise, Mark.STATE, state)
        machine.paths.write(promise, Mark.RESULT, result)
        for callback in promise.items_at(Mark.WAITING):
            _run(machine, callback)
    return UNDEFINED


def is_pending(machine: Machine, value: Value) -> bool:
    while isinstance(value, Promise):
        if machine.paths.truth(value.fields.get(Mark.STATE)) is False:
            return True
        value = value.fields.get(Mark.RESULT)
    return False


def when_settled(machine: Machine, value: Value, callback: Callable[[], object]) -> None:
    if not is_pending(machine, value):
        callback()
        return
    while isinstance(value, Promise) and machine.paths.truth(value.fields.get(Mark.STATE)):
        value = value.fields.get(Mark.RESULT)
    assert isinstance(value, Promise)
    again = Native(lambda *_: when_settled(machine, value, callback))
    machine.paths.write(value, Mark.WAITING, ListValue((*value.items_at(Mark.WAITING), again)))


def awaited(machine: Machine, value: Value) -> Value:
    paths = machine.paths
    if type(value) is Alternatives:
        return value_of(paths.split(value, lambda each: awaited(machine, each))) if _may_wait(value) else value
    if type(value) is Object and type(machine.member(value, "then")) is FunctionValue:
        promise = Promise()
        machine.send(value, "then", *settlers(machine, promise))
        value = promise
    if not isinstance(value, Promise):
        return value
    while is_pending(machine, value) and next_task(machine):
        pass
    state, result = paths.settled(value.fields.get(Mark.STATE)), paths.settled(value.fields.get(Mark.RESULT))
    if state == "failed":
        raise Escape(Jump(None, result))
    return awaited(machine, result) if paths.truth(state) is not False else Unknown()


def _may_wait(value: Value) -> bool:
    return (
        _may_wait(value.then) or _may_wait(value.otherwise) if type(value) is Alternatives else type(value) is Promise
    )


def settlers(machine: Machine, promise: Object) -> tuple[Native, Native]:
    def settler(state: str) -> Native:
        return Native(lambda _, given: settle(machine, promise, state, given[0] if given else UNDEFINED))

    return settler("done"), settler("failed")


def schedule(machine: Machine, task: Value) -> None:
    machine.paths.write(machine.agenda, Mark.QUEUE, ListValue((*machine.agenda.items_at(Mark.QUEUE), task)))


def next_task(machine: Machine) -> bool:
    tasks = machine.agenda.items_at(Mark.QUEUE)
    if tasks:
        machine.spend(10)
        machine.paths.write(machine.agenda, Mark.QUEUE, ListValue(tasks[1:]))
        _run(machine, tasks[0])
    return bool(tasks)


def _run(machine: Machine, task: Value) -> None:
    """Nobody waits for a task, so what it throws is lost."""

    def run(each: Value) -> Outcome:
        return UNDEFINED if type(each) is Mark else promised(machine, lambda: machine.call(each, UNDEFINED, ()))

    value_of(machine.paths.split(task, run))
