"""The M-step. One matrix of moments, the sum of r z z' over the rows, holds a component's mass, mean and
covariance. It is float64, since a covariance is a small difference of large sums.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.numerics.jit import subkernel
from oddsmith.numerics.simd import SHORT, WIDE, bit_count, load, loader, lowest_bit, prefetch, store, summed

RIDGE = 1e-4  # added to every variance; the rows come scaled to a mean variance of 1
EMPTY = 0.01  # rows' worth of mass below which a component is dropped
NEVER = -1e30  # the log weight of a dropped component
CHUNK = 64  # rows whose products are summed at once
TALL, LONG = (8, 16) if WIDE == 64 else (4, 8)  # a tile of float64 sums that fills half of the registers
NARROW = LONG  # up to this width, summing over all the rows is quicker than picking out those that changed
load_long, load_short, load_four = map(loader, (LONG, SHORT, 4))


class Rows(NamedTuple):
    Z: Floats  # a leading 1, `d` columns, and zeros
    d: int
    numbers: Ints  # of the rows in each panel, those that were drawn first
    weights: Floats
    panels: Floats  # and a last one to work in
    doubles: Floats  # the panels in float64, if they are narrow


class State(NamedTuple):
    joint: Floats  # log(weight x density), by panel, component and row
    R: Floats  # the responsibilities of one batch of panels
    counted: Floats  # the mass that the moments hold of each row
    moments: Floats  # and two more matrices to work in, the first of which is kept at 0
    changed: Mask  # the components whose moments this round has changed
    listed: Ints  # room for some rows, and for their gains
    gains: Floats


@subkernel
def update_moments(rows: Rows, at: slice, state: State, balanced: bool) -> None:
    """Bring the moments to the responsibilities of the panels `at`.

    When `balanced`, what some components gain the others lose, so the busiest one follows by subtraction.
    """
    _, G, counted, moments, changed, _, _ = state
    busiest, most = -1, 0
    for c in range(len(changed)):
        size = 0
        for p in range(at.start, at.stop):
            mass = load(G, (p - at.start, c, 0)) * load(rows.weights, (p, 0))
            gain = mass - load(counted, (p, c, 0))
            store(G, (p - at.start, c, 0), gain)
            store(counted, (p, c, 0), mass)
            size += bit_count(gain != 0)
        changed[c] |= size > 0
        busiest, most = (c, size) if balanced and size > most else (busiest, most)
    change = moments[-2]
    for c in range(len(changed)):
        if not changed[c] or c == busiest:
            continue
        if len(change) > NARROW:
            _add_changed_products(change, rows.Z, rows.numbers[at], state, c)
        else:
            for a in range(0, rows.d + 1, 4):
                _add_square(change, a, a, rows.doubles[at], G, c)  # apart, to compile without its lower half
                for b in range(a + 4, rows.d + 1, 4):
                    _add_square(change, a, b, rows.doubles[at], G, c)
        for a in range(len(change)):
            for b in range(a - a % SHORT, len(change), SHORT):
                gained = load_short(change, (a, b))
                store(change, (a, b), gained * 0)
                store(moments, (c, a, b), load_short(moments, (c, a, b)) + gained)
                if busiest >= 0:
                    store(moments, (busiest, a, b), load_short(moments, (busiest, a, b)) - gained)


@subkernel(forceinline=True)
def _add_square(S: Floats, a: int, b: int, Z: Floats, G: Floats, c: int) -> None:
    """Add gain z z' for every row z of the panels `Z` to the four by four square of `S` from (a, b) on."""
    zero = load_short(Z, (0, 0, 0)) * 0
    s0 = s1 = s2 = s3 = zero, zero, zero, zero
    for p in range(len(Z)):
        for i in range(0, WIDE, SHORT):
            g = load_short(G, (p, c, i))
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


@subkernel(forceinline=True)
def _plus(sums: Any, left: Any, rights: Any) -> Any:
    s0, s1, s2, s3 = sums
    return s0 + left * rights[0], s1 + left * rights[1], s2 + left * rights[2], s3 + left * rights[3]


@subkernel
def _add_changed_products(S: Floats, Z: Floats, rows: Ints, state: State, c: int) -> None:
    """Add gain z z' to the upper triangle of `S`, for the rows z whose gain is not 0."""
    G, moved, gains, count = state.R, state.listed, state.gains, 0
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
def _add_products(S: Floats, a: int, Z: Floats, rows: Ints, gains: Floats, ahead: Ints) -> None:
    """Add gain z z' for each of the `rows` z of `Z` to rows a to a + 7 of the upper triangle of `S`.

    Meanwhile the rows `ahead` are fetched, which in a large table come from main memory.
    """
    odd = (len(S) - a) % LONG
    for top in range(a, a + SHORT, TALL):
        if odd:
            _add_tile(load_short, S, top, a, Z, rows, gains, ahead)
        for b in range(a + odd, len(S), LONG):
            _add_tile(load_long, S, top, b, Z, rows, gains, ahead)


@subkernel(forceinline=True)
def _add_tile(read: Any, S: Floats, a: int, b: int, Z: Floats, rows: Ints, g: Floats, ahead: Ints) -> None:
    low = a + TALL - 4  # where the tile has only four rows, the compiler drops the `lower` ones
    upper = read(S, (a, b)), read(S, (a + 1, b)), read(S, (a + 2, b)), read(S, (a + 3, b))
    lower = read(S, (low, b)), read(S, (low + 1, b)), read(S, (low + 2, b)), read(S, (low + 3, b))
    for m in range(len(rows)):
        prefetch(Z, (ahead[m], a))
        right = g[m] * read(Z, (rows[m], b))
        upper, lower = _plus(upper, right, Z[rows[m], a:]), _plus(lower, right, Z[rows[m], low:])
    for i in range(4):
        store(S, (a + i, b), upper[i])
        if TALL > 4:
            store(S, (low + i, b), lower[i])


@subkernel
def factorise(state: State, d: int, total: float, factors: Floats, peaks: Floats) -> None:
    """L D L' of each changed component's mean moments plus ridge, as V = D L', by strips of eight rows."""
    _, _, _, moments, changed, rows, gains = state
    V, D = moments[-1], moments.shape[1]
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
