"""One fact's change between two releases, and the evidence that its verdict rests on."""

from msgspec import Struct

from bundlescan.changes.absence import Absence
from bundlescan.changes.rows import changed_rows, switches_in
from bundlescan.changes.surface import ReleaseIndex, may_take, reads
from bundlescan.changes.values import is_off
from bundlescan.model.code import CodeChanges, Precedent
from bundlescan.model.facts import Finding
from bundlescan.model.report import RowChange
from bundlescan.rulebook import Rulebook


class FactChange(Struct, frozen=True):
    before: ReleaseIndex
    after: ReleaseIndex
    old: Finding | None
    """None is a proven absence, as with `new`."""
    new: Finding | None
    code: CodeChanges
    """How the code of the two differs. It is empty unless they are neighbours."""

    @property
    def finding(self) -> Finding:
        """The newer side that has the fact."""
        finding = self.new or self.old
        assert finding
        return finding

    @property
    def absence(self) -> Absence | None:
        """Set when only one side has the fact."""
        if self.old and self.new:
            return None
        home, other = (self.after, self.before) if self.new else (self.before, self.after)
        return Absence(self.finding, home, other)

    @property
    def precedent(self) -> Precedent:
        """What the code of the release that lacks the fact does at its place."""
        wanted = self.old is None, self.finding.option, self.finding.locations[0]
        found = (each for each in self.code.defaults if (each.appears, each.option, each.location) == wanted)
        return Precedent() if self.old and self.new else next((each.precedent for each in found), Precedent())

    @property
    def rows(self) -> list[RowChange]:
        return changed_rows(self.old, self.new)

    def needs_a_new_option(self, row: RowChange, rules: Rulebook) -> bool:
        """Whether the row applies only to a caller who sets a switch that came with the new release."""
        was, now = self.before.entry_point(self.finding, self.after), self.after.entry_point(self.finding, self.after)
        preset = {each.option for each in self.after.siblings(self.finding) if not is_off(each.value, None, rules)}
        asked = switches_in(row.condition)
        # A row of one switch that does not apply when all is left out tests what the caller gave, before any default.
        asked -= preset if len(asked) > 1 or self.finding.computed or self.finding.value == row.new else set()
        return bool(was) and any(reads(now, option) and not may_take(was, option) for option in asked)

    @property
    def is_reached(self) -> bool:
        """Whether an export leads to the line that changed, even if no route for the option was found."""
        places = {(place.file, place.line) for place in self.finding.sources}
        differences = (each for function in self.code.functions for each in function.differences)
        return any(
            (line.location.file, line.location.line) in places for each in differences for line in each.new_lines
        )
