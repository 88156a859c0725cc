"""Student's intervals and paired tests over independent units, which run along the first axis."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

ALPHA = 0.05


class Estimate(NamedTuple):
    """A mean, its 95% interval and the two-sided p-value against zero. One unit gives the mean alone."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray


def estimate(values: np.ndarray, alpha: float = ALPHA) -> Estimate:
    n, mean = len(values), values.mean(axis=0)
    if n < 2:
        unknown = np.full_like(mean, np.nan)
        return Estimate(mean, unknown, unknown, unknown)
    error = values.std(axis=0, ddof=1) / np.sqrt(n)
    reach = stdtrit(n - 1, 1 - alpha / 2) * error
    # Units that agree exactly would make t infinite. All that they show is n equal signs.
    constant = error < 1e-12
    by_signs = np.where(np.abs(mean) < 1e-12, 1.0, 2.0 ** (1 - n))
    by_t = 2 * stdtr(n - 1, -np.abs(mean) / np.where(constant, 1, error))
    return Estimate(mean, mean - reach, mean + reach, np.where(constant, by_signs, by_t))


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values. A missing one stays missing and is not counted as a test."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted


def margin_over_best(own: np.ndarray, rivals: np.ndarray) -> Estimate:
    """How far the mean of `own` (units) lies above the best of the means of `rivals` (units x rivals).

    The largest of many noisy means is too large, so the usual interval against the winner would be too
    low. This one holds whichever rival is truly best: to be ahead is to be ahead of each (an
    intersection-union test), and to be behind is to be behind one of many (Bonferroni's correction).
    """
    n, k = rivals.shape
    gaps = own[:, None] - rivals
    each, jointly = estimate(gaps), estimate(gaps, ALPHA / k)
    ahead = np.where(each.mean > 0, each.p, 1).max()
    behind = np.where(each.mean < 0, k * each.p, 1).min()
    p = np.minimum(ahead, behind) if n > 1 else each.p[0]
    return Estimate(each.mean.min(), each.low.min(), jointly.high.min(), p)


def held_out_margin(own: np.ndarray, rivals: np.ndarray) -> float:
    """The same margin with no luck in the choice: each unit meets the rival that is best on the others."""
    elsewhere = rivals.sum(axis=0) - rivals if len(own) > 1 else rivals
    return float(np.mean(own - rivals[np.arange(len(own)), elsewhere.argmax(axis=1)]))
