"""Lowers a state machine as the branches and loops that it was compiled from, in the function that it came from."""

import re
from typing import NamedTuple

from tree_sitter import Node

from bundlescan.frontend.grammar import Field, field, operands, optional, parts, unwrapped
from bundlescan.frontend.lowering.branching import arm, branch
from bundlescan.frontend.lowering.comparisons import operate
from bundlescan.frontend.lowering.coroutines import Coroutine, coroutine_in
from bundlescan.frontend.lowering.loops import LoopTest, holds, repeat
from bundlescan.frontend.lowering.machine_steps import MACHINE, MachineListing, MachineStep
from bundlescan.frontend.lowering.state import Block, Handler, Lowering, Variable
from bundlescan.frontend.lowering.statements import break_out, conditionally, give, go_round, run
from bundlescan.frontend.lowering.targets import define_all
from bundlescan.ir.terms import CAUGHT, UNDEFINED, UNKNOWN_TERM, held, negate

SENT = (b"%b.sent()", b"%b.sent", b"%b.v")
"""How the machines spell the value of the last `await` or `yield`."""


class MachineLoop(NamedTuple):
    """A loop that is being lowered."""

    head: int
    end: int
    """The step that jumps back."""
    depth: int


def _return(state: Lowering, node: Node) -> None:
    if state.machine is not None:
        Player(state, state.machine, [node]).play()  # from inside a statement that the compiler left as it was
        return
    value = parts(node)
    if not value:
        give(state, node, UNDEFINED)
        return
    *effects, last = operands(value[0])
    for effect in effects:
        state.discard(effect)
    if not compiled_body(state, last):
        give(state, node, state.lower(last))


def compiled_body(state: Lowering, result: Node) -> bool:
    """Lowers the body of an async function or a generator, if a function's result is the call that runs one."""
    arguments = optional(result, Field.arguments)
    if arguments and (machine := MACHINE.match(state.source, *state.span(arguments))):
        _machine(state, machine["state"], unwrapped(parts(arguments)[bool(machine["this"])]))
    elif arguments and (coroutine := coroutine_in(result, state.source, state.start)):
        _inline(state, coroutine, result)
    else:
        return False
    return True


def _inline(state: Lowering, coroutine: Coroutine, where: Node) -> None:
    outer = state.block, state.function_block
    given = state.lower(coroutine.arguments) if coroutine.arguments else UNDEFINED
    state.block = state.function_block = Block(state.block)
    define_all(state, field(coroutine.function, Field.parameters), given, "let")
    run(state, field(coroutine.function, Field.body).named_children)
    if not state.ended:
        give(state, where, UNDEFINED)
    state.block, state.function_block = outer


def _machine(state: Lowering, parameter: bytes, function: Node) -> None:
    for _, variable in state.mutables:
        if held(variable.term) is UNDEFINED:
            variable.first = None  # Its declaration was hoisted, and its first value is still to come.
    state.machine = parameter
    state.machine_fields = dict.fromkeys([each % parameter for each in SENT], Variable(UNKNOWN_TERM, state.function))
    for name in re.findall(rb"%b\.t\d+" % re.escape(parameter), state.bytes_of(function)):
        state.machine_fields[name] = Variable(UNDEFINED, state.function)  # Babel's temporaries
    Player(state, parameter, parts(field(function, Field.body))).play()
    state.machine, state.machine_fields = None, {}


