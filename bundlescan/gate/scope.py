"""Which part of a project can load each locked package."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property

from bundlescan.errors import UnavailableError
from bundlescan.gate.bumps import Bump
from bundlescan.gate.installed import Installed
from bundlescan.gate.project import Project
from bundlescan.inputs.lockfiles import Edge, Locked
from bundlescan.policy.reach import SCOPES, Scope


class Scopes:
    def __init__(self, project: Project, installed: Installed) -> None:
        self._project, self._installed, self._packages = project, installed, project.lockfile.packages
        self._own_scope = cache(lambda key: self._by_source(self._packages[key], project.direct.get(key, [])))
        self.of_key = cache(self._of_key)

    def of_bump(self, bump: Bump) -> Scope:
        scopes = [self._by_source(bump.new, bump.workspaces)]
        if "production" not in scopes:
            scopes += [self.of_key(edge.holder) for edge in self.dependents(bump)]
        return _first(scopes)

    def dependents(self, bump: Bump) -> list[Edge]:
        """The packages that may load the new version."""
        edges = [edge for edge in bump.dependents if self._is_loaded(edge, bump.workspaces)]
        for workspace, alias in bump.workspaces:
            if not self._project.is_for_development(Edge(workspace, alias)):
                edges += [Edge(key, alias) for key in self._with_peer(workspace, alias)]
        return [*dict.fromkeys(edges)]

    def has_production_dependents(self, key: str) -> bool:
        edges = self._project.direct.get(key, [])
        holders = [edge.holder for edge in self._holders[key]] + [
            x for edge in edges for x in self._peers.get(edge.alias, ())
        ]
        return "production" in map(self.of_key, holders)

    def script_running(self, package: Locked, for_production: bool = True) -> str | None:
        """A script that runs the package's command, or that loads the package by name."""
        scripts = self._project.scripts(for_production)
        names = [package.name, package.name.rpartition("/")[2]]
        if any(command.split()[:1] not in (["node"], []) for _, command in scripts):
            with suppress(UnavailableError):  # its own gap says so
                commands = self._installed.manifest(package).get("bin")
                names += map(str, commands) if isinstance(commands, dict) else ()
        pattern = re.compile(rf"(?<![\w./-])(?:{'|'.join(map(re.escape, names))})(?![\w.:-])")
        return next((name for name, command in scripts if pattern.search(command)), None)

    def _of_key(self, key: str) -> Scope:
        waiting, seen, scopes = [key], {key}, list[Scope]()
        for each in waiting:
            scopes.append(self._own_scope(each))
            if scopes[-1] == "production":
                break
            direct = self._project.direct.get(each, [])
            holders = [edge.holder for edge in self._holders[each] if self._is_loaded(edge, direct)]
            holders += [peer for edge in direct for peer in self._peers.get(edge.alias, ())]
            waiting += [holder for holder in dict.fromkeys(holders) if holder not in seen]
            seen.update(holders)
        return _first(scopes)

    def _by_source(self, package: Locked, edges: Sequence[Edge]) -> Scope:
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

    def _is_loaded(self, edge: Edge, workspaces: Sequence[Edge]) -> bool:
        """A framework may take a test runner or a compiler as a peer. Production has no such package to load."""
        if not workspaces or not all(map(self._project.is_for_development, workspaces)):
            return True
        holder = self._packages[edge.holder]
        if self._project.direct.get(edge.holder) and self._own_scope(edge.holder) != "production":
            return True
        try:
            peers = self._installed.manifest(holder).get("peerDependencies")
        except UnavailableError:
            return True
        return not (isinstance(peers, dict) and edge.alias in peers)

    def _with_peer(self, workspace: str, alias: str) -> Iterator[str]:
        """Yarn does not resolve peer dependencies in its lockfile, and Yarn classic does not even name them."""
        yield from self._peers.get(alias, ())
        for name, key in self._project.lockfile.workspaces[workspace].items():
            sibling = self._packages[key]
            is_unlisted = name != alias and sibling.peers is None and alias not in sibling.dependencies
            if is_unlisted and self._own_scope(key) == "production" and self._may_have_peer(sibling, alias):
                yield key

    def _may_have_peer(self, package: Locked, alias: str) -> bool:
        try:
            peers = self._installed.manifest(package).get("peerDependencies")
        except UnavailableError:
            return True
        return isinstance(peers, dict) and alias in peers

    @cached_property
    def _holders(self) -> dict[str, list[Edge]]:
        return self._project.lockfile.dependents()

    @cached_property
    def _peers(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for key, package in self._packages.items():
            for alias in package.peers or ():
                found[alias].append(key)
        return found


def _first(scopes: Iterable[Scope]) -> Scope:
    return min(scopes, key=SCOPES.index)
