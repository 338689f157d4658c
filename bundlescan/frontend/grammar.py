"""The JavaScript grammar, and ways to get around its trees."""

from collections.abc import Callable
from itertools import filterfalse
from operator import attrgetter
from typing import cast

import tree_sitter_javascript
from tree_sitter import Language, Node

JAVASCRIPT = Language(tree_sitter_javascript.language())
_IS_EXTRA = attrgetter("is_extra")
_IDS = {JAVASCRIPT.field_name_for_id(number): number for number in range(1, JAVASCRIPT.field_count + 1)}


class Field:
    """The id of each field of a node. Asking by name takes twice as long."""

    alternative = _IDS["alternative"]
    argument = _IDS["argument"]
    arguments = _IDS["arguments"]
    body = _IDS["body"]
    condition = _IDS["condition"]
    consequence = _IDS["consequence"]
    constructor = _IDS["constructor"]
    declaration = _IDS["declaration"]
    finalizer = _IDS["finalizer"]
    function = _IDS["function"]
    handler = _IDS["handler"]
    increment = _IDS["increment"]
    index = _IDS["index"]
    initializer = _IDS["initializer"]
    key = _IDS["key"]
    kind = _IDS["kind"]
    label = _IDS["label"]
    left = _IDS["left"]
    name = _IDS["name"]
    object = _IDS["object"]
    operator = _IDS["operator"]
    parameter = _IDS["parameter"]
    parameters = _IDS["parameters"]
    property = _IDS["property"]
    right = _IDS["right"]
    source = _IDS["source"]
    value = _IDS["value"]


def kinds(*names: str) -> frozenset[int]:
    """The ids of named node kinds. The grammar may use several for one name."""
    return frozenset(
        kind
        for kind in range(JAVASCRIPT.node_kind_count)
        if JAVASCRIPT.node_kind_is_named(kind) and JAVASCRIPT.node_kind_for_id(kind) in names
    )


IDENTIFIER, MEMBER, CALL = kinds("identifier"), kinds("member_expression"), kinds("call_expression")
BINARY = kinds("binary_expression")
PARAMETER_PROPERTIES = b"$parameters:"
"""Labels the statement that TypeScript's `constructor(private size)` becomes. It runs before the field initialisers."""
_PARENTHESES = kinds("parenthesized_expression")


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


optional = Node.child_by_field_id
"""A child that a node may lack."""
field = cast("Callable[[Node, int], Node]", optional)
"""A child that the grammar guarantees."""


def parts(node: Node) -> list[Node]:
    """A node's children, without punctuation and comments."""
    return [*filterfalse(_IS_EXTRA, node.named_children)]


def unwrapped(node: Node) -> Node:
    while node.kind_id in _PARENTHESES:
        node = parts(node)[0]
    return node


def operands(node: Node) -> list[Node]:
    """The expressions that commas join."""
    if node.type != "sequence_expression":
        return [node]
    return [operand for part in parts(node) for operand in operands(part)]


def branches(node: Node) -> tuple[Node, Node, Node | None]:
    """The condition and the two arms of an `if` or a `?:`."""
    return field(node, Field.condition), field(node, Field.consequence), optional(node, Field.alternative)
