"""Whether one part of a package can run another, so that a function the project never calls may still run for it.

The answer goes by names alone, without scopes. That can only find too many routes, which is the safe side.
"""

import posixpath
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from tree_sitter import Node, Parser, Query, QueryCursor

from bundlescan.gate.source.syntax import CLASSES, FUNCTIONS, children, key_of, language, member_key, text

_MENTIONS = """
[(identifier) (shorthand_property_identifier) (shorthand_property_identifier_pattern)] @name
(member_expression property: (_) @member)
(subscript_expression index: (string (string_fragment) @member))
(pair_pattern key: (property_identifier) @member)
(call_expression function: [(import) (identifier)] arguments: (arguments . (string (string_fragment) @file) .))
(assignment_expression left: (member_expression property: (_) @written))
(member_expression object: (identifier) @_global (#any-of? @_global "Object" "JSON" "Promise") property: (_) @written)
(arguments (this) @name)
"""
_MADE = "(new_expression constructor: [(identifier) @made (member_expression property: (_) @made)])"
_PARTS = f"""
(expression_statement
  (assignment_expression left: (member_expression object: (this) property: (_) @field) right: {_MADE}))
(field_definition property: (_) @field value: {_MADE})
"""
_CONTAINERS = frozenset(
    {
        "program",
        "statement_block",
        "expression_statement",
        "parenthesized_expression",
        "sequence_expression",
        "unary_expression",
        "binary_expression",
        "lexical_declaration",
        "variable_declaration",
        "export_clause",
        "if_statement",
        "else_clause",
        "try_statement",
        "arguments",
        "object",
        "member_expression",
    }
)


class _Unit(NamedTuple):
    """A top-level declaration, or a method of one."""

    name: str
    mentions: frozenset[str]
    """Variables by name, members with a leading dot, files with a slash, classes only made into a field with a plus."""
    of_class: str | None = None
    renames: bool = False
    is_getter: bool = False


class Internals:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._units: dict[str, set[_Unit]] = defaultdict(set)
        self._methods: dict[str, set[_Unit]] = defaultdict(set)
        for path, data in files.items():
            for unit in _File(path, data).units():
                self._units[unit.name].add(unit)
                if unit.of_class:
                    self._methods[unit.of_class].add(unit)
        # An export's getter only loads the function of that name, often through a switch over all the others.
        for units in self._units.values():
            if any(not (unit.is_getter or unit.renames or unit.of_class) for unit in units):
                units -= {unit for unit in units if unit.is_getter}

    def declares(self, name: str) -> bool:
        return name in self._units

    def classes_with(self, holder: str, method: str) -> set[str]:
        """The classes that declare a method, among those that a class name or a field stands for."""
        return {name for name in self.spellings(holder) if any(u.name == method for u in self._methods.get(name, ()))}

    def spellings(self, name: str) -> set[str]:
        """A name, and those that it is only another name for."""
        names, stack = {name}, [name]
        while stack:
            found = {m.lstrip(".") for unit in self._units.get(stack.pop(), ()) if unit.renames for m in unit.mentions}
            stack += found - names
            names |= found
        return names

    def mentioned_from(self, names: Iterable[str]) -> set[str]:
        """All that the code of these exports and methods mentions. A method counts once its class does."""
        stack = [f".{name}" for name in names]
        reached: set[str] = set()
        mentioned: set[str] = set()
        run: set[_Unit] = set()
        while stack:
            if (mention := stack.pop()) in reached:
                continue
            if mention.startswith("+"):
                reached.add(mention)
                mentioned |= (made := self._constructed(mention[1:]))
                stack += made
                continue
            name = mention.removeprefix(".")
            reached.update((mention, name))
            for unit in (*self._units.get(name, ()), *self._methods.get(name, ())):
                live = unit.of_class is None or (unit.of_class in reached and f".{unit.name}" in reached)
                if live and unit not in run:
                    run.add(unit)
                    mentioned |= unit.mentions
                    stack += unit.mentions
        return mentioned

    def _constructed(self, name: str) -> set[str]:
        """A client makes its parts at once. A part's methods can run only when its field is read, or it lets them."""
        spellings = self.spellings(name)
        units = (unit for each in spellings for unit in self._units.get(each, ()))
        mentions = {mention for unit in units if not (unit.renames or unit.of_class) for mention in unit.mentions}
        methods = {f".{unit.name}" for each in spellings for unit in self._methods.get(each, ())}
        return mentions if methods and mentions.isdisjoint({"this", *methods}) else {name}


@cache
def _query(source: str) -> Query:
    return Query(language("js"), source)


