"""A minified bundle beside a readable build repeats that build's changes, under names that nobody can read.

Where both changed, the readable one is compared. The bundle is only searched for words that tell of another change.
"""

import re
from collections.abc import Iterator

from bundlescan.changes.edits.code import File, ReleaseCode
from bundlescan.changes.edits.lines import line_at
from bundlescan.model.code import MOST_LINES, ChangedFunction, Difference, EditKind, Line

_WORD = re.compile(rb"[A-Za-z_]\w{4,}")
"""Longer than the names that a minifier gives."""
_ONLY_WORDS = bytes(byte if chr(byte).isalnum() or byte in b"_" else 32 for byte in range(256))
_LONG_LINE, _SMALLEST = 200, 20_000


def skimmed_bundles(old: ReleaseCode, new: ReleaseCode) -> set[str]:
    bundles = {path for path in _bundles(old) & _bundles(new) if old.files[path].source != new.files[path].source}
    others = [path for path in new.files.keys() - bundles if not path.endswith(".json")] if bundles else []
    has_changed = any(path not in old.files or old.files[path].source != new.files[path].source for path in others)
    return bundles if has_changed else set()


def _bundles(code: ReleaseCode) -> set[str]:
    firsts = {subpath: code.files.get(path) for subpath, path in reversed(code.entries)}
    others = ((firsts[subpath], code.files.get(path)) for subpath, path in code.entries)
    return {
        file.path
        for first, file in others
        if first and file and file is not first and _is_minified(file) and not _is_minified(first)
    }


def _is_minified(file: File) -> bool:
    return len(file.source) > _SMALLEST and len(file.source) > _LONG_LINE * file.source.count(b"\n")


def changed_bundles(old: ReleaseCode, new: ReleaseCode, paths: set[str]) -> Iterator[ChangedFunction]:
    for path in sorted(paths):
        gone, come = (_own_words(one, other, path, paths) for one, other in ((old, new), (new, old)))
        kind: EditKind = "bundle" if gone or come else "other"
        yield ChangedFunction(path, ("*",), (Difference(kind, "", "replaced", old_lines=gone, new_lines=come),))


def _split(file: File) -> list[bytes]:
    return file.source.translate(_ONLY_WORDS).split()


def _own_words(code: ReleaseCode, other: ReleaseCode, path: str, bundles: set[str]) -> tuple[Line, ...]:
    """Where the bundle has a word that neither the other release's bundle nor the readable code has."""
    file = code.files[path]
    words = {*filter(_WORD.fullmatch, {*_split(file)}.difference(_split(other.files[path])))}
    for each in code.files.values():
        if words and each.path not in bundles:
            words.difference_update(_split(each))
    places = sorted(map(file.source.find, sorted(words)[:MOST_LINES]))
    return tuple(line_at(file, offset, code.version) for offset in places)
