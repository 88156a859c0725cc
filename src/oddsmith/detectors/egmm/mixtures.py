"""Gaussian mixtures with full covariances, fitted by EM to rows that carry whole-number weights.

Each row z gets a leading 1. With L D L' the factors of a component's moments, the Mahalanobis distance of z
is then the sum of y^2 / D past the first entry, where L y = z. Densities are float32.
"""

import threading
from typing import NamedTuple

import numpy as np

from oddsmith.detectors.egmm.moments import NARROW, NEVER, RIDGE, Rows, State, factorise, update_moments
from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.numerics.jit import in_place_kernel, kernel
from oddsmith.numerics.simd import SHORT, WIDE, aligned, load, prefetch, repeated, rint, sqrt, store, summed

TOLERANCE = 1e-3  # EM stops when the mean log-likelihood changes by less
MOST_ROUNDS = 100
GRAIN = 2.0**-14  # responsibilities are multiples of this, so those that have settled cost nothing
FARTHEST = 1e12  # coordinates are cut off here, so that squares stay finite in float32
BATCH = 4096 // WIDE  # panels that go through a whole round together, so that they stay in cache


class Mixture(NamedTuple):
    factors: Floats  # for each component, L in strips of four rows, with 1 / D on its diagonal
    peaks: Floats  # for each component, the log of its weight times its density at its mean
    rounds: int  # of EM, that fitting took

    def log_density(self, panels: Floats) -> Floats:
        """At each row of the `panels`, whose width is a multiple of four."""
        k, y = len(self.peaks), aligned(panels.shape[1:], np.float32)
        joint, log_density = aligned((len(panels), k, WIDE), np.float32), np.empty_like(panels[:, 0])
        _expect(panels, self, np.ones(k, bool), y, joint, joint, log_density)
        return log_density.ravel()


def padded(Z: Floats, step: int = SHORT) -> Floats:
    """The rows with a leading 1, and zeros up to a multiple of `step` columns."""
    n, d = Z.shape
    rows = aligned((n, _round_up(d + 1, step)), np.float64)
    rows[:, 0], rows[:, d + 1 :] = 1, 0
    np.clip(Z, -FARTHEST, FARTHEST, out=rows[:, 1 : d + 1])
    return rows


