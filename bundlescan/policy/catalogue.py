"""Every verdict rule, for `rules list`, `rules show` and docs/drift.md."""

from types import ModuleType

from bundlescan.policy import absences, acceptance, defaults, edits, hazards, loops, ranges, reach, stamps
from bundlescan.policy.rule import VerdictRule

_SECTIONS: dict[str, ModuleType] = {
    "A default has another value": defaults,
    "A default appears or goes away": absences,
    "Stamps": stamps,
    "Agent loops": loops,
    "Edits": edits,
    "Hazards": hazards,
    "Ranges": ranges,
    "What a project reaches": reach,
    "Acceptances": acceptance,
}


def verdict_rules() -> dict[str, list[VerdictRule]]:
    """By the heading that they stand under, in the order in which they are declared."""
    return {
        heading: [rule for rule in vars(module).values() if isinstance(rule, VerdictRule)]
        for heading, module in _SECTIONS.items()
    }
