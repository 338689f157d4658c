"""What a worker is asked, and what it answers."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from bundlescan.pipeline.sources import Package


class Failure(Struct, frozen=True):
    """Why there is no answer. It is never cached."""

    reason: str
    refused: bool = False
    """The registry answered 401, 403 or 404."""


type Outcome = bytes | Failure
"""The bytes are a packed record: that is how it travels, is cached, and takes least memory."""


class Neighbour(Struct, frozen=True):
    package: Package
    is_older: bool


class Job(Struct, frozen=True):
    package: Package
    neighbours: tuple[Neighbour, ...] = ()
    """The releases to compare its code with."""
    needs_facts: bool = True
    cores: int = 1
    """How many it may keep busy."""

    def after(self, last: Job | None) -> Job:
        """Without the tarball of a neighbour whose code the worker still holds."""
        held = last and last.package.key
        return replace(
            self,
            neighbours=tuple(
                replace(each, package=Package(each.package.name, each.package.version, b"", key=held))
                if held and each.package.key == held
                else each
                for each in self.neighbours
            ),
        )


class Result(Struct, frozen=True):
    facts: Outcome
    """The ReleaseFacts. Empty where the job did not need them."""
    changes: tuple[Outcome, ...] = ()
    """The CodeChanges, for each neighbour in turn. Empty after a failure of the whole job."""


type Analyse = Callable[[Job], Result]
