"""A package's report as a reader wants it: one entry for each change and for each kind of hazard, worst first."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct

from bundlescan.model.facts import Location
from bundlescan.model.report import Drift, Excerpt, Fact, Hazard, PackageReport, Report, Usage
from bundlescan.report.text import count
from bundlescan.report.wording import both_sides, name_of

Status = Literal["fails", "waived", "accepted", "cleared", "changed", "removed", "added"]
STATUSES: tuple[Status, ...] = get_args(Status)
MARKS: dict[Status, str] = {**dict.fromkeys(STATUSES, "~"), "fails": "!", "removed": "-", "added": "+"}


def is_of_project(report: Report) -> bool:
    """It concerns the user's own lockfiles and source."""
    return report.command in ("check", "audit")


def status_of(drift: Drift) -> Status:
    if drift.fails:
        return "fails"
    if _is_excused(drift):
        return "accepted" if drift.accepted else "cleared" if drift.cleared else "waived"
    return "added" if drift.old is None else "removed" if drift.new is None else "changed"


def _is_excused(drift: Drift) -> bool:
    return drift.accepted or drift.cleared or drift.waived


class Change(Struct):
    """The drifts that one change in the code brought about."""

    drifts: list[Drift]
    facts: list[Fact]

    @property
    def drift(self) -> Drift:
        return self.drifts[0]

    @property
    def status(self) -> Status:
        return status_of(self.drift)

    @property
    def is_judged(self) -> bool:
        """It fails, or would have if the project had not accepted, avoided or waived it."""
        return self.drift.fails or _is_excused(self.drift)

    @property
    def needs_action(self) -> bool:
        """It can change what the project does, and nobody has accepted that."""
        return self.status in ("fails", "waived")

    @property
    def only_names_the_release(self) -> bool:
        """As a `VERSION` or a user agent does, in every release."""
        drift = self.drift
        return self.status == "changed" and drift.new is not None and drift.to_version in drift.new.value

    @property
    def names(self) -> list[str]:
        return [name_of(fact) for fact in self.facts]

    @property
    def sides(self) -> tuple[str, str]:
        return both_sides(self.drift.old, self.drift.new)

    @property
    def release(self) -> str:
        return self.drift.introduced_in or self.drift.to_version

    @property
    def quote(self) -> str:
        """The changelog's item that fits best."""
        return (self.drift.changelog or "").partition("\n")[0]

    @property
    def location(self) -> Location | None:
        """In the new version, or in the old one for a fact that is gone."""
        finding = self.drift.new or self.drift.old
        return finding.locations[0] if finding and finding.locations else None

    @property
    def usages(self) -> list[Usage]:
        return distinct_usages(self.drifts)


class HazardGroup(Struct):
    """The findings of one rule, which share their advice."""

    hazards: list[Hazard]

    @property
    def first(self) -> Hazard:
        return self.hazards[0]

    @property
    def fails(self) -> bool:
        return any(hazard.fails for hazard in self.hazards)

    @property
    def is_minor(self) -> bool:
        """Advisory, and no call of the project is known to meet it."""
        return self.first.advisory and not any(hazard.fails or hazard.usages for hazard in self.hazards)

    @property
    def usages(self) -> list[Usage]:
        return distinct_usages(self.hazards)


def changes_of(package: PackageReport, show_all: bool = False) -> list[Change]:
    facts = {fact.id: fact for fact in package.facts}
    groups: dict[object, list[Drift]] = defaultdict(list)
    for drift in package.drift:
        if show_all or drift.fails or facts[drift.fact].public:
            sides = both_sides(drift.old, drift.new)
            groups[_cause(drift), drift.introduced_in or drift.to_version, status_of(drift), sides].append(drift)
    changes = []
    for drifts in groups.values():
        drifts.sort(key=lambda drift: (not any(usage.relies for usage in drift.usages), prominence(facts[drift.fact])))
        changes.append(Change(drifts, [facts[drift.fact] for drift in drifts]))
    order = {version: index for index, version in enumerate(package.versions)}
    return sorted(
        changes,
        key=lambda change: (
            change.only_names_the_release,
            STATUSES.index(change.status),
            not any(usage.relies for usage in change.drift.usages),
            not change.drift.usages,
            change.facts[0].subpath != ".",
            change.facts[0].topic is None,
            order[change.drift.to_version],
        ),
    )


def _cause(drift: Drift) -> str:
    """A compiler writes an enum's value into each function that has it as a parameter's default."""
    old, new = drift.old, drift.new
    if old and new and new.option and new.position is not None and new.value.isdecimal() and not drift.usages:
        return new.option
    return drift.cause or drift.fact


