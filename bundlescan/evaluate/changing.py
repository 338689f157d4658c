"""A variable or a field that has different values at different times."""

from collections.abc import Iterable, Sequence
from typing import Literal

from bundlescan.evaluate.values import Env, Given, Operation, Value, carried, member, united
from bundlescan.ir.terms import Slot
from bundlescan.modules.module import Unit

type Variable = tuple[Unit, Slot | int] | str | None
"""A local variable by its first slot, a counter by its loop's offset, or a field by its name."""
COUNTING = frozenset(("counting",))
"""A root that all changing values share, so that a substitution can put a number in their place."""


class Changing(Operation):
    """A "counter" of a loop, a "varying" variable, or a "field"."""

    __slots__ = ("first", "kind", "stride", "variable")

    def __init__(
        self, kind: Literal["counter", "varying", "field"], first: Value, variable: Variable, stride: float = 1.0
    ) -> None:
        Operation.__init__(self, first)
        self.kind, self.first, self.variable, self.stride = kind, first, variable, stride
        self.roots = united(self.roots, COUNTING)

    def parts(self) -> Sequence[Value]:
        return (self.first,)

    def read(self, key: Value) -> Value:
        if self.kind == "field":
            return member(self.first, key)
        return Changing(self.kind, member(self.first, key), self.variable if key == "length" else None)

    def carries(self) -> Iterable[Given]:
        return () if self.kind == "counter" else carried(self.first)

    def substituted(self, env: Env) -> Value:
        return Changing(self.kind, env.apply(self.first), self.variable, self.stride)
