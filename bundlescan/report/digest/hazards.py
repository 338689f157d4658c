"""One entry for each hazard rule that holds in a package."""

from collections import defaultdict
from functools import cached_property
from typing import Literal

from bundlescan.model.report import Hazard
from bundlescan.report.digest.changes import CallAdvice
from bundlescan.report.digest.context import PackageContext, distinct_usages
from bundlescan.report.digest.sources import Snippet
from bundlescan.report.text import sentence
from bundlescan.report.wording import every_name, latest_version, span


class HazardGroup:
    """The findings of one rule, which share their advice."""

    def __init__(self, context: PackageContext, hazards: list[Hazard]) -> None:
        self._context, self.hazards = context, hazards
        self.lead = hazards[0]
        self.anchor = context.anchor(self.lead.rule)
        self.calls = [CallAdvice(usage) for usage in distinct_usages(hazards)]

    @property
    def status(self) -> Literal["fails", "accepted", "hazard", "advisory"]:
        if self.lead.fails:
            return "fails"
        return "accepted" if self.lead.accepted else "advisory" if self.lead.advisory else "hazard"

    @property
    def is_minor(self) -> bool:
        """Accepted, or advisory with no call of the project known to meet it."""
        return self.status == "accepted" or (self.status == "advisory" and not self.calls)

    @property
    def is_standing(self) -> bool:
        """The first of several versions has it too, so it is no news."""
        versions = self._context.package.versions
        return len(versions) > 1 and not self.lead.fails and any(each.first == versions[0] for each in self.hazards)

    @property
    def why(self) -> str:
        """The reason for its level, where that is more than the hazard's being there."""
        return sentence(self.lead.reason) if self.lead.level != "quiet" or self.lead.fails or self.lead.accepted else ""

    @property
    def gist(self) -> str:
        """The first sentence of its message."""
        return self.lead.message.partition(". ")[0].removesuffix(".")

    def message_of(self, hazard: Hazard) -> str:
        versions = self._context.package.versions
        throughout = [hazard.first, hazard.last] == [*versions[:1], *versions[-1:]]
        return hazard.message if throughout else f"{hazard.message} ({span(hazard.first, hazard.last)})"

    @cached_property
    def accept(self) -> str:
        return self._context.accept_command(hazard for hazard in self.hazards if hazard.fails)

    @cached_property
    def names(self) -> list[str]:
        """Every name of what it concerns."""
        facts = filter(None, (self._context.facts.get(fact) for hazard in self.hazards for fact in hazard.facts))
        return [*dict.fromkeys(name for fact in facts for name in every_name(fact))]

    def source_of(self, hazard: Hazard) -> Snippet | None:
        """One place only: the others are often the same code in another build, and would look like its revision."""
        return self._context.excerpts.at(hazard.last, hazard.evidence[0]) if hazard.evidence else None


def hazards_of(context: PackageContext, every: bool) -> list[HazardGroup]:
    """Worst first. A scan shows those of its last version, and a project's report those that concern the project."""
    package, latest = context.package, latest_version(context.package)
    groups: dict[str, list[Hazard]] = defaultdict(list)
    for hazard in sorted(
        package.hazards, key=lambda each: (not each.fails, each.accepted, each.advisory, -each.severity)
    ):
        wanted = any(usage.relies for usage in hazard.usages) if context.is_of_project else hazard.last == latest
        if wanted or every or hazard.fails or hazard.level == "review":
            groups[hazard.rule].append(hazard)
    return [HazardGroup(context, hazards) for hazards in groups.values()]
