"""The names by which a caller reaches each spot, from a package's entry points."""

import re
from collections.abc import Iterator
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from bundlescan.analyses.declarations import Members
from bundlescan.analyses.memory import remembered
from bundlescan.analyses.spots import Spot, Spots
from bundlescan.evaluate.builtins import External
from bundlescan.evaluate.functions import Closure, Instance
from bundlescan.evaluate.linking import Namespace
from bundlescan.evaluate.values import core, keys, opened
from bundlescan.modules.module import Module

MOST_NAMES = 6
MOST_RETURNS = 2
MOST_SEGMENTS = 5


class Name(NamedTuple):
    """Sorts best first."""

    is_subpath: bool
    returns: int
    statics: int
    segments: int
    is_alias: int
    length: int
    text: str
    build: int
    subpath: str


class Identity(NamedTuple):
    owner: str
    aliases: tuple[str, ...]
    subpath: str


@remembered
def _reexports(exports: Spot) -> list[tuple[str, str]]:
    named = [(key, value.package) for key, value in exports.constants if isinstance(value, External)]
    return named + [("*", each.package) for each in keys(exports.value) if isinstance(each, External)]


def _is_no_name(text: str) -> bool:
    """To call a default `DEFAULTS.delay` would only say where it stands."""
    return text == "default" or ("." in text and "default" in text.partition(".")[0].lower())


class Naming:
    def __init__(self, spots: Spots, entries: list[tuple[str, Module]], package: str, private: Members) -> None:
        self._spots, self._package = spots, package
        self._private: dict[str, set[str]] = {}
        self._owners: dict[str, list[str]] = {}
        """The classes that declare each member private."""
        for owner, label in private:
            self._private.setdefault(owner, set()).add(label)
            self._owners.setdefault(label, []).append(owner)
        self.budget = spots.linker.budget
        self.names: dict[Spot, list[Name]] = {}
        self.modules: list[tuple[Spot, Name]] = []
        """Each entry file's exports, under the name of its default export."""
        self.reexports: dict[tuple[str, str], None] = {}
        self._spread([each for build, entry in enumerate(entries) for each in self._exports(build, *entry)])
        self.functions: dict[Closure, list[str]] = {
            function.generic: [name.text for name in names if not name.returns and not _is_no_name(name.text)]
            for spot, names in self.names.items()
            if names[0].segments < 3 and spot.node and type(function := core(spot.value)) is Closure
        }
        """For the values that are calls."""

    def _exports(self, build: int, subpath: str, module: Module) -> Iterator[tuple[Name, Spot]]:
        def name(text: str, is_alias: int) -> Name:
            return Name(subpath != ".", 0, 0, 1, is_alias, len(text), text, build, subpath)

        words = re.findall(r"[A-Za-z\d]+", self._package if subpath == "." else subpath.rpartition("/")[2])
        fallback = "".join(words[:1] + [word.capitalize() for word in words[1:]]) or "module"
        exports = opened(self._spots.linker.whole(module, None))
        if isinstance(exports, External):
            self.reexports["*", exports.package] = None
        for whole in self._spots.of(exports):
            defaults = [whole] if whole.node or type(whole.value) is Instance else []
            self.modules.append((whole, name(fallback, 0)))
            for label, spot, _, _ in (links := self._spots.links(whole)):
                if label == "default":
                    defaults.append(spot)
                elif label:
                    yield name(label, label != spot.declared), spot
            if len(defaults) == len(links) == 1 and type(whole.value) is Namespace:
                # A CommonJS module that a bundler wrapped. Its exports were names of their own.
                inner = (link for link in self._spots.links(defaults[0]) if link.label)
                yield from ((name(link.label, 3)._replace(segments=2), link.spot) for link in inner)
            for spot in defaults:
                is_declared = len(spot.declared) > 2 and spot.declared not in ("default", "exports")
                # Callers name what `require` gives after the package, unless it is a class.
                if not is_declared or (spot is whole and spot.node and not spot.node.kind):
                    yield name(fallback, 1), spot
                if is_declared:
                    yield name(spot.declared, 2), spot
                yield name("default", 3), spot
            self.reexports.update(dict.fromkeys(_reexports(whole)))

    def _spread(self, exported: list[tuple[Name, Spot]]) -> None:
        """Best names first. A path never passes a spot twice."""
        waiting: list[tuple[Name, int, Spot, tuple[Spot, ...]]]
        waiting = [(name, order, spot, (spot,)) for order, (name, spot) in enumerate(exported)]
        heapify(waiting)
        order, taken, found = len(waiting), set(), self.names
        while waiting:
            name, _, spot, trail = heappop(waiting)
            is_subpath, returns, statics, segments, is_alias, _, text, build, subpath = name
            names = found.setdefault(spot, [])
            if (spot, text) in taken or (len(names) >= MOST_NAMES and segments + returns > 1):
                continue
            taken.add((spot, text))
            names.append(name)
            if statics and len(names) > 1:
                continue  # Nobody reaches a method through a class's static fields where there is another way.
            for label, child, is_returned, is_static in self._spots.links(spot):
                if (
                    len(found.get(child, ())) >= MOST_NAMES
                    or child in trail
                    or (label and self._is_private(spot, label))
                ):
                    continue
                path, count = (f"{text}.{label}", segments + 1) if label else (text, segments)
                if returns + is_returned <= MOST_RETURNS and count <= MOST_SEGMENTS:
                    order += 1
                    rank = is_subpath, returns + is_returned, statics + is_static, count, is_alias, len(path)
                    heappush(waiting, (Name._make((*rank, path, build, subpath)), order, child, (*trail, child)))

    def _is_private(self, spot: Spot, label: str) -> bool:
        if label not in self._owners or type(spot.value) is not Instance:
            return False
        declared = spot.value.kind.frame.function.name.lstrip("_")
        owners = self._owners[label]
        if declared in owners or self.names[spot][0].text in owners:
            return True
        # A subclass, or a class that a minifier renamed, is known by having most of the private members.
        own = {*keys(spot.value), *keys(spot.value.kind.prototype)}
        return any(len(own & self._private[owner]) > max(2, len(self._private[owner]) / 2) for owner in owners)

    def identities(self) -> dict[Spot, Identity]:
        """The builds of one entry point share an identity. They come in order, Node's own first."""
        claimed: dict[tuple[str, str, bool], Identity] = {}
        found = {}
        for spot, names in sorted(self.names.items(), key=lambda each: each[1][0].build):
            best, is_function = names[0], spot.node is not None
            claims = [(name.subpath, name.text, is_function) for name in names if not name.returns or name is best]
            identity = next(filter(None, map(claimed.get, claims)), None)
            found[spot] = identity or Identity(best.text, tuple([name.text for name in names[1:]]), best.subpath)
            for claim in claims:
                claimed.setdefault(claim, found[spot])
        return found
