"""The values of JavaScript's number and string literals."""

import re

from bundlescan.ir.terms import UNKNOWN_TERM, Term

ESCAPE = re.compile(
    r"\\(?:u\{([0-9a-fA-F]{1,5}|10[0-9a-fA-F]{4})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.S
)
LEGACY_OCTAL = re.compile(rb"0[0-7]+")
SINGLE = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}


def number(source: bytes) -> Term:
    text = source.replace(b"_", b"").removesuffix(b"n").lower()
    text = b"0o" + text if LEGACY_OCTAL.fullmatch(text) else text
    try:
        return float(int(text, 0)) if text.startswith((b"0x", b"0o", b"0b")) else float(text)
    except ValueError, OverflowError:
        return UNKNOWN_TERM


def string(source: bytes) -> str:
    """The text between a literal's quotes."""
    text = source.decode(errors="replace")
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "\\" not in text:
        return text
    # Escapes spell characters beyond the basic plane as surrogate pairs.
    return ESCAPE.sub(_unescape, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescape(match: re.Match[str]) -> str:
    code = match[1] or match[2] or match[3]
    return chr(int(code, 16)) if code else SINGLE.get(match[4], match[4])
