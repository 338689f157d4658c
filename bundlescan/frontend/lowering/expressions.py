"""Lowers names, literals and reads of members."""

from itertools import pairwise

from tree_sitter import Node

from bundlescan.frontend.grammar import Field, field, kinds, operands, parts
from bundlescan.frontend.lowering import literals
from bundlescan.frontend.lowering.branching import candidate
from bundlescan.frontend.lowering.definitions import key_of, method, named
from bundlescan.frontend.lowering.state import Handler, Lowering
from bundlescan.ir.terms import (
    UNDEFINED,
    UNKNOWN_TERM,
    ArrayTerm,
    BinaryTerm,
    EachTerm,
    Entry,
    GlobalTerm,
    MemberTerm,
    ObjectTerm,
    RegexTerm,
    SliceTerm,
    Slot,
    SpreadTerm,
    Term,
    held,
)

BUILT_IN_CONSTANTS: dict[bytes, Term] = {b"undefined": UNDEFINED, b"Infinity": float("inf"), b"NaN": float("nan")}
SPREAD_ELEMENT, COMMENT = kinds("spread_element"), kinds("comment")
PAIR, SHORTHAND, METHOD = kinds("pair"), kinds("shorthand_property_identifier"), kinds("method_definition")
MODULE, AWAIT, IMPORT_META = GlobalTerm("module"), GlobalTerm("await"), GlobalTerm("import.meta")


def _name(state: Lowering, node: Node) -> Term:
    name = state.source[node.start_byte - state.start : node.end_byte - state.start]
    if variable := state.find(name):
        return variable.term
    if name in BUILT_IN_CONSTANTS:
        return BUILT_IN_CONSTANTS[name]
    state.named_bindings.add(binding := name.decode(errors="replace"))
    return GlobalTerm(binding)


def template_parts(state: Lowering, node: Node) -> tuple[list[str], list[Term]]:
    """The texts of a template, and the values between them."""
    texts, values = [], []
    at = node.start_byte + 1 - state.start
    for part in node.named_children:
        if part.type == "template_substitution":
            texts.append(literals.string(state.source[at : part.start_byte - state.start]))
            values.append(state.lower(parts(part)[0]))
            at = part.end_byte - state.start
    return [*texts, literals.string(state.source[at : node.end_byte - 1 - state.start])], values


def _template(state: Lowering, node: Node) -> Term:
    texts, values = template_parts(state, node)
    term: Term = texts[0]
    for value, text in zip(values, texts[1:], strict=True):
        term = BinaryTerm("+", term, value)
        term = BinaryTerm("+", term, text) if text else term
    return term


def _content(state: Lowering, node: Node) -> Term:
    term: Term = UNDEFINED
    for child in node.named_children:
        if child.kind_id not in COMMENT:
            term = state.lower(child)
    return term


def _await(state: Lowering, node: Node) -> Term:
    state.function.awaited.append(term := _content(state, node))
    return term


def _yield(state: Lowering, node: Node) -> Term:
    state.function.given_away.append(value := _content(state, node))
    return value


def _member(state: Lowering, node: Node) -> Term:
    if state.machine_fields and (variable := state.machine_fields.get(state.bytes_of(node))):
        return variable.term
    target, key = state.lower(field(node, Field.object)), state.text_of(field(node, Field.property))
    if target is UNKNOWN_TERM and state.bytes_of(node).startswith(b"new.target") and (this := state.find(b"this")):
        target = MemberTerm(this.term, "constructor")
    if key == "exports" and target == MODULE:
        return state.globals[b"exports"].term if b"exports" in state.globals else GlobalTerm("exports")
    if key == "require" and target == MODULE:
        return GlobalTerm("require")
    if key == "slice" and target == ArrayTerm(()):
        target = MemberTerm(GlobalTerm("Array"), "prototype")
    state.function.keys.add(key)
    return MemberTerm(target, key)


def _subscript(state: Lowering, node: Node) -> Term:
    target = state.lower(field(node, Field.object))
    if target == AWAIT:  # The grammar takes it for a name in `await [a, b].some(test)`.
        return ArrayTerm(tuple(map(state.lower, operands(field(node, Field.index)))))
    key = state.lower(field(node, Field.index))
    if type(key) is str:
        state.function.keys.add(key)
    elif type(key) is Slot and key in state.indexes:
        walked, start = state.indexes[key]
        if walked == held(target):
            return EachTerm(SliceTerm(target, start) if start else target)
    return MemberTerm(target, key)


def items(state: Lowering, node: Node) -> tuple[Term, ...]:
    handlers = state.handlers
    return tuple([handlers[child.kind_id](state, child) for child in node.named_children if not child.is_extra])


def _array(state: Lowering, node: Node) -> Term:
    written = items(state, node)
    if node.child_count - node.named_child_count <= len(written) + 1:
        return ArrayTerm(written)
    # It has a trailing comma or holes, as webpack's table of modules does.
    tokens = [child.type for child in node.children if not child.is_extra]
    places = [kind for before, kind in pairwise(tokens) if before in ("[", ",") and kind != "]"]
    given = iter(written)
    return ArrayTerm(tuple([UNDEFINED if kind == "," else next(given) for kind in places]))


def _spread(state: Lowering, node: Node) -> SpreadTerm:
    return SpreadTerm(state.lower(parts(node)[0]))


def _object(state: Lowering, node: Node) -> Term:
    entries: list[Entry | SpreadTerm] = []
    merges = False
    for child in node.named_children:
        kind = child.kind_id
        if kind in PAIR:
            key = key_of(state, field(child, Field.key))
            entries.append(Entry(key, named(state, field(child, Field.value), key)))
        elif kind in SHORTHAND:
            entries.append(Entry(state.text_of(child), _name(state, child)))
        elif kind in SPREAD_ELEMENT:
            merges = merges or bool(entries)
            entries.append(_spread(state, child))
        elif kind in METHOD:
            entries += method(state, child)
    term = ObjectTerm(tuple(entries))
    return candidate(state, term, node) if merges else term


HANDLERS: dict[str, Handler] = {
    "identifier": _name,
    "shorthand_property_identifier": _name,
    "undefined": _name,
    "this": _name,
    "super": lambda state, _: MemberTerm(state.variable(b"super").term, "prototype"),
    "true": lambda state, node: True,
    "false": lambda state, node: False,
    "null": lambda state, node: None,
    "number": lambda state, node: literals.number(state.bytes_of(node)),
    "string": lambda state, node: literals.string(state.bytes_of(node)[1:-1]),
    "regex": lambda state, node: RegexTerm(state.text_of(node)),
    "meta_property": lambda state, node: IMPORT_META if state.bytes_of(node).startswith(b"import") else UNKNOWN_TERM,
    "template_string": _template,
    "parenthesized_expression": _content,
    "await_expression": _await,
    "yield_expression": _yield,
    "computed_property_name": _content,
    "member_expression": _member,
    "subscript_expression": _subscript,
    "spread_element": _spread,
    "array": _array,
    "object": _object,
}
