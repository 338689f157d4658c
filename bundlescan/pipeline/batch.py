"""Fetches and analyses many releases at once.

The main process only downloads, a few releases ahead, so its threads never wait for a busy interpreter. Workers come
in pairs that eat one stretch of releases from both ends: each sees neighbouring versions, and both finish together.
"""

import os
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice, pairwise
from queue import SimpleQueue

from bundlescan.errors import UnavailableError
from bundlescan.npm.limits import MIB
from bundlescan.npm.registry import RefusedError
from bundlescan.pipeline.jobs import Analyse, Failure, Job, Neighbour, Outcome
from bundlescan.pipeline.lanes import Lane
from bundlescan.pipeline.sources import Package, Source, Step
from bundlescan.runtime.memory import is_memory_bounded
from bundlescan.runtime.threads import Background

type Fetch = Callable[[Source], Package]
type Finished = tuple[Source | Step, Outcome]

MAX_DEFAULT_JOBS = 4
_AHEAD, _AHEAD_BYTES = 8, 24 * MIB
_FEW, _TINY_BYTES = 4, 16 * 1024


def default_jobs() -> int:
    return min(os.process_cpu_count() or 1, MAX_DEFAULT_JOBS)


class Batches:
    """Runs one batch after another. A worker lives on between them, so a search along a range stays cheap."""

    def __init__(self, fetch: Fetch, new_analyst: Callable[[], Analyse], jobs: int) -> None:
        self._fetch, self._new_analyst, self._jobs = fetch, new_analyst, jobs
        self._lanes: list[Lane] = []

    def run(self, sources: Sequence[Source], steps: Collection[Step] = ()) -> Generator[Finished]:
        """The facts of each source and the changes of each step, as they finish. Closing it early stops the workers."""
        queue = _Queue(sources, steps, self._fetch, self._jobs)
        try:
            # Even a lone release gets a worker: only there can its time and memory be bounded.
            needs_workers = is_memory_bounded() or (self._jobs > 1 and not queue.is_tiny())
            lanes = self._start(queue.lanes) if needs_workers else []
            yield from self._share(queue, lanes) if lanes else queue.work_through(0, self._here)
        except BaseException:
            queue.cancel()
            while self._lanes:
                self._lanes.pop().close()
            raise

    @cached_property
    def _here(self) -> Analyse:
        return self._new_analyst()

    def _start(self, count: int) -> list[Lane]:
        """As many as the system allows, which may be none."""
        with suppress(OSError):
            while len(self._lanes) < count:
                self._lanes.append(Lane(self._new_analyst))
        return self._lanes[:count]

    def _share(self, queue: _Queue, lanes: list[Lane]) -> Iterator[Finished]:
        finished: SimpleQueue[Finished | Exception | None] = SimpleQueue()

        def feed(number: int, lane: Lane) -> None:
            try:
                for each in queue.work_through(number, lane):
                    finished.put(each)
                lane.rest()
                finished.put(None)
            except Exception as error:
                finished.put(error)

        for number, lane in enumerate(lanes):
            Background(partial(feed, number, lane))
        for _ in lanes:
            for each in iter(finished.get, None):
                if isinstance(each, Exception):
                    raise each
                assert each
                yield each


class _Queue:
    """A step falls to the lane that takes the second of its two releases, which has mostly just seen the first."""

    def __init__(self, sources: Sequence[Source], steps: Collection[Step], fetch: Fetch, jobs: int) -> None:
        self._needs_facts, self._fetch = set(sources), fetch
        self._open: defaultdict[Source, list[Step]] = defaultdict(list)
        """The steps of each release that no lane has taken."""
        for step in steps:
            for source in set(step):
                self._open[source].append(step)
        order = [*dict.fromkeys([*sources, *(new for old, new in steps if old not in self._needs_facts)])]
        self._waiting = set(order)
        self.lanes = max(min(jobs, len(order)), 1)
        self._cores = jobs // self.lanes
        cuts = [len(order) * min(lane, self.lanes) // self.lanes for lane in range(0, self.lanes + 2, 2)]
        self._stretches = [deque(order[start:end]) for start, end in pairwise(cuts)]
        self._downloads: dict[Source, Background[Package | Failure]] = {}
        self._lock = threading.Lock()

    def is_tiny(self) -> bool:
        """Whether starting a worker would take far longer than the work."""
        everything = {*self._waiting, *self._open}
        if len(everything) > _FEW:
            return False
        return sum(_size(each.result()) for each in [*map(self._download, everything)]) < _TINY_BYTES

    def work_through(self, lane: int, analyse: Analyse) -> Iterator[Finished]:
        ahead = _FEW
        while taken := self._take(lane, ahead):
            source, download, steps = taken
            package = download.result()
            ahead = min(_AHEAD, 2 + _AHEAD_BYTES // (_size(package) + 1))
            yield from self._work(source, package, {step: other.result() for step, other in steps.items()}, analyse)

    def cancel(self) -> None:
        with self._lock:
            for stretch in self._stretches:
                stretch.clear()

    def _work(
        self, source: Source, package: Package | Failure, steps: dict[Step, Package | Failure], analyse: Analyse
    ) -> Iterator[Finished]:
        needs_facts = source in self._needs_facts
        neighbours = {step: Neighbour(each, step[1] == source) for step, each in steps.items() if type(each) is Package}
        facts: Outcome = package if isinstance(package, Failure) else b""
        changes: dict[Step, Outcome] = {step: each for step, each in steps.items() if isinstance(each, Failure)}
        if isinstance(package, Package) and (needs_facts or neighbours):
            result = analyse(Job(package, tuple(neighbours.values()), needs_facts, self._cores))
            facts = result.facts
            changes.update(zip(neighbours, result.changes, strict=False))
        if needs_facts:
            yield source, facts
        yield from ((step, changes.get(step, facts)) for step in steps)

    def _take(
        self, lane: int, ahead: int
    ) -> tuple[Source, Background[Package | Failure], dict[Step, Background[Package | Failure]]] | None:
        """The next release, with its download and those of the other sides of its steps."""
        with self._lock:
            stretch = self._stretches[lane // 2] or max(self._stretches, key=len)
            if not stretch:
                return None
            for coming in islice(reversed(stretch) if lane % 2 else stretch, ahead):
                self._download(coming)
            source = stretch.pop() if lane % 2 else stretch.popleft()
            self._waiting.remove(source)
            steps = [step for step in self._open[source] if self._waiting.isdisjoint(step)]
            taken = source, self._download(source), {step: self._download(step[step[0] == source]) for step in steps}
            for side in {source, *(side for step in steps for side in step)}:
                self._open[side] = [step for step in self._open[side] if step not in steps]
                if not self._open[side]:
                    del self._downloads[side]
            return taken

    def _download(self, source: Source) -> Background[Package | Failure]:
        if source not in self._downloads:
            self._downloads[source] = Background(partial(_fetched, self._fetch, source))
        return self._downloads[source]


def _fetched(fetch: Fetch, source: Source) -> Package | Failure:
    try:
        return fetch(source)
    except UnavailableError as error:
        return Failure(str(error), isinstance(error, RefusedError))


def _size(package: Package | Failure) -> int:
    if isinstance(package, Failure):
        return 0
    return len(package.content) if isinstance(package.content, bytes) else _TINY_BYTES
