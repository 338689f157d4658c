"""Why a possible default is none. The code that decides says so here, and `bundlescan debug` listens."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import StrEnum

from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.values import Given


class Dismissal(StrEnum):
    NO_OPTION_TESTED = "its test depends on nothing that a caller gives"
    A_CONDITION = "both sides are tests, so it is a condition and no fallback"
    NOT_ON_ABSENCE = "leaving the option out does not select the other arm"
    A_FLAG = "it sets a flag that starts as false"
    A_CONVERSION = "the other arm is made from the option, so it converts it"
    REQUIRED = "without the option, the function exits before it gets there"
    NO_NAME = "a caller cannot set it by name: it is an item of a list, a private key, or not from the arguments"
    STATE = "its name says that it holds the state of a run, and no setting"
    LOGGED = "its text is only written to a log"
    ANOTHER_OPTION = "it falls back to another option, and is not watched"
    NOT_REACHED = "it is not reached when the option is left out"
    NO_SWITCH = "it is only compared with false, and may take other values than true and false"
    NO_VALUE = "its fallback is empty, another option, a test, or not known"


type Heard = dict[tuple[Frame, int, Given | None], Dismissal]
"""By the place, and the option if one was found there."""
_listener: ContextVar[Heard | None] = ContextVar("listener", default=None)


def dismiss(frame: Frame, offset: int, option: Given | None, reason: Dismissal) -> None:
    if (heard := _listener.get()) is not None:
        heard.setdefault((frame, offset, option), reason)


@contextmanager
def listening() -> Iterator[Heard]:
    heard: Heard = {}
    with _listener.set(heard):
        yield heard
