"""The names under which callers reach a package's facts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from bundlescan.model.facts import EntryPoint, Finding, ReleaseFacts
lazy from bundlescan.analyses.uses.parts import ExportPath
lazy from bundlescan.analyses.uses.use import Use


def path_of(name: str) -> ExportPath:
    """CommonJS has no line between a module and its default export, so neither has a path."""
    parts = tuple(name.split("."))
    return parts[1:] if parts[0] == "default" else parts


class OwnerPaths(NamedTuple):
    """Every path that leads to one owner."""

    paths: frozenset[tuple[str, ...]]
    subpath: str
    namesakes: frozenset[str] = frozenset()
    """The subpaths that export something else under the same name."""

    def is_used_by(self, use: Use) -> bool:
        if _module_of(use.subpath) in self.namesakes:
            return False
        return use.path in self.paths and (use.path != () or _same_module(use.subpath, self.subpath))

    def lies_behind(self, use: Use) -> bool:
        """Whether the holder of this value can go on to the owner. A call's result does not lead to that call."""
        is_result = use.maker is not None and use.maker.path == use.path
        return any(path[: len(use.path)] == use.path and not (is_result and path == use.path) for path in self.paths)

    def holds(self, use: Use) -> bool:
        """Whether a use is of the owner, or of something in it."""
        return use.kind != "load" and any(use.path[: len(path)] == path for path in self.paths)


class EntryPoints:
    def __init__(self, releases: Iterable[ReleaseFacts]) -> None:
        self._entries: dict[ExportPath, list[EntryPoint]] = defaultdict(list)
        for release in releases:
            for entry in release.entry_points:
                for name in (entry.owner, *entry.aliases):
                    self._entries[path_of(name)].append(entry)

    def target(self, findings: Iterable[Finding | None]) -> OwnerPaths:
        known = [finding for finding in findings if finding]
        paths = {path_of(name) for finding in known for name in (finding.owner, *finding.aliases)}
        offering = {_module_of(entry.subpath) for path in paths if path for entry in self._entries.get(path, ())}
        # The main entry point's export may be repeated under a subpath, and then has one fact for both.
        is_a_variant = all(finding.subpath != "." for finding in known)
        namesakes = offering - {_module_of(finding.subpath) for finding in known} if is_a_variant else ()
        synonyms = frozenset(other for path in paths for other in self._synonyms(path))
        return OwnerPaths(synonyms, known[-1].subpath, frozenset(namesakes))

    def entries(self, use: Use) -> list[EntryPoint]:
        """A name is the same under every subpath, but each subpath has a default export of its own."""
        found = (entry for other in self._synonyms(use.path) for entry in self._entries.get(other, ()))
        return [entry for entry in found if use.path or _same_module(entry.subpath, use.subpath)]

    def leads_on(self, path: ExportPath, is_called: bool) -> bool:
        """Whether a path, or what a call of it gives, is an entry point or has some."""
        return any(each in self._starts or (each in self._entries and not is_called) for each in self._synonyms(path))

    def keys_read(self, call: Use) -> set[str]:
        return {key for entry in self.entries(call) for key in entry.options.split()}

    def reads(self, call: Use, option: str) -> bool:
        return option.rpartition(".")[2] in self.keys_read(call)

    @cached_property
    def _starts(self) -> set[ExportPath]:
        return {path[:length] for path in self._entries for length in range(len(path))}

    def _synonyms(self, path: ExportPath) -> Iterator[ExportPath]:
        """`OpenAI.embeddings.create` is also `embeddings.create` of the default export, if that is `OpenAI`."""
        yield path
        for entry in self._entries.get(path[:1], ()) if len(path) > 1 else ():
            yield from (path_of(name) + path[1:] for name in (entry.owner, *entry.aliases))
        for entry in self._entries.get((), ()) if len(path) > 1 else ():
            if entry.subpath == ".":
                yield path_of(entry.owner) + path


def _same_module(one: str, other: str) -> bool:
    return _module_of(one) == _module_of(other)


def _module_of(subpath: str) -> str:
    return subpath.removesuffix(".js").removesuffix("/index")
