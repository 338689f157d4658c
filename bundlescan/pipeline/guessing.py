"""Guesses from the text of releases which one made a change. That costs a hundredth of analysing them."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from bundlescan.frontend import is_script
from bundlescan.model.facts import Location
from bundlescan.model.release import Release

_LONGEST_MARK = 160


class ChangedPlaces(NamedTuple):
    """Where one change stands in the older and in the newer release."""

    older: Sequence[Location]
    newer: Sequence[Location]


def guess_releases(
    changes: Sequence[ChangedPlaces], versions: Sequence[str], open_release: Callable[[str], Release]
) -> list[list[int]]:
    """For each change, the places in `versions` at which its old lines go and its new lines come."""
    older, newer = open_release(versions[0]), open_release(versions[-1])
    marks = [(_marks(each.older, older, newer), _marks(each.newer, newer, older)) for each in changes]
    sought = {mark for gone, come in marks for mark in (*gone, *come)}

    @cache
    def found_in(version: str) -> set[bytes]:
        return _found(sought, open_release(version))

    def guesses(gone: set[bytes], come: set[bytes]) -> Iterator[int]:
        inner = 1, len(versions) - 1
        if gone:
            yield bisect_left(versions, True, *inner, key=lambda version: not gone <= found_in(version))
        if come:
            yield bisect_left(versions, True, *inner, key=lambda version: come <= found_in(version))

    return [sorted({*guesses(*each)}) for each in marks]


def _marks(places: Sequence[Location], release: Release, other: Release) -> set[bytes]:
    """The lines at these places that the other release does not have."""
    marks = set()
    for place in (each for each in places if each.file in release.files):
        for line in release.files[place.file].split(b"\n", place.line)[place.line - 1 : place.line]:
            start = place.column if len(line) > _LONGEST_MARK else 0
            marks.add(line[start : start + _LONGEST_MARK].strip())
    return marks - _found(marks, other)


def _found(marks: set[bytes], release: Release) -> set[bytes]:
    """In any file, since a bundler's chunks change their names."""
    text = b"\n".join(release.files[path] for path in release.files if is_script(path))
    return {mark for mark in marks if mark in text}
