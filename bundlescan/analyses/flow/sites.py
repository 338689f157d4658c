"""The defaults that one function supplies itself."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from bundlescan.analyses.flow.graph import Node
from bundlescan.analyses.flow.guards import is_typed
from bundlescan.evaluate.builtins import External
from bundlescan.evaluate.effort import EFFORT
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.functions import Call
from bundlescan.evaluate.objects import Fields, Items, Merged, Thing, Without
from bundlescan.evaluate.operators import Binary, Choice, Unary, is_test, outcomes, presence
from bundlescan.evaluate.settling import Silence
from bundlescan.evaluate.values import (
    EACH,
    ENVIRONMENT,
    UNKNOWN,
    Assuming,
    Given,
    Opaque,
    Symbolic,
    Value,
    carried,
    given_in,
    keys,
    member,
    opened,
    roots_of,
    truth,
)
from bundlescan.ir.terms import UNDEFINED, Guard, Term, is_a
from bundlescan.rulebook import Rulebook

FIXED = Given()
"""The root of the options that the package sets for a dependency, which no caller can change."""
LARGEST_MERGE = 200
MOST_SOURCES = 6
"""A value that may be any of more options is data that the function works on."""


class Place(NamedTuple):
    frame: Frame
    guard: Guard
    offset: int
    rule: str


class Site(Struct, eq=False):
    """A place that supplies a value for an absent option, or hands the option to a dependency."""

    frame: Frame
    guard: Guard
    offset: int
    rule: str
    option: Given
    value: Value
    choice: Choice | None = None
    dependency: str | None = None
    term: Term = None
    """The fallback as it is written, where the site is one choice in the code."""
    settled: tuple[int, Value] | None = None
    """Its value after so many steps, for the callers that have no part in it."""
    _falsy: bool | None = None

    def replaces_falsy(self) -> bool:
        if self._falsy is None and self.choice is not None:
            test, then, _ = self.choice.operands
            self._falsy = truth(Silence({self.option: 0.0}).test(test)) is (then is self.value)
        return bool(self._falsy)

    def is_ruled_out(self) -> bool:
        arms = self.choice.operands[1:] if self.choice and self.guard else ()
        return any(is_typed(arm, self.frame, self.guard) for arm in arms if arm is not self.value)


def sites_of(node: Node, rules: Rulebook) -> Iterator[Site]:
    frame = node.frame
    if node.kind:
        return
    for term, guard, offset, rule in frame.function.sites:
        EFFORT.renew()
        value = frame.evaluate(term)
        if type(value) is Choice:
            written = frame.body.slots[term] if type(term) is int else term
            for site in _fallbacks(value, Place(frame, guard, offset, rule)):
                if is_a(written, "choice"):
                    site.term = written[2 if site.value is value.operands[1] else 3]
                yield site
        elif isinstance(value, Fields | Merged):
            yield from _merged(value, Place(frame, guard, offset, rule))
    if not frame.function.calls:
        return
    merging = {edge.slot for edge in node.edges if edge.kind == "call" and _merges(edge.callee, 2)}
    for slot, guard, end, _ in frame.function.calls:
        value, term = frame.evaluate(slot), frame.body.slots[slot]
        if (value is UNKNOWN or type(value) is Call) and slot not in merging:
            continue
        place = Place(frame, guard, end - 1, "merged-defaults")
        if slot in merging or type(value) is Merged:
            for outcome in outcomes(value):
                yield from _merged(outcome, place)
        elif type(value) is Fields and type(data := value.entries.get("data")) is Merged:
            yield from _merged(data, place)
        elif isinstance(value, Opaque) and isinstance(value.operands[0], External):
            yield from _handed_over(value.operands[0], value.operands[2], place, rules)
        elif term[0] == "super" and isinstance(parent := frame.evaluate(term[1]), External):
            yield from _handed_over(parent, frame.items(term[2]), place, rules)


def _fallbacks(choice: Choice, place: Place) -> Iterator[Site]:
    """A choice is a default where one arm is an option, and the option's absence selects the other arm."""
    test, then, otherwise = choice.operands
    if not isinstance(test, Symbolic) or not test.roots:
        return
    if then is test and is_test(otherwise):
        return  # `stale || data === undefined` is a condition.
    tested: list[Given] | None = None
    for arm, fallback, selects_fallback in (then, otherwise, False), (otherwise, then, True):
        if type(arm) is Binary:
            arm, fallback = _unscaled(arm, fallback)
        if fallback is UNDEFINED or fallback is test or len(options := carried(arm)) > MOST_SOURCES:
            continue
        for option in options:
            if presence(test, not selects_fallback) is not option:
                if tested is None:
                    tested = [part for part in given_in(test, 2) if part.path]
                if not any(map(option.is_under, tested)):
                    continue
                # A helper that takes the default as an argument may ask whether it got one.
                assumed = {fallback: Thing(), option: UNDEFINED} if type(fallback) is Given else {option: UNDEFINED}
                if truth(Silence(assumed, steps=200).test(test)) is not selects_fallback:
                    continue
            if fallback is True and _is_a_flag_being_set(option, arm, test):
                continue
            if not _is_made_from(fallback, option) and not _is_required(option, place):
                yield Site(*place, option, fallback, choice)


