"""What compilers' helpers do. The rules in rules/helpers tell which function is which."""

from bundlescan.evaluate.builtins.outside import Arguments, Behaviour, Builtin, External, PrivateField
from bundlescan.evaluate.builtins.standard import assign, define, define_all, described, first, get, prototype_of
from bundlescan.evaluate.choices import choice
from bundlescan.evaluate.functions import Call, Closure
from bundlescan.evaluate.objects import Entries, Fields, Without, written
from bundlescan.evaluate.operators import unary
from bundlescan.evaluate.things import NO_ARGUMENTS, Getter, Items, Thing, joined, listed
from bundlescan.evaluate.values import (
    NO_ROOTS,
    UNKNOWN,
    Borrowed,
    Derived,
    Lazy,
    Symbolic,
    Value,
    call,
    core,
    forced,
    keys,
    member,
    opened,
    roots_of,
)
from bundlescan.ir.terms import UNDEFINED


def _define_members(target: Value, descriptors: Value) -> Value:
    descriptors = opened(descriptors)
    members = descriptors.parts() if type(descriptors) is Items else ()
    entries: Entries = {opened(member(each, "key")): Derived(described, each) for each in members}
    return written(target, entries, roots_of(descriptors))


def _create_class(arguments: Arguments) -> Value:
    prototype = _define_members(member(arguments[0], "prototype"), arguments[1])
    return written(_define_members(arguments[0], arguments[2]), {"prototype": prototype}, roots_of(prototype))


def _inherit(arguments: Arguments) -> Value:
    own, inherited = opened(member(arguments[0], "prototype")), member(arguments[1], "prototype")
    prototype = Fields({key: Borrowed(own, key, is_raw=True) for key in keys(own)}, inherited)
    return written(arguments[0], {"prototype": prototype, "__proto__": arguments[1]}, roots_of(arguments[1]))


class Super(Thing):
    """The parent constructor of a class that was compiled to a function."""

    __slots__ = ("parent",)
    type_name = "function"

    def __init__(self, child: Value) -> None:
        super().__init__()
        self.parent = member(child, "__proto__")

    def call(self, this: Value, arguments: Value) -> Value:
        passed = NO_ARGUMENTS if arguments is UNDEFINED else arguments
        closure = core(self.parent)
        return Call(self.parent, closure, this, passed, "super") if type(closure) is Closure else this


def _super_get(arguments: Arguments) -> Value:
    """(class, key, this, flags): flag 1 is for a member of the prototype, and 2 for one called with a list."""
    flags = int(given) if type(given := arguments[3]) is float and given in (1.0, 2.0, 3.0) else 0
    parent = member(arguments[0], "__proto__")
    found = member(member(parent, "prototype") if flags & 1 else parent, arguments[1])
    return Builtin("super", lambda listing: call(found, arguments[2], listing[0])) if flags & 2 else found


def _last_function(arguments: Arguments) -> Value:
    return next((arguments[index] for index in (3, 2, 1, 0) if type(core(arguments[index])) is Closure), UNKNOWN)


def _run_async(arguments: Arguments) -> Value:
    passed = arguments[1] if isinstance(arguments[1], Symbolic) else NO_ARGUMENTS
    return call(_last_function(arguments), arguments[0], passed)


def _concat(arguments: Arguments) -> Value:
    start = opened(arguments[0])
    return joined(start.items, start.roots, arguments[1]) if type(start) is Items and start.rest is None else UNKNOWN


def _rest(arguments: Arguments) -> Value:
    taken = opened(arguments[1])
    return Without(arguments[0], taken.parts() if type(taken) is Items else ())


def _unboxed(held: Value | Lazy) -> Value:
    """SWC and older Babel keep a private field's value in a property descriptor."""
    value = forced(held)
    is_box = type(value) is Fields and ("writable" in value.entries or {"get", "set"} <= value.entries.keys())
    return described(value) if is_box else value


def _set_private(arguments: Arguments, instance: int) -> Value:
    """Gives the value, as an assignment does. A frame that asks for the changed instance hands that over worked out."""
    value = Derived(_unboxed, arguments.later(2))
    if isinstance(arguments.later(instance), Lazy):
        return forced(value)
    return written(arguments[instance], {opened(arguments[1 - instance]): value}, roots_of(arguments.all))


def _private_get(arguments: Arguments) -> Value:
    """(instance, field, ...), or Babel's (field, instance). What follows is a method, a getter or a static's box."""
    if type(opened(arguments[0])) is PrivateField:
        return member(arguments[1], arguments[0])
    kind, last = (arguments[2], arguments[3]) if type(arguments[2]) is str else ("", arguments[2])
    if kind == "m":
        return last
    if type(core(last)) is Closure:
        return call(last, arguments[0], NO_ARGUMENTS)
    return get(arguments) if last is UNDEFINED else member(last, "value")


