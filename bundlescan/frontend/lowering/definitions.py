"""Lowers a function or a class where it is written. The bodies wait for `functions.finish`."""

import re

from tree_sitter import Node

from bundlescan.frontend.grammar import BINARY, Field, field, kinds, optional, parts
from bundlescan.frontend.lowering.state import Block, Handler, Lowering, Pending, Variable
from bundlescan.frontend.patterns import LONGEST_HELPER, unnumbered
from bundlescan.ir.functions import Definition, Function
from bundlescan.ir.terms import (
    UNDEFINED,
    UNKNOWN_TERM,
    CallTerm,
    ClassTerm,
    Entry,
    FunctionTerm,
    GetterTerm,
    HelperTerm,
    Term,
    held,
)

FUNCTION = kinds(
    "function_expression",
    "function_declaration",
    "generator_function",
    "generator_function_declaration",
    "arrow_function",
)
CLASS = kinds("class", "class_declaration")
PLAIN_KEY = kinds("property_identifier", "private_property_identifier")
MAY_RUN_A_FUNCTION = kinds("call_expression", "assignment_expression", "parenthesized_expression")
SHARED_HELPER = re.compile(rb"\(?this\s*&&\s*this\.(__\w+)")
"""tsc looks for a global of the helper's name first, and no minifier renames that."""
STATIC_FIELD = b"__initStatic"
"""Sucrase sets a static field in a method of this name, which it calls after the class."""
NO_REAL_NAME = ("", "exports", "default")


def key_of(state: Lowering, node: Node) -> Term:
    return state.text_of(node) if node.kind_id in PLAIN_KEY else state.lower(node)


def named(state: Lowering, node: Node, name: Term) -> Term:
    """Lowers a value that is about to get a name."""
    kind = node.kind_id
    if kind in FUNCTION:
        return _function(state, node, name if type(name) is str else "")
    if kind in CLASS:
        return _class(state, node, name if type(name) is str else "")
    return state.handlers[kind](state, node)


def declared(state: Lowering, node: Node, name: str) -> Term:
    """The same for a variable's name, which may be that of a compiler's helper."""
    kind = node.kind_id
    shared = kind in BINARY and SHARED_HELPER.match(state.source, node.start_byte - state.start)
    if shared or name.startswith("_"):
        role = state.patterns.helper_named(shared[1].decode() if shared else name)
        if role and (kind in FUNCTION or b"function" in state.bytes_of(node)):
            return HelperTerm(role)
    if kind in CLASS:
        return _class(state, node, name, is_variable=True)
    if kind not in MAY_RUN_A_FUNCTION:
        return named(state, node, name)
    first = len(state.pending)
    value = state.lower(node)
    call = held(value)
    if len(state.pending) > first and type(call) is CallTerm:
        pending, callee, arguments = state.pending[first], held(call.callee), call.arguments
        if len(arguments) == 2 and type(arguments[1]) is str and type(held(arguments[0])) is FunctionTerm:
            pending.function.name = arguments[1]  # esbuild's `keepNames`
        elif type(callee) is FunctionTerm and pending.function is state.functions[callee.index]:
            pending.known_as = state.block, name.encode()
            pending.run_by = value if state.function is state.module else None
    return value


def _function(state: Lowering, node: Node, name: str = "") -> Term:
    is_short = node.end_byte - node.start_byte < LONGEST_HELPER
    if is_short and (helper := state.patterns.helper_shaped(state.bytes_of(node))):
        role, table = helper
        return HelperTerm(role, state.final(table) if table else UNDEFINED)
    block, own_name = state.block, optional(node, Field.name)
    slot = state.slot(UNKNOWN_TERM)
    if own_name is not None and not node.type.endswith("declaration"):
        block = Block(block, {state.bytes_of(own_name): Variable(slot, state.function)})
        name = state.text_of(own_name) if name in NO_REAL_NAME else name
    slot.term = FunctionTerm(_defer(state, name, node, node, block))
    state.function.closures.append(Definition(slot, state.guard))
    return slot


