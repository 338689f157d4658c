"""The values of the evaluation. A constant is a Python constant, as in a term. All else is `Symbolic`."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from functools import reduce
from typing import Final

from msgspec import Struct

from bundlescan.evaluate.budget import Budget
from bundlescan.evaluate.primitives import code_units
from bundlescan.evaluate.recent import recent
from bundlescan.evaluate.texts import method_result
from bundlescan.ir.terms import UNDEFINED, Constant
from bundlescan.modules.versioning import is_hidden

type Value = Constant | Symbolic
type Roots = frozenset[object]
type Trail = tuple[Symbolic, ...]
"""The functions being unfolded, so that recursion ends."""


class Missing(Enum):
    """No value at all, which `None` cannot say because it is `null`."""

    MISSING = "missing"


MISSING: Final = Missing.MISSING
NO_ROOTS: Roots = frozenset()
EACH = "[]"
"""The key of any one item of a list."""
DEEPEST_OPTION = 6
LARGEST = 250
"""A larger expression is unknown, which bounds the cost of each substitution."""
ENVIRONMENT_NAME = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")


@recent
def united(one: Roots, other: Roots) -> Roots:
    """Most values have one of a few sets of roots, which they share."""
    return one if other <= one else other if one <= other else one | other


class Symbolic:
    """A value that is no constant. As it stands, one about which nothing is known."""

    __slots__ = ("roots",)
    roots: Roots
    """The argument lists that it may depend on. A substitution of others leaves it alone."""
    size = 0
    width = 1
    """How many outcomes it has."""
    name = ""
    """Of a global, an import or a symbol."""
    type_name: str | None = None
    """What `typeof` gives, where that is known."""
    is_object = False
    is_key = False
    is_call = False
    copied_into: Value = None
    """The object that a loop copied keys into to make this one."""

    def __init__(self) -> None:
        self.roots = NO_ROOTS

    def opened(self) -> Value:
        """What a call gives. Any other value is open already."""
        return self

    def truth(self) -> bool | None:
        return True if self.is_object else None

    def member(self, key: Value) -> Value:
        if type(key) is str and "_" in key and ENVIRONMENT_NAME.fullmatch(key):
            return ENVIRONMENT.member(key)  # Packages reach `process.env` through shims that cannot be followed.
        return UNKNOWN if type(self) is Symbolic else Member(self, key)

    def raw(self, key: Value) -> Value:
        """A member, with a getter not yet called."""
        return self.member(key)

    def keys(self) -> Iterable[Value]:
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

    def within(self, trail: Trail) -> Value:
        """The same value, with its calls marked as made while some functions were being unfolded."""
        return self

    def when(self, test: Value) -> Value:
        """For an object that was `copied_into` another: the same copy, made only of the keys that pass a test."""
        return self


UNKNOWN = Symbolic()


class Given(Symbolic):
    """What the caller passes: a function's argument list, which is a root, or something under it."""

    __slots__ = ("children", "parameters", "parent", "path", "root")

    def __init__(self, parent: Given | None = None, key: Value = None, parameters: Sequence[str] = ()) -> None:
        self.parent, self.parameters = parent, parameters
        self.children: dict[Value, Given] = {}
        self.root: Given = parent.root if parent else self
        self.path: tuple[Value, ...] = (*parent.path, key) if parent else ()
        self.roots = parent.roots if parent else frozenset((self,))

    def member(self, key: Value) -> Value:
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

    __slots__ = ("bindings", "budget", "memo", "roots", "roots_memo", "trail")

    def __init__(self, budget: Budget, bindings: dict[object, Value], trail: Trail = ()) -> None:
        self.budget, self.bindings, self.trail = budget, bindings, trail
        self.roots: Iterable[object] = bindings
        """What a value must depend on to change."""
        self.memo: dict[Symbolic, Value] = {}
        self.roots_memo: dict[Roots, Roots] = {}

    def roots_after(self, roots: Roots) -> Roots:
        after = self.roots_memo.get(roots)
        if after is None:
            kept = roots.difference(self.bindings)
            after = self.roots_memo[roots] = reduce(united, map(roots_of, self.bindings.values()), kept)
        return after

    def apply(self, value: Value) -> Value:
        if not isinstance(value, Symbolic) or value.roots.isdisjoint(self.roots):
            return value
        memo = self.memo
        if value in memo:
            return memo[value]
        budget = self.budget
        budget.left -= 1
        if budget.left < 0:
            return UNKNOWN
        memo[value] = UNKNOWN  # in case it holds itself
        result = memo[value] = value.substituted(self)
        return result


class Assuming(Env):
    """A substitution for single options, where a call has one for whole argument lists."""

    __slots__ = ()

    def __init__(self, budget: Budget, bindings: Mapping[Given, Value]) -> None:
        super().__init__(budget, {option: value for option, value in bindings.items()})  # noqa: C416 (a wider key type)
        self.roots = [option.root for option in bindings]


class Lazy(Struct, eq=False, kw_only=True):
    """A value that is worked out when first needed. One that needs itself is unknown."""

    value: Value | Missing = MISSING

    def work_out(self) -> Value:
        raise NotImplementedError


class Derived[T](Lazy):
    function: Callable[[T], Value]
    argument: T

    def work_out(self) -> Value:
        return self.function(self.argument)


class Borrowed(Lazy):
    """Another object's entry."""

    source: Value
    key: Value
    is_raw: bool = False
    """A getter stays one."""

    def work_out(self) -> Value:
        source = self.source
        return source.raw(self.key) if self.is_raw and isinstance(source, Symbolic) else member(source, self.key)


