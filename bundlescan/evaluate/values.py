"""The values of the evaluation. A constant is a Python constant, as in a term. All else is `Symbolic`."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from typing import Any

from msgspec import Struct

from bundlescan.evaluate.effort import EFFORT
from bundlescan.ir.terms import UNDEFINED

Value = Any
Roots = frozenset[object]
NO_ROOTS: Roots = frozenset()
MISSING: Any = object()
EACH = "[]"
"""The key of any one item of a list."""
DEEPEST_OPTION = 6
LARGEST = 250
"""A larger expression is unknown, which bounds the cost of each substitution."""
ENVIRONMENT_NAME = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")


@lru_cache(maxsize=1 << 14)
def united(one: Roots, other: Roots) -> Roots:
    """Most values have one of a few sets of roots, which they share."""
    return one if other <= one else other if one <= other else one | other


def forget_roots() -> None:
    """The cache would keep the functions of earlier releases alive."""
    united.cache_clear()


class Symbolic:
    """A value that is no constant. As it stands, one about which nothing is known."""

    __slots__ = ("roots",)
    roots: Roots
    """The argument lists that it may depend on. A substitution of others leaves it alone."""
    size = 0
    width = 1
    """How many outcomes it has."""
    is_object = False
    is_key = False
    is_call = False

    def __init__(self) -> None:
        self.roots = NO_ROOTS

    def opened(self) -> Value:
        """What a call gives. Any other value is open already."""
        return self

    def truth(self) -> bool | None:
        return True if self.is_object else None

    def member(self, key: Any) -> Value:
        if type(key) is str and "_" in key and ENVIRONMENT_NAME.fullmatch(key):
            return ENVIRONMENT.member(key)  # Packages reach `process.env` through shims that cannot be followed.
        return UNKNOWN if type(self) is Symbolic else Member(self, key)

    def raw(self, key: Any) -> Value:
        """A member, with a getter not yet called."""
        return self.member(key)

    def keys(self) -> Iterable[Any]:
        """The keys that it is known to have."""
        return ()

    def core(self) -> Value:
        """The function, instance or object that it is, whatever was written to it since."""
        return self

    def parts(self) -> Sequence[Value]:
        return ()

    def carried(self) -> tuple[Given, ...]:
        """The options whose value it may be."""
        return ()

    def call(self, this: Value, arguments: Value) -> Value:
        return UNKNOWN if type(self) is Symbolic else Opaque(self, None, arguments)

    def send(self, name: str, arguments: Value) -> Value:
        """Calls a method."""
        return UNKNOWN if type(self) is Symbolic else Opaque(self, name, arguments)

    def substituted(self, env: Env) -> Value:
        return self

    def within(self, trail: tuple[object, ...]) -> Value:
        """The same value, with its calls marked as made while some functions were being unfolded."""
        return self


UNKNOWN = Symbolic()


class Given(Symbolic):
    """What the caller passes: a function's argument list, which is a root, or something under it."""

    __slots__ = ("children", "parameters", "parent", "path", "root")

    def __init__(self, parent: Given | None = None, key: Any = None, parameters: Sequence[str] = ()) -> None:
        self.parent, self.parameters = parent, parameters
        self.children: dict[Any, Given] = {}
        self.root: Given = parent.root if parent else self
        self.path: tuple[Any, ...] = (*parent.path, key) if parent else ()
        self.roots = parent.roots if parent else frozenset((self,))

    def member(self, key: Any) -> Value:
        child = self.children.get(key)
        if child is None:
            if len(self.path) >= DEEPEST_OPTION:
                return UNKNOWN
            child = self.children[key] = Given(self, key)
        return child

    def carried(self) -> tuple[Given, ...]:
        return (self,)

    def is_under(self, other: Given) -> bool:
        return self.root is other.root and self.path[: len(other.path)] == other.path

    def substituted(self, env: Env) -> Value:
        if self in env.bindings:
            return env.bindings[self]
        return member(env.apply(self.parent), self.path[-1]) if self.parent else self


ENVIRONMENT = Given()
"""`process.env`: one more way in which the caller gives options."""


