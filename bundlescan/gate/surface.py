"""The names under which callers reach a package's facts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bundlescan.gate.source.uses import Path, Use
from bundlescan.model.facts import EntryPoint, Finding, ReleaseFacts


def path_of(name: str) -> Path:
    """CommonJS has no line between a module and its default export, so neither has a path."""
    parts = tuple(name.split("."))
    return parts[1:] if parts[0] == "default" else parts


def passed_on(facade: ReleaseFacts, dependency: str, uses: Iterable[Use]) -> list[Use]:
    """Of the uses of a package, those of the names that it only re-exports from `dependency`."""
    names = {name for name, origin in facade.reexports if origin == dependency}
    own = {name for entry in facade.entry_points for name in (entry.owner, *entry.aliases)}
    return [use for use in uses if use.path and (use.path[0] in names or ("*" in names and use.path[0] not in own))]


class Target(NamedTuple):
    """Every path that leads to one owner."""

    paths: frozenset[Path]
    subpath: str

    def is_used_by(self, use: Use) -> bool:
        return use.path in self.paths and (use.path != () or _same_module(use.subpath, self.subpath))

    def lies_behind(self, use: Use) -> bool:
        """Whether the holder of this value can go on to the owner. A call's result does not lead to that call."""
        is_result = use.source is not None and use.source.path == use.path
        return any(path[: len(use.path)] == use.path and not (is_result and path == use.path) for path in self.paths)

    def shares_method_with(self, use: Use) -> bool:
        return use.source is not None and any(len(path) > 1 and path[-1:] == use.path[-1:] for path in self.paths)


class Surface:
    def __init__(self, releases: Iterable[ReleaseFacts]) -> None:
        self._entries: dict[Path, list[EntryPoint]] = defaultdict(list)
        self.reexported: set[str] = set()
        for release in releases:
            self.reexported.update(name for name, _ in release.reexports)
            for entry in release.entry_points:
                for name in (entry.owner, *entry.aliases):
                    self._entries[path_of(name)].append(entry)

    def target(self, findings: Iterable[Finding | None]) -> Target:
        known = [finding for finding in findings if finding]
        paths = {path_of(name) for finding in known for name in (finding.owner, *finding.aliases)}
        return Target(frozenset(other for path in paths for other in self._synonyms(path)), known[-1].subpath)

    def entries(self, use: Use) -> list[EntryPoint]:
        """A name is the same under every subpath, but each subpath has a default export of its own."""
        found = (entry for other in self._synonyms(use.path) for entry in self._entries.get(other, ()))
        return [entry for entry in found if use.path or _same_module(entry.subpath, use.subpath)]

    def entries_behind(self, use: Use) -> list[EntryPoint]:
        prefixes = set(self._synonyms(use.path))
        return [
            entry
            for other, entries in self._entries.items()
            if any(other[: len(prefix)] == prefix for prefix in prefixes)
            for entry in entries
        ]

    def reads(self, call: Use, option: str) -> bool:
        key = option.rpartition(".")[2]
        return any(key in entry.options.split() for entry in self.entries(call))

    def _synonyms(self, path: Path) -> Iterator[Path]:
        """`OpenAI.embeddings.create` is also `embeddings.create` of the default export, if that is `OpenAI`."""
        yield path
        for entry in self._entries.get(path[:1], ()) if len(path) > 1 else ():
            yield from (path_of(name) + path[1:] for name in (entry.owner, *entry.aliases))
        for entry in self._entries.get((), ()) if len(path) > 1 else ():
            if entry.subpath == ".":
                yield path_of(entry.owner) + path


def _same_module(one: str, other: str) -> bool:
    return one.removesuffix(".js").removesuffix("/index") == other.removesuffix(".js").removesuffix("/index")
