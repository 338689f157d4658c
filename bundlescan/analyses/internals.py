"""The watched defaults that cannot be traced to any entry point, and the places where a package sets one itself."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bundlescan.analyses.conclusions import defaults_of
from bundlescan.analyses.findings import ENVIRONMENT, Findings
from bundlescan.analyses.naming import Identity, Naming
from bundlescan.analyses.public import constants_at
from bundlescan.analyses.surface import Spot, Surface
from bundlescan.analyses.writing import literal
from bundlescan.evaluate.functions import Instance
from bundlescan.frontend.patterns import unnumbered
from bundlescan.ir.terms import is_a
from bundlescan.model.facts import Passing
from bundlescan.modules.entries import NOT_THE_PRODUCT
from bundlescan.modules.module import Module
from bundlescan.modules.units import Unit
from bundlescan.rulebook import Rulebook

# It finds the operator first and the name after, which is several times faster than trying each name.
SETS = re.compile(
    rb"\?\?|\|\||=(?:==? ?| ?)(?:null|void|undefined|\d|[A-Z_]{4}|[\w$.]+\(\d)|: ?(?:\d|[A-Z_]{4}|[\w$.]+\.number\()"
)
NAME_BEFORE = re.compile(rb"[!=]? ?\)?([A-Za-z_]{4,})")
"""For the text read backwards."""
READS_ENVIRONMENT = re.compile(rb"process\.env\b[^;]{1,120}(\|\||\?)")


class Suspect(NamedTuple):
    """A statement that may give a watched option or an environment variable a default."""

    unit: Unit
    declared: list[tuple[str, Spot]]
    passings: list[tuple[str, str, str, int]]


def suspects(modules: Iterable[Module], surface: Surface, rules: Rulebook) -> list[Suspect]:
    found = []
    for module in modules:
        for unit in module.units if not NOT_THE_PRODUCT.search(module.path) else ():
            if unit.notes is None:
                unit.notes = _screen(unit, rules)
            if unit.notes:
                reads_environment, passings = unit.notes
                if reads_environment:
                    surface.explorer.function(unit.frame)
                found.append(Suspect(unit, [*_declared(unit, surface)], passings))
    return found


def _screen(unit: Unit, rules: Rulebook) -> tuple[bool, list[tuple[str, str, str, int]]] | tuple[()]:
    text = unit.text
    reads_environment = bool(READS_ENVIRONMENT.search(text))
    names = (NAME_BEFORE.match(text[max(at - 40, 0) : at][::-1]) for at in map(re.Match.start, SETS.finditer(text)))
    if any(rules.topic_of(name[1][::-1].decode()) for name in names if name):
        return reads_environment, [*_passings(unit, rules)]
    return (True, []) if reads_environment else ()


def _passings(unit: Unit, rules: Rulebook) -> Iterator[tuple[str, str, str, int]]:
    """(callee, option, value, offset) wherever a call sets a watched option to a number."""
    body = unit.frame.body
    for slot, _, end, _ in (call for function in body.functions for call in function.calls):
        _, callee, arguments, *_ = body.slots[slot]
        name = callee[-1] if is_a(callee, "global") or is_a(callee, "member") else None
        for argument in arguments if type(name) is str else ():
            for key, value in argument[1] if is_a(argument, "object") else ():
                if type(value) is float and type(key) is str and rules.topic_of(key):
                    offset = max(unit.text.rfind(key.encode(), 0, end), 0)
                    yield unnumbered(name or ""), key, literal(value), offset


def _declared(unit: Unit, surface: Surface) -> Iterator[tuple[str, Spot]]:
    """What a statement defines, with the methods of its classes."""
    for name in unit.statement.writes:
        for spot in surface.spots(unit.value(name)) if name != "exports" else ():
            owner = unnumbered(name)
            yield owner, spot
            if spot.node and (kind := spot.node.kind):
                if "methods" not in spot.notes:
                    named = [(key, method) for key, method in kind.methods if type(key) is str]
                    spot.notes["methods"] = [
                        (key, each) for key, method in named for each in surface.spots(method, kind)
                    ]
                yield from ((f"{owner}.{key}", surface.keep(each)) for key, each in spot.notes["methods"])
            elif not spot.node:
                surface.links(spot)


def report_internal(found: list[Suspect], naming: Naming, rules: Rulebook, findings: Findings) -> tuple[Passing, ...]:
    public = set(findings.places)
    for unit, declared, _ in found:
        hidden = [(owner, spot) for owner, spot in declared if spot not in naming.names]
        nodes = [(owner, spot.node) for owner, spot in hidden if spot.node]
        for owner, node in nodes + ([(ENVIRONMENT.owner, unit.frame.node)] if unit.frame.node else []):
            if "internal" not in node.notes:
                defaults = defaults_of(node, {}, rules, watched_only=node.frame.outer is not None)
                node.notes["internal"] = [each for each in defaults if each.unit is unit or not each.rendered.computed]
            for each in node.notes["internal"]:
                if (each.unit, each.offset) not in public:
                    findings.add(Identity(owner, (), "."), each, public=each.in_environment)
        for owner, spot in hidden:
            is_object = not spot.node and type(spot.value) is not Instance
            for each in constants_at(spot, owner, False, rules) if is_object else ():
                if rules.topic_of(each.option or ""):
                    findings.add(Identity(owner, (), "."), each, public=False)
    return tuple(
        Passing(callee, option, value, findings.lines.of(unit, offset))
        for unit, _, passings in found
        for callee, option, value, offset in passings
    )
