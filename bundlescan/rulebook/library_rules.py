"""The rules that say what the functions of a dependency do with options."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from msgspec import field
from msgspec.structs import replace

from bundlescan.rulebook.base import Rule

SchemaRole = Literal[
    "object", "default", "prefault", "catch", "optional", "no-default", "partial", "pick", "omit", "same", "plain",
    "transform", "preprocess", "pipe", "lazy", "parse", "safe-parse", "json-schema", "json-keywords", "fields",
    "union", "parser", "default-value", "preferences",
]  # fmt: skip
FunctionRole = Literal[
    "assign", "merge", "defaults", "defaults-deep", "get", "default-to", "without", "identity", "checked", "as-list",
    "ambient", "inherit", "validator", "only", "defined-only", "is-undefined", "is-nullish", "is-type", "has",
    "merge-undefined", "defaults-nullish", "debug-switch", "environment", "result",
]  # fmt: skip
LibraryRole = Literal[SchemaRole, FunctionRole]
PARSING = ("parse", "safe-parse")


class LibraryRule(Rule, tag="library", frozen=True, kw_only=True):
    packages: tuple[str, ...] = ()
    """Each must match a whole specifier, or `specifier@range`. With none, the rule is for every dependency."""
    functions: dict[LibraryRole, tuple[str, ...]] = field(default_factory=dict)
    methods: dict[SchemaRole, tuple[str, ...]] = field(default_factory=dict)
    """Of its schemas."""
    result_key: str = ""
    """Where `safe-parse` or `checked` puts the value."""
    switch: str = ""
    """The option without which a `validator` fills in no defaults."""
    off_switch: str = ""
    """The option with which a parse, or a schema that is given it as `preferences`, fills in no defaults."""
    bundled: bool = False
    """It also reads a schema whose library is not known, such as one that a bundler copied in."""

    def covers(self, specifier: str, declared: str) -> bool:
        return any(
            re.fullmatch(each, text) for each in self.packages for text in (specifier, f"{specifier}@{declared}")
        )


class Meaning[Role](NamedTuple):
    role: Role
    rule: LibraryRule


class Dialect:
    """What the names of one dependency mean. The first rule that lists a name decides."""

    def __init__(self, rules: Sequence[LibraryRule]) -> None:
        self._rules = rules
        self.makes_schemas = any(rule.methods or {"object", "json-keywords"} & rule.functions.keys() for rule in rules)
        self._functions: dict[str, Meaning[LibraryRole] | None] = {}
        self._methods: dict[str, Meaning[SchemaRole] | None] = {}

    def function(self, name: str) -> Meaning[LibraryRole] | None:
        if name not in self._functions:
            self._functions[name] = _first(name, ((rule.functions, rule) for rule in self._rules))
        return self._functions[name]

    def method(self, name: str) -> Meaning[SchemaRole] | None:
        if name not in self._methods:
            self._methods[name] = _first(name, ((rule.methods, rule) for rule in self._rules))
        return self._methods[name]


def _first[Role](name: str, tables: Iterable[tuple[Mapping[Role, Sequence[str]], LibraryRule]]) -> Meaning[Role] | None:
    for table, rule in tables:
        for role, patterns in table.items():
            if any(re.fullmatch(pattern, name) for pattern in patterns):
                return Meaning(role, rule)
    return None


def _parsers(rule: LibraryRule) -> tuple[str, ...]:
    return tuple(name for role, names in rule.methods.items() if role in PARSING for name in names)


class Dialects:
    def __init__(self, rules: Sequence[LibraryRule]) -> None:
        self._named = [rule for rule in rules if rule.packages]
        self._general = [rule for rule in rules if not rule.packages]
        self._known: dict[tuple[str, ...], Dialect] = {}
        self._by_import: dict[tuple[str, str], Dialect] = {}
        self.bundled = Dialect([rule for rule in rules if rule.bundled])
        self._parsers = Dialect([replace(x, methods={"parse": _parsers(x)}) for x in rules])

    def may_parse(self, method: str) -> bool:
        """Whether the schemas of any library apply their defaults in a method of this name."""
        return self._parsers.method(method) is not None

    def of(self, specifier: str, declared: str = "") -> Dialect:
        """`declared` is the range of versions in the package.json of the package that imports it."""
        if (specifier, declared) not in self._by_import:
            own = [rule for rule in self._named if rule.covers(specifier, declared)]
            dialect = Dialect(own) if Dialect(own).makes_schemas else Dialect(own + self._general)
            self._by_import[specifier, declared] = self._known.setdefault(tuple(rule.id for rule in own), dialect)
        return self._by_import[specifier, declared]
