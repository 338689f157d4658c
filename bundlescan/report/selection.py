"""Finds the facts and edits that a user means by a name."""

from collections.abc import Callable
from difflib import get_close_matches

from msgspec.structs import replace

from bundlescan.errors import UsageError
from bundlescan.model.report import Edit, Fact, PackageReport
from bundlescan.report.text import clip, some
from bundlescan.report.wording import latest_version, name_of, names_of, title_of, typed_name


def narrow(package: PackageReport, name: str) -> PackageReport:
    """The package's report with only what concerns `name`. A gap may hide it, so then nothing need match."""
    name = name.strip()
    facts, edits = _matching(package.facts, name), [edit for edit in package.edits if _concerns(edit, name)]
    if not (facts or edits or package.gaps) and latest_version(package):
        missing = f"{title_of(package)} has no default, loop or changed function named {clip(name, 80)}"
        raise UsageError(f"{missing}: {_hint(package, name)}")
    ids = {fact.id for fact in facts}
    keys = {last_key(typed_name(fact)) for fact in facts}
    return replace(
        package,
        facts=facts,
        edits=edits,
        drift=[drift for drift in package.drift if drift.fact in ids],
        hazards=[hazard for hazard in package.hazards if ids.intersection(hazard.facts)],
        mentions=[mention for mention in package.mentions if last_key(mention.option) in keys],
        passings=[passing for passing in package.passings if last_key(passing.option) in keys],
    )


def last_key(dotted: str) -> str:
    return dotted.rpartition(".")[2]


def _concerns(edit: Edit, name: str) -> bool:
    """By its option or function, or by an entry point if it needs a look. A report puts its kind after the function."""
    if f".{name.partition(' (')[0]}." in f".{edit.function}." or name in (edit.function, edit.option):
        return True
    return edit.level != "quiet" and name in edit.reaches


def _matching(facts: list[Fact], name: str) -> list[Fact]:
    """The strictest reading that fits any fact wins, and public facts win over internal ones."""
    readings: list[Callable[[Fact], bool]] = [
        lambda fact: name == fact.id or (fact.kind != "default" and name == name_of(fact)),
        lambda fact: name in names_of(fact) or fact.id == f"{fact.kind}:{name}",
        lambda fact: any(f".{name}." in f".{full}." for full in names_of(fact)),
        lambda fact: any(f".{name}.".lower() in f".{full}.".lower() for full in names_of(fact)),
    ]
    for fits in readings:
        if found := [fact for fact in facts if fits(fact)]:
            return _with_related(facts, [fact for fact in found if fact.public] or found, name)
    return []


def _with_related(facts: list[Fact], found: list[Fact], name: str) -> list[Fact]:
    """A loop brings its history along. `Agent.run` is that history's exact name, but means all of `Agent.run`."""
    ids = {fact.id for fact in found}
    if name in ids:
        return found
    looping = {fact.owner for fact in found if fact.kind != "default"}
    whole = all(fact.option is None for fact in found)
    related = [fact for fact in facts if fact.owner in looping and (whole or fact.kind == "history")]
    return found + [fact for fact in related if fact.id not in ids]


def _hint(package: PackageReport, name: str) -> str:
    public = [fact for fact in package.facts if fact.public]
    known = {full.lower(): full for fact in public for full in (*names_of(fact), fact.option or fact.owner, fact.owner)}
    known |= {edit.function.lower(): edit.function for edit in package.edits}
    if near := get_close_matches(name.lower().rpartition(":")[2], known, n=3):
        return f"did you mean {some([known[match] for match in near], None)}?"
    return "scan it with --all to list them"
