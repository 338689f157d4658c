"""Whether one change can make the caller's unchanged code behave differently. docs/drift.md has the table."""

import re
from typing import NamedTuple

from msgspec.structs import astuple

from bundlescan.changes.surface import Surface
from bundlescan.changes.values import is_data, is_off, is_reference, same_value
from bundlescan.model.facts import EntryPoint, Finding
from bundlescan.rulebook import Rulebook
from bundlescan.rulebook.fact_rules import words_of

NEW_OPTION = "a new option is on by default"
_TRIAL_PREFIX = re.compile(r"^(experimental|unstable|beta)_")
_LIMIT_OR_FORMAT = re.compile(
    r"\b(max\w*|min\w*|limit|cap|size|length|depth|count|threshold|concurrency|level|precision|"
    r"format|encoding|charset|locale|mode|type|version|algorithm|strategy|policy|protocol|method)\b"
)
_ERROR_CLASS = re.compile(r"(Error|Exception)$")


class Verdict(NamedTuple):
    fails: bool
    reason: str


class Judge:
    """Judges the changes from one release to another."""

    def __init__(self, before: Surface, after: Surface, rules: Rulebook) -> None:
        self._before = before
        self._after = after
        self._rules = rules

    def verdict(self, old: Finding | None, new: Finding | None) -> Verdict:
        old = old if old and old.public else None
        new = new if new and new.public else None
        either = new or old
        if either is None:
            return Verdict(False, "no caller reaches it")
        if not (old and new) and (self._before.release.cut_short or self._after.release.cut_short):
            return Verdict(False, "found on one side only, in a package too large to follow in full")
        if not (old and new) and self._is_a_copy(either, self._before if new else self._after):
            return Verdict(False, "the same under another subpath")
        if either.kind == "loop":
            return self._loop(old, new)
        if either.kind == "history":
            if old and new and "unknown" not in (old.value, new.value):
                return Verdict(True, "the loop handles its history differently")
            return Verdict(False, "the history handling is known on one side only")
        if noise := self._noise(either, old, new):
            return Verdict(False, noise)
        topic = self._rules.topic_of_finding(either)
        if old and new:
            return _changed(old, new, topic)
        return self._added(either, topic) if new else self._removed(either, topic)

    def _is_a_copy(self, finding: Finding, other: Surface) -> bool:
        """On the other side, one function served this subpath and another, and has the fact there."""
        entry = other.entry_point(finding, self._after if other is self._before else self._before)
        return not (entry and entry.options and entry.subpath == finding.subpath) and other.has_copy(finding)

    def _loop(self, old: Finding | None, new: Finding | None) -> Verdict:
        if old is None or new is None:
            if new is None:
                return Verdict(True, "the agent loop is gone")
            entry = self._before.entry_point(new, self._after)
            if entry is None:
                return Verdict(False, "a new function")
            if not _reads(entry, *new.needs):
                return Verdict(False, "applies only under a new option")
            if new.via and new.option and not _reads(entry, new.option) and _has_loop(self._before, new):
                return Verdict(False, "a new option sets the cap of an old loop")
            return Verdict(True, "an existing entry point gained an agent loop")
        if old.loop and new.loop:
            counts = zip(astuple(old.loop.max_calls), astuple(new.loop.max_calls), strict=True)
            for (was, now), cap in zip(counts, ("left out", "at 0", "at null"), strict=True):
                if was != now and "unknown" not in (was, now):
                    return Verdict(True, f"with the cap {cap}, the most model calls went from {was} to {now}")
        if same_value(old, new):
            return Verdict(False, "the number of model calls is known on one side only")
        return Verdict(True, "the loop's predicate changed")

    def _noise(self, either: Finding, old: Finding | None, new: Finding | None) -> str | None:
        values = [finding.value for finding in (old, new) if finding]
        rule = self._rules.watch_of(either.option or either.owner)
        if rule and rule.silences(values):
            return f"never fails ({rule.id})"
        if _ERROR_CLASS.search(either.owner) and all(value[:1] in '"`' and " " in value for value in values):
            return "the text of an error"
        if old and new and self._before.version != self._after.version:
            around = old.value.split(self._before.version)
            minors = [f'"{each.version.rpartition(".")[0]}"' for each in (self._before, self._after)]
            is_minor = values == minors and not self._rules.topic_of_finding(either)
            if is_minor or (len(around) > 1 and around == new.value.split(self._after.version)):
                return "the package's own version"
        return None

    def _added(self, new: Finding, topic: str | None) -> Verdict:
        entry = self._before.entry_point(new, self._after)
        if entry is None:
            return Verdict(False, "a new function" if new.option else "a new export")
        if is_off(new.value, topic):
            return Verdict(False, "a new default that is off or empty")
        parents = (new.option or "").split(".")[new.position is not None : -1]
        if not _reads(entry, *new.needs, *parents):
            return Verdict(False, "applies only under a new option")
        if topic and new.option and new.value == f"this.{new.option}" and _reads(entry, new.option):
            return Verdict(True, "a watched option now falls back to the one given to the constructor")
        if is_reference(new) or self._falls_back_on_an_old_option(new, entry):
            return Verdict(False, "takes the value of another option or name")
        if self._continues_an_old_option(new, entry):
            return Verdict(False, "takes the value of another option or name")
        if _only_reached_anew(new, self._before):
            return Verdict(False, "an old default, reached through one more object")
        if topic is None and (new.computed or not is_data(new.value)):
            return Verdict(False, "a new default that is code, on an option that is not watched")
        if _repeats_its_owner(new, self._before):
            return Verdict(False, "the default that its class had all along")
        if topic is None and not _reads(entry, new.option or ""):
            if not _is_on(new):
                return Verdict(False, "a new option whose default is no limit, format or switch")
            return Verdict(True, NEW_OPTION)
        return Verdict(True, "an existing entry point gained a default")

    def _falls_back_on_an_old_option(self, new: Finding, entry: EntryPoint) -> bool:
        if not new.inherits or _reads(entry, new.option or ""):
            return False
        earlier = self._before.release.findings
        return _reads(entry, new.inherits) or any(x.option == new.inherits and same_value(x, new) for x in earlier)

    def _continues_an_old_option(self, new: Finding, entry: EntryPoint) -> bool:
        """A new name whose default is what the old name gave all along."""
        if new.option is None or _reads(entry, new.option):
            return False
        # The options of one merge share its place too, and yet have nothing to do with each other.
        at_its_place = self._after.siblings(new) if new.rule != "merged-defaults" else ()
        fed_by = {other.option for other in at_its_place if other.locations[:1] == new.locations[:1]}
        return any(
            (old.option in fed_by or _TRIAL_PREFIX.sub("", old.option) == new.option) and same_value(old, new)
            for old in self._before.siblings(new)
            if old.option and old.kind == "default"
        )

    def _removed(self, old: Finding, topic: str | None) -> Verdict:
        entry = self._after.entry_point(old, self._before)
        if is_reference(old) or (old.computed and topic is None):
            return Verdict(False, "a computed default went away, with no value of its own that is watched")
        if topic is None and is_off(old.value, topic):
            return Verdict(False, "a default that was off or empty went away")
        if _only_reached_anew(old, self._after):
            return Verdict(False, "the default stays, and is no longer reached through this object")
        if entry and (old.position is not None or old.option is None or _reads(entry, old.option)):
            return Verdict(True, "the default went away while its option stays")
        if entry is None and _stays_under_another_name(old, self._before, self._after):
            return Verdict(False, "the default stays, and its function has another name")
        gone = "its option" if entry else "its function" if old.option else "its export"
        if topic and (entry or (old.subpath == "." and "." not in old.owner)):
            return Verdict(True, f"a watched default disappeared with {gone}")
        return Verdict(False, f"went away with {gone}")


