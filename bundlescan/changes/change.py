"""One fact's change between two releases, and the evidence that its verdict rests on."""

from collections.abc import Callable

from msgspec import Struct

from bundlescan.changes.absence import Absence
from bundlescan.changes.surface import Surface
from bundlescan.model.code import Precedent as Precedent
from bundlescan.model.facts import Finding

type PrecedentOf = Callable[[Finding, str, str, bool], Precedent]
"""Called with a finding, the two versions, and whether the finding appears in the second or goes away."""


class Change(Struct, frozen=True):
    before: Surface
    after: Surface
    old: Finding | None
    """None is a proven absence, as with `new`."""
    new: Finding | None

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
