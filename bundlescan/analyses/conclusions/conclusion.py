"""A finding before it has a name and a line."""

from msgspec import Struct

from bundlescan.analyses.flow.graph import Route
from bundlescan.analyses.rendering import Rendered
from bundlescan.model.facts import Kind, Loop, Rival
from bundlescan.modules.module import Unit


class Conclusion(Struct, frozen=True):
    """The fields that it shares with a Finding mean the same."""

    kind: Kind
    option: str | None
    rendered: Rendered
    unit: Unit
    offset: int
    rule: str = ""
    position: int | None = None
    needs: tuple[str, ...] = ()
    via: tuple[str, ...] = ()
    inherits: str | None = None
    replaces_falsy: bool = False
    loop: Loop | None = None
    is_traced: bool = True
    in_environment: bool = False
    definition: tuple[Unit, int] | None = None
    rivals: tuple[Rival, ...] = ()


def via(route: Route) -> tuple[str, ...]:
    """The named functions on the way, outermost first."""
    names = [edge.callee.frame.function.name for edge in reversed(route) if edge.kind != "closure"]
    return tuple(dict.fromkeys(filter(None, names)))
