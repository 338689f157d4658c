"""Schemas as values, and the calls that make them or parse with them."""

from collections.abc import Sequence

from bundlescan.evaluate.objects import Entries, Fields
from bundlescan.evaluate.schemas.building import BUILDERS
from bundlescan.evaluate.schemas.traits import (
    PLAIN,
    Described,
    Traits,
    from_json_schema,
    if_absent,
    is_json_schema,
    parsed,
    substituted,
    traits_of,
)
from bundlescan.evaluate.things import Items, Thing
from bundlescan.evaluate.values import (
    Env,
    Opaque,
    Value,
    member,
    opened,
    roots_of,
    truth,
    united,
)
from bundlescan.ir.terms import UNDEFINED
from bundlescan.rulebook.library_rules import Dialect, LibraryRule, SchemaRole


class FieldSchema(Opaque, Described):
    """The schema of anything but an object. It is written as the call that made it."""

    __slots__ = ("dialect", "traits")

    def __init__(self, made_by: Opaque, dialect: Dialect, traits: Traits) -> None:
        super().__init__(made_by.target, made_by.method, made_by.arguments)
        self.dialect, self.traits = dialect, traits

    def send(self, name: str, arguments: Value) -> Value:
        return _sent(self, name, arguments)

    def substituted(self, env: Env) -> Value:
        made_by = Opaque(env.apply(self.target), self.method, env.apply(self.arguments))
        return FieldSchema(made_by, self.dialect, substituted(self.traits, env))


class Schema(Thing, Described):
    """The schema of an object. Parsing with it is a merge over its defaults."""

    __slots__ = ("dialect", "traits")

    def __init__(self, dialect: Dialect, traits: Traits) -> None:
        super().__init__(united(roots_of(traits.shape), roots_of(traits.default)))
        self.dialect, self.traits = dialect, traits

    def raw(self, key: Value) -> Value:
        meaning = self.dialect.method(key) if type(key) is str else None
        return self.traits.shape if meaning and meaning.role == "fields" else UNDEFINED

    def send(self, name: str, arguments: Value) -> Value:
        return _sent(self, name, arguments)

    def substituted(self, env: Env) -> Value:
        return Schema(self.dialect, substituted(self.traits, env))


def _sent(schema: Schema | FieldSchema, name: str, arguments: Value) -> Value:
    """A method that no rule lists only refines the schema."""
    role, rule = schema.dialect.method(name) or ("same", None)
    given = arguments.parts() if type(arguments) is Items and role != "same" else ()
    return in_role(role, rule, schema.dialect, schema.traits, given, Opaque(schema, name, arguments))


def schema_function(role: SchemaRole, rule: LibraryRule | None, dialect: Dialect, made_by: Opaque) -> Value:
    """A function works on the first schema among its arguments, as a method does on its receiver."""
    arguments = made_by.arguments
    given = [*arguments.parts()] if type(arguments) is Items and role != "plain" else []
    at = next((index for index, each in enumerate(given) if traits_of(each)), None)
    if at is None and given and role in ("default", "prefault", "catch"):
        at = 0  # a schema that is not understood
    if at is None and role in ("parse", "safe-parse", "parser", "default-value"):
        at = next((index for index, each in enumerate(given) if is_json_schema(opened(each))), None)
        if at is None:
            return made_by
        return in_role(role, rule, dialect, from_json_schema(given.pop(at)), given, made_by)
    subject = PLAIN if at is None or role == "json-keywords" else traits_of(given.pop(at)) or PLAIN
    return in_role(role, rule, dialect, subject, given, made_by)


def in_role(
    role: SchemaRole,
    rule: LibraryRule | None,
    dialect: Dialect,
    subject: Traits,
    given: Sequence[Value],
    made_by: Opaque,
) -> Value:
    first = given[0] if given else UNDEFINED
    if rule and rule.off_switch and _is_on(rule.off_switch, given if role == "preferences" else given[1:]):
        subject = Traits(Fields({}))
    if role == "parse":
        return parsed(subject, given[-1] if made_by.method is None and _are_steps(first) else first)
    if role == "parser":
        return Check(subject)
    if role == "default-value":
        return if_absent(subject, 0)
    if role == "safe-parse":
        data = parsed(subject, first)
        return Outcome({rule.result_key if rule else "": data}, data)
    traits = BUILDERS[role](subject, first, given)
    return FieldSchema(made_by, dialect, traits) if traits.shape is UNDEFINED else Schema(dialect, traits)


def _is_on(switch: str, arguments: Sequence[Value]) -> bool:
    return any(truth(member(each, switch)) for each in arguments if isinstance(opened(each), Fields))


def _are_steps(value: Value) -> bool:
    """TypeBox takes the names of the steps to run before the value."""
    return type(value) is Items and all(type(each) is str for each in value.parts())


class Check(Thing):
    """A function that parses its argument with a schema."""

    __slots__ = ("traits",)
    type_name = "function"

    def __init__(self, traits: Traits) -> None:
        super().__init__(roots_of(traits.shape))
        self.traits = traits

    def call(self, this: Value, arguments: Value) -> Value:
        return parsed(self.traits, member(arguments, 0.0))

    def substituted(self, env: Env) -> Value:
        return Check(substituted(self.traits, env))


class Outcome(Fields):
    """What a parse gives that does not throw: the value under one key, and that it went well."""

    __slots__ = ("data",)

    def __init__(self, entries: Entries, data: Value) -> None:
        super().__init__({**entries, "success": True}, roots=roots_of(data))
        self.data = data
