"""The size of a run and a guess at its time, without building or writing anything."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from oddsmith.execution.pool import Job, LocalPool
from oddsmith.numerics.arrays import Floats
from oddsmith.parentsets.parentset import Parentset
from oddsmith.sampling.benchmark import Benchmark
from oddsmith.store.database import Pending, Result, StudyDatabase, read_database
from oddsmith.study import work
from oddsmith.study.options import RunOptions
from oddsmith.study.plan import Plan, limits_of, make_plan
from oddsmith.study.progress import Display
from oddsmith.study.request import gather
from oddsmith.study.settings import AS_IS, FIXED, SUITE
from oddsmith.study.shipped import shipment_of
from oddsmith.study.sources import Source

TRIALS = 6
MOST_TRIAL_ROWS = 20_000
NOMINAL_SHARE = 0.6  # a guess, for tables that are not labelled yet


class RunSize(NamedTuple):
    parentsets: int
    detectors: int
    benchmarks: int  # left to score, at most: some specs will prove infeasible
    results: int
    jobs: int
    seconds: float


class _Task(NamedTuple):
    parentset: str
    pending: Pending


def estimate(options: RunOptions) -> RunSize:
    """What `run` would do. The time comes from the detectors' times on a few tables of the planned shapes."""
    request = gather(options)
    with read_database(request["out"]) as database:
        plan = make_plan(request, database, Display(options.progress), scoring=True)
        tasks = list(_tasks(plan, database))
        seconds = _seconds(plan, tasks, database) if tasks else 0.0
    results = sum(len(task.pending.fingerprints) for task in tasks)
    jobs = request["jobs"]
    return RunSize(len(plan.sources), len(plan.algorithms), len(tasks), results, jobs, seconds / jobs)


def _tasks(plan: Plan, database: StudyDatabase) -> Iterator[_Task]:
    """The benchmarks that lack a result, built or not, without what shipped results will cover."""
    as_shipped = not plan.request.keys() & {*FIXED, "replicates"} - {"setting"}
    shipments = {each.fingerprint: shipment_of(each, plan.settings.preset) for each in plan.takes_shipped}
    covered = {(key, name) for key, each in shipments.items() if each for name in each.parentsets}
    for name in {**database.parentsets(), **plan.sources}:
        source = plan.sources.get(name)
        may_be_shipped = source and (as_shipped or source.kind == SUITE)
        shapes = _unbuilt_shapes(plan, source, database) if source else ()
        unbuilt = [Pending(0, 0, rows, features, list(plan.wanted.fingerprints)) for rows, features in shapes]
        for pending in [*database.pending(name, plan.wanted), *unbuilt]:
            left = [key for key in pending.fingerprints if not (may_be_shipped and (key, name) in covered)]
            if left:
                yield _Task(name, pending._replace(fingerprints=left))


def _unbuilt_shapes(plan: Plan, source: Source, database: StudyDatabase) -> Iterator[tuple[int, int]]:
    name, settings = source.name, plan.settings
    stored = database.parentsets().get(name)
    rows, features = (stored["rows"], stored["features"]) if stored else plan.new[name].shape
    nominals = rows - stored["anomalies"] if stored else rows * NOMINAL_SHARE
    for spec, replicates in plan.unbuilt(source, database).items():
        if source.kind == AS_IS:
            size = settings.as_is_max_size or rows
        else:
            size = getattr(spec, "size", None) or min(settings.max_size, int(0.9 * nominals))
        width = int(features * float(spec.asked()["asked_irrelevance"] or 1) ** 2)
        yield from [(min(size, rows), width)] * len(replicates)


def _seconds(plan: Plan, tasks: list[_Task], database: StudyDatabase) -> float:
    """Tasks are tried in proportion to their cost, since the few large ones take most of the time."""
    tasks = sorted(tasks, key=lambda task: task.pending.cost)
    ends = np.cumsum([task.pending.cost for task in tasks])
    tried = [tasks[place] for place in np.searchsorted(ends, (np.arange(TRIALS) + 0.5) / TRIALS * ends[-1])]
    trials, jobs = [], []
    for place, (name, pending) in enumerate(tried):
        source = plan.new[name].load() if name in plan.new else database.load_parentset(name)
        trials.append(pending._replace(id=place, rows=min(pending.rows, MOST_TRIAL_ROWS)))
        jobs.append(_trial(plan, trials[place], source.X))
    with LocalPool(min(plan.request["jobs"], TRIALS)) as pool:
        done = [*batch for batch in pool.run(jobs)]
    rates = [sum(result.seconds or 0 for result in results) / trials[results[0].id].cost for results in done]
    return float(np.mean(rates) * ends[-1])


def _trial(plan: Plan, pending: Pending, X: Floats) -> Job[list[Result]]:
    # Injected anomalies can make a benchmark larger than its source.
    X = X[np.random.default_rng(0).choice(len(X), pending.rows, replace=pending.rows > len(X))]
    X = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-12)
    y = (np.arange(pending.rows) % 10 == 0).astype(int)  # any labels will do for timing
    parent = Parentset("", X, y, np.zeros(pending.rows))
    rows = np.arange(pending.rows)
    held_out = None if plan.settings.setting == "static" else rows >= plan.settings.train_share * len(rows)
    noise_columns = max(0, pending.features - X.shape[1])
    recipe = partial(Benchmark, rows=rows, noise_columns=noise_columns, held_out=held_out)
    algorithms = {algorithm.fingerprint: algorithm for algorithm in plan.algorithms}
    limits = limits_of(plan.request)
    return partial(work.score, lambda: parent, lambda: algorithms, pending, recipe, limits, False)
