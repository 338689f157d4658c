"""The words that all formats share for facts, values and verdicts."""

import re

from bundlescan.model.facts import CallCount, Finding, Gap, Location
from bundlescan.model.report import Fact, PackageReport, Passage, Usage
from bundlescan.report.text import count

_MOST_OUTCOMES = 3
_HASH = re.compile(r" ?#[0-9a-f]{8}$")
ABSENT = "absent"


def typed_name(fact: Fact) -> str:
    """What the caller types."""
    return f"{fact.owner}.{fact.option}" if fact.option else fact.owner


def names_of(fact: Fact) -> list[str]:
    """The typed name, and the same under each of the owner's aliases."""
    return [f"{owner}.{fact.option}" if fact.option else owner for owner in (fact.owner, *fact.aliases)]


def name_of(fact: Fact) -> str:
    """Unique in a package, as the id is."""
    name = fact.id.removeprefix(f"{fact.kind}:")
    return name if fact.kind == "default" else f"{name} ({fact.kind})"


def every_name(fact: Fact) -> list[str]:
    return [*dict.fromkeys((name_of(fact), fact.id, *names_of(fact)))]


def calls_in_words(calls: CallCount) -> str:
    if isinstance(calls, str):
        return "no limit" if calls == "unlimited" else "an unknown number of calls"
    return {0: "no model call", 1: "exactly one model call"}.get(calls, f"up to {calls} model calls")


def calls_in_brief(calls: CallCount) -> str:
    if isinstance(calls, str):
        return "no limit" if calls == "unlimited" else calls
    return {0: "no call", 1: "one call"}.get(calls, f"{calls} calls")


def loop_in_words(finding: Finding) -> str:
    """`exactly one model call by default; with 0: no limit`, or nothing for a fact that is no loop."""
    return "; ".join(_clauses(finding).values())


def _clauses(finding: Finding) -> dict[str, str]:
    """What is known of a loop, by how its cap is set."""
    if finding.loop is None:
        return {}
    calls = finding.loop.max_calls
    settings = {"0": calls.zero, "null": calls.null} if finding.option else {}
    known = {cap: f"with {cap}: {calls_in_words(most)}" for cap, most in settings.items() if most != "unknown"}
    return {"left out": f"{calls_in_words(calls.default)} by default", **known}


def value_of(finding: Finding) -> str:
    """For people: a table by its rows, and long code without the digest that tells it from similar code."""
    if rows := rows_of(finding):
        return "; ".join(f"{condition}: {value}" for condition, value in rows.items())
    return _HASH.sub("", finding.value)


def rows_of(finding: Finding | None) -> dict[str, str]:
    """The value for each condition, for a default that is a table."""
    return {row.condition: row.value for row in finding.rows} if finding else {}


def value_in_brief(finding: Finding) -> str:
    if finding.loop:
        return calls_in_brief(finding.loop.max_calls.default)
    return f"table of {len(rows)}" if (rows := rows_of(finding)) else value_of(finding)


def both_sides(old: Finding | None, new: Finding | None) -> tuple[str, str]:
    """The two sides of a change, in whichever terms show the difference best."""
    if old is None or new is None:
        was_all, now_all = (loop_in_words(side) or value_of(side) if side else ABSENT for side in (old, new))
        return was_all, now_all
    was, now = _clauses(old), _clauses(new)
    differing = [cap for cap in was if cap in now and was[cap] != now[cap]]
    candidates = [
        ("; ".join(was[cap] for cap in differing), "; ".join(now[cap] for cap in differing)),
        (value_of(old), value_of(new)),
        (loop_in_words(old), loop_in_words(new)),
        (_own_outcomes(old, new), _own_outcomes(new, old)),
    ]
    return next((sides for sides in candidates if sides[0] != sides[1]), (value_of(old), value_of(new)))


def _own_outcomes(finding: Finding, other: Finding) -> str:
    """For two computed defaults that read alike, what only this one can give."""
    theirs = ("computed", *(outcomes(other) or "").split(" | "))
    own = [each for each in (outcomes(finding) or "").split(" | ") if each and each not in theirs]
    shortest = sorted(own, key=len)[:_MOST_OUTCOMES]
    return f"can give {', '.join(shortest)}" + ", …" * (len(own) > _MOST_OUTCOMES) if own else value_of(finding)


def outcomes(finding: Finding) -> str | None:
    """What a computed default can give. A predicate's `meaning` is a fingerprint, and not for reading."""
    if finding.kind != "default" or not finding.meaning:
        return None
    return " | ".join(_HASH.sub("", each) for each in finding.meaning.split(" | "))


def place(location: Location | Usage | Passage) -> str:
    return f"{location.file}:{location.line}"


def span(first: str, last: str) -> str:
    return first if first == last else f"{first}..{last}"


def title_of(package: PackageReport) -> str:
    match package.versions:
        case []:
            return package.name
        case [only]:
            return f"{package.name}@{only}"
        case [old, new]:
            return f"{package.name} {old} -> {new}"
        case versions:
            return f"{package.name} {versions[0]}..{versions[-1]} ({count(len(versions), 'version')})"


def usage_in_words(usage: Usage) -> str:
    verdict = "could not be checked" if not usage.checked else "relies on it" if usage.relies else "is not affected"
    verdict += f" (through {usage.through})" if usage.through else ""
    return f"{verdict}: {usage.note}" if usage.note else verdict


def gap_in_words(package: PackageReport, gap: Gap) -> str:
    release = f"{package.name}@{gap.version}" if gap.version else package.name
    subject = f"{release} {gap.file}" if gap.file else release
    return gap.reason if subject in gap.reason else f"{subject}: {gap.reason}"


def prominence(fact: Fact) -> tuple[bool | int, ...]:
    """Sorts first the fact that a reader is most likely to know by name."""
    is_positional = bool(fact.runs) and fact.runs[-1].finding.position is not None
    depths = fact.owner.count("."), (fact.option or "").count(".")
    return fact.subpath != ".", "_" in fact.owner, *depths, is_positional, len(fact.owner)


def unread_versions(package: PackageReport) -> set[str]:
    return {gap.version for gap in package.gaps if gap.version and gap.file is None}


def latest_version(package: PackageReport) -> str | None:
    """The last one that could be read."""
    unread = unread_versions(package)
    return next((version for version in reversed(package.versions) if version not in unread), None)
