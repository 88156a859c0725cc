"""The AUC and AP that a random ranking exceeds only rarely (thesis, Appendix F.1).

The thesis draws a million rankings for each size of benchmark. That would take longer than the rest of
the analysis together, so the same quantiles are found here by counting and by importance sampling.
"""

from functools import cache, lru_cache
from itertools import product
from math import comb, log2

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, ndtri

from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.stats.metrics import expected_ap, expected_precisions

LEVELS = (0.05, 0.01, 0.001)  # the last one decides whether a benchmark is accepted
_TIE = 1e-12  # a score that equals its quantile but for rounding does not exceed it
_LISTED = 30_000  # with no more rankings than this, list them all
_HEAD = 16  # anomalies whose ranks are drawn; those below them are summed up by three moments
_DRAWS = 8192
_DIVERGENCE = 4.5  # of each proposal, in nats: about that of a normal shifted to its 0.999 quantile
_ROUNDING = 1 + 1e-9


def significance(auc_and_ap: ArrayLike, anomalies: ArrayLike, rows: ArrayLike, tests: int = 1) -> Floats:
    """For each (AUC, AP) pair, the smallest of LEVELS at which each beats a random ranking, or else 1.

    Bonferroni's correction divides each level by `tests`.
    """
    levels = tuple(level / tests for level in LEVELS)
    sizes, which = np.unique(np.column_stack([anomalies, rows]), axis=0, return_inverse=True)
    critical = np.array([critical_values(int(m), int(n - m), levels) for m, n in sizes])
    critical = critical.reshape(-1, 2, len(LEVELS))[which.ravel()]
    beaten = np.asarray(auc_and_ap, float)[:, :, None] > critical + _TIE
    return np.where(beaten, LEVELS, 1).min(axis=2)


@lru_cache(maxsize=100_000)
def critical_values(m: int, k: int, levels: tuple[float, ...]) -> Floats:
    """The 1 - level quantiles of AUC (first row) and AP (second) for m anomalies and k nominals.

    A random ranking exceeds each of them, strictly, with a probability under its level.
    """
    inversions = _rare_inversions(min(m, k), max(m, k), np.array(levels))
    return np.array([1 - inversions / (m * k), _rare_ap(m, k, levels)])


