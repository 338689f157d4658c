"""Evaluates a caller's code so that no write is overlooked.

A package's defaults are the values that its objects start with, so the plain evaluation stops at those. To show that a
call sets an option, every other value that a variable or a field is ever given counts too.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from bundlescan.analyses.uses.acts import deeds_in
from bundlescan.analyses.uses.doubts import Doubt, any_of
from bundlescan.analyses.uses.imports import ImportLinker
from bundlescan.analyses.uses.instances import runs_before_set, subclasses
from bundlescan.analyses.uses.promises import is_left_pending
from bundlescan.analyses.uses.timing import earlier_terms, first_runs, is_undefined_above
from bundlescan.analyses.uses.writes import (
    FieldWrites,
    may_assign,
)
from bundlescan.evaluate.builtins import New, builtin
from bundlescan.evaluate.changing import Changing
from bundlescan.evaluate.choices import outcomes
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.functions import Closure, Instance
from bundlescan.evaluate.interpreter import Interpreter
from bundlescan.evaluate.objects import Merged
from bundlescan.evaluate.things import Items, Thing, listed
from bundlescan.evaluate.values import (
    ENVIRONMENT,
    UNKNOWN,
    Given,
    Member,
    Symbolic,
    Value,
    call,
    core,
    is_nullish,
    member,
    name_of,
    opened,
)
from bundlescan.frontend.patterns import Patterns
from bundlescan.frontend.words import words_in
from bundlescan.ir.functions import THROW, Function
from bundlescan.ir.terms import (
    UNDEFINED,
    AfterTerm,
    CallTerm,
    GlobalTerm,
    Invocation,
    MemberTerm,
    SchemaTerm,
    Slot,
    Term,
)
from bundlescan.modules.module import Module, Unit
from bundlescan.modules.on_demand import Modules

_SET_IN_MARKUP = rb"""(?:v-model|bind:)[^\s=]*=["'{]%b\b|\b%b[\w$.]*\s*=[^=>"'{]"""
_LOOP = re.compile(rb"\b(for|while)\b")


class CallerFrame(Interpreter):
    __slots__ = ()
    globals: CallerLinker

    def evaluate(self, term: Term) -> Value:
        if type(term) is Slot:
            return self._variable(term)
        if type(term) is CallTerm and type(term.callee) is MemberTerm and type(term.callee.key) is str:
            return self._method_call(term, term.callee.target, term.callee.key)
        if type(term) is MemberTerm:
            return self._field(term.target, term.key) if type(term.key) is str else self._item(term)
        if type(term) is GlobalTerm:
            return self.globals.seen_from(self, term.name)
        return super().evaluate(term.call if type(term) is SchemaTerm else term)

    def _variable(self, slot: Slot) -> Value:
        frame: Frame = self
        inner = None
        while slot.index < frame.function.first_slot and frame.outer is not None:
            inner, frame = frame.function, frame.outer
        if slot not in frame.values:
            frame.values[slot] = UNKNOWN  # in case it needs itself
            frame.values[slot] = first = frame.evaluate(slot.term)
            others = [*map(frame.evaluate, frame.function.alternatives.get(slot, ())), *_lost_keys(slot.term)]
            others += [UNKNOWN] * is_left_pending(frame, slot)
            frame.values[slot] = any_of([first, *others, *self.globals.assigned_to(self.unit, slot)])
        if inner and (earlier := self.globals.earlier_terms(frame, inner, slot)):
            return any_of([frame.values[slot], *map(frame.evaluate, earlier)])
        return frame.values[slot]

    def _method_call(self, term: CallTerm, target: Term, key: str) -> Value:
        if key == "require":  # as in `module.require`
            return super().evaluate(CallTerm(GlobalTerm("require"), term.arguments))
        holder, arguments = self.evaluate(target), self.items(term.arguments)
        if key in ("then", "catch") and not self.globals.is_own_method(holder, key):
            return _settled(holder, arguments.parts() if key == "then" else [UNDEFINED, *arguments.parts()])
        others = self.globals.others_under(holder, key, self)
        return any_of([super().evaluate(term), *(call(each, holder, arguments) for each in others)])

    def _field(self, target: Term, key: str) -> Value:
        if key == "env" and type(target) is GlobalTerm and target.name in ("import.meta", "Bun"):
            return ENVIRONMENT
        holder = self.evaluate(target)
        found = member(holder, key)
        is_misread = type(found) is Given and found.root is ENVIRONMENT and found.path == (key,)
        if (is_misread and holder is not ENVIRONMENT) or (name_of(holder) == "process" and key != "env"):
            # Any `config.SOME_NAME` would pass for a variable of the environment, and `process.platform` for an object.
            return Member(holder, key)
        is_filled = type(target) is GlobalTerm and target.name in self.globals.modules.sources.reshaped
        others = self.globals.others_under(holder, key, self, self.unit.module if is_filled else None)
        if isinstance(found, Symbolic) and type(merged := _fields_of(holder)) is Merged and _has_constant(found):
            others.append(Member(merged, key))  # A later layer may hold `undefined`, which `Argument` looks for.
        return any_of([found, *others, *self.globals.reshaped(key, found)])

    def _item(self, term: MemberTerm) -> Value:
        found = super().evaluate(term)
        name = term.target.name if type(term.target) is GlobalTerm else ""
        is_grown = type(found) is Member and name in self.globals.modules.sources.reshaped
        return any_of([found, UNKNOWN]) if is_grown else found

    def results(self) -> list[Value]:
        result = self.function.result
        caught = self.function.alternatives.get(result, []) if type(result) is Slot else []
        return [*super().results(), *map(self.evaluate, caught)]

    def enter(self, function: Function, arguments: Value, this: Value, load_depth: int = 0) -> Frame:
        frame = super().enter(function, arguments, this, load_depth)
        if type(frame.arguments) is Given:
            self.globals.takers[frame.arguments] = frame
        return frame


class CallerLinker(ImportLinker):
    interpreter = CallerFrame

    def __init__(self, modules: Modules, patterns: Patterns) -> None:
        super().__init__(modules, patterns)
        self.takers: dict[Given, Frame] = {}
        """The function behind each list of arguments."""
        self._deeds = cache(lambda unit: [(deed.frame, deed.act) for deed in deeds_in(self.frame(unit))])
        self._first_runs, self._markup = cache(first_runs), cache(modules.sources.markup)
        self._subclasses = cache(lambda kind: [*subclasses(kind, self, modules)])
        self.earlier_terms = cache(lambda *where: [*earlier_terms(*where)])
        self._words: dict[Module, dict[str, list[Unit]]] = {}
        self._captured: dict[Unit, set[Slot | None]] = {}
        self._variables: dict[tuple[Module, str], list[Value]] = {}
        self.stored = FieldWrites(modules, self._deeds).stored

    def seen_from(self, frame: Frame, name: str) -> Value:
        """A binding of the module, as the statements before this one leave it. A function may also see later values."""
        unit, module = frame.unit, frame.unit.module
        writers = module.writers.get(name, [])
        start = unit.offset if frame.outer is None else min(unit.offset, self._first_runs(module).get(unit, math.inf))
        before = sum(each.offset < start for each in writers) if name != "exports" else 0
        later = range(before + 1, len(writers) + 1)
        if frame.outer is None and before:
            later = later[: unit in writers and _LOOP.search(unit.text) is not None]
        values = [self.binding(module, name, unit, count) for count in (*[before][:before], *later)]
        value = any_of(dict.fromkeys(values)) if values and name != "exports" else self.binding(module, name, unit)
        if value is UNDEFINED and unit in writers:
            return self.prior(unit, name)
        if not writers:
            is_missing = value is UNDEFINED  # such as `window`, which Node lacks
            return UNKNOWN if is_missing else any_of([value, *self.reshaped(name, value)])
        is_early = not before and writers[0] is not unit and name != "exports" and name not in module.imports
        first_run = start if frame.outer is None else self._first_runs(module).get(unit, math.inf)
        is_unset = is_early and first_run < writers[0].offset and is_undefined_above(writers[0])
        return any_of([value, *[UNKNOWN] * is_unset, *self.reshaped(name, value), *self._set_in_markup(module, name)])

    def _set_in_markup(self, module: Module, name: str) -> list[Value]:
        """A template may bind a variable to an input, and a Svelte component's exports are set by its users."""
        if module.path.endswith(".svelte") and re.search(rb"export\s+let\s+%b\b" % _escaped(name), module.source):
            return [UNKNOWN]
        is_set = re.search(_SET_IN_MARKUP % (_escaped(name), _escaped(name)), self._markup(module.path))
        return [Doubt(f"markup or evaluated text may change {name}")] if is_set else []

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
            if any(step % name.encode() in unit.text for step in (b"%b++", b"%b--", b"++%b", b"--%b")):
                yield from [Changing("counter", 0.0, None)] * (name in self.frame(unit).body.assigns)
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

    def is_own_method(self, holder: Value, key: str) -> bool:
        return isinstance(core(holder), Thing) and type(core(member(holder, key))) is Closure

    def others_under(self, holder: Value, key: str, frame: Frame, near: Module | None = None) -> list[Value]:
        """What a field may hold other than the value that its object starts with."""
        found: list[Value] = []
        if near or key in self.modules.sources.writers:
            is_global = name_of(core(holder)) == "globalThis"  # Any file may write there.
            found += [UNKNOWN] if is_global else self.stored(holder, key, near)
        if type(this := core(holder)) is Instance and this is this.kind.this:
            overridden = (each for each in self._subclasses(this.kind) if each.frame.unit.text.count(key.encode()))
            found += [member(each.this, key) for each in overridden]
            found += [UNDEFINED] * runs_before_set(this.kind, frame.function, key)
        return found

    def reshaped(self, name: str, value: Value) -> list[Value]:
        """A list or a set that goes by this name may have other items later."""
        is_collection = type(value) in (Items, New) and name_of(getattr(value, "target", None)) in ("", "Set", "Map")
        return [UNKNOWN] if is_collection and name in self.modules.sources.reshaped else []


def _settled(value: Value, callbacks: Sequence[Value]) -> Value:
    """What `promise.then(done, failed)` comes to."""
    done, failed = [*callbacks, UNDEFINED, UNDEFINED][:2]
    result = value if is_nullish(done) else call(done, UNDEFINED, listed([value]))
    recovered = None if is_nullish(failed) else call(failed, UNDEFINED, listed([UNKNOWN]))
    only_throws = type(failed) is Closure and any(each.depth == THROW for each in failed.function.exits[-1:])
    return result if recovered is None or only_throws else any_of([result, recovered])


def _fields_of(holder: Value) -> Value:
    return opened(holder.kind.instance if type(holder) is Instance and holder.complete else holder)


def _has_constant(value: Value) -> bool:
    return any(not isinstance(each, Symbolic) and each is not UNDEFINED for each in outcomes(value))


def _lost_keys(term: Term) -> list[Value]:
    """Evaluation gives these the keys of their argument, which a filter, a trap or a spread may not see."""
    term = term.call.term if type(term) is AfterTerm and term.position == 0 else term
    callee = term.callee if isinstance(term, Invocation) else None
    name = callee.name if type(callee) is GlobalTerm else ""
    if type(callee) is MemberTerm and type(callee.target) is GlobalTerm:
        name = f"{callee.target.name}.{callee.key}"
    if name in ("Object.fromEntries", "Object.create", "Proxy"):
        return [UNKNOWN]
    return [Doubt(f"{name} may lose it")] if name in ("JSON.parse", "Object.defineProperty") else []


def _escaped(name: str) -> bytes:
    return re.escape(name.encode())
