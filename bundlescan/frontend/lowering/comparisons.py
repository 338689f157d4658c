"""Gives each comparison one spelling, and notes the fields in it that other code may be counting up."""

from bundlescan.frontend.lowering.state import Lowering
from bundlescan.frontend.patterns import unnumbered
from bundlescan.ir.terms import (
    UNDEFINED,
    AfterTerm,
    BinaryTerm,
    CallTerm,
    FieldTerm,
    GlobalTerm,
    MemberTerm,
    Slot,
    Term,
    UnaryTerm,
    held,
    is_constant,
    negate,
)


def operate(state: Lowering, operator: str, left: Term, right: Term) -> Term:
    """Leaves `===`, `==`, `<` and `<=` as the only comparisons, with a constant on the right of an equality."""
    match operator:
        case "!==" | "!=":
            return negate(operate(state, "=" + operator[1:], left, right))
        case ">=":
            return operate(state, "<=", right, left)
        case "<=":
            return BinaryTerm("<=", _counted(state, left), _counted(state, right))
        case ">":
            return operate(state, "<", right, left)
        case "<":
            if left == "u" and type(right) is UnaryTerm and right.kind == "typeof":
                return UnaryTerm("undefined", right.operand)
            if right == "u" and type(left) is UnaryTerm and left.kind == "typeof":
                return UnaryTerm("not", UnaryTerm("undefined", left.operand))
            return BinaryTerm("<", _counted(state, left), _counted(state, right))
        case "===" | "==":
            if is_constant(left):
                return _equality(state, operator, right, left)
            return _equality(state, operator, left, right)
    return BinaryTerm(operator, left, right)


def _equality(state: Lowering, operator: str, left: Term, right: Term) -> Term:
    if right is UNDEFINED or (right is None and operator == "=="):
        return UnaryTerm("undefined" if operator == "===" else "nullish", left)
    if type(left) is UnaryTerm and left.kind == "typeof":
        return UnaryTerm("undefined", left.operand) if right == "undefined" else BinaryTerm("===", left, right)
    if is_constant(right):
        return BinaryTerm(operator, left, right)
    return BinaryTerm(operator, _counted(state, left), _counted(state, right))


def _counted(state: Lowering, term: Term) -> Term:
    inner = held(term)
    if type(inner) is BinaryTerm and inner.operator in ("+", "-") and type(inner.right) is float:
        return BinaryTerm(inner.operator, _counted(state, inner.left), inner.right)
    if type(inner) is MemberTerm and inner.key == "length":
        inner = inner.target
    name = field_name(state, inner)
    return term if name is None else FieldTerm(name, term)


def field_name(state: Lowering, term: Term) -> str | None:
    """The name of the field that a term reads, be it a private one that a helper looks up."""
    term = held(term)
    if type(term) is MemberTerm:
        return term.key if type(term.key) is str else None
    if type(term) is CallTerm and len(term.arguments) > 1 and is_this(state, term.arguments[0]):
        key = term.arguments[1]
        return unnumbered(key.name) if type(key) is GlobalTerm else None
    return None


def is_this(state: Lowering, term: Term) -> bool:
    if type(term) is not Slot or (this := state.find(b"this")) is None:
        return False
    now = this.term
    while type(now) is Slot and now.index > term.index and type(now.term) is AfterTerm:
        now = now.term.before  # Each call that gets `this` makes a new value of it.
    return now is term