def _as_module(arguments: Arguments) -> Value:
    module = opened(arguments[0])
    if not isinstance(module, Thing) or module.member("__esModule") is True:
        return module
    return Fields({"default": module}, module)


def _export_all(target: Value, source: Value) -> Value:
    source = opened(source)
    if type(source) is External:
        return written(target, {source: source}, NO_ROOTS)
    taken = {"default", "__esModule", *keys(target)}
    return written(target, {key: Borrowed(source, key) for key in keys(source) if key not in taken}, NO_ROOTS)


class Loader(Thing):
    """Runs the CommonJS modules that a bundler wrapped in functions."""

    __slots__ = ("loaded", "table", "takes_id")
    type_name = "function"

    def __init__(self, table: Value | Lazy, takes_id: bool) -> None:
        super().__init__()
        self.table, self.takes_id = table, takes_id
        self.loaded: dict[Closure, Value] = {}

    def raw(self, key: Value) -> Value:
        roles: dict[Value, str] = {"d": "export", "n": "default-getter"} if self.takes_id else {}
        return helper(roles[key]) if key in roles else UNDEFINED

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
        passed: list[Value] = [module, exports, self] if self.takes_id else [exports, module]
        frame = factory.outer.enter(factory.function, listed(passed), exports, 1)
        replaced, added = member(frame.mutated(passed.index(module)), "exports"), frame.mutated(passed.index(exports))
        if replaced is exports or core(replaced) is not core(added):
            return added if replaced is exports else replaced
        # The two names stand for one object, which has what was added through either.
        return written(replaced, {key: Borrowed(added, key, is_raw=True) for key in keys(added)}, NO_ROOTS)


def helper(role: str, table: Value | Lazy = UNDEFINED) -> Value:
    """`table` is the variable that the rule's group of that name found."""
    if role == "require":
        return Loader(table, takes_id=True)
    return forced(table) if role == "wrapper" else HELPERS[role]


BEHAVIOURS: dict[str, Behaviour] = {
    "assign": assign,
    "async": _run_async,
    "call-super": lambda arguments: Super(arguments[1]).call(arguments[0], arguments[2]),
    "commonjs": lambda arguments: Loader(arguments[0], takes_id=False),
    "concat": _concat,
    "create-binding": lambda a: define(a, a[2] if a[3] is UNDEFINED else a[3], Borrowed(a[1], opened(a[2]))),
    "create-class": _create_class,
    "create-super": lambda arguments: Super(arguments[0]),
    "default-getter": lambda a: Fields({"a": a[0]}, HELPERS["identity"]),
    "define-field": lambda arguments: define(arguments, arguments[1], arguments.later(2)),
    "define-members": lambda arguments: _define_members(arguments[0], arguments[1]),
    "define-private": lambda arguments: _set_private(arguments, 0),
    "export": lambda arguments: define_all(arguments, Getter),
    "export-object": lambda a: define_all(Arguments(listed([Fields({"__esModule": True}), a[0]])), Getter),
    "export-star": lambda arguments: _export_all(arguments[1], arguments[0]),
    "get": get,
    "identity": first,
    "inherit": _inherit,
    "interop": _as_module,
    "nullish": lambda a: choice(unary("nullish", a[0]), call(a[1], UNDEFINED, NO_ARGUMENTS), a[0]),
    "private-get": _private_get,
    "private-method": lambda arguments: arguments[2],
    "private-set": lambda arguments: _set_private(arguments, 1),
    "prototype-of": prototype_of,
    "re-export": lambda arguments: _export_all(arguments[0], arguments[1]),
    "rest": _rest,
    "super-get": _super_get,
    "to-commonjs": lambda arguments: Fields({"__esModule": True}, arguments[0]),
    "typeof": lambda arguments: unary("typeof", arguments[0]),
}
"""What a helper rule's `acts_as` can name, beside "require" and "wrapper"."""
HELPERS: dict[str, Builtin] = {role: Builtin(f"helper {role}", behaviour) for role, behaviour in BEHAVIOURS.items()}
MUTATORS = {
    **dict.fromkeys(("assign", "create-binding", "create-class", "define-field", "define-private", "export"), 0),
    **dict.fromkeys(("define-members", "inherit", "re-export"), 0),
    **dict.fromkeys(("export-star", "private-set"), 1),
}
