"""Tells whether two statements differ only in the numbers that a bundler puts after names.

One new class renumbers every `name21` and `_a23` below it, so such statements are a fifth of what changes in a bundle.
"""

import re
from bisect import bisect
from collections.abc import Callable
from typing import NamedTuple

from tree_sitter import Node
from xxhash import xxh3_64_intdigest

from bundlescan.parse.patterns import unnumbered

WORD = re.compile(rb"([\w$]+)")


class Renaming(NamedTuple):
    names: dict[str, str]
    """Old to new, for the variables that differ."""
    shifts: list[tuple[int, int]]
    """From each offset in the old text on, how much later things stand in the new."""

    def moved(self, offset: int) -> int:
        index = bisect(self.shifts, offset, key=lambda shift: shift[0])
        return offset + (self.shifts[index - 1][1] if index else 0)


UNCHANGED = Renaming({}, [])


def shape_of(text: bytes) -> int:
    """Equal for statements that may differ only so."""
    return xxh3_64_intdigest(text.translate(None, b"0123456789"))


def renaming(old: bytes, new: bytes, parsed: Callable[[], Node]) -> Renaming | None:
    """`parsed` gives the tree of the new text, which alone tells a variable from a key or a word in a string."""
    before, after = WORD.split(old), WORD.split(new)
    if before[::2] != after[::2]:
        return None
    pairs = set(zip(before[1::2], after[1::2], strict=True))
    old_words = {now: was for was, now in pairs}
    names = {was.decode(): now.decode() for was, now in pairs if was != now}
    if not len(pairs) == len(old_words) == len(set(old_words.values())):
        return None
    if any(unnumbered(was) != unnumbered(now) for was, now in names.items()):
        return None
    if not names:
        return UNCHANGED
    root, shifts, shift = parsed(), [], 0
    for word in re.finditer(rf"(?:{'|'.join(map(re.escape, names.values()))})(?![\w$])".encode(), new):
        start, end = word.span()
        if start and WORD.match(new, start - 1, start):
            continue
        node = root.descendant_for_byte_range(root.start_byte + start, root.start_byte + end)
        if node is None or node.type != "identifier":
            return None
        if growth := len(word[0]) - len(old_words[word[0]]):
            shift += growth
            shifts.append((end - shift, shift))
    return Renaming(names, shifts)
