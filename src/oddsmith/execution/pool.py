"""Many sandboxes at work at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from queue import LifoQueue
from typing import Any, Self

from oddsmith.execution.sandbox import Sandbox

type Job[Value] = Callable[[Sandbox], Value]
JOBS_A_SLOT = 4


class Pool(ABC):
    def run[Value](self, jobs: Iterable[Job[Value]]) -> Iterator[list[Value]]:
        """Yield the jobs' answers in batches, as they finish. Only a few jobs are drawn ahead."""
        waiting = iter(jobs)
        running: dict[Any, Job[Value]] = {}
        while True:
            for job in islice(waiting, max(0, JOBS_A_SLOT * self.slots - len(running))):
                running[self._submit(job)] = job
            if not running:
                return
            answers = self._collect(running)
            if answers:
                yield answers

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

    @abstractmethod
    def _collect[Value](self, running: dict[Any, Job[Value]]) -> list[Value]:
        """Wait for some of the futures, take them out of `running`, and give their answers."""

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

    def _collect[Value](self, running: dict[Any, Job[Value]]) -> list[Value]:
        wait(running, return_when=FIRST_COMPLETED)
        done = [future for future in running if future.done()]  # in the order in which they were given
        for future in done:
            del running[future]
        return [future.result() for future in done]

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
