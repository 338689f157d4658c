"""Which functions of a package can run once some of its exports are used, and which of them escape.

The edges in `graph.py` are calls that certainly happen. This is the other half: whatever running code names may run
too. A function that is kept under a key, as a method is, waits until running code reads that key.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from enum import Enum, auto
from typing import NamedTuple

from bundlescan.analyses.flow.statements import StatementTerms, is_this, parts_made_in
from bundlescan.ir.functions import Function
from bundlescan.ir.terms import (
    ArrayTerm,
    BinaryTerm,
    CallTerm,
    ClassTerm,
    Entry,
    Expression,
    FunctionTerm,
    GlobalTerm,
    HelperTerm,
    Invocation,
    KeyTerm,
    MemberTerm,
    NewTerm,
    ObjectTerm,
    PriorTerm,
    SchemaTerm,
    Slot,
    Term,
    WithTerm,
    held,
    is_constant,
)
from bundlescan.ir.walking import subterms
from bundlescan.modules.module import WHOLE, Module, Unit

READ_BY_THE_RUNTIME = (
    "prototype",
    "constructor",
    "exports",
    "default",
    "then",
    "toJSON",
    "toString",
    "valueOf",
    "next",
)
_NAME = re.compile(r"#?[A-Za-z_$][\w$]*")


class How(Enum):
    CONSTRUCTED = auto()
    """A class whose instance goes into a field. Its methods wait until that field is read."""
    HELD = auto()
    ESCAPED = auto()
    """Into a list, an argument, or a table that is read by a computed key. Any of its entries may be taken."""
    INDEXED = auto()
    """Read by a computed key. Of an instance, any method may be taken too."""


_OPEN = (How.ESCAPED, How.INDEXED)


class Need(NamedTuple):
    unit: Unit
    term: Term
    how: How = How.HELD


class Routes[Cause]:
    def __init__(self, statements: StatementTerms) -> None:
        self._statements = statements
        self.running: dict[Function, Cause] = {}
        """With the start that first led to each. A statement's own function is here once its value is needed."""
        self.escaped: set[Function] = set()
        self.keys: set[str] = set(READ_BY_THE_RUNTIME)
        self._called = set(READ_BY_THE_RUNTIME)
        """Those of the keys that are called or bound. `options.extract` alone does not call a method of that name."""
        self._methods: set[Slot] = set()
        self.has_started = False
        self.loads_by_name = False
        """Running code works out the name of one of the package's files."""
        self._calls_by_name = False
        self._dispatchers: set[Unit] = set()
        self._needs: list[Need] = []
        self._done: set[object] = set()
        self._entries: dict[str, list[Need]] = defaultdict(list)
        self._members: dict[str, list[Need]] = defaultdict(list)
        """What waits for each key. An entry stands in an object literal, and a member is assigned or declared."""

    def copy(self) -> Routes[Cause]:
        """One that can go on without changing this one."""
        other = copy(self)
        vars(other).update(
            {name: copy(value) for name, value in vars(self).items() if isinstance(value, dict | set | list)}
        )
        for table in (other._entries, other._members):
            table.update({key: [*waiting] for key, waiting in table.items()})
        return other

    def start(self, cause: Cause, needs: Iterable[Need] = (), keys: Iterable[str] = ()) -> None:
        self._cause, self.has_started = cause, True
        self._needs += needs
        for key in keys:
            self._read(key)
        while self._needs:
            self._visit(*self._needs.pop())

    def start_export(self, cause: Cause, module: Module, name: str, how: How = How.HELD) -> None:
        self._export(module, name, how)
        self.start(cause)

    def open_all_members(self, cause: Cause) -> None:
        """For a value whose holder may read any key."""
        self._calls_by_name = True
        self._cause = cause
        self.start_unnamed()

    def start_unnamed(self) -> None:
        """Also runs what no key leads to: code outside may read any entry, and a computed call any member."""
        while keys := [*self._entries, *(key for key in self._members if self._calls_by_name or key in self.keys)]:
            members = (self._members.pop(key, []) for key in keys if self._calls_by_name or key in self.keys)
            entries = (self._entries.pop(key, []) for key in keys)
            self.start(self._cause, [need for waiting in (*entries, *members) for need in waiting])

    def _need(self, unit: Unit, terms: Iterable[Term], how: How = How.HELD) -> None:
        self._needs += [Need(unit, term, how) for term in terms if not is_constant(term)]

    def _read(self, key: str, is_called: bool = True) -> None:
        if key in (self._called if is_called else self.keys):
            return
        self.keys.add(key)
        waiting = self._members.pop(key, [])
        if is_called:
            self._called.add(key)
        elif methods := [need for need in waiting if self._is_method(need.term)]:
            self._members[key], waiting = methods, [need for need in waiting if not self._is_method(need.term)]
        self._needs += self._entries.pop(key, []) + waiting

    def _is_method(self, term: Term) -> bool:
        return type(term) is Slot and term in self._methods

    def _keyed(self, unit: Unit, entry: Entry, how: How, table: dict[str, list[Need]]) -> None:
        key = entry.key
        is_open = how in _OPEN or (table is self._members and self._is_dispatched(unit))
        known = self._called if self._is_method(entry.value) else self.keys
        if type(key) is str and key not in known and not is_open and _NAME.fullmatch(key):
            table[key].append(Need(unit, entry.value))
        else:
            self._needs.append(Need(unit, entry.value, how))
            self._need(unit, [key])

    def _visit(self, unit: Unit, term: Term, how: How) -> None:
        if type(term) is Slot:
            if (term, how) not in self._done:
                self._done.add((term, how))
                self._needs.append(Need(unit, term.term, how))
        elif isinstance(term, GlobalTerm | PriorTerm):
            self._binding(unit.module, term.name, how)
        elif type(term) is WithTerm:
            self._need(unit, [term.target], how)
            self._keyed(unit, Entry(term.key, term.value), how, self._members)
        elif isinstance(term, Invocation | SchemaTerm):
            self._call(unit, term.call if isinstance(term, SchemaTerm) else term, how)
        else:
            self._touch(unit)
            if isinstance(term, Expression):
                self._expression(unit, term, how)

    def _touch(self, unit: Unit) -> None:
        functions = self._statements.body(unit).functions
        if functions[0] not in self.running:
            self.running[functions[0]] = self._cause
            self._need(unit, self._statements.effects(unit))
            self._need(unit, functions[0].given_away)

    def _expression(self, unit: Unit, term: Expression, how: How) -> None:
        if type(term) is FunctionTerm:
            self._run(unit, term.index, how)
        elif type(term) is ClassTerm:
            self._class(unit, term, how)
        elif type(term) is MemberTerm:
            self._member(unit, term, how)
        elif type(term) is ObjectTerm:
            for entry in term.entries:
                if isinstance(entry, Entry) and not self._statements.is_data(unit, entry.value):
                    self._keyed(unit, entry, how, self._entries)
                else:
                    self._need(unit, subterms(entry), how)
        elif isinstance(term, ArrayTerm | KeyTerm | HelperTerm):
            self._need(unit, subterms(term), How.ESCAPED)
        elif type(term) is BinaryTerm:
            self._need(unit, [term.left] if term.operator == "instanceof" else subterms(term))
        else:
            self._need(unit, subterms(term), how)

    def _run(self, unit: Unit, index: int, how: How) -> None:
        function = self._statements.body(unit).functions[index]
        if how in _OPEN:
            self.escaped.add(function)
        if function in self.running:
            return
        self.running[function] = self._cause
        self._need(unit, function.given_away, How.ESCAPED)
        self._need(unit, self._statements.patches(unit, function))
        for key, slot, made in parts_made_in(function):
            self._done.add((slot, How.HELD))
            self._need(unit, [made.callee], How.CONSTRUCTED)
            self._need(unit, made.arguments, How.ESCAPED)
            self._keyed(unit, Entry(key, made.callee), How.HELD, self._members)
        self._need(unit, (act.term for act in function.acts if act.kind != "assign" or function.assigns_outside(act)))

    def _class(self, unit: Unit, term: ClassTerm, how: How) -> None:
        self._run(unit, term.constructor, how)
        functions = self._statements.body(unit).functions
        if how is How.CONSTRUCTED and functions[term.constructor].keys.isdisjoint(each.key for each in term.methods):
            self._need(unit, [term.parent], how)
            return
        self._need(unit, [term.parent], how if how is How.INDEXED else How.HELD)
        # Code that is not at hand calls the methods that override its own.
        is_open = how is How.INDEXED or self._statements.is_foreign(unit, term.parent)
        for method in term.methods:
            if type(method.value) is Slot and type(method.value.term) is FunctionTerm:
                self._methods.add(method.value)
            self._keyed(unit, method, How.ESCAPED if is_open else How.HELD, self._members)
        for static in term.statics:
            self._keyed(unit, static, how, self._members)

    def _member(self, unit: Unit, term: MemberTerm, how: How) -> None:
        statements = self._statements
        key = statements.key_of(unit, term.key)
        if type(key) is not str:
            self._need(unit, [key])
            self._need(unit, [term.target], How.INDEXED if statements.is_computed(key) else how)
            if statements.is_computed(key) and is_this(term.target):
                self._dispatch(unit)
        elif module := statements.module_behind(unit, term.target):
            self._export(module, key, how)
        elif not statements.is_foreign(unit, term.target):
            self._read(key, is_called=is_this(term.target))
            self._need(unit, [term.target])
            if how in _OPEN:
                self._need(unit, statements.entries_under(unit, term.target, key), how)
        else:
            self._need(unit, [term.target])

    def _dispatch(self, unit: Unit) -> None:
        """A method reads `this` by a computed key, so any method of its class may run, inherited or added."""
        if unit not in self._dispatchers:
            self._dispatchers.add(unit)
            if "exports" in unit.statement.writes:
                self._export(unit.module, WHOLE, How.INDEXED)
            for waiting in self._members.values():
                self._needs += [need for need in waiting if self._statements.are_related(need.unit, unit)]

    def _is_dispatched(self, unit: Unit) -> bool:
        return any(self._statements.are_related(unit, each) for each in self._dispatchers)

    def _call(self, unit: Unit, term: Invocation, how: How) -> None:
        statements, callee, arguments = self._statements, held(term.callee), term.arguments
        if type(term) is CallTerm and statements.is_loader(callee) and arguments:
            if module := statements.module_behind(unit, term):
                self._export(module, WHOLE, how)
            elif statements.is_relative_name(arguments[0]):
                self.loads_by_name = True
                for module in filter(None, map(unit.module.behind, [*unit.module.targets])):
                    self._export(module, WHOLE, How.ESCAPED)
        elif statements.only_defines(unit, callee):
            self._need(unit, [term.callee])
            if len(arguments) > 2 and type(arguments[1]) is str:
                self._need(unit, arguments[:1], how)
                self._keyed(unit, Entry(arguments[1], ArrayTerm(arguments[2:])), how, self._members)
            else:
                self._need(unit, arguments, how)
        else:
            self._touch(unit)
            self._need(unit, [term.callee], how if type(term) is NewTerm and how is How.INDEXED else How.HELD)
            self._need(unit, arguments, How.ESCAPED)
            for key in statements.keys_called(unit, callee):
                self._read(key)
            if callee == MemberTerm(GlobalTerm("Reflect"), "get") and len(arguments) > 1:
                self._need(unit, [MemberTerm(arguments[0], arguments[1])])
            if type(callee) is MemberTerm and statements.is_computed(callee.key):
                self._calls_by_name |= not (
                    is_this(callee.target) or isinstance(held(callee.target), GlobalTerm | ObjectTerm | NewTerm)
                )

    def _binding(self, module: Module, name: str, how: How) -> None:
        if (module, name, how) in self._done:
            return
        self._done.add((module, name, how))
        self._needs += [Need(unit, term, how) for unit, term in self._statements.writes(module, name)]
        if name in module.imports and (target := module.behind(module.imports[name][0])):
            self._export(target, module.imports[name][1], how)

    def _export(self, module: Module, name: str, how: How) -> None:
        if (module, "export", name, how) in self._done:
            return
        self._done.add((module, "export", name, how))
        if not module.is_esm:
            exact = [*self._statements.assigned_exports(module, name)]
            self._needs += [Need(unit, term, how) for unit, term in exact]
            if not exact or any(self._statements.uses_this(*each) for each in exact):
                self._read(name)
                self._binding(module, "exports", how if name in (WHOLE, "default") else How.HELD)
        elif name == WHOLE:
            for each in module.exports:
                self._export(module, each, how)
        elif name in module.exports:
            specifier, local = module.exports[name]
            if specifier is None:
                self._binding(module, local, how)
            elif target := module.behind(specifier):
                self._export(target, local, how)
        for star in module.stars_for(name) if name not in module.exports else ():
            if target := module.behind(star):
                self._export(target, name, how)
