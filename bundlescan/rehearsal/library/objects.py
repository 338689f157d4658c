"""Objects, functions, maps and sets, and the helpers that compilers use for them."""

from collections.abc import Hashable

from bundlescan.ir.terms import UNDEFINED
from bundlescan.rehearsal.caller import item_of
from bundlescan.rehearsal.calls import construct
from bundlescan.rehearsal.iteration import Generator, advance, entries_of
from bundlescan.rehearsal.library.lists import mapped
from bundlescan.rehearsal.machine import Builtin, Builtins, Function, Machine
from bundlescan.rehearsal.members import copy_into, items_of, key_of, keys_of, looked_up, present, set_member
from bundlescan.rehearsal.operators import each_way, has
from bundlescan.rehearsal.paths import Outcome, value_of
from bundlescan.rehearsal.promises import promised
from bundlescan.rehearsal.values import (
    MISSING,
    Accessor,
    AnyKey,
    Arguments,
    Cells,
    Choice,
    Given,
    List,
    Native,
    Object,
    Table,
    Unknown,
    Value,
    argument,
    is_nullish,
    object_of,
    trace_of,
)

BUILTINS = Builtins()


@BUILTINS.named("Object", "freeze", "seal", "preventExtensions")
@BUILTINS.named("", "Object", "Proxy")
def _same(machine: Machine, this: Value, arguments: Arguments) -> Value:
    return argument(arguments, 0) if arguments else Object()


@BUILTINS.named("Object", "keys", "getOwnPropertyNames")
@BUILTINS.named("Reflect", "ownKeys")
def _keys(machine: Machine, this: Value, arguments: Arguments) -> Value:
    source = argument(arguments, 0)
    return Unknown(source.trace, True) if type(source) is Unknown else List(keys_of(machine, source))


@BUILTINS.named("Object", "getOwnPropertySymbols")
def _symbols(machine: Machine, this: Value, arguments: Arguments) -> Value:
    return List()


@BUILTINS.named("Object", "values")
def _values(machine: Machine, this: Value, arguments: Arguments) -> Value:
    source = argument(arguments, 0)
    return mapped(machine, _keys(machine, this, arguments), lambda key, _: machine.member(source, key, True))


@BUILTINS.named("Object", "entries")
def _entries(machine: Machine, this: Value, arguments: Arguments) -> Value:
    source = argument(arguments, 0)
    return mapped(
        machine, _keys(machine, this, arguments), lambda key, _: List([key, machine.member(source, key, True)])
    )


@BUILTINS.named("Object", "fromEntries")
def _from_entries(machine: Machine, this: Value, arguments: Arguments) -> Value:
    made = Object()

    def add(entry: Value) -> Outcome:
        set_member(machine, made, key_of(machine, machine.member(entry, "0")), machine.member(entry, "1"))
        return UNDEFINED

    value_of(machine.each(argument(arguments, 0), add))
    return made


@BUILTINS.named("Object", "assign")
@BUILTINS.named("helper", "assign")
def _assign(machine: Machine, this: Value, arguments: Arguments) -> Value:
    target = argument(arguments, 0)
    for source in arguments[1:]:
        if isinstance(target, Object):
            copy_into(machine, target, source)
        else:
            for key in keys_of(machine, source):
                set_member(machine, target, key, machine.member(source, key, True))
    return target


@BUILTINS.named("helper", "rest")
def _rest(machine: Machine, this: Value, arguments: Arguments) -> Value:
    copy_into(machine, rest := Object(), argument(arguments, 0), items_of(machine, argument(arguments, 1)).values)
    return rest


@BUILTINS.named("Object", "create")
def _create(machine: Machine, this: Value, arguments: Arguments) -> Value:
    prototype = argument(arguments, 0)
    return _define_all(machine, this, [Object(prototype if type(prototype) is Object else None), *arguments[1:]])


@BUILTINS.named("Object", "getPrototypeOf")
@BUILTINS.named("Reflect", "getPrototypeOf")
def _prototype_of(machine: Machine, this: Value, arguments: Arguments) -> Value:
    value = argument(arguments, 0)
    return (value.prototype if isinstance(value, Object) else None) or machine.native("Object.prototype")


@BUILTINS.named("Object", "setPrototypeOf")
def _set_prototype(machine: Machine, this: Value, arguments: Arguments) -> Value:
    value, prototype = argument(arguments, 0), argument(arguments, 1)
    if isinstance(value, Object) and isinstance(prototype, Object) and type(value) is not Function:
        value.prototype = prototype
    return value


