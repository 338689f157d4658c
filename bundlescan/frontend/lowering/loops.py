"""Lowers loops. A compiled `for...of` becomes what the original would."""

import re
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from tree_sitter import Node

from bundlescan.frontend.grammar import Field, field, optional, unwrapped
from bundlescan.frontend.lowering.branching import arm, branch
from bundlescan.frontend.lowering.definitions import FUNCTION
from bundlescan.frontend.lowering.filling import mark_filled
from bundlescan.frontend.lowering.operators import truth
from bundlescan.frontend.lowering.state import ANY_FIELD, Block, Handler, Jumps, Lowering, Variable
from bundlescan.frontend.lowering.statements import break_out
from bundlescan.frontend.lowering.targets import define_all, store
from bundlescan.ir.functions import Guard, LoopSite, guards
from bundlescan.ir.terms import (
    UNKNOWN_TERM,
    ArrayTerm,
    BinaryTerm,
    CallTerm,
    ChoiceTerm,
    CounterTerm,
    EachTerm,
    Entry,
    FieldTerm,
    KeyTerm,
    MemberTerm,
    ObjectTerm,
    Slot,
    Term,
    UnaryTerm,
    VaryingTerm,
    held,
    negate,
)

KEYED_WRITE = re.compile(rb"\]\s*(\?\?|\|\|)?=[^=>]|\bdelete [\w$]+\[")


class LoopTest(NamedTuple):
    node: Node
    holds: bool = True
    """What it must come to."""


class Carried(NamedTuple):
    """A variable that a loop may assign."""

    variable: Variable
    head: Slot
    outer_head: Slot | None
    outer_stride: float
    assignments: int


def _for_in(state: Lowering, node: Node) -> None:
    outer, keyword, left = state.block, optional(node, Field.kind), field(node, Field.left)
    state.block, first_slot = Block(outer), state.slot_count
    source = state.lower(field(node, Field.right))
    item = KeyTerm(source) if field(node, Field.operator).type == "in" else EachTerm(source)
    if keyword is None:
        store(state, left, item)
    else:
        define_all(state, left, item, keyword.type)
    body = field(node, Field.body)
    repeat(state, state.span(node), state.rule_for(node), lambda: state.lower(body), None, None, first_slot=first_slot)
    state.block = outer


def fills_by_key(state: Lowering, callback: Node) -> bool:
    """Whether the callback of a `forEach` is the body of a loop that writes under computed keys."""
    if callback.type not in ("arrow_function", "function_expression") or not KEYED_WRITE.search(
        state.bytes_of(callback)
    ):
        return False
    waiting = [field(callback, Field.body)]
    for node in waiting:
        waiting += [] if node.kind_id in FUNCTION else node.named_children
    return not any(node.type == "return_statement" for node in waiting)


def for_each(state: Lowering, items: Term, callback: Node) -> None:
    """Lowers `items.forEach(callback)` as the loop that it is."""
    outer, first_slot = (state.block, state.function_block), state.slot_count
    state.block = state.function_block = Block(state.block)
    item = state.slot(EachTerm(items))
    if parameters := optional(callback, Field.parameters):
        define_all(state, parameters, ArrayTerm((item, UNKNOWN_TERM, items)), "let")
    else:
        define_all(state, field(callback, Field.parameter), item, "let")
    body = field(callback, Field.body)
    repeat(state, state.span(callback), None, lambda: state.discard(body), None, None, first_slot=first_slot)
    state.block, state.function_block = outer


def _for(state: Lowering, node: Node) -> None:
    outer, initializer, condition = state.block, optional(node, Field.initializer), field(node, Field.condition)
    state.block = Block(outer)
    if initializer is not None:
        state.discard(initializer)
    _loop(state, node, None if condition.type == "empty_statement" else LoopTest(condition))
    state.block = outer


def _while(state: Lowering, node: Node) -> None:
    _loop(state, node, LoopTest(unwrapped(field(node, Field.condition))))


def _do(state: Lowering, node: Node) -> None:
    _loop(state, node, None, LoopTest(unwrapped(field(node, Field.condition))))


def _loop(state: Lowering, node: Node, head: LoopTest | None = None, tail: LoopTest | None = None) -> None:
    body, moved = field(node, Field.body), head and _moved_body(head.node)
    if head and moved:
        head = LoopTest(field(head.node, Field.left))

    def one_pass() -> None:
        if moved:
            branch(state, negate(truth(state, moved)), moved, _break_innermost, moved, None, moved)
        state.lower(body)

    repeat(state, state.span(node), state.rule_for(node), one_pass, head, tail, optional(node, Field.increment))


def _break_innermost(state: Lowering, node: Node) -> None:
    break_out(state, node, len(state.jumps) - 1)


def _moved_body(test: Node) -> Node | None:
    """A minifier writes `while (more) { step(); if (done) break }` as `for (; more && (step(), !done); );`."""
    is_both = test.type == "binary_expression" and field(test, Field.operator).type == "&&"
    last = unwrapped(field(test, Field.right)) if is_both else test
    return last if is_both and last.type == "sequence_expression" else None


