"""A top-level statement in its module, which lives on through the releases that keep it or only renumber its names."""

from collections import defaultdict
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.values import MISSING, Value
from bundlescan.frontend.outline import Statement
from bundlescan.frontend.renaming import UNCHANGED
from bundlescan.ir.terms import UNDEFINED

if TYPE_CHECKING:
    from bundlescan.modules.module import Module


class Unit:
    """Its terms, offsets and `text` stay those of the `first` statement that it stood for."""

    __slots__ = ("_frame", "first", "module", "notes", "offset", "renaming", "statement", "text", "written")

    def __init__(self, module: Module, statement: Statement, offset: int) -> None:
        self.module, self.offset = module, offset
        self.first = self.statement = statement
        self.text = module.source[offset : offset + statement.end - statement.start]
        self.renaming = UNCHANGED
        self._frame: Frame | None = None
        self.written: dict[str, Value] = {}
        self.notes: Any = None
        """What later steps worked out from its text alone."""

    def takes_on(self, statement: Statement, offset: int) -> bool:
        """Stands for a statement of the module's new text, if that means the same."""
        if statement.key != self.statement.key:
            text = self.module.source[offset : offset + statement.end - statement.start]
            renaming = self.module.program.summaries.renaming(self.first, self.text, statement, text)
            if renaming is None:
                return False
            self.renaming = renaming
        self.statement, self.offset = statement, offset
        return True

    @property
    def frame(self) -> Frame:
        if self._frame is None:
            body = self.module.program.summaries.body(self.first, self.text)
            self._frame = Frame(self, body, body.functions[0])
        return self._frame

    def forget(self) -> bool:
        """Drops its values, and tells whether it had any."""
        had_values, self._frame, self.written = self._frame is not None, None, {}
        return had_values

    def value(self, name: str) -> Value:
        """What it leaves in a binding of the module, or MISSING while that is being worked out."""
        if self.renaming.names:
            name = self.first.writes[self.statement.writes.index(name)]
        if name not in self.written:
            self.written[name] = MISSING
            self.written[name] = self.frame.evaluate(self.frame.body.writes.get(name, UNDEFINED))
        return self.written[name]

    def current(self, name: str) -> str:
        """What the module now calls a name in its terms."""
        return self.renaming.names.get(name, name)

    def lookup(self, name: str) -> Value:
        return self.module.binding(self.renaming.names.get(name, name), self)

    def prior(self, name: str) -> Value:
        name = self.current(name)
        writers = self.module.writers.get(name, [])
        return self.module.binding(name, self, writers.index(self) if self in writers else None)


def successors(module: Module, units: list[Unit], statements: list[tuple[Statement, int]]) -> list[Unit]:
    """A unit for each statement and its offset.

    Of old ones that look alike, it is the next after the last match, or else the first that is left in the end.
    """
    alike: dict[int, Unit | None] = {}
    for unit in units:
        alike[unit.first.shape] = None if unit.first.shape in alike else unit
    following: dict[Unit | None, Unit | None] = dict(pairwise([None, *units]))
    free = dict.fromkeys(units)
    found: list[Unit] = []
    new = []
    for index, (statement, offset) in enumerate(statements):
        old = alike.get(statement.shape) or following.get(found[-1] if found else None)
        if old and old in free and old.takes_on(statement, offset):
            del free[old]
            found.append(old)
        else:
            new.append(index)
            found.append(Unit(module, statement, offset))
    left = defaultdict(list)
    for unit in reversed(free):
        left[unit.first.shape].append(unit)
    for index in new:
        if (olds := left.get(found[index].first.shape)) and olds[-1].takes_on(*statements[index]):
            del free[olds[-1]]
            found[index] = olds.pop()
    for unit in free:
        unit.forget()
    return found