class Env:
    """A substitution of values for what was given."""

    __slots__ = ("bindings", "memo", "roots", "trail")

    def __init__(self, bindings: dict[Any, Value], trail: tuple[object, ...] = ()) -> None:
        self.bindings = bindings
        self.roots: Iterable[object] = bindings
        """What a value must depend on to change."""
        self.trail = trail
        """The functions being unfolded, so that recursion ends."""
        self.memo: dict[Symbolic | Roots, Value] = {}

    def roots_after(self, roots: Roots) -> Roots:
        after = self.memo.get(roots)
        if after is None:
            kept = roots.difference(self.bindings)
            after = self.memo[roots] = reduce(united, map(roots_of, self.bindings.values()), kept)
        return after

    def apply(self, value: Value) -> Value:
        if not isinstance(value, Symbolic) or value.roots.isdisjoint(self.roots):
            return value
        memo = self.memo
        if value in memo:
            return memo[value]
        EFFORT.left -= 1
        if EFFORT.left < 0:
            return UNKNOWN
        memo[value] = UNKNOWN  # in case it holds itself
        result = memo[value] = value.substituted(self)
        return result

    def apply_forced(self, value: Value) -> Value:
        return self.apply(forced(value))


class Assuming(Env):
    """A substitution for single options, where a call has one for whole argument lists."""

    __slots__ = ()

    def __init__(self, bindings: dict[Given, Value]) -> None:
        super().__init__(bindings)
        self.roots = [option.root for option in bindings]


class Lazy(Struct, eq=False):
    """A value that is worked out when first needed. One that needs itself is unknown."""

    function: Callable[[Any], Value]
    argument: Any
    value: Value = MISSING


def forced(value: Value) -> Value:
    if type(value) is not Lazy:
        return value
    if value.value is MISSING:
        value.value = UNKNOWN
        value.value = value.function(value.argument)
    return value.value


class Operation(Symbolic):
    """An expression that waits for what the caller gives."""

    __slots__ = ("_carried", "_members", "operands", "size")

    def __init__(self, *operands: Value) -> None:
        self.operands = operands
        roots, size = NO_ROOTS, 1
        for operand in operands:
            if isinstance(operand, Symbolic):
                if (own := operand.roots) is not roots and own:
                    roots = united(roots, own) if roots else own
                size += operand.size
        self.roots, self.size = roots, size
        self._members: dict[Any, Value] | None = None
        self._carried: tuple[Given, ...] | None = None

    def carried(self) -> tuple[Given, ...]:
        if self._carried is None:
            EFFORT.left -= 1
            if EFFORT.left < 0:
                return ()
            self._carried = ()  # in case it carries itself
            self._carried = tuple(dict.fromkeys(self.carries()))
        return self._carried

    def carries(self) -> Iterable[Given]:
        return ()

    def member(self, key: Any) -> Value:
        """Always the same value for one key, so that a choice between two reads of it falls away."""
        members = self._members = self._members or {}
        if key in members:
            return members[key]
        EFFORT.left -= 1
        if EFFORT.left < 0:
            return UNKNOWN
        members[key] = UNKNOWN
        found = members[key] = self.read(key)
        return found

    def read(self, key: Any) -> Value:
        return Symbolic.member(self, key) if self.size < LARGEST else UNKNOWN

    def parts(self) -> Sequence[Value]:
        return self.operands


class Member(Operation):
    """(object, key), where one of the two is not known."""

    __slots__ = ()

    def substituted(self, env: Env) -> Value:
        return member(env.apply(self.operands[0]), env.apply(self.operands[1]))


CONVERSIONS = frozenset(
    [
        "Number",
        "String",
        "Boolean",
        "parseInt",
        "parseFloat",
        "Number.parseInt",
        "Number.parseFloat",
        "BigInt",
        "Math.floor",
        "Math.ceil",
        "Math.round",
        "Math.trunc",
        "Math.min",
        "Math.max",
        "trim",
        "toLowerCase",
        "toUpperCase",
        "toString",
    ]
)
"""An option that passes through one of these is still that option."""


