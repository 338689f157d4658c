"""What is known while a statement is lowered: its variables, and the way to the code at hand."""

from collections.abc import Callable, Mapping

from msgspec import Struct
from tree_sitter import Node

from bundlescan.frontend.patterns import Patterns
from bundlescan.ir.functions import Act, ActKind, CallSite, Function, Guard
from bundlescan.ir.terms import (
    UNDEFINED,
    UNKNOWN_TERM,
    CallTerm,
    Expression,
    GlobalTerm,
    NewTerm,
    PriorTerm,
    Slot,
    Term,
    VaryingTerm,
    is_constant,
)

type Path = tuple[Term, ...]
"""The keys that lead from a variable to one of its fields."""
type Handler = Callable[[Lowering, Node], Term]
ANY_FIELD: Path = (UNKNOWN_TERM,)


class Variable:
    __slots__ = ("alias", "assignments", "first", "head", "latest", "mutated", "owner", "stride", "term")

    def __init__(self, term: Term, owner: Function) -> None:
        self.term = self.latest = term
        self.first = term if type(term) is Slot else None
        """The slot of its first value, which stands for the variable itself."""
        self.owner = owner
        self.assignments = 0
        self.mutated = False
        self.stride = 0.0
        self.head: Slot | None = None
        """Its slot at the head of the innermost loop."""
        self.alias: tuple[Variable, Path] | None = None
        """What a write to one of its fields really changes."""


class Block(Struct, eq=False):
    parent: Block | None
    names: dict[bytes, Variable] = {}


class Jumps(Struct):
    """A statement that `break` or `continue` can aim at."""

    label: bytes | None
    is_loop: bool
    broken: bool = False
    repeats: list[Guard | None] = []


class Return(Struct):
    guard: Guard | None
    value: Term
    offset: int
    branch: Node | None
    """The `if` around it."""


class Pending(Struct):
    """A function whose body is lowered after the one around it, so that it sees the final values of its variables."""

    function: Function
    node: Node | None
    block: Block
    fields: list[Node] | None
    """Those of the class, where the function is its constructor."""
    known_as: tuple[Block, bytes] | None = None
    """The variable that gets its result, if it is called at once."""
    run_by: Term = None
    """That call, where the module makes it."""


