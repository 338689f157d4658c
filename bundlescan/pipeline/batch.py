"""Fetches and analyses many releases at once.

The main process only downloads, a few releases ahead, so its threads never wait for a busy interpreter. Workers come
in pairs that eat one stretch of releases from both ends: each sees neighbouring versions, and both finish together.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice, pairwise
from queue import SimpleQueue

from bundlescan.errors import UnavailableError
from bundlescan.npm.limits import MIB
from bundlescan.npm.registry import RefusedError
from bundlescan.pipeline.analyst import Analyse, Failure, Outcome
from bundlescan.pipeline.sources import Package, Source
from bundlescan.pipeline.worker import Worker, can_fork
from bundlescan.runtime.threads import Background, in_parallel

Fetch = Callable[[Source], Package]

MAX_DEFAULT_JOBS = 4
_AHEAD, _AHEAD_BYTES = 8, 24 * MIB
_FEW, _TINY_BYTES = 4, 64 * 1024


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_DEFAULT_JOBS)


def run_batch(sources: Sequence[Source], fetch: Fetch, analyse: Analyse, jobs: int) -> Generator[tuple[int, Outcome]]:
    """Each source's index with its outcome, as they finish. Closing the iterator stops the workers."""

    def download(index: int) -> Package | Failure:
        try:
            return ready.pop(index, None) or fetch(sources[index])
        except UnavailableError as error:
            return Failure(str(error), isinstance(error, RefusedError))

    ready: dict[int, Package | Failure] = {}
    if jobs > 1 and len(sources) <= _FEW:
        ready = dict(enumerate(in_parallel(download, range(len(sources)))))
        if sum(map(_size, ready.values())) < _TINY_BYTES and not can_fork():
            jobs = 1  # spawning a worker would take far longer than the work
    # Even a lone release gets a worker: only there can its time and memory be bounded.
    wanted = min(jobs, len(sources)) if jobs > 1 else 0
    queue = _Queue(len(sources), max(wanted, 1), download)
    with ExitStack() as cleanup:
        cleanup.callback(queue.cancel)
        workers = _start_workers(analyse, wanted, cleanup) if wanted else []
        if not workers:
            yield from queue.work_through(0, analyse)
            return
        cleanup.callback(queue.cancel)  # before the workers stop, so that no lane takes more work
        finished: SimpleQueue[tuple[int, Outcome] | Exception] = SimpleQueue()

        def feed(lane: int, worker: Worker) -> None:
            try:
                for result in queue.work_through(lane, worker):
                    finished.put(result)
                worker.stop()  # Freeing its memory takes a while, in which the others can finish.
            except Exception as error:
                finished.put(error)

        lanes = [Background(partial(feed, lane, worker)) for lane, worker in enumerate(workers)]
        for _ in sources:
            if isinstance(result := finished.get(), Exception):
                raise result
            yield result
        for thread in lanes:
            thread.result()


def _start_workers(analyse: Analyse, jobs: int, cleanup: ExitStack) -> list[Worker]:
    """As many as the system allows, which may be none."""
    workers = []
    for _ in range(jobs):
        try:
            worker = Worker(analyse)
        except OSError:
            break
        cleanup.callback(worker.stop)
        workers.append(worker)
    return workers


class _Queue:
    def __init__(self, count: int, lanes: int, download: Callable[[int], Package | Failure]) -> None:
        cuts = [count * min(lane, lanes) // lanes for lane in range(0, lanes + 2, 2)]
        self._stretches = [deque(range(start, end)) for start, end in pairwise(cuts)]
        self._download = download
        self._downloads: dict[int, Background[Package | Failure]] = {}
        self._lock = threading.Lock()

    def work_through(self, lane: int, analyse: Analyse) -> Iterator[tuple[int, Outcome]]:
        ahead = _FEW
        while taken := self._take(lane, ahead):
            index, package = taken[0], taken[1].result()
            ahead = min(_AHEAD, 2 + _AHEAD_BYTES // (_size(package) + 1))
            yield index, package if isinstance(package, Failure) else analyse(package)

    def cancel(self) -> None:
        with self._lock:
            for stretch in self._stretches:
                stretch.clear()

    def _take(self, lane: int, ahead: int) -> tuple[int, Background[Package | Failure]] | None:
        with self._lock:
            stretch = self._stretches[lane // 2] or max(self._stretches, key=len)
            if not stretch:
                return None
            for index in islice(reversed(stretch) if lane % 2 else stretch, ahead):
                if index not in self._downloads:
                    self._downloads[index] = Background(partial(self._download, index))
            index = stretch.pop() if lane % 2 else stretch.popleft()
            return index, self._downloads.pop(index)


def _size(package: Package | Failure) -> int:
    if isinstance(package, Failure):
        return 0
    return len(package.content) if isinstance(package.content, bytes) else _TINY_BYTES
