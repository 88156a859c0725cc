"""The steps of Algorithm 4.1, drawn from its exact distribution without looking at every row.

Rows are sorted by difficulty, so those that keep the mean difficulty in range lie side by side. A step
proposes one of them uniformly and accepts it with probability weight / bound. Only when a long run of
proposals fails are all the weights computed, which is also what proves a dead end.
"""

from typing import NamedTuple

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.numerics.jit import kernel
from oddsmith.sampling.benchmark import VARIANCE_FLOOR
from oddsmith.sampling.pool import SortedRows

PHI_FLOOR = 1e-12
# `moments` has a row for each class: its count, summed difficulty, summed squared deviation, and mean.
COUNT, PHI, SCATTER, MEAN = range(4)


class Rule(NamedTuple):
    """What every step keeps true, and what it favours."""

    low: float  # the mean difficulty stays in [low, high)
    high: float
    sign: int  # of nu, or 0 to leave it free
    median: float  # steps favour a mean difficulty far from this; 0 for no such favour
    way: int = 1  # -1 to take rows away, with no favour of either kind


def grow(pool: SortedRows, rule: Rule, start: Ints, room: Ints, steps: int, rng: np.random.Generator) -> Ints:
    """Add `steps` places to those in `start`, at most room[c] of class c, or stop when none fits."""
    moved = np.zeros(len(pool.rows), dtype=np.bool_)
    moved[start] = True
    _walk(pool, rule, _moments(pool, start), moved, room.copy(), steps, rng)
    return np.flatnonzero(moved)


def shrink(pool: SortedRows, rule: Rule, places: Ints, surplus: Ints, rng: np.random.Generator) -> Ints:
    """Take surplus[c] of class c from the sorted places, or stop when none can go."""
    edges = np.searchsorted(places, pool.edges)
    # To take a row away is to add its negated difficulty, and those sort in reverse.
    places = np.concatenate([part[::-1] for part in np.split(places, edges[1:2])])
    members = pool._replace(rows=pool.rows[places], phi=-pool.phi[places], edges=edges)
    moved = np.zeros(len(places), dtype=np.bool_)
    rule, steps = rule._replace(way=-1), int(surplus.sum())
    _walk(members, rule, _moments(pool, places), moved, surplus.copy(), steps, rng)
    return places[~moved]


def _moments(pool: SortedRows, places: Ints) -> Floats:
    moments = []
    for members in (places[places < pool.edges[1]], places[places >= pool.edges[1]]):
        X = pool.X[pool.rows[members]]
        moments.append([len(X), pool.phi[members].sum(), len(X) * X.var(axis=0).sum(), *X.mean(axis=0)])
    return np.array(moments)


def _walk(
    pool: SortedRows,
    rule: Rule,
    moments: Floats,
    moved: Mask,
    room: Ints,
    steps: int,
    rng: np.random.Generator,
) -> None:
    patience = 256 + len(pool.rows) // 8  # proposals that cost a little less than one scan
    spans = np.empty((2, 2), dtype=np.int64)
    while steps:
        taken = _propose(pool, rule, moments, moved, room, int(steps), spans, rng.random((patience, 2)))
        if not taken:
            place = _scan(pool, rule, moments, moved, spans, rng.random(len(pool.rows)))
            if place < 0:
                return
            _move(pool, rule, moments, moved, room, place)
        steps -= max(taken, 1)


@kernel
def _propose(
    pool: SortedRows,
    rule: Rule,
    moments: Floats,
    moved: Mask,
    room: Ints,
    steps: int,
    spans: Ints,
    uniforms: Floats,
) -> int:
    """Spend two uniforms on each proposal, and return the number of steps taken.

    `spans` is left holding each class's first and last place that the difficulty range allows.
    """
    taken, stale = 0, True
    bound_n = bound_a = mass_n = mass_a = 0.0
    for i in range(len(uniforms)):
        if stale:
            for c in range(2):
                bound_n, bound_a = bound_a, _bound(pool, rule, moments, room, spans, c)
            mass_n = bound_n * (spans[0, 1] - spans[0, 0] + 1)
            mass_a = bound_a * (spans[1, 1] - spans[1, 0] + 1)
            stale = False
            if taken == steps or mass_n + mass_a == 0:
                break
        spot = uniforms[i, 0] * (mass_n + mass_a)
        c, spot, bound = (0, spot, bound_n) if spot < mass_n else (1, spot - mass_n, bound_a)
        place = min(spans[c, 0] + int(spot / bound), spans[c, 1])
        if moved[place]:
            continue
        t = _square_gap(pool.X, pool.rows[place], moments, c) if rule.sign else 0.0
        if uniforms[i, 1] * bound < _weight(rule, moments, c, pool.phi[place], t):
            _move(pool, rule, moments, moved, room, place)
            taken, stale = taken + 1, True
    return taken


