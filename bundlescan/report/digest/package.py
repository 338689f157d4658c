"""All that a report says about one package."""

from functools import cached_property
from typing import Literal, NamedTuple

from bundlescan.report.digest.causes import changes_of
from bundlescan.report.digest.changes import MarkedPair, ShownChange, Status
from bundlescan.report.digest.context import PackageContext
from bundlescan.report.digest.explanation import Explanation
from bundlescan.report.digest.hazards import HazardGroup, hazards_of
from bundlescan.report.digest.matrix import LoopRow, Matrix, loops_of
from bundlescan.report.marking import plain
from bundlescan.report.text import some
from bundlescan.report.wording import gap_in_words, latest_version, title_of

MOST_TO_REVIEW = 5

type Result = Literal["fails", "not read", "review", "hazard", "unchecked", "passes"]


class Headline(NamedTuple):
    """A package's worst news, on one line."""

    name: str
    news: MarkedPair | str
    anchor: str
    others: int
    """How many more entries are as serious."""

    def __str__(self) -> str:
        if isinstance(news := self.news, MarkedPair):
            old, new, _ = news.bracketed().fitted(120)
            news = f"{plain(old)} -> {plain(new)}"
        return f"{self.name}: " * bool(self.name) + news + f" (and {self.others} more)" * bool(self.others)


class UpgradeRow(NamedTuple):
    package: str
    locked: str
    safe: str
    latest: str
    in_the_way: str
    """The change that fails. Where none does, whatever else stands between the reader and a clean pass."""
    anchor: str = ""


UPGRADE_HEADINGS = ("package", "locked", "safe up to", "latest", "in the way")


