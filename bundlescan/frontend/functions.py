"""Lowers functions and classes, and with them whole top-level statements."""

import re

from msgspec import Struct
from tree_sitter import Node

from bundlescan.frontend.expressions import BINARY, HANDLERS, IDENTIFIER
from bundlescan.frontend.grammar import JAVASCRIPT, Field, field, kinds, operands, parts
from bundlescan.frontend.machines import Machines
from bundlescan.frontend.patterns import LONGEST_HELPER, Patterns, unnumbered
from bundlescan.frontend.scope import Block, Variable
from bundlescan.ir.terms import (
    CAUGHT,
    RECEIVER,
    THROW,
    UNDEFINED,
    UNKNOWN,
    Body,
    Function,
    Guard,
    Term,
    is_a,
    new_function,
)

FUNCTION = kinds(
    "function_expression",
    "function_declaration",
    "generator_function",
    "generator_function_declaration",
    "arrow_function",
)
CLASS = kinds("class", "class_declaration")
MAY_RUN_A_FUNCTION = kinds("call_expression", "assignment_expression", "parenthesized_expression")
OWN_THIS = re.compile(rb"this(?!,\s*(?:null|arguments|void 0),\s*(?:void 0,\s*)?function)")
"""A compiled async function hands `this` to its helper, whether it uses it or not."""
SHARED_HELPER = re.compile(rb"\(?this\s*&&\s*this\.(__\w+)")
"""tsc looks for a global of the helper's name first, and no minifier renames that."""


class Pending(Struct):
    """A function whose body is lowered after the one around it, so that it sees the final values of its variables."""

    function: Function
    node: Node | None
    block: Block
    fields: list[Node] | None
    known_as: tuple[Block, bytes] | None = None
    """The variable that gets its result, if it is called at once."""
    run_by: Term = None
    """That call, where the module makes it."""


