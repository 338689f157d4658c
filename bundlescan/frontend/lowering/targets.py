"""Finds what the left side of an assignment names, and writes to it."""

import re
from collections.abc import Callable

from tree_sitter import Node

from bundlescan.frontend.grammar import (
    CALL,
    IDENTIFIER,
    MEMBER,
    Field,
    field,
    kinds,
    operands,
    optional,
    parts,
    unwrapped,
)
from bundlescan.frontend.lowering.branching import along, arm, candidate
from bundlescan.frontend.lowering.definitions import key_of
from bundlescan.frontend.lowering.state import Lowering, Path, Variable
from bundlescan.ir.terms import ChoiceTerm, DeleteTerm, MemberTerm, SliceTerm, Term, UnaryTerm, WithoutTerm, WithTerm

SUBSCRIPT = kinds("subscript_expression")
NAME = kinds("identifier", "this", "shorthand_property_identifier_pattern")
PATTERN = kinds("object_pattern", "array_pattern")
MODULE_EXPORTS = re.compile(rb"(module|freeModule)\.exports")
OWN_MODULE = re.compile(rb"""require\(["']\.[^"'()]*["']\)""")
VARIABLE = re.compile(rb"(?:module\.(?=exports))?([\w$]+)")

type Binder = Callable[[Node, Term], object]


def target_of(state: Lowering, node: Node) -> tuple[Variable, Path] | None:
    """The variable and the keys under it that an expression names."""
    kind = node.kind_id
    if kind in NAME:
        name = state.bytes_of(node)
        is_exports = name == b"this" and state.function is state.module and state.find(name) is None
        return state.variable(b"exports" if is_exports else name), ()
    if kind in MEMBER and MODULE_EXPORTS.fullmatch(state.bytes_of(node)) and state.find(b"module") is None:
        return state.variable(b"exports"), ()
    if state.machine_fields and (variable := state.machine_fields.get(state.bytes_of(node))):
        return variable, ()
    if kind in MEMBER or kind in SUBSCRIPT:
        outer = target_of(state, field(node, Field.object))
        key = key_of(state, field(node, Field.property if kind in MEMBER else Field.index))
        outer = outer and ((not outer[1] and outer[0].alias) or outer)
        return outer and (outer[0], (*outer[1], key))
    if node.type == "parenthesized_expression":
        *effects, last = operands(unwrapped(node))
        for effect in effects:
            state.lower(effect)
        return target_of(state, last)
    if state.function is state.module and OWN_MODULE.fullmatch(state.bytes_of(node)):
        return state.variable(state.bytes_of(node)), ()
    value = state.lower(node)
    if node.kind_id in CALL:
        return Variable(state.slot(value), state.function), ()  # as in `settings().timeout = 5`
    left = field(node, Field.left) if node.type == "assignment_expression" else None
    return target_of(state, left) if left and left.kind_id in IDENTIFIER else None


def write(state: Lowering, variable: Variable, path: Path, value: Term) -> None:
    if path and not state.constructing and type(path[0]) is str and variable is state.find(b"this"):
        state.reassigned.add(path[0])
    state.assign(variable, state.slot(_updated(variable.term, path, value)), path)


def written(state: Lowering, node: Node, variable: Variable, path: Path, value: Term) -> None:
    """A write that the code spells out at `node`."""
    write(state, variable, path, value)
    name = VARIABLE.match(state.source, node.start_byte - state.start)
    state.note("write" if path else "assign", variable.term, node, name[1].decode() if name else "", variable.first)


def _updated(term: Term, path: Path, value: Term) -> Term:
    return WithTerm(term, path[0], _updated(MemberTerm(term, path[0]), path[1:], value)) if path else value


def delete(state: Lowering, node: Node) -> None:
    target = target_of(state, node)
    if target and target[1]:
        variable, path = target
        without = DeleteTerm(along(variable.term, path[:-1]), path[-1])
        state.assign(variable, state.slot(_updated(variable.term, path[:-1], without)), path)
        state.note("write", variable.term, node, state.text_of(node))


def store(state: Lowering, node: Node, value: Term) -> None:
    if node.kind_id in PATTERN:
        bind(state, node, value, lambda part, inner: store(state, part, inner))
    elif target := target_of(state, node):
        written(state, node, *target, value)


def define(state: Lowering, node: Node, value: Term, keyword: str) -> Variable:
    """Declares a name with `var`, `let` or `const`."""
    name = state.bytes_of(node)
    variable = state.declare(name, value, hoisted=keyword == "var")
    state.note("assign", variable.term, node, name.decode(errors="replace"))
    if keyword != "const":
        state.mutables.append((name, variable))
    return variable


def define_all(state: Lowering, pattern: Node, value: Term, keyword: str) -> None:
    bind(state, pattern, value, lambda name, inner: define(state, name, inner, keyword))


def bind(state: Lowering, pattern: Node, value: Term, binder: Binder) -> None:
    """Takes a value apart as a pattern says, and hands each name to `binder`."""
    match pattern.type:
        case "assignment_pattern" | "object_assignment_pattern":
            value = state.shared(value)
            test = UnaryTerm("undefined", value)
            fallback = arm(state, test, pattern, Lowering.lower, field(pattern, Field.right)).result
            chosen = candidate(state, ChoiceTerm(test, fallback, value), pattern)
            bind(state, field(pattern, Field.left), chosen, binder)
        case "object_pattern":
            _bind_fields(state, pattern, state.shared(value), binder)
        case "array_pattern" | "formal_parameters":
            value, index = state.shared(value), 0.0
            for child in pattern.children:
                if child.type == ",":
                    index += 1
                elif child.type == "rest_pattern":
                    bind(state, parts(child)[0], SliceTerm(value, index), binder)
                elif child.is_named and not child.is_extra:
                    bind(state, child, MemberTerm(value, index), binder)
        case _:
            binder(pattern, value)


def _bind_fields(state: Lowering, pattern: Node, value: Term, binder: Binder) -> None:
    keys: list[str] = []
    for child in parts(pattern):
        if child.type == "rest_pattern":
            bind(state, parts(child)[0], WithoutTerm(value, tuple(keys)), binder)
            continue
        if child.type == "pair_pattern":
            key, inner = key_of(state, field(child, Field.key)), field(child, Field.value)
        else:
            key, inner = state.text_of(optional(child, Field.left) or child), child
        if type(key) is str:
            keys.append(key)
        bind(state, inner, MemberTerm(value, key), binder)
    state.function.keys.update(keys)
