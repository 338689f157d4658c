"""Functions, classes and calls.

A function is evaluated once for each class of receiver, on arguments that stand for whatever is given. A call is then
a substitution in that result.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from bundlescan.evaluate.objects import Fields, Getter, Thing
from bundlescan.evaluate.operators import WIDEST, Changing, Choice, outcomes
from bundlescan.evaluate.values import (
    LARGEST,
    MISSING,
    UNKNOWN,
    Env,
    Given,
    Operation,
    Symbolic,
    Value,
    call,
    carried,
    core,
    keys,
    member,
    opened,
    roots_of,
    send,
    truth,
    united,
)
from bundlescan.ir.terms import RECEIVER, UNDEFINED, Function

if TYPE_CHECKING:
    from bundlescan.evaluate.frames import Frame

WIDEST_FAN_OUT = 1500
LONGEST_TRAIL = WIDEST_FAN_OUT.bit_length()
DEEPEST_LOAD = 5
Target = tuple["Frame", tuple[Env, ...], "Kind | None"]
Mode = Literal["call", "new", "super"]


class Closure(Thing):
    __slots__ = ("_frame", "_prototype", "envs", "function", "generic", "is_class", "outer", "parent")
    type = "function"
    generic: Closure

    def __init__(self, function: Function, outer: Frame) -> None:
        self.roots = outer.roots
        self.function, self.outer = function, outer
        self.envs: tuple[Env, ...] = ()
        """The substitutions in what it captured."""
        self.is_class = False
        self.parent: Value = UNDEFINED
        self.generic = self
        self._frame: Frame | None = None
        self._prototype: Value = None

    def raw(self, key: Any) -> Value:
        if key == "prototype":
            if self.generic._prototype is None:
                self.generic._prototype = Fields({})
            return self.generic._prototype
        return self.parent.raw(key) if isinstance(self.parent, Thing) else UNDEFINED

    def frame(self, kind: Kind | None, constructing: bool = False) -> Frame:
        """Its one evaluation for receivers of a kind."""
        generic = self.generic
        if kind is None or not self.function.uses_this:
            if generic._frame is None:
                generic._frame = self.outer.enter(self.function, None, UNKNOWN)
            return generic._frame
        if generic not in kind.frames:
            kind.frames[generic] = self.outer.enter(self.function, None, kind.blank if constructing else kind.this)
        return kind.frames[generic]

    def call(self, this: Value, arguments: Value) -> Value:
        return Call(self, this if self.function.uses_this else UNDEFINED, arguments)

    def substituted(self, env: Env) -> Value:
        copy = Closure(self.function, self.outer)
        copy.roots, copy.envs, copy.generic = env.roots_after(self.roots), (*self.envs, env), self.generic
        copy.is_class, copy.parent = self.is_class, self.parent
        return copy


class Kind:
    """The receivers that methods are evaluated for: the instances of a class, or one plain object."""

    def __init__(self, prototype: Thing, constructor: Closure | None) -> None:
        self.prototype, self.constructor = prototype, constructor
        self.frames: dict[Closure, Frame] = {}
        self.class_: Value = constructor
        """The constructor with its static fields."""
        self.node: Any = None
        self.roots = frozenset((self,))
        """An instance depends on its kind, so that a substitution can put another object in its place."""
        self.reading: set[Any] = set()
        """The fields being read. An instance that a method helped to build is laid over itself."""
        self.this: Value = prototype
        self.blank: Value = prototype
        self.instance: Value = prototype
        if constructor is not None:
            self.root = Given(parameters=constructor.function.parameters)
            self.blank, self.this = Instance(self, self.root, False), Instance(self, self.root, True)
            self.frame = self.frames[constructor] = constructor.outer.enter(constructor.function, self.root, self.blank)
            self.instance = self.blank

    def construct(self) -> None:
        """A constructor compiled for ES5 returns its instance."""
        returned = self.frame.evaluate(self.frame.function.last_return)
        is_own = isinstance(returned, Fields | Choice) and getattr(returned.core(), "kind", None) is self
        self.instance = returned if is_own else opened(self.frame.mutated(RECEIVER))

    @cached_property
    def methods(self) -> list[tuple[Any, Closure]]:
        found = []
        for key in keys(self.prototype):
            method = self.prototype.raw(key)
            method = core(method.operands[0] if type(method) is Getter else method)
            if type(method) is Closure and key != "constructor":
                found.append((key, method))
        return found


def class_kind(function: Value) -> Kind | None:
    constructor, prototype = core(function), opened(member(function, "prototype"))
    if type(constructor) is not Closure or not isinstance(prototype, Thing):
        return None
    prototype = prototype.generic
    if not hasattr(prototype, "as_prototype"):
        prototype.as_prototype = {}
    kinds: dict[Closure, Kind] = prototype.as_prototype
    if constructor.generic not in kinds:
        kinds[constructor.generic] = Kind(prototype, constructor.generic)
        kinds[constructor.generic].class_ = opened(function).generic if opened(function).is_object else constructor
        kinds[constructor.generic].construct()
    return kinds[constructor.generic]


def receiver(this: Value) -> tuple[Kind | None, Value]:
    """The kind of a receiver, and the arguments that it was constructed with."""
    for outcome in outcomes(this):
        inner = core(outcome)
        if type(inner) is Instance:
            return inner.kind, inner.arguments
        if isinstance(outcome, Thing) and type(inner) is not Given:
            plain = _before_writes(outcome)
            if plain is None:
                continue
            if not hasattr(plain, "as_receiver"):
                plain.as_receiver = Kind(plain, None)
            return plain.as_receiver, None
    return None, None


def _before_writes(value: Value) -> Value:
    """A plain object as it was made or loaded. What functions write to it later makes no new kind of receiver."""
    for _ in range(LARGEST):
        value = value.operands[2] if type(value) is Choice else value
        if isinstance(value, Thing):
            value = value.generic
            if not value.roots or (isinstance(value, Fields) and value.earlier is UNDEFINED):
                return value
            if isinstance(value, Fields) and type(value.earlier) is Closure:
                return value
            value = value.earlier if isinstance(value, Fields) else None
        elif type(value) is not Choice:
            break
    return None


class Instance(Thing):
    """`this`: in a constructor with no fields yet, in a method with those that the constructor leaves."""

    __slots__ = ("arguments", "complete", "kind")

    def __init__(self, kind: Kind, arguments: Value, complete: bool) -> None:
        super().__init__(united(roots_of(arguments), kind.roots))
        self.kind, self.arguments, self.complete = kind, arguments, complete

    def raw(self, key: Any) -> Value:
        kind = self.kind
        if not self.complete or key in kind.reading:
            found = kind.prototype.raw(key)
            return kind.class_ if key == "constructor" else found
        kind.reading.add(key)
        found = kind.instance.raw(key)
        kind.reading.remove(key)
        if not isinstance(found, Symbolic) and key in kind.frame.body.reassigned:
            return Changing("field", found, key)
        return found

    def keys(self) -> Iterable[Any]:
        if not self.complete or self in self.kind.reading:
            return ()
        self.kind.reading.add(self)
        found = keys(self.kind.instance)
        self.kind.reading.remove(self)
        return found

    def substituted(self, env: Env) -> Value:
        kind = self.kind
        if kind in env.bindings:
            return env.bindings[kind]
        arguments = env.apply(self.arguments)
        if arguments is self.arguments:
            return self
        return env.apply(kind.instance) if self.complete else Instance(kind, arguments, False)


class Call(Operation):
    """(function, this, arguments): a call of the package's own code, unfolded only when its result matters."""

    __slots__ = ("_result", "_target", "closure", "load_depth", "mode", "trail")
    is_call = True

    def __init__(self, function: Value, this: Value, arguments: Value, mode: Mode = "call") -> None:
        Operation.__init__(self, function, this, arguments)
        self.mode = mode
        self.closure: Closure = function.core()
        self.trail: tuple[Any, ...] = ()
        self.load_depth = 0
        """Above 0 for a call made while a module loads. That runs on its real arguments, as it may build classes."""
        self._result = MISSING
        self._target: Target | None = None

    def callee(self) -> tuple[Frame, Kind | None]:
        """The one evaluation of the function for this receiver, and the receiver's kind."""
        function, this, _ = self.operands
        kind = class_kind(function) if self.mode == "new" else None if this is UNDEFINED else receiver(this)[0]
        return self.closure.frame(kind, self.mode != "call"), kind

    def envs(self, frame: Frame, trail: tuple[object, ...] = ()) -> tuple[Env, ...]:
        """The substitutions that make the values of the callee's frame the caller's."""
        _, this, arguments = self.operands
        bindings = {frame.arguments: arguments}
        kind, constructed = (None, None) if this is UNDEFINED else receiver(this)
        if kind and constructed is not None and constructed is not kind.root:
            bindings[kind.root] = constructed
        return (*self.closure.envs, Env(bindings, trail))

    def target(self) -> Target:
        """The frame that it runs when it is unfolded, with its substitutions and the receiver's kind."""
        if self._target is None:
            closure, (_, this, arguments) = self.closure, self.operands
            if self.mode == "call" and 0 < self.load_depth <= DEEPEST_LOAD and not closure.roots:
                self._target = closure.outer.enter(closure.function, arguments, this, self.load_depth), (), None
            else:
                frame, kind = self.callee()
                self._target = frame, self.envs(frame, (*self.trail, closure.generic)), kind
        return self._target

    def _may_unfold(self) -> bool:
        """Each function on the way multiplies the calls that there may be to unfold."""
        fan_out = 1
        for closure in self.trail:
            fan_out *= min(len(closure.function.calls), 20) + 2
        return fan_out < WIDEST_FAN_OUT and self.closure.generic not in self.trail

    def opened(self) -> Value:
        if self._result is MISSING:
            self._result = UNKNOWN
            if self.mode == "super":
                self._result = opened(self.mutated(RECEIVER, self.operands[1]))
            elif self._may_unfold():
                frame, envs, kind = self.target()
                result = kind.instance if self.mode == "new" and kind else frame.evaluate(frame.function.result)
                self._result = opened(applied(result, envs))
        return self._result

    def mutated(self, position: int, before: Value) -> Value:
        """An argument, or the receiver, as the call leaves it."""
        if position not in self.closure.function.mutated or not self._may_unfold():
            return before
        frame, envs, kind = self.target()
        if position == RECEIVER and envs:
            if kind is None or kind.constructor is None:
                return before
            envs = (*envs[:-1], Env({**envs[-1].bindings, kind: before}, envs[-1].trail))
        after = applied(frame.mutated(position), envs)
        return before if after is UNKNOWN else after

    def truth(self) -> bool | None:
        return None if self.roots else truth(self.opened())

    def within(self, trail: tuple[object, ...]) -> Value:
        function, this, arguments = self.operands
        copy = Call(function, this, arguments, self.mode)
        copy.trail = (trail + self.trail)[:LONGEST_TRAIL]
        return copy

    def _branching(self) -> Value:
        """The callee's own result, if it branches. Asking that shares the work among all callers."""
        if self.mode != "call" or not self._may_unfold():
            return None
        frame = self.target()[0]
        result = frame.evaluate(frame.function.result)
        return result if type(result) in (Choice, Call) else None

    def read(self, key: Any) -> Value:
        result = self._branching()
        return member(self.opened(), key) if result is None else applied(member(result, key), self.target()[1])

    def keys(self) -> Iterable[Any]:
        return keys(self.opened()) if len(self.trail) < 3 else ()

    def core(self) -> Value:
        return core(self.opened())

    def parts(self) -> Sequence[Value]:
        return self.operands[2:]

    def carries(self) -> Iterable[Given]:
        if (result := self._branching()) is None:
            return carried(self.opened()) if self.mode == "call" else ()
        passed = [applied(option, self.target()[1]) for option in carried(result)]
        return [option for each in passed for option in carried(each)]

    def call(self, this: Value, arguments: Value) -> Value:
        return call(self.opened(), this, arguments)

    def send(self, name: str, arguments: Value) -> Value:
        return self if name in ("catch", "finally") else send(self.opened(), name, arguments)

    def substituted(self, env: Env) -> Value:
        function, this, arguments = self.operands
        function = env.apply(function)
        if type(core(function)) is not Closure:
            return UNKNOWN
        copy = Call(function, env.apply(this), env.apply(arguments), self.mode)
        copy.trail = (env.trail + self.trail)[:LONGEST_TRAIL]
        return copy


def applied(value: Value, envs: Iterable[Env]) -> Value:
    for env in envs:
        value = env.apply(value)
    return value


def calls_in(value: Value) -> list[Call]:
    """The calls that evaluating a call expression gave: several, where the callee was a choice."""
    if type(value) is Choice and value.width <= WIDEST:
        return calls_in(value.operands[1]) + calls_in(value.operands[2])
    return [value] if type(value) is Call else []
