"""Variables and branches while a statement is lowered."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct
from tree_sitter import Node

from bundlescan.frontend.patterns import Patterns
from bundlescan.frontend.screening import may_be_default
from bundlescan.ir.terms import UNDEFINED, UNKNOWN, Function, Guard, Term, negate, new_function

Path = tuple[Term, ...]
Lowerer = Callable[[Any], Any]
"""Lowers an arm of a branch: a node, or whatever else stands for some code."""


class Variable:
    __slots__ = ("alias", "assignments", "first", "head", "latest", "mutated", "owner", "stride", "term")

    def __init__(self, term: Term, owner: Function) -> None:
        self.term = self.first = self.latest = term
        self.owner = owner
        self.assignments = 0
        self.mutated = False
        self.stride = 0.0
        self.head: int | None = None
        """Its slot at the head of the innermost loop."""
        self.alias: tuple[Variable, Path] | None = None
        """What a write to one of its fields really changes."""


class Block(Struct, eq=False):
    parent: Block | None
    names: dict[bytes, Variable] = {}


class Arm(Struct):
    """What one side of a branch did."""

    result: Any
    ends: bool
    guard: Guard
    values: dict[Variable, Term] = {}
    paths: dict[tuple[Variable, Path], None] = {}


class Scope:
    def __init__(self, root: Node, patterns: Patterns) -> None:
        self.patterns = patterns
        self.root, self.marks = root, patterns.marks
        self.start = root.start_byte
        self.source = root.text or b""
        self.slots: list[Term] = []
        self.function = self.module = new_function("", 0, 0)
        self.functions = [self.function]
        self.globals: dict[bytes, Variable] = {}
        """The module's bindings that the function being lowered assigns."""
        self.block = self.function_block = Block(None)
        self.reassigned: set[str] = set()
        self.constructing = False
        self.guard: Guard = None
        self.ended = False
        """Whether the code just lowered never completes: it returns, throws, breaks or continues."""
        self.journal: list[tuple[Variable, Term, Path]] = []
        """(variable, its earlier term, the field written), so that a branch can be undone."""
        self.finals: list[tuple[int, Block, bytes]] = []
        """The slots that get a variable's last value, once its function is lowered."""
        self.reads: dict[int, set[object]] = {}
        self.indexes: dict[int, tuple[Term, float]] = {}
        """The list that each loop's index walks, and where it starts."""
        self.state_fields: dict[bytes, Variable] = {}
        """Inside a state machine, the expressions over its state that stand for variables."""

    def slot(self, term: Term) -> int:
        self.slots.append(term)
        return len(self.slots) - 1

    def shared(self, term: Term) -> Term:
        """A term that may be used twice and still be worked out once."""
        return self.slot(term) if type(term) is tuple else term

    def opened(self, term: Term) -> Term:
        while type(term) is int:
            term = self.slots[term]
        return term

    def bytes_of(self, node: Node) -> bytes:
        return self.source[node.start_byte - self.start : node.end_byte - self.start]

    def text_of(self, node: Node) -> str:
        return self.source[node.start_byte - self.start : node.end_byte - self.start].decode("utf-8", "replace")

    def span(self, node: Node) -> tuple[int, int]:
        return node.start_byte - self.start, node.end_byte - self.start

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
            source = "prior" if self.function is self.module else "global"
            found = self.globals[name] = Variable(self.slot((source, name.decode())), self.function)
        return found

    def final(self, name: bytes) -> int:
        self.finals.append((self.slot(UNKNOWN), self.block, name))
        return self.finals[-1][0]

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
        if variable.first is UNDEFINED:
            variable.first = term if type(term) is int else UNDEFINED
        elif variable.owner is not self.function and type(self.slots[variable.first]) not in (tuple, int):
            # Nobody knows when a closure runs, so the function around it must not rely on the first value.
            self.slots[variable.first] = ("varying", self.slots[variable.first], variable.first)

    def rewind(self, mark: int) -> None:
        while len(self.journal) > mark:
            variable, term, _ = self.journal.pop()
            variable.term = term

    def arm(self, test: Term, where: Node, lower: Lowerer, node: Any) -> Arm:
        """Lowers code that runs only when `test` holds, and takes its assignments back."""
        guard, mark = self.guard, len(self.journal)
        self.guard = (test, guard, True, where.start_byte - self.start, where.end_byte - self.start)
        result = None if node is None else lower(node)
        arm = Arm(result, self.ended, self.guard)
        if len(self.journal) > mark:
            for variable, _, path in self.journal[mark:]:
                arm.values[variable] = variable.term
                arm.paths[variable, path] = None
            self.rewind(mark)
        self.guard, self.ended = guard, False
        return arm

    def join(self, test: Term, then: Arm, otherwise: Arm, node: Node) -> None:
        """Continues after two arms. Whatever they assign differently may be a default."""
        if then.ends or otherwise.ends:
            going = otherwise if then.ends else then
            for variable, path in going.paths:
                self.journal.append((variable, variable.term, path))
                variable.term = going.values[variable]
            self.guard = _implied(going.guard, self.guard)
            self.ended = going.ends
            return
        merged: dict[Variable, Term] = {}
        for variable, path in then.paths | otherwise.paths:
            one, other = then.values.get(variable, variable.term), otherwise.values.get(variable, variable.term)
            if variable not in merged:
                merged[variable] = self.slot(("choice", test, one, other))
            if not path:
                self.site(merged[variable], node)
            elif all(type(key) is str for key in path):
                for key in path:
                    one, other = ("member", one, key), ("member", other, key)
                self.site(("choice", test, one, other), node)
            self.journal.append((variable, variable.term, path))
        for variable, term in merged.items():
            variable.term = variable.latest = term

    def branch(self, test: Term, where: Node, lower: Lowerer, then: Any, other: Any, node: Node) -> Any:
        one = self.arm(test, where, lower, then)
        if other is None and not (one.paths or one.ends):
            return one.result, None
        two = self.arm(negate(test), where, lower, other)
        if one.paths or two.paths or one.ends or two.ends:
            self.join(test, one, two, node)
        return one.result, two.result

    def rule_for(self, node: Node) -> str | None:
        return self.marks.rule_for(node, self.root)

    def site(self, term: Term, node: Node) -> Term:
        """Records a term as a possible default, if a rule marked its node."""
        if not may_be_default(term, self.slots, self.reads) or (rule := self.rule_for(node)) is None:
            return term
        term = self.shared(term)
        self.function.sites.append((term, self.guard, node.start_byte - self.start, rule))
        return term


def _implied(guard: Guard, outer: Guard) -> Guard:
    """The guard of the arm that goes on, as it holds for the code after the branch."""
    if guard is outer or guard is None:
        return outer
    return guard[0], _implied(guard[1], outer), False, guard[3], guard[4]
