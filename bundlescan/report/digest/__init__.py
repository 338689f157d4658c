"""A report as a reader wants it, before it has a format: the answer, then one entry for each cause, worst first.

What to show, in which order and in which words is decided here. The formats only lay it out.
"""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from bundlescan.model.report import Report
from bundlescan.report.digest.context import Anchors, PackageContext
from bundlescan.report.digest.verdict import verdict_line_of
from bundlescan.report.text import count
from bundlescan.report.wording import place
lazy from bundlescan.report.digest.package import PackageDigest, UpgradeRow

_ORDER = ("fails", "review", "hazard", "not read", "unchecked", "passes")


class NameList(NamedTuple):
    """Things that need only be named."""

    heading: str
    items: list[str]


class Digest:
    def __init__(self, report: Report, show_all: bool = False) -> None:
        self.report, self.show_all = report, show_all
        anchors = Anchors()
        self.packages = [
            PackageDigest(PackageContext(report, package, anchors, show_all)) for package in report.packages
        ]
        self.verdict = verdict_line_of(report, self.packages, show_all)

    @property
    def subject(self) -> str:
        """What the report is about."""
        if self.report.is_of_project:
            what = "dependencies" if self.report.command == "outdated" else self.report.command
            return f"{what} of {self.report.project or 'the project'}"
        return self.packages[0].title if len(self.packages) == 1 else count(len(self.packages), "package")

    @cached_property
    def sections(self) -> list[PackageDigest]:
        """The packages that get a section. A routine update bumps a hundred, and most have nothing to say."""
        chosen = filter(self._has_news, self.packages) if self.report.is_of_project else self.packages
        return sorted(chosen, key=lambda package: (_ORDER.index(package.result), bool(package.report.via)))

    def _has_news(self, package: PackageDigest) -> bool:
        if package.report.fails or (self.show_all and package.changes):
            return True
        if self.report.command == "outdated":
            return False
        return bool(package.hazards or package.having("waived", "review", "accepted", "cleared"))

    @cached_property
    def upgrades(self) -> list[UpgradeRow]:
        """For `outdated`, the packages that are behind: first those with a change in the way."""
        ordered = sorted(self.packages, key=lambda package: (not package.report.fails, package.report.name))
        return [row for package in ordered if (row := package.upgrade_row)]

    @property
    def headlines(self) -> list[str]:
        """Each failing package with its worst change, as plain text."""
        return [f"{package.title}: {package.headline}" for package in self.sections if package.report.fails]

    @cached_property
    def gaps(self) -> list[list[str]]:
        """Gaps with one reason stand together: an outage is one fault, not a hundred."""
        alike: dict[str, list[str]] = defaultdict(list)
        for package in self.packages:
            name = package.report.name
            for gap, words in zip(package.report.gaps, package.gaps, strict=True):
                alike[gap.reason.replace(name, "").replace(gap.version or name, "")].append(words)
        return [[gap] for gaps in alike.values() for gap in gaps] if self.show_all else list(alike.values())

    @cached_property
    def remarks(self) -> list[NameList]:
        """What the verdict does not cover, though it leaves the exit code alone. Each item gives its reason."""
        calls = [f"{place(call)} ({p.report.name}): {call.note}" for p in self.packages for call in p.report.unjudged]
        gaps = [gap for package in self.packages for gap in package.excused_gaps]
        lists = (
            NameList("Agent calls that could not be judged", calls),
            NameList("Not read, and not needed to pass", gaps),
        )
        return [listing for listing in lists if listing.items]

    @cached_property
    def listings(self) -> list[NameList]:
        """All that gets no section."""
        report = self.report
        shown, behind = set(self.sections), {row.package for row in self.upgrades}
        rest = [p for p in self.packages if not (p in shown or p.gaps or p.report.name in behind)]
        scanned = [package for package in rest if not package.report.not_scanned]
        unscanned = [package.report for package in rest if package.report.not_scanned]
        passing = {"check": "Nothing fails in {}", "outdated": "Nothing newer for {}"}.get(
            report.command, "No hazard in {}"
        )
        lists = [
            ("Nothing was understood in {}", [package.title for package in scanned if package.is_unchecked]),
            (passing, [package.title for package in scanned if not package.is_unchecked]),
            ("Did not scan {}", [f"{each.name} ({each.not_scanned})" for each in unscanned if not each.unread_tool]),
            (
                "Did not compare {} that only tests and tools load",
                [each.name for each in unscanned if each.unread_tool],
            ),
            ("Added {}", report.added),
            ("Removed {}", report.removed),
            ("The config skips {}", report.skipped),
        ]
        return [NameList(heading.format(count(len(items), "package")), items) for heading, items in lists if items]