def prominence(fact: Fact) -> tuple[bool, bool, int, int]:
    """Sorts first the fact that a reader is most likely to know by name."""
    return fact.subpath != ".", "_" in fact.owner, fact.owner.count("."), len(fact.owner)


def hazards_of(report: Report, package: PackageReport, show_all: bool = False) -> list[HazardGroup]:
    """A scan shows the hazards of its last version; a check or an audit shows those that concern the project."""
    groups: dict[str, list[Hazard]] = defaultdict(list)
    latest = latest_version(package)
    for hazard in sorted(package.hazards, key=lambda hazard: (not hazard.fails, hazard.advisory, -hazard.severity)):
        wanted = any(usage.relies for usage in hazard.usages) if is_of_project(report) else hazard.last == latest
        if wanted or show_all or hazard.fails:
            groups[hazard.rule].append(hazard)
    return [HazardGroup(hazards) for hazards in groups.values()]


def unread_versions(package: PackageReport) -> set[str]:
    return {gap.version for gap in package.gaps if gap.version and gap.file is None}


def latest_version(package: PackageReport) -> str | None:
    """The last one that could be read."""
    unread = unread_versions(package)
    return next((version for version in reversed(package.versions) if version not in unread), None)


def excerpt_index(package: PackageReport) -> dict[tuple[str, Location], Excerpt]:
    return {(excerpt.version, excerpt.location): excerpt for excerpt in package.excerpts}


def distinct_usages(holders: Iterable[Drift | Hazard]) -> list[Usage]:
    """One for each line, those that rely on the fact first."""
    usages = sorted((usage for holder in holders for usage in holder.usages), key=lambda usage: usage.relies)
    by_line = {(usage.file, usage.line): usage for usage in usages}
    return sorted(by_line.values(), key=lambda usage: (not usage.relies, usage.file, usage.line))


def noteworthy(report: Report, show_all: bool = False) -> list[PackageReport]:
    """The packages that get a section. A routine update bumps a hundred, and most have nothing to say."""
    if not is_of_project(report):
        return report.packages

    def has_news(package: PackageReport) -> bool:
        judged = any(_is_excused(drift) or show_all for drift in package.drift)
        return package.fails or judged or bool(hazards_of(report, package, show_all))

    return sorted(filter(has_news, report.packages), key=lambda package: (not package.fails, bool(package.via)))


def verdict(report: Report) -> tuple[str, str]:
    """A word that stands for the exit code, and a sentence that gives the reason."""
    gaps = count(sum(len(package.gaps) for package in report.packages), "gap")
    if report.exit_code == 3:
        return "INCOMPLETE", f"nothing is proven to fail, but not everything could be read ({gaps})."
    if report.exit_code == 0:
        return "PASS", "no call relies on a hazard." if _is_clean_audit(report) else "nothing fails the gate."
    failing = [package for package in report.packages if package.fails]
    counts = {
        "change": sum(len(p.failures) + sum(change.drift.fails for change in changes_of(p)) for p in failing),
        "hazard": sum(group.fails for package in failing for group in hazards_of(report, package)),
    }
    what = " and ".join(count(number, noun) for noun, number in counts.items() if number)
    where = f" in {count(len(failing), 'package')}" if len(report.packages) > 1 else ""
    despite = f" ({gaps} too)" if any(package.gaps for package in report.packages) else ""
    return "FAIL", f"{what}{where} {'fails' if sum(counts.values()) == 1 else 'fail'} the gate{despite}."


def _is_clean_audit(report: Report) -> bool:
    return report.command == "audit" and not noteworthy(report)


def tallies(report: Report, show_all: bool = False) -> list[tuple[str, list[str]]]:
    """All that a check or an audit does not give a section to, as (heading, items)."""
    shown = set(map(id, noteworthy(report, show_all)))
    rest = [package for package in report.packages if id(package) not in shown and not package.gaps]
    quiet = [_short_title(package) for package in rest if not package.not_scanned]
    unscanned = [f"{package.name} ({package.not_scanned})" for package in rest if package.not_scanned]
    lists = [
        ("Nothing fails in" if report.command == "check" else "No finding in", quiet),
        ("Did not scan", unscanned),
        ("Added", report.added),
        ("Removed", report.removed),
        ("The config skips", report.skipped),
    ]
    return [(f"{heading} {count(len(items), 'package')}", items) for heading, items in lists if items]


def _short_title(package: PackageReport) -> str:
    return " ".join([package.name, " -> ".join(package.versions)]).strip()
