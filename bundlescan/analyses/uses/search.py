"""Finds every use of one package in some code."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from bundlescan.analyses.findings import Lines
from bundlescan.analyses.uses.acts import Deed, deeds_in
from bundlescan.analyses.uses.arguments import Argument, Surroundings
from bundlescan.analyses.uses.late_writes import CallerLinker
from bundlescan.analyses.uses.parts import ExportPath, Holdings, Part, parts_of
from bundlescan.analyses.uses.sight import Sight, spelled
from bundlescan.analyses.uses.use import Use
from bundlescan.analyses.uses.writes import write_in
from bundlescan.evaluate.choices import outcomes
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.functions import Call, Closure, applied, calls_in
from bundlescan.evaluate.objects import Fields
from bundlescan.evaluate.things import Items, listed, sliced
from bundlescan.evaluate.values import Env, Given, Symbolic, Value, call, core, is_nullish, member, name_of, opened
from bundlescan.ir.functions import Function
from bundlescan.ir.terms import (
    UNDEFINED,
    GlobalTerm,
    Invocation,
    MemberTerm,
    ObjectTerm,
    SchemaTerm,
    Term,
    held,
)
from bundlescan.model.facts import Location
from bundlescan.modules.module import WHOLE, Module, Unit
from bundlescan.modules.specifiers import package_of

type LeadsOn = Callable[[ExportPath, bool], bool]
"""Whether the package offers anything at a path or, with True, under what a call of it gives."""
DEEPEST_HANDOVER = 5
KEEPS_NOTHING = re.compile(
    r"helper .*|console\.\w+|JSON\.\w+|Object\.(freeze|seal|keys)|Promise\.(all|resolve)|Boolean"
)
"""These give their argument back, or only look at it."""
TAKES_ANY_KEY = re.compile(r"Object\.(values|entries)|Reflect\.\w+")


class Scene(NamedTuple):
    """A function as it runs for one caller."""

    frame: Frame
    envs: tuple[Env, ...] = ()
    depth: int = 0

    def value(self, term: Term) -> Value:
        return applied(self.frame.evaluate(term), self.envs)


class PartUse(NamedTuple):
    """A use, before the calls that led to it have their places."""

    part: Part
    use: Use


class UseSearch:
    def __init__(self, linker: CallerLinker, alias: str, leads_on: LeadsOn) -> None:
        self._linker, self._alias, self._leads_on = linker, alias, leads_on
        self._around = Surroundings(linker, self._passed_as, self._is_own)
        self._involved: set[Unit] = set()
        self._holdings = Holdings(self._matters, self._involved)
        self._lines = Lines({})
        self._sightings: dict[object, PartUse] = {}
        self._places: dict[Value, Location] = {}
        """Where each list of arguments is written."""
        self._walked: set[object] = set()
        self._resolved: dict[int, str] = {}
        """The key of each read of a member whose holder is known, by the identity of its term."""
        self._callers: dict[Function, list[Value]] = defaultdict(list)
        self._escaped: set[Function] = set()
        self._is_closed: dict[Function, bool] = {}

    def uses(self) -> list[Use]:
        sight = Sight(self._linker, self._involved, self._holdings.has_parts)
        sight.from_package(self._alias)
        self._named_for_loading(sight)
        for unit in sight.units:
            self._walk(Scene(self._linker.frame(unit)))
        for module, names in sight.names.items():
            self._at_the_edges(module, names)
        for module, name in sight.left_open():
            value = self._linker.whole(module, None) if name == WHOLE else self._linker.exported(module, name, None)
            is_entry = module.path in self._linker.modules.sources.workspace.published
            self._hand_over(value, self._home(module, name), "is exported", is_open=is_entry, is_export=True)
        return [self._with_maker(sighting) for sighting in self._sightings.values()]

    def loose_keys(self) -> set[str]:
        """The keys that the code reads from objects that may be anything. Ask after `uses`."""
        return set(self._linker.modules.sources.keys_read - Counter(self._resolved.values()))

    def _is_own(self, part: Part) -> bool:
        return package_of(part.specifier) == self._alias

    def _matters(self, part: Part) -> bool:
        return self._is_own(part) and (part.maker is None or self._leads_on(part.path, part.maker.path == part.path))

    def _named_for_loading(self, sight: Sight) -> None:
        sources = self._linker.modules.sources
        for path, offset in sources.naming(self._alias).items():
            if sources.loads_by_name(path):
                module = self._linker.modules[path]
                line = sources.files[path].count(b"\n", 0, offset) + 1
                self._record(Part(self._alias), Use("escape", Location(path, line), note="may be loaded by its name"))
                for unit in module.units:
                    sight.from_unit(unit)

    def _at_the_edges(self, module: Module, names: set[str]) -> None:
        """What a module does with the package outside the statements that could be walked."""
        for specifier in [*module.targets]:
            if self._is_own(part := Part(self._linker.modules.destination(module, specifier).outside or "")):
                self._record(part, Use("load", self._lines.at(module, max(module.source.find(specifier.encode()), 0))))
        mention = re.compile(b"|".join([re.escape(self._alias.encode()), *map(spelled, names)]))
        for start in module.errors:
            end = min((unit.offset for unit in module.units if unit.offset > start), default=len(module.source))
            if mention.search(module.source, start, end):
                self._record(Part(self._alias), Use("unread", self._lines.at(module, start), note="does not parse"))
        markup = self._linker.modules.sources.markup(module.path)
        for name in sorted(names):
            if found := re.search(spelled(name), markup):
                place = Location(module.path, markup.count(b"\n", 0, found.start()) + 1)
                self._hand_over(
                    self._linker.binding(module, name, None), place, "is named in markup or in evaluated text"
                )

    def _home(self, module: Module, name: str) -> Location:
        unit = module.home(name)
        return self._lines.at(unit.module, unit.offset) if unit else Location(module.path, 1)

    def _walk(self, start: Scene) -> None:
        if not start.envs:
            if start.frame in self._walked:
                return
            self._walked.add(start.frame)
        for deed in deeds_in(start.frame):
            self._walked.add(start.frame if start.envs else deed.frame)
            self._linker.budget.renew()
            scene, act = start._replace(frame=deed.frame), deed.act
            place = self._lines.of(deed.frame.unit, act.offset)
            self._reads(scene, deed, place)
            invocation = term.call if type(term := held(act.term)) is SchemaTerm else term
            if act.kind == "call" and isinstance(invocation, Invocation):
                self._call(scene, act.term, invocation, place)
            if write := write_in(deed.frame, act):
                if act.name not in ("exports", "module"):
                    self._hand_over(scene.value(write.value), place, "is stored")
            elif deed.frame.function.assigns_outside(act) or act.kind == "throw":
                self._hand_over(scene.value(act.term), place, "is stored")
            if self._linker.budget.left < 0:
                self._record(
                    Part(self._alias), Use("escape", place, note="may be used in code too intricate to follow")
                )

    def _reads(self, scene: Scene, deed: Deed, place: Location) -> None:
        inner = {id(term.target) for term in deed.terms if type(term) is MemberTerm}
        inner |= {id(term.callee) for term in deed.terms if isinstance(term, Invocation)}
        for term in deed.terms:
            if type(term) is MemberTerm and isinstance(key := scene.value(term.key), Symbolic) and not key.is_key:
                target = scene.value(term.target)
                if type(opened(target)) in (Fields, Items) and not any(parts_of(target)):
                    self._hand_over(target, place, "is kept in a table that is read by a computed name")
                else:
                    self._hand_over(target, place, "is used by a computed name", is_open=True)
            elif type(term) is MemberTerm or type(term) is GlobalTerm:
                found = [*filter(self._is_own, parts_of(scene.value(term)))]
                if found and type(term) is MemberTerm and type(term.key) is str:
                    self._resolved[id(term)] = term.key
                for part in found if id(term) not in inner else ():
                    self._record(part, Use("read", place))

    def _call(self, scene: Scene, slot: Term, term: Invocation, place: Location) -> None:
        callee, result = scene.value(term.callee), scene.value(slot)
        arguments = applied(scene.frame.items(term.arguments), scene.envs)
        method = term.callee.key if type(term.callee) is MemberTerm else None
        holder = scene.value(term.callee.target) if type(term.callee) is MemberTerm else UNDEFINED
        if method == "then" and type(core(callback := member(arguments, 0.0))) is Closure:
            for made in calls_in(call(callback, UNDEFINED, listed([holder]))):
                self._enter(scene, made, place)
                self._hand_over(made, place, "is handed on")
            return
        if method in ("call", "apply") and any(parts_of(holder)):
            callee, arguments = holder, sliced(arguments, 1.0) if method == "call" else member(arguments, 1.0)
        called = [*parts_of(callee)]
        for part in called:
            if self._is_own(part) and method != "bind":
                self._places.update((made.arguments, place) for made in parts_of(result))
                self._record(part, Use("call", place, arguments=self._arguments(scene, term, arguments)))
            self._hand_over(arguments, place, f"is handed to {package_of(part.specifier)}", package_of(part.specifier))
        own_calls = calls_in(result)
        for made in own_calls:
            self._enter(scene, made, place)
            if type(method) is str:
                self._resolved[id(term.callee)] = method
        is_lost = any(not is_nullish(each) and not isinstance(each, Closure | Items) for each in _unknowns(callee))
        if (is_lost or not (called or own_calls)) and not KEEPS_NOTHING.fullmatch(name_of(callee)):
            is_open = bool(TAKES_ANY_KEY.fullmatch(name_of(callee)))
            self._hand_over(
                listed([arguments, UNDEFINED if called else holder]), place, "is handed on", is_open=is_open
            )

    def _arguments(self, scene: Scene, term: Invocation, values: Value) -> tuple[Argument, ...]:
        literals = {n for n, each in enumerate(term.arguments) if type(each) is ObjectTerm}
        listed = [member(values, float(n)) for n in range(len(values.items) + 1 if type(values) is Items else 1)]
        module = scene.frame.unit.module
        return tuple(Argument(self._around, [x], module, x if n in literals else None) for n, x in enumerate(listed))

    def _enter(self, scene: Scene, made: Call, place: Location) -> None:
        """A call of the code's own function is followed when that gets a part of the package."""
        function, held_inside = made.closure.function, [*self._holdings.within(made.arguments)]
        self._escaped.update(each.function for each in held_inside if type(each) is Closure)
        if not scene.envs:
            self._callers[function].append(made.arguments)
        frame, kind = made.callee()
        if kind and made.mode == "call" and frame not in self._walked and self._holdings.has_parts(made.this):
            self._walk(Scene(frame))
        if made.closure.outer.unit in self._involved and any(type(each) is Symbolic for each in outcomes(made)):
            self._hand_over(listed(frame.results()), place, "is returned")  # The evaluation may have lost it.
        handed = frozenset((each.specifier, each.path) for each in held_inside if isinstance(each, Part))
        if not handed or (function, handed, place) in self._walked:
            return
        self._walked.add((function, handed, place))
        if scene.depth >= DEEPEST_HANDOVER:
            self._hand_over(made.arguments, place, "is handed on")
            return
        self._involved.add(made.closure.outer.unit)
        methods = [method.frame(kind) for _, method in kind.methods] if kind and made.mode == "new" else []
        for each in (frame, *methods):
            self._walk(Scene(each, made.envs(frame), scene.depth + 1))

    def _hand_over(
        self,
        value: Value,
        place: Location,
        note: str,
        receiver: str | None = None,
        is_open: bool = False,
        is_export: bool = False,
    ) -> None:
        for each in self._holdings.within(value):
            if isinstance(each, Part):
                self._record(
                    each, Use("escape", place, note=note, receiver=receiver, is_open=is_open, is_export=is_export)
                )
            else:
                self._escaped.add(each.function)

    def _record(self, part: Part, use: Use) -> None:
        use = replace(use, subpath="." + part.specifier.removeprefix(self._alias), path=part.path)
        is_alike = (
            use.kind,
            use.place,
            use.subpath,
            use.path,
            use.receiver,
            self._places.get(part.arguments, part.arguments),
        )
        self._sightings.setdefault(use if use.kind == "call" else is_alike, PartUse(part, use))

    def _with_maker(self, sighting: PartUse) -> Use:
        part, use = sighting
        if part.maker is None:
            return use
        alike = (
            each.use.place
            for each in self._sightings.values()
            if each.use.kind == "call" and each.part.path == part.maker.path
        )
        place = self._places.get(part.arguments) or next(alike, use.place)
        count = len(part.arguments.items) if type(part.arguments) is Items else 0
        arguments = tuple(Argument(self._around, [member(part.arguments, float(n))]) for n in range(count + 1))
        maker = self._with_maker(PartUse(part.maker, Use("call", place, use.subpath, part.maker.path, arguments)))
        return replace(use, maker=maker)

    def _passed_as(self, arguments: Given) -> Sequence[Value] | None:
        frame = self._linker.takers.get(arguments)
        if frame is None:
            return None
        function = frame.function
        if function not in self._is_closed:
            self._is_closed[function] = False
            self._is_closed[function] = self._find_callers(frame)
        return self._callers[function] if self._is_closed[function] else None

    def _find_callers(self, frame: Frame) -> bool:
        """Walks all the code that can get at a function. True when that only ever calls it."""
        function = frame.function

        def holds(value: Value) -> bool:
            return any(type(each) is Closure and each.function is function for each in self._holdings.within(value))

        sight = Sight(self._linker, self._involved, holds)
        sight.from_unit(frame.unit)
        for unit in sight.units:
            self._walk(Scene(self._linker.frame(unit)))
        is_in_markup = any(self._linker.modules.sources.markup(module.path) or module.errors for module in sight.names)
        is_named_elsewhere = function.name not in frame.unit.statement.writes and function.name in self.loose_keys()
        return not (function in self._escaped or is_in_markup or is_named_elsewhere or any(sight.left_open()))


def _unknowns(callee: Value) -> Iterable[Value]:
    """What a callee may be, other than a function of the code's own or of a package."""
    return (each for each in outcomes(callee) if type(core(each)) is not Closure and not any(parts_of(each)))
