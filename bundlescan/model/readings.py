"""How one function was read, as `bundlescan debug` shows it."""

from bundlescan.model.facts import Location, Record


class SiteOutcome(Record, frozen=True):
    """What became of one place that may hold a default."""

    location: Location
    rule: str
    option: str
    """Empty where none was found."""
    text: str
    """The fact, or why there is none."""
    is_fact: bool = False


class FunctionReading(Record, frozen=True):
    name: str
    is_public: bool
    location: Location
    parameters: tuple[str, ...]
    lowered: tuple[str, ...]
    """Its IR, line by line."""
    outcomes: tuple[SiteOutcome, ...]
