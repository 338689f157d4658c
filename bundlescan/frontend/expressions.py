"""Lowers operators and literals, so that every compiler's spelling of a test or fallback becomes one term."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from tree_sitter import Node

from bundlescan.frontend import literals
from bundlescan.frontend.grammar import Field, branches, field, kinds, operands, parts, unwrapped
from bundlescan.frontend.patterns import unnumbered
from bundlescan.frontend.scope import Scope
from bundlescan.ir.terms import SPREAD, UNDEFINED, UNKNOWN, Term, is_a, negate

BUILT_IN_CONSTANTS: dict[bytes, Term] = {b"undefined": UNDEFINED, b"Infinity": float("inf"), b"NaN": float("nan")}
IDENTIFIER = kinds("identifier")
SPREAD_ELEMENT = kinds("spread_element")
PAIR, SHORTHAND, METHOD = kinds("pair"), kinds("shorthand_property_identifier"), kinds("method_definition")
PLAIN_KEY = kinds("property_identifier", "private_property_identifier")
COMMENT, BINARY = kinds("comment"), kinds("binary_expression")
SEQUENCE = kinds("sequence_expression")
LOGICAL = ("&&", "||", "??")
CREATED = re.compile(rb"([\w$]+)[\w$.]*\s*\|\|\s*\([\w$.=\s]+\{\}\)")
BOOLEAN = ("global", "Boolean")
HANDLERS: dict[int, Callable[[Any, Node], Term]] = defaultdict(lambda: Expressions.on_other)
"""For each kind of node, the method `on_<kind>` of the class that completes this one."""


class Expressions(Scope):
    def lower(self, node: Node) -> Term:
        return HANDLERS[node.kind_id](self, node)

    def on_other(self, node: Node) -> Term:
        return UNKNOWN

    def on_identifier(self, node: Node) -> Term:
        name = self.source[node.start_byte - self.start : node.end_byte - self.start]
        if variable := self.find(name):
            return variable.term
        return BUILT_IN_CONSTANTS[name] if name in BUILT_IN_CONSTANTS else ("global", name.decode(errors="replace"))

    on_shorthand_property_identifier = on_undefined = on_this = on_identifier

    def on_super(self, node: Node) -> Term:
        return ("member", self.variable(b"super").term, "prototype")

    def on_true(self, node: Node) -> Term:
        return True

    def on_false(self, node: Node) -> Term:
        return False

    def on_null(self, node: Node) -> Term:
        return None

    def on_number(self, node: Node) -> Term:
        return literals.number(self.bytes_of(node))

    def on_string(self, node: Node) -> Term:
        return literals.string(self.bytes_of(node)[1:-1])

    def on_regex(self, node: Node) -> Term:
        return ("regex", self.text_of(node))

    def on_template_string(self, node: Node) -> Term:
        term: Term = None
        at = node.start_byte + 1 - self.start
        for part in node.named_children:
            if part.type == "template_substitution":
                text = literals.string(self.source[at : part.start_byte - self.start])
                term = ("binary", "+", _joined(term, text), self.lower(parts(part)[0]))
                at = part.end_byte - self.start
        return _joined(term, literals.string(self.source[at : node.end_byte - 1 - self.start]))

    def on_parenthesized_expression(self, node: Node) -> Term:
        term = UNDEFINED
        for child in node.named_children:
            if child.kind_id not in COMMENT:
                term = self.lower(child)
        return term

    on_await_expression = on_yield_expression = on_computed_property_name = on_parenthesized_expression

    def on_member_expression(self, node: Node) -> Term:
        if self.state_fields and (variable := self.state_fields.get(self.bytes_of(node))):
            return variable.term
        target, key = self.lower(field(node, Field.object)), self.text_of(field(node, Field.property))
        if key == "exports" and target == ("global", "module"):
            return self.globals[b"exports"].term if b"exports" in self.globals else ("global", "exports")
        if key == "slice" and target == ("array", ()):
            target = ("member", ("global", "Array"), "prototype")
        self.function.keys.add(key)
        return ("member", target, key)

    def on_subscript_expression(self, node: Node) -> Term:
        target = self.lower(field(node, Field.object))
        if target == ("global", "await"):  # The grammar takes it for a name in `await [a, b].some(test)`.
            return ("array", tuple(map(self.lower, operands(field(node, Field.index)))))
        key = self.lower(field(node, Field.index))
        if type(key) is str:
            self.function.keys.add(key)
        elif type(key) is int and key in self.indexes and self.indexes[key][0] == self.opened(target):
            start = self.indexes[key][1]
            return ("each", ("slice", target, start) if start else target)
        return ("member", target, key)

    def items(self, node: Node) -> tuple[Term, ...]:
        return tuple([HANDLERS[child.kind_id](self, child) for child in node.named_children if not child.is_extra])

    def on_spread_element(self, node: Node) -> Term:
        return ("spread", self.lower(parts(node)[0]))

    def on_array(self, node: Node) -> Term:
        items = self.items(node)
        if node.child_count - node.named_child_count <= len(items) + 1:
            return ("array", items)
        # It has a trailing comma or holes, as webpack's table of modules does.
        tokens = [child.type for child in node.children if not child.is_extra]
        slots = [kind for before, kind in pairwise(tokens) if before in ("[", ",") and kind != "]"]
        given = iter(items)
        return ("array", tuple([UNDEFINED if kind == "," else next(given) for kind in slots]))

    def key(self, node: Node) -> Term:
        return self.text_of(node) if node.kind_id in PLAIN_KEY else self.lower(node)

    def on_object(self, node: Node) -> Term:
        entries = []
        merges = False
        for child in node.named_children:
            kind = child.kind_id
            if kind in PAIR:
                key = self.key(field(child, Field.key))
                entries.append((key, self.named(field(child, Field.value), key)))
            elif kind in SHORTHAND:
                entries.append((self.text_of(child), self.on_identifier(child)))
            elif kind in SPREAD_ELEMENT:
                merges = merges or bool(entries)
                entries.append((SPREAD, self.lower(parts(child)[0])))
            elif kind in METHOD:
                entries += self.method(child)
        term = ("object", tuple(entries))
        return self.site(term, node) if merges else term

    def discard(self, node: Node) -> Term:
        """Lowers an expression for its effects alone."""
        raise NotImplementedError

    def named(self, node: Node, name: Term) -> Term:
        """Lowers a value that is about to get a name."""
        raise NotImplementedError

    def declared(self, node: Node, name: str) -> Term:
        """The same for a variable's name, which may be that of a compiler's helper."""
        raise NotImplementedError

    def method(self, node: Node) -> list[tuple[Term, Term]]:
        raise NotImplementedError

    def on_ternary_expression(self, node: Node) -> Term:
        condition, then, other = branches(node)
        test = self.test(condition)
        then, other = self.branch(test, condition, self.lower, then, other, node)
        return self.choose(test, then, other, node)

    def choose(self, test: Term, then: Term, other: Term, node: Node) -> Term:
        check, absent, present = self.opened(test), then, other
        if type(check) is tuple and check[0] == "not":
            check, absent, present = self.opened(check[1]), other, then
        if absent is UNDEFINED and type(check) is tuple and check[0] == "nullish" and self._reads(present, check[1]):
            return present  # a lowered `a?.b`
        return self.site(("choice", test, then, other), node)

    def _reads(self, term: Term, subject: Term) -> bool:
        while term != subject:
            if type(term) is int:
                term = self.slots[term]
            elif type(term) is tuple and term[0] in ("member", "call"):
                term = term[1]
            else:
                return False
        return True

    def on_binary_expression(self, node: Node) -> Term:
        operator = field(node, Field.operator).type
        left = field(node, Field.left)
        if operator not in LOGICAL:
            one, other = self.lower(left), self.lower(field(node, Field.right))
            if (one is False or other is False) and type(option := one if other is False else other) in (tuple, int):
                self.site(("choice", ("undefined", option), True, option), node)  # `option !== false` is on if absent.
            return self.operate(operator, one, other)
        if self.function is self.module and (created := CREATED.fullmatch(self.bytes_of(node))):
            self.variable(created[1])  # `Level || (Level = {})` tests the value so far.
        test = self.test(left) if operator == "&&" else self.shared(self.lower(left))
        term = self.logical(operator, test, left, self.lower, node)
        if operator != "??" and term[0] == "choice" and self._asks_for(test, term[2 if operator == "&&" else 3]):
            # A minifier's `x != null ? x : false` and `x == null ? true : x`.
            return self.site((*term[:3], False) if operator == "&&" else ("choice", test, True, term[3]), node)
        if operator != "??" and term[0] == "choice" and self.source.startswith(b"!!", node.start_byte - self.start):
            # Its `options ? options.flag : false`, and its `stale ? true : other`, which is no fallback.
            return self.site((*term[:3], False), node) if operator == "&&" else term
        return term if operator == "&&" else self.site(term, node)

    def _asks_for(self, test: Term, value: Term) -> bool:
        """Whether a test only asks if a value is given, or is a boolean."""
        test = self.opened(test)
        if is_a(test, "not"):
            test = self.opened(test[1])
        if type(test) is not tuple:
            return False
        if test[0] == "binary" and test[3] == "boolean" and is_a(test[2], "typeof"):
            test = test[2]
        elif test[0] not in ("nullish", "undefined"):
            return False
        value = self.opened(value)
        if is_a(value, "call") and value[1] == BOOLEAN and value[2]:
            value = self.opened(value[2][0])
        return bool(self.opened(test[1]) == value)

    def test(self, node: Node) -> Term:
        """Lowers an expression of which only the truth counts, so its `||` supplies no default."""
        node = unwrapped(node)
        if node.kind_id in SEQUENCE:
            *effects, last = parts(node)
            for effect in effects:
                self.discard(effect)
            return self.test(last)
        if node.kind_id in BINARY and (operator := field(node, Field.operator).type) in ("&&", "||"):
            left = field(node, Field.left)
            first = self.test(left)
            term = self.logical(operator, first, left, self.test, node)
            if operator == "||" and is_a(term, "choice") and self._asks_for(first, term[3]):
                term = self.site(("choice", first, True, term[3]), node)
            return self.shared(term)
        term = self.lower(node)
        is_converted = type(term) is tuple and term[0] == "call" and term[1] is BOOLEAN
        return term[2][0] if is_converted else self.shared(term)

    def logical(self, operator: str, left: Term, where: Node, lower: Callable[[Node], Term], node: Node) -> Term:
        goes_on = left if operator == "&&" else negate(left) if operator == "||" else ("nullish", left)
        right, _ = self.branch(goes_on, where, lower, field(node, Field.right), None, node)
        if operator == "??":
            return ("choice", goes_on, right, left)
        if operator == "&&" and lower == self.test and self._is_guarded_call(left, right):
            return right
        if both := self._nullish_test(operator, self.opened(left), self.opened(right)):
            return both
        return ("choice", left, right, left) if operator == "&&" else ("choice", left, left, right)

    def _is_guarded_call(self, guard: Term, call: Term) -> bool:
        """A minifier's `name != null && name.trim()`, where only the truth of `name?.trim()` counts."""
        guard = self.opened(guard)
        absent = self.opened(guard[1]) if is_a(guard, "not") else UNKNOWN
        return is_a(absent, "nullish") and is_a(self.opened(call), "call") and self._reads(call, absent[1])

    def _nullish_test(self, operator: str, left: Term, right: Term) -> Term:
        """`x === null || x === undefined` and its negation, as one test."""
        if type(left) is not tuple or type(right) is not tuple:
            return None
        if operator == "&&":
            test = left[0] == right[0] == "not" and self._nullish_test(
                "||", self.opened(left[1]), self.opened(right[1])
            )
            return test and ("not", test)
        for null, undefined in (left, right), (right, left):
            if is_a(undefined, "undefined") and null[:2] == ("binary", "===") and null[3] is None:
                subject = undefined[1]
                # In `(_a = x) === null || _a === void 0`, the variable has a slot of its own.
                if subject == null[2] or (type(subject) is int and self.slots[subject] == null[2]):
                    return ("nullish", null[2])
        return None

    def operate(self, operator: str, left: Term, right: Term) -> Term:
        """Leaves `===`, `==` and `<` as the only comparisons, with a constant on the right of an equality."""
        match operator:
            case "!==" | "!=":
                return negate(self.operate("=" + operator[1:], left, right))
            case ">=":
                return negate(self.operate("<", left, right))
            case "<=":
                return negate(self.operate("<", right, left))
            case ">":
                return self.operate("<", right, left)
            case "<":
                if left == "u" and is_a(right, "typeof"):
                    return ("undefined", right[1])
                if right == "u" and is_a(left, "typeof"):
                    return ("not", ("undefined", left[1]))
                return ("binary", "<", self._counted(left), self._counted(right))
            case "===" | "==":
                if type(left) not in (tuple, int):
                    left, right = right, left
                if right is UNDEFINED or (right is None and operator == "=="):
                    return ("undefined" if operator == "===" else "nullish", left)
                if is_a(left, "typeof"):
                    return ("undefined", left[1]) if right == "undefined" else ("binary", "===", left, right)
                if type(right) in (tuple, int):
                    left, right = self._counted(left), self._counted(right)
        return ("binary", operator, left, right)

    def _counted(self, term: Term) -> Term:
        opened = self.opened(term)
        if type(opened) is tuple and opened[0] == "binary" and opened[1] in "+-" and type(opened[3]) is float:
            return ("binary", opened[1], self._counted(opened[2]), opened[3])
        if type(opened) is tuple and opened[0] == "member" and opened[2] == "length":
            opened = self.opened(opened[1])
        place = self.field_name(opened)
        return term if place is None else ("field", place, term)

    def field_name(self, term: Term) -> str | None:
        """The name of the field that a term reads, be it a private one that a helper looks up."""
        if type(term) is tuple:
            if term[0] == "member" and type(term[2]) is str:
                return term[2]
            if term[0] == "call" and len(term[2]) > 1 and self.is_this(term[2][0]):
                key = term[2][1]
                return unnumbered(key[1]) if is_a(key, "global") else None
        return None

    def is_this(self, term: Term) -> bool:
        if type(term) is not int or (this := self.find(b"this")) is None:
            return False
        now = this.term
        while type(now) is int and now > term and is_a(self.slots[now], "after"):
            now = self.slots[now][1]  # Each call that gets `this` makes a new value of it.
        return bool(now == term)

    def on_unary_expression(self, node: Node) -> Term:
        operator, argument = field(node, Field.operator).type, field(node, Field.argument)
        value = self.test(argument) if operator == "!" else self.lower(argument)
        match operator:
            case "!" if argument.type == "unary_expression" and is_a(negated := self.opened(value), "not"):
                return ("call", BOOLEAN, (negated[1],))  # Minifiers write `Boolean(x)` as `!!x`.
            case "!":
                return not value if type(value) is float else ("not", value)
            case "void":
                return UNDEFINED
            case "typeof":
                return ("typeof", value)
            case "-":
                return -value if type(value) is float else ("binary", "-", 0.0, value)
            case "+":
                return ("call", ("global", "Number"), (value,))
            case "~":
                return ("binary", "^", value, -1.0)
        return UNKNOWN


def _joined(term: Term, text: str) -> Term:
    return text if term is None else ("binary", "+", term, text) if text else term
