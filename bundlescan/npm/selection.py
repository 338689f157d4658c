"""Which of a package's published versions a spec stands for."""

from bisect import bisect

from bundlescan.errors import UsageError
from bundlescan.inputs.spec import Spec
from bundlescan.npm.packument import Packument
from bundlescan.npm.versions import between, is_range, is_version, satisfying, sort_key


def select(spec: Spec, packument: Packument, pre: bool = False) -> list[str]:
    """Oldest first. A range alone gives all its versions; in a list it gives the one that npm would install."""
    if spec.span:
        start, end = spec.items
        first, last = matching(start or "*", packument, pre)[0], matching(end or "*", packument, pre)[-1]
        if start and end and sort_key(first) > sort_key(last):
            raise UsageError(f"the range {start}..{end} is reversed: write {spec.name}@{end}..{start}")
        if sort_key(first) > sort_key(last):  # an open end, and the other is a prerelease beyond every stable version
            first, last = (first, packument.versions[-1]) if start else (packument.versions[0], last)
        return between(packument.versions, first, last, pre)
    if len(spec.items) == 1:
        return matching(spec.items[0], packument, pre)
    return sorted(dict.fromkeys(pick(item, packument, pre) for item in spec.items), key=sort_key)


def pick(item: str, packument: Packument, pre: bool = False) -> str:
    """The version that npm would install."""
    versions = matching(item, packument, pre)
    latest = packument.tags.get("latest", "")
    return latest if latest in versions else versions[-1]


def matching(item: str, packument: Packument, pre: bool) -> list[str]:
    """All versions for one version, dist-tag or range. Never empty."""
    name, versions = packument.name, packument.versions
    wanted = packument.tags.get(item, item)
    if wanted in packument.dists:
        return [wanted]
    if is_version(wanted):
        place = bisect(versions, sort_key(wanted), key=sort_key)
        if place and sort_key(versions[place - 1]) == sort_key(wanted):  # spelt with `v` or a build
            return [versions[place - 1]]
        if item != "latest":
            nearest = " and ".join(versions[max(place - 1, 0) : place + 1])
            raise UsageError(f"{name}@{wanted} does not exist (nearest: {nearest})")
    if item == "latest":  # a mirror can drop the tag, or its version
        return (satisfying(versions, "*") or versions)[-1:]
    if not is_range(item):
        tags = ", ".join(sorted(packument.tags)[:12]) or "none"
        raise UsageError(f"{item!r} is not a version, a range or a dist-tag of {name} (its tags: {tags})")
    if found := satisfying(versions, item, pre):
        return found
    if satisfying(versions, item, pre=True):
        raise UsageError(f"only prereleases of {name} match {item!r}: add --pre")
    raise UsageError(f"no version of {name} matches {item!r} (it has {versions[0]} to {versions[-1]})")
