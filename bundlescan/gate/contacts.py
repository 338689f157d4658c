"""Every way in which a project's code comes to use one package: itself, or through the packages that it installs."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property

from msgspec import Struct
from msgspec.structs import replace

from bundlescan.analyses.uses.codebase import FoundUses
from bundlescan.analyses.uses.parts import ExportPath
from bundlescan.analyses.uses.use import Use
from bundlescan.errors import UnavailableError
from bundlescan.frontend import is_javascript
from bundlescan.frontend.words import words_in
from bundlescan.gate.bumps import LockedBump
from bundlescan.gate.installed import Installed
from bundlescan.gate.project import Project
from bundlescan.gate.scope import Scopes
from bundlescan.gate.surface import EntryPoints
from bundlescan.model.facts import Location
from bundlescan.model.verdict import Usage
from bundlescan.policy.reach import Certainty, Touch

FEW_LOADERS = 4
LARGEST_BETWEEN = 12 * 2**20
"""A package with more JavaScript than this is not followed. It may then use anything."""


class Contact(Struct, frozen=True, eq=False):
    use: Use
    place: Location | None
    """The project's own line that leads to it."""
    in_production: bool = True
    through: str | None = None
    """The package that holds the use, where that is not the project."""
    at_most: Certainty = Certainty.SURE
    """How surely the project reaches the use."""
    keys: frozenset[str] = frozenset()
    """For an escape, the keys that the code which gets it reads."""
    may_be_changed: bool = False
    """The project writes into objects of the package that holds the use, so that its options may be other ones."""

    def touch(self, way: Certainty, note: str, takes_option: bool = False) -> Touch:
        """`note` is shown at the line, as "leaves timeout to its default" is."""
        if takes_option and self.may_be_changed and not way:
            way, note = Certainty.UNLIKELY, f"{note}, but the project writes into objects of {self.through}"
        way, place = min(way, self.at_most), self.place
        why = f"in {self.through}, {note}" if self.through else note
        is_checked = way in (Certainty.NONE, Certainty.SURE)
        relies = way >= Certainty.POSSIBLE
        usage = Usage(place.file, place.line, relies, note, is_checked, self.through, takes_option) if place else None
        return Touch(way, why if way else f"every call {note}", usage, self.in_production, not self.through)


