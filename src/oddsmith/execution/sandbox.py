"""A process in which a call can hang, crash or eat memory without harming its caller."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from oddsmith.errors import OddsmithError
from oddsmith.execution.worker import Request, Slot

ONE_THREAD = dict.fromkeys(
    [
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "NUMBA_NUM_THREADS",
        "RAYON_NUM_THREADS",
        "LOKY_MAX_CPU_COUNT",  # what n_jobs=-1 comes to
    ],
    "1",
)
KILLED_FROM_OUTSIDE = {-9, -15}  # SIGKILL and SIGTERM say nothing about the call that was running
ATTEMPTS = 3

# The warden kills the worker, and whatever the worker started, as soon as our end of its pipe closes.
# That happens even if we die by SIGKILL, and needs no help from a worker that is stuck in C.
WARDEN = "import os, sys; sys.stdin.read(); getattr(os, 'killpg', os.kill)(int(sys.argv[1]), 9)"


class Limits(NamedTuple):
    seconds: float | None = None
    gigabytes: float | None = None  # beyond what the worker holds when the call starts


UNLIMITED = Limits()


class Kept(NamedTuple):
    """An argument that the worker makes once, as `make(*args)`, and keeps until its slot gets another key."""

    slot: str
    key: str
    make: Callable[..., Any]
    args: tuple[Any, ...]


class Failure(OddsmithError):
    def __init__(self, status: str, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message  # error, timeout, crashed or memory

    def __str__(self) -> str:
        return self.message


class Sandbox:
    """One worker, started on demand and replaced when it dies. Only `close` may come from another thread."""

    def __init__(self) -> None:
        self._worker: _Worker | None = None
        self._closed = False
        self._starting = threading.Lock()

    def call(self, function: Callable[..., Any], *args: Any, limits: Limits = UNLIMITED) -> Any:
        """`function(*args)` in the worker, or a `Failure`. The limits spare `Kept` arguments."""
        for _ in range(ATTEMPTS):
            worker = self._running()
            try:
                return worker.ask(function, args, limits)
            except Failure as failure:
                if failure.status == "error":
                    raise
                self._worker = None
                exit_code = worker.stop()
                if failure.status != "crashed":
                    raise
                if exit_code not in KILLED_FROM_OUTSIDE:
                    break
        raise Failure("crashed", _cause_of_death(exit_code))

    def close(self) -> None:
        with self._starting:
            self._closed = True
            if worker := self._worker:
                worker.stop()

    def _running(self) -> "_Worker":
        with self._starting:
            if self._closed:
                raise RuntimeError("The sandbox is closed.")
            self._worker = self._worker or _Worker()
            return self._worker


class _Worker:
    def __init__(self) -> None:
        environment = os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        self._process = _start(
            "-P", "-c", "from oddsmith.execution.worker import serve; serve()", env=environment
        )
        self._warden = _start("-I", "-S", "-c", WARDEN, str(self._process.pid))
        self._kept: dict[str, str] = {}
        self._overdue = False
        self._stopping = threading.Lock()

    def ask(
        self, function: Callable[..., Any], args: tuple[Any, ...], limits: Limits, keep_as: str = ""
    ) -> Any:
        args = tuple(self._keep(arg) if isinstance(arg, Kept) else arg for arg in args)
        alarm = threading.Timer(limits.seconds or 0, self._time_out)
        if limits.seconds:
            alarm.start()
        try:
            pickle.dump(Request(function, args, limits.gigabytes, keep_as), self._process.stdin, protocol=5)
            self._process.stdin.flush()
            status, answer = pickle.load(self._process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            status, answer = "crashed", ""
        finally:
            alarm.cancel()
        if self._overdue:
            raise Failure("timeout", f"stopped after {limits.seconds:g} s")
        if status != "ok":
            raise Failure(status, answer)
        return answer

    def stop(self) -> int:
        """Kill the worker if it still runs, and give its exit code."""
        with self._stopping:
            self._warden.stdin.close()
            self._warden.wait()
            self._process.kill()  # in case someone killed the warden first
            for pipe in (self._process.stdin, self._process.stdout, self._warden.stdout):
                with suppress(OSError):
                    pipe.close()
            return int(self._process.wait())

    def _keep(self, kept: Kept) -> Slot:
        if self._kept.get(kept.slot) != kept.key:
            self._kept.pop(kept.slot, None)
            self.ask(kept.make, kept.args, UNLIMITED, keep_as=kept.slot)
            self._kept[kept.slot] = kept.key
        return Slot(kept.slot)

    def _time_out(self) -> None:
        self._overdue = True
        self.stop()


def _start(*arguments: str, env: dict[str, str] | None = None) -> Any:
    return subprocess.Popen(
        [sys.executable, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=env,
        start_new_session=True,  # Ctrl-C is for the driver alone
    )


def _cause_of_death(exit_code: int) -> str:
    if exit_code >= 0:
        return f"the worker exited with status {exit_code}"
    hint = ", perhaps for want of memory" if exit_code == -9 else ""
    return f"the worker died of signal {-exit_code} ({signal.strsignal(-exit_code)}){hint}"
