"""Whether a default applies to a call: which argument holds the option, and which values the package turns down."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Literal, NamedTuple

from bundlescan.analyses.findings import Lines
from bundlescan.analyses.flow.graph import DIRECT, Edge, Explorer, Node, Route, callers_among, lifted
from bundlescan.analyses.flow.lifting import lift_defaults
from bundlescan.analyses.flow.site import Site
from bundlescan.analyses.spots import Spot, Spots
from bundlescan.analyses.uses.rewrites import holders_of, is_lost, rewriters_of, switches_of
from bundlescan.analyses.uses.use import Use
from bundlescan.analyses.writing import option_name
from bundlescan.evaluate.choices import outcomes
from bundlescan.evaluate.functions import applied
from bundlescan.evaluate.linking import Linker
from bundlescan.evaluate.objects import Fields
from bundlescan.evaluate.settling import Silence
from bundlescan.evaluate.things import listed
from bundlescan.evaluate.values import Env, Given, Member, Symbolic, Value, carried, member, opened, truth
from bundlescan.frontend.patterns import Patterns
from bundlescan.ir.terms import UNDEFINED
from bundlescan.model.facts import Finding, Location
from bundlescan.modules.module import Module
from bundlescan.rulebook import Rulebook

type Omission = Literal["always", "nested", "unknown"]
"""A call inside the package leaves the option out, takes it from a part of the options, or passes something unknown."""


class Fallback(NamedTuple):
    """A default, as one entry point applies it."""

    option: Given
    site: Site
    route: Route
    entry: Node

    def passes_through(self, other: Fallback) -> bool:
        """As a constructor's option does, where a method falls back to it."""
        return any(
            edge.callee.frame.function is other.entry.frame.function for edge in self.route if edge.kind != "call"
        )

    @property
    def path(self) -> list[str | int]:
        """The argument's position, then the keys in it."""
        return _path_of(self.option)

    @property
    def is_late(self) -> bool:
        """A client keeps the option, and its methods apply the default."""
        return any(edge.kind in ("method", "closure") for edge in self.route)

    def holders(self) -> list[tuple[str, ...]]:
        """Where the client keeps it."""
        self.site.frame.budget.renew()
        return [tuple(map(str, path)) for path in holders_of(self.entry, self.option)] if self.is_late else []

    def switches(self) -> list[list[str | int]]:
        """The paths of the options that can keep this one from its place."""
        self.site.frame.budget.renew()
        return [*map(_path_of, dict.fromkeys(switches_of(lifted(self.site.option, self.route), self.option)))]

    def replaces(self, value: Value) -> bool | None:
        """Whether the default takes the place of this value. None where the test cannot be worked out."""
        choice, budget = self.site.choice, self.site.frame.budget
        if choice is None or value is UNDEFINED:
            return value is UNDEFINED
        for key in reversed(self.path):
            value = listed([*[Fields({})] * key, value]) if type(key) is int else Fields({key: value})
        budget.renew()
        test = Env(budget, {self.option.root: value}).apply(lifted(choice.test, self.route))
        holds = truth(Silence(budget).test(test))
        return None if holds is None else holds is (choice.then is self.site.value)


