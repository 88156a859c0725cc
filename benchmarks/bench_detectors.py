"""The ten detectors, alone and together, beside the fastest peers. One thread, CPU seconds.

For a cheap trial: `BENCH_SHAPES=wine:2000x44,skin:6000x3 BENCH_DETECTORS=knn,lof BENCH_SEED=1`.
A shape is a parentset, rows and columns; columns beyond its own are irrelevant ones, as in the thesis.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import gmean, spearmanr
from threadpoolctl import threadpool_limits

import oddsmith
from benchmarks import peers_distances, peers_ensembles
from benchmarks.harness import Line, bench_seed, timed, uci_folder
from oddsmith.detectors.registry import BUILT_IN
from oddsmith.numerics.arrays import Floats

SHAPES = (
    "concrete:500x8,skin:6000x3,magic.gamma:6000x10,wine:5000x44,landsat:3000x144,comm.and.crime:1000x512"
)
TARGETS = {
    "knn": 2,
    "lof": 3,
    "abod": 50,
    "egmm": 8,
    "rkde": 4,
    "ocsvm": 3,
    "svdd": 8,
    "loda": 10,
    "iforest": 4,
}
NUMPY_ABOD = ("abod", "NumPy")  # listed, but no package


def run() -> Iterator[Line]:
    seed = bench_seed()
    names = os.environ.get("BENCH_DETECTORS", ",".join(BUILT_IN)).split(",")
    times = defaultdict(list)  # the title of a summary -> (ours, theirs) for each shape
    over_limit = defaultdict(list)
    with threadpool_limits(1):
        rate = _product_rate()
        yield Line("float32 matrix product", f"2000 x 2000; the seed is {seed}", rate / 1e9, unit="GFLOP/s")
        small = table("wine:300x44", seed)
        for name in names:
            _races(name, "", small, seed, 0, _fit(name, small, seed))
        for shape in os.environ.get("BENCH_SHAPES", SHAPES).split(","):
            X, lines = table(shape, seed), {}
            for name in names:
                ours, fitted = _best(partial(_fit, name, X, seed))
                for line in _races(name, shape, X, seed, ours, fitted):
                    lines[name, line.peer_name] = line
                    times[name, line.peer_name if name != "knn" else "the faster", line.target].append(
                        line[2:4]
                    )
                    yield line
                work = (peers_distances if name in peers_distances.PEERS else peers_ensembles).work
                over_limit[name].append(ours / (work(name, fitted, X) / rate))
            if set(names) == set(BUILT_IN):
                for line in _together(shape, X, seed, lines):
                    times[line.what, line.peer_name, line.target and "20x"].append(line[2:4])
                    yield line
    for (what, peer_name, target), pairs in times.items():
        yield Line(what, "geometric mean", *gmean(pairs), peer_name, target)
    for name, ratios in over_limit.items():
        case = f"geometric mean; {min(ratios):.1f} at best"
        yield Line(f"{name} over its matrix-product limit", case, gmean(ratios), unit="times")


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
    return (made.set_params(random_state=seed) if "random_state" in made.get_params() else made).fit(X)


def _best(work: Any) -> tuple[float, Any]:
    """The best of four calls if they are quick. A slow one is timed once; `run` has compiled everything."""
    seconds, answer = timed(work)
    return (seconds, answer) if seconds > 3 else timed(work, 3 if seconds < 0.6 else 1)


def _races(name: str, shape: str, X: Floats, seed: int, ours: float, fitted: Any) -> list[Line]:
    if name in peers_distances.PEERS:
        peers = {peer: partial(score, X, fitted) for peer, score in peers_distances.PEERS[name].items()}
    else:
        peer, score = peers_ensembles.PEERS[name]
        peers = {peer: partial(score, X, seed)}
    lines = []
    for peer, work in peers.items():
        seconds, theirs = _best(work)
        target = f"{TARGETS[name]}x" if name in TARGETS and (name, peer) != NUMPY_ABOD else ""
        lines.append(Line(name, shape, ours, seconds, peer, target, _agrees(name, peer, X, fitted, theirs)))
    return [min(lines, key=lambda line: line.peer)] if name == "knn" else lines


def _agrees(name: str, peer: str, X: Floats, fitted: Any, theirs: Floats) -> bool | None:
    ours = fitted.decision_scores_
    if peer == "PyOD" and name == "abod":
        return None  # another formula; the NumPy line checks ours
    if name == "egmm":  # the peer starts from the same draws
        return spearmanr(ours, theirs).statistic > 0.98
    if name in peers_ensembles.PEERS:  # as close to ours as ours is under another seed
        other = _fit(name, X, fitted.random_state + 1).decision_scores_
        return spearmanr(ours, theirs).statistic > spearmanr(ours, other).statistic - 0.15
    if name in ("lof", "abod"):  # the peers break ties in other ways
        return spearmanr(ours, theirs).statistic > 0.98 and np.isclose(ours, theirs, rtol=0.01).mean() > 0.5
    reached = theirs < 500  # the dense kernel density underflows
    return np.allclose(ours[reached], theirs[reached], rtol=1e-3, atol=2e-3 * max(np.ptp(ours[reached]), 1))


def _together(shape: str, X: Floats, seed: int, lines: dict[tuple[str, str], Line]) -> Iterator[Line]:
    ours, _ = _best(lambda: oddsmith.score_all(X, seed))
    agrees = all(line.agrees is None or line.agrees for line in lines.values())
    total = sum(line.peer for line in lines.values())
    yield Line("all ten", shape, ours, total - lines[NUMPY_ABOD].peer, "fastest packages", "8x", agrees)
    yield Line("all ten", shape, ours, total - lines["abod", "PyOD"].peer, "with abod in NumPy", "", agrees)


def _product_rate() -> float:
    A, B = np.ones((2, 2000, 2000), np.float32)
    return 2 * 2000**3 / timed(lambda: A @ B, 3)[0]
