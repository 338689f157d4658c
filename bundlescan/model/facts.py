"""What one release does when the caller says nothing."""

from typing import Literal

from msgspec import Struct

Kind = Literal["default", "loop", "history"]
LOGIC = " | "
"""In the `meaning` of a loop, what follows it differs only where the loop does."""
CallCount = int | Literal["unlimited", "unknown"]
type Export = tuple[str, str]
"""A subpath and a name that it exports, or `*` for all."""
type Focus = frozenset[Export] | None
"""Some exports of a package. None stands for all."""


class Record(Struct, frozen=True, omit_defaults=True, array_like=True, gc=False):
    """Immutable, hashable and serialisable."""


class Location(Record, frozen=True):
    file: str
    line: int
    """Counted from 1."""
    column: int = 0
    """Bytes into the line, to find the place in minified code."""


class Gap(Record, frozen=True):
    """Something that had to be fetched, verified or read and was not."""

    version: str | None
    file: str | None
    reason: str


class MaxCalls(Record, frozen=True):
    """The most model calls when the model never stops asking for tools, by how the cap is set."""

    default: CallCount
    zero: CallCount
    null: CallCount


class Loop(Record, frozen=True):
    max_calls: MaxCalls
    exact_count: bool = False
    """The cap is tested with `===`, so a count that is stepped over never stops the loop."""
    tools_run_on_last_step: bool = False
    """The cap is tested after the tools ran, so the model never sees the last results."""
    calls_at_one: CallCount = "unknown"
    """The most model calls with the cap at 1."""


UNKNOWN_LOOP = Loop(MaxCalls("unknown", "unknown", "unknown"))


class Variant(Record, frozen=True):
    """The value that another build of the same release gives."""

    value: str
    location: Location


OTHERWISE = "otherwise"


class Row(Record, frozen=True):
    """One line of a default that depends on a model or on another option. The first row that applies counts."""

    condition: str
    """As JavaScript, or OTHERWISE."""
    value: str
    tests: tuple[tuple[str, str, str], ...] = ()
    """The condition as (subject, operator, text), any one of which selects the row. Empty where it is not that simple.

    The operator is `===`, `startsWith`, `endsWith`, `includes`, or `matches` for a regular expression.
    """


type Rival = tuple[tuple[str, ...], str]
"""A `via` and a `value`, as in a Finding."""


class Finding(Record, frozen=True):
    """One fact in one release."""

    kind: Kind
    owner: str
    option: str | None
    value: str
    locations: tuple[Location, ...]
    """Where the value is decided, one for each build. Findings that share the first have one cause."""
    aliases: tuple[str, ...] = ()
    """The owner's other names."""
    subpath: str = "."
    """The first export subpath that offers the owner."""
    public: bool = True
    computed: bool = False
    position: int | None = None
    """Set for a positional parameter. Callers never type its name, so it matches across releases by position."""
    spellings: tuple[str, ...] = ()
    """The same value under the other public names of the function it calls."""
    meaning: str | None = None
    """Compared in place of `value` when set: what a computed default can give, or what a predicate depends on."""
    needs: tuple[str, ...] = ()
    """Options that the caller must set before this default applies."""
    defined_at: Location | None = None
    """The constant that the fallback names."""
    inherits: str | None = None
    """Another option whose value it takes, when that one is set."""
    borrowed_from: str | None = None
    """The dependency that holds part of a computed value."""
    via: tuple[str, ...] = ()
    """How the value was resolved: the functions the option passes through, outermost first."""
    rule: str = ""
    loop: Loop | None = None
    variants: tuple[Variant, ...] = ()
    replaces_falsy: bool = False
    """It also applies when the caller passes `0`, `false` or `""`, as with `||`."""
    rows: tuple[Row, ...] = ()
    """Set where the value depends on a model or on another option."""
    is_traced: bool = True
    """False where `owner` is the type that declares the option, because no way to it from a function was found."""
    rivals: tuple[Rival, ...] = ()
    """The other defaults that the same option gets, in other functions that it is passed to."""

    @property
    def sources(self) -> list[Location]:
        """The places to read in order to understand it."""
        return [*dict.fromkeys(filter(None, (*self.locations[:1], self.defined_at)))]


class EntryPoint(Record, frozen=True):
    """A function, class or settings object that callers can reach."""

    owner: str
    aliases: tuple[str, ...] = ()
    subpath: str = "."
    options: str = ""
    """The keys it reads, sorted and separated by spaces. A dotted option counts by each of its keys."""
    handoffs: tuple[tuple[str, str], ...] = ()
    """(option, dependency) for each option that it passes to a dependency. `*` stands for all its options."""
    parameters: int = 0
    """How many it declares."""


class Mention(Record, frozen=True):
    """What the package's own types, README or shipped docs say about an option."""

    option: str
    text: str
    location: Location
    owner: str | None = None
    """The declaration or heading it stands under, when there is one."""
    stated: str | None = None
    """The default that the text states, as canonical JavaScript where it is a literal."""


class Passing(Record, frozen=True):
    """A place where the package itself sets a watched option in a call."""

    callee: str
    option: str
    value: str
    location: Location


class ReleaseFacts(Record, frozen=True):
    name: str
    version: str
    has_javascript: bool = True
    findings: tuple[Finding, ...] = ()
    entry_points: tuple[EntryPoint, ...] = ()
    gaps: tuple[Gap, ...] = ()
    dependencies: tuple[tuple[str, str], ...] = ()
    """(name, range) of its dependencies and peer dependencies."""
    reexports: tuple[tuple[str, str], ...] = ()
    """(name, dependency) for each export that comes from a dependency. `*` stands for `export *`."""
    passings: tuple[Passing, ...] = ()
    mentions: tuple[Mention, ...] = ()
    changelog: str | None = None
    """This release's own entry in the changelog that it ships."""
    cut_short: bool = False
    """It is so large that options were followed through one call only."""
    notes: tuple[str, ...] = ()
    """On what was not read, though it may never run."""
    focus: tuple[Export, ...] | None = None
    """The exports that were analysed, where that was not all."""
