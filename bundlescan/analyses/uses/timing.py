"""How early a function can run. One that runs before a variable has its last value sees an earlier one."""

import re
from collections.abc import Iterator

from bundlescan.evaluate.frames import Frame
from bundlescan.frontend.words import words_in
from bundlescan.ir.functions import Function
from bundlescan.ir.terms import (
    UNDEFINED,
    AfterTerm,
    ChoiceTerm,
    DeleteTerm,
    FunctionTerm,
    Invocation,
    Slot,
    Term,
    WithTerm,
    held,
)
from bundlescan.modules.module import Module, Unit

_ONLY_DEFINES = re.compile(
    rb"(?:[\w$.]+\s*=\s*)?(?:async\s*)?(?:function\b|class\b|[\w$]+\s*=>|\([^()]*\)\s*(?::[^=]*)?=>|\s*$)"
)
_ASSIGNS = re.compile(rb"[\w$]+\s*=[^=]")
_KEYWORD = re.compile(rb"\b(var|let|const)\b")


def first_runs(module: Module) -> dict[Unit, int]:
    """For each statement that the loading of its module may run, the offset of the first one that leads to it."""
    found: dict[Unit, int] = {}
    for start in module.units:
        waiting = [start] if b"(" in start.text and not _ONLY_DEFINES.match(start.text) else []
        for unit in waiting:
            if unit not in found:
                found[unit] = start.offset
                named = (module.writers.get(word, ()) for word in words_in(unit.text) if word != "exports")
                waiting += (each for writers in named for each in writers if _is_there_for(each, start))
    return found


def _is_there_for(unit: Unit, start: Unit) -> bool:
    return unit.offset < start.offset or unit.text.startswith((b"function", b"async function"))


def is_undefined_above(unit: Unit) -> bool:
    """Of the variable that a statement gives its first value. Reading a `const` above its declaration would throw."""
    module, end = unit.module, unit.offset
    if unit.statement.form != "declarator":
        return _ASSIGNS.match(unit.text) is not None
    for earlier in reversed(module.units[: module.units.index(unit)]):
        if keyword := _KEYWORD.search(module.source, earlier.offset + len(earlier.text), end):
            return keyword[1] == b"var"
        end = earlier.offset
    return _KEYWORD.findall(module.source, 0, end)[-1:] == [b"var"]


def earlier_terms(owner: Frame, inner: Function, last: Slot) -> Iterator[Term]:
    """What else a variable of `owner` may hold when its `inner` function runs. `last` is the variable's last value."""
    function = owner.function
    start = next((call.index for call in _calls_of_closures(owner, inner)), last.index)
    waiting, seen = [last], {last}
    for slot in waiting:
        for term in _before(owner, slot) if slot.index > start else ():
            if type(term) is Slot and term not in seen and term.index >= function.first_slot:
                seen.add(term)
                waiting.append(term)
            yield term


def _calls_of_closures(owner: Frame, inner: Function) -> Iterator[Slot]:
    """The calls of a function's own closures, and those that get one, once `inner` exists."""
    is_hoisted = owner.unit.text.startswith((b"function ", b"async function "), inner.offset)
    for act in owner.function.acts:
        if act.kind == "call" and type(slot := act.term) is Slot and isinstance(call := slot.term, Invocation):
            closures = [each for each in map(held, (call.callee, *call.arguments)) if type(each) is FunctionTerm]
            offsets = [act.offset, *(owner.body.functions[each.index].offset for each in closures)]
            if closures and (is_hoisted or inner.offset <= max(offsets)):
                yield slot


def _before(owner: Frame, slot: Slot) -> list[Term]:
    """What the variable held before it got this value."""
    assignments = [act for act in owner.function.acts if act.kind == "assign" and act.name]
    if act := next((each for each in assignments if each.term is slot), None):
        if act.variable is None:  # a declaration
            return [UNDEFINED] * bool(re.search(rb"\bvar\s+%b\b" % re.escape(act.name.encode()), owner.unit.text))
        earlier = [each.term for each in assignments if each.variable is act.variable and each.offset < act.offset]
        return [act.variable, *earlier] if act.guard else [act.variable, *earlier][-1:]
    match slot.term:
        case WithTerm(target, _, _) | DeleteTerm(target, _) | AfterTerm(target, _, _):
            return [target]
        case ChoiceTerm(_, then, otherwise):
            return [then, otherwise]
    return []
