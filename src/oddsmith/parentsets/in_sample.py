"""The thesis's oracle (Appendix D): exact kernel logistic regression, scored on its training rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.copies import copy_groups
from oddsmith.numerics.distances import as_left, as_right, squared_distances
from oddsmith.numerics.threads import blocks
from oddsmith.parentsets.exact import KernelFit, fit_exact
from oddsmith.parentsets.logistic import Counts, Oracle, members, stratified_folds, training_rows

SAMPLE_ROWS = 5_000
SAMPLES = 10
PENALTIES = tuple(10.0**power for power in range(-10, 11, 2))  # C
SEARCH_TOLERANCE = 1e-3  # enough to compare values of C; the final fits go much further
NEGLIGIBLE = -60.0  # the kernel's exponent stops here, short of the slow subnormal numbers


class Sample:
    """At most SAMPLE_ROWS rows, with copies merged, and their kernel matrix."""

    def __init__(self, X: Floats, y: Ints) -> None:
        self.y, self.groups = y, copy_groups(X)
        self.X, self.counts = X[members(self.groups)], Counts.of(self.groups, y)
        self.K = squared_distances(self.X, self.X)
        np.fill_diagonal(self.K, np.inf)
        nearest = np.linalg.norm(self.X - self.X[self.K.argmin(axis=1)], axis=1)[self.groups]
        has_copy = np.bincount(self.groups)[self.groups] > 1
        # A sample of a table that is nearly all one row may hold only that row, and then any width does.
        self.sigma = float(np.median(np.where(has_copy, 0, nearest)) or np.median(nearest) or 1)
        for block in blocks(len(self.K), 32):
            np.exp(np.maximum(self.K[block] * (-0.5 / self.sigma**2), NEGLIGIBLE), out=self.K[block])
        np.fill_diagonal(self.K, 1)


class KernelModel(NamedTuple):
    support: Floats
    sigma: float
    fit: KernelFit

    def log_odds(self, X: Floats, precision: DTypeLike = np.float64) -> Floats:
        """Distances are always float64, since sigma can be tiny. `precision` is the kernel values'."""
        right, a = as_right(self.support).T * (-0.5 / self.sigma**2), self.fit.a.astype(precision)
        f = np.empty(len(X))
        for block in blocks(len(X), 64):
            exponent = (as_left(X[block]) @ right).astype(precision, copy=False)
            f[block] = np.exp(exponent.clip(NEGLIGIBLE, 0, out=exponent), out=exponent) @ a
        return f + self.fit.b


def in_sample_oracle(X: Floats, y: Ints, seed: int, C: float | None = None) -> Oracle:
    """Without a `C`, cross-validation chooses one, on the first sample if the rows need sampling."""
    rng = np.random.default_rng(seed)
    if len(X) <= SAMPLE_ROWS:
        sample = Sample(X, y)
        C = C or choose_penalty(sample, rng)
        return Oracle(fit_exact(sample.K, sample.counts.times(C)).f[sample.groups], sample.sigma, C)

    models = []
    for _ in range(SAMPLES):
        rows = _keep_balance(y, rng)
        sample = Sample(X[rows], y[rows])
        C = C or choose_penalty(sample, rng)
        models.append(KernelModel(sample.X, sample.sigma, fit_exact(sample.K, sample.counts.times(C))))
        del sample  # one kernel matrix at a time
    groups = copy_groups(X)
    X, counts = X[members(groups)], Counts.of(groups, y)
    best = min(models, key=lambda model: counts.mean_loss(model.log_odds(X, np.float32)))
    assert C is not None
    return Oracle(best.log_odds(X)[groups], best.sigma, C)


def choose_penalty(sample: Sample, rng: np.random.Generator) -> float:
    """The C with the least cross-validated log-loss. The path stops after two rises; ties go low."""
    groups, y = sample.groups, sample.y
    seen = training_rows(stratified_folds(y == 1, rng))
    splits = [(Counts.of(groups, y, rows), Counts.of(groups, y, ~rows)) for rows in seen]
    fits: dict[int, KernelFit] = {}
    losses: list[float] = []
    for C in PENALTIES:
        loss = 0.0
        for fold, (training, testing) in enumerate(splits):
            fits[fold] = fit_exact(sample.K, training.times(C), fits.get(fold), SEARCH_TOLERANCE)
            loss += float(testing.loss(fits[fold].f)) / len(y)
            # The other folds, the dearest fits of all, could only add to a loss that has already risen.
            if len(losses) > 1 and losses[-2] < losses[-1] < round(loss, 6):
                return PENALTIES[np.argmin(losses)]
        losses.append(round(loss, 6))
    return PENALTIES[np.argmin(losses)]


def _keep_balance(y: Ints, rng: np.random.Generator) -> Ints:
    """SAMPLE_ROWS random rows with the classes in their shares, and at least two of each."""
    anomalies = int(np.clip(round(SAMPLE_ROWS * y.mean()), 2, SAMPLE_ROWS - 2))
    quotas = (SAMPLE_ROWS - anomalies, anomalies)
    parts = [rng.choice(np.flatnonzero(y == side), quotas[side], replace=False) for side in (0, 1)]
    return np.concatenate(parts)
