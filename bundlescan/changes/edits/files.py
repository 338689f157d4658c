"""Finds the edits of the kind `file`: code loads something that is no code, and that has other bytes."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from bundlescan.changes.edits.clues import Inquiry
from bundlescan.changes.edits.code import File
from bundlescan.changes.edits.sides import Side
from bundlescan.model.code import MOST_LINES, ChangedFunction, Difference, EditKind, Line
from bundlescan.model.facts import Location
from bundlescan.modules.assets import BINARIES

_WIDTH, _LONGEST_HEAD = 200, 5000
_STRICT = re.compile(rb"""["']use strict["']""")
_AFTER_A_FOLDER = ("/${", '/" +', "/' +", '", ', "', ")
"""How code goes on when it works out the name of a file in that folder."""


def changed_files(inquiry: Inquiry) -> Iterator[ChangedFunction]:
    """One for each type of file. One that is new or gone comes with a change in the code that loads it."""
    old, new = inquiry.old.code, inquiry.new.code
    groups: dict[tuple[EditKind, str], dict[str, set[str]]] = defaultdict(dict)
    for path in _changed(old.assets, new.assets):
        reaches = _reaches(inquiry.new, path)
        if reaches or path.endswith(BINARIES):
            groups["file", posixpath.splitext(path)[1]][path] = reaches
        elif "/" in path and any(inquiry.new.mentions(path.split("/")[-2] + end) for end in _AFTER_A_FOLDER):
            groups["other", posixpath.splitext(path)[1]][path] = set()
    for path in _changed(old.commands, new.commands):
        groups["other", path][path] = set()
    for path, file in new.files.items():
        if (was := old.files.get(path)) and was is not file and _is_strict(was) != _is_strict(file):
            groups["other", "strict mode"][path] = set()
    for (kind, _), paths in groups.items():
        lines = tuple(Line(Location(path, 1), path) for path in [*paths][:MOST_LINES])
        names = sorted({name for reaches in paths.values() for name in reaches or "*"})
        yield ChangedFunction(next(iter(paths)), tuple(names), (Difference(kind, "", "replaced", new_lines=lines),))
    if old.files and new.files and old.loading_terms != new.loading_terms:
        gone, come = (
            tuple(Line(Location("package.json", 1), text[:_WIDTH]) for text in sorted(own - other)[:MOST_LINES])
            for own, other in ((old.loading_terms, new.loading_terms), (new.loading_terms, old.loading_terms))
        )
        yield ChangedFunction(
            "package.json", ("*",), (Difference("other", "", "replaced", old_lines=gone, new_lines=come),)
        )


def _is_strict(file: File) -> bool:
    return file.is_esm or _STRICT.search(file.source, 0, _LONGEST_HEAD) is not None


def _changed(before: dict[str, int], after: dict[str, int]) -> list[str]:
    return sorted(path for path, digest in after.items() if before.get(path, digest) != digest)


def _reaches(side: Side, path: str) -> set[str]:
    """The exports that lead to a statement with the file's name."""
    name = posixpath.basename(path).encode(errors="replace")
    files = (file for file in side.code.files.values() if name in file.source)
    users = [top for file in files for top in file.statements if name in top.text]
    return {each for names in side.ancestry.exports_reaching(users).values() for each in names}
