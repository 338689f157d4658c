"""Cuts a file where top-level statements are likely to start, so that unchanged pieces need not be parsed again."""

import re

BOUNDARY = re.compile(rb"\n(?=(?:var|let|const|function|async function|class|export|import)[ *{])")


def cut(source: bytes) -> list[bytes]:
    """The pieces, which give the source when joined by newlines.

    A cut inside a template, comment or block leaves a piece that does not parse, and the caller joins it again.
    """
    return BOUNDARY.split(source)