@BUILTINS.named("Object", "defineProperty")
@BUILTINS.named("Reflect", "defineProperty")
def _define(machine: Machine, this: Value, arguments: Arguments) -> Value:
    target, key, descriptor = argument(arguments, 0), key_of(machine, argument(arguments, 1)), argument(arguments, 2)
    if type(key) is AnyKey:
        set_member(machine, target, key, machine.member(key.source, key))
    elif isinstance(target, Cells) and type(descriptor) is Object:
        accessor = Accessor()
        accessor.fields.update({name: descriptor.fields[name] for name in ("get", "set") if name in descriptor.fields})
        if accessor.fields or "value" in descriptor.fields:
            machine.paths.write(target, key, accessor if accessor.fields else descriptor.fields["value"])
    return target


@BUILTINS.named("Object", "defineProperties")
def _define_all(machine: Machine, this: Value, arguments: Arguments) -> Value:
    target, descriptors = argument(arguments, 0), argument(arguments, 1)
    for key in keys_of(machine, descriptors):
        _define(machine, this, [target, key, machine.member(descriptors, key)])
    return target


@BUILTINS.named("Object", "getOwnPropertyDescriptor")
def _descriptor(machine: Machine, this: Value, arguments: Arguments) -> Value:
    holder, key = argument(arguments, 0), key_of(machine, argument(arguments, 1))
    found = holder.fields.get(key) if isinstance(holder, Object) else None
    if type(found) is Accessor:
        return object_of(enumerable=True, get=found.fields.get("get"))
    return object_of(enumerable=True, writable=True, value=machine.member(holder, key, True))


@BUILTINS.named("Object", "getOwnPropertyDescriptors")
def _descriptors(machine: Machine, this: Value, arguments: Arguments) -> Value:
    made, holder = Object(), argument(arguments, 0)
    made.fields.update({key: _descriptor(machine, this, [holder, key]) for key in keys_of(machine, holder)})
    return made


@BUILTINS.named("Object", "hasOwn")
@BUILTINS.named("Reflect", "has")
def _has_own(machine: Machine, this: Value, arguments: Arguments) -> Value:
    return each_way(machine, argument(arguments, 0), lambda holder: has(machine, holder, argument(arguments, 1)))


@BUILTINS.named("object", "hasOwnProperty", "propertyIsEnumerable")
def _has_own_property(machine: Machine, this: Value, arguments: Arguments) -> Value:
    return _has_own(machine, this, [this, *arguments])


@BUILTINS.named("Object", "prototype")
@BUILTINS.named("object", "toString")
def _unknown(machine: Machine, this: Value, arguments: Arguments) -> Value:
    return this if isinstance(this, Unknown) else Unknown(truth=True, type="string")


@BUILTINS.named("Reflect", "get")
def _get(machine: Machine, this: Value, arguments: Arguments) -> Value:
    return machine.member(argument(arguments, 0), key_of(machine, argument(arguments, 1)))


@BUILTINS.named("Reflect", "construct")
def _construct(machine: Machine, this: Value, arguments: Arguments) -> Value:
    made = Object(machine.member(arguments[2], "prototype")) if arguments[2:] else None
    return construct(machine, argument(arguments, 0), items_of(machine, argument(arguments, 1)).values, made)


def _call_at_site(machine: Machine, function: Value, this: Value, arguments: Arguments) -> Value:
    return machine.call(function, this, arguments, machine.site_through_call())


@BUILTINS.named("function", "call")
def _call(machine: Machine, this: Value, arguments: Arguments) -> Value:
    return _call_at_site(machine, this, argument(arguments, 0), arguments[1:])


@BUILTINS.named("function", "apply")
def _apply(machine: Machine, this: Value, arguments: Arguments) -> Value:
    listed = present(machine, items_of(machine, argument(arguments, 1)))
    return _call_at_site(machine, this, argument(arguments, 0), listed)


@BUILTINS.named("function", "bind")
def _bind(machine: Machine, this: Value, arguments: Arguments) -> Value:
    return Native(lambda _, later: _call_at_site(machine, this, argument(arguments, 0), [*arguments[1:], *later]))


@BUILTINS.named("generator", "next")
def _next(machine: Machine, this: Value, arguments: Arguments) -> Value:
    return advance(machine, this) if type(this) is Generator else Unknown()


