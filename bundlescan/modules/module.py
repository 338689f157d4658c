"""A module's statements, bindings and exports, with a record of who read each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from bundlescan.evaluate.builtins import External, builtin
from bundlescan.evaluate.objects import Fields, Thing
from bundlescan.evaluate.values import MISSING, UNKNOWN, Value, keys, member, opened
from bundlescan.frontend.renaming import Renaming
from bundlescan.ir.terms import UNDEFINED
from bundlescan.modules.entries import package_of
from bundlescan.modules.units import Unit, successors

if TYPE_CHECKING:
    from bundlescan.modules.loading import Program

WHOLE = "*"
"""The name that a reader of a whole module depends on."""


class Module:
    def __init__(self, program: Program, path: str) -> None:
        self.program, self.path = program, path
        self.source = b""
        self.units: list[Unit] = []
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

    def read(self, source: bytes) -> list[Unit]:
        """Takes in a new text, and gives the readers of the names whose meaning it changes."""
        writers, imports, exports, stars = self.writers, self.imports, self.exports, self.stars
        renamings = {unit: unit.renaming for unit in self.units}
        self.source, self.writers, self.imports, self.exports = source, {}, {}, {}
        self.stars, self.errors, self.targets = [], [], {}
        pieces = self.program.summaries.outline(source)
        statements = [(each, start + each.start) for start, outline in pieces for each in outline.statements]
        self.units = successors(self, self.units, statements)
        for unit in self.units:
            for name in unit.statement.writes:
                self.writers.setdefault(name, []).append(unit)
        for start, outline in pieces:
            if outline.loads or outline.exports or outline.errors:
                self.imports.update(outline.imports)
                self.exports.update(outline.exports)
                self.stars += outline.stars
                self.errors += [start + error for error in outline.errors]
                self.targets.update(dict.fromkeys(outline.loads))

        renumbered = [*self._renumbered(renamings)]
        changed = _differing(writers, self.writers) | _differing(imports, self.imports)
        changed |= {f"export {name}" for name in _differing(exports, self.exports)}
        changed = changed if stars == self.stars else set(self.readers)
        stale = [unit for name in changed for unit in self.readers.pop(name, ())]
        for unit, was, now in renumbered:
            meaning = writers.get(was), imports.get(was)
            if any(meaning) and meaning == (self.writers.get(now), self.imports.get(now)):
                self.readers[now].add(unit)
            else:
                stale.append(unit)
        return stale

    def _renumbered(self, before: dict[Unit, Renaming]) -> Iterator[tuple[Unit, str, str]]:
        """Takes out each reader that now calls a binding by another name, and gives it with both names."""
        for unit, old in before.items():
            for name in {*old.names, *unit.renaming.names} if old is not unit.renaming else ():
                was, now = old.names.get(name, name), unit.current(name)
                if was != now and unit in self.readers.get(was, ()):
                    self.readers[was].remove(unit)
                    yield unit, was, now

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

    def behind(self, specifier: str) -> Module | None:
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

    def export_names(self, seen: set[Module]) -> Iterable[Any]:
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
