"""Objects and lists. Their shape is known at once, and each entry when it is first read."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from bundlescan.evaluate.operators import Choice, Unary, binary, choice, unary
from bundlescan.evaluate.values import (
    EACH,
    MISSING,
    NO_ROOTS,
    UNKNOWN,
    Env,
    Given,
    Lazy,
    Member,
    Opaque,
    Operation,
    Roots,
    Symbolic,
    Value,
    call,
    carried,
    core,
    forced,
    keys,
    member,
    opened,
    roots_of,
    truth,
    united,
)
from bundlescan.ir.terms import UNDEFINED

LARGEST_COPY = 32
"""A write copies an object's entries up to this many, and is laid over them beyond."""


class Thing(Symbolic):
    """Known to be an object."""

    __slots__ = ("as_prototype", "as_receiver")
    is_object = True
    type = "object"
    as_prototype: Any
    as_receiver: Any
    """Both are set when it first serves as one."""

    def __init__(self, roots: Roots = NO_ROOTS) -> None:
        self.roots = roots

    @property
    def generic(self) -> Thing:
        """As it is in the function that makes it, before any substitution."""
        return self

    def raw(self, key: Any) -> Value:
        return UNDEFINED

    def member(self, key: Any) -> Value:
        found = self.raw(key)
        return call(found.operands[0], self, NO_ARGUMENTS) if type(found) is Getter else found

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
    """(function,)"""

    __slots__ = ()

    def substituted(self, env: Env) -> Value:
        return Getter(env.apply(self.operands[0]))


class Token(Thing):
    """A symbol, or the weak map that stands for a private field."""

    __slots__ = ("name",)
    is_key = True

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def raw(self, key: Any) -> Value:
        return UNKNOWN


class Fields(Thing):
    """Entries over a base, which answers for all other keys."""

    __slots__ = ("_core", "base", "earlier", "entries")

    def __init__(self, entries: dict[Any, Value], base: Value = UNDEFINED, roots: Roots = NO_ROOTS) -> None:
        self.roots = roots if base is UNDEFINED else united(roots, roots_of(base))
        self.entries, self.base = entries, base
        self.earlier = base
        """The same object before the last write."""
        self._core = self if base is UNDEFINED else MISSING

    def entry(self, key: Any) -> Value:
        return forced(self.entries[key])

    def raw(self, key: Any) -> Value:
        if key in self.entries:
            return self.entry(key)
        return self.base.raw(key) if isinstance(self.base, Symbolic) else UNDEFINED

    def keys(self) -> Iterable[Any]:
        return self.entries if self.base is UNDEFINED else dict.fromkeys((*keys(self.base), *self.entries))

    def core(self) -> Value:
        if self._core is MISSING:
            self._core = self
            self._core = core(self.base)
        return self._core

    def parts(self) -> Sequence[Value]:
        return [self.base, *[self.entry(key) for key in self.entries]]

    def substituted(self, env: Env) -> Value:
        return Viewed(self, env)


class Viewed(Fields):
    """An object as the caller of the function that makes it sees it."""

    __slots__ = ("env", "inner")

    def __init__(self, inner: Fields, env: Env) -> None:
        super().__init__(inner.entries, env.apply(inner.base), env.roots_after(inner.roots))
        self.inner, self.env = inner, env

    @property
    def generic(self) -> Thing:
        return self.inner.generic

    def entry(self, key: Any) -> Value:
        return self.env.apply(self.inner.entry(key))


def written(target: Value, entries: dict[Any, Value], roots: Roots) -> Fields:
    """The object after a write. `roots` are those of the entries."""
    target = opened(target)
    if type(target) is not Fields or len(target.entries) > LARGEST_COPY:
        return Fields(entries, target, roots)
    copy = Fields(target.entries | entries, target.base, united(target.roots, roots))
    copy._core, copy.earlier = target.core(), target
    return copy


class Merged(Thing):
    """Objects spread over one another. A later one wins where it has the key."""

    __slots__ = ("_members", "copied_into", "first_wins", "layers")

    def __init__(self, layers: Iterable[Value], copied_into: Value = None) -> None:
        self.layers: list[Value] = []
        for layer in layers:
            layer = opened(layer)
            if type(layer) is Choice and layer.operands[2] is layer.operands[0]:
                layer = choice(layer.operands[0], layer.operands[1], UNDEFINED)  # `name && { name }` gives no `name`.
            if type(layer) is Merged:
                self.layers += layer.layers
            elif isinstance(layer, Symbolic):
                self.layers += layer.operands if type(layer) is Each else (layer,)
        self.layers = [*dict.fromkeys(reversed(self.layers))][::-1]
        super().__init__(reduce(united, map(roots_of, self.layers), NO_ROOTS))
        self.copied_into = copied_into
        self.first_wins = False
        """Among the items of a layer that stands for each of a list."""
        self._members: dict[Any, Value] = {}

    def raw(self, key: Any) -> Value:
        found = self._members.get(key, MISSING)
        if found is MISSING:
            self._members[key] = UNKNOWN
            found = self._members[key] = self._below(len(self.layers), key)
        return found

    def when(self, test: Value) -> Merged:
        """A copy that only fills the keys that its target lacks puts its source underneath."""
        while type(test) is Choice and test.operands[1] is test.operands[0]:
            test = test.operands[0]  # the first side of an `||`
        lacks = type(test) is Unary and test.operands[0] in ("undefined", "nullish") and test.operands[1]
        if type(lacks) is Member and lacks.operands[0] is self.copied_into:
            own = Merged((self.copied_into,)).layers
            merged = Merged([*reversed([layer for layer in self.layers if layer not in own]), *own], self.copied_into)
            merged.first_wins = True
            return merged
        return self

    def _below(self, count: int, key: Any) -> Value:
        for index in reversed(range(count)):
            layer = self.layers[index]
            found = member(layer, key)
            if isinstance(layer, Fields) and key in layer.entries:
                return found
            if found is not UNDEFINED:
                absent = unary("undefined", found)
                earlier = UNDEFINED if absent is False else self._below(index, key)
                return found if earlier is UNDEFINED else choice(absent, earlier, found)
        return UNDEFINED

    def keys(self) -> Iterable[Any]:
        return dict.fromkeys(key for layer in self.layers for key in keys(layer))

    def core(self) -> Value:
        first = core(self.layers[0]) if self.layers else None
        return first if isinstance(first, Thing) else self

    def parts(self) -> Sequence[Value]:
        return self.layers

    def substituted(self, env: Env) -> Value:
        layers = [env.apply(layer) for layer in self.layers]
        return Merged([Each(*x.operands[::-1]) if self.first_wins and type(x) is Each else x for x in layers])


