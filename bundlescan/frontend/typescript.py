"""Turns TypeScript into JavaScript with the same line numbers, so that one grammar and one set of rules read both.

Types become spaces. Enums, namespaces and parameter properties, which also run, are spelled much as tsc spells them.
"""

import json
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from tree_sitter import Language, Node, Parser, Query, QueryCursor
lazy import tree_sitter_typescript

from bundlescan.frontend import TYPESCRIPT_SUFFIXES
from bundlescan.frontend.grammar import PARAMETER_PROPERTIES, parts
from bundlescan.frontend.patterns import COMMENT
from bundlescan.frontend.repairs import TYPESCRIPT_REPAIRS, blank, repaired

QUERY = """
[(type_annotation) (asserts_annotation) (type_predicate_annotation) (type_arguments) (type_parameters)
 (implements_clause) (accessibility_modifier) (override_modifier) "readonly" "abstract"] @type
(optional_parameter "?" @type)
(public_field_definition ["?" "!"] @type)
(method_definition "?" @type)
(variable_declarator "!" @type)
(non_null_expression "!" @type)
[(interface_declaration) (type_alias_declaration) (ambient_declaration) (function_signature) (method_signature)
 (abstract_method_signature) (index_signature)] @declaration
[(as_expression) (satisfies_expression)] @cast
(member_expression object: [(as_expression) (satisfies_expression)] "." @dot)
(type_assertion) @assertion
(public_field_definition) @field
(required_parameter pattern: (this)) @receiver
(method_definition) @method
[(import_statement) (export_statement) (import_alias)] @link
(enum_declaration) @enum
[(internal_module) (module)] @namespace
"""
ONLY_TYPES = ("interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature")
PROPERTY_MODIFIERS = ("accessibility_modifier", "override_modifier", "readonly")


class Rewrite(NamedTuple):
    start: int
    end: int
    text: bytes = b""


type Rewrites = Iterator[Rewrite]


def to_javascript(source: bytes, path: str) -> bytes:
    """Any other file than a TypeScript one stays as it is. JSX stays too, since the JavaScript grammar reads it."""
    if not path.endswith(TYPESCRIPT_SUFFIXES):
        return source
    language, query = _grammar(path.endswith(".tsx"))
    parser = Parser(language)
    parsed = source
    while True:
        root, parsed = repaired(parser, parser.parse(parsed).root_node, parsed, TYPESCRIPT_REPAIRS)
        captures = QueryCursor(query).captures(root)
        if "dot" not in captures:
            break
        # The grammar ends the type in `x as a.b.c` after `a.b`. Without that dot it reads one name.
        parsed = _rewritten(parsed, [_replace(dot, b"_") for dot in captures["dot"]])
    if parsed != source:
        source = bytes(now if now == ord(" ") else was for was, now in zip(source, parsed, strict=True))
    return _rewritten(
        source, [rewrite for name, nodes in captures.items() for node in nodes for rewrite in _REWRITERS[name](node)]
    )


@cache
def _grammar(has_jsx: bool) -> tuple[Language, Query]:
    if has_jsx:
        language = Language(tree_sitter_typescript.language_tsx())
        return language, Query(language, QUERY.replace("(type_assertion) @assertion", ""))
    language = Language(tree_sitter_typescript.language_typescript())
    return language, Query(language, QUERY)


def _rewritten(source: bytes, rewrites: list[Rewrite]) -> bytes:
    """A rewrite inside what another replaces is dropped. Where a statement ends, its brackets close before its `;`."""
    pieces: list[bytes] = []
    done = 0
    for start, end, text in sorted(
        rewrites, key=lambda e: (e.start, e.end > e.start, -e.end, e.text != b")", not e.text)
    ):
        if start >= done:
            spaces = blank(source[start:end])
            room = min(len(text), len(spaces) - len(spaces.lstrip(b" ")))
            pieces += source[done:start], text, spaces[room:]
            done = end
    return b"".join([*pieces, source[done:]])


def _replace(node: Node, text: bytes = b"") -> Rewrite:
    return Rewrite(node.start_byte, node.end_byte, text)


def _after(node: Node, text: bytes) -> Rewrite:
    return Rewrite(node.end_byte, node.end_byte, text)


def _text(node: Node | None) -> bytes:
    return (node and node.text) or b""


def _has(node: Node, *kinds: str) -> bool:
    return any(child.type in kinds for child in node.children)


def _is_only_types(node: Node) -> bool:
    if node.type in ("internal_module", "module"):
        body = node.child_by_field_name("body")
        return body is None or all(map(_is_only_types, parts(body)))
    if node.type in ("export_statement", "expression_statement"):
        return bool(parts(node)) and all(map(_is_only_types, parts(node)))
    return node.type in ONLY_TYPES


def _list_item(node: Node) -> Rewrites:
    yield _replace(node)
    if (comma := node.next_sibling) and comma.type == ",":
        yield _replace(comma)


def _cast(node: Node) -> Rewrites:
    yield Rewrite(node.children[0].end_byte, node.end_byte)


def _assertion(node: Node) -> Rewrites:
    """The brackets keep `() => <T>{}` an object."""
    yield _replace(node.children[0], b"(")
    yield _after(node, b")")


def _field(node: Node) -> Rewrites:
    yield _replace(node, b";") if _has(node, "declare", "abstract") else _after(node, b";")


