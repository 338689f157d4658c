"""Validation schemas, as far as their defaults go. Library rules say which role each function and method has."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from bundlescan.evaluate.choices import choice
from bundlescan.evaluate.functions import Closure
from bundlescan.evaluate.objects import Entries, Fields, Merged, Without
from bundlescan.evaluate.operators import unary
from bundlescan.evaluate.things import NO_ARGUMENTS, Items, Thing, listed
from bundlescan.evaluate.values import (
    Derived,
    Env,
    Opaque,
    Value,
    call,
    core,
    keys,
    member,
    opened,
    roots_of,
    united,
)
from bundlescan.ir.terms import UNDEFINED
from bundlescan.rulebook.library_rules import Dialect, LibraryRule, SchemaRole

DEEPEST = 3


class Traits(Struct, frozen=True):
    """What a schema makes of an absent value."""

    shape: Value = UNDEFINED
    """For an object, the schemas of its fields."""
    default: Value = UNDEFINED
    is_filled: bool = True
    """The defaults of its fields are added to its own default."""
    is_optional: bool = False


PLAIN = Traits()


class FieldSchema(Opaque):
    """The schema of anything but an object. It is written as the call that made it."""

    __slots__ = ("dialect", "traits")

    def __init__(self, made_by: Opaque, dialect: Dialect, traits: Traits) -> None:
        super().__init__(made_by.target, made_by.method, made_by.arguments)
        self.dialect, self.traits = dialect, traits

    def send(self, name: str, arguments: Value) -> Value:
        return _sent(self, name, arguments)

    def substituted(self, env: Env) -> Value:
        made_by = Opaque(env.apply(self.target), self.method, env.apply(self.arguments))
        return FieldSchema(made_by, self.dialect, _substituted(self.traits, env))


class Schema(Thing):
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
        return Schema(self.dialect, _substituted(self.traits, env))


def _substituted(traits: Traits, env: Env) -> Traits:
    return replace(traits, shape=env.apply(traits.shape), default=env.apply(traits.default))


def traits_of(value: Value) -> Traits | None:
    value = opened(value)
    return value.traits if type(value) is Schema or type(value) is FieldSchema else None


def defaults_in(traits: Traits, depth: int = 0) -> Fields:
    """Those of an object's fields."""
    found: Entries = {}
    for key in keys(traits.shape):
        field = _as_traits(member(traits.shape, key))
        if field and (value := _if_absent(field, depth + 1)) is not UNDEFINED:
            found[key] = value
    return Fields(found, roots=roots_of(traits.shape))


def _as_traits(field: Value) -> Traits | None:
    """Joi takes a plain object of schemas for the schema of an object."""
    return traits_of(field) or (
        Traits(field) if type(opened(field)) is Fields and core(field) is opened(field) else None
    )


def _if_absent(traits: Traits, depth: int) -> Value:
    """With no default of its own, an object still has those of its fields, for a caller who passes a part of it."""
    is_object = traits.default is UNDEFINED or isinstance(opened(traits.default), Fields | Merged)
    if not (is_object and traits.is_filled and depth <= DEEPEST and (nested := defaults_in(traits, depth)).entries):
        return traits.default
    return nested if traits.default is UNDEFINED else Merged((nested, traits.default))


def parsed(traits: Traits, given: Value) -> Value:
    if traits.shape is not UNDEFINED:
        return Merged((defaults_in(traits), given))
    return choice(unary("undefined", given), traits.default, given)


def from_json_schema(schema: Value) -> Traits:
    """Its fields are plain objects too, which `_json_field` reads when they are asked for."""
    own = keys(schema := opened(schema))
    parts = opened(member(schema, "allOf")) if "allOf" in own else None
    tables = [member(each, "properties") for each in (schema, *(parts.parts() if type(parts) is Items else ()))]
    fields: Entries = {key: Derived(_json_field, member(table, key)) for table in tables for key in keys(table)}
    default = member(schema, "default") if "default" in own else UNDEFINED
    return Traits(Fields(fields, roots=roots_of(schema)) if fields else UNDEFINED, default)


def _json_field(schema: Value) -> Value:
    return schema if traits_of(schema) else Schema(Dialect(()), from_json_schema(schema))


def is_json_schema(value: Value) -> bool:
    return type(value) is Fields and "properties" in value.entries and member(value, "type") == "object"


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
    if at is None and role in ("parse", "safe-parse"):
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
    if role == "parse":
        return parsed(subject, given[-1] if made_by.method is None and _are_steps(first) else first)
    if role == "safe-parse":
        data = parsed(subject, first)
        return Outcome({rule.result_key if rule else "": data}, data)
    traits = _BUILDERS[role](subject, first, given)
    return FieldSchema(made_by, dialect, traits) if traits.shape is UNDEFINED else Schema(dialect, traits)


