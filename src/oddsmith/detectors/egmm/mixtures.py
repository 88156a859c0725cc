"""Gaussian mixtures with full covariances, fitted by EM to rows that carry whole-number weights.

Each row gets a leading 1, so that one matrix of moments, the sum of r z z' over the rows, holds a component's
mass, mean and covariance. Its factorisation L D L' holds the mean in the first column of L, and the
Mahalanobis distance of z is the sum of y^2 / D past the first entry, where L y = z.

Moments and their factorisation are float64, since a covariance is a small difference of large sums.
Densities are float32.
"""

import math
import threading
from typing import Any, NamedTuple

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.numerics.jit import in_place_kernel, kernel, subkernel
from oddsmith.numerics.simd import (
    LONG,
    SHORT,
    WIDE,
    aligned,
    as_double,
    as_panels,
    bit_count,
    load,
    load_four,
    load_long,
    load_short,
    lowest_bit,
    prefetch,
    repeated,
    rint,
    sqrt,
    store,
    summed,
)

RIDGE = 1e-4  # added to every variance; the rows come scaled to a mean variance of 1
TOLERANCE = 1e-3  # EM stops when the mean log-likelihood changes by less
MOST_ROUNDS = 100
GRAIN = 2.0**-14  # responsibilities are multiples of this, so those that have settled cost nothing
EMPTY = 0.01  # rows' worth of mass below which a component is dropped
FARTHEST = 1e12  # coordinates are cut off here, so that squares stay finite in float32
NEVER = -1e30  # the log weight of a dropped component
BATCH = 4096 // WIDE  # panels that go through a whole round together, so that they stay in cache
CHUNK = 64  # rows whose products are summed at once
NARROW = 16  # up to this width, summing over all the rows is quicker than picking out those that changed


class Mixture(NamedTuple):
    factors: Floats  # for each component, L in strips of four rows, with 1 / D on its diagonal
    peaks: Floats  # for each component, the log of its weight times its density at its mean
    rounds: int  # of EM, that fitting took

    def log_density(self, panels: Floats) -> Floats:
        """At each row of the `panels`, which `in_panels` makes, and at their padding."""
        k, y = len(self.peaks), aligned(panels.shape[1:], np.float32)
        joint, log_density = aligned((len(panels), k, WIDE), np.float32), np.empty_like(panels[:, 0])
        _expect(panels, self.factors, self.peaks, np.ones(k, bool), y, joint, joint, log_density)
        return log_density.ravel()


class Fitted(NamedTuple):
    mixture: Mixture
    log_density: Floats  # at every row
    left_out: Floats  # the same, at the rows that were not drawn


def padded(Z: Floats, step: int = SHORT) -> Floats:
    """The rows with a leading 1, and zeros up to a multiple of `step` columns."""
    n, d = Z.shape
    rows = aligned((n, _round_up(d + 1, step)), np.float64)
    rows[:, 0], rows[:, d + 1 :] = 1, 0
    np.clip(Z, -FARTHEST, FARTHEST, out=rows[:, 1 : d + 1])
    return rows


def in_panels(Z: Floats) -> Floats:
    return as_panels(padded(Z, 4).astype(np.float32))