class Contacts:
    """Ask on a deep stack."""

    def __init__(
        self, bump: LockedBump, surface: EntryPoints, project: Project, installed: Installed, scopes: Scopes
    ) -> None:
        self._bump, self._surface = bump, surface
        self._project, self._installed, self._scopes = project, installed, scopes
        self._found: dict[str, FoundUses] = {}
        self._words: dict[str, set[str]] = {}
        self._followed = cache(self._follow)
        self._handed: list[Contact] = []
        self.is_complete = True
        """False once a package on the way could not be fetched."""

    def circles(self) -> Iterator[list[Contact]]:
        """The project's own contacts: first those that take no other package's code to know, and then all."""
        yield self.plain
        if handed := [use for use in self._own_uses.uses if use.receiver]:
            self._handed = self._handed or [self._in_project(use, self._own_uses.loose_keys) for use in handed]
            yield self.plain + self._handed

    @cached_property
    def _own_uses(self) -> FoundUses:
        return self._project.uses(self._bump.new.name, self._bump.workspaces, self._surface)

    @cached_property
    def plain(self) -> list[Contact]:
        project, bump, (uses, keys, _) = self._project, self._bump, self._own_uses
        contacts = [self._in_project(use, keys) for use in uses if not use.receiver]
        contacts += [_unread(f"{path} {why}") for path, why in project.unreadable.items()]
        if not uses and bump.workspaces:
            namers = [
                file for file in project.namers(bump.new.name, bump.workspaces) if project.role_of(file) == "production"
            ]
            contacts += [_unread(f"{file} names the package without importing it") for file in namers[:1]]
        for for_production in (True, False) if bump.workspaces else ():
            if script := self._scopes.script_running(bump.new, for_production):
                contacts.append(_unread(f"the script `{script}` runs the package", for_production))
        return contacts

    def is_spelled(self, text: str) -> bool:
        return self._project.spells(text)

    def importers(self) -> list[str]:
        """The other packages that load it in production."""
        return [self._project.lockfile.packages[edge.holder].name for edge in self._scopes.loaders(self._bump)]

    def foreign(self, sought: Collection[ExportPath] | None) -> list[Contact]:
        """Where many packages load this one, only those are followed whose code spells one of the `sought` paths."""
        packages, found = self._project.lockfile.packages, []
        loaders = {(str(packages[key]), alias): (key, alias) for key, alias in self._scopes.loaders(self._bump)}
        for key, alias in (each for each in loaders.values() if packages[each[0]].origin != "link"):
            contacts = None
            try:
                is_small = self._installed.summary(packages[key]).size <= LARGEST_BETWEEN
                if is_small and (sought is None or len(loaders) <= FEW_LOADERS or self._spells(key, sought)):
                    contacts = self._followed(key, alias)
            except UnavailableError:
                self.is_complete = False
            found += (
                [_unread(f"{packages[key].name} may use it, and was not followed")] if contacts is None else contacts
            )
        tools = self._scopes.tools_using(self._bump)[:1]
        return found + [_unread(f"{name} may use it", in_production=False) for name in tools]

    def _spells(self, key: str, paths: Collection[ExportPath]) -> bool:
        if key not in self._words:
            files = self._installed.release(self._project.lockfile.packages[key]).files
            self._words[key] = {word for path in files if is_javascript(path) for word in words_in(files[path])}
        return any(map(self._words[key].issuperset, paths))

    def _follow(self, key: str, alias: str) -> list[Contact] | None:
        """None for a package with too much code."""
        code = self._installed.inside(self._project.lockfile.packages[key]).as_caller(self._scopes.subpaths[key])
        return [*self._through(key, code.uses(alias, self._surface.leads_on), alias)] if code else None

    def _in_project(self, use: Use, keys: set[str]) -> Contact:
        in_production = self._project.role_of(use.place.file) == "production"
        if use.kind == "unread" and use.subpath != ".":  # One of a folder of files, such as a locale.
            return Contact(use, use.place, in_production, at_most=Certainty.UNLIKELY)
        if use.kind != "escape":
            return Contact(use, use.place, in_production)
        if use.receiver is None:
            return Contact(use, use.place, in_production, keys=frozenset(keys))
        read = self._keys_read_by(use.receiver)
        if read is None:
            return Contact(use.opened(), use.place, in_production)
        return Contact(use, use.place, in_production, keys=frozenset(read))

    def _keys_read_by(self, receiver: str) -> set[str] | None:
        """What a package can do with a value that the project hands it. None where that is not known."""
        if receiver in (alias for _, alias in self._bump.workspaces):
            return set()
        held = (edges[receiver] for edges in self._project.lockfile.workspaces.values() if receiver in edges)
        if (key := next(held, None)) is None:
            return None
        package = self._project.lockfile.packages[key]
        try:
            if self._installed.summary(package).size > LARGEST_BETWEEN:
                return None
            uses, keys, _ = self._project_uses(key)
            # The receiver may hand the value back, inside what it returns.
            named = {name for use in uses for name in use.path}
            return self._installed.inside(package).keys_read(uses, frozenset(keys)) | named
        except UnavailableError:
            self.is_complete = False
            return None

    def _project_uses(self, key: str) -> FoundUses:
        if key not in self._found:
            self._found[key] = self._project.uses(self._project.lockfile.packages[key].name, self._project.direct[key])
        return self._found[key]

    def _uses_by_loaders(self, key: str) -> tuple[list[Use], frozenset[str]] | None:
        """What other packages do with one, and the keys that they and the project read. None if there are many."""
        uses: list[Use] = []
        project, loaders = self._project, self._scopes.loaders_of(key)
        keys = set[str]()
        for holder, alias in loaders:
            package = project.lockfile.packages[holder]
            is_small = len(loaders) <= FEW_LOADERS and self._installed.summary(package).size <= LARGEST_BETWEEN
            if not (code := is_small and self._installed.inside(package).as_caller(self._scopes.subpaths[holder])):
                return None
            found = code.uses(alias)
            if project.has_source and holder in project.direct and not self._scopes.loaders_of(holder):
                # Only the project gets the instances that this one gives out, so its keys tell which methods run.
                own = self._project_uses(holder)
                keys |= own.loose_keys | {name for use in own.uses for name in use.path}
                uses += (use.opened(False) if use.is_export and use.maker else use for use in found.uses)
            else:
                uses += found.uses
            keys |= found.loose_keys
        # What is only read here may be exported again, as `exports.json = parser.json` is.
        uses = [replace(use, kind="escape") if use.kind == "read" and not use.maker else use for use in uses]
        return (uses, frozenset(keys)) if any(use.kind != "load" for use in uses) else None

    def _through(self, key: str, found: FoundUses, alias: str) -> Iterator[Contact]:
        """`found` has the uses that the package under `key` makes."""
        project, package = self._project, self._project.lockfile.packages[key]
        inside, (inner, inner_keys, _) = self._installed.inside(package), found
        is_direct = project.has_source and key in project.direct
        outer, outer_keys, is_changed = self._project_uses(key) if is_direct else FoundUses([], set())
        keys = frozenset(inner_keys | outer_keys | {name for use in outer for name in use.path})
        if not outer or self._scopes.loaders_of(key):
            # Other packages call this one. What their code does not name probably does not run.
            callers = self._uses_by_loaders(key)
            for use in inner:
                arrival = callers and not use.is_export and inside.arrival(callers[0], callers[1], [use.place])
                is_idle = callers and use.kind == "call" and not (arrival and arrival.is_named)
                way = Certainty.UNLIKELY if is_idle else Certainty.POSSIBLE
                yield Contact(use.opened(False) if use.is_export else use, None, True, package.name, way, keys)
        passed_on = (inside.passed_on(each, alias) for each in outer)
        yield from (self._in_project(each, outer_keys) for each in passed_on if each)
        production = [use for use in outer if project.role_of(use.place.file) == "production"]
        for use in inner if outer else ():
            if use.is_export:
                if use.maker or _hands_on_all(outer):
                    # Only the part of the package that runs can read a member of what it hands on.
                    read = frozenset(inside.keys_read(outer, frozenset(outer_keys)) | outer_keys)
                    yield Contact(use.opened(False), None, bool(production), package.name, Certainty.POSSIBLE, read)
            elif use.kind == "load":
                yield Contact(use, None, bool(production), package.name)
            elif arrival := (
                inside.arrival(production, frozenset(outer_keys), [use.place])
                or inside.arrival(outer, frozenset(outer_keys), [use.place])
            ):
                way = (
                    Certainty.UNLIKELY
                    if not arrival.is_named
                    else Certainty.SURE
                    if arrival.use.kind == "call"
                    else Certainty.POSSIBLE
                )
                yield Contact(use, arrival.use.place, arrival.use in production, package.name, way, keys, is_changed)


def _hands_on_all(uses: Sequence[Use]) -> bool:
    return any(use.kind == "unread" or (use.kind == "escape" and not use.path) for use in uses)


def _unread(note: str, in_production: bool = True) -> Contact:
    return Contact(Use("unread", Location("", 0), note=note), None, in_production)
