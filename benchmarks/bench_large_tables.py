"""Users' large tables, through `fit` and `decision_function`, on all the cores. Wall-clock seconds.

For a cheap trial: `BENCH_ROWS=100000 BENCH_DETECTORS=knn,lof BENCH_SEED=1`.
"""

import os
import time
import tracemalloc
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors
from threadpoolctl import threadpool_limits

import oddsmith
from benchmarks.bench_detectors import table
from benchmarks.harness import Line, bench_seed, timed
from oddsmith.detectors.registry import BUILT_IN
from oddsmith.detectors.subsampling import SubsampleWarning
from oddsmith.numerics.arrays import Floats

wall = partial(timed, clock=time.perf_counter)


def run() -> Iterator[Line]:
    rows, seed = int(os.environ.get("BENCH_ROWS", "1000000")), bench_seed()
    names = os.environ.get("BENCH_DETECTORS", ",".join(BUILT_IN)).split(",")
    X = _grown(table("magic.gamma:19000x10", seed), rows, seed)
    tenth, cores = X[: rows // 10], os.cpu_count()
    with warnings.catch_warnings(action="ignore", category=SubsampleWarning):
        for name in names:
            fitted = oddsmith.detector(name).fit(X[:6000])
            fitted.decision_function(X[:10])
            with threadpool_limits(1):
                alone, expected = wall(partial(_fit, name, tenth))
            with threadpool_limits(cores):
                seconds, scores = wall(partial(_fit, name, tenth))
                same = np.array_equal(scores, expected)
                yield Line(f"{name} fit", _case(tenth), seconds, alone, "one thread", agrees=same)
                yield Line(f"{name} fit", _case(X), wall(partial(_fit, name, X))[0])
                seconds, _ = wall(partial(fitted.decision_function, X))
                yield Line(f"{name} new rows", f"{_case(X)}, fitted on 6,000", seconds)
        with threadpool_limits(cores):
            yield from _beside_scikit_learn(tenth)
    widest = table("landsat:6000x512", seed)
    with threadpool_limits(1):
        yield Line(
            "arrays at the peak of score_all", _case(widest), _peak(widest), target="< 1000", unit="MB"
        )


def _grown(X: Floats, rows: int, seed: int) -> Floats:
    """Real rows, drawn with replacement and jittered, so that the table keeps its shape and has no copies."""
    rng = np.random.default_rng(seed)
    return rng.choice(X, rows) + 0.1 * rng.normal(size=(rows, X.shape[1]))


def _fit(name: str, X: Floats, **params: int) -> Floats:
    return oddsmith.detector(name, **params).fit(X).decision_scores_


def _beside_scikit_learn(X: Floats) -> Iterator[Line]:
    peers = {
        ("knn", 5): lambda: NearestNeighbors(n_neighbors=5, n_jobs=-1).fit(X).kneighbors()[0][:, -1],
        ("lof", 20): lambda: -LocalOutlierFactor(n_neighbors=20, n_jobs=-1).fit(X).negative_outlier_factor_,
    }
    for (name, k), peer in peers.items():
        (ours, scores), (theirs, expected) = wall(partial(_fit, name, X, k=k)), wall(peer)
        yield Line(
            f"{name} fit, k={k}", _case(X), ours, theirs, "scikit-learn", "", np.allclose(scores, expected)
        )


def _peak(X: Floats) -> float:
    tracemalloc.start()
    oddsmith.score_all(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def _case(X: Floats) -> str:
    return f"{len(X):,} x {X.shape[1]}"
