"""A place where an option gets its default."""

from msgspec import Struct

from bundlescan.evaluate.choices import Choice
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.values import Given, Value
from bundlescan.ir.functions import Guard
from bundlescan.ir.terms import Term

FIXED = Given()
"""The root of the options that the package sets for a dependency, which no caller can change."""
HANDED_TO_DEPENDENCY = "handed-to-dependency"
"""The rule of such an option."""


class Site(Struct, eq=False):
    """It supplies a value for an absent option, or hands the option to a dependency."""

    frame: Frame
    guard: Guard | None
    offset: int
    rule: str
    option: Given
    value: Value
    choice: Choice | None = None
    dependency: str | None = None
    term: Term = None
    """The fallback as it is written, where the site is one choice in the code."""
    merge: Value = None
    """The object that holds the fallback, where the site is a merge."""
    replaces_falsy: bool | None = None
    """None until somebody asks."""
