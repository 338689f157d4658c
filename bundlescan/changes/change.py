"""One fact's change between two releases, and the evidence that its verdict rests on."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from bundlescan.changes.absence import Absence
from bundlescan.changes.surface import Surface
from bundlescan.model.facts import Finding


class Precedent(Struct, frozen=True):
    """What the release that lacks a fact does at the fact's place. Its code tells, and not its facts."""

    kind: Literal[
        "other-value",  # It has another value written into the code.
        "told-apart",  # It has a branch that tells `undefined` from the default.
        "no-limit",  # The default is a limit, and it has none.
        "same",  # It provably does what the default does.
        "gates-new-code",  # The default only chooses among code that it does not have.
        "new-function",  # It does not have the function that holds the fact.
        "still-there",  # It has the very code that gives the fact.
        "unknown",
    ] = "unknown"
    value: str | None = None
    """The other value, as JavaScript."""
    in_request: bool = False
    """The option's value goes into a model or HTTP call."""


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
