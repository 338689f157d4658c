"""Which part of a project can load each locked package."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property

from bundlescan.errors import UnavailableError
from bundlescan.gate.bumps import LockedBump
from bundlescan.gate.installed import Installed
from bundlescan.gate.project import Project
from bundlescan.inputs.lockfiles import Locked, LockEdge
from bundlescan.modules.sources import ANY_SUBPATH, Imports
from bundlescan.policy.reach import SCOPES, LoadedBy
from bundlescan.runtime.threads import in_parallel


class Scopes:
    def __init__(self, project: Project, installed: Installed, bumps: Sequence[LockedBump]) -> None:
        """Other packages are searched for imports only as far as they lead to one of the `bumps`."""
        self._project, self._installed, self._packages = project, installed, project.lockfile.packages
        self._bumped = {str(bump.new) for bump in bumps}
        self.subpaths: dict[str, set[str]] = {}
        """For each package among the `loaders`, those under which production loads it."""
        self._own_scope = cache(lambda key: self._by_source(self._packages[key], project.direct.get(key, [])))

    def of_bump(self, bump: LockedBump) -> LoadedBy:
        if (own := self._by_source(bump.new, bump.workspaces)) == "production" or self.loaders(bump):
            return "production"
        return _first([own, *(self._outside_production(edge.holder) for edge in bump.dependents)])

    def loaders(self, bump: LockedBump) -> dict[LockEdge, set[str]]:
        """The packages that load the new version in production, each with the subpaths that it imports."""
        keys = (key for key in self._loads if str(self._packages[key]) == str(bump.new))
        return {
            edge: subpaths
            for key in keys
            for edge, subpaths in self._loads[key].items()
            if edge in bump.dependents or edge.alias not in self._packages[edge.holder].dependencies
        }

    def loaders_of(self, key: str) -> list[LockEdge]:
        return [*self._loads.get(key, ())]

    def tools_using(self, bump: LockedBump) -> list[str]:
        holders = [edge.holder for edge in bump.dependents if edge not in self.loaders(bump)]
        return [self._packages[key].name for key in holders if self._outside_production(key) != "nothing"]

    def script_running(self, package: Locked, for_production: bool = True) -> str | None:
        """A script that runs the package's command, or that loads the package by name."""
        scripts = self._project.scripts(for_production)
        names = [package.name, package.name.rpartition("/")[2]]
        if scripts:
            with suppress(UnavailableError):  # its own gap says so
                names += self._installed.summary(package).commands
        pattern = re.compile(rf"(?<![\w./-])(?:{'|'.join(map(re.escape, names))})(?![\w.:-])")
        return next((name for name, command in scripts if pattern.search(command)), None)

    def _by_source(self, package: Locked, edges: Sequence[LockEdge]) -> LoadedBy:
        project = self._project
        is_for_production = not all(map(project.is_for_development, edges))
        if not project.has_source or project.unreadable:
            return "production" if is_for_production else "tools" if edges else "nothing"
        roles = {project.role_of(file) for file in project.importers(package.name, edges)}
        if edges:
            named = {project.role_of(file) for file in project.namers(package.name, edges)}
            roles |= named if is_for_production else named - {"production"}
        if "production" in roles or (is_for_production and self.script_running(package)):
            return "production"
        return "tests" if "tests" in roles else "tools" if roles or (edges and not is_for_production) else "nothing"

    def _outside_production(self, key: str) -> LoadedBy:
        scopes = map(self._own_scope, self._ancestors([key]))
        return _first(["nothing", *(scope for scope in scopes if scope != "production")])

    @cached_property
    def _loads(self) -> dict[str, dict[LockEdge, set[str]]]:
        """For each package that another loads in production, who does and under which subpaths."""
        bumped = [key for key, package in self._packages.items() if str(package) in self._bumped]
        leading = set(self._ancestors([holder for key in bumped for holder in self._holders[key]]))
        loaded = self.subpaths
        loaded |= {key: self._imported_by_project(key) for key in leading if self._own_scope(key) == "production"}
        found: dict[str, dict[LockEdge, set[str]]] = defaultdict(dict)
        waiting = sorted(loaded)
        while waiting:
            imports = in_parallel(lambda key: [*self._imports(key, loaded[key])], waiting)
            grown = set()
            for edge, key, subpaths in (each for some in imports for each in some):
                found[key].setdefault(edge, set()).update(subpaths)
                if key in leading and not subpaths <= loaded.setdefault(key, set()):
                    loaded[key] |= subpaths
                    grown.add(key)
            waiting = sorted(grown)
        return dict(found)

    def _imported_by_project(self, key: str) -> set[str]:
        package, edges = self._packages[key], self._project.direct.get(key, [])
        is_plain = not self._project.may_load_by_name(package.name) and not self.script_running(package)
        return (is_plain and self._project.subpaths(package.name, edges)) or {ANY_SUBPATH}

    def _imports(self, key: str, subpaths: set[str]) -> Iterator[tuple[LockEdge, str, set[str]]]:
        package = self._packages[key]
        declared = {*package.dependencies, *(package.peers or ())}
        try:
            imports, peers = self._installed.imports(package, subpaths), self._installed.summary(package).peers
        except UnavailableError:
            imports, peers = Imports({}, is_open=True), []
        found = imports.subpaths
        if imports.is_open:  # It may load any. Still, production has no compiler or test runner to offer as a peer.
            offered = (alias for alias in (*declared, *peers) if not (alias in peers and self._is_tool(alias)))
            found = {alias: {ANY_SUBPATH, ".", *found.get(alias, ())} for alias in offered}
        for alias, imported in found.items():
            held = [package.dependencies[alias]] if alias in package.dependencies else self._direct_keys(alias)
            yield from ((LockEdge(key, alias), each, imported) for each in held)

    def _direct_keys(self, alias: str) -> list[str]:
        return [edges[alias] for edges in self._project.lockfile.workspaces.values() if alias in edges]

    def _is_tool(self, alias: str) -> bool:
        edges = [LockEdge(folder, alias) for folder, held in self._project.lockfile.workspaces.items() if alias in held]
        return bool(edges) and all(map(self._project.is_for_development, edges))

    def _ancestors(self, keys: Iterable[str]) -> list[str]:
        """These packages, and all that lead to them."""
        waiting = [*dict.fromkeys(keys)]
        seen = set(waiting)
        for key in waiting:
            waiting += (new := self._holders[key] - seen)
            seen |= new
        return waiting

    @cached_property
    def _holders(self) -> dict[str, set[str]]:
        """Yarn does not resolve peer dependencies in its lockfile, and Yarn classic does not even name them."""
        found: dict[str, set[str]] = defaultdict(set)
        for key, package in self._packages.items():
            for each in (
                *package.dependencies.values(),
                *(x for peer in package.peers or () for x in self._direct_keys(peer)),
            ):
                found[each].add(key)
        for edges in self._project.lockfile.workspaces.values():
            unlisted = {key for key in edges.values() if self._packages[key].peers is None}
            for key in edges.values():
                found[key] |= unlisted - {key}
        return found


def _first(scopes: Iterable[LoadedBy]) -> LoadedBy:
    return min(scopes, key=SCOPES.index)
