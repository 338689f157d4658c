"""The writes to fields and variables in a caller's code, and the objects that each may change."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from bundlescan.analyses.flow.statements import is_this
from bundlescan.analyses.uses.instances import lineage
from bundlescan.evaluate.choices import outcomes
from bundlescan.evaluate.frames import Frame, Unread
from bundlescan.evaluate.functions import Closure, Instance
from bundlescan.evaluate.linking import Namespace
from bundlescan.evaluate.objects import Fields
from bundlescan.evaluate.things import Thing
from bundlescan.evaluate.values import ENVIRONMENT, UNKNOWN, Given, Value, core, name_of
from bundlescan.ir.functions import Act
from bundlescan.ir.terms import (
    UNDEFINED,
    UNKNOWN_TERM,
    CallTerm,
    DeleteTerm,
    GlobalTerm,
    MemberTerm,
    Term,
    WithTerm,
    held,
)
from bundlescan.modules.module import Module, Unit
from bundlescan.modules.on_demand import Modules

MUTATORS = re.compile(r"Object\.(assign|definePropert(y|ies))|Reflect\.(set|de\w+Property)")
_ASSIGNING = re.compile(rb"\s*(?:\?\?|\|\||&&|[-+*/])?=(?![=>])|[^;\n]{0,500}[\]}]\s*=")


class FieldWrite(NamedTuple):
    frame: Frame
    target: Term
    key: Term
    value: Term


class FieldWrites:
    def __init__(self, modules: Modules, deeds: Callable[[Unit], list[tuple[Frame, Act]]]) -> None:
        self._modules, self._deeds = modules, deeds
        self._writes: dict[object, list[tuple[FieldWrite, set[object]]]] = {}

    def stored(self, target: Value, key: str, near: Module | None = None) -> list[Value]:
        """All that the code writes to a field of an object.

        With the module that passes the object on, also what is written near it under keys that are worked out, or to
        parameters that may be this object.
        """
        identities, sources = identities_of(target), self._modules.sources
        if not identities:
            return []
        homes = [*dict.fromkeys([near, *(unit.module for unit in units_of(target))])] if near else []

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
            sources = self._modules.sources
            files = [path for path in dict.fromkeys(paths) if sources.may_write(sources.files.get(path, b""), key)]
            units = (unit for path in files for unit in self._modules[path].units)
            likely = (unit for unit in units if sources.may_write(unit.text, key))
            writes = (write for unit in likely for deed in self._deeds(unit) if (write := write_in(*deed)))
            wanted = [write for write in writes if (write.key if type(write.key) is str else None) == key]
            self._writes[label] = [(write, identities_of(write.frame.evaluate(write.target))) for write in wanted]
        return self._writes[label]


def write_in(frame: Frame, act: Act, in_constructors: bool = False) -> FieldWrite | None:
    """The field that an act sets or deletes. Those that a constructor sets are where an instance starts."""
    term = held(act.term)
    if act.kind == "call" and type(term) is CallTerm and term.arguments:
        is_mutator = type(term.callee) is MemberTerm and type(term.callee.target) is GlobalTerm
        if is_mutator and MUTATORS.fullmatch(name_of(frame.evaluate(term.callee))):
            return FieldWrite(frame, term.arguments[0], UNKNOWN_TERM, term.arguments[-1])
    while type(term) is WithTerm and type(term.value) in (WithTerm, DeleteTerm):
        term = term.value
    if act.kind != "write" or not isinstance(term, WithTerm | DeleteTerm):
        return None
    if act.name == "this" and type(frame.this) is Instance and not (frame.this.complete or in_constructors):
        return None
    return FieldWrite(frame, term.target, held(term.key), term.value if type(term) is WithTerm else UNDEFINED)


def may_assign(text: bytes, name: bytes) -> bool:
    """Directly, or in a destructuring pattern."""
    at = text.find(name)
    while at >= 0 and not _ASSIGNING.match(text, at + len(name)):
        at = text.find(name, at + 1)
    return at >= 0


def identities_of(value: Value) -> set[object]:
    """Two values may be one object when they share one of these. An instance also counts as one of its parents'."""
    found: set[object] = set()
    for outcome in outcomes(value):
        inner = core(outcome)
        if type(inner) is Instance:
            found.update(each.function for each in lineage(inner.kind) if type(each) is Closure)
        elif isinstance(inner, Thing) and type(inner) is not Namespace:
            found.add(inner.generic)
    return found


def units_of(value: Value) -> list[Unit]:
    """Where the entries of an object are written out."""
    entries = value.entries.values() if isinstance(value, Fields) else ()
    return [entry.frame.unit for entry in entries if type(entry) is Unread]


def may_get(write: FieldWrite, module: Module) -> bool:
    """Whether a write goes to `this`, or to a parameter of a function that a module can hand its objects to."""
    frame, name = write.frame, write.frame.function.name
    if is_this(write.target) and frame.unit.module is module:  # a method of a plain object
        return True
    if not any(
        type(each) is Given and each.root is not ENVIRONMENT for each in outcomes(core(frame.evaluate(write.target)))
    ):
        return False
    if frame.unit.module is module:
        return bool(name) or type(write.key) is str  # A callback that fills in any key is that of a `reduce`.
    return bool(name) and name in module.imports
