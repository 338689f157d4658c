"""The code that a rehearsal depends on, and whether a later release still has it."""

import re
from collections.abc import Iterator

from bundlescan.frontend.summaries import Summaries
from bundlescan.ir.script import ClassOf, Code, Declare, Fixed, Property, Routine, Span
from bundlescan.modules.module import Module, Unit
from bundlescan.rehearsal.values import CodePlace

type Methods = dict[str, Routine]
type Meaning = tuple[list[Unit], tuple[str, str] | None, Module | None]

_SPACING = re.compile(rb"(?:\s+|/\*.*?\*/)+", re.DOTALL)


class CodeUsed:
    def __init__(self, summaries: Summaries, entry: Module, name: str) -> None:
        self._summaries = summaries
        self.started: dict[Unit, Code] = {}
        self.variables: dict[tuple[Unit, str], Meaning] = {}
        self.exports: dict[tuple[Module, str], Unit | None] = {(entry, name): entry.home(name)}
        self._successors: dict[Unit, Unit] = {}
        """For a class that has changed only in methods that never ran, the statement that now holds it."""

    def is_unchanged(self) -> bool:
        """For the release that is loaded."""
        for unit in self.started:
            if not self._now(unit).is_current:
                successor = self._successor(unit)
                if successor is None:
                    return False
                self._successors[unit] = successor
        return all(
            meaning_of(self._now(unit), name) == ([*map(self._now, writers)], imported, behind)
            for (unit, name), (writers, imported, behind) in self.variables.items()
        ) and all(
            module.is_current and module.home(name) is (home and self._now(home))
            for (module, name), home in self.exports.items()
        )

    def moved(self, place: CodePlace) -> CodePlace:
        """Where a place in the code that ran is now."""
        unit = self._now(place.unit)
        if unit is place.unit:
            return place
        methods = _methods(self._summaries.script(unit.first, unit.text))
        for key, old in _methods(self.started[place.unit]).items():
            if old.span.start <= place.offset < old.span.end:
                return CodePlace(unit, place.offset - old.span.start + methods[key].span.start)
        return CodePlace(unit, 0)

    def _now(self, unit: Unit) -> Unit:
        return self._successors.get(unit, unit)

    def _what_ran(self, unit: Unit) -> bytes:
        return _without(unit.text, [each.span for each in _methods(self.started[unit]).values() if not each.was_read])

    def _successor(self, unit: Unit) -> Unit | None:
        old, module = _methods(self.started[unit]), unit.module
        if not old or not module.is_current or not (writers := module.writers.get(unit.statement.writes[0])):
            return None
        text = writers[0].text
        new = _methods(self._summaries.script(writers[0].first, text))
        ran = [key for key, each in old.items() if each.was_read]
        if any(key not in new or _source(text, new[key].span) != _source(unit.text, old[key].span) for key in ran):
            return None
        rest = _without(text, [each.span for key, each in new.items() if key not in ran])
        if rest != self._what_ran(unit):
            return None
        # A method that came or went may hide one that was called, or be looked for.
        keys = [f".{key}".encode() for key in old.keys() ^ new.keys()]
        is_used = any(key in each.text and key in self._what_ran(each) for key in keys for each in self.started)
        return None if is_used else writers[0]


def meaning_of(unit: Unit, name: str) -> Meaning:
    """What gives a variable its value, whatever number a bundler has put on its name."""
    module, current = unit.module, unit.current(name)
    imported = module.imports.get(current)
    return module.writers.get(current, []), imported, module.behind(imported[0]) if imported else None


def _methods(script: Code) -> Methods:
    """Those of a statement that declares a class, with its constructor."""
    if type(script) is not Declare or type(class_ := script.value) is not ClassOf:
        return {}

    def named() -> Iterator[tuple[str, Routine]]:
        if class_.constructor:
            yield "constructor", class_.constructor
        for member in class_.members:
            is_method = type(member) is Property and member.kind == "value" and not member.is_static
            if is_method and type(member) is Property and type(member.key) is Fixed and type(member.value) is Routine:
                yield str(member.key.value), member.value

    return dict(named())


def _source(text: bytes, span: Span) -> bytes:
    return text[span.start : span.end]


def _without(text: bytes, spans: list[Span]) -> bytes:
    """Nor are comments and spacing kept."""
    parts, start = [], 0
    for span in sorted(spans, key=lambda span: span.start):
        parts.append(text[start : span.start])
        start = span.end
    return _SPACING.sub(b" ", b" ".join([*parts, text[start:]]))
