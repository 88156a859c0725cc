"""The AUC and AP that a random ranking exceeds only rarely (thesis, Appendix F.1).

The thesis draws a million rankings for each size of benchmark. That would take longer than the rest of
the analysis together, so the same quantiles are found here by counting and by importance sampling.
"""

from functools import cache, lru_cache
from math import comb

import numpy as np
from scipy.special import gammaln, log_ndtr, logsumexp, ndtr, ndtri

from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.stats.metrics import expected_precisions

_LISTED = 30_000  # with no more rankings than this, list them all
_HEAD = 16  # anomalies whose ranks are drawn; those below them are summed up by three moments
_DRAWS = 8192
_ROUNDING = 1 + 1e-9


@lru_cache(maxsize=100_000)
def critical_values(m: int, k: int, levels: tuple[float, ...]) -> Floats:
    """The 1 - level quantiles of AUC (first row) and AP (second) for m anomalies and k nominals.

    A random ranking exceeds each of them, strictly, with a probability under its level.
    """
    tails = np.array(levels)
    return np.array([1 - _rare_inversions(min(m, k), max(m, k), tails) / (m * k), _rare_ap(m, k, tails)])


def _rare_inversions(m: int, k: int, levels: Floats) -> Floats:
    """The least u with P(U <= u) >= level, where U counts the misordered pairs and m <= k."""
    if m > 12 and m * k > 2000:
        return _saddlepoint_inversions(m, k, levels)
    # The counts are the coefficients of the product of (1 - q^(k+i)) / (1 - q^i) over i = 1..m.
    size = m * k // 2 + 1
    counts = np.zeros(size + m)
    counts[0] = 1
    for i in range(1, m + 1):
        counts[k + i :] -= counts[: -(k + i)].copy()
        strides = counts[: len(counts) // i * i].reshape(-1, i)
        np.cumsum(strides, axis=0, out=strides)
    return np.searchsorted(counts[:size].cumsum() * _ROUNDING, levels * float(comb(m + k, m))).astype(float)


def _saddlepoint_inversions(m: int, k: int, levels: Floats) -> Floats:
    """The same by Barndorff-Nielsen's r*, with Daniels's correction for a lattice."""
    i = np.arange(1.0, m + 1)
    half, sign = np.r_[k + i, i] / 2, np.repeat([1.0, -1.0], m)
    z = -ndtri(levels)
    deviation = np.sqrt(m * k * (m + k + 1) / 12)
    t = z / deviation
    for _ in range(4):
        x = np.outer(t, half)
        sinh = np.sinh(x)
        K = np.log(sinh / x) @ sign
        K1 = (1 / np.tanh(x) - 1 / x) @ (sign * half)
        K2 = (1 / x**2 - 1 / sinh**2) @ (sign * half**2)
        w = np.sqrt(2 * (t * K1 - K))
        r = w + np.log(2 * np.sinh(t / 2) * np.sqrt(K2) / w) / w
        step = (z - r) * w / (t * K2)
        t = t + step
    return np.ceil(m * k / 2 - (K1 + step * K2) - 0.5)


def _rare_ap(m: int, k: int, levels: Floats) -> Floats:
    few = min(m, k) < 10 and comb(m + k, m) <= _LISTED
    sums, weights = _every_ranking(m, k) if few else _drawn_rankings(m, k)
    order = np.argsort(-sums)
    return np.minimum(sums[order[np.searchsorted(weights[order].cumsum() * _ROUNDING, levels)]] / m, 1)


def _every_ranking(m: int, k: int) -> tuple[Floats, Floats]:
    """The sum of the precisions in each possible ranking, and its probability."""
    rank, sums = np.zeros(1, int), np.zeros(1)
    for j in range(1, m + 1):
        choices = k + j - rank
        rank = np.arange(choices.sum()) + np.repeat(rank + 1 - choices.cumsum() + choices, choices)
        sums = np.repeat(sums, choices) + j / rank
    return sums, np.full(len(sums), 1 / len(sums))


def _drawn_rankings(m: int, k: int) -> tuple[Floats, Floats]:
    """The same for a weighted sample in which good rankings are common."""
    n, head = m + k, min(m, _HEAD)
    log_uniform, normal, weights = _lucky_draws(head, m > head)
    log_factorial = gammaln(np.arange(1.0, n + 2))
    rank, sums = np.zeros(_DRAWS, int), np.zeros(_DRAWS)
    for j in range(1, head + 1):
        # With `left` anomalies to place in the last L rows, all fall in the last l with chance
        # C(l, left) / C(L, left). `ways` is log C(left + s, left) for s = 0..k, up to a constant.
        left = m - j + 1
        ways = log_factorial[left : left + k + 1] - log_factorial[: k + 1]
        rank = k + j - np.searchsorted(ways, ways[k + j - 1 - rank] + log_uniform[j - 1])
        sums += j / rank
        if j == 1:
            top = rank == 1
    if m > head:
        sums += _remaining_precisions(rank, n, m, normal)
    # An anomaly in first place makes AP jump, and at a frequency of 0.001 the quantile sits on that jump.
    if 0 < top.sum() < _DRAWS:
        weights = weights * np.where(top, m / n / weights[top].sum(), k / n / weights[~top].sum())
    return sums, weights


def _remaining_precisions(rank: Ints, n: int, m: int, normal: Floats) -> Floats:
    """Draws of what the anomalies after the head add, given the rank at which the head ends."""
    ends = np.geomspace(rank.min(), rank.max(), 8)[:, None]
    rows = n - ends
    p = (m - _HEAD) / rows
    # The sum is quadratic in the labels; `a` is one label's influence, on 32 stretches of the ranks.
    edges = (ends + 0.5) * ((n + 0.5) / (ends + 0.5)) ** np.linspace(0, 1, 33)
    width, middle = np.diff(edges), (edges[:, 1:] + edges[:, :-1]) / 2
    a = (_HEAD + 1 - p * (ends + 1)) / middle - p * np.log(middle)
    a -= (a * width).sum(axis=1, keepdims=True) / rows
    v, aw = p * (1 - p), a * width
    variance = (v * a * aw).sum(axis=1)
    third = (v * (1 - 2 * p) * a * a * aw + 6 * v * v * aw * (aw.cumsum(axis=1) - aw / 2) / middle).sum(
        axis=1
    )
    ranks = np.arange(rank.min(), rank.max() + 1)
    mean = expected_precisions(ranks, n - ranks, _HEAD, m - _HEAD)
    deviation = np.interp(ranks, ends[:, 0], np.sqrt(variance))
    skew = np.interp(ranks, ends[:, 0], third / np.maximum(variance, 1e-300) / 6)
    at = rank - ranks[0]
    return mean[at] + deviation[at] * normal + skew[at] * (normal**2 - 1)


@cache
def _lucky_draws(head: int, rest: bool) -> tuple[Floats, Floats, Floats]:
    """One fixed sample for all sizes: a log-uniform for each gap, a normal for the rest, and weights.

    A ranking is good because its first few gaps are short, or its rest lucky, or both. The sample is a
    mixture of normals shifted in each of those directions, weighted back to the standard normal.
    """
    gaps = np.arange(head)
    firsts = [np.r_[gaps < j, 0] / np.sqrt(j) for j in sorted({min(j, head) for j in (1, 2, 3, 5, 8, 16)})]
    directions = list(firsts)
    if rest:
        last = np.eye(head + 1)[-1]
        directions += [
            np.cos(angle) * first + np.sin(angle) * last for first in firsts[-2:] for angle in (0.5, 0.9, 1.3)
        ]
    shifts = np.array([np.zeros(head + 1), *(radius * d for d in directions for radius in (2.0, 3.2))])
    z = np.random.default_rng(0).standard_normal((_DRAWS, head + 1)) + np.resize(shifts, (_DRAWS, head + 1))
    ratio = logsumexp(z @ shifts.T - (shifts**2).sum(axis=1) / 2, axis=1, b=1 / len(shifts))
    return np.ascontiguousarray(log_ndtr(z[:, :-1].T)), z[:, -1].copy(), np.exp(-ratio) / _DRAWS
