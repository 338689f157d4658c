"""Works out the arguments of a call from literals and the local variables that hold them."""

from collections.abc import Iterable

from msgspec.structs import replace
from tree_sitter import Node

from bundlescan.gate.source.syntax import (
    FUNCTIONS,
    WRAPPERS,
    Source,
    children,
    enclosing,
    holds,
    is_hoisted,
    is_written,
    key_of,
    member_key,
    parent,
    text,
)
from bundlescan.gate.source.uses import UNDEFINED, UNKNOWN, Value

_GIVEN = Value("given")
_MADE = Value("given", open=True)
_EMPTY = Value("given", empty=True, fields={})
_CONVERSIONS = ("Number", "String", "Boolean", "parseInt", "parseFloat", "Math", "AbortSignal")
_MAX_DEPTH = 50
_READERS = ("console", "JSON", "structuredClone")


class Values:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._variables: dict[int, Value] = {}
        self._depth = 0

    def of(self, node: Node | None) -> Value:
        if node is None or self._depth >= _MAX_DEPTH:
            return UNKNOWN
        self._depth += 1
        value = self._of(node)
        self._depth -= 1
        return value

    def _of(self, node: Node) -> Value:
        part = node.child_by_field_name
        match node.type:
            case "undefined":
                return UNDEFINED
            case "null":
                return Value("null", falsy=True)
            case "number":
                count = _number(text(node))
                return Value("given", falsy=count == 0, count=count)
            case "true" | "false" | "regex" | "string" | "template_string":
                return Value("given", falsy=text(node) in ("false", '""', "''", "``"))
            case "identifier" | "shorthand_property_identifier":
                return self._variable(node)
            case "object":
                return _merged(map(self._property, children(node)))
            case "array":
                counts = [count for item in children(node) if (count := self.of(item).count) is not None]
                return Value("given", empty=not children(node), count=min(counts, default=None))
            case "member_expression" | "subscript_expression":
                key, holder = member_key(node), self.of(part("object"))
                return holder.get([key]) if key and holder.fields is not None else UNKNOWN
            case "call_expression":
                return self._result(part("function"), children(part("arguments")))
            case "new_expression":
                return _MADE
            case "ternary_expression":
                return _either(self.of(part("consequence")), self.of(part("alternative")))
            case "unary_expression":
                operator = text(part("operator"))
                return UNDEFINED if operator == "void" else _computed(operator, self.of(part("argument")))
            case "binary_expression":
                return self._binary(text(part("operator")), part("left"), part("right"))
            case "type_assertion":
                return self.of(children(node)[-1])
        if node.type in WRAPPERS or node.type == "jsx_expression":
            return self.of(next(iter(children(node)), None))
        return _GIVEN if node.type in FUNCTIONS else UNKNOWN

    def of_attributes(self, element: Node) -> Value:
        """The props of a JSX element."""
        parts = []
        for attribute in element.children_by_field_name("attribute"):
            first, *value = children(attribute) or [attribute]
            if attribute.type == "jsx_attribute":
                parts.append(_object({text(first): self.of(value[0]) if value else _GIVEN}))
            else:
                parts.append(self._property(first))
        return _merged(parts)

    def _property(self, node: Node) -> Value:
        """One member of an object literal, as an object of its own."""
        if node.type == "spread_element":
            return self.of(children(node)[0])
        if node.type == "shorthand_property_identifier":
            return _object({text(node): self.of(node)})
        key = key_of(node.child_by_field_name("key") or node.child_by_field_name("name"))
        if key is None or key == "__proto__":
            return UNKNOWN
        if node.type == "pair":
            return _object({key: self.of(node.child_by_field_name("value"))})
        return _object({key: UNKNOWN if node.children[0].type == "get" else _GIVEN})

    def _binary(self, operator: str, left: Node | None, right: Node | None) -> Value:
        if operator not in ("??", "||", "&&"):
            return _computed(operator, self.of(left), self.of(right))
        fallback = self.of(right)
        if operator == "&&":
            return _either(fallback, _EMPTY) if fallback.fields is not None else UNKNOWN
        first = self.of(left)
        if first.kind == "given" and not (first.falsy and operator == "||"):
            return first
        if first.kind in ("undefined", "null"):
            return fallback
        return replace(_MADE, falsy=fallback.falsy or operator == "??") if fallback.kind == "given" else UNKNOWN

    def _result(self, callee: Node | None, arguments: list[Node]) -> Value:
        if text(callee) in ("Object.freeze", "Object.assign"):
            return _merged(map(self.of, arguments))
        root = _root(callee)
        if root is None or not (text(root) in _CONVERSIONS or self._is_from_package(root)):
            return UNKNOWN
        # A package's own helper, such as a stop condition, gives a value. The user's function might not.
        counted = len(arguments) == 1 and not text(root).startswith("Math")
        count = self.of(arguments[0]).count if counted else None
        return replace(_MADE, count=count, falsy=text(root) in _CONVERSIONS and not count)

    def _is_from_package(self, name: Node) -> bool:
        declared = self._source.declaration(name)
        statement = declared and enclosing(declared, {"import_statement", "variable_declarator", *FUNCTIONS})
        if statement is None:
            return False
        origin = text(statement.child_by_field_name("source") or statement.child_by_field_name("value"))
        loads = statement.type == "import_statement" or origin.startswith(("require(", "await import("))
        return loads and not origin.rpartition("(")[2][1:].startswith((".", "/", "~", "#", "@/"))

    def _variable(self, name: Node) -> Value:
        declared = self._source.declaration(name)
        if declared is None:
            return Value("given", count=float("inf")) if text(name) == "Infinity" else UNKNOWN
        if declared.id not in self._variables:
            self._variables[declared.id] = UNKNOWN  # while it is worked out, should it refer to itself
            self._variables[declared.id] = self._declared(declared)
        return self._variables[declared.id]

    def _declared(self, name: Node) -> Value:
        declarator, references = parent(name), self._source.references(name)
        if any(map(is_written, references)) or is_hoisted(name):
            return UNKNOWN
        if declarator.type in ("function_declaration", "class_declaration"):
            return _GIVEN
        if declarator.type != "variable_declarator":
            return UNKNOWN
        value = self.of(declarator.child_by_field_name("value"))
        for reference in references:
            value = self._after(reference, value)
        return value

    def _after(self, reference: Node, value: Value) -> Value:
        """What is still known of an object after one more use of it, which may change it."""
        holder = parent(reference)
        if holder.type in WRAPPERS:
            return self._after(holder, value)
        if holder.type in ("member_expression", "subscript_expression") and holds(holder, "object", reference):
            key = member_key(holder)
            if value.fields is None:
                return replace(value, empty=False)  # an array may be pushed to
            if key is None:
                return UNKNOWN if is_written(holder) else value
            if key not in value.fields and not is_written(holder):
                return value
            changed = UNKNOWN if is_written(holder) else self._after(holder, value.fields[key])
            return replace(value, empty=False, fields=value.fields | {key: changed})
        if value.fields is None:
            return value
        if holder.type == "arguments":
            call = parent(holder)
            callee = call.child_by_field_name("function") or call.child_by_field_name("constructor")
            root = _root(callee)
            copied = text(callee).startswith("Object.") and children(holder)[0] != reference
            return value if copied or text(root) in _READERS or self._leads_to_package(root) else UNKNOWN
        aliased = holder.type == "variable_declarator" and children(holder)[0].type == "identifier"
        if aliased:
            for alias in self._source.references(children(holder)[0]):
                value = self._after(alias, value)
            return value
        return UNKNOWN if holder.type in ("assignment_expression", "return_statement", "array") else value

    def _leads_to_package(self, name: Node | None) -> bool:
        """Whether a name is an import of a package, or an instance made from one."""
        if name is None or self._is_from_package(name):
            return name is not None
        declared = self._source.declaration(name)
        made = _root(parent(declared).child_by_field_name("value")) if declared else None
        return made is not None and self._is_from_package(made)


