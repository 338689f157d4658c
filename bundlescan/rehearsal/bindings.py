"""The variables of modules. A top-level statement runs when one that it writes is first read."""

from collections.abc import Callable, Hashable, Iterator

from bundlescan.frontend.summaries import Summaries
from bundlescan.ir.script import Routine
from bundlescan.ir.terms import UNDEFINED, HelperTerm, held
from bundlescan.modules.module import WHOLE, Module, Unit
from bundlescan.rehearsal.footprints import CodeUsed
from bundlescan.rehearsal.library.platform import global_named, imported_from_outside
from bundlescan.rehearsal.machine import Activation, FunctionValue, Machine, Scope
from bundlescan.rehearsal.paths import attempt
from bundlescan.rehearsal.tally import GivenUp
from bundlescan.rehearsal.values import MISSING, Accessor, Arguments, Cells, Native, Object, Unknown, Value, argument

MOST_STEPS, LONGEST_SHORT_STATEMENT = 75_000, 25_000
SHORT_STATEMENT = 200
"""Bytes, as is the next."""
LONGEST_COPIER = 400
COPYING = ("assign", "rest")


class Bindings:
    def __init__(self, machine: Machine, summaries: Summaries, footprint: CodeUsed) -> None:
        self._machine, self._summaries = machine, summaries
        self._variables: dict[Module, Cells] = {}
        self._ready: set[tuple[Module, str]] = set()
        self._starting: list[Unit] = []
        self._made: dict[Hashable, Value] = {}
        self.footprint = footprint
        self.steps_taken = 0
        """By top-level statements. They run once, so no one run is charged for them."""

    def read(self, module: Module, name: str) -> Value:
        variables = self._prepared(module, name)
        if (value := variables.fields.get(name, MISSING)) is not MISSING:
            return self._machine.paths.settled(value)
        if name in module.writers:
            return UNDEFINED
        if (module, name) not in self._made:
            self._made[module, name] = self._from_elsewhere(module, name)
        return self._made[module, name]

    def write(self, module: Module, name: str, value: Value) -> None:
        self._machine.paths.write(self._prepared(module, name), name, value)

    def _prepared(self, module: Module, name: str) -> Cells:
        if module not in self._variables:
            self._variables[module] = Cells()
            self._variables[module].born = -1
            self._variables[module].fields["exports"] = Object()
        variables = self._variables[module]
        if (module, name) not in self._ready:
            role = self._machine.vocabulary.helper_named(name)
            if (
                name in module.writers
                and "Generator" not in name
                and (helper := self._machine.native(f"helper.{role}"))
            ):
                variables.fields[name] = helper
            elif not self._run_writers(module, name):
                return variables
            elif role := self._copying_role(module, name):
                variables.fields[name] = self._machine.native(f"helper.{role}")
            self._ready.add((module, name))
        return variables

    def _copying_role(self, module: Module, name: str) -> str | None:
        """Of a minified helper that copies keys. Its own code would miss the caller's, which cannot be listed."""
        match module.writers.get(name):
            case [unit] if len(unit.text) < LONGEST_COPIER and b" in " in unit.text:
                terms = map(held, self._summaries.body(unit.first, unit.text).writes.values())
                return next((each.role for each in terms if type(each) is HelperTerm and each.role in COPYING), None)
        return None

    def _run_writers(self, module: Module, name: str) -> bool:
        """A statement that is running sees what those before it wrote, and the first that declares a name."""
        reader = next((unit for unit in reversed(self._starting) if unit.module is module), None)
        writers = module.writers.get(name, [])
        for unit in writers:
            if reader and unit.offset > reader.offset and (unit is not writers[0] or name == "exports"):
                return False
            if unit not in self.footprint.started:
                self._start(unit)
        return not any(unit in self._starting for unit in writers)

    def _start(self, unit: Unit) -> None:
        """What a statement does holds on every path, and in every later run."""
        machine = self._machine
        if self.steps_taken > MOST_STEPS:
            raise GivenUp("its modules take too many steps")
        scope = Scope(None, unit, Activation(machine))
        script = self.footprint.started[unit] = self._summaries.script(unit.first, unit.text)
        here, progress = machine.paths.last, machine.tally.progress
        running, machine.running = machine.running, [scope.frame]  # No helper is to blame for these steps.
        steps_left, is_short = machine.steps_left, len(unit.text) < SHORT_STATEMENT
        allowance = machine.steps_left = LONGEST_SHORT_STATEMENT if is_short else MOST_STEPS
        self._starting.append(unit)
        try:
            if type(script) is Routine and script.name:
                machine.rebind(unit, script.name, FunctionValue(script, scope))
            else:
                attempt(lambda: machine.execute(script, scope))
        except GivenUp:
            if not is_short:
                raise
            for name in unit.first.writes:  # It works out a large table, such as a tokeniser's.
                machine.rebind(unit, name, Unknown(truth=True))
        finally:
            self._starting.pop()
            machine.running = running
            self.steps_taken += allowance - machine.steps_left
            machine.steps_left = steps_left
            machine.paths.last, machine.tally.progress = here, progress

    def _from_elsewhere(self, module: Module, name: str) -> Value:
        def require(_: Value, arguments: Arguments) -> Value:
            specifier = argument(arguments, 0)
            return self._imported(module, specifier, WHOLE) if type(specifier) is str else Unknown(truth=True)

        def replace_exports(_: Value, arguments: Arguments) -> Value:
            self.write(module, "exports", argument(arguments, 0))
            return UNDEFINED

        if name in module.imports:
            return self._imported(module, *module.imports[name])
        if name == "module":
            made = Object()
            made.fields["exports"] = _accessor(lambda: self.read(module, "exports"), Native(replace_exports))
            return made
        return Native(require) if name == "require" else global_named(self._machine, name)

    def _imported(self, module: Module, specifier: str, name: str) -> Value:
        target = module.behind(specifier)
        if target is not None:
            self.footprint.exports[target, name] = target.home(name)
            return self.whole(target) if name == WHOLE else self.exported(target, name)
        if specifier not in self._made:
            self._made[specifier] = imported_from_outside(self._machine, specifier)
        return self._made[specifier] if name == WHOLE else self._machine.member(self._made[specifier], name)

    def whole(self, module: Module) -> Value:
        if not module.is_esm:
            return self.read(module, "exports")
        if module not in self._made:
            self._made[module] = namespace = Object()
            namespace.fields["__esModule"] = True
            for name in _export_names(module, set()):
                namespace.fields[name] = _accessor(lambda name=name: self.exported(module, name))  # type: ignore[misc]
        return self._made[module]

    def exported(self, module: Module, name: str, trail: tuple[Module, ...] = ()) -> Value:
        if not module.is_esm:
            exports = self.read(module, "exports")
            is_whole = name == "default" and self._machine.member(exports, "__esModule") is not True
            return exports if is_whole else self._machine.member(exports, name)
        if name in module.exports:
            specifier, local = module.exports[name]
            return self.read(module, local) if specifier is None else self._imported(module, specifier, local)
        for target in map(module.behind, module.stars_for(name)):
            if (
                target
                and target not in trail
                and (found := self.exported(target, name, (*trail, module))) is not UNDEFINED
            ):
                return found
        return UNDEFINED if trail else Unknown(truth=True, name=name)


def _export_names(module: Module, seen: set[Module]) -> Iterator[str]:
    seen.add(module)
    yield from module.exports
    for target in map(module.behind, module.stars):
        if target and target not in seen:
            yield from _export_names(target, seen)


def _accessor(get: Callable[[], Value], setter: Value = None) -> Accessor:
    accessor = Accessor()
    accessor.fields.update({"get": Native(lambda *_: get()), "set": setter})
    return accessor
