"""Reads functions and classes."""

from collections.abc import Iterator
from typing import Literal

from tree_sitter import Node

from bundlescan.frontend.grammar import Field, field, optional, parts
from bundlescan.frontend.scripts.reader import Reader, Readers
from bundlescan.ir.script import (
    BlockStatement,
    ClassOf,
    Code,
    Declare,
    Fixed,
    Identifier,
    ListOf,
    Property,
    Routine,
    Signature,
)

READERS = Readers()
_HOLDS_STATEMENTS = ("_statement", "_block", "_clause", "_body", "_case", "_default")


@READERS.of(
    "function_expression",
    "function_declaration",
    "generator_function",
    "generator_function_declaration",
    "arrow_function",
)
def _function(reader: Reader, node: Node) -> Routine:
    def signature() -> Signature:
        listed, body = optional(node, Field.parameters), field(node, Field.body)
        parameters = reader.read(listed or field(node, Field.parameter))
        source = reader.bytes_of(node)
        return Signature(
            parameters if type(parameters) is ListOf else ListOf((parameters,)),
            tuple(_variables(reader, body)) if b"var" in source else (),
            reader.read(body),
            b"arguments" in source,
        )

    words = {child.type for child in node.children[:3]}
    name = reader.text_of(optional(node, Field.name))
    is_arrow, sees_itself = node.type == "arrow_function", bool(name) and node.type != "method_definition"
    return Routine(name, reader.span(node), signature, is_arrow, "async" in words, "*" in words, sees_itself)


def _variables(reader: Reader, node: Node) -> Iterator[str]:
    """Those that `var` declares by plain name. The others come into being where they are declared."""
    if node.type == "variable_declaration":
        names = (field(declarator, Field.name) for declarator in parts(node))
        yield from (reader.text_of(name) for name in names if name.type == "identifier")
    elif node.type.endswith(_HOLDS_STATEMENTS) and node.type != "expression_statement":
        for child in node.named_children:
            yield from _variables(reader, child)


@READERS.of("method_definition")
def _method(reader: Reader, node: Node) -> Code:
    words = {child.type for child in node.children[:-2]}
    kind: Literal["get", "set", "value"] = (
        "get" if words & {"get", "static get"} else "set" if "set" in words else "value"
    )
    is_static = bool(words & {"static", "static get"})
    return Property(reader.read(field(node, Field.name)), _function(reader, node), kind, is_static)


@READERS.of("field_definition")
def _field(reader: Reader, node: Node) -> Code:
    key, value = reader.read(field(node, Field.property)), reader.read(optional(node, Field.value))
    return Property(key, value, "field", node.children[0].type == "static")


@READERS.of("class_static_block")
def _static_block(reader: Reader, node: Node) -> Code:
    return reader.read(field(node, Field.body))


@READERS.of("class", "class_declaration")
def _class(reader: Reader, node: Node) -> Code:
    name = reader.text_of(optional(node, Field.name))
    heritage = next((child for child in node.children if child.type == "class_heritage"), None)
    constructor, members = None, []
    for member in reader.read_parts(field(node, Field.body)):
        is_constructor = type(member) is Property and type(member.key) is Fixed and member.key.value == "constructor"
        if is_constructor and type(member) is Property and type(member.value) is Routine:
            constructor = member.value
        elif isinstance(member, Property | BlockStatement):
            members.append(member)
    made = ClassOf(name, heritage and reader.read(parts(heritage)[0]), constructor, tuple(members))
    return Declare(Identifier(name), made) if node.type == "class_declaration" else made
