"""The work on one release, the same in a worker and in the main process."""

import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import msgpack

from bundlescan.errors import UnavailableError, UsageError
from bundlescan.model.facts import ReleaseFacts
from bundlescan.model.release import Release
from bundlescan.pipeline.jobs import Failure, Job, Outcome, Result
from bundlescan.pipeline.sources import Package
from bundlescan.rulebook import Rulebook
from bundlescan.runtime.memory import is_out_of_memory, rare_collections
from bundlescan.runtime.stack import on_deep_stack

# A process that only hands out jobs is spared the engine.
lazy from bundlescan.analyses import Analyzer
lazy from bundlescan.changes.edits.code import Code
lazy from bundlescan.changes.edits.comparing import compare_code
lazy from bundlescan.prose import annotate


class Analyst:
    """Keeps one Analyzer for as long as the releases are of one package, so each costs about what changed in it."""

    def __init__(self, rules: Rulebook, cut: bool) -> None:
        self._rules, self._cut = rules, cut
        self._analyzer: Analyzer | None = Analyzer(rules, cut=cut)
        self._name: str | None = None
        self._last: tuple[str | None, Code] | None = None
        """The code of the last job's release, by its key. The next job is mostly its neighbour."""

    def __call__(self, job: Job) -> Result:
        if self._name not in (None, job.package.name):
            self._analyzer, self._last = None, None
        self._name = job.package.name
        with rare_collections():
            result = self._attempt(partial(self._result, job))
        return Result(result) if isinstance(result, Failure) else result

    def _attempt[T](self, work: Callable[[], T]) -> T | Failure:
        try:
            return work()
        except UsageError:
            raise
        except Exception as error:
            self._analyzer = None  # it may have stopped halfway through an update
            return Failure(_explain(error))

    def _result(self, job: Job) -> Result:
        last = self._last
        held = {last[0]: last[1]} if last else {}
        others = [held.get(each.package.key) or self._attempt_reading(each.package) for each in job.neighbours]
        self._last = None
        release, facts, code = self._read(job.package, last and last[1])
        self._last = (job.package.key, code) if job.package.key else None
        changes = [
            self._compare(code, other, each.is_older) for each, other in zip(job.neighbours, others, strict=True)
        ]
        return Result(msgpack.encode(annotate(facts, release, self._rules)) if job.needs_facts else b"", tuple(changes))

    def _attempt_reading(self, package: Package) -> Code | Failure:
        return self._attempt(lambda: self._read(package, None)[2])

    def _read(self, package: Package, earlier: Code | None) -> tuple[Release, ReleaseFacts, Code]:
        release = package.open()
        analyzer = self._analyzer = self._analyzer or Analyzer(self._rules, cut=self._cut)
        facts = analyzer.analyze(release, [dependency.open() for dependency in package.dependencies])
        return release, facts, Code(analyzer.loaded, release.version, facts.findings, earlier)

    def _compare(self, code: Code, other: Code | Failure, other_is_older: bool) -> Outcome:
        if isinstance(other, Failure):
            return other
        old, new = (other, code) if other_is_older else (code, other)
        work = partial(on_deep_stack, lambda: msgpack.encode(compare_code(old, new, self._rules)))
        return self._attempt(work)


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
