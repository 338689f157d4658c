"""Counts a loop's model calls by evaluating its tests pass by pass, for a model that never stops asking for tools."""

import math
from typing import Any

from bundlescan.link.flow.graph import Path, lifted
from bundlescan.link.loops.finding import Cycle, name_of
from bundlescan.link.loops.passes import Event, Position, Test, tests_of
from bundlescan.link.program.functions import Call, Closure
from bundlescan.link.program.objects import Thing, listed
from bundlescan.link.program.operators import COUNTING, Binary, Changing, Choice, Unary, binary, choice, unary
from bundlescan.link.program.settling import Silence
from bundlescan.link.program.values import Env, Given, Symbolic, Value, carried, core, member, opened, truth, walk
from bundlescan.model.facts import CallCount, Loop, MaxCalls
from bundlescan.parse.terms import UNDEFINED

FOREVER = 10**15
Formula = Any
"""True, False, None for what the model or the caller decides, ("not", x), (test, then, otherwise), or a comparison."""


def cap_options(cycle: Cycle, path: Path) -> list[Given]:
    """The outermost caller's options that set the cap. All have the same name, and the nearest is first."""
    found: list[Given] = []
    for cap in cycle.caps:
        value = lifted(cap, path)
        found += carried(value) or [part for part in walk(value, 1) if type(part) is Given and cycle.is_cap(part)]
    own = (path[-1].caller if path else cycle.node).frame.arguments
    found = [each for each in found if each.path and not any(str(key).startswith(("_", "#")) for key in each.path)]
    found.sort(key=lambda each: (not cycle.is_cap(each), each.root is not own, len(each.path)))
    return [each for each in dict.fromkeys(found) if name_of(each) == name_of(found[0])]


def behaviour(cycle: Cycle, path: Path, options: list[Given]) -> Loop:
    values = {test: _on_a_new_run(value, path) for test, value in cycle.values.items()}
    entry = [lifted(test.value(), path) for test in tests_of(cycle.node.frame, cycle.guard)]
    for index, edge in enumerate(path):
        entry += [lifted(test.value(), path[index + 1 :]) for test in tests_of(edge.caller.frame, edge.guard)]
    trials = [
        Trial(cycle, values, entry if options else [], options, setting)
        for setting in (UNDEFINED, _count_of(0.0, values, options), None, _count_of(3.0, values, options))
    ]
    default, zero, null, three = (trial.model_calls() for trial in trials)
    if options and (type(three) is not int or three == 0):  # The cap was not understood, so neither is its absence.
        return Loop(MaxCalls("unknown", "unknown", "unknown"))
    if isinstance(_count_of(0.0, values, options), Symbolic):
        null = null if null == default else "unknown"  # `null` is no stop condition, and calling it throws.
    fraction = Trial(cycle, values, [], options, _count_of(2.5, values, options)).model_calls() if options else None
    stop = trials[3].stopped_at or trials[0].stopped_at
    first = cycle.model_calls[0].position
    return Loop(
        MaxCalls(default, zero, null),
        exact_count=type(three) is int and fraction == "unlimited",
        tools_run_on_last_step=stop is not None
        and any(stop < first < tool.position or first < tool.position < stop for tool in cycle.tool_calls),
    )


class NewRun(Env):
    """An SDK asks `input instanceof State` to tell a resumed run from a new one."""

    def apply(self, value: Value) -> Value:
        if type(value) is Binary and value.operands[0] == "instanceof":
            return isinstance(value.operands[1], Thing) and value
        if type(value) not in (Choice, Binary, Unary, Changing):
            return value
        if value not in self.memo:
            self.memo[value] = value.substituted(self)
        return self.memo[value]


def _on_a_new_run(value: Value, path: Path) -> Value:
    """Drops what only a resumed run does at each step, before it grows and crowds out the cap."""
    for edge in path:
        value = lifted(NewRun({}).apply(value), (edge,))
    return value