class Lowering:
    def __init__(
        self,
        root: Node,
        text: bytes,
        patterns: Patterns,
        handlers: Mapping[int, Handler],
        effects: Mapping[int, Handler],
    ) -> None:
        """`text` is the statement as it was written. Its tree may hold a repaired one."""
        self.root, self.start, self.source = root, root.start_byte, text
        self.patterns, self.handlers, self._effects = patterns, handlers, effects
        self.slot_count = 0
        self.module = Function("", 0, len(self.source))
        self.functions = [self.module]
        self.writes: dict[str, Term] = {}
        """What the functions that the module runs at once leave in its bindings."""
        self.reassigned: set[str] = set()
        self.setters: set[Term] = set()
        self.named_bindings: set[str] = set()
        self.assigned_bindings: set[str] = set()
        self.journal: list[tuple[Variable, Term, Path]] = []
        """(variable, its earlier term, the field written), so that a branch can be undone."""
        self.finals: list[tuple[Slot, Block, bytes]] = []
        """The slots that get a variable's last value, once its function is lowered."""
        self.reads: dict[Slot, set[Slot | str]] = {}
        self.indexes: dict[Slot, tuple[Term, float]] = {}
        """The list that each loop's index walks, and where it starts."""
        self.label: bytes | None = None
        """The label of the loop that comes next."""
        self.machine: bytes | None = None
        """The parameter of the state machine that is being lowered."""
        self.machine_fields: dict[bytes, Variable] = {}
        """The expressions over that parameter that stand for variables."""
        self.enter(self.module, None)

    def enter(self, function: Function, outer: Block | None) -> None:
        self.function = function
        self.block = self.function_block = Block(outer)
        self.globals: dict[bytes, Variable] = {}
        """The module's bindings that the function assigns."""
        self.mutables: list[tuple[bytes, Variable]] = []
        """The variables of the function that are not constants."""
        self.pending: list[Pending] = []
        self.returns: list[Return] = []
        self.jumps: list[Jumps] = []
        self.guard: Guard | None = None
        self.innermost_if: Node | None = None
        self.constructing = False
        self.ended = False
        """Whether the code just lowered never completes: it returns, throws, breaks or continues."""

    def lower(self, node: Node) -> Term:
        return self.handlers[node.kind_id](self, node)

    def discard(self, node: Node) -> Term:
        """Lowers an expression for its effects alone."""
        self._effects[node.kind_id](self, node)
        return UNDEFINED

    def bytes_of(self, node: Node) -> bytes:
        return self.source[node.start_byte - self.start : node.end_byte - self.start]

    def text_of(self, node: Node) -> str:
        return self.source[node.start_byte - self.start : node.end_byte - self.start].decode("utf-8", "replace")

    def span(self, node: Node) -> tuple[int, int]:
        return node.start_byte - self.start, node.end_byte - self.start

    def rule_for(self, node: Node) -> str | None:
        return self.patterns.marks.rule_for(node, self.root)

    def note(self, kind: ActKind, term: Term, node: Node, name: str = "", variable: Slot | None = None) -> None:
        self.function.acts.append(Act(kind, term, self.guard, node.start_byte - self.start, name, variable))

    def slot(self, term: Term) -> Slot:
        slot = Slot(self.slot_count, term)
        self.slot_count += 1
        return slot

    def invoke(self, call: CallTerm | NewTerm, node: Node, label: str = "") -> Slot:
        """Records a call that no call rule is asked about."""
        slot = self.slot(call)
        self.function.calls.append(CallSite(slot, self.guard, node.end_byte - self.start))
        self.note("call", slot, node, label)
        return slot

    def shared(self, term: Term) -> Term:
        """A term that may be used twice and still be worked out once."""
        return self.slot(term) if isinstance(term, Expression) else term

    def find(self, name: bytes) -> Variable | None:
        block: Block | None = self.block
        while block is not None:
            if name in block.names:
                return block.names[name]
            block = block.parent
        return self.globals.get(name)

    def variable(self, name: bytes) -> Variable:
        found = self.find(name)
        if found is None:
            binding = PriorTerm(name.decode()) if self.function is self.module else GlobalTerm(name.decode())
            self.named_bindings.add(name.decode())
            if self.function is not self.module:
                self.assigned_bindings.add(name.decode())
            found = self.globals[name] = Variable(self.slot(binding), self.function)
        return found

    def final(self, name: bytes) -> Slot:
        """The value that a variable has when its function ends."""
        slot = self.slot(UNKNOWN_TERM)
        self.finals.append((slot, self.block, name))
        return slot

    def declare(self, name: bytes, term: Term, hoisted: bool = False) -> Variable:
        block = self.function_block if hoisted else self.block
        if block.parent is None:
            variable = self.variable(name)
        elif hoisted and (name in block.names or self.guard is not None):
            variable = block.names.setdefault(name, Variable(UNDEFINED, self.function))
        else:
            variable = block.names[name] = Variable(self.slot(term), self.function)
            return variable
        self.assign(variable, self.slot(term))
        return variable

    def assign(self, variable: Variable, term: Term, path: Path = ()) -> None:
        self.journal.append((variable, variable.term, path))
        variable.term = variable.latest = term
        if path:
            variable.mutated = True
            return
        variable.assignments += 1
        first = variable.first
        if first is None:
            variable.first = term if type(term) is Slot else None
        elif variable.owner is not self.function and is_constant(first.term):
            # Nobody knows when a closure runs, so the function around it must not rely on the first value.
            first.term = VaryingTerm(first.term, first)

    def before(self, mark: int) -> dict[Variable, Term]:
        """What the variables that have changed since held when the journal had that length."""
        return {variable: term for variable, term, _ in reversed(self.journal[mark:])}

    def may_skip(self, skipped: Mapping[Variable, Term]) -> None:
        """Notes what some variables hold in place of their terms when the code just lowered is cut short."""
        for variable, term in skipped.items():
            self.may_be(variable.term, term)

    def may_be(self, value: Term, other: Term) -> None:
        if type(value) is Slot and value.index >= self.function.first_slot and value is not other:
            self.function.alternatives.setdefault(value, []).append(other)

    def rewind(self, mark: int) -> None:
        """Takes back the assignments since the journal had that length."""
        while len(self.journal) > mark:
            variable, term, _ = self.journal.pop()
            variable.term = term

    def assigned_globals(self) -> dict[str, Term]:
        assigned = {name: each.term for name, each in self.globals.items() if each.term is not each.first}
        return {name.decode(errors="replace"): term for name, term in assigned.items()}