class PackageDigest:
    def __init__(self, context: PackageContext) -> None:
        self._context = context
        self.report = report = context.package
        self.title = title_of(report)
        self.through = f"through {some(report.via, None if context.show_all else 2)}" if report.via else ""
        self.heading = f"{self.title} {self.through}".rstrip()
        self.anchor = context.anchor(*report.versions[-1:])
        self.changes = changes_of(context)
        self.hazards = hazards_of(context, context.show_all)
        self.failing = self.having("fails")
        self.failing_hazards = [group for group in self.hazards if group.status == "fails"]
        self.other_hazards = [group for group in self.hazards if group.status != "fails"]
        self.waived = self.having("waived")
        self.all_to_review = self.having("review")
        self.to_review = self.all_to_review[: None if context.show_all else MOST_TO_REVIEW]
        self.accepted = self.having("accepted")
        self.quiet = self.having("cleared", "changed", "removed", "added")
        self.gaps = [gap_in_words(report, gap) for gap in report.gaps]
        self.excused_gaps = [
            f"{gap_in_words(report, each.gap)} ({each.verdict.reason})" for each in report.excused_gaps
        ]

    def having(self, *statuses: Status) -> list[ShownChange]:
        return [change for change in self.changes if change.status in statuses]

    @property
    def every_hazard(self) -> list[HazardGroup]:
        """Also those of earlier versions, and those that no call of the project meets."""
        return hazards_of(self._context, True)

    @property
    def failure_count(self) -> int:
        return len(self.report.failures) + len(self.failing) + len(self.failing_hazards)

    @property
    def more_to_review(self) -> int:
        return len(self.all_to_review) - len(self.to_review)

    @property
    def has_serious_hazard(self) -> bool:
        return any(group.status == "hazard" for group in self.hazards)

    @property
    def loops_not_understood(self) -> int:
        """In its last version, the agent loops whose model calls could not be counted."""
        latest = latest_version(self.report)
        runs = (fact.runs[-1] for fact in self.report.facts if fact.runs)
        return sum(
            run.finding.loop.max_calls.default == "unknown" for run in runs if run.last == latest and run.finding.loop
        )

    @cached_property
    def is_unchecked(self) -> bool:
        """It has code that was read, and none of that was understood. So nothing could have failed."""
        report = self.report
        if report.not_scanned or report.gaps or report.excused_gaps or self._context.command == "explain":
            return False
        if self._context.is_of_project and len(set(report.versions)) < 2:  # there was nothing to compare
            return False
        understood = report.changed_functions is not None or any(fact.public for fact in report.facts)
        return not (understood or self.changes or report.failures)

    @property
    def result(self) -> Result:
        if self.report.fails:
            return "fails"
        if self.gaps:
            return "not read"
        if self.all_to_review or self.waived:
            return "review"
        if self.has_serious_hazard:
            return "hazard"
        return "unchecked" if self.is_unchecked or self.report.not_scanned else "passes"

    @property
    def tally(self) -> str:
        """Its result in a few words, such as `2 fail, 1 to review`."""
        serious = sum(group.status == "hazard" for group in self.hazards)
        counts = {
            "fails" if self.failure_count == 1 else "fail": self.failure_count,
            "would fail": len(self.waived),
            "to review": len(self.all_to_review),
            "serious hazard" + "s" * (serious > 1): serious,
            "accepted": len(self.accepted),
            "not read": len(self.gaps),
        }
        return ", ".join(f"{number} {words}" for words, number in counts.items() if number) or self.result

    @cached_property
    def notes(self) -> list[str]:
        report, notes = self.report, []
        if report.not_scanned:
            notes.append(f"Not scanned: {report.not_scanned}")
        elif self.is_unchecked:
            notes.append("Nothing in its code was understood, so nothing could fail. Read its changelog.")
        return [*notes, *report.notes]

    @cached_property
    def headline(self) -> Headline | None:
        failures = self.failure_count
        if self.report.failures:
            return Headline("", self.report.failures[0], self.anchor, failures - 1)
        if self.failing_hazards and not self.failing:
            group = self.failing_hazards[0]
            return Headline(group.lead.rule, group.gist, group.anchor, failures - 1)
        if changes := self.failing or [*self.waived, *self.all_to_review]:
            change = changes[0]
            pair = change.pairs[0]
            name = f"{change.name} ({pair.scope})" if pair.scope and pair.is_brief else change.name
            news = pair if pair.is_brief else change.lead.own.reason
            return Headline(name, news, change.anchor, (failures or len(changes)) - 1)
        if self.gaps:
            return Headline("", self.gaps[0], self.anchor, len(self.gaps) - 1)
        if serious := [group for group in self.hazards if group.status == "hazard"]:
            return Headline(serious[0].lead.rule, serious[0].gist, serious[0].anchor, len(serious) - 1)
        return None

    @property
    def upgrade_row(self) -> UpgradeRow | None:
        """For `outdated`, if the package is behind."""
        upgrade = self.report.upgrade
        if upgrade is None or upgrade.locked == upgrade.latest:
            return None
        versions = self.report.name, upgrade.locked, upgrade.safe, upgrade.latest
        if upgrade.blocked_at and (worst := self.headline):
            return UpgradeRow(*versions, f"{worst.name or worst.news} in {upgrade.blocked_at}", worst.anchor)
        return UpgradeRow(*versions, "" if self.result == "passes" else self.tally)

    @property
    def accept_all(self) -> str:
        """The command that accepts all its failures."""
        return self._context.accept_all() if self.failing or self.failing_hazards else ""

    @property
    def loops_heading(self) -> str:
        version = f" in {latest_version(self.report)}" if len(self.report.versions) > 1 else ""
        return f"Agent loops{version}: the most model calls"

    @cached_property
    def matrix(self) -> Matrix:
        return Matrix(self.report, self.changes, internal=self._context.show_all)

    @cached_property
    def loops(self) -> list[LoopRow]:
        return loops_of(
            self.matrix.rows if self._context.show_all else self.matrix.folded_rows, latest_version(self.report)
        )

    @cached_property
    def explanation(self) -> Explanation:
        return Explanation(self._context, self.changes)
