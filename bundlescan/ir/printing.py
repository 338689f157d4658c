"""Writes a lowered function as text, in a notation close to JavaScript. `%7` is a slot."""

import json
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import astuple

from bundlescan.ir import terms as ir
from bundlescan.ir.functions import Function, Guard, guards
from bundlescan.ir.terms import RECEIVER, Entry, Expression, Slot, Term, is_constant
from bundlescan.ir.walking import subterms


def term_text(term: Term | Entry) -> str:
    """A term with no notation of its own is written as its kind and its fields, as in `each(%3)`."""
    if isinstance(term, Slot):
        return f"%{term.index}"
    if not isinstance(term, Expression | Entry):
        return _constant(term)
    match term:
        case Entry(key, value):
            return f"{key if _is_name(key) else f'[{term_text(key)}]'}: {term_text(value)}"
        case ir.GlobalTerm(name) | ir.RegexTerm(name):
            return name
        case ir.MemberTerm(target, key):
            return f"{_operand(target)}.{key}" if _is_name(key) else f"{_operand(target)}[{term_text(key)}]"
        case ir.CallTerm(callee, arguments):
            return f"{_operand(callee)}({_listed(arguments)})"
        case ir.NewTerm(callee, arguments):
            return f"new {_operand(callee)}({_listed(arguments)})"
        case ir.ChoiceTerm(test, then, otherwise):
            return f"{_operand(test)} ? {_operand(then)} : {term_text(otherwise)}"
        case ir.UnaryTerm(kind, operand):
            return f"{'is_' * (kind in ('nullish', 'undefined'))}{kind}({term_text(operand)})"
        case ir.BinaryTerm(operator, left, right):
            return f"{_operand(left)} {operator} {_operand(right)}"
        case ir.SpreadTerm(source):
            return f"...{_operand(source)}"
        case ir.ObjectTerm(entries):
            return f"{{{_listed(entries)}}}"
        case ir.ArrayTerm(items):
            return f"[{_listed(items)}]"
    fields = [f"[{_listed(each)}]" if type(each) is tuple else term_text(each) for each in astuple(term)]
    return type(term).__name__.removesuffix("Term").lower() + (f"({', '.join(fields)})" if fields else "")


def _constant(value: ir.Constant) -> str:
    if value is ir.UNDEFINED:
        return "undefined"
    return json.dumps(int(value) if type(value) is float and value.is_integer() else value, ensure_ascii=False)


def _is_name(key: Term) -> bool:
    return type(key) is str and key.lstrip("#").replace("$", "_").isidentifier()


def _operand(term: Term) -> str:
    return f"({term_text(term)})" if isinstance(term, ir.ChoiceTerm | ir.BinaryTerm) else term_text(term)


def _listed(terms: Iterable[Term | Entry]) -> str:
    return ", ".join(map(term_text, terms))


def function_lines(function: Function, line_of: Callable[[int], int]) -> Iterator[str]:
    """Its slots, then what it does in order. `line_of` gives the line of an offset in its statement."""
    acts = [act for act in function.acts if act.kind != "test"]
    ways = [*(act.guard for act in acts), *(loop.guard for loop in function.loops)]
    tests = [guard.test for way in ways for guard in guards(way)]
    tests += [loop.test.test for loop in function.loops if loop.test]
    results = [function.result, *function.mutated.values()]
    own = [*(act.term for act in acts), *(each.term for each in function.candidates), *tests, *results]
    for slot in _slots_under(own, function.first_slot):
        yield f"{term_text(slot)} = {term_text(slot.term)}"
    for act in acts:
        subject = f"{act.name} = " if act.name and act.kind in ("assign", "write") else ""
        yield f"line {line_of(act.offset)}: {act.kind} {subject}{term_text(act.term)}{_condition(act.guard)}"
    for loop in function.loops:
        test = term_text(loop.test.test) if loop.test else "true"
        yield f"line {line_of(loop.start)}: loop while {test}{_condition(loop.guard)}"
    for position, term in function.mutated.items():
        yield f"leaves {'this' if position == RECEIVER else f'argument {position}'} as {term_text(term)}"
    yield f"gives {term_text(function.result)}"


def _condition(guard: Guard | None) -> str:
    """Only the tests that are written around it. Those that follow from an earlier exit would repeat on each line."""
    tests = [_operand(each.test) for each in guards(guard) if each.written]
    return f" if {' and '.join(reversed(tests))}" if tests else ""


def _slots_under(terms: Iterable[Term], first: int) -> list[Slot]:
    """In order. A slot of an enclosing function is left to that function."""
    found: set[Slot] = set()
    waiting = [term for term in terms if not is_constant(term)]
    while waiting:
        term = waiting.pop()
        if isinstance(term, Expression):
            waiting += subterms(term)
        elif term not in found and term.index >= first:
            found.add(term)
            waiting += [] if is_constant(term.term) else [term.term]
    return sorted(found, key=lambda slot: slot.index)