def forced(value: Value | Lazy) -> Value:
    if not isinstance(value, Lazy):
        return value
    known = value.value
    if known is MISSING:
        value.value = UNKNOWN
        known = value.value = value.work_out()
    return known


class Operation(Symbolic):
    """An expression that waits for what the caller gives."""

    __slots__ = ("_carried", "_members", "size")

    def __init__(self, *operands: Value) -> None:
        roots, size = NO_ROOTS, 1
        for operand in operands:
            if isinstance(operand, Symbolic):
                if (own := operand.roots) is not roots and own:
                    roots = united(roots, own) if roots else own
                size += operand.size
        self.roots, self.size = roots, size
        self._members: dict[Value, Value] | None = None
        self._carried: tuple[Given, ...] | None = None

    def carried(self) -> tuple[Given, ...]:
        if self._carried is None:
            self._carried = ()  # in case it carries itself
            self._carried = tuple(dict.fromkeys(self.carries()))
        return self._carried

    def carries(self) -> Iterable[Given]:
        return ()

    def member(self, key: Value) -> Value:
        """Always the same value for one key, so that a choice between two reads of it falls away."""
        members = self._members = self._members or {}
        if key in members:
            return members[key]
        members[key] = UNKNOWN
        found = members[key] = self.read(key)
        return found

    def read(self, key: Value) -> Value:
        return Symbolic.member(self, key) if self.size < LARGEST else UNKNOWN


class Member(Operation):
    """`target[key]`, where one of the two is not known."""

    __slots__ = ("key", "target")

    def __init__(self, target: Value, key: Value) -> None:
        Operation.__init__(self, target, key)
        self.target, self.key = target, key

    def parts(self) -> Sequence[Value]:
        return self.target, self.key

    def substituted(self, env: Env) -> Value:
        return member(env.apply(self.target), env.apply(self.key))


CONVERSIONS = frozenset(
    [
        *("Number", "String", "Boolean", "BigInt", "parseInt", "parseFloat", "Number.parseInt", "Number.parseFloat"),
        *("Math.floor", "Math.ceil", "Math.round", "Math.trunc", "Math.min", "Math.max"),
        *("trim", "toLowerCase", "toUpperCase", "toString"),
    ]
)
"""An option that passes through one of these is still that option."""


class Opaque(Operation):
    """A call of code that is not at hand: of `target` itself, or of its `method`."""

    __slots__ = ("arguments", "method", "target")

    def __init__(self, target: Value, method: str | None, arguments: Value) -> None:
        Operation.__init__(self, target, arguments)
        self.target, self.method, self.arguments = target, method, arguments

    def parts(self) -> Sequence[Value]:
        return self.target, self.arguments

    def carries(self) -> Iterable[Given]:
        if self.method is not None:
            only_strips = self.method == "replace" and member(self.arguments, 1.0) == ""  # such as a closing slash
            return carried(self.target) if self.method in CONVERSIONS or only_strips else ()
        if name_of(self.target) in CONVERSIONS:
            return carried(member(self.arguments, 0.0)) + carried(member(self.arguments, 1.0))
        return ()

    def substituted(self, env: Env) -> Value:
        target, arguments = env.apply(self.target), env.apply(self.arguments)
        result = call(target, UNDEFINED, arguments) if self.method is None else send(target, self.method, arguments)
        return result.within(env.trail) if env.trail and isinstance(result, Symbolic) else result


def opened(value: Value) -> Value:
    return value.opened() if isinstance(value, Symbolic) and value.is_call else value


def core(value: Value) -> Value:
    return value.core() if isinstance(value, Symbolic) else value


def keys(value: Value) -> Iterable[Value]:
    return value.keys() if isinstance(value, Symbolic) else ()


def parts(value: Value) -> Sequence[Value]:
    return value.parts() if isinstance(value, Symbolic) else ()


def carried(value: Value) -> tuple[Given, ...]:
    return value.carried() if isinstance(value, Symbolic) else ()


def roots_of(value: Value) -> Roots:
    return value.roots if isinstance(value, Symbolic) else NO_ROOTS


def name_of(value: Value) -> str:
    return value.name if isinstance(value, Symbolic) else ""


def is_nullish(value: Value) -> bool:
    return value is None or value is UNDEFINED


def truth(value: Value) -> bool | None:
    if type(value) is bool:
        return value
    if isinstance(value, Symbolic):
        return value.truth()
    return value is not UNDEFINED and bool(value) and value == value  # NaN differs from itself


def member(target: Value, key: Value) -> Value:
    """Reading from nothing gives nothing, as with `?.`."""
    if type(key) is not str and isinstance(key, Symbolic):
        key = key.opened()
        if isinstance(key, Symbolic) and not key.is_key:
            return UNDEFINED if is_nullish(target) else UNKNOWN if target is UNKNOWN else Member(target, key)
    if isinstance(target, Symbolic):
        return target.member(key)
    return len(code_units(target)) / 2 if type(target) is str and key == "length" else UNDEFINED


def call(callee: Value, this: Value, arguments: Value) -> Value:
    return callee.call(this, arguments) if isinstance(callee, Symbolic) else UNDEFINED


def send(target: Value, name: str, arguments: Value) -> Value:
    if isinstance(target, Symbolic):
        return target.send(name, arguments)
    if is_nullish(target):
        return UNDEFINED
    passed = [opened(part) for part in parts(arguments)]
    constants = [each for each in passed if not isinstance(each, Symbolic)]
    result = method_result(target, name, constants) if len(constants) == len(passed) and not is_hidden(target) else None
    return Opaque(target, name, arguments) if result is None else result
