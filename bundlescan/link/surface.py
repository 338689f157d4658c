"""All that a caller can reach from a package's entry points, and the names to reach it by."""

import heapq
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from bundlescan.link.flow.graph import Explorer, Node
from bundlescan.link.modules import Module, Namespace
from bundlescan.link.program.builtins import External
from bundlescan.link.program.effort import EFFORT
from bundlescan.link.program.frames import Frame
from bundlescan.link.program.functions import Call, Closure, Instance, Kind, applied, class_kind, receiver
from bundlescan.link.program.objects import Bound, Fields, Items, Merged, Thing
from bundlescan.link.program.operators import Changing, Choice, outcomes
from bundlescan.link.program.schemas import Schema
from bundlescan.link.program.values import Given, Symbolic, Value, core, keys, member, opened
from bundlescan.parse.patterns import BUNDLER_SUFFIX
from bundlescan.parse.terms import UNDEFINED

MOST_NAMES = 8
MOST_RETURNS = 2
MOST_SEGMENTS = 5
MOST_RESULTS, DEEPEST_RESULT = 30, 4
LARGEST_OBJECT = 3000
PUBLIC_KEY = re.compile(r"[A-Za-z$][\w$]*")
PLUMBING = frozenset(("prototype", "constructor", "length", "name", "toString", "toJSON"))


class Link(NamedTuple):
    label: str
    """Empty where the path goes on without a key: to an instance, or to what a call returns."""
    spot: "Spot"
    is_returned: bool = False
    is_static: bool = False


class Spot:
    """A function, class, instance or object."""

    __slots__ = ("constants", "declared", "links", "node", "notes", "this", "value")

    def __init__(self, value: Value, this: Kind | None, node: Node | None) -> None:
        self.value, self.this, self.node = value, this, node
        # A function that a factory makes has the name of a local variable, which callers never see.
        is_named = node is not None and (node.kind or (node.frame.outer and node.frame.outer.outer is None))
        self.declared = BUNDLER_SUFFIX.sub("", node.frame.function.name).lstrip("_") if node and is_named else ""
        self.links: list[Link] | None = None
        self.constants: list[tuple[str, Value]] = []
        self.notes: dict[str, Any] = {}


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


