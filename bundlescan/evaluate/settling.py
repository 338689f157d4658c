"""What a value comes to when the caller says nothing."""

from collections.abc import Mapping

from bundlescan.evaluate.budget import Budget
from bundlescan.evaluate.builtins import Builtin, New
from bundlescan.evaluate.changing import Changing
from bundlescan.evaluate.choices import WIDEST, Choice, chosen, outcomes
from bundlescan.evaluate.functions import Call, Closure, Instance
from bundlescan.evaluate.objects import Fields
from bundlescan.evaluate.operators import Binary, Unary, binary, unary
from bundlescan.evaluate.things import Thing
from bundlescan.evaluate.values import (
    ENVIRONMENT,
    UNKNOWN,
    Assuming,
    Given,
    Member,
    Opaque,
    Symbolic,
    Value,
    core,
    member,
    opened,
    parts,
    roots_of,
)
from bundlescan.ir.terms import UNDEFINED

MOST_STEPS = 1500
TYPE_TESTS = ("Array.isArray", "Number.isFinite", "Number.isInteger", "Number.isSafeInteger", "Boolean")


class Silence(Assuming):
    """Decides each test of whether an option is given as if it were not.

    An option that is used without such a test is one that the caller must give, so it stays as it is.
    """

    __slots__ = ("keeps_counts", "steps")

    def __init__(
        self,
        budget: Budget,
        bindings: Mapping[Given, Value] | None = None,
        keeps_counts: bool = False,
        steps: int = MOST_STEPS,
    ) -> None:
        super().__init__(budget, {ENVIRONMENT: UNDEFINED, **(bindings or {})})
        self.keeps_counts, self.steps = keeps_counts, steps

    def apply(self, value: Value) -> Value:
        if type(value) is Given:
            if value.root not in self.roots:
                return value
        elif not isinstance(value, Symbolic) or not (value.roots or value.size):
            return value
        memo = self.memo
        if value in memo:
            return memo[value]
        self.budget.left -= 1
        if self.budget.left < 0 or len(memo) > self.steps:
            return UNKNOWN
        memo[value] = UNKNOWN
        result = memo[value] = self._settled(value)
        return result

    def again(self, value: Value) -> Value:
        """What a new one would give. Values that share their tests settle quicker one after another."""
        was_used, result = bool(self.memo), self.apply(value)
        if was_used and len(self.memo) > self.steps:
            self.memo = {}
            return self.apply(value)
        return result

    def test(self, value: Value) -> Value:
        value = opened(self.apply(value))
        return False if type(value) is Given else value

    def _settled(self, value: Symbolic) -> Value:
        if type(value) is Choice:
            return chosen(self.test(value.test), self.apply, value.test, value.then, value.otherwise)
        if type(value) is Unary:
            kind, operand = value.kind, opened(self.apply(value.operand))
            is_left_out = type(operand) is Given if kind == "not" else _is_left_out(operand)
            return unary(kind, UNDEFINED if is_left_out else operand)
        if type(value) is Binary:
            return self._compared(value.operator, value.left, value.right)
        if type(value) is Call:
            return self._called(value)
        if type(value) is Changing and value.kind == "field" and not self.keeps_counts:
            return self.apply(value.first)
        if type(value) is Changing and self.keeps_counts and value.stride > 0:
            return value  # Its first value is for the loop's caller to give.
        if type(value) is Instance:
            return value
        result = value.substituted(self)
        if type(value) is Opaque and type(result) in (Call, Choice):
            return self.apply(result)  # The callee is known only now.
        if type(result) is Opaque and type(callee := result.target) is Builtin and callee.name in TYPE_TESTS:
            return False if type(member(result.arguments, 0.0)) is Given else result
        return result

    def _compared(self, sign: str, left: Value, right: Value) -> Value:
        left, right = opened(self.apply(left)), opened(self.apply(right))
        if sign == "in" and type(right) is Given and type(left) is str:
            return False
        if type(left) is Given and sign == "===" and (right is None or type(right) is bool):
            return False
        if sign == "instanceof" and not isinstance(left, Thing):
            return False
        return binary(sign, left, right)

    def _called(self, value: Call) -> Value:
        """A call that makes a function or an instance says more than its result does."""
        result = UNKNOWN if value.mode == "new" else self.apply(value.opened())
        if result is not UNKNOWN and not is_code(result):
            return result
        only_passes_on = type(result) is Call and (value.carried() or not value.closure.function.name)
        return result if only_passes_on else value.substituted(self)


def is_code(value: Value) -> bool:
    """A function, an instance, or an object with methods."""
    if type(core(value)) in (Closure, Instance):
        return True
    return isinstance(value, Fields) and any(_is_function(core(value.raw(key))) for key in value.entries)


def _is_function(value: Value) -> bool:
    return type(value) is Closure or (type(value) is Builtin and value.name.startswith("console."))


def is_absent(value: Value) -> bool:
    """Whether it is an option, or a result that only an option can give."""
    while type(value) is Opaque or type(value) is Member:
        value = value.target
    return type(value) is Given or value is UNDEFINED


def _is_left_out(value: Value) -> bool:
    if type(value) is Choice and value.width <= WIDEST:  # as where the count of arguments says which holds the options
        return all(map(is_absent, outcomes(value)))
    return is_absent(value) or _is_setting(value)


def _is_setting(value: Value) -> bool:
    """A named field of something from outside, such as an ambient config. Nobody has set that either."""
    if type(value) is Opaque and value.method == "get" and type(value.target) is New:
        return not parts(value.target.arguments)  # a map that starts empty
    return type(value) is Member and type(value.key) is str and not roots_of(value.target)
