"""The watched defaults that cannot be traced to any entry point, and the places where a package sets one itself."""

import re
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from bundlescan.analyses.conclusions import defaults_of
from bundlescan.analyses.conclusions.conclusion import Conclusion
from bundlescan.analyses.findings import ENVIRONMENT, Findings
from bundlescan.analyses.flow.graph import Node
from bundlescan.analyses.memory import remembered
from bundlescan.analyses.naming import Identity, Naming
from bundlescan.analyses.public import constants_at
from bundlescan.analyses.spots import Spot, Spots
from bundlescan.analyses.writing import literal, no_names
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.functions import Instance, Receiver
from bundlescan.evaluate.values import MISSING
from bundlescan.frontend.patterns import unnumbered
from bundlescan.ir.terms import Entry, GlobalTerm, Invocation, MemberTerm, ObjectTerm
from bundlescan.model.facts import Passing
from bundlescan.modules.entries import NOT_THE_PRODUCT
from bundlescan.modules.module import Module, Unit
from bundlescan.rulebook import Rulebook

# It finds the operator first and the name after, which is several times faster than trying each name.
SETS = re.compile(
    rb"\?\?|\|\||=(?:==? ?| ?)(?:null|void|undefined|\d|[A-Z_]{4}|[\w$.]+\(\d)|: ?(?:\d|[A-Z_]{4}|[\w$.]+\.number\()"
)
NAME_BEFORE = re.compile(rb"[!=]? ?\)?([A-Za-z_]{4,})")
"""For the text read backwards."""
READS_ENVIRONMENT = re.compile(rb"process\.env\b[^;]{1,120}(\|\||\?)|\}\s*=\s*process\.env\b|process\.env\)")


class Setting(NamedTuple):
    """A call that sets a watched option to a number."""

    callee: str
    option: str
    value: str
    offset: int


class Screened(NamedTuple):
    reads_environment: bool
    settings: list[Setting]


class Suspect(NamedTuple):
    """A statement that may give a watched option or an environment variable a default."""

    unit: Unit
    declared: list[tuple[str, Spot]]
    settings: list[Setting]
    node: Node | None
    """The statement itself, where it reads the environment."""


class Suspects:
    def __init__(self, spots: Spots, rules: Rulebook) -> None:
        self._spots, self._rules = spots, rules
        self._screened: dict[Unit, Screened | None] = {}

    def among(self, modules: Iterable[Module], only: Container[Unit] | None = None) -> list[Suspect]:
        units = [unit for module in modules if not NOT_THE_PRODUCT.search(module.path) for unit in module.units]
        units = units if only is None else [unit for unit in units if unit in only]
        known, spots = self._screened, self._spots
        self._screened = {unit: known[unit] if unit in known else self._screen(unit) for unit in units}
        found = []
        for unit, screened in self._screened.items():
            if screened:
                node = spots.explorer.function(spots.linker.frame(unit)) if screened.reads_environment else None
                found.append(Suspect(unit, [*_declared(unit, spots)], screened.settings, node))
        return found

    def _screen(self, unit: Unit) -> Screened | None:
        text = unit.text
        reads_environment = bool(READS_ENVIRONMENT.search(text))
        names = (NAME_BEFORE.match(text[max(at - 40, 0) : at][::-1]) for at in map(re.Match.start, SETS.finditer(text)))
        if any(self._rules.topic_of(name[1][::-1].decode()) for name in names if name):
            return Screened(reads_environment, [*_settings(self._spots.linker.frame(unit), self._rules)])
        return Screened(True, []) if reads_environment else None


def _settings(frame: Frame, rules: Rulebook) -> Iterator[Setting]:
    for site in (site for function in frame.body.functions for site in function.calls):
        if not isinstance(call := site.slot.term, Invocation):
            continue
        match call.callee:
            case GlobalTerm(name) | MemberTerm(_, str(name)):
                entries = [entry for each in call.arguments if type(each) is ObjectTerm for entry in each.entries]
                for key, value in ((each.key, each.value) for each in entries if type(each) is Entry):
                    if type(value) is float and type(key) is str and rules.topic_of(key):
                        offset = max(frame.unit.text.rfind(key.encode(), 0, site.end), 0)
                        yield Setting(unnumbered(name), key, literal(value), offset)


def _declared(unit: Unit, spots: Spots) -> Iterator[tuple[str, Spot]]:
    """What a statement defines, with the methods of its classes."""
    for name in unit.statement.writes:
        value = MISSING if name == "exports" else spots.linker.written(unit, name)
        for spot in () if value is MISSING else spots.of(value):
            owner = unnumbered(name)
            yield owner, spot
            if spot.node and (kind := spot.node.kind):
                yield from ((f"{owner}.{key}", spots.keep(each)) for key, each in _methods(spot, kind, spots))
            elif not spot.node:
                spots.links(spot)


@remembered
def _methods(spot: Spot, kind: Receiver, spots: Spots) -> list[tuple[str, Spot]]:
    return [(key, each) for key, method in kind.methods if type(key) is str for each in spots.of(method, kind)]


@remembered
def _own_defaults(node: Node, unit: Unit, rules: Rulebook) -> list[Conclusion]:
    defaults = defaults_of(node, no_names, rules, watched_only=node.frame.outer is not None)
    return [each for each in defaults if each.unit is unit or not each.rendered.computed]


def report_internal(found: list[Suspect], naming: Naming, rules: Rulebook, findings: Findings) -> tuple[Passing, ...]:
    public = set(findings.places)
    for suspect in found:
        hidden = [(owner, spot) for owner, spot in suspect.declared if spot not in naming.names]
        nodes = [(owner, spot.node) for owner, spot in hidden if spot.node]
        for owner, node in nodes + ([(ENVIRONMENT.owner, suspect.node)] if suspect.node else []):
            for each in _own_defaults(node, suspect.unit, rules):
                if (each.unit, each.offset) not in public:
                    findings.add(Identity(owner, (), "."), each, public=each.in_environment)
        for owner, spot in hidden:
            is_object = not spot.node and type(spot.value) is not Instance
            for each in constants_at(spot, owner, False, rules, naming.budget) if is_object else ():
                if rules.topic_of(each.option or ""):
                    findings.add(Identity(owner, (), "."), each, public=False)
    return tuple(
        Passing(each.callee, each.option, each.value, location)
        for suspect in found
        for each in suspect.settings
        for location in findings.lines.in_all_builds((findings.lines.of(suspect.unit, each.offset),))
    )
