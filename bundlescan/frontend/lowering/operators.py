"""Lowers operators, so that every compiler's spelling of a test or a fallback becomes one term."""

import re

from tree_sitter import Node

from bundlescan.frontend.grammar import BINARY, Field, branches, field, kinds, parts, unwrapped
from bundlescan.frontend.lowering.branching import branch, candidate
from bundlescan.frontend.lowering.comparisons import operate
from bundlescan.frontend.lowering.state import Handler, Lowering
from bundlescan.frontend.lowering.targets import delete
from bundlescan.ir.terms import (
    ARGUMENTS,
    UNDEFINED,
    UNKNOWN_TERM,
    BinaryTerm,
    CallTerm,
    ChoiceTerm,
    GlobalTerm,
    MemberTerm,
    Slot,
    Term,
    UnaryKind,
    UnaryTerm,
    held,
    is_constant,
    negate,
)

SEQUENCE = kinds("sequence_expression")
LOGICAL = ("&&", "||", "??")
CREATED = re.compile(rb"([\w$]+)[\w$.]*\s*\|\|\s*\([\w$.=\s]+\{\}\)")
AND = re.compile(rb"\s*(&&|\|\|)")
BOOLEAN = GlobalTerm("Boolean")


def operand_of(kind: UnaryKind, term: Term) -> Term:
    """What a term of that kind applies to. Unknown for any other term."""
    term = held(term)
    return term.operand if type(term) is UnaryTerm and term.kind == kind else UNKNOWN_TERM


def ternary(state: Lowering, node: Node) -> Term:
    condition, consequence, alternative = branches(node)
    acts, first_act = state.function.acts, len(state.function.acts)
    test = truth(state, condition)
    then, otherwise = branch(state, test, condition, Lowering.lower, consequence, alternative, node)
    check, absent, present = held(test), then, otherwise
    if type(check) is UnaryTerm and check.kind == "not":
        check, absent, present = held(check.operand), otherwise, then
    if absent is UNDEFINED and type(check) is UnaryTerm and check.kind == "nullish" and _reads(present, check.operand):
        acts[first_act:] = [act for act in acts[first_act:] if act.kind != "test"]
        for act in acts[first_act:]:
            if act.guard and act.guard.earlier is state.guard:
                act.guard = state.guard
        return present  # a lowered `a?.b`
    return candidate(state, ChoiceTerm(test, then, otherwise), node)


def _reads(term: Term, subject: Term) -> bool:
    while term != subject:
        if type(term) is Slot:
            term = term.term
        elif type(term) is MemberTerm:
            term = term.target
        elif type(term) is CallTerm:
            term = term.callee
        else:
            return False
    return True


def binary(state: Lowering, node: Node) -> Term:
    operator, left = field(node, Field.operator).type, field(node, Field.left)
    if operator not in LOGICAL:
        one, other = state.lower(left), state.lower(field(node, Field.right))
        if (one is False or other is False) and not is_constant(option := one if other is False else other):
            # `option !== false` is on if absent.
            candidate(state, ChoiceTerm(UnaryTerm("undefined", option), True, option), node)
        return _is_passed(state, node, operator, one, other) or operate(state, operator, one, other)
    if state.function is state.module and (created := CREATED.fullmatch(state.bytes_of(node))):
        state.variable(created[1])  # `Level || (Level = {})` tests the value so far.
    test = truth(state, left) if operator == "&&" else state.shared(state.lower(left))
    term = logical(state, operator, test, Lowering.lower, node)
    if operator != "??" and type(term) is ChoiceTerm:
        is_converted = state.source.startswith(b"!!", node.start_byte - state.start)
        if operator == "&&" and (is_converted or _asks_for(test, term.then)):
            # A minifier's `x != null ? x : false` and `options ? options.flag : false`.
            return candidate(state, ChoiceTerm(test, term.then, False), node)
        if operator == "||" and _asks_for(test, term.otherwise):  # its `x == null ? true : x`
            return candidate(state, ChoiceTerm(test, True, term.otherwise), node)
        if is_converted:  # its `stale ? true : other`, which is no fallback
            return term
    return term if operator == "&&" else candidate(state, term, node)


def _is_passed(state: Lowering, node: Node, operator: str, count: Term, bound: Term) -> Term:
    """`arguments.length > 1` as a test of the second argument. None where a compiler tests that itself."""
    if type(count) is not MemberTerm or type(bound) is not float or operator not in ("<", "<=", ">", ">="):
        return None
    is_followed = AND.match(state.source, node.end_byte - state.start)
    if count.key != "length" or held(count.target) is not ARGUMENTS or is_followed:
        return None
    absent = UnaryTerm("undefined", MemberTerm(count.target, bound - (operator in ("<", ">="))))
    return absent if operator[0] == "<" else negate(absent)


