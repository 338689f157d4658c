"""Finds the code that a boolean option switches on, by the option's name."""

import re
from collections.abc import Iterator

from tree_sitter import Node, Parser

from bundlescan.parse.grammar import JAVASCRIPT, Field, branches, field

_NAMES = ("identifier", "property_identifier", "private_property_identifier", "shorthand_property_identifier")
_COPIES = (
    "assignment_expression",
    "augmented_assignment_expression",
    "variable_declarator",
    "pair",
    "field_definition",
)
_DECLARATIONS = ("formal_parameters", "assignment_pattern", "object_assignment_pattern", "pair_pattern", "object")
_LEAVES = re.compile(rb"[{\s]*(return|throw|continue|break)\b")
_ABSENCE = re.compile(rb"\b(undefined|null|void|typeof)\b")


class UntracedError(Exception):
    """The option is used for more than tests and copies, so its effect cannot be told."""


def switched_on(sources: list[bytes], option: str) -> list[bytes]:
    """For each test of the option, the code that runs only if it is true. That may be none."""
    spelled = re.compile(rb"(?<![\w$])[_#]?%b(?![\w$])" % re.escape(option.encode()))
    names: list[Node] = []
    for source in sources:
        root = Parser(JAVASCRIPT).parse(source).root_node
        found = (root.descendant_for_byte_range(*match.span()) for match in spelled.finditer(source))
        names += [node for node in found if node and node.type in _NAMES]
    is_parameter = any(name.parent and name.parent.type == "formal_parameters" for name in names)
    return [code for name in names for code in _effects(name, spelled, is_parameter)]


def _effects(node: Node, spelled: re.Pattern[bytes], is_parameter: bool) -> Iterator[bytes]:
    holds = True
    while parent := node.parent:
        operator = (field(parent, Field.operator) or parent).type
        if parent.type in ("if_statement", "ternary_expression") and node == field(parent, Field.condition):
            yield _arm(parent, holds)
            return
        if operator in ("===", "==", "!==", "!=", "typeof"):
            if _ABSENCE.search(_text(parent)):
                return  # part of its default
            holds ^= operator.startswith("!") ^ bool(re.search(rb"false|!1", _text(parent)))
        elif operator == "!":
            holds = not holds
        elif operator in ("&&", "||") and node == field(parent, Field.left) and not _is_tested(parent):
            yield _text(field(parent, Field.right)) if holds == (operator == "&&") else b""
            return
        elif parent.type == "member_expression" and node != field(parent, Field.property):
            break
        elif operator not in ("&&", "||", "??", "member_expression", "parenthesized_expression", "ternary_expression"):
            is_copy = parent.type in _COPIES and spelled.search(_text(parent.children[0]))
            if is_copy or parent.type in _DECLARATIONS or (parent.type == "arguments" and is_parameter):
                return
            break
        node = parent
    raise UntracedError


def _is_tested(node: Node) -> bool:
    while (parent := node.parent) and parent.type in ("binary_expression", "parenthesized_expression"):
        node = parent
    return parent is not None and node == field(parent, Field.condition)


def _arm(branch: Node, holds: bool) -> bytes:
    _, then, otherwise = branches(branch)
    if holds or otherwise or not _LEAVES.match(_text(then)):
        return _text(then if holds else otherwise)
    rest = [each for each in branch.parent.children if each.start_byte > branch.start_byte] if branch.parent else []
    return b"".join(map(_text, rest))


def _text(node: Node | None) -> bytes:
    return (node and node.text) or b""
