"""The inside of a sandbox: read a request, run it, answer."""

import errno
import os
import pickle
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
lazy import resource  # Windows has none

import psutil

from oddsmith.errors import OddsmithError
from oddsmith.execution.limits import GIGABYTE

LONGEST_MESSAGE = 1000
LIBRARIES = (
    *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
    str(Path(__file__).parents[1]),
    "<frozen",
)
DISK_FAULTS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO, errno.ESTALE}
BAD_REQUEST = 71  # the exit status of a worker that could not read its request or write its answer


class Slot(NamedTuple):
    """Stands for a value that an earlier request kept."""

    name: str


class Request(NamedTuple):
    """Sent after the name of the slot to keep its value in. With no name, the value is sent back."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    gigabytes: float | None


class Answer(NamedTuple):
    status: str  # ok, error, memory, or machine for a fault that is not the function's
    value: Any  # the message, unless all went well
    leaked_bytes: int = 0  # what the worker has gained since it started, its kept values apart


def serve() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # The code that runs here may print or read as it likes without touching the pipes.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    if hasattr(os, "register_at_fork"):  # a forked child that held a pipe open would hide our death
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, requests.fileno()))
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, answers.fileno()))
    server = _Server()
    try:
        while requests.peek(1):
            pickle.dump(server.answer(requests), answers, protocol=5)
            answers.flush()
    except Exception:
        traceback.print_exc()
        os._exit(BAD_REQUEST)


class _Server:
    def __init__(self) -> None:
        self._process = psutil.Process()
        self._kept: dict[str, Any] = {}
        self._kept_bytes: dict[str, int] = {}
        self._first_bytes = self._resident_bytes()

    def answer(self, requests: BinaryIO) -> Answer:
        slot = pickle.load(requests)  # it comes first, so that its old value is gone before the new arrives
        self._kept.pop(slot, None)
        self._kept_bytes.pop(slot, None)
        before = self._resident_bytes()
        status, value = self._run(pickle.load(requests))
        after = self._resident_bytes()
        if slot and status == "ok":
            self._kept[slot], value = value, None
            self._kept_bytes[slot] = after - before
        return Answer(status, value, after - self._first_bytes - sum(self._kept_bytes.values()))

    def _run(self, request: Request) -> tuple[str, Any]:
        args = [self._kept[arg.name] if isinstance(arg, Slot) else arg for arg in request.args]
        try:
            with self._memory_cap(request.gigabytes), self._exit_if_forked():
                return "ok", request.function(*args)
        except BaseException as error:  # sys.exit() in a detector is its failure, not ours
            return _status_and_message(error)

    def _resident_bytes(self) -> int:
        return int(self._process.memory_info().rss)

    @contextmanager
    def _exit_if_forked(self) -> Iterator[None]:
        """A child that the function forked, and that exits or returns, must not go on as a second worker."""
        status = 0
        try:
            yield
        except BaseException as error:
            code = (error.code or 0) if isinstance(error, SystemExit) else 1
            status = code if isinstance(code, int) else 1
            raise
        finally:
            if os.getpid() != self._process.pid:
                os._exit(status)

    @contextmanager
    def _memory_cap(self, gigabytes: float | None) -> Iterator[None]:
        if gigabytes is None or sys.platform != "linux":  # only Linux enforces this limit
            yield
            return
        before = soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        cap = self._process.memory_info().data + int(gigabytes * GIGABYTE)
        if soft != resource.RLIM_INFINITY:
            cap = min(cap, soft)
        resource.setrlimit(resource.RLIMIT_DATA, (cap, hard))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_DATA, before)


def _status_and_message(error: BaseException) -> tuple[str, str]:
    for cause in _causes(error):
        remedy = _machine_remedy(cause)
        if remedy:
            return "machine", f"{_describe(cause)}. {remedy}"
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):  # PyTorch's words
        return "memory", _describe(error)
    return "error", str(error) if isinstance(error, OddsmithError) else _describe(error)


def _machine_remedy(error: BaseException) -> str | None:
    """What to do about an error that the same call would not meet on a sound machine."""
    files = [Path(frame.filename).parts[-3:] for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, OSError) and error.errno in DISK_FAULTS:
        return "See that the disk has room and can be written to."
    if ("numba", "core", "caching.py") in files and not isinstance(error, MemoryError):
        return "A cache of numba's is damaged. Delete the __pycache__ folder beside the compiled code."
    if isinstance(error, ModuleNotFoundError):
        return "Install it wherever the workers run."
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and those that it was raised `from`."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__


def _describe(error: BaseException) -> str:
    """The error, with the last line of the user's own that led to it."""
    what = traceback.format_exception_only(error)[-1].strip()[:LONGEST_MESSAGE]
    frames = traceback.extract_tb(error.__traceback__)
    if not frames:
        return what
    frame = ([frame for frame in frames if not frame.filename.startswith(LIBRARIES)] or frames)[-1]
    place = frame.name if frame.filename.startswith("<") else Path(frame.filename).name  # sent by value
    return f"{what} ({place}, line {frame.lineno})"
