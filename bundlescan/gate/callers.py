"""Who calls a locked package: the project's own source, and the other packages that it installs."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from bundlescan.errors import UnavailableError
from bundlescan.gate.pins import is_scanned
from bundlescan.gate.source.search import Sources, is_source
from bundlescan.gate.source.uses import Use
from bundlescan.inputs.config import Config
from bundlescan.inputs.lockfiles import Edge, Locked, Lockfile, line_of
from bundlescan.inputs.project import Tree, folder_of, is_inside, join
from bundlescan.model.facts import Location, ReleaseFacts
from bundlescan.model.release import Release
from bundlescan.pipeline import Scanner
from bundlescan.runtime.threads import in_parallel

_SHIPPED_EXTRAS = re.compile(r"(?:^|/)(?:tests?|__tests__|examples?|docs?|benchmarks?)/|\.(?:test|spec)\.|\.[cm]?tsx?$")


class Project:
    """The source that one lockfile installs packages for."""

    def __init__(self, tree: Tree, config: Config, path: str, lockfile: Lockfile, within: str = ".") -> None:
        self.lockfile, self.direct = lockfile, lockfile.direct()
        self._tree, self._config, self._within = tree, config, within
        self._path, self._folder = path, folder_of(path)
        self._workspaces = {join(self._folder, folder): folder for folder in lockfile.workspaces}
        self._uses = cache(lambda alias: self._sources.uses(alias))
        self._manifest = cache(tree.manifest)

    @property
    def has_source(self) -> bool:
        return bool(self._sources.files)

    def locked_at(self, package: Locked) -> Location:
        return Location(self._path, line_of(package, self._lockfile_text))

    def may_import(self, edges: Iterable[Edge]) -> bool:
        return any(map(self._sources.may_import, {alias for _, alias in edges}))

    def uses(self, name: str, edges: Iterable[Edge]) -> list[Use]:
        """The uses in files for which an import gives the version that these workspaces hold."""
        holders: dict[str, set[str]] = {}
        for workspace, alias in edges:
            holders.setdefault(alias, set()).add(workspace)
        # With no edge the package is transitive, and the source may still import it by accident of hoisting.
        return [
            use
            for alias, workspaces in (holders or {name: set()}).items()
            for use in self._uses(alias)
            if self._holder(use.chain[-1].file, alias) in (None, *workspaces)
        ]

    def script_running(self, release: Release) -> str | None:
        """A script in package.json that runs the package's command, or loads the package by name."""
        commands = release.manifest.get("bin") or ()
        names = [release.name, *([release.name.rpartition("/")[2]] if isinstance(commands, str) else commands)]
        pattern = re.compile(rf"(?<![\w./-])(?:{'|'.join(re.escape(str(name)) for name in names)})(?![\w.:-])")
        for folder in self._workspaces:
            scripts = (self._manifest(folder) or {}).get("scripts")
            for script, command in scripts.items() if isinstance(scripts, dict) else ():
                if pattern.search(str(command)):
                    return str(script)
        return None

    def _holder(self, file: str, alias: str) -> str | None:
        """The nearest folder above a file that depends on `alias`. A nested project has a lockfile of its own."""
        folder = file
        while folder not in (self._folder, "."):
            folder = folder_of(folder)
            if (workspace := self._workspaces.get(folder)) is not None:
                if alias in self.lockfile.workspaces[workspace]:
                    return workspace
            elif folder in self._other_projects and alias in self._tree.declared(folder):
                return f"/{folder}"
        return None

    @cached_property
    def _lockfile_text(self) -> str:
        return self._tree.read(self._path).decode()

    @cached_property
    def _other_projects(self) -> set[str]:
        return {folder_of(path) for path in self._tree.lockfiles(Config())} - {self._folder}

    @cached_property
    def _sources(self) -> Sources:
        homes = [self._folder, *(home for home in self._workspaces if not is_inside(home, self._folder))]
        paths = [path for path in self._tree.paths if is_source(path) and is_inside(path, self._within)]
        files, unreadable = {}, {}
        for path in self._tree.without_excluded(paths, self._config):
            location = f"{self._tree.top}/{path}"
            if any(is_inside(path, home) for home in homes) and os.path.isfile(location):
                try:
                    with open(location, "rb") as file:
                        files[path] = file.read()
                except OSError as error:
                    unreadable[path] = f"cannot be read: {error.strerror}"
        return Sources(files, unreadable)


class Installed:
    """The files of locked packages, fetched when first needed."""

    def __init__(self, scanner: Scanner, config: Config) -> None:
        self._scanner, self._config = scanner, config
        self._scripts: dict[str, tuple[Release, Sources]] = {}
        self._peers: dict[str, object] = {}

    def facts(self, package: Locked) -> ReleaseFacts:
        """Empty for a package that is not to be fetched."""
        if not is_scanned(package, self._config):
            return ReleaseFacts(package.name, package.version)
        return self._scanner.facts(package.name, package.version, package.integrity)

    def release(self, package: Locked) -> Release:
        """With its JavaScript only. Raises UnavailableError for a package that is not to be fetched, or cannot be."""
        return self._load(package)[0]

    def uses(self, package: Locked, alias: str) -> list[Use]:
        return self._load(package)[1].uses(alias)

    def with_peer(self, packages: Sequence[Locked], alias: str) -> list[Locked]:
        missing = [package for package in packages if str(package) not in self._peers]
        peers = in_parallel(lambda package: self._fetch(package).manifest.get("peerDependencies"), missing)
        self._peers |= dict(zip(map(str, missing), peers, strict=True))
        return [each for each in packages if isinstance(named := self._peers[str(each)], dict) and alias in named]

    def _fetch(self, package: Locked) -> Release:
        if not is_scanned(package, self._config):
            raise UnavailableError(f"{package.name} is not scanned")
        return self._scanner.release(package.name, package.version, package.integrity)

    def _load(self, package: Locked) -> tuple[Release, Sources]:
        if str(package) not in self._scripts:
            whole = self._fetch(package)
            shipped = [path for path in whole.files if is_source(path) and "node_modules/" not in path]
            paths = [path for path in shipped if not _SHIPPED_EXTRAS.search(path)] or shipped
            files = {path: whole.files[path] for path in paths}
            self._scripts[str(package)] = Release(whole.name, whole.version, whole.manifest, files), Sources(files)
        return self._scripts[str(package)]
