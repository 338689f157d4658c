"""Finds every use of one package in some code."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial, reduce
from typing import NamedTuple

from msgspec.structs import replace

from bundlescan.analyses.findings import Lines
from bundlescan.analyses.uses.acts import Deed, deeds_in
from bundlescan.analyses.uses.arguments import Argument, Surroundings
from bundlescan.analyses.uses.callbacks import Callbacks, callbacks_among
from bundlescan.analyses.uses.doubts import Doubt, Guarded
from bundlescan.analyses.uses.edges import Edges
from bundlescan.analyses.uses.instances import has_foreign_parent
from bundlescan.analyses.uses.late_writes import CallerLinker
from bundlescan.analyses.uses.lending import loans_of
from bundlescan.analyses.uses.parts import KEEPS_NOTHING, ExportPath, Holdings, Part, parts_of
from bundlescan.analyses.uses.sight import Sight
from bundlescan.analyses.uses.use import Overwrite, Use
from bundlescan.analyses.uses.writes import FieldWrite, write_in
from bundlescan.evaluate.choices import outcomes
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.functions import Call, Closure, applied, calls_in
from bundlescan.evaluate.objects import Fields
from bundlescan.evaluate.things import Items, listed, sliced
from bundlescan.evaluate.values import (
    UNKNOWN,
    Env,
    Given,
    Symbolic,
    Value,
    call,
    core,
    is_nullish,
    member,
    name_of,
    opened,
    parts,
)
from bundlescan.ir.functions import Function, Guard, guards
from bundlescan.ir.terms import (
    UNDEFINED,
    UNKNOWN_TERM,
    GlobalTerm,
    Invocation,
    MemberTerm,
    ObjectTerm,
    SchemaTerm,
    Term,
    held,
)
from bundlescan.model.facts import Location
from bundlescan.modules.module import Unit
from bundlescan.modules.specifiers import package_of

type LeadsOn = Callable[[ExportPath, bool], bool]
"""Whether the package offers anything at a path or, with True, under what a call of it gives."""
DEEPEST_HANDOVER = 5
_CALLED_BY_A_TEST = Doubt("a test calls it too")
"""What a test passes to production code cannot make that fail."""
TAKES_ANY_KEY = re.compile(r"Object\.(values|entries)|Reflect\.\w+")


class Scene(NamedTuple):
    """A function as it runs for one caller."""

    frame: Frame
    envs: tuple[Env, ...] = ()
    depth: int = 0
    guard: Guard | None = None
    """What holds at the act in hand."""

    def guarding(self, value: Value) -> Value:
        return Guarded(value, lambda: [(self.value(each.test), True) for each in guards(self.guard)])

    def value(self, term: Term) -> Value:
        return applied(self.frame.evaluate(term), self.envs)


class PartUse(NamedTuple):
    """A use, before the calls that led to it have their places."""

    part: Part
    use: Use


class UseSearch:
    def __init__(self, linker: CallerLinker, alias: str, leads_on: LeadsOn) -> None:
        self._linker, self._alias, self._leads_on = linker, alias, leads_on
        self._around = Surroundings(linker, self._passed_as, self._is_own, cache(partial(loans_of, linker)))
        self._involved: set[Unit] = set()
        self._holdings = Holdings(self._matters, self._involved)
        self._lines = Lines({})
        self._sightings: dict[object, PartUse] = {}
        self._places: dict[Value, Location] = {}
        """Where each list of arguments is written."""
        self._first_calls: dict[ExportPath, Location] = {}
        self._walked: set[object] = set()
        self._resolved: dict[int, str] = {}
        """The key of each read of a member whose holder is known, by the identity of its term."""
        self._callers: dict[Function, list[Value]] = defaultdict(list)
        self.writes_into_it = False
        self._callbacks = Callbacks()
        self._overwrites: dict[ExportPath, list[Overwrite]] = defaultdict(list)
        """By the path of the call that makes the client."""
        self._escaped: set[Function] = set()
        self._is_closed: dict[Function, bool] = {}

    def uses(self) -> list[Use]:
        sight = Sight(self._linker, self._involved, self._is_worth_following)
        sight.from_package(self._alias)
        edges = Edges(self._linker, self._alias, sight)
        for part, use in edges.computed_loads():
            self._record(part, use)
        for unit in sight.units:
            self._walk(Scene(self._linker.frame(unit)))
        for part, use in edges.outside_statements():
            self._record(part, use)
        for value, use in edges.escapes():
            self._hand_over(value, use.place, use.note, is_open=use.is_open, is_export=use.is_export)
        return [self._with_maker(sighting) for sighting in self._sightings.values()]

    def loose_keys(self) -> set[str]:
        """The keys that the code reads from objects that may be anything. Ask after `uses`."""
        return set(self._linker.modules.sources.keys_read - Counter(self._resolved.values()))

    def _is_own(self, part: Part) -> bool:
        return package_of(part.specifier) == self._alias

    def _matters(self, part: Part) -> bool:
        return self._is_own(part) and (part.maker is None or self._leads_on(part.path, part.maker.path == part.path))

    def _is_worth_following(self, value: Value) -> bool:
        """A client's field leads to no entry point, but a write to it may change the client."""
        fields = (part for part in parts_of(value) if self._is_own(part) and part.maker)
        return self._holdings.has_parts(value) or any(x.maker and self._leads_on(x.maker.path, True) for x in fields)

    def _walk(self, start: Scene) -> None:
        if not start.envs:
            if start.frame in self._walked:
                return
            self._walked.add(start.frame)
        for deed in deeds_in(start.frame):
            self._walked.add(start.frame if start.envs else deed.frame)
            self._linker.budget.renew()
            scene, act = start._replace(frame=deed.frame, guard=deed.act.guard), deed.act
            place = self._lines.of(deed.frame.unit, act.offset)
            self._reads(scene, deed, place)
            invocation = term.call if type(term := held(act.term)) is SchemaTerm else term
            if act.kind == "call" and isinstance(invocation, Invocation):
                self._call(scene, act.term, invocation, place)
            if write := write_in(deed.frame, act, in_constructors=True):
                self._overwrite(scene, write)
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
        if method in ("then", "catch") and not self._linker.is_own_method(holder, method):
            self._settle(scene, holder, parts(arguments) if method == "then" else [UNDEFINED, *parts(arguments)], place)
            return
        if method in ("call", "apply") and any(parts_of(holder)):
            callee, arguments = holder, sliced(arguments, 1.0) if method == "call" else member(arguments, 1.0)
        called = [*parts_of(callee)]
        for part in called:
            if self._is_own(part) and method != "bind":
                self._places.update((made.arguments, place) for made in parts_of(result))
                self._record(part, Use("call", place, arguments=self._arguments(scene, term, arguments)))
                self._call_back(part, arguments)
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

    def _settle(self, scene: Scene, value: Value, callbacks: Sequence[Value], place: Location) -> None:
        """`promise.then(done, failed)` calls its functions, and keeps neither."""
        for callback, given in zip(callbacks, (value, UNKNOWN), strict=False):
            arguments = listed([given])
            for part in filter(self._is_own, parts_of(callback)):
                passed = tuple(Argument(self._around, [each], scene.frame.unit.module) for each in (given, UNDEFINED))
                self._record(part, Use("call", place, arguments=passed))
            for made in calls_in(call(callback, UNDEFINED, arguments)):
                self._enter(scene, made, place)
                self._hand_over(made, place, "is handed on")
            if any(not is_nullish(each) for each in _unknowns(callback)):
                self._hand_over(listed([given, callback]), place, "is handed on")

    def _call_back(self, part: Part, arguments: Value) -> None:
        """What a package hands to a callback is a part of it too."""
        given = part.called(arguments).under("callback")
        for closure in callbacks_among(arguments):
            for path, frame, offset in self._callbacks.methods_called(closure.frame(None)):
                use = Use("call", self._lines.of(frame.unit, offset), arguments=(Argument(self._around, [UNKNOWN]),))
                if (label := (given.specifier, given.path, path, use.place)) not in self._walked:
                    self._walked.add(label)
                    self._record(reduce(Part.under, path, given), use)

    def _overwrite(self, scene: Scene, write: FieldWrite) -> None:
        """A subclass's instance is no part, but its members are."""
        for part in parts_of(member(scene.value(write.target), "*")):
            if self._is_own(part) and type(core(scene.value(write.value))) is not Closure:
                self.writes_into_it = True
            if self._is_own(part) and part.maker:
                path, value = part.path[len(part.maker.path) : -1], Argument(self._around, [scene.value(write.value)])
                key = scene.value(write.key)
                is_listed = write.key is UNKNOWN_TERM and value.is_object and not value.is_open
                self._overwrites[part.maker.path] += (
                    [Overwrite((*path, name), value.get(name), False) for name in value.names()]
                    if is_listed
                    else [Overwrite((*path, key), value, False) if type(key) is str else Overwrite(path, value, True)]
                )

    def _arguments(self, scene: Scene, term: Invocation, values: Value) -> tuple[Argument, ...]:
        literals = {n for n, each in enumerate(term.arguments) if type(each) is ObjectTerm}
        listed = [member(values, float(n)) for n in range(len(values.items) + 1 if type(values) is Items else 1)]
        module = scene.frame.unit.module
        return tuple(
            Argument(self._around, [scene.guarding(x)], module, x if n in literals else None)
            for n, x in enumerate(listed)
        )

    def _enter(self, scene: Scene, made: Call, place: Location) -> None:
        """A call of the code's own function is followed when that gets a part of the package."""
        function, held_inside = made.closure.function, [*self._holdings.within(made.arguments)]
        self._escaped.update(each.function for each in held_inside if type(each) is Closure)
        outside = self._linker.modules.sources.outside_production
        is_a_test = scene.frame.unit.module.path in outside and made.closure.outer.unit.module.path not in outside
        if not scene.envs:
            self._callers[function].append(_CALLED_BY_A_TEST if is_a_test else scene.guarding(made.arguments))
        frame, kind = made.callee()
        if kind and made.mode == "call" and frame not in self._walked and self._holdings.has_parts(made.this):
            self._walk(Scene(frame))
        if made.closure.outer.unit in self._involved and any(type(each) is Symbolic for each in outcomes(made)):
            self._hand_over(listed(frame.results()), place, "is returned")  # The evaluation may have lost it.
        handed = frozenset((each.specifier, each.path) for each in held_inside if isinstance(each, Part))
        if handed and (is_a_test or scene.depth >= DEEPEST_HANDOVER):
            self._hand_over(made.arguments, place, "is handed on")
            return
        if not handed or (function, handed, place) in self._walked:
            return
        self._walked.add((function, handed, place))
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
        use = replace(use, subpath=part.subpath, path=part.path)
        if use.kind == "call":
            self._first_calls.setdefault(part.path, use.place)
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
        if use.kind == "call" and use.path in self._overwrites:
            use = replace(use, overwrites=tuple(self._overwrites[use.path]))
        if part.maker is None:
            return use
        place = self._places.get(part.arguments) or self._first_calls.get(part.maker.path, use.place)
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
        has_callers = any(type(each) is not Doubt for each in self._callers[function])
        return self._callers[function] if self._is_closed[function] and has_callers else None

    def _find_callers(self, frame: Frame) -> bool:
        """Walks all the code that can get at a function. True when that only ever calls it."""
        function, sources = frame.function, self._linker.modules.sources

        def holds(value: Value) -> bool:
            return any(type(each) is Closure and each.function is function for each in self._holdings.within(value))

        sight = Sight(self._linker, self._involved, holds)
        sight.from_unit(frame.unit)
        for unit in sight.units:
            self._walk(Scene(self._linker.frame(unit)))
        if sight.exports and self._callers[function] and not self._linker.modules.is_release:
            self._callers[function] += [
                Doubt(f"{x} may load any file, and call this one") for x in sources.loading_anything
            ]
        is_in_markup = any(sources.markup(module.path) or module.errors for module in sight.names)
        if function.name in frame.unit.statement.writes:
            is_named_elsewhere = sight.is_taken_for_a_global(function.name)
        else:
            is_named_elsewhere = function.name in self.loose_keys() or has_foreign_parent(frame, self._linker)
        return not (function in self._escaped or is_in_markup or is_named_elsewhere or any(sight.left_open()))


def _unknowns(callee: Value) -> Iterable[Value]:
    """What a callee may be, other than a function of the code's own or of a package."""
    return (each for each in outcomes(callee) if type(core(each)) not in (Closure, Doubt) and not any(parts_of(each)))