class Player:
    """Goes through the steps of a machine, and finds the branches and loops in their jumps."""

    def __init__(self, state: Lowering, parameter: bytes, statements: list[Node]) -> None:
        self.state, self.listing = state, MachineListing(parameter, statements)
        self.sent = state.machine_fields[SENT[0] % parameter]
        self.rounds: list[MachineLoop] = []

    def play(self) -> None:
        self._steps(self.state, range(len(self.listing.steps)))

    def _target(self, index: int) -> int | None:
        step = self.listing.steps[index]
        return self.listing.labels.get(step.label) if step.kind == "jump" else None

    def _steps(self, state: Lowering, span: range) -> None:
        index = span.start
        while index < span.stop:
            if state.ended:  # Only an exception leads on from here.
                guard, state.ended = state.guard, False
                caught = arm(state, CAUGHT, self.listing.steps[index].node, self._steps, range(index, span.stop))
                state.guard, state.ended = (guard, True) if caught.ends else (caught.guard, False)
                return
            back = self._jump_back(index, span.stop)
            index = self._step(index, span.stop) if back is None else self._round(index, back)

    def _jump_back(self, head: int, stop: int) -> int | None:
        if head not in self.listing.heads or (self.rounds and self.rounds[-1].head == head):
            return None
        return next((index for index in reversed(range(head, stop)) if self._target(index) == head), None)

    def _round(self, head: int, end: int) -> int:
        state, first, last = self.state, self.listing.steps[head], self.listing.steps[end]
        tail = _condition(last, last.holds)
        leaves = tail is None and first.subject is None and (self._target(head) or 0) > end
        test = _condition(first, not first.holds) if leaves else None
        self.rounds.append(MachineLoop(head, end, len(state.jumps)))
        span = state.span(first.node)[0] - 1, state.span(last.node)[1]
        body = range(head + (test is not None), end)
        repeat(state, span, state.patterns.loop_rule, lambda: self._steps(state, body), test, tail)
        self.rounds.pop()
        return end + 1

    def _step(self, index: int, stop: int) -> int:
        """Gives the index of the next."""
        state, step = self.state, self.listing.steps[index]
        if step.kind == "run":
            state.discard(step.node)
        elif step.kind == "yield":
            self.sent.term = state.shared(state.lower(step.operand)) if step.operand else UNKNOWN_TERM
        elif step.kind == "return":
            give(state, step.node, state.lower(step.operand) if step.operand else UNDEFINED)
        elif (target := self._target(index)) is not None:
            return self._jump(step, index, target, stop)
        return index + 1

    def _jump(self, step: MachineStep, index: int, target: int, stop: int) -> int:
        state, condition, is_near = self.state, _condition(step, step.holds), index < target <= stop
        if condition is None:
            if not is_near:
                self._jump_out(step, target)
            elif target > index + 1:  # over a `catch` or `finally` block
                arm(state, CAUGHT, step.node, self._steps, range(index + 1, target))
            return target if is_near else index + 1
        if step.subject is None:
            test = holds(state, condition)
        else:
            test = state.shared(operate(state, "===", state.lower(step.subject), state.lower(condition.node)))
        if not is_near:
            branch(state, test, condition.node, lambda _, jump: self._jump_out(jump, target), step, None, step.node)
            return index + 1
        # The steps that it skips are one arm. Where they end in a jump over more steps, those are the other.
        over = self._target(target - 1) if self.listing.steps[target - 1].operand is None else None
        end = over if over is not None and target < over <= stop else target
        skipped, other = range(index + 1, target - (end > target)), range(target, end)
        conditionally(state, negate(test), condition.node, self._steps, skipped, other, step.node)
        return end

    def _jump_out(self, step: MachineStep, target: int) -> None:
        """A `break` or `continue`. Any other jump out of an arm goes on after that arm."""
        for each in self.rounds:
            is_update = target <= each.end and not any(target < at <= each.end for at in self.listing.labels.values())
            if target > each.end:
                return break_out(self.state, step.node, each.depth)
            if target == each.head or is_update:
                return go_round(self.state, step.node, each.depth)
        return None


def _condition(step: MachineStep, holds: bool) -> LoopTest | None:
    """Compilers negate a test to jump on it."""
    node = step.operand and unwrapped(step.operand)
    while node and node.type == "unary_expression" and field(node, Field.operator).type == "!" and not step.subject:
        node, holds = unwrapped(field(node, Field.argument)), not holds
    return node and LoopTest(node, holds)


HANDLERS: dict[str, Handler] = {"return_statement": _return}
