"""What moved between two lockfiles, as each workspace and each dependent sees it."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

from msgspec import Struct

from bundlescan.errors import UsageError
from bundlescan.inputs.lockfiles import Locked, LockEdge, Lockfile

_ALGORITHMS = ("sha512", "sha384", "sha256", "sha1")
_Pair = tuple[str, str]
"""A key of the old lockfile with the key that took its place in the new one."""


class LockedBump(Struct):
    old: Locked
    new: Locked
    workspaces: list[LockEdge] = []
    """The workspaces that moved. With none, the package is transitive."""
    dependents: list[LockEdge] = []
    """The packages that resolve to the new version."""
    via: list[str] = []
    """The direct dependencies that bring it, nearest first."""


class LockfileDiff(Struct):
    bumps: list[LockedBump]
    added: list[Locked]
    removed: list[Locked]
    new_direct: dict[str, list[LockEdge]]
    """By key, the packages that a workspace did not depend on before."""
    rehashed: list[tuple[Locked, Locked]]
    """The same version under another hash."""
    weakened: list[Locked]
    """The same version under a weaker kind of hash, which only its tarball can confirm."""


def diff_lockfiles(old: Lockfile, new: Lockfile) -> LockfileDiff:
    walk = _Walk(old, new)
    bumps: dict[tuple[str, str], LockedBump] = {}
    moved: dict[tuple[str, str], list[_Pair]] = defaultdict(list)
    for pair in walk.parents:
        before, after = old.packages[pair[0]], new.packages[pair[1]]
        if before.version != after.version or before.origin != after.origin:
            bump = bumps.setdefault((str(before), str(after)), LockedBump(before, after))
            bump.workspaces += walk.direct.get(pair, ())
            moved[str(before), str(after)].append(pair)
    holders = new.dependents()
    for label, bump in bumps.items():
        keys = dict.fromkeys(key for _, key in moved[label])
        # A dependent that held the new version all along sees no change.
        steady = {parent[1] for key in keys for pair in walk.steady[key] for parent in walk.parents[pair]}
        steady -= {parent[1] for pair in moved[label] for parent in walk.parents[pair]}
        bump.dependents = [edge for key in keys for edge in holders[key] if edge.holder not in steady]
        bump.via = [] if bump.workspaces else walk.bringers(moved[label], holders)
    before_all, after_all = _by_label(old), _by_label(new)
    for package in after_all.values():
        if package.origin == "unknown" and str(package) not in before_all:
            raise UsageError(f"the lockfile now has {package!s:.200}, a kind of version that bundlescan does not know")
    bumped_from, bumped_to = {label for label, _ in bumps}, {label for _, label in bumps}
    rehashed, weakened = {}, {}
    for copies, after in _kept(old, new):
        if all(_hashes_differ(before, after) for before in copies):
            rehashed[str(after)] = copies[0], after
        elif not after.origin and all(_is_weaker(before, after) for before in copies):
            weakened[str(after)] = after
    return LockfileDiff(
        bumps=sorted(bumps.values(), key=lambda bump: (not bump.workspaces, bump.new.name, bump.old.version)),
        added=[after_all[label] for label in sorted(after_all.keys() - before_all.keys() - bumped_to)],
        removed=[before_all[label] for label in sorted(before_all.keys() - after_all.keys() - bumped_from)],
        new_direct=walk.new_direct,
        rehashed=list(rehashed.values()),
        weakened=list(weakened.values()),
    )


class _Walk:
    """Walks both graphs in step, so that each old package is paired with what its dependent now gets."""

    def __init__(self, old: Lockfile, new: Lockfile) -> None:
        self.old, self.new = old, new
        self.parents: dict[_Pair, list[_Pair]] = {}
        self.direct: dict[_Pair, list[LockEdge]] = defaultdict(list)
        self.new_direct: dict[str, list[LockEdge]] = defaultdict(list)
        self.steady: dict[str, list[_Pair]] = defaultdict(list)
        """By new key, the pairs whose version did not move."""
        self._direct_keys = set(new.direct())
        self._pair_workspaces()
        self._pair_leftovers()

    def bringers(self, pairs: Iterable[_Pair], holders: dict[str, list[LockEdge]]) -> list[str]:
        queue = deque(pairs)
        seen = set(queue)
        names = []
        while queue:
            pair = queue.popleft()
            parents = self.parents.get(pair) or [("", edge.holder) for edge in holders[pair[1]]]
            for parent in (parent for parent in parents if parent not in seen):
                seen.add(parent)
                if parent[1] in self._direct_keys:
                    names.append(self.new.packages[parent[1]].name)
                else:
                    queue.append(parent)
        return list(dict.fromkeys(names))

    def _pair_workspaces(self) -> None:
        # A dependency that left one workspace and came up in another was moved, or its workspace was renamed.
        left = defaultdict(list)
        for folder, edges in self.old.workspaces.items():
            for alias, key in edges.items():
                if alias not in self.new.workspaces.get(folder, ()):
                    left[self.old.packages[key].name].append(key)
        for folder, edges in self.new.workspaces.items():
            for alias, key in edges.items():
                package, held = self.new.packages[key], self.old.workspaces.get(folder, {}).get(alias)
                earlier = [held] if held and self.old.packages[held].name == package.name else left[package.name]
                same = [old_key for old_key in earlier if self.old.packages[old_key].version == package.version]
                for old_key in same[:1] or earlier[:1]:
                    self.direct[old_key, key].append(LockEdge(folder, alias))
                    self._descend((old_key, key))
                if not earlier:
                    self.new_direct[key].append(LockEdge(folder, alias))

    def _pair_leftovers(self) -> None:
        """What no edge pairs: a package whose dependent is new, and a version that took a vanished one's place."""
        old_keys = {str(package): key for key, package in self.old.packages.items()}
        kept = {str(package) for package in self.new.packages.values()}
        paired_old, paired_new = {old for old, _ in self.parents}, {new for _, new in self.parents}
        vanished = defaultdict(list)
        for label, key in old_keys.items():
            if label not in kept:
                vanished[self.old.packages[key].name].append(key)
        for key, package in self.new.packages.items():
            if key in paired_new:
                continue
            gone = [old for old in vanished[package.name] if old not in paired_old]
            if old_key := old_keys.get(str(package)) or next(iter(gone), None):
                self._descend((old_key, key))
                if str(package) not in old_keys and key in self.new_direct:
                    self.direct[old_key, key] += self.new_direct.pop(key)

    def _descend(self, start: _Pair) -> None:
        if start in self.parents:
            return
        self.parents[start] = []
        stack = [start]
        while stack:
            pair = stack.pop()
            before, after = self.old.packages[pair[0]], self.new.packages[pair[1]]
            if before.version == after.version:
                self.steady[pair[1]].append(pair)
            for alias, key in after.dependencies.items():
                old_key = before.dependencies.get(alias)
                if old_key is None or self.old.packages[old_key].name != self.new.packages[key].name:
                    continue
                if (old_key, key) not in self.parents:
                    stack.append((old_key, key))
                self.parents.setdefault((old_key, key), []).append(pair)


