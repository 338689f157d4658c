"""What a run found, across releases. Every output format is drawn from a `Report`."""

from typing import Literal

from msgspec import Struct, field

from bundlescan.model.facts import Finding, Gap, Kind, Location, Mention, Passing


class Run(Struct):
    """A stretch of neighbouring versions with one value."""

    first: str
    last: str
    finding: Finding
    """As it stands in the last version."""


class Fact(Struct):
    id: str
    kind: Kind
    owner: str
    option: str | None
    aliases: list[str]
    public: bool
    runs: list[Run]
    topic: str | None = None
    """The watched topic that its option belongs to."""
    subpath: str = "."


class Usage(Struct):
    """A call in the user's own source."""

    file: str
    line: int
    relies: bool
    """False when the call is out of the change's or hazard's reach, for example because it sets the option."""
    note: str = ""


class Drift(Struct):
    """One fact's change between neighbouring scanned versions."""

    fact: str
    from_version: str
    to_version: str
    old: Finding | None
    new: Finding | None
    fails: bool
    reason: str
    """Why it fails or does not, in a few words."""
    cause: str = ""
    """Equal for the drifts that one change in shared code brought about."""
    introduced_in: str | None = None
    """The release that made the change, where releases between the two were probed for it."""
    changelog: str | None = None
    accepted: bool = False
    usages: list[Usage] = field(default_factory=list)
    cleared: bool = False
    """It would fail, but provably cannot reach the project. `reason` says why."""
    waived: bool = False
    """It would fail, but `fail_on` leaves its kind out."""


class Hazard(Struct):
    rule: str
    facts: list[str]
    first: str
    last: str
    message: str
    advice: str
    severity: int
    """Higher is worse."""
    advisory: bool = False
    fails: bool = False
    evidence: list[Location] = field(default_factory=list)
    usages: list[Usage] = field(default_factory=list)


class Excerpt(Struct):
    """Source lines around a location, cut to a readable width."""

    version: str
    location: Location
    first_line: int
    lines: list[str]


class PackageReport(Struct):
    name: str
    versions: list[str]
    """In the order compared, those with gaps included."""
    facts: list[Fact] = field(default_factory=list)
    drift: list[Drift] = field(default_factory=list)
    hazards: list[Hazard] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    not_scanned: str | None = None
    """Why there was nothing to scan. It does not change the exit code."""
    failures: list[str] = field(default_factory=list)
    """Proven failures that are no fact's drift, such as a changed hash at an unchanged version."""
    via: list[str] = field(default_factory=list)
    """For a transitive package, the direct dependencies that bring it."""
    notes: list[str] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    """From the last version, as are `passings`."""
    passings: list[Passing] = field(default_factory=list)
    excerpts: list[Excerpt] = field(default_factory=list)
    """Filled only for the outputs that show source."""
    locked_at: Location | None = None
    """In a check or an audit, the lockfile that pins it. A failure with no known call is annotated there."""

    @property
    def fails(self) -> bool:
        return bool(self.failures) or any(d.fails for d in self.drift) or any(h.fails for h in self.hazards)


class Report(Struct):
    command: Literal["scan", "diff", "check", "audit", "explain"]
    packages: list[PackageReport]
    added: list[str] = field(default_factory=list)
    """`name@version` of the packages that a lockfile gained; `removed` is the reverse."""
    removed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Packages left out by the config."""
    notes: list[str] = field(default_factory=list)
    """What the reader must know about the run, such as a stale acceptance."""

    @property
    def exit_code(self) -> int:
        if any(package.fails for package in self.packages):
            return 1
        return 3 if any(package.gaps for package in self.packages) else 0
