"""The statements that can get at a value, from the names and the imports that lead to it."""

import re
from collections.abc import Callable, Iterator

from bundlescan.analyses.uses.late_writes import CallerLinker
from bundlescan.evaluate.values import Value
from bundlescan.modules.module import WHOLE, Module, Unit
from bundlescan.modules.specifiers import package_of


class Sight:
    def __init__(self, linker: CallerLinker, involved: set[Unit], holds: Callable[[Value], bool]) -> None:
        """`holds` says whether a value leads to what is sought. Each statement that is found joins `involved`."""
        self._linker, self._modules, self._involved, self._holds = linker, linker.modules, involved, holds
        self.units: dict[Unit, None] = {}
        self.names: dict[Module, set[str]] = {}
        """The bindings that lead to it."""
        self.exports: dict[Module, set[str]] = {}

    def from_package(self, alias: str) -> None:
        for path in self._modules.sources.importers_of_package(alias):
            module = self._modules[path]
            for specifier in [*module.targets]:
                if package_of(self._modules.destination(module, specifier).outside or "") == alias:
                    self._through_import(module, specifier, WHOLE)

    def from_unit(self, unit: Unit) -> None:
        self.units[unit] = None
        self._involved.add(unit)
        known = self.names.setdefault(unit.module, set())
        for name in unit.statement.writes:
            self._linker.budget.renew()
            if name not in known and self._holds(self._linker.binding(unit.module, name, None)):
                self._through_binding(unit.module, name)

    def left_open(self) -> Iterator[tuple[Module, str]]:
        """The exports that code outside the project may take: a framework's, or that of whoever installs it."""
        sources = self._modules.sources
        for module, names in self.exports.items():
            if sources.has_unseen_importers(module.path):
                yield from ((module, name) for name in sorted(names))

    def is_taken_for_a_global(self, name: str) -> bool:
        """Whether another file calls a name that it lacks. A framework may import it there, as Nuxt does."""
        called = re.compile(spelled(name).replace(rb"[\w$]", rb"[\w$.]", 1) + rb"\s*\(")
        known = {module.path for module, names in self.names.items() if name in names}
        files = self._modules.sources.files if not self._modules.is_release else {}
        for module in (self._modules[path] for path in files if path not in known and called.search(files[path])):
            if name not in module.writers and name not in module.imports:
                units = self._linker.spelling(module, name)
                if any(name in self._linker.frame(unit).body.reads for unit in units):
                    return True
        return False

    def _through_import(self, module: Module, specifier: str, imported: str) -> None:
        """`imported` is the export that holds the value, or WHOLE if any may."""
        self.names.setdefault(module, set())
        for local, (source, name) in module.imports.items():
            if source == specifier and (WHOLE in (name, imported) or name == imported):
                self._through_binding(module, local)
        for exported, (origin, name) in module.exports.items():
            if origin == specifier and (WHOLE in (name, imported) or name == imported):
                self._through_export(module, exported)
        if specifier in module.stars:
            self._through_export(module, imported)
        for unit in _spelling(module, re.escape(specifier.encode()) + rb"[\"'`]"):
            self.from_unit(unit)

    def _through_binding(self, module: Module, name: str) -> None:
        if name in self.names[module]:
            return
        self.names[module].add(name)
        for unit in self._linker.spelling(module, name):
            self.from_unit(unit)
        for exported, (origin, local) in module.exports.items():
            if origin is None and local == name:
                self._through_export(module, exported)
        if name == "exports":
            self._through_export(module, WHOLE)

    def _through_export(self, module: Module, name: str) -> None:
        if name in self.exports.setdefault(module, set()):
            return
        self.exports[module].add(name)
        for path in self._modules.sources.importers_of_file(module.path):
            importer = self._modules[path]
            for specifier in [specifier for specifier, file in importer.targets.items() if file == module.path]:
                self._through_import(importer, specifier, name)


def spelled(name: str) -> bytes:
    """A pattern for a name. It starts with the name itself, which makes the search many times faster."""
    word = re.escape(name.encode())
    return rb"%b(?<![\w$]%b)(?![\w$])" % (word, word)


def _spelling(module: Module, pattern: bytes) -> list[Unit]:
    search = re.compile(pattern).search
    return [unit for unit in module.units if search(unit.text)]