class EM(threading.local):
    """Fits `k` components to the `padded` rows `Z` of `d` columns. Each thread has its own arrays."""

    def __init__(self, Z: Floats, d: int, k: int) -> None:
        self._Z, self._d = Z, d
        count, width = _round_up(len(Z), WIDE) // WIDE, _round_up(d + 1, 4)
        self._rows, self._weights = np.zeros((count, WIDE), np.uint32), np.zeros((count, WIDE), np.float32)
        self._panels = aligned((count + 1, width, WIDE), np.float32)
        self._doubles = aligned((count if width <= NARROW else 1, width, WIDE), np.float64)
        self._joint, self._counted = aligned((2, count, k, WIDE), np.float32)
        self._R = aligned((min(count, BATCH), k, WIDE), np.float32)
        self._moments = aligned((k + 2, Z.shape[1], Z.shape[1]), np.float64)
        room = max(BATCH * WIDE, Z.shape[1])
        self._work = np.empty(k, bool), np.empty(k, bool), np.empty(room, np.uint32), np.empty(room)

    def fit(self, counts: Ints, starts: Ints) -> Fitted:
        """EM on each row taken `counts` times, from components as narrow as the ridge at `starts`."""
        Z, k, width = self._Z, len(starts), self._panels.shape[1]
        places = np.empty(len(Z), np.intp)
        drawn = _deal(counts, self._rows.ravel(), self._weights.ravel(), places)
        bag = _round_up(drawn, WIDE) // WIDE
        _start(Z, self._rows, bag, Z[starts], self._panels, self._doubles, self._joint)
        self._counted[:bag], self._moments[:-1] = 0, 0
        factors, peaks = np.zeros((k, width * (width + 4) // 8, 4), np.float32), np.empty(k)
        log_density = np.empty_like(self._weights)
        rounds = _iterate(
            Z, self._d, self._rows, self._weights[:bag], float(counts.sum()), self._panels, self._doubles,
            self._joint, self._R, self._counted, self._moments, factors, peaks, log_density, self._work,
        )  # fmt: skip
        kept, log_density = slice(None) if peaks.min() > NEVER else peaks > NEVER, log_density.ravel()
        mixture = Mixture(factors[kept], peaks[kept], rounds)
        return Fitted(mixture, log_density.take(places), log_density[drawn : len(Z)])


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
def _start(
    Z: Floats, rows: Ints, bag: int, means: Floats, panels: Floats, doubles: Floats, joint: Floats
) -> None:
    """Lay the rows out in panels. The first `bag` panels get their first `joint`, less its maximum."""
    squares = np.empty((len(means), WIDE))
    for p in range(len(rows)):
        tile, least = doubles[min(p, bag, len(doubles) - 1)], repeated(np.inf)
        for first in range(0, len(tile), 4):
            for i in range(WIDE):
                prefetch(Z, (rows[min(p + 1, len(rows) - 1), i], first))
                for f in range(4):
                    tile[np.uint64(first + f), i] = Z[rows[p, i], np.uint64(first + f)]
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
    Z: Floats,
    d: int,
    rows: Ints,
    weights: Floats,
    total: float,
    panels: Floats,
    doubles: Floats,
    joint: Floats,
    R: Floats,
    counted: Floats,
    moments: Floats,
    factors: Floats,
    peaks: Floats,
    log_density: Floats,
    work: Any,
) -> int:
    """Rounds of EM on the panels that have `weights`, and their number. Then the `log_density` of all panels.

    The last of the `panels` and the last two `moments` are room to work in.
    """
    k, bag, y, square = len(peaks), len(weights), panels[-1], moments[-1]
    stale, changed, listed, gains = work
    before = -np.inf
    for rounds in range(1, MOST_ROUNDS + 1):
        later, likelihood = rounds > 1, 0.0
        for c in range(k):
            stale[c], changed[c] = later and changed[c], not later
        for first in range(0, bag, BATCH):
            at = slice(first, min(first + BATCH, bag))
            _expect(panels[at], factors, peaks, stale, y, joint[at], R, log_density)
            likelihood += _weighted_sum(log_density, weights[at]) / total
            busiest = _take_gains(weights[at], R, counted[at], changed)
            balancing = busiest if later else -1
            _update_moments(Z, rows[at], doubles[at], R, balancing, moments, changed, listed, gains)
        _factorise(moments, d, total, changed, square, factors, peaks, listed, gains)
        if k == 1 or abs(likelihood - before) < TOLERANCE:
            break
        before = likelihood if later else -np.inf  # the first round's is only relative
    first = 0
    while first < len(rows):
        at = slice(first, min(first + BATCH, bag if first < bag else len(rows)))
        for c in range(k):
            changed[c] |= first >= bag
        _expect(panels[at], factors, peaks, changed, y, joint[at], R, log_density[at])
        first = at.stop
    return rounds


@subkernel(fastmath={"contract", "reassoc"})
def _weighted_sum(values: Floats, weights: Floats) -> float:
    total = 0.0
    for p in range(len(weights)):
        for i in range(WIDE):
            total += np.float64(values[p, i]) * weights[p, i]
    return total


@in_place_kernel
def _expect(
    panels: Floats,
    factors: Floats,
    peaks: Floats,
    changed: Mask,
    y: Floats,
    joint: Floats,
    R: Floats,
    log_density: Floats,
) -> None:
    """The responsibilities `R` and the `log_density` of each row. The series are good to about 1e-6.

    `joint` holds log(weight x density). A changed component's is found by forward substitution in L y = z.
    """
    k, width = len(peaks), panels.shape[1]
    for c in range(k):
        if not changed[c]:
            continue
        for p in range(len(panels)):
            q = load(panels, (p, 0, 0)) * 0
            for block in range(width // 4):
                a = 4 * block
                L = factors[c, 2 * block * (block + 1) :]  # L[b, i] is row a + i, column b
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
            store(joint, (p, c, 0), peaks[c] - 0.5 * q)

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


@subkernel
def _add_products(S: Floats, a: int, Z: Floats, rows: Ints, gains: Floats, ahead: Ints) -> None:
    """Add gain z z' for each of the `rows` z of `Z` to rows a to a + 7 of the upper triangle of `S`.

    Meanwhile the rows `ahead` are fetched, which in a large table come from main memory.
    """
    odd = (len(S) - a) % LONG
    if odd:
        _add_tile(load_short, S, a, a, Z, rows, gains, ahead)
    for b in range(a + odd, len(S), LONG):
        _add_tile(load_long, S, a, b, Z, rows, gains, ahead)


@subkernel(forceinline=True)
def _add_tile(
    read: Any, S: Floats, a: int, b: int, Z: Floats, rows: Ints, gains: Floats, ahead: Ints
) -> None:
    s0, s1, s2, s3 = read(S, (a, b)), read(S, (a + 1, b)), read(S, (a + 2, b)), read(S, (a + 3, b))
    s4, s5, s6, s7 = read(S, (a + 4, b)), read(S, (a + 5, b)), read(S, (a + 6, b)), read(S, (a + 7, b))
    strip = Z[:, a:]
    for m in range(len(rows)):
        prefetch(Z, (ahead[m], a))
        right, z = gains[m] * read(Z, (rows[m], b)), strip[rows[m]]
        s0, s1, s2, s3 = s0 + z[0] * right, s1 + z[1] * right, s2 + z[2] * right, s3 + z[3] * right
        s4, s5, s6, s7 = s4 + z[4] * right, s5 + z[5] * right, s6 + z[6] * right, s7 + z[7] * right
    for i, s in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
        store(S, (a + i, b), s)


@subkernel(forceinline=True)
def _plus(sums: Any, left: Any, rights: Any) -> Any:
    s0, s1, s2, s3 = sums
    return s0 + left * rights[0], s1 + left * rights[1], s2 + left * rights[2], s3 + left * rights[3]


@subkernel
def _add_all_products(S: Floats, doubles: Floats, G: Floats, c: int) -> None:
    """Add gain z z' for every row z of the panels to the upper triangle of `S`, in tiles of four by four."""
    for a in range(0, doubles.shape[1], 4):
        _add_square(S, a, a, doubles, G, c)  # apart, so that the compiler drops what is below the diagonal
        for b in range(a + 4, doubles.shape[1], 4):
            _add_square(S, a, b, doubles, G, c)


@subkernel(forceinline=True)
def _add_square(S: Floats, a: int, b: int, Z: Floats, G: Floats, c: int) -> None:
    zero = load_short(Z, (0, 0, 0)) * 0
    s0 = s1 = s2 = s3 = zero, zero, zero, zero
    for p in range(len(Z)):
        for i in range(0, WIDE, SHORT):
            g = as_double(load_short(G, (p, c, i)))
            r0, r1 = g * load_short(Z, (p, b, i)), g * load_short(Z, (p, b + 1, i))
            rights = r0, r1, g * load_short(Z, (p, b + 2, i)), g * load_short(Z, (p, b + 3, i))
            s0 = _plus(s0, load_short(Z, (p, a, i)), rights)
            s1 = _plus(s1, load_short(Z, (p, a + 1, i)), rights)
            s2 = _plus(s2, load_short(Z, (p, a + 2, i)), rights)
            s3 = _plus(s3, load_short(Z, (p, a + 3, i)), rights)
    for i, sums in enumerate((s0, s1, s2, s3)):
        for j in range(4):
            if a != b or i <= j:
                S[a + i, b + j] += summed(sums[j])


@subkernel
def _add_changed_products(
    S: Floats, Z: Floats, rows: Ints, G: Floats, c: int, moved: Ints, gains: Floats
) -> None:
    """The same, through the rows whose gain is not 0."""
    count = 0
    for p in range(len(rows)):
        differing = load(G, (p, c, 0)) != 0
        while differing:
            i = lowest_bit(differing)
            moved[count], gains[count] = rows[p, i], G[p, c, i]
            differing, count = differing & (differing - np.uint64(1)), count + 1
    for first in range(0, count, CHUNK):
        chunk = moved[first : min(first + CHUNK, count)]
        ahead = moved[min(first + CHUNK, count - len(chunk)) :]
        for a in range(0, len(S), SHORT):
            _add_products(S, a, Z, chunk, gains[first:], ahead)


@subkernel
def _take_gains(weights: Floats, R: Floats, counted: Floats, changed: Mask) -> int:
    """Turn `R` into the mass that each component gains on what it had `counted`. Returns the busiest one."""
    busiest, most = 0, 0
    for c in range(len(changed)):
        size = 0
        for p in range(len(weights)):
            mass = load(R, (p, c, 0)) * load(weights, (p, 0))
            gain = mass - load(counted, (p, c, 0))
            store(R, (p, c, 0), gain)
            store(counted, (p, c, 0), mass)
            size += bit_count(gain != 0)
        changed[c] |= size > 0
        busiest, most = (c, size) if size > most else (busiest, most)
    return busiest


@subkernel
def _update_moments(
    Z: Floats,
    rows: Ints,
    doubles: Floats,
    G: Floats,
    busiest: int,
    moments: Floats,
    changed: Mask,
    moved: Ints,
    gains: Floats,
) -> None:
    """Add the gains `G` to the moments. What some components gain the others lose, so that the `busiest`
    follows by subtraction, unless it is -1.
    """
    D, change = Z.shape[1], moments[-2]  # all 0 between components
    for c in range(len(changed)):
        if changed[c] and c != busiest:
            if D <= NARROW:
                _add_all_products(change, doubles, G, c)
            else:
                _add_changed_products(change, Z, rows, G, c, moved, gains)
            for a in range(D):
                for b in range(a - a % SHORT, D, SHORT):
                    gained = load_short(change, (a, b))
                    store(change, (a, b), gained * 0)
                    store(moments, (c, a, b), load_short(moments, (c, a, b)) + gained)
                    if busiest >= 0:
                        store(moments, (busiest, a, b), load_short(moments, (busiest, a, b)) - gained)


@subkernel
def _factorise(
    moments: Floats,
    d: int,
    total: float,
    changed: Mask,
    V: Floats,
    factors: Floats,
    peaks: Floats,
    rows: Ints,
    gains: Floats,
) -> None:
    """L D L' of each changed component's mean moments plus ridge, as V = D L', by strips of eight rows."""
    D = len(V)
    for c in range(len(peaks)):
        N = moments[c, 0, 0]
        if N < EMPTY:
            peaks[c] = NEVER
        if N < EMPTY or not changed[c]:
            continue
        peaks[c] = math.log(N / total)
        for a in range(0, d + 1, SHORT):
            for i in range(a, a + SHORT):
                for b in range(a, D, SHORT):
                    store(V, (i, b), load_short(moments, (c, i, b)) * (1 / N))
                V[i, i] += RIDGE if i else 0
            _add_products(V, a, V, rows[:a], gains, rows)
            volume = 1.0
            for i in range(a, min(a + SHORT, d + 1)):
                for b in range(a, D, SHORT):
                    v = load_short(V, (i, b))
                    for j in range(a, i):
                        v += gains[j] * V[j, i] * load_short(V, (j, b))
                    store(V, (i, b), v)
                rows[i], gains[i] = i, -1 / V[i, i]  # what this row takes from the later ones
                volume *= 2 * math.pi * V[i, i] if i else 1
            for first in range(a, min(a + SHORT, d + 1), 4):
                L, stop = factors[c, first * (first + 4) // 8 :], min(first + 4, d + 1)
                for j in range(stop):
                    store(L, (j, 0), -gains[j] * load_four(V, (j, first)))
                for i in range(first, stop):
                    L[i, i - first] = -gains[i] if i else 0
            peaks[c] -= 0.5 * math.log(volume)
