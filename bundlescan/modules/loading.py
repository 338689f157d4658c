"""Loads the modules of one release after another. Only what read a changed statement is evaluated again."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from bundlescan.frontend import is_javascript, is_script
from bundlescan.frontend.ahead import Ahead
from bundlescan.frontend.summaries import Summaries
from bundlescan.frontend.typescript import to_javascript
from bundlescan.model.release import Release
from bundlescan.modules.copies import Copies, Copy, Pair, likely_originals
from bundlescan.modules.entries import (
    FOR_SIBLINGS,
    NOT_THE_PRODUCT,
    EntryFile,
    asides,
    importable,
    listed_entries,
    subpath_of,
    within_bounds,
)
from bundlescan.modules.module import WHOLE, Module, Unit
from bundlescan.modules.patches import Binding, patches_among
from bundlescan.modules.resolving import Installation
from bundlescan.modules.updating import update
from bundlescan.modules.versioning import hidden

LARGEST_JSON = 1_000_000
FEW_SUBPATHS, SMALL_ENTRY = 8, 100_000
MOST_MATCHES = 300
"""With more specifiers than this, a computed import is not followed. Its files still count as entry points."""
type Stale = list[tuple[Module, str]]


class Evaluated(Protocol):
    """Whatever holds values that were worked out from the modules."""

    def forget(self, unit: Unit) -> bool:
        """Drops a statement's values, and tells whether it had any."""

    def forget_exports(self, module: Module, is_gone: bool = False) -> None: ...


