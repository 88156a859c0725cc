"""Scores from a row's city-block distances to the reference rows, in one space."""

from typing import NamedTuple

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.numerics.jit import kernel
from oddsmith.numerics.simd import WIDE, aligned, as_panels, load, lowest_bit, repeated, store

NEIGHBOURS = 20
GROUP_SIZES = (6, 24, 96)
CORE_GROUP_SIZE = 32
MOST_GROUPED = 2048  # points; more groups would hardly change their mean
FAR = np.float32(1e30)
FAR_BITS = int(FAR.view(np.int32))


class Surroundings(NamedTuple):
    """For each row, its nearest reference rows in order, and its distances to them and to random groups.

    The distance to a group is that to its nearest member. `to_groups` has the mean of it for each of
    GROUP_SIZES, then the same for groups of core rows, and last the distance to the nearest core row.
    """

    near: Ints
    distance: Floats
    to_groups: Floats


class Space:
    """The reference rows as `points`, in random order. `core` marks those that look normal."""

    def __init__(self, points: Floats, core: Mask, oddness: Floats) -> None:
        self.points, self._summed = np.ascontiguousarray(points, np.float32), _with_sums(points)
        self.barred = np.where(core, 0, FAR_BITS).astype(np.int32)
        self.own_surroundings = self.search(points, np.arange(len(points)))
        near, distance, to_groups = self.own_surroundings
        self.floor = 0.01 * float(np.median(to_groups[:, 0])) + 1e-3  # keeps the log of a tie finite
        self.spacing = np.log(distance[:, :2].mean(axis=1) + self.floor)
        self.radius = np.log(distance.mean(axis=1) + self.floor)
        self.reach = np.log(to_groups[:, 1] + self.floor)
        for _ in range(8):  # a small cluster comes to share one value
            oddness = oddness[near[:, :10]].mean(axis=1)
        self.oddness = oddness

    def search(self, points: Floats, own: Ints) -> Surroundings:
        k = min(NEIGHBOURS, len(self.points) - 1)
        panels = as_panels(self._summed)  # not kept, as a stored detector must suit any processor's vectors
        lengths = aligned((4, len(panels) * WIDE), np.float32)
        return Surroundings(*_search(_with_sums(points), own, panels, self.barred, lengths, k))

    def scores(self, points: Floats, surroundings: Surroundings) -> dict[str, Floats]:
        near, distance, to_groups = surroundings
        groups = [f"group of {size}" for size in GROUP_SIZES] + ["core group", "nearest core"]
        lengths = {
            "nearest": distance[:, 0],
            "5 nearest": distance[:, :5].mean(axis=1),
            "20 nearest": distance.mean(axis=1),
            "off centre": np.abs(points - neighbour_means(self.points, near)).sum(axis=1),
            **dict(zip(groups, to_groups.T, strict=True)),
        }
        scores = {name: np.log(length + self.floor) for name, length in lengths.items()}
        scores["relative nearest"] = scores["nearest"] - self.spacing[near[:, 0]]
        scores["relative spacing"] = scores["5 nearest"] - self.spacing[near[:, :5]].mean(axis=1)
        scores["relative radius"] = scores["20 nearest"] - self.radius[near].mean(axis=1)
        scores["relative reach"] = scores["group of 24"] - self.reach[near].mean(axis=1)
        scores["odd neighbours"] = self.oddness[near].mean(axis=1)
        return scores


def _with_sums(points: Floats) -> Floats:
    summed = np.zeros((len(points), points.shape[1] + 1), np.float32)
    summed[:, :-1] = points
    summed[:, -1] = summed.cumsum(axis=1)[:, -1]
    return summed


@kernel
def neighbour_means(values: Floats, near: Ints) -> Floats:
    """For each row, the mean of `values` over its ten nearest reference rows."""
    k = min(near.shape[1], 10)
    means = np.empty((len(near), values.shape[1]), np.float32)
    for i in range(len(near)):
        mean = means[i]
        for j in range(len(mean)):
            mean[j] = 0
        for c in range(k):
            row = values[near[i, c]]
            for j in range(len(mean)):
                mean[j] += row[j] * np.float32(1 / k)
    return means


