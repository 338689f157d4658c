"""Lowers a state machine as the branches and loops that it was compiled from, in the function that it came from."""

import re
from typing import NamedTuple

from tree_sitter import Node

from bundlescan.frontend.coroutines import Coroutine, coroutine_in
from bundlescan.frontend.grammar import Field, field, operands, parts, unwrapped
from bundlescan.frontend.loops import Condition, Loops
from bundlescan.frontend.machine_steps import MACHINE, Listing, Step
from bundlescan.frontend.scope import Block, Variable
from bundlescan.ir.terms import CAUGHT, UNDEFINED, UNKNOWN, Term, negate

SENT = (b"%b.sent()", b"%b.sent", b"%b.v")
"""How the machines spell the value of the last `await` or `yield`."""


class Round(NamedTuple):
    """A loop that is being lowered."""

    head: int
    end: int
    """The step that jumps back."""
    depth: int


class Machines(Loops):
    state: bytes | None = None
    """The parameter of the machine that is being lowered."""
    listing = Listing(b"", [])
    rounds: list[Round]
    sent: Variable

    def on_return_statement(self, node: Node) -> Term:
        if self.state is not None:
            self._play(self.state, [node])  # from inside a statement that the compiler left as it was
            return
        value = parts(node)
        *effects, last = operands(value[0]) if value else [None]
        for effect in filter(None, effects):
            self.discard(effect)
        if last is None or not self.compiled_body(last):
            self.give(node, self.lower(last) if last else UNDEFINED)

    def compiled_body(self, result: Node) -> bool:
        """Lowers the body of an async function or a generator, if a function's result is the call that runs one."""
        arguments = field(result, Field.arguments)
        if arguments and (machine := MACHINE.match(self.source, *self.span(arguments))):
            self._machine(machine["state"], unwrapped(parts(arguments)[bool(machine["this"])]))
        elif arguments and (coroutine := coroutine_in(result, self.source, self.start)):
            self._inline(coroutine, result)
        else:
            return False
        return True

    def _inline(self, coroutine: Coroutine, where: Node) -> None:
        outer, parameters = (self.block, self.function_block), field(coroutine.function, Field.parameters)
        given = self.lower(coroutine.arguments) if coroutine.arguments else UNDEFINED
        self.block = self.function_block = Block(self.block)
        self.bind(parameters, given, lambda name, value: self.define(name, value, "let"))
        self.run(field(coroutine.function, Field.body).named_children)
        if not self.ended:
            self.give(where, UNDEFINED)
        self.block, self.function_block = outer

    def _machine(self, state: bytes, function: Node) -> None:
        for _, variable in self.mutables:
            if self.opened(variable.term) is UNDEFINED:
                variable.first = UNDEFINED  # Its declaration was hoisted, and its first value is still to come.
        self.state, self.sent, self.rounds = state, Variable(UNKNOWN, self.function), []
        self.state_fields = {spelling % state: self.sent for spelling in SENT}
        for name in re.findall(rb"%b\.t\d+" % re.escape(state), self.bytes_of(function)):
            self.state_fields[name] = Variable(UNDEFINED, self.function)  # Babel's temporaries
        self._play(state, parts(field(function, Field.body)))
        self.state, self.state_fields = None, {}

    def _play(self, state: bytes, statements: list[Node]) -> None:
        outer = self.listing, self.rounds
        self.listing, self.rounds = Listing(state, statements), []
        self._steps(range(len(self.listing.steps)))
        self.listing, self.rounds = outer

    def _target(self, index: int) -> int | None:
        step = self.listing.steps[index]
        return self.listing.labels.get(step.label) if step.kind == "jump" else None

    def _steps(self, span: range) -> None:
        index = span.start
        while index < span.stop:
            if self.ended:  # Only an exception leads on from here.
                guard, self.ended = self.guard, False
                caught = self.arm(CAUGHT, self.listing.steps[index].node, self._steps, range(index, span.stop))
                self.guard, self.ended = (guard, True) if caught.ends else (caught.guard, False)
                return
            back = self._jump_back(index, span.stop)
            index = self._step(index, span.stop) if back is None else self._round(index, back)

    def _jump_back(self, head: int, stop: int) -> int | None:
        if head not in self.listing.heads or (self.rounds and self.rounds[-1].head == head):
            return None
        return next((index for index in reversed(range(head, stop)) if self._target(index) == head), None)

    def _round(self, head: int, end: int) -> int:
        first, last = self.listing.steps[head], self.listing.steps[end]
        tail = _condition(last, last.holds)
        leaves = tail is None and first.subject is None and (self._target(head) or 0) > end
        test = _condition(first, not first.holds) if leaves else None
        self.rounds.append(Round(head, end, len(self.jumps)))
        span = self.span(first.node)[0] - 1, self.span(last.node)[1]
        body = range(head + (test is not None), end)
        self.repeat(span, self.patterns.loop_rule, lambda: self._steps(body), test, tail)
        self.rounds.pop()
        return end + 1

    def _step(self, index: int, stop: int) -> int:
        """Gives the index of the next."""
        step = self.listing.steps[index]
        if step.kind == "run":
            self.discard(step.node)
        elif step.kind == "yield":
            self.sent.term = self.shared(self.lower(step.operand)) if step.operand else UNKNOWN
        elif step.kind == "return":
            self.give(step.node, self.lower(step.operand) if step.operand else UNDEFINED)
        elif (target := self._target(index)) is not None:
            return self._jump(step, index, target, stop)
        return index + 1

    def _jump(self, step: Step, index: int, target: int, stop: int) -> int:
        condition, is_near = _condition(step, step.holds), index < target <= stop
        if condition is None:
            if not is_near:
                self._jump_out(step, target)
            elif target > index + 1:  # over a `catch` or `finally` block
                self.arm(CAUGHT, step.node, self._steps, range(index + 1, target))
            return target if is_near else index + 1
        if step.subject is None:
            test = self.holds(condition)
        else:
            test = self.shared(self.operate("===", self.lower(step.subject), self.lower(condition.node)))
        if not is_near:
            self.branch(test, condition.node, lambda _: self._jump_out(step, target), step, None, step.node)
            return index + 1
        # The steps that it skips are one arm. Where they end in a jump over more steps, those are the other.
        over = self._target(target - 1) if self.listing.steps[target - 1].operand is None else None
        end = over if over is not None and target < over <= stop else target
        skipped, other = range(index + 1, target - (end > target)), range(target, end)
        self.conditionally(negate(test), condition.node, self._steps, skipped, other, step.node)
        return end

    def _jump_out(self, step: Step, target: int) -> None:
        """A `break` or `continue`. Any other jump out of an arm goes on after that arm."""
        for each in self.rounds:
            is_update = target <= each.end and not any(target < at <= each.end for at in self.listing.labels.values())
            if target > each.end:
                return self.break_out(step.node, each.depth)
            if target == each.head or is_update:
                return self.go_round(step.node, each.depth)
        return None


def _condition(step: Step, holds: bool) -> Condition | None:
    """Compilers negate a test to jump on it."""
    node = step.operand and unwrapped(step.operand)
    while node and node.type == "unary_expression" and field(node, Field.operator).type == "!" and not step.subject:
        node, holds = unwrapped(field(node, Field.argument)), not holds
    return node and Condition(node, holds)
