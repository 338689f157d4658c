"""Extra processes that take work off one that has too much. What they fail to do is left for that one."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

from bundlescan.runtime.threads import in_parallel
from bundlescan.runtime.worker import Worker, WorkerDiedError

_SECONDS = 60


class Crew[Question, Answer]:
    """Its processes start with the first question."""

    def __init__(self, start: Callable[[], Callable[[Question], Answer]], size: int) -> None:
        self._start, self._size = start, size
        self._workers: list[Worker[Question, Answer]] = []

    @property
    def has_started(self) -> bool:
        return bool(self._workers)

    def answers(self, questions: Iterable[Question]) -> list[tuple[Question, Answer]]:
        """In any order, and without those that could not be had."""
        with suppress(OSError):
            while len(self._workers) < self._size:
                self._workers.append(Worker(self._start))
        waiting, answered = deque(questions), []

        def keep_busy(worker: Worker[Question, Answer]) -> None:
            with suppress(IndexError, TimeoutError, WorkerDiedError):
                while worker.stop.alive:
                    question = waiting.popleft()
                    answered.append((question, worker.ask(question, _SECONDS)))

        in_parallel(keep_busy, self._workers)
        return answered

    def dismiss(self) -> None:
        while self._workers:
            self._workers.pop().stop()
