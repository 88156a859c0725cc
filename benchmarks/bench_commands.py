"""Each command on a small and a large input, and what the first run pays to compile. Wall-clock seconds.

`recommend` and `score` are in bench_advice.
"""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench_advice import rows
from benchmarks.harness import Line, command

ON_A_TABLE = (
    "inspect {0}.csv --target kind",
    "audit {0}.csv --target kind",
    "generate {0}.csv --target kind --out {0}",
    "run {0}.csv --target kind --out {0}",
    "status {0}",
    "report {0}",
    "export {0} --out {0}-files",
)
FIRST_RUN = "run concrete --limit 12 --max-size 300 --out first"


def run() -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from compiling(folder)
        cache = {"ODDSMITH_CACHE": str(folder / "cache")}
        for words in ("--help", "datasets", "detectors check knn"):
            yield Line(words, "", command(folder, words, **cache)[0])
        for count in (1000, 500_000):
            rows(count, 0).to_csv(folder / f"rows{count}.csv", index=False)
            for words in ON_A_TABLE:
                seconds, _ = command(folder, words.format(f"rows{count}"), **cache)
                yield Line(words.split()[0], f"{count:,} x 10", seconds)


def compiling(folder: Path) -> Iterator[Line]:
    """A tiny study that needs every detector, with an empty cache of kernels and with a full one."""

    def seconds(jobs: int, cold: bool) -> float:
        for stale in ("first", "cache/kernels") if cold else ("first",):
            shutil.rmtree(folder / stale, ignore_errors=True)
        return command(folder, f"{FIRST_RUN} --jobs {jobs}", ODDSMITH_CACHE=str(folder / "cache"))[0]

    seconds(2, cold=True)  # prepares the parentset, which is cached too
    alone, shared = (seconds(jobs, cold=True) - seconds(jobs, cold=False) for jobs in (1, 2))
    yield Line("compiling, in the first run", "two jobs", shared, alone, "one job")