class Without(Thing):
    """The rest of a destructured object."""

    __slots__ = ("base", "taken")

    def __init__(self, base: Value, taken: Sequence[Any]) -> None:
        super().__init__(roots_of(base))
        self.base, self.taken = base, taken

    def raw(self, key: Any) -> Value:
        return UNDEFINED if key in self.taken else member(self.base, key)

    def keys(self) -> Iterable[Any]:
        return [key for key in keys(self.base) if key not in self.taken]

    def parts(self) -> Sequence[Value]:
        return (self.base,)

    def substituted(self, env: Env) -> Value:
        return Without(env.apply(self.base), self.taken)


class Each(Operation):
    """Any one of its operands, which are the items of a list in order."""

    __slots__ = ()

    def read(self, key: Any) -> Value:
        return each([member(item, key) for item in self.operands])

    def carries(self) -> Iterable[Given]:
        return [option for item in self.operands for option in carried(item)]

    def substituted(self, env: Env) -> Value:
        return each([env.apply(item) for item in self.operands])


def each(items: Sequence[Value]) -> Value:
    return UNKNOWN if not 0 < len(items) <= LARGEST_COPY else items[0] if len(items) == 1 else Each(*items)


class Items(Thing):
    """A list: some known items, then maybe those of another list from an index on."""

    __slots__ = ("items", "rest", "skipped")

    def __init__(self, items: list[Value], roots: Roots, rest: Value = None, skipped: float = 0.0) -> None:
        self.roots = roots if rest is None else united(roots, roots_of(rest))
        self.items, self.rest, self.skipped = items, rest, skipped

    def raw(self, key: Any) -> Value:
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
        if name == "slice" and type(first) is float and first >= 0 and member(arguments, 1.0) is UNDEFINED:
            return sliced(self, first)
        if self.rest is not None or len(self.items) > LARGEST_COPY:
            return Opaque(self, name, arguments)
        if name == "map":
            return listed([call(first, UNDEFINED, listed([item])) for item in self.parts()])
        if name in ("some", "every", "includes"):
            result: Value = name == "every"
            for item in reversed(self.parts()):
                test = binary("===", item, first) if name == "includes" else call(first, UNDEFINED, listed([item]))
                result = choice(test, result, False) if name == "every" else choice(test, True, result)
            return result
        if name == "filter":
            tests = [truth(call(first, UNDEFINED, listed([item]))) for item in self.parts()]
            if None not in tests:
                return listed([item for item, keep in zip(self.parts(), tests, strict=True) if keep])
        return Opaque(self, name, arguments)

    def substituted(self, env: Env) -> Value:
        apply = env.apply_forced
        items, roots = [Lazy(apply, item) for item in self.items], env.roots_after(self.roots)
        return Items(items, roots) if self.rest is None else joined(items, roots, env.apply(self.rest), self.skipped)


NO_ARGUMENTS = Items([], NO_ROOTS)


def listed(items: list[Value]) -> Items:
    return Items(items, reduce(united, map(roots_of, items), NO_ROOTS))


def joined(items: list[Value], roots: Roots, rest: Value, skipped: float = 0.0) -> Items:
    rest = opened(rest)
    if type(rest) is not Items:
        return Items(items, roots, None if rest is UNDEFINED else rest, skipped)
    beyond = max(skipped - len(rest.items), 0.0)
    return Items(items + rest.items[int(skipped) :], united(roots, rest.roots), rest.rest, rest.skipped + beyond)


def sliced(items: Value, start: float) -> Items:
    return joined([], NO_ROOTS, items, start)


class Bound(Thing):
    __slots__ = ("arguments", "function", "this")
    type = "function"

    def __init__(self, function: Value, this: Value, arguments: Items) -> None:
        super().__init__(roots_of(function) | roots_of(this) | arguments.roots)
        self.function, self.this, self.arguments = function, this, arguments

    def call(self, this: Value, arguments: Value) -> Value:
        return call(self.function, self.this, joined(self.arguments.items, self.arguments.roots, arguments))

    def substituted(self, env: Env) -> Value:
        return Bound(env.apply(self.function), env.apply(self.this), env.apply(self.arguments))
