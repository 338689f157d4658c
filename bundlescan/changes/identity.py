"""When two findings are one fact, and which ids name it."""

from collections.abc import Hashable

from bundlescan.model.facts import EntryPoint, Finding
from bundlescan.model.report import Fact

type Named = Finding | EntryPoint
type Clue = tuple[Hashable, ...]
CLOSENESSES = 4


def names_of(named: Named) -> tuple[str, ...]:
    return (named.owner, *named.aliases)


def portable_names(named: Named) -> list[str]:
    """The names that mean the same under another subpath. Each subpath has a `default` of its own."""
    return [name for name in names_of(named) if name.partition(".")[0] != "default"]


def slot_of(finding: Finding) -> str | None:
    """The option as the caller gives it: by name, or by position."""
    if finding.position is None:
        return finding.option
    return f"#{finding.position}.{(finding.option or '').partition('.')[2]}"


def closest_clue(finding: Finding) -> Clue:
    return 0, finding.kind, finding.owner, slot_of(finding), finding.subpath, finding.public


def clues(finding: Finding) -> tuple[list[Clue], ...]:
    """Two findings are one fact when they share a clue. Each list holds the clues of one closeness, closest first."""
    kind, slot, subpath, names = finding.kind, slot_of(finding), finding.subpath, names_of(finding)
    # A loop stays one loop when its cap is renamed or added, and a parameter when it moves.
    loose = finding.option if kind == "default" else None
    return (
        [closest_clue(finding)],
        [(1, kind, name, slot, subpath) for name in names],
        [(2, kind, name, slot) for name in portable_names(finding)],
        [(3, kind, name, loose, subpath) for name in names],
    )


def closeness(one: Finding, other: Finding) -> int | None:
    """0 for the closest match, and None for two different facts."""
    shared = (not set(ours).isdisjoint(theirs) for ours, theirs in zip(clues(one), clues(other), strict=True))
    return next((level for level, is_shared in enumerate(shared) if is_shared), None)


def is_same_fact(one: Finding, other: Finding) -> bool:
    return closeness(one, other) is not None


def plain_id(kind: str, owner: str, option: str | None) -> str:
    """A fact's id, unless two facts of a package clash on it."""
    return f"{kind}:{owner}.{option}" if option else f"{kind}:{owner}"


def answers_to(fact: Fact, fact_id: str) -> bool:
    """A stored id outlives a rename of the owner, whose old name is then an alias, and of a loop's cap."""
    if fact.id != plain_id(fact.kind, fact.owner, fact.option):
        return fact_id == fact.id
    owners = {fact.owner, *fact.aliases, *(run.finding.owner for run in fact.runs)}
    if fact.kind == "loop" and fact.option:
        return any(plain_id("loop", owner, None) in (fact_id, fact_id.rpartition(".")[0]) for owner in owners)
    return any(plain_id(fact.kind, owner, fact.option) == fact_id for owner in owners)