def _by_label(lockfile: Lockfile) -> dict[str, Locked]:
    return {str(package): package for package in lockfile.packages.values() if package.origin != "link"}


def _kept(old: Lockfile, new: Lockfile) -> Iterator[tuple[list[Locked], Locked]]:
    """Each package that stayed, with its old entries that had a hash."""
    copies = defaultdict(list)
    for package in old.packages.values():
        copies[str(package), package.origin].append(package)
    for after in new.packages.values():
        hashed = [before for before in copies[str(after), after.origin] if before.integrity or before.checksum]
        # A local tarball is rebuilt under one name, and packing a git checkout twice gives two hashes.
        if hashed and after.origin not in ("file", "git"):
            yield hashed, after


def _is_weaker(before: Locked, after: Locked) -> bool:
    strongest = next((algorithm for algorithm in _ALGORITHMS if _digests(before, algorithm)), None)
    as_strong = _ALGORITHMS[: _ALGORITHMS.index(strongest) + 1] if strongest else ()
    return bool(strongest and after.integrity) and not any(_digests(after, algorithm) for algorithm in as_strong)


def _hashes_differ(before: Locked, after: Locked) -> bool:
    """Only hashes of one kind compare: a mirror may add sha512, and Yarn's checksum depends on its cache key."""
    for algorithm in _ALGORITHMS:
        was, now = _digests(before, algorithm), _digests(after, algorithm)
        if was and now:
            return not now <= was
    if before.checksum and after.checksum and before.checksum.partition("/")[0] == after.checksum.partition("/")[0]:
        return before.checksum != after.checksum
    return False


def _digests(package: Locked, algorithm: str) -> set[str]:
    hashes = (package.integrity or "").split()
    return {text.partition("?")[0].rstrip("=") for text in hashes if text.startswith(f"{algorithm}-")}
