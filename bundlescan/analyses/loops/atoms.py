"""Takes a loop's tests apart."""

from collections.abc import Iterator
from itertools import permutations

from bundlescan.evaluate.budget import Budget
from bundlescan.evaluate.builtins import Builtin, builtin
from bundlescan.evaluate.changing import Changing
from bundlescan.evaluate.choices import Choice
from bundlescan.evaluate.operators import Binary, Unary
from bundlescan.evaluate.values import Env, Given, Member, Opaque, Operation, Symbolic, Value, carried, member, opened
from bundlescan.evaluate.walking import walk

DEEPEST_SUM = 6


class Tests(Env):
    """Rewrites the operands of tests, whatever they depend on."""

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget, {})

    def apply(self, value: Value) -> Value:
        if not isinstance(value, Choice | Binary | Unary | Changing):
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
            for one, other in permutations(value.arms):
                if type(one) is not Given or type(other) is not Member or one.path[-1:] != (other.key,):
                    continue
                if one.parent and one.parent in walk(other, 1) and one not in walk(value.test):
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
            waiting += value.parts()
        elif type(value) is Unary and value.kind == "not":
            waiting.append(value.operand)
        else:
            yield value
            if flag := flag_of(value):
                waiting += [part.test for part in terms(flag) if type(part) is Choice and part.width < 9]


def unconverted(test: Value) -> Value:
    """`x`, for `Boolean(x)`."""
    return member(test.arguments, 0.0) if type(test) is Opaque and test.target is builtin("Boolean") else test


def flag_of(atom: Value) -> Choice | None:
    """The choice between fixed results that an atom asks about, as in `next === "done"` or `stop == null`."""
    if type(atom) is Unary or (type(atom) is Binary and type(atom.right) is str):
        flag = opened(atom.parts()[0])
        if type(flag) is Choice and not flag.carried() and all(map(_is_fixed, terms(flag))):
            return flag
    return None


def _is_fixed(value: Value) -> bool:
    return not isinstance(value, Symbolic) or value.is_object or type(value) is Choice


def terms(value: Value, depth: int = 0) -> Iterator[Value]:
    """The terms of a sum, and what each may be."""
    yield (value := opened(value))
    if depth < DEEPEST_SUM and (type(value) is Choice or (type(value) is Binary and value.operator in "+-")):
        for operand in value.parts()[-2:]:
            yield from terms(operand, depth + 1)
    elif type(value) is Changing and value.kind == "field":
        yield from terms(value.first, depth + 1)


def options_in(atom: Value) -> list[Given]:
    """The options that an atom tests, compares or calls. One that it only hands to a function does not count."""
    while type(atom) is Opaque:
        atom = member(atom.arguments, 0.0) if type(atom.target) is Builtin else atom.target
    operands = atom.parts() if isinstance(atom, Unary | Binary) else [atom]
    return [option for operand in operands for term in terms(operand) for option in carried(term)]


def is_length(value: Value) -> bool:
    keys = [each.key for each in terms(value) if type(each) is Member]
    keys += [key for each in terms(value) if type(each) is Given for key in each.path[-1:]]
    return "length" in keys or "size" in keys