class Lowering(Machines):
    def __init__(self, root: Node, patterns: Patterns) -> None:
        super().__init__(root, patterns)
        self.pending: list[Pending] = []
        self.writes: dict[str, Term] = {}
        self.returns, self.jumps, self.mutables = [], [], []

    def declared(self, node: Node, name: str) -> Term:
        kind = node.kind_id
        shared = kind in BINARY and SHARED_HELPER.match(self.source, node.start_byte - self.start)
        if shared or name.startswith("_"):
            role = self.patterns.helper_named(shared[1].decode() if shared else name)
            if role and (kind in FUNCTION or b"function" in self.bytes_of(node)):
                return ("helper", role, UNDEFINED)
        if kind in CLASS:
            return self.on_class(node, name, is_variable=True)
        if kind not in MAY_RUN_A_FUNCTION:
            return self.named(node, name)
        first = len(self.pending)
        value = self.named(node, name)
        if len(self.pending) > first and is_a(call := self.opened(value), "call"):
            callee = self.opened(call[1])
            if len(call[2]) == 2 and type(call[2][1]) is str and is_a(self.opened(call[2][0]), "function"):
                self.pending[first].function.name = call[2][1]  # esbuild's `keepNames`
            elif is_a(callee, "function") and self.pending[first].function is self.functions[callee[1]]:
                self.pending[first].known_as = self.block, name.encode()
                self.pending[first].run_by = value if self.function is self.module else None
        return value

    def named(self, node: Node, name: Term) -> Term:
        name = name if type(name) is str else ""
        if node.kind_id in FUNCTION:
            return self.on_function_expression(node, name)
        return self.on_class(node, name) if node.kind_id in CLASS else self.lower(node)

    def on_function_expression(self, node: Node, name: str = "") -> Term:
        is_short = node.end_byte - node.start_byte < LONGEST_HELPER
        if is_short and (helper := self.patterns.helper_shaped(self.bytes_of(node))):
            role, table = helper
            return ("helper", role, self.final(table) if table else UNDEFINED)
        block, own_name = self.block, field(node, Field.name)
        slot = self.slot(UNKNOWN)
        if own_name is not None and not node.type.endswith("declaration"):
            block = Block(block)
            block.names[self.bytes_of(own_name)] = Variable(slot, self.function)
            name = name if name not in ("", "exports", "default") else self.text_of(own_name)
        self.slots[slot] = self._defer(name, node, node, block)
        self.function.closures.append((slot, self.guard))
        return slot

    on_generator_function = on_arrow_function = on_function_expression

    def _defer(self, name: str, where: Node, node: Node | None, block: Block, fields: list[Node] | None = None) -> Term:
        function = new_function(unnumbered(name), where.start_byte - self.start, 0)
        self.functions.append(function)
        self.pending.append(Pending(function, node, block, fields))
        return ("function", len(self.functions) - 1)

    def method(self, node: Node, in_class: bool = False) -> list[tuple[Term, Term]]:
        name = field(node, Field.name)
        modifiers = {child.type for child in node.children if child.end_byte <= name.start_byte}
        key = self.key(name)
        if "set" in modifiers:
            return []
        slot = self.slot(self._defer(key if type(key) is str else "", node, node, self.block))
        if not in_class:
            self.function.closures.append((slot, self.guard))
        return [(key, ("getter", slot) if modifiers & {"get", "static get"} else slot)]

    def on_class_declaration(self, node: Node) -> Term:
        name = self.bytes_of(field(node, Field.name))
        self.declare(name, self.on_class(node, name.decode(errors="replace")))

    def on_class(self, node: Node, name: str = "", is_variable: bool = False) -> Term:
        variable = name.encode()
        outer, own_name = self.block, field(node, Field.name)
        heritage = next((child for child in node.named_children if child.type == "class_heritage"), None)
        parent = self.shared(self.lower(parts(heritage)[0])) if heritage else UNDEFINED
        slot = self.slot(UNKNOWN)
        this = Variable(slot, self.function)
        self.block = Block(outer)
        self.block.names = {b"super": Variable(parent, self.function), b"this": this}
        if own_name is not None and self.text_of(own_name) != name:
            self.block.names[self.bytes_of(own_name)] = this
        if own_name is not None and name in ("", "exports", "default"):
            name = self.text_of(own_name)
        constructor, fields, blocks = None, [], []
        methods: list[tuple[Term, Term]] = []
        statics: list[tuple[Term, Term]] = []
        for member in parts(field(node, Field.body)):
            is_static = member.children[0].type.startswith("static") if member.children else False
            if member.type == "method_definition":
                if self.bytes_of(field(member, Field.name)) == b"constructor":
                    constructor = member
                else:
                    (statics if is_static else methods).extend(self.method(member, in_class=True))
            elif member.type == "class_static_block":
                blocks.append(field(member, Field.body))
            elif member.type == "field_definition" and is_static:
                statics.append(self._field(member))
            elif member.type == "field_definition":
                fields.append(member)
        function = self._defer(name, node, constructor, self.block, fields)
        self.slots[slot] = ("class", function, parent, tuple(methods), tuple(statics))
        for block in blocks:
            self.lower(block)
        inner, self.block = self.block, outer
        if is_variable and own_name is not None and self.bytes_of(own_name) != variable:
            # In `var Client = class _Client {}`, its methods see the statics that are given to the variable later.
            inner.names[self.bytes_of(own_name)] = Variable(self.final(variable), self.function)
        return this.term

    def _field(self, node: Node) -> tuple[Term, Term]:
        key, value = self.key(field(node, Field.property)), field(node, Field.value)
        return key, self.named(value, key) if value else UNDEFINED

    def finish(self) -> None:
        """Lowers the functions that the current one holds."""
        function, pending = self.function, self.pending
        for variable, _, _ in self.journal:
            if variable.term is UNDEFINED:
                variable.term = variable.latest
        while self.finals:
            slot, block, name = self.finals.pop()
            self.slots[slot] = self._final(block, name)
        for each in pending:
            mark = len(self.journal)
            self.function, self.pending, self.globals = each.function, [], {}
            self.returns, self.jumps, self.mutables = [], [], []
            self.guard, self.ended, self.innermost_if, self.constructing = None, False, None, False
            self.block = self.function_block = Block(each.block)
            self._body(each)
            if each.known_as:
                self._follow_class(self._final(*each.known_as))
            if each.run_by is not None:
                self._note_private_fields(each.run_by)
            if self.pending or self.finals:
                self.finish()
            self.rewind(mark)
        self._drop_idle_closures(function)

    def _drop_idle_closures(self, function: Function) -> None:
        """One that only reads, as `(part) => part.text` does, needs no place in the call graph."""
        closures, function.closures = function.closures, []
        for slot, guard in closures:
            term = self.slots[slot]
            inner = self.functions[term[1]] if term[0] == "function" else None
            if inner and _only_reads(inner):
                function.keys |= inner.keys
            else:
                function.closures.append((slot, guard))

    def _note_private_fields(self, call: Term) -> None:
        """A class that was compiled twice sets up the module's variables for them inside the function around it."""
        if b"new Weak" in self.source:
            self.writes |= {name: ("left", call, term) for name, term in self.assigned_globals().items()}

    def assigned_globals(self) -> dict[str, Term]:
        assigned = {name: each.term for name, each in self.globals.items() if each.term != each.first}
        return {name.decode(errors="replace"): term for name, term in assigned.items()}

    def _final(self, block: Block | None, name: bytes) -> Term:
        while block is not None and name not in block.names:
            block = block.parent
        return block.names[name].term if block else ("global", name.decode(errors="replace"))

    def _follow_class(self, outer: Term) -> None:
        """A class compiled to `var C = function () { function C() {} return C }()` gets its statics from outside."""
        returned = self.function.last_return
        if is_a(call := self.opened(returned), "call") and call[2]:
            returned = call[2][0]  # `return createClass(C, methods)`
        for variable in self.function_block.names.values():
            if variable.term == returned and type(returned) is int and is_a(self.opened(variable.first), "function"):
                variable.term = self.slot(outer)

    def _body(self, pending: Pending) -> None:
        function, node = pending.function, pending.node
        function.first_slot = len(self.slots)
        arguments = self.slot(("arguments",))
        watched: dict[int, Variable] = {}
        if node is None or node.type != "arrow_function":
            source = b"this" if node is None or pending.fields else self.bytes_of(node)
            function.uses_this = bool(OWN_THIS.search(source)) or b"super" in source
            self.constructing = pending.fields is not None
            self.declare(b"arguments", arguments)
            watched[RECEIVER] = self.declare(b"this", ("this",))
        if node is not None:
            self._parameters(field(node, Field.parameters) or field(node, Field.parameter), arguments, watched)
        body = field(node, Field.body) if node else None
        statements = [] if body is None else body.named_children
        if pending.fields is not None:
            statements = self._construct(pending, statements, arguments)
        if body is None or body.type == "statement_block":
            self.run(statements)
        elif not self.compiled_body(body):
            self.returns.append((None, self.lower(body), 0, None))
            self.ended = True
        self._result()
        function.mutated = {position: variable.term for position, variable in watched.items() if variable.mutated}

    def _parameters(self, node: Node, arguments: int, watched: dict[int, Variable]) -> None:
        single = node.kind_id in IDENTIFIER
        self.bind(node, ("member", arguments, 0.0) if single else arguments, lambda n, v: self.define(n, v, "let"))
        for position, parameter in enumerate([node] if single else parts(node)):
            name = field(parameter, Field.left) or parameter
            is_plain = name.kind_id in IDENTIFIER
            self.function.parameters.append(unnumbered(self.text_of(name)) if is_plain else "")
            if is_plain:
                watched[position] = self.block.names[self.bytes_of(name)]

    def _construct(self, pending: Pending, statements: list[Node], arguments: int) -> list[Node]:
        """Runs a constructor up to its `super()`, then the field initialisers. Gives the statements that are left."""
        this, parent = self.variable(b"this"), self.variable(b"super").term
        done = 0
        if parent is not UNDEFINED and pending.node is None:
            self.call_super(parent, (("spread", arguments),), self.function.offset)
        elif parent is not UNDEFINED and pending.fields:
            done = next((n + 1 for n, each in enumerate(statements) if b"super(" in self.bytes_of(each)), 0)
            if done and self.bytes_of(statements[done - 1]).startswith(b"super("):
                self.run(statements[: done - 1])
                first, *others = operands(statements[done - 1].named_children[0])
                self.discard(first)
                self._initialise(pending, this)
                for other in others:
                    self.discard(other)
                return statements[done:]
            self._initialise(pending, this)  # `super()` is buried in an expression, and keeps what `this` holds
            return statements
        self._initialise(pending, this)
        return statements

    def _initialise(self, pending: Pending, this: Variable) -> None:
        inner = self.block
        self.block = Block(pending.block)  # An initialiser does not see the constructor's parameters.
        self.block.names[b"this"] = this
        for member in pending.fields or ():
            key, value = self._field(member)
            self.write(this, (key,), value)
        self.block = inner

    def _result(self) -> None:
        """Joins the returns into one choice. An earlier one wins, so only the tests written around it count."""
        returns = [each for each in self.returns if not _is_caught(each[0])] or self.returns
        result = returns.pop()[1] if returns and self.ended else UNDEFINED
        self.function.last_return = result = self.shared(result)
        for guard, value, offset, branch in reversed(returns):
            test: Term = None
            while guard is not None:
                if guard[2]:
                    test = self.shared(guard[0] if test is None else ("choice", guard[0], test, False))
                guard = guard[1]
            result = self.slot(("choice", UNKNOWN if test is None else test, value, result))
            if branch is not None and (rule := self.rule_for(branch)):
                self.function.sites.append((result, None, offset, rule))
        self.function.result = result


def _only_reads(function: Function) -> bool:
    throws = any(leaves == THROW for _, _, leaves in function.exits)
    return not (throws or function.sites or function.calls or function.closures or function.steps)


def _is_caught(guard: Guard) -> bool:
    while guard is not None and guard[0] is not CAUGHT:
        guard = guard[1]
    return guard is not None


HANDLERS.update(
    (kind, handler)
    for kind in range(JAVASCRIPT.node_kind_count)
    if JAVASCRIPT.node_kind_is_named(kind)
    and (handler := getattr(Lowering, f"on_{JAVASCRIPT.node_kind_for_id(kind)}", None))
)


def lower(node: Node, form: str, patterns: Patterns) -> Body:
    """Lowers a top-level "statement", "declarator" or "expression", or the expression that is the "default" export."""
    lowering = Lowering(node, patterns)
    if form == "declarator":
        lowering.declarator(node, "const")
    elif form == "default":
        lowering.declare(b"$default", lowering.named(node, "default"))
    elif form == "expression":
        lowering.discard(node)
    else:
        lowering.run([node])
    writes = lowering.assigned_globals()
    lowering.finish()
    return Body(lowering.slots, lowering.functions, lowering.writes | writes, lowering.reassigned)
