"""The facts and entry points of what callers can reach."""

from collections.abc import Container, Iterator

from msgspec.structs import replace

from bundlescan.analyses.conclusions import Conclusion, defaults_of, handoffs_of
from bundlescan.analyses.constants import constants_of
from bundlescan.analyses.findings import Findings
from bundlescan.analyses.flow.graph import Node
from bundlescan.analyses.flow.reading import keys_read
from bundlescan.analyses.memory import remembered
from bundlescan.analyses.naming import Identity, Naming
from bundlescan.analyses.spots import Spot
from bundlescan.analyses.writing import Names, WithNames
from bundlescan.evaluate.budget import Budget
from bundlescan.evaluate.functions import Instance
from bundlescan.model.facts import EntryPoint
from bundlescan.rulebook import Rulebook


def report_public(
    naming: Naming, rules: Rulebook, findings: Findings, internal: Container[str], loops: dict[Spot, list[Conclusion]]
) -> tuple[EntryPoint, ...]:
    """The facts of the `internal` subpaths are not public."""
    identities = naming.identities()
    entry_points: dict[tuple[str, str], EntryPoint] = {}
    for spot, identity in identities.items():
        if node := spot.node:
            for conclusion in (*_conclusions(node, naming.functions.get, rules), *loops.get(spot, ())):
                findings.add(identity, conclusion, identity.subpath not in internal)
            if identity[::2] not in entry_points:
                entry_points[identity[::2]] = EntryPoint(*identity, *_options_of(node))
    for identity, constant in _constants(naming, identities, rules):
        findings.add(identity, constant, identity.subpath not in internal)
    for spot, name in naming.modules:
        identity = identities.get(spot) or Identity(name.text, ("default",), name.subpath)
        entry_points.setdefault(identity[::2], EntryPoint(*identity))
    return tuple(entry_points.values())


@remembered
def _options_of(node: Node) -> tuple[str, tuple[tuple[str, str], ...], int]:
    return " ".join(sorted(keys_read(node))), handoffs_of(node), len(node.frame.function.parameters)


@remembered
def _concluded(node: Node) -> WithNames[list[Conclusion]]:
    return WithNames()


def _conclusions(node: Node, names: Names, rules: Rulebook) -> list[Conclusion]:
    return _concluded(node).get(names, lambda names: defaults_of(node, names, rules))


@remembered
def _constants_by_name(spot: Spot) -> dict[tuple[str, bool], list[Conclusion]]:
    return {}


def constants_at(spot: Spot, name: str, is_module: bool, rules: Rulebook, budget: Budget) -> list[Conclusion]:
    known = _constants_by_name(spot)
    if (name, is_module) not in known:
        known[name, is_module] = [*constants_of(spot, name, is_module, rules, budget)]
    return known[name, is_module]


def _constants(
    naming: Naming, identities: dict[Spot, Identity], rules: Rulebook
) -> Iterator[tuple[Identity, Conclusion]]:
    """`DEFAULT_TIMEOUT` and `Client.DEFAULT_TIMEOUT` are names of their own, where `defaults.timeout` is an option."""
    for spot, identity in identities.items():
        if naming.names[spot][0].returns and type(spot.value) is not Instance and not spot.node:
            continue
        for constant in constants_at(spot, identity.owner, False, rules, naming.budget):
            if constant.option and constant.option.isupper():
                owner, *aliases = (f"{name}.{constant.option}" for name in (identity.owner, *identity.aliases))
                yield Identity(owner, tuple(aliases), identity.subpath), replace(constant, option=None)
            else:
                yield identity, constant
    for spot, name in naming.modules:
        for constant in constants_at(spot, name.text, True, rules, naming.budget) if spot not in identities else ():
            key = constant.option or ""
            if key[:1].islower() and rules.topic_of(key):
                yield Identity(name.text, ("default",), name.subpath), constant
            else:
                yield Identity(key, (), name.subpath), replace(constant, option=None)