def _changed(old: Finding, new: Finding, topic: str | None) -> Verdict:
    if old.computed and new.computed:
        if topic:
            return Verdict(True, "a watched default is computed and can give another result")
        return Verdict(False, "one computed expression replaced another, on an option that is not watched")
    if new.computed:
        return Verdict(True, "the default is now computed")
    if old.computed and topic is None and is_off(new.value, topic):
        return Verdict(False, "a computed default is now off or empty, on an option that is not watched")
    return Verdict(True, "the default was computed and is now fixed" if old.computed else "the default changed")


def _reads(entry: EntryPoint, *options: str) -> bool:
    return {key for option in options for key in option.split(".")}.issubset(entry.options.split())


def _is_on(new: Finding) -> bool:
    """A name or an interval that comes with a new option serves a new feature, or was written into the code before."""
    return new.value == "true" or bool(_LIMIT_OR_FORMAT.search(words_of(new.option or new.owner)))


def _repeats_its_owner(new: Finding, before: Surface) -> bool:
    return any(
        each.option == new.option and new.owner.startswith(f"{each.owner}.") and same_value(each, new)
        for each in before.release.findings
        if each.public and each.kind == "default" and each.owner[:1].isupper()
    )


def _has_loop(surface: Surface, loop: Finding) -> bool:
    return any(each.kind == "loop" and same_value(each, loop) for each in surface.release.findings)


def _stays_under_another_name(old: Finding, before: Surface, after: Surface) -> bool:
    """Two builds may export one function under different names, of which one is left."""
    twins = (each for each in before.release.findings if each.locations[0] == old.locations[0])
    return any((each.option, each.via) == (old.option, old.via) and after.counterpart(each) for each in twins)


def _only_reached_anew(finding: Finding, other: Surface) -> bool:
    """A nested option is often a field of another public object, whose own default did not move."""
    _, nested, key = (finding.option or "").rpartition(".")
    return bool(nested and finding.via) and any(
        each.option == key and each.public and same_value(each, finding) for each in other.release.findings
    )
