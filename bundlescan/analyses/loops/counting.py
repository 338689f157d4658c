"""Counts a loop's model calls by evaluating its tests pass by pass, for a model that never stops asking for tools."""

import math
from typing import NamedTuple

from bundlescan.analyses.loops.atoms import flag_of, unconverted
from bundlescan.analyses.loops.cycle import Cycle, Ways
from bundlescan.analyses.loops.passes import Position, Test
from bundlescan.analyses.loops.settings import Caller, silent_but_for
from bundlescan.analyses.memory import remembered
from bundlescan.evaluate.changing import COUNTING, Changing
from bundlescan.evaluate.choices import Choice, choice
from bundlescan.evaluate.functions import Call
from bundlescan.evaluate.operators import Binary, Unary, binary, unary
from bundlescan.evaluate.settling import Silence
from bundlescan.evaluate.things import Thing
from bundlescan.evaluate.values import Env, Given, Symbolic, Value, opened, truth
from bundlescan.evaluate.walking import walk
from bundlescan.ir.terms import UNDEFINED
from bundlescan.model.facts import CallCount, Loop, MaxCalls

FOREVER = 10**15
type Formula = bool | Symbolic | tuple[Formula] | tuple[Formula, Formula, Formula] | None
"""None for what the model or the caller decides, a comparison, (negated,) or (test, then, otherwise)."""


class Trialled(NamedTuple):
    calls: CallCount
    stopped_at: Position | None = None
    tests_equality: bool = False


@remembered
def _shared_trials(cycle: Cycle) -> dict[tuple[object, ...], Trialled]:
    return {}


def behaviour(caller: Caller) -> Loop:
    cycle, unset = caller.cycle, _run(caller, UNDEFINED)
    default = unset.calls
    if not caller.options:
        # A default that is given where the cap could not be followed may be what ends the loop.
        default = "unknown" if caller.has_default() else default
        return Loop(MaxCalls(default, default, default), tools_run_on_last_step=_tools_run_last(cycle, unset))
    three = _run(caller, caller.count(3.0))
    if three.calls not in (2, 3, 4, 5):
        # The count was not understood. A loop is still unlimited if only a cap that is given can end it.
        may_be_off = default == "unlimited" and not caller.has_default()
        is_off = may_be_off and _run(caller, Thing()).calls == "unknown"
        return Loop(MaxCalls("unlimited" if is_off else "unknown", "unknown", "unknown"))
    zero, null = (_run(caller, setting).calls for setting in (caller.count(0.0), None))
    if zero == 0 and caller.singles_out_zero() and not caller.is_refused(0.0):
        zero = "unknown"
    if caller.condition and null != default:
        null = "unknown"  # `null` is no stop condition, and calling it throws.
    is_exact = three.tests_equality and _run(caller, caller.count(2.5)).calls == "unlimited"
    return Loop(
        MaxCalls(default, zero, null), is_exact, _tools_run_last(cycle, three), _run(caller, caller.count(1.0)).calls
    )


def _run(caller: Caller, setting: Value) -> Trialled:
    """Callers that hand a loop the same caps share one trial, unless they also say where it starts to count."""
    caller.cycle.budget.renew()
    if caller.is_refused(setting):
        return Trialled(0)
    caps, runs = caller.caps(setting), _shared_trials(caller.cycle)
    key = *caps.values(), *map(type, caps.values())  # since True equals 1.0
    if key in runs:
        return runs[key]
    trial = Trial(caller, caps)
    run = Trialled(trial.model_calls(), trial.stopped_at, trial.tests_equality)
    if not trial.has_given_start:
        runs[key] = run
    return run


def _tools_run_last(cycle: Cycle, run: Trialled) -> bool:
    stop, first = run.stopped_at, cycle.model_calls[0].position
    tools = (tool.position for tool in cycle.tool_calls)
    return stop is not None and any(stop < first < tool or first < tool < stop for tool in tools)


class Counts(Env):
    """Puts each counter's value, at one point of one pass, in its place."""

    def __init__(self, trial: Trial, number: int, position: Position) -> None:
        super().__init__(trial.cycle.budget, dict.fromkeys(COUNTING))
        self._trial, self._cycle, self._number, self._position = trial, trial.cycle, number, position

    def apply(self, value: Value) -> Value:
        if type(value) is Choice and truth(self.apply(value.test)) is None:
            arms = [arm for arm in map(self.apply, value.arms) if type(arm) is float]
            if len(arms) == 2 and any(map(self._cycle.is_counter, walk(value))):
                return max(arms)  # A count that goes up when the model asks for tools, as it always does here.
        if type(value) is not Changing:
            return super().apply(value)
        kind, first, place, stride = value.kind, value.first, value.variable, value.stride
        if not self._cycle.is_counter(value):
            return self.apply(self._trial.silence.apply(first)) if kind == "field" else value
        stepped_at = self._cycle.steps.get(place, self._cycle.model_calls[0].position)
        steps = self._number - 1 + (kind != "counter" and stepped_at < self._position)
        return binary("+", self._trial.start(first), steps * stride)


