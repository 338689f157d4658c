"""Reads a top-level statement as a script: its steps in the order that they run."""

from tree_sitter import Node

from bundlescan.frontend.scripts import expressions, functions, statements
from bundlescan.frontend.scripts.reader import Reader
from bundlescan.ir.script import Code, Declare, Identifier

_READERS = expressions.READERS | functions.READERS | statements.READERS


def script_of(node: Node, form: str) -> Code:
    code = Reader(node, _READERS).read(node)
    return Declare(Identifier("$default"), code) if form == "default" else code
