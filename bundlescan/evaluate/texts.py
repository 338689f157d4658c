"""What the methods of strings and numbers give for constant arguments."""

from collections.abc import Sequence

from bundlescan.evaluate.primitives import LONGEST_TEXT, WHITESPACE, as_text
from bundlescan.ir.terms import Constant


def method_result(target: Constant, name: str, arguments: Sequence[Constant]) -> str | float | bool | None:
    """None for a call that is not modelled."""
    if name == "toString" and not arguments:
        return as_text(target)
    if type(target) is not str:
        return None
    match name, arguments:
        case "trim", []:
            return target.strip(WHITESPACE)
        case "toLowerCase", []:
            return target.lower()
        case "toUpperCase", []:
            return target.upper()
        case "concat", _ if all(type(each) in (str, float) for each in arguments):
            return target + "".join(map(as_text, arguments))
        case "startsWith", [str(part)]:
            return target.startswith(part)
        case "endsWith", [str(part)]:
            return target.endswith(part)
        case "includes", [str(part)]:
            return part in target
        case "replace" | "replaceAll", [str(old), str(new)] if "$" not in new and len(target) * len(new) < LONGEST_TEXT:
            return target.replace(old, new, 1 if name == "replace" else -1) if old else None
    return _by_position(target, name, arguments) if target.isascii() else None


def _by_position(text: str, name: str, arguments: Sequence[Constant]) -> str | float | None:
    numbers = [int(each) for each in arguments if type(each) is float and each.is_integer()]
    match name, arguments, numbers:
        case "indexOf", [str(part)], _:
            return float(text.find(part))
        case "slice", [_], [start]:
            return text[start:]
        case "slice", [_, _], [start, end]:
            return text[start:end]
        case "repeat", [_], [count] if count >= 0 and max(len(text), 1) * count < LONGEST_TEXT:
            return text * count
    return None
