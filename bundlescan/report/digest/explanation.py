"""What `explain` tells: each fact's history with its source, and what the package says about it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from bundlescan.model.facts import Finding, Mention
from bundlescan.model.report import Fact
from bundlescan.report.digest.causes import ShownDrift
from bundlescan.report.digest.changes import ShownChange
from bundlescan.report.digest.context import PackageContext
from bundlescan.report.digest.sources import Snippet
from bundlescan.report.selection import last_key
from bundlescan.report.text import some
from bundlescan.report.wording import (
    latest_version,
    loop_in_words,
    name_of,
    names_of,
    outcomes,
    place,
    rows_of,
    span,
    typed_name,
    value_of,
)

type Details = list[tuple[str, str]]
"""Each is a label and a text."""


class Period(NamedTuple):
    """Neighbouring versions with one value."""

    versions: str
    value: str
    details: Details
    sources: list[Snippet]
    """Empty where a change of the fact shows the same code."""


class FactHistory(NamedTuple):
    name: str
    details: Details
    periods: list[Period]


class Quote(NamedTuple):
    caption: str
    text: str


class Explanation:
    def __init__(self, context: PackageContext, changes: list[ShownChange]) -> None:
        self._context, self._package = context, context.package
        drifts = (drift for change in changes if isinstance(change, ShownDrift) for drift in change.drifts)
        self._shown = {(drift.fact, version) for drift in drifts for version in (drift.from_version, drift.to_version)}

    @cached_property
    def histories(self) -> list[FactHistory]:
        return [
            FactHistory(name_of(fact), _filled(_about(fact)), [*self._periods(fact)]) for fact in self._package.facts
        ]

    def _periods(self, fact: Fact) -> Iterator[Period]:
        for run in fact.runs:
            finding = run.finding
            sources = [] if (fact.id, run.last) in self._shown else self._context.excerpts.of(run.last, finding)
            value = "depends on a condition" if rows_of(finding) else value_of(finding)
            yield Period(span(run.first, run.last), value, _filled(_about_value(finding)), sources)

    @property
    def docs_heading(self) -> str:
        return f"What the types, README and docs in {latest_version(self._package)} say"

    @cached_property
    def quotes(self) -> list[Quote]:
        """First those that stand under the fact's owner, and those that state a default."""
        owners = {part for fact in self._package.facts for part in fact.owner.split(".")}

        def relevance(mention: Mention) -> tuple[bool, bool]:
            return not any(owner in (mention.owner or "") for owner in owners), mention.stated is None

        distinct = {(mention.owner, mention.text): mention for mention in reversed(self._package.mentions)}
        return [Quote(_caption(each), " ".join(each.text.split())) for each in sorted(distinct.values(), key=relevance)]

    @property
    def no_quotes(self) -> str:
        options = list(dict.fromkeys(last_key(typed_name(fact)) for fact in self._package.facts))
        return f"Nothing was found about {some(options, 3)}. The package's website is not read."

    passings_heading = "Where the package passes the option itself"

    @cached_property
    def passings(self) -> list[tuple[str, list[str]]]:
        """Each call, with the places that make it."""
        places: dict[str, list[str]] = defaultdict(list)
        for passing in self._package.passings:
            places[f"{passing.callee}({{ {passing.option}: {passing.value} }})"].append(place(passing.location))
        return [(call, sorted(where)) for call, where in places.items()]


def _filled(details: Iterator[tuple[str, str | None]]) -> Details:
    return [(label, text) for label, text in details if text]


def _about(fact: Fact) -> Iterator[tuple[str, str | None]]:
    yield "topic", fact.topic if fact.kind == "default" else None
    yield "also named", some(sorted(names_of(fact)[1:], key=len), 4)
    yield "subpath", None if fact.subpath == "." else fact.subpath
    yield "internal", None if fact.public else "no route to it from an export was found"


def _about_value(finding: Finding) -> Iterator[tuple[str, str | None]]:
    rows = rows_of(finding)
    yield from (("row", f"{condition}: {value}") for condition, value in rows.items())
    yield "makes", loop_in_words(finding)
    yield "computed", "its value is known only at run time" if finding.computed and not rows else None
    yield "can give", None if rows else outcomes(finding)
    yield "same as", ", ".join(finding.spellings)
    yield "applies if", f"the caller sets {', '.join(finding.needs)}" if finding.needs else None
    yield "resolved", f"through {' > '.join(finding.via)}" if finding.via else None
    yield "comes from", finding.borrowed_from
    yield "found by", finding.rule and f"rule {finding.rule}"
    differing = {variant.location for variant in finding.variants}
    yield "same code", some([place(each) for each in finding.locations[1:] if each not in differing], 3)
    yield from (("differs in", f"{place(variant.location)}: {variant.value}") for variant in finding.variants)


def _caption(mention: Mention) -> str:
    subject = f"{mention.owner}: " if mention.owner else ""
    return subject + place(mention.location) + (f", states {mention.stated}" if mention.stated else "")
