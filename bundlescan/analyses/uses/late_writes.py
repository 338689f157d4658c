"""Evaluates a caller's code so that no write is overlooked.

A package's defaults are the values that its objects start with, so the plain evaluation stops at those. To show that a
call sets an option, every other value that a variable or a field is ever given counts too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, reduce

from bundlescan.analyses.uses.acts import deeds_in
from bundlescan.analyses.uses.promises import is_left_pending
from bundlescan.analyses.uses.writes import FieldWrite, homes_of, identities_of, may_assign, may_get, write_in
from bundlescan.evaluate.budget import Budget
from bundlescan.evaluate.builtins import External, builtin, helper
from bundlescan.evaluate.choices import choice
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.host import HOSTS
from bundlescan.evaluate.interpreter import Interpreter
from bundlescan.evaluate.linking import Hops, Linker
from bundlescan.evaluate.objects import Fields
from bundlescan.evaluate.values import ENVIRONMENT, UNKNOWN, Given, Member, Symbolic, Value, core, member, name_of
from bundlescan.frontend.patterns import Patterns
from bundlescan.frontend.words import words_in
from bundlescan.ir.functions import Function
from bundlescan.ir.terms import (
    UNDEFINED,
    UNKNOWN_TERM,
    CallTerm,
    GlobalTerm,
    Invocation,
    MemberTerm,
    SchemaTerm,
    Slot,
    Term,
)
from bundlescan.modules.module import WHOLE, Module, Unit
from bundlescan.modules.on_demand import Modules

_LOOP = re.compile(rb"\b(for|while)\b")


class _EachQuestionAfresh(Budget):
    """However large a project is, no statement gets fewer steps than the first."""

    __slots__ = ()

    def renew(self) -> None:
        self.start_release()


class ImportedPackage(External):
    """An import, under its whole specifier. A call of it stays as it is written, but for a compiler's helper."""

    __slots__ = ("patterns",)

    def __init__(self, specifier: str, patterns: Patterns) -> None:
        super().__init__(specifier)
        self.patterns = patterns

    def member(self, key: Value) -> Value:
        role = self.patterns.helper_named(key) if type(key) is str else None
        return helper(role) if role else super().member(key)


class CallerFrame(Interpreter):
    __slots__ = ()
    globals: CallerLinker

    def evaluate(self, term: Term) -> Value:
        if type(term) is Slot:
            frame: Frame = self
            while term.index < frame.function.first_slot and frame.outer is not None:
                frame = frame.outer
            if term not in frame.values:
                frame.values[term] = UNKNOWN  # in case it needs itself
                frame.values[term] = first = frame.evaluate(term.term)
                caught = map(frame.evaluate, frame.function.if_caught.get(term, ()))
                doubt = [UNKNOWN] * (is_left_pending(frame, term) or _may_lose_keys(term.term))
                frame.values[term] = any_of([first, *caught, *doubt, *self.globals.assigned_to(self.unit, term)])
            return frame.values[term]
        if type(term) is CallTerm and type(term.callee) is MemberTerm and term.callee.key == "require":
            term = CallTerm(GlobalTerm("require"), term.arguments)  # as in `module.require`
        if type(term) is MemberTerm and type(term.key) is str:
            if term.key == "env" and type(term.target) is GlobalTerm and term.target.name in ("import.meta", "Bun"):
                return ENVIRONMENT
            return self.globals.read(self.evaluate(term.target), term.key)
        if type(term) is GlobalTerm:
            return self.globals.seen_from(self, term.name)
        return super().evaluate(term.call if type(term) is SchemaTerm else term)

    def results(self) -> list[Value]:
        result = self.function.result
        caught = self.function.if_caught.get(result, []) if type(result) is Slot else []
        return [*super().results(), *map(self.evaluate, caught)]

    def enter(self, function: Function, arguments: Value, this: Value, load_depth: int = 0) -> Frame:
        frame = super().enter(function, arguments, this, load_depth)
        if type(frame.arguments) is Given:
            self.globals.takers[frame.arguments] = frame
        return frame


