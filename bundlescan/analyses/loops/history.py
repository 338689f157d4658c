"""Whether the next pass of a loop gets the messages of the passes before it, by where the data flows."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from bundlescan.analyses.loops.cycle import Cycle
from bundlescan.analyses.loops.passes import Event, tests_of
from bundlescan.evaluate.frames import Frame
from bundlescan.ir.terms import Body, Term, in_slot, is_a

MESSAGE_LIST = re.compile(r"messages|history|conversation|contents", re.IGNORECASE)
"""For fields, which flow through objects that terms do not follow."""


class Handling(NamedTuple):
    value: str
    frame: Frame
    offset: int
    rule: str = ""


def handling(cycle: Cycle) -> Handling | None:
    frame = cycle.node.frame
    calls = {slot for event in cycle.model_calls for slot in _slots_on_the_way(event, frame)}
    sent = _sources(frame.body, calls)
    lexical = {event.frame: None for event in cycle.events if event.frame.unit is frame.unit}
    start, end = cycle.loop[:2] if cycle.loop else (0, len(frame.unit.text))
    first = cycle.model_calls[0]
    appended = None
    for each in {frame: None, **lexical}:
        for old, value, guard, offset, rule in each.function.refills:
            if old not in sent or not start <= offset < end:
                continue
            sources = _sources(frame.body, [value], calls)
            is_optional = any(
                test.written and not any(map(test.is_same, first.tests + cycle.repeats[0]))
                for test in tests_of(each, guard, after=start)
            )
            if old in sources:
                appended = appended or Handling("appended", each, offset, rule)
            elif not is_optional and not calls.isdisjoint(sources) and _is_messages(frame.body, value):
                return Handling("replaced", each, offset, rule)
    return appended or _pushed(cycle, sent) or _passed_on(cycle) or _extended_nearby(frame, sent)


def _is_messages(body: Body, term: Term) -> bool:
    """Another field of an answer, such as a cursor or the id of a response, is meant to replace the one before."""
    term = in_slot(term, body.slots)
    return not is_a(term, "member") or term[2] == "output" or bool(MESSAGE_LIST.search(str(term[2])))


def _slots_on_the_way(event: Event, frame: Frame) -> Iterable[int]:
    """The calls, in the loop's own statement, that are the model call or lead to it."""
    if event.frame.unit is frame.unit and not event.path:
        return [event.detail]
    slots = [edge.slot for edge in event.path if edge.kind == "call" and edge.caller.frame.unit is frame.unit]
    return slots + [event.detail] * (event.frame.unit is frame.unit)


def _pushed(cycle: Cycle, sent: set[int]) -> Handling | None:
    unit, found = cycle.node.frame.unit, []
    for event in cycle.events:
        if event.kind == "count" and event.detail[1] is not None and event.position > cycle.model_calls[0].position:
            place = event.detail[0]
            if MESSAGE_LIST.search(place) if type(place) is str else place[0] is unit and place[1] in sent:
                found.append(event)
    if not found:
        return None
    event = min(found, key=lambda event: not MESSAGE_LIST.search(_line(event)))
    return Handling("appended", event.frame, event.position[-1])


def _line(event: Event) -> str:
    return str(event.frame.unit.text[event.position[-1] :][:80].partition(b"(")[0].decode(errors="replace"))


def _passed_on(cycle: Cycle) -> Handling | None:
    """A recursion appends when it hands on a list that starts with one that it was given."""
    for event in cycle.events:
        if event.kind == "repeat":
            body = event.frame.body
            for term in _terms(body, [event.detail.slot], set(), set()):
                head = term[1][0] if term[0] == "array" and len(term[1]) > 1 else None
                if is_a(head, "spread") and ("arguments",) in _terms(body, [head], set(), set()):
                    return Handling("appended", event.frame, event.position[-1] - 1)
    return None


def _extended_nearby(frame: Frame, sent: set[int]) -> Handling | None:
    """Where a pass writes to a stream, a closure that reads the stream may build the next list."""
    for function in frame.body.functions:
        for old, value, _, offset, rule in function.refills:
            items: tuple[Term, ...] = term[1] if is_a(term := in_slot(value, frame.body.slots), "array") else ()
            if old in sent and len(items) > 1 and is_a(head := in_slot(items[0], frame.body.slots), "spread"):
                earlier = in_slot(head[1], frame.body.slots)
                if any(is_a(earlier, kind) for kind in ("array", "varying", "grown")):  # a variable of the function
                    return Handling("appended", frame, offset, rule)
    return None


def _sources(body: Body, terms: Iterable[Term], opaque: Iterable[int] = ()) -> set[int]:
    """The slots that some terms are made from. It does not look into the `opaque` ones."""
    seen: set[int] = set()
    _terms(body, terms, seen, set(opaque))
    return seen


def _terms(body: Body, terms: Iterable[Term], seen: set[int], opaque: set[int]) -> list[Term]:
    found, waiting = [], [*terms]
    while waiting:
        term = waiting.pop()
        if type(term) is int and term not in seen:
            seen.add(term)
            waiting += [] if term in opaque else [body.slots[term]]
        elif type(term) is tuple and term:
            found.append(term)
            match term[0]:
                case "choice":
                    waiting += term[2:]
                case "function" if type(term[1]) is int and term[1] < len(body.functions):
                    waiting.append(body.functions[term[1]].result)
                case "after" | "counter" | "varying" | "grown":
                    waiting.append(term[1])
                case _:
                    waiting += term
    return found
