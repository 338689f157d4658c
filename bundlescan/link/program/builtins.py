"""What the language and the compilers' helpers provide, as far as options pass through it."""

import math
import re
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from bundlescan.link.program.functions import Call, Closure
from bundlescan.link.program.objects import (
    NO_ARGUMENTS,
    Fields,
    Getter,
    Items,
    Merged,
    Thing,
    Token,
    Without,
    joined,
    listed,
    sliced,
    written,
)
from bundlescan.link.program.operators import WIDEST, Choice, as_number, as_text, choice, unary
from bundlescan.link.program.values import (
    ENVIRONMENT,
    MISSING,
    NO_ROOTS,
    UNKNOWN,
    Env,
    Lazy,
    Opaque,
    Operation,
    Symbolic,
    Value,
    call,
    core,
    forced,
    is_nullish,
    keys,
    member,
    opened,
    roots_of,
)
from bundlescan.parse.terms import UNDEFINED

# Code that asks where it runs is read as Node would run it.
CONSTANTS: dict[str, Value] = {
    **dict.fromkeys(("window", "document", "Deno", "Bun", "define", "EdgeRuntime"), UNDEFINED),
    "process.env": ENVIRONMENT,
    "Number.MAX_SAFE_INTEGER": 2.0**53 - 1,
    "Number.MIN_SAFE_INTEGER": 1 - 2.0**53,
    "Number.MAX_VALUE": sys.float_info.max,
    "Number.EPSILON": sys.float_info.epsilon,
    "Number.POSITIVE_INFINITY": math.inf,
    "Number.NEGATIVE_INFINITY": -math.inf,
    "Number.NaN": math.nan,
    "Math.PI": math.pi,
    "Math.E": math.e,
}
PRESENT = re.compile(r"(process|globalThis|console|fetch|Object|Symbol|Reflect|Promise|Math|JSON|Array|Number)\b")


class Builtin(Symbolic):
    """A global that the package does not define, a compiler's helper, or a regular expression."""

    __slots__ = ("is_key", "is_object", "name", "type")

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.is_key = name.startswith("Symbol.")
        self.is_object = name in BEHAVIOURS or name[0] == "/" or (name.count(".") < 2 and bool(PRESENT.match(name)))
        self.type = "function" if name in BEHAVIOURS else "object" if name in ("process", "globalThis") else None

    def member(self, key: Any) -> Value:
        if type(key) is not str or not key or len(self.name) > 60:
            return UNKNOWN
        return builtin(key if self.name == "globalThis" else f"{self.name}.{key}")

    def call(self, this: Value, arguments: Value) -> Value:
        behaviour = BEHAVIOURS.get(self.name)
        result = behaviour(Arguments(arguments)) if behaviour else MISSING
        return Opaque(self, None, arguments) if result is MISSING else result

    def send(self, name: str, arguments: Value) -> Value:
        if name == "apply" and self.name in BEHAVIOURS:
            return self.call(UNDEFINED, member(arguments, 1.0))
        if name == "bind":
            return self
        return call(self.member(name), self, arguments)


@cache
def builtin(name: str) -> Value:
    return CONSTANTS[name] if name in CONSTANTS else Builtin("globalThis" if name in ("global", "self") else name)


class External(Symbolic):
    """A dependency's module, or something under it."""

    __slots__ = ("name", "package")

    def __init__(self, package: str, name: str = "") -> None:
        super().__init__()
        self.package, self.name = package, name

    def member(self, key: Any) -> Value:
        if key == "default" and not self.name:
            return self
        return External(self.package, f"{self.name}.{key}".lstrip(".")) if type(key) is str else UNKNOWN

    def send(self, name: str, arguments: Value) -> Value:
        return Opaque(self.member(name), None, arguments)


class Keys(Operation):
    """(object,): its keys or entries, as a loop that copies them sees them."""

    __slots__ = ()

    def substituted(self, env: Env) -> Value:
        return Keys(env.apply(self.operands[0]))


class Descriptors(Keys):
    __slots__ = ()

    def substituted(self, env: Env) -> Value:
        return Descriptors(env.apply(self.operands[0]))


class New(Opaque):
    __slots__ = ()
    is_object = True

    def substituted(self, env: Env) -> Value:
        return constructed(env.apply(self.operands[0]), env.apply(self.operands[2]))


