"""Lowers calls, and the expressions that run for their effects."""

import re

from tree_sitter import Node

from bundlescan.frontend.assignments import MEMBER, NAME, Assignments
from bundlescan.frontend.expressions import BINARY, IDENTIFIER, LOGICAL
from bundlescan.frontend.grammar import Field, branches, field, kinds, parts
from bundlescan.frontend.patterns import unnumbered
from bundlescan.frontend.scope import Path, Variable
from bundlescan.ir.terms import RECEIVER, UNDEFINED, UNKNOWN, Term, is_a

CALL = kinds("call_expression")
GROUP = kinds("sequence_expression", "parenthesized_expression", "await_expression")
ASSIGNING = kinds("binary_expression", "assignment_expression", "augmented_assignment_expression")
EXPORT_ALL = re.compile(
    rb"""Object\.keys\([\w$]+\)\.forEach\([\s\S]{0,60}["'`]default["'`][\s\S]*?"""
    rb"""(?:defineProperty\(([\w$]+),|([\w$]+)\[[\w$]+\]\s*=[^=])"""
)
"""Babel's and Rollup's `export *`. A group names the exports."""
EXPORT_STAR = ("helper", "export-star", UNDEFINED)
INLINED_SUPER = re.compile(rb"[\w$]+\(\)\?Reflect\.construct\([\w$]+,[\w$|\[\]]+,[\w$()]+\.constructor\):")
"""A compiled `super()` whose helper a minifier inlined."""
OLD_SUPER = re.compile(rb"(?:[\w$]+\s*!==\s*[\w$]+\s*&&\s*)?[\w$]+\.(?:call|apply)\(this\b")
"""With `|| this` after it, how tsc and Babel's loose mode compile `super()`."""
REGENERATOR = re.compile(rb"\.(w|wrap)\(")
"""In a generator that Babel marks for its runtime."""
STANDARD_METHODS = frozenset(
    """map filter forEach reduce some every find findIndex findLast flatMap flat includes indexOf lastIndexOf slice
    splice join split trim trimStart trimEnd startsWith endsWith replace replaceAll toLowerCase toUpperCase toString
    charAt charCodeAt substring padStart padEnd test sort reverse concat push pop shift unshift then catch finally has
    keys values entries at stringify isArray hasOwnProperty enqueue addEventListener removeEventListener
    pipeThrough pipeTo getReader getWriter releaseLock throwIfAborted""".split()  # noqa: SIM905
)
"""Calls to these are almost never the package's own functions, so they are not worth resolving."""


