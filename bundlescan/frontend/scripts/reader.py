"""What the readers of each kind of syntax share."""

from collections.abc import Callable

from tree_sitter import Node

from bundlescan.frontend.grammar import kinds, parts
from bundlescan.ir.script import Code, Fixed, Span, UnreadCode
from bundlescan.ir.terms import UNDEFINED

NOTHING = Fixed(UNDEFINED)
type Read = Callable[[Reader, Node], Code]


class Readers(dict[int, Read]):
    """By the id of a node's kind."""

    def of(self, *names: str) -> Callable[[Read], Read]:
        def register(read: Read) -> Read:
            self.update(dict.fromkeys(kinds(*names), read))
            return read

        return register


class Reader:
    def __init__(self, root: Node, readers: dict[int, Read]) -> None:
        self.source, self.start, self._readers = root.text or b"", root.start_byte, readers

    def read(self, node: Node | None) -> Code:
        if node is None:
            return NOTHING
        read = self._readers.get(node.kind_id)
        return UnreadCode() if read is None else read(self, node)

    def read_if_any(self, node: Node | None) -> Code | None:
        return None if node is None or node.type == "empty_statement" else self.read(node)

    def read_parts(self, node: Node) -> tuple[Code, ...]:
        return tuple([self.read(part) for part in parts(node)])

    def bytes_of(self, node: Node) -> bytes:
        return self.source[node.start_byte - self.start : node.end_byte - self.start]

    def text_of(self, node: Node | None) -> str:
        return "" if node is None else self.bytes_of(node).decode(errors="replace")

    def span(self, node: Node) -> Span:
        return Span(node.start_byte - self.start, node.end_byte - self.start)