def _asks_for(test: Term, value: Term) -> bool:
    """Whether a test only asks if a value is given, or is a boolean."""
    test, value = held(test), held(value)
    if type(test) is UnaryTerm and test.kind == "not":
        test = held(test.operand)
    if type(test) is BinaryTerm and test.right == "boolean":
        subject = operand_of("typeof", test.left)
    elif type(test) is UnaryTerm and test.kind in ("nullish", "undefined"):
        subject = test.operand
    else:
        return False
    if type(value) is CallTerm and value.callee == BOOLEAN and value.arguments:
        value = held(value.arguments[0])
    return subject is not UNKNOWN_TERM and held(subject) == value


def truth(state: Lowering, node: Node) -> Term:
    """Lowers an expression of which only the truth counts, so its `||` supplies no default."""
    node = unwrapped(node)
    if node.kind_id in SEQUENCE:
        *effects, last = parts(node)
        for effect in effects:
            state.discard(effect)
        return truth(state, last)
    if node.kind_id in BINARY and (operator := field(node, Field.operator).type) in ("&&", "||"):
        first = truth(state, field(node, Field.left))
        term = logical(state, operator, first, truth, node)
        if operator == "||" and type(term) is ChoiceTerm and _asks_for(first, term.otherwise):
            term = candidate(state, ChoiceTerm(first, True, term.otherwise), node)
        return state.shared(term)
    term = state.lower(node)
    return term.arguments[0] if type(term) is CallTerm and term.callee is BOOLEAN else state.shared(term)


def logical(state: Lowering, operator: str, left: Term, lower: Handler, node: Node) -> Term:
    """Lowers the right side of a `&&`, `||` or `??`, whose left side is `left`."""
    goes_on = left if operator == "&&" else negate(left) if operator == "||" else UnaryTerm("nullish", left)
    right, _ = branch(state, goes_on, field(node, Field.left), lower, field(node, Field.right), None, node)
    if operator == "??":
        return ChoiceTerm(goes_on, right, left)
    if operator == "||":
        return _nullish_test(held(left), held(right)) or ChoiceTerm(left, left, right)
    if lower is truth and _is_guarded_call(left, right):
        return right
    absent = _nullish_test(held(operand_of("not", left)), held(operand_of("not", right)))
    return UnaryTerm("not", absent) if absent else ChoiceTerm(left, right, left)


def _is_guarded_call(guard: Term, call: Term) -> bool:
    """A minifier's `name != null && name.trim()`, where only the truth of `name?.trim()` counts."""
    if type(held(call)) is not CallTerm:
        return False
    subject = operand_of("nullish", operand_of("not", guard))
    return subject is not UNKNOWN_TERM and _reads(call, subject)


def _nullish_test(left: Term, right: Term) -> UnaryTerm | None:
    """`x === null || x === undefined` as one test."""
    null, undefined = (left, right) if type(left) is BinaryTerm else (right, left)
    if type(null) is not BinaryTerm or null.operator != "===" or null.right is not None:
        return None
    if type(undefined) is not UnaryTerm or undefined.kind != "undefined":
        return None
    subject = undefined.operand
    # In `(_a = x) === null || _a === void 0`, the variable has a slot of its own.
    is_same = subject == null.left or (type(subject) is Slot and subject.term == null.left)
    return UnaryTerm("nullish", null.left) if is_same else None


def unary(state: Lowering, node: Node) -> Term:
    operator, argument = field(node, Field.operator).type, field(node, Field.argument)
    if operator == "delete":
        delete(state, argument)
        return True
    value = truth(state, argument) if operator == "!" else state.lower(argument)
    match operator:
        case "!":
            inner = held(value)
            if argument.type == "unary_expression" and type(inner) is UnaryTerm and inner.kind == "not":
                return CallTerm(BOOLEAN, (inner.operand,))  # Minifiers write `Boolean(x)` as `!!x`.
            return not value if type(value) is float and value in (0, 1) else UnaryTerm("not", value)
        case "void":
            return UNDEFINED
        case "typeof":
            return UnaryTerm("typeof", value)
        case "-":
            return -value if type(value) is float else BinaryTerm("-", 0.0, value)
        case "+":
            return CallTerm(GlobalTerm("Number"), (value,))
        case "~":
            return BinaryTerm("^", value, -1.0)
    return UNKNOWN_TERM


HANDLERS: dict[str, Handler] = {"unary_expression": unary}
"""A binary or ternary expression may be a compiled `super()`, so `calls` looks at those first."""
