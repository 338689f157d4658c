"""The values that stand for what lies outside a package."""

import re
from collections.abc import Callable, Sequence

from bundlescan.evaluate.choices import WIDEST, Choice, choice
from bundlescan.evaluate.functions import Call, Closure
from bundlescan.evaluate.objects import Entries, Fields, Merged, Token
from bundlescan.evaluate.things import Items, Thing, listed
from bundlescan.evaluate.values import (
    MISSING,
    UNKNOWN,
    Borrowed,
    Env,
    Lazy,
    Missing,
    Opaque,
    Operation,
    Symbolic,
    Value,
    call,
    core,
    keys,
    member,
    name_of,
    opened,
)
from bundlescan.ir.terms import UNDEFINED, Constant
from bundlescan.modules.versioning import is_hidden

PRESENT = re.compile(r"(process|globalThis|console|fetch|Object|Symbol|Reflect|Promise|Math|JSON|Array|Number)\b")


class Arguments:
    __slots__ = ("all",)

    def __init__(self, arguments: Value) -> None:
        self.all = arguments

    def __getitem__(self, index: int) -> Value:
        return member(self.all, float(index))

    def later(self, index: int) -> Value | Lazy:
        return self.all.items[index] if type(self.all) is Items and index < len(self.all.items) else UNKNOWN

    def constants(self) -> list[Constant] | None:
        values = [opened(value) for value in self.all.parts()] if type(self.all) is Items else []
        constants = [value for value in values if not isinstance(value, Symbolic) and not is_hidden(value)]
        return constants if 0 < len(constants) == len(values) else None


type Behaviour = Callable[[Arguments], Value | Missing]
"""Gives MISSING to leave the call as it is."""


class Builtin(Symbolic):
    """A global that the package does not define, a compiler's helper, or a regular expression."""

    __slots__ = ("behaviour", "is_key", "is_object", "lookup", "name", "type_name")

    def __init__(self, name: str, behaviour: Behaviour | None = None, lookup: Callable[[str], Value] | None = None):
        """`lookup` gives the global of a dotted name."""
        super().__init__()
        self.name, self.behaviour, self.lookup = name, behaviour, lookup
        self.is_key = name.startswith("Symbol.")
        self.is_object = bool(behaviour or name[0] == "/" or (name.count(".") < 2 and PRESENT.match(name)))
        self.type_name = "function" if behaviour else "object" if name in ("process", "globalThis") else None

    def member(self, key: Value) -> Value:
        if type(key) is not str or not key or len(self.name) > 60:
            return UNKNOWN
        return (self.lookup or Builtin)(key if self.name == "globalThis" else f"{self.name}.{key}")

    def call(self, this: Value, arguments: Value) -> Value:
        result = self.behaviour(Arguments(arguments)) if self.behaviour else MISSING
        return Opaque(self, None, arguments) if result is MISSING else result

    def send(self, name: str, arguments: Value) -> Value:
        if name == "apply" and self.behaviour:
            return self.call(UNDEFINED, member(arguments, 1.0))
        if name == "bind":
            return self
        return call(self.member(name), self, arguments)


class External(Symbolic):
    """A dependency's module, or something under it."""

    __slots__ = ("name", "package")

    def __init__(self, package: str, name: str = "") -> None:
        super().__init__()
        self.package, self.name = package, name

    def member(self, key: Value) -> Value:
        if key == "default" and not self.name:
            return self
        return External(self.package, f"{self.name}.{key}".lstrip(".")) if type(key) is str else UNKNOWN

    def send(self, name: str, arguments: Value) -> Value:
        return call(self.member(name), self, arguments)

    def construct(self, arguments: Value) -> Value:
        """None unless a rule says what `new` makes of it."""
        return None


class FileText(Symbolic):
    """The text of a JSON file of the package."""

    __slots__ = ("data",)

    def __init__(self, data: Value) -> None:
        super().__init__()
        self.data = data

    def send(self, name: str, arguments: Value) -> Value:
        return self if name in ("toString", "trim") else UNKNOWN


class Keys(Operation):
    """An object's keys or entries, as a loop that copies them sees them."""

    __slots__ = ("has_values", "target")

    def __init__(self, target: Value, has_values: bool = False) -> None:
        Operation.__init__(self, target)
        self.target, self.has_values = target, has_values

    def listing(self) -> Items | None:
        """For an object whose keys are all known."""
        target = opened(self.target)
        if not is_literal(target):
            return None
        names = [key for key in keys(target) if type(key) is str]
        return listed([listed([name, member(target, name)]) if self.has_values else name for name in names])

    def parts(self) -> Sequence[Value]:
        return (self.target,)

    def send(self, name: str, arguments: Value) -> Value:
        listing = self.listing() if name != "filter" else None  # What is left of a filter is still that object.
        return listing.send(name, arguments) if listing else super().send(name, arguments)

    def substituted(self, env: Env) -> Value:
        return type(self)(env.apply(self.target), self.has_values)


def is_literal(value: Value) -> bool:
    """Whether an object has no keys but those that are written down. An empty one is filled in somewhere else."""
    if type(value) is Merged:
        return all(is_literal(x) or (type(x) is Fields and x.base is UNDEFINED) for x in value.layers)
    return isinstance(value, Fields) and bool(value.entries) and (value.base is UNDEFINED or is_literal(value.base))


class Descriptors(Keys):
    __slots__ = ()


class New(Opaque):
    __slots__ = ()
    is_object = True

    def send(self, name: str, arguments: Value) -> Value:
        """A map or a set that is written down is a table."""
        given, key = opened(member(self.arguments, 0.0)), member(arguments, 0.0)
        if type(given) is Items and given.items and given.rest is None:
            if (name_of(self.target), name) == ("Set", "has"):
                return given.send("includes", arguments)
            if (name_of(self.target), name) == ("Map", "get") and (table := from_pairs(given)):
                return member(table, key) if isinstance(key, Symbolic) or key in table.entries else UNKNOWN
        return super().send(name, arguments)

    def substituted(self, env: Env) -> Value:
        return constructed(env.apply(self.target), env.apply(self.arguments))


def from_pairs(pairs: Items) -> Fields | None:
    entries: Entries = {opened(member(pair, 0.0)): Borrowed(pair, 1.0) for pair in pairs.parts()}
    return None if any(isinstance(key, Symbolic) for key in entries) else Fields(entries, roots=pairs.roots)


def constructed(function: Value, arguments: Value) -> Value:
    function = opened(function)
    inner = core(function)
    if type(inner) is Closure:
        return Call(function, inner, UNDEFINED, arguments, "new")
    if type(function) is Choice and function.width <= WIDEST:
        return choice(function.test, constructed(function.then, arguments), constructed(function.otherwise, arguments))
    if isinstance(inner, External) and (made := inner.construct(arguments)) is not None:
        return made
    if type(inner) is Builtin and inner.name in ("WeakMap", "WeakSet"):
        return PrivateField(f"new {inner.name}()")
    if type(inner) is Builtin and inner.name in ("Proxy", "helper identity"):
        return member(arguments, 0.0)
    return New(function, None, arguments) if isinstance(function, Symbolic) and function is not UNKNOWN else UNKNOWN


class PrivateField(Token):
    """A weak map. Compilers keep a private field's values in one, by instance."""

    __slots__ = ()

    def send(self, name: str, arguments: Value) -> Value:
        found = member(member(arguments, 0.0), self) if name == "get" else UNDEFINED
        return found if isinstance(found, Thing) else UNKNOWN
