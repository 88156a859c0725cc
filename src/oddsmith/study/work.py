"""The jobs of a study. Each runs beside a sandbox and hands it the part that computes."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from oddsmith.errors import InputError, OddsmithError
from oddsmith.execution.isolated import loaded
from oddsmith.execution.limits import Limits
from oddsmith.execution.pool import Job, Pool
from oddsmith.execution.sandbox import Failure, Kept, Sandbox
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.seeds import derive_seed, digest
from oddsmith.parentsets.parentset import Parentset
from oddsmith.plugins.algorithm import Algorithm
from oddsmith.plugins.batch import depends_on_batch
from oddsmith.sampling import standard
from oddsmith.sampling.benchmark import Benchmark, Infeasible
from oddsmith.sampling.designs import DESIGNS
from oddsmith.sampling.sample import sample
from oddsmith.sampling.specs import AsIsSpec, Spec
from oddsmith.store.database import Pending, Recipe, Result, Row, StudyDatabase
from oddsmith.store.paths import without_folders
from oddsmith.study.settings import AS_IS, Settings
from oddsmith.tables.table import Table
lazy from oddsmith.numerics.geometry import Geometry
lazy from oddsmith.parentsets.build import make_parentset
lazy from oddsmith.stats.metrics import auc, average_precision
lazy from oddsmith.study.sources import Source

ENSEMBLES = ("egmm", "iforest", "loda", "eif")  # the built-ins that share no kernel with another

Built = tuple[Row, bytes | None]  # a benchmark's row in the study, and its recipe unless it is infeasible


# One benchmark as the detectors meet it: the training rows, the rows to score unless they are the same,
# their labels, and a seed. Unlike a class's fields, an alias leaves the import of numba until it is used.
type Trial = tuple[Geometry, Floats | None, Ints, int]


def prepare(data: Table | Parentset, source: Source, settings: Settings, sandbox: Sandbox) -> Parentset:
    """Label a table's rows and, where benchmarks are drawn by difficulty, give each its difficulty."""
    if isinstance(data, Parentset):
        return replace(data, name=source.name)
    labelling = {key: source.options[key] for key in ("task", "anomaly") if key in source.options}
    needs_oracle = source.kind != AS_IS and DESIGNS[settings.design].needs_oracle
    oracle = settings.oracle if needs_oracle else None
    try:
        parent = sandbox.call(partial(make_parentset, oracle=oracle, seed=settings.seed, **labelling), data)
    except Failure as failure:
        if failure.status == "error":
            raise InputError(failure.message) from None
        raise OddsmithError(f"Cannot prepare {source.name}: {failure}. Try fewer --jobs.") from None
    return replace(parent, name=source.name)


def compile_ahead(algorithms: Sequence[Algorithm], specs: Sequence[Spec]) -> Iterator[Job[None]]:
    """Jobs that fill the cache of kernels, split so that no two workers compile the same."""

    def warm_up(group: list[Algorithm], sandbox: Sandbox) -> None:
        for algorithm in group:
            sandbox.call(bool, loaded(algorithm))

    built_in = [algorithm for algorithm in algorithms if algorithm.built_in]
    yield partial(warm_up, [algorithm for algorithm in built_in if algorithm.name not in ENSEMBLES])
    if specs and DESIGNS[specs[-1].design].needs_oracle:
        yield lambda sandbox: sandbox.call(_warm_up_sampler, specs[-1])
    yield from (partial(warm_up, [algorithm]) for algorithm in built_in if algorithm.name in ENSEMBLES)


def build(
    parent: Callable[[], Parentset],
    spec: Spec,
    replicates: Sequence[int],
    taken: set[str],
    settings: Settings,
    sandbox: Sandbox,
) -> list[Built]:
    """A spec's new replicates. `taken` holds the row sets of its earlier ones."""
    return sandbox.call(_build, _kept(parent()), spec, replicates, taken, settings)


def build_suite(parent: Callable[[], Parentset], settings: Settings, sandbox: Sandbox) -> list[Built]:
    """All of one parentset's benchmarks in the standard suite."""
    return sandbox.call(_build_suite, _kept(parent()), settings)


def describe(
    algorithm: Algorithm, settings: Settings, limits: Limits, sandbox: Sandbox
) -> tuple[Algorithm, Row]:
    """What only running a detector can tell. One that fails here is left to fail on its benchmarks."""
    found: Row = {}
    with suppress(Failure):
        parameters = sandbox.call(Algorithm.full_parameters, loaded(algorithm), limits=limits)
        found["all_parameters"] = without_folders(json.dumps(parameters))
        if settings.setting != "static":  # the static setting has only one batch
            found["batch_dependent"] = sandbox.call(depends_on_batch, loaded(algorithm), limits=limits)
    return algorithm, found


def scoring_jobs(
    pending: Mapping[str, list[Pending]],
    algorithms: Iterable[Algorithm],
    limits: Limits,
    keep_scores: bool,
    database: StudyDatabase,
    pool: Pool,
) -> Iterator[Job[list[Result]]]:
    """A job for each pending benchmark of each parentset."""
    shared = pool.share("", lambda: {algorithm.fingerprint: algorithm for algorithm in algorithms})
    for name in filter(pending.get, pending):
        parent = pool.share(name, partial(database.load_parentset, name))
        for each in pending[name]:
            yield partial(score, parent, shared, each, database.recipe(each.id), limits, keep_scores)


