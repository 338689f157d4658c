"""Facts and comparisons of releases, each worked out once."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import cached_property, lru_cache, partial
from itertools import pairwise

from msgspec import Struct, msgpack
from msgspec.structs import replace
from xxhash import xxh3_128_hexdigest

from bundlescan.errors import UnavailableError
from bundlescan.model.code import CodeChanges
from bundlescan.model.facts import Gap, ReleaseFacts
from bundlescan.model.report import PackageReport
from bundlescan.npm.config import NpmConfig
from bundlescan.npm.integrity import parse_integrity
from bundlescan.npm.registry import RefusedError, Registry
from bundlescan.pipeline.jobs import Failure, Outcome
from bundlescan.pipeline.settings import Pin, Settings
from bundlescan.pipeline.sources import Source, Step, fetch
from bundlescan.runtime.cache import Cache, code_digest
from bundlescan.runtime.memory import rare_collections
from bundlescan.runtime.threads import in_parallel
lazy from bundlescan.pipeline.analyst import Analyst
lazy from bundlescan.pipeline.batch import Batches, default_jobs
lazy from bundlescan.policy.package import judge
lazy from bundlescan.rulebook import Rulebook

_FACTS = "release-facts"
_CHANGES = "code-changes"
_UNPACKED = 128


class Comparison(Struct, frozen=True):
    name: str
    sources: tuple[Source, ...]
    also_fail_on: frozenset[str] = frozenset()
    follows: bool = True
    """As in a `Bump`."""

    @property
    def title(self) -> str:
        return " ".join([self.name, *sorted(self.also_fail_on)])

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(pairwise(self.sources))


class Task[T](Struct, frozen=True):
    """Work whose result depends on nothing but its title, the policy and the facts of its sources."""

    title: str
    sources: tuple[Source, ...]
    work: Callable[[], T]
    steps: tuple[Step, ...] = ()
    """Those whose changes it also needs."""


class Library:
    def __init__(self, settings: Settings, cache: Cache, rules: Rulebook) -> None:
        self.settings = settings
        config = NpmConfig(settings.project_dir, settings.registry, named_registries=settings.named_registries)
        self.registry = Registry(config, cache, settings.offline)
        self.refused: set[str] = set()
        """The packages that the registry would not give."""
        self._rules = rules
        self._results = cache.edition(f"{code_digest()} {rules.digest} {settings.cut}")
        self._outcomes: dict[Source | Step, Outcome] = {}
        self._unpacked = lru_cache(maxsize=_UNPACKED)(msgpack.Decoder(ReleaseFacts).decode)

    def resolve(self, pins: Sequence[Pin]) -> list[Source]:
        """Only a pin without an integrity needs the registry."""
        self.fetch_packuments(pin.name for pin in pins if not pin.integrity)
        return [self._resolve(pin) for pin in pins]

    def fetch_packuments(self, names: Iterable[str]) -> None:
        """All at once. The registry keeps each answer or error for whoever asks next."""

        def ask(name: str) -> None:
            try:
                self.registry.packument(name)
            except RefusedError:
                self.refused.add(name)
            except UnavailableError:
                pass

        in_parallel(ask, dict.fromkeys(names))

    def prepare(self, sources: Iterable[Source], steps: Iterable[Step] = ()) -> None:
        """Gets the facts of these sources, and what changed in these steps, in one batch."""
        missing_steps = self._not_at_hand(_CHANGES, [(_essence(old), _essence(new)) for old, new in steps])
        sides = [side for step in missing_steps for side in step]
        asked = [*map(_essence, sources), *sides]
        if needed := {*self._not_at_hand(_FACTS, asked), *sides}:
            self._analyse({source: self._outcomes.get(source) for source in asked if source in needed}, missing_steps)

    def _not_at_hand[Job: (Source, Step)](self, namespace: str, asked: list[Job]) -> list[Job]:
        wanted = [each for each in dict.fromkeys(asked) if each not in self._outcomes]
        cached = self._results.get_many(namespace, filter(None, map(_cache_key, wanted)))
        for each in wanted:
            if problems := [side.problem for side in _sides(each) if side.problem]:
                self._outcomes[each] = Failure(problems[0])
            elif (key := _cache_key(each)) in cached:
                self._outcomes[each] = cached[key]
        return [each for each in wanted if each not in self._outcomes]

    def facts(self, source: Source) -> ReleaseFacts:
        if _essence(source) not in self._outcomes:
            self.prepare([source])
        outcome, version = self._outcomes[_essence(source)], source.shown
        if isinstance(outcome, Failure):
            return ReleaseFacts(source.name, version, gaps=(Gap(version, None, outcome.reason),))
        facts = self._unpacked(outcome)
        return replace(facts, version=version, gaps=tuple(replace(gap, version=version) for gap in facts.gaps))

    def failure(self, source: Source) -> str | None:
        """Why a prepared source has no facts."""
        outcome = self._outcomes[_essence(source)]
        return outcome.reason if isinstance(outcome, Failure) else None

    def _has_failed(self, sources: Sequence[Source]) -> bool:
        essences = [*map(_essence, sources)]
        asked: list[Source | Step] = [*essences, *pairwise(essences)]
        return any(isinstance(self._outcomes.get(each), Failure) for each in asked)

    def reports(self, comparisons: Sequence[Comparison]) -> list[PackageReport]:
        def report(comparison: Comparison) -> PackageReport:
            return self.compare(comparison, [self.facts(source) for source in comparison.sources])

        tasks = [Task(each.title, each.sources, partial(report, each), each.steps) for each in comparisons]
        return self.work_out("report", PackageReport, tasks)

    def work_out[T](self, namespace: str, kind: type[T], tasks: Sequence[Task[T]]) -> list[T]:
        """Takes each result from the cache where it can. The facts that the others need are had in one batch."""
        keys = [self._key(task) for task in tasks]
        cached = self._results.get_many(namespace, filter(None, keys))
        open_tasks = [task for task, key in zip(tasks, keys, strict=True) if key not in cached]
        self.prepare((s for task in open_tasks for s in task.sources), (s for task in open_tasks for s in task.steps))
        results, fresh = [], {}
        for task, key in zip(tasks, keys, strict=True):
            if key in cached:
                results.append(msgpack.decode(cached[key], type=kind))
                continue
            results.append(task.work())
            if key and not self._has_failed(task.sources):
                fresh[key] = msgpack.encode(results[-1])
        self._results.put_many(namespace, fresh)
        return results

    def remember[T](
        self, namespace: str, key: str, kind: type[T], work: Callable[[], T], is_final: Callable[[], bool]
    ) -> T:
        key = xxh3_128_hexdigest(key.encode(errors="replace"))
        if stored := self._results.get_many(namespace, [key]).get(key):
            return msgpack.decode(stored, type=kind)
        result = work()
        if is_final():
            self._results.put(namespace, key, msgpack.encode(result))
        return result

    def compare(self, comparison: Comparison, releases: Sequence[ReleaseFacts]) -> PackageReport:
        self.prepare((), comparison.steps)
        code, gaps = {}, []
        for old, new in comparison.steps:
            outcome = self._outcomes[_essence(old), _essence(new)]
            if isinstance(outcome, bytes):
                code[old.shown, new.shown] = msgpack.decode(outcome, type=CodeChanges)
            elif not (self.failure(old) or self.failure(new)):
                gaps.append(Gap(new.shown, None, f"its code was not compared with {old.shown}: {outcome.reason}"))
        fail_on = self.settings.fail_on | comparison.also_fail_on
        report = judge(comparison.name, releases, self._rules, fail_on=fail_on, code=code)
        report.gaps += gaps
        return report

    @cached_property
    def _batches(self) -> Batches:
        new_analyst = partial(Analyst, self._rules, self.settings.cut)
        return Batches(partial(fetch, self.registry), new_analyst, self.settings.jobs or default_jobs())

    def _analyse(self, facts: dict[Source, Outcome | None], steps: list[Step]) -> None:
        done, total = 0, [*facts.values()].count(None)
        with rare_collections(), closing(self._batches.run(facts, steps)) as finished:
            for asked, outcome in finished:
                self._outcomes[asked] = outcome
                if type(outcome) is bytes and (key := _cache_key(asked)):
                    namespace = _FACTS if isinstance(asked, Source) else _CHANGES
                    self._results.put(namespace, key, outcome)  # at once, so that Ctrl-C loses nothing
                if not isinstance(asked, Source):
                    continue
                if isinstance(outcome, Failure):
                    self.refused.update([asked.name] if outcome.refused else [])
                elif total <= _UNPACKED:
                    self._unpacked(outcome)  # now, while the workers are busy
                done += 1
                if self.settings.progress:
                    self.settings.progress(done, total, str(asked))
        self._results.trim()

    def _resolve(self, pin: Pin) -> Source:
        source = Source(pin.name, pin.version, locked=pin.dependencies)
        try:
            integrity = (
                parse_integrity(pin.integrity) if pin.integrity else self.registry.integrity(pin.name, pin.version)
            )
        except UnavailableError as error:
            return replace(source, problem=str(error))
        problem = None if integrity else "the lockfile's integrity is not a hash that can be verified"
        return replace(source, integrity=integrity, problem=problem)

    def _key[T](self, task: Task[T]) -> str | None:
        sources = [(source.key, source.label) for source in task.sources]
        return repr((task.title, sorted(self.settings.fail_on), sources)) if all(key for key, _ in sources) else None


def _sides(asked: Source | Step) -> tuple[Source, ...]:
    return (asked,) if isinstance(asked, Source) else asked


def _cache_key(asked: Source | Step) -> str | None:
    keys = [side.key for side in _sides(asked)]
    return " to ".join(filter(None, keys)) if all(keys) else None


def _essence(source: Source) -> Source:
    """Without what has no bearing on its facts."""
    return replace(source, label=None, locked=())
