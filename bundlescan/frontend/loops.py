"""Lowers loops. A compiled `for...of` becomes what the original would."""

from collections.abc import Callable
from typing import NamedTuple

from tree_sitter import Node

from bundlescan.frontend.grammar import Field, field, unwrapped
from bundlescan.frontend.scope import Block, Variable
from bundlescan.frontend.statements import Jumps, Statements
from bundlescan.ir.terms import UNKNOWN, Guard, Term, is_a, negate


class Condition(NamedTuple):
    node: Node
    holds: bool = True
    """What it must come to."""


class Carried(NamedTuple):
    """A variable that a loop may assign."""

    variable: Variable
    head: int
    outer_head: int | None
    outer_stride: float
    assignments: int


class Loops(Statements):
    def on_for_in_statement(self, node: Node) -> Term:
        outer, keyword, left = self.block, field(node, Field.kind), field(node, Field.left)
        self.block = Block(outer)
        item = ("key" if field(node, Field.operator).type == "in" else "each", self.lower(field(node, Field.right)))
        if keyword is None:
            self.store(left, item)
        else:
            self.bind(left, item, lambda name, value: self.define(name, value, keyword.type))
        self._loop(node)
        self.block = outer

    def on_for_statement(self, node: Node) -> Term:
        outer, initializer, condition = self.block, field(node, Field.initializer), field(node, Field.condition)
        self.block = Block(outer)
        if initializer is not None:
            self.discard(initializer)
        self._loop(node, None if condition.type == "empty_statement" else Condition(condition))
        self.block = outer

    def on_while_statement(self, node: Node) -> Term:
        self._loop(node, Condition(unwrapped(field(node, Field.condition))))

    def on_do_statement(self, node: Node) -> Term:
        self._loop(node, None, Condition(unwrapped(field(node, Field.condition))))

    def _loop(self, node: Node, head: Condition | None = None, tail: Condition | None = None) -> None:
        body, moved = field(node, Field.body), head and _moved_body(head.node)
        if head and moved:
            head = Condition(field(head.node, Field.left))

        def one_pass() -> None:
            if moved:
                stops = negate(self.test(moved))
                self.branch(stops, moved, lambda _: self.break_out(moved, len(self.jumps) - 1), moved, None, moved)
            self.lower(body)

        self.repeat(self.span(node), self.rule_for(node), one_pass, head, tail, field(node, Field.increment))

    def repeat(
        self,
        span: tuple[int, int],
        rule: str | None,
        body: Callable[[], object],
        head: Condition | None,
        tail: Condition | None,
        increment: Node | None = None,
    ) -> None:
        """Lowers one pass. The loop is recorded if a rule marked it."""
        guard, carried = self.guard, self._carry(self.source[span[0] : span[1]])
        jumps = Jumps(self.label, is_loop=True)
        self.label = None
        self.jumps.append(jumps)
        test = self.guard = self._guarded(head, guard)
        if head and test and self._walks(test[0], carried):
            rule = None
        body()
        if not self.ended:
            jumps.repeats.append(self.guard)
        self.guard, self.ended = test, False
        if increment is not None:
            self.discard(increment)
        again: Term = True
        if tail:
            test = self._guarded(tail, guard)
            again = test and test[0]
        elif head and increment is None and b"(" not in self.bytes_of(head.node):
            again = self.arm(True, head.node, self.holds, head).result  # a flag, as the pass leaves it
        self.jumps.pop()
        self.guard = guard
        for each in carried:
            self._close(each, span[0])
        if rule:
            own_test = None if test is guard else test
            self.function.loops.append((*span, len(self.jumps), guard, tuple(jumps.repeats), own_test, again, rule))

    def holds(self, condition: Condition) -> Term:
        test = self.test(condition.node)
        return test if condition.holds else negate(test)

    def _guarded(self, condition: Condition | None, guard: Guard) -> Guard:
        return guard if condition is None else (self.holds(condition), guard, True, *self.span(condition.node))

    def _walks(self, test: Term, carried: list[Carried]) -> bool:
        """Makes the item of a loop over a list or an iterator "each" of it. True for an iterator."""
        test = self.opened(test)
        while is_a(test, "not"):
            test = self.opened(test[1])
        if is_a(test, "binary") and test[1] == "<" and type(test[2]) is int:
            start, length = self.opened(test[2]), self.opened(test[3][2] if is_a(test[3], "field") else test[3])
            if is_a(length, "choice") and type(self.opened(length[2])) is float:
                length = self.opened(length[3])  # lodash's `if (isCallback) length = 1`
            if is_a(length, "member") and length[2] == "length" and type(start) is float and start >= 0:
                self.indexes[test[2]] = self.opened(length[1]), start
        if not is_a(test, "member") or test[2] != "done" or not is_a(step := self.opened(test[1]), "call"):
            return False
        # `list[Symbol.iterator]().next()` or `helper(list).next()`
        iterator = self.opened(step[1][1] if is_a(step[1], "member") else step[1])
        if not is_a(iterator, "call"):
            return False
        if iterator[2]:
            source = iterator[2][0]
        elif is_a(iterator[1], "member") and type(iterator[1][2]) is not str:
            source = iterator[1][1]
        else:
            return False
        for each in carried:
            if self.opened(each.variable.term) is step:
                each.variable.term = self.slot(("object", (("value", ("each", source)),)))
        return True

    def _carry(self, source: bytes) -> list[Carried]:
        """Gives each variable that a loop may assign a slot of its own, to be filled when the loop is known."""
        carried = []
        for name, variable in dict.fromkeys(self.mutables):
            if name in source and self.find(name) is variable:
                head = self.slot(variable.term)
                carried.append(Carried(variable, head, variable.head, variable.stride, variable.assignments))
                self.journal.append((variable, variable.term, (UNKNOWN,)))
                if type(variable.term) is int and variable.term in self.indexes:
                    self.indexes[head] = self.indexes[variable.term]  # An inner loop reads the outer one's item.
                variable.term, variable.head, variable.stride = head, head, 0.0
        return carried

    def _close(self, carried: Carried, loop: int) -> None:
        variable, head, outer_head, outer_stride, assignments = carried
        variable.head = outer_head
        if variable.assignments == assignments:
            variable.stride = outer_stride
            return
        start = self.slots[head]
        self.slots[head] = ("counter", start, variable.stride, loop) if variable.stride else ("varying", start, head)
        variable.term = self.slot(("choice", UNKNOWN, variable.term, head))


def _moved_body(test: Node) -> Node | None:
    """A minifier writes `while (more) { step(); if (done) break }` as `for (; more && (step(), !done); );`."""
    is_both = test.type == "binary_expression" and field(test, Field.operator).type == "&&"
    last = unwrapped(field(test, Field.right)) if is_both else test
    return last if is_both and last.type == "sequence_expression" else None
