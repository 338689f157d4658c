"""JavaScript's operators: folded on constants, and kept as expressions otherwise."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from bundlescan.evaluate.values import (
    LARGEST,
    MISSING,
    UNKNOWN,
    Env,
    Given,
    Operation,
    Symbolic,
    Value,
    call,
    carried,
    core,
    is_nullish,
    keys,
    member,
    opened,
    send,
    truth,
    united,
)
from bundlescan.ir.terms import UNDEFINED

MOST_OUTCOMES = 40
WIDEST = 6
"""A call is made on each outcome of a choice only up to this many."""
LONGEST_TEXT = 100_000
COMPARISONS = ("===", "==", "<", "in", "instanceof")


class Choice(Operation):
    """(test, then, otherwise). An arm may be a call that gives the choice itself, so each answer starts as none."""

    __slots__ = ("_core", "_keys", "_truth", "width")

    def __init__(self, test: Value, then: Value, otherwise: Value) -> None:
        # This is the most common value by far, so it spells out what `Operation` would do in a loop.
        self.operands, self._members = (test, then, otherwise), None
        roots, size, width = test.roots, 0, 2
        for arm in then, otherwise:
            if isinstance(arm, Symbolic):
                size += arm.size
                width += arm.width - 1
                if (own := arm.roots) is not roots and own:
                    roots = united(roots, own)
        # A fallback's test repeats one of its arms, which must not count twice.
        self.roots, self.width, self.size = roots, width, 1 + (size if size > test.size else test.size)
        self._carried = None
        self._keys: dict[Any, None] | None = None
        self._truth = self._core = MISSING

    def truth(self) -> bool | None:
        if self._truth is MISSING:
            self._truth = None
            test, then, otherwise = self.operands
            one = True if then is test is not UNKNOWN else truth(then)
            if one is not None and one is (False if otherwise is test is not UNKNOWN else truth(otherwise)):
                self._truth = one
        return self._truth  # type: ignore[no-any-return]

    def read(self, key: Any) -> Value:
        test, then, otherwise = self.operands
        return choice(test, member(then, key), member(otherwise, key))

    def keys(self) -> Iterable[Any]:
        if self._keys is None:
            self._keys = {}
            self._keys = dict.fromkeys([*keys(self.operands[1]), *keys(self.operands[2])])
        return self._keys

    def core(self) -> Value:
        if self._core is MISSING:
            self._core = self
            one = core(self.operands[1])
            if isinstance(one, Symbolic) and type(one) is not Choice and one is core(self.operands[2]):
                self._core = one
        return self._core

    def carries(self) -> Iterable[Given]:
        return carried(self.operands[1]) + carried(self.operands[2])

    def call(self, this: Value, arguments: Value) -> Value:
        test, then, otherwise = self.operands
        if self.core() is not self:
            return call(self.core(), this, arguments)
        if self.width > WIDEST:
            return super().call(this, arguments)
        return choice(test, call(then, this, arguments), call(otherwise, this, arguments))

    def send(self, name: str, arguments: Value) -> Value:
        test, then, otherwise = self.operands
        if self.core() is not self and type(self.core()) is not Given:
            return call(self.member(name), self, arguments)
        if self.width > WIDEST:
            return super().send(name, arguments)
        return choice(test, send(then, name, arguments), send(otherwise, name, arguments))

    def within(self, trail: tuple[object, ...]) -> Value:
        test, *arms = self.operands
        return Choice(
            test, *[arm.within(trail) if isinstance(arm, Symbolic) and arm is not test else arm for arm in arms]
        )

    def substituted(self, env: Env) -> Value:
        test, then, otherwise = self.operands
        return chosen(env.apply(test), env.apply, test, then, otherwise)


def chosen(test: Value, evaluate: Callable[[Any], Value], source: Any, then: Any, otherwise: Any) -> Value:
    """Evaluates only the arms that `test`, the value of `source`, leaves open."""
    decided = None if type(test) is Unary else truth(test)
    if decided is not None:
        return evaluate(then if decided else otherwise)
    if test is UNKNOWN and source is not UNKNOWN:
        test = Symbolic()  # An unknown of its own, so that `unknown && false` is still false.
        if type(otherwise) is type(source) and otherwise == source:
            return choice(test, evaluate(then), test)
        if type(then) is type(source) and then == source:
            return choice(test, test, evaluate(otherwise))
    return _undecided(test, evaluate(then), evaluate(otherwise))


def choice(test: Value, then: Value, otherwise: Value) -> Value:
    decided = truth(test)
    return _undecided(test, then, otherwise) if decided is None else then if decided else otherwise


def _undecided(test: Value, then: Value, otherwise: Value) -> Value:
    if then is otherwise or (type(then) is type(otherwise) and type(then) in (float, str) and then == otherwise):
        return then
    if then is UNDEFINED or otherwise is UNDEFINED or otherwise is test:
        # `options ? options.size : undefined` is `options?.size`.
        present, read = presence(test, then is not UNDEFINED), otherwise if then is UNDEFINED else then
        if present and type(read) is Given and read is not present and read.is_under(present):
            return read
    if getattr(then, "copied_into", None) is otherwise is not None:
        return then.when(test)  # A merge that skips some keys is still a merge.
    if getattr(otherwise, "copied_into", None) is then is not None:
        return otherwise
    made = Choice(test, then, otherwise)
    return made if made.size < LARGEST else choice(*_trimmed(test, then, otherwise))


def _trimmed(*operands: Value) -> list[Value]:
    """Gives up on the largest operand alone: the others may hold the constant that matters."""
    largest, unknown = max(operands, key=lambda operand: getattr(operand, "size", 0)), Symbolic()
    return [unknown if operand is largest else operand for operand in operands]


def presence(test: Value, holds: bool = True) -> Given | None:
    """The option that must be given for a simple test to come out as `holds`."""
    if type(test) is Unary:
        kind, operand = test.operands
        if kind == "not":
            return presence(operand, not holds)
        return operand if kind != "typeof" and not holds and type(operand) is Given else None
    return test if holds and type(test) is Given else None


def outcomes(value: Value) -> Iterator[Value]:
    """Each value that a value may turn out to be."""
    seen: set[Symbolic] = set()
    stack = [value]
    while stack:
        value = opened(stack.pop())
        if type(value) is not Choice:
            yield value
        elif len(seen) == MOST_OUTCOMES:
            yield UNKNOWN
        elif value not in seen:
            seen.add(value)
            stack += value.operands[:0:-1]


class Unary(Operation):
    """("not", "nullish", "undefined" or "typeof", operand)"""

    __slots__ = ()

    def __init__(self, kind: str, operand: Symbolic) -> None:
        self.operands, self.roots, self.size = (kind, operand), operand.roots, operand.size + 1
        self._members = self._carried = None

    def substituted(self, env: Env) -> Value:
        return unary(self.operands[0], env.apply(self.operands[1]))


TYPES = {str: "string", float: "number", bool: "boolean", type(None): "object", type(UNDEFINED): "undefined"}


def _opened_if_fixed(value: Value) -> Value:
    """Most tests and sums never matter, so a call in one is unfolded only by those who need its result."""
    return value.opened() if isinstance(value, Symbolic) and value.is_call and not value.roots else value


def unary(kind: str, operand: Value) -> Value:
    if type(operand) is Given or (type(operand) is Unary and kind == "not"):
        return Unary(kind, operand)
    operand = _opened_if_fixed(operand)
    if operand is UNKNOWN:
        return UNKNOWN
    if kind == "not":
        decided = truth(operand)
        return Unary(kind, operand) if decided is None else not decided
    if not isinstance(operand, Symbolic):
        if kind == "typeof":
            return TYPES[type(operand)]
        return operand is UNDEFINED or (kind == "nullish" and operand is None)
    if kind == "typeof":
        return (operand.is_object and getattr(operand.core(), "type", None)) or Unary(kind, operand)
    return False if operand.is_object or type(operand) in (Unary, Binary) else Unary(kind, operand)


class Binary(Operation):
    """(operator, left, right)"""

    __slots__ = ()

    def substituted(self, env: Env) -> Value:
        return binary(self.operands[0], env.apply(self.operands[1]), env.apply(self.operands[2]))


def is_test(value: Value) -> bool:
    return type(value) in (Unary, Binary) and value.operands[0] in ("not", "nullish", "undefined", *COMPARISONS)


def binary(sign: str, left: Value, right: Value) -> Value:
    left, right = _opened_if_fixed(left), _opened_if_fixed(right)
    left_waits, right_waits = isinstance(left, Symbolic), isinstance(right, Symbolic)
    if not left_waits and not right_waits:
        return _folded(sign, left, right)
    if sign == "===" and left_waits != right_waits and (left if left_waits else right).is_object:
        return False
    if sign == "instanceof" and not left_waits:
        return False
    if sign == "in" and not left_waits and right.is_object:
        return unary("not", unary("undefined", member(right, left)))
    if sign == "<" and type(right) is Given and right.path == ("length",):
        return True  # Lowered parameter defaults count the arguments, and then test the argument itself.
    if sign == "instanceof":
        return Binary(sign, left if left.size < 3 else UNKNOWN, UNKNOWN)
    if (left is UNKNOWN and not (right_waits and right.roots)) or (
        right is UNKNOWN and not (left_waits and left.roots)
    ):
        return UNKNOWN
    made = Binary(sign, left, right)
    return made if made.size < LARGEST else binary(sign, *_trimmed(left, right))


def _bitwise(function: Callable[[int, int], int]) -> Callable[[float, float], float]:
    return lambda left, right: (function(int(left), int(right)) + 2**31) % 2**32 - 2**31


ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: left / right if right else left * math.inf,
    "%": math.fmod,
    "**": math.pow,
    "|": _bitwise(operator.or_),
    "&": _bitwise(operator.and_),
    "^": _bitwise(operator.xor),
    "<<": _bitwise(lambda left, right: left << (right & 31)),
    ">>": _bitwise(lambda left, right: left >> (right & 31)),
    ">>>": lambda left, right: int(left) % 2**32 >> (int(right) & 31),
}


def _folded(sign: str, left: Value, right: Value) -> Value:
    same_type = type(left) is type(right)
    if sign == "===" or (sign == "==" and same_type):
        return same_type and left == right
    if sign == "==":
        if is_nullish(left) or is_nullish(right):
            return is_nullish(left) and is_nullish(right)
        return as_number(left) == as_number(right)
    if sign == "<":
        return left < right if same_type and type(left) is str else as_number(left) < as_number(right)
    if sign == "+" and (type(left) is str or type(right) is str):
        text = as_text(left) + as_text(right)
        return text if len(text) < LONGEST_TEXT and UNDEFINED not in (left, right) else UNKNOWN
    try:
        return float(ARITHMETIC[sign](as_number(left), as_number(right))) if sign in ARITHMETIC else False
    except ValueError, OverflowError:
        return UNKNOWN


def as_number(constant: Value) -> float:
    try:
        return math.nan if constant is UNDEFINED else float(constant or 0)
    except ValueError:
        return math.nan


def as_text(constant: Value) -> str:
    if type(constant) is str:
        return constant
    if type(constant) is not float:
        return {True: "true", False: "false", None: "null", UNDEFINED: "undefined"}[constant]
    if not math.isfinite(constant):
        return repr(constant).replace("inf", "Infinity").replace("nan", "NaN")
    if constant.is_integer() and abs(constant) < 1e21:
        return str(int(constant))
    return f"{constant:.15f}".rstrip("0") if 1e-6 <= abs(constant) < 1e-4 else repr(constant).replace("e-0", "e-")


COUNTING = frozenset(("counting",))
"""A root that all changing values share, so that a substitution can put a number in their place."""


class Changing(Operation):
    """(kind, first value, place, stride): a "counter" of a loop, a "varying" variable, or a "field"."""

    __slots__ = ()

    def __init__(self, kind: str, first: Value, place: object, stride: float = 1.0) -> None:
        super().__init__(kind, first, place, stride)
        self.roots = united(self.roots, COUNTING)

    def read(self, key: Any) -> Value:
        kind, first, place, _ = self.operands
        if kind == "field":
            return member(first, key)
        return Changing(kind, member(first, key), place if key == "length" else None)

    def carries(self) -> Iterable[Given]:
        return () if self.operands[0] == "counter" else carried(self.operands[1])

    def substituted(self, env: Env) -> Value:
        kind, first, place, stride = self.operands
        return Changing(kind, env.apply(first), place, stride)
