"""What the project has decided to live with. docs/config.md describes the entries."""

from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase

from bundlescan.changes.identity import answers_to
from bundlescan.changes.values import agree
from bundlescan.inputs.config import Acceptance
from bundlescan.model.facts import Finding, Gap, Location
from bundlescan.model.report import Drift, Edit, ExcusedGap, Fact, Hazard, PackageReport, Verdict
from bundlescan.policy.fingerprints import hashed_values, recollect
from bundlescan.policy.rule import VerdictRule

ACCEPTED = VerdictRule(
    "accepted",
    "quiet",
    "accepted: {reason}",
    "An `[[accept]]` entry in bundlescan.toml covers the change, hazard or gap.",
)
PROBABLY_ACCEPTED = VerdictRule(
    "probably-accepted",
    "review",
    "accepted, by an entry that cannot tell this change from a further one: {reason}",
    "Release 0.2.2 wrote an entry whose two values differ only in their fingerprints. Accept the change again by its "
    "name, and delete the old entry.",
)

type Compare = Callable[[str, str, str], PackageReport]
"""Called with a package's name and two of its versions."""


class Acceptances:
    """The entries on one package."""

    def __init__(self, package: PackageReport, entries: Iterable[Acceptance], compare: Compare) -> None:
        self._package, self._compare = package, compare
        self._entries = [entry for entry in entries if entry.package == package.name]
        self._facts = {fact.id: fact for fact in package.facts}

    def apply(self) -> None:
        package = self._package
        if not self._entries:
            return
        open_drift = [drift for drift in package.drift if drift.own.level != "quiet" and not drift.accepted]
        named = [(drift, min(self._on_drift(drift), key=_is_shown, default=None)) for drift in open_drift]
        by_cause = {drift.cause: verdict for drift, verdict in named if verdict}
        for drift, verdict in named:
            drift.acceptance = verdict or (by_cause.get(drift.cause) if drift.level != "quiet" else None)
        for edit in package.edits:
            if edit.own.level != "quiet" and not edit.accepted:
                edit.acceptance = _first(entry for entry in self._entries if self._covers_edit(entry, edit))
        for hazard in package.hazards:
            if hazard.own.level != "quiet" and not hazard.accepted:
                hazard.acceptance = self._on_hazard(hazard)
        verdicts = {gap: _first(entry for entry in self._entries if covers_gap(entry, gap)) for gap in package.gaps}
        package.excused_gaps += [ExcusedGap(gap, verdict) for gap, verdict in verdicts.items() if verdict]
        package.gaps = [gap for gap in package.gaps if not verdicts[gap]]

    def _covers_edit(self, entry: Acceptance, edit: Edit) -> bool:
        if entry.edit != edit.function:
            return False
        if {edit.from_version, edit.to_version} == set(entry.versions):
            return True
        return any(_is_same_edit(edit, other) for other in self._compare(entry.package, *entry.versions).edits)

    def _on_drift(self, drift: Drift) -> Iterator[Verdict]:
        fact = self._facts[drift.fact]
        for entry in self._entries:
            if _spells_its_holder(entry, fact, drift):
                yield ACCEPTED(reason=entry.reason)
            if entry.hazard or not answers_to(fact, entry.fact):
                continue
            if entry.versions:
                if self._is_the_pinned_change(entry, drift):
                    yield ACCEPTED(reason=entry.reason)
            elif _is_spelled(entry.old, entry.new, drift) or _is_spelled(entry.new, entry.old, drift):
                stored = hashed_values(entry.old, entry.new)
                found = {side.value for side in (drift.old, drift.new) if side}
                if stored == found or not recollect(entry.old) or recollect(entry.old) != recollect(entry.new):
                    yield ACCEPTED(reason=entry.reason)
                elif stored.isdisjoint(found):
                    yield PROBABLY_ACCEPTED(reason=entry.reason)

    def _is_the_pinned_change(self, entry: Acceptance, drift: Drift) -> bool:
        """The entry's two releases are compared again, so that nothing stored depends on how a value is printed."""
        if {drift.from_version, drift.to_version} == set(entry.versions):
            return True
        return any(
            (agree(drift.old, old) and agree(drift.new, new)) or (agree(drift.old, new) and agree(drift.new, old))
            for old, new in pinned_sides(entry, self._compare)
        )

    def _on_hazard(self, hazard: Hazard) -> Verdict | None:
        """Each loop or default that it is about needs an entry, under any of the names that lead to it."""
        entries = [entry for entry in self._entries if entry.hazard == hazard.rule]
        found = [
            _first(entry for entry in entries if any(answers_to(fact, entry.fact) for fact in facts))
            for facts in by_place(self._facts[fact] for fact in hazard.facts)
        ]
        return found[0] if found and all(found) else None


def by_place(facts: Iterable[Fact]) -> list[list[Fact]]:
    groups: dict[tuple[Location, str | None], list[Fact]] = {}
    for fact in facts:
        groups.setdefault((fact.runs[-1].finding.locations[0], fact.option), []).append(fact)
    return [*groups.values()]


def pinned_sides(entry: Acceptance, compare: Compare) -> list[tuple[Finding | None, Finding | None]]:
    """What the entry's fact is in each of its two releases."""
    report = compare(entry.package, *entry.versions)
    ids = {fact.id for fact in report.facts if answers_to(fact, entry.fact)}
    return [(drift.old, drift.new) for drift in report.drift if drift.fact in ids]


def covers_gap(entry: Acceptance, gap: Gap) -> bool:
    is_named = entry.gap is not None and (entry.gap == gap.file or fnmatchcase(gap.file or "", entry.gap))
    return is_named and (not entry.versions or gap.version in entry.versions)


def spells(text: str | None, finding: Finding | None, other: str | None) -> bool:
    """Whether one side of an entry is this finding. `other` is the entry's other side."""
    if text is None or finding is None:
        return text is None and finding is None
    if text in (finding.value, *finding.spellings):
        return True
    return bool((recollection := recollect(text)) and recollection.fits(finding, recollect(other)))


def spells_a_key(text: str | None, entry: Acceptance, fact: Fact, finding: Finding | None) -> bool:
    """0.2.2 gave one value for an object of settings with a callback in it, and each key is now a fact of its own."""
    if not (text and finding and fact.id.startswith(f"{entry.fact}.")):
        return False
    return any(f" {fact.id.rpartition('.')[2]}: {finding.value}{end}" in text for end in (",", " }"))


def _spells_its_holder(entry: Acceptance, fact: Fact, drift: Drift) -> bool:
    ways = (entry.old, entry.new), (entry.new, entry.old)
    return any(
        spells_a_key(old, entry, fact, drift.old) and spells_a_key(new, entry, fact, drift.new) for old, new in ways
    )


def _is_spelled(old: str | None, new: str | None, drift: Drift) -> bool:
    return old != new and spells(old, drift.old, new) and spells(new, drift.new, old)


def _is_same_edit(one: Edit, other: Edit) -> bool:
    """Or its reverse."""
    ours, theirs = ({side and side.text for side in (edit.old, edit.new)} for edit in (one, other))
    return one.function == other.function and ours == theirs


def _is_shown(verdict: Verdict) -> bool:
    return verdict.level != "quiet"


def _first(entries: Iterator[Acceptance]) -> Verdict | None:
    return next((ACCEPTED(reason=entry.reason) for entry in entries), None)
