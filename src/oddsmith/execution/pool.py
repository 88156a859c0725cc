"""Many sandboxes at work at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from queue import Empty, LifoQueue, SimpleQueue
from typing import Any, Self

from oddsmith.execution.sandbox import Sandbox

type Job[Value] = Callable[[Sandbox], Value]
JOBS_A_SLOT = 4


class LostAnswer(Exception):
    """A job's answer will not come, through no fault of the job."""


class Pool(ABC):
    patience: float | None = None  # seconds without any answer, after which the pool is checked

    def run[Value](self, jobs: Iterable[Job[Value]]) -> Iterator[list[Value]]:
        """Yield the jobs' answers in batches, as they finish. Only a few jobs are drawn ahead."""
        waiting = iter(jobs)
        finished: SimpleQueue[Any] = SimpleQueue()
        running: dict[Any, Job[Value]] = {}

        def start(job: Job[Value]) -> None:
            future = self._submit(job)
            running[future] = job
            future.add_done_callback(finished.put)

        while True:
            for job in islice(waiting, max(0, JOBS_A_SLOT * self.slots - len(running))):
                start(job)
            if not running:
                return
            answers = []
            for future in self._due(finished, running):
                job = running.pop(future)
                try:
                    answers.append(self._answer(future))
                except LostAnswer:
                    start(job)
            if answers:
                yield answers

    def _due(self, finished: SimpleQueue[Any], running: dict[Any, Job[Any]]) -> list[Any]:
        """Wait for futures that are done. If the pool has stalled, all are due."""
        try:
            done = [finished.get(timeout=self.patience)]
        except Empty:
            return list(running) if self._has_stalled() else []
        done += [finished.get() for _ in range(finished.qsize())]
        return [future for future in done if future in running]

    def __enter__(self) -> Self:
        return self

    @property
    @abstractmethod
    def slots(self) -> int:
        """How many jobs can run at once."""

    @abstractmethod
    def share[Value](self, name: str, load: Callable[[], Value]) -> Callable[[], Value]:
        """A light stand-in for a heavy value: a job calls it to get the value."""

    @abstractmethod
    def _submit(self, job: Job[Any]) -> Any: ...

    def _answer(self, future: Any) -> Any:
        return future.result()

    def _has_stalled(self) -> bool:
        return False

    @abstractmethod
    def __exit__(self, *error: object) -> None: ...


class LocalPool(Pool):
    """Sandboxes on this machine, each driven by a thread that mostly waits."""

    def __init__(self, jobs: int) -> None:
        self._sandboxes = [Sandbox() for _ in range(jobs)]
        self._idle: LifoQueue[Sandbox] = LifoQueue()
        for sandbox in self._sandboxes:
            self._idle.put(sandbox)
        self._threads = ThreadPoolExecutor(jobs)

    @property
    def slots(self) -> int:
        return len(self._sandboxes)

    def share[Value](self, name: str, load: Callable[[], Value]) -> Callable[[], Value]:
        value = load()
        return lambda: value

    def _submit[Value](self, job: Job[Value]) -> Future[Value]:
        return self._threads.submit(self._in_sandbox, job)

    def _in_sandbox[Value](self, job: Job[Value]) -> Value:
        sandbox = self._idle.get()
        try:
            return job(sandbox)
        finally:
            self._idle.put(sandbox)

    def __exit__(self, *error: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for sandbox in self._sandboxes:
            sandbox.close()
        self._threads.shutdown()