def _rare_inversions(m: int, k: int, levels: Floats) -> Floats:
    """The least u with P(U <= u) >= level, where U counts the misordered pairs and m <= k."""
    if m > 12 and m * k > 2000:
        return _expanded_inversions(m, k, levels)
    # The counts are the coefficients of the product of (1 - q^(k+i)) / (1 - q^i) over i = 1..m.
    size = m * k // 2 + 1
    counts = np.zeros(size + m)
    counts[0] = 1
    for i in range(1, m + 1):
        counts[k + i :] -= counts[: -(k + i)].copy()
        strides = counts[: len(counts) // i * i].reshape(-1, i)
        np.cumsum(strides, axis=0, out=strides)
    return np.searchsorted(counts[:size].cumsum() * _ROUNDING, levels * float(comb(m + k, m))).astype(float)


def _expanded_inversions(m: int, k: int, levels: Floats) -> Floats:
    """The same by the Cornish-Fisher expansion in U's exact cumulants, of which the odd ones are zero."""
    i, z = np.arange(1.0, m + 1), ndtri(levels)
    k2, k4, k6 = (((k + i) ** r - i**r).sum() / d for r, d in ((2, 12), (4, -120), (6, 252)))
    g4, g6 = k4 / k2**2, k6 / k2**3
    w = z + g4 * (z**3 - 3 * z) / 24 + g6 * (z**5 - 10 * z**3 + 15 * z) / 720
    w -= g4**2 * (3 * z**5 - 24 * z**3 + 29 * z) / 384
    return np.ceil(m * k / 2 + w * np.sqrt(k2 - 1 / 12) - 0.5)  # Sheppard's and the continuity correction


def _rare_ap(m: int, k: int, levels: tuple[float, ...]) -> Floats:
    if min(m, k) < 32 or k > 50 * m:
        return _ap_quantiles(m, k, levels)
    # With this many anomalies the quantile is smooth in m and k, so thousands of sizes share a few nodes.
    excess = np.zeros(len(levels))
    for (a, share_a), (b, share_b) in product(_nodes(m), _nodes(k)):
        excess += share_a * share_b * np.log(_ap_quantiles(a, b, levels) - expected_ap(a + b, a))
    return expected_ap(m + k, m) + np.exp(excess)


def _nodes(count: int) -> list[tuple[int, float]]:
    """The powers of the square root of 2 on either side of a count, with their shares of it."""
    step = int(2 * log2(count))
    low, high = round(2 ** (step / 2)), round(2 ** ((step + 1) / 2))
    share = log2(count / low) / log2(high / low)
    return [(low, 1 - share), (high, share)]


@lru_cache(maxsize=2000)
def _ap_quantiles(m: int, k: int, levels: tuple[float, ...]) -> Floats:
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
    n, head = m + k, m if m <= _HEAD + 8 else _HEAD  # a handful of anomalies are not close to normal
    log_uniform, normal, weights = _importance_sample(head, m > head)
    deepest = min(k, int(-log_uniform.sum(axis=0).min() * n / (m - head + 1)) + 1)
    log_factorial = gammaln(np.arange(k - deepest, k + 1) + 1.0)
    log_product = gammaln(np.arange(k - deepest, k + 1) + m + 1.0) - log_factorial
    logs = np.log(np.arange(k - deepest + m - head + 1, n + 1))
    below, sums = np.full(_DRAWS, deepest), np.zeros(_DRAWS)  # nominals still to come, less k - deepest
    for j in range(1, head + 1):
        # With `left` anomalies to place among s nominals, the chance that at most t nominals follow the next
        # anomaly is (g(t) / g(s)) ** left, where g(s) is the geometric mean of s + 1, ..., s + left.
        left = m - j + 1
        g = np.exp(log_product / left)
        below = _first_at_least(g, g.take(below) * np.exp(log_uniform[j - 1] / left))
        rank = deepest + j - below
        sums += j / rank
        log_product -= logs[head - j :][: deepest + 1]
        if j == 1:
            top = rank == 1
    if m > head:
        sums += _remaining_precisions(rank, n, m, normal)
    # An anomaly in first place makes AP jump, and at a frequency of 0.001 the quantile sits on that jump.
    if 0 < top.sum() < _DRAWS:
        weights = weights * np.where(top, m / n / weights[top].sum(), k / n / weights[~top].sum())
    return sums, weights


def _first_at_least(g: Floats, targets: Floats) -> Ints:
    """`np.searchsorted(g, targets)` by one look-up, for a g that rises by at least 1 a step."""
    origin = g[0] - 1
    before = np.bincount((g - origin + 1.5).astype(int)).cumsum()
    place = before.take((targets - origin + 0.5).astype(int), mode="clip")
    return place + (g.take(place) < targets)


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
    between_ranks = 6 * v * v * aw * (aw.cumsum(axis=1) - aw / 2) / middle
    third = (v * (1 - 2 * p) * a * a * aw + between_ranks).sum(axis=1)
    ranks = np.arange(rank.min(), rank.max() + 1)
    mean = expected_precisions(ranks, n - ranks, _HEAD, m - _HEAD)
    deviation = np.interp(ranks, ends[:, 0], np.sqrt(variance))
    skew = np.interp(ranks, ends[:, 0], third / np.maximum(variance, 1e-300) / 6)
    at = rank - ranks[0]
    return mean[at] + deviation[at] * normal + skew[at] * (normal**2 - 1)


@cache
def _importance_sample(head: int, rest: bool) -> tuple[Floats, Floats, Floats]:
    """One fixed sample for all sizes: a log-uniform for each gap, a normal for the rest, and weights.

    A ranking is good because its first gap is very short, or many are rather short, or its rest lies high.
    The sample mixes a proposal for each, about as rare as the quantile sought, and is weighted back.
    """
    j = np.arange(1.0, head + 1)
    # Each is a shape for the gaps' rates, and the rest's share of the divergence.
    proposals = [(np.log((head + 1) / j), 0.0), *((j**-power, 0.0) for power in (1, 2, 4, 10))]
    if rest:
        proposals += [(j**-0.5, 0.15), (j**-0.3, 0.4), (j**-0.2, 0.75)]
    tilted = [_gap_rates(shape, _DIVERGENCE * (1 - share)) for shape, share in proposals]
    rates = np.array([np.ones(head), *tilted])
    shifts = np.sqrt([0, *(2 * _DIVERGENCE * share for _, share in proposals)])

    rng, source = np.random.default_rng(0), np.arange(_DRAWS) % len(shifts)
    uniform = np.empty((head + 1, _DRAWS))
    for i, count in enumerate(np.bincount(source)):  # a Latin hypercube for each proposal
        strata = (np.arange(count) + rng.random((head + 1, count))) / count
        uniform[:, source == i] = rng.permuted(strata, axis=1)
    log_uniform, normal = np.log(uniform[:-1]) / rates[source].T, ndtri(uniform[-1]) + shifts[source]
    of_gaps = np.log(rates).sum(axis=1) + log_uniform.T @ (rates - 1).T
    log_ratio = of_gaps + (normal[:, None] - shifts / 2) * shifts
    return np.ascontiguousarray(log_uniform), normal, 1 / (np.exp(log_ratio) @ np.bincount(source))


def _gap_rates(shape: Floats, divergence: float) -> Floats:
    """Exponential rates, 1 plus a multiple of `shape`, whose divergence from rate 1 is about `divergence`."""
    rates = 1 + np.outer(np.geomspace(0.1, 1000, 100), shape)
    return rates[np.abs((np.log(rates) + 1 / rates - 1).sum(axis=1) - divergence).argmin()]
