"""One entry for each cause: the drifts or the edit that one change in the code brought about."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from bundlescan.model.facts import Finding, Location
from bundlescan.model.report import Drift, Edit, EditKind, Usage
from bundlescan.report.digest.context import PackageContext, distinct_usages
from bundlescan.report.digest.sources import BeforeAndAfter, compare_passages
from bundlescan.report.marking import Marked, bracketed, fit, mark, plain, shares_code
from bundlescan.report.text import some, width_of
from bundlescan.report.wording import (
    ABSENT,
    both_sides,
    every_name,
    name_of,
    place,
    prominence,
    usage_in_words,
)

Status = Literal["fails", "waived", "review", "accepted", "cleared", "changed", "removed", "added"]
STATUSES: tuple[Status, ...] = get_args(Status)
"""Most serious first."""
MARKS: dict[Status, str] = {**dict.fromkeys(STATUSES, "~"), "fails": "!", "review": "?", "removed": "-", "added": "+"}

_BRIEF = 48
_NO_ROW = "no such row"
_EDIT_LABELS: dict[EditKind, str] = {"default-code": "default code", "loop": "loop code", "other": "code"}


class Contrast(NamedTuple):
    old: Marked
    new: Marked
    scope: str = ""
    """The row of a table, or the build, that it is limited to."""

    def fitted(self, width: int) -> Contrast:
        """Both sides together in `width` cells."""
        old = fit(self.old, max(width // 2, width - width_of(plain(self.new))))
        return Contrast(old, fit(self.new, width - width_of(plain(old))), self.scope)

    @property
    def is_brief(self) -> bool:
        """What differs fits on a line."""
        return sum(len(text) for text, differs in (*self.old, *self.new) if differs) + len(self.scope) <= _BRIEF

    def bracketed(self) -> Contrast:
        """For plain text. Sides that share nothing need no brackets."""
        if not (shares_code(self.old) or shares_code(self.new)):
            return self
        return Contrast(bracketed(self.old), bracketed(self.new), self.scope)


class CallAdvice(NamedTuple):
    """A line of the project, and what to do there."""

    usage: Usage
    keep: str | None = None
    member: int = 0
    """Which of the change's members it meets."""

    @property
    def words(self) -> str:
        """What follows its place: `: add depth: 5`, or ` relies on it`."""
        if self.keep and self.usage.checked:
            return f": add {self.keep}"
        return f" {usage_in_words(self.usage)}" + f"; to be safe, add {self.keep}" * bool(self.keep)

    @property
    def sentence(self) -> str:
        """For a message that stands at the line."""
        return f"This call {usage_in_words(self.usage)}." + f" To keep the old behaviour, add {self.keep}." * bool(
            self.keep
        )


class ShownChange(ABC):
    """What all formats show of a change."""

    kind: str
    """Such as `default-drift` or `request-edit`."""
    name: str
    reaches: list[str]
    """The other entry points that it reaches."""
    location: Location | None
    """In the new version, or in the old one for what is gone."""
    is_minor = False
    """Ranks last in its status."""

    def __init__(self, context: PackageContext, members: Sequence[Drift | Edit]) -> None:
        self._context, self.members = context, members
        self.lead = lead = members[0]
        self.status = status_of(lead)
        self.release = lead.introduced_in or lead.to_version
        self.quote = (lead.changelog or "").partition("\n")[0]
        self.anchor = ""

    @property
    @abstractmethod
    def contrasts(self) -> list[Contrast]:
        """The values before and after."""

    @property
    @abstractmethod
    def sources(self) -> list[BeforeAndAfter]:
        """The code before and after."""

    @property
    def why(self) -> str:
        return f"In {self.release}: {self.lead.reason}"

    @property
    def where(self) -> str:
        return f"{'was at ' * (self.lead.new is None)}{place(self.location)}" if self.location else ""

    @property
    def names(self) -> list[str]:
        """Every name under which a reader may look for it."""
        return [self.name, *self.reaches]

    @property
    def reaches_heading(self) -> str:
        return "Reaches" if self.is_edit else "Also reaches"

    @property
    def is_edit(self) -> bool:
        return isinstance(self.lead, Edit)

    @property
    def needs_action(self) -> bool:
        """It can change what the project does, and nobody has accepted that."""
        return self.status in ("fails", "waived", "review")

    @cached_property
    def calls(self) -> list[CallAdvice]:
        owners = {id(usage): index for index, member in enumerate(self.members) for usage in member.usages}
        usages = ((usage, owners[id(usage)]) for usage in distinct_usages(self.members))
        return [CallAdvice(usage, self.keep_at(self.members[index], usage), index) for usage, index in usages]

    def keep_at(self, member: Drift | Edit, usage: Usage) -> str | None:
        """What to add at this line. A call to another package cannot pass the option."""
        return _keep(member) if self.needs_action and usage.relies and not usage.through else None

    @property
    def keep(self) -> str | None:
        """The option that keeps the old behaviour. That is of no use where only another package makes the call."""
        return None if self._context.package.via else _keep(self.lead)

    @property
    def advice(self) -> str:
        """The next step, unless the calls already tell it."""
        if not self.needs_action or any(call.keep for call in self.calls):
            return ""
        package = self._context.package
        if self.keep:
            return f"To keep the old behaviour, pass {self.keep}"
        what = "these calls" if any(call.usage.relies for call in self.calls) else "your code"
        if self.lead.level == "review":
            return f"Check whether this matters to {what}"
        held = f"hold back {some(package.via, 2)}" if package.via else f"keep {package.name} below {self.release}"
        return f"Test {what} against the change, or {held}"

    @cached_property
    def accept(self) -> str:
        """The command that accepts it, if it fails. One name stands for all that has the same cause."""
        causes = {
            each.cause or each.fact if isinstance(each, Drift) else id(each): each for each in reversed(self.members)
        }
        return self._context.accept_command(reversed(causes.values())) if self.status == "fails" else ""


