"""Validation schemas, as far as their defaults go."""

from collections.abc import Sequence

from bundlescan.evaluate.objects import Entries, Fields, Merged
from bundlescan.evaluate.things import Thing
from bundlescan.evaluate.values import Env, Operation, Value, core, keys, member, opened, roots_of
from bundlescan.ir.terms import UNDEFINED


class Defaulted(Operation):
    """A field's schema with a default. Its other methods only refine it."""

    __slots__ = ("default",)

    def __init__(self, default: Value) -> None:
        Operation.__init__(self, default)
        self.default = default

    def parts(self) -> Sequence[Value]:
        return (self.default,)

    def send(self, name: str, arguments: Value) -> Value:
        return self

    def substituted(self, env: Env) -> Value:
        return Defaulted(env.apply(self.default))


class Schema(Thing):
    """The schema of an object. Parsing with it is a merge over its defaults."""

    __slots__ = ("shape",)

    def __init__(self, base: Value, shape: Value) -> None:
        base = opened(base)
        self.shape: Value = Merged((base.shape, shape)) if type(base) is Schema else shape
        super().__init__(roots_of(self.shape))

    def defaults(self, depth: int = 0) -> Fields:
        found: Entries = {}
        for key in keys(self.shape):
            field = opened(member(self.shape, key))
            if type(field) is Defaulted:
                found[key] = field.default
            elif type(field) is Schema and depth < 3 and (nested := field.defaults(depth + 1)).entries:
                found[key] = nested
        return Fields(found, roots=self.roots)

    def raw(self, key: Value) -> Value:
        return self.shape if key == "shape" else UNDEFINED

    def send(self, name: str, arguments: Value) -> Value:
        first = member(arguments, 0.0)
        if name in ("parse", "parseAsync", "validateSync"):
            return Merged((self.defaults(), first))
        if name in ("safeParse", "safeParseAsync"):
            data = Merged((self.defaults(), first))
            return Fields({"data": data, "success": True}, roots=data.roots)
        other = core(first)
        return Schema(self, other.shape) if type(other) is Schema and name == "merge" else self

    def substituted(self, env: Env) -> Value:
        return Schema(UNDEFINED, env.apply(self.shape))
