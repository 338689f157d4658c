"""Parses pieces of code. A large one that an earlier release had in another form is parsed only where it differs."""

from collections.abc import Iterator

from tree_sitter import Node, Parser, Tree

from bundlescan.frontend.grammar import JAVASCRIPT
from bundlescan.frontend.repairs import JAVASCRIPT_REPAIRS, repaired

SMALLEST, LARGEST = 600, 200_000
"""The bytes of a piece whose tree is kept. A larger one is minified or wrapped, and every part of it changes."""
MOST_BYTES = 1_000_000
"""Of all those pieces. Their trees are some forty times larger."""
HEAD, BLOCK, REACH = 40, 128, 8192


class Trees:
    def __init__(self) -> None:
        self._parser = Parser(JAVASCRIPT)
        self._kept: dict[bytes, tuple[bytes, Tree]] = {}
        """By how the text starts, the longest unused first."""
        self._bytes = 0

    def parse(self, text: bytes) -> Node:
        root = self._parser.parse(text).root_node
        return self._repaired(root, text)

    def parse_again(self, text: bytes) -> Node:
        """The same tree as `parse` gives."""
        if not SMALLEST < len(text) < LARGEST:
            return self.parse(text)
        head = text[:HEAD].translate(None, b"0123456789")[: HEAD - 6]
        earlier = self._take(head) if head in self._kept else None
        tree = self._parser.parse(text, _edited(*earlier, text)) if earlier else self._parser.parse(text)
        if tree.root_node.has_error:  # How the parser gets past an error depends on what it could reuse.
            return self.parse(text) if earlier else self._repaired(tree.root_node, text)
        self._kept[head] = text, tree
        self._bytes += len(text)
        while self._bytes > MOST_BYTES:
            self._take(next(iter(self._kept)))
        return tree.root_node

    def _take(self, head: bytes) -> tuple[bytes, Tree]:
        self._bytes -= len(self._kept[head][0])
        return self._kept.pop(head)

    def _repaired(self, root: Node, text: bytes) -> Node:
        return repaired(self._parser, root, text, JAVASCRIPT_REPAIRS)[0]


def _edited(old: bytes, tree: Tree, new: bytes) -> Tree:
    """A copy, since nodes of the tree may still wait to be lowered. Nothing reads its rows and columns."""
    tree = tree.copy()
    for start, removed, added in differences(old, new):
        tree.edit(start, start + removed, start + added, (0, start), (0, start + removed), (0, start + added))
    return tree


def differences(old: bytes, new: bytes) -> Iterator[tuple[int, int, int]]:
    """(offset in `new`, bytes removed, bytes added): all but the blocks of `old` that `new` holds, in their order."""
    was = now = 0
    for start in range(0, len(old), BLOCK):
        block = old[start : start + BLOCK]
        if (found := now if new.startswith(block, now) else new.find(block, now, now + REACH)) >= 0:
            if start > was or found > now:
                yield _trimmed(now, old[was:start], new[now:found])
            was, now = start + len(block), found + len(block)
    if len(old) > was or len(new) > now:
        yield _trimmed(now, old[was:], new[now:])


def _trimmed(offset: int, removed: bytes, added: bytes) -> tuple[int, int, int]:
    """Without what both start and end with, since every token that an edit touches is parsed again."""
    head = _common_start(removed, added)
    both = head + _common_start(removed[head:][::-1], added[head:][::-1])
    return offset + head, len(removed) - both, len(added) - both


def _common_start(one: bytes, other: bytes) -> int:
    size = min(len(one), len(other))
    return (8 * size - (int.from_bytes(one[:size]) ^ int.from_bytes(other[:size])).bit_length()) // 8
