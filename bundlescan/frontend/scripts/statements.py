"""Reads declarations, branches, loops and jumps."""

from typing import Literal

from tree_sitter import Node

from bundlescan.frontend.grammar import Field, branches, field, optional, parts, unwrapped
from bundlescan.frontend.scripts.reader import NOTHING, Reader, Readers
from bundlescan.ir.script import (
    BlockStatement,
    Case,
    Code,
    Declare,
    ForEach,
    If,
    Labeled,
    Leave,
    Repeat,
    Routine,
    Sequence,
    Statements,
    Switch,
    Try,
)

READERS = Readers()
_JUMPS: dict[str, Literal["return", "throw", "break", "continue"]] = {
    "return_statement": "return",
    "throw_statement": "throw",
    "break_statement": "break",
    "continue_statement": "continue",
}


@READERS.of("statement_block")
def _block(reader: Reader, node: Node) -> Code:
    def statements() -> Statements:
        steps, functions, declares = [], [], False
        for part in parts(node):
            code = reader.read(part)
            declares |= part.type.endswith("_declaration") and part.type != "variable_declaration"
            if type(code) is Routine:
                functions.append(code)
            else:
                steps.append(code)
        return Statements(tuple(steps), tuple(functions), declares)

    return BlockStatement(statements)


@READERS.of("else_clause", "finally_clause")
def _clause(reader: Reader, node: Node) -> Code:
    return reader.read(parts(node)[0])


@READERS.of("lexical_declaration", "variable_declaration", "using_declaration")
def _declaration(reader: Reader, node: Node) -> Code:
    is_hoisted = node.type == "variable_declaration"
    declarators = [each for each in parts(node) if not is_hoisted or optional(each, Field.value)]
    declared = tuple([_declarator(reader, each, is_hoisted) for each in declarators]) or (NOTHING,)
    return declared[0] if len(declared) == 1 else Sequence(declared)


def _declarator(reader: Reader, node: Node, is_hoisted: bool = False) -> Code:
    return Declare(reader.read(optional(node, Field.name)), reader.read(optional(node, Field.value)), is_hoisted)


READERS.of("variable_declarator")(_declarator)


@READERS.of("if_statement")
def _if(reader: Reader, node: Node) -> Code:
    test, then, otherwise = branches(node)
    last = (parts(then) or [then])[-1] if then.type == "statement_block" else then
    span, only_throws = reader.span(unwrapped(test)), last.type == "throw_statement"
    returned = reader.span(last) if last.type == "return_statement" else None
    return If(reader.read(test), reader.read(then), reader.read_if_any(otherwise), span, only_throws, returned)


@READERS.of("for_statement", "while_statement", "do_statement")
def _repeat(reader: Reader, node: Node) -> Code:
    test = field(node, Field.condition)
    return Repeat(
        reader.read_if_any(optional(node, Field.initializer)),
        reader.read_if_any(test),
        reader.read_if_any(optional(node, Field.increment)),
        reader.read(field(node, Field.body)),
        node.type != "do_statement",
        reader.span(node.children[0] if test.type == "empty_statement" else unwrapped(test)),
    )


@READERS.of("for_in_statement")
def _for_each(reader: Reader, node: Node) -> Code:
    keyword, source = optional(node, Field.kind), field(node, Field.right)
    return ForEach(
        reader.read(field(node, Field.left)),
        reader.read(source),
        reader.read(field(node, Field.body)),
        keyword is not None,
        field(node, Field.operator).type == "in",
        reader.span(source),
    )


@READERS.of("labeled_statement")
def _labeled(reader: Reader, node: Node) -> Code:
    label, body = reader.text_of(field(node, Field.label)), reader.read(field(node, Field.body))
    if isinstance(body, Repeat | ForEach):
        body.label = label
        return body
    return Labeled(label, body)


@READERS.of(*_JUMPS)
def _leave(reader: Reader, node: Node) -> Code:
    label = optional(node, Field.label)
    value = None if label else next(iter(parts(node)), None)
    return Leave(_JUMPS[node.type], reader.read(value), reader.text_of(label))


@READERS.of("try_statement")
def _try(reader: Reader, node: Node) -> Code:
    handler = optional(node, Field.handler)
    return Try(
        reader.read(field(node, Field.body)),
        reader.read_if_any(handler and optional(handler, Field.parameter)),
        reader.read_if_any(handler and field(handler, Field.body)),
        reader.read_if_any(optional(node, Field.finalizer)),
    )


@READERS.of("switch_statement")
def _switch(reader: Reader, node: Node) -> Code:
    cases, steps = [], list[Code]()
    for case in parts(field(node, Field.body)):
        cases.append(Case(reader.read_if_any(optional(case, Field.value)), len(steps)))
        steps += map(reader.read, case.children_by_field_name("body"))
    return Switch(reader.read(field(node, Field.value)), tuple(cases), tuple(steps))
