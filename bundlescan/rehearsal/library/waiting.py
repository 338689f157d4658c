"""Promises and timers."""

from collections.abc import Callable

from bundlescan.ir.terms import UNDEFINED
from bundlescan.rehearsal.iteration import without_gaps
from bundlescan.rehearsal.library.lists import mapped
from bundlescan.rehearsal.machine import Builtins, Machine
from bundlescan.rehearsal.members import items_of, present
from bundlescan.rehearsal.paths import Jump, Outcome
from bundlescan.rehearsal.promises import is_pending, promised, schedule, settle, settlers, when_settled
from bundlescan.rehearsal.values import (
    Arguments,
    Mark,
    Native,
    Promise,
    Unknown,
    Value,
    argument,
    is_nullish,
    object_of,
)

BUILTINS = Builtins()
LONGEST_WAIT = 200
"""Milliseconds. A later timer is a timeout, which does not run out."""


@BUILTINS.named("", "Promise")
def _promise(machine: Machine, this: Value, arguments: Arguments) -> Value:
    promise = Promise()
    promised(machine, lambda: machine.call(argument(arguments, 0), UNDEFINED, settlers(machine, promise)))
    return promise


@BUILTINS.named("Promise", "withResolvers")
def _with_resolvers(machine: Machine, this: Value, arguments: Arguments) -> Value:
    resolve, reject = settlers(machine, promise := Promise())
    return object_of(promise=promise, resolve=resolve, reject=reject)


@BUILTINS.named("Promise", "resolve")
def _resolve(machine: Machine, this: Value, arguments: Arguments) -> Value:
    return promised(machine, lambda: argument(arguments, 0))


@BUILTINS.named("Promise", "reject")
def _reject(machine: Machine, this: Value, arguments: Arguments) -> Value:
    return promised(machine, lambda: Jump(None, argument(arguments, 0)))


@BUILTINS.named("Promise", "all")
def _all(machine: Machine, this: Value, arguments: Arguments) -> Value:
    return promised(machine, lambda: mapped(machine, argument(arguments, 0), lambda each, _: machine.awaited(each)))


@BUILTINS.named("Promise", "allSettled")
def _all_settled(machine: Machine, this: Value, arguments: Arguments) -> Value:
    def result(each: Value, _: float) -> Value:
        return object_of(status="fulfilled", value=machine.awaited(each))

    return promised(machine, lambda: mapped(machine, argument(arguments, 0), result))


@BUILTINS.named("Promise", "race", "any")
def _race(machine: Machine, this: Value, arguments: Arguments) -> Value:
    runners = [without_gaps(machine, each) for each in present(machine, items_of(machine, argument(arguments, 0)))]
    first = next((each for each in runners if not is_pending(machine, each)), argument(runners, 0))
    return promised(machine, lambda: first)


def _chained(machine: Machine, promise: Value, work: Callable[[Promise], Outcome]) -> Promise:
    """`work` gets a promise that is settled as the first one is."""
    following = Promise()

    def go_on() -> None:
        result = promised(machine, lambda: work(promised(machine, lambda: machine.awaited(promise))))
        settle(machine, following, "done", result)

    when_settled(machine, promise, go_on)
    return following


@BUILTINS.named("promise", "then")
def _then(machine: Machine, this: Value, arguments: Arguments) -> Value:
    def work(settled: Promise) -> Outcome:
        callback = argument(arguments, settled.fields[Mark.STATE] == "failed")
        return settled if is_nullish(callback) else machine.call(callback, UNDEFINED, [settled.fields[Mark.RESULT]])

    return _chained(machine, this, work)


@BUILTINS.named("promise", "catch")
def _catch(machine: Machine, this: Value, arguments: Arguments) -> Value:
    return _then(machine, this, [UNDEFINED, *arguments])


@BUILTINS.named("promise", "finally")
def _finally(machine: Machine, this: Value, arguments: Arguments) -> Value:
    def work(settled: Promise) -> Outcome:
        machine.call(argument(arguments, 0), UNDEFINED, ())
        return settled

    return _chained(machine, this, work)


@BUILTINS.named("", "setTimeout", "setImmediate", "queueMicrotask")
@BUILTINS.named("process", "nextTick")
def _later(machine: Machine, this: Value, arguments: Arguments) -> Value:
    delay = argument(arguments, 1)
    if is_nullish(delay) or (type(delay) is float and delay <= LONGEST_WAIT):
        schedule(machine, Native(lambda *_: machine.call(argument(arguments, 0), UNDEFINED, arguments[2:])))
    return Unknown(truth=True)
