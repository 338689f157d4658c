"""The work on one release, the same in a worker and in the main process."""

import traceback
from pathlib import Path

from msgspec import msgpack

from bundlescan.errors import UnavailableError, UsageError
from bundlescan.pipeline.jobs import Failure, Job, Result
from bundlescan.pipeline.sources import Package
from bundlescan.rulebook import Rulebook
from bundlescan.runtime.memory import is_out_of_memory, rare_collections

# A process that only hands out jobs is spared the engine.
lazy from bundlescan.analyses import Analyzer
lazy from bundlescan.prose import annotate


class Analyst:
    """Keeps one Analyzer for as long as the releases are of one package, so each costs about what changed in it."""

    def __init__(self, rules: Rulebook, cut: bool) -> None:
        self._rules, self._cut = rules, cut
        self._analyzer: Analyzer | None = Analyzer(rules, cut=cut)
        self._name: str | None = None

    def __call__(self, job: Job) -> Result:
        if self._name not in (None, job.package.name):
            self._analyzer = None
        self._name = job.package.name
        try:
            with rare_collections():
                return Result(self._facts(job.package))
        except UsageError:
            raise
        except Exception as error:
            self._analyzer = None  # it may have stopped halfway through an update
            return Result(Failure(_explain(error)))

    def _facts(self, package: Package) -> bytes:
        release = package.open()
        self._analyzer = self._analyzer or Analyzer(self._rules, cut=self._cut)
        facts = self._analyzer.analyze(release, [dependency.open() for dependency in package.dependencies])
        return msgpack.encode(annotate(facts, release, self._rules))


def _explain(error: Exception) -> str:
    if isinstance(error, UnavailableError):
        return str(error)
    if is_out_of_memory(error):
        return "the analysis ran out of memory"
    if isinstance(error, RecursionError):
        return "the code is nested too deeply to analyse"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{Path(frame.filename).name}:{frame.lineno}"
    return f"the analysis failed, which is a bug in bundlescan: {type(error).__name__}: {str(error)[:200]} ({where})"