@BUILTINS.named("generator", "@@iterator", "@@asyncIterator")
def _itself(machine: Machine, this: Value, arguments: Arguments) -> Value:
    return this


@BUILTINS.named("helper", "async")
def _async(machine: Machine, this: Value, arguments: Arguments) -> Value:
    def run() -> Outcome:
        given = items_of(machine, argument(arguments, 1)).values
        generator = machine.call(arguments[-1], argument(arguments, 0), given)
        return generator.run(machine.awaited) if type(generator) is Generator else generator

    return promised(machine, run)


@BUILTINS.named("helper", "private-get")
def _private_get(machine: Machine, this: Value, arguments: Arguments) -> Value:
    """tsc passes a kind and then the method or getter. esbuild passes a getter alone."""
    holder, table, last = argument(arguments, 0), argument(arguments, 1), argument(arguments[2:][-1:], 0)
    if type(last) is Function:
        return last if arguments[2] == "m" else machine.call(last, holder, ())
    return machine.member(last, "value") if type(last) is Object else _table_get(machine, table, [holder])


def _table(is_set: bool) -> Builtin:
    def make(machine: Machine, this: Value, arguments: Arguments) -> Value:
        table = Table(is_set)

        def add(item: Value) -> Outcome:
            return _table_set(machine, table, [item] if is_set else [machine.member(item, key) for key in "01"])

        if not is_nullish(argument(arguments, 0)):
            value_of(machine.each(arguments[0], add))
        if isinstance(this, Object) and this.prototype is not None:
            return this
        return table

    return make


BUILTINS.update({"Map": _table(False), "WeakMap": _table(False), "Set": _table(True), "WeakSet": _table(True)})


def _entry(machine: Machine, table: Value, key: Value) -> Value:
    if not isinstance(table, Table):
        return Unknown()
    name: Hashable = machine.paths.settled(key)
    if type(name) is Choice and name not in table.fields:
        name = Unknown(trace_of(name, most=0))
    if name in table.fields or not isinstance(name, Unknown) or table.is_set:
        return table.fields.get(name, MISSING)
    found = looked_up(machine, table, name)
    return MISSING if found is UNDEFINED else found


@BUILTINS.named("table", "get")
def _table_get(machine: Machine, this: Value, arguments: Arguments) -> Value:
    return each_way(
        machine, _entry(machine, this, argument(arguments, 0)), lambda each: UNDEFINED if each is MISSING else each
    )


@BUILTINS.named("table", "has")
def _table_has(machine: Machine, this: Value, arguments: Arguments) -> Value:
    key = argument(arguments, 0)
    if type(this) is Table and this.is_set and getattr(key, "part", "") == "name":
        return any(isinstance(each, Given | AnyKey) for each in this.fields)
    return each_way(machine, _entry(machine, this, key), lambda each: each is not MISSING)


@BUILTINS.named("table", "set", "add")
def _table_set(machine: Machine, this: Value, arguments: Arguments) -> Value:
    if isinstance(this, Table) and arguments:
        machine.paths.write(this, machine.paths.settled(arguments[0]), arguments[-1])
    return this


@BUILTINS.named("table", "delete", "clear")
def _table_delete(machine: Machine, this: Value, arguments: Arguments) -> Value:
    if isinstance(this, Table):
        for key in [machine.paths.settled(arguments[0])] if arguments else [*this.fields]:
            machine.paths.write(this, key, MISSING)
    return True


def _listed(part: str) -> Builtin:
    def listed(machine: Machine, this: Value, arguments: Arguments) -> Value:
        entries = List(entries_of(machine, this) if isinstance(this, Table) else ())
        if not part or (isinstance(this, Table) and this.is_set):
            return entries
        return mapped(machine, entries, lambda entry, _: machine.member(entry, part))

    return listed


BUILTINS.update({"table.keys": _listed("0"), "table.values": _listed("1"), "table.entries": _listed("")})


@BUILTINS.named("table", "forEach")
def _for_each(machine: Machine, this: Value, arguments: Arguments) -> Value:
    keys = items_of(machine, _listed("0")(machine, this, ())).values

    def visit(value: Value, index: float) -> Value:
        return machine.call(argument(arguments, 0), UNDEFINED, (value, keys[int(index)]))

    return mapped(machine, _listed("1")(machine, this, ()), visit)


@BUILTINS.named("tools", "get", "has")
def _tool(machine: Machine, this: Value, arguments: Arguments) -> Value:
    return item_of(machine, this) if type(this) is Given else UNDEFINED
