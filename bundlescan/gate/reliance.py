"""Whether one use in source relies on a changed fact or on a hazard."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from bundlescan.gate.source.uses import UNDEFINED, UNKNOWN, Use, Value
from bundlescan.gate.surface import Surface, Target
from bundlescan.model.facts import CallCount, Finding, MaxCalls
from bundlescan.model.report import Usage
from bundlescan.rulebook.fact_rules import HazardRule, Setting

_TOOL_KEY = re.compile(r"tools|toolsets|functions|agents|handoffs|mcp.*|.*Tools")


class Reach(IntEnum):
    CLEAR = 0
    UNSURE = 1
    RELIES = 2


class Verdict(NamedTuple):
    reach: Reach
    use: Use
    note: str


def usages(verdicts: Iterable[Verdict], at_least: Reach) -> list[Usage]:
    """One for each line, by its worst verdict."""
    worst = {(v.use.file, v.use.line): v for v in sorted(verdicts, key=lambda verdict: verdict.reach)}
    return [Usage(*place, v.reach >= at_least, v.note) for place, v in sorted(worst.items(), key=lambda item: item[0])]


class Subject:
    """One fact, on one or both sides of a bump, among the other facts of its package."""

    def __init__(self, sides: Sequence[Finding], others: Sequence[Finding], surface: Surface) -> None:
        self.sides, self.finding = sides, sides[-1]
        self.target: Target = surface.target(sides)
        self._surface = surface
        owners = {name for side in sides for name in (side.owner, *side.aliases)}
        loops = sides if self.finding.kind == "loop" else [f for f in others if f.loop and f.owner in owners]
        self._counts = [loop.loop.max_calls for loop in loops if loop.loop]
        self._caps = list(dict.fromkeys(loop.option for loop in loops if loop.option))
        self._twins = [
            surface.target([other])
            for other in others
            if other.option == self.finding.option and any(other.locations[:1] == s.locations[:1] for s in sides)
        ]

    def under_drift(self, use: Use) -> Verdict | None:
        """None when the use has nothing to do with this fact."""
        if use.kind == "unread":
            return Verdict(Reach.UNSURE, use, f"the file {use.note}")
        if self.finding.kind == "default" and self.finding.option is None:
            holds_it = any(use.path[: len(path)] == path for path in self.target.paths)
            if holds_it:
                return Verdict(Reach.RELIES, use, f"uses {self.finding.owner}")
        if use.kind == "call" and self.target.is_used_by(use):
            return self._default(use) if self.finding.kind == "default" else self._loop(use)
        if use.kind == "escape" and self.target.lies_behind(use):
            if self.finding.kind == "default" and (verdict := self._set_by_maker(use)):
                return verdict
            return Verdict(Reach.UNSURE, use, f"{'.'.join(use.path) or 'the module'} {use.note}")
        if use.kind == "call" and self.target.shares_method_with(use) and not self._surface.entries(use):
            return Verdict(Reach.UNSURE, use, f"may be a call of {self.finding.owner}")
        return None

    def under_hazard(self, rule: HazardRule, uses: Sequence[Use]) -> list[Verdict]:
        calls = [use for use in uses if use.kind == "call"]
        runs = [call for call in calls if self.target.is_used_by(call)]
        # A constructor that takes the cap speaks for the runs that are out of sight.
        made = {(maker.file, maker.line, maker.path) for run in runs for maker in run.chain}
        makers = [
            call
            for call in calls
            if (call.file, call.line, call.path) not in made
            and self.target.lies_behind(call)
            and any(self._surface.reads(call, cap) for cap in self._caps)
        ]
        return [self._hazard(rule, call) for call in runs + makers]

    def _default(self, call: Use) -> Verdict:
        option = self.finding.option
        for needed in self.finding.needs:
            if (
                all(side.needs == self.finding.needs for side in self.sides)
                and self._lookup(call, needed)[0] == UNDEFINED
            ):
                return Verdict(Reach.CLEAR, call, f"does not set {needed}, without which the default is unused")
        # A parameter may have become an option between the two versions, and then both spellings must hold.
        values = [call.option(s.option or "") if s.position is None else call.argument(s.position) for s in self.sides]
        if all(map(self._overrides, values)):
            return Verdict(Reach.CLEAR, call, f"sets {option}")
        if verdict := self._set_by_maker(call):
            return verdict
        if any(value.kind in ("unknown", "null") for value in values):
            return Verdict(Reach.UNSURE, call, f"may leave {option} to its default")
        return Verdict(Reach.RELIES, call, f"leaves {option} to its default")

    def _overrides(self, value: Value) -> bool:
        return value.kind == "given" and not (value.falsy and any(side.replaces_falsy for side in self.sides))

    def _set_by_maker(self, use: Use) -> Verdict | None:
        option = self.finding.option or ""
        for maker in use.chain[1:]:
            shares = any(twin.is_used_by(maker) for twin in self._twins)
            shares |= option in self._caps and self._surface.reads(maker, option)
            if shares and self._overrides(maker.option(option)):
                return Verdict(Reach.CLEAR, use, f"has {option} set where its instance is made")
        return None

    def _loop(self, call: Use) -> Verdict:
        settings = [_setting(self._lookup(call, cap)[0]) for cap in self._caps] or ["omitted"]
        if self._only_counts_changed():
            old, new = self._counts
            if settings[0] in ("one", "above-one", "other") or (
                settings[0] and _calls(old, settings[0]) == _calls(new, settings[0]) != "unknown"
            ):
                return Verdict(Reach.CLEAR, call, "sets the cap to a value whose meaning did not change")
        # With a renamed cap, the call sets the old name and the new version falls back to its default.
        counts = [_calls(count, setting) for count in self._counts for setting in settings]
        if counts and all(count in (0, 1) for count in counts) and len(set(counts)) == 1:
            return Verdict(Reach.CLEAR, call, "makes one model call at most")
        if settings[0] in ("omitted", "one") and self._has_tools(call, lenient=False) is False:
            return Verdict(Reach.CLEAR, call, "has no tools, so it takes no second pass")
        return Verdict(Reach.RELIES, call, "can take a second pass")

    def _only_counts_changed(self) -> bool:
        if self.finding.kind != "loop" or len(self._counts) != 2 or self._counts[0] == self._counts[1]:
            return False
        return len({(side.option, side.meaning or side.value) for side in self.sides}) == 1

    def _hazard(self, rule: HazardRule, call: Use) -> Verdict:
        cap = self._caps[-1] if self._caps else None
        value, place = self._lookup(call, cap, lenient=True) if cap else (UNDEFINED, call)
        is_spelled = any(cap in (argument.fields or ()) for argument in place.arguments)
        setting, has_tools = _setting(value) or ("other" if is_spelled else None), self._has_tools(call, lenient=True)
        if has_tools is False and not any(rule.reaches(s, has_tools=False) for s in filter(None, [setting])):
            return Verdict(Reach.CLEAR, place, "has no tools")
        if setting is None:
            return Verdict(Reach.UNSURE, place, f"cannot tell whether it sets {cap}")
        # A default or a zero that allows several passes is as good as asking for them.
        several = any(_calls(count, setting) not in (0, 1, "unknown") for count in self._counts[-1:])
        settings: list[Setting] = [setting, "above-one"] if several else [setting]
        if not any(rule.reaches(each, has_tools=True) for each in settings):
            return Verdict(Reach.CLEAR, place, _describe(cap, value, setting))
        if has_tools is None and not any(rule.reaches(each, has_tools=False) for each in settings):
            return Verdict(Reach.UNSURE, place, "cannot tell whether it has tools")
        return Verdict(Reach.RELIES, place, _describe(cap, value, setting))

    def _lookup(self, call: Use, option: str, lenient: bool = False) -> tuple[Value, Use]:
        """A loop's option and the call that decides it: this one, or the one that made the instance."""
        takers = [call, *(maker for maker in call.chain[1:] if self._surface.reads(maker, option))]
        values = [(taker.option(option, _inputs(taker) if lenient else 0), taker) for taker in takers]
        if values[0][0] == UNKNOWN and not lenient:
            return values[0]
        given = [pair for pair in values if pair[0].kind in ("given", "null")]
        return next(iter(given + [pair for pair in values if pair[0] == UNKNOWN]), values[-1])

    def _has_tools(self, call: Use, lenient: bool) -> bool | None:
        arguments = [value for link in call.chain for value in link.arguments[_inputs(link) if lenient else 0 :]]
        takes_tools = any(self._surface.reads(link, "tools") for link in call.chain)
        if not takes_tools or any(map(_offers_tools, arguments)):
            return True
        return None if any(argument.open for argument in arguments) else False


