"""The facts and entry points of what callers can reach."""

from collections.abc import Iterator, Sequence
from typing import Any

from bundlescan.analyses.conclusions import Conclusion, defaults_of, handoffs_of, loops_of
from bundlescan.analyses.constants import constants_of
from bundlescan.analyses.findings import Findings
from bundlescan.analyses.flow.graph import Node
from bundlescan.analyses.flow.reading import keys_read
from bundlescan.analyses.naming import Identity, Naming
from bundlescan.analyses.surface import Spot
from bundlescan.analyses.writing import Names
from bundlescan.evaluate.functions import Closure, Instance
from bundlescan.model.facts import EntryPoint
from bundlescan.rulebook import Rulebook


def report_public(naming: Naming, rules: Rulebook, findings: Findings) -> tuple[EntryPoint, ...]:
    identities = naming.identities()
    entry_points: dict[tuple[str, str], EntryPoint] = {}
    for spot, identity in identities.items():
        if node := spot.node:
            for conclusion in _conclusions(node, naming.functions, rules):
                findings.add(identity, conclusion)
            if identity[::2] not in entry_points:
                if "entry" not in node.notes:
                    node.notes["entry"] = " ".join(sorted(keys_read(node))), handoffs_of(node)
                entry_points[identity[::2]] = EntryPoint(*identity, *node.notes["entry"])
    for identity, constant in _constants(naming, identities, rules):
        findings.add(identity, constant)
    for spot, name in naming.modules:
        identity = identities.get(spot) or Identity(name.text, ("default",), name.subpath)
        entry_points.setdefault(identity[::2], EntryPoint(*identity))
    return tuple(entry_points.values())


def _conclusions(node: Node, names: Names, rules: Rulebook) -> list[Conclusion]:
    """Kept with the node, unless a function's public name is part of a value: a re-export can change that."""
    known = node.notes.get("public")
    if known is None or (known[1] and any(names.get(closure) != listed for closure, listed in known[1].items())):
        asked = _Asked(names)
        known = node.notes["public"] = [*defaults_of(node, asked, rules), *loops_of(node)], asked.answers
    return known[0]


class _Asked(dict[Closure, Sequence[str]]):
    """Public names, with a record of those that were asked for."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self.answers: dict[Closure, Sequence[str] | None] = {}

    def get(self, closure: Closure, default: Any = None) -> Any:
        self.answers[closure] = self._names.get(closure)
        return self.answers[closure] or default


def constants_at(spot: Spot, name: str, is_module: bool, rules: Rulebook) -> list[Conclusion]:
    if (name, is_module) not in spot.notes:
        spot.notes[name, is_module] = [*constants_of(spot, name, is_module, rules)]
    return spot.notes[name, is_module]  # type: ignore[no-any-return]


def _constants(
    naming: Naming, identities: dict[Spot, Identity], rules: Rulebook
) -> Iterator[tuple[Identity, Conclusion]]:
    """`DEFAULT_TIMEOUT` and `Client.DEFAULT_TIMEOUT` are names of their own, where `defaults.timeout` is an option."""
    for spot, identity in identities.items():
        if naming.names[spot][0].returns and type(spot.value) is not Instance:
            continue
        for constant in constants_at(spot, identity.owner, False, rules):
            if constant.option and constant.option.isupper():
                owner, *aliases = (f"{name}.{constant.option}" for name in (identity.owner, *identity.aliases))
                yield Identity(owner, tuple(aliases), identity.subpath), constant._replace(option=None)
            else:
                yield identity, constant
    for spot, name in naming.modules:
        for constant in constants_at(spot, name.text, True, rules) if spot not in identities else ():
            key = constant.option or ""
            if key[:1].islower() and rules.topic_of(key):
                yield Identity(name.text, ("default",), name.subpath), constant
            else:
                yield Identity(key, (), name.subpath), constant._replace(option=None)
