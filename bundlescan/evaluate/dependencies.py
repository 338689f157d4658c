"""A dependency that is not at hand. Some of its functions have names that tell what they do with options."""

import re
from collections.abc import Callable
from functools import lru_cache

from bundlescan.evaluate.builtins import External, builtin, helper
from bundlescan.evaluate.choices import choice
from bundlescan.evaluate.objects import Merged
from bundlescan.evaluate.operators import unary
from bundlescan.evaluate.things import Items, listed
from bundlescan.evaluate.values import ENVIRONMENT, Opaque, Value, call, carried, keys, member, opened
from bundlescan.frontend.patterns import Patterns
from bundlescan.ir.terms import UNDEFINED


def _as_list(arguments: Items) -> Value:
    value = member(arguments, 0.0)
    is_list = call(builtin("Array.isArray"), UNDEFINED, arguments)
    return choice(unary("undefined", value), listed([]), choice(is_list, value, listed([value])))


def _checked(arguments: Items) -> Value:
    """The options may come as the one open field of an argument, beside a schema."""
    first = opened(member(arguments, 0.0))
    if "schema" not in keys(first):
        return first
    given = [value for key in keys(first) if key != "schema" and carried(value := member(first, key))]
    return given[0] if given else None


KNOWN_BY_NAME: dict[str, Callable[[Items], Value]] = {
    r"asArray|castArray|ensureArray|arrify": _as_list,
    r"(deep-?)?(merge|extend)(Deep|Configs?|Options|Objects)?|deepMerge|xtend|(object-)?assign": lambda arguments: (
        Merged(arguments.parts())
    ),
    r"defaults(Deep)?|defu": lambda arguments: Merged(reversed(arguments.parts())),
    r"(parse|validate)\w*(Options|Config|Settings|Params)|(strip|remove|omit)Undefined\w*|cloneDeep": _checked,
}

AMBIENT = re.compile(r"get\w*(Store|Config)")
"""Reads what an enclosing call has set. Like the environment, that is empty when the caller says nothing."""


@lru_cache(maxsize=1 << 10)
def _known_as(name: str) -> Callable[[Items], Value] | None:
    return next((each for pattern, each in KNOWN_BY_NAME.items() if re.fullmatch(pattern, name)), None)


class Imported(External):
    __slots__ = ()

    def member(self, key: Value) -> Value:
        found = super().member(key)
        if type(found) is not External:
            return found
        return ENVIRONMENT if key == "env" else Imported(found.package, found.name)

    def call(self, this: Value, arguments: Value) -> Value:
        name = self.name.rpartition(".")[2] or self.package.rpartition("/")[2].rpartition(".")[2]
        if AMBIENT.fullmatch(name) and type(arguments) is Items and not arguments.parts():
            return ENVIRONMENT.member(f"{name}()")
        behaviour = _known_as(name)
        result = behaviour(arguments) if behaviour and type(arguments) is Items and arguments.items else None
        return Opaque(self, None, arguments) if result is None else result

    def send(self, name: str, arguments: Value) -> Value:
        return call(self.member(name), self, arguments)


class Library(Imported):
    """The module itself, which may be one that compilers import their helpers from."""

    __slots__ = ("patterns",)

    def __init__(self, package: str, patterns: Patterns) -> None:
        super().__init__(package)
        self.patterns = patterns

    def member(self, key: Value) -> Value:
        role = "inherit" if key == "inherits" else self.patterns.helper_named(key) if type(key) is str else None
        return helper(role) if role else super().member(key)
