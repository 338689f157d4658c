"""What JavaScript's operators and conversions give for constants. A property test compares them with Node."""

import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal

from bundlescan.ir.terms import UNDEFINED, Constant, Undefined

LONGEST_TEXT = 100_000
TYPE_NAMES = {str: "string", float: "number", bool: "boolean", type(None): "object", Undefined: "undefined"}
WHITESPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029"
    "\u202f\u205f\u3000\ufeff"
)
DECIMAL = re.compile(r"[-+]?(Infinity|([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?)")
WITH_RADIX = re.compile(r"0([xX][0-9a-fA-F]{1,200}|[oO][0-7]{1,200}|[bB][01]{1,200})")
DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


def as_number(constant: Constant) -> float:
    if type(constant) is not str:
        return math.nan if constant is UNDEFINED else float(constant or 0)
    text = constant.strip(WHITESPACE) or "0"
    return float(text) if DECIMAL.fullmatch(text) else float(int(text, 0)) if WITH_RADIX.fullmatch(text) else math.nan


def as_text(constant: Constant) -> str:
    if type(constant) is str:
        return constant
    if type(constant) is not float:
        return "undefined" if constant is UNDEFINED else "null" if constant is None else str(constant).lower()
    if not math.isfinite(constant):
        return repr(constant).replace("inf", "Infinity").replace("nan", "NaN")
    if constant.is_integer() and abs(constant) < 2**53:
        return str(int(constant))
    return format(Decimal(repr(constant)).normalize(), "f" if 1e-6 <= abs(constant) < 1e21 else "e")


def as_int32(number: float) -> int:
    return (int(number) + 2**31) % 2**32 - 2**31 if math.isfinite(number) else 0


def parse_float(constant: Constant) -> float:
    match = DECIMAL.match(as_text(constant).lstrip(WHITESPACE))
    return float(match[0]) if match else math.nan


def parse_int(constant: Constant, base: Constant = UNDEFINED) -> float:
    text, radix = as_text(constant).lstrip(WHITESPACE).lower(), as_int32(as_number(base))
    sign, text = (text[0], text[1:]) if text.startswith(("-", "+")) else ("", text)
    if radix in (0, 16) and text.startswith("0x"):
        text, radix = text[2:], 16
    radix = radix or 10
    digits = re.match(f"[{DIGITS[:radix]}]{{1,150}}", text) if 2 <= radix <= len(DIGITS) else None
    return float(int(sign + digits[0], radix)) if digits else math.nan


def power(base: float, exponent: float) -> float:
    if math.isnan(exponent) or (abs(base) == 1 and math.isinf(exponent)):
        return math.nan
    try:
        return math.pow(base, exponent)
    except ValueError, OverflowError:
        is_imaginary = base < 0 and not exponent.is_integer()
        return math.nan if is_imaginary else math.copysign(math.inf, base if exponent % 2 == 1 else 1)


def _bitwise(function: Callable[[int, int], int]) -> Callable[[float, float], float]:
    return lambda left, right: as_int32(function(as_int32(left), as_int32(right)))


ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: left / right if right else left * math.copysign(math.inf, right),
    "%": lambda left, right: math.fmod(left, right) if right and not math.isinf(left) else math.nan,
    "**": power,
    "|": _bitwise(operator.or_),
    "&": _bitwise(operator.and_),
    "^": _bitwise(operator.xor),
    "<<": _bitwise(lambda left, right: left << (right & 31)),
    ">>": _bitwise(lambda left, right: left >> (right & 31)),
    ">>>": lambda left, right: as_int32(left) % 2**32 >> (as_int32(right) & 31),
}
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def folded(sign: str, left: Constant, right: Constant) -> str | float | bool | None:
    """None for a text that is too long, or that holds a part that was left out: that text is never really made."""
    same_type = type(left) is type(right)
    if sign == "===" or (sign == "==" and same_type):
        return same_type and left == right
    if sign == "==":
        if left in (None, UNDEFINED) or right in (None, UNDEFINED):
            return left in (None, UNDEFINED) and right in (None, UNDEFINED)
        return as_number(left) == as_number(right)
    if sign in ORDERS:
        if type(left) is str and type(right) is str:
            return bool(ORDERS[sign](code_units(left), code_units(right)))
        return bool(ORDERS[sign](as_number(left), as_number(right)))
    if sign == "+" and (type(left) is str or type(right) is str):
        text = as_text(left) + as_text(right)
        return text if len(text) < LONGEST_TEXT and UNDEFINED not in (left, right) else None
    return float(ARITHMETIC[sign](as_number(left), as_number(right))) if sign in ARITHMETIC else False


def code_units(text: str) -> bytes:
    """JavaScript orders and measures a text in UTF-16."""
    return text.encode("utf-16-be", "surrogatepass")
