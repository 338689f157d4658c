"""What must hold for a place to be reached."""

from collections.abc import Iterator

from bundlescan.link.flow.graph import Path, lifted
from bundlescan.link.program.frames import Frame
from bundlescan.link.program.operators import Binary, Choice, Unary, presence
from bundlescan.link.program.values import Given, Symbolic, Value, carried, truth
from bundlescan.parse.terms import Guard


def needed(frame: Frame, guard: Guard, path: Path, written_only: bool = False) -> list[Given] | None:
    """The options that the outermost caller must give. None if a call on the way leaves one of them out."""
    needs: list[Given] = []
    for index in range(len(path) + 1):
        while guard is not None:
            test = frame.evaluate(guard[0]) if guard[2] or not written_only else True
            if _compares_an_option(test) and truth(lifted(test, path[index:])) is False:
                return None
            for option in _required(test):
                value = lifted(option, path[index:])
                if not isinstance(value, Symbolic) and not truth(value):
                    return None
                needs += carried(value) if type(value) is Given else ()
            guard = guard[1]
        if index < len(path):
            frame, guard = path[index].caller.frame, path[index].guard
    return needs


def _compares_an_option(test: Value) -> bool:
    """With a constant, as in `address !== null`."""
    test = test.operands[1] if type(test) is Unary else test
    return type(test) is Binary and test.size == 1 and test.operands[0] == "==="


def _required(test: Value) -> Iterator[Given]:
    if type(test) is Choice and test.operands[2] is test.operands[0]:
        yield from _required(test.operands[0])
        yield from _required(test.operands[1])
    elif option := presence(test):
        yield option
