"""Orders the edits of one release. Of a hundred, the first ten should be the ones to read."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from bundlescan.model.code import ChangedFunction, Difference, EditKind, Line
from bundlescan.model.verdict import Verdict
from bundlescan.policy.edits import LOGIC_CHANGED
from bundlescan.rulebook import Rulebook

_SCORES: dict[EditKind, int] = {
    "request": 11, "loop": 11, "default-code": 10, "check": 8, "option": 8, "constant": 7, "module": 6, "file": 3,
    "logic": 1, "bundle": 0, "other": 0,
}  # fmt: skip
_WATCHED = _IN_THE_CHANGELOG = _TYPED = 3
_REPEATED = 6
_IDENTIFIER = re.compile(r"[\w$][\w$-]{3,}")
_COMPOUND = re.compile(r".+[A-Z_-]")


class Judgement(NamedTuple):
    """The differences of one function that have one verdict."""

    function: ChangedFunction
    verdict: Verdict
    differences: list[Difference]

    @property
    def kind(self) -> EditKind:
        return "logic" if self.verdict.id == LOGIC_CHANGED.id else self.differences[0].kind

    @property
    def lines(self) -> list[Line]:
        return [line for each in self.differences for line in (*each.new_lines, *each.old_lines)]

    @property
    def file(self) -> str:
        return next((line.location.file for line in self.lines), "")

    @property
    def texts(self) -> list[str]:
        return [line.text for line in self.lines]


class Ranking:
    def __init__(self, entry: str | None, rules: Rulebook) -> None:
        """`entry` is what the changelog says of the release."""
        self._rules = rules
        self._mentioned = set(filter(_COMPOUND.match, _IDENTIFIER.findall(entry or "")))

    def ranked(self, found: list[Judgement]) -> Iterator[tuple[float, Judgement]]:
        """Lowest first. Each further edit of a kind counts for less, so that no kind crowds out the others."""
        seen = Counter[Hashable]()
        for score, each in sorted(((self.score(each), each) for each in found), key=lambda scored: -scored[0]):
            is_shown, gist = each.verdict.level != "quiet", _gist(each)
            yield is_shown * (seen[each.verdict.id] / 2 + _REPEATED * (seen[gist] > 0) - score), each
            seen.update((each.verdict.id, gist))

    def score(self, judgement: Judgement) -> int:
        if judgement.verdict.level == "quiet":
            return 0
        own = max(map(self._score, judgement.differences))
        return _SCORES[judgement.kind] + own + 2 * (judgement.function.name.rpartition(".")[2] in self._mentioned)

    def _score(self, difference: Difference) -> int:
        words = (difference.name, (difference.new_value or difference.old_value or "").strip('"'), *difference.names)
        is_a_loss = difference.kind == "option" and difference.motion == "removed"  # Types tell of these too.
        return (
            difference.weight
            + difference.is_certain
            + _WATCHED * bool(difference.name and self._rules.topic_of(difference.name))
            + _IN_THE_CHANGELOG * (not self._mentioned.isdisjoint(words))
            - _TYPED * (is_a_loss or bool(difference.row))
        )


def _gist(judgement: Judgement) -> Hashable:
    """Equal for one change that was made in many functions."""
    first = judgement.differences[0]
    lines = first.new_lines or first.old_lines
    return judgement.verdict.id, first.name, first.new_value or first.old_value or (lines and lines[0].text)
