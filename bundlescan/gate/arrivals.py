"""Which of a project's contacts with a package leads to a place in it, and how to say so."""

from collections import defaultdict
from collections.abc import Sequence

from bundlescan.analyses.uses.inside import Arrival, Inside
from bundlescan.analyses.uses.use import Use
from bundlescan.gate.contacts import Contact
from bundlescan.model.facts import Location


def surest_arrival(
    inside: Inside, contacts: Sequence[Contact], places: Sequence[Location]
) -> tuple[Contact, Arrival] | None:
    """The keys that the receiver of an escape reads count only for what it was handed."""
    found = []
    for ceiling in sorted({each.at_most for each in contacts}, reverse=True):
        groups: dict[frozenset[str], dict[Use, Contact]] = defaultdict(dict)
        for each in contacts:
            if each.at_most >= ceiling:
                groups[each.keys if each.use.kind == "escape" else frozenset()].setdefault(each.use, each)
        for keys in sorted(groups, key=len):
            if arrival := inside.arrival([*groups[keys]], keys, places):
                found.append((groups[keys][arrival.use], arrival))
                if arrival.is_named:
                    return found[-1]
    return next(iter(found), None)


def production_first(contacts: list[Contact]) -> list[list[Contact]]:
    production = [each for each in contacts if each.in_production]
    return [production, contacts] if 0 < len(production) < len(contacts) else [contacts]


def escape_in_words(use: Use) -> str:
    is_result = use.maker is not None and use.maker.path == use.path
    return f"{'the result of ' * is_result}{use.name} {use.note}"


def route_in_words(use: Use, name: str, surely: bool = False) -> str:
    if use.kind == "escape":
        return f"{escape_in_words(use)}, and may lead to {name}"
    start = "loading the package" if use.kind == "load" else use.name
    return f"{start} {'leads' if surely else 'may lead'} to {name}"
