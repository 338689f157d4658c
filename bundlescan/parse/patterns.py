"""The JavaScript grammar, and the rules compiled for it."""

import re
from collections.abc import Sequence
from functools import cached_property

import tree_sitter_javascript
from tree_sitter import Language, Node, Query, QueryCursor

from bundlescan.rulebook.code_rules import CallRule, HelperRule, PatternRule

JAVASCRIPT = Language(tree_sitter_javascript.language())
BUNDLER_SUFFIX = re.compile(r"(?<=[A-Za-z])\$?\d+$")
LONGEST_HELPER = 2600

Mark = tuple[str, dict[str, list[Node]]]
"""A rule's id and its captures."""


def kinds(*names: str) -> frozenset[int]:
    """The ids of named node kinds. The grammar may use several for one name."""
    return frozenset(
        kind
        for kind in range(JAVASCRIPT.node_kind_count)
        if JAVASCRIPT.node_kind_is_named(kind) and JAVASCRIPT.node_kind_for_id(kind) in names
    )


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def parts(node: Node) -> list[Node]:
    """A node's children, without punctuation and comments."""
    return [child for child in node.named_children if not child.is_extra]


def unwrapped(node: Node) -> Node:
    while node.type == "parenthesized_expression":
        node = parts(node)[0]
    return node


class Patterns:
    def __init__(self, patterns: Sequence[PatternRule], helpers: Sequence[HelperRule], calls: Sequence[CallRule]):
        self._patterns = patterns
        self._helper_names = {name: rule.acts_as for rule in helpers for name in rule.names}
        self._helper_modules = {_plain(name): role for name, role in self._helper_names.items()}
        self._helper_bodies = [
            (body.mentions.encode(), re.compile(body.matches.encode()), rule.acts_as)
            for rule in helpers
            for body in rule.bodies
        ]
        self._calls = [(re.compile(name), rule.role) for rule in calls for name in rule.names]
        self._roles: dict[str, str] = {}

    @cached_property
    def _query(self) -> tuple[QueryCursor, list[str]]:
        """All patterns as one query, so that a tree is walked once, and the rule behind each pattern."""
        sources = [rule.query.encode() + b"\n" for rule in self._patterns]
        query = Query(JAVASCRIPT, b"".join(sources).decode())
        rule_at = [rule.id for rule, source in zip(self._patterns, sources, strict=True) for _ in source]
        return QueryCursor(query), [rule_at[query.start_byte_for_pattern(n)] for n in range(query.pattern_count)]

    def marks(self, node: Node) -> dict[int, Mark]:
        """The sites under a node, by node id. A match that names a value wins over one that does not."""
        cursor, rules = self._query
        found: dict[int, Mark] = {}
        for pattern, captures in cursor.matches(node):
            for site in captures.get("site", ()):
                if "value" in captures or site.id not in found:
                    found[site.id] = rules[pattern], captures
        return found

    def helper_named(self, name: str) -> str | None:
        return self._helper_names.get(BUNDLER_SUFFIX.sub("", name)) if name.startswith("_") else None

    def helper_in(self, name: str) -> str | None:
        """The helper that a dependency's module or export of this name holds."""
        return self._helper_modules.get(_plain(name))

    def helper_shaped(self, source: bytes) -> tuple[str, re.Match[bytes]] | None:
        compact = None
        for mention, shape, role in self._helper_bodies:
            if mention in source:
                compact = compact or b"".join(source.replace(b"'", b'"').split())
                if match := shape.match(compact):
                    return role, match
        return None

    def role_of(self, callee: str) -> str:
        role = self._roles.get(callee)
        if role is None:
            role = self._roles[callee] = next((role for names, role in self._calls if names.search(callee)), "")
        return role


def _plain(name: str) -> str:
    """Compilers spell one helper as `__objectSpread`, `_objectSpread2` and `_object_spread`."""
    return BUNDLER_SUFFIX.sub("", name).replace("_", "").lower()