def _method(node: Node) -> Rewrites:
    """Moves the decorators of parameters to the method, and assigns the parameters that declare a field."""
    listed, body = node.child_by_field_name("parameters"), node.child_by_field_name("body")
    if listed is None or body is None:
        return
    assignments = []
    for parameter in parts(listed):
        for decorator in parameter.children_by_field_name("decorator"):
            code = COMMENT.sub(rb"\1", to_javascript(_text(decorator)[1:], ".ts"))
            yield Rewrite(node.start_byte, node.start_byte, b"@%b " % b" ".join(code.splitlines()))
            yield _replace(decorator)
        if _has(parameter, *PROPERTY_MODIFIERS):
            assignments.append(b"this.%b = %b" % ((_text(parameter.child_by_field_name("pattern")),) * 2))
    if assignments:
        start = next((each for each in parts(body) if _text(each).startswith(b"super(")), body.children[0])
        yield _after(start, b";%b %b;" % (PARAMETER_PROPERTIES, b", ".join(assignments)))


def _link(node: Node) -> Rewrites:
    """An import or an export. One of types alone loads nothing."""
    kinds = [child.type for child in node.children]
    inner = node.child_by_field_name("declaration")
    if "type" in kinds or "namespace" in kinds or (inner and _is_only_types(inner)):
        yield _replace(node, b";")
    elif node.type == "import_alias" or "import_require_clause" in kinds:
        yield _replace(node.children[0], b"const")
    elif "=" in kinds:
        yield _replace(node.children[0], b"module.exports")
    elif inner is None:
        yield from _specifiers(node)


def _specifiers(link: Node) -> Rewrites:
    names = parts(link)
    while wrapped := [each for each in names if each.type in ("import_clause", "named_imports", "export_clause")]:
        names = [each for each in names if each not in wrapped] + [part for each in wrapped for part in parts(each)]
    types = [each for each in names if each.type.endswith("_specifier") and _has(each, "type")]
    if types and all(each in types or each.type in ("string", "import_attribute") for each in names):
        yield _replace(link, b";")
    for each in types:
        yield from _list_item(each)


def _filling(node: Node, name: bytes, body: Node, ending: bytes = b"") -> Rewrites:
    """Makes the body of an enum or a namespace a function that fills in the object `$$`, which may exist already."""
    steps = [step.strip() for step in name.split(b".")]
    *outer, own = (b".".join(steps[: count + 1]) for count in range(len(steps)))
    opening = b"".join(b"%b || (%b = {});" % (each, each) for each in outer)
    yield Rewrite(node.start_byte, body.start_byte + 1, b"var %b;%b(function ($$) {" % (steps[0], opening))
    yield Rewrite(body.end_byte - 1, body.end_byte, b";%b})(%b || (%b = {}));" % (ending, own, own))


def _enum(node: Node) -> Rewrites:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if name is None or body is None:
        return
    yield from _filling(node, _text(name), body)
    yield from (_replace(comma) for comma in body.children if comma.type == ",")
    values = [member.child_by_field_name("value") for member in parts(body)]
    computed = b" ".join(_text(value) for value in values if value and value.type not in ("string", "number"))
    base, step = b"0", -1
    for member, value in zip(parts(body), values, strict=True):
        label = member.child_by_field_name("name") or member
        key = _text(label) if label.type == "string" else json.dumps(_text(label).decode(errors="replace")).encode()
        # A later member may use this one by its bare name.
        local = (
            b"var %b = $$[%b];" % (_text(label), key) if label.type != "string" and _text(label) in computed else b""
        )
        is_text = value is not None and value.type in ("string", "template_string")
        before = (b"$$[%b] = " if is_text else b"$$[$$[%b] = ") % key
        after = b";" if is_text else b"] = %b;" % key
        if value is None:
            step += 1
            yield _replace(member, b"%b%b + %d%b%b" % (before, base, step, after, local))
        else:
            base, step = b"$$[%b]" % key, 0
            yield Rewrite(member.start_byte, value.start_byte, before)
            yield _after(member, after + local)


def _namespace(node: Node) -> Rewrites:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if name is None or body is None:
        return
    if _is_only_types(node):
        yield _replace(node, b";")
        return
    names: list[bytes] = []
    for statement in parts(body):
        inner = statement.child_by_field_name("declaration") if statement.type == "export_statement" else None
        if inner and not _is_only_types(inner):
            yield from (_replace(keyword) for keyword in statement.children if keyword.type == "export")
            names += _declared(inner)
    yield from _filling(node, _text(name), body, b"".join(b"$$.%b = %b;" % (each, each) for each in names))


def _declared(node: Node) -> Iterator[bytes]:
    """The names that a declaration or a pattern binds."""
    if node.type in ("identifier", "type_identifier", "shorthand_property_identifier_pattern"):
        yield _text(node)
    elif node.type in ("import_alias", "nested_identifier"):
        yield from _declared(parts(node)[0])
    else:
        named = filter(None, map(node.child_by_field_name, ("name", "left", "value")))
        for part in [only] if (only := next(named, None)) else parts(node):
            yield from _declared(part)


_REWRITERS: dict[str, Callable[[Node], Rewrites]] = {
    "type": lambda node: iter([_replace(node)]),
    "declaration": lambda node: iter([_replace(node, b";")]),
    "cast": _cast,
    "assertion": _assertion,
    "field": _field,
    "receiver": _list_item,
    "method": _method,
    "link": _link,
    "enum": _enum,
    "namespace": _namespace,
}
