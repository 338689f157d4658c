"""A name that leads to one function in a release and to another in the next, while both keep names of their own.

After `export { V1 as Client }` becomes `export { V2 as Client }`, neither V1 nor V2 has changed. `Client` has, so it
gets facts of its own.
"""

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
    was, now = ({(each.subpath, each.owner): each.aliases for each in side if each.aliases} for side in (old, new))
    if was == now:
        return
    owners = {(subpath, alias): owner for (subpath, owner), aliases in now.items() for alias in aliases}
    kept = {(each.subpath, each.owner) for each in new}
    for (subpath, owner), aliases in was.items():
        if (subpath, owner) in kept:
            yield from ((subpath, alias) for alias in aliases if owners.get((subpath, alias), owner) != owner)


def _split[T: (Finding, EntryPoint)](items: Sequence[T], moved: Aliases) -> Iterator[T]:
    for item in items:
        own = [alias for alias in item.aliases if (item.subpath, alias) in moved]
        yield replace(item, aliases=tuple(alias for alias in item.aliases if alias not in own)) if own else item
        yield from (replace(item, owner=alias, aliases=()) for alias in own)
