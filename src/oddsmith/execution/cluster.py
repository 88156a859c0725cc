"""Sandboxes on Dask workers. Nothing here needs a shared file system or opens a port."""

import logging
import pickle
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cache, partial
from queue import Empty, SimpleQueue
from typing import Any

from oddsmith.errors import InputError
from oddsmith.execution.pool import Job, Pool
from oddsmith.execution.sandbox import MachineError, Sandbox

try:
    import distributed
except ImportError:
    raise InputError("Clusters need Dask. Run: pip install distributed") from None

CONNECT_SECONDS = 15
ANSWER_SECONDS = 30  # to fetch a finished job's answer, which is small
FETCH_SECONDS = 600  # for a worker to fetch a shared value
IDLE_SECONDS = 120  # after which a sandbox whose driver has gone quiet, or died, is closed

log = logging.getLogger(__name__)


class ClusterPool(Pool):
    """Dask recomputes what a dead worker held. No wait here relies on that: a lost job is submitted anew."""

    patience = 15.0  # seconds without any answer, after which the cluster is checked

    def __init__(self, scheduler: Any) -> None:
        """`scheduler` is an address, or a `Client`, which stays open afterwards."""
        self._own_client = not isinstance(scheduler, distributed.Client)
        try:
            self._client = (
                distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
                if self._own_client
                else scheduler
            )
        except (OSError, TypeError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {scheduler}. Check the address. ({error})"
            ) from None
        self._run = f"oddsmith-{uuid.uuid4().hex}"
        self._published: list[str] = []
        self._slots, self._counted = 1, -float("inf")
        self._waiting = False
        self._finished: SimpleQueue[Any] = SimpleQueue()

    @property
    def slots(self) -> int:
        if time.monotonic() - self._counted > 2:  # workers come and go
            self._slots, self._counted = max(1, sum(self._client.nthreads().values())), time.monotonic()
        return self._slots

    def share[Value](self, name: str, load: Callable[[], Value]) -> Callable[[], Value]:
        # Scattered data dies with its worker. The scheduler's copy outlives them all, and serves latecomers.
        name = f"{self._run}/{name}"
        if name not in self._published:
            self._client.publish_dataset(pickle.dumps(load(), protocol=5), name=name)
            self._published.append(name)
        return partial(_fetch, name)

    def _submit(self, job: Job[Any]) -> Any:
        future = self._client.submit(_in_sandbox, self._run, job, key=f"oddsmith-{uuid.uuid4().hex}")
        future.add_done_callback(self._finished.put)
        return future

    def _collect[Value](self, running: dict[Any, Job[Value]]) -> list[Value]:
        try:
            due = [self._finished.get(timeout=self.patience)]
            due += [self._finished.get() for _ in range(self._finished.qsize())]
        except Empty:
            due = list(running) if self._has_stalled() else []
        answers = []
        for future in filter(running.__contains__, due):
            job = running.pop(future)
            try:
                answers.append(_answer(future))
            except TimeoutError:
                future.release()
                running[self._submit(job)] = job
        return answers

    def _has_stalled(self) -> bool:
        tasks_by_worker = self._client.processing()
        if not tasks_by_worker and not self._waiting:
            log.warning("The cluster has no worker. Waiting for one to join; Ctrl-C stops the run.")
        self._waiting = not tasks_by_worker
        return bool(tasks_by_worker) and not any(tasks_by_worker.values())

    def __exit__(self, *error: object) -> None:
        with suppress(Exception):  # the scheduler may be what failed
            for name in self._published:
                self._client.unpublish_dataset(name)
            self._client.run(_release, self._run, on_error="ignore")
        if self._own_client:
            self._client.close()


def _answer(future: Any) -> Any:
    """Raises TimeoutError if the answer will not come, through no fault of the job."""
    if future.status in ("pending", "lost"):
        raise TimeoutError
    try:
        return future.result(timeout=ANSWER_SECONDS)
    except (CancelledError, distributed.KilledWorker, OSError) as error:
        if isinstance(error, TimeoutError) and future.status != "error":
            raise
        raise MachineError(f"The cluster dropped a task ({error}). Run the same command to go on.") from None


# What follows runs on the Dask workers.

_lock = threading.Lock()
_sandboxes: dict[tuple[str, int], tuple[Sandbox, threading.Timer | None]] = {}  # by run and thread
_fetching = threading.Lock()


def _in_sandbox[Value](run: str, job: Job[Value]) -> Value:
    key = run, threading.get_ident()
    with _lock:
        sandbox, expiry = _sandboxes.get(key, (Sandbox(), None))
        _sandboxes[key] = sandbox, None
    if expiry:
        expiry.cancel()
    try:
        return job(sandbox)
    finally:
        expiry = threading.Timer(IDLE_SECONDS, _expire, [key])
        expiry.daemon = True
        with _lock:
            _sandboxes[key] = sandbox, expiry
        expiry.start()


def _expire(key: tuple[str, int]) -> None:
    with _lock:
        if key in _sandboxes and _sandboxes[key][1] is threading.current_thread():
            _sandboxes.pop(key)[0].close()
        if not _sandboxes:
            _download.cache_clear()


def _release(run: str) -> None:
    with _lock:
        for key in [key for key in _sandboxes if key[0] == run]:
            _sandboxes.pop(key)[0].close()
    _download.cache_clear()


def _fetch(name: str) -> Any:
    with _fetching:  # or each of a worker's threads would ask for its own copy
        return _download(name)


@cache  # until the run ends
def _download(name: str) -> Any:
    log.info("fetching %s", name)
    return pickle.loads(distributed.get_client().get_dataset(name, callback_timeout=FETCH_SECONDS))
