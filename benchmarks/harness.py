"""What every benchmark shares: a clock, and one line of the printed table."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil


class Line(NamedTuple):
    what: str
    case: str
    ours: float
    peer: float | None = None
    peer_name: str = ""
    target: str = ""
    agrees: bool | None = None  # whether the two computed the same thing
    unit: str = "s"


def timed(
    work: Callable[[], Any], repeats: int = 1, clock: Callable[[], float] = time.process_time
) -> tuple[float, Any]:
    """The shortest time of `repeats` calls, and the last answer. The default clock counts CPU seconds."""
    times = []
    for _ in range(repeats):
        start = clock()
        answer = work()
        times.append(clock() - start)
    return min(times), answer


def command(folder: Path, words: str, **environment: str) -> tuple[float, int]:
    """The wall seconds of one `oddsmith` command, and the most bytes that its own process held."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "oddsmith", *words.split()],
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"oddsmith {words} failed.")
    return time.perf_counter() - start, peak


def bench_seed() -> int:
    """New each day unless $BENCH_SEED is set, so that no code is tuned to the inputs."""
    return int(os.environ.get("BENCH_SEED") or time.strftime("%Y%m%d"))


def uci_folder() -> Path | None:
    """The reference copy of the UCI files if there is one; otherwise they are downloaded."""
    folder = os.environ.get("ODDSMITH_REFERENCE_DATA")
    return Path(folder) / "uci" if folder else None