@kernel
def _scan(pool: SortedRows, rule: Rule, moments: Floats, moved: Mask, spans: Ints, uniforms: Floats) -> int:
    """Draw a place by weighing every candidate, or return -1 if none is feasible."""
    chosen, total = -1, 0.0
    for c in range(2):
        for place in range(spans[c, 0], spans[c, 1] + 1):
            if not moved[place]:
                t = _square_gap(pool.X, pool.rows[place], moments, c)
                weight = _weight(rule, moments, c, pool.phi[place], t)
                total += weight
                if uniforms[place] * total < weight:
                    chosen = place
    return chosen


@kernel
def _bound(pool: SortedRows, rule: Rule, moments: Floats, room: Ints, spans: Ints, c: int) -> float:
    """Set class c's span, and return a weight that no row in it exceeds."""
    n, summed = moments[0, COUNT] + moments[1, COUNT] + rule.way, moments[0, PHI] + moments[1, PHI]
    for end in range(2):  # bisect for the first place that lifts the mean to `low`, then to `high`
        left, right = pool.edges[c], pool.edges[c + 1] if room[c] else pool.edges[c]
        middle = right - 1 if end else left  # try the edge first: a limit that does not bind ends there
        while left < right:
            if (summed + pool.phi[middle]) / n < (rule.high if end else rule.low):
                left = middle + 1
            else:
                right = middle
            middle = (left + right) // 2
        spans[c, end] = left - end
    if spans[c, 0] > spans[c, 1]:
        return 0.0
    # A weight is greatest at an extreme of phi and an extreme of the distance from the class's mean.
    farthest = (pool.reach[c] + np.sqrt(_square_gap(pool.centres, c, moments, c))) ** 2 if rule.sign else 0.0
    bound = 0.0
    for corner in range(4):
        phi, t = pool.phi[spans[c, corner % 2]], farthest * (corner // 2)
        bound = max(bound, _weight(rule, moments, c, phi, t))
    return bound


@kernel
def _weight(rule: Rule, moments: Floats, c: int, phi: float, t: float) -> float:
    """exp of Eq. 4.2's utility, or 0 if nu would take the wrong sign. t is from `_square_gap`."""
    weight = 1.0
    if rule.sign:
        k = moments[c, COUNT]
        scatter = moments[c, SCATTER] + rule.way * t * k / (k + rule.way)
        V_own = max(scatter / (k + rule.way - 1), VARIANCE_FLOOR)
        V_other = max(moments[1 - c, SCATTER] / (moments[1 - c, COUNT] - 1), VARIANCE_FLOOR)
        weight = V_own / V_other if (rule.sign > 0) == (c == 0) else V_other / V_own
        if weight <= 1:
            return 0.0
    if rule.way < 0:
        return 1.0
    if rule.median > 0:
        mean = (moments[0, PHI] + moments[1, PHI] + phi) / (moments[0, COUNT] + moments[1, COUNT] + 1)
        ratio = min(max(mean, PHI_FLOOR), 1 - PHI_FLOOR) / rule.median
        weight *= max(ratio, 1 / ratio)
    return weight


@kernel
def _square_gap(X: Floats, row: int, moments: Floats, c: int) -> float:
    """The squared distance of a row from the mean of the benchmark's class c."""
    t = 0.0
    for j in range(X.shape[1]):
        t += (X[row, j] - moments[c, MEAN + j]) ** 2
    return t


@kernel
def _move(pool: SortedRows, rule: Rule, moments: Floats, moved: Mask, room: Ints, place: int) -> None:
    """Welford's update, in either direction."""
    c, row = int(place >= pool.edges[1]), pool.rows[place]
    share = rule.way / (moments[c, COUNT] + rule.way)
    if rule.sign:
        moments[c, SCATTER] += share * moments[c, COUNT] * _square_gap(pool.X, row, moments, c)
        for j in range(pool.X.shape[1]):
            moments[c, MEAN + j] += share * (pool.X[row, j] - moments[c, MEAN + j])
    moments[c, COUNT] += rule.way
    moments[c, PHI] += pool.phi[place]
    moved[place] = True
    room[c] -= 1