def _defer(
    state: Lowering, name: str, where: Node, node: Node | None, block: Block, fields: list[Node] | None = None
) -> int:
    function = Function(unnumbered(name), *state.span(where))
    state.functions.append(function)
    state.pending.append(Pending(function, node, block, fields))
    return len(state.functions) - 1


def method(state: Lowering, node: Node, in_class: bool = False) -> list[Entry]:
    """Its entry. A class's setter is a method under a key that no code spells, and another setter has none."""
    name = field(node, Field.name)
    modifiers = {child.type for child in node.children if child.end_byte <= name.start_byte}
    key = key_of(state, name)
    slot = state.slot(FunctionTerm(_defer(state, key if type(key) is str else "", node, node, state.block)))
    if "set" in modifiers:
        state.function.given_away.append(slot)
        state.setters.add(key)
        return [Entry(f"set {key}", slot)] if in_class and type(key) is str else []
    if not in_class:
        state.function.closures.append(Definition(slot, state.guard))
    return [Entry(key, GetterTerm(slot) if modifiers & {"get", "static get"} else slot)]


def class_field(state: Lowering, node: Node) -> Entry:
    key, value = key_of(state, field(node, Field.property)), optional(node, Field.value)
    return Entry(key, named(state, value, key) if value else UNDEFINED)


def _class_declaration(state: Lowering, node: Node) -> None:
    name = field(node, Field.name)
    state.declare(state.bytes_of(name), _class(state, node, state.text_of(name)))


def _class(state: Lowering, node: Node, name: str = "", is_variable: bool = False) -> Term:
    variable = name.encode()
    outer, own_name = state.block, optional(node, Field.name)
    heritage = next((child for child in node.named_children if child.type == "class_heritage"), None)
    parent = state.shared(state.lower(parts(heritage)[0])) if heritage else UNDEFINED
    state.function.makes_subclass |= heritage is not None
    slot = state.slot(UNKNOWN_TERM)
    this = Variable(slot, state.function)
    state.block = Block(outer, {b"super": Variable(parent, state.function), b"this": this})
    if own_name is not None and state.text_of(own_name) != name:
        state.block.names[state.bytes_of(own_name)] = this
    if own_name is not None and name in NO_REAL_NAME:
        name = state.text_of(own_name)
    constructor, fields, blocks = None, [], []
    decorators = node.children_by_field_name("decorator")
    methods: list[Entry] = []
    statics: list[Entry] = []
    for member in parts(field(node, Field.body)):
        first: Node | None = member.child(0)
        while first is not None and first.type == "decorator":
            decorators.append(first)
            first = first.next_sibling
        is_static = first is not None and first.type.startswith("static")
        if member.type == "method_definition":
            if state.bytes_of(field(member, Field.name)) == b"constructor":
                constructor = member
            elif is_static and state.source.startswith(STATIC_FIELD, state.span(field(member, Field.name))[0]):
                blocks.append(field(member, Field.body))
            else:
                (statics if is_static else methods).extend(method(state, member, in_class=True))
        elif member.type == "class_static_block":
            blocks.append(field(member, Field.body))
        elif member.type == "field_definition" and is_static:
            statics.append(class_field(state, member))
        elif member.type == "field_definition":
            fields.append(member)
    index = _defer(state, name, node, constructor, state.block, fields)
    slot.term = ClassTerm(index, parent, tuple(methods), tuple(statics))
    for block in blocks:
        state.lower(block)
    for decorator in decorators:  # Each gets the class, or a part of it.
        state.invoke(CallTerm(state.lower(parts(decorator)[0]), (slot,)), decorator)
    inner, state.block = state.block, outer
    if is_variable and own_name is not None and state.bytes_of(own_name) != variable:
        # In `var Client = class _Client {}`, its methods see the statics that are given to the variable later.
        inner.names[state.bytes_of(own_name)] = Variable(state.final(variable), state.function)
    return this.term


HANDLERS: dict[str, Handler] = {
    "function_expression": _function,
    "generator_function": _function,
    "arrow_function": _function,
    "class": _class,
    "class_declaration": _class_declaration,
}
