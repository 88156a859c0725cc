"""Spread independent pieces of work over the cores that BLAS is allowed.

One limit therefore rules everything: under `threadpoolctl.threadpool_limits(1)` or `OMP_NUM_THREADS=1`,
as in a study's workers, all of oddsmith runs on one thread.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

_LOCK, _LIMIT, _inside = Lock(), ExitStack(), 0


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    libraries = _blas().lib_controllers
    if libraries:
        return int(min(library.num_threads for library in libraries))
    return int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)  # Apple's BLAS has no controller


@contextmanager
def one_thread() -> Iterator[None]:
    """BLAS rounds differently on several threads. Inside this block it keeps to one.

    It has one limit for the process. The first caller to enter sets it, and the last to leave restores it.
    """
    global _inside
    with _LOCK:
        if not _inside and any(library.num_threads > 1 for library in _blas().lib_controllers):
            _LIMIT.enter_context(_blas().limit(limits=1))
        _inside += 1
    try:
        yield
    finally:
        with _LOCK:
            _inside -= 1
            if not _inside:
                _LIMIT.close()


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
