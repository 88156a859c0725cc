"""What every benchmark shares: a clock, and one line of the printed table."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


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


def uci_folder() -> Path | None:
    """The reference copy of the UCI files if there is one; otherwise they are downloaded."""
    folder = os.environ.get("ODDSMITH_REFERENCE_DATA")
    return Path(folder) / "uci" if folder else None
