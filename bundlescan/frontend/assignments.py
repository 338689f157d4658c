"""Lowers assignments and destructuring."""

import re
from collections.abc import Callable

from tree_sitter import Node

from bundlescan.frontend.expressions import IDENTIFIER, LOGICAL, Expressions
from bundlescan.frontend.grammar import Field, field, kinds, operands, parts, unwrapped
from bundlescan.frontend.scope import Path, Variable
from bundlescan.ir.terms import UNDEFINED, UNKNOWN, Term, is_a

MEMBER, SUBSCRIPT = kinds("member_expression"), kinds("subscript_expression")
NAME = kinds("identifier", "this", "shorthand_property_identifier_pattern")
PATTERN = kinds("object_pattern", "array_pattern")
ENUM = re.compile(rb"([\w$.]+)\|\|(=\{\}|\(([\w$.]+=)*\1=\{\}\))")
"""What a minifier leaves of the call that fills in an enum."""
ARGUMENTS = ("arguments",)

Binder = Callable[[Node, Term], object]

MODULE_EXPORTS = re.compile(rb"(module|freeModule)\.exports")


class Assignments(Expressions):
    mutables: list[tuple[bytes, Variable]]
    """The variables of the function that are not constants."""

    def target(self, node: Node) -> tuple[Variable, Path] | None:
        """The variable and the keys under it that an expression names."""
        kind = node.kind_id
        if kind in NAME:
            return self.variable(self.bytes_of(node)), ()
        if kind in MEMBER and MODULE_EXPORTS.fullmatch(self.bytes_of(node)) and self.find(b"module") is None:
            return self.variable(b"exports"), ()
        if self.state_fields and (variable := self.state_fields.get(self.bytes_of(node))):
            return variable, ()
        if kind in MEMBER or kind in SUBSCRIPT:
            outer = self.target(field(node, Field.object))
            key = self.key(field(node, Field.property if kind in MEMBER else Field.index))
            outer = outer and ((not outer[1] and outer[0].alias) or outer)
            return outer and (outer[0], (*outer[1], key))
        if node.type == "parenthesized_expression":
            *effects, last = operands(unwrapped(node))
            for effect in effects:
                self.lower(effect)
            return self.target(last)
        self.lower(node)
        left = field(node, Field.left) if node.type == "assignment_expression" else None
        return self.target(left) if left and left.kind_id in IDENTIFIER else None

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
        left, right = field(node, Field.left), field(node, Field.right)
        is_variable = left.kind_id in IDENTIFIER
        name = left if is_variable else field(left, Field.property)
        lower = self.declared if is_variable else self.named
        value = self.shared(lower(right, name and self.text_of(name)))
        target = None if left.kind_id in PATTERN else self.target(left)
        if target is None:
            if left.kind_id in PATTERN:
                self.store(left, value)
            return value
        variable, path = target
        opened = self.opened(value)
        if is_variable and right.kind_id in IDENTIFIER and is_a(opened, "function") and self._renames(left, right):
            return value
        if path and type(path[-1]) in (tuple, int):
            return self._copy(variable, path, value, node)
        if type(opened) is tuple and opened[:2] == ("binary", "+") and type(opened[3]) is float:
            before = variable.term
            for key in path:
                before = ("member", before, key)
            if opened[2] == before:
                return self.count(left, opened[3])
        old = variable.head if variable.owner is self.function else variable.first
        if not path and type(old) is int and (rule := self.rule_for(node)):
            self.function.refills.append((old, value, self.guard, node.start_byte - self.start, rule))
        is_export = len(path) == 1 and right.kind_id in IDENTIFIER and self._is_export(variable, path[0], right)
        self.write(variable, path, self.final(self.bytes_of(right)) if is_export else value)
        if self.function is self.module:
            self._follow_shared(left, right, value)
        return value

    def _is_export(self, holder: Variable, key: Term, name: Node) -> bool:
        """A module that a bundler wrapped in a function may export a class first, and give it its methods later."""
        exported, given = self.function_block.names.get(self.bytes_of(name)), self.opened(holder.first)
        is_parameter = is_a(given, "member") and self.opened(given[1]) == ARGUMENTS
        return bool(exported and is_parameter and (key == "exports" or is_a(self.opened(exported.first), "function")))

    def _renames(self, temporary: Node, original: Node) -> bool:
        """A helper that a minifier inlined reaches a compiled class through a second name."""
        name, names = self.bytes_of(temporary), self.function_block.names
        is_unused = self.guard is None and name in names and self.opened(names[name].term) is UNDEFINED
        if is_unused and self.bytes_of(original) in names and b"(%b.prototype," % name in self.source:
            names[name] = names[self.bytes_of(original)]
            return True
        return False

    def _follow_shared(self, left: Node, right: Node, value: Term) -> None:
        """Where a module gives one object two names, later statements fill it in through one of them."""
        name, inner = self.bytes_of(left), field(right, Field.left)
        if left.kind_id not in IDENTIFIER:
            is_twice = right.type == "assignment_expression" and name.endswith(b"." + self.bytes_of(inner))
            if is_twice and name != b"module.exports":
                self.store(left, self.binding(inner))  # `exports.Level = Level = {}`
        elif ENUM.fullmatch(self.bytes_of(right)):
            self.store(inner, self.binding(left))
        elif name != b"exports":
            self.follow_exports(left, value)

    def binding(self, name: Node) -> Term:
        return ("global", self.text_of(name))

    def follow_exports(self, name: Node, value: Term) -> None:
        """After `app = module.exports = {}` or `App = exports.App = {}`, what is added to the variable is exported."""
        exports = self.globals.get(b"exports")
        if exports is None or type(value) is not int or type(exports.term) is not int:
            return
        exported, binding = self.slots[exports.term], self.binding(name)
        if exported == value:
            self.assign(exports, self.slot(binding))
        elif is_a(exported, "with") and exported[3] == value:
            self.slots[exports.term] = (*exported[:3], binding)

    def _copy(self, variable: Variable, path: Path, value: Term, node: Node) -> Term:
        """A write under a computed key, which is how loops merge objects and gather rest parameters."""
        source, key = self.opened(value), self.opened(path[-1])
        if is_a(source, "each") and ARGUMENTS in (self.opened(source[1]), self._sliced(source[1])):
            self.assign(variable, self.slot(source[1]), path)
        elif is_a(source, "member") and self.opened(source[1]) == ARGUMENTS:
            skipped = key[3] if type(key) is tuple and key[:2] == ("binary", "-") else 0.0
            self.assign(variable, self.slot(("slice", source[1], skipped)), path)
        else:
            self.write(variable, path, value)
            if len(path) == 1:
                self.site(variable.term, node)
        return value

    def _sliced(self, term: Term) -> Term:
        return self.opened(term[1]) if is_a(term, "slice") else None

    def on_augmented_assignment_expression(self, node: Node) -> Term:
        left, right, operator = field(node, Field.left), field(node, Field.right), field(node, Field.operator).type[:-1]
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
        argument = field(node, Field.argument)
        stride = 1.0 if field(node, Field.operator).type == "++" else -1.0
        after = self.count(argument, stride)
        return after if argument.start_byte > node.start_byte else ("binary", "-", after, stride)

    def count(self, node: Node, stride: float) -> Term:
        """Steps a count and gives its new value. A field keeps its first value, and its steps are recorded."""
        before = self.lower(node)
        at = node.start_byte - self.start
        if node.kind_id not in IDENTIFIER:
            counted = self.opened(before)
            if is_a(counted, "member") and counted[2] == "_":
                counted = self.opened(counted[1])  # esbuild's `wrapper(this, field)._++`
            if stride == 1 and (place := self.field_name(counted)):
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
                test, default = ("undefined", value), field(pattern, Field.right)
                fallback = self.arm(test, pattern, self.lower, default).result
                self.bind(field(pattern, Field.left), self.site(("choice", test, fallback, value), pattern), binder)
            case "object_pattern":
                value = self.shared(value)
                keys: list[str] = []
                for child in parts(pattern):
                    if child.type == "rest_pattern":
                        self.bind(parts(child)[0], ("without", value, tuple(keys)), binder)
                        continue
                    if child.type == "pair_pattern":
                        key, inner = self.key(field(child, Field.key)), field(child, Field.value)
                    else:
                        key, inner = self.text_of(field(child, Field.left) or child), child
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