def _root(node: Node | None) -> Node | None:
    """The name that a chain of members and calls starts with."""
    while node is not None and node.type != "identifier":
        leads_on = node.type in WRAPPERS or node.type in ("member_expression", "call_expression", "new_expression")
        node = children(node)[0] if leads_on else None
    return node


def _object(fields: dict[str, Value]) -> Value:
    return Value("given", fields=fields)


def _computed(operator: str, *operands: Value) -> Value:
    """`60 * 1000` and `-1` are never zero, while `a - b` and `!a` may be falsy."""
    keeps_truth = operator in ("*", "**", "+", "<<") or (operator == "-" and len(operands) == 1)
    return Value("given", falsy=not keeps_truth or any(each.falsy or each.kind != "given" for each in operands))


def _merged(parts: Iterable[Value]) -> Value:
    fields: dict[str, Value] = {}
    is_open = False
    for part in parts:
        if part.open:
            # It may hold any key, and `undefined` under it brings the default back.
            fields, is_open = dict.fromkeys(fields, UNKNOWN), True
        fields |= part.fields or {}
    return Value("given", empty=not fields and not is_open, fields=fields, open=is_open)


def _either(one: Value, other: Value, depth: int = 3) -> Value:
    if one.fields is None and other.fields is None and one.kind == other.kind:
        count = one.count if one.count == other.count else None
        return Value(one.kind, falsy=one.falsy or other.falsy, count=count, open=one.open or other.open)
    if not depth or (depth < 3 and one.kind != other.kind) or (one.fields is None and other.fields is None):
        return UNKNOWN
    keys = {*(one.fields or ()), *(other.fields or ())}
    fields = {key: _either(one.get([key]), other.get([key]), depth - 1) for key in keys}
    return Value("given" if one.kind == other.kind else "unknown", fields=fields, open=one.open or other.open)


def _number(literal: str) -> float | None:
    try:
        return float(int(literal, 0) if literal[1:2].lower() in ("x", "o", "b") else literal)
    except ValueError, OverflowError:
        return None
