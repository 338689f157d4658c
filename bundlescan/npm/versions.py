"""npm's versions and ranges."""

import operator
import re
from collections.abc import Callable, Iterable
from functools import lru_cache

SortKey = tuple[tuple[int, int, int], bool, tuple[tuple[bool, int, str], ...]]

MAX_RANGE_LENGTH = 1024
_NUMBER = r"([0-9]{1,16})"
# Loose, as npm is with what was published long ago: `1.0.0beta` and leading zeros pass.
_VERSION = re.compile(
    rf"[=v]*{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:(?:-|(?=[A-Za-z]))([\w-]+(?:\.[\w-]+)*))?(?:\+[\w.-]+)?", re.A
)
_OPERATORS: dict[str, Callable[[SortKey, SortKey], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "": operator.eq,
}


def is_version(text: str) -> bool:
    return len(text) <= 256 and _VERSION.fullmatch(text) is not None


@lru_cache(maxsize=1 << 14)
def sort_key(version: str) -> SortKey:
    """((major, minor, patch), is stable, prerelease identifiers). What is no version sorts first."""
    match = _VERSION.fullmatch(version) if len(version) <= 256 else None
    if not match:
        return (-1, 0, 0), False, ()
    major, minor, patch, prerelease = match.groups()
    words = prerelease.split(".") if prerelease else []
    identifiers = tuple((False, int(word), "") if word.isdigit() else (True, 0, word) for word in words)
    return (int(major), int(minor), int(patch)), not words, identifiers


def between(versions: Iterable[str], first: str, last: str, pre: bool = False) -> list[str]:
    """Both ends included. As in a range, an end that is a prerelease admits the prereleases of its own version."""
    bounds = [(">=", sort_key(first)), ("<=", sort_key(last))]
    return [version for version in versions if _within(sort_key(version), bounds, pre)]


def is_range(text: str) -> bool:
    return _branches(text, False) is not None


def satisfying(versions: Iterable[str], range_: str, pre: bool = False) -> list[str]:
    branches = _branches(range_, pre) or []
    return [version for version in versions if any(_within(sort_key(version), bounds, pre) for bounds in branches)]


def _within(key: SortKey, bounds: list[tuple[str, SortKey]], pre: bool) -> bool:
    numbers, stable, _ = key
    admitted = stable or pre or any(bound[0] == numbers and not bound[1] for _, bound in bounds)
    return admitted and all(_OPERATORS[sign](key, bound) for sign, bound in bounds)


def _branches(range_: str, pre: bool) -> list[list[tuple[str, SortKey]]] | None:
    if len(range_) > MAX_RANGE_LENGTH or not range_.isascii():
        return None
    try:
        return [_bounds(branch, pre) for branch in range_.split("||")]
    except ValueError, TypeError:
        return None


def _bounds(branch: str, pre: bool) -> list[tuple[str, SortKey]]:
    """node-semver turns `^7` into `>=7.0.0 <8.0.0`. npm puts such implied bounds below their prereleases."""
    import nodesemver

    written = set(re.findall(r"[0-9]+\.[0-9]+\.[0-9]+(?![\w-])", branch))
    bounds = []
    for comparator in nodesemver.make_range(branch.strip(), loose=False).set[0]:
        if comparator.semver is not nodesemver.ANY:
            sign, version = comparator.operator, comparator.semver.version
            if sign == "<":
                implied = not re.search(rf"<\s*[=v]*{re.escape(version)}(?![\w-])", branch)
            else:
                implied = sign == ">=" and pre and version not in written
            bounds.append((sign, sort_key(f"{version}-0" if implied and "-" not in version else version)))
    return bounds
