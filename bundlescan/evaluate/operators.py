"""JavaScript's operators: folded on constants, and kept as expressions otherwise."""

from collections.abc import Sequence

from bundlescan.evaluate.primitives import TYPE_NAMES, folded
from bundlescan.evaluate.values import LARGEST, UNKNOWN, Env, Given, Operation, Symbolic, Value, member, roots_of, truth
from bundlescan.ir.terms import UNDEFINED, UnaryKind

COMPARISONS = ("===", "==", "<", "<=", "in", "instanceof")


class Unary(Operation):
    __slots__ = ("kind", "operand")

    def __init__(self, kind: UnaryKind, operand: Symbolic) -> None:
        self.kind, self.operand, self.roots, self.size = kind, operand, operand.roots, operand.size + 1
        self._members = self._carried = None

    def parts(self) -> Sequence[Value]:
        return (self.operand,)

    def substituted(self, env: Env) -> Value:
        return unary(self.kind, env.apply(self.operand))


class Binary(Operation):
    __slots__ = ("left", "operator", "right")

    def __init__(self, operator: str, left: Value, right: Value) -> None:
        Operation.__init__(self, left, right)
        self.operator, self.left, self.right = operator, left, right

    def parts(self) -> Sequence[Value]:
        return self.left, self.right

    def substituted(self, env: Env) -> Value:
        return binary(self.operator, env.apply(self.left), env.apply(self.right))


def is_test(value: Value) -> bool:
    return value.kind != "typeof" if type(value) is Unary else type(value) is Binary and value.operator in COMPARISONS


def _opened_if_fixed(value: Value) -> Value:
    """Most tests and sums never matter, so a call in one is unfolded only by those who need its result."""
    return value.opened() if isinstance(value, Symbolic) and value.is_call and not value.roots else value


def unary(kind: UnaryKind, operand: Value) -> Value:
    if type(operand) is Given or (type(operand) is Unary and kind == "not"):
        return Unary(kind, operand)
    operand = _opened_if_fixed(operand)
    if operand is UNKNOWN:
        return UNKNOWN
    if kind == "not" and (decided := truth(operand)) is not None:
        return not decided
    if not isinstance(operand, Symbolic):
        if kind == "typeof":
            return TYPE_NAMES[type(operand)]
        return operand is UNDEFINED or (kind == "nullish" and operand is None)
    if kind == "typeof":
        inner = operand.core() if operand.is_object else None
        return (isinstance(inner, Symbolic) and inner.type_name) or Unary(kind, operand)
    is_present = kind != "not" and (operand.is_object or type(operand) in (Unary, Binary))
    return False if is_present else Unary(kind, operand)


def binary(sign: str, left: Value, right: Value) -> Value:
    left, right = _opened_if_fixed(left), _opened_if_fixed(right)
    if isinstance(left, Symbolic):
        if sign == "===" and left.is_object and not isinstance(right, Symbolic):
            return False
        if sign == "instanceof":
            return Binary(sign, left if left.size < 3 else UNKNOWN, UNKNOWN)
    elif not isinstance(right, Symbolic):
        return UNKNOWN if (result := folded(sign, left, right)) is None else result
    elif sign == "instanceof" or (sign == "===" and right.is_object):
        return False
    elif sign == "in" and right.is_object:
        return unary("not", unary("undefined", member(right, left)))
    if sign == "<" and type(right) is Given and right.path == ("length",):
        return True  # Lowered parameter defaults count the arguments, and then test the argument itself.
    if (left is UNKNOWN and not roots_of(right)) or (right is UNKNOWN and not roots_of(left)):
        return UNKNOWN
    made = Binary(sign, left, right)
    return made if made.size < LARGEST else binary(sign, *trimmed(left, right))


def trimmed(*operands: Value) -> list[Value]:
    """Gives up on the largest operand alone: the others may hold the constant that matters."""
    largest, unknown = max(operands, key=lambda each: each.size if isinstance(each, Symbolic) else 0), Symbolic()
    return [unknown if operand is largest else operand for operand in operands]
