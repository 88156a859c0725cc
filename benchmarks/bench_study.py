"""The runner: scaling over jobs, its overhead, resuming, and the driver's memory."""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

import oddsmith
from benchmarks.harness import Line, command, timed

THESIS_SIZED = {"sources": ["magic.gamma", "landsat", "wine"], "max_size": 6000, "limit": 36}


def scaling(folder: Path) -> Iterator[Line]:
    seconds, aucs = {}, {}
    for jobs in (1, 2):
        out = folder / f"jobs{jobs}"
        oddsmith.generate(**THESIS_SIZED, out=out, progress=False)
        seconds[jobs], study = timed(
            lambda out=out, jobs=jobs: oddsmith.run(out=out, jobs=jobs, progress=False, report=False),
            clock=time.perf_counter,
        )
        aucs[jobs] = study.results["auc"]
    case = f"{len(study.results):,} results, up to 6,000 rows"
    yield Line("two jobs", case, seconds[2], seconds[1], "one job", "1.8x", aucs[1].equals(aucs[2]))


def many_results(folder: Path) -> Iterator[Line]:
    """A thesis's count of results from detectors that take no time: what remains is the runner."""
    detectors = {f"column {j}": lambda X, j=j: X[:, j] for j in range(10)}
    options = {"sources": "synthetic", "out": folder / "many", "max_size": 60, "min_size": 10, "limit": 0}
    options |= {"detectors": detectors, "baselines": False, "jobs": 2, "progress": False, "report": False}
    seconds, study = timed(lambda: oddsmith.run(**options, replicates=70), clock=time.perf_counter)
    case = f"{len(study.results):,} results"
    yield Line(
        "scheduling and storage, two jobs",
        case,
        1000 * seconds / len(study.results) * 10,
        unit="ms a benchmark",
    )
    seconds, _ = timed(lambda: oddsmith.run(**options, replicates=70), clock=time.perf_counter)
    yield Line("resuming a finished study", case, seconds, target="seconds")
    yield Line("`oddsmith status`", case, command(folder, "status many")[0])


def driver_memory(folder: Path) -> Iterator[Line]:
    script = (
        "import oddsmith, sys; oddsmith.run('synthetic', out=sys.argv[1], detectors='tmd', baselines=False, "
    )
    script += "limit=0, replicates=20, max_size=1000, progress=False, report=False)"
    driver, sizes = psutil.Popen([sys.executable, "-c", script, str(folder / "memory")]), []
    while driver.poll() is None:
        if len(driver.children()) >= 4:  # both workers are up
            sizes.append(driver.memory_info().rss / 2**20)
        time.sleep(0.2)
    early, late = sizes[len(sizes) // 5], sizes[-2]
    yield Line(
        "driver's memory at the end", "7,200 benchmarks", late, early, "after a fifth", "flat", unit="MB"
    )


def run() -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        for part in (scaling, many_results, driver_memory):
            yield from part(Path(folder))
