"""A lowered function: what it gives, and the calls, choices, exits and loops on the way.

Every offset counts bytes from the start of the top-level statement.
"""

from collections.abc import Iterator
from typing import Final, Literal

from msgspec import Struct

from bundlescan.ir.terms import UNDEFINED, Counted, DeleteTerm, Entry, GlobalTerm, Slot, Term, WithTerm, held

THROW: Final = -2
RETURN: Final = -1
"""With THROW, the `depth` of an exit that leaves every loop."""


class Guard(Struct, eq=False):
    """One test that holds on the way to a point. A point that is always reached has None."""

    test: Term
    earlier: Guard | None
    written: bool
    """It encloses the point, rather than following from an earlier exit."""
    start: int
    end: int


def guards(guard: Guard | None) -> Iterator[Guard]:
    """All the tests on the way, innermost first."""
    while guard is not None:
        yield guard
        guard = guard.earlier


class Candidate(Struct):
    """A choice, or an object that merges others, which a pattern rule says may supply a default."""

    term: Term
    guard: Guard | None
    offset: int
    rule: str


class CallSite(Struct):
    slot: Slot
    """Holds a CallTerm, a NewTerm or a SuperTerm."""
    guard: Guard | None
    end: int
    role: str = ""
    """As the call rules give it."""


class Definition(Struct):
    """A function that is written inside another."""

    slot: Slot
    guard: Guard | None


class Exit(Struct):
    guard: Guard | None
    offset: int
    depth: int
    """Of the outermost loop that it leaves."""


class Step(Struct):
    """A count going up by one."""

    counted: Counted
    pushed_to: Term
    """The list, where the count is its length. Else None."""
    guard: Guard | None
    offset: int


class Refill(Struct):
    """A new list for a variable that outlives a pass of a loop."""

    old: Slot
    new: Term
    guard: Guard | None
    offset: int
    rule: str


class LoopSite(Struct, eq=False):
    start: int
    end: int
    depth: int
    guard: Guard | None
    """What holds where the loop is entered."""
    repeats: tuple[Guard | None, ...]
    """What holds on each way round."""
    test: Guard | None
    again: Term
    """The test as a pass leaves it."""
    rule: str
    counts_evenly: bool = True
    """Each of its counters takes one step in every pass."""


type ActKind = Literal["call", "test", "assign", "write", "return", "throw"]


class Act(Struct, gc=False):
    """One thing that a function does. The other lists of a function hold only what an analysis needs."""

    kind: ActKind
    term: Term
    """For an assignment, and for a write to a field, the variable as it leaves it."""
    guard: Guard | None
    offset: int
    name: str = ""
    """The variable as it is spelled, or the name of a call as call rules see it."""
    variable: Slot | None = None
    """For an assignment, the slot of the variable's first value."""


def written_field(write: Act) -> Entry:
    """The last key of a write's path, and the value."""
    term = held(write.term)
    while type(term) is WithTerm and type(term.value) in (WithTerm, DeleteTerm):
        term = term.value
    if type(term) is DeleteTerm:
        return Entry(term.key, UNDEFINED)
    return Entry(term.key, term.value) if type(term) is WithTerm else Entry(UNDEFINED, term)


class Function(Struct, eq=False):
    name: str
    offset: int
    end: int = 0
    """A constructor spans its whole class."""
    first_slot: int = 0
    """Slots with a lower index belong to the functions around it."""
    parameters: list[str] = []
    result: Term = UNDEFINED
    last_return: Term = UNDEFINED
    mutated: dict[int, Term] = {}
    """The final value of each parameter, or RECEIVER, whose fields it writes."""
    keys: set[str] = set()
    """The property names that it reads."""
    candidates: list[Candidate] = []
    calls: list[CallSite] = []
    calls_back: list[Slot] = []
    """The calls of its own parameters."""
    closures: list[Definition] = []
    exits: list[Exit] = []
    steps: list[Step] = []
    refills: list[Refill] = []
    loops: list[LoopSite] = []
    acts: list[Act] = []
    """In the order in which they run."""
    given_away: list[Term] = []
    """What it yields, and the setters written in it. No act holds them."""
    awaited: list[Term] = []
    """Other terms do not tell a promise from its value."""
    alternatives: dict[Slot, list[Term]] = {}
    """What a variable or the result may be instead when some code is cut short, as a `try` block is that throws.

    Other terms take all code to run to its end.
    """
    uses_this: bool = False
    makes_subclass: bool = False
    assigned: dict[str, Term] = {}
    """The value that it leaves in each of the module's bindings that it assigns or writes to."""

    def assigns_outside(self, act: Act) -> bool:
        """Whether one of its acts assigns a variable of the module, or of a function around it."""
        variable = act.variable if act.kind == "assign" else None
        return variable is not None and (type(variable.term) is GlobalTerm or variable.index < self.first_slot)


class Body(Struct, eq=False):
    """A lowered top-level statement."""

    functions: list[Function]
    """The first is the statement itself."""
    writes: dict[str, Term]
    """The value it leaves in each module binding. `module.exports` is the binding `exports`."""
    reassigned: set[str]
    """The fields of `this` that a function other than a constructor writes."""
    reads: set[str]
    """The module's bindings, and the globals, that it names."""
    assigns: set[str]
    """Those of them that its functions assign or write to."""
