"""The parts of a package that a value is, or holds."""

import re
from collections.abc import Callable, Container, Iterator
from functools import reduce
from typing import NamedTuple

from bundlescan.evaluate.builtins import External, constructed
from bundlescan.evaluate.changing import Changing
from bundlescan.evaluate.choices import Choice, outcomes
from bundlescan.evaluate.functions import Call, Closure, Instance, applied, class_kind
from bundlescan.evaluate.objects import Fields, Merged, Without
from bundlescan.evaluate.things import Bound, Each, Items, Thing
from bundlescan.evaluate.values import EACH, UNKNOWN, Member, Opaque, Symbolic, Value, keys, member
from bundlescan.modules.module import Unit
from bundlescan.modules.specifiers import package_of

type ExportPath = tuple[str, ...]
LONGEST_CHAIN = 16
MOST_HELD = 3000
KEEPS_NOTHING = re.compile(
    r"helper .*|console\.\w+|JSON\.\w+|Object\.(freeze|seal|keys)|Promise\.(all|resolve)|Boolean"
)
"""These give their argument back, or only look at it."""


class Part(NamedTuple):
    """Something that a package exports, or that a call into it gave."""

    specifier: str
    path: ExportPath = ()
    """The names typed from the import on, without parentheses and without a leading `default`."""
    maker: Part | None = None
    """What was last called on the way."""
    arguments: Value = None
    """Those of that call."""

    @property
    def subpath(self) -> str:
        return "." + self.specifier.removeprefix(package_of(self.specifier))

    def under(self, key: Value) -> Part:
        """An item goes by the name of its list. A subclass gets its parent's methods as an instance does."""
        if key == "prototype":
            return self.called(UNKNOWN)
        if key == "constructor" and self.maker:
            return self.maker
        return self._replace(path=(*self.path, key)) if type(key) is str and key != EACH else self

    def called(self, arguments: Value) -> Part:
        return Part(self.specifier, self.path, self, arguments)


def parts_of(value: Value, depth: int = 0) -> Iterator[Part]:
    """What a value may itself be."""
    for outcome in outcomes(value) if depth < LONGEST_CHAIN else ():
        if isinstance(outcome, External):
            yield reduce(Part.under, filter(None, outcome.name.split(".")), Part(outcome.package))
        elif isinstance(outcome, Opaque):
            for part in parts_of(outcome.target, depth + 1):
                if outcome.method in ("catch", "finally", "bind"):
                    yield part
                else:
                    is_direct = outcome.method in (None, "call", "apply")
                    yield (part if is_direct else part.under(outcome.method)).called(outcome.arguments)
        elif type(outcome) is Member:
            yield from (part.under(outcome.key) for part in parts_of(outcome.target, depth + 1))
        elif type(outcome) is Changing:
            yield from parts_of(outcome.first, depth + 1)
        elif isinstance(outcome, Fields | Without):
            yield from parts_of(outcome.base, depth + 1)
        elif type(outcome) is Each:
            yield from (part for item in outcome.items for part in parts_of(item, depth + 1))


class Holdings:
    """Finds all that the holder of a value can get at."""

    def __init__(self, matters: Callable[[Part], bool], involved: Container[Unit]) -> None:
        """Only a function in an `involved` statement can give a part that it was not handed."""
        self._matters, self._involved = matters, involved

    def parts(self, value: Value) -> list[Part]:
        return [each for each in self.within(value) if isinstance(each, Part)]

    def has_parts(self, value: Value) -> bool:
        return any(isinstance(each, Part) for each in self.within(value))

    def within(self, value: Value) -> Iterator[Part | Closure]:
        return self._within(value, {})

    def _is_handed_parts(self, call: Call, known: dict[Call, bool]) -> bool:
        """Calls nest and share their arguments, so each is asked only once."""
        if call not in known:
            known[call] = False
            known[call] = any(isinstance(each, Part) for each in self._within(call.arguments, known))
        return known[call]

    def _within(self, value: Value, known: dict[Call, bool]) -> Iterator[Part | Closure]:
        seen: set[Value] = set()
        waiting = [value]
        for each in waiting:
            if not isinstance(each, Symbolic) or each in seen or len(seen) > MOST_HELD:
                continue
            seen.add(each)
            if type(each) is Call:
                if each.closure.outer.unit in self._involved or self._is_handed_parts(each, known):
                    waiting.append(each.opened())
            elif type(each) is Choice:
                waiting += each.arms
            elif isinstance(each, External | Opaque | Member):
                yield from filter(self._matters, parts_of(each))
                waiting += _table_behind(each)
            elif type(each) is Closure:
                yield each
                waiting += self._given_by(each) if each.outer.unit in self._involved else ()
            else:
                waiting += _contents(each)

    def _given_by(self, closure: Closure) -> list[Value]:
        if closure.is_class:
            return [constructed(closure.parent, UNKNOWN)]  # Only its own `super()` calls the parent's constructor.
        return [applied(result, closure.envs) for result in closure.frame(None).results()]


def _table_behind(value: Symbolic) -> list[Value]:
    """`table[name]` may be anything in the table."""
    return [value.target] if type(value) is Member and isinstance(value.target, Thing) else []


def _contents(value: Symbolic) -> list[Value]:
    if type(value) is Bound:
        return [value.function, value.this]
    if type(value) is Instance:
        return [*(member(value, key) for key in keys(value)), *(method for _, method in value.kind.methods)]
    if isinstance(value, Fields) and "prototype" in value.entries and (kind := class_kind(value)):
        return [*value.parts(), kind.this]
    if isinstance(value, Fields):
        return [*value.parts(), *(key for key in value.entries if isinstance(key, External))]
    if isinstance(value, Thing) and not isinstance(value, Items | Merged | Without):  # a module
        return [key if isinstance(key, External) else member(value, key) for key in keys(value)]
    return [*value.parts()] if isinstance(value, Thing | Each | Changing) else []
