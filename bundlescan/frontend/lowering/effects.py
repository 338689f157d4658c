"""What a call does besides giving a value: it may change an object that it gets, or count something up."""

import re

from tree_sitter import Node

from bundlescan.frontend.grammar import IDENTIFIER, MEMBER, Field, field, kinds, parts
from bundlescan.frontend.lowering.assignments import note_step
from bundlescan.frontend.lowering.branching import along
from bundlescan.frontend.lowering.comparisons import field_name, is_this
from bundlescan.frontend.lowering.state import ANY_FIELD, Lowering, Variable
from bundlescan.frontend.lowering.targets import NAME, target_of, write
from bundlescan.ir.terms import (
    RECEIVER,
    AfterTerm,
    BinaryTerm,
    CallTerm,
    GrownTerm,
    Slot,
    Term,
    held,
)

PLAIN_PATH = re.compile(rb"[\w$.]+")
ASSIGNING = kinds("binary_expression", "assignment_expression", "augmented_assignment_expression")


def change_receiver(state: Lowering, call: Slot) -> None:
    this = state.variable(b"this")
    state.assign(this, state.slot(AfterTerm(this.term, call, RECEIVER)), ANY_FIELD)


def change_arguments(state: Lowering, call: Slot, arguments: tuple[Term, ...], nodes: Node) -> None:
    """Lets a call change the object that it gets first, as `Object.assign(this, options)` does."""
    for position, node in enumerate(parts(nodes)[:2]):
        if position and not _may_change(state, node, arguments):
            break
        while node.kind_id in ASSIGNING and (state.function is state.module or len(arguments) == 1):
            node = field(node, Field.left)  # an enum's `Color || (Color = {})`
        is_named = node.kind_id in NAME or (node.kind_id in MEMBER and b"(" not in state.bytes_of(node))
        if is_named and (target := target_of(state, node)):
            variable, path = target
            after = AfterTerm(along(variable.term, path), call, position)
            if path:
                write(state, variable, path, after)
            else:
                state.assign(variable, state.slot(after), ANY_FIELD)


def _may_change(state: Lowering, second: Node, arguments: tuple[Term, ...]) -> bool:
    """Helpers take the exports second, and Babel's the instance whose private field it sets."""
    text = state.bytes_of(second)
    return text in (b"exports", b"module.exports") or (len(arguments) == 3 and is_this(state, arguments[1]))


def note_private_step(state: Lowering, private: Term, value: BinaryTerm, call: Node) -> None:
    """`set(this, field, get(this, field) + 1)` is a compiled `this.#field += 1`."""
    read = held(value.left)
    if value.operator != "+" or type(value.right) is not float or value.right != 1 or type(read) is not CallTerm:
        return
    if (name := field_name(state, read)) and read.arguments[1] == private:
        note_step(state, name, call)


def note_push(state: Lowering, written: Node | None, items: Term, call: Node) -> None:
    """`written` is the list as the call spells it."""
    if (name := field_name(state, items)) is not None:
        note_step(state, name, call, items)
        return
    variable = state.find(state.bytes_of(written)) if written and written.kind_id in IDENTIFIER else None
    if variable is None or state.machine_fields:
        variable = _holder(state, items) or variable
    if variable and (first := variable.first):
        if type(first.term) is not GrownTerm:
            first.term = GrownTerm(first.term, first)
        note_step(state, first, call, items)


def change_constant(state: Lowering, written: Node | None, call: Slot) -> None:
    """A module that changes one of its lists while it loads leaves the changed list to its functions.

    So does a constructor to the methods.
    """
    text = state.bytes_of(written) if written and (state.function is state.module or state.constructing) else b""
    is_plain = PLAIN_PATH.fullmatch(text) and (state.function is state.module or text.startswith(b"this."))
    if is_plain and written and (target := target_of(state, written)):
        variable, path = target
        write(state, variable, path, AfterTerm(along(variable.term, path), call, RECEIVER))


def _holder(state: Lowering, term: Term) -> Variable | None:
    """The variable that a compiler's temporaries were copied from."""
    holders = {variable.term: variable for _, variable in state.mutables if type(variable.term) is Slot}
    found = None
    while type(term) is Slot:
        found, term = holders.get(term, found), term.term
    return found
