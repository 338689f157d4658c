"""Lowers the expressions that change something: assignments, destructuring and calls."""

from collections.abc import Callable

from tree_sitter import Node

from bundlescan.parse.expressions import BINARY, IDENTIFIER, LOGICAL, Expressions, field
from bundlescan.parse.patterns import kinds, parts, unwrapped
from bundlescan.parse.scope import Path, Variable
from bundlescan.parse.terms import RECEIVER, UNDEFINED, UNKNOWN, Term

MEMBER, SUBSCRIPT = kinds("member_expression"), kinds("subscript_expression")
NAME = kinds("identifier", "this", "shorthand_property_identifier_pattern")
CALL, SEQUENCE = kinds("call_expression"), kinds("sequence_expression")
PATTERN = kinds("object_pattern", "array_pattern")

STANDARD_METHODS = frozenset(
    """map filter forEach reduce some every find findIndex findLast flatMap flat includes indexOf lastIndexOf slice
    splice join split trim trimStart trimEnd startsWith endsWith replace replaceAll toLowerCase toUpperCase toString
    charAt charCodeAt substring padStart padEnd test sort reverse concat push pop shift unshift then catch finally has
    keys values entries at stringify isArray hasOwnProperty enqueue addEventListener removeEventListener""".split()  # noqa: SIM905
)
"""Calls to these are almost never the package's own functions, so they are not worth resolving."""

Binder = Callable[[Node, Term], object]


