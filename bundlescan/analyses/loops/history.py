"""Reads from a loop's terms whether each pass adds to its messages, or puts a list from the reply in their place."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from bundlescan.analyses.loops.cycle import Cycle
from bundlescan.analyses.loops.passes import Event, tests_of
from bundlescan.analyses.memory import remembered
from bundlescan.evaluate.frames import Frame
from bundlescan.ir.functions import Body
from bundlescan.ir.terms import (
    ARGUMENTS,
    AfterTerm,
    ArrayTerm,
    ChoiceTerm,
    CounterTerm,
    Expression,
    FunctionTerm,
    GrownTerm,
    MemberTerm,
    Slot,
    SpreadTerm,
    Term,
    VaryingTerm,
    held,
)
from bundlescan.ir.walking import subterms

WINDOW = re.compile(rb"\.slice\(-(?!1\))")
"""The last so many items of a list, which may be that of the messages."""


class Handling(NamedTuple):
    value: str
    frame: Frame
    offset: int
    rule: str = ""


@remembered
def handling(cycle: Cycle) -> Handling | None:
    frame = cycle.node.frame
    if any(
        WINDOW.search(each.frame.unit.text, each.frame.function.offset, each.frame.function.end)
        for each in cycle.reaches
    ):
        return None
    calls = {slot for event in cycle.model_calls for slot in _slots_on_the_way(event, frame)}
    sent = _sources(frame.body, calls)
    lexical = {event.frame: None for event in cycle.events if event.frame.unit is frame.unit}
    start, end = (cycle.loop.start, cycle.loop.end) if cycle.loop else (0, len(frame.unit.text))
    first = cycle.model_calls[0]
    appended = None
    for each in {frame: None, **lexical}:
        for refill in each.function.refills:
            if refill.old not in sent or not start <= refill.offset < end:
                continue
            sources = _sources(frame.body, [refill.new], calls)
            is_optional = any(
                test.written and not any(map(test.is_same, first.tests + cycle.repeats[0]))
                for test in tests_of(each, refill.guard, after=start)
            )
            if refill.old in sources:
                appended = appended or Handling("appended", each, refill.offset, refill.rule)
            elif not is_optional and not calls.isdisjoint(sources) and _is_messages(cycle, refill.new):
                is_sent_itself = refill.old in _sources(frame.body, calls, _other_calls(frame.body, calls))
                return Handling("replaced", each, refill.offset, refill.rule) if is_sent_itself else None
    return appended or _pushed(cycle, sent) or _passed_on(cycle) or _extended_nearby(frame, sent)


def _is_messages(cycle: Cycle, term: Term) -> bool:
    """Another field of an answer, such as a cursor or the id of a response, is meant to replace the one before."""
    term = held(term)
    if type(term) is not MemberTerm:
        return True
    return type(term.key) is str and not cycle.rules.meanings_of(term.key).isdisjoint(("history", "reply-list"))


def _other_calls(body: Body, calls: set[Slot]) -> set[Slot]:
    return {call.slot for function in body.functions for call in function.calls} - calls


def _slots_on_the_way(event: Event, frame: Frame) -> Iterable[Slot]:
    """The calls, in the loop's own statement, that are the model call or lead to it."""
    slots = [edge.slot for edge in event.path if edge.kind == "call" and edge.caller.frame.unit is frame.unit]
    return filter(None, slots + [event.slot] * (event.frame.unit is frame.unit))


def _pushed(cycle: Cycle, sent: set[Slot]) -> Handling | None:
    unit, found = cycle.node.frame.unit, []
    for event in cycle.events:
        if event.is_push and event.position > cycle.model_calls[0].position and (place := event.variable):
            is_sent = _is_history(cycle, place) if isinstance(place, str) else place[0] is unit and place[1] in sent
            found += [event] if is_sent else []
    if not found:
        return None
    event = min(found, key=lambda event: not _is_history(cycle, _line(event)))
    return Handling("appended", event.frame, event.position[-1])


def _is_history(cycle: Cycle, name: str) -> bool:
    """For fields, which flow through objects that terms do not follow."""
    return "history" in cycle.rules.meanings_of(name)


def _line(event: Event) -> str:
    return event.frame.unit.text[event.position[-1] :][:80].partition(b"(")[0].decode(errors="replace")


def _passed_on(cycle: Cycle) -> Handling | None:
    """A recursion appends when it hands on a list that starts with one that it was given."""
    for event in cycle.events:
        body = event.frame.body
        for term in _terms(body, [event.edge.slot], set(), set()) if event.edge else ():
            head = term.items[0] if type(term) is ArrayTerm and len(term.items) > 1 else None
            if type(head) is SpreadTerm and ARGUMENTS in _terms(body, [head], set(), set()):
                return Handling("appended", event.frame, event.position[-1] - 1)
    return None


def _extended_nearby(frame: Frame, sent: set[Slot]) -> Handling | None:
    """Where a pass writes to a stream, a closure that reads the stream may build the next list."""
    for refill in (refill for function in frame.body.functions for refill in function.refills):
        items = term.items if type(term := held(refill.new)) is ArrayTerm else ()
        head = held(items[0]) if refill.old in sent and len(items) > 1 else None
        if type(head) is SpreadTerm and isinstance(held(head.source), ArrayTerm | VaryingTerm | GrownTerm):
            return Handling("appended", frame, refill.offset, refill.rule)  # It extends a variable of the function.
    return None


def _sources(body: Body, terms: Iterable[Term], opaque: Iterable[Slot] = ()) -> set[Slot]:
    """The slots that some terms are made from. It does not look into the `opaque` ones."""
    seen: set[Slot] = set()
    _terms(body, terms, seen, set(opaque))
    return seen


def _terms(body: Body, terms: Iterable[Term], seen: set[Slot], opaque: set[Slot]) -> list[Expression]:
    found, waiting = [], [*terms]
    while waiting:
        term = waiting.pop()
        if type(term) is Slot and term not in seen:
            seen.add(term)
            waiting += [] if term in opaque else [term.term]
        elif isinstance(term, Expression):
            found.append(term)
            match term:
                case ChoiceTerm(_, then, otherwise):
                    waiting += then, otherwise
                case FunctionTerm(index):
                    waiting.append(body.functions[index].result)
                case AfterTerm(start) | CounterTerm(start) | VaryingTerm(start) | GrownTerm(start):
                    waiting.append(start)
                case _:
                    waiting += subterms(term)
    return found
