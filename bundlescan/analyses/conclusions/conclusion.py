"""A finding before it has a name and a line."""

from typing import Any, NamedTuple

from bundlescan.analyses.flow.graph import Path
from bundlescan.analyses.rendering import Rendered
from bundlescan.model.facts import Kind
from bundlescan.modules.units import Unit


class Conclusion(NamedTuple):
    kind: Kind
    option: str | None
    rendered: Rendered
    unit: Unit
    offset: int
    details: dict[str, Any]
    """The other fields of a Finding."""
    in_environment: bool = False
    definition: tuple[Unit, int] | None = None


def via(path: Path) -> tuple[str, ...]:
    """The named functions on the way, outermost first."""
    names = [edge.callee.frame.function.name for edge in reversed(path) if edge.kind != "closure"]
    return tuple(dict.fromkeys(filter(None, names)))
