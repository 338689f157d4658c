"""Valid code that the grammars reject, and a spelling of the same length that they accept."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tree_sitter import Node, Parser


class Repair(NamedTuple):
    pattern: re.Pattern[bytes]
    """Its first group is what gets overwritten."""
    filler: bytes
    """A space takes out what means nothing here. Any other filler is only for the parser: names and values are
    read from the text as it was."""


def _repair(pattern: bytes, filler: bytes = b" ") -> Repair:
    return Repair(re.compile(pattern), filler)


_TEXTS = ("comment", "string", "string_fragment", "regex_pattern", "jsx_text")
_STRING = rb"""(?:"[^"\n]*"|'[^'\n]*')"""
_KEYWORD = (
    b"await|break|case|catch|class|const|continue|debugger|delete|do|else|enum|export|extends|false|finally|for|"
    b"function|if|import|in|instanceof|let|new|null|return|super|switch|this|throw|true|try|typeof|var|void|while|"
    b"with|yield"
)
_GAP = rb"(?:\s|//.*|/\*(?s:.*?)\*/)*+"
_SHARED_REPAIRS = (
    # A tagged template may hold any escape, and a string a raw NUL.
    _repair(rb"\\(u(?![\da-fA-F]{4}|\{[\da-fA-F]+\})|x(?![\da-fA-F]{2}))", b"_"),
    _repair(rb"(\x00)", b"_"),
    # A word that is a keyword only in some places, as a name or a label.
    _repair(rb"(?<![\w$.#])(using)(?![\w$]|[ \t]+[A-Za-z_$])", b"_"),
    _repair(rb"(?<![\w$.#])(async|get|set|let|yield|await|static)\s*:", b"_"),
    # A line break inside an import or an export.
    _repair(rb"\bexport(\s*\n\s*)default\b", b"\t"),
    _repair(rb"\bfrom\s*%b([ \t]*\r?\n\s*)with\s*\{" % _STRING, b"\t"),
    # The attributes of a re-export.
    _repair(rb"\bfrom\s*%b[ \t]*((?:with|assert)\s*\{[^{}]*\})" % _STRING),
    # The phase of an import.
    _repair(rb"\bimport\s+((?:defer|source)\s+)(?!from\s*[\"'])[*\w$]"),
    _repair(rb"\bimport(\.(?:defer|source))\("),
    _repair(rb"\b(accessor[ \t]+)[#\w$\[\"']"),
    # A keyword as the name of an attribute in JSX.
    _repair(rb"\s(%b)(?:=[{\"']|\s*/?>)" % _KEYWORD, b"_"),
    # An ampersand in JSX that starts no entity: in an attribute, and in a text up to the next tag.
    _repair(rb"(?<!&)(&)(?!&)(?=(?:[^\"'`<>(){};\n]{0,500}|[^\"\s]{0,2000})\"[\s/>])", b"_"),
    _repair(rb"(?<!&)(&)(?!&)(?=(?:[^<>=;{}]|\{[^{}]{0,200}\}){0,500}(?:</|\s<\w))", b"_"),
    # A keyword in a list of imports or exports. The outline reads such lists from the text as it was.
    _repair(rb"\bas\s+(%b)(?=\s*[,}/])" % _KEYWORD, b"_"),
    _repair(rb"\b(%b)\s+as\s+[\w$]+\s*[,}/]" % _KEYWORD, b"_"),
)
JAVASCRIPT_REPAIRS = (
    *_SHARED_REPAIRS,
    # A field with no value and no semicolon, before a computed key or a generator.
    _repair(
        rb"(?m)(?:^|[;{}])[ \t]*(?:static[ \t]+)?(?:#?[\w$]+|\[[\w$.]+\])(?=[ \t]*(?:\r?\n|//))(\s)(?=%b[\[*])" % _GAP,
        b";",
    ),
)
TYPESCRIPT_REPAIRS = (
    *_SHARED_REPAIRS,
    # A module as a type.
    _repair(rb"\btypeof\s+(import\(\s*%b\s*\))" % _STRING, b"_"),
    _repair(rb"\b(import\(\s*%b\s*\))\s*\.(?!then\b|catch\b|finally\b)" % _STRING, b"_"),
    _repair(rb"\b(export\s+type\s*\*[^;\"']*%b)" % _STRING),
    # A generic call signature after a line with no semicolon.
    _repair(rb"(?:[\w)\]}\"']|(?<!=)>)(\s)(?=%b(?<=\s)<(?:\s+|const )?[A-Z])(?<=\n)" % _GAP, b";"),
    # The variance of a type parameter.
    _repair(rb"[<,]\s*(in\s+out|in|out)\s+[A-Z]"),
    # The type arguments of a tagged template.
    _repair(rb"[\w$)](<(?:[^<>`]|<(?:[^<>`]|<[^<>`]*>)*+>)++>)`"),
)


def repaired(parser: Parser, root: Node, text: bytes, repairs: Sequence[Repair]) -> tuple[Node, bytes]:
    """The tree and the text after the repairs. They touch only statements with an error."""
    while root.has_error:
        mended = bytearray(text)
        for pattern, filler in repairs:
            for match in pattern.finditer(text):
                node = root.descendant_for_byte_range(*match.span())
                if node and (filler != b" " or node.type not in _TEXTS) and _is_broken(node):
                    start, end = match.span(1)
                    mended[start:end] = blank(match[1]) if filler == b" " else filler * (end - start)
        if mended == text:
            break
        text = bytes(mended)
        root = parser.parse(text).root_node
    return root, text


def _is_broken(node: Node) -> bool:
    while not node.has_error and node.parent and not node.type.endswith(("statement", "declaration")):
        node = node.parent
    return node.has_error


_SPACES = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


def blank(text: bytes) -> bytes:
    """Spaces, with the line breaks where they were."""
    return text.translate(_SPACES)