def _count_of(count: float, values: dict[Test, Value], options: list[Given]) -> Value:
    """A setting of the cap. Where its default is a stop condition, the same condition with this count."""
    for part in (part for value in values.values() for part in walk(value, 1, results=True) if type(part) is Choice):
        for arm in part.operands[1:] if not set(options).isdisjoint(part.carried()) else ():
            if type(arm) is Call and type(core(arm)) is Closure and type(member(arm.operands[2], 0.0)) is float:
                return Call(arm.operands[0], arm.operands[1], listed([count]))
    return count


class Counts(Env):
    """Puts each counter's value, at one point of one pass, in its place."""

    def __init__(self, cycle: Cycle, number: int, position: Position) -> None:
        super().__init__(dict.fromkeys(COUNTING))
        self._cycle, self._number, self._position = cycle, number, position

    def apply(self, value: Value) -> Value:
        if type(value) is Choice and truth(self.apply(value.operands[0])) is None:
            arms = [self.apply(arm) for arm in value.operands[1:]]
            if all(type(arm) is float for arm in arms) and any(map(self._cycle.is_counter, walk(value))):
                return max(arms)  # A count that goes up when the model asks for tools, as it always does here.
        if type(value) is not Changing:
            return super().apply(value)
        kind, first, place, stride = value.operands
        if not self._cycle.is_counter(value):
            return self.apply(first) if kind == "field" else value
        while kind == "field" and type(first) is Changing and first.operands[0] == "field":
            first = first.operands[1]
        stepped_at = self._cycle.steps.get(place, self._cycle.model_calls[0].position)
        steps = self._number - 1 + (kind != "counter" and stepped_at < self._position)
        return binary("+", self.apply(first), steps * stride)


