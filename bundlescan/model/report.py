"""What a run found, across releases. Every output format is drawn from a `Report`."""

from typing import Literal

from msgspec import Struct, field

from bundlescan.model.code import EditKind as EditKind
from bundlescan.model.facts import Finding, Gap, Kind, Location, Mention, Passing
from bundlescan.model.verdict import Judged
from bundlescan.model.verdict import Level as Level
from bundlescan.model.verdict import NextStep as NextStep
from bundlescan.model.verdict import Usage as Usage
from bundlescan.model.verdict import Verdict as Verdict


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


class RowChange(Struct, frozen=True):
    """One row of a default that depends on a model or on another option."""

    condition: str
    """As JavaScript, or `otherwise`."""
    old: str | None
    """None where that side has no such row and what applies there is not known, as with `new`."""
    new: str | None
    test: tuple[str, str, str] | None = None
    """The condition as in `Row.tests`, where it is that simple."""


class Drift(Judged):
    """One fact's change between neighbouring scanned versions."""

    fact: str
    from_version: str
    to_version: str
    old: Finding | None
    new: Finding | None
    cause: str = ""
    """Equal for the drifts that one change in shared code brought about."""
    introduced_in: str | None = None
    """The release that made the change, where releases between the two were probed for it."""
    changelog: str | None = None
    rows: list[RowChange] = field(default_factory=list)
    """For a default that is a table, the rows that differ."""

    @property
    def finding(self) -> Finding:
        """The newer side that has the fact."""
        finding = self.new or self.old
        assert finding
        return finding


class Passage(Struct, frozen=True):
    """One side of an edit."""

    file: str
    line: int
    text: str
    """Only the changed lines: at most 20, each cut to 200 characters around the change."""
    column: int = 0
    """Bytes into the first line, to find the place in minified code."""


class Edit(Judged):
    """A change in reachable code that no fact explains."""

    from_version: str
    to_version: str
    kind: EditKind
    function: str
    """The function or constant that holds the change."""
    old: Passage | None
    new: Passage | None
    reaches: list[str] = field(default_factory=list)
    """The entry points that lead to it."""
    introduced_in: str | None = None
    changelog: str | None = None
    option: str | None = None
    """The option whose handling or default function changed."""


class Hazard(Judged):
    rule: str
    facts: list[str]
    first: str
    last: str
    message: str
    advice: str
    severity: int
    """Higher is worse."""
    advisory: bool = False
    evidence: list[Location] = field(default_factory=list)


class ExcusedGap(Struct, frozen=True):
    """A gap that is only a note, because production code cannot load what is missing or the project accepted it."""

    gap: Gap
    verdict: Verdict


class Excerpt(Struct):
    """Source lines around a location, cut to a readable width."""

    version: str
    location: Location
    first_line: int
    lines: list[str]
    length: int = 1
    """How many lines the expression at `location` takes."""


class Upgrade(Struct, frozen=True):
    """How far a project can move one dependency."""

    locked: str
    safe: str
    """The newest release to which nothing fails. It may be the locked one."""
    latest: str
    blocked_at: str | None = None
    """The release after `safe`, when a change in it fails. The package's report compares `locked` with it."""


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
    edits: list[Edit] = field(default_factory=list)
    """Most serious first."""
    changed_functions: int | None = None
    """How many reachable functions differ. None when no code was compared, as for a single version."""
    excused_gaps: list[ExcusedGap] = field(default_factory=list)
    """They are not in `gaps`, and do not change the exit code."""
    unjudged: list[Usage] = field(default_factory=list)
    """In an audit, the agent calls about which it can say nothing. Each note says why."""
    unread_tool: bool = False
    """Only tests and tools load it, and it was not compared."""
    upgrade: Upgrade | None = None
    """Set by `outdated`."""

    @property
    def judged(self) -> list[Drift | Edit | Hazard]:
        return [*self.drift, *self.edits, *self.hazards]

    @property
    def fails(self) -> bool:
        return bool(self.failures) or any(each.fails for each in self.judged)


class Report(Struct):
    command: Literal["scan", "diff", "check", "audit", "explain", "outdated"]
    packages: list[PackageReport]
    added: list[str] = field(default_factory=list)
    """`name@version` of the packages that a lockfile gained; `removed` is the reverse."""
    removed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Packages left out by the config."""
    notes: list[str] = field(default_factory=list)
    """What the reader must know about the run, such as a stale acceptance."""
    project: str | None = None
    """The name in the project's package.json, or else that of its folder."""
    accept_options: list[str] = field(default_factory=list)
    """What `bundlescan accept` must be told in order to repeat this run, such as `--base main`."""

    @property
    def is_of_project(self) -> bool:
        """It concerns the user's own lockfiles and source."""
        return self.command in ("check", "audit", "outdated")

    @property
    def exit_code(self) -> int:
        if self.command != "outdated" and any(package.fails for package in self.packages):
            return 1
        return 3 if any(package.gaps for package in self.packages) else 0