class Surface:
    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer
        self._spots: dict[object, Spot] = {}
        self._earlier: dict[object, Spot] = {}
        self.names: dict[Spot, list[Name]] = {}
        self.modules: list[tuple[Spot, Name]] = []
        """Each entry file's exports, under the name of its default export."""
        self.reexports: dict[tuple[str, str], None] = {}

    def spots(self, value: Value, this: Kind | None = None) -> Iterator[Spot]:
        for outcome in outcomes(value):
            if type(outcome) is Bound:
                yield from self.spots(outcome.function, receiver(outcome.this)[0])
            elif isinstance(outcome, Thing) and (spot := self._spot(outcome.generic, this)):
                yield spot

    def _spot(self, value: Thing, this: Kind | None) -> Spot | None:
        inner = core(value)
        if type(inner) is Instance:
            value, this = inner.kind.this, inner.kind
            if _is_error(inner.kind.constructor):
                return None
        elif type(inner) is not Closure or not inner.function.uses_this:
            this = None
        if not isinstance(value, Closure | Fields | Merged | Namespace | Instance | Schema):
            return None
        key = value, this
        spot = self._spots.get(key) or self._earlier.get(key)
        if spot is None:
            node = None
            if type(inner) is Closure and _is_error(inner):
                return None
            if type(inner) is Closure:
                is_class = inner.is_class or bool(keys(member(value, "prototype")))
                kind = class_kind(value) if is_class else None
                node = self._explorer.class_(kind) if kind else self._explorer.function(inner.frame(this))
            spot = Spot(value, this, node)
        self._spots[key] = spot
        return spot

    def links(self, spot: Spot) -> list[Link]:
        if spot.links is None:
            EFFORT.renew()
            spot.links = [*self._find_links(spot)]
        return spot.links

    def _find_links(self, spot: Spot) -> Iterator[Link]:
        value, node = spot.value, spot.node
        if node and node.kind:
            yield from (Link("", each) for each in self.spots(node.kind.this))
        elif node:
            made = dict.fromkeys(each for result in _made_by(node.frame) for each in self.spots(result))
            yield from (Link("", each, is_returned=True) for each in made)
        names = [*keys(value)]
        if type(value) is Instance:
            names += [key for key, _ in value.kind.methods]
        this = spot.this if type(value) is Instance else receiver(value)[0]
        for key in [*dict.fromkeys(names)][:LARGEST_OBJECT]:
            if type(key) is not str or not PUBLIC_KEY.fullmatch(key) or key in PLUMBING:
                continue
            EFFORT.renew()
            found = opened(member(value, key))
            if type(found) is Changing and found.operands[0] == "field":
                found = found.operands[1]
            if isinstance(found, Symbolic):
                yield from (
                    Link(key, each, is_static=bool(node and each.node and each.node.kind))
                    for each in self.spots(found, this)
                )
            if found is not UNDEFINED and (not isinstance(found, Symbolic) or isinstance(found, Items | External)):
                spot.constants.append((key, found))

    def survey(self, entries: list[tuple[str, Module]], package: str, private: set[tuple[str, str]]) -> None:
        """Names every spot. `private` holds the (class, member) pairs that the types hide from callers."""
        self._earlier, self._spots, self.names = self._spots, {}, {}
        self.modules, self.reexports = [], {}
        waiting: list[tuple[Name, int, tuple[Spot, ...]]] = []
        for build, (subpath, module) in enumerate(entries):
            for name, spot in self._exports(module, build, subpath, package):
                waiting.append((name, len(waiting), (spot,)))
        heapq.heapify(waiting)
        order = len(waiting)
        while waiting:
            name, _, trail = heapq.heappop(waiting)
            spot = trail[-1]
            names = self.names.setdefault(spot, [])
            if (len(names) >= MOST_NAMES and name.segments + name.returns > 1) or any(
                [name[6] == each[6] for each in names]
            ):
                continue
            if not names:
                self._spots[spot.value, spot.this] = spot
            names.append(name)
            is_subpath, returns, statics, segments, is_alias, _, text, build, subpath = name
            for label, child, is_returned, is_static in self.links(spot):
                if child in trail or returns + is_returned > MOST_RETURNS or segments + bool(label) > MOST_SEGMENTS:
                    continue
                if label and private and spot.this and type(spot.value) is Instance:
                    if (spot.this.frame.function.name.lstrip("_"), label) in private or (
                        names[0].text,
                        label,
                    ) in private:
                        continue
                path = f"{text}.{label}" if label else text
                order += 1
                longer = is_subpath, returns + is_returned, statics + is_static, segments + bool(label), is_alias
                heapq.heappush(waiting, (Name(*longer, len(path), path, build, subpath), order, (*trail, child)))

    def _exports(self, module: Module, build: int, subpath: str, package: str) -> Iterator[tuple[Name, Spot]]:
        def name(text: str, is_alias: int) -> Name:
            return Name(subpath != ".", 0, 0, 1, is_alias, len(text), text, build, subpath)

        words = re.findall(r"[A-Za-z\d]+", package if subpath == "." else subpath.rpartition("/")[2]) or ["module"]
        fallback = words[0] + "".join(word.capitalize() for word in words[1:])
        for whole in self.spots(module.whole(None)):
            defaults = [whole] if whole.node or type(whole.value) is Instance else []
            self.modules.append((whole, name(fallback, 0)))
            for label, spot, _, _ in self.links(whole):
                if label == "default":
                    defaults.append(spot)
                elif label:
                    yield name(label, label != spot.declared), spot
            for spot in defaults:
                is_declared = len(spot.declared) > 2 and spot.declared not in ("default", "exports")
                yield name(spot.declared if is_declared else fallback, 2), spot
                yield name("default", 3), spot
            self.reexports.update({(key, x.package): None for key, x in whole.constants if isinstance(x, External)})
            self.reexports.update({("*", key.package): None for key in keys(whole.value) if isinstance(key, External)})
        if isinstance(whole := opened(module.whole(None)), External):
            self.reexports["*", whole.package] = None

    def identities(self) -> dict[Spot, Identity]:
        """The builds of one entry point share an identity. They come in order, Node's own first."""
        claimed: dict[tuple[str, str, bool], Identity] = {}
        found = {}
        for spot, names in sorted(self.names.items(), key=lambda each: each[1][0].build):
            best, is_function = names[0], spot.node is not None
            own = [best, *(name for name in names if not name.returns)]
            identity = next(filter(None, (claimed.get((each.subpath, each.text, is_function)) for each in own)), None)
            found[spot] = identity or Identity(best.text, tuple([name.text for name in names[1:]]), best.subpath)
            for name in names:
                if not name.returns or name is best:
                    claimed.setdefault((name.subpath, name.text, is_function), found[spot])
        return found


def _is_error(function: Value) -> bool:
    """A package throws its errors, and callers do not configure them. Some packages export a thousand."""
    for _ in range(8):
        function = core(function.parent) if type(function) is Closure else function
    return str(getattr(function, "name", "")).endswith("Error")


def _made_by(frame: Frame) -> Iterator[Thing]:
    """The objects and functions that a function may return, as the functions that make them see them."""
    seen: set[Symbolic] = set()
    waiting = [(value, 0) for value in frame.results()]
    for value, depth in waiting:
        if not isinstance(value, Symbolic) or value in seen or len(seen) > MOST_RESULTS:
            continue
        seen.add(value)
        if type(value) is Choice:
            waiting += [(arm, depth) for arm in value.operands[1:]]
        elif type(value) is Call and depth < DEEPEST_RESULT:
            callee, envs, kind = value.target()
            results = [kind.this] if kind and value.mode == "new" else callee.results()
            waiting += [(applied(each, envs) if type(each) is Given else each, depth + 1) for each in results]
        elif isinstance(value, Thing):
            yield value
