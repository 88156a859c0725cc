"""What the two kernel logistic oracles share: distinct rows, folds, the loss and the line search.

Both minimise (1/2) |f|^2 + C * (summed log-loss), where f is the log-odds of an anomaly and its intercept
is free. Arrays of shape (fits, rows) carry several fits at once, so that they share each matrix product.
"""

from typing import NamedTuple

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints, Mask

FOLDS = 5
LOG_ODDS_LIMIT = 300.0  # keeps exp and its square finite


class Oracle(NamedTuple):
    log_odds: Floats  # of an anomaly, for each row
    sigma: float
    C: float


class Counts(NamedTuple):
    """How many anomalies and nominals each distinct row stands for."""

    anomalies: Floats
    nominals: Floats

    @classmethod
    def of(cls, groups: Ints, y: Ints, counted: Mask | bool = True) -> Counts:
        return cls(*(np.bincount(groups, (y == side) & counted).astype(float) for side in (1, 0)))

    def take(self, rows: Ints) -> Counts:
        return Counts(self.anomalies[rows], self.nominals[rows])

    def times(self, weights: np.ndarray | float) -> Counts:
        return Counts(self.anomalies * weights, self.nominals * weights)

    def loss(self, f: Floats) -> Floats:
        """The summed log-loss of each fit."""
        shared = np.log1p(np.exp(-np.abs(f)))
        losses = self.anomalies * (shared + np.maximum(-f, 0)) + self.nominals * (shared + np.maximum(f, 0))
        return losses.sum(axis=-1)

    def mean_loss(self, f: Floats) -> float:
        return float(self.loss(f).sum() / (self.anomalies.sum() + self.nominals.sum()))

    def derivatives(self, f: Floats) -> tuple[Floats, Floats]:
        """The slope and the curvature of each row's loss."""
        odds = np.exp(np.clip(f, -LOG_ODDS_LIMIT, LOG_ODDS_LIMIT))
        q = 1 / (1 + odds)
        p = odds * q
        return self.nominals * p - self.anomalies * q, (self.anomalies + self.nominals) * p * q


def members(groups: Ints) -> Ints:
    """One row of each group."""
    rows = np.empty(groups.max() + 1, np.intp)
    rows[groups] = np.arange(len(groups))
    return rows


def stratified_folds(anomalous: Mask, rng: np.random.Generator) -> Ints:
    """Deal the rows to the folds, class by class."""
    shuffled = rng.permutation(len(anomalous))
    folds = np.empty(len(anomalous), np.intp)
    folds[shuffled[np.argsort(anomalous[shuffled], kind="stable")]] = np.arange(len(anomalous)) % FOLDS
    return folds


def training_rows(folds: Ints) -> Mask:
    """For each fold, which rows its fit may see."""
    return folds != np.arange(FOLDS)[:, None]


def dot(u: Floats, v: Floats) -> Floats:
    """One inner product for each fit, as a column."""
    return np.vecdot(u, v)[..., None]


def best_step(counts: Counts, f: Floats, df: Floats, rise: Floats, bend: Floats) -> Floats:
    """For each fit, about the t >= 0 that minimises loss(f + t df) + rise t + bend t^2 / 2.

    Newton's method from t = 1, inside a bracket that it narrows.
    """
    start = np.abs(rise + dot(counts.derivatives(f)[0], df))
    t, low, high = np.ones_like(rise), np.zeros_like(rise), np.full_like(rise, np.inf)
    for _ in range(30):
        slopes, curvatures = counts.derivatives(f + t * df)
        slope = rise + t * bend + dot(slopes, df)
        settled = np.abs(slope) <= 0.05 * start
        if settled.all():
            break
        low, high = np.where(slope < 0, t, low), np.where(slope < 0, high, t)
        newton = np.minimum(t - slope / (bend + dot(curvatures * df, df) + 1e-300), 4 * t)
        inside = (low < newton) & (newton < high)
        t = np.where(settled, t, np.where(inside, newton, (low + np.minimum(high, 4 * t)) / 2))
    return t
