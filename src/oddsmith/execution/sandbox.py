"""A process in which a call can hang, crash or eat memory without harming its caller."""

import math
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Self

from oddsmith.errors import OddsmithError
from oddsmith.execution.limits import GIGABYTE, UNLIMITED, Limits
from oddsmith.execution.worker import BAD_REQUEST, LONGEST_MESSAGE, Answer, Request, Slot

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
MOST_LEAKED = 0.5  # of the memory cap. A worker that has gained more is replaced between calls.
SERVE = "from oddsmith.execution.worker import serve; serve()"

# The watchdog kills the worker, and whatever the worker started, as soon as our end of its pipe closes.
# That happens even if we die by SIGKILL, and needs no help from a worker that is stuck in C.
WATCHDOG = "import os, sys; sys.stdin.read(); getattr(os, 'killpg', os.kill)(int(sys.argv[1]), 9)"


class Kept(NamedTuple):
    """An argument that the worker makes once, as `make(*args)`, and keeps until its slot gets another key."""

    slot: str
    key: str
    make: Callable[..., Any]
    args: tuple[Any, ...]
    limits: Limits | None = None  # without any, `make` is trusted: if it fails, the machine is at fault


class Failure(OddsmithError):
    """The call's own fault, which may be stored as its outcome."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message  # error, timeout, crashed or memory

    def __str__(self) -> str:
        return self.message


class MachineError(OddsmithError):
    """A fault such as a full disk. It says nothing about the call, so it ends the run and is never stored."""


class _Killed(Exception):
    """Someone else killed the worker."""

    def __init__(self, if_repeated: OddsmithError) -> None:
        self.if_repeated = if_repeated


class Sandbox:
    """One worker, started on demand and replaced when it dies. Only `close` may come from another thread."""

    def __init__(self) -> None:
        self._worker: _Worker | None = None
        self._closed = False
        self._starting = threading.Lock()

    def call(self, function: Callable[..., Any], *args: Any, limits: Limits = UNLIMITED) -> Any:
        """`function(*args)` in the worker. Raises `Failure` or `MachineError`."""
        for _ in range(ATTEMPTS):
            try:
                return self._running(limits).ask(function, args, limits)
            except _Killed as killed:
                error = killed.if_repeated
        raise error

    def close(self) -> None:
        with self._starting:
            self._closed = True
            if self._worker:
                self._worker.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _running(self, limits: Limits) -> _Worker:
        with self._starting:
            if self._closed:
                raise RuntimeError("The sandbox is closed.")
            most_leaked = MOST_LEAKED * (limits.gigabytes or math.inf) * GIGABYTE
            if self._worker and self._worker.leaked_bytes > most_leaked:
                self._worker.stop()
            if self._worker is None or self._worker.stopped:
                self._worker = _Worker()
            return self._worker


class _Worker:
    def __init__(self) -> None:
        environment = os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        self._process = _start("-P", "-c", SERVE, env=environment, stderr=subprocess.PIPE)
        self._watchdog = _start("-I", "-S", "-c", WATCHDOG, str(self._process.pid), stderr=subprocess.DEVNULL)
        self._stderr = b""
        self._stderr_reader = threading.Thread(target=self._read_stderr, daemon=True)
        self._stderr_reader.start()
        self._kept: dict[str, str] = {}
        self._started = self._overdue = self.stopped = False
        self._stopping = threading.Lock()
        self.leaked_bytes = 0

    def ask(
        self, function: Callable[..., Any], args: tuple[Any, ...], limits: Limits | None, keep_as: str = ""
    ) -> Any:
        if not self._started:  # a worker that cannot start fails here, on no call's clock or account
            self._started = True
            self.ask(int, (), None)
        args = tuple(self._keep(arg) if isinstance(arg, Kept) else arg for arg in args)
        seconds, gigabytes = limits or UNLIMITED
        request = Request(function, args, gigabytes)
        status, value, self.leaked_bytes = self._exchange(keep_as, request, seconds)
        if status == "ok":
            return value
        if status != "error":
            self.stop()
        error: OddsmithError = Failure(status, value)
        if status == "machine" or limits is None:
            error = MachineError(f"A worker could not do its work: {value}")
        if status == "crashed" and self._process.returncode in KILLED_FROM_OUTSIDE:
            raise _Killed(error)
        raise error

    def stop(self) -> int:
        """Kill the worker if it still runs, and give its exit code."""
        with self._stopping:
            self.stopped = True
            self._watchdog.stdin.close()
            self._watchdog.wait()
            self._process.kill()  # in case someone killed the watchdog first
            for pipe in (self._process.stdin, self._process.stdout, self._watchdog.stdout):
                with suppress(OSError):
                    pipe.close()
            return int(self._process.wait())

    def _exchange(self, slot: str, request: Request, seconds: float | None) -> Answer:
        alarm = threading.Timer(seconds or 0, self._time_out)
        if seconds:
            alarm.start()
        try:
            for part in (slot, request):
                pickle.dump(part, self._process.stdin, protocol=5)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
            self._stderr = b""
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            answer = self._explain_death()
        except BaseException:  # half a request may have been sent
            self.stop()
            raise
        finally:
            alarm.cancel()
        return Answer("timeout", f"stopped after {seconds:g} s") if self._overdue else answer

    def _explain_death(self) -> Answer:
        with suppress(subprocess.TimeoutExpired):  # it closes its pipes a moment before it is gone
            self._process.wait(timeout=2)
        exit_code = self.stop()
        self._stderr_reader.join(timeout=1)
        last_lines = self._stderr.decode(errors="replace").strip().splitlines()[-1:]
        message = ": ".join([_cause_of_death(exit_code), *last_lines])
        return Answer("machine" if exit_code == BAD_REQUEST else "crashed", message)

    def _keep(self, kept: Kept) -> Slot:
        if self._kept.get(kept.slot) != kept.key:
            self._kept.pop(kept.slot, None)
            self.ask(kept.make, kept.args, kept.limits, keep_as=kept.slot)
            self._kept[kept.slot] = kept.key
        return Slot(kept.slot)

    def _read_stderr(self) -> None:
        """Hold the end of what the worker writes to stderr, where the cause of a crash would stand."""
        with self._process.stderr as stderr:
            for chunk in iter(stderr.read1, b""):
                self._stderr = (self._stderr + chunk)[-LONGEST_MESSAGE:]

    def _time_out(self) -> None:
        self._overdue = True
        self.stop()


def _start(*arguments: str, stderr: int, env: dict[str, str] | None = None) -> Any:
    try:
        return subprocess.Popen(
            [sys.executable, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=env,
            start_new_session=True,  # Ctrl-C is for the driver alone
        )
    except OSError as error:
        raise MachineError(f"Cannot start a worker: {error}. Try fewer --jobs.") from None


def _cause_of_death(exit_code: int) -> str:
    if exit_code >= 0:
        return f"the worker exited with status {exit_code}"
    hint = ", perhaps for want of memory" if exit_code == -9 else ""
    return f"the worker died of signal {-exit_code} ({signal.strsignal(-exit_code)}){hint}"