def _are_steps(value: Value) -> bool:
    """TypeBox takes the names of the steps to run before the value."""
    return type(value) is Items and all(type(each) is str for each in value.parts())


class Outcome(Fields):
    """What a parse gives that does not throw: the value under one key, and that it went well."""

    __slots__ = ("data",)

    def __init__(self, entries: Entries, data: Value) -> None:
        super().__init__({**entries, "success": True}, roots=roots_of(data))
        self.data = data


def _joined(subject: Traits, first: Value, given: Sequence[Value]) -> Traits:
    """The fields of a table, of another schema or of a list of schemas, after the subject's own."""
    first = opened(first)
    others = first.parts() if type(first) is Items else [first, *filter(traits_of, given[1:])]
    shapes = [subject.shape, *(traits.shape if (traits := traits_of(each)) else each for each in others)]
    shapes = [shape for shape in shapes if shape is not UNDEFINED]
    joined = replace(subject, shape=shapes[0] if len(shapes) == 1 else Merged(shapes))
    return _with_keywords(joined, given[1:])


def _with_keywords(subject: Traits, given: Sequence[Value]) -> Traits:
    """The last argument may hold keywords of JSON Schema."""
    keywords = opened(given[-1]) if given else None
    has_default = type(keywords) is Fields and "default" in keywords.entries
    return replace(subject, default=member(keywords, "default")) if has_default else subject


def _result(value: Value) -> Value:
    """A function in the place of a default makes the default."""
    return opened(call(value, UNDEFINED, NO_ARGUMENTS)) if type(core(value)) is Closure else value


def _defaulted(subject: Traits, value: Value, is_filled: bool) -> Traits:
    if value is UNDEFINED:
        return replace(subject, is_optional=True)
    return Traits(subject.shape, _result(value), is_filled, is_optional=True)


def _caught(subject: Traits, value: Value) -> Traits:
    """An absent value is only an error where it is required."""
    return subject if subject.is_optional else _defaulted(subject, value, False)


def _transformed(subject: Traits, function: Value) -> Traits:
    """A default is stated as a caller would pass it, so before any transformation."""
    if subject.default is not UNDEFINED or not subject.is_optional:
        return subject
    return replace(subject, default=opened(call(function, UNDEFINED, listed([UNDEFINED]))))


def _preprocessed(subject: Traits, function: Value) -> Traits:
    value = opened(call(function, UNDEFINED, listed([UNDEFINED])))
    is_known = value is not UNDEFINED and (isinstance(value, Fields | Items) or type(value) in (str, float, bool))
    return replace(subject, default=value, is_filled=True) if is_known and value == value else subject


def _named_keys(mask: Value) -> list[Value]:
    mask = opened(mask)
    return [opened(each) for each in mask.parts()] if type(mask) is Items else [*keys(mask)]


def _dropped(subject: Traits, names: Iterable[Value]) -> Traits:
    return replace(subject, shape=Without(subject.shape, [*names]))


def _picked(subject: Traits, mask: Value) -> Traits:
    kept = _named_keys(mask)
    return _dropped(subject, (key for key in keys(subject.shape) if key not in kept))


_BUILDERS: dict[SchemaRole, Callable[[Traits, Value, Sequence[Value]], Traits]] = {
    "object": _joined,
    "default": lambda subject, first, _: _defaulted(subject, first, False),
    "prefault": lambda subject, first, _: _defaulted(subject, first, True),
    "catch": lambda subject, first, _: _caught(subject, first),
    "optional": lambda subject, first, _: replace(subject, is_optional=True),
    "no-default": lambda subject, first, _: Traits(subject.shape, is_optional=True),
    "partial": lambda subject, mask, _: _dropped(subject, _named_keys(subject.shape if mask is UNDEFINED else mask)),
    "pick": lambda subject, mask, _: _picked(subject, mask),
    "omit": lambda subject, mask, _: _dropped(subject, _named_keys(mask)),
    "same": lambda subject, first, _: subject,
    "fields": lambda subject, first, _: subject,
    "plain": lambda subject, first, _: PLAIN,
    "transform": lambda subject, first, _: _transformed(subject, first),
    "preprocess": lambda subject, first, _: _preprocessed(subject, first),
    "pipe": lambda subject, first, _: subject if subject.default is not UNDEFINED else traits_of(first) or subject,
    "lazy": lambda subject, first, _: traits_of(_result(first)) or PLAIN,
    "json-schema": lambda subject, first, _: subject if first is UNDEFINED else from_json_schema(first),
    "json-keywords": lambda subject, first, given: _with_keywords(subject, given),
}
