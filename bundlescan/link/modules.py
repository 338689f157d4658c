"""A module's statements, bindings and exports, with a record of who read each."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from bundlescan.link.entries import package_of
from bundlescan.link.program.builtins import External, builtin
from bundlescan.link.program.frames import Frame
from bundlescan.link.program.objects import Fields, Thing
from bundlescan.link.program.values import MISSING, UNKNOWN, Value, keys, member, opened
from bundlescan.parse.outline import Statement
from bundlescan.parse.terms import UNDEFINED

if TYPE_CHECKING:
    from bundlescan.link.loading import Program

WHOLE = "*"
"""The name that a reader of a whole module depends on."""


class Unit:
    """A top-level statement in its module."""

    __slots__ = ("_frame", "module", "notes", "offset", "statement", "written")

    def __init__(self, module: "Module", statement: Statement) -> None:
        self.module, self.statement = module, statement
        self.offset = 0
        self._frame: Frame | None = None
        self.written: dict[str, Value] = {}
        self.notes: Any = None
        """What later steps worked out from its text alone."""

    @property
    def text(self) -> bytes:
        return self.module.source[self.offset : self.offset + self.statement.end - self.statement.start]

    @property
    def frame(self) -> Frame:
        if self._frame is None:
            body = self.module.program.summaries.body(self.statement, self.text)
            self._frame = Frame(self, body, body.functions[0])
        return self._frame

    def forget(self) -> bool:
        """Drops its values, and tells whether it had any."""
        had_values, self._frame, self.written = self._frame is not None, None, {}
        return had_values

    def value(self, name: str) -> Value:
        """What it leaves in a binding, or MISSING while that is being worked out."""
        if name not in self.written:
            self.written[name] = MISSING
            self.written[name] = self.frame.evaluate(self.frame.body.writes.get(name, UNDEFINED))
        return self.written[name]

    def lookup(self, name: str) -> Value:
        return self.module.binding(name, self)

    def prior(self, name: str) -> Value:
        writers = self.module.writers.get(name, [])
        return self.module.binding(name, self, writers.index(self) if self in writers else None)


class Module:
    def __init__(self, program: "Program", path: str) -> None:
        self.program, self.path = program, path
        self.source = b""
        self.units: dict[tuple[str, int], Unit] = {}
        self.writers: dict[str, list[Unit]] = {}
        self.imports: dict[str, tuple[str, str]] = {}
        self.exports: dict[str, tuple[str | None, str]] = {}
        self.stars: list[str] = []
        self.errors: list[int] = []
        self.targets: dict[str, str | None] = {}
        """The file behind each specifier that it loads."""
        self.readers: dict[str, set[Unit]] = defaultdict(set)
        """By binding, by `export NAME`, and for the WHOLE."""
        self.namespace: Namespace | None = None
        self._no_exports = Fields({})

    def read(self, source: bytes) -> set[str]:
        """Takes in a new text, and gives the names whose meaning it changes."""
        old_units, self.units, self.source = self.units, {}, source
        before = self.writers, self.imports, self.exports
        stars, self.stars, self.errors, self.targets = self.stars, [], [], {}
        writers: dict[str, list[Unit]] = {}
        self.writers, self.imports, self.exports = writers, {}, {}
        for start, outline in self.program.summaries.outline(source):
            for statement in outline.statements:
                key = statement.key, 0
                while key in self.units:
                    key = statement.key, key[1] + 1
                unit = self.units[key] = old_units.get(key) or Unit(self, statement)
                unit.offset = start + statement.start
                for name in statement.writes:
                    writers.setdefault(name, []).append(unit)
            if outline.loads or outline.exports or outline.errors:
                self.imports.update(outline.imports)
                self.exports.update(outline.exports)
                self.stars += outline.stars
                self.errors += [start + error for error in outline.errors]
                self.targets.update(dict.fromkeys(outline.loads))
        if stars != self.stars:
            return set(self.readers) | {WHOLE}
        changed = _differing(before[0], writers) | _differing(before[1], self.imports)
        return changed | {f"export {name}" for name in _differing(before[2], self.exports)} | {WHOLE}

    def binding(self, name: str, reader: Unit | None, before: int | None = None) -> Value:
        """A name's value after its last writer, or after those that come `before` an index."""
        self._note(name, reader)
        writers = self.writers.get(name, ())
        for index in reversed(range(len(writers) if before is None else before)):
            if (value := writers[index].value(name)) is not MISSING:
                return value
        if name in self.imports:
            return self.imported(*self.imports[name], reader, ())
        if name == "exports":
            return self._no_exports
        if name == "require" and reader:
            return Require(reader)
        return UNDEFINED if writers else builtin(name)

    def _note(self, name: str, reader: Unit | None) -> None:
        if reader is not None:
            self.readers[name].add(reader)

    def behind(self, specifier: str) -> "Module | None":
        """None for a dependency, or a file that is missing."""
        return self.program.modules.get(self.targets.get(specifier) or "")

    def imported(self, specifier: str, name: str, reader: Unit | None, trail: tuple[Any, ...]) -> Value:
        target = self.behind(specifier)
        if target is None:
            outside = UNKNOWN if specifier.startswith((".", "#")) else self.program.external(specifier)
            return outside if name == WHOLE else member(outside, name)
        return target.whole(reader) if name == WHOLE else target.exported(name, reader, trail)

    @property
    def is_esm(self) -> bool:
        return bool(self.exports or self.stars)

    def whole(self, reader: Unit | None) -> Value:
        self._note(WHOLE, reader)
        if not self.is_esm:
            return self.binding("exports", reader)
        self.namespace = self.namespace or Namespace(self)
        return self.namespace

    def exported(self, name: str, reader: Unit | None, trail: tuple[Any, ...] = ()) -> Value:
        self._note(f"export {name}", reader)
        if (self, name) in trail:
            return UNDEFINED
        if not self.is_esm:
            exports = self.binding("exports", reader)
            return exports if name == "default" and member(exports, "__esModule") is not True else member(exports, name)
        trail = (*trail, (self, name))
        if name in self.exports:
            specifier, local = self.exports[name]
            if specifier is None and local in self.imports and local not in self.writers:
                self._note(local, reader)
                specifier, local = self.imports[local]
            return self.binding(local, reader) if specifier is None else self.imported(specifier, local, reader, trail)
        for specifier in (
            sorted(self.stars, key=lambda star: self.targets.get(star) is None) if name != "default" else ()
        ):
            if (value := self.imported(specifier, name, reader, trail)) is not UNDEFINED:
                return value
        return UNDEFINED

    def home(self, name: str, hops: int = 0) -> Unit | None:
        """The statement that defines an export."""
        specifier, local = self.exports.get(name, (None, name))
        if specifier is None and local in self.writers and (name in self.exports or not self.is_esm):
            return self.writers[local][0]
        if specifier is None and local in self.imports:
            specifier, local = self.imports[local]
        targets = map(self.behind, [specifier or "", *self.stars])
        return next(filter(None, (each.home(local, hops + 1) for each in targets if each and hops < 8)), None)

    def export_names(self, seen: set["Module"]) -> Iterable[Any]:
        """Also gives each dependency that it exports all of."""
        if not self.is_esm:
            yield from keys(opened(self.binding("exports", None)))
        seen.add(self)
        yield from self.exports
        for specifier in self.stars:
            target = self.behind(specifier)
            if target is None:
                yield External(package_of(specifier))
            elif target not in seen:
                yield from (name for name in target.export_names(seen) if name != "default")


def _differing(old: Mapping[str, object], new: Mapping[str, object]) -> set[str]:
    return {name for name, value in new.items() if old.get(name) != value} | (old.keys() - new.keys())


class Namespace(Thing):
    __slots__ = ("module",)

    def __init__(self, module: Module) -> None:
        super().__init__()
        self.module = module

    def raw(self, key: Any) -> Value:
        if type(key) is not str:
            return UNDEFINED
        return key == "__esModule" or self.module.exported(key, None)

    def keys(self) -> Iterable[Any]:
        return dict.fromkeys(self.module.export_names(set()))


class Require(Thing):
    __slots__ = ("unit",)
    type = "function"

    def __init__(self, unit: Unit) -> None:
        super().__init__()
        self.unit = unit

    def call(self, this: Value, arguments: Value) -> Value:
        specifier = opened(member(arguments, 0.0))
        return self.unit.module.imported(specifier, WHOLE, self.unit, ()) if type(specifier) is str else UNKNOWN
