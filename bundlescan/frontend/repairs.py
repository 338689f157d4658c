"""Valid code that the grammars reject, and a spelling of the same length that they accept."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tree_sitter import Node, Parser


class Repair(NamedTuple):
    pattern: re.Pattern[bytes]
    """Its first group is what gets overwritten."""
    filler: bytes
    """A space takes out what means nothing here. Any other filler only helps the parser along."""


def _repair(pattern: bytes, filler: bytes = b" ") -> Repair:
    return Repair(re.compile(pattern), filler)


_STRING = rb"""(?:"[^"\n]*"|'[^'\n]*')"""
_KEYWORD = (
    b"await|break|case|catch|class|const|continue|delete|do|else|export|extends|false|finally|for|function|if|import|"
    b"in|instanceof|let|new|null|return|super|switch|this|throw|true|try|typeof|var|void|while|with|yield"
)
JAVASCRIPT_REPAIRS = (
    # A variable named `using`.
    _repair(rb"(?<![\w$.])usin(g)(?=\s*[-+*/|&?]*=)", b"$"),
    # A field with no value and no semicolon, before a computed key or a generator.
    _repair(
        rb"(?m)^[ \t]*(?:static[ \t]+)?#?[\w$]+(?=[ \t]*(?:\r?\n|//))(\s)(?=(?:\s|//.*|/\*(?s:.*?)\*/)*+[\[*])", b";"
    ),
    # The attributes of a re-export.
    _repair(rb"\bfrom\s*%b[ \t]*((?:with|assert)\s*\{[^{}]*\})" % _STRING),
    # The phase of an import.
    _repair(rb"\bimport\s+((?:defer|source)\s+)(?!from\s*[\"'])[*\w$]"),
    _repair(rb"\bimport(\.(?:defer|source))\("),
    _repair(rb"\b(accessor[ \t]+)[#\w$\[\"']"),
    # A keyword as the name of an attribute in JSX.
    _repair(rb"\s(%b)(?:=[{\"']|\s*/?>)" % _KEYWORD, b"_"),
    # A keyword in a list of imports or exports. The outline reads such lists from the text as it was.
    _repair(rb"\bas\s+(%b)(?=\s*[,}/])" % _KEYWORD, b"_"),
    _repair(rb"\b(%b)\s+as\s+[\w$]+\s*[,}/]" % _KEYWORD, b"_"),
)
TYPESCRIPT_REPAIRS = (
    *JAVASCRIPT_REPAIRS[2:],
    # A module as a type.
    _repair(rb"\btypeof\s+(import\(\s*%b\s*\))" % _STRING, b"_"),
    _repair(rb"\b(import\(\s*%b\s*\))\s*\.(?!then\b|catch\b|finally\b)" % _STRING, b"_"),
    _repair(rb"\b(export\s+type\s*\*[^;\"']*%b)" % _STRING),
    # A generic call signature after a line with no semicolon.
    _repair(rb"(?:[\w)\]}\"']|(?<!=)>)(\s)(?=(?:\s|//.*|/\*(?s:.*?)\*/)*+(?<=\s)<(?:\s+|const )?[A-Z])(?<=\n)", b";"),
    # The variance of a type parameter.
    _repair(rb"[<,]\s*(in\s+out|in|out)\s+[A-Z]"),
    # The type arguments of a tagged template.
    _repair(rb"[\w$)](<(?:[^<>`]|<(?:[^<>`]|<[^<>`]*>)*+>)++>)`"),
)


def repaired(parser: Parser, root: Node, text: bytes, repairs: Sequence[Repair]) -> tuple[Node, bytes]:
    """The tree and the text after the repairs. They touch only statements with an error, and no string or comment."""
    while root.has_error:
        mended = bytearray(text)
        for pattern, filler in repairs:
            for match in pattern.finditer(text):
                if _is_broken(root.descendant_for_byte_range(*match.span())):
                    start, end = match.span(1)
                    mended[start:end] = blank(match[1]) if filler == b" " else filler * (end - start)
        if mended == text:
            break
        text = bytes(mended)
        root = parser.parse(text).root_node
    return root, text


def _is_broken(node: Node | None) -> bool:
    if node is None or node.type in ("comment", "string", "string_fragment", "regex_pattern", "jsx_text"):
        return False
    while not node.has_error and node.parent and not node.type.endswith(("statement", "declaration")):
        node = node.parent
    return node.has_error


_SPACES = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


def blank(text: bytes) -> bytes:
    """Spaces, with the line breaks where they were."""
    return text.translate(_SPACES)
