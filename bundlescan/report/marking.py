"""Marks the tokens in which two pieces of code differ, and shortens code without losing them."""

import re
from bisect import bisect_right
from collections.abc import Callable
from difflib import SequenceMatcher
from string import ascii_letters, digits
from typing import NamedTuple

from bundlescan.report.text import head, printable, shared_length, tail, width_of

_TOKEN = re.compile(r"""\d+\.\d+|[\w$]+|[=!<>]=+|=>|&&|\|\||\?[?.]|\.\.\.|\S""")
_WORD = re.compile(r"\w+")
_MOST_TOKENS = 400
"""Matching takes quadratic time, so a longer stretch between the first and the last difference is marked whole."""
_LEAST_CONTEXT = 4
_NAME_CHARACTERS = f"{ascii_letters}{digits}_$"


class Fragment(NamedTuple):
    text: str
    differs: bool = False


type Marked = list[Fragment]


def plain(marked: Marked) -> str:
    return "".join(span.text for span in marked)


def shares_code(marked: Marked) -> bool:
    """False when all but its punctuation differs, so that marks would tell nothing."""
    return any(not differs and _WORD.search(text) for text, differs in marked)


def bracketed(marked: Marked) -> Marked:
    """For plain text, which has no colour: `f(«1»)`."""
    return [Fragment(f"«{text}»" if differs and text.strip() else text, differs) for text, differs in marked]


def mark(old: str, new: str) -> tuple[Marked, Marked]:
    """Both texts, whole. White space alone is no difference."""
    sides = [list(_TOKEN.finditer(text)) for text in (old, new)]
    was, now = ([token[0] for token in tokens] for tokens in sides)
    start = shared_length(was, now)
    end = shared_length(was[start:][::-1], now[start:][::-1])
    was, now = was[start : len(was) - end], now[start : len(now) - end]
    steps = _differences(was, now)
    return (
        _spans(old, sides[0], [(start + first, start + last) for first, last, _, _ in steps]),
        _spans(new, sides[1], [(start + first, start + last) for _, _, first, last in steps]),
    )


def _differences(was: list[str], now: list[str]) -> list[tuple[int, int, int, int]]:
    """Where each starts and ends on either side. A bracket or a dot that happens to match does not split one."""
    if max(len(was), len(now)) > _MOST_TOKENS:
        return [(0, len(was), 0, len(now))]
    steps: list[tuple[int, int, int, int]] = []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, was, now, False).get_opcodes():
        if kind == "equal":
            continue
        if steps and old_start - steps[-1][1] <= 2 and not _WORD.search("".join(was[steps[-1][1] : old_start])):
            old_start, _, new_start, _ = steps.pop()
        steps.append((old_start, old_end, new_start, new_end))
    return steps


def mark_lines(old: list[str], new: list[str]) -> tuple[list[Marked], list[Marked]]:
    """Line by line where each starts like its counterpart, as the rows of a table do. Else as two whole texts."""
    if [_WORD.findall(line)[:1] for line in old] == [_WORD.findall(line)[:1] for line in new]:
        pairs = [*map(mark, old, new, strict=True)]
        return [was for was, _ in pairs], [now for _, now in pairs]
    before, after = mark("\n".join(old), "\n".join(new))
    return lines_of(before), lines_of(after)


def _spans(text: str, tokens: list[re.Match[str]], stretches: list[tuple[int, int]]) -> Marked:
    """An empty span keeps the place of what only the other side has, so that `fit` keeps that place in view."""
    spans, done = [], 0
    for first, last in stretches:
        end = tokens[last - 1].end() if last else 0
        start = tokens[first].start() if first < last else end
        spans += [Fragment(text[done:start]), Fragment(text[start:end], True)]
        done = end
    return [span for span in (*spans, Fragment(text[done:])) if span.text or span.differs]


def lines_of(marked: Marked) -> list[Marked]:
    """Split at its line breaks. A line's indent is never marked."""
    lines: list[Marked] = [[]]
    for text, differs in marked:
        first, *others = text.split("\n")
        lines[-1].append(Fragment(first, differs))
        for line in others:
            code = line.lstrip()
            lines.append([Fragment(line.removesuffix(code)), Fragment(code, differs)])
    return lines


def fit(marked: Marked, width: int) -> Marked:
    """Printable, and at most `width` cells. What both sides share gives way first, then the last differences."""
    spans = [Fragment(printable(text), differs) for text, differs in marked]
    if sum(width_of(span.text) for span in spans) <= width:
        return spans
    if not any(span.differs for span in spans):
        return _cut(spans, width)

    has_room = sum(width_of(text) for text, differs in spans if differs) < width

    def widest(shortened: Callable[[int], Marked]) -> Marked | None:
        contexts = range(_LEAST_CONTEXT, width if has_room else 0)
        fitting = bisect_right(contexts, width, key=lambda context: width_of(plain(shortened(context))))
        return shortened(contexts[fitting - 1]) if fitting else None

    return (
        widest(lambda context: _in_context(spans, context, width))
        or widest(lambda context: _in_context(spans, context, context))
        or _cut(_in_context(spans, 0, _LEAST_CONTEXT), width)
    )


def _in_context(spans: Marked, outer: int, inner: int) -> Marked:
    """Keeps `outer` cells before the first difference and after the last, and `inner` beside the others."""
    kept = []
    for index, (text, differs) in enumerate(spans):
        is_first, is_last = index == 0, index == len(spans) - 1
        context = outer if is_first or is_last else inner
        start, end = "" if is_first else head(text, context), "" if is_last else tail(text, context)
        if not differs and len(start) + len(end) + 1 < len(text):
            start, end = _whole_words(text, len(start)), _whole_words(text[::-1], len(end))[::-1]
            text = f"{start}…{end}"
        kept.append(Fragment(text, differs))
    return kept


def _whole_words(text: str, length: int) -> str:
    """At most so much of its start. Half a name reads like another name, so it ends at a space if there are any."""
    if " " in text.strip():
        return text[: text.rfind(" ", 0, length) + 1]
    return text[:length].rstrip(_NAME_CHARACTERS) if text[length] in _NAME_CHARACTERS else text[:length]


def _cut(spans: Marked, width: int) -> Marked:
    if width_of(plain(spans)) <= width:
        return spans
    kept, room = [], width - 1
    for text, differs in spans:
        kept.append(Fragment(head(text, room), differs))
        room -= width_of(text)
        if room < 0:
            break
    return [*kept, Fragment("…")]
