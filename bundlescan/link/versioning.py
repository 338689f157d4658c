"""Hides a release's own version from the evaluation.

It changes in every release and reaches most functions through a user agent, so none could be kept from the last one.
"""


def stand_in(version: str) -> str:
    """As long as the version, so that every offset stays right."""
    return "~v".ljust(len(version), "~") if len(version) > 4 and version.isascii() else version


def hidden(source: bytes, version: str) -> bytes:
    for quote in "\"'":
        source = source.replace(f"{quote}{version}{quote}".encode(), f"{quote}{stand_in(version)}{quote}".encode())
    return source


def shown(text: str, version: str) -> str:
    return text.replace(stand_in(version), version) if "~v~~~" in text else text
