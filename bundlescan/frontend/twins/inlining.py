"""A bundler may put a variable that is used once in the place of its use in one build, and leave it in the other."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from operator import itemgetter

from msgspec import Struct
from msgspec.structs import replace

from bundlescan.frontend.twins.alignment import Alignment, shift_at
from bundlescan.frontend.words import places_of, spaced

_DECLARATION = re.compile(rb"(?m)(?:\A|^(?P<indent>[ \t]+)const )(?P<name>[\w$]+) = (?!require\()")
_VALUE = rb"(?P<value>.*|(?s:.*?)\n%b[^ \t\n].*);\n(?:[ \t]*//.*\n)*[ \t]*(?:var )?"
"""It ends on its first line, or on one that is indented as that is. Then comes the next statement."""


class Inlined(Struct):
    text: bytes
    stretches: list[tuple[int, int]]
    """Where each part of `text` starts, and where it started before."""

    def restored(self, found: Alignment, text: bytes) -> Alignment:
        """An alignment with this text, as one with the `text` that it was made from."""
        shifts = [(0, 0), *found.shifts]
        reached = [offset + shift for offset, shift in shifts]
        seams = (now - shifts[bisect_right(reached, now) - 1][1] for now, _ in self.stretches)
        offsets = sorted({*(offset for offset, _ in shifts), *seams})
        moved = [(offset, self._was(offset + shift_at(shifts, offset)) - offset) for offset in offsets]
        return replace(found, text=text[: self._was(len(found.text))], shifts=moved)

    def _was(self, offset: int) -> int:
        now, before = self.stretches[bisect_right(self.stretches, offset, key=itemgetter(0)) - 1]
        return before + offset - now


def inlinings(text: bytes, original: bytes) -> Iterator[Inlined]:
    """The ways to inline the first variable of `text` that the original does not have. `text` starts a statement."""
    known = {_stem(word) for word in spaced(original).split()}
    declaration = next((each for each in _DECLARATION.finditer(text) if _stem(each["name"]) not in known), None)
    if declaration is None:
        return
    name, indent = declaration["name"], declaration["indent"] or b""
    value = re.compile(_VALUE % indent).match(text, declaration.end())
    if not value or not (use := next((at for at in places_of(name, spaced(text)) if at >= value.end()), None)):
        return
    for opening, closing in ((b"", b""), (b"(", b")")):
        stretches = {
            0: text[: declaration.start() + len(indent)],
            value.end(): text[value.end() : use] + opening,
            value.start(): value["value"] + closing,
            use + len(name): text[use + len(name) :],
        }
        starts = accumulate(map(len, stretches.values()), initial=0)
        yield Inlined(b"".join(stretches.values()), [*zip(starts, stretches, strict=False)])


def _stem(name: bytes) -> bytes:
    return name.partition(b"$")[0]
