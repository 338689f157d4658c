"""Takes a loop's tests apart."""

from collections.abc import Iterator
from itertools import permutations

from bundlescan.evaluate.builtins import Builtin, builtin
from bundlescan.evaluate.operators import Binary, Changing, Choice, Unary
from bundlescan.evaluate.values import (
    Env,
    Given,
    Member,
    Opaque,
    Operation,
    Symbolic,
    Value,
    carried,
    member,
    opened,
    walk,
)

DEEPEST_SUM = 6


class Tests(Env):
    """Rewrites the operands of tests, whatever they depend on."""

    def __init__(self) -> None:
        super().__init__({})

    def apply(self, value: Value) -> Value:
        if type(value) not in (Choice, Binary, Unary, Changing):
            return value
        if value not in self.memo:
            self.memo[value] = self.rewritten(value)
        return self.memo[value]

    def rewritten(self, value: Operation) -> Value:
        return value.substituted(self)


class SameOption(Tests):
    """Reads `ready ? options.max : prepare(options).max` as `options.max`, where `prepare` cannot be followed."""

    def rewritten(self, value: Operation) -> Value:
        if type(value) is Choice:
            for one, other in permutations(value.operands[1:]):
                same_key = type(one) is Given and type(other) is Member and one.path[-1:] == other.operands[1:]
                if same_key and one.parent in walk(other, 1) and one not in walk(value.operands[0]):
                    return one
        return super().rewritten(value)


def atoms(test: Value) -> Iterator[Symbolic]:
    """The comparisons and calls that decide a test, also where they do so through a flag or a function."""
    seen: set[Symbolic] = set()
    waiting = [test]
    while waiting:
        value = opened(unconverted(waiting.pop()))
        if not isinstance(value, Symbolic) or value in seen:
            continue
        seen.add(value)
        if type(value) is Choice:
            waiting += value.operands
        elif type(value) is Unary and value.operands[0] == "not":
            waiting.append(value.operands[1])
        else:
            yield value
            if flag := flag_of(value):
                waiting += [part.operands[0] for part in terms(flag) if type(part) is Choice and part.width < 9]


def unconverted(test: Value) -> Value:
    """`x`, for `Boolean(x)`."""
    is_conversion = type(test) is Opaque and test.operands[0] is builtin("Boolean")
    return member(test.operands[2], 0.0) if is_conversion else test


def flag_of(atom: Value) -> Choice | None:
    """The choice between fixed results that an atom asks about, as in `next === "done"` or `stop == null`."""
    if type(atom) is Unary or (type(atom) is Binary and type(atom.operands[2]) is str):
        flag = opened(atom.operands[1])
        if type(flag) is Choice and not flag.carried() and all(map(_is_fixed, terms(flag))):
            return flag
    return None


def _is_fixed(value: Value) -> bool:
    return not isinstance(value, Symbolic) or value.is_object or type(value) is Choice


def terms(value: Value, depth: int = 0) -> Iterator[Value]:
    """The terms of a sum, and what each may be."""
    yield (value := opened(value))
    if depth < DEEPEST_SUM and (type(value) is Choice or (type(value) is Binary and value.operands[0] in "+-")):
        for operand in value.operands[1:]:
            yield from terms(operand, depth + 1)
    elif type(value) is Changing and value.operands[0] == "field":
        yield from terms(value.operands[1], depth + 1)


def options_in(atom: Value) -> list[Given]:
    """The options that an atom tests, compares or calls. One that it only hands to a function does not count."""
    while type(atom) is Opaque:
        target, _, arguments = atom.operands
        atom = member(arguments, 0.0) if type(target) is Builtin else target
    operands = atom.operands[1:] if type(atom) in (Unary, Binary) else [atom]
    return [option for operand in operands for term in terms(operand) for option in carried(term)]


def is_length(value: Value) -> bool:
    keys = (
        each.operands[1] if type(each) is Member else each.path[-1:]
        for each in terms(value)
        if type(each) in (Member, Given)
    )
    return any(key in ("length", "size", ("length",), ("size",)) for key in keys)
