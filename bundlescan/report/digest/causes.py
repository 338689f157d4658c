"""One entry for each cause: the drifts or the edits that one change in the code brought about."""

from collections import defaultdict
from functools import cached_property

from bundlescan.model.facts import Finding, Location
from bundlescan.model.report import Drift, Edit, EditKind
from bundlescan.report.digest.changes import STATUSES, MarkedPair, ShownChange, Status, status_of
from bundlescan.report.digest.context import PackageContext
from bundlescan.report.digest.sources import BeforeAndAfter, compare_passages
from bundlescan.report.marking import mark
from bundlescan.report.wording import (
    ABSENT,
    both_sides,
    every_name,
    name_of,
    prominence,
)

_NAMELESS = {"default": "the default export", "*": "possibly any use of the package"}
_NO_ROW = "no such row"
_EDIT_LABELS: dict[EditKind, str] = {
    "default-code": "default code",
    "loop": "loop code",
    "check": "error check",
    "module": "import or export",
    "other": "code",
}


class ShownDrift(ShownChange):
    def __init__(self, context: PackageContext, drifts: list[Drift]) -> None:
        drifts = sorted(drifts, key=lambda each: (not _is_relied_on(each), prominence(context.facts[each.fact])))
        super().__init__(context, drifts)
        self.drifts = drifts
        self.drift = drift = drifts[0]
        self.facts = [context.facts[each.fact] for each in drifts]
        self.kind = f"{self.facts[0].kind}-drift"
        self.name = name_of(self.facts[0])
        self._builds = _changed_build(drift.old, drift.new)
        self.build = self._builds[1].file if self._builds else None
        """The one build that changed, where the release has others that did not."""
        places = (location for side in (drift.new, drift.old) if side for location in side.locations)
        self.location = self._builds[1] if self._builds else next(places, None)
        fact = self.facts[0]
        self.remoteness = (not fact.public, not (drift.old and drift.new), fact.subpath != ".", fact.topic is None)

    @cached_property
    def reaches(self) -> list[str]:
        return [*map(name_of, self.facts[1:])]

    @property
    def names(self) -> list[str]:
        return [name for fact in self.facts for name in every_name(fact)]

    @property
    def is_stamp(self) -> bool:
        """It only names the release, as a `VERSION` or a user agent does in every one."""
        drift = self.drift
        if self.status != "changed" or not (drift.old and drift.new):
            return False
        return drift.to_version in drift.new.value and drift.from_version in drift.old.value

    @cached_property
    def pairs(self) -> list[MarkedPair]:
        rows = [MarkedPair(*mark(row.old or _NO_ROW, row.new or _NO_ROW), row.condition) for row in self.drift.rows]
        scope = f"only in {self.build}" if self.build else ""
        return rows or [MarkedPair(*mark(*both_sides(self.drift.old, self.drift.new)), scope)]

    @cached_property
    def sources(self) -> list[BeforeAndAfter]:
        drift = self.drift
        old, new = (side.sources if side else [] for side in (drift.old, drift.new))
        if self._builds:
            old, new = ([location] for location in self._builds)
        return self._context.excerpts.compare((drift.from_version, drift.to_version), old, new)


class ShownEdit(ShownChange):
    def __init__(self, context: PackageContext, edits: list[Edit]) -> None:
        super().__init__(context, edits)
        self.edit = edit = edits[0]
        self.kind = f"{edit.kind}-edit"
        self.name = f"{edit.function} ({_EDIT_LABELS.get(edit.kind, edit.kind)})"
        self._edits = edits
        passage = edit.new or edit.old
        self.location = Location(passage.file, passage.line) if passage else None

    @cached_property
    def reaches(self) -> list[str]:
        """First the names that a reader is most likely to know."""
        names = {name for each in self._edits for name in (each.function, *each.reaches)} - {self.edit.function}
        ranked = sorted(names, key=lambda name: _obscurity(name, self._context.options_of[name]))
        return [_NAMELESS.get(name, name) for name in ranked]

    @cached_property
    def pairs(self) -> list[MarkedPair]:
        """Each side on one line."""
        old, new = (" ".join(side.text.split()) if side else ABSENT for side in (self.edit.old, self.edit.new))
        return [MarkedPair(*mark(old, new))]

    @cached_property
    def sources(self) -> list[BeforeAndAfter]:
        return [compare_passages((self.edit.from_version, self.edit.to_version), self.edit.old, self.edit.new)]


def changes_of(context: PackageContext) -> list[ShownChange]:
    """Most serious first. Changes to what no caller reaches are left out unless they need a look."""
    package = context.package
    drifts: dict[object, list[Drift]] = defaultdict(list)
    told = {drift.cause for drift in package.drift if drift.level != "quiet" and context.facts[drift.fact].public}
    for drift in package.drift:
        needs_a_look = drift.fails or (drift.level != "quiet" and drift.cause not in told)
        if context.show_all or needs_a_look or context.facts[drift.fact].public:
            drifts[_cause(drift), both_sides(drift.old, drift.new), *_outcome(drift)].append(drift)
    edits: dict[object, list[Edit]] = defaultdict(list)
    for edit in package.edits:
        edits[edit.kind, edit.old and edit.old.text, edit.new and edit.new.text, *_outcome(edit)].append(edit)
    changes: list[ShownChange] = [ShownDrift(context, group) for group in drifts.values()]
    changes += [ShownEdit(context, group) for group in edits.values()]
    for change in changes:
        change.anchor = context.anchor(change.name, change.release)
    return sorted(changes, key=_rank)


def _obscurity(name: str, options: int) -> tuple[int | str, ...]:
    """Names with options come first, then the default export. One in capitals is a constant, which only holds code."""
    is_default = name == "default"
    return (
        name == "*",
        name.isupper(),
        "_" in name,
        is_default or not options,
        not is_default,
        -options,
        len(name),
        name,
    )


def _outcome(item: Drift | Edit) -> tuple[str, str, Status]:
    return item.introduced_in or item.to_version, item.verdict.id, status_of(item)


def _cause(drift: Drift) -> str:
    """A compiler writes an enum's value into each function that has it as a parameter's default."""
    old, new = drift.old, drift.new
    if old and new and new.option and new.position is not None and new.value.isdecimal() and not drift.usages:
        return new.option
    return drift.cause or drift.fact


def _rank(change: ShownChange) -> tuple[object, ...]:
    """Among equals, the order of the report stands."""
    lead = change.lead
    return (
        STATUSES.index(change.status) + len(STATUSES) * (isinstance(change, ShownDrift) and change.is_stamp),
        lead.level != "fail",
        not _is_relied_on(lead),
        not any(usage.relies for usage in lead.usages),
        lead.own.level != "fail",
        change.remoteness,
    )


def _is_relied_on(item: Drift | Edit) -> bool:
    return any(usage.relies and usage.checked for usage in item.usages)


def _changed_build(old: Finding | None, new: Finding | None) -> tuple[Location, Location] | None:
    """The place in the build that changed, before and after, where another build of the release kept its value."""
    if not (old and new and (old.variants or new.variants) and old.locations and new.locations):
        return None
    was, now = ({side.value, *(variant.value for variant in side.variants)} for side in (old, new))
    # A drift holds the value of the build that changed, which is then one of its own variants.
    other = next((side for side in (new, old) if any(each.value == side.value for each in side.variants)), None)
    if not other and was.isdisjoint(now):
        return None
    file = (other or new).locations[0].file
    before, after = (
        next((each for each in side.locations if each.file == file), side.locations[0]) for side in (old, new)
    )
    return before, after
