"""Cuts a file where top-level statements are likely to start, so that unchanged pieces need not be parsed again."""

import re
from collections.abc import Mapping

BOUNDARY = re.compile(rb"\n(?=(?:var|let|const|function|async function|class|export|import)[ *{])")
MINIFIED_PIECE = 10_000
"""Code whose pieces are larger on average is minified. It breaks lines only in templates, where a cut is wrong."""


def cut(source: bytes, followers: Mapping[bytes, bytes] = {}) -> list[bytes]:
    """The pieces, which give the source when joined by newlines.

    A cut inside a template, comment or block leaves a piece that does not parse, and the caller joins it again.
    `followers` has the piece that came after each in an earlier text. Finding it again is quicker than a search.
    """
    pieces, piece, start = [], b"", 0
    while start <= len(source):
        piece = followers.get(piece, b"")
        if not (piece and source.startswith(piece, start) and BOUNDARY.match(source, start + len(piece))):
            boundary = BOUNDARY.search(source, start)
            piece = source[start : boundary.start() if boundary else None]
        pieces.append(piece)
        start += len(piece) + 1
    return pieces if len(source) < MINIFIED_PIECE * max(len(pieces), 10) else [source]
