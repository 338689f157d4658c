"""Migrates the entries in which release 0.2.2 ended a value with a fingerprint.

    old = "step < maxSteps [calls: default 1, zero 0, null 0; meaning 9b7a8ac1]"
    new = "… ? 64000 : 4096#ad4a272c [gives 850231be]"

The hashes came from that release's engine and cannot be worked out again. What the rest says still holds, so an entry
is read as that: the words of a predicate with its counts, or the results that a computed default can give.
"""

import re

from msgspec import Struct
from msgspec.structs import astuple

from bundlescan.changes.values import literals_in
from bundlescan.model.facts import Finding

_FINGERPRINT = re.compile(r" \[(?:calls: default (\w+), zero (\w+), null (\w+); )?(gives|meaning) [0-9a-f]{8}\]$")
_HASH = re.compile(r"#[0-9a-f]{8}$")
_WORD = re.compile(r"[\w$]+")


class Recollection(Struct, frozen=True):
    """What one side of an entry says about a loop, or about a default that is code or was cut short."""

    text: str
    is_computed: bool = False
    calls: tuple[str, ...] = ()
    """The most model calls with the cap left out, at 0 and at null."""

    def fits(self, finding: Finding, other: Recollection | None) -> bool:
        """`other` is the entry's other side."""
        value = _HASH.sub("", finding.value)
        if finding.loop:
            return _words(self.text) == _words(value) and self._counts_fit(astuple(finding.loop.max_calls), other)
        if self.is_computed and finding.computed and "?" in self.text and literals_in(self.text):
            results = {literal for row in finding.rows for literal in literals_in(row.value)}
            if _results_in(self.text) == (results or _results_in(value)):
                return "…" in self.text or "…" in value or literals_in(self.text) == literals_in(value)
        if self.text.endswith("…"):
            return value.startswith(self.text[:-1])
        return any(_words(self.text) == _words(each) for each in (value, *finding.spellings))

    def _counts_fit(self, counts: tuple[object, ...], other: Recollection | None) -> bool:
        """A count for 0 or null matters only if the entry is about it: 0.2.2 got some of these wrong on both sides."""
        theirs = other.calls if other and other.calls else self.calls
        return all(
            stored == str(found) or "unknown" in (stored, found) or (index and stored == beside)
            for index, (stored, beside, found) in enumerate(zip(self.calls, theirs, counts, strict=False))
        )


def recollect(text: str | None) -> Recollection | None:
    """None for a value that has no hash in it."""
    if text is None or not (_FINGERPRINT.search(text) or _HASH.search(text)):
        return None
    found = _FINGERPRINT.search(text)
    calls = found.groups()[:3] if found and found[1] else ()
    return Recollection(without_hashes(text), bool(found and found[4] == "gives"), calls)


def hashed_values(*texts: str | None) -> set[str]:
    """Two long values, with the hashes of their full texts. These tell them apart as long as they print as they did."""
    values = {value for text in texts if _HASH.search(value := _FINGERPRINT.sub("", text or ""))}
    return values if len(values) == len(texts) else set()


def without_hashes(text: str) -> str:
    return _HASH.sub("", _FINGERPRINT.sub("", text))


def _words(text: str) -> list[str]:
    """Brackets, spaces and negations depend on how it was printed."""
    return _WORD.findall(text)


def _results_in(choice: str) -> set[str]:
    """The literals of `a ? 1 : b ? 2 : 3` that stand in no test."""
    arms = (part.rpartition(" ? ")[2] for part in choice.split(" : "))
    return {literal for arm in arms for literal in literals_in(arm)}