def repeat(
    state: Lowering,
    span: tuple[int, int],
    rule: str | None,
    body: Callable[[], object],
    head: LoopTest | None,
    tail: LoopTest | None,
    increment: Node | None = None,
    first_slot: int | None = None,
) -> None:
    """Lowers one pass. The loop is recorded if a rule marked it. `first_slot` is given where its item has a slot."""
    first_slot = state.slot_count if first_slot is None else first_slot
    guard, carried = state.guard, _carry(state, state.source[span[0] : span[1]])
    jumps = Jumps(state.label, is_loop=True)
    state.label = None
    state.jumps.append(jumps)
    test = _guarded(state, head, guard) if head else None
    state.guard = test or guard
    if test and _walks(state, test.test, carried):
        rule = None
    mark = len(state.journal)
    body()
    skipped = [*takewhile(lambda each: each is not (test or guard), guards(state.guard))] if jumps.repeats else []
    if not state.ended:
        jumps.repeats.append(state.guard)
    state.guard, state.ended = test or guard, False
    if not jumps.broken:
        mark_filled(state, mark, first_slot, skipped, span[0])
    if tail is None:  # It may make no pass at all.
        state.may_skip({each: term for each, term in state.before(mark).items() if each.mutated})
    if increment is not None:
        state.discard(increment)
    again: Term = True
    if tail:
        test = _guarded(state, tail, guard)
        again = test.test
    elif head and increment is None and b"(" not in state.bytes_of(head.node):
        again = arm(state, True, head.node, holds, head).result  # a flag, as the pass leaves it
    state.jumps.pop()
    state.guard = guard
    # In a state machine, every jump to the step of a `for` loop looks like a way round it.
    has_one_way_round = increment is not None or state.machine is not None or len(jumps.repeats) < 2
    counts_evenly = all(_is_even(each, has_one_way_round) for each in carried)
    for each in carried:
        _close(state, each, span[0])
    if rule:
        loop = LoopSite(*span, len(state.jumps), guard, tuple(jumps.repeats), test, again, rule, counts_evenly)
        state.function.loops.append(loop)


def holds(state: Lowering, condition: LoopTest) -> Term:
    test = truth(state, condition.node)
    return test if condition.holds else negate(test)


def _guarded(state: Lowering, condition: LoopTest, guard: Guard | None) -> Guard:
    test = holds(state, condition)
    state.note("test", test, condition.node)
    return Guard(test, guard, True, *state.span(condition.node))


def _walks(state: Lowering, test: Term, carried: list[Carried]) -> bool:
    """Makes the item of a loop over a list or an iterator "each" of it. True for an iterator."""
    test = held(test)
    while type(test) is UnaryTerm and test.kind == "not":
        test = held(test.operand)
    if type(test) is BinaryTerm and test.operator == "<" and type(test.left) is Slot:
        _note_index(state, test.left, test.right)
    step = held(test.target) if type(test) is MemberTerm and test.key == "done" else None
    if type(step) is not CallTerm:
        return False
    # `list[Symbol.iterator]().next()` or `helper(list).next()`
    iterator = held(step.callee.target if type(step.callee) is MemberTerm else step.callee)
    if type(iterator) is not CallTerm:
        return False
    if iterator.arguments:
        source = iterator.arguments[0]
    elif type(iterator.callee) is MemberTerm and type(iterator.callee.key) is not str:
        source = iterator.callee.target
    else:
        return False
    for each in carried:
        if held(each.variable.term) is step:
            each.variable.term = state.slot(ObjectTerm((Entry("value", EachTerm(source)),)))
    return True


def _note_index(state: Lowering, index: Slot, limit: Term) -> None:
    start, length = held(index), held(limit.read if type(limit) is FieldTerm else limit)
    if type(length) is ChoiceTerm and type(held(length.then)) is float:
        length = held(length.otherwise)  # lodash's `if (isCallback) length = 1`
    if type(length) is MemberTerm and length.key == "length" and type(start) is float and start >= 0:
        state.indexes[index] = held(length.target), start


def _carry(state: Lowering, source: bytes) -> list[Carried]:
    """Gives each variable that a loop may assign a slot of its own, to be filled when the loop is known."""
    carried = []
    for name, variable in dict.fromkeys(state.mutables):
        if name in source and state.find(name) is variable:
            head = state.slot(variable.term)
            carried.append(Carried(variable, head, variable.head, variable.stride, variable.assignments))
            state.journal.append((variable, variable.term, ANY_FIELD))
            if type(variable.term) is Slot and variable.term in state.indexes:
                state.indexes[head] = state.indexes[variable.term]  # An inner loop reads the outer one's item.
            variable.term, variable.head, variable.stride = head, head, 0.0
    return carried


def _is_even(carried: Carried, has_one_way_round: bool) -> bool:
    variable = carried.variable
    is_stepped_once = variable.assignments == carried.assignments + 1 and type(held(variable.term)) is not ChoiceTerm
    return not variable.stride or (is_stepped_once and has_one_way_round)


def _close(state: Lowering, carried: Carried, loop: int) -> None:
    variable, head, outer_head, outer_stride, assignments = carried
    variable.head = outer_head
    if variable.assignments == assignments:
        variable.stride = outer_stride
        return
    head.term = CounterTerm(head.term, variable.stride, loop) if variable.stride else VaryingTerm(head.term, head)
    variable.term = state.slot(ChoiceTerm(UNKNOWN_TERM, variable.term, head))


HANDLERS: dict[str, Handler] = {
    "for_in_statement": _for_in,
    "for_statement": _for,
    "while_statement": _while,
    "do_statement": _do,
}
