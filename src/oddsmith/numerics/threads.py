"""Spread independent pieces of work over the cores that BLAS is allowed.

One limit therefore rules everything: under `threadpoolctl.threadpool_limits(1)` or `OMP_NUM_THREADS=1`,
as in a study's workers, all of oddsmith runs on one thread.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from threading import Lock

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    libraries = _blas().lib_controllers
    if libraries:
        return int(min(library.num_threads for library in libraries))
    return int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)  # Apple's BLAS has no controller


class _SharedLimit:
    """BLAS has one limit for the process. The first caller to enter sets it; the last restores it."""

    def __init__(self) -> None:
        self._lock, self._inside, self._limit = Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside and any(library.num_threads > 1 for library in _blas().lib_controllers):
                self._limit.enter_context(_blas().limit(limits=1))
            self._inside += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.close()


_ONE_THREAD = _SharedLimit()


def one_thread() -> AbstractContextManager[None]:
    """BLAS rounds differently on several threads. Inside this block it keeps to one."""
    return _ONE_THREAD


def in_threads[Piece, Done](work: Callable[[Piece], Done], pieces: Sequence[Piece]) -> list[Done]:
    """`work(piece)` for each piece, in order. The answer must not depend on the number of threads."""
    threads = min(thread_count(), len(pieces)) if len(pieces) > 1 else 1
    with one_thread():
        if threads <= 1:
            return list(map(work, pieces))
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(work, pieces))


def blocks(count: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `range(count)`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
