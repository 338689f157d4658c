"""What `routes.py` asks about a package's statements. It reads their terms, and evaluates nothing."""

import re
from collections.abc import Iterable, Iterator

from bundlescan.frontend.patterns import Patterns
from bundlescan.frontend.summaries import Summaries
from bundlescan.ir.functions import Body, Function, written_field
from bundlescan.ir.terms import (
    UNDEFINED,
    AfterTerm,
    BinaryTerm,
    CallTerm,
    ChoiceTerm,
    ClassTerm,
    Entry,
    Expression,
    FunctionTerm,
    GlobalTerm,
    HelperTerm,
    Invocation,
    MemberTerm,
    NewTerm,
    ObjectTerm,
    PriorTerm,
    Slot,
    Term,
    ThisTerm,
    WithTerm,
    held,
    is_constant,
)
from bundlescan.ir.walking import subterms
from bundlescan.modules.module import WHOLE, Module, Unit

DEFINERS = ("defineProperty", "defineProperties", "assign", "freeze", "create", "setPrototypeOf")
"""The functions of `Object` that only put things under keys."""
_COLLECTIONS = (GlobalTerm("WeakSet"), GlobalTerm("WeakMap"), GlobalTerm("Set"), GlobalTerm("Map"))
_GLOBAL_OBJECTS = ("globalThis", "global", "window")
_CALLS_A_NAME = re.compile(rb"[\w$]+\s*=\s*(await\s+)?[\w$]+\(")
_DECLARATION = re.compile(rb"(async\s+)?function\b|class\b")


