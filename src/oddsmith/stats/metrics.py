"""How well scores rank the anomalies first, and the two transforms that the models are fitted to."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma, logit

from oddsmith.errors import InputError
from oddsmith.numerics.arrays import Floats, Ints


def auc(y: ArrayLike, scores: ArrayLike) -> float:
    """The chance that an anomaly (y = 1) outscores a nominal. A tie counts as half."""
    above, tied, found, hits = _groups(y, scores)
    m = hits.sum()
    ahead = above - found + (tied - hits) / 2  # nominals
    return float(1 - hits @ ahead / (m * (np.size(y) - m)))


def average_precision(y: ArrayLike, scores: ArrayLike) -> float:
    """The mean precision at the anomalies, averaged over every way to break the ties.

    A constant score therefore gets exactly the AP expected of a random ranking.
    """
    above, tied, found, hits = _groups(y, scores)
    return float(expected_precisions(above, tied, found, hits).sum() / hits.sum())


def expected_ap(n: ArrayLike, m: ArrayLike) -> Floats:
    """The mean AP of a random ranking of n rows with m anomalies."""
    return expected_precisions(0, n, 0, m) / np.asarray(m, float)


def expected_precisions(above: ArrayLike, rows: ArrayLike, found: ArrayLike, hits: ArrayLike) -> Floats:
    """The expected sum of the precisions at `hits` anomalies shuffled among `rows` consecutive ranks.

    `above` rows, of which `found` are anomalies, come before them.
    """
    N, t, R, r = (np.asarray(count, float) for count in (above, rows, found, hits))
    # The j-th rank adds (r/t) (R + 1 + (j - 1) slope) / (N + j), which sums through harmonic numbers.
    slope = (r - 1) / np.maximum(t - 1, 1)
    harmonic = np.where(t == 1, 1 / (N + 1), digamma(N + t + 1) - digamma(N + 1))
    return r * slope + r / t * (R + 1 - slope * (N + 1)) * harmonic


def logit_auc(auc: ArrayLike, m: ArrayLike, k: ArrayLike) -> Floats:
    """logit(AUC) for m anomalies and k nominals. An AUC of 0 or 1 moves in by half a pair."""
    edge = 1 / (2 * np.asarray(m, float) * np.asarray(k, float))
    return logit(np.clip(np.asarray(auc, float), edge, 1 - edge))


def log_lift(ap: ArrayLike, n: ArrayLike, m: ArrayLike) -> Floats:
    """The log of AP over its expectation: 0 for a random ranking, at any frequency."""
    return np.log(np.asarray(ap, float) / expected_ap(n, m))


def _groups(y: ArrayLike, scores: ArrayLike) -> tuple[Ints, Ints, Ints, Ints]:
    """For each distinct score of an anomaly: the rows above it and at it, then the anomalies likewise."""
    y, scores = np.asarray(y), np.asarray(scores)
    if y.ndim != 1 or y.shape != scores.shape:
        raise InputError(f"Labels have shape {y.shape} and scores {scores.shape}. Give one of each a row.")
    if np.isnan(scores).any():
        raise InputError(f"The score of row {np.isnan(scores).argmax()} is NaN. Give every row a number.")
    values, hits = np.unique(scores[y == 1], return_counts=True)
    m = hits.sum()
    if not 0 < m < len(y) or m + np.count_nonzero(y == 0) != len(y):
        raise InputError("Labels must be 1 for an anomaly and 0 for a nominal, with at least one of each.")
    ordered = np.sort(scores)
    first, last = np.searchsorted(ordered, values, "left"), np.searchsorted(ordered, values, "right")
    return len(y) - last, last - first, m - hits.cumsum(), hits
