"""Narrows two versions of a long function to the part that changed, so that only that part is read.

It goes by the text. A line counts when it differs, when it stands in the block of a line that differs, or when it uses
a variable that such a line sets. The lines that open the blocks around it count too: its call or object starts there.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Container, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from msgspec import Struct

from bundlescan.changes.edits.pieces import Piece
from bundlescan.changes.edits.unchanged import match, take_out, without_digits
from bundlescan.ir.functions import Function
from bundlescan.ir.terms import BinaryTerm, ChoiceTerm, held

type IsRenumbered = Callable[[bytes, bytes], bool]
_MANY_FUNCTIONS, _MANY_LINES = 5, 25
_TEMPORARY = re.compile(rb"""_(?<![\w$."']_)[a-z]\d*\b(?!:)""")
"""One new `_a` of a compiler's renames all that follow it."""


class Portion(Struct, eq=False):
    """Of a piece."""

    functions: Sequence[Function]
    skipped: frozenset[int] = frozenset()
    """The offsets of the acts that the other release has too."""


def changed_parts(old: Piece, new: Piece, is_renumbered: IsRenumbered) -> tuple[Portion, Portion] | None:
    """None for a short function, which is read whole."""
    gone, come = [*old.functions], [*new.functions]
    if min(len(gone), len(come)) >= _MANY_FUNCTIONS:
        texts = old.own_texts() | new.own_texts()
        match(gone, come, texts.__getitem__)
        alike = match([*gone], [*come], lambda function: without_digits(texts[function]))
        take_out(gone, come, [(was, now) for was, now in alike if is_renumbered(texts[was], texts[now])])
    if min(old.text.count(b"\n"), new.text.count(b"\n")) < _MANY_LINES:
        return (Portion(gone), Portion(come)) if len(gone) < len(old.functions) else None
    before, after = _Layout(old), _Layout(new)
    same = dict(_same_lines(before.lines, after.lines, is_renumbered))
    changed = {*range(len(before.lines))} - same.keys(), {*range(len(after.lines))} - {*same.values()}
    names = before.variables_set(changed[0]) | after.variables_set(changed[1])
    read = before.bearing_on(changed[0], names), after.bearing_on(changed[1], names)
    skipped = {was: now for was, now in same.items() if was not in read[0] and now not in read[1]}
    return Portion(old.functions, before.acts_in(skipped)), Portion(new.functions, after.acts_in({*skipped.values()}))


def _same_lines(old: list[bytes], new: list[bytes], is_renumbered: IsRenumbered) -> Iterator[tuple[int, int]]:
    before, after = (without_digits(b"\n".join(lines)).split(b"\n") for lines in (old, new))
    for first, second, count in SequenceMatcher(None, before, after).get_matching_blocks():
        for was, now in zip(range(first, first + count), range(second, second + count), strict=True):
            if old[was] == new[now] or is_renumbered(old[was], new[now]):
                yield was, now


class _Layout:
    """The lines of a piece, each with the one that opens its block."""

    def __init__(self, piece: Piece) -> None:
        self.lines = _TEMPORARY.sub(b"_", piece.text).split(b"\n")
        starts: list[int] = []
        for start, end in piece.spans:
            lines = piece.top.text[start:end].split(b"\n")
            starts += accumulate([len(line) + 1 for line in lines[:-1]], initial=start)
        acts = (act for function in piece.functions for act in function.acts)
        self._acts = [(bisect_right(starts, act.offset) - 1, act) for act in acts]
        self._parents = _parents(self.lines)

    def variables_set(self, changed: set[int]) -> set[bytes]:
        """A change inside an object, a call or a function does not show where its variable is used."""
        above = {self._parents[index] for index in changed}
        return {
            act.name.encode()
            for index, act in self._acts
            if act.kind == "assign" and act.name and not _TEMPORARY.fullmatch(act.name.encode())
            if index in changed or (index in above and type(held(act.term)) in (ChoiceTerm, BinaryTerm))
        }

    def bearing_on(self, changed: set[int], names: set[bytes]) -> set[int]:
        inside, use = {*changed}, re.compile(rb"\b(%b)\b(?!:)" % b"|".join(map(re.escape, sorted(names))))
        for index, line in enumerate(self.lines):
            if self._parents[index] in inside or (names and use.search(line)):
                inside.add(index)
        # A text of several lines has no indentation to go by, so the last act before a change counts too.
        acting, found = sorted({index for index, _ in self._acts}), {-1}
        waiting = [*inside, *(acting[at - 1] for index in changed if (at := bisect_right(acting, index)))]
        for index in waiting:
            if index not in found:
                found.add(index)
                waiting.append(self._parents[index])
        return found

    def acts_in(self, lines: Container[int]) -> frozenset[int]:
        return frozenset(act.offset for index, act in self._acts if index in lines)


def _parents(lines: list[bytes]) -> list[int]:
    """-1 for a line in no block. A line that closes a block belongs to the line that opened it."""
    parents, opened = [], [(-1.0, -1)]
    for index, line in enumerate(lines):
        content = line.lstrip()
        depth = len(line) - len(content) + (0.5 if content[:1] in b")]}" else 0) if content else float("inf")
        while opened[-1][0] >= depth:
            opened.pop()
        parents.append(opened[-1][1])
        opened.append((depth, index))
    return parents
