"""Shows how one function was read: its lowered form, and what became of each place that may hold a default."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from bundlescan.analyses.analyzer import Analyzer, Linked
from bundlescan.analyses.conclusions import defaults_of
from bundlescan.analyses.findings import Lines
from bundlescan.analyses.flow.dismissals import Heard, listening
from bundlescan.analyses.flow.fallbacks import sites_of
from bundlescan.analyses.flow.graph import Node
from bundlescan.analyses.flow.site import Site
from bundlescan.analyses.writing import option_name
from bundlescan.errors import UsageError
from bundlescan.evaluate.frames import Frame
from bundlescan.frontend.patterns import unnumbered
from bundlescan.ir.printing import function_lines
from bundlescan.model.facts import Location
from bundlescan.model.readings import FunctionReading, SiteOutcome
from bundlescan.model.release import Release
from bundlescan.rulebook import Rulebook

MOST_FUNCTIONS = 5
NO_OPTION = "neither arm is an option whose absence the test asks about"
NO_OVERRIDE = "nothing that a caller gives is laid over a known key"


def readings_of(release: Release, name: str, rules: Rulebook) -> list[FunctionReading]:
    """`name` is what a caller types, or else the name under which a function is declared."""
    found: list[FunctionReading] = []
    known: list[str] = []

    def read(linked: Linked) -> None:
        known.extend(each.text for names in linked.naming.names.values() for each in names)
        found.extend(_reading(node, label, is_public, linked, rules) for node, label, is_public in _named(name, linked))

    analyzer = Analyzer(rules)
    analyzer.on_linked = read
    analyzer.analyze(release)
    if not found:
        near = "".join(f": did you mean {each}?" for each in get_close_matches(name, known, n=1))
        raise UsageError(f"{release.name}@{release.version} has no function {name}{near}")
    return found


def _named(name: str, linked: Linked) -> list[tuple[Node, str, bool]]:
    """A fact's id or an option's name stands for its owner."""
    steps = name.rpartition(":")[2].split(".")
    for owner in (".".join(steps[:count]) for count in range(len(steps), 0, -1)):
        public = {
            spot.node: None
            for spot, names in linked.naming.names.items()
            if spot.node and any(each.text == owner for each in names)
        }
        if nodes := [*public] or _declared(owner, linked):
            once = {id(node.frame.function): node for node in reversed(nodes)}
            return [(node, owner, bool(public)) for node in reversed(once.values())][:MOST_FUNCTIONS]
    return []


def _declared(name: str, linked: Linked) -> list[Node]:
    """Those that an export leads to, or else one at the top of a module that nothing calls."""
    if reached := [node for node in linked.nodes if node.frame.function.name == name]:
        return sorted(reached, key=lambda node: node.kind is None)
    spots = linked.spots
    modules = (module for module in linked.program.modules.values() if name in module.writers)
    nodes = [spot.node for module in modules for spot in spots.of(spots.linker.binding(module, name, None))]
    spots.explorer.explore()
    return [*filter(None, nodes)]


def _reading(node: Node, name: str, is_public: bool, linked: Linked, rules: Rulebook) -> FunctionReading:
    frame, lines = node.frame, linked.lines
    with listening() as heard:
        own = sites_of(linked.spots.explorer.function(frame), rules)
        node.defaults = node.defaults or {(site.option, site): () for site in own}
        outcomes = [*_of_defaults(node, name, heard, linked, rules)]
    outcomes += _of_candidates(frame, own, heard, lines)
    outcomes += _of_callees(node, lines)
    return FunctionReading(
        name,
        is_public,
        lines.of(frame.unit, frame.function.offset),
        tuple(frame.function.parameters),
        tuple(function_lines(frame.function, lambda offset: lines.of(frame.unit, offset).line)),
        tuple(
            sorted(set(outcomes), key=lambda each: (not each.is_fact, _order(each.location), each.option, each.text))
        ),
    )


def _order(location: Location) -> tuple[str, int, int]:
    return location.file, location.line, location.column


def _of_defaults(node: Node, name: str, heard: Heard, linked: Linked, rules: Rulebook) -> Iterator[SiteOutcome]:
    """The sites, in it or in what it calls, that one of its own options reaches."""
    facts = defaults_of(node, linked.naming.functions.get, rules)
    for option, site in node.defaults:
        label, place = option_name(option), linked.lines.of(site.frame.unit, site.offset)
        related = [each for each in facts if f"{each.option}.".startswith(f"{label}.") or len(option.path) == 1]
        made = [each for each in related if (each.unit, each.offset) == (site.frame.unit, site.offset)]
        for each in made:
            way = f", through {' > '.join(each.via)}" if each.via else ""
            owner = "process.env" if each.in_environment else name
            yield SiteOutcome(
                place, site.rule, each.option or "", f"{owner}.{each.option} = {each.rendered.value}{way}", True
            )
        if made:
            continue
        winner = next((each for each in facts if each.option == label), None)
        if site.dependency:
            reason = f"it is handed to {site.dependency}, whose defaults are not read"
        elif dismissal := heard.get((site.frame, site.offset, option)):
            reason = dismissal.value
        elif winner:
            there = linked.lines.of(winner.unit, winner.offset)
            reason = f"the fallback at {there.file}:{there.line} is likelier to be the one that counts"
        else:
            reason = "its keys have defaults of their own"
        yield SiteOutcome(place, site.rule, label, reason)


def _of_candidates(frame: Frame, sites: Sequence[Site], heard: Heard, lines: Lines) -> Iterator[SiteOutcome]:
    """The places that a pattern rule marked, and that came to no site."""
    offsets = {site.offset for site in sites}
    for candidate in frame.function.candidates:
        if candidate.offset not in offsets:
            said = {
                option: why for (at, offset, option), why in heard.items() if (at, offset) == (frame, candidate.offset)
            }
            usual = NO_OVERRIDE if candidate.rule == "merged-defaults" else NO_OPTION
            for option, why in said.items() or [(None, usual)]:
                label = option_name(option) if option else ""
                yield SiteOutcome(lines.of(frame.unit, candidate.offset), candidate.rule, label, str(why))


def _of_callees(node: Node, lines: Lines) -> Iterator[SiteOutcome]:
    """The defaults of the functions that it calls itself, which none of its options reaches."""
    reached = {site for _, site in node.defaults}
    for edge in node.edges:
        callee = unnumbered(edge.callee.frame.function.name) or "a function"
        for (option, site), path in edge.callee.defaults.items() if edge.kind == "call" else ():
            if not path and not site.dependency and site not in reached:
                line = lines.of(node.frame.unit, edge.offset).line
                reason = f"the call of {callee} on line {line} passes it no option that may be absent"
                yield SiteOutcome(lines.of(site.frame.unit, site.offset), site.rule, option_name(option), reason)
