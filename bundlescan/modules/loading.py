"""Loads the modules of one release after another. Only what read a changed statement is evaluated again."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from bundlescan.frontend import JAVASCRIPT_SUFFIXES
from bundlescan.frontend.summaries import Summaries
from bundlescan.model.release import Release
from bundlescan.modules.entries import entry_files, resolve
from bundlescan.modules.module import WHOLE, Module, Unit
from bundlescan.modules.updating import update
from bundlescan.modules.versioning import hidden

LARGEST_JSON = 100_000
LOADABLE = (*JAVASCRIPT_SUFFIXES, ".json")
ROUTING = ("name", "exports", "imports", "type", "main", "module", "browser")
"""The keys of a manifest that decide where a specifier leads."""
type Stale = list[tuple[Module, str]]


class Evaluated(Protocol):
    """Whatever holds values that were worked out from the modules."""

    def forget(self, unit: Unit) -> bool:
        """Drops a statement's values, and tells whether it had any."""

    def forget_exports(self, module: Module, is_gone: bool = False) -> None: ...


class Program:
    def __init__(self, summaries: Summaries, evaluated: Evaluated) -> None:
        self.summaries, self._evaluated = summaries, evaluated
        self.modules: dict[str, Module] = {}
        self.entries: list[tuple[str, str]] = []
        """(subpath, file)"""
        self._layout: object = None

    def load(self, release: Release, dependencies: Sequence[Release]) -> bool:
        """Brings in every module that the entry files lead to, and tells whether any differs from the last time."""
        files, manifests = _installed(release, dependencies)
        paths = {path for path in files if path.endswith(LOADABLE)}
        # As text, since the order of an `exports` map counts.
        layout = paths, repr([[manifest.get(key) for key in ROUTING] for manifest in manifests.values()])
        is_rearranged, self._layout = layout != self._layout, layout
        if is_rearranged:
            self.entries = entry_files(release.manifest, release.files.keys())
        earlier = self.modules.copy()
        self.modules.clear()
        stale: Stale = []
        outdated: list[Unit] = []
        waiting = [path for _, path in self.entries]
        for path in waiting:
            if path in self.modules:
                continue
            module = self.modules[path] = earlier.pop(path) if path in earlier else Module(path, self.modules)
            source, targets = _source(path, files[path], release.version), module.targets
            if is_changed := source != module.source:
                gone, readers = update(module, source, self.summaries)
                self._forgotten(gone)
                outdated += readers
                stale.append((module, WHOLE))
            if is_changed or is_rearranged:
                known = {} if is_rearranged else targets
                module.targets = {
                    name: known.get(name) or resolve(name, path, manifests, paths) for name in module.targets
                }
                if any(targets.get(name, target) != target for name, target in module.targets.items()):
                    stale += [(module, name) for name in (*module.readers, WHOLE)]
            waiting += filter(None, module.targets.values())
        has_changed = is_rearranged or bool(stale)
        stale += self._forgotten(outdated)
        self._forget(stale + [(module, name) for module in earlier.values() for name in module.readers])
        for module in earlier.values():
            self._forgotten(module.units)
            self._evaluated.forget_exports(module, is_gone=True)
        return has_changed

    def _forget(self, stale: Stale) -> None:
        importers = defaultdict(list)
        for module in self.modules.values() if stale else ():
            for target in module.targets.values() if module.is_esm else ():
                importers[target].append(module)
        done = set()
        while stale:
            module, name = each = stale.pop()
            if each in done:
                continue
            done.add(each)
            if name == WHOLE:
                self._evaluated.forget_exports(module)
                stale += [(importer, WHOLE) for importer in importers[module.path]]
            stale += self._forgotten(module.readers.pop(name, ()))

    def _forgotten(self, units: Iterable[Unit]) -> Stale:
        """Drops their values, and gives the names that held any."""
        forget = self._evaluated.forget
        return [(unit.module, name) for unit in units if forget(unit) for name in (*unit.statement.writes, WHOLE)]


def _installed(
    release: Release, dependencies: Sequence[Release]
) -> tuple[Mapping[str, bytes], dict[str, Mapping[str, object]]]:
    manifests = {"": release.manifest} | {f"node_modules/{each.name}/": each.manifest for each in dependencies}
    if not dependencies:
        return release.files, manifests
    everything = {"": release} | {f"node_modules/{each.name}/": each for each in dependencies}
    files = {
        folder + path: each.files[path]
        for folder, each in everything.items()
        for path in each.files
        if path.endswith(LOADABLE)
    }
    return files, manifests


def _source(path: str, text: bytes, version: str) -> bytes:
    text = hidden(text.removeprefix(b"\xef\xbb\xbf"), version)
    if path.endswith(".json"):
        return b"module.exports=" + (text if len(text) < LARGEST_JSON else b"unknown")
    return text
