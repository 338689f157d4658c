"""Hides a release's own version from the evaluation.

It changes in every release and reaches most functions through a user agent, so none could be kept from the last one.
"""

from collections.abc import Iterable
from itertools import pairwise

from msgspec.structs import replace

from bundlescan.model.facts import Finding

STAND_IN = "~v~~~"
QUOTES = b'"', b"'"


def hidden(source: bytes, version: str) -> bytes:
    """Only where the version is a whole string. Lines stay as they are, and columns after it move by a few bytes."""
    if len(version) < len("1.0.0") or not version.isascii():
        return source
    parts = source.rsplit(exactly := version.encode())  # the quickest search that Python has for a short text
    text = parts[:1]
    for before, after in pairwise(parts):
        text += STAND_IN.encode() if before.endswith(QUOTES) and after.startswith(QUOTES) else exactly, after
    return b"".join(text)


def is_hidden(value: object) -> bool:
    """Nothing can be worked out from such a text, such as the major version."""
    return type(value) is str and STAND_IN in value


def shown(findings: Iterable[Finding], version: str) -> tuple[Finding, ...]:
    return tuple([_with_version(each, version) if STAND_IN in each.value else each for each in findings])


def _with_version(finding: Finding, version: str) -> Finding:
    meaning = finding.meaning and finding.meaning.replace(STAND_IN, version)
    return replace(finding, value=finding.value.replace(STAND_IN, version), meaning=meaning)