class _File:
    def __init__(self, path: str, data: bytes) -> None:
        self._path = path
        self._root = Parser(language("js")).parse(data).root_node
        captures = QueryCursor(_query(_MENTIONS)).captures(self._root)
        written = {node.start_byte for node in captures.get("written", ())}
        mentions = [(node.start_byte, text(node)) for node in captures.get("name", ())]
        mentions += [(n.start_byte, f".{text(n)}") for n in captures.get("member", ()) if n.start_byte not in written]
        mentions += [(n.start_byte, self._file(text(n))) for n in captures.get("file", ()) if text(n).startswith(".")]
        parts = [(m["field"][0], m["made"][0]) for _, m in QueryCursor(_query(_PARTS)).matches(self._root)]
        self._fields = [_Unit(text(field), frozenset({text(made)}), renames=True) for field, made in parts]
        mentions = sorted((dict(mentions) | {made.start_byte: f"+{text(made)}" for _, made in parts}).items())
        self._offsets = [offset for offset, _ in mentions]
        self._mentions = [mention for _, mention in mentions]

    def units(self) -> Iterator[_Unit]:
        yield from self._fields
        stack = [self._root]
        while stack:
            node = stack.pop()
            part = node.child_by_field_name
            if node.type in _CONTAINERS:
                stack += children(node)
            elif node.type == "import_statement":
                yield from self._imports(node)
            elif node.type == "export_specifier":
                local, exported = text(part("name")), text(node.children[-1])
                name = self._file() if exported == "default" else exported
                yield _Unit(name, frozenset({local} - {name}), renames=True)
            elif node.type == "export_statement":
                stack += children(node)
                if any(child.type == "default" for child in node.children):
                    yield from self._declare(self._file(), part("value") or part("declaration"))
            elif node.type == "assignment_expression":
                yield from self._assign(part("left"), part("right"))
                stack += [right] if (right := part("right")) and right.type in ("object", node.type) else []
            elif node.type == "call_expression":
                names = [key_of(argument) for argument in children(part("arguments")) if argument.type == "string"]
                if names and names[0]:  # Object.defineProperty(exports, "name", ...)
                    yield _Unit(names[0], self._in(node), is_getter=True)
                else:
                    stack += children(node)
            elif node.type == "variable_declarator":
                yield from self._destructure(part("name"), part("value"))
            elif node.type == "pair":
                yield from self._declare(key_of(part("key")) or "", part("value"))
            elif node.type in ("function_expression", "arrow_function"):  # a module wrapper
                stack += filter(None, [part("body")])
            elif node.type in FUNCTIONS or node.type in CLASSES:
                yield from self._declare(text(part("name")), node)

    def _assign(self, target: Node | None, value: Node | None) -> Iterator[_Unit]:
        if target is None or target.type == "identifier":
            yield from self._declare(text(target), value)
        elif text(target) in ("module.exports", "exports.default"):
            yield from self._declare(self._file(), value)
        else:
            yield from self._declare(member_key(target) or "", value)

    def _destructure(self, pattern: Node | None, value: Node | None) -> Iterator[_Unit]:
        if pattern is None or pattern.type == "identifier":
            yield from self._declare(text(pattern), value)
            return
        for part in children(pattern):
            if part.type == "pair_pattern":
                yield _Unit(text(children(part)[-1]), frozenset({text(children(part)[0])}), renames=True)

    def _imports(self, statement: Node) -> Iterator[_Unit]:
        file = self._file(key_of(statement.child_by_field_name("source")) or "")
        for part in children(children(statement)[0]):
            if part.type == "identifier":
                yield _Unit(text(part), frozenset({file}), renames=True)
            for specifier in children(part) if part.type == "named_imports" else ():
                imported, local = text(specifier.children[0]), text(specifier.children[-1])
                if imported != local:
                    yield _Unit(local, frozenset({file if imported == "default" else imported}), renames=True)

    def _declare(self, name: str, value: Node | None) -> Iterator[_Unit]:
        if value is None:
            return
        if value.type in CLASSES:
            own = {mention for part in children(value) if part.type == "class_heritage" for mention in self._in(part)}
            for member in children(value.child_by_field_name("body")):
                method = key_of(member.child_by_field_name("name")) if member.type == "method_definition" else None
                if method in (None, "constructor", "then", "toString", "toJSON"):
                    own |= self._in(member)
                else:
                    yield _Unit(method or "", self._in(member), name)
            yield _Unit(name, frozenset(own))
            return
        own_name = value.child_by_field_name("name")
        mentions = self._in(value, own_name.end_byte if own_name and text(own_name) == name else 0)
        is_getter = value.type == "arrow_function" and children(value)[-1].type == "identifier"
        yield _Unit(name, mentions, renames=is_getter or value.type in ("identifier", "member_expression"))

    def _in(self, node: Node, after: int = 0) -> frozenset[str]:
        first = bisect_left(self._offsets, max(node.start_byte, after))
        return frozenset(self._mentions[first : bisect_left(self._offsets, node.end_byte)])

    def _file(self, specifier: str | None = None) -> str:
        """The name of a file's default export."""
        path = posixpath.join(posixpath.dirname(self._path), specifier) if specifier else self._path
        stem = posixpath.normpath(f"/{path}")
        return (posixpath.splitext(stem)[0] if stem.endswith("js") else stem).removesuffix("/index") or "/"
