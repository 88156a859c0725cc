"""The two oracles against plain versions, and the cost of preparing a parentset of yearp's size."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist
from scipy.special import expit
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from benchmarks.harness import Line, timed
from oddsmith.datasets.sources import read_table
from oddsmith.numerics.copies import copy_groups
from oddsmith.parentsets import held_out, in_sample
from oddsmith.parentsets.features import standardise
from oddsmith.parentsets.labels import label
from oddsmith.parentsets.logistic import FOLDS, Counts, stratified_folds
from tests.parentsets.twins import cholesky_newton, kernel

YEARP = (515_345, 90)
# Prints its CPU seconds, less imports, and Linux's record of its peak. ru_maxrss would count the parent's.
PREPARE = """
import sys, time
from oddsmith import prepare
start = time.process_time()
prepare(sys.argv[1], "x1")
print(time.process_time() - start, 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
"""


def run() -> Iterator[Line]:
    with threadpool_limits(1):  # idle BLAS threads spin, which a CPU clock would count
        yield from lines()


def lines() -> Iterator[Line]:
    for name in ("concrete", "abalone", "landsat"):
        yield from held_out_lines(name, *labelled(name))
    for name, rows in (("concrete", 1030), ("yeast", 1484), ("magic.gamma", 2000)):
        X, y = labelled(name)
        kept = np.random.default_rng(0).permutation(len(X))[:rows]
        yield in_sample_line(name, X[kept], y[kept])
    yield from growth_lines()


def labelled(name: str) -> tuple[np.ndarray, np.ndarray]:
    table = read_table(name)
    return standardise(table), label(table).y


def held_out_lines(name: str, X: np.ndarray, y: np.ndarray) -> Iterator[Line]:
    ours, oracle = timed(lambda: held_out.held_out_oracle(X, y, 0))
    loss, case = log_loss(y, expit(oracle.log_odds)), f"{name} {X.shape[0]:,} x {X.shape[1]}"
    peer, peer_loss = min(
        timed(partial(nystroem_search, X, y, solver)) for solver in ("lbfgs", "newton-cholesky")
    )
    # The two draw different folds and landmarks, which alone moves the loss by up to 0.01.
    yield Line("held-out oracle", case, ours, peer, "scikit-learn", "3x", loss < peer_loss + 0.01)
    yield Line("held-out log-loss", case, loss, peer_loss, "scikit-learn", "no worse", unit="nats")


def nystroem_search(X: np.ndarray, y: np.ndarray, solver: str) -> float:
    """The same widths, path of C, stopping rule and warm starts, with scikit-learn's parts."""
    rng, groups = np.random.default_rng(0), copy_groups(X)
    folds = stratified_folds(Counts.of(groups, y).anomalies > 0, rng)[groups]
    scale, best = np.median(pdist(rng.permutation(X)[: held_out.LANDMARKS])), np.inf
    for width in held_out.WIDTHS:
        nystroem = Nystroem(gamma=0.5 / (width * scale) ** 2, n_components=held_out.LANDMARKS, random_state=0)
        features = nystroem.fit_transform(X)
        splits = [(features[folds != fold], y[folds != fold], folds == fold) for fold in range(FOLDS)]
        models = [LogisticRegression(solver=solver, warm_start=True, max_iter=1000) for _ in splits]
        last, f = np.inf, np.empty(len(X))
        for C in held_out.PENALTIES:
            for model, (seen, labels, unseen) in zip(models, splits, strict=True):
                f[unseen] = (
                    model.set_params(alpha=1 / C).fit(seen, labels).decision_function(features[unseen])
                )
            loss = log_loss(y, expit(f))
            if loss > last:
                break
            last, best = loss, min(best, loss)
    return best


def in_sample_line(name: str, X: np.ndarray, y: np.ndarray) -> Line:
    ours, oracle = timed(lambda: in_sample.in_sample_oracle(X, y, 0))
    peer, f = timed(lambda: cholesky_search(X, y, oracle.sigma))
    agrees = bool(np.abs(expit(f) - expit(oracle.log_odds)).max() < 1e-3)
    case = f"{name} {X.shape[0]:,} x {X.shape[1]}"
    return Line("in-sample oracle", case, ours, peer, "Cholesky Newton", "3x", agrees)


def cholesky_search(X: np.ndarray, y: np.ndarray, sigma: float) -> np.ndarray:
    """The same folds, path of C, stopping rule, tolerances and warm starts, factorising at each step."""
    K, folds = np.maximum(kernel(X, X, sigma), 1e-26), stratified_folds(y == 1, np.random.default_rng(0))
    fits, losses, f = {}, [], np.empty(len(y))
    for C in in_sample.PENALTIES:
        for fold in range(FOLDS):
            seen = folds != fold
            fits[fold] = a, b = cholesky_newton(
                K[np.ix_(seen, seen)], y[seen], C, fits.get(fold), in_sample.SEARCH_TOLERANCE
            )
            f[~seen] = K[np.ix_(~seen, seen)] @ a + b
        losses.append(round(np.logaddexp(0, (1 - 2 * y) * f).mean(), 6))
        if len(losses) > 2 and losses[-3] < losses[-2] < losses[-1]:
            break
    a, b = cholesky_newton(K, y, in_sample.PENALTIES[np.argmin(losses)], tolerance=1e-8)
    return K @ a + b


def growth_lines() -> Iterator[Line]:
    """From a text file to a parentset, in a process of its own and with nothing cached."""
    seconds = []
    for rows in (YEARP[0] // 10, YEARP[0]):
        case = f"{rows:,} x {YEARP[1]}, from text"
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "years.txt"
            write_years(path, rows)
            call = [sys.executable, "-c", PREPARE, str(path)]
            printed = subprocess.check_output(call, env=os.environ | {"ODDSMITH_CACHE": folder})
        spent, peak = map(float, printed.split())
        seconds.append(spent)
        yield Line("prepare", case, spent)
    yield Line(
        "prepare, ten times the rows", "ratio of times", seconds[1] / seconds[0], target="<= 12", unit="x"
    )
    yield Line("prepare, peak resident memory", case, peak / 1e9, target="< 3", unit="GB")


def write_years(path: Path, rows: int) -> None:
    """As UCI writes yearp: no header, the year first, and five decimals."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        for start in range(0, rows, 10_000):
            X = rng.standard_normal((min(10_000, rows - start), YEARP[1]))
            year = 2000 + 4 * X[:, :8].sum(axis=1) + 6 * X[:, 8] * X[:, 9] + 10 * rng.normal(size=len(X))
            np.savetxt(file, np.column_stack([year, 100 * X]), ["%d"] + ["%.5f"] * YEARP[1], ",")
