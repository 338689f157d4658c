"""How the code of two releases differs. It is evidence: `policy/` decides what it means."""

from collections.abc import Mapping
from typing import Literal

from bundlescan.model.facts import Location, Record

type EditKind = Literal[
    "constant", "request", "option", "default-code", "loop", "check", "logic", "module", "file", "bundle", "other"
]
type Motion = Literal["replaced", "added", "removed", "redirected"]
"""`redirected`: it names another of the package's functions, or a value of the package's overrules an option."""
type Shift = Literal[
    "condition",  # Code that both releases have runs in other cases.
    "result",  # Something that it did or gave is gone, or is another.
    "step",  # It does something more, which no new option turns on.
]
type PrecedentKind = Literal[
    "other-value",  # It has another value written into the code.
    "told-apart",  # It has a branch that tells `undefined` from the default.
    "no-limit",  # The default is a limit, and it has none.
    "same",  # It provably does what the default does.
    "gates-new-code",  # The default only chooses among code that it does not have.
    "new-function",  # It does not have the function that holds the fact.
    "still-there",  # It has the very code that gives the fact.
    "unknown",
]
MOST_LINES = 20


class Line(Record, frozen=True):
    """A changed line, cut to the part around the change."""

    location: Location
    text: str


class Difference(Record, frozen=True):
    """One thing that a function does differently."""

    kind: EditKind
    name: str
    """The option, key or constant that it is about. It may be empty."""
    motion: Motion
    old_value: str | None = None
    """As JavaScript, where it is a literal."""
    new_value: str | None = None
    is_certain: bool = False
    """It takes effect for a caller who sets no option that is new, in code that is otherwise the same."""
    is_text: bool = False
    """It is the wording of an error, a warning or a description."""
    old_lines: tuple[Line, ...] = ()
    new_lines: tuple[Line, ...] = ()
    row: str = ""
    """In a table, the keys that lead to it."""
    shift: Shift | None = None
    """For the kind `other`: how old callers may notice the part of the change that no other difference tells."""
    weight: int = 0
    """From 1 up with a `shift`: the higher, the more likely that they do."""
    names: tuple[str, ...] = ()
    """The keys and calls of the shift, the most telling first, or all the exports that are gone."""


class ChangedFunction(Record, frozen=True):
    """A reachable function or constant that is not the same in both releases."""

    name: str
    reaches: tuple[str, ...]
    """The exports that lead to it. `*` stands for code that runs when the package is loaded."""
    differences: tuple[Difference, ...]
    """One of the kind `other` holds all the changed lines."""


class Precedent(Record, frozen=True):
    """What the release that lacks a fact does at the fact's place. Its code tells, and not its facts."""

    kind: PrecedentKind = "unknown"
    value: str | None = None
    """The other value, as JavaScript. With the kind `unknown`, the default's own, where that stands somewhere else."""
    in_request: bool = False
    """The option's value goes into a model or HTTP call."""
    has_idle_code: bool = False
    """The default keeps some code from running that only its own release has, and no code that both have."""


class OneSidedDefault(Record, frozen=True):
    appears: bool
    option: str | None
    location: Location
    precedent: Precedent


class CodeChanges(Record, frozen=True):
    """From one release to the next."""

    functions: tuple[ChangedFunction, ...] = ()
    defaults: tuple[OneSidedDefault, ...] = ()
    has_code: bool = False
    """False where neither release has an entry point with code, so that nothing was compared."""
    is_rebuilt: bool = False
    """Another compiler or target seems to have made the new release."""
    is_only_rebuilt: bool = False
    """Another compiler made the new release, which keeps the old one's keys and texts and has no edit of any kind."""


type Steps = Mapping[tuple[str, str], CodeChanges]
"""By the two versions, in the order of the range."""