def score(
    parent: Callable[[], Parentset],
    algorithms: Callable[[], Mapping[str, Algorithm]],
    pending: Pending,
    recipe: Recipe,
    limits: Limits,
    keep_scores: bool,
    sandbox: Sandbox,
) -> list[Result]:
    """One benchmark's results. If a detector brings the worker down, a new worker goes on with the rest.

    Only a `Failure` is the detector's. A fault of the machine passes through, and stops the run.
    """
    trial = Kept("trial", str(pending.id), _make_trial, (_kept(parent()), recipe, pending.seed))
    results = []
    for fingerprint in pending.fingerprints:
        algorithm = loaded(algorithms()[fingerprint])
        try:
            outcome = sandbox.call(_evaluate, algorithm, trial, keep_scores, limits=limits)
            results.append(Result(pending.id, fingerprint, "ok", **outcome))
        except Failure as failure:
            seconds = limits.seconds if failure.status == "timeout" else None
            failed = Result(pending.id, fingerprint, failure.status, seconds=seconds, message=failure.message)
            results.append(failed)
    return results


def _kept(parent: Parentset) -> Kept:
    return Kept("parentset", f"{parent.digest} {parent.name}", _same, (parent,))


# What follows runs inside the sandbox. Its imports are lazy, so that the driver never loads numba.


def _same(value: Any) -> Any:
    return value


def _build(
    parent: Parentset, spec: Spec, replicates: Sequence[int], taken: set[str], settings: Settings
) -> list[Built]:
    design = DESIGNS[spec.design]
    built: list[Built] = []
    for replicate in replicates:
        seed = derive_seed(settings.seed, parent.seed_key, spec.key, replicate, "detectors")
        row = _asked_row(parent, spec, replicate, seed)
        try:
            benchmark = sample(
                parent,
                spec,
                settings.seed,
                replicate=replicate,
                max_size=settings.as_is_max_size if isinstance(spec, AsIsSpec) else settings.max_size,
                min_size=settings.min_size,
                setting=settings.setting,
                train_share=settings.train_share,
                scaling="none" if design.scaling == "none" else settings.scaling,
                copies_together=settings.copies_together,
            )
            row_set = digest(np.sort(benchmark.rows))[:16]
            if design.distinct_replicates and row_set in taken:
                raise Infeasible("duplicate", "It came out with the same rows as an earlier replicate.")
        except Infeasible as why:
            built.append((row | {"status": "infeasible", "reason": why.reason, "detail": str(why)}, None))
            continue
        taken.add(row_set)
        built.append(_built(row | {"row_set": row_set, **benchmark.measures()}, benchmark))
    return built


def _build_suite(parent: Parentset, settings: Settings) -> list[Built]:
    return [
        _built(_asked_row(parent, each.spec, 0, each.seed) | each.measures, each.benchmark)
        for each in standard.suite_benchmarks(parent, settings.setting)
    ]


def _asked_row(parent: Parentset, spec: Spec, replicate: int, seed: int) -> Row:
    return {
        "benchmark": f"{parent.name}-{spec.key}-r{replicate}",
        "parentset": parent.name,
        "design": spec.design,
        "spec": spec.key,
        "replicate": replicate,
        "seed": seed,
        **spec.asked(),
    }


def _built(row: Row, benchmark: Benchmark) -> Built:
    scored = benchmark.y[benchmark.test]
    # Whole numbers only, so that the content is the same on machines that round differently.
    places = [np.asarray(each, "<i8") for each in (benchmark.rows, benchmark.test)]
    added = benchmark.noise_seed, benchmark.noise_columns, benchmark.scaling and benchmark.scaling.name
    outcome = {
        "status": "short" if benchmark.short else "full",
        "reason": "",
        "detail": "",
        "scored_rows": len(scored),
        "scored_anomalies": int(scored.sum()),
        "content": digest(benchmark.parent.seed_key, row["spec"], row["seed"], *places, *added)[:16],
    }
    return row | outcome, benchmark.recipe()


def _make_trial(parent: Parentset, recipe: Recipe, seed: int) -> Trial:
    benchmark = recipe(parent)
    new_rows = None if benchmark.held_out is None else benchmark.X[benchmark.test]
    return Geometry(benchmark.X[benchmark.train]), new_rows, benchmark.y[benchmark.test], seed


def _warm_up_sampler(spec: Spec) -> None:
    rng = np.random.default_rng(0)
    with suppress(Infeasible):
        sample(Parentset("", rng.normal(size=(400, 2)), np.arange(400) % 2, rng.random(400)), spec).measures()


def _evaluate(algorithm: Algorithm, trial: Trial, keep_scores: bool) -> dict[str, Any]:
    training, new_rows, y, seed = trial
    with training.stopwatch() as whole:
        with training.stopwatch() as fitting:
            fitted = algorithm.fit(training, seed)
        scores = fitted.decision_scores_ if new_rows is None else fitted.decision_function(new_rows)
    return {
        "auc": auc(y, scores),
        "ap": average_precision(y, scores),
        "seconds": whole.seconds,
        "fit_seconds": fitting.seconds,
        "score_seconds": whole.seconds - fitting.seconds,
        "scores": np.asarray(scores, "<f8").tobytes() if keep_scores else None,
    }
