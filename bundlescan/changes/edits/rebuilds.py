"""Tells the changes that another compiler made from those that a person made.

A new compiler, target or minifier changes the form of most functions. There a difference in form says nothing.
The same release may also have real changes, so each function is judged by itself.
"""

import re
from functools import cached_property
from itertools import chain

from bundlescan.changes.edits.deltas import Delta, words_in
from bundlescan.changes.edits.pairing import Pairing
from bundlescan.changes.edits.pieces import Piece

_STYLE_MARKS = (b"\n", b"!0", b"?.", b"??", b"await ", b"void 0", b"require(")
_IDIOM = re.compile(
    rb"(?<![\w$.])(?:_\w+|import_|exports\.|var |void 0|yield|arguments)|\(0, |![01]\b|\$\d|_\d+\.|=>|`|#"
    rb"|\.(?:call|apply|concat|prototype)\b"
)
"""What compilers write, or write away."""
_HELPER = re.compile(rb"(__[A-Za-z]+|Object\.assign|\brequire)\(")
_TEMPORARY = re.compile(rb"_[a-z]\d*")
_LONGEST_LINE, _FEW = 300, 2


class Rebuild:
    def __init__(self, pairing: Pairing, deltas: list[Delta]) -> None:
        self._pairing, self._deltas = pairing, deltas
        self._is_by_hand: dict[Piece, bool] = {}

    @cached_property
    def is_likely(self) -> bool:
        """Whether another compiler or target made the new release."""
        if len(self._deltas) < 4:
            return False
        changed = [delta for delta in self._deltas if not delta.is_empty]
        least = max(12, 0.5 * len(changed))
        is_respelled = (
            len(changed) >= least and sum(each.is_respelled and not self._by_hand(each) for each in changed) >= least
        )
        return is_respelled or self._has_another_style()

    @cached_property
    def is_all(self) -> bool:
        """Whether the new release also has next to all the keys and texts of the old. A minifier drops a few."""
        if not self.is_likely or sum(not each.is_empty and self._by_hand(each) for each in self._deltas) > _FEW:
            return False
        pairing = self._pairing
        old = [each.old_details for each in self._deltas] + [*map(pairing.old.details, pairing.removed)]
        new = [each.new_details for each in self._deltas] + [*map(pairing.new.details, pairing.added)]
        before, after = (words_in([*chain(*side)], pairing.new.rules) for side in (old, new))
        return len(before - after) <= max(4, len(before) // 50)

    def covers(self, delta: Delta) -> bool:
        return self.is_likely and not self._by_hand(delta)

    def _by_hand(self, delta: Delta) -> bool:
        """Whether half its lines are the same, and the others are in one style in both releases."""
        if delta.new not in self._is_by_hand:
            old, new = ({*map(bytes.strip, piece.text.splitlines())} for piece in (delta.old, delta.new))
            self._is_by_hand[delta.new] = (
                2 * len(old & new) >= min(len(old), len(new)) > 0
                and max(map(len, old ^ new), default=0) < _LONGEST_LINE
                and _idioms(old - new) == _idioms(new - old)
                and old != new
            )
        return self._is_by_hand[delta.new]

    def _has_another_style(self) -> bool:
        """Whether the files that changed were minified, bundled or compiled to another target, or no longer are."""
        old, new = self._pairing.old.code.files, self._pairing.new.code.files
        sides = [
            [file for path, file in own.items() if path not in other or other[path].source != file.source]
            for own, other in ((old, new), (new, old))
        ]
        changed = sum(len(top.text) for top in self._pairing.changed_tops)
        if 4 * changed < sum(len(file.source) for files in sides for file in files):
            return False
        counts = [
            [sum(len(file.statements) for file in files)]
            + [sum(file.source.count(mark) for file in files) for mark in _STYLE_MARKS]
            for files in sides
        ]
        return any(max(pair) >= 8 and max(pair) > 4 * min(pair) for pair in zip(*counts, strict=True))


def has_other_helpers(delta: Delta) -> bool:
    """Such as `__spreadValues` or `Object.assign`. A new target may change too few functions to look like a rebuild."""
    return sorted(_HELPER.findall(delta.old.text)) != sorted(_HELPER.findall(delta.new.text))


def _idioms(lines: set[bytes]) -> set[bytes]:
    return {b"_" if _TEMPORARY.fullmatch(each) else each for each in _IDIOM.findall(b"\n".join(lines))}
