"""Asks the pattern rules about one node at a time. Few nodes need it, so that is far quicker than searching a tree."""

import re
from collections.abc import Sequence

from tree_sitter import Node, Query, QueryCursor

from bundlescan.frontend.grammar import JAVASCRIPT
from bundlescan.rulebook.code_rules import PatternRule

MOST_OPEN_MATCHES = 60_000
"""Beyond 65,535 the query cursor crashes."""
_NOT_SYNTAX = re.compile(rb'"(?:\\.|[^"\\])*"|;.*')

Mark = tuple[str, dict[str, list[Node]]]
"""A rule's id and its captures."""


class Marks:
    def __init__(self, patterns: Sequence[PatternRule]) -> None:
        sources = [rule.query.encode() + b"\n" for rule in patterns]
        source = b"".join(sources)
        query = Query(JAVASCRIPT, source.decode())
        count = query.pattern_count
        spans = [(query.start_byte_for_pattern(n), query.end_byte_for_pattern(n)) for n in range(count)]
        rule_at = [rule.id for rule, each in zip(patterns, sources, strict=True) for _ in each]
        self._rules = [rule_at[start] for start, _ in spans]
        texts = [_NOT_SYNTAX.sub(b"", source[start:end]) for start, end in spans]
        self._levels = max(map(_levels_above_site, texts), default=0)
        self._value_levels = max((_levels_above_site(text) for text in texts if b"@value" in text), default=0)
        self._at, self._around = (QueryCursor(query, match_limit=MOST_OPEN_MATCHES) for _ in range(2))
        self._at.set_max_start_depth(0)

    def rule_for(self, node: Node, statement: Node) -> str | None:
        """The rule that takes a node of a top-level statement for a `@site`."""
        marks = self._marks(self._at, node, node) or self._marks_from_above(node, statement, self._levels)
        return marks[0][0] if marks else None

    def with_value(self, call: Node, statement: Node) -> Mark | None:
        """The last match that takes a call for a `@site`, and names a `@value`. The user's rules are the last."""
        marks = self._marks(self._at, call, call)
        if self._value_levels:
            marks += self._marks_from_above(call, statement, self._value_levels)
        valued = [mark for mark in reversed(marks) if "value" in mark[1]]
        return max(valued, key=lambda mark: self._rules.index(mark[0]), default=None)

    def _marks_from_above(self, node: Node, statement: Node, levels: int) -> list[Mark]:
        top = node
        for _ in range(levels):
            top = (top != statement and top.parent) or top
        self._around.set_max_start_depth(levels)
        self._around.set_byte_range(node.start_byte, node.end_byte)
        return self._marks(self._around, top, node)

    def _marks(self, cursor: QueryCursor, top: Node, node: Node) -> list[Mark]:
        matches = cursor.matches(top)
        if cursor.did_exceed_match_limit:
            raise RecursionError("a statement nests too deeply for the pattern rules")
        if not matches:
            return []
        return [(self._rules[pattern], captures) for pattern, captures in matches if node in captures.get("site", ())]


def _levels_above_site(pattern: bytes) -> int:
    """How far above its `@site` a pattern may start."""
    before = (pattern[: site.start()] for site in re.finditer(rb"@site\b", pattern))
    return max((text.count(b"(") - text.count(b")") for text in before), default=0)