class Trial:
    """One loop with one setting of its cap."""

    def __init__(self, caller: Caller, caps: dict[Given, Value]) -> None:
        self._caller, self.cycle = caller, caller.cycle
        self.silence = silent_but_for(self.cycle.budget, caps, keeps_counts=True)
        self.has_given_start = False
        self._known: dict[Symbolic, Formula] = {}
        self._numbers = {1.0}
        self.tests_equality = False
        self._formulas = {test: self._formula(value) for test, value in caller.cycle.values.items()}
        self._in_doubt = False
        self.stopped_at: Position | None = None

    def start(self, first: Value) -> Value:
        """A counter's first value."""
        if not isinstance(first, Symbolic):
            return first
        self.has_given_start = True
        return Silence(self.cycle.budget).apply(self._caller.sees(first))

    def _formula(self, value: Value) -> Formula:
        value = unconverted(value)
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
            test, then, otherwise = value.test, value.then, value.otherwise
            arms = (
                True if then is test else self._formula(then),
                False if otherwise is test else self._formula(otherwise),
            )
            if arms == (None, None):
                return None
            # A choice between two ways to apply the cap goes as it does when the caller says nothing.
            selects_cap = type(test) is Unary and all(arm is not None and type(arm) is not bool for arm in arms)
            decided = truth(self.silence.test(test)) if selects_cap else None
            return (self._formula(test) if decided is None else decided, *arms)
        if type(value) is Unary and value.kind == "not":
            return (self._formula(value.operand),)
        if type(value) is Unary and (flag := flag_of(value)):
            return self._formula(choice(flag.test, *[unary(value.kind, arm) for arm in flag.arms]))
        if type(value) is Binary and (flag := flag_of(value)):
            return self._formula(choice(flag.test, *[binary(value.operator, arm, value.right) for arm in flag.arms]))
        return self._comparison(value) if self.cycle.involves_count(value) else None

    def _comparison(self, value: Value) -> Formula:
        settled = self.silence.test(value)
        for part in walk(settled):
            self.tests_equality |= type(part) is Binary and part.operator in ("==", "===")
            known = [self.silence.apply(part.first), part.stride] if type(part) is Changing else part.parts()
            self._numbers.update(each for each in known if type(each) is float and math.isfinite(each))
        return settled if isinstance(settled, Symbolic) else truth(settled)

    def _decide(self, formula: Formula, counts: Counts) -> bool | None:
        if isinstance(formula, Symbolic):
            decided = truth(counts.apply(formula))
            self._in_doubt |= decided is None
            return decided
        if not isinstance(formula, tuple):
            return formula
        if len(formula) == 1:
            decided = self._decide(formula[0], counts)
            return None if decided is None else not decided
        decided = self._decide(formula[0], counts)
        if decided is not None:
            return self._decide(formula[1] if decided else formula[2], counts)
        one = self._decide(formula[1], counts)
        return one if one is self._decide(formula[2], counts) else None

    def _holds(self, test: Test, number: int) -> bool | None:
        formula = self._formulas.get(test)
        if formula is None:
            return None
        return self._decide(formula, Counts(self, number, test.position))

    def _blocked(self, ways: Ways, number: int) -> Position | None:
        """Where a test fails, if one does on every way."""
        failing = [next((test.position for test in way if self._holds(test, number) is False), None) for way in ways]
        return None if None in failing or not failing else failing[0]

    def _fires(self, tests: list[Test], number: int) -> bool:
        results = [self._holds(test, number) for test in tests]
        if False not in results and None in results and number == FOREVER:
            self._in_doubt = True  # It may be the cap, under a condition that always holds.
        return all(results)

    def _calls_if_last(self, number: int) -> int | None:
        cycle = self.cycle
        first = cycle.model_calls[0].position
        exits = [position for position, tests in cycle.capped_exits if self._fires(tests, number)]
        blocked = [self._blocked(ways, number) for ways in cycle.capped_ways]
        before, after = blocked[:2], blocked[2:]
        for calls, stops in (number - 1, before + [each for each in exits if each < first]), (number, after + exits):
            if any(stops):
                self.stopped_at = min(filter(None, stops))
                return calls
        return None

    def model_calls(self) -> CallCount:
        near = {int(abs(number)) + offset for number in self._numbers for offset in range(-2, 4)}
        failed = 0
        for number in sorted(number for number in near | {FOREVER} if 0 < number <= FOREVER):
            if (calls := self._calls_if_last(number)) is not None:
                # The count may have crossed its cap between the passes that were tried.
                return calls if number == failed + 1 and not self._in_doubt else "unknown"
            failed = number
        return "unknown" if self._in_doubt or self.cycle.hides_a_cap else "unlimited"