def constructed(function: Value, arguments: Value) -> Value:
    function = opened(function)
    inner = core(function)
    if type(inner) is Closure:
        return Call(function, UNDEFINED, arguments, "new")
    if type(function) is Choice and function.width <= WIDEST:
        test, then, otherwise = function.operands
        return choice(test, constructed(then, arguments), constructed(otherwise, arguments))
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


class Arguments:
    __slots__ = ("all",)

    def __init__(self, arguments: Value) -> None:
        self.all = arguments

    def __getitem__(self, index: int) -> Value:
        return member(self.all, float(index))

    def later(self, index: int) -> Value:
        return self.all.items[index] if type(self.all) is Items and index < len(self.all.items) else UNKNOWN

    def constants(self) -> list[Value] | None:
        values = [opened(value) for value in self.all.parts()] if type(self.all) is Items else [UNKNOWN]
        return None if not values or any(isinstance(value, Symbolic) for value in values) else values


Behaviour = Callable[[Arguments], Value]
"""Gives MISSING to leave the call as it is."""


def _numeric(function: Callable[..., float]) -> Behaviour:
    def behaviour(arguments: Arguments) -> Value:
        constants = arguments.constants()
        try:
            return MISSING if constants is None else float(function(*map(as_number, constants)))
        except (ValueError, OverflowError, TypeError):
            return math.nan

    return behaviour


def _of_constant(function: Callable[[Value], Value], of_object: Value = MISSING) -> Behaviour:
    def behaviour(arguments: Arguments) -> Value:
        value = opened(arguments[0])
        return function(value) if not isinstance(value, Symbolic) else of_object if value.is_object else MISSING

    return behaviour


def _leading_number(value: Value) -> float:
    match = re.match(r"\s*[-+]?\d+(\.\d+)?", as_text(value))
    return float(match[0]) if match else math.nan


def _is_array(arguments: Arguments) -> Value:
    value = opened(arguments[0])
    return type(value) is Items if not isinstance(value, Symbolic) or isinstance(value, Thing) else MISSING


def _assign(arguments: Arguments) -> Value:
    items = joined([], NO_ROOTS, arguments.all)
    return Merged([*map(forced, items.items), *([] if items.rest is None else [member(items.rest, "[]")])])


def _described(descriptor: Value) -> Value:
    getter = member(descriptor, "get")
    return member(descriptor, "value") if getter is UNDEFINED else Getter(getter)


def _define(arguments: Arguments, key: Value, value: Value) -> Value:
    key = opened(key)
    if isinstance(key, Symbolic) and not key.is_key:
        return arguments[0]
    return written(arguments[0], {key: value}, roots_of(arguments.all))


def _define_all(arguments: Arguments, entry: Callable[[Value], Value]) -> Value:
    table = opened(arguments[1])
    if type(table) is str:
        return _define(arguments, table, entry(arguments[2]))
    if type(table) is Descriptors:
        return Merged((arguments[0], table.operands[0]))

    def value(key: Any) -> Value:
        found = table.raw(key)
        return found if type(found) is Getter else entry(found)

    entries = {key: Lazy(value, key) for key in keys(table)}
    return written(arguments[0], entries, roots_of(table))


def _create_class(arguments: Arguments) -> Value:
    def members(index: int) -> dict[Any, Value]:
        listing = opened(arguments[index])
        descriptors = listing.parts() if type(listing) is Items else ()
        return {opened(member(each, "key")): Lazy(_described, each) for each in descriptors}

    roots = roots_of(arguments.all)
    prototype = written(member(arguments[0], "prototype"), members(1), roots)
    return written(arguments[0], {**members(2), "prototype": prototype}, roots)


def _inherit(arguments: Arguments) -> Value:
    own, inherited = opened(member(arguments[0], "prototype")), member(arguments[1], "prototype")
    prototype = Fields({key: Lazy(own.raw, key) for key in keys(own)}, inherited)
    return written(arguments[0], {"prototype": prototype, "__proto__": arguments[1]}, roots_of(arguments[1]))


def _call_super(arguments: Arguments) -> Value:
    parent = member(arguments[1], "__proto__")
    passed = NO_ARGUMENTS if arguments[2] is UNDEFINED else arguments[2]
    return Call(parent, arguments[0], passed, "super") if type(core(parent)) is Closure else arguments[0]


