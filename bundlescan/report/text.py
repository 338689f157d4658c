"""Small tools for text, most of which comes from packages that nobody has vetted."""

import re
import unicodedata
from collections.abc import Sequence

_NOT_PLAIN_ASCII = re.compile(r"[^ -~]")
_LOG_COMMAND = re.compile(r"(?<=##)\[|(?<=##vso)\[", re.IGNORECASE)
"""CI runners obey `##[error]` and `##vso[task...]` anywhere in a line of the log."""


def printable(text: str) -> str:
    """One line that only prints: controls, bidi marks and invisible characters become JavaScript escapes."""
    return defuse_log_commands(text if text.isprintable() else _NOT_PLAIN_ASCII.sub(_escape_hidden, text))


def defuse_log_commands(text: str) -> str:
    """The escape means the same bracket inside a JSON or JavaScript string."""
    return _LOG_COMMAND.sub(r"\\u005b", text) if "##" in text else text


def _escape_hidden(match: re.Match[str]) -> str:
    character = match[0]
    if character.isprintable():
        return character
    code = ord(character)
    return {9: r"\t", 10: r"\n", 13: r"\r"}.get(code) or (f"\\u{code:04x}" if code < 0x10000 else f"\\u{{{code:x}}}")


def width_of(text: str) -> int:
    """In terminal cells."""
    if text.isascii():
        return len(text)
    others = _NOT_PLAIN_ASCII.findall(text)
    wide = sum(unicodedata.east_asian_width(character) in ("W", "F") for character in others)
    return len(text) + wide - sum(unicodedata.combining(character) > 0 for character in others)


def head(text: str, width: int) -> str:
    """The longest start of `text` that fits."""
    text = text[: max(width, 0)]
    while (excess := width_of(text) - width) > 0 and text:
        text = text[: -((excess + 1) // 2)]
    return text


def tail(text: str, width: int) -> str:
    """The longest end of `text` that fits."""
    return head(text[: -width - 1 : -1], width)[::-1]


def clip(text: str, width: int) -> str:
    """Printable, and cut to `width` cells with an ellipsis."""
    text = printable(text[: width + 1])
    return text if head(text, width) == text else head(text, width - 1) + "…"


def pad(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def shared_length(one: Sequence[str], other: Sequence[str]) -> int:
    """Of the start that both have."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def dedent(lines: Sequence[str]) -> list[str]:
    """Source lines without the indent that they share."""
    lines = [line.expandtabs(2) for line in lines]
    indent = min((len(line) - len(line.lstrip(" ")) for line in lines if line.strip()), default=0)
    return [line[indent:] for line in lines]


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def some(items: Sequence[str], limit: int | None) -> str:
    """`a, b and 3 more`."""
    if limit is None or len(items) <= limit + 1:
        return ", ".join(items)
    return f"{', '.join(items[:limit])} and {len(items) - limit} more"


def sentence(text: str) -> str:
    """With a capital and a full stop. A name from code keeps its spelling."""
    start = text[:1].upper() if text.partition(" ")[0].isalpha() and text.partition(" ")[0].islower() else text[:1]
    return start + text[1:] + "." * (not text.endswith((".", "?", "!", "…")))