class StatementTerms:
    def __init__(self, summaries: Summaries, patterns: Patterns) -> None:
        self._summaries, self._patterns = summaries, patterns
        self._bodies: dict[Unit, Body] = {}
        self._lineages: dict[Unit, tuple[set[Unit], set[Unit]]] = {}

    def body(self, unit: Unit) -> Body:
        if unit not in self._bodies:
            self._bodies[unit] = self._summaries.body(unit.first, unit.text)
        return self._bodies[unit]

    def writes(self, module: Module, name: str) -> list[tuple[Unit, Term]]:
        return [(unit, self.body(unit).writes.get(name)) for unit in module.writers.get(name, ())]

    def run_on_load(self, module: Module) -> Iterator[tuple[Unit, Slot]]:
        """The calls that a module makes for their effects. Most declarations matter only to those who read them."""
        for unit in module.units:
            if unit.statement.form in ("statement", "expression") and not _DECLARATION.match(unit.text):
                yield from ((unit, call) for call in self.effects(unit))
            elif unit.statement.form == "declarator" and _CALLS_A_NAME.match(unit.text):
                calls = [act.term for act in self.body(unit).functions[0].acts if act.kind == "call"]
                yield from (
                    (unit, call) for call in calls[-1:] if type(call) is Slot and self._is_for_effect(unit, call)
                )

    def called_directly(self, calls: Iterable[tuple[Unit, Term]]) -> set[Function]:
        """The functions that these calls run or are handed by their names, and those that they call in turn."""
        found: set[Function] = set()
        waiting = [*calls]
        for unit, term in waiting:
            for named in (
                map(held, (call.callee, *call.arguments)) if isinstance(call := held(term), Invocation) else ()
            ):
                home = unit if type(named) is FunctionTerm else self._home(unit, named)
                index = named.index if type(named) is FunctionTerm else 1
                for function in self.body(home).functions[index : index + 1] if home else ():
                    if home and function not in found and not home.text.startswith(b"class"):
                        found.add(function)
                        waiting += ((home, act.term) for act in function.acts if act.kind == "call")
        return found

    def global_patches(self, module: Module) -> Iterator[tuple[Unit, Term]]:
        """What a module adds to the global object as it loads."""
        for unit in (unit for name in _GLOBAL_OBJECTS for unit in module.writers.get(name, ())):
            yield from ((unit, patch) for patch in self.patches(unit, self.body(unit).functions[0]))

    def patches(self, unit: Unit, function: Function) -> Iterator[Term]:
        """The functions that it puts on other people's objects, each as an object that anyone may read."""
        wraps_module = 2 * (function.end - function.offset) > len(unit.module.source) > 1000
        for act in function.acts:
            is_given = act.name in function.parameters and act.name not in ("exports", "module") and not wraps_module
            entry = written_field(act) if act.kind == "write" and (is_given or act.name in _GLOBAL_OBJECTS) else None
            if entry and isinstance(held(entry.value), GlobalTerm | FunctionTerm):
                yield ObjectTerm((entry,))

    def _is_for_effect(self, unit: Unit, call: Slot) -> bool:
        """Whether a declaration calls a function that writes a module's variable, or is itself never read."""
        home = self._home(unit, held(call.term.callee)) if type(call.term) is CallTerm else None
        if home is None or not isinstance(call.term, CallTerm) or self._is_linking(unit, call.term):
            return False
        names, module = unit.statement.writes, unit.module
        is_exported = any(local in names for _, local in module.exports.values())
        is_idle = not is_exported and all(module.source.count(name.encode()) == 1 for name in names)
        return is_idle or bool(self.body(home).assigns)

    def effects(self, unit: Unit) -> list[Slot]:
        """A statement's calls whose results go nowhere."""
        acts = self.body(unit).functions[0].acts
        calls = [act.term for act in acts if act.kind == "call" and type(act.term) is Slot]
        used: set[Slot] = set()
        waiting = [*(act.term for act in acts if act.kind != "call"), *(call.term for call in calls)] if calls else []
        for term in waiting:
            if type(term) is Slot and term not in used:
                used.add(term)
                waiting.append(term.term)
            elif isinstance(term, Expression) and type(term) is not AfterTerm:
                waiting += subterms(term)
        unused = [call for call in calls if call not in used]
        return [call for call in unused if isinstance(call.term, Invocation) and not self._is_linking(unit, call.term)]

    def _is_linking(self, unit: Unit, call: Invocation) -> bool:
        return self.only_defines(unit, held(call.callee)) or self.is_loader(held(call.callee))

    def assigned_exports(self, module: Module, name: str) -> Iterator[tuple[Unit, Term]]:
        """The values in each `exports.name = value`."""
        for unit, term in self.writes(module, "exports") if name not in (WHOLE, "default") else ():
            while type(term := held(term)) is WithTerm:
                if term.key == name and not (is_constant(held(term.value)) and b"void 0" in unit.text):
                    yield unit, term.value
                term = term.target

    def uses_this(self, unit: Unit, term: Term) -> bool:
        """Whether a term is a function, or names one, that reads the object which it is called on."""
        if isinstance(term := held(term), GlobalTerm):
            return any(
                type(held(value)) is FunctionTerm and self.uses_this(home, value)
                for home, value in self.writes(unit.module, term.name)
            )
        return type(term) is FunctionTerm and self.body(unit).functions[term.index].uses_this

    def keys_called(self, unit: Unit, callee: Term) -> Iterator[str]:
        """`send` for `a.send()`, `a.send.bind(a)` and `(a.send ?? b)()`."""
        if type(callee := held(callee)) is ChoiceTerm:
            yield from (key for arm in (callee.then, callee.otherwise) for key in self._key_called(unit, arm))
        else:
            yield from self._key_called(unit, callee)

    def _key_called(self, unit: Unit, callee: Term) -> Iterator[str]:
        if type(callee := held(callee)) is MemberTerm and type(key := self.key_of(unit, callee.key)) is str:
            if key in ("call", "apply", "bind"):
                yield from self._key_called(unit, callee.target)
            if not (self.module_behind(unit, callee.target) or self.is_foreign(unit, callee.target)):
                yield key

    def entries_under(self, unit: Unit, target: Term, key: str) -> Iterator[Term]:
        """What an object literal of the same statement has under a key."""
        if type(literal := held(target)) is ObjectTerm:
            yield from (entry.value for entry in literal.entries if type(entry) is Entry and entry.key == key)

    def module_behind(self, unit: Unit, term: Term) -> Module | None:
        """The package's own module that a term stands for: `require("./a")`, or a variable that holds that."""
        term = held(term)
        if type(term) is CallTerm and term.arguments:
            if self.is_loader(callee := held(term.callee)):
                return unit.module.behind(name) if type(name := held(term.arguments[0])) is str else None
            return self.module_behind(unit, term.arguments[0]) if self._is_helper(unit, callee) else None
        if not isinstance(term, GlobalTerm | PriorTerm):
            return None
        if (imported := unit.module.imports.get(term.name)) and imported[1] == WHOLE:
            return unit.module.behind(imported[0])
        written = self._only_write(unit.module, term.name)
        return self.module_behind(*written) if written and type(held(written[1])) is CallTerm else None

    def is_foreign(self, unit: Unit, term: Term) -> bool:
        """Whether a term is a global, an import of another package, or a member or an instance of one of those."""
        while isinstance(term := held(term), MemberTerm | NewTerm):
            term = term.target if isinstance(term, MemberTerm) else term.callee
        if type(term) is CallTerm and self.is_loader(held(term.callee)):
            return self.module_behind(unit, term) is None
        if not isinstance(term, GlobalTerm | PriorTerm) or term.name in ("exports", "globalThis"):
            return False
        module = unit.module
        if term.name in module.imports:
            return module.behind(module.imports[term.name][0]) is None
        if (written := self._only_write(module, term.name)) and b"require(" in written[0].text:
            return written[0] is not unit and self.is_foreign(*written)
        if term.name in module.writers:  # as in `var _instances; _instances = new WeakSet()`
            made = [held(value) for _, value in self.writes(module, term.name) if held(value) is not UNDEFINED]
            return bool(made) and all(type(each) is NewTerm and each.callee in _COLLECTIONS for each in made)
        return term.name[0].isupper()

    def _only_write(self, module: Module, name: str) -> tuple[Unit, Term] | None:
        writers = module.writers.get(name, ())
        is_variable = len(writers) == 1 and writers[0].statement.form == "declarator" and len(writers[0].text) < 300
        return self.writes(module, name)[0] if is_variable else None

    def only_defines(self, unit: Unit, callee: Term) -> bool:
        if type(callee) is MemberTerm and held(callee.target) == GlobalTerm("Object"):
            return callee.key in DEFINERS
        return self._is_helper(unit, callee)

    def _is_helper(self, unit: Unit, callee: Term) -> bool:
        if type(callee) is MemberTerm:
            return type(callee.key) is str and bool(self._patterns.helper_named(callee.key))
        if type(callee) is not GlobalTerm:
            return type(callee) is HelperTerm
        writes = self.writes(unit.module, callee.name)
        return any(type(held(term)) is HelperTerm for _, term in writes) or bool(
            self._patterns.helper_named(callee.name)
        )

    def is_data(self, unit: Unit, term: Term, depth: int = 4) -> bool:
        """Whether a term holds no code."""
        term = held(term)
        if not depth or isinstance(term, FunctionTerm | ClassTerm | Invocation):
            return False
        if isinstance(term, GlobalTerm):
            written = self._only_write(unit.module, term.name)
            return self.is_data(*written, depth - 1) if written else term.name.isupper()
        return not isinstance(term, Expression) or all(self.is_data(unit, each, depth - 1) for each in subterms(term))

    def are_related(self, one: Unit, other: Unit) -> bool:
        """Whether two statements define parts of one class, or of a class and its ancestor."""
        lines = self._lineage(one), self._lineage(other)
        return one is other or not (lines[0][0].isdisjoint(lines[1][1]) and lines[1][0].isdisjoint(lines[0][1]))

    def _lineage(self, unit: Unit) -> tuple[set[Unit], set[Unit]]:
        """The statements that declare what a statement writes, and those with their ancestors."""
        if unit not in self._lineages:
            module = unit.module
            own = {module.writers[name][0] for name in unit.statement.writes if name != "exports"} or {unit}
            self._lineages[unit] = own, (line := set(own))
            classes = (held(term) for home in own for term in self.body(home).writes.values())
            for parent in (held(term.parent) for term in classes if type(term) is ClassTerm):
                if home := self._home(unit, parent):
                    line |= self._lineage(home)[1]
        return self._lineages[unit]

    def _home(self, unit: Unit, term: Term) -> Unit | None:
        """The statement that declares what a name, or a member of another module, stands for."""
        if type(term) is MemberTerm and type(term.key) is str and (module := self.module_behind(unit, term.target)):
            return module.home(term.key)
        if not isinstance(term, GlobalTerm | PriorTerm):
            return None
        if (imported := unit.module.imports.get(term.name)) and (module := unit.module.behind(imported[0])):
            return module.home(imported[1])
        return next(iter(unit.module.writers.get(term.name, ())), None)

    def key_of(self, unit: Unit, key: Term) -> Term:
        """The text of a constant that is used as a key. A symbol gives UNDEFINED, since it names no member."""
        if type(name := held(key)) is not GlobalTerm or not (home := self._home(unit, name)):
            return key
        values = [held(term) for term in self.body(home).writes.values()]
        if type(text := values[0] if len(values) == 1 else None) is str:
            return text if b"const" in home.module.source[max(home.offset - 7, 0) : home.offset] else key
        return UNDEFINED if b"Symbol" in home.text or b"require(" in home.text else key

    @staticmethod
    def is_loader(callee: Term) -> bool:
        return type(callee) is GlobalTerm and callee.name.lstrip("_") == "require"

    @staticmethod
    def is_computed(key: Term) -> bool:
        key = held(key)
        return not is_constant(key) and not (type(key) is MemberTerm and held(key.target) == GlobalTerm("Symbol"))

    @staticmethod
    def is_relative_name(specifier: Term) -> bool:
        """As in `require("./plugins/" + name)`."""
        start = whole = held(specifier)
        while type(start) is BinaryTerm:
            start = held(start.left)
        return start is not whole and type(start) is str and start.startswith(".")


def parts_made_in(function: Function) -> Iterator[tuple[str, Slot, NewTerm]]:
    """Each `this.files = new Files()`, by which a client makes its parts."""
    for act in function.acts:
        entry = written_field(act) if act.kind == "write" and act.name == "this" else None
        if entry and type(entry.key) is str and type(slot := entry.value) is Slot and type(slot.term) is NewTerm:
            yield entry.key, slot, slot.term


def is_this(term: Term) -> bool:
    while isinstance(term := held(term), WithTerm | AfterTerm):
        term = term.target if isinstance(term, WithTerm) else term.before
    return type(term) is ThisTerm
