"""A name that leads to one function in a release and to another in the next, while both keep names of their own.

After `export { V1 as Client }` becomes `export { V2 as Client }`, neither V1 nor V2 has changed. `Client` has, so it
gets facts of its own.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from bundlescan.model.facts import EntryPoint, Finding, ReleaseFacts

type Aliases = set[tuple[str, str]]
"""Each with its subpath."""


def with_repointed_names(releases: Sequence[ReleaseFacts]) -> Sequence[ReleaseFacts]:
    moved = {alias for old, new in pairwise(releases) for alias in _repointed(old.entry_points, new.entry_points)}
    if not moved:
        return releases
    return [
        replace(each, findings=(*_split(each.findings, moved),), entry_points=(*_split(each.entry_points, moved),))
        for each in releases
    ]


def _repointed(old: Sequence[EntryPoint], new: Sequence[EntryPoint]) -> Iterator[tuple[str, str]]:
    if old == new:
        return
    was, now = _owners(old), _owners(new)
    kept = {(each.subpath, each.owner) for each in new}
    for (subpath, alias), owner in was.items():
        if (subpath, owner) in kept and now.get((subpath, alias), owner) != owner:
            yield subpath, alias


def _owners(entry_points: Sequence[EntryPoint]) -> dict[tuple[str, str], str]:
    """By subpath and alias. An alias with several owners is left out: it is their name under other subpaths."""
    pairs = [((each.subpath, alias), each.owner) for each in entry_points for alias in each.aliases]
    counts = Counter(key for key, _ in {*pairs})
    return {key: owner for key, owner in pairs if counts[key] == 1}


def _split[T: (Finding, EntryPoint)](items: Sequence[T], moved: Aliases) -> Iterator[T]:
    for item in items:
        own = [alias for alias in item.aliases if (item.subpath, alias) in moved]
        yield replace(item, aliases=tuple(alias for alias in item.aliases if alias not in own)) if own else item
        yield from (replace(item, owner=alias, aliases=()) for alias in own)
