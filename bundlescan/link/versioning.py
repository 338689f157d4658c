"""Hides a release's own version from the evaluation.

It changes in every release and reaches most functions through a user agent, so none could be kept from the last one.
"""

from msgspec.structs import replace

from bundlescan.model.facts import Finding

MARK = "~v~~~"
QUOTES = (b'"', b"'")


def _stand_in(version: str) -> str:
    """As long as the version, so that every offset stays right."""
    return MARK.ljust(len(version), "~")


def hidden(source: bytes, version: str) -> bytes:
    """Only where the version is a whole string."""
    if len(version) < len(MARK) or not version.isascii():
        return source
    first, *others = source.split(version.encode())
    pieces = [first]
    for piece in others:
        is_whole = pieces[-1].endswith(QUOTES) and piece.startswith(QUOTES)
        pieces += (_stand_in(version) if is_whole else version).encode(), piece
    return b"".join(pieces)


def shown(finding: Finding, version: str) -> Finding:
    if MARK not in finding.value:
        return finding
    meaning = finding.meaning and finding.meaning.replace(_stand_in(version), version)
    return replace(finding, value=finding.value.replace(_stand_in(version), version), meaning=meaning)
