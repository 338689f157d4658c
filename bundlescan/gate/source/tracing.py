"""Follows what a file imports from a package to each call, and to each place where it slips out of sight."""

import re
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from tree_sitter import Node

from bundlescan.gate.source.syntax import (
    CLASSES,
    WRAPPERS,
    Source,
    children,
    enclosing,
    holds,
    is_hoisted,
    is_written,
    key_of,
    line,
    member_key,
    parent,
    text,
)
from bundlescan.gate.source.uses import Path, Use
from bundlescan.gate.source.values import Values

_LOADER = re.compile(r"import|require|\w*Require|createRequire\(.*\)|.*\.(?:require|requireActual|importActual)")
_INTEROP = re.compile(r"(?:.*\.)?_*(?:toESM|importStar|importDefault|interop(?:Require|Default|Namespace)\w*)")
_COMPUTED_IMPORT = re.compile(rb"\b(?:import|require)\(\s*(?![\s\"'/])")
_ONLY_READ = frozenset(
    {
        "expression_statement",
        "unary_expression",
        "binary_expression",
        "template_substitution",
        "if_statement",
        "while_statement",
        "do_statement",
        "switch_statement",
        "switch_case",
        "ternary_expression",
        "subscript_expression",
        "sequence_expression",
    }
)
_NO_USE = frozenset({"type_query", "nested_type_identifier", "jsx_closing_element", "import_specifier"})
_MAX_PATH = 12


class Held(NamedTuple):
    """A part of the package, or of what a call into it gave."""

    path: Path = ()
    subpath: str = "."
    source: Use | None = None


Exports = dict[Path, Held]
"""What a module offers, by the keys that lead to it. The package itself is `{(): Held()}`."""


