"""What must hold for a place to be reached."""

from collections.abc import Iterator

from bundlescan.analyses.flow.graph import Route, lifted
from bundlescan.evaluate.choices import Choice, presence
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.operators import Binary, Unary
from bundlescan.evaluate.values import Given, Symbolic, Value, carried, truth
from bundlescan.ir.functions import Guard

NEVER_NULL = ("number", "string", "boolean", "function", "bigint")


def needed(frame: Frame, guard: Guard | None, path: Route, written_only: bool = False) -> list[Given] | None:
    """The options that the outermost caller must give. None if a call on the way leaves one of them out."""
    needs: list[Given] = []
    for index in range(len(path) + 1):
        while guard is not None:
            test = frame.evaluate(guard.test) if guard.written or not written_only else True
            if _compares_an_option(test) and truth(lifted(test, path[index:])) is False:
                return None
            for option in filter(None, map(presence, _all_of(test))):
                value = lifted(option, path[index:])
                if not isinstance(value, Symbolic) and not truth(value):
                    return None
                needs += carried(value) if type(value) is Given else ()
            guard = guard.earlier
        if index < len(path):
            frame, guard = path[index].caller.frame, path[index].guard
    return needs


def _compares_an_option(test: Value) -> bool:
    """With a constant, as in `address !== null`."""
    test = test.operand if type(test) is Unary else test
    return type(test) is Binary and test.size == 1 and test.operator == "==="


def is_typed(value: Value, frame: Frame, guard: Guard | None) -> bool:
    """Whether the place lies behind `typeof value === "number"`, so that a fallback for the value never applies."""
    while guard is not None:
        for test in _all_of(frame.evaluate(guard.test)):
            is_type_test = type(test) is Binary and test.operator == "===" and test.right in NEVER_NULL
            left = test.left if is_type_test and type(test) is Binary else None
            if type(left) is Unary and left.kind == "typeof" and left.operand is value:
                return True
        guard = guard.earlier
    return False


def _all_of(test: Value) -> Iterator[Value]:
    """The tests that `&&` joins."""
    if type(test) is Choice and test.otherwise is test.test:
        yield from _all_of(test.test)
        yield from _all_of(test.then)
    else:
        yield test