def _unscaled(arm: Binary, fallback: Value) -> tuple[Value, Value]:
    """In `seconds != null ? seconds * 1000 : 60000`, the option's default is 60."""
    if arm.operands[0] != "*" or type(fallback) is not float:
        return arm, fallback
    option, scale = sorted(arm.operands[1:], key=lambda side: type(side) is float)
    return (option, fallback / scale) if type(scale) is float and scale > 0 else (arm, fallback)


def _is_a_flag_being_set(option: Given, flag: Value, test: Value) -> bool:
    """As in `started || (started = true)`, where the option has a default of `false` already."""
    tests_truth = test is flag or (type(test) is Unary and test.operands == ("not", flag))
    return tests_truth and Silence({option: UNDEFINED}, steps=20).apply(flag) is False


def _is_required(option: Given, place: Place) -> bool:
    """Without the option, the function never gets this far."""
    guard = place.guard
    while guard is not None:
        test = place.frame.evaluate(guard[0]) if not guard[2] else None  # only what an earlier exit implies
        if (
            option.root in roots_of(test)
            and option in given_in(test)
            and truth(Assuming({option: UNDEFINED, ENVIRONMENT: UNDEFINED}).apply(test)) is False
        ):
            return True
        guard = guard[1]
    return False


def _is_made_from(value: Value, option: Given) -> bool:
    """Then the choice converts the option, as `Array.isArray(x) ? x : [x]` does."""
    if option.root not in roots_of(value):
        return False
    return any(part.is_under(option) for part in given_in(value, 2))


def _layers(value: Value) -> list[Value]:
    merged = value.base if isinstance(value, Fields) else value
    return merged.layers if type(merged) is Merged else []


def _merged(value: Value, place: Place) -> Iterator[Site]:
    layers = _layers(value)
    open_ended = [n for n, layer in enumerate(layers) if not isinstance(layer, Fields) or layer.base is not UNDEFINED]
    earlier = layers[: open_ended[-1]] if open_ended else []
    for key in [*dict.fromkeys(key for layer in earlier for key in keys(layer))][:LARGEST_MERGE]:
        found = member(value, key) if type(key) is str else None
        for depth in range(len(open_ended)):  # Each may give the key, over what the ones before it leave.
            if type(found) is not Choice or (depth and any(found is member(layer, key) for layer in earlier)):
                break
            yield from _fallbacks(found, place)
            found = found.operands[1]


def _merges(node: Node, depth: int) -> bool:
    """Whether a function merges its arguments, so that a caller can hand it an object of defaults."""
    frame, known = node.frame, node.merges.get(depth)
    if known is None:
        if node.kind or len(frame.function.calls) > 12:
            known = False
        elif depth:
            known = _merges(node, 0) or any(_merges(edge.callee, depth - 1) for edge in node.edges)
        else:
            values = [frame.evaluate(each[0]) for each in (*frame.function.sites, *frame.function.calls)]
            known = any(map(_merges_arguments, filter(None, map(_layers, values))))
        node.merges[depth] = known
    return known


def _merges_arguments(layers: list[Value]) -> bool:
    given = [layer for layer in layers if carried(layer) or type(layer) is Without]
    return len(given) > 1 or any(option.path[-1:] == (EACH,) for layer in given for option in carried(layer))


def _handed_over(callee: External, arguments: Value, place: Place, rules: Rulebook) -> Iterator[Site]:
    if callee.package.startswith("node:") or type(arguments) is not Items:
        return
    for argument in arguments.parts():
        argument = opened(argument)
        entries = [(key, opened(member(argument, key))) for key in keys(argument) if type(key) is str][:LARGEST_MERGE]
        for value in (argument, *_layers(argument), *(value for _, value in entries)):
            for option in carried(value.base if type(value) is Without else value):
                yield Site(*place, option, UNDEFINED, dependency=callee.package)
        for key, value in entries:
            if type(value) in (float, str) and rules.topic_of(key):
                yield Site(*place._replace(rule="handed-to-dependency"), FIXED.member(key), value)
