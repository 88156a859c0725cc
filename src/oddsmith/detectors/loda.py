"""LODA, the lightweight online detector of anomalies."""

import math
from typing import Any, NamedTuple

import numpy as np

from oddsmith.detectors.base import Detector, parameters
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.geometry import Geometry
from oddsmith.numerics.jit import in_place_kernel, kernel, subkernel
from oddsmith.numerics.threads import blocks, in_threads

EMPTY_DENSITY = 1e-8  # the most that a new row gets in an empty bin, or outside all bins
EVERY_COUNT_UP_TO = 1100  # n / log n passes this at just over 10,000 rows
NUDGE = 1e-11  # of the range: a row on an edge belongs to the upper bin, whichever way rounding went
ROWS_AT_ONCE = 1024  # they stay in cache from projection to projection
WHOLE = 2**62  # the range, as a whole number: integers compare and index faster than floats
SEGMENT = 8192  # sorted values that stay in cache while every count of bins is tried on them


class Histograms(NamedTuple):
    """For each projection, a number of equal `bins` over [low, high]. There are none if low == high.

    `surprise` holds one projection after another: minus the log density in each bin, and then outside them.
    """

    low: Floats
    high: Floats
    bins: Ints
    surprise: Floats


@parameters
class LODA(Detector):
    """Mean negative log density in histograms of sparse random projections (Pevny, 2016; thesis 5.4.1, E.9).

    Columns count in proportion to their scale. Few columns give few projections, and the scores then vary
    much with the seed.

    Parameters
    ----------
    projections
        The number of histograms to average. By default, three for each column.
    random_state
        The seed of the projections.

    Examples
    --------
    >>> X = np.vstack([np.random.default_rng(0).normal(size=(99, 4)), [[8, -8, 8, 8]]])
    >>> int(oddsmith.detector("loda").fit(X).decision_scores_.argmax())
    99
    """

    _sets_giant_rows_aside = True

    projections: int | None = None
    random_state: int | None = 0

    def _fit(self, geometry: Geometry) -> Floats:
        self._require_count("projections", optional=True)
        n, d = geometry.X.shape
        rng = np.random.default_rng(self.random_state)
        count, used = self.projections or 3 * d, math.isqrt(d - 1) + 1
        self.features_ = np.array([rng.choice(d, used, replace=False) for _ in range(count)])
        self.weights_ = rng.standard_normal((count, used))
        self.origin_ = geometry.X[0].copy()  # measured from a row, values near 1e8 keep their digits
        candidates = _bin_counts(n)
        penalties = n * np.log(candidates) - (candidates - 1 + np.log(candidates) ** 2.5)
        N = np.arange(n + 1.0)
        n_log_n = N * np.log(np.maximum(N, 1))
        columns = self._columns_of(geometry.X)

        def fit(some: slice) -> Histograms:
            Z = np.empty((some.stop - some.start, n))
            _project(columns, self.features_[some], self.weights_[some], Z)
            Z.sort(axis=1)
            return _histograms(Z, candidates, penalties, n_log_n)

        parts = in_threads(fit, blocks(count, 2**15 // n + 1))
        self.histograms_ = Histograms(*map(np.concatenate, zip(*parts, strict=True)))
        return self._score(geometry.X)

    def _score(self, X: Floats) -> Floats:
        def score(rows: slice) -> Floats:
            return _total_surprise(self._columns_of(X[rows]), self.features_, self.weights_, self.histograms_)

        return np.concatenate(in_threads(score, blocks(len(X), ROWS_AT_ONCE))) / len(self.weights_)

    def _columns_of(self, X: Floats) -> Floats:
        columns = np.empty(X.shape[::-1])
        for rows in blocks(len(X), ROWS_AT_ONCE):
            np.subtract(X[rows].T, self.origin_[:, None], out=columns[:, rows])
        return columns


def _bin_counts(n: int) -> Ints:
    """The counts to try: up to n / log n. Trying all of a long range would take quadratic time."""
    most = int(n / math.log(n))
    counts = list(range(1, min(most, EVERY_COUNT_UP_TO) + 1))
    while counts[-1] < most:
        counts.append(min(most, counts[-1] + counts[-1] // 100))
    return np.array(counts)


def _histograms(Z: Floats, candidates: Ints, penalties: Floats, n_log_n: Floats) -> Histograms:
    """For each sorted row of `Z`, the histogram that Birgé and Rozenholc's (2006) rule chooses."""
    n, low, high = Z.shape[1], Z[:, 0].copy(), Z[:, -1].copy()
    bins, counts = np.zeros(len(Z), np.int64), np.zeros((len(Z), candidates[-1] + 1), np.int64)
    _count_in_best_bins(Z, candidates, penalties, n_log_n, bins, counts)
    volume = np.where(bins, n * (high - low) / np.maximum(bins, 1), 1).repeat(bins + 1)
    counts = counts[np.arange(counts.shape[1]) <= bins[:, None]]
    # In large units a full bin's density is itself below 1e-8, and an empty one must still be lower.
    empty = np.minimum(0.5, EMPTY_DENSITY * volume)
    return Histograms(low, high, bins, np.log(volume) - np.log(np.maximum(counts, empty)))


@in_place_kernel
def _project(columns: Floats, features: Ints, weights: Floats, Z: Floats) -> None:
    """Not BLAS, whose rounding depends on a row's place in the batch and could move it to another bin."""
    for p in range(len(Z)):
        for first in range(0, Z.shape[1], ROWS_AT_ONCE):
            z = Z[p, first : first + ROWS_AT_ONCE]
            for i in range(len(z)):
                z[i] = 0
            in_fours = features.shape[1] // 4 * 4  # four columns come from memory as fast as one
            for j in range(0, in_fours, 4):
                f, w = features[p, j:], weights[p, j:]
                a, b = columns[f[0], first:], columns[f[1], first:]
                c, d = columns[f[2], first:], columns[f[3], first:]
                for i in range(len(z)):
                    z[i] = z[i] + w[0] * a[i] + w[1] * b[i] + w[2] * c[i] + w[3] * d[i]
            for j in range(in_fours, features.shape[1]):
                column, weight = columns[features[p, j], first:], weights[p, j]
                for i in range(len(z)):
                    z[i] += weight * column[i]


@kernel
def _count_in_best_bins(
    Z: Floats, candidates: Ints, penalties: Floats, n_log_n: Floats, bins: Ints, counts: Ints
) -> None:
    """Choose the number of `bins` for each sorted row of `Z`, and count their values. Overwrites `Z`."""
    n = Z.shape[1]
    before = np.empty(16 * min(n, SEGMENT) + 2, np.uint16)
    # For each candidate: its next edge, the values below its last edge, and its sum of N log N so far.
    edges, passed = np.empty(len(candidates), np.int64), np.empty(len(candidates), np.int64)
    sums, places = np.empty(len(candidates)), np.empty(n, np.int64)
    for p in range(len(Z)):
        u, low, high = Z[p], Z[p, 0], Z[p, -1]
        if low == high:
            continue
        for i in range(n):
            u[i] = (u[i] - low) / (high - low) + NUDGE
            places[i] = u[i] * WHOLE
        for c in range(len(candidates)):
            edges[c], passed[c], sums[c] = 1, 0, 0
        for first in range(0, n, SEGMENT):
            _pass_edges(places, first, before, candidates, n_log_n, (edges, passed, sums))
        best = -np.inf
        for c in range(len(candidates)):
            value = sums[c] + n_log_n[n - passed[c]] + penalties[c]
            if value > best:
                best, bins[p] = value, candidates[c]
        for i in range(n):
            counts[p, min(int(u[i] * bins[p]), bins[p] - 1)] += 1


@subkernel
def _pass_edges(u: Ints, first: int, before: Ints, candidates: Ints, n_log_n: Floats, progress: Any) -> None:
    """Carry each candidate past its edges that fall in one segment of the sorted `u`, from 0 to `WHOLE`."""
    edges, passed, sums = progress
    segment, one = u[first : first + SEGMENT], np.uint64(1)  # unsigned indices spare a test for negative ones
    low, high = u[first - 1] if first else 0, segment[-1]
    if low == high:
        return
    # Count the values before each of many equal cells, so that an edge's place is mostly a look-up.
    shift = 0
    while (high - low) >> shift > len(before) - 2:
        shift += 1
    cells = ((high - low) >> shift) + 2
    for i in range(cells):
        before[i] = 0
    for i in range(len(segment)):
        before[np.uint64(((segment[i] - low) >> shift) + 1)] = i + 1
    most = np.uint16(0)
    for i in range(cells):
        before[i] = most = max(most, before[i])

    for c in range(len(candidates)):
        previous, total, width = passed[c] - first, sums[c], WHOLE // candidates[c]
        stop = min(high // width + 1, candidates[c])
        for j in range(edges[c], stop):
            edge = j * width
            cell = np.uint64((edge - low) >> shift)
            below = np.uint64(before[cell])
            below += np.uint64(segment[below] < edge)
            if segment[below] < edge:
                above = np.uint64(before[cell + one])
                while below < above:
                    middle = (below + above) >> one
                    below, above = (middle + one, above) if segment[middle] < edge else (below, middle)
            total += n_log_n[np.uint64(np.int64(below) - previous)]
            previous = np.int64(below)
        edges[c], passed[c], sums[c] = stop, previous + first, total


@kernel
def _total_surprise(columns: Floats, features: Ints, weights: Floats, histograms: Histograms) -> Floats:
    low, high, bins, surprise = histograms
    n = columns.shape[1]
    Z, places, totals = np.empty((1, n)), np.empty(n, np.uint32), np.zeros(n)
    first = 0
    for p in range(len(bins)):
        D, start, stop, own = bins[p], low[p], high[p], surprise[first:]
        first += D + 1
        if D:
            _project(columns, features[p : p + 1], weights[p : p + 1], Z)
            for i in range(n):
                u = (Z[0, i] - start) / (stop - start) + NUDGE
                places[i] = min(u * D, D - 1) if start <= Z[0, i] <= stop else D
            for i in range(n):
                totals[i] += own[places[i]]
    return totals
