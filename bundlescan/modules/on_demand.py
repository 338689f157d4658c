"""Modules that are parsed when something first asks for them."""

from collections.abc import Iterator, Mapping

from bundlescan.frontend import TYPESCRIPT_SUFFIXES
from bundlescan.frontend.summaries import Summaries
from bundlescan.frontend.words import words_in
from bundlescan.modules.loading import is_loadable, source_of
from bundlescan.modules.module import WHOLE, Module
from bundlescan.modules.sources import DOCUMENTS, Sources, scripts_in
from bundlescan.modules.updating import update
from bundlescan.modules.workspace import ImportTarget


class Modules(Mapping[str, Module]):
    def __init__(self, sources: Sources, summaries: Summaries, version: str = "") -> None:
        """`version` is that of a release. It is hidden as in a scan, so that places agree."""
        self.sources, self.summaries, self._version = sources, summaries, version
        self.is_release = bool(version)
        self.loaded: dict[str, Module] = {}

    def __getitem__(self, path: str) -> Module:
        if path not in self.loaded:
            if path not in self:
                raise KeyError(path)
            text = self.sources.workspace.files[path]
            module = self.loaded[path] = Module(path, self)
            update(module, source_of(*scripts_in(path, text), self._version), self.summaries)
            if path.endswith(TYPESCRIPT_SUFFIXES) and not self.is_release:
                _drop_imports_of_types(module)
            for specifier in module.specifiers:
                if "*" in specifier:
                    module.targets |= self.sources.workspace.matching(specifier, path)
                else:
                    self.destination(module, specifier)
        return self.loaded[path]

    def __contains__(self, path: object) -> bool:
        return (
            isinstance(path, str)
            and path in self.sources.workspace.paths
            and (is_loadable(path) or path.endswith(DOCUMENTS))
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self.sources.files)

    def __len__(self) -> int:
        return len(self.sources.files)

    def destination(self, module: Module, specifier: str) -> ImportTarget:
        """Also for a specifier that the module works out as it runs."""
        found = self.sources.workspace.lead(specifier, module.path)
        module.targets[specifier] = found.file
        return found

    def loaded_by(self, paths: list[str]) -> list[Module]:
        """These modules, and all that they import."""
        waiting = [*dict.fromkeys(paths)]
        found = set(waiting)
        for path in waiting:
            new = [
                target
                for target in dict.fromkeys(self[path].targets.values())
                if target and target in self and target not in found
            ]
            found.update(new)
            waiting += new
        return [self[path] for path in waiting]


def _drop_imports_of_types(module: Module) -> None:
    """TypeScript leaves out `import { Options } from "sdk"` when the names serve only as types.

    A default or a namespace stays, since JSX uses `React` without naming it.
    """
    code = b"\n".join(unit.text for unit in module.units)
    used = {*words_in(code), *(local for origin, local in module.exports.values() if origin is None)}
    needed = {source for local, (source, name) in module.imports.items() if local in used or name in ("default", WHOLE)}
    needed |= {*module.stars, *(origin for origin, _ in module.exports.values() if origin)}
    for specifier in {source for source, _ in module.imports.values()} - needed if not module.errors else ():
        if sum(module.source.count(f"{quote}{specifier}{quote}".encode()) for quote in "\"'`") == 1:
            module.specifiers.remove(specifier)
            del module.targets[specifier]
            module.imports = {local: each for local, each in module.imports.items() if each[0] != specifier}