class Opaque(Operation):
    """(function or receiver, method name or None, arguments): a call of code that is not at hand."""

    __slots__ = ()

    def carries(self) -> Iterable[Given]:
        target, name, arguments = self.operands
        if name is not None:
            return carried(target) if name in CONVERSIONS else ()
        if getattr(target, "name", None) in CONVERSIONS:
            return carried(member(arguments, 0.0)) + carried(member(arguments, 1.0))
        return ()

    def substituted(self, env: Env) -> Value:
        target, name, arguments = self.operands
        target, arguments = env.apply(target), env.apply(arguments)
        result = call(target, UNDEFINED, arguments) if name is None else send(target, name, arguments)
        return result.within(env.trail) if env.trail and isinstance(result, Symbolic) else result


def opened(value: Value) -> Value:
    return value.opened() if isinstance(value, Symbolic) and value.is_call else value


def core(value: Value) -> Value:
    return value.core() if isinstance(value, Symbolic) else value


def keys(value: Value) -> Iterable[Any]:
    return value.keys() if isinstance(value, Symbolic) else ()


def carried(value: Value) -> tuple[Given, ...]:
    return value.carried() if isinstance(value, Symbolic) else ()


def roots_of(value: Value) -> Roots:
    return value.roots if isinstance(value, Symbolic) else NO_ROOTS


def is_nullish(value: Value) -> bool:
    return value is None or value is UNDEFINED


def truth(value: Value) -> bool | None:
    if type(value) is bool:
        return value
    if isinstance(value, Symbolic):
        return value.truth()
    return value is not UNDEFINED and bool(value) and not (type(value) is float and math.isnan(value))


def member(target: Value, key: Value) -> Value:
    """Reading from nothing gives nothing, as with `?.`."""
    if type(key) is not str and isinstance(key, Symbolic):
        key = key.opened()
        if isinstance(key, Symbolic) and not key.is_key:
            return UNDEFINED if is_nullish(target) else UNKNOWN if target is UNKNOWN else Member(target, key)
    if isinstance(target, Symbolic):
        return target.member(key)
    return float(len(target)) if type(target) is str and key == "length" else UNDEFINED


def call(callee: Value, this: Value, arguments: Value) -> Value:
    return callee.call(this, arguments) if isinstance(callee, Symbolic) else UNDEFINED


TEXT_METHODS: dict[str, Callable[..., Value]] = {
    "trim": str.strip,
    "toString": str,
    "toLowerCase": str.lower,
    "toUpperCase": str.upper,
    "startsWith": str.startswith,
    "endsWith": str.endswith,
    "includes": str.__contains__,
    "concat": lambda *texts: "".join(texts),
}


def send(target: Value, name: str, arguments: Value) -> Value:
    if isinstance(target, Symbolic):
        return target.send(name, arguments)
    if is_nullish(target):
        return UNDEFINED
    if type(target) is str and name in TEXT_METHODS:
        texts = [opened(part) for part in arguments.parts()]
        if all(type(text) is str for text in texts) and (name == "concat" or len(texts) == (name[-1] in "hs")):
            return TEXT_METHODS[name](target, *texts)
    return Opaque(target, name, arguments)


def walk(value: Value, objects: int = 0, results: bool = False) -> Iterator[Symbolic]:
    """All that a value is made of, looking into objects and lists up to a depth, and maybe into what calls give."""
    seen: set[Symbolic] = set()
    stack = [(value, objects)] if isinstance(value, Symbolic) else []
    while stack:
        value, objects = stack.pop()
        if value in seen:
            continue
        seen.add(value)
        yield value
        if results and len(seen) < LARGEST and isinstance(result := value.opened(), Symbolic):
            stack.append((result, objects))
        objects -= value.is_object
        for part in value.parts() if objects >= 0 else ():
            if isinstance(part, Symbolic):
                stack.append((part, objects))


def given_in(value: Value, objects: int = 0) -> set[Given]:
    """The options among what `walk` gives. It is far quicker, as it leaves out whatever depends on none."""
    found: set[Given] = set()
    seen: set[Symbolic] = set()
    stack = [(value, objects)] if isinstance(value, Symbolic) else []
    while stack:
        value, objects = stack.pop()
        if type(value) is Given:
            found.add(value)
        elif value not in seen:
            seen.add(value)
            objects -= value.is_object
            for part in value.parts() if objects >= 0 else ():
                if isinstance(part, Symbolic) and part.roots:
                    stack.append((part, objects))
    return found
