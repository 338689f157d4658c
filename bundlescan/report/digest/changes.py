"""What all formats show of one change: its status, its values, the calls that it affects and the next step."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from bundlescan.changes.changelog import is_next_patch
from bundlescan.model.facts import Location
from bundlescan.model.report import Drift, Edit, Usage
from bundlescan.report.digest.context import PackageContext, distinct_usages
from bundlescan.report.marking import Marked, bracketed, fit, plain, shares_code
from bundlescan.report.text import some, width_of
from bundlescan.report.wording import (
    place,
    usage_in_words,
)
lazy from bundlescan.policy.reach import NO_SOURCE
lazy from bundlescan.report.digest.sources import BeforeAndAfter

Status = Literal["fails", "waived", "review", "accepted", "cleared", "changed", "removed", "added"]
STATUSES: tuple[Status, ...] = get_args(Status)
"""Most serious first."""
MARKS: dict[Status, str] = {**dict.fromkeys(STATUSES, "~"), "fails": "!", "review": "?", "removed": "-", "added": "+"}

_BRIEF = 48


class MarkedPair(NamedTuple):
    old: Marked
    new: Marked
    scope: str = ""
    """The row of a table, or the build, that it is limited to."""

    def fitted(self, width: int) -> MarkedPair:
        """Both sides together in `width` cells."""
        old = fit(self.old, max(width // 2, width - width_of(plain(self.new))))
        return MarkedPair(old, fit(self.new, width - width_of(plain(old))), self.scope)

    @property
    def is_brief(self) -> bool:
        """What differs fits on a line."""
        return sum(len(text) for text, differs in (*self.old, *self.new) if differs) + len(self.scope) <= _BRIEF

    def bracketed(self) -> MarkedPair:
        """For plain text. Sides that share nothing need no brackets."""
        if not (shares_code(self.old) or shares_code(self.new)):
            return self
        return MarkedPair(bracketed(self.old), bracketed(self.new), self.scope)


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
        step = f" To keep the old behaviour, add {self.keep}." if self.keep else ""
        return f"This call {usage_in_words(self.usage)}.{step}"


class ShownChange(ABC):
    kind: str
    """Such as `default-drift` or `request-edit`."""
    name: str
    location: Location | None
    """In the new version, or in the old one for what is gone."""
    remoteness: tuple[bool, ...] = (False, False, True, True)
    """For ranking: internal, on one side only, under a subpath, of no watched topic. An edit follows changed values."""

    def __init__(self, context: PackageContext, members: Sequence[Drift | Edit]) -> None:
        self._context, self.members = context, members
        self.lead = lead = members[0]
        self.status = status_of(lead)
        self.release = lead.introduced_in or lead.to_version
        self.quote = (lead.changelog or "").partition("\n")[0]
        self.anchor = ""

    @property
    @abstractmethod
    def reaches(self) -> list[str]:
        """The other entry points that it reaches."""

    @property
    @abstractmethod
    def pairs(self) -> list[MarkedPair]:
        """The values before and after."""

    @property
    @abstractmethod
    def sources(self) -> list[BeforeAndAfter]:
        """The code before and after."""

    @property
    def why(self) -> str:
        return f"{self.when.capitalize()} {self.release}: {self.lead.reason}"

    @property
    def when(self) -> str:
        """`by`, where a bump passes over releases and any of them may have made the change."""
        lead = self.lead
        is_known = lead.introduced_in or is_next_patch(lead.from_version, lead.to_version)
        return "in" if is_known or self._context.command != "check" else "by"

    @property
    def is_remote(self) -> bool:
        """It is only to review, and no line of the project is known to lead to it."""
        is_relied_on = any(call.usage.relies for call in self.calls)
        is_searched = self._context.package.via or (self.lead.reach and self.lead.reach.id != NO_SOURCE.id)
        return self.status == "review" and bool(is_searched) and not is_relied_on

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
        return (
            _keep(member) if self.needs_action and usage.relies and usage.takes_option and not usage.through else None
        )

    @property
    def keep(self) -> str | None:
        """The option that keeps the old behaviour. That is of no use where only a package makes the call."""
        takers = [usage.takes_option for member in self.members for usage in member.usages if usage.relies]
        return None if self._context.package.via or (takers and not any(takers)) else _keep(self.lead)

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
        if package.via:
            held = f"hold back {some(package.via, 2)}"
        elif self.lead.introduced_in or package.upgrade:
            held = f"keep {package.name} below {self.release}"
        else:  # Any release between the two may have made the change.
            held = f"stay on {self.lead.from_version}"
        return f"Test {what} against the change, or {held}"

    @cached_property
    def accept(self) -> str:
        """The command that accepts it, if it fails. One name stands for all that has the same cause."""
        causes = {
            each.cause or each.fact if isinstance(each, Drift) else id(each): each for each in reversed(self.members)
        }
        return self._context.accept_command(reversed(causes.values())) if self.status == "fails" else ""


def status_of(item: Drift | Edit) -> Status:
    if item.fails:
        return "fails"
    if item.level != "quiet":
        return "waived" if item.waived else "review"
    if item.accepted or item.cleared:
        return "accepted" if item.accepted else "cleared"
    return "added" if item.old is None else "removed" if item.new is None else "changed"


def _keep(item: Drift | Edit) -> str | None:
    return item.next_step.keep if item.next_step else None
