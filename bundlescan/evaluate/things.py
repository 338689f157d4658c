"""What all objects share, and lists, which also carry the arguments of each call."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import compress

from bundlescan.evaluate.choices import choice
from bundlescan.evaluate.operators import binary
from bundlescan.evaluate.primitives import as_text
from bundlescan.evaluate.values import (
    EACH,
    MISSING,
    NO_ROOTS,
    UNKNOWN,
    Env,
    Given,
    Lazy,
    Missing,
    Opaque,
    Operation,
    Roots,
    Symbolic,
    Value,
    call,
    carried,
    forced,
    member,
    opened,
    parts,
    roots_of,
    truth,
    united,
)
from bundlescan.ir.terms import UNDEFINED, Undefined

LONGEST_UNROLLED = 32
"""A method such as `map` is applied item by item to lists up to this length."""


class Thing(Symbolic):
    """Known to be an object."""

    __slots__ = ("as_receiver",)
    is_object = True
    type_name: str | None = "object"
    as_receiver: object
    """Set by `receiver_of` when it first serves as a `this`."""

    def __init__(self, roots: Roots = NO_ROOTS) -> None:
        self.roots = roots

    @property
    def generic(self) -> Thing:
        """As it is in the function that makes it, before any substitution."""
        return self

    def raw(self, key: Value) -> Value:
        return UNDEFINED

    def member(self, key: Value) -> Value:
        found = self.raw(key)
        return call(found.function, self, NO_ARGUMENTS) if type(found) is Getter else found

    def call(self, this: Value, arguments: Value) -> Value:
        inner = self.core()
        return UNKNOWN if inner is self else call(inner, this, arguments)

    def send(self, name: str, arguments: Value) -> Value:
        method = self.member(name)
        if method is not UNDEFINED:
            return call(method, self, arguments)
        if name == "call":
            return self.call(member(arguments, 0.0), sliced(arguments, 1.0))
        if name == "apply":
            return self.call(member(arguments, 0.0), member(arguments, 1.0))
        if name == "bind":
            return Bound(self, member(arguments, 0.0), sliced(arguments, 1.0))
        return UNKNOWN


class Getter(Operation):
    __slots__ = ("function",)

    def __init__(self, function: Value) -> None:
        Operation.__init__(self, function)
        self.function = function

    def parts(self) -> Sequence[Value]:
        return (self.function,)

    def substituted(self, env: Env) -> Value:
        return Getter(env.apply(self.function))


class Each(Operation):
    """Any one of the items of a list, which come in order."""

    __slots__ = ("items",)

    def __init__(self, items: Sequence[Value]) -> None:
        Operation.__init__(self, *items)
        self.items = items

    def parts(self) -> Sequence[Value]:
        return self.items

    def read(self, key: Value) -> Value:
        return each([member(item, key) for item in self.items])

    def carries(self) -> Iterable[Given]:
        return [option for item in self.items for option in carried(item)]

    def substituted(self, env: Env) -> Value:
        return each([env.apply(item) for item in self.items])


def each(items: Sequence[Value]) -> Value:
    return UNKNOWN if not 0 < len(items) <= LONGEST_UNROLLED else items[0] if len(items) == 1 else Each(items)


class _Substituted(Lazy):
    env: Env
    item: Value | Lazy

    def work_out(self) -> Value:
        return self.env.apply(forced(self.item))


class Items(Thing):
    """A list: some known items, then maybe those of another list from an index on."""

    __slots__ = ("items", "rest", "skipped")

    def __init__(self, items: list[Value | Lazy], roots: Roots, rest: Value = None, skipped: float = 0.0) -> None:
        self.roots = roots if rest is None else united(roots, roots_of(rest))
        self.items, self.rest, self.skipped = items, rest, skipped

    def raw(self, key: Value) -> Value:
        count = len(self.items)
        if type(key) is float and key.is_integer():
            if 0 <= key < count:
                return forced(self.items[int(key)])
            return UNDEFINED if self.rest is None else member(self.rest, key - count + self.skipped)
        if key == EACH:
            return each([*map(forced, self.items), *([] if self.rest is None else [member(self.rest, EACH)])])
        if key != "length":
            return UNDEFINED
        if self.rest is None:
            return float(count)
        return binary("+", member(self.rest, "length"), count - self.skipped)

    def parts(self) -> Sequence[Value]:
        return [*[forced(item) for item in self.items], *([] if self.rest is None else [self.rest])]

    def send(self, name: str, arguments: Value) -> Value:
        first = member(arguments, 0.0)
        if name == "slice" and type(first) in (float, Undefined) and member(arguments, 1.0) is UNDEFINED:
            start = first if type(first) is float else 0.0
            if start >= 0 and start.is_integer():
                return sliced(self, start)
        is_known = self.rest is None and len(self.items) <= LONGEST_UNROLLED
        result = _list_method(self.parts(), name, first, arguments) if is_known else MISSING
        return Opaque(self, name, arguments) if result is MISSING else result

    def substituted(self, env: Env) -> Value:
        items: list[Value | Lazy] = [_Substituted(env, item) for item in self.items]
        roots = env.roots_after(self.roots)
        return Items(items, roots) if self.rest is None else joined(items, roots, env.apply(self.rest), self.skipped)


NO_ARGUMENTS = Items([], NO_ROOTS)


def _list_method(items: Sequence[Value], name: str, first: Value, arguments: Value) -> Value | Missing:
    """`first` is the first of the arguments."""

    def results() -> list[Value]:
        return [call(first, UNDEFINED, listed([item, float(index)])) for index, item in enumerate(items)]

    match name:
        case "map":
            return listed(results())
        case "some" | "every" | "includes" | "find":
            tests = [binary("===", item, first) for item in items] if name == "includes" else results()
            result: Value = UNDEFINED if name == "find" else name == "every"
            for item, test in zip(reversed(items), reversed(tests), strict=True):
                found = item if name == "find" else True
                result = choice(test, result, False) if name == "every" else choice(test, found, result)
            return result
        case "filter" if None not in (kept := [*map(truth, results())]):
            return listed([*compress(items, kept)])
        case "at" if type(first) is float and first.is_integer():
            return items[int(first)] if -len(items) <= first < len(items) else UNDEFINED
        case "concat":
            added = [item for each in map(opened, parts(arguments)) for item in _as_items(each)]
            return MISSING if UNKNOWN in added else listed([*items, *added])
        case "join" if type(first) in (str, Undefined):
            texts = [as_text(item) for item in items if type(item) is str or type(item) is float]
            return (first if type(first) is str else ",").join(texts) if len(texts) == len(items) else MISSING
    return MISSING


def _as_items(value: Value) -> Sequence[Value]:
    """What `concat` adds for an argument."""
    if type(value) is Items:
        return value.parts() if value.rest is None else (UNKNOWN,)
    return (UNKNOWN,) if isinstance(value, Symbolic) and not isinstance(value, Thing) else (value,)


def listed(items: Sequence[Value]) -> Items:
    return Items([*items], reduce(united, map(roots_of, items), NO_ROOTS))


def joined(items: list[Value | Lazy], roots: Roots, rest: Value, skipped: float = 0.0) -> Items:
    rest = opened(rest)
    if type(rest) is not Items:
        return Items(items, roots, None if rest is UNDEFINED else rest, skipped)
    beyond = max(skipped - len(rest.items), 0.0)
    return Items(items + rest.items[int(skipped) :], united(roots, rest.roots), rest.rest, rest.skipped + beyond)


def sliced(items: Value, start: float) -> Items:
    return joined([], NO_ROOTS, items, start)


class Bound(Thing):
    __slots__ = ("arguments", "function", "this")
    type_name = "function"

    def __init__(self, function: Value, this: Value, arguments: Items) -> None:
        super().__init__(roots_of(function) | roots_of(this) | arguments.roots)
        self.function, self.this, self.arguments = function, this, arguments

    def call(self, this: Value, arguments: Value) -> Value:
        return call(self.function, self.this, joined(self.arguments.items, self.arguments.roots, arguments))

    def substituted(self, env: Env) -> Value:
        return Bound(env.apply(self.function), env.apply(self.this), sliced(env.apply(self.arguments), 0.0))