class CallerLinker(Linker):
    interpreter = CallerFrame

    def __init__(self, modules: Modules, patterns: Patterns) -> None:
        super().__init__(modules.summaries, patterns, _EachQuestionAfresh())
        self.modules = modules
        self.takers: dict[Given, Frame] = {}
        """The function behind each list of arguments."""
        self._deeds = cache(lambda unit: [(deed.frame, deed.act) for deed in deeds_in(self.frame(unit))])
        self._words: dict[Module, dict[str, list[Unit]]] = {}
        self._captured: dict[Unit, set[Slot | None]] = {}
        self._variables: dict[tuple[Module, str], list[Value]] = {}
        self._writes: dict[object, list[tuple[FieldWrite, set[object]]]] = {}

    def imported(self, module: Module, specifier: str, name: str, reader: Unit | None, hops: Hops = ()) -> Value:
        outside = self.modules.destination(module, specifier).outside
        if outside is None:
            return super().imported(module, specifier, name, reader, hops) if module.behind(specifier) else UNKNOWN
        is_plumbing = outside.removeprefix("node:") in HOSTS or "/helpers/" in outside
        whole = self._external(outside, reader) if is_plumbing else ImportedPackage(outside, self._patterns)
        return whole if name == WHOLE else member(whole, name)

    def exported(self, module: Module, name: str, reader: Unit | None, hops: Hops = ()) -> Value:
        """Of several packages that a module exports all of, any may be the one that has a name."""
        found = super().exported(module, name, reader, hops)
        if name in module.exports or not isinstance(found, External):
            return found
        packages = [star for star in module.stars if module.behind(star) is None]
        return any_of([self.imported(module, star, name, reader) for star in packages] or [found])

    def seen_from(self, frame: Frame, name: str) -> Value:
        """A binding of the module, as the statements before this one leave it. A function may also see later values."""
        unit, module = frame.unit, frame.unit.module
        writers = module.writers.get(name, [])
        before = sum(each.offset < unit.offset for each in writers) if name != "exports" else 0
        later = range(before + 1, len(writers) + 1)
        if frame.outer is None and before:
            later = later[: unit in writers and _LOOP.search(unit.text) is not None]
        values = [self.binding(module, name, unit, count) for count in (*[before][:before], *later)]
        value = any_of([*dict.fromkeys(values)]) if values and name != "exports" else self.binding(module, name, unit)
        if value is UNDEFINED and unit in writers:
            return self.prior(unit, name)
        return UNKNOWN if value is UNDEFINED and not writers else value  # such as `window`, which Node lacks

    def prior(self, unit: Unit, name: str) -> Value:
        """A global that a statement hands to a call counts as written there, though nothing declares it."""
        value = super().prior(unit, name)
        is_declared = value is not UNDEFINED or re.search(
            rb"\b(let|var)\b[^;]*?%b" % _escaped(name), unit.module.source
        )
        return value if is_declared else builtin(name)

    def binding(self, module: Module, name: str, reader: Unit | None, before: int | None = None) -> Value:
        first = super().binding(module, name, reader, before)
        if name in module.imports or name == "exports":
            return first
        if (module, name) not in self._variables:
            self._variables[module, name] = []
            self._variables[module, name] = [*self._assigned_in(module, name)]
        if later := self._variables[module, name]:
            return any_of([first if name in module.writers else UNDEFINED, *later])
        return first

    def spelling(self, module: Module, name: str) -> list[Unit]:
        """The statements that have a word."""
        if module not in self._words:
            index = self._words[module] = defaultdict(list)
            for unit in module.units:
                for word in words_in(unit.text):
                    index[word].append(unit)
        return self._words[module].get(name, [])

    def _assigned_in(self, module: Module, name: str) -> Iterator[Value]:
        for unit in self.spelling(module, name):
            if may_assign(unit.text, name.encode()) and name in self.frame(unit).body.assigns:
                for frame, act in self._deeds(unit):
                    if frame.function.assigns_outside(act) and act.variable and act.variable.term == GlobalTerm(name):
                        yield frame.evaluate(act.term)

    def assigned_to(self, unit: Unit, variable: Slot) -> list[Value]:
        """What the functions inside the owner of a local variable give it."""
        if unit not in self._captured:
            acts = ((function, act) for function in self.frame(unit).body.functions for act in function.acts)
            self._captured[unit] = {
                act.variable
                for function, act in acts
                if act.kind == "assign" and act.variable and act.variable.index < function.first_slot
            }
        if variable not in self._captured[unit]:
            return []
        deeds = self._deeds(unit)
        return [
            frame.evaluate(a.term) for frame, a in deeds if a.variable is variable and frame.function.assigns_outside(a)
        ]

    def read(self, target: Value, key: str) -> Value:
        found = member(target, key)
        if type(found) is Given and found.root is ENVIRONMENT and target is not ENVIRONMENT and found.path == (key,):
            return Member(target, key)  # Any `config.SOME_NAME` would pass for a variable of the environment.
        if key not in self.modules.sources.writers:
            return found
        if name_of(core(target)) == "globalThis":  # Any file may write there.
            return any_of([found, UNKNOWN])
        return any_of([found, *self.stored(target, key)])

    def stored(self, target: Value, key: str, near: Module | None = None) -> list[Value]:
        """All that the code writes to a field of an object.

        With the module that passes the object on, also what is written near it under keys that are worked out, or to
        parameters that may be this object.
        """
        identities, sources = identities_of(target), self.modules.sources
        if not identities:
            return []
        homes = [*dict.fromkeys([near, *homes_of(target)])] if near else []

        def may_change(write: FieldWrite, targets: set[object]) -> bool:
            return not identities.isdisjoint(targets) or (not targets and any(may_get(write, home) for home in homes))

        named = self._writes_to(key, key, sources.writers.get(key, ()))
        found = [write.frame.evaluate(write.value) for write, targets in named if may_change(write, targets)]
        for home in homes:
            paths = [home.path, *sources.importers_of_file(home.path), *filter(None, home.targets.values())]
            for write in (each[0] for each in self._writes_to(home, None, paths) if may_change(*each)):
                source = write.frame.evaluate(write.value)
                if write.key is not UNKNOWN_TERM or type(source) is not Fields or source.base is not UNDEFINED:
                    found.append(UNKNOWN)
                elif key in source.entries:
                    found.append(source.member(key))
        return found

    def _writes_to(self, label: object, key: str | None, paths: Iterable[str]) -> list[tuple[FieldWrite, set[object]]]:
        """To one key or, with None, to keys that are worked out. Each comes with the objects that it may change."""
        if label not in self._writes:
            self._writes[label] = []
            sources = self.modules.sources
            files = [path for path in dict.fromkeys(paths) if sources.may_write(sources.files.get(path, b""), key)]
            units = (unit for path in files for unit in self.modules[path].units)
            likely = (unit for unit in units if sources.may_write(unit.text, key))
            writes = (write for unit in likely for deed in self._deeds(unit) if (write := write_in(*deed)))
            wanted = [write for write in writes if (write.key if type(write.key) is str else None) == key]
            self._writes[label] = [(write, identities_of(write.frame.evaluate(write.target))) for write in wanted]
        return self._writes[label]


def any_of(values: list[Value]) -> Value:
    return reduce(lambda one, other: choice(Symbolic(), one, other), values)


def _may_lose_keys(term: Term) -> bool:
    """Evaluation gives these the keys of their argument, which a filter, a trap or a spread may not see."""
    if not isinstance(term, Invocation):
        return False
    if type(callee := term.callee) is MemberTerm:
        return callee.key in ("fromEntries", "create") and callee.target == GlobalTerm("Object")
    return callee == GlobalTerm("Proxy")


def _escaped(name: str) -> bytes:
    return re.escape(name.encode())
