"""What a loop's cap and counters come to, for one way in which the outermost caller sets the cap."""

from bundlescan.link.flow.graph import Path, lifted
from bundlescan.link.loops.finding import Cycle, name_of
from bundlescan.link.loops.passes import tests_of
from bundlescan.link.program.functions import Call, Closure
from bundlescan.link.program.objects import Thing, listed
from bundlescan.link.program.operators import Binary, Changing, Choice, Unary
from bundlescan.link.program.settling import Silence, is_absent
from bundlescan.link.program.values import Env, Given, Value, carried, core, member, truth, walk
from bundlescan.parse.terms import UNDEFINED


class NewRun(Env):
    """Drops what only a resumed run does. An SDK tells one by `input instanceof State`."""

    def apply(self, value: Value) -> Value:
        if type(value) is Binary and value.operands[0] == "instanceof":
            return isinstance(value.operands[1], Thing) and value
        if type(value) not in (Choice, Binary, Unary, Changing):
            return value
        if value not in self.memo:
            self.memo[value] = value.substituted(self)
        return self.memo[value]


class Caller:
    """The outermost caller of a loop."""

    def __init__(self, cycle: Cycle, path: Path) -> None:
        self.cycle, self._path = cycle, path
        self._caps = {cap: self.sees(cap) for cap in cycle.caps}
        self.options = self._options()
        """Those that set the cap. All have the same name, and the nearest is first."""
        tests = [(test, 0) for test in tests_of(cycle.node.frame, cycle.guard)]
        tests += [(test, n + 1) for n, edge in enumerate(path) for test in tests_of(edge.caller.frame, edge.guard)]
        self._checks = [
            value
            for value in (lifted(test.value(), path[level:]) for test, level in tests if self.options)
            if (given := {part for part in walk(value) if type(part) is Given}) and given.issubset(self.options)
        ]
        """What the functions on the way require of the cap alone."""

    def sees(self, value: Value) -> Value:
        for edge in self._path:
            value = lifted(NewRun({}).apply(value), (edge,))
        return value

    def _options(self) -> list[Given]:
        cycle, found = self.cycle, list[Given]()
        for value in self._caps.values():
            found += carried(value) or [part for part in walk(value, 1) if type(part) is Given and cycle.is_cap(part)]
        own = (self._path[-1].caller if self._path else cycle.node).frame.arguments
        found = [each for each in found if each.path and not any(str(key).startswith(("_", "#")) for key in each.path)]
        found.sort(key=lambda each: (not cycle.is_cap(each), each.root is not own, len(each.path)))
        return [each for each in dict.fromkeys(found) if name_of(each) == name_of(found[0])]

    def count(self, count: float) -> Value:
        """A setting of the cap. Where its default is a stop condition, the same condition with this count."""
        sites = [site.choice for option, site in self.cycle.node.defaults if option in self._caps]
        for value in (*self.cycle.values.values(), *self._caps.values(), *sites):
            for part in walk(value, 1, results=True):
                for arm in part.operands[1:] if type(part) is Choice and self._is_cap(part) else ():
                    if type(arm) is Call and type(core(arm)) is Closure and type(member(arm.operands[2], 0.0)) is float:
                        return Call(arm.operands[0], arm.operands[1], listed([count]))
        return count

    def _is_cap(self, value: Value) -> bool:
        return any(option in self._caps or option in self.options for option in carried(value))

    def is_refused(self, setting: Value) -> bool:
        silence = Silence(dict.fromkeys(self.options, setting))
        return any(truth(silence.test(check)) is False for check in self._checks)

    def caps(self, setting: Value) -> dict[Given, Value]:
        """What the loop's own function is given."""
        silence = Silence(dict.fromkeys(self.options, setting))
        settled = {cap: silence.apply(value) for cap, value in self._caps.items()}
        return {cap: UNDEFINED if is_absent(value) else value for cap, value in settled.items()}