class Program:
    def __init__(self, summaries: Summaries, evaluated: Evaluated, skips_copies: bool = True) -> None:
        self.summaries, self._evaluated, self._skips_copies = summaries, evaluated, skips_copies
        self.modules: dict[str, Module] = {}
        self.entries: list[EntryFile] = []
        """Without those that are copies of another."""
        self.copies = Copies(self.modules)
        self.installation = Installation({}, {})
        self.left_out = 0
        """How many files that a caller could import by their path were not read."""
        self.listed: list[EntryFile] = []
        """The entries that package.json names."""
        self.asides: list[EntryFile] = []
        """The entries that are not meant for callers. They are not loaded."""
        self.unlisted: set[str] = set()
        """The modules that none of those loads."""
        self.alternatives: list[str] = []
        """The entries that another runtime, or a computed import, loads in the place of some module."""
        self.imported: frozenset[str] = frozenset()
        """The subpaths that a project imports. Each is an entry point, whatever its name and whoever else loads it.

        The others never run, and all that they share with these is loaded anyway. They only give that code more
        names, so they are loaded only where that is cheap: they are few, small, and ES modules.
        """
        self._builds: list[Pair] = []
        self._listed_for = self.imported
        self._patches: dict[Binding, Binding] = {}
        self._importable: dict[str, str] = {}
        self._stand_ins: dict[Module, list[str]] = {}
        """The files that a module loads only in another runtime, or by a computed name."""

    def load(self, release: Release, dependencies: Sequence[Release], ahead: Ahead | None = None) -> bool:
        """Brings in every module that the entry files lead to, and tells whether any differs from the last time."""
        installation = _installed(release, dependencies)
        is_rearranged = not installation.follows_on(self.installation) or self.imported != self._listed_for
        self.installation, self._listed_for = installation, self.imported
        if is_rearranged:
            self.listed = listed_entries(installation, self.imported)
            self._builds = likely_originals(self._wanted(), installation)
            self.asides = [] if self.imported else asides(installation)
            self._importable = {} if self.imported else importable(installation, self.listed)
        earlier = self.modules.copy()
        self.modules.clear()
        stale: Stale = []
        outdated: list[Unit] = []

        def read(path: str) -> bytes:
            return source_of(path, installation.files[path], release.version)

        def bring_in(waiting: list[str], copies: Mapping[str, Copy]) -> None:
            """In waves: first these files, then those that they load, and so on."""
            while wave := [path for path in dict.fromkeys(waiting) if path not in self.modules]:
                stand_ins = {path: copy.stand_in() for path in wave if (copy := copies.get(path)) and copy.is_whole}
                sources = {path: stand_ins.get(path) or read(path) for path in wave}
                if ahead:
                    ahead.read(sources.values())
                waiting = [target for path, source in sources.items() for target in take(path, source)]

        def take(path: str, source: bytes) -> list[str]:
            module = self.modules[path] = earlier.pop(path) if path in earlier else Module(path, self.modules)
            targets, module.starred = module.targets, None
            if is_changed := source != module.source:
                gone, readers = update(module, source, self.summaries)
                self._forgotten(gone)
                outdated.extend(readers)
                stale.append((module, WHOLE))
            if (is_changed or is_rearranged) and self._reroute(module, targets):
                stale.extend((module, name) for name in (*module.readers, WHOLE))
            return [target for target in module.targets.values() if target and is_loadable(target)]

        bring_in([path for first, path in self._builds if first == path], {})
        others = [pair for pair in self._builds if self._skips_copies and pair[0] != pair[1]]
        have_copies_changed = self.copies.find(others, read, installation)
        repeated = {path for first, path in others if self.copies.is_exact(first, path)}
        builds = (path for _, path in self._builds if path not in repeated)
        bring_in([*builds, *filter(is_loadable, self.copies.strays)], self.copies.by_path)
        distinct = [entry for entry in self.listed if entry.path in self.modules and entry.path not in repeated]
        stand_ins = self._all_stand_ins()
        unlisted, self.left_out = within_bounds(self._unlisted(stand_ins), installation)
        loaded = set(self.modules)
        bring_in([*unlisted], self.copies.by_path)
        self.unlisted = self.modules.keys() - loaded
        self.entries = distinct + [EntryFile(self._importable.get(x) or subpath_of(x), x) for x in unlisted]
        self.alternatives = [path for path in unlisted if path in stand_ins]
        stale += self._repatch()
        has_changed = is_rearranged or have_copies_changed or bool(stale or earlier)
        stale += self._forgotten(outdated)
        self._forget(stale + [(module, name) for module in earlier.values() for name in module.readers])
        for module in earlier.values():
            self._stand_ins.pop(module, None)
            self._forgotten(module.units)
            self._evaluated.forget_exports(module, is_gone=True)
        return has_changed

    @property
    def internal_subpaths(self) -> set[str]:
        return {subpath for subpath, _ in self.entries if FOR_SIBLINGS.search(subpath)} - self.imported

    def _wanted(self) -> list[EntryFile]:
        if not self.imported:
            return self.listed
        files = {path for subpath in self.imported for path in self.installation.offered(subpath)}
        subpaths = {subpath for subpath, path in self.listed if subpath in self.imported or path in files}
        if len({subpath for subpath, _ in self.listed}) <= FEW_SUBPATHS:
            small = (entry for entry in self.listed if len(self.installation.files[entry.path]) < SMALL_ENTRY)
            subpaths |= {subpath for subpath, path in small if self.installation.is_native_esm(path)}
        return [entry for entry in self.listed if entry.subpath in subpaths] or self.listed

    def _reroute(self, module: Module, before: Mapping[str, str | None]) -> bool:
        """Finds the file behind each specifier, and tells whether any now means something else."""
        installation, was_native = self.installation, module.is_native_esm
        module.is_native_esm = installation.is_native_esm(module.path)
        specifiers, module.targets = module.specifiers, {}
        stand_ins = self._stand_ins[module] = []
        for specifier in specifiers:
            if "*" in specifier:
                matching = self._of_one_build(installation.matching(specifier, module.path))
                module.targets[specifier] = None
                module.targets |= matching if len(matching) < MOST_MATCHES else {}
                stand_ins += matching.values()
            else:
                found = installation.resolve(specifier, module.path)
                module.targets[specifier] = found[0] if found else None
                stand_ins += found[1:]
        moved = any(before.get(name, target) != target for name, target in module.targets.items())
        is_computed = any("*" in specifier for specifier in specifiers)
        return moved or was_native != module.is_native_esm or (is_computed and before != module.targets)

    def _of_one_build(self, matching: dict[str, str]) -> dict[str, str]:
        """An entry file that a pattern matches in two builds is loaded in the first. The other may be a mere copy."""
        paths = set(matching.values())
        others = {path for first, path in self._builds if first != path and first in paths}
        return {specifier: path for specifier, path in matching.items() if path not in others}

    def _repatch(self) -> Stale:
        earlier = self._patches
        self._patches = patches_among(self.modules, (path for subpath, path in self.listed if subpath == "."))
        for module, name in earlier:
            module.patched.pop(name)
        for (module, name), patch in self._patches.items():
            module.patched[name] = patch
        moved = [original for original, _ in earlier.items() ^ self._patches.items()]
        return [*moved, *((module, WHOLE) for module, _ in moved)]

    def _all_stand_ins(self) -> dict[str, None]:
        paths = (path for module in self.modules.values() for path in self._stand_ins.get(module, ()))
        return dict.fromkeys(path for path in paths if is_javascript(path) and not NOT_THE_PRODUCT.search(path))

    def _unlisted(self, stand_ins: Iterable[str]) -> list[str]:
        """The files that count as entry points, though package.json does not name them."""
        known = {*(path for _, path in self.listed), *self.copies.by_path}
        paths = dict.fromkeys([*stand_ins, *(path for path in self._importable if path not in self.modules)])
        return [path for path in paths if path not in known]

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
                patched = (original for original, patch in self._patches.items() if patch[0] is module)
                stale += [(exporter, key) for exporter, binding in patched for key in (binding, WHOLE)]
                self._evaluated.forget_exports(module)
                stale += [(importer, WHOLE) for importer in importers[module.path]]
            stale += self._forgotten(module.readers.pop(name, ()))

    def _forgotten(self, units: Iterable[Unit]) -> Stale:
        """Drops their values, and gives the names that held any."""
        forget = self._evaluated.forget
        return [(x.module, name) for x in units if forget(x) for name in (*x.statement.writes, *x.changes, WHOLE)]


def is_loadable(path: str) -> bool:
    """Node takes a file with no extension for JavaScript."""
    return is_script(path) or path.endswith(".json") or "." not in path.rpartition("/")[2]


def _installed(release: Release, dependencies: Sequence[Release]) -> Installation:
    followed = {f"node_modules/{each.name}": each for each in dependencies}
    if not followed:
        return Installation(release.files, {"": release.manifest})
    manifests = {"": release.manifest} | {folder: each.manifest for folder, each in followed.items()}
    files = {
        folder + path: each.files[path] if is_loadable(path) else b""
        for folder, each in [("", release), *((f"{folder}/", each) for folder, each in followed.items())]
        for path in each.files
    }
    return Installation(files, manifests)


def source_of(path: str, text: bytes, version: str) -> bytes:
    text = hidden(text.removeprefix(b"\xef\xbb\xbf"), version)
    if path.endswith(".json"):  # A declaration is lowered only when it is read.
        return b"var $json=%b\n;module.exports=$json" % (text if len(text) < LARGEST_JSON else b"unknown")
    return to_javascript(text, path)
