"""The work on one release, the same in a worker and in the main process."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, msgpack

from bundlescan.errors import UnavailableError, UsageError
from bundlescan.pipeline.garbage import Collector
from bundlescan.pipeline.sources import Package
from bundlescan.runtime.cache import Cache

if TYPE_CHECKING:
    from bundlescan.rulebook import Rulebook


class Failure(Struct, frozen=True):
    """Why there are no facts. It is never cached."""

    reason: str
    refused: bool = False
    """The registry answered 401, 403 or 404."""


Outcome = bytes | Failure
"""The bytes are packed ReleaseFacts: that is how they travel, are cached, and take least memory."""
Analyse = Callable[[Package], Outcome]


class Analyst:
    """Keeps one Analyzer for as long as the releases are of one package, so each costs about what changed in it."""

    def __init__(self, rules: Rulebook, store: Cache, cut: bool) -> None:
        # Imported here, so that a warm run is spared the parser and forked workers inherit it.
        from bundlescan.analyses import Analyzer
        from bundlescan.prose import annotate

        self._new_analyzer, self._annotate = Analyzer, annotate
        self._options = rules, store, cut
        self._analyzer: Analyzer | None = None
        self._name = ""
        self._collector = Collector()

    def __reduce__(self) -> tuple[type[Analyst], tuple[Rulebook, Cache, bool]]:
        return Analyst, self._options

    def __call__(self, package: Package) -> Outcome:
        if package.name != self._name:
            self._analyzer, self._name = None, package.name
            self._collector.expect_garbage()
        try:
            with self._collector.paused():
                return self._analyse(package)
        except UsageError:
            raise
        except Exception as error:
            self._analyzer = None  # it may have stopped halfway through an update
            return Failure(_explain(error))

    def _analyse(self, package: Package) -> bytes:
        release = package.open()
        self._analyzer = self._analyzer or self._new_analyzer(self._options[0], self._options[2])
        facts = self._analyzer.analyze(release, [dependency.open() for dependency in package.dependencies])
        return msgpack.encode(self._annotate(facts, release, self._options[0]))


def _explain(error: Exception) -> str:
    if isinstance(error, UnavailableError):
        return str(error)
    if isinstance(error, MemoryError):
        return "the analysis ran out of memory"
    if isinstance(error, RecursionError):
        return "the code is nested too deeply to analyse"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{Path(frame.filename).name}:{frame.lineno}"
    return f"the analysis failed, which is a bug in bundlescan: {type(error).__name__}: {str(error)[:200]} ({where})"
