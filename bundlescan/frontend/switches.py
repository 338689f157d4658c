"""Finds the code that a boolean option switches on and off, by the option's name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node, Parser

from bundlescan.frontend.grammar import JAVASCRIPT, Field, branches, field, optional

_NAMES = ("identifier", "property_identifier", "private_property_identifier", "shorthand_property_identifier")
_COPIES = (
    "assignment_expression",
    "augmented_assignment_expression",
    "variable_declarator",
    "pair",
    "field_definition",
)
_DECLARATIONS = ("formal_parameters", "assignment_pattern", "object_assignment_pattern", "pair_pattern", "object")
_PASSES_ON = ("??", "member_expression", "parenthesized_expression", "ternary_expression")
_LEAVES = re.compile(rb"[{\s]*(return|throw|continue|break)\b")
_ABSENCE = re.compile(rb"\b(undefined|null|void|typeof)\b")


class Switch(NamedTuple):
    """One test of the option, with the option set to true."""

    may_run: bytes
    never_runs: bytes = b""


class UntracedError(Exception):
    """The option does more than choose between two pieces of code, so its effect cannot be told."""


def switches(sources: list[bytes], option: str) -> list[Switch]:
    spelled = re.compile(rb"(?<![\w$])[_#]?%b(?![\w$])" % re.escape(option.encode()))
    names: list[Node] = []
    for source in sources:
        root = Parser(JAVASCRIPT).parse(source).root_node
        found = (root.descendant_for_byte_range(*match.span()) for match in spelled.finditer(source))
        names += [node for node in found if node and node.type in _NAMES]
    is_parameter = any(name.parent and name.parent.type == "formal_parameters" for name in names)
    return [switch for name in names for switch in _use(name, spelled, is_parameter)]


def _use(node: Node, spelled: re.Pattern[bytes], is_parameter: bool) -> Iterator[Switch]:
    """Climbs from the name to the test that it decides. A copy under the same name gives none."""
    holds, is_alone = True, True
    while parent := node.parent:
        operator = (optional(parent, Field.operator) or parent).type
        if node == field(parent, Field.condition) and parent.type in ("if_statement", "ternary_expression"):
            arms = _arms(parent)
            yield Switch(arms[not holds], arms[holds]) if is_alone else Switch(b"".join(arms))
            return
        if operator in ("===", "==", "!==", "!=", "typeof"):
            if _ABSENCE.search(_text(parent)):
                return  # part of its default
            holds ^= operator.startswith("!") ^ bool(re.search(rb"false|!1", _text(parent)))
        elif operator == "!":
            holds = not holds
        elif operator in ("&&", "||") and not _is_tested(parent):
            right = field(parent, Field.right)
            if node != right:
                yield Switch(_text(right)) if holds == (operator == "&&") else Switch(b"", _text(right))
                return
        elif operator in ("&&", "||"):
            if is_alone and holds != (operator == "&&"):
                break  # It overrules the other side.
            is_alone = False
        elif operator not in _PASSES_ON or node == field(parent, Field.object):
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


def _arms(branch: Node) -> tuple[bytes, bytes]:
    """After an `if` that leaves, the rest of the block is its other arm."""
    _, then, otherwise = branches(branch)
    if otherwise or not branch.parent or not _LEAVES.match(_text(then)):
        return _text(then), _text(otherwise)
    return _text(then), b"".join(_text(each) for each in branch.parent.children if each.start_byte > branch.start_byte)


def _text(node: Node | None) -> bytes:
    return (node and node.text) or b""