class Fallbacks:
    """The call graph below the entry points that some calls go to."""

    def __init__(
        self, linker: Linker, patterns: Patterns, rules: Rulebook, entry: Callable[[str], list[Module]]
    ) -> None:
        self._linker, self._rules, self._entry = linker, rules, entry
        self._starts: dict[object, list[Node]] = {}
        self._calls: dict[object, dict[Node, list[Edge]]] = {}
        self._options: dict[Finding, dict[Node, list[Given]]] = defaultdict(dict)
        self._spots = Spots(linker, Explorer(patterns.role_of))
        self._lines = Lines({})

    def of(self, call: Use, finding: Finding) -> list[Fallback]:
        """Several, where the option may stand in one of several arguments."""
        return [
            Fallback(option, site, route, node)
            for node in self._nodes(call)
            for (option, site), route in node.defaults.items()
            if option.root is node.frame.arguments and self._is_at(site, finding) and _is_named(option, finding)
        ]

    def omissions(self, call: Use, finding: Finding) -> Iterator[tuple[Omission, Location]]:
        """The calls below an entry point that may rely on the default, whatever its own caller passes."""
        options = self._options[finding]
        for callee, edges in self._calls_below(call).items():
            if callee not in options:
                options[callee] = [*self._options_of(callee, finding)]
            for option in options[callee]:
                for edge in edges:
                    if omission := self._omission(edge, option):
                        yield omission, self._lines.of(edge.caller.frame.unit, edge.offset - 1)

    def rewriters(self, fallback: Fallback) -> list[Location]:
        """The methods that can take the option out of a client again."""
        self._linker.budget.renew()
        frames = rewriters_of(fallback.entry, fallback.option) if fallback.is_late else ()
        return [self._lines.of(frame.unit, frame.function.end - 1) for frame in frames]

    def takes_out(self, call: Use, path: Sequence[str | float]) -> bool:
        """Whether an entry point may delete an option from an object that it gets. `path` starts with a position."""
        self._linker.budget.renew()
        frames = [node.frame for node in self._nodes(call)]
        options = [(frame, reduce(member, path, frame.arguments)) for frame in frames]
        return not frames or any(
            type(option) is not Given or is_lost(frame.mutated(int(path[0])), path[1:], option)
            for frame, option in options
        )

    def _calls_below(self, call: Use) -> dict[Node, list[Edge]]:
        """By the function that is called."""
        key = call.subpath, call.path
        if key not in self._calls:
            calls = self._calls[key] = defaultdict(list)
            waiting = [*self._nodes(call)]
            seen = set(waiting)
            for edge in (edge for node in waiting for edge in node.edges if edge.kind in DIRECT):
                if edge.kind == "call" and edge.callee.defaults:
                    calls[edge.callee].append(edge)
                if edge.callee not in seen:
                    seen.add(edge.callee)
                    waiting.append(edge.callee)
        return self._calls[key]

    def _options_of(self, node: Node, finding: Finding) -> Iterator[Given]:
        """The parts of a function's arguments that have this default."""
        for option, site in node.defaults:
            is_same = len(option.path) == 1 or (option.path and option.path[-1] in (finding.option or "").split("."))
            if option.root is node.frame.arguments and is_same and self._is_at(site, finding):
                yield option

    def _omission(self, edge: Edge, option: Given) -> Omission | None:
        self._linker.budget.renew()
        value = applied(option, edge.envs)
        if given := carried(value):
            is_nested = edge.callee is edge.caller and any(len(each.path) > len(option.path) for each in given)
            return "nested" if is_nested else None
        if UNDEFINED in outcomes(value):
            return "always"
        return "unknown" if any(type(each) in (Symbolic, Member) for each in outcomes(value)) else None

    def _is_at(self, site: Site, finding: Finding) -> bool:
        is_near = any(place.file == site.frame.unit.module.path for place in finding.locations)
        return is_near and not site.dependency and self._lines.of(site.frame.unit, site.offset) in finding.locations

    def _nodes(self, call: Use) -> list[Node]:
        """The graph grows by what each new entry point leads to."""
        key = call.subpath, call.path
        if key not in self._starts:
            spots = (spot for module in self._entry(call.subpath) for spot in self._at(module, call.path))
            self._starts[key] = [spot.node for spot in spots if spot.node]
            nodes = self._spots.explorer.explore()
            lift_defaults(nodes, callers_among(nodes), self._rules, self._linker.budget)
        return self._starts[key]

    def _at(self, module: Module, path: tuple[str, ...]) -> list[Spot]:
        spots = [*self._spots.of(opened(self._linker.whole(module, None)))]
        spots += self._linked(spots, "default")
        for key in path:
            spots = self._linked(spots, key) or self._linked([*self._made_by(spots)], key)
        return [*dict.fromkeys(spots)]

    def _made_by(self, spots: list[Spot]) -> Iterator[Spot]:
        yield from (made := self._linked(spots, ""))
        yield from self._linked(made, "")

    def _linked(self, spots: list[Spot], label: str) -> list[Spot]:
        return [link.spot for spot in spots for link in self._spots.links(spot) if link.label == label]


def _path_of(option: Given) -> list[str | int]:
    return [int(key) if type(key) is float else str(key) for key in option.path]


def _is_named(option: Given, finding: Finding) -> bool:
    """An object of defaults is one fallback for all the options in it."""
    if finding.position is not None:
        return option.path == (float(finding.position),)
    return len(option.path) == 1 or f"{finding.option}.".startswith(f"{option_name(option)}.")
