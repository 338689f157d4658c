"""Drift and hazards that the project has decided to live with."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from bundlescan.errors import UsageError
from bundlescan.inputs.config import Acceptance, Config, add_acceptances
from bundlescan.model.facts import Finding
from bundlescan.model.report import Drift, Fact, PackageReport, Report


def accept(report: Report, config: Config, *, reason: str, only: Sequence[str] = ()) -> list[Acceptance]:
    """Write what fails in the report of `check` or `audit` to `config.path`, and return the new entries.

    `only` holds patterns of package names or facts; with none, everything that fails is accepted.
    """
    if not reason.strip():
        raise UsageError("an acceptance needs a reason")
    failing = {entry.key: entry for package in report.packages for entry in _failing(package, reason)}
    for pattern in only:
        if not any(_is_chosen(entry, pattern) for entry in failing.values()):
            raise UsageError(f"no failing package or fact matches `{pattern}`")
    entries = [entry for entry in failing.values() if not only or any(_is_chosen(entry, p) for p in only)]
    if entries:
        add_acceptances(config.path, entries)
    return entries


def apply_acceptances(packages: Iterable[PackageReport], config: Config) -> None:
    for package in packages:
        _apply(package, config)


def _apply(package: PackageReport, config: Config) -> None:
    entries = defaultdict(list)
    for entry in config.accept:
        if entry.package == package.name:
            entries[entry.fact].append(entry)
    if not entries:
        return
    by_fact = {fact.id: [entry for name in _ids(fact) for entry in entries.get(name, ())] for fact in package.facts}
    for drift in package.drift:
        covering = [entry for entry in by_fact.get(drift.fact, ()) if _covers(entry, drift)]
        if drift.fails and covering:
            drift.fails, drift.accepted, drift.reason = False, True, f"accepted: {covering[0].reason}"
    for hazard in package.hazards:
        reasons = [next((e.reason for e in by_fact[fact] if e.hazard == hazard.rule), None) for fact in hazard.facts]
        if hazard.fails and reasons and all(reasons):
            hazard.fails = False
            package.notes.append(f"{hazard.rule} is accepted: {reasons[0]}")


def is_stale(entry: Acceptance, locked: Iterable[PackageReport]) -> bool:
    """`locked` holds a report for each locked version of the entry's package, with that version last."""
    for package in locked:
        version = package.versions[-1]
        facts = [fact for fact in package.facts if entry.fact in _ids(fact)]
        if package.not_scanned or any(gap.version in (version, None) for gap in package.gaps):
            return False
        if entry.hazard:
            ids = {fact.id for fact in facts}
            if any(h.rule == entry.hazard and h.last == version and ids & set(h.facts) for h in package.hazards):
                return False
            continue
        findings: list[Finding | None] = [run.finding for fact in facts for run in fact.runs if run.last == version]
        if any({entry.old, entry.new} & _spellings(finding) for finding in findings or [None]):
            return False
    return True


def _failing(package: PackageReport, reason: str) -> Iterator[Acceptance]:
    for drift in package.drift:
        if drift.fails:
            spell = _value if _value_tells_all(drift) else _in_full
            yield Acceptance(package.name, drift.fact, spell(drift.old), spell(drift.new), reason=reason)
    for hazard in package.hazards:
        for fact in hazard.facts if hazard.fails else ():
            yield Acceptance(package.name, fact, hazard=hazard.rule, reason=reason)


def _is_chosen(entry: Acceptance, pattern: str) -> bool:
    return any(fnmatchcase(name, pattern) for name in (entry.package, entry.fact, entry.fact.partition(":")[2]))


def _covers(entry: Acceptance, drift: Drift) -> bool:
    old, new = _spellings(drift.old), _spellings(drift.new)
    either_way = (entry.old in old and entry.new in new) or (entry.new in old and entry.old in new)
    return either_way and entry.hazard is None and entry.old != entry.new


def _ids(fact: Fact) -> set[str]:
    """An entry outlives a rename: the owner's old name is then an alias."""
    suffix = f".{fact.option}" if fact.option else ""
    owners = {fact.owner, *fact.aliases, *(run.finding.owner for run in fact.runs)}
    is_plain = fact.id == f"{fact.kind}:{fact.owner}{suffix}"
    return {fact.id, *(f"{fact.kind}:{owner}{suffix}" for owner in owners if is_plain)}


def _value_tells_all(drift: Drift) -> bool:
    """A loop or a computed default can change while its text stays, and a later change must fail again."""
    return not any(side and (side.loop or side.meaning) for side in (drift.old, drift.new))


def _value(finding: Finding | None) -> str | None:
    return finding.value if finding else None


def _in_full(finding: Finding | None) -> str | None:
    if finding is None:
        return None
    if not finding.loop:
        return finding.meaning or finding.value
    calls = finding.loop.max_calls
    return f"{finding.meaning or finding.value} [calls: default {calls.default}, zero {calls.zero}, null {calls.null}]"


def _spellings(finding: Finding | None) -> set[str | None]:
    return {_value(finding), _in_full(finding), *(finding.spellings if finding else ())}