class Tracer:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.uses: list[Use] = []
        self.exports: Exports = {}
        """What the file hands on to the files that import it."""
        self._values = Values(source)
        self._queue: deque[tuple[Node, Path, Held]] = deque()
        """An expression, the keys that lead from its value to the thing held, and that thing."""
        self._seen: set[tuple[int, Path, Path, int]] = set()

    def trace(self, specifier: Node, exports: Exports) -> None:
        """Follow the module that this string names, if the string is an import at all."""
        for keys, held in exports.items():
            self._import(specifier, keys, held)
        while self._queue:
            node, keys, held = self._queue.popleft()
            state = (node.id, keys, held.path, held.source.line if held.source else 0)
            if len(held.path) > _MAX_PATH or len(self._seen) > 4 * len(self.source.data):
                self._record("escape", node, held, "leads too far to follow")
            elif state not in self._seen:
                self._seen.add(state)
                self._step(node, keys, held)

    def _import(self, specifier: Node, keys: Path, held: Held) -> None:
        holder = parent(specifier)
        if holder.type == "arguments" and self._is_loader(parent(holder).child_by_field_name("function")):
            if parent(parent(holder)).type == "expression_statement":
                self._record("escape", specifier, held, "is imported for its side effects")
            self._queue.append((parent(holder), keys, held))
        elif holder.type == "import_require_clause":
            self._bind(children(holder)[0], keys, held)
        elif holder.type in ("import_statement", "export_statement") and holds(holder, "source", specifier):
            if len(children(holder)) == 1 and holder.type == "import_statement":
                self._record("escape", specifier, held, "is imported for its side effects")
            for imported, local in () if _is_type_only(holder) else _names(holder):
                for rest, part in _select(imported, keys, held):
                    if holder.type == "export_statement":
                        self._export(specifier, (text(local), *rest) if local else rest, part)
                    elif local:
                        self._bind(local, rest, part)
        elif holder.type == "ERROR" or self._has_computed_import:
            self._record("escape", specifier, held, "may be imported by a computed name")

    @cached_property
    def _has_computed_import(self) -> bool:
        return _COMPUTED_IMPORT.search(self.source.data) is not None

    def _is_loader(self, callee: Node | None) -> bool:
        declared = self.source.declaration(callee) if callee and callee.type == "identifier" else None
        made_by = parent(declared).child_by_field_name("value") if declared else None
        return bool(_LOADER.fullmatch(text(callee))) or "createRequire(" in text(made_by)

    def _step(self, node: Node, keys: Path, held: Held) -> None:
        holder = parent(node)
        kind = holder.type
        if kind in WRAPPERS or _passes_on(holder, node):
            self._queue.append((holder, keys, held))
        elif kind in ("member_expression", "subscript_expression") and holds(holder, "object", node):
            self._member(holder, keys, held)
        elif kind in ("call_expression", "new_expression") and children(holder)[0] == node:
            self._call(holder, keys, held)
        elif kind in ("jsx_opening_element", "jsx_self_closing_element"):
            props = (self._values.of_attributes(holder),)
            self.uses.append(
                Use("call", self.source.path, line(node), held.path, held.subpath, props, source=held.source)
            )
        elif kind == "arguments" and _INTEROP.fullmatch(text(children(parent(holder))[0])):
            self._queue.append((parent(holder), keys, held))
        elif kind == "variable_declarator" and holds(holder, "value", node):
            self._bind(children(holder)[0], keys, held)
        elif kind == "assignment_expression" and holds(holder, "right", node):
            self._bind(children(holder)[0], keys, held)
            self._queue.append((holder, keys, held))
        elif kind in ("field_definition", "public_field_definition") and holds(holder, "value", node):
            self._field(holder.child_by_field_name("name") or holder.child_by_field_name("property"), keys, held)
        elif kind == "export_specifier":
            self._export(node, (text(children(holder)[-1]), *keys), held)
        elif kind == "export_statement":
            self._export(node, ("default", *keys), held)
        elif kind in ("pair", "object") and text(children(parent(_literal(holder)))[0]) == "module.exports":
            self._export(node, (text(children(holder)[0] if kind == "pair" else node), *keys), held)
        elif kind in _ONLY_READ:
            self._record("read", node, held)
        elif kind not in _NO_USE and not (node.type != "member_expression" and is_written(node)):
            self._record("escape", node, held, "is handed on")

    def _member(self, member: Node, keys: Path, held: Held) -> None:
        key = member_key(member)
        if key is None or key in ("call", "apply", "bind", "prototype"):
            self._record("escape", member, held, "is used indirectly")
        elif key == "then" and (callback := next(iter(children(member.next_named_sibling)), None)):
            parameters = callback.child_by_field_name("parameters")
            first = callback.child_by_field_name("parameter") or next(iter(children(parameters)), None)
            if first:
                self._bind(first, keys, held)
            elif not parameters:
                self._record("escape", member, held, "is handed on")
        else:
            self._queue.extend((member, rest, part) for rest, part in _select(key, keys, held))

    def _call(self, call: Node, keys: Path, held: Held) -> None:
        if keys not in ((), ("default",)):
            return
        listed = call.child_by_field_name("arguments")
        arguments = children(listed) if listed and listed.type == "arguments" else []
        spread = next((index for index, node in enumerate(arguments) if node.type == "spread_element"), None)
        callee = children(call)[0]
        at = line(callee.child_by_field_name("property") or callee)
        values = tuple(map(self._values.of, arguments))
        use = Use("call", self.source.path, at, held.path, held.subpath, values, spread, held.source)
        self.uses.append(use)
        self._queue.append((call, (), held._replace(source=use)))

    def _bind(self, target: Node, keys: Path, held: Held) -> None:
        """The value goes into a variable, a pattern or a member."""
        if target.type in ("identifier", "shorthand_property_identifier_pattern"):
            declared = self.source.declaration(target)
            if declared is None or is_hoisted(declared):
                self._record("escape", target, held, "is kept in a variable that is seen elsewhere")
            elif _is_exported(declared):
                self._export(target, (text(target), *keys), held)
            references = self.source.references(target)
            self._queue.extend((reference, keys, held) for reference in references)
            if not references:
                self._record("read", target, held)
        elif target.type in ("required_parameter", "assignment_pattern", "rest_pattern"):
            self._bind(children(target)[0], keys, held)
        elif target.type == "object_pattern":
            for part in children(target):
                first = children(part)[0] if part.type != "shorthand_property_identifier_pattern" else part
                if part.type == "rest_pattern":
                    self._bind(first, keys, held)
                elif (key := key_of(first)) is None:
                    self._record("escape", part, held, "is used indirectly")
                else:
                    for rest, inner in _select(key, keys, held):
                        self._bind(children(part)[-1] if part.type == "pair_pattern" else first, rest, inner)
        elif target.type == "member_expression" and children(target)[0].type == "this":
            self._field(target.child_by_field_name("property"), keys, held)
        elif exported := re.fullmatch(r"module\.exports|(?:module\.)?exports\.(\w+)", text(target)):
            self._export(target, (exported[1] or "default", *keys), held)
        else:
            self._record("escape", target, held, "is stored")

    def _field(self, name: Node | None, keys: Path, held: Held) -> None:
        if name is None:
            return
        owner = enclosing(name, CLASSES)
        word = text(name)
        private = word.startswith("#")
        for node in self.source.spelled(word.removeprefix("#")):
            holder = parent(node)
            if text(node) != word or enclosing(node, CLASSES) != owner:
                continue
            if holder.type == "member_expression" and not is_written(holder):
                self._queue.append((holder, keys, held))
            elif holder.type.endswith("_pattern"):
                self._record("escape", node, held, "is used indirectly")
            private |= holder.type == "public_field_definition" and text(holder).startswith("private ")
        if not private:
            self._record("escape", name, held, "is kept in a public field")

    def _export(self, node: Node, keys: Path, held: Held) -> None:
        self.exports.setdefault(keys, held)
        self._record("escape", node, held, "is exported")

    def _record(self, kind: Literal["read", "escape"], node: Node, held: Held, note: str = "") -> None:
        self.uses.append(
            Use(kind, self.source.path, line(node), held.path, held.subpath, source=held.source, note=note)
        )


