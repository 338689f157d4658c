"""The words that all formats share for facts, values and verdicts."""

from bundlescan.model.facts import CallCount, Finding, Gap, Location
from bundlescan.model.report import Fact, PackageReport, Usage
from bundlescan.report.text import count

ABSENT = "absent"


def typed_name(fact: Fact) -> str:
    """What the caller types."""
    return f"{fact.owner}.{fact.option}" if fact.option else fact.owner


def name_of(fact: Fact) -> str:
    """Unique in a package, as the id is."""
    name = fact.id.removeprefix(f"{fact.kind}:")
    return name if fact.kind == "default" else f"{name} ({fact.kind})"


def calls_in_words(calls: CallCount) -> str:
    if isinstance(calls, str):
        return "no limit" if calls == "unlimited" else calls
    return {0: "no model call", 1: "exactly one model call"}.get(calls, f"up to {calls} model calls")


def calls_in_brief(calls: CallCount) -> str:
    if isinstance(calls, str):
        return calls_in_words(calls)
    return {0: "no call", 1: "one call"}.get(calls, f"{calls} calls")


def loop_in_words(finding: Finding) -> str:
    """`exactly one model call by default; with 0: no limit`, or nothing for a fact that is no loop."""
    if finding.loop is None:
        return ""
    calls = finding.loop.max_calls
    settings = (("0", calls.zero), ("null", calls.null)) if finding.option else ()
    known = [f"with {setting}: {calls_in_words(most)}" for setting, most in settings if most != "unknown"]
    return "; ".join([f"{calls_in_words(calls.default)} by default", *known])


def value_in_brief(finding: Finding) -> str:
    return calls_in_brief(finding.loop.max_calls.default) if finding.loop else finding.value


def both_sides(old: Finding | None, new: Finding | None) -> tuple[str, str]:
    """The two sides of a change, in whichever terms show the difference best."""
    if old is None or new is None:
        return (loop_in_words(old) or old.value if old else ABSENT, loop_in_words(new) or new.value if new else ABSENT)
    candidates = [
        (loop_in_words(old), loop_in_words(new)),
        (old.value, new.value),
        (old.meaning or old.value, new.meaning or new.value),
    ]
    return next((sides for sides in candidates if sides[0] != sides[1]), (old.value, new.value))


def place(location: Location | Usage) -> str:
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
    verdict = "relies on it" if usage.relies else "is not affected"
    return f"{verdict}: {usage.note}" if usage.note else verdict


def gap_in_words(package: PackageReport, gap: Gap) -> str:
    release = f"{package.name}@{gap.version}" if gap.version else package.name
    subject = f"{release} {gap.file}" if gap.file else release
    return gap.reason if subject in gap.reason else f"{subject}: {gap.reason}"
