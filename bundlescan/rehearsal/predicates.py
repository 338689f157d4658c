"""What is kept of a rehearsed loop, with the tests in the source that decide whether it goes on."""

from collections.abc import Callable
from typing import NamedTuple

from bundlescan.ir.script import BinaryExpression, Fixed, ForEach, If, Repeat, Span
from bundlescan.model.facts import Loop
from bundlescan.modules.module import Unit
from bundlescan.rehearsal.caps import Found
from bundlescan.rehearsal.interpreter import Performance
from bundlescan.rehearsal.values import CodePlace
from bundlescan.rehearsal.verdicts import History, loop_of, repeated_rounds, stops_of


class Condition(NamedTuple):
    unit: Unit
    span: Span
    goes_on_if: bool


class Played(NamedTuple):
    option: str | None
    loop: Loop
    tests: list[tuple[bytes, bool]]
    """The source of each, and the result with which the loop goes on."""
    place: CodePlace
    via: tuple[str, ...]
    history: History
    is_given_up: bool
    seems_endless: bool

    def moved(self, move: Callable[[CodePlace], CodePlace]) -> Played:
        history = History(self.history.value, self.history.place and move(self.history.place))
        return self._replace(place=move(self.place), history=history)


def played(found: Found) -> Played:
    run = found.run
    conditions, place = _conditions_of(run)
    tests = [(each.unit.text[each.span.start : each.span.end], each.goes_on_if) for each in conditions]
    via = run.progress.rounds[-1].via
    return Played(found.option, found.loop, tests, place, via, found.history, run.is_given_up, found.seems_endless)


def _conditions_of(run: Performance) -> tuple[list[Condition], CodePlace]:
    """The loop's own test, and the test of its cap where that stands elsewhere. With them, where the loop is."""
    found, loop = [], loop_of(run)
    if loop and isinstance(code := loop.code, Repeat | ForEach):
        place = CodePlace(loop.unit, code.span.start)
        if isinstance(code, ForEach) or not (
            code.test is None or isinstance(getattr(code.test, "operand", code.test), Fixed)
        ):
            found.append(Condition(loop.unit, code.span, True))
    else:
        call = (repeated_rounds(run) or run.progress.rounds)[-1].site
        place = CodePlace(call.unit, getattr(call.code, "offset", 0))
    for stop in stops_of(run)[:1]:
        test = next((each for each in stop.within if isinstance(each.code, If | Repeat)), None)
        if test and isinstance(test.code, If | Repeat) and not any(each.span is test.code.span for each in found):
            goes_on_if = isinstance(test.code, Repeat) or run.notes.results.get(test.code) is True
            found.append(Condition(test.unit, test.code.span, goes_on_if))
        elif not found and type(stop.site) is BinaryExpression and (unit := run.notes.units.get(stop.site)):
            found.append(Condition(unit, stop.site.span, not stop.holds))
    return found, CodePlace(found[0].unit, found[0].span.start) if found else place