def _select(key: str | None, keys: Path, held: Held) -> Iterator[tuple[Path, Held]]:
    """What is left after reading `key`, or nothing if the key leads elsewhere. None reads the whole module."""
    if keys[:1] == ("default",) and key not in (None, "default"):
        keys = keys[1:]  # CommonJS: the default export is the module
    if key is None:
        yield keys, held
    elif keys:
        if keys[0] == key:
            yield keys[1:], held
    elif key == "default" and not held.path:
        yield (), held
    else:
        yield (), held._replace(path=(*held.path, key))


def _names(statement: Node) -> Iterator[tuple[str | None, Node | None]]:
    """Each name that an import or re-export takes, with the one it gives it. None is the whole module."""
    if any(child.type == "*" for child in statement.children):
        yield None, None
    for child in children(statement):
        if child.type == "identifier":
            yield "default", child
        elif child.type in ("namespace_import", "namespace_export"):
            yield None, child.children[-1]
        elif child.type in ("import_specifier", "export_specifier") and not _is_type_only(child):
            yield text(child.child_by_field_name("name")).strip("\"'"), child.children[-1]
        elif child.type in ("import_clause", "named_imports", "export_clause"):
            yield from _names(child)


def _is_type_only(node: Node) -> bool:
    return any(child.type in ("type", "typeof") for child in node.children)


def _is_exported(name: Node) -> bool:
    statement = enclosing(name, {"lexical_declaration", "variable_declaration", "statement_block", "formal_parameters"})
    return statement is not None and parent(statement).type == "export_statement"


def _literal(node: Node) -> Node:
    return parent(node) if node.type == "pair" else node


def _passes_on(holder: Node, node: Node) -> bool:
    if holder.type == "ternary_expression":
        return not holds(holder, "condition", node)
    if holder.type == "binary_expression":
        return text(holder.child_by_field_name("operator")) in ("??", "||", "&&")
    return holder.type == "sequence_expression" and children(holder)[-1] == node
