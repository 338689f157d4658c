"""Cuts a file where top-level statements are likely to start, so that unchanged pieces need not be parsed again."""

import re
from collections.abc import Mapping

BOUNDARY = re.compile(rb"\n(?=(?:var|let|const|function|async function|class|export|import)[ *{])")
SAMPLE, MINIFIED_LINE = 20_000, 1000


def cut(source: bytes, followers: Mapping[bytes, bytes] = {}) -> list[bytes]:
    """The pieces, which give the source when joined by newlines.

    A cut inside a template, comment or block leaves a piece that does not parse, and the caller joins it again.
    `followers` has the piece that came after each in an earlier text. Finding it again is quicker than a search.
    """
    if len(source) > SAMPLE and source.count(b"\n", 0, SAMPLE) < SAMPLE // MINIFIED_LINE:
        return [source]  # Minified code breaks lines only in templates, where each cut would cost a failed parse.
    pieces, piece, start = [], b"", 0
    while start <= len(source):
        piece = followers.get(piece, b"")
        if not (piece and source.startswith(piece, start) and BOUNDARY.match(source, start + len(piece))):
            boundary = BOUNDARY.search(source, start)
            piece = source[start : boundary.start() if boundary else None]
        pieces.append(piece)
        start += len(piece) + 1
    return pieces
