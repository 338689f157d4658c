"""What JavaScript's operators, conversions and string methods give for constants."""

import math
import operator
from collections.abc import Callable, Sequence

from bundlescan.ir.terms import UNDEFINED, Constant, Undefined

LONGEST_TEXT = 100_000
TYPE_NAMES = {str: "string", float: "number", bool: "boolean", type(None): "object", Undefined: "undefined"}


def _bitwise(function: Callable[[int, int], int]) -> Callable[[float, float], float]:
    return lambda left, right: (function(int(left), int(right)) + 2**31) % 2**32 - 2**31


ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: left / right if right else left * math.inf,
    "%": math.fmod,
    "**": math.pow,
    "|": _bitwise(operator.or_),
    "&": _bitwise(operator.and_),
    "^": _bitwise(operator.xor),
    "<<": _bitwise(lambda left, right: left << (right & 31)),
    ">>": _bitwise(lambda left, right: left >> (right & 31)),
    ">>>": lambda left, right: int(left) % 2**32 >> (int(right) & 31),
}


def folded(sign: str, left: Constant, right: Constant) -> str | float | bool | None:
    """None where the result is not worked out."""
    same_type = type(left) is type(right)
    if sign == "===" or (sign == "==" and same_type):
        return same_type and left == right
    if sign == "==":
        if left in (None, UNDEFINED) or right in (None, UNDEFINED):
            return left in (None, UNDEFINED) and right in (None, UNDEFINED)
        return as_number(left) == as_number(right)
    if sign == "<":
        return left < right if type(left) is str and type(right) is str else as_number(left) < as_number(right)
    if sign == "<=":
        return left <= right if type(left) is str and type(right) is str else as_number(left) <= as_number(right)
    if sign == "+" and (type(left) is str or type(right) is str):
        text = as_text(left) + as_text(right)
        return text if len(text) < LONGEST_TEXT and UNDEFINED not in (left, right) else None
    try:
        return float(ARITHMETIC[sign](as_number(left), as_number(right))) if sign in ARITHMETIC else False
    except ValueError, OverflowError:
        return None


def as_number(constant: Constant) -> float:
    try:
        return math.nan if constant is UNDEFINED else float(constant or 0)
    except ValueError:
        return math.nan


def as_text(constant: Constant) -> str:
    if type(constant) is str:
        return constant
    if type(constant) is not float:
        return "undefined" if constant is UNDEFINED else "null" if constant is None else str(constant).lower()
    if not math.isfinite(constant):
        return repr(constant).replace("inf", "Infinity").replace("nan", "NaN")
    if constant.is_integer() and abs(constant) < 1e21:
        return str(int(constant))
    return f"{constant:.15f}".rstrip("0") if 1e-6 <= abs(constant) < 1e-4 else repr(constant).replace("e-0", "e-")


type TextMethod = Callable[[str, Sequence[Constant]], str | float | bool | None]
"""Gives None for arguments that it does not model."""


def _of_texts(function: Callable[..., str | bool], count: int | None) -> TextMethod:
    return lambda text, rest: (
        function(text, *rest) if count in (None, len(rest)) and all(type(each) is str for each in rest) else None
    )


_TEXT_METHODS: dict[str, TextMethod] = {
    "trim": _of_texts(str.strip, 0),
    "toString": _of_texts(str, 0),
    "toLowerCase": _of_texts(str.lower, 0),
    "toUpperCase": _of_texts(str.upper, 0),
    "startsWith": _of_texts(str.startswith, 1),
    "endsWith": _of_texts(str.endswith, 1),
    "includes": _of_texts(str.__contains__, 1),
    "concat": _of_texts(lambda *texts: "".join(texts), None),
}
text_method = _TEXT_METHODS.get
