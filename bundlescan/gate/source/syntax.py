"""One parsed file, and which declaration each of its names refers to."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from tree_sitter import Language, Node, Parser

FUNCTIONS = frozenset(
    {
        "function_declaration",
        "function_expression",
        "generator_function",
        "generator_function_declaration",
        "arrow_function",
        "method_definition",
    }
)
CLASSES = frozenset({"class", "class_declaration", "abstract_class_declaration"})
WRAPPERS = frozenset(
    {
        "parenthesized_expression",
        "await_expression",
        "as_expression",
        "satisfies_expression",
        "non_null_expression",
        "type_assertion",
        "instantiation_expression",
    }
)
"""They leave the value as it is."""
_BLOCKS = frozenset({"program", "statement_block", "for_statement", "switch_case", "switch_default"})
_NAMES = frozenset({"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"})
_PATTERN_PARTS = {
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
    "variable_declarator": "name",
    "export_statement": "declaration",
    "function_declaration": "name",
    "generator_function_declaration": "name",
    "class_declaration": "name",
}
_PATTERN_LISTS = frozenset(
    {
        "object_pattern",
        "array_pattern",
        "rest_pattern",
        "formal_parameters",
        "lexical_declaration",
        "variable_declaration",
        "import_statement",
        "import_clause",
        "import_require_clause",
        "named_imports",
        "namespace_import",
    }
)
_WORD = re.compile(rb"[\w$\x80-\xff]+")


@cache
def language(dialect: str) -> Language:
    if dialect == "js":
        import tree_sitter_javascript

        return Language(tree_sitter_javascript.language())
    import tree_sitter_typescript as typescript

    return Language(typescript.language_tsx() if dialect == "tsx" else typescript.language_typescript())


class Source:
    def __init__(self, path: str, data: bytes, typescript: bool = False) -> None:
        self.path, self.data = path, data
        typescript |= path.endswith((".ts", ".mts", ".cts"))
        dialect = "tsx" if path.endswith(".tsx") else "ts" if typescript else "js"
        self.root = Parser(language(dialect)).parse(data).root_node
        self._scopes: dict[int, dict[str, Node]] = {}
        self._references: dict[str, dict[int | None, list[Node]]] = {}
        self._offsets: dict[bytes, list[int]] = defaultdict(list)
        for word in _WORD.finditer(data):
            self._offsets[word[0]].append(word.start())

    def at(self, start: int, end: int) -> Node:
        return self.root.named_descendant_for_byte_range(start, end) or self.root

    def spelled(self, name: str) -> Iterator[Node]:
        """Every node that is this one word."""
        word = name.encode()
        return (self.at(start, start + len(word)) for start in self._offsets.get(word, ()))

    def declaration(self, name: Node) -> Node | None:
        """The name as it stands in its declaration; None for a global."""
        scope, word = name.parent, text(name)
        while scope is not None:
            if scope.id not in self._scopes:
                self._scopes[scope.id] = {text(declared): declared for declared in _declared_in(scope)}
            if word in self._scopes[scope.id]:
                return self._scopes[scope.id][word]
            scope = scope.parent
        return None

    def references(self, name: Node) -> list[Node]:
        """The other occurrences of the variable that `name` declares or refers to."""
        word = text(name)
        if word not in self._references:
            self._references[word] = defaultdict(list)
            for node in self.spelled(word):
                if node.type in _NAMES:
                    declared = self.declaration(node)
                    self._references[word][declared.id if declared else None].append(node)
        declared = self.declaration(name)
        return [node for node in self._references[word][declared.id if declared else None] if node != declared]


def _declared_in(scope: Node) -> Iterator[Node]:
    if scope.type in _BLOCKS:
        for statement in scope.named_children:
            yield from _bound(statement)
    elif scope.type in FUNCTIONS or scope.type == "catch_clause":
        yield from _bound(scope.child_by_field_name("parameters") or scope.child_by_field_name("parameter"))
    elif scope.type == "for_in_statement" and scope.child_by_field_name("kind"):
        yield from _bound(scope.child_by_field_name("left"))


def _bound(node: Node | None) -> Iterator[Node]:
    if node is None:
        return
    if node.type in _NAMES:
        yield node
    elif node.type == "import_specifier":
        yield node.named_children[-1]
    elif node.type in _PATTERN_PARTS:
        yield from _bound(node.child_by_field_name(_PATTERN_PARTS[node.type]))
    elif node.type in _PATTERN_LISTS:
        for child in node.named_children:
            yield from _bound(child)


def is_hoisted(name: Node) -> bool:
    """Whether a `var` declares it in an inner block, so that it is seen outside that block too."""
    statement = enclosing(name, {"variable_declaration", "lexical_declaration", "import_statement", *FUNCTIONS})
    if statement is None or statement.type != "variable_declaration":
        return False
    block = parent(statement)
    return block.type not in ("program", "export_statement") and parent(block).type not in FUNCTIONS


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def line(node: Node) -> int:
    return node.start_point[0] + 1


def parent(node: Node) -> Node:
    return node.parent or node


def children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def holds(node: Node, field: str, child: Node) -> bool:
    return node.child_by_field_name(field) == child


def enclosing(node: Node, types: frozenset[str] | set[str]) -> Node | None:
    found = node.parent
    while found is not None and found.type not in types:
        found = found.parent
    return found


def key_of(node: Node | None) -> str | None:
    """The key that a property name or a subscript spells, unless it is computed."""
    if node is not None and node.type == "computed_property_name":
        node = children(node)[0]
        return key_of(node) if node.type == "string" else None
    if node is None or node.type == "identifier":
        return None
    if node.type == "string":
        return text(node)[1:-1]
    return text(node) if "property_identifier" in node.type or node.type == "number" else None


def member_key(member: Node) -> str | None:
    return key_of(member.child_by_field_name("property") or member.child_by_field_name("index"))


def is_written(node: Node) -> bool:
    holder = parent(node)
    if holder.type in ("assignment_expression", "augmented_assignment_expression", "for_in_statement"):
        return holds(holder, "left", node)
    if holder.type == "unary_expression":
        return text(holder.child_by_field_name("operator")) == "delete"
    return holder.type in ("update_expression", "object_pattern", "array_pattern", "pair_pattern")
