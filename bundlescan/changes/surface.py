"""One release, looked up by the names that a caller types."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from operator import itemgetter

from bundlescan.changes.identity import closeness, names_of, portable_names
from bundlescan.changes.values import same
from bundlescan.model.facts import EntryPoint, Finding, ReleaseFacts


def reads(entry: EntryPoint | None, *options: str) -> bool:
    """Whether an entry point reads each key of these dotted options."""
    keys = {key for option in options for key in option.split(".") if key}
    return keys.issubset(entry.options.split() if entry else ())


def may_take(entry: EntryPoint | None, *options: str) -> bool:
    """It reads them, or hands all its options to a dependency, which may."""
    return reads(entry, *options) or any(option == "*" for option, _ in (entry.handoffs if entry else ()))


class ReleaseIndex:
    """The indexes are built on first use: most releases of a range are never asked."""

    def __init__(self, release: ReleaseFacts) -> None:
        self.release = release
        self.version = release.version

    def entry_point(self, finding: Finding, home: ReleaseIndex) -> EntryPoint | None:
        """This release's entry point for a finding of the release `home`."""
        if found := self._entry_point_at(portable_names(finding), finding.subpath):
            return found
        # `default` may be its name under another subpath only. What `home` still has by name was not renamed.
        found = self._entry_point_at(names_of(finding), finding.subpath)
        if found and (found.owner in names_of(finding) or not home._entry_point_at((found.owner,), found.subpath)):
            return found
        # Under another subpath it is the same one only if it moved, not if both exist side by side.
        for name in portable_names(finding):
            for entry in self._entry_points.get(name, ()):
                if not home._entry_point_at((name,), entry.subpath):
                    return entry
        return None

    def has_owner(self, name: str) -> bool:
        """As its best name, and not as an alias."""
        return any(entry.owner == name for entry in self._entry_points.get(name, ()))

    def siblings(self, finding: Finding) -> list[Finding]:
        """This release's findings on the same owner, under any of its names."""
        found = (other for name in self._names_for(finding) for other in self._findings.get(name, ()))
        return [other for other in found if other.subpath == finding.subpath]

    def counterpart(self, finding: Finding) -> Finding | None:
        """Finds the fact where an alias became a function of its own, or the reverse."""
        return next(
            (each for each in self.siblings(finding) if each.public and closeness(each, finding) in (0, 1)), None
        )

    def find(self, finding: Finding, home: ReleaseIndex) -> Finding | None:
        """This release's finding of the same fact. One that `home` has under that very name is another fact."""
        named = (each for name in self._names_for(finding) for each in self._findings.get(name, ()))
        ranked = [(rank, each) for each in named if (rank := closeness(each, finding)) is not None]
        free = (each for rank, each in sorted(ranked, key=itemgetter(0)) if rank < 2 or not home.counterpart(each))
        return next(free, None)

    def has_copy(self, finding: Finding) -> bool:
        """Whether the fact stands under any subpath. A bundler may give each a copy of a function, or share one."""
        others = (other for name in portable_names(finding) for other in self._findings.get(name, ()))
        return any(each.public and closeness(each, finding) in (0, 1, 2) and same(each, finding) for each in others)

    def may_hide(self, finding: Finding, home: ReleaseIndex) -> bool:
        """Whether a gap could be why this release lacks a finding that `home` has."""
        if not self.release.gaps:
            return False
        files = {location.file for location in finding.locations}
        if any(gap.file is None or gap.file in files for gap in self.release.gaps):
            return True
        return not files <= self._files_read or self.entry_point(finding, home) is None

    def _names_for(self, finding: Finding) -> Iterable[str]:
        """Each file's class may be a `default`, so that name only counts for an owner that is not here by its own."""
        is_named = finding.owner in portable_names(finding) and self.has_owner(finding.owner)
        return portable_names(finding) if is_named else names_of(finding)

    def _entry_point_at(self, names: Iterable[str], subpath: str) -> EntryPoint | None:
        entries = (entry for name in names for entry in self._entry_points.get(name, ()))
        return next((entry for entry in entries if entry.subpath == subpath), None)

    @cached_property
    def _entry_points(self) -> dict[str, list[EntryPoint]]:
        return _by_name(self.release.entry_points)

    @cached_property
    def _findings(self) -> dict[str, list[Finding]]:
        return _by_name(self.release.findings)

    @cached_property
    def _files_read(self) -> set[str]:
        return {location.file for finding in self.release.findings for location in finding.locations}


def _by_name[T: (Finding, EntryPoint)](items: tuple[T, ...]) -> dict[str, list[T]]:
    index = defaultdict(list)
    for item in items:
        index[item.owner].append(item)
        for alias in item.aliases:
            index[alias].append(item)
    return index
