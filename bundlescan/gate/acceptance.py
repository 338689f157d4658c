"""Writes the entries of bundlescan.toml, applies them, and finds those that are stale."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

from msgspec import Struct

from bundlescan.errors import UsageError
from bundlescan.inputs.config import Acceptance, Config, add_acceptances
from bundlescan.model.facts import Finding
from bundlescan.model.report import Drift, PackageReport, Report
from bundlescan.pipeline import Bump, Pin, Scanner
lazy from bundlescan.changes.identity import answers_to
lazy from bundlescan.changes.values import agree, is_data, is_whole
lazy from bundlescan.policy.acceptance import (
    Acceptances,
    Compare,
    by_place,
    covers_gap,
    pinned_sides,
    spells,
    spells_a_key,
)
lazy from bundlescan.policy.fingerprints import without_hashes


class _Offer(Struct):
    """An entry that `accept` can write."""

    entry: Acceptance
    names: list[str]
    """A pattern that matches one of these chooses it."""
    blocks: bool
    """Its package's name chooses it too."""
    is_default: bool
    """It is written when no pattern is given."""

    def matches(self, pattern: str) -> bool:
        names = [*self.names, self.entry.package] if self.blocks else self.names
        return any(name == pattern or fnmatchcase(name, pattern) for name in names)


def accept(report: Report, config: Config, *, reason: str, only: Sequence[str] = ()) -> list[Acceptance]:
    """Write what fails in the report to `config.path`, one entry for each cause, and return the new entries.

    `only` holds patterns of packages, facts, edited functions or files. A change to review is accepted only by name.
    """
    if not reason.strip():
        raise UsageError("an acceptance needs a reason")
    offers = [offer for package in report.packages for offer in _offers(package, reason)]
    for pattern in only:
        if not any(offer.matches(pattern) for offer in offers):
            raise UsageError(f"no failing package or fact matches `{pattern}`")
    chosen = [offer.entry for offer in offers if (any(map(offer.matches, only)) if only else offer.is_default)]
    if entries := [*{entry.key: entry for entry in chosen}.values()]:
        add_acceptances(config.path, entries)
    return entries


def apply_acceptances(packages: Iterable[PackageReport], config: Config, scanner: Scanner) -> None:
    compare = _comparer(scanner)
    for package in packages:
        Acceptances(package, config.accept, compare).apply()


def added_acceptances(before: Config, now: Config) -> Iterator[str]:
    """One line for the new entries that share a package and a reason."""
    known = {entry.key for entry in before.accept}
    groups = defaultdict(list)
    for entry in now.accept:
        if entry.key not in known:
            groups[entry.package, entry.reason].append(entry)
    for (package, reason), entries in groups.items():
        if len(entries) == 1:
            yield f"This change adds an acceptance: {entries[0]}: {reason}"
        else:
            names = dict.fromkeys(entry.edit or entry.gap or entry.fact.partition(":")[2] for entry in entries)
            yield f"This change adds {len(entries)} acceptances for {package} ({', '.join(names)}): {reason}"


def is_stale(entry: Acceptance, locked: Iterable[PackageReport], report: Report, scanner: Scanner) -> bool:
    """`locked` holds a report for each locked version of the entry's package, with that version last."""
    compare = _comparer(scanner)
    if entry.edit or entry.gap:
        own = [package for package in report.packages if package.name == entry.package]
        if any(edit.accepted and edit.function == entry.edit for package in own for edit in package.edits):
            return False
        if any(covers_gap(entry, excused.gap) for package in own for excused in package.excused_gaps):
            return False
    return not any(_may_apply(entry, package, compare) for package in locked)


def _may_apply(entry: Acceptance, package: PackageReport, compare: Compare) -> bool:
    version = package.versions[-1]
    if entry.edit or entry.gap:
        return not entry.versions or version in entry.versions
    if version in entry.versions or package.not_scanned or any(gap.version in (version, None) for gap in package.gaps):
        return True
    facts = [fact for fact in package.facts if answers_to(fact, entry.fact)]
    if entry.hazard:
        ids = {fact.id for fact in facts}
        return any(h.rule == entry.hazard and h.last == version and ids & set(h.facts) for h in package.hazards)
    current = ((fact, fact.runs[-1].finding) for fact in package.facts if fact.runs)
    if any(spells_a_key(text, entry, *each) for each in current for text in (entry.old, entry.new)):
        return True
    findings: list[Finding | None] = [run.finding for fact in facts for run in fact.runs if run.last == version]
    findings = findings or [None]
    if any(spells(entry.old, each, entry.new) or spells(entry.new, each, entry.old) for each in findings):
        return True
    sides = pinned_sides(entry, compare) if entry.versions else []
    return any(agree(side, each) for pair in sides for side in pair for each in findings)


def _comparer(scanner: Scanner) -> Compare:
    @cache
    def compare(name: str, old: str, new: str) -> PackageReport:
        return scanner.bumps([Bump(Pin(name, old), Pin(name, new))])[0]

    return compare


def _offers(package: PackageReport, reason: str) -> Iterator[_Offer]:
    name = package.name
    causes = defaultdict(list)
    for drift in package.drift:
        if drift.level != "quiet":
            causes[drift.cause].append(drift)
    for drifts in causes.values():
        first = min(drifts, key=lambda drift: (not drift.fails, len(drift.fact), drift.fact))
        yield _Offer(_entry(name, first, reason), _names(drift.fact for drift in drifts), first.fails, first.fails)
    for edit in package.edits:
        if edit.level != "quiet":
            entry = Acceptance(name, edit=edit.function, versions=(edit.from_version, edit.to_version), reason=reason)
            yield _Offer(entry, [edit.function], edit.fails, edit.fails)
    facts = {fact.id: fact for fact in package.facts}
    for hazard in package.hazards:
        for group in by_place(facts[fact] for fact in hazard.facts) if hazard.level != "quiet" else ():
            entry = Acceptance(name, group[0].id, hazard=hazard.rule, reason=reason)
            yield _Offer(entry, [hazard.rule, *_names(fact.id for fact in group)], hazard.fails, hazard.fails)
    for gap in package.gaps:
        # A release that is missing as a whole is often a passing fault of the network, or a wrong hash.
        entry = Acceptance(name, gap=gap.file or "*", versions=(gap.version,) if gap.version else (), reason=reason)
        if gap.file or gap.version:
            yield _Offer(entry, [gap.file] if gap.file else [], True, bool(gap.file))


def _entry(package: str, drift: Drift, reason: str) -> Acceptance:
    """Plain values say all there is to say. Any other change is known by its two releases."""
    sides = drift.old, drift.new
    old, new = (without_hashes(side.value) if side else None for side in sides)
    is_plain = old != new and all(_is_plain(side) for side in sides if side)
    versions = () if is_plain else (drift.from_version, drift.to_version)
    return Acceptance(package, drift.fact, old, new, reason=reason, versions=versions)


def _is_plain(finding: Finding) -> bool:
    if finding.kind != "default":
        return finding.kind == "history"
    return is_data(finding.value) and is_whole(finding.value) and not (finding.computed or finding.meaning)


def _names(fact_ids: Iterable[str]) -> list[str]:
    return [name for fact_id in fact_ids for name in (fact_id, fact_id.partition(":")[2])]
