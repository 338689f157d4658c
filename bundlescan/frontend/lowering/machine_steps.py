"""Reads the state machine that a generator or async function was compiled to as a flat list of steps and jumps.

tsc and SWC return `[instruction, operand]` from a switch on `state.label`. Babel sets `state.n` (once `state.next`)
before it breaks or yields. Minifiers fold either into sequences and conditionals.
"""

import math
import re
from typing import Literal, NamedTuple

from tree_sitter import Node

from bundlescan.frontend.grammar import Field, branches, field, operands, optional, parts, unwrapped

MACHINE = re.compile(
    rb"\(\s*(?P<this>this\s*,\s*)?\(?function\s*[\w$]*\s*\((?P<state>[\w$]*)\)\s*\{\s*"
    rb"(?(this)(?:switch\s*\((?P=state)\.label\)|[\s\S]*?\[\s*2\b)"
    rb"|(?:while\s*\(1\)|for\s*\(;;\))[\s{]*(?:switch|if)\s*\((?:0===?)?(?P=state)\.[np])"
)
"""The arguments of the call that runs one."""
INSTRUCTIONS: dict[bytes | None, Literal["return", "jump", "yield"]] = {
    **dict.fromkeys((b"2", b'"return"'), "return"),
    **dict.fromkeys((b"3", b'"break"', b'"continue"'), "jump"),
    **dict.fromkeys((b"4", b"5"), "yield"),
}


class MachineStep(NamedTuple):
    kind: Literal["run", "yield", "return", "jump"]
    node: Node
    operand: Node | None = None
    """What is yielded or returned, or the condition of a jump."""
    label: object = None
    holds: bool = True
    """What the condition must come to."""
    subject: Node | None = None
    """What a switch compares the condition with."""


