"""What a name in a statement stands for: a literal, another statement, or something outside the package."""

import re
from collections.abc import Iterator

from msgspec import Struct

from bundlescan.changes.edits.code import File, ReleaseCode, TopLevel
from bundlescan.frontend.patterns import LONGEST_HELPER, unnumbered
from bundlescan.ir.functions import Body, written_field
from bundlescan.ir.terms import (
    UNDEFINED,
    UNKNOWN_TERM,
    AfterTerm,
    CallTerm,
    Entry,
    FunctionTerm,
    GetterTerm,
    GlobalTerm,
    MemberTerm,
    ObjectTerm,
    PriorTerm,
    Slot,
    Term,
    held,
)

DEFAULT, WHOLE = "default", "*"
_FUNCTION = re.compile(rb"([\w$]+ = )?(async |function\b|class\b)")
_MOST_HOPS = 12


class Binding(Struct, eq=False):
    """A name that a statement of the package defines."""

    top: TopLevel
    name: str
    value: Term
    """Unknown where the statement is long, as only literals, aliases and helpers are of use here."""


class Outside(Struct, frozen=True):
    """A global of the runtime, or what a dependency exports."""

    name: str


type Meaning = Binding | Outside | File
"""A file stands for all its exports."""


class Meanings:
    """Of one release."""

    def __init__(self, code: ReleaseCode) -> None:
        self.code = code
        self._meanings: dict[tuple[File, str], Meaning] = {}
        self._reassigned: dict[Binding, bool] = {}
        self._assigned: dict[File, dict[str, Binding]] = {}

    def meaning(self, file: File, term: Term) -> Meaning | None:
        """None for a term that is no module binding, and no export of a loaded module."""
        while type(term) is Slot:
            term = term.term
        if type(term) is GlobalTerm or type(term) is PriorTerm:
            return self.named(file, term.name)
        if type(term) is MemberTerm and type(term.key) is str:
            holder = self.meaning(file, term.target)
            if type(holder) is File:
                return self.exported(holder, term.key)
            return Outside(term.key) if type(holder) is Outside and holder.name == WHOLE else None
        return self._loaded(file, term) if type(term) is CallTerm else None

    def _loaded(self, file: File, call: CallTerm) -> Meaning | None:
        """`require("./x")`, also inside a compiler's helper for default imports."""
        first = held(call.arguments[0]) if call.arguments else None
        if type(first) is CallTerm:
            return self._loaded(file, first) if first.callee == GlobalTerm("require") else None
        if type(first) is str and call.callee == GlobalTerm("require"):
            return self.code.behind(file, first) or Outside(WHOLE)
        return None

    def named(self, file: File, name: str) -> Meaning:
        if (file, name) not in self._meanings:
            self._meanings[file, name] = Outside(name)  # for names that lead round in a circle
            self._meanings[file, name] = self._look_up(file, name)
        return self._meanings[file, name]

    def _look_up(self, file: File, name: str) -> Meaning:
        if name == "exports" and not file.is_esm:
            return file
        if writers := file.writers.get(name):
            top = writers[0]
            is_plain = len(writers) == 1 and top.statement.end - top.statement.start < LONGEST_HELPER
            is_plain = is_plain and not (name[0] != "_" and len(name) > 3 and _FUNCTION.match(top.text))
            return self._followed(Binding(top, name, held(top.body.writes.get(name)) if is_plain else UNKNOWN_TERM))
        if name in file.imports:
            return self._imported(file, *file.imports[name], 0)
        return Outside(unnumbered(name))

    def is_reassigned(self, binding: Binding) -> bool:
        """Whether a function gives the variable another value, as with `let ready = false`."""
        if binding not in self._reassigned:
            users = binding.top.file.users(binding.name)
            self._reassigned[binding] = any(binding.name in top.body.assigns for top in users)
        return self._reassigned[binding]

    def _followed(self, binding: Binding) -> Meaning:
        found = self.meaning(binding.top.file, binding.value)
        return binding if found is None else found

    def _imported(self, file: File, specifier: str, name: str, hops: int) -> Meaning:
        target = self.code.behind(file, specifier)
        if target is None:
            return Outside(WHOLE if name == DEFAULT else name)
        return target if name == WHOLE else self.exported(target, name, hops + 1) or Outside(name)

    def exported(self, file: File, name: str, hops: int = 0) -> Meaning | None:
        if hops > _MOST_HOPS:
            return None
        if name in file.exports:
            specifier, local = file.exports[name]
            return self.named(file, local) if specifier is None else self._imported(file, specifier, local, hops)
        if binding := self.assigned(file).get(name):
            key = file, f"export {name}"
            if key not in self._meanings:
                self._meanings[key] = binding
                self._meanings[key] = self._followed(binding)
            return self._meanings[key]
        stars = filter(None, (self.code.behind(file, star) for star in file.stars))
        return next(filter(None, (self.exported(star, name, hops + 1) for star in stars)), None)

    def assigned(self, file: File) -> dict[str, Binding]:
        """The exports of a CommonJS file, each with the statement that assigns it."""
        if file not in self._assigned:
            self._assigned[file] = {
                name: Binding(top, name, value)
                for top in _exporting(file)
                for name, value in _assignments(top.body)
                if value is not UNDEFINED and name != "__esModule"
            }
        return self._assigned[file]


def _exporting(file: File) -> list[TopLevel]:
    """With the statement that fills the table in esbuild's `module.exports = __toCommonJS(table)`."""
    direct = [] if file.is_esm else file.writers.get("exports", [])
    last = held(direct[0].body.writes.get("exports")) if direct else None
    table = held(last.arguments[0]) if type(last) is CallTerm and len(last.arguments) == 1 else None
    return direct + (file.writers.get(table.name, [])[1:] if type(table) is GlobalTerm else [])


def _assignments(body: Body) -> Iterator[tuple[str, Term]]:
    for act in body.functions[0].acts:
        term = held(act.term)
        if act.kind == "write" and act.name == "exports" and type(key := written_field(act).key) is str:
            yield key, held(written_field(act).value)
        elif act.kind == "assign" and act.name == "exports":
            yield DEFAULT, term
            yield from _entries(term)
        elif act.kind == "call" and type(term) is CallTerm and _changes_first_argument(body, term):
            match [held(argument) for argument in term.arguments[1:]]:
                case [str(name), ObjectTerm() as descriptor]:
                    values = dict(_entries(descriptor))
                    yield name, _got(body, values.get("get", values.get("value", UNDEFINED)))
                case [ObjectTerm() as table]:
                    yield from ((name, _got(body, value)) for name, value in _entries(table))


def _changes_first_argument(body: Body, call: CallTerm) -> bool:
    return any(type(after := held(term)) is AfterTerm and after.call.term is call for term in body.writes.values())


def _entries(term: Term) -> Iterator[tuple[str, Term]]:
    for entry in term.entries if type(term) is ObjectTerm else ():
        if type(entry) is Entry and type(entry.key) is str:
            yield entry.key, held(entry.value)


def _got(body: Body, getter: Term) -> Term:
    getter = held(getter.function) if type(getter) is GetterTerm else getter
    is_getter = type(getter) is FunctionTerm and not body.functions[getter.index].parameters
    return held(body.functions[getter.index].result) if is_getter and type(getter) is FunctionTerm else getter
