"""The form that a top-level statement is lowered to.

Local names are gone: each assignment fills a numbered slot, and a write to a field makes a new value of its object. A
term is plain data, so a summary is stored with one `marshal` call:

    "a", 1.0, True, None, ...         a constant; `...` is `undefined`
    7                                 the term in slot 7
    ("global", name)                  a module's binding once the module has run; "prior" is its value so far
    ("this",), ("arguments",)         of the function that owns the slot
    ("member", object, key)
    ("call", callee, arguments)       also "new"; an argument may be ("spread", term)
    ("super", parent, arguments, this)
    ("choice", test, then, otherwise) every `?:`, `??`, `||`, `&&`, default and `if` that assigns
    ("not", x), ("nullish", x), ("undefined", x), ("typeof", x), ("binary", operator, left, right)
    ("object", entries), ("array", items), ("regex", text)
    ("function", index), ("getter", function), ("class", constructor, parent, methods, statics), ("helper", role, term)
    ("with", object, key, value)      the object after `object[key] = value`
    ("without", object, keys)         the rest of a destructured object
    ("after", object, call, position) the object after a call that got it as an argument, or as RECEIVER
    ("left", call, term)              a term of the function that the module runs with that call
    ("slice", list, start), ("each", list), ("key", object)
    ("counter", start, stride, loop)  a variable that each pass of a loop steps
    ("varying", start, place)         a variable that a loop or a closure assigns
    ("grown", start, place)           a list that is pushed to
    ("field", place, term)            a field in a comparison, which other code may be counting up
    ("schema", value)                 a schema's field with a default
    ("shape", base, fields)           a schema for an object
"""

from typing import Any

from msgspec import Struct

Term = Any
UNDEFINED = ...
UNKNOWN: Term = ("unknown",)
CAUGHT: Term = ("caught",)
"""The test that leads into a `catch` block."""
SPREAD: Term = ("spread",)
"""The key of a spread entry in an object."""
RECEIVER = -1

Guard = tuple[Term, "Guard", bool, int, int] | None
"""What holds on the way to a point: (test, earlier guard, written, start, end).

A test is `written` when it encloses the point, rather than following from an earlier exit. Offsets, here and below,
are bytes from the start of the statement.
"""
Place = int | str
"""What is counted up: a local variable by its first slot, or a field by its name."""

Site = tuple[Term, Guard, int, str]
"""A choice that may supply a default: (choice, guard, offset, rule)."""
Call = tuple[int, Guard, int, str]
"""(slot, guard, end offset, role as the call rules give it)."""
Exit = tuple[Guard, int, int]
"""(guard, offset, depth of the outermost loop that it leaves); THROW and RETURN leave them all."""
THROW, RETURN = -2, -1
Step = tuple[Place, Term, Guard, int]
"""A count going up: (place, the list if it is a push, guard, offset)."""
Refill = tuple[int, Term, Guard, int, str]
"""A new list for a variable that outlives a pass of a loop: (the slot of its old value, list, guard, offset, rule)."""
Loop = tuple[int, int, int, Guard, tuple[Guard, ...], Guard, Term, str]
"""(start, end, depth, guard at its head, guards of the ways round, its test, that test after a pass, rule)."""


class Function(Struct, gc=False):
    name: str
    offset: int
    first_slot: int
    """Lower slots belong to the functions around it."""
    parameters: list[str]
    result: Term
    last_return: Term
    mutated: dict[int, Term]
    """The final value of each parameter, or RECEIVER, whose fields it writes."""
    keys: set[str]
    """The property names that it reads."""
    sites: list[Site]
    """Also holds the objects that merge others."""
    calls: list[Call]
    calls_back: list[int]
    """The slots of the calls of its own parameters."""
    closures: list[tuple[int, Guard]]
    exits: list[Exit]
    steps: list[Step]
    refills: list[Refill]
    loops: list[Loop]
    uses_this: bool = False


def new_function(name: str, offset: int, first_slot: int) -> Function:
    return Function(name, offset, first_slot, [], UNDEFINED, UNDEFINED, {}, set(), [], [], [], [], [], [], [], [])


class Body(Struct, gc=False):
    """A lowered top-level statement. Function 0 is the statement itself."""

    slots: list[Term]
    functions: list[Function]
    writes: dict[str, Term]
    """The value it leaves in each module binding. `module.exports` is the binding `exports`."""
    reassigned: set[str]
    """The fields of `this` that a function other than a constructor writes."""


def is_a(term: Term, kind: str) -> bool:
    return type(term) is tuple and term[0] == kind


def negate(test: Term) -> Term:
    return test[1] if type(test) is tuple and test[0] == "not" else ("not", test)


def in_slot(term: Term, slots: list[Term]) -> Term:
    """The term that a slot holds, through any number of slots."""
    while type(term) is int:
        term = slots[term]
    return term
