"""Finds the statements that two releases share, from their text alone. Nothing more is done for those."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Hashable
from itertools import zip_longest

from bundlescan.changes.edits.code import File, ReleaseCode, TopLevel
from bundlescan.frontend.renaming import WORD

_TEMPORARY = re.compile(r"_[a-z]\d*")
"""A compiler's name for a value that it needs twice."""


def match[T](old: list[T], new: list[T], key: Callable[[T], Hashable | None]) -> list[tuple[T, T]]:
    """Takes the items with equal keys out of both lists, in order."""
    waiting: dict[Hashable, list[T]] = defaultdict(list)
    for item in reversed(old if new else ()):
        if (found := key(item)) is not None:
            waiting[found].append(item)
    pairs = [(olds.pop(), item) for item in (new if waiting else ()) if (olds := waiting.get(key(item)))]
    take_out(old, new, pairs)
    return pairs


def take_out[T](old: list[T], new: list[T], pairs: list[tuple[T, T]]) -> None:
    if taken := {item for pair in pairs for item in pair}:
        old[:] = [item for item in old if item not in taken]
        new[:] = [item for item in new if item not in taken]


class Unchanged:
    def __init__(self, old: ReleaseCode, new: ReleaseCode, left_out: Container[str]) -> None:
        self.kept: dict[TopLevel, TopLevel] = {}
        """The new statement for each old one that did not change."""
        before, after = old.files, new.files
        equal = {path for path, file in before.items() if path in after and file.source == after[path].source}
        for path in equal:
            if before[path] is not after[path]:
                self.kept.update(zip(before[path].statements, after[path].statements, strict=True))
        self.removed, self.added = (
            [
                top
                for path, file in files.items()
                if path not in equal and path not in left_out
                for top in file.statements
            ]
            for files in (before, after)
        )
        self.kept.update(match(self.removed, self.added, lambda top: (top.file.path, top.statement.key)))
        self.kept.update(match(self.removed, self.added, lambda top: top.statement.key))
        renumbered = dict(match(self.removed, self.added, lambda top: id(top.lineage)))
        self.kept |= renumbered
        for was, now in renumbered.items():
            if not all(self._is_same(was.file, now.file, *names) for names in _differing_words(was.text, now.text)):
                del self.kept[was]
                self.removed.append(was)
                self.added.append(now)
        alike = match([*self.removed], [*self.added], lambda top: (top.file.path, top.statement.shape))
        same = [(was, now) for was, now in alike if self.is_renumbered(was.file, now.file, was.text, now.text)]
        take_out(self.removed, self.added, same)
        self.kept.update(same)

    def _is_same(self, old: File, new: File, was: str, now: str) -> bool:
        """`name21` became `name22` along with its declaration, but `sha1` and `sha256` are two functions."""
        writer = self.kept.get(old.writers[was][0]) if was in old.writers else None
        if writer and now in new.writers:
            return now in writer.statement.writes
        if was in old.writers and was in new.writers and now in old.writers and now in new.writers:
            return False
        return was not in old.imports or now not in new.imports or old.imports[was] == new.imports[now]

    def is_renumbered(self, old: File, new: File, was: bytes, now: bytes) -> bool:
        """Of two texts that differ only in digits, whether those are a bundler's."""
        return was == now or all(
            self._is_same(old, new, *names) and _is_a_variable(old, names[0]) and _is_a_variable(new, names[1])
            for names in _differing_words(was, now)
        )


def without_digits(text: bytes) -> bytes:
    return text.translate(None, b"0123456789")


def _is_a_variable(file: File, word: str) -> bool:
    return word in file.imports or word in file.writers or _TEMPORARY.fullmatch(word) is not None


def _differing_words(old: bytes, new: bytes) -> set[tuple[str, str]]:
    """The texts have the same lines but for digits. An empty word stands for a number that one of them lacks."""
    found = set()
    for lines in zip(old.split(b"\n"), new.split(b"\n"), strict=False):
        if lines[0] != lines[1]:
            pairs = zip_longest(*map(WORD.findall, lines), fillvalue=b"")
            found |= {(was.decode(), now.decode()) for was, now in pairs if was != now}
    return found
