"""Finds how surely a project reaches each change of one bump."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from operator import itemgetter

from bundlescan.analyses.flow.site import HANDED_TO_DEPENDENCY
from bundlescan.analyses.uses.fallbacks import Fallbacks
from bundlescan.analyses.uses.inside import Arrival
from bundlescan.analyses.uses.parts import ExportPath
from bundlescan.analyses.uses.use import Use
from bundlescan.gate.agent_calls import AgentLoop
from bundlescan.gate.arrivals import escape_in_words, production_first, route_in_words, surest_arrival
from bundlescan.gate.bumps import LockedBump
from bundlescan.gate.contacts import Contact, Contacts
from bundlescan.gate.installed import Installed
from bundlescan.gate.reliance import CallReliance, at_first_sight, chosen_rows, confirmed, option_in, value_under
from bundlescan.gate.surface import EntryPoints, OwnerPaths
from bundlescan.inputs.lockfiles import Locked
from bundlescan.model.facts import Finding, Location
from bundlescan.model.report import Drift, Edit, Hazard, PackageReport
from bundlescan.pipeline.analyst import explain_failure
from bundlescan.policy.reach import Certainty, Touch
from bundlescan.rulebook import Rulebook

_OMISSIONS = {
    "always": (Certainty.SURE, "leaves"),
    "nested": (Certainty.POSSIBLE, "may leave"),
    "unknown": (Certainty.UNLIKELY, "may leave"),
}


class BumpReach:
    """Ask on a deep stack."""

    def __init__(
        self,
        report: PackageReport,
        bump: LockedBump,
        contacts: Contacts,
        surface: EntryPoints,
        installed: Installed,
        rules: Rulebook,
    ) -> None:
        self._report, self._bump, self._contacts = report, bump, contacts
        self._surface, self._installed, self._rules = surface, installed, rules
        self._fallbacks = cache(self._explore)

    def touches(self, change: Drift | Edit | Hazard, enough: Certainty) -> list[Touch]:
        """At least one. The packages in between are read only for a change that may fail, and may still be cleared."""
        found: list[Touch] = []
        try:
            for own in self._contacts.circles():
                found = self._touches(change, own)
                if any(touch.in_production and touch.way >= enough for touch in found):
                    return found
            if not (change.fails or change.level == "fail"):
                found += [
                    Touch(Certainty.POSSIBLE, f"{name} imports it too") for name in self._contacts.importers()[:1]
                ]
            elif foreign := self._contacts.foreign(self._sought(change) if enough is Certainty.SURE else None):
                found = self._touches(change, own + foreign)
        except Exception as error:  # Whatever stopped the search, nothing was ruled out.
            self._contacts.is_complete = False
            found.append(Touch(Certainty.POSSIBLE, explain_failure(error)))
        name = change.finding.owner if isinstance(change, Drift) else "it"
        return found or [Touch(Certainty.NONE, f"nothing uses {name}")]

    def _sought(self, change: Drift | Edit | Hazard) -> Collection[ExportPath] | None:
        """The paths under which another package would call what changed."""
        return self._surface.target([change.old, change.new]).paths if isinstance(change, Drift) else None

    def plain_calls(self, change: Drift | Edit | Hazard) -> list[Touch]:
        """How the project's own calls stand to a changed default. It reads no code of the package."""
        if not isinstance(change, Drift) or change.finding.kind != "default" or not change.finding.option:
            return []
        sides = [side for side in (change.old, change.new) if side]
        target = self._surface.target(sides)
        calls = [each for each in self._contacts.plain if each.use.kind == "call" and target.is_used_by(each.use)]
        is_kept = any(not each.use.maker and self._surface.leads_on(each.use.path, is_called=True) for each in calls)
        if is_kept or any(side.rows or side.needs for side in sides):  # A method may apply a default, and never run.
            return []
        return [each.touch(*max(self._at_first_sight(each.use, side) for side in sides), True) for each in calls]

    def _touches(self, change: Drift | Edit | Hazard, contacts: list[Contact]) -> list[Touch]:
        unread = [each.touch(Certainty.POSSIBLE, each.use.note) for each in contacts if each.use.kind == "unread"]
        contacts = [each for each in contacts if each.use.kind != "unread"]
        if isinstance(change, Edit):
            return unread + self._of_edit(change, contacts)
        if isinstance(change, Hazard):
            return unread + self._of_hazard(change, contacts)
        return unread + self._of_drift(change, contacts)

    def _of_drift(self, drift: Drift, contacts: list[Contact]) -> list[Touch]:
        sides = [side for side in (drift.old, drift.new) if side]
        finding, target = sides[-1], self._surface.target(sides)
        rows = {
            each: chosen_rows(each.use, sides[0], finding, rules=self._rules)
            for each in contacts
            if len(sides) == 2 and finding.rows
        }
        steady = {each: names for each, names in rows.items() if names and not any(moved for _, moved in names)}
        found = [
            each.touch(Certainty.NONE, f"uses {names[0][0]}, whose value did not change")
            for each, names in steady.items()
            if target.is_used_by(each.use) or target.lies_behind(each.use)
        ]
        contacts = [each for each in contacts if each not in steady]
        calls = [each for each in contacts if each.use.kind == "call" and target.is_used_by(each.use)]
        if finding.kind != "default":
            loop = self._loop_of(sides)
            found += [each.touch(*loop.under_change(each.use, finding.kind == "history")) for each in calls]
        elif finding.option is None:
            found += [
                each.touch(Certainty.SURE, f"uses {finding.owner}") for each in contacts if target.holds(each.use)
            ]
        else:
            touches = dict(zip(calls, self._of_default(drift, calls, contacts), strict=True))
            note = f"leaves {finding.option} to its default, which changed only for some models"
            for each in calls if self._may_use_other_rows(drift) else ():
                if touches[each].way is Certainty.SURE and not rows.get(each):
                    touches[each] = each.touch(Certainty.POSSIBLE, note, takes_option=True)
            found += touches.values()
            if finding.via and _is_sure(found) and self._waits_for_a_method(drift, calls, contacts):
                note = f"makes an instance, but calls no method that reads {finding.option}"
                found = [each.touch(Certainty.UNLIKELY, note) for each in calls]
        if _is_sure(found):
            return found
        twins = [self._surface.target([other.old, other.new]) for other in self._report.drift if _same(drift, other)]
        if finding.kind == "default" and finding.option and not finding.needs:
            found += self._left_out_inside(drift, contacts)
        found += self._indirect(sides, [target, *twins], contacts, self._release_of(drift))
        return found if any(touch.way for touch in found) else found + self._of_its_constant(drift, calls)

    def _may_use_other_rows(self, drift: Drift) -> bool:
        """Whether a default changed only for some models, none of which the project's source names."""
        tests = [row.test for row in drift.rows if row.test and row.test[1] != "matches"]
        named = [text for subject, _, text in tests if self._rules.means("model", subject.rpartition(".")[2])]
        return 0 < len(named) == len(drift.rows) and not any(map(self._contacts.is_spelled, named))

    def _of_its_constant(self, drift: Drift, calls: list[Contact]) -> list[Touch]:
        """In `Math.min(options.limit ?? MOST, MOST)`, the constant also counts for a call that sets the option."""
        finding, package = drift.finding, self._release_of(drift)
        if not (calls and drift.old and drift.new and finding.option and finding.defined_at):
            return []
        sites = {each.locations[0] for each in self._findings if each.defined_at == finding.defined_at and each.option}
        inside, key = self._installed.inside(package), finding.option.rpartition(".")[2]
        others = inside.other_readers(finding.defined_at, key, sites)
        lines = {(place.file, place.line) for place in sites}
        beside = [place for place in others if (place.file, place.line) in lines]
        for way, places in (Certainty.POSSIBLE, beside), (Certainty.UNLIKELY, others):
            if places and (arrived := self._arrival(package, calls, places)) and arrived[1].is_named:
                return [arrived[0].touch(way, f"sets {finding.option}, but its default's constant has another use")]
        return []

    def _of_default(self, drift: Drift, calls: list[Contact], contacts: list[Contact]) -> list[Touch]:
        sides = [
            (package, each) for package, each in ((self._bump.old, drift.old), (self._bump.new, drift.new)) if each
        ]
        needs = sorted(set.intersection(*(set(finding.needs) for _, finding in sides)))

        def touch(contact: Contact, is_confirmed: bool) -> Touch:
            for needed in needs:
                if all(option_in(link, needed).is_absent for link in contact.use.chain):
                    return contact.touch(Certainty.NONE, f"does not set {needed}, without which the default is unused")
            if not is_confirmed:
                return contact.touch(*max(self._at_first_sight(contact.use, finding) for _, finding in sides), True)
            reliance = max(self._confirmed(contact.use, *side) for side in sides)
            if reliance[0] < Certainty.POSSIBLE:
                reliance = max([reliance, *self._losses(contact, contacts, *sides[-1])], key=itemgetter(0))
            return contact.touch(*reliance, takes_option=True)

        first = [touch(each, is_confirmed=False) for each in calls]
        return first if _is_sure(first) else [touch(each, is_confirmed=True) for each in calls]

    def _losses(
        self, call: Contact, contacts: list[Contact], package: Locked, finding: Finding
    ) -> Iterator[CallReliance]:
        """The ways in which another call can take an option away after this one has set it."""
        fallbacks, sets = self._fallbacks(str(package)), f"sets {finding.option}, but"
        for fallback in fallbacks.of(call.use, finding):
            if (places := fallbacks.rewriters(fallback)) and (arrived := self._arrival(package, contacts, places)):
                way = Certainty.POSSIBLE if arrived[1].is_named else Certainty.UNLIKELY
                yield way, f"{sets} {arrived[0].use.name} may replace the client's options"
            value = value_under(call.use, fallback.path)
            for (borrower, position), keys in value.loans():
                if borrower is None or not value.is_own(borrower):
                    yield Certainty.UNLIKELY, f"{sets} other code gets that object too, and may change it"
                    continue
                taker = Use("call", call.use.place, borrower.subpath, borrower.path)
                if fallbacks.takes_out(taker, [float(position), *keys]):
                    yield Certainty.POSSIBLE, f"{sets} {taker.name} may take it out of that object"

    def _waits_for_a_method(self, drift: Drift, calls: list[Contact], contacts: list[Contact]) -> bool:
        """A constructor may only keep an option, for a method that applies the default and is never called."""
        if not all(self._surface.leads_on(each.use.path, is_called=True) for each in calls):
            return False
        arrived = self._arrival(self._release_of(drift), contacts, drift.finding.locations)
        return not (arrived and arrived[1].is_named) and all(each.use.kind != "escape" for each in contacts)

    def _at_first_sight(self, call: Use, finding: Finding) -> CallReliance:
        return min([at_first_sight(call, finding), *(at_first_sight(*each) for each in self._makers(call, finding))])

    def _confirmed(self, call: Use, package: Locked, finding: Finding) -> CallReliance:
        fallbacks = self._fallbacks(str(package))
        own = fallbacks.of(call, finding)
        if not own and package is self._bump.old and finding.rule == HANDED_TO_DEPENDENCY:
            return Certainty.NONE, f"sets {finding.option}"  # The old release had a fixed value, and read no option.
        reliance = confirmed(call, finding, own)
        for maker, other in self._makers(call, finding) if reliance[0] else ():
            shared = [each for each in fallbacks.of(maker, other) if not own or any(map(each.passes_through, own))]
            if shared and (way := confirmed(maker, other, shared)[0]) < reliance[0]:
                return way, f"has {finding.option} set where its instance is made"
        return reliance

    def _makers(self, call: Use, finding: Finding) -> list[tuple[Use, Finding]]:
        """The calls that led to this one and take the same option, where one place supplies the default of both."""
        alike = [
            each for each in self._findings if (each.option, each.locations) == (finding.option, finding.locations)
        ]
        return [
            (maker, each)
            for maker in call.chain[1:]
            for each in alike
            if self._surface.target([each]).is_used_by(maker)
        ]

    def _left_out_inside(self, drift: Drift, contacts: list[Contact]) -> list[Touch]:
        """The calls on whose behalf the package calls itself, and leaves the option out."""
        package, finding = self._release_of(drift), drift.finding
        if drift.level == "review" or not self._arrival(package, contacts, finding.locations):
            return []
        fallbacks, found = self._fallbacks(str(package)), []
        alike: dict[object, list[Contact]] = defaultdict(list)
        for each in (each for each in contacts if each.use.kind == "call"):
            alike[each.use.subpath, each.use.path].append(each)

        @cache
        def runs(place: Location) -> bool:
            """A factory also holds the methods that nobody calls."""
            arrived = self._arrival(package, contacts, [place])
            return arrived is not None and arrived[1].is_named

        for calls in alike.values():
            use = calls[0].use
            for omission in dict.fromkeys(each for each, place in fallbacks.omissions(use, finding) if runs(place)):
                way, verb = _OMISSIONS[omission]
                note = f"{use.name} makes a call that {verb} {finding.option} to its default"
                found += [each.touch(way, note) for each in calls]
        return found

    def _indirect(
        self, sides: Sequence[Finding], judged: Sequence[OwnerPaths], contacts: list[Contact], package: Locked
    ) -> list[Touch]:
        """The ways to a change that do not start with a call of one of the `judged` entry points."""
        finding, target = sides[-1], judged[0]
        places = [*finding.locations, *filter(None, [finding.defined_at]), *(x.location for x in finding.variants)]
        if finding.kind == "default" and finding.option:
            inside, key = self._installed.inside(package), finding.option.partition(".")[0]
            places += [home for place in finding.locations[:1] for home in inside.settings_behind(place, key)]
        rest = [each for each in contacts if not _is_judged(each.use, judged)]
        behind = [each for each in rest if each.use.kind == "escape" and target.lies_behind(each.use)]
        found = []
        for each in behind:
            may_be_called = target.is_used_by(each.use) or (each.use.is_open and not each.use.is_export)
            found.append(
                each.touch(Certainty.POSSIBLE if may_be_called else Certainty.UNLIKELY, escape_in_words(each.use))
            )
        for group in production_first(rest):
            if arrived := self._arrival(package, group, places):
                contact, arrival = arrived
                # A default that came or went may only have changed on its way from one entry point to shared code.
                is_elsewhere = len(sides) == 1 and bool(finding.via) and not arrival.is_on_load
                way = Certainty.POSSIBLE if arrival.is_named and not is_elsewhere else Certainty.UNLIKELY
                return [*found, contact.touch(way, route_in_words(contact.use, finding.owner))]
        if (arrived := self._arrival(package, contacts, finding.locations)) and arrived[1].has_escaped:
            found.append(arrived[0].touch(Certainty.UNLIKELY, f"{arrived[0].use.name} hands {finding.owner} on"))
        return found

    def _of_edit(self, edit: Edit, contacts: list[Contact]) -> list[Touch]:
        package, passage = (self._bump.new, edit.new) if edit.new else (self._bump.old, edit.old)
        if passage is None:
            return [Touch(Certainty.POSSIBLE, "its place is not known")]
        if edit.kind in ("module", "file"):  # It lies in no function, so only the names of the exports tell.
            is_whole = "*" in edit.reaches or "default" in edit.reaches
            near = (each for each in contacts if is_whole or not each.use.path or each.use.path[0] in edit.reaches)
            return [each.touch(Certainty.POSSIBLE, f"uses {each.use.name}") for each in near]
        for group in production_first(contacts):
            if arrived := self._arrival(package, group, [Location(passage.file, passage.line, passage.column)]):
                contact, arrival = arrived
                is_called = contact.use.kind == "call"
                way = (
                    Certainty.UNLIKELY if not arrival.is_named else Certainty.SURE if is_called else Certainty.POSSIBLE
                )
                if edit.option and way is Certainty.SURE and self._sets_everywhere(edit.option, edit, group):
                    return [contact.touch(Certainty.UNLIKELY, f"sets {edit.option}")]
                return [contact.touch(way, route_in_words(contact.use, edit.function, way is Certainty.SURE))]
        return []

    def _sets_everywhere(self, option: str, edit: Edit, contacts: list[Contact]) -> bool:
        """Whether each use of an entry point that leads to an edit is a call that sets an option."""
        uses = [each.use for each in contacts if each.use.kind in ("call", "escape")]
        near = [use for use in uses if (use.path[:1] or ("default",))[0] in edit.reaches or "default" in edit.reaches]
        values = ([option_in(link, option) for link in use.chain if link.kind == "call"] for use in near)
        return bool(near) and all(any(each.is_set for each in chain) for chain in values)

    def _of_hazard(self, hazard: Hazard, contacts: list[Contact]) -> list[Touch]:
        rule = next(rule for rule in self._rules.hazards if rule.id == hazard.rule)
        found: list[Touch] = []
        findings = [fact.runs[-1].finding for fact in self._report.facts if fact.id in hazard.facts]
        targets = [self._surface.target([finding]) for finding in findings]
        for finding, target in zip(findings, targets, strict=True):
            loop = self._loop_of([finding])
            for each in contacts:
                if each.use.kind == "call" and target.is_used_by(each.use):
                    reliance = (
                        loop.under_hazard(rule, each.use)[:2]
                        if rule.relies
                        else (Certainty.SURE, f"calls {each.use.name}")
                    )
                    found.append(each.touch(*reliance))
            if not _is_sure(found):
                found += self._indirect([finding], [target, *targets], contacts, self._bump.new)
        return found if findings else [Touch(Certainty.POSSIBLE, "it belongs to no entry point")]

    def _arrival(
        self, package: Locked, contacts: Sequence[Contact], places: Sequence[Location]
    ) -> tuple[Contact, Arrival] | None:
        return surest_arrival(self._installed.inside(package), contacts, places)

    def _explore(self, label: str) -> Fallbacks:
        return self._installed.inside(self._bump.new if label == str(self._bump.new) else self._bump.old).fallbacks()

    def _release_of(self, drift: Drift) -> Locked:
        return self._bump.new if drift.new else self._bump.old

    def _loop_of(self, sides: Sequence[Finding]) -> AgentLoop:
        return AgentLoop.of(sides, self._findings, self._surface, self._rules)

    @cached_property
    def _findings(self) -> list[Finding]:
        return [run.finding for fact in self._report.facts for run in fact.runs]


def _is_sure(touches: Iterable[Touch]) -> bool:
    return any(touch.way is Certainty.SURE and touch.in_production for touch in touches)


def _is_judged(use: Use, targets: Sequence[OwnerPaths]) -> bool:
    return any(link.kind in ("call", "read") and target.is_used_by(link) for link in use.chain for target in targets)


def _same(one: Drift, other: Drift) -> bool:
    """Whether `other` is the change of `one` as seen from another entry point. That is judged in its own right."""
    if one is other or other.level == "quiet":
        return False
    if one.finding.kind == "default" and one.finding.option is None:
        return [side and side.value for side in (one.old, one.new)] == [s and s.value for s in (other.old, other.new)]
    return bool(one.cause) and one.cause == other.cause
