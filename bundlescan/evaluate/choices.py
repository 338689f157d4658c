"""A value that depends on a test that is not decided."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from bundlescan.evaluate.operators import Unary, trimmed
from bundlescan.evaluate.values import (
    LARGEST,
    MISSING,
    UNKNOWN,
    Env,
    Given,
    Missing,
    Operation,
    Symbolic,
    Trail,
    Value,
    call,
    carried,
    core,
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


class Choice(Operation):
    """An arm may be a call that gives the choice itself, so each answer starts as none."""

    __slots__ = ("_core", "_keys", "_truth", "otherwise", "test", "then", "width")

    def __init__(self, test: Symbolic, then: Value, otherwise: Value) -> None:
        # This is the most common value by far, so it spells out what `Operation` would do in a loop.
        self.test, self.then, self.otherwise = test, then, otherwise
        roots, size, width = test.roots, 0, 2
        for arm in then, otherwise:
            if isinstance(arm, Symbolic):
                size += arm.size
                width += arm.width - 1
                if (own := arm.roots) is not roots and own:
                    roots = united(roots, own)
        # A fallback's test repeats one of its arms, which must not count twice.
        self.roots, self.width, self.size = roots, width, 1 + (size if size > test.size else test.size)
        self._carried = self._members = None
        self._keys: dict[Value, None] | None = None
        self._truth: bool | Missing | None = MISSING
        self._core: Symbolic | None = None

    @property
    def arms(self) -> tuple[Value, Value]:
        return self.then, self.otherwise

    def parts(self) -> Sequence[Value]:
        return self.test, self.then, self.otherwise

    def truth(self) -> bool | None:
        if self._truth is MISSING:
            self._truth = None
            test, then, otherwise = self.test, self.then, self.otherwise
            one = True if then is test is not UNKNOWN else truth(then)
            if one is not None and one is (False if otherwise is test is not UNKNOWN else truth(otherwise)):
                self._truth = one
        return self._truth

    def read(self, key: Value) -> Value:
        return choice(self.test, member(self.then, key), member(self.otherwise, key))

    def keys(self) -> Iterable[Value]:
        if self._keys is None:
            self._keys = {}
            self._keys = dict.fromkeys([*keys(self.then), *keys(self.otherwise)])
        return self._keys

    def core(self) -> Value:
        if self._core is None:
            self._core = self
            one = core(self.then)
            if isinstance(one, Symbolic) and type(one) is not Choice and one is core(self.otherwise):
                self._core = one
        return self._core

    def carries(self) -> Iterable[Given]:
        return carried(self.then) + carried(self.otherwise)

    def call(self, this: Value, arguments: Value) -> Value:
        if self.core() is not self:
            return call(self.core(), this, arguments)
        if self.width > WIDEST:
            return super().call(this, arguments)
        return choice(self.test, call(self.then, this, arguments), call(self.otherwise, this, arguments))

    def send(self, name: str, arguments: Value) -> Value:
        if self.core() is not self and type(self.core()) is not Given:
            return call(self.member(name), self, arguments)
        if self.width > WIDEST:
            return super().send(name, arguments)
        return choice(self.test, send(self.then, name, arguments), send(self.otherwise, name, arguments))

    def within(self, trail: Trail) -> Value:
        test = self.test
        return Choice(test, *[x.within(trail) if isinstance(x, Symbolic) and x is not test else x for x in self.arms])

    def substituted(self, env: Env) -> Value:
        return chosen(env.apply(self.test), env.apply, self.test, self.then, self.otherwise)


def chosen[T](test: Value, evaluate: Callable[[T], Value], source: T, then: T, otherwise: T) -> Value:
    """Evaluates only the arms that `test`, the value of `source`, leaves open."""
    decided = None if type(test) is Unary else truth(test)
    if decided is not None or not isinstance(test, Symbolic):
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
    if decided is None and isinstance(test, Symbolic):
        return _undecided(test, then, otherwise)
    return then if decided else otherwise


def _undecided(test: Symbolic, then: Value, otherwise: Value) -> Value:
    if then is otherwise or (type(then) is type(otherwise) and type(then) in (float, str) and then == otherwise):
        return then
    if then is UNDEFINED or otherwise is UNDEFINED or otherwise is test:
        # `options ? options.size : undefined` is `options?.size`.
        present, read = presence(test, then is not UNDEFINED), otherwise if then is UNDEFINED else then
        if present and type(read) is Given and read is not present and read.is_under(present):
            return read
    if isinstance(then, Symbolic) and then.copied_into is otherwise is not None:
        return then.when(test)  # A merge that skips some keys is still a merge.
    if isinstance(otherwise, Symbolic) and otherwise.copied_into is then is not None:
        return otherwise
    made = Choice(test, then, otherwise)
    return made if made.size < LARGEST else choice(*trimmed(test, then, otherwise))


def presence(test: Value, holds: bool = True) -> Given | None:
    """The option that must be given for a simple test to come out as `holds`."""
    if type(test) is Unary:
        operand = test.operand
        if test.kind == "not":
            return presence(operand, not holds)
        return operand if test.kind != "typeof" and not holds and type(operand) is Given else None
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
            stack += value.otherwise, value.then