class Trial:
    """One loop with one setting of its cap."""

    def __init__(
        self, cycle: Cycle, values: dict[Test, Value], entry: list[Value], caps: list[Given], setting: Value
    ) -> None:
        self._cycle, self._caps = cycle, set(caps)
        self._silence = Silence(dict.fromkeys(caps, setting), keeps_fields=True)
        self._known: dict[Symbolic, Formula] = {}
        self._numbers = {1.0}
        self._entry = [self._formula(value) for value in entry if not self._caps.isdisjoint(walk(value))]
        self._formulas = {test: self._formula(value) for test, value in values.items()}
        self._in_doubt = False
        self.stopped_at: Position | None = None

    def _formula(self, value: Value) -> Formula:
        if type(value) is Call and value.closure.envs and type(value.opened()) is Binary:
            return self._comparison(value)  # a stop condition, which holds its count
        value = opened(value)
        if not isinstance(value, Symbolic):
            return truth(value)
        if value not in self._known:
            self._known[value] = self._new_formula(value)
        return self._known[value]

    def _new_formula(self, value: Symbolic) -> Formula:
        if type(value) is Choice:
            test, then, otherwise = value.operands
            arms = (
                True if then is test else self._formula(then),
                False if otherwise is test else self._formula(otherwise),
            )
            if arms == (None, None):
                return None
            # A choice between two ways to apply the cap goes as it does when the caller says nothing.
            selects_cap = type(test) is Unary and all(arm is not None and type(arm) is not bool for arm in arms)
            decided = truth(self._silence.test(test)) if selects_cap else None
            return (self._formula(test) if decided is None else decided, *arms)
        if type(value) is Unary and value.operands[0] == "not":
            return "not", self._formula(value.operands[1])
        if (
            type(value) is Unary
            and type(result := opened(value.operands[1])) is Choice
            and self._caps.isdisjoint(result.carried())
        ):
            test, then, otherwise = result.operands
            return self._formula(choice(test, unary(value.operands[0], then), unary(value.operands[0], otherwise)))
        if (
            type(value) is Binary
            and type(flag := opened(value.operands[1])) is Choice
            and type(value.operands[2]) is str
        ):
            test, then, otherwise = flag.operands
            sign, _, text = value.operands
            return self._formula(choice(test, binary(sign, then, text), binary(sign, otherwise, text)))
        is_relevant = self._cycle.bound(value, any_list=True) is not None or not self._caps.isdisjoint(walk(value, 1))
        return self._comparison(value) if is_relevant else None

    def _comparison(self, value: Value) -> Formula:
        settled = self._silence.test(value)
        for part in walk(settled):
            self._numbers.update(each for each in part.parts() if type(each) is float and math.isfinite(each))
        return settled if isinstance(settled, Symbolic) else truth(settled)

    def _decide(self, formula: Formula, counts: Counts) -> bool | None:
        if isinstance(formula, Symbolic):
            decided = truth(counts.apply(formula))
            self._in_doubt |= decided is None
            return decided
        if type(formula) is not tuple:
            return formula  # type: ignore[no-any-return]
        if len(formula) == 2:
            decided = self._decide(formula[1], counts)
            return None if decided is None else not decided
        decided = self._decide(formula[0], counts)
        if decided is not None:
            return self._decide(formula[1] if decided else formula[2], counts)
        one = self._decide(formula[1], counts)
        return one if one is self._decide(formula[2], counts) else None

    def _holds(self, test: Test, number: int) -> bool | None:
        return self._decide(self._formulas.get(test), Counts(self._cycle, number, test.position))

    def _blocked(self, ways: list[tuple[Test, ...]], number: int) -> Position | None:
        """Where a test fails, if one does on every way."""
        failing = [next((test.position for test in way if self._holds(test, number) is False), None) for way in ways]
        return None if None in failing or not failing else failing[0]

    def _fires(self, exit_: Event, number: int) -> bool:
        passed = [test for call in self._cycle.model_calls[:1] for test in call.tests]
        tests = [test for test in exit_.tests if test.written and not any(map(test.is_same, passed))]
        if not any(test in self._formulas for test in tests):
            return False
        results = [self._holds(test, number) for test in tests]
        if False not in results and None in results and number == FOREVER:
            self._in_doubt = True  # It may be the cap, under a condition that always holds.
        return all(results)

    def _calls_if_last(self, number: int) -> int | None:
        cycle = self._cycle
        first = cycle.model_calls[0].position
        exits = [each.position for each in cycle.exits if self._fires(each, number)]
        before = [
            self._blocked([cycle.head], number),
            self._blocked([call.tests for call in cycle.model_calls], number),
        ]
        after = [self._blocked([cycle.tail], number), self._blocked(cycle.repeats, number)]
        for calls, stops in (number - 1, before + [each for each in exits if each < first]), (number, after + exits):
            if any(stops):
                self.stopped_at = min(filter(None, stops))
                return calls
        return None

    def model_calls(self) -> CallCount:
        if any(self._decide(formula, Counts(self._cycle, 1, ())) is False for formula in self._entry):
            return 0
        self._in_doubt = False
        near = {int(abs(number)) + offset for number in self._numbers for offset in range(-2, 4)}
        failed = 0
        for number in sorted(number for number in near | {FOREVER} if 0 < number <= FOREVER):
            if (calls := self._calls_if_last(number)) is not None:
                # The count may have crossed its cap between the passes that were tried.
                return calls if number == failed + 1 and not self._in_doubt else "unknown"
            failed = number
        return "unknown" if self._in_doubt or self._hides_a_cap() else "unlimited"

    def _hides_a_cap(self) -> bool:
        """A cap that the function reads, and that no test was found to use."""
        frames = [*(node.frame for node in self._cycle.reaches), self._cycle.node.frame]
        while (outer := frames[-1].outer) is not None:
            frames.append(outer)
        names = {name for frame in frames for name in (*frame.function.keys, *frame.function.parameters)}
        return not self._cycle.values and any(map(self._cycle.is_cap_name, names))
