"""Sets a default beside what the package's own docs say about it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from bundlescan.changes.identity import names_of
from bundlescan.model.facts import Finding, Mention

_NUMBER = re.compile(r'"?(-?\d+(?:\.\d+)?) ?([A-Za-z]*)"?')
_CALL = re.compile(r"[\w$.]+\((-?\d+)\)")
_TYPE_SUFFIX = re.compile(
    r"(Constructor|Options?|Opts|Settings|Config|Configuration|Params|Parameters|Args|Input|Fields|Init|Props)+$"
)
# What one of each unit is in milliseconds and seconds, or in decimal and binary bytes.
_UNITS = {
    "": (),
    "ms|msecs?|millis|milliseconds?": (1, 1e-3),
    "s|secs?|seconds?": (1e3,),
    "m|mins?|minutes?": (6e4, 60, 1e6),
    "h|hours?": (36e5, 3600),
    "d|days?": (864e5, 86400),
    "b|bytes?": (),
    "k|ki?b": (1e3, 1 << 10),
    "mi?b": (1e6, 1 << 20),
    "gi?b": (1e9, 1 << 30),
}


class Documentation(NamedTuple):
    state: Literal["agrees", "differs", "unclear", "silent"]
    mention: Mention | None = None


class Docs:
    def __init__(self, mentions: Iterable[Mention], defaults: Iterable[Finding]) -> None:
        self._claims = defaultdict(list)
        for mention in mentions:
            if mention.stated is not None:
                self._claims[mention.option].append(mention)
        self._values = defaultdict(set)
        for finding in defaults:
            self._values[_key(finding)].add(finding.value)

    def on(self, finding: Finding) -> Documentation:
        claims = self._claims.get(_key(finding))
        if not claims:
            return Documentation("silent")
        # `retry.limit` is described under `RetryOptions`. What its owner's docs say of a `limit` is about another.
        *parents, _ = (finding.option or "").split(".")
        owners = {_plain(name + "".join(parents)) for name in names_of(finding)} | {*map(_plain, parents[-1:])}
        own = [claim for claim in claims if claim.owner and _plain(claim.owner) in owners]
        answers = [(_agrees(claim.stated or "", finding), claim) for claim in own or claims]
        if agreeing := next((claim for answer, claim in answers if answer), None):
            return Documentation("agrees", agreeing)
        # A text under another heading or type is about this default only if nothing else can be meant.
        sole = len(self._values[_key(finding)]) == 1 and len({claim.stated for claim in claims}) == 1
        if (own or (sole and not parents)) and all(answer is False for answer, _ in answers):
            return Documentation("differs", answers[0][1])
        return Documentation("unclear", answers[0][1])


def _key(finding: Finding) -> str:
    return (finding.option or "").rpartition(".")[2]


@lru_cache(maxsize=4096)
def _plain(owner: str) -> str:
    """`Agent.RunOptions` and `Agent.run` give one text."""
    return re.sub(r"[^a-z\d]", "", _TYPE_SUFFIX.sub("", owner).lower())


def _agrees(stated: str, finding: Finding) -> bool | None:
    """None where the two cannot be compared."""
    value = finding.value
    if stated in (value, *finding.spellings) or stated == value.strip('"'):
        return True
    if finding.computed:
        return None
    said, real = _amounts(stated), _amounts(value)
    if said and real:
        return not said.isdisjoint(real)
    both_strings = stated[:1] == value[:1] == '"'
    return False if both_strings or {stated, value} == {"true", "false"} else None


@lru_cache(maxsize=4096)
def _amounts(text: str) -> set[float]:
    """Every number that a text can stand for: `2 minutes` is 2, 120 or 120000, by the option's unit."""
    if call := _CALL.fullmatch(text):
        return {float(call[1])}
    if not (match := _NUMBER.fullmatch(text)):
        return set()
    for unit, factors in _UNITS.items():
        if re.fullmatch(unit, match[2], re.I):
            return {float(match[1]) * factor for factor in (1, *factors)}
    return set()
