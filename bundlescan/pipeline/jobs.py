"""What a worker is asked, and what it answers."""

from collections.abc import Callable

from msgspec import Struct

from bundlescan.model.facts import Focus
from bundlescan.pipeline.sources import Package


class Failure(Struct, frozen=True):
    """Why there is no answer. It is never cached."""

    reason: str
    refused: bool = False
    """The registry answered 401, 403 or 404."""


class Provisional(bytes):
    """Facts that were worked out without their partner, which could not be had this time. They are never cached."""


type Outcome = bytes | Failure
"""The bytes are a packed record: that is how it travels, is cached, and takes least memory."""


class Analysis(Struct, frozen=True):
    """Asks for the ReleaseFacts of a package."""

    package: Package
    uses: Focus = None
    partner: Package | None = None
    """With `uses`, as in a Source."""
    cores: int = 1
    """How many it may keep busy."""


class StepSide(Struct, frozen=True):
    key: str
    """That of its package."""
    facts: bytes
    uses: Focus = None
    package: Package | None = None
    """Left out at first, since the worker has mostly just read it."""


class Comparing(Struct, frozen=True):
    """Asks for the CodeChanges from one release to another. The answer is None when it needs their packages."""

    old: StepSide
    new: StepSide


type Job = Analysis | Comparing
type Analyse = Callable[[Job], Outcome | None]