class ShownDrift(ShownChange):
    def __init__(self, context: PackageContext, drifts: list[Drift]) -> None:
        drifts = sorted(drifts, key=lambda each: (not _is_relied_on(each), prominence(context.facts[each.fact])))
        super().__init__(context, drifts)
        self.drifts = drifts
        self.drift = drift = drifts[0]
        self.facts = [context.facts[each.fact] for each in drifts]
        self.kind = f"{self.facts[0].kind}-drift"
        self.name, *self.reaches = map(name_of, self.facts)
        self._builds = _changed_build(drift.old, drift.new)
        self.build = self._builds[1].file if self._builds else None
        """The one build that changed, where the release has others that did not."""
        places = (location for side in (drift.new, drift.old) if side for location in side.locations)
        self.location = self._builds[1] if self._builds else next(places, None)
        self.is_minor = self.facts[0].subpath != "." or self.facts[0].topic is None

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
    def contrasts(self) -> list[Contrast]:
        rows = [Contrast(*mark(row.old or _NO_ROW, row.new or _NO_ROW), row.condition) for row in self.drift.rows]
        scope = f"only in {self.build}" if self.build else ""
        return rows or [Contrast(*mark(*both_sides(self.drift.old, self.drift.new)), scope)]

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
        names = dict.fromkeys(name for each in edits for name in (each.function, *each.reaches))
        self.reaches = [name for name in names if name != edit.function]
        passage = edit.new or edit.old
        self.location = Location(passage.file, passage.line) if passage else None

    @cached_property
    def contrasts(self) -> list[Contrast]:
        """Each side on one line."""
        old, new = (" ".join(side.text.split()) if side else ABSENT for side in (self.edit.old, self.edit.new))
        return [Contrast(*mark(old, new))]

    @cached_property
    def sources(self) -> list[BeforeAndAfter]:
        return [compare_passages((self.edit.from_version, self.edit.to_version), self.edit.old, self.edit.new)]


def changes_of(context: PackageContext) -> list[ShownChange]:
    """Most serious first. Changes to what no caller reaches are left out unless they need a look."""
    package = context.package
    drifts: dict[object, list[Drift]] = defaultdict(list)
    for drift in package.drift:
        if context.show_all or drift.level != "quiet" or context.facts[drift.fact].public:
            drifts[_cause(drift), both_sides(drift.old, drift.new), *_outcome(drift)].append(drift)
    edits: dict[object, list[Edit]] = defaultdict(list)
    for edit in package.edits:
        edits[edit.kind, edit.old and edit.old.text, edit.new and edit.new.text, *_outcome(edit)].append(edit)
    changes: list[ShownChange] = [ShownDrift(context, group) for group in drifts.values()]
    changes += [ShownEdit(context, group) for group in edits.values()]
    for change in changes:
        change.anchor = context.anchor(change.name, change.release)
    return sorted(changes, key=_rank)


def status_of(item: Drift | Edit) -> Status:
    if item.fails:
        return "fails"
    if item.level != "quiet":
        return "waived" if item.waived else "review"
    if item.accepted or item.cleared:
        return "accepted" if item.accepted else "cleared"
    return "added" if item.old is None else "removed" if item.new is None else "changed"


def _outcome(item: Drift | Edit) -> tuple[str, str, Status]:
    return item.introduced_in or item.to_version, item.verdict.id, status_of(item)


def _cause(drift: Drift) -> str:
    """A compiler writes an enum's value into each function that has it as a parameter's default."""
    old, new = drift.old, drift.new
    if old and new and new.option and new.position is not None and new.value.isdecimal() and not drift.usages:
        return new.option
    return drift.cause or drift.fact


def _rank(change: ShownChange) -> tuple[int | bool, ...]:
    """Among equals, the order of the report stands."""
    lead = change.lead
    return (
        STATUSES.index(change.status) + len(STATUSES) * (isinstance(change, ShownDrift) and change.is_stamp),
        lead.level != "fail",
        not _is_relied_on(lead),
        not any(usage.relies for usage in lead.usages),
        lead.own.level != "fail",
        change.is_minor,
        change.is_edit,
        not change.is_edit and None in (lead.old, lead.new),
    )


def _is_relied_on(item: Drift | Edit) -> bool:
    return any(usage.relies and usage.checked for usage in item.usages)


def _keep(item: Drift | Edit) -> str | None:
    return item.next_step.keep if item.next_step else None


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
