"""Reads the default out of a sentence such as `Defaults to 10 minutes.`"""

import re
from typing import NamedTuple

_MOST_CHARACTERS = 200
_CUE = re.compile(
    r"""@default(?:Value)?\b:?
    | \bdefault(?:s|ed|ing)?(?:\ value)?[*_]{0,2}(?:\ ?[:=][*_]{0,2}|\ (?:to|is|of)\b:?)
    | \bby\ default,?\ (?:it's|it\ is|this\ is)(?=\ set\ to|\ [`\d])
    | \bdefaults?(?=\ [`'"\d]|\ true\b|\ false\b)""",
    re.I | re.X,
)
_UNIT = r"(?:ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hours?|days?|bytes|[kmg]i?b|k)\b"
_AMOUNT = rf"(?P<number>-?\d+(?:[,_]\d{{3}})*(?:\.\d+)?(?:e\d+)?(?: ?\* ?\d+(?:_\d+)*)*)`?(?: ?(?P<unit>{_UNIT}))?"
_VALUE = re.compile(
    rf"""(?: ?set to)?[ `*]*(?:{_AMOUNT}(?![\w-]|\.\d| ?[*/+] ?\d)|["'](?P<string>[^"']*)["']"""
    r"|(?P<code>(?:true|false|null|Infinity)\b|[\w$.]+\([^()]*\))|(?<=`)(?P<quoted>[^`]+)`)",
    re.I,
)
_BEFORE_CUE = re.compile(rf"(?<![\w.]){_AMOUNT}(?: [a-z]+)?,? (?:by default|\(default\))", re.I)
_LAST_ASIDE = re.compile(rf" \(`{_AMOUNT}\)\.?$", re.I)
_VAGUE = re.compile(
    r"\bby default\b|\bbuilt-in\b|\b(?:if|when) (?:not (?:set|specified|provided|given)|omitted|unset)\b", re.I
)
_CONDITION = re.compile(r"[^.;]{0,20}?\b(?:for|if|when|unless|or|otherwise|in|on|with)\b", re.I)


class Claim(NamedTuple):
    """What one file, or one piece of it, says about an option."""

    option: str
    text: str
    line: int
    owner: str | None
    stated: str | None


def claim(option: str, text: str, line: int, owner: str | None, stated: str | None) -> Claim:
    text = " ".join(text.split())
    if len(text) > _MOST_CHARACTERS:
        cue = _CUE.search(text, _MOST_CHARACTERS - 40)
        head = text[: _MOST_CHARACTERS - 80 if cue else _MOST_CHARACTERS]
        text = f"{head}… {text[cue.start() :][:80]}" if cue else f"{head}…"
    return Claim(option, text, line, owner, stated)


def stated_in(text: str) -> str | None:
    """Canonical JavaScript for a literal, an amount with its unit, or else the words as they stand."""
    text = " ".join(text.split())
    if cue := _CUE.search(text):
        return value_of(text[cue.end() :])
    if amount := _BEFORE_CUE.search(text) or _LAST_ASIDE.search(text):
        return _amount(amount)
    return _words(text[vague.start() :]) if (vague := _VAGUE.search(text)) else None


def value_of(text: str) -> str | None:
    value = _VALUE.match(text)
    # `3 for streams, otherwise 5` states no single value.
    if value is None or _CONDITION.match(text, value.end()):
        return _words(text)
    if value["number"]:
        return _amount(value)
    return f'"{value["string"]}"' if value["string"] is not None else value["code"] or value["quoted"]


def _amount(match: re.Match[str]) -> str:
    number = 1.0
    for factor in match["number"].replace(",", "").split("*"):
        number *= float(factor)
    return f"{number:.15g} {match['unit'] or ''}".strip()


def _words(text: str) -> str | None:
    return re.split(r"\.(?:\s|$)| @", text.strip(), maxsplit=1)[0][:60].strip() or None
