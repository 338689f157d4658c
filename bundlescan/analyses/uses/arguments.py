"""All that an argument in a caller's source may be when the call runs."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from bundlescan.analyses.uses.doubts import Doubt, Guarded
from bundlescan.analyses.uses.late_writes import CallerLinker
from bundlescan.analyses.uses.lending import Loan
from bundlescan.analyses.uses.parts import Part, parts_of
from bundlescan.evaluate.builtins import Builtin
from bundlescan.evaluate.changing import Changing
from bundlescan.evaluate.choices import Choice, choice
from bundlescan.evaluate.functions import Closure, Instance
from bundlescan.evaluate.objects import Fields, Merged, Without
from bundlescan.evaluate.operators import Binary, Unary, binary, is_test, unary
from bundlescan.evaluate.primitives import as_number
from bundlescan.evaluate.things import Each, Items, Thing, listed
from bundlescan.evaluate.values import (
    EACH,
    ENVIRONMENT,
    UNKNOWN,
    Given,
    Member,
    Opaque,
    Symbolic,
    Value,
    call,
    core,
    keys,
    member,
    name_of,
    opened,
    parts,
    truth,
)
from bundlescan.ir.terms import UNDEFINED
from bundlescan.modules.module import Module

OBJECT = Thing()
NUMBERS: tuple[Value, ...] = (0.0, -1.0, 0.5, 1.0, 1000.0, math.nan)
TEXTS: tuple[Value, ...] = ("", "text")
BOOLEANS: tuple[Value, ...] = (True, False)
ANYTHING: tuple[Value, ...] = (UNDEFINED, None, OBJECT, *NUMBERS, *TEXTS, *BOOLEANS)
"""A value that is not known is tried as each of these samples."""
GIVES_NUMBER = re.compile(r"Number(\.parse\w+)?|parse(Int|Float)|Math\.\w+|Date\.now")
GIVES_TEXT = re.compile(r"String|JSON\.stringify")
_MAY_LACK_A_ROW = Doubt("its table is read by a key that it may lack")
DEEPEST = 14
MOST_LEAVES = 300


class Possibility(NamedTuple):
    value: Value
    """A constant, or OBJECT."""
    is_exact: bool = True
    """False for a sample that stands for a value that is not known."""


class Surroundings(Struct, frozen=True):
    """The code that an argument comes from."""

    linker: CallerLinker
    passed_as: Callable[[Given], Sequence[Value] | None]
    """The argument lists that a function is called with. None when it may have callers that are out of sight."""
    is_own: Callable[[Part], bool]
    """Whether a part is of the package that is being called."""
    loans_of: Callable[[Value], list[Loan]]


class _Leaf(NamedTuple):
    value: Value
    conditions: tuple[tuple[Value, Value, bool], ...] = ()
    """(test, the value that it is about, how it came out) for each choice that led here."""

    def guarding(self, inner: Value) -> Value:
        """The same tests hold for a value that this one holds, or is worked out from."""
        return (
            Guarded(inner, lambda: [(test, holds) for test, _, holds in self.conditions]) if self.conditions else inner
        )


class Argument:
    def __init__(
        self, around: Surroundings, values: Sequence[Value], module: Module | None = None, literal: Value = None
    ) -> None:
        """`module` makes the call. `literal` is an object written out in the call, which nothing shares."""
        self._around, self._values, self._module, self._literal = around, values, module, literal
        self._holders: dict[tuple[Value, tuple[str, ...]], None] = {}
        """The objects that it was read from and that other code may have too, each with the keys from there."""
        self._shared: list[Value] = []

    @cached_property
    def cases(self) -> list[Possibility]:
        return [case for leaf in self._leaves for case in self._cases_of(leaf) if _meets(case, leaf)]

    @property
    def doubts(self) -> list[str]:
        """Why there may be other cases."""
        return [leaf.value.note for leaf in self._all_leaves if type(leaf.value) is Doubt]

    def loans(self) -> list[tuple[Loan, tuple[str, ...]]]:
        """The calls that get an object which holds it, each with the keys that lead to it."""
        return [(loan, path) for holder, path in self._holders for loan in self._around.loans_of(holder)]

    @property
    def is_absent(self) -> bool:
        return all(case.value is UNDEFINED for case in self.cases)

    @property
    def is_set(self) -> bool:
        return all(case.value is not UNDEFINED for case in self.cases)

    @property
    def is_open(self) -> bool:
        """Whether it may have keys, or items, that `names` does not show."""
        return any(map(self._is_open, self._objects))

    @property
    def is_function(self) -> bool:
        return any(type(core(leaf.value)) is Closure for leaf in self._leaves)

    @property
    def is_object(self) -> bool:
        """Whether it is known to be a plain object, in at least one case."""
        return any(isinstance(each, Fields | Merged) for each in self._objects)

    @property
    def is_list(self) -> bool:
        return any(type(each) is Items for each in self._objects)

    def names(self) -> list[str]:
        layers = (layer for each in self._objects for layer in self._layers(each))
        return [*dict.fromkeys(key for layer in layers for key in keys(layer) if type(key) is str)]

    def items(self) -> list[Argument]:
        """Of a list, or the values of an object."""
        listed = [self._with([item]) for each in self._objects if type(each) is Items for item in each.parts()]
        return listed + [self.get(key) for key in self.names()]

    def makers(self) -> list[tuple[Part, Argument]]:
        """The calls into a package that it may be the result of, each with its arguments."""
        made = ((part, leaf) for leaf in self._leaves for part in parts_of(leaf.value) if part.maker)
        return [(part, self._with([leaf.guarding(part.arguments)])) for part, leaf in made]

    def is_own(self, part: Part) -> bool:
        return self._around.is_own(part)

    def get(self, *path: str | int) -> Argument:
        found = self
        for key in path:
            found._around.linker.budget.renew()
            found._shared.clear()
            values, may_lack = found._entries(float(key) if isinstance(key, int) else key, 0)
            holders = [*found._holders, *((each, ()) for each in found._shared)]
            found = found._with([*values, UNDEFINED] if may_lack else values)
            found._holders = dict.fromkeys((each, (*keys, str(key))) for each, keys in holders)
        return found

    def _with(self, values: Sequence[Value]) -> Argument:
        return Argument(self._around, values, self._module, self._literal)

    @cached_property
    def _leaves(self) -> list[_Leaf]:
        return [leaf for leaf in self._all_leaves if type(leaf.value) is not Doubt]

    @cached_property
    def _all_leaves(self) -> list[_Leaf]:
        found: list[_Leaf] = []
        waiting = [(_Leaf(value), 0) for value in self._values]
        for (value, conditions), depth in waiting:
            value = opened(value)
            if depth > DEEPEST or len(waiting) > MOST_LEAVES:
                found.append(_Leaf(UNKNOWN, conditions))
            elif type(value) is Guarded:
                known = ((test, value.value, holds) for test, holds in value.tests() if truth(test) is None)
                waiting.append((_Leaf(value.value, (*conditions, *known)), depth))
            elif type(value) is Choice:
                arms = (value.then, True), (value.otherwise, False)
                waiting += [(_Leaf(arm, (*conditions, (value.test, arm, holds))), depth + 1) for arm, holds in arms]
            elif (sources := self._sources_of(value)) is not None:
                waiting += [(_Leaf(source, conditions), depth + 1) for source in sources]
            else:
                found.append(_Leaf(value, conditions))
        return found

    def _sources_of(self, value: Value) -> Sequence[Value] | None:
        if type(value) is Each:
            return value.items
        if type(value) is Changing and value.kind != "counter":
            return [value.first] if value.kind == "field" else [value.first, UNKNOWN]
        if type(value) is Member and isinstance(value.key, Symbolic) and type(table := opened(value.target)) is Fields:
            rest = UNKNOWN if self._is_open(table) or not keys(table) else _MAY_LACK_A_ROW
            return [*(member(table, key) for key in keys(table)), rest]
        if type(value) is Member and type(value.key) is str and type(value.target) is Merged:
            return self._with([value.target]).get(value.key)._values
        if type(value) is Given and value.root is not ENVIRONMENT and (lists := self._around.passed_as(value.root)):
            passed = self._with(lists)
            for key in value.path:
                values, may_lack = passed._entries(key, 0) if key != EACH else ([UNKNOWN], False)
                passed = self._with([*values, UNDEFINED] if may_lack else values)
            return passed._values
        return None

    @property
    def _objects(self) -> list[Symbolic]:
        return [leaf.value for leaf in self._leaves if isinstance(leaf.value, Symbolic) and not _samples(leaf.value)]

    def _layers(self, value: Value, depth: int = 0) -> Iterator[Value]:
        inner = value.layers if type(value) is Merged else [value.base] if isinstance(value, Fields | Without) else []
        if not isinstance(value, Merged | Without):
            yield value
        for layer in self._with(inner)._objects:
            yield from self._layers(layer, depth + 1) if depth < DEEPEST else [UNKNOWN]

    def _is_open(self, value: Value) -> bool:
        return any(
            not isinstance(layer, Thing)
            or (type(layer) is Items and layer.rest is not None)
            or any(isinstance(key, Symbolic) for key in keys(layer))
            for layer in self._layers(value)
        )

    def _entries(self, key: Value, depth: int) -> tuple[list[Value], bool]:
        """The values under a key, and whether the key may be missing."""
        found: list[Value] = [leaf.value for leaf in self._all_leaves if type(leaf.value) is Doubt]
        may_lack = False
        for leaf in self._leaves:
            if not isinstance(leaf.value, Symbolic) or _samples(leaf.value):
                may_lack |= any(_meets(case, leaf) for case in self._cases_of(leaf))
                continue
            values, lacks = self._entry(leaf.value, key, depth) if depth < DEEPEST else ([UNKNOWN], False)
            is_shared = leaf.value is not self._literal
            later = self._around.linker.stored(leaf.value, key, self._module) if is_shared and type(key) is str else []
            found += [*map(leaf.guarding, values), *later]
            self._shared += [leaf.value] if is_shared and isinstance(leaf.value, Fields) else []
            may_lack |= lacks
        return found, may_lack

    def _entry(self, value: Symbolic, key: Value, depth: int) -> tuple[list[Value], bool]:
        if isinstance(value, Fields):
            computed: list[Value] = [UNKNOWN for each in value.entries if isinstance(each, Symbolic)]
            if key in value.entries:
                return [value.member(key), *computed], False
            inherited, may_lack = self._with([value.base])._entries(key, depth + 1)
            return inherited + computed, may_lack and not computed
        if isinstance(value, Without):
            return ([], True) if key in value.taken else self._with([value.base])._entries(key, depth + 1)
        if type(value) is Merged:
            found: list[Value] = []
            for layer in reversed(value.layers):
                values, may_lack = self._with([layer])._entries(key, depth + 1)
                found += values
                if not may_lack:
                    return found, False
            return found, True
        entry = value.member(key)
        # A spread in the package leaves out what an instance has from its class, such as a getter.
        is_inherited = type(value) is Instance and key not in keys(value)
        return ([], True) if entry is UNDEFINED else ([entry, *[UNKNOWN] * is_inherited], False)

    def _cases_of(self, leaf: _Leaf) -> list[Possibility]:
        value = leaf.value
        if not isinstance(value, Symbolic):
            return [Possibility(value)]
        if type(value) is Given and value.root is ENVIRONMENT and len(value.path) == 1:
            return [Possibility(UNDEFINED), *(Possibility(text, False) for text in TEXTS)]
        if type(value) is Opaque and name_of(value.target) in ("Number", "parseInt", "parseFloat"):
            inner = self._with([leaf.guarding(member(value.arguments, 0.0))]).cases
            exact = [Possibility(as_number(c.value)) for c in inner if c.is_exact and not isinstance(c.value, Symbolic)]
            return exact + [Possibility(number, False) for number in NUMBERS if len(exact) < len(inner)]
        if value.is_object or any(map(self._around.is_own, parts_of(value))):
            return [Possibility(OBJECT)]
        return [Possibility(sample, False) for sample in _samples(value) or ANYTHING]


def _samples(value: Value) -> tuple[Value, ...]:
    """Where a value is known to be no object, those of its type."""
    if is_test(value):
        return BOOLEANS
    if type(value) is Binary and value.operator == "+":
        return ("text",) if any(type(side) is str and side for side in _summands(value)) else NUMBERS + TEXTS
    if type(value) is Given and value.root is ENVIRONMENT and value.path:
        return TEXTS
    if type(value) is Opaque and type(value.target) is Builtin:
        name = value.target.name
        return (
            NUMBERS
            if GIVES_NUMBER.fullmatch(name)
            else TEXTS
            if GIVES_TEXT.fullmatch(name)
            else BOOLEANS * (name == "Boolean")
        )
    return NUMBERS if type(value) in (Binary, Changing) else TEXTS if type(value) is Unary else ()


def _summands(value: Value) -> list[Value]:
    return [*_summands(value.left), value.right] if type(value) is Binary and value.operator == "+" else [value]


def _meets(case: Possibility, leaf: _Leaf) -> bool:
    """In `limit ?? 3`, the first arm is never undefined."""
    return all(truth(_tried(test, arm, case.value, 4)) is not (not holds) for test, arm, holds in leaf.conditions)


def _tried(test: Value, subject: Value, sample: Value, depth: int) -> Value:
    """A test, with a sample in place of the value that it is about."""
    if test is subject and subject is not UNKNOWN:
        return sample
    if not depth or not isinstance(test, Unary | Binary | Choice | Opaque):
        return test
    inner = [
        _tried(part, subject, sample, depth - 1) for part in parts(test.arguments if type(test) is Opaque else test)
    ]
    if type(test) is Unary:
        return unary(test.kind, inner[0])
    if type(test) is Binary:
        return binary(test.operator, *inner)
    if type(test) is Choice:
        return choice(*inner)
    return call(test.target, UNDEFINED, listed(inner)) if type(test) is Opaque and test.method is None else test
