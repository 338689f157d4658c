"""Drift and hazards that the project has decided to live with."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from zlib import crc32

from bundlescan.errors import UsageError
from bundlescan.inputs.config import Acceptance, Config, add_acceptances
from bundlescan.model.facts import Finding
from bundlescan.model.report import Drift, Fact, PackageReport, Report
from bundlescan.policy.acceptance import ACCEPTED

_FIRST_FINGERPRINT = re.compile(r" \[meaning ([0-9a-f]{8}\])$")
"""As 0.1.0 wrote it after a computed default. That digest cannot be worked out any more, so the text stands for it."""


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
    if not (entries := [entry for entry in config.accept if entry.package == package.name]):
        return
    facts = {fact.id: fact for fact in package.facts}
    for drift in (drift for drift in package.drift if drift.fails):
        if entry := next((e for e in entries if _covers(e, drift) and _names(e, facts[drift.fact])), None):
            drift.acceptance = ACCEPTED(reason=entry.reason)
    for hazard in (hazard for hazard in package.hazards if hazard.fails):
        on_rule = [entry for entry in entries if entry.hazard == hazard.rule]
        reasons = [next((e.reason for e in on_rule if _names(e, facts[fact])), None) for fact in hazard.facts]
        if reasons and all(reasons):
            hazard.acceptance = ACCEPTED(reason=reasons[0])
            package.notes.append(f"{hazard.rule} is accepted: {reasons[0]}")


def is_stale(entry: Acceptance, locked: Iterable[PackageReport]) -> bool:
    """`locked` holds a report for each locked version of the entry's package, with that version last."""
    for package in locked:
        version = package.versions[-1]
        facts = [fact for fact in package.facts if _names(entry, fact)]
        if package.not_scanned or any(gap.version in (version, None) for gap in package.gaps):
            return False
        if entry.hazard:
            ids = {fact.id for fact in facts}
            if any(h.rule == entry.hazard and h.last == version and ids & set(h.facts) for h in package.hazards):
                return False
            continue
        findings: list[Finding | None] = [run.finding for fact in facts for run in fact.runs if run.last == version]
        if any(_spells(side, finding) for side in (entry.old, entry.new) for finding in findings or [None]):
            return False
    return True


def _failing(package: PackageReport, reason: str) -> Iterator[Acceptance]:
    for drift in package.drift:
        if drift.fails:
            yield Acceptance(package.name, drift.fact, _written(drift.old), _written(drift.new), reason=reason)
    for hazard in package.hazards:
        for fact in hazard.facts if hazard.fails else ():
            yield Acceptance(package.name, fact, hazard=hazard.rule, reason=reason)


def _is_chosen(entry: Acceptance, pattern: str) -> bool:
    return any(fnmatchcase(name, pattern) for name in (entry.package, entry.fact, entry.fact.partition(":")[2]))


def _covers(entry: Acceptance, drift: Drift) -> bool:
    either_way = any(
        _spells(old, drift.old) and _spells(new, drift.new)
        for old, new in ((entry.old, entry.new), (entry.new, entry.old))
    )
    # Where both sides read the same, only the fingerprints tell this change from a further one.
    old, new = (_FIRST_FINGERPRINT.sub("", side or "") for side in (entry.old, entry.new))
    return either_way and entry.hazard is None and old != new


def _names(entry: Acceptance, fact: Fact) -> bool:
    """An entry outlives a rename of the owner, whose old name is then an alias, and of a loop's cap."""
    suffix = f".{fact.option}" if fact.option else ""
    kind, _, name = entry.fact.partition(":")
    if kind != fact.kind or fact.id != f"{kind}:{fact.owner}{suffix}":
        return entry.fact == fact.id
    owners = {fact.owner, *fact.aliases, *(run.finding.owner for run in fact.runs)}
    if kind == "loop" and fact.option:
        return name in owners or name.rpartition(".")[0] in owners
    return name.endswith(suffix) and name.removesuffix(suffix) in owners


def _written(finding: Finding | None) -> str | None:
    return finding.value + _fingerprint(finding) if finding else None


def _spells(text: str | None, finding: Finding | None) -> bool:
    if text is None or finding is None:
        return text is None and finding is None
    fingerprint = _fingerprint(finding)
    if finding.computed and (first := _FIRST_FINGERPRINT.search(text)):
        return text[: first.start()] == finding.value or fingerprint.endswith(first[1])
    return text in (finding.value, *finding.spellings) or bool(fingerprint and text.endswith(fingerprint))


def _fingerprint(finding: Finding) -> str:
    """A loop or a computed default can change while its text stays, and be respelled while it stays the same."""
    if not (finding.loop or finding.meaning):
        return ""
    digest = f"{crc32((finding.meaning or finding.value).encode(errors='replace')):08x}"
    calls = finding.loop.max_calls if finding.loop else None
    counts = f"calls: default {calls.default}, zero {calls.zero}, null {calls.null}; " if calls else ""
    return f" [{counts}{'gives' if finding.computed else 'meaning'} {digest}]"
