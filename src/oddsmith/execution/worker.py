"""The inside of a sandbox: read a request, run it, answer."""

import os
import pickle
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from oddsmith.errors import OddsmithError

LONGEST_MESSAGE = 1000
LIBRARIES = (
    *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
    str(Path(__file__).parents[1]),
    "<frozen",
)


class Slot(NamedTuple):
    """Stands for a value that an earlier request kept."""

    name: str


class Request(NamedTuple):
    function: Callable[..., Any]
    args: tuple[Any, ...]
    gigabytes: float | None
    keep_as: str  # the slot for the answer; with none, the answer is sent back


def serve() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # The code that runs here may print or read as it likes without touching the conversation.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    if hasattr(os, "register_at_fork"):  # a forked child that held the pipe open would hide our death
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, answers.fileno()))
    kept: dict[str, Any] = {}
    while requests.peek(1):
        pickle.dump(_answer(pickle.load(requests), kept), answers, protocol=5)
        answers.flush()


def _answer(request: Request, kept: dict[str, Any]) -> tuple[str, Any]:
    kept.pop(request.keep_as, None)
    try:
        with _memory_cap(request.gigabytes):
            value = request.function(
                *(kept[arg.name] if isinstance(arg, Slot) else arg for arg in request.args)
            )
    except MemoryError as error:
        return "memory", _describe(error)
    except OddsmithError as error:
        return "error", str(error)
    except BaseException as error:  # sys.exit() in a detector is its failure, not ours
        return "error", _describe(error)
    if request.keep_as:
        kept[request.keep_as], value = value, None
    return "ok", value


def _describe(error: BaseException) -> str:
    """The error, with the last line of the user's own that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = ([frame for frame in frames if not frame.filename.startswith(LIBRARIES)] or frames)[-1]
    what = traceback.format_exception_only(error)[-1].strip()[:LONGEST_MESSAGE]
    place = frame.name if frame.filename.startswith("<") else Path(frame.filename).name  # sent by value
    return f"{what} ({place}, line {frame.lineno})"


@contextmanager
def _memory_cap(gigabytes: float | None) -> Iterator[None]:
    if gigabytes is None or sys.platform != "linux":  # only Linux enforces this limit
        yield
        return
    import resource

    before = soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    cap = psutil.Process().memory_info().data + int(gigabytes * 2**30)
    resource.setrlimit(
        resource.RLIMIT_DATA, (cap if soft == resource.RLIM_INFINITY else min(cap, soft), hard)
    )
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
