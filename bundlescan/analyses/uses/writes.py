"""The writes to fields and variables in a caller's code, and the objects that each may change."""

import re
from typing import NamedTuple

from bundlescan.analyses.flow.statements import is_this
from bundlescan.evaluate.choices import outcomes
from bundlescan.evaluate.frames import Frame, Unread
from bundlescan.evaluate.functions import Closure, Instance
from bundlescan.evaluate.linking import Namespace
from bundlescan.evaluate.objects import Fields
from bundlescan.evaluate.things import Thing
from bundlescan.evaluate.values import ENVIRONMENT, Given, Value, core, name_of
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
from bundlescan.modules.module import Module

MUTATORS = re.compile(r"Object\.(assign|definePropert(y|ies))|Reflect\.(set|de\w+Property)")
_ASSIGNING = re.compile(rb"\s*(?:\?\?|\|\||&&|[-+*/])?=(?![=>])|[^;\n]{0,500}[\]}]\s*=")


class FieldWrite(NamedTuple):
    frame: Frame
    target: Term
    key: Term
    value: Term


def write_in(frame: Frame, act: Act) -> FieldWrite | None:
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
    if act.name == "this" and type(frame.this) is Instance and not frame.this.complete:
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
            constructor: Value = inner.kind.constructor
            while type(constructor) is Closure and constructor.function not in found:
                found.add(constructor.function)
                constructor = core(constructor.parent)
        elif isinstance(inner, Thing) and type(inner) is not Namespace:
            found.add(inner.generic)
    return found


def homes_of(value: Value) -> list[Module]:
    """Where the entries of an object are written out."""
    entries = value.entries.values() if isinstance(value, Fields) else ()
    return [entry.frame.unit.module for entry in entries if type(entry) is Unread]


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
