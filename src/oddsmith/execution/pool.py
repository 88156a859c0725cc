"""Many sandboxes at work at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from queue import LifoQueue, SimpleQueue
from typing import Any, Self, TypeVar

from oddsmith.execution.sandbox import Sandbox

Value = TypeVar("Value")
Job = Callable[[Sandbox], Value]


class Pool(ABC):
    def run(self, jobs: Iterable[Job[Value]]) -> Iterator[list[Value]]:
        """Yield the jobs' answers in batches, as they finish. Only a few jobs are drawn ahead."""
        waiting = iter(jobs)
        finished: SimpleQueue[Any] = SimpleQueue()
        running: set[Any] = set()
        while True:
            for job in islice(waiting, max(0, 4 * self.slots - len(running))):
                running.add(future := self._submit(job))
                future.add_done_callback(finished.put)
            if not running:
                return
            batch = [finished.get(), *(finished.get() for _ in range(finished.qsize()))]
            running.difference_update(batch)
            yield [self._answer(future) for future in batch]

    def __enter__(self) -> Self:
        return self

    @property
    @abstractmethod
    def slots(self) -> int:
        """How many jobs can run at once."""

    @abstractmethod
    def share(self, name: str, load: Callable[[], Value]) -> Callable[[], Value]:
        """A light stand-in for a heavy value: a job calls it to get the value."""

    @abstractmethod
    def _submit(self, job: Job[Any]) -> Any: ...

    def _answer(self, future: Any) -> Any:
        return future.result()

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

    def share(self, name: str, load: Callable[[], Value]) -> Callable[[], Value]:
        value = load()
        return lambda: value

    def _submit(self, job: Job[Value]) -> Future[Value]:
        return self._threads.submit(self._in_sandbox, job)

    def _in_sandbox(self, job: Job[Value]) -> Value:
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
