"""The JavaScript grammar, and ways to get around its trees."""

from collections.abc import Callable
from itertools import filterfalse
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import tree_sitter_javascript
from tree_sitter import Language, Node

JAVASCRIPT = Language(tree_sitter_javascript.language())
Field = SimpleNamespace(**{str(JAVASCRIPT.field_name_for_id(n)): n for n in range(1, JAVASCRIPT.field_count + 1)})
"""The id of each field of a node. Asking by name takes twice as long."""
_IS_EXTRA = attrgetter("is_extra")


def kinds(*names: str) -> frozenset[int]:
    """The ids of named node kinds. The grammar may use several for one name."""
    return frozenset(
        kind
        for kind in range(JAVASCRIPT.node_kind_count)
        if JAVASCRIPT.node_kind_is_named(kind) and JAVASCRIPT.node_kind_for_id(kind) in names
    )


_PARENTHESES = kinds("parenthesized_expression")


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


field: Callable[[Node, int], Any] = Node.child_by_field_id
"""A child that the grammar guarantees, or None for an optional one."""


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


def branches(node: Node) -> tuple[Node, Node, Any]:
    """The condition and the two arms of an `if` or a `?:`."""
    return field(node, Field.condition), field(node, Field.consequence), field(node, Field.alternative)
