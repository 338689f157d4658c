"""The call graph. A node is a function as it is evaluated for one kind of receiver, or a class."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct

from bundlescan.analyses.flow.site import Site
from bundlescan.analyses.memory import Memory
from bundlescan.evaluate.builtins import External
from bundlescan.evaluate.choices import Choice
from bundlescan.evaluate.dependencies import wrapped_in
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.functions import Call, Closure, Receiver, applied, calls_in
from bundlescan.evaluate.things import Items
from bundlescan.evaluate.values import Env, Given, Opaque, Symbolic, Value, name_of, roots_of
from bundlescan.ir.functions import CallSite, Guard
from bundlescan.ir.terms import UNDEFINED, Slot

type Route = tuple[Edge, ...]
"""The calls that lead from a function up to one of its callers, innermost first."""

DIRECT = ("call", "closure")
"""The edges along which a loop is traced. A "method" or a "callback" only carries options."""
MOST_RECEIVERS = 2000
"""A method that calls itself on a new object would else be evaluated for ever more kinds of them."""


class Node(Struct, eq=False):
    frame: Frame
    kind: Receiver | None = None
    """Set for a class: it stands for its constructor and for what its methods do with that one's options."""
    edges: list[Edge] = []
    acts: list[CallSite] = []
    """Its own calls that have a role."""
    roles: set[str] = set()
    """Those of the calls that it makes, itself or through others."""
    defaults: dict[tuple[Given, Site], Route] = {}
    """By its own option."""
    memory: Memory = {}


class Edge(Struct, eq=False):
    kind: Literal["call", "callback", "closure", "method"]
    caller: Node
    callee: Node
    _envs: tuple[Env, ...] | Call = ()
    guard: Guard | None = None
    offset: int = 0
    slot: Slot | None = None
    options: dict[Given, tuple[Given, ...]] = {}
    """For options of the callee, those of the caller that reach them."""

    @property
    def envs(self) -> tuple[Env, ...]:
        """Most calls pass no option, so a call's substitutions are made when first needed."""
        if isinstance(self._envs, Call):
            self._envs = self._envs.envs(self.callee.frame)
        return self._envs


def lifted(value: Value, path: Route) -> Value:
    for edge in path if roots_of(value) else ():
        value = applied(value, edge.envs)
    return value


class Explorer:
    """Makes nodes, and collects those that are new."""

    def __init__(self, role_of: Callable[[str], str]) -> None:
        self._role_of = role_of
        self.new: list[Node] = []
        self._made: defaultdict[int, int] = defaultdict(int)

    def function(self, frame: Frame) -> Node:
        if not isinstance(frame.node, Node):
            frame.node = Node(frame)
            self._made[id(frame.function)] += 1
            self.new.append(frame.node)
        return frame.node

    def class_(self, kind: Receiver) -> Node:
        if not isinstance(kind.node, Node):
            kind.node = Node(kind.frame, kind)
            self.new.append(kind.node)
        return kind.node

    def explore(self) -> list[Node]:
        """Finds the edges of the new nodes and of all that they lead to, and hands those nodes over."""
        for node in self.new:
            node.edges = [*self._members(node, node.kind)] if node.kind else [*self._calls(node)]
        found, self.new, self._made = self.new, [], defaultdict(int)
        return found

    def _members(self, node: Node, kind: Receiver) -> Iterable[Edge]:
        yield Edge("call", node, self.function(kind.frame))
        for key, method in kind.methods:
            # What an instance does when it is iterated, the caller thinks of as what the instance does.
            is_iteration = name_of(key).endswith("terator")
            yield Edge("closure" if is_iteration else "method", node, self.function(method.frame(kind)), method.envs)

    def _calls(self, node: Node) -> Iterable[Edge]:
        frame = node.frame
        if frame.outer is None:
            return
        for site in frame.function.calls:
            slot, guard, end = site.slot, site.guard, site.end
            frame.budget.renew()
            value = frame.evaluate(slot)
            if role := site.role or self._role_by_import(value):
                node.acts.append(CallSite(slot, guard, end, role))
                node.roles.add(role)
            if type(value) is Opaque and not value.method and isinstance(inner := wrapped_in(value.target), Symbolic):
                value = inner.call(UNDEFINED, value.arguments)
            for call in calls_in(value):
                if callee := self._callee(call):
                    yield (edge := Edge("call", node, callee, call, guard, end, slot))
                    for made in _callbacks(edge):
                        if callback := self._callee(made):
                            yield Edge("callback", node, callback, made, guard, end, slot)
        for definition in frame.function.closures:
            closure = frame.evaluate(definition.slot)
            if type(closure) is Closure:
                callee = self.function(closure.frame(None))
                yield Edge("closure", node, callee, (), definition.guard, closure.function.offset, definition.slot)

    def _callee(self, call: Call) -> Node | None:
        if call.load_depth:
            return None
        target, kind = call.callee()
        if target.node is None and self._made[id(target.function)] > MOST_RECEIVERS:
            return None
        takes_options = call.mode == "new" and type(call.arguments) is Items and call.arguments.items
        return self.class_(kind) if takes_options and kind else self.function(target)

    def _role_by_import(self, call: Value) -> str:
        """A minifier renames an import, but not what the dependency exports."""
        if type(call) is Choice and call.width < 4:
            return self._role_by_import(call.then) or self._role_by_import(call.otherwise)
        return self._role_of(call.target.name) if type(call) is Opaque and isinstance(call.target, External) else ""


def _callbacks(edge: Edge) -> list[Call]:
    """The calls that the callee makes, with arguments, of the functions that it is handed."""
    frame = edge.callee.frame
    if edge.callee.kind or not frame.function.calls_back:
        return []
    values = (frame.evaluate(slot) for slot in frame.function.calls_back)
    return [call for value in values for call in calls_in(applied(value, edge.envs))]


def callers_among(nodes: list[Node]) -> dict[Node, list[Edge]]:
    callers: dict[Node, list[Edge]] = {}
    for node in nodes:
        for edge in node.edges:
            callers.setdefault(edge.callee, []).append(edge)
    return callers


def spread_roles(callers: dict[Node, list[Edge]]) -> None:
    """A "step" stays where it is: too many functions make a call that may be anything."""
    for role in ("model", "tool"):
        waiting = [node for node in callers if role in node.roles]
        for node in waiting:
            for edge in callers.get(node, ()):
                if edge.kind in DIRECT and role not in edge.caller.roles:
                    edge.caller.roles.add(role)
                    waiting.append(edge.caller)