class Effects(Expressions):
    sent: Term = UNKNOWN
    """What a lowered generator last yielded."""

    def target(self, node: Node) -> tuple[Variable, Path] | None:
        """The variable and the keys under it that an expression names."""
        kind = node.kind_id
        if kind in NAME:
            return self.variable(self.bytes_of(node)), ()
        if kind in MEMBER and self.bytes_of(node) == b"module.exports" and self.find(b"module") is None:
            return self.variable(b"exports"), ()
        if kind in MEMBER or kind in SUBSCRIPT:
            outer = self.target(field(node, "object"))
            key = self.key(field(node, "property" if kind in MEMBER else "index"))
            return outer and (outer[0], (*outer[1], key))
        if node.type == "parenthesized_expression":
            return self.target(unwrapped(node))
        self.lower(node)
        return None

    def write(self, variable: Variable, path: Path, value: Term) -> None:
        def updated(term: Term, keys: Path) -> Term:
            return ("with", term, keys[0], updated(("member", term, keys[0]), keys[1:])) if keys else value

        if path and not self.constructing and type(path[0]) is str and variable is self.find(b"this"):
            self.reassigned.add(path[0])
        self.assign(variable, self.slot(updated(variable.term, path)), path)

    def store(self, node: Node, value: Term) -> None:
        if node.kind_id in PATTERN:
            self.bind(node, value, self.store)
        elif target := self.target(node):
            self.write(*target, value)

    def on_assignment_expression(self, node: Node) -> Term:
        left, right = field(node, "left"), field(node, "right")
        name = left if left.kind_id in IDENTIFIER else field(left, "property")
        value = self.shared(self.named(right, name and self.bytes_of(name).decode(errors="replace")))
        target = None if left.kind_id in PATTERN else self.target(left)
        if target is None:
            if left.kind_id in PATTERN:
                self.store(left, value)
            return value
        variable, path = target
        opened = self.opened(value)
        if path and type(path[-1]) in (tuple, int):
            return self._copy(variable, path, value, node)
        if type(opened) is tuple and opened[:2] == ("binary", "+") and type(opened[3]) is float:
            before = variable.term
            for key in path:
                before = ("member", before, key)
            if opened[2] == before:
                return self.count(left, opened[3])
        old = variable.head if variable.owner is self.function else variable.first
        if not path and type(old) is int and (mark := self.marks.get(node.id)):
            self.function.refills.append((old, value, self.guard, node.start_byte - self.start, mark[0]))
        self.write(variable, path, value)
        if not path and self.function is self.module and self.globals.get(b"exports") is not variable:
            self._follow_exports(left, value)
        return value

    def _follow_exports(self, name: Node, value: Term) -> None:
        """After `app = module.exports = {}`, what is added to `app` is exported."""
        exports = self.globals.get(b"exports")
        if exports and type(value) is int and type(exports.term) is int and self.slots[exports.term] == value:
            self.assign(exports, self.slot(("global", self.bytes_of(name).decode(errors="replace"))))

    def _copy(self, variable: Variable, path: Path, value: Term, node: Node) -> Term:
        """A write under a computed key, which is how loops merge objects and gather rest parameters."""
        source, key = self.opened(value), self.opened(path[-1])
        if type(source) is tuple and source[0] == "member" and self.opened(source[1]) == ("arguments",):
            skipped = key[3] if type(key) is tuple and key[:2] == ("binary", "-") else 0.0
            self.assign(variable, self.slot(("slice", source[1], skipped)), path)
        else:
            self.write(variable, path, value)
            if len(path) == 1:
                self.site(variable.term, node)
        return value

    def on_augmented_assignment_expression(self, node: Node) -> Term:
        left, right, operator = field(node, "left"), field(node, "right"), field(node, "operator").type[:-1]
        if operator in ("+", "-") and right.type == "number":
            stride = self.lower(right)
            return self.count(left, stride if operator == "+" else -stride) if type(stride) is float else UNKNOWN
        before = self.shared(self.lower(left))
        if operator in LOGICAL:
            value = self.shared(self.site(self.logical(operator, before, left, self.lower, node), node))
        else:
            value = self.slot(("binary", operator, before, self.lower(right)))
        self.store(left, value)
        return value

    def on_update_expression(self, node: Node) -> Term:
        argument = field(node, "argument")
        stride = 1.0 if field(node, "operator").type == "++" else -1.0
        after = self.count(argument, stride)
        return after if argument.start_byte > node.start_byte else ("binary", "-", after, stride)

    def count(self, node: Node, stride: float) -> Term:
        """Steps a count and gives its new value. A field keeps its first value, and its steps are recorded."""
        before = self.lower(node)
        at = node.start_byte - self.start
        if node.kind_id not in IDENTIFIER:
            if stride == 1 and (place := self.field_name(self.opened(before))):
                self.function.steps.append((place, None, self.guard, at))
            return before
        variable = self.variable(self.bytes_of(node))
        if variable.owner is not self.function and stride == 1:
            self.function.steps.append((variable.first, None, self.guard, at))
            self.assign(variable, before)
            return before
        if stride == 1 and (place := self.field_name(self.opened(before))) and self.opened(before)[0] == "call":
            self.function.steps.append((place, None, self.guard, at))  # a lowered `this.#count++`
            return before
        variable.stride = stride
        self.assign(variable, self.slot(("binary", "+", before, stride)))
        return variable.term

    def bind(self, pattern: Node, value: Term, binder: Binder) -> None:
        """Takes a value apart as a pattern says, and hands each name to `binder`."""
        match pattern.type:
            case "assignment_pattern" | "object_assignment_pattern":
                value = self.shared(value)
                test, default = ("undefined", value), field(pattern, "right")
                fallback = self.arm(test, pattern, self.lower, default).result
                self.bind(field(pattern, "left"), self.site(("choice", test, fallback, value), pattern), binder)
            case "object_pattern":
                value, keys = self.shared(value), []
                for child in parts(pattern):
                    if child.type == "rest_pattern":
                        self.bind(parts(child)[0], ("without", value, tuple(keys)), binder)
                        continue
                    if child.type == "pair_pattern":
                        key, inner = self.key(field(child, "key")), field(child, "value")
                    else:
                        key, inner = self.bytes_of(field(child, "left") or child).decode(errors="replace"), child
                    if type(key) is str:
                        keys.append(key)
                    self.bind(inner, ("member", value, key), binder)
                self.function.keys.update(keys)
            case "array_pattern" | "formal_parameters":
                value, index = self.shared(value), 0.0
                for child in pattern.children:
                    if child.type == ",":
                        index += 1
                    elif child.type == "rest_pattern":
                        self.bind(parts(child)[0], ("slice", value, index), binder)
                    elif child.is_named and not child.is_extra:
                        self.bind(child, ("member", value, index), binder)
            case _:
                binder(pattern, value)

    def on_new_expression(self, node: Node) -> Term:
        callee, arguments = self.lower(field(node, "constructor")), field(node, "arguments")
        slot = self.slot(("new", callee, self.items(arguments) if arguments else ()))
        self.function.calls.append((slot, self.guard, node.end_byte - self.start, ""))
        return slot

    def on_call_expression(self, node: Node, discarded: bool = False) -> Term:
        mark = self.marks.get(node.id)
        if mark is not None and "value" in mark[1]:
            return self._declared_default(node, mark[1])
        function, argument_list = field(node, "function"), field(node, "arguments")
        kind = function.type
        if kind == "super":
            this = self.variable(b"this")
            slot = self.slot(("super", self.variable(b"super").term, self.items(argument_list), this.term))
            self.function.calls.append((slot, self.guard, node.end_byte - self.start, ""))
            self.assign(this, slot, (UNKNOWN,))
            return slot
        callee = ("global", "require") if kind == "import" else self.lower(function)
        if argument_list.type != "arguments":
            return UNKNOWN  # a tagged template
        arguments = self.items(argument_list)
        method = callee[2] if type(callee) is tuple and callee[0] == "member" and type(callee[2]) is str else None
        if method == "sent" and not arguments:
            return self.sent
        if kind == "member_expression" and field(function, "object").type == "super":
            callee, arguments = ("member", callee, "call"), (self.variable(b"this").term, *arguments)
        slot = self.slot(("call", callee, arguments))
        if method == "push":
            self._push(field(function, "object"), callee[1], node)
        if method not in STANDARD_METHODS or self.is_this(callee[1]):
            role = self.patterns.role_of(self._label(callee, method, function))
            if role == "schema" and arguments and type(arguments[0]) is tuple and arguments[0][0] == "object":
                self.slots[slot] = ("shape", callee[1] if method else UNDEFINED, arguments[0])
                return slot
            self.function.calls.append((slot, self.guard, node.end_byte - self.start, role))
            if discarded or (arguments and self.is_this(arguments[0])):
                self._side_effects(slot, callee, method, arguments, argument_list)
        return slot

    def _label(self, callee: Term, method: str | None, function: Node) -> str:
        """A call's name as call rules see it: `holder.method`, with what is not known left out."""
        if method is None:
            held = self.field_name(self.opened(callee))
            return held or (self.bytes_of(function).decode(errors="replace") if function.kind_id in IDENTIFIER else "")
        return f"{self.field_name(self.opened(callee[1])) or ''}.{method}"

    def _push(self, node: Node | None, items: Term, call: Node) -> None:
        place: int | str | None = self.field_name(self.opened(items))
        variable = self.find(self.bytes_of(node)) if node and node.kind_id in IDENTIFIER else None
        if place is None and variable and type(variable.first) is int:
            place, first = variable.first, self.slots[variable.first]
            if type(first) is not tuple or first[0] != "grown":
                self.slots[variable.first] = ("grown", first, place)
        if place is not None:
            self.function.steps.append((place, items, self.guard, call.start_byte - self.start))

    def _side_effects(self, call: int, callee: Term, method: str | None, arguments: Path, nodes: Node) -> None:
        """Lets a call change the object that it gets first, as `Object.assign(this, options)` does."""
        if method and method not in ("call", "apply") and self.is_this(callee[1]):
            this = self.variable(b"this")
            self.assign(this, self.slot(("after", this.term, call, RECEIVER)), (UNKNOWN,))
            return
        for position, node in enumerate(parts(nodes)[:2]):
            if position and self.bytes_of(node) not in (b"exports", b"module.exports"):
                break
            while node.type in ("binary_expression", "assignment_expression") and self.function is self.module:
                node = field(node, "left")  # an enum's `Color || (Color = {})`
            if node.kind_id in NAME or (node.kind_id in MEMBER and self.bytes_of(node).count(b"(") == 0):
                variable, path = self.target(node) or (None, ())
                if variable is not None:
                    before = variable.term
                    for key in path:
                        before = ("member", before, key)
                    after = ("after", before, call, position)
                    if path:
                        self.write(variable, path, after)
                    else:
                        self.assign(variable, self.slot(after), (UNKNOWN,))

    def _declared_default(self, node: Node, captures: dict[str, list[Node]]) -> Term:
        """A call that a rule says supplies `@value`: for `@option`, for `@key` of `@object`, or in a schema."""
        named = {name: self.key(nodes[0]) for name, nodes in captures.items() if name in ("option", "object", "key")}
        value = self.lower(captures["value"][0])
        if "object" in named and "key" in named:
            named["option"] = ("member", named["object"], named["key"])
        if "option" not in named:
            return ("schema", value)
        option = self.shared(named["option"])
        return self.site(("choice", ("nullish", option), value, option), node)

    def discard(self, node: Node) -> Term:
        """Lowers an expression for its effects alone."""
        if node.kind_id in CALL:
            self.on_call_expression(node, discarded=True)
        elif node.kind_id in SEQUENCE or node.type in ("parenthesized_expression", "await_expression"):
            for part in parts(node):
                self.discard(part)
        elif node.kind_id in BINARY and (operator := field(node, "operator").type) in LOGICAL:
            left = field(node, "left")
            self.logical(operator, self.test(left), left, self.discard, node)
        elif node.type == "ternary_expression":
            condition, then, other = (field(node, name) for name in ("condition", "consequence", "alternative"))
            self.branch(self.test(condition), condition, self.discard, then, other, node)
        else:
            self.lower(node)
        return UNDEFINED

    def on_sequence_expression(self, node: Node) -> Term:
        *effects, last = parts(node)
        for effect in effects:
            self.discard(effect)
        return self.lower(last)
