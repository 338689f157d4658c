"""What the entries of one package's digest share."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable

from bundlescan.model.report import PackageReport, Report, Usage
from bundlescan.model.verdict import Judged
lazy from bundlescan.report.digest.sources import Excerpts

_NOT_IN_A_NAME = re.compile(r"[^\w.]+", re.ASCII)


class Anchors:
    """Names for links. They are made from what an entry is about, so that a link survives a new run."""

    def __init__(self) -> None:
        self._given: Counter[str] = Counter()

    def new(self, *parts: str) -> str:
        name = "--".join(_NOT_IN_A_NAME.sub("-", part[:120]).strip("-") for part in parts)
        self._given[name] += 1
        return name if self._given[name] == 1 else f"{name}~{self._given[name]}"


class PackageContext:
    def __init__(self, report: Report, package: PackageReport, anchors: Anchors, show_all: bool) -> None:
        self.package, self.show_all = package, show_all
        self.command, self.is_of_project = report.command, report.is_of_project
        self.facts = {fact.id: fact for fact in package.facts}
        self.options_of = Counter(fact.owner.partition(".")[0] for fact in package.facts if fact.public)
        """How many facts each export has. One with many is likely to be a front door."""
        self.excerpts = Excerpts(package)
        self._anchors, self._accept_options = anchors, report.accept_options
        if report.command == "outdated":  # no lockfile has the upgrade yet
            self._accept_options = ["--scan", f"{package.name}@{','.join(package.versions)}", *report.accept_options]

    def anchor(self, *parts: str) -> str:
        return self._anchors.new(self.package.name, *parts)

    def accept_command(self, items: Iterable[Judged]) -> str:
        """One command for all the items."""
        commands = (item.next_step.accept for item in items if item.next_step and item.next_step.accept)
        patterns = dict.fromkeys(word for command in commands for word in shlex.split(command)[2:] if word != "--audit")
        return self._accept(patterns) if patterns else ""

    def accept_all(self) -> str:
        return self._accept([self.package.name] if self.is_of_project else [])

    def _accept(self, patterns: Iterable[str]) -> str:
        return shlex.join(["bundlescan", "accept", *patterns, *self._accept_options])


def distinct_usages(holders: Iterable[Judged]) -> list[Usage]:
    """One for each line: first those that are known to be affected, then those that may be."""
    by_line: dict[tuple[str, int], Usage] = {}
    usages = (usage for holder in holders for usage in holder.usages)
    for usage in sorted(usages, key=lambda usage: (not usage.relies, not usage.checked, usage.file, usage.line)):
        by_line.setdefault((usage.file, usage.line), usage)
    return list(by_line.values())