def _last_function(arguments: Arguments) -> Value:
    return next((arguments[index] for index in (3, 2, 1, 0) if type(core(arguments[index])) is Closure), UNKNOWN)


def _run_async(arguments: Arguments) -> Value:
    passed = arguments[1] if isinstance(arguments[1], Symbolic) else NO_ARGUMENTS
    return call(_last_function(arguments), arguments[0], passed)


def _run_generator(arguments: Arguments) -> Value:
    """The state machine comes first and its receiver third, or the receiver first."""
    function = arguments[0] if type(core(arguments[0])) is Closure else arguments[1]
    return call(function, arguments[2] if function is arguments[0] else arguments[0], listed([UNKNOWN]))


def _rest(arguments: Arguments) -> Value:
    taken = opened(arguments[1])
    return Without(arguments[0], taken.parts() if type(taken) is Items else ())


def _private_get(arguments: Arguments) -> Value:
    if arguments[2] == "m":
        return arguments[3]
    if type(core(arguments[2])) is Closure:
        return call(arguments[2], arguments[0], NO_ARGUMENTS)
    return member(arguments[0], arguments[1])


def _as_module(arguments: Arguments) -> Value:
    module = opened(arguments[0])
    if not isinstance(module, Thing) or module.member("__esModule") is True:
        return module
    return Fields({"default": module}, module)


def _export_all(target: Value, source: Value) -> Value:
    source = opened(source)
    if type(source) is External:
        return written(target, {source: source}, NO_ROOTS)
    names = [key for key in keys(source) if key not in ("default", "__esModule", *keys(target))]
    return written(target, {key: Lazy(source.member, key) for key in names}, NO_ROOTS)


class Loader(Thing):
    """Runs the CommonJS modules that a bundler wrapped in functions."""

    __slots__ = ("loaded", "table", "takes_id")
    type = "function"

    def __init__(self, table: Value, takes_id: bool) -> None:
        super().__init__()
        self.table, self.takes_id = table, takes_id
        self.loaded: dict[Closure, Value] = {}

    def raw(self, key: Any) -> Value:
        roles = {"d": "export", "n": "default-getter"} if self.takes_id else {}
        return builtin(f"helper {roles[key]}") if key in roles else UNDEFINED

    def call(self, this: Value, arguments: Value) -> Value:
        factory = opened(forced(self.table))
        if self.takes_id:
            name = opened(member(arguments, 0.0))
            factory = member(factory, name) if name in keys(factory) or type(factory) is Items else UNKNOWN
        elif type(factory) is Fields:
            factory = member(factory, next(iter(factory.entries), None))
        factory = core(factory)
        if type(factory) is not Closure:
            return UNKNOWN
        if factory not in self.loaded:
            self.loaded[factory] = UNKNOWN
            self.loaded[factory] = self._load(factory)
        return self.loaded[factory]

    def _load(self, factory: Closure) -> Value:
        exports = Fields({})
        module = Fields({"exports": exports})
        passed = [module, exports, self] if self.takes_id else [exports, module]
        frame = factory.outer.enter(factory.function, listed(passed), exports, 1)
        replaced, added = member(frame.mutated(passed.index(module)), "exports"), frame.mutated(passed.index(exports))
        return added if replaced is exports else replaced


def helper(role: str, table: Value) -> Value:
    return Loader(table, takes_id=True) if role == "require" else builtin(f"helper {role}")


def _first(arguments: Arguments) -> Value:
    return arguments[0]


