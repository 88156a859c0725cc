"""Each detector, and the thesis's ten together, beside the fastest peers. One thread, CPU seconds.

For a cheap trial: `BENCH_SHAPES=wine:2000x44,skin:6000x3 BENCH_DETECTORS=knn,lof BENCH_SEED=1`.
A shape is a parentset, rows and columns; columns beyond its own are irrelevant ones, as in the thesis.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import gmean, spearmanr
from threadpoolctl import threadpool_limits

import oddsmith
from benchmarks.harness import Line, bench_seed, timed, uci_folder
from benchmarks.peers import PEERS
from oddsmith.detectors.registry import THESIS_DETECTORS
from oddsmith.numerics.arrays import Floats

SHAPES = (
    "concrete:500x8,skin:6000x3,magic.gamma:6000x10,wine:5000x44,landsat:3000x144,comm.and.crime:1000x512"
)


def run() -> Iterator[Line]:
    seed, times = bench_seed(), defaultdict(list)
    names = os.environ.get("BENCH_DETECTORS", ",".join(PEERS)).split(",")
    with threadpool_limits(1):
        small = table("wine:200x12", seed)
        for name in names:
            _compare(name, "", small, seed)  # imports and compiles
        for shape in os.environ.get("BENCH_SHAPES", SHAPES).split(","):
            X = table(shape, seed)
            lines = [_compare(name, shape, X, seed) for name in names]
            ten = [line for line in lines if line.what in THESIS_DETECTORS]
            if len(ten) == len(THESIS_DETECTORS):
                ours, _ = _best(partial(oddsmith.score_all, X, seed))
                lines.append(Line("the thesis's ten", shape, ours, sum(line.peer for line in ten), "the sum"))
            for line in lines:
                times[line.what].append((line.ours, line.peer))
                yield line
    for what, pairs in times.items():
        yield Line(what, f"geometric mean, seed {seed}", *gmean(pairs), "the fastest")


def table(shape: str, seed: int) -> Floats:
    name, size = shape.split(":")
    rows, columns = map(int, size.split("x"))
    rng = np.random.default_rng(seed)
    parent = oddsmith.read_table(name, data_dir=uci_folder()).X
    parent = parent[:, np.ptp(parent, axis=0) > 0]
    parent = (parent - parent.mean(axis=0)) / parent.std(axis=0, ddof=1)
    sources = rng.integers(parent.shape[1], size=columns - parent.shape[1])
    noise = [rng.choice(parent[:, source], rows, replace=False) for source in sources]
    return np.column_stack([rng.choice(parent, rows, replace=False), *noise])


def _fit(name: str, X: Floats, seed: int) -> Any:
    made = oddsmith.detector(name)
    if hasattr(made, "random_state"):
        made.random_state = seed
    return made.fit(X)


def _best(work: Callable[[], Any]) -> tuple[float, Any]:
    """The best of several calls if they are quick. A slow one is timed once."""
    seconds, answer = timed(work)
    if seconds < 2:
        seconds = min(seconds, timed(work, 4 if seconds < 0.1 else 1)[0])
    return seconds, answer


def _compare(name: str, shape: str, X: Floats, seed: int) -> Line:
    ours, fitted = _best(partial(_fit, name, X, seed))
    answers = {peer: _best(partial(score, X, fitted)) for peer, score in PEERS[name].items()}
    fastest = min(answers, key=lambda peer: answers[peer][0])
    seconds, theirs = answers[fastest]
    return Line(name, shape, ours, seconds, fastest, agrees=_agrees(name, X, fitted, theirs))


def _agrees(name: str, X: Floats, fitted: Any, theirs: Floats) -> bool | None:
    ours = fitted.decision_scores_
    if name in ("loda", "iforest", "eif"):  # as close to ours as ours is under other seeds
        others = (_fit(name, X, fitted.random_state + step).decision_scores_ for step in range(1, 6))
        return spearmanr(ours, theirs).statistic > min(spearmanr(ours, s).statistic for s in others) - 0.15
    if name == "lof" and len(np.unique(X, axis=0)) < 0.9 * len(X):
        return None  # scikit-learn has no remedy for copies
    if name in ("egmm", "lof", "abod"):  # EM magnifies rounding, and the peers break ties in other ways
        return spearmanr(ours, theirs).statistic > 0.95
    reached = theirs < 500  # the dense kernel density underflows
    return np.allclose(ours[reached], theirs[reached], rtol=1e-3, atol=2e-3 * max(np.ptp(ours[reached]), 1))
