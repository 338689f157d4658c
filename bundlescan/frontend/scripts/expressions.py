"""Reads expressions and patterns."""

from tree_sitter import Node

from bundlescan.frontend.grammar import Field, branches, field, operands, optional, parts, unwrapped
from bundlescan.frontend.lowering.literals import number, string
from bundlescan.frontend.lowering.machine_steps import MACHINE
from bundlescan.frontend.patterns import unnumbered
from bundlescan.frontend.scripts.reader import NOTHING, Reader, Readers
from bundlescan.ir.script import (
    Assign,
    Await,
    BinaryExpression,
    CallExpression,
    Code,
    Conditional,
    Defaulted,
    Fixed,
    Identifier,
    ListOf,
    Logical,
    MemberExpression,
    ObjectOf,
    Property,
    Sequence,
    Spread,
    StateMachine,
    Template,
    UnaryExpression,
    UnreadCode,
    Yield,
)
from bundlescan.ir.terms import UNDEFINED, Constant

READERS = Readers()
_KEYWORDS: dict[str, Constant] = {"true": True, "false": False, "null": None, "undefined": UNDEFINED}


@READERS.of("identifier", "this", "super", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
def _name(reader: Reader, node: Node) -> Code:
    return Identifier(reader.text_of(node))


@READERS.of("import")
def _import(reader: Reader, node: Node) -> Code:
    return Identifier("require")


@READERS.of(*_KEYWORDS)
def _keyword(reader: Reader, node: Node) -> Code:
    return Fixed(_KEYWORDS[node.type])


@READERS.of("property_identifier", "private_property_identifier")
def _key(reader: Reader, node: Node) -> Code:
    return Fixed(reader.text_of(node))


@READERS.of("number")
def _number(reader: Reader, node: Node) -> Code:
    value = number(reader.bytes_of(node))
    return Fixed(value) if type(value) is float else UnreadCode()


@READERS.of("string")
def _string(reader: Reader, node: Node) -> Code:
    return Fixed(string(reader.bytes_of(node)[1:-1]))


@READERS.of("string_fragment", "escape_sequence")
def _fragment(reader: Reader, node: Node) -> Code:
    return Fixed(string(reader.bytes_of(node)))


@READERS.of("template_string")
def _template(reader: Reader, node: Node) -> Code:
    return Template(reader.read_parts(node))


@READERS.of("parenthesized_expression", "template_substitution", "computed_property_name", "expression_statement")
def _inner(reader: Reader, node: Node) -> Code:
    return reader.read(parts(node)[0])


@READERS.of("sequence_expression")
def _sequence(reader: Reader, node: Node) -> Code:
    *effects, last = map(reader.read, operands(node))
    effects = [each for each in effects if type(each) is not Fixed]  # the 0 of `(0, a.b)()`
    return Sequence((*effects, last)) if effects else last


@READERS.of("member_expression", "subscript_expression")
def _member(reader: Reader, node: Node) -> Code:
    target = reader.read(field(node, Field.object))
    key = reader.read(optional(node, Field.property) or field(node, Field.index))
    return MemberExpression(target, key, _is_optional(node, target))


def _is_optional(node: Node, target: Code) -> bool:
    return (isinstance(target, MemberExpression | CallExpression) and target.is_optional) or node.children[
        1
    ].type == "optional_chain"


@READERS.of("call_expression", "new_expression")
def _call(reader: Reader, node: Node) -> Code:
    is_new, listed = node.type == "new_expression", optional(node, Field.arguments)
    callee = reader.read(field(node, Field.constructor if is_new else Field.function))
    if listed is not None and listed.type != "arguments":
        return reader.read(listed)  # A tag nearly always gives the text of its template.
    if listed is not None and MACHINE.match(reader.source, reader.span(listed).start, reader.span(listed).end):
        return StateMachine()
    arguments = reader.read_parts(listed) if listed else ()
    if type(callee) is Identifier and callee.name == "await" and arguments:
        return arguments[-1]  # The grammar reads `await (0, a.b)(c)` as two calls.
    call = CallExpression(
        callee, arguments, _label(callee), reader.span(node).start, _is_optional(node, callee), is_new
    )
    return Await(call) if reader.source.startswith(b"await", call.offset) and _starts_with_await(node) else call


def _starts_with_await(call: Node) -> bool:
    inner = optional(call, Field.function)
    function = inner and optional(inner, Field.function)
    return function is not None and function.text == b"await"


def _label(callee: Code) -> str:
    return (
        f"{_last_name(callee.target)}.{_last_name(callee)}" if type(callee) is MemberExpression else _last_name(callee)
    )


def _last_name(code: Code) -> str:
    if type(code) is MemberExpression and type(code.key) is Fixed:
        return str(code.key.value)
    return unnumbered(code.name) if type(code) is Identifier and code.name != "this" else ""


@READERS.of("spread_element", "rest_pattern")
def _spread(reader: Reader, node: Node) -> Code:
    return Spread(reader.read(parts(node)[0]))


@READERS.of("array", "array_pattern", "formal_parameters")
def _list(reader: Reader, node: Node) -> Code:
    items: list[Code] = []
    commas = 0
    for child in node.children:
        if child.type == ",":
            commas += 1
            items += [NOTHING] * (commas - len(items))
        elif child.is_named and not child.is_extra:
            items.append(reader.read(child))
    return ListOf(tuple(items), reader.span(node).start)


@READERS.of("object", "object_pattern")
def _object(reader: Reader, node: Node) -> Code:
    entries: list[Property | Spread] = []
    for entry in reader.read_parts(node):
        if isinstance(entry, Property | Spread):
            entries.append(entry)
        elif type(name := entry.target if type(entry) is Defaulted else entry) is Identifier:
            entries.append(Property(Fixed(name.name), entry))
    return ObjectOf(tuple(entries))


@READERS.of("pair", "pair_pattern")
def _pair(reader: Reader, node: Node) -> Code:
    return Property(reader.read(field(node, Field.key)), reader.read(field(node, Field.value)))


@READERS.of("assignment_pattern", "object_assignment_pattern")
def _defaulted(reader: Reader, node: Node) -> Code:
    return Defaulted(reader.read(field(node, Field.left)), reader.read(field(node, Field.right)))


@READERS.of("unary_expression")
def _unary(reader: Reader, node: Node) -> Code:
    operator, operand = field(node, Field.operator).type, reader.read(field(node, Field.argument))
    return NOTHING if operator == "void" and type(operand) is Fixed else UnaryExpression(operator, operand)


@READERS.of("binary_expression")
def _binary(reader: Reader, node: Node) -> Code:
    operator = field(node, Field.operator).type
    left, right = reader.read(field(node, Field.left)), reader.read(field(node, Field.right))
    if operator in ("&&", "||", "??"):
        return Logical(operator, left, right)
    return BinaryExpression(operator, left, right, reader.span(node))


@READERS.of("ternary_expression")
def _conditional(reader: Reader, node: Node) -> Code:
    test, then, otherwise = map(reader.read, branches(node))
    return _modern(test, then, otherwise) or Conditional(test, then, otherwise)


def _modern(test: Code, then: Code, otherwise: Code) -> Code | None:
    """The `a?.b` or `a ?? b` that a compiler wrote as a conditional."""
    if type(test) is Logical and _compared_with_nothing(test.right):
        subject, is_missing = _compared_with_nothing(test.left) or (None, False)
        if test.operator != ("||" if is_missing else "&&") or not _is_same(subject, test.right):
            return None
    elif type(test) is BinaryExpression and test.operator in ("==", "!="):
        subject, is_missing = _compared_with_nothing(test) or (None, False)
    else:
        return None
    variable = subject.target if type(subject) is Assign else subject
    if subject is None or type(variable) is not Identifier:
        return None
    missing, present = (then, otherwise) if is_missing else (otherwise, then)
    if type(present) is Identifier and present.name == variable.name:
        return Logical("??", subject, missing)
    is_nothing = type(missing) is Fixed and missing.value is UNDEFINED
    return Sequence((subject, present)) if is_nothing and _make_optional(present, variable.name) else None


def _compared_with_nothing(test: Code) -> tuple[Code, bool] | None:
    """What a test compares with null or undefined, and whether it holds when they are equal."""
    if type(test) is BinaryExpression and test.operator in ("==", "===", "!=", "!=="):
        for side, other in (test.left, test.right), (test.right, test.left):
            if type(other) is Fixed and (other.value is None or other.value is UNDEFINED):
                return side, test.operator[0] == "="
    return None


def _is_same(subject: Code | None, test: Code) -> bool:
    variable = subject.target if type(subject) is Assign else subject
    other, _ = _compared_with_nothing(test) or (None, False)
    return type(variable) is Identifier and type(other) is Identifier and variable.name == other.name


def _make_optional(chain: Code, variable: str) -> bool:
    if not isinstance(chain, MemberExpression | CallExpression):
        return type(chain) is Identifier and chain.name == variable
    starts_there = _make_optional(chain.target if isinstance(chain, MemberExpression) else chain.callee, variable)
    chain.is_optional |= starts_there
    return starts_there


@READERS.of("assignment_expression", "augmented_assignment_expression")
def _assign(reader: Reader, node: Node) -> Code:
    target, value = reader.read(unwrapped(field(node, Field.left))), reader.read(field(node, Field.right))
    operator = reader.text_of(optional(node, Field.operator))[:-1]
    if operator in ("&&", "||", "??"):
        return Assign(target, Logical(operator, target, value))
    return Assign(target, value, operator)


@READERS.of("update_expression")
def _update(reader: Reader, node: Node) -> Code:
    operator, target = field(node, Field.operator), field(node, Field.argument)
    return Assign(reader.read(target), Fixed(1.0), operator.type[0], target.start_byte < operator.start_byte)


@READERS.of("await_expression")
def _await(reader: Reader, node: Node) -> Code:
    return Await(reader.read(parts(node)[0]))


@READERS.of("yield_expression")
def _yield(reader: Reader, node: Node) -> Code:
    delegates = any(child.type == "*" for child in node.children)
    return Yield(reader.read(next(iter(parts(node)), None)), delegates)
