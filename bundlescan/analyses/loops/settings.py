"""What a loop's cap and counters come to, for one way in which the outermost caller sets the cap."""

import math
from collections.abc import Iterator
from functools import cached_property

from bundlescan.analyses.flow.graph import Route, lifted
from bundlescan.analyses.loops.atoms import Tests, atoms, options_in
from bundlescan.analyses.loops.cycle import Cycle, last_name
from bundlescan.analyses.loops.passes import tests_of
from bundlescan.evaluate.budget import Budget
from bundlescan.evaluate.choices import Choice, outcomes
from bundlescan.evaluate.functions import Call, Closure
from bundlescan.evaluate.operators import Binary
from bundlescan.evaluate.settling import Silence, is_absent
from bundlescan.evaluate.things import Thing, listed
from bundlescan.evaluate.values import Given, Operation, Value, carried, core, member, parts, roots_of, truth
from bundlescan.evaluate.walking import given_in, walk
from bundlescan.ir.terms import UNDEFINED


class NewRun(Tests):
    """Drops what only a resumed run does. An SDK tells one by `input instanceof State`."""

    def rewritten(self, value: Operation) -> Value:
        if type(value) is Binary and value.operator == "instanceof":
            return isinstance(value.left, Thing) and value
        return super().rewritten(value)


class Holder(Thing):
    """An object of options that the caller gives, as it must to set one option inside it."""

    __slots__ = ("given", "settings")

    def __init__(self, given: Given, settings: dict[Given, Value]) -> None:
        super().__init__()
        self.given, self.settings = given, settings

    def raw(self, key: Value) -> Value:
        option = self.given.member(key)
        return self.settings.get(option, option) if type(option) is Given else option


def silent_but_for(budget: Budget, settings: dict[Given, Value], keeps_counts: bool = False) -> Silence:
    bindings = dict(settings)
    for option in (option for option, value in settings.items() if value is not UNDEFINED):
        while (option := option.parent or option).path:
            bindings.setdefault(option, Holder(option, bindings))
    return Silence(budget, bindings, keeps_counts)


class Caller:
    """The outermost caller of a loop."""

    def __init__(self, cycle: Cycle, path: Route) -> None:
        self.cycle, self._path = cycle, path
        self._node = path[-1].caller if path else cycle.node
        self._caps = {cap: self.sees(cap) for cap in cycle.caps}
        self._candidates = self._options()
        self.options = [option for option in self._candidates if option.root in self._node.frame.roots]
        """Those that set the cap. All have the same name, and the nearest is first."""
        tests = [(test, 0) for test in tests_of(cycle.node.frame, cycle.guard)]
        tests += [(test, n + 1) for n, edge in enumerate(path) for test in tests_of(edge.caller.frame, edge.guard)]
        self._on_the_way = [lifted(test.value(), path[level:]) for test, level in tests if self.options]
        self._checks = [each for each in self._on_the_way if (given := given_in(each)) and given.issubset(self.options)]
        """What the functions on the way require of the cap alone."""

    def sees(self, value: Value) -> Value:
        for edge in self._path:
            value = lifted(NewRun(self.cycle.budget).apply(value), (edge,))
        return value

    def _options(self) -> list[Given]:
        cycle, found = self.cycle, list[Given]()
        for value in self._caps.values():
            found += carried(value) or [part for part in walk(value, 1) if type(part) is Given and cycle.is_cap(part)]
        own = self._node.frame.arguments
        found = [each for each in found if each.path and not any(str(key).startswith(("_", "#")) for key in each.path)]
        found.sort(key=lambda each: (not cycle.is_cap(each), each.root is not own, len(each.path)))
        return [each for each in dict.fromkeys(found) if last_name(each) == last_name(found[0])]

    def count(self, count: float) -> Value:
        """A setting of the cap. For a stop condition, the default one with this count."""
        if not self.condition:
            return count
        made = Call(self.condition.function, self.condition.closure, self.condition.this, listed([count]))
        return self.cycle.conditions.setdefault((made.function, made.this, count), made)

    @cached_property
    def condition(self) -> Call | None:
        """The cap's default, if that is a stop condition made from a count."""
        sites = [site.choice for option, site in self.cycle.node.defaults if option in self._caps and site.choice]
        for value in (*self.cycle.values.values(), *self._caps.values(), *sites):
            for part in walk(value, 1, results=True):
                for arm in part.arms if type(part) is Choice and self._is_cap(part) else ():
                    if type(arm) is Call and type(core(arm)) is Closure and type(member(arm.arguments, 0.0)) is float:
                        return arm
        return None

    def _is_cap(self, value: Value) -> bool:
        return any(option in self._caps or option in self.options for option in carried(value))

    def is_refused(self, setting: Value) -> bool:
        silence = silent_but_for(self.cycle.budget, dict.fromkeys(self.options, setting))
        return any(truth(silence.test(check)) is False for check in self._checks)

    def singles_out_zero(self) -> bool:
        """Whether a function on the way asks if the cap is 0, and so may take another way than the loop."""
        return any(
            type(atom) is Binary and atom.operator in ("==", "===") and 0.0 in atom.parts()
            for test in self._on_the_way
            for atom in atoms(test)
            if any(option in self.options for option in options_in(atom))
        )

    def has_default(self) -> bool:
        names = {last_name(option) for option in self._candidates}
        defaults = [option for option, site in self._node.defaults if not site.dependency]
        return any(last_name(option) in names for option in defaults) or any(
            type(value) is float for value in (*self.caps(UNDEFINED).values(), *self._fallbacks())
        )

    def _fallbacks(self) -> Iterator[Value]:
        """What stands in for the cap inside the loop's own tests."""
        for value in self.cycle.values.values():
            for part in walk(value):
                if type(part) is Choice and self._is_cap(part):
                    yield from (each for each in outcomes(part) if each != math.inf)

    def is_elsewhere(self) -> bool:
        """Whether the cap belongs to a function that this one only defines."""
        inner = {edge.callee.frame.arguments for edge in self._path} - self._node.frame.roots
        return not self.options and any(option.root in inner for option in self._candidates)

    def hands_on_input(self) -> bool:
        """Whether the loop works on what this function is given. Else it is an errand that the function runs."""
        own, frame = self._node.frame.arguments, self.cycle.node.frame
        roots = (
            [frame.arguments] if frame.function.parameters and frame.outer and not frame.outer.roots else frame.roots
        )
        given = (lifted(root, self._path) for root in roots if type(root) is Given)
        return type(own) is not Given or not own.parameters or any(_holds(value, own, 4) for value in given)

    def caps(self, setting: Value) -> dict[Given, Value]:
        """What the loop's own function is given."""
        silence = silent_but_for(self.cycle.budget, dict.fromkeys(self.options, setting))
        settled = {cap: silence.apply(value) for cap, value in self._caps.items()}
        return {cap: UNDEFINED if is_absent(value) else value for cap, value in settled.items()}


def _holds(value: Value, root: Given, depth: int) -> bool:
    """As it is, or in a list, an object or a call. A text that is made from it is another input."""
    if type(value) is Binary or root not in roots_of(value):
        return False
    inner = parts(value)[type(value) is Choice :] if depth else ()
    return any(option.root is root for option in carried(value)) or any(_holds(x, root, depth - 1) for x in inner)