def _offers_tools(argument: Value) -> bool:
    return any(
        _TOOL_KEY.fullmatch(key) and value.kind in ("given", "unknown") and not (value.empty and key == "tools")
        for key, value in (argument.fields or {}).items()
    )


def _inputs(call: Use) -> int:
    """How many arguments come before the options, as the prompt does in `agent.run(prompt)`. A likely reading only."""
    first_object = next((index for index, value in enumerate(call.arguments) if value.fields is not None), None)
    if first_object is not None:
        return first_object
    is_equipped = call.source is not None and any(map(_offers_tools, call.source.arguments))
    return 1 if is_equipped and call.spread_from != 0 else 0


def _setting(value: Value) -> Setting | None:
    if value.kind != "given":
        return "omitted" if value.kind == "undefined" else "null" if value.kind == "null" else None
    if value.count is None:
        return "other"
    return "zero" if value.count == 0 else "one" if value.count == 1 else "above-one" if value.count > 1 else "other"


def _calls(counts: MaxCalls, setting: Setting | None) -> CallCount:
    known: dict[Setting | None, CallCount] = {"omitted": counts.default, "zero": counts.zero, "null": counts.null}
    return known.get(setting, 1 if setting == "one" else "unknown")


def _describe(cap: str | None, value: Value, setting: Setting) -> str:
    if setting == "omitted":
        return f"does not set {cap}" if cap else "the loop has no cap"
    return f"sets {cap}" + (" to null" if setting == "null" else "" if value.count is None else f" to {value.count:g}")