@kernel
def _search(
    queries: Floats, own: Ints, panels: Floats, barred: Ints, lengths: Floats, k: int
) -> tuple[Ints, Floats, Floats]:
    """The fields of Surroundings. Query i is not compared with the point `own[i]`.

    `lengths` is room for four queries' distances. They are compared as int32 `bits`, which order as they do
    and vectorise.
    """
    n, m = len(queries), len(barred)
    near, distance = np.empty((n, k), np.int32), np.empty((n, k), np.float32)
    to_groups, minima = np.empty((n, 5), np.float32), np.empty(m, np.int32)
    grouped = min(m, MOST_GROUPED)
    for i in range(n):
        if i % 4 == 0:
            _measure_four(queries[i : i + 4], panels, lengths)
        row = lengths[i % 4]
        bits = row[:m].view(np.int32)
        for p in range(m, len(row)):
            row[p] = FAR
        if own[i] >= 0:
            row[own[i]] = FAR
        _select(row, _bound(bits, minima, k), near[i], distance[i])
        for g in range(3):
            to_groups[i, g] = _mean_to_groups(bits[:grouped], minima, max(grouped // GROUP_SIZES[g], 1))
        least = np.int32(FAR_BITS)
        for p in range(m):
            bits[p] = max(bits[p], barred[p])
            least = min(least, bits[p])
        to_groups[i, 3] = _mean_to_groups(bits[:grouped], minima, max(grouped // CORE_GROUP_SIZE, 1))
        to_groups[i, 4] = np.int32(least).view(np.float32) if least < FAR_BITS else 0
    return near, distance, to_groups


@kernel(no_cpython_wrapper=True)
def _measure_four(queries: Floats, panels: Floats, lengths: Floats) -> None:
    """|x - q| is 2 max(x, q) - x - q, which halves the work, since each row ends with its own sum.

    Sums in column order, with no products, give the same bits and so the same ties on every processor.
    """
    last, d = len(queries) - 1, queries.shape[1] - 1
    q0, q1, q2, q3 = queries[0], queries[min(1, last)], queries[min(2, last)], queries[last]
    for panel in range(len(panels)):
        s0 = s1 = s2 = s3 = repeated(np.float32(0))
        for j in range(d):
            x = load(panels, (panel, j, 0))
            s0, s1, s2, s3 = s0 + max(x, q0[j]), s1 + max(x, q1[j]), s2 + max(x, q2[j]), s3 + max(x, q3[j])
        sums = load(panels, (panel, d, 0))
        for i, (s, q) in enumerate(((s0, q0[d]), (s1, q1[d]), (s2, q2[d]), (s3, q3[d]))):
            store(lengths, (i, panel * WIDE), max((s + s) - (sums + q), 0))


@kernel(no_cpython_wrapper=True)
def _group_minima(bits: Ints, minima: Ints, groups: int) -> None:
    """Point p is in group p % groups."""
    for g in range(groups):
        minima[g] = bits[g]
    for start in range(groups, len(bits), groups):
        fold = bits[start : start + groups]
        for g in range(len(fold)):
            minima[g] = min(minima[g], fold[g])


@kernel(no_cpython_wrapper=True)
def _mean_to_groups(bits: Ints, minima: Ints, groups: int) -> float:
    _group_minima(bits, minima, groups)
    lengths = minima.view(np.float32)
    total, count = 0.0, 0
    for g in range(groups):
        if lengths[g] < FAR:
            total += lengths[g]
            count += 1
    return total / max(count, 1)


@kernel(no_cpython_wrapper=True)
def _bound(bits: Ints, minima: Ints, k: int) -> np.float32:
    """A distance with at least k points within it and few more: the k-th least of 64 groups' minima."""
    groups = min(len(bits), 64)
    _group_minima(bits, minima, groups)
    bound = FAR_BITS
    for g in range(groups):
        within = np.int32(0)
        for h in range(groups):
            within = np.int32(within + np.int32(minima[h] <= minima[g]))
        bound = min(bound, minima[g] if within >= k else FAR_BITS)
    return np.int32(bound).view(np.float32)


@kernel(no_cpython_wrapper=True)
def _select(lengths: Floats, bound: np.float32, near: Ints, distance: Floats) -> None:
    """Fill `near` and `distance` with the nearest points in order, the earlier of two tied points first."""
    k, found = len(near), 0
    for start in range(0, len(lengths), WIDE):
        panel = load(lengths, (start,))
        candidates = panel <= bound if found < k else panel < distance[k - 1]
        while candidates:
            point = start + np.int64(lowest_bit(candidates))
            candidates &= candidates - np.uint64(1)
            at, found = min(found, k), found + 1
            while at > 0 and distance[at - 1] > lengths[point]:
                if at < k:
                    near[at], distance[at] = near[at - 1], distance[at - 1]
                at -= 1
            if at < k:
                near[at], distance[at] = point, lengths[point]
