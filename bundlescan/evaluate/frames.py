"""Evaluates the terms of one function."""

from collections.abc import Callable
from typing import Any

from bundlescan.evaluate.builtins import MUTATORS, Builtin, Keys, PrivateField, constructed, helper
from bundlescan.evaluate.functions import Call, Closure
from bundlescan.evaluate.objects import Fields, Getter, Items, Merged, Without, joined, sliced, written
from bundlescan.evaluate.operators import Changing, binary, chosen, unary
from bundlescan.evaluate.schemas import Defaulted, Schema
from bundlescan.evaluate.values import (
    EACH,
    NO_ROOTS,
    UNKNOWN,
    Given,
    Lazy,
    Member,
    Roots,
    Symbolic,
    Value,
    call,
    core,
    member,
    opened,
    roots_of,
    send,
    united,
)
from bundlescan.ir.terms import RECEIVER, SPREAD, UNDEFINED, Body, Function, Term, is_a


class Frame:
    __slots__ = (
        "arguments",
        "body",
        "evaluator",
        "function",
        "load_depth",
        "node",
        "outer",
        "roots",
        "this",
        "unit",
        "values",
    )

    def __init__(self, unit: Any, body: Body, function: Function, outer: Frame | None = None) -> None:
        self.unit, self.body, self.function, self.outer = unit, body, function, outer
        self.arguments: Value = UNDEFINED
        self.this: Value = UNDEFINED
        self.roots: Roots = NO_ROOTS
        self.load_depth = 1
        """How many calls deep it runs while its module loads. 0 when it runs on what a caller gives."""
        self.values: dict[int, Value] = {}
        self.node: Any = None
        self.evaluator = self.evaluate
        """One bound method for all of its lazy values."""

    def enter(self, function: Function, arguments: Value, this: Value, load_depth: int = 0) -> Frame:
        """The frame of a function defined in this one. With no arguments, it runs on whatever is given."""
        frame = Frame(self.unit, self.body, function, self)
        frame.arguments = Given(parameters=function.parameters) if arguments is None else arguments
        frame.this, frame.load_depth = this, load_depth and load_depth + 1
        frame.roots = united(united(self.roots, roots_of(frame.arguments)), roots_of(this))
        return frame

    def evaluate(self, term: Term) -> Value:
        kind = type(term)
        if kind is tuple:
            return HANDLERS[term[0]](self, term)
        if kind is not int:
            return term
        frame = self
        while term < frame.function.first_slot and frame.outer is not None:
            frame = frame.outer
        values = frame.values
        if term not in values:
            values[term] = UNKNOWN  # in case it needs itself
            held = self.body.slots[term]
            values[term] = HANDLERS[held[0]](frame, held) if type(held) is tuple else frame.evaluate(held)
        return values[term]

    def results(self) -> list[Value]:
        """What each `return` gives, without the cost of working out when."""
        found, waiting = [], [self.function.result]
        seen: set[int] = set()
        for term in waiting:
            held = term
            if type(term) is int:
                if term in seen:
                    continue
                seen.add(term)
                held = self.body.slots[term]
            if type(held) is int:
                waiting.append(held)
            elif is_a(held, "choice") and not self.load_depth:
                waiting += held[2:]
            elif type(held) is tuple and held[0] not in ("not", "binary", "nullish", "undefined"):
                found.append(self.evaluate(term))
        return found

    def mutated(self, position: int) -> Value:
        term = self.function.mutated.get(position)
        if term is None:
            return self.this if position == RECEIVER else member(self.arguments, float(position))
        return self.evaluate(term)

    def items(self, terms: tuple[Term, ...]) -> Items:
        items: list[Value] = []
        roots = NO_ROOTS
        for index, term in enumerate(terms):
            if type(term) is tuple and term[0] == "spread":
                spread = joined(items, self.roots, self.evaluate(term[1]))
                if spread.rest is not None:
                    return spread if index == len(terms) - 1 else Items(spread.items, spread.roots, UNKNOWN)
                items, roots = spread.items, self.roots
            else:
                items.append(Lazy(self.evaluator, term))
                roots = self.roots if type(term) is tuple or type(term) is int else roots
        return Items(items, roots)

    def key(self, term: Term) -> Value:
        return term if type(term) is str else opened(self.evaluate(term))

    def fields(self, entries: tuple[tuple[Term, Term], ...]) -> dict[Any, Value]:
        return {self.key(key): Lazy(self.evaluator, value) for key, value in entries}

    def on_unknown(self, term: Term) -> Value:
        return UNKNOWN

    on_caught = on_unknown

    def on_global(self, term: Term) -> Value:
        return self.unit.lookup(term[1])

    def on_prior(self, term: Term) -> Value:
        return self.unit.prior(term[1])

    def on_this(self, term: Term) -> Value:
        return self.this

    def on_arguments(self, term: Term) -> Value:
        return self.arguments

    def on_member(self, term: Term) -> Value:
        target, key = self.evaluate(term[1]), term[2]
        if type(key) is str and isinstance(target, Symbolic):
            return target.member(key)
        return member(target, self.evaluate(key))

    def on_call(self, term: Term) -> Value:
        _, callee, arguments = term
        if type(callee) is tuple and callee[0] == "member":
            target, name = self.evaluate(callee[1]), self.key(callee[2])
            if target is UNKNOWN:
                return UNKNOWN
            if type(name) is str:
                result = send(target, name, self.items(arguments))
            else:
                result = call(member(target, name), target, self.items(arguments))
        else:
            result = call(self.evaluate(callee), UNDEFINED, self.items(arguments))
        if self.load_depth and type(result) is Call and not result.load_depth and not result.roots:
            result.load_depth = self.load_depth
        return result

    def on_new(self, term: Term) -> Value:
        return constructed(self.evaluate(term[1]), self.items(term[2]))

    def on_super(self, term: Term) -> Value:
        parent, this = self.evaluate(term[1]), self.evaluate(term[3])
        return Call(parent, this, self.items(term[2]), "super") if type(core(parent)) is Closure else this

    def on_choice(self, term: Term) -> Value:
        return chosen(self.evaluate(term[1]), self.evaluator, term[1], term[2], term[3])

    def on_not(self, term: Term) -> Value:
        return unary(term[0], self.evaluate(term[1]))

    on_nullish = on_undefined = on_typeof = on_not

    def on_binary(self, term: Term) -> Value:
        return binary(term[1], self.evaluate(term[2]), self.evaluate(term[3]))

    def on_object(self, term: Term) -> Value:
        layers: list[Value] = []
        entries: dict[Any, Value] = {}
        for key, value in term[1]:
            if key != SPREAD:
                entries[self.key(key)] = Lazy(self.evaluator, value)
                continue
            layers += (Fields(entries, roots=self.roots), self.evaluate(value))
            entries = {}
        if not layers:
            return Fields(entries, roots=self.roots if entries else NO_ROOTS)
        return Fields(entries, Merged(layers), self.roots) if entries else Merged(layers)

    def on_array(self, term: Term) -> Value:
        return self.items(term[1])

    def on_regex(self, term: Term) -> Value:
        return Builtin(term[1])

    def on_function(self, term: Term) -> Value:
        return Closure(self.body.functions[term[1]], self)

    def on_getter(self, term: Term) -> Value:
        return Getter(self.evaluate(term[1]))

    def on_class(self, term: Term) -> Value:
        _, constructor, parent, methods, statics = term
        closure = self.evaluate(constructor)
        closure.is_class, closure.parent = True, opened(self.evaluate(parent))
        prototype = Fields(self.fields(methods), member(closure.parent, "prototype"), self.roots)
        return Fields({**self.fields(statics), "prototype": prototype}, closure, self.roots)

    def on_helper(self, term: Term) -> Value:
        return helper(term[1], Lazy(self.evaluator, term[2]))

    def on_with(self, term: Term) -> Value:
        target, key = self.evaluate(term[1]), self.key(term[2])
        if not isinstance(key, Symbolic) or key.is_key:
            return written(target, {key: Lazy(self.evaluator, term[3])}, self.roots)
        source = _source_of(key)
        if source is not None and type(read := self.evaluate(term[3])) is Member and read.operands[1] is key:
            source = read.operands[0]  # The keys may be those of the defaults, and the values the caller's.
        return target if source is None else Merged((target, source), copied_into=target)

    def on_without(self, term: Term) -> Value:
        return Without(self.evaluate(term[1]), term[2])

    def on_after(self, term: Term) -> Value:
        _, before, slot, position = term
        before, called = self.evaluate(before), self.body.slots[slot]
        if called[0] != "call":
            return before
        method = called[1][2] if type(called[1]) is tuple and called[1][0] == "member" else None
        if method == "set" and len(called[2]) == 2 and type(field := self.evaluate(called[1][1])) is PrivateField:
            return written(before, {field: Lazy(self.evaluator, called[2][1])}, self.roots)
        callee = core(self.evaluate(called[1]))
        if type(callee) is Builtin:
            if MUTATORS.get(callee.name) != position:
                return before
            arguments = self.items(called[2])
            arguments.items[position : position + 1] = [before]
            return callee.call(UNDEFINED, arguments)
        result = self.evaluate(slot)
        if type(result) is not Call:
            return before
        return result.mutated(position - (method in ("call", "apply")), before)

    def on_left(self, term: Term) -> Value:
        call = self.evaluate(term[1])
        return call.target()[0].evaluate(term[2]) if type(call) is Call else UNKNOWN

    def on_slice(self, term: Term) -> Value:
        return sliced(self.evaluate(term[1]), term[2])

    def on_each(self, term: Term) -> Value:
        return member(self.evaluate(term[1]), EACH)

    def on_key(self, term: Term) -> Value:
        return member(Keys(self.evaluate(term[1])), EACH)

    def on_counter(self, term: Term) -> Value:
        return Changing("counter", self.evaluate(term[1]), (self.unit, term[3]), term[2])

    def on_varying(self, term: Term) -> Value:
        return Changing("varying", self.evaluate(term[1]), (self.unit, term[2]))

    on_grown = on_varying

    def on_field(self, term: Term) -> Value:
        return Changing("field", self.evaluate(term[2]), term[1])

    def on_schema(self, term: Term) -> Value:
        return Defaulted(self.evaluate(term[1]))

    def on_shape(self, term: Term) -> Value:
        return Schema(self.evaluate(term[1]), self.evaluate(term[2]))


HANDLERS: dict[str, Callable[[Frame, Term], Value]] = {
    name.removeprefix("on_"): handler for name, handler in vars(Frame).items() if name.startswith("on_")
}


def _source_of(key: Value) -> Value:
    """The object that a loop takes a key from."""
    while type(key) is Member:
        key = key.operands[0]
    return key.operands[0] if type(key) is Keys else None
