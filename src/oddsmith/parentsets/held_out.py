"""The held-out oracle: each row is judged by a fit that saw neither its label nor a copy's.

The kernel is approximated on a fixed number of landmark rows (Nystrom), so the cost is linear in rows.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh
from scipy.spatial.distance import pdist

from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.copies import copy_groups
from oddsmith.numerics.distances import rbf
from oddsmith.numerics.threads import blocks
from oddsmith.parentsets.logistic import (
    FOLDS,
    Counts,
    Oracle,
    best_step,
    dot,
    members,
    stratified_folds,
    training_rows,
)

LANDMARKS = 600
WIDTHS = (1 / 8, 1 / 4, 1 / 2, 1, 2)  # sigma, in median distances between landmarks
PENALTIES = (1e-2, 1e-1, 1.0, 1e1, 1e2, 1e3, 1e4, 1e5)  # C
SEARCH_ROWS = 4_000  # distinct rows of each class on which sigma is chosen
FIT_ROWS = 50_000  # distinct rows of each class that the final fits see
TOLERANCE = 1e-4  # stop when a step would gain less than this share of the objective


class Landmarks:
    """Features whose inner products approximate the kernel, and a last one for the intercept."""

    def __init__(self, rows: Floats, sigma: float) -> None:
        self.rows, self.sigma = rows, sigma
        values, vectors = eigh(self._kernel(rows).astype(np.float64), driver="evd")
        kept = values > 1e-7 * values[-1]  # the rest is float32's rounding
        self.whitening = (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)

    def _kernel(self, X: Floats) -> Floats:
        K = rbf(X, self.rows, self.sigma)
        return np.maximum(K, 1e-12, out=K)  # products of subnormal numbers are very slow

    def features(self, X: Floats) -> Floats:
        features = np.ones((len(X), self.whitening.shape[1] + 1), np.float32)
        for block in blocks(len(X), 1024):
            features[block, :-1] = self._kernel(X[block]) @ self.whitening
        return features

    def log_odds(self, X: Floats, weights: Floats, folds: Ints) -> Floats:
        """Each row's log-odds under its own fold's weights."""
        on_kernel = (self.whitening @ weights[:, :-1].T).astype(np.float32)
        every = np.concatenate([self._kernel(X[block]) @ on_kernel for block in blocks(len(X), 1024)])
        return every[np.arange(len(X)), folds] + weights[folds, -1]


class CrossFit(NamedTuple):
    loss: float  # held out
    C: float
    weights: Floats  # a row for each fold
    landmarks: Landmarks


def held_out_oracle(X: Floats, y: Ints, seed: int) -> Oracle:
    rng = np.random.default_rng(seed)
    # Rows that differ only beyond float32 are copies as far as the kernel can tell. Centring on a
    # typical row keeps that precision for the bulk of the rows when a few lie far away.
    centre = np.median(X[:: len(X) // 1000 + 1], axis=0)
    X = np.subtract(X, centre, out=np.empty(X.shape, np.float32), casting="same_kind")
    groups = copy_groups(X)
    X, counts = X[members(groups)], Counts.of(groups, y)
    folds = stratified_folds(counts.anomalies > 0, rng)
    landmark_rows = X[rng.choice(len(X), min(LANDMARKS, len(X)), replace=False)]
    scale = float(np.median(pdist(landmark_rows)))

    rows, weighted = _thin(counts, SEARCH_ROWS, rng)
    fits = [
        _choose_penalty(Landmarks(landmark_rows, width * scale), X[rows], weighted, folds[rows])
        for width in WIDTHS
    ]
    best = min(fits, key=lambda fit: fit.loss)
    if len(rows) < len(X):
        rows, weighted = _thin(counts, FIT_ROWS, rng)
        best = _choose_penalty(best.landmarks, X[rows], weighted, folds[rows], start=best)
    return Oracle(best.landmarks.log_odds(X, best.weights, folds)[groups], best.landmarks.sigma, best.C)


def _thin(counts: Counts, limit: int, rng: np.random.Generator) -> tuple[Ints, Counts]:
    """At most `limit` distinct rows of each class, weighted so that the classes keep their shares."""
    side = (counts.anomalies > 0).astype(int)
    rows = np.concatenate([rng.permutation(np.flatnonzero(side == each))[:limit] for each in (0, 1)])
    weights = np.maximum(np.bincount(side) / limit, 1)[side[rows]]
    return rows, counts.take(rows).times(weights / weights.mean())


def _choose_penalty(
    landmarks: Landmarks, X: Floats, counts: Counts, folds: Ints, start: CrossFit | None = None
) -> CrossFit:
    """Raise C, starting each fit from the last, until the held-out loss rises.

    `start` is the choice made on fewer rows, and the path then begins one step below it.
    """
    features, training = landmarks.features(X), counts.times(training_rows(folds))
    weights = start.weights if start else np.zeros((FOLDS, features.shape[1]))
    fits: list[CrossFit] = []
    for C in PENALTIES[max(PENALTIES.index(start.C) - 1, 0) if start else 0 :]:
        weights, f = fit_weights(features, training.times(C), weights)
        fits.append(CrossFit(counts.mean_loss(f[folds, np.arange(len(X))]), C, weights, landmarks))
        if len(fits) > 1 and fits[-1].loss > fits[-2].loss:
            break
    return min(fits, key=lambda fit: fit.loss)


def fit_weights(features: Floats, counts: Counts, w: Floats) -> tuple[Floats, Floats]:
    """Minimise |w|^2 / 2 + loss from a starting `w`, and return the weights and the log-odds.

    Conjugate gradients for all folds at once. Their Hessians are nearly equal, so one preconditions all.
    """
    ridge = np.ones(w.shape[1])
    ridge[-1] = 1e-6  # keeps the intercept finite when a fold sees one class only
    f = (w.astype(np.float32) @ features.T).astype(np.float64)
    for step in range(200):
        slopes, curvatures = counts.derivatives(f)
        if step % 10 == 0:
            hessian = _factor_hessian(features, curvatures.mean(axis=0), ridge)
            direction, last, last_gain = np.zeros_like(w), np.zeros_like(w), np.array(np.inf)
        gradient = ridge * w + slopes.astype(np.float32) @ features
        newton = cho_solve(hessian, gradient.T, check_finite=False).T
        gain = dot(gradient, newton)
        if gain.sum() <= TOLERANCE * (counts.loss(f).sum() + (ridge * w * w).sum() / 2):
            break
        direction = np.maximum((gain - dot(gradient, last)) / last_gain, 0) * direction - newton
        direction = np.where(dot(direction, gradient) < 0, direction, -newton)
        last, last_gain = newton, gain + 1e-300
        df = (direction.astype(np.float32) @ features.T).astype(np.float64)
        t = best_step(counts, f, df, dot(ridge * w, direction), dot(ridge * direction, direction))
        w, f = w + t * direction, f + t * df
    return w, f


def _factor_hessian(features: Floats, curvatures: Floats, ridge: Floats) -> tuple[Floats, bool]:
    hessian = np.diag(ridge)
    for block in blocks(len(features), 2048):
        scaled = features[block] * np.sqrt(curvatures[block, None]).astype(np.float32)
        hessian += scaled.T @ scaled
    hessian[np.diag_indices_from(hessian)] *= 1 + 1e-5  # outweighs float32's rounding
    return cho_factor(hessian, overwrite_a=True, check_finite=False)
