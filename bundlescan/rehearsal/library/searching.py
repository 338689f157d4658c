"""The methods that look for an item in a list, or fold it into one value."""

from bundlescan.ir.terms import UNDEFINED
from bundlescan.rehearsal.iteration import if_present
from bundlescan.rehearsal.library.lists import mapped
from bundlescan.rehearsal.machine import Builtin, Builtins, Machine
from bundlescan.rehearsal.members import items_of, present
from bundlescan.rehearsal.operators import equal, negated
from bundlescan.rehearsal.paths import Jump, Outcome, value_of
from bundlescan.rehearsal.values import (
    MISSING,
    Arguments,
    CallerValue,
    Cells,
    List,
    Unknown,
    Value,
    argument,
)

BUILTINS = Builtins()


def _searcher(gives: str, wanted: bool = True, backwards: bool = False, compares: bool = False) -> Builtin:
    def search(machine: Machine, this: Value, arguments: Arguments) -> Value:
        paths, sought, end = machine.paths, argument(arguments, 0), machine.paths.target()
        values = [*enumerate(present(machine, items_of(machine, this)))]

        may_have_grown = (
            type(this) is CallerValue and "history" in machine.words(this.name) and machine.tally.progress.calls
        )

        def look(index: int, item: Value) -> Outcome:
            test = (
                equal(machine, item, sought)
                if compares
                else machine.call(sought, UNDEFINED, (item, float(index), this))
            )
            if test is False and may_have_grown:
                test = Unknown(type="boolean")  # The caller's model may have added its reply to them.
            found = {"item": item, "index": float(index), "truth": wanted}[gives]
            return paths.branch(test if wanted else negated(machine, test), lambda: Jump(end, found), lambda: UNDEFINED)

        def go_through() -> Outcome:
            last: Value = MISSING
            for index, item in reversed(values) if backwards else values:
                outcome = None if item is last else if_present(machine, item, lambda each: look(index, each))  # noqa: B023
                if type(outcome) is Jump:
                    return outcome
                last = item
            return -1.0 if gives == "index" else not wanted if gives == "truth" else UNDEFINED

        return value_of(paths.reach(end, go_through))

    return search


BUILTINS.update(
    {
        "list.find": _searcher("item"),
        "list.findLast": _searcher("item", backwards=True),
        "list.findIndex": _searcher("index"),
        "list.findLastIndex": _searcher("index", backwards=True),
        "list.some": _searcher("truth"),
        "list.every": _searcher("truth", wanted=False),
        "list.includes": _searcher("truth", compares=True),
        "list.indexOf": _searcher("index", compares=True),
        "list.lastIndexOf": _searcher("index", backwards=True, compares=True),
    }
)


def _reducer(step: int) -> Builtin:
    def reduce(machine: Machine, this: Value, arguments: Arguments) -> Value:
        values, total = [*arguments[1:2], *present(machine, items_of(machine, this))[::step]], Cells()
        total.fields[0] = argument(values, 0)

        def add(item: Value, index: float) -> Value:
            machine.paths.write(total, 0, machine.call(arguments[0], UNDEFINED, (total.fields[0], item, index)))
            return UNDEFINED

        mapped(machine, List(values[1:]), add)
        return total.fields[0]

    return reduce


BUILTINS.update({"list.reduce": _reducer(1), "list.reduceRight": _reducer(-1)})
