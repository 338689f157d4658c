"""What the facts of two releases say about a fact that only one of them has."""

from functools import cached_property

from bundlescan.changes.rows import options_in
from bundlescan.changes.surface import ReleaseIndex, may_take, reads
from bundlescan.changes.values import is_reference, same_value
from bundlescan.model.facts import OTHERWISE, EntryPoint, Finding
from bundlescan.rulebook import Rulebook


class Absence:
    """`home` has the finding, and `other` does not. Each property speaks of `other`."""

    def __init__(self, finding: Finding, home: ReleaseIndex, other: ReleaseIndex) -> None:
        self.finding = finding
        self._home = home
        self._other = other

    @property
    def has_owner(self) -> bool:
        """The owner of a default that was not traced to a function is a type, of which no release keeps a list."""
        return self._entry is not None or not self.finding.is_traced

    @property
    def has_option(self) -> bool:
        """Callers never name a positional parameter, so it counts as there."""
        return self.has_owner and (self.finding.position is not None or self._reads(self.finding.option or ""))

    @property
    def has_conditions(self) -> bool:
        """It takes the options that a caller must set before the fact applies."""
        return not self.finding.is_traced or may_take(self._entry, *self.finding.needs)

    @property
    def has_a_row(self) -> bool:
        """It takes the options of some row that gives a value."""
        rows = [row for row in self.finding.rows if row.value != "undefined"]
        return not rows or any(row.condition == OTHERWISE or self._reads(*options_in(row.condition)) for row in rows)

    @property
    def takes_it_by_name(self) -> bool:
        """The fact is a parameter's, and it has fewer parameters and reads a key of that name."""
        own, entry = self.finding, self._entry
        is_gone = entry is not None and own.position is not None and 0 < entry.parameters <= own.position
        return is_gone and self._reads(own.option or "")

    @property
    def has_parents(self) -> bool:
        """It reads `retry`, for the option `retry.delay`."""
        return self._reads(*(self.finding.option or "").split(".")[self.finding.position is not None : -1])

    @property
    def is_cut_short(self) -> bool:
        return self._other.release.cut_short

    @property
    def has_copy(self) -> bool:
        """One function serves this subpath and another, and has the fact under that one."""
        entry = self._entry
        is_its_own = entry and entry.options and entry.subpath == self.finding.subpath
        return not is_its_own and self._other.has_copy(self.finding)

    @property
    def has_it_under_another_name(self) -> bool:
        """Two builds may export one function under different names, of which one is left."""
        own = self.finding
        twins = (each for each in self._home.release.findings if each.locations[0] == own.locations[0])
        return any((each.option, each.via) == (own.option, own.via) and self._other.counterpart(each) for each in twins)

    @property
    def has_an_owner_of_its_code(self) -> bool:
        """It exports another function that leads to the same place, whose own fact tells what changed there."""
        own = self.finding
        twins = (each for each in self._home.release.findings if each.public and each.locations[0] == own.locations[0])
        return any(self._other.entry_point(each, self._home) for each in twins if each.value == own.value)

    def has_it_under_another_option(self, rules: Rulebook) -> bool:
        """The option is a second name: its default is the first name's value, or what the first name gave."""
        own = self.finding
        if own.option is None or self._reads(own.option):
            return False
        if (own.inherits and self._reads(own.inherits)) or (is_reference(own) and self._reads(own.value)):
            return True
        if any(each.option == own.inherits and same_value(each, own) for each in self._defaults() if own.inherits):
            return True
        # The options of one merge share its place too, and yet have nothing to do with each other.
        at_its_place = self._home.siblings(own) if own.rule != "merged-defaults" else ()
        fed_by = {each.option for each in at_its_place if each.locations[:1] == own.locations[:1]}
        return any(
            (each.option in fed_by or _without_trial_prefix(each.option, rules) == own.option) and same_value(each, own)
            for each in self._other.siblings(own)
            if each.option and each.kind == "default"
        )

    @property
    def has_it_on_the_class(self) -> bool:
        """The method's class has the same default, or a method of the class does."""
        pairs = (sorted((owner, self.finding.owner)) for owner in self._owners_with_it())
        return any(kind[:1].isupper() and method.startswith(f"{kind}.") for kind, method in pairs)

    @property
    def has_it_on_any_class(self) -> bool:
        return any(owner[:1].isupper() for owner in self._owners_with_it())

    @property
    def has_it_on_the_nested_object(self) -> bool:
        """A nested option is often a field of another public object, which has the same default at the same place."""
        own = self.finding
        _, nested, key = (own.option or "").rpartition(".")
        twins = (each for each in self._home.release.findings if each.locations[0] == own.locations[0])
        kept = (self._other.counterpart(each) for each in twins if each.option == key)
        return bool(nested and own.via) and any(each and same_value(each, own) for each in kept)

    @property
    def has_the_loop_elsewhere(self) -> bool:
        """Another entry point has the same loop."""
        return any(each.kind == "loop" and same_value(each, self.finding) for each in self._other.release.findings)

    @property
    def has_a_loop_with_its_cap(self) -> bool:
        cap = self.finding.option
        return cap is not None and any(
            each.kind == "loop" and each.option == cap for each in self._other.release.findings
        )

    @cached_property
    def _entry(self) -> EntryPoint | None:
        return self._other.entry_point(self.finding, self._home)

    def _reads(self, *options: str) -> bool:
        return not self.finding.is_traced or reads(self._entry, *options)

    def _owners_with_it(self) -> list[str]:
        own = self.finding
        return [each.owner for each in self._defaults() if each.option == own.option and same_value(each, own)]

    def _defaults(self) -> list[Finding]:
        return [each for each in self._other.release.findings if each.public and each.kind == "default"]


def _without_trial_prefix(option: str, rules: Rulebook) -> str:
    prefix, _, rest = option.partition("_")
    return rest if rest and rules.means("trial-prefix", prefix) else option