class Calls(Assignments):
    def on_new_expression(self, node: Node) -> Term:
        callee, arguments = self.lower(field(node, Field.constructor)), field(node, Field.arguments)
        slot = self.slot(("new", callee, self.items(arguments) if arguments else ()))
        self.function.calls.append((slot, self.guard, node.end_byte - self.start, ""))
        return slot

    def on_call_expression(self, node: Node, discarded: bool = False) -> Term:
        if mark := self.marks.with_value(node, self.root):
            return self._declared_default(node, mark[1])
        if self.state_fields and (sent := self.state_fields.get(self.bytes_of(node))):
            return sent.term
        function, argument_list = field(node, Field.function), field(node, Field.arguments)
        kind = function.type
        if kind == "identifier" and self.bytes_of(function) == b"await":
            return self.on_sequence_expression(argument_list)  # The grammar reads `await (0, a.b)(c)` as two calls.
        if kind == "super":
            return self.call_super(self.variable(b"super").term, self.items(argument_list), self.span(node)[1])
        callee = ("global", "require") if kind == "import" else self.lower(function)
        if argument_list.type != "arguments":
            return UNKNOWN  # a tagged template
        arguments = self.items(argument_list)
        method = callee[2] if type(callee) is tuple and callee[0] == "member" and type(callee[2]) is str else None
        if method in ("call", "apply"):
            callee, method, arguments = self._direct(callee, arguments)
        elif method in ("m", "mark") and len(arguments) == 1 and REGENERATOR.search(self.bytes_of(argument_list)):
            return arguments[0]
        elif method == "forEach" and discarded and (found := EXPORT_ALL.match(self.bytes_of(node))):
            exports, source = self.variable(found[1] or found[2]), self.opened(callee[1])[2][0]
            self.assign(exports, self.slot(("call", EXPORT_STAR, (source, exports.term))), (UNKNOWN,))
            return UNDEFINED
        if kind == "member_expression" and field(function, Field.object).type == "super":
            callee, arguments = ("member", callee, "call"), (self.variable(b"this").term, *arguments)
        slot = self.slot(("call", callee, arguments))
        if len(arguments) > 2 and is_a(arguments[2], "binary") and self._is_step(arguments):
            self.function.steps.append(
                (self.field_name(self.opened(arguments[2][2])) or "", None, self.guard, node.start_byte - self.start)
            )
        if method == "push":
            self._push(field(function, Field.object), callee[1], node)
        if method not in STANDARD_METHODS or self.is_this(callee[1]):
            role = self.patterns.role_of(self._label(callee, method, function))
            if role == "schema" and arguments and type(arguments[0]) is tuple and arguments[0][0] == "object":
                self.slots[slot] = ("shape", callee[1] if method else UNDEFINED, arguments[0])
                return slot
            self.function.calls.append((slot, self.guard, node.end_byte - self.start, role))
            if arguments and self._is_parameter(callee[1] if method in ("call", "apply") else callee):
                self.function.calls_back.append(slot)
            if discarded or (arguments and self.is_this(arguments[0])):
                self._side_effects(slot, callee, method, arguments, argument_list)
        return slot

    def _is_parameter(self, term: Term) -> bool:
        """A function's first slot holds its arguments."""
        term = self.opened(term) if type(term) is int else UNKNOWN
        return is_a(term, "member") and type(term[1]) is int and term[1] == self.function.first_slot

    def call_super(self, parent: Term, arguments: Path, end: int) -> Term:
        this = self.variable(b"this")
        slot = self.slot(("super", parent, arguments, this.term))
        self.function.calls.append((slot, self.guard, end, ""))
        self.assign(this, slot, (UNKNOWN,))
        return slot

    def on_ternary_expression(self, node: Node) -> Term:
        if not INLINED_SUPER.match(self.source, node.start_byte - self.start):
            return super().on_ternary_expression(node)
        parent, arguments, *_ = map(self.lower, parts(field(field(node, Field.consequence), Field.arguments)))
        return self.call_super(parent, (("spread", arguments),), self.span(node)[1])

    def on_binary_expression(self, node: Node) -> Term:
        if field(node, Field.right).type != "this" or not OLD_SUPER.match(self.source, *self.span(node)):
            return Assignments.on_binary_expression(self, node)
        call = field(node, Field.left)
        call = field(call, Field.right) or call
        if call.kind_id not in CALL or self.text_of(field(call, Field.function)).count(".") != 1:
            return super().on_binary_expression(node)
        parent, (_, *arguments) = self.lower(field(call, Field.function)), self.items(field(call, Field.arguments))
        passed = tuple(arguments) if parent[2] == "call" else tuple([("spread", each) for each in arguments])
        return self.call_super(parent[1], passed, self.span(node)[1])

    def _is_step(self, arguments: Path) -> bool:
        """Whether they are those of `set(this, field, get(this, field) + 1)`, a compiled `this.#field += 1`."""
        _, operator, left, right = arguments[2]
        read = self.opened(left)
        is_same_field = is_a(read, "call") and self.field_name(read) and read[2][1] == arguments[1]
        return bool(is_same_field and operator == "+" and type(right) is float and right == 1)

    def _direct(self, callee: Term, arguments: Path) -> tuple[Term, str, Path]:
        """`list.push.call(list, item)` as `list.push(item)`. Compilers split a call so around `?.` and `await`."""
        function, this = self.opened(callee[1]), self.opened(arguments[0]) if arguments else None
        if not is_a(function, "member") or type(function[2]) is not str or self.opened(function[1]) != this:
            return callee, callee[2], arguments
        if callee[2] == "call" or len(arguments) < 2:
            return function, function[2], arguments[1:]
        listed = arguments[1]
        return function, function[2], listed[1] if is_a(listed, "array") else (("spread", listed),)

    def _label(self, callee: Term, method: str | None, function: Node) -> str:
        """A call's name as call rules see it: `holder.method`, with what is not known left out."""
        if method is None:
            held = self.field_name(self.opened(callee))
            return held or (unnumbered(self.text_of(function)) if function.kind_id in IDENTIFIER else "")
        return f"{self.field_name(self.opened(callee[1])) or ''}.{method}"

    def _push(self, node: Node | None, items: Term, call: Node) -> None:
        place: int | str | None = self.field_name(self.opened(items))
        variable = self.find(self.bytes_of(node)) if node and node.kind_id in IDENTIFIER else None
        if place is None and (variable is None or self.state_fields):
            variable = self._holder(items) or variable
        if place is None and variable and type(variable.first) is int:
            place, first = variable.first, self.slots[variable.first]
            if type(first) is not tuple or first[0] != "grown":
                self.slots[variable.first] = ("grown", first, place)
        if place is not None:
            self.function.steps.append((place, items, self.guard, call.start_byte - self.start))

    def _holder(self, term: Term) -> Variable | None:
        """The variable that a compiler's temporaries were copied from."""
        holders = {variable.term: variable for _, variable in self.mutables if type(variable.term) is int}
        found = None
        while type(term) is int:
            found, term = holders.get(term, found), self.slots[term]
        return found

    def _side_effects(self, call: int, callee: Term, method: str | None, arguments: Path, nodes: Node) -> None:
        """Lets a call change the object that it gets first, as `Object.assign(this, options)` does."""
        if method and method not in ("call", "apply") and self.is_this(callee[1]):
            this = self.variable(b"this")
            self.assign(this, self.slot(("after", this.term, call, RECEIVER)), (UNKNOWN,))
            return
        for position, node in enumerate(parts(nodes)[:2]):
            if position and not self._may_change(node, arguments):
                break
            while node.kind_id in ASSIGNING and (self.function is self.module or len(arguments) == 1):
                node = field(node, Field.left)  # an enum's `Color || (Color = {})`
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

    def _may_change(self, second: Node, arguments: Path) -> bool:
        """Helpers take the exports second, and Babel's the instance whose private field it sets."""
        text = self.bytes_of(second)
        return text in (b"exports", b"module.exports") or (len(arguments) == 3 and self.is_this(arguments[1]))

    def _declared_default(self, node: Node, captures: dict[str, list[Node]]) -> Term:
        """A call that a rule says supplies `@value`: for `@option`, for `@key` of `@object`, or in a schema."""
        named = {name: self.key(nodes[0]) for name, nodes in captures.items() if name in ("option", "object", "key")}
        value = self.lower(captures["value"][0])
        if "object" in named and "key" in named:
            named["option"], key = named["object"], named["key"]
            for each in key.split(".") if type(key) is str else [key]:
                named["option"] = ("member", named["option"], each)
        if "option" not in named:
            return ("schema", value)
        option = self.shared(named["option"])
        return self.site(("choice", ("nullish", option), value, option), node)

    def discard(self, node: Node) -> Term:
        if node.kind_id in CALL:
            self.on_call_expression(node, discarded=True)
        elif node.kind_id in GROUP or (node.type == "unary_expression" and node.children[0].type in ("!", "void")):
            for part in parts(node):
                self.discard(part)
        elif node.kind_id in BINARY and (operator := field(node, Field.operator).type) in LOGICAL:
            left = field(node, Field.left)
            self.logical(operator, self.test(left), left, self.discard, node)
        elif node.type == "ternary_expression":
            condition, then, other = branches(node)
            self.branch(self.test(condition), condition, self.discard, then, other, node)
        else:
            self.lower(node)
        return UNDEFINED

    def on_sequence_expression(self, node: Node) -> Term:
        *effects, last = parts(node) or [node]
        for effect in effects:
            self.discard(effect)
        return self.lower(last)
