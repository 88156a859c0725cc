"""Compute the baselines' results that ship in src/oddsmith/study/shipped_results/.

    python scripts/ship_results.py [DETECTOR ...] [--preset NAME] [--data-dir ADBENCH_FOLDER]

The shipped files are its own cache: it computes only the results that they lack, smallest benchmarks first,
and saves as it goes. A detector starts afresh when its version or its library's has changed, or its file is
deleted. Each fit runs alone on one thread and is timed in CPU seconds, which other work does not inflate.
"""

import os

from oddsmith.execution.sandbox import ONE_THREAD

os.environ.update(ONE_THREAD)  # before any library starts its threads

import json
import platform
import re
import sys
import time
import warnings
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import cyclopts
import numpy as np
from threadpoolctl import threadpool_limits

import oddsmith
from oddsmith.numerics.simd import WIDE
from oddsmith.plugins.algorithm import Algorithm, resolve
from oddsmith.plugins.batch import depends_on_batch
from oddsmith.sampling import standard
from oddsmith.stats.metrics import auc, average_precision
from oddsmith.store.database import read_database
from oddsmith.store.paths import without_folders
from oddsmith.study.presets import PRESETS
from oddsmith.study.shipped import Shipment, shipment_of

SECONDS_BETWEEN_SAVES = 30


class Task(NamedTuple):
    rows: int
    content: str
    parentset: str
    benchmark: str
    seed: int
    study: oddsmith.Study


def ship(
    *detectors: str,
    preset: list[str] | None = None,
    data_dir: Path | None = None,
    most_rows: int | None = None,
) -> None:
    """Bring the shipped results up to date.

    Parameters
    ----------
    detectors
        The baselines to compute, in this order (default: all).
    preset
        standard, adbench or one-class (default: all three).
    data_dir
        A folder that holds ADBench's files.
    most_rows
        Leave larger benchmarks for a later call.
    """
    warnings.simplefilter("ignore")
    for name in preset or [name for name, each in PRESETS.items() if each.has_shipped_results]:
        baselines = [each for each in detectors or PRESETS[name].baselines if each in PRESETS[name].baselines]
        if baselines:
            with TemporaryDirectory() as folder, threadpool_limits(1):
                tasks = list(tasks_of(name, Path(folder), data_dir))
                for baseline in baselines:
                    bring_up_to_date(resolve(baseline)[0], name, tasks, most_rows)


def tasks_of(preset: str, folder: Path, data_dir: Path | None) -> Iterator[Task]:
    variants: list[dict[str, Any]] = [{"data_dir": data_dir}]
    if preset == "standard":
        variants = [{"setting": setting} for setting in standard.SETTINGS]
    for number, options in enumerate(variants):
        study = oddsmith.generate(preset=preset, out=folder / str(number), jobs=1, progress=False, **options)
        with read_database(study.folder) as database:
            for row in map(database.built, study.benchmarks.query("status != 'infeasible'")["benchmark"]):
                yield Task(
                    row["rows"], row["content"], row["parentset"], row["benchmark"], row["seed"], study
                )


def bring_up_to_date(algorithm: Algorithm, preset: str, tasks: list[Task], most_rows: int | None) -> None:
    shipment = still_valid(algorithm, preset, {task.content for task in tasks})
    done = shipment.numbers.keys() | shipment.errors.keys()
    groups: dict[tuple[Path, str], list[Task]] = {}
    for task in tasks:
        if task.content not in done and task.rows <= (most_rows or task.rows):
            groups.setdefault((task.study.folder, task.parentset), []).append(task)

    def save() -> None:
        done = shipment.numbers.keys() | shipment.errors.keys()
        lacking = {task.parentset for task in tasks if task.content not in done}
        covered = sorted({task.parentset for task in tasks} - lacking)
        shipment._replace(parentsets=covered).save(algorithm.name, preset)

    started = saved = time.process_time()
    for group in sorted(groups.values(), key=lambda group: group[0].rows):
        for task, benchmark in zip(group, group[0].study.load(task.benchmark for task in group), strict=True):
            try:
                shipment.numbers[task.content] = evaluate(algorithm, benchmark, task.seed)
            except MemoryError, OSError, ImportError:
                raise  # the machine's faults are never results
            except Exception as error:
                shipment.errors[task.content] = without_folders(f"{type(error).__name__}: {error}")
            if time.process_time() - saved > SECONDS_BETWEEN_SAVES:
                save()
                saved = time.process_time()
    save()
    counts = f"{len(shipment.numbers):,} of {len(tasks):,} done, {len(shipment.errors):,} failed"
    print(f"{preset} {algorithm.name}: {counts}, {time.process_time() - started:.0f} s", file=sys.stderr)


def still_valid(algorithm: Algorithm, preset: str, contents: set[str]) -> Shipment:
    """The shipment with the results that can stay."""
    algorithm.require_installed()
    rows = np.random.default_rng(0).normal(size=(300, 5))
    algorithm.fit(rows).decision_function(rows)  # imports and compiles before any clock starts
    description = {
        "package": algorithm.package,
        "all_parameters": json.dumps(algorithm.full_parameters()),
        "batch_dependent": depends_on_batch(algorithm),
    }
    libraries = [library.split()[0] for library in algorithm.package.split(", ")]
    versions = {name: metadata.version(name) for name in (*libraries, "numpy", "scikit-learn", "scipy")}
    versions["oddsmith"] = oddsmith.__version__
    fresh = Shipment(algorithm.portable_fingerprint, hardware(), versions, description, [], {}, {})
    old = shipment_of(algorithm, preset)
    if old is None or not (algorithm.built_in or old.description["package"] == algorithm.package):
        return fresh
    numbers = {content: each for content, each in old.numbers.items() if content in contents}
    errors = {content: each for content, each in old.errors.items() if content in contents}
    if len(numbers) + len(errors) == len(contents) or old.hardware == fresh.hardware:
        return old._replace(numbers=numbers, errors=errors)
    return fresh  # one file never mixes two machines' times


def evaluate(algorithm: Algorithm, benchmark: oddsmith.Benchmark, seed: int) -> tuple[float, ...]:
    train, test, y = benchmark.X[benchmark.train], benchmark.X[benchmark.test], benchmark.y[benchmark.test]
    started = time.process_time()
    fitted = algorithm.fit(train, seed)
    fit_seconds = time.process_time() - started
    scores = fitted.decision_scores_ if benchmark.held_out is None else fitted.decision_function(test)
    score_seconds = time.process_time() - started - fit_seconds
    return float(auc(y, scores)), float(average_precision(y, scores)), fit_seconds, score_seconds


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.is_file() else None
    vectors = "" if WIDE == 64 else " without AVX-512"  # virtual machines give all generations one name
    return f"one thread of {named[1] if named else platform.processor()}{vectors}, {platform.system()}"


if __name__ == "__main__":
    cyclopts.run(ship)