class EM(threading.local):
    """Fits `k` components to the `padded` rows `Z` of `d` columns. Each thread has its own arrays."""

    def __init__(self, Z: Floats, d: int, k: int) -> None:
        count, width, D = _round_up(len(Z), WIDE) // WIDE, _round_up(d + 1, 4), Z.shape[1]
        numbers, weights = np.zeros((count, WIDE), np.uint32), np.zeros((count, WIDE), np.float32)
        doubles = aligned((count if width <= NARROW else 1, width, WIDE), np.float64)
        self._rows = Rows(Z, d, numbers, weights, aligned((count + 1, width, WIDE), np.float32), doubles)
        joint, R, counted = aligned((3, count, k, WIDE), np.float32)
        moments, changed = aligned((k + 2, D, D), np.float64), np.empty(k, bool)
        room = max(BATCH * WIDE, D)
        self._state = State(joint, R, counted, moments, changed, np.empty(room, np.uint32), np.empty(room))

    def fit(self, counts: Ints, starts: Ints) -> tuple[Mixture, Floats, Floats]:
        """EM on each row taken `counts` times, from components as narrow as the ridge at `starts`.

        Returns the mixture, its log density at every row, and that at the rows that were not drawn.
        """
        rows, state, k, width = self._rows, self._state, len(starts), self._rows.panels.shape[1]
        places, log_density = np.empty(len(counts), np.intp), np.empty_like(rows.weights)
        drawn = _deal(counts, rows.numbers.ravel(), rows.weights.ravel(), places)
        bag = _round_up(drawn, WIDE) // WIDE
        _start(rows, bag, rows.Z[starts], state.joint)
        state.counted[:bag], state.moments[:-1] = 0, 0
        factors, peaks = np.zeros((k, width * (width + 4) // 8, 4), np.float32), np.empty(k)
        mixture, stale = Mixture(factors, peaks, 0), np.zeros(k, bool)
        rounds = _iterate(rows, bag, float(counts.sum()), state, stale, mixture, log_density)
        kept, listed = slice(None) if peaks.min() > NEVER else peaks > NEVER, log_density.ravel()
        return Mixture(factors[kept], peaks[kept], rounds), listed.take(places), listed[drawn : len(counts)]


def _round_up(count: int, step: int) -> int:
    return -(-count // step) * step


@in_place_kernel
def _deal(counts: Ints, rows: Ints, weights: Floats, places: Ints) -> int:
    """List the `rows` that were drawn, then the others, and return the number that were drawn."""
    drawn, last = 0, len(counts) - 1
    for i in range(len(counts)):
        places[i] = place = drawn if counts[i] else last - i + drawn
        rows[place], weights[place] = i, counts[i]
        drawn += counts[i] > 0
    return drawn


@kernel
def _start(rows: Rows, bag: int, means: Floats, joint: Floats) -> None:
    """Lay the rows out in panels. The first `bag` panels get their first `joint`, less its maximum."""
    Z, _, numbers, _, panels, doubles = rows
    squares = np.empty((len(means), WIDE))
    for p in range(len(numbers)):
        tile, least = doubles[min(p, bag, len(doubles) - 1)], repeated(np.inf)
        for first in range(0, len(tile), 4):
            for i in range(WIDE):
                prefetch(Z, (numbers[min(p + 1, len(numbers) - 1), i], first))
                for f in range(4):
                    tile[np.uint64(first + f), i] = Z[numbers[p, i], np.uint64(first + f)]
        for f in range(len(tile)):
            store(panels, (p, f, 0), load(tile, (f, 0)))
        if p < bag:
            for c in range(len(means)):
                total = repeated(0.0)
                for f in range(len(tile)):
                    difference = load(tile, (f, 0)) - means[c, f]
                    total += difference * difference
                store(squares, (c, 0), total)
                least = min(least, total)
            for c in range(len(means)):
                store(joint, (p, c, 0), (least - load(squares, (c, 0))) * (0.5 / RIDGE))


@in_place_kernel
def _iterate(
    rows: Rows, bag: int, total: float, state: State, stale: Mask, mixture: Mixture, log_density: Floats
) -> int:
    """Rounds of EM on the first `bag` panels, and their number. Then the `log_density` of all the panels."""
    panels, y, count = rows.panels, rows.panels[-1], len(log_density)
    joint, R, changed = state.joint, state.R, state.changed
    before = -np.inf
    for rounds in range(1, MOST_ROUNDS + 1):
        later, likelihood = rounds > 1, repeated(0.0)
        for c in range(len(changed)):
            stale[c], changed[c] = later and changed[c], not later
        for first in range(0, bag, BATCH):
            at = slice(first, min(first + BATCH, bag))
            _expect(panels[at], mixture, stale, y, joint[at], R, log_density)
            for p in range(first, at.stop):  # in float64
                likelihood += (repeated(0.0) + load(log_density, (p - first, 0))) * load(rows.weights, (p, 0))
            update_moments(rows, at, state, later)
        factorise(state, rows.d, total, mixture.factors, mixture.peaks)
        if len(changed) == 1 or abs(summed(likelihood) / total - before) < TOLERANCE:
            break
        before = summed(likelihood) / total if later else -np.inf  # the first round's is only relative
    first = 0
    while first < count:  # the bag's `joint` still holds for the components that did not change
        at = slice(first, min(first + BATCH, bag if first < bag else count))
        for c in range(len(changed)):
            changed[c] |= first >= bag
        _expect(panels[at], mixture, changed, y, joint[at], R, log_density[at])
        first = at.stop
    return rounds


@in_place_kernel
def _expect(
    panels: Floats, mixture: Mixture, changed: Mask, y: Floats, joint: Floats, R: Floats, log_density: Floats
) -> None:
    """The responsibilities `R` and the `log_density` of each row. The series are good to about 1e-6.

    A changed component's `joint` is found anew, by forward substitution in L y = z.
    """
    k, width = len(changed), panels.shape[1]
    for c in range(k):
        if not changed[c]:
            continue
        for p in range(len(panels)):
            q = load(panels, (p, 0, 0)) * 0
            for block in range(width // 4):
                a = 4 * block
                L = mixture.factors[c, 2 * block * (block + 1) :]  # L[b, i] is row a + i, column b
                y0, y1 = load(panels, (p, a, 0)), load(panels, (p, a + 1, 0))
                y2, y3 = load(panels, (p, a + 2, 0)), load(panels, (p, a + 3, 0))
                for b in range(a):
                    earlier = load(y, (b, 0))
                    y0 -= L[b, 0] * earlier
                    y1 -= L[b, 1] * earlier
                    y2 -= L[b, 2] * earlier
                    y3 -= L[b, 3] * earlier
                y1 = y1 - L[a, 1] * y0
                y2 = y2 - L[a, 2] * y0 - L[a + 1, 2] * y1
                y3 = y3 - L[a, 3] * y0 - L[a + 1, 3] * y1 - L[a + 2, 3] * y2
                q += L[a, 0] * y0 * y0 + L[a + 1, 1] * y1 * y1 + L[a + 2, 2] * y2 * y2 + L[a + 3, 3] * y3 * y3
                store(y, (a, 0), y0)
                store(y, (a + 1, 0), y1)
                store(y, (a + 2, 0), y2)
                store(y, (a + 3, 0), y3)
            store(joint, (p, c, 0), mixture.peaks[c] - 0.5 * q)

    for p in range(len(joint)):
        top = load(joint, (p, 0, 0))
        for c in range(1, k):
            top = max(top, load(joint, (p, c, 0)))
        total = top * 0
        for c in range(k):
            # exp(32 x) is exp(x) squared five times.
            x = max(load(joint, (p, c, 0)) - top, -24) * (1 / 32)
            e = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
            for _ in range(5):
                e = e * e
            total += e
            store(R, (p, c, 0), total)
        # Rounding the running sums keeps each row's responsibilities summing to exactly 1.
        scale, below = (1 / GRAIN) / total, top * 0
        for c in range(k):
            upto = rint(load(R, (p, c, 0)) * scale) * GRAIN
            store(R, (p, c, 0), upto - below)
            below = upto
        # log(total) is 8 artanh(s).
        root = sqrt(sqrt(total))
        s = (root - 1) / (root + 1)
        t = s * s
        store(log_density, (p, 0), top + 8 * s * (1 + t * (1 / 3 + t * (1 / 5 + t * (1 / 7 + t * (1 / 9))))))