class MachineListing:
    def __init__(self, state: bytes, statements: list[Node]) -> None:
        name = re.escape(state)
        self._field = re.compile(rb"%b\.(\w+)" % name)
        self._selector = re.compile(rb"\(%b\.(label|n|next|(p|prev)\s*=.*)\)" % name)
        label = rb"%b\.(?:label|n|next)" % name
        self._selected = re.compile(rb"\((?:(\d+)===?%b|%b===?(\d+))\)" % (label, label))
        self._leaves = re.compile(rb"\breturn\b|%b\.(n|next)\s*=" % name)
        self._next: Node | None = None
        """Where Babel's machine goes on."""
        self._resume: object = None
        """Where tsc's does: at the next case."""
        self.steps: list[MachineStep] = []
        self.labels: dict[object, int] = {}
        for statement in statements:
            self._statement(statement)
        targets = (self.labels.get(step.label, math.inf) for step in self.steps)
        self.heads = {target for index, target in enumerate(targets) if target <= index}
        """Where loops start."""

    def _place(self, label: object) -> None:
        last = self.steps[-1] if self.steps else None
        if last and last.kind == "jump" and last.operand is None and last.label == label:
            self.steps.pop()
            self.labels.update({each: len(self.steps) for each, at in self.labels.items() if at > len(self.steps)})
        self.labels[label] = len(self.steps)

    def _statement(self, node: Node) -> None:
        kind = node.type
        if kind == "expression_statement":
            for each in operands(parts(node)[0]):
                self._effect(each)
        elif kind == "return_statement":
            if value := parts(node):
                self._returned(value[0])
            else:
                self._suspend(node, None)
        elif kind == "break_statement":
            self._go_on()
        elif kind in ("statement_block", "else_clause"):
            for each in parts(node):
                self._statement(each)
        elif kind == "switch_statement" and self._selector.fullmatch(_text(field(node, Field.value))):
            self._states(parts(field(node, Field.body)))
        elif kind in ("while_statement", "for_statement") and not self.steps and not self.labels and _is_endless(node):
            self._statement(field(node, Field.body))
        elif kind == "if_statement" and self._leaves.search(_text(node)):
            self._branch(node)
        elif kind == "switch_statement" and _is_dispatch(node):
            for case in parts(field(node, Field.body)):
                target = parts(parts(field(case, Field.body))[0])[1]
                self.steps.append(
                    MachineStep(
                        "jump", case, optional(case, Field.value), _text(target), True, field(node, Field.value)
                    )
                )
        else:
            self.steps.append(MachineStep("run", node))

    def _states(self, cases: list[Node]) -> None:
        labels = [_text(optional(case, Field.value) or case) for case in cases]
        for case, label, following in zip(cases, labels, [*labels[1:], None], strict=True):
            self._place(label)
            self._resume = following
            for statement in case.children_by_field_name("body"):
                self._statement(statement)
            self._go_on()

    def _effect(self, node: Node) -> None:
        own = self._field.match(_text(node))
        if own is None or own[1] not in (b"label", b"trys", b"n", b"next", b"p", b"prev"):
            self.steps.append(MachineStep("run", node))
        elif own[1] in (b"n", b"next") and node.type == "assignment_expression":
            self._next = field(node, Field.right)

    def _go_on(self) -> None:
        target, self._next = self._next, None
        while target is not None and target.type == "ternary_expression":
            self.steps.append(
                MachineStep("jump", target, field(target, Field.condition), _text(field(target, Field.consequence)))
            )
            target = field(target, Field.alternative)
        if target is not None:
            self.steps.append(MachineStep("jump", target, None, _text(target)))

    def _suspend(self, node: Node, value: Node | None) -> None:
        self.steps.append(MachineStep("yield", node, value))
        self._go_on()

    def _returned(self, node: Node) -> None:
        *effects, node = operands(unwrapped(node))
        for effect in effects:
            self._effect(effect)
        node = unwrapped(node)
        own = self._field.fullmatch(_text(field(node, Field.function))) if node.type == "call_expression" else None
        if node.type == "ternary_expression" and self._next is None:
            self._branch(node)
        elif own and own[1] in (b"a", b"abrupt"):
            self._instruction(node, parts(field(node, Field.arguments)))
        elif own and own[1] in (b"d", b"delegateYield"):
            self._suspend(node, parts(field(node, Field.arguments))[0])
        elif node.type == "array" and self._next is None:
            self._instruction(node, parts(node))
        elif not own:
            self._suspend(node, node)

    def _instruction(self, node: Node, words: list[Node]) -> None:
        kind, operand = INSTRUCTIONS.get(words[0].text) if words else None, words[1] if words[1:] else None
        if kind == "jump":
            self.steps.append(MachineStep("jump", node, None, operand and _text(operand)))
        elif kind is not None:
            self.steps.append(MachineStep(kind, node, operand))
        if kind == "yield":
            self.steps.append(MachineStep("jump", node, None, self._resume))

    def _branch(self, node: Node) -> None:
        """An `if` statement, or a conditional that is returned."""
        read = self._statement if node.type == "if_statement" else self._returned
        condition, then, otherwise = branches(node)
        if selected := self._selected.fullmatch(_text(condition)):  # a minifier's switch with one or two cases
            self._place(selected[1] or selected[2])
            for arm in filter(None, (then, otherwise)):
                read(arm)
            return
        *effects, condition = operands(unwrapped(condition))
        for effect in effects:
            self._effect(effect)
        at, skip, end = len(self.steps), object(), object()
        self.steps.append(MachineStep("jump", node, condition, skip, holds=False))
        read(then)
        if not self._fold(at, at + 1, holds=True):
            if otherwise and self.steps[-1].kind in ("run", "yield"):
                self.steps.append(MachineStep("jump", node, None, end))
            self._place(skip)
        if otherwise:
            start = len(self.steps)
            read(otherwise)
            if skip in self.labels and self._fold(at, start, holds=False):
                del self.labels[skip]
            self._place(end)

    def _fold(self, test: int, arm: int, holds: bool) -> bool:
        """Makes one step of a test and an arm that only jumps."""
        last = self.steps[-1]
        if len(self.steps) != arm + 1 or last.kind != "jump" or last.operand is not None:
            return False
        self.steps[test] = self.steps[test]._replace(label=self.steps.pop().label, holds=holds)
        return True


def _text(node: Node) -> bytes:
    return node.text or b""


def _is_endless(loop: Node) -> bool:
    return _text(field(loop, Field.condition)) in (b"(1)", b";")


def _is_dispatch(switch: Node) -> bool:
    """A switch whose cases each only jump."""
    bodies = [case.children_by_field_name("body") for case in parts(field(switch, Field.body))]
    return all(len(body) == 1 and re.match(rb"return\s*\[\s*3\b[^,\]]*,", _text(body[0])) for body in bodies)
