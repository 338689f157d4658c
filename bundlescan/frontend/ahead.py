"""Parses and lowers a large release on all cores, ahead of the one process that links it."""

import gc
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise

from bundlescan.frontend.outline import Outline
from bundlescan.frontend.patterns import Patterns
from bundlescan.frontend.summaries import Summaries
from bundlescan.ir.packing import packed
from bundlescan.runtime.crew import Crew
from bundlescan.runtime.stack import on_deep_stack

WORTH_A_CREW = 1_000_000
"""Bytes of new code. With less, starting the processes takes longer than they save."""
PORTION = 100_000
LARGEST_PIECE = 1_000_000
"""A larger one cannot be shared out, and much of it may never be needed."""

type Lowered = tuple[list[tuple[int, Outline]], dict[str, bytes]]
"""The outlines of a portion with their offsets, and the packed bodies of its statements."""


class Ahead:
    """What it leaves out, or fails at, `summaries` works out when it is asked."""

    def __init__(self, summaries: Summaries, patterns: Patterns, cores: int) -> None:
        self._summaries, self._crew = summaries, Crew(partial(_lowering, patterns), cores)

    def __enter__(self) -> Ahead:
        return self

    def __exit__(self, *_: object) -> None:
        self._crew.dismiss()

    def read(self, sources: Iterable[bytes]) -> None:
        pieces = [each for source in sources for each in self._summaries.unseen(source) if len(each) < LARGEST_PIECE]
        if sum(map(len, pieces)) < (PORTION if self._crew.has_started else WORTH_A_CREW):
            return
        for portion, (outlines, bodies) in self._crew.answers(_portions(pieces)):
            joined = b"\n".join(portion)
            spans = pairwise([*(start for start, _ in outlines), len(joined) + 1])
            texts = (joined[start : end - 1] for start, end in spans)
            self._summaries.take(dict(zip(texts, (outline for _, outline in outlines), strict=True)), bodies)


def _portions(pieces: list[bytes]) -> Iterator[list[bytes]]:
    first = size = 0
    for index, piece in enumerate(pieces, 1):
        size += len(piece)
        if size > PORTION or index == len(pieces):
            yield pieces[first:index]
            first, size = index, 0


def _lowering(patterns: Patterns) -> Callable[[list[bytes]], Lowered]:
    return lambda portion: on_deep_stack(partial(_lower, patterns, portion))


def _lower(patterns: Patterns, portion: list[bytes]) -> Lowered:
    gc.collect(0)  # the bodies of the last portion
    summaries = Summaries(patterns)
    outlines, joined = summaries.outline_pieces(portion), b"\n".join(portion)
    statements = ((each, start) for start, outline in outlines for each in outline.statements)
    return outlines, {
        each.key: packed(summaries.body(each, joined[start + each.start : start + each.end]))
        for each, start in statements
    }
