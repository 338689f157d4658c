"""Applies the hazard rules to every release of a timeline."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from bundlescan.changes.subjects import UNKNOWN, Context, Fields, Subject, holds, own_fields
from bundlescan.changes.timeline import Stint, Timeline, Track
from bundlescan.model.report import Hazard, Verdict
from bundlescan.rulebook import LOOP_CAPS, Rulebook
from bundlescan.rulebook.fact_rules import LISTS, HazardRule, Split

_MOST_NAMES = 3
_claim_of = attrgetter("option", "owner", "stated")
Members = dict[Track, Subject]
type Standing = Literal["new", "old", "uncertain", "advisory", "gone"]


class HazardCandidate(Struct):
    """A span that is watched, or that a rule may hold for."""

    track: Track
    span: Stint
    fields: Fields
    rules: list[HazardRule]


class Stretch(Struct):
    """Neighbouring releases in which one rule holds for one fact, or for one split."""

    rule: HazardRule
    first: int
    last: int
    members: Members
    """As they are in the last release."""


def find_hazards(
    timeline: Timeline, rules: Rulebook, drifted: set[str], judge: Callable[[Standing], Verdict]
) -> list[Hazard]:
    """Worst first. `drifted` holds the ids of the facts whose drift can reach a caller."""
    candidates = list(_candidates(timeline, rules))
    stretches: list[Stretch] = []
    latest: dict[tuple[str, Hashable], Stretch] = {}
    at_first: Members = {}
    for first, last in _periods(timeline, candidates):
        live = [each for each in candidates if each.span.first <= last <= each.span.last]
        findings = [timeline.finding(each.span, last) for each in live]
        context = Context(findings, timeline.surfaces[last].release.mentions)
        holding: dict[str, Members] = defaultdict(dict)
        for each, finding in zip(live, findings, strict=True):
            subject = context.subject(finding, each.fields) if each.rules else Subject(each.fields, {})
            if first == 0:
                at_first[each.track] = subject
            for rule in each.rules:
                if holds(rule.when, subject.fields):
                    holding[rule.id][each.track] = subject
        for rule in rules.hazards:
            for key, members in _cases(rule, holding[rule.id]):
                stretch = latest.get((rule.id, key))
                if stretch and stretch.last == first - 1:
                    stretch.last, stretch.members = last, members
                else:
                    latest[rule.id, key] = Stretch(rule, first, last, members)
                    stretches.append(latest[rule.id, key])

    def appears(rule: HazardRule, track: Track) -> bool:
        span = track.spans[0]
        finding = timeline.finding(span, span.first)
        if span.first or not finding.public:
            return track.id in drifted
        if span.last == timeline.end and "docs" in rule.when:
            return False  # Only the docs changed, and no caller's code behaves differently for that.
        return holds(rule.when, at_first[track].fields if track in at_first else own_fields(finding, rules)) is False

    def standing(stretch: Stretch) -> Standing:
        if stretch.rule.advisory or stretch.last != timeline.end:
            return "advisory" if stretch.rule.advisory else "gone"
        if stretch.rule.uncertain:
            return "uncertain"
        return "new" if stretch.first > 0 and any(appears(stretch.rule, each) for each in stretch.members) else "old"

    alike = defaultdict(list)
    for stretch in stretches:
        rule = stretch.rule
        subjects = stretch.members.values()
        wording = id(stretch) if rule.split else _fill(rule.message + _advice(rule, subjects), subjects, lists=False)
        alike[rule.id, stretch.first, stretch.last, standing(stretch), wording].append(stretch)
    hazards = [_hazard(group, timeline, judge(key[3])) for key, group in alike.items()]
    final = timeline.surfaces[-1].version
    return sorted(hazards, key=lambda hazard: (not hazard.fails, hazard.last != final, -hazard.severity, hazard.facts))


def _candidates(timeline: Timeline, rules: Rulebook) -> Iterator[HazardCandidate]:
    for track, span in timeline.spans():
        finding = timeline.finding(span, span.last)
        if finding.public or finding.loop:
            fields = own_fields(finding, rules)
            applying = (rule for rule in rules.hazards if finding.public or rule.uncertain)
            possible = [rule for rule in applying if holds(rule.when, fields) is not False]
            if possible or fields["topic"]:
                yield HazardCandidate(track, span, fields, possible)


def _periods(timeline: Timeline, candidates: list[HazardCandidate]) -> Iterator[tuple[int, int]]:
    """The stretches of releases in which nothing changes that a rule can see."""
    ends = {timeline.end, *(each.span.last for each in candidates), *(each.span.first - 1 for each in candidates)}
    claims = [
        [_claim_of(mention) for mention in surface.release.mentions if mention.stated is not None]
        for surface in timeline.surfaces
    ]
    ends.update(index for index in range(timeline.end) if claims[index] != claims[index + 1])
    lasts = sorted(ends - {-1})
    return zip([0, *(last + 1 for last in lasts)], lasts, strict=False)


def _cases(rule: HazardRule, holding: Members) -> Iterator[tuple[Hashable, Members]]:
    if rule.split is None:
        yield from ((track, {track: subject}) for track, subject in holding.items())
        return
    groups: dict[Hashable, Members] = defaultdict(dict)
    for track, subject in holding.items():
        groups[tuple(subject.fields.get(field) for field in rule.split.same)][track] = subject
    for key, group in groups.items():
        if sides := _sides(rule.split, group)[1]:
            yield key, {track: subject for side in sides for track, subject in side.items()}


def _sides(split: Split, group: Members) -> tuple[str, list[Members]]:
    """The text and the sides of the first field in which the facts differ."""
    for field, template in split.different.items():
        sides: dict[str, Members] = defaultdict(dict)
        for track, subject in group.items():
            sides[subject.fields.get(field, UNKNOWN)][track] = subject
        sides.pop(UNKNOWN, None)
        if len(sides) > 1:
            return template, list(sides.values())
    return "", []


def _hazard(stretches: list[Stretch], timeline: Timeline, verdict: Verdict) -> Hazard:
    rule = stretches[0].rule
    pairs = [pair for stretch in stretches for pair in stretch.members.items()]
    members = dict(sorted(pairs, key=lambda pair: (pair[1].fields["topic"] != LOOP_CAPS, len(pair[0].id), pair[0].id)))
    template, sides = _sides(rule.split, members) if rule.split else ("", [])
    subjects = members.values()
    evidence = (place for subject in subjects for part in rule.evidence for place in subject.evidence.get(part, ()))
    return Hazard(
        rule=rule.id,
        facts=[track.id for track in members],
        first=timeline.surfaces[stretches[0].first].version,
        last=timeline.surfaces[stretches[0].last].version,
        message=_fill(rule.message, subjects, sides="; ".join(_fill(template, side.values()) for side in sides)),
        advice=_fill(_advice(rule, subjects), subjects),
        severity=rule.severity,
        advisory=rule.advisory,
        own=verdict,
        evidence=list(dict.fromkeys(evidence)),
    )


def _advice(rule: HazardRule, subjects: Collection[Subject]) -> str:
    fitting = (each for each in rule.instead if any(holds(each.when, subject.fields) for subject in subjects))
    return next((each.advice for each in fitting), rule.advice)


def _fill(template: str, subjects: Iterable[Subject], *, lists: bool = True, sides: str = "") -> str:
    every = [subject.fields for subject in subjects]
    fields = defaultdict(lambda: UNKNOWN, every[0], option=every[0]["option"] or "the cap", sides=sides)
    if lists:
        for name, field in LISTS.items():
            fields[name] = _listed([each[field] for each in every], are_owners=field == "owner")
    return template.format_map(fields)


def _listed(names: list[str], *, are_owners: bool) -> str:
    """A class stands for its methods, where it is named itself or several of them are."""
    known = dict.fromkeys(filter(None, names))
    methods = Counter(name.rpartition(".")[0] for name in known)
    classes = {name for name, count in methods.items() if are_owners and name and (count > 1 or name in known)}
    shown = [*dict.fromkeys(above if (above := name.rpartition(".")[0]) in classes else name for name in known)]
    if len(shown) > _MOST_NAMES + 1:
        shown[_MOST_NAMES:] = [f"{len(shown) - _MOST_NAMES} more"]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))