HELPERS: dict[str, Behaviour] = {
    "assign": _assign,
    "async": _run_async,
    "call-super": _call_super,
    "commonjs": lambda arguments: Loader(arguments[0], takes_id=False),
    "concat": lambda arguments: arguments[1] if member(arguments[0], "length") == 0.0 else UNKNOWN,
    "create-binding": lambda a: _define(a, a[2] if a[3] is UNDEFINED else a[3], Lazy(lambda k: member(a[1], k), a[2])),
    "create-class": _create_class,
    "default-getter": lambda a: Fields({"a": a[0]}, builtin("helper identity")),
    "define-field": lambda arguments: _define(arguments, arguments[1], arguments.later(2)),
    "export": lambda arguments: _define_all(arguments, Getter),
    "export-object": lambda a: _define_all(Arguments(listed([Fields({"__esModule": True}), a[0]])), Getter),
    "export-star": lambda arguments: _export_all(arguments[1], arguments[0]),
    "generator": _run_generator,
    "identity": _first,
    "inherit": _inherit,
    "interop": _as_module,
    "private-get": _private_get,
    "private-method": lambda arguments: arguments[2],
    "re-export": lambda arguments: _export_all(arguments[0], arguments[1]),
    "regenerator": lambda arguments: Fields(
        dict.fromkeys(("mark", "m"), builtin("helper identity"))
        | dict.fromkeys(("wrap", "w"), builtin("helper generator"))
    ),
    "rest": _rest,
    "to-commonjs": lambda arguments: Fields({"__esModule": True}, arguments[0]),
    "typeof": lambda arguments: unary("typeof", arguments[0]),
}
"""What a helper rule's `acts_as` can name, beside "require"."""

BEHAVIOURS: dict[str, Behaviour] = {
    **{f"helper {role}": behaviour for role, behaviour in HELPERS.items()},
    **dict.fromkeys(("Object.freeze", "Object.seal", "Object", "structuredClone"), _first),
    **dict.fromkeys(("Promise.resolve", "Promise.all"), _first),
    **dict.fromkeys(("Object.keys", "Object.entries", "Object.getOwnPropertyNames"), lambda a: Keys(a[0])),
    **dict.fromkeys(("parseFloat", "Number.parseFloat"), _of_constant(_leading_number)),
    **dict.fromkeys(("parseInt", "Number.parseInt"), _of_constant(lambda value: _leading_number(value) // 1)),
    **dict.fromkeys(("isNaN", "Number.isNaN"), _of_constant(lambda value: math.isnan(as_number(value)))),
    **dict.fromkeys(
        ("isFinite", "Number.isFinite"), _of_constant(lambda x: type(x) is float and math.isfinite(x), False)
    ),
    **dict.fromkeys(
        ("Number.isInteger", "Number.isSafeInteger"), _of_constant(lambda x: type(x) is float and x.is_integer(), False)
    ),
    **dict.fromkeys(
        ("Object.hasOwn", "Object.prototype.hasOwnProperty.call"),
        lambda arguments: unary("not", unary("undefined", member(arguments[0], arguments[1]))),
    ),
    "Array.isArray": _is_array,
    "Array.prototype.slice.call": lambda a: sliced(a[0], a[1] if type(a[1]) is float else 0.0),
    "Boolean": _of_constant(lambda value: unary("not", unary("not", value)), True),
    "Number": _of_constant(as_number),
    "String": _of_constant(as_text),
    "Symbol": lambda arguments: Token("Symbol()"),
    "Symbol.for": _of_constant(lambda name: builtin(f"Symbol.for({as_text(name)!r})")),
    "Math.ceil": _numeric(math.ceil),
    "Math.floor": _numeric(math.floor),
    "Math.round": _numeric(lambda number: math.floor(number + 0.5)),
    "Math.trunc": _numeric(math.trunc),
    "Math.max": _numeric(lambda *numbers: math.nan if any(map(math.isnan, numbers)) else max(numbers)),
    "Math.min": _numeric(lambda *numbers: math.nan if any(map(math.isnan, numbers)) else min(numbers)),
    "Math.pow": _numeric(math.pow),
    "Object.assign": _assign,
    "Object.getOwnPropertyDescriptors": lambda arguments: Descriptors(arguments[0]),
    "Object.create": lambda arguments: Fields({}, UNDEFINED if is_nullish(arguments[0]) else arguments[0]),
    "Object.defineProperty": lambda arguments: _define(arguments, arguments[1], Lazy(_described, arguments[2])),
    "Object.defineProperties": lambda arguments: _define_all(arguments, _described),
}

MUTATORS = {
    **dict.fromkeys(("Object.assign", "Object.defineProperty", "Object.defineProperties"), 0),
    **{f"helper {role}": 0 for role in ("assign", "create-binding", "create-class", "define-field", "export")},
    "helper inherit": 0,
    "helper re-export": 0,
    "helper export-star": 1,
}
"""The position of the argument that each changes. It is also what they give here."""
