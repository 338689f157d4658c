"""The source that one lockfile installs packages for."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path

from msgspec import Struct
from xxhash import xxh3_128

from bundlescan.errors import UsageError
from bundlescan.gate.registries import scanner_for
from bundlescan.gate.surface import EntryPoints
from bundlescan.inputs.config import Config
from bundlescan.inputs.lockfiles import Locked, LockEdge, Lockfile, line_of
from bundlescan.inputs.project import Tree, folder_of, is_inside, join, relative
from bundlescan.model.facts import Location
from bundlescan.model.report import Report
from bundlescan.modules.sources import Sources, is_source, may_be_source
from bundlescan.modules.workspace import Workspace, is_settings
from bundlescan.pipeline import Scanner
from bundlescan.runtime.stack import on_deep_stack
lazy from bundlescan.analyses.uses.codebase import Codebase, FoundUses

MAX_FILE_BYTES = 20 * 2**20
_SCRIPT_RUN = re.compile(r"\b(?:npm|pnpm|yarn|bun)(?: run)? (?!build\b)([\w:.-]+)")
_DATA_FILE = re.compile(rb"""(?:from|require\(|import\()\s*["'][^"'\n]*/([\w.-]+\.json)["']""")


class Mentions(Struct):
    """Which files spell the name of each locked package."""

    imports: dict[str, dict[str, set[str]]]
    """With the subpaths that each file imports."""
    strings: dict[str, list[str]]
    """In a string that is no import, as the name of a plugin is."""
    loaded_by_name: list[str]
    """The packages for which such a string may be handed to `require` or `import()`."""
    outside_production: dict[str, str]
    """The tests and the tools' settings that no other file imports, each as `tests` or `tools`."""


class Project:
    def __init__(
        self, tree: Tree, config: Config, scanner: Scanner, path: str, lockfile: Lockfile, within: str = "."
    ) -> None:
        self.lockfile, self.direct, self.config, self.scanner = lockfile, lockfile.direct(), config, scanner
        self._tree, self._within, self._path, self._folder = tree, within, path, folder_of(path)
        self._workspaces = {join(self._folder, folder): folder for folder in lockfile.workspaces}
        self._manifest = cache(tree.manifest)
        self.unreadable: dict[str, str] = {}
        """Why each of these source files was not read. It is filled once any source is asked for."""

    @property
    def has_source(self) -> bool:
        return any(map(may_be_source, self._files)) or bool(self.unreadable)

    def locked_at(self, package: Locked) -> Location:
        return Location(self._path, line_of(package, self._lockfile_text))

    def remember[T](
        self, label: str, kind: type[T], work: Callable[[], T], is_final: Callable[[], bool] = lambda: True
    ) -> T:
        """The result of work that depends only on `label`, on the source and on the lockfile."""
        return self.scanner.remember("project", f"{self._digest} {label}", kind, lambda: on_deep_stack(work), is_final)

    def importers(self, name: str, edges: Iterable[LockEdge]) -> list[str]:
        """The files for which an import gives the version that these workspaces hold."""
        return self._files_of(self._mentions.imports, name, edges)

    def subpaths(self, name: str, edges: Sequence[LockEdge]) -> set[str]:
        """Those that production code imports."""
        tables = [self._mentions.imports.get(alias, {}) for alias in self._aliases(name, edges)]
        files = [file for file in self.importers(name, edges) if self.role_of(file) == "production"]
        return {subpath for table in tables for file in files for subpath in table.get(file, ())}

    def namers(self, name: str, edges: Iterable[LockEdge]) -> list[str]:
        return self._files_of(self._mentions.strings, name, edges)

    def spells(self, text: str) -> bool:
        """Whether production code has a text, other than in the middle of a word."""
        pattern = re.compile(rb"%b(?<![a-zA-Z]%b)" % ((re.escape(text.encode()),) * 2))
        return any(pattern.search(code) for path, code in self._files.items() if self.role_of(path) == "production")

    def may_load_by_name(self, name: str) -> bool:
        return name in self._mentions.loaded_by_name

    def is_within(self, edge: LockEdge) -> bool:
        """Whether a dependency is one of the folder that was asked about, or of a workspace in it."""
        folder = join(self._folder, edge.holder)
        return is_inside(folder, self._within) or (folder == self._folder and self._within not in self._workspaces)

    def role_of(self, file: str) -> str:
        return self._mentions.outside_production.get(file, "production")

    def uses(self, name: str, edges: Iterable[LockEdge], surface: EntryPoints | None = None) -> FoundUses:
        """Call it on a deep stack. Without a `surface`, the results of all calls are followed."""
        found = FoundUses([], set())
        for alias, workspaces in self._aliases(name, edges).items():
            uses, keys, writes = self._code.uses(alias, surface.leads_on) if surface else self._code.uses(alias)
            found.uses.extend(use for use in uses if self._is_held_by(use.chain[-1].place.file, alias, workspaces))
            found = FoundUses(found.uses, found.loose_keys | keys, found.writes_into_it or writes)
        return found

    def imported(self, name: str, edges: Iterable[LockEdge]) -> set[tuple[str, str]]:
        """(subpath, export) for each import."""
        aliases = sorted(self._aliases(name, edges))
        found = self.remember(
            f"imports {aliases}",
            list[tuple[str, str]],
            lambda: [x for alias in aliases for x in self._code.imported(alias)],
        )
        return set(found)

    def is_for_development(self, edge: LockEdge) -> bool:
        manifest = self._manifest(join(self._folder, edge.holder)) or {}
        tables = [_table(manifest, key) for key in ("devDependencies", "dependencies", "optionalDependencies")]
        return [edge.alias in table for table in tables] == [True, False, False]

    def scripts(self, for_production: bool) -> list[tuple[str, str]]:
        """The name and the command of each script that starts the application, or of each other one."""
        return [script for folder in self._workspaces for script in self._scripts_in(folder, for_production)]

    def _files_run(self, for_production: bool) -> set[str]:
        """Those whose paths stand in the scripts that start the application, or in the others."""
        return {
            posixpath.normpath(posixpath.join(folder, word))
            for folder in self._workspaces
            for _, command in self._scripts_in(folder, for_production)
            for word in re.findall(r"[\w./@-]+", command)
        }

    def _scripts_in(self, folder: str, for_production: bool) -> list[tuple[str, str]]:
        scripts = {name: str(text) for name, text in _table(self._manifest(folder) or {}, "scripts").items()}
        starting = [name for name in scripts if self.scanner.rules.means("start", name)]
        for name in starting:  # as in `npm run api`
            starting += [
                each for each in _SCRIPT_RUN.findall(scripts[name]) if each in scripts and each not in starting
            ]
        return [(name, text) for name, text in scripts.items() if (name in starting) == for_production]

    def _role(self, file: str, is_run: bool) -> str:
        """Empty for production code. Its path counts from the lockfile, as a project may lie in a folder of tests."""
        path, means = posixpath.relpath(file, self._folder), self.scanner.rules.means
        if means("test", path):
            return "" if means("route", path) else "tests"
        return "tools" if means("tool", path) or (is_run and means("chore", path)) else ""

    def _files_of(self, index: Mapping[str, Iterable[str]], name: str, edges: Iterable[LockEdge]) -> list[str]:
        held = self._aliases(name, edges).items()
        return [file for alias, each in held for file in index.get(alias, ()) if self._is_held_by(file, alias, each)]

    def _aliases(self, name: str, edges: Iterable[LockEdge]) -> dict[str, set[str]]:
        holders: dict[str, set[str]] = {}
        for workspace, alias in edges:
            holders.setdefault(alias, set()).add(workspace)
        # With no edge the package is transitive, and the source may still import it by accident of hoisting.
        return holders or {name: set()}

    def _is_held_by(self, file: str, alias: str, workspaces: set[str]) -> bool:
        """By the nearest folder above a file that depends on `alias`. A nested project has a lockfile of its own."""
        folder = file
        while folder not in (self._folder, "."):
            folder = folder_of(folder)
            if (workspace := self._workspaces.get(folder)) is not None:
                if alias in self.lockfile.workspaces[workspace]:
                    return workspace in workspaces
            elif folder in self._other_projects and alias in self._tree.declared(folder):
                return False
        return True

    @cached_property
    def _lockfile_text(self) -> str:
        return self._tree.read(self._path).decode()

    @cached_property
    def _other_projects(self) -> set[str]:
        return {folder_of(path) for path in self._tree.lockfiles(Config())} - {self._folder}

    @cached_property
    def _installed_names(self) -> set[str]:
        packages = self.lockfile.packages
        edges = [*self.lockfile.workspaces.values(), *(package.dependencies for package in packages.values())]
        return {alias for each in edges for alias, key in each.items() if packages[key].origin != "link"}

    @cached_property
    def _digest(self) -> str:
        digest = xxh3_128(repr((self._path, self._lockfile_text, self.config.skip)).encode())
        for path, text in self._files.items():
            digest.update(b"%r %d %b" % (path, len(text), text))
        return f"{digest.hexdigest()} {sorted(self._other_projects)} {self.unreadable}"

    @cached_property
    def _sources(self) -> Sources:
        return Sources(Workspace(self._files, self._installed_names))

    @cached_property
    def _code(self) -> Codebase:
        sources, is_route = self._sources, partial(self.scanner.rules.means, "route")
        importers = {
            path: sources.importers_of_file(path) for path in self._files if self.role_of(path) == "production"
        }
        sources.outside_production = self._mentions.outside_production
        sources.entry_files = {
            path
            for path, files in importers.items()
            if importers.keys().isdisjoint(files) or is_route(posixpath.relpath(path, self._folder))
        }
        return Codebase(sources, self.scanner.rules)

    @cached_property
    def _mentions(self) -> Mentions:
        def search() -> Mentions:
            sources, names = self._sources, sorted(self._installed_names)
            started, run = (self._files_run(for_production) for for_production in (True, False))
            started |= sources.workspace.commands
            roles = {path: "" if path in started else self._role(path, path in run) for path in self._files}
            production = sources.imported_from(path for path, role in roles.items() if not role)
            return Mentions(
                {name: files for name in names if (files := sources.importers_of_package(name))},
                {name: [*sources.naming(name)] for name in names if sources.naming(name)},
                [name for name in names if any(map(sources.loads_by_name, sources.naming(name)))],
                {path: role for path, role in roles.items() if path not in production},
            )

        return self.remember("mentions", Mentions, search)

    @cached_property
    def _files(self) -> dict[str, bytes]:
        """The source, and the settings that say where its imports lead."""
        homes = [self._folder, *(home for home in self._workspaces if not is_inside(home, self._folder))]
        paths = [path for path in self._tree.paths if may_be_source(path) and is_inside(path, self._within)]
        own = [
            path for path in self._tree.without_excluded(paths, self.config) if any(is_inside(path, x) for x in homes)
        ]
        texts = {path: self._read(path) for path in (*own, *filter(is_settings, self._tree.paths))}
        named = {name.decode() for text in texts.values() for name in _DATA_FILE.findall(text or b"")}
        texts |= {path: self._read(path) for path in self._tree.paths if path.rpartition("/")[2] in named}
        return {path: text for path, text in texts.items() if text is not None}

    def _read(self, path: str) -> bytes | None:
        location = f"{self._tree.top}/{path}"
        try:
            if not os.path.isfile(location):
                return None
            with open(location, "rb") as file:
                if not is_source(path, file.peek(100)):
                    return None
                text = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            self.unreadable[path] = f"cannot be read: {error.strerror}"
            return None
        if len(text) > MAX_FILE_BYTES:
            self.unreadable[path] = f"is larger than {MAX_FILE_BYTES >> 20} MB"
            return None
        return text


def projects_in(root: Path, scanner: Scanner, config: Config, report: Report) -> Iterator[Project]:
    """One for each lockfile that an install under `root` would read."""
    tree = Tree.around(root)
    folder = relative(root, tree.top)
    if not (paths := tree.lockfiles_in_use(folder, config)):
        raise UsageError(f"found no lockfile of npm, pnpm, Yarn, Bun or Deno for {root.resolve()}: install first")
    for path in paths:
        lockfile = tree.load(path)
        with scanner_for(tree.top / path, scanner, report, lockfile) as own:
            yield Project(tree, config, own, path, lockfile, within=folder)


def _table(manifest: Mapping[str, object], key: str) -> Mapping[str, object]:
    table = manifest.get(key)
    return table if isinstance(table, dict) else {}
