"""Hides a release's own version from the evaluation.

It changes in every release and reaches most functions through a user agent, so none could be kept from the last one.
"""

from msgspec.structs import replace

from bundlescan.model.facts import Finding

STAND_IN = "~v~~~"


def hidden(source: bytes, version: str) -> bytes:
    """Only where the version is a whole string. Lines stay as they are, and columns after it move by a few bytes."""
    if len(version) < len("1.0.0") or not version.isascii():
        return source
    for quote in b'"', b"'":  # Searching from the right is twice as fast as `replace`.
        source = (quote + STAND_IN.encode() + quote).join(source.rsplit(quote + version.encode() + quote))
    return source


def shown(finding: Finding, version: str) -> Finding:
    if STAND_IN not in finding.value:
        return finding
    meaning = finding.meaning and finding.meaning.replace(STAND_IN, version)
    return replace(finding, value=finding.value.replace(STAND_IN, version), meaning=meaning)
