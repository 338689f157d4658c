"""Takes the branches of a default apart, down to tests of single options."""

import re
from collections.abc import Iterator

from bundlescan.analyses.tables.clauses import TEXT_TESTS, Clause
from bundlescan.evaluate.budget import Budget
from bundlescan.evaluate.builtins.outside import is_literal
from bundlescan.evaluate.changing import Changing
from bundlescan.evaluate.choices import Choice
from bundlescan.evaluate.operators import Binary, Unary, is_test
from bundlescan.evaluate.settling import Silence
from bundlescan.evaluate.values import (
    Given,
    Member,
    Opaque,
    Symbolic,
    Value,
    carried,
    keys,
    member,
    name_of,
    opened,
    truth,
)
from bundlescan.ir.terms import UNDEFINED

MOST_STEPS = 1200
TURNED = {"===": "===", "==": "===", "<": ">", "<=": ">="}
"""Each comparison with its sides swapped."""
type Way = tuple[tuple[Clause, bool], ...]
"""Each clause must come out as it says."""
type Lines = list[tuple[Way, Value]]
"""The first that holds counts. The last always does."""


class NoTableError(Exception):
    """A test is about something else than the options, or there are too many."""


class Tabulator:
    def __init__(self, budget: Budget) -> None:
        self._silence, self._steps = Silence(budget), 0

    def _step(self, value: Value) -> Value:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise NoTableError
        value = opened(value)
        return opened(value.first) if type(value) is Changing and value.kind == "field" else value

    def lines(self, value: Value) -> Lines:
        value = self._step(value)
        if type(value) is Member:
            return self._looked_up(value)
        if type(value) is not Choice:
            return [((), UNDEFINED if type(value) is Given else self._silence.apply(value))]
        test, (then, otherwise) = self._step(value.test), value.arms
        if is_test(test):  # A minifier writes `a === 1 ? true : b` as `a === 1 || b`.
            then, otherwise = True if then is test else then, False if otherwise is test else otherwise
        while type(test) is Unary and test.kind == "not":
            test, then, otherwise = self._step(test.operand), otherwise, then
        if type(test) is Unary and test.kind != "typeof":
            if test.operand is otherwise:
                return self._with_fallback(otherwise, then, by_truth=False)
            test, then, otherwise = Unary("not", test), otherwise, then
        elif test is then:
            return self._with_fallback(then, otherwise, by_truth=True)
        ways = self._ways(test, True)
        selected = self.lines(then) if ways else []
        lines = [(way + clauses, result) for way in ways for clauses, result in selected]
        self._steps += len(lines)
        return lines[: (ways.index(()) + 1) * len(selected)] if () in ways else lines + self.lines(otherwise)

    def _with_fallback(self, first: Value, fallback: Value, by_truth: bool) -> Lines:
        found: Lines = []
        for clauses, result in self.lines(first):
            is_absent = truth(result) is False if by_truth else result is None or result is UNDEFINED
            if isinstance(result, Symbolic) and not result.is_object and not clauses:
                is_absent = True  # What else may supply it, such as a stored setting, is nobody's default.
            found += (
                [(clauses + more, each) for more, each in self.lines(fallback)] if is_absent else [(clauses, result)]
            )
        return found

    def _looked_up(self, read: Member) -> Lines:
        target = self._step(read.target)
        if not isinstance(read.key, Symbolic):
            is_entry = type(target) is Member and isinstance(target.key, Symbolic)
            entries = self.lines(target) if is_entry else [((), self._silence.apply(target))]
            return [(way, self._silence.apply(member(each, read.key))) for way, each in entries]
        if not is_literal(target):
            return [((), self._silence.apply(read))]
        option = self._subject(read.key)
        lines: Lines = []
        for key in (key for key in keys(target) if not isinstance(key, Symbolic)):
            clause = Clause(option, "===", key), True
            lines += [((clause, *clauses), each) for clauses, each in self.lines(member(target, key))]
        return [*lines, ((), UNDEFINED)]

    def _ways(self, test: Value, holds: bool) -> list[Way]:
        """Each way in which a test can come out as `holds`."""
        test = self._step(test)
        if (decided := truth(test)) is not None:
            return [()] if decided is holds else []
        if type(test) is Unary and test.kind == "not":
            return self._ways(test.operand, not holds)
        if type(test) is Choice and not _is_fallback(test):
            return [*self._ways_through(test, holds)]
        if clause := self._clause(test):
            return [((clause, holds is (type(test) is not Unary)),)]
        decided = truth(self._silence.test(test))
        if decided is None:
            raise NoTableError
        return [()] if decided is holds else []

    def _ways_through(self, test: Choice, holds: bool) -> Iterator[Way]:
        then, otherwise = (
            self._ways(side if arm is test.test else arm, holds)
            for side, arm in zip((True, False), test.arms, strict=True)
        )
        for side, own, other in (True, then, otherwise), (False, otherwise, then):
            # In `a || b`, the second way need not say that `a` fails.
            firsts = [()] if other == [()] and own != [()] else self._ways(test.test, side) if own else []
            self._steps += len(firsts) * len(own)
            yield from (first + rest for first in firsts for rest in own)

    def _clause(self, test: Value) -> Clause | None:
        if type(test) is Unary:
            return None if test.kind == "typeof" else _about(test.operand, "given", None)
        if type(test) is Binary and test.operator in TURNED:
            left, right = opened(test.left), opened(test.right)
            if isinstance(left, Symbolic):
                return _about(left, "===" if test.operator == "==" else test.operator, right)
            return _about(right, TURNED[test.operator], left)
        if type(test) is Opaque and test.method in TEXT_TESTS:
            return _about(test.target, test.method or "", opened(member(test.arguments, 0.0)))
        if type(test) is Opaque and (regex := re.fullmatch(r"(/.*)\.test", name_of(test.target))):
            return _about(member(test.arguments, 0.0), "matches", regex[1])
        return _about(test, "on", None)

    def _subject(self, key: Value) -> Given:
        if not (options := _options(key)):
            raise NoTableError
        return options[0]


def _about(subject: Value, operator: str, operand: Value) -> Clause | None:
    options = _options(subject)
    return Clause(options[0], operator, operand) if options and not isinstance(operand, Symbolic) else None


def _options(value: Value) -> list[Given]:
    return [option for option in carried(value) if option.path and option.path[-1] != "length"]


def _is_fallback(choice: Choice) -> bool:
    """An option with its own default, as against an `&&` or an `||` of tests."""
    return (
        type(test := choice.test) is Unary
        and test.kind in ("nullish", "undefined")
        and test.operand is choice.otherwise
    )
