"""Rehearses the entry points that may run an agent loop, and keeps each result until code that it ran changes."""

from collections.abc import Iterator, Sequence
from functools import cache

from msgspec import Struct

from bundlescan.analyses.conclusions import Conclusion, loops_of
from bundlescan.analyses.conclusions.loops import is_plain, with_rehearsal
from bundlescan.analyses.findings import Findings
from bundlescan.analyses.flow.graph import Node
from bundlescan.analyses.loops.finding import cycles_of
from bundlescan.analyses.loops.screening import FAR, Screen, distances_of
from bundlescan.analyses.loops.unread import unread_loop
from bundlescan.analyses.memory import remembered
from bundlescan.analyses.naming import Name
from bundlescan.analyses.spots import Spot
from bundlescan.analyses.writing import option_name
from bundlescan.frontend.summaries import Summaries
from bundlescan.modules.module import Module, Unit
from bundlescan.rehearsal.casting import Offered
from bundlescan.rehearsal.interpreter import Interpreter
from bundlescan.rehearsal.trials import Found, loops_in
from bundlescan.rehearsal.vocabulary import Vocabulary

STEPS_PER_RELEASE, STEPS_BESIDE_A_LONG_LOOP = 400_000, 40_000
WASTE = 4
"""What a step counts for that leads to no loop."""
LONG_LOOP = 8_000
"""Bytes. A plain loop that is this long is not rehearsed: it changes in most releases, and takes a second to play."""


class Rehearsed(Struct):
    names: tuple[str, ...]
    found: list[Found]
    steps: int
    writers: dict[tuple[Module, str], list[Unit] | None]
    """Of each variable of a module that it read."""

    def holds_for(self, names: tuple[str, ...]) -> bool:
        return names == self.names and all(
            module.writers.get(name) == units for (module, name), units in self.writers.items()
        )


class _Known(Struct):
    read: list[Conclusion]
    """What reading the loop gives."""
    is_enough: bool
    rehearsed: Rehearsed | None = None
    conclusions: list[Conclusion] = []


@remembered
def _known(node: Node) -> _Known:
    read = loops_of(node)
    is_long = all(cycle.size > LONG_LOOP for cycle in cycles_of(node))
    return _Known(read, bool(read) and is_long and is_plain(node, read), conclusions=with_rehearsal(node, read, []))


class Rehearsals:
    def __init__(self, vocabulary: Vocabulary, summaries: Summaries) -> None:
        self._vocabulary, self._summaries = vocabulary, summaries
        self.screen = Screen(vocabulary)

    def loops(self, names: dict[Spot, list[Name]], entries: Sequence[Module]) -> dict[Spot, list[Conclusion]]:
        """The likeliest entry points go first, until the steps for the release are used up."""
        found, candidates = {}, [*_candidates(names)]
        has_long_loop = any(_known(node).is_enough for _, node in candidates)
        steps_left = STEPS_BESIDE_A_LONG_LOOP if has_long_loop else STEPS_PER_RELEASE
        classes = cache(lambda build: dict(_classes(names, build, entries[build])))
        for spot, node in sorted(candidates, key=lambda each: _rank(each[1], names[each[0]][0], self._vocabulary)):
            known, best = _known(node), names[spot][0]
            if known.is_enough or steps_left <= 0:
                found[spot] = known.conclusions if known.rehearsed is None else with_rehearsal(node, known.read, [])
                continue
            path = tuple(best.text.split("."))
            if known.rehearsed is None or not known.rehearsed.holds_for(path):
                known.rehearsed = self._rehearse(node, entries[best.build], path, classes(best.build))
                known.conclusions = with_rehearsal(node, known.read, known.rehearsed.found)
            found[spot] = known.conclusions
            steps_left -= known.rehearsed.steps * (1 if known.rehearsed.found else WASTE)
        return found

    def report_unread(self, findings: Findings) -> None:
        if unread := unread_loop(self.screen, self._vocabulary):
            findings.add(*unread, public=False)

    def _rehearse(self, node: Node, module: Module, names: tuple[str, ...], classes: dict[str, Offered]) -> Rehearsed:
        machine = Interpreter(self._vocabulary, self._summaries, module, names, classes)
        machine.known_caps = {each.option for each in _known(node).read}
        defaults = {option_name(option): site.value for option, site in node.defaults if type(site.value) is float}
        found = loops_in(machine, defaults)
        writers = {(module, name): module.writers.get(name) for module, name in machine.bindings.names}
        return Rehearsed(names, found, machine.steps_taken, writers)


def _candidates(names: dict[Spot, list[Name]]) -> Iterator[tuple[Spot, Node]]:
    for spot in names:
        if (node := spot.node) and (cycles_of(node) or distances_of(node).loop < FAR):
            yield spot, node


def _classes(names: dict[Spot, list[Name]], build: int, module: Module) -> Iterator[tuple[str, Offered]]:
    for spot, known in names.items():
        if spot.node and spot.node.kind:
            methods = frozenset(key for key, _ in spot.node.kind.methods if type(key) is str)
            yield from (
                (name.text, Offered(module, methods)) for name in known if (name.build, name.segments) == (build, 1)
            )


def _rank(node: Node, name: Name, vocabulary: Vocabulary) -> tuple[int, bool, int, Name]:
    """A function that gives a cap its default is as likely as one in which a loop was read."""
    distances = distances_of(node)
    has_default = not node.kind and any(vocabulary.is_cap(option_name(option)) for option, _ in node.defaults)
    return name.build, not (cycles_of(node) or has_default), distances.loop + min(distances.model, 8) // 2, name
