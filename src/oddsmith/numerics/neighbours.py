"""Exact nearest neighbours, from a k-d tree whose leaves are measured a vector at a time.

Where the tree prunes nothing, as on a wide table, the search becomes a matrix product at full speed.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.jit import in_place_kernel, kernel
from oddsmith.numerics.reference import ReferenceSet
from oddsmith.numerics.simd import WIDE, aligned
from oddsmith.numerics.threads import blocks, in_threads
from oddsmith.numerics.tree_walk import walk_tree, workspace

QUERIES_AT_ONCE = 1024


class Neighbours(NamedTuple):
    """A row for each query: its nearest points, nearest first, and the lower index first in a tie."""

    point: Ints
    distance: Floats

    def part(self, rows: slice) -> Neighbours:
        return Neighbours(self.point[rows], self.distance[rows])

    def kth_distance(self, counts: Ints, k: int) -> Floats:
        """The distance to each query's k-th row, where a point stands for `counts` identical rows."""
        return _first_rows(self.point, self.distance, counts, k, False)

    def total_distance(self, counts: Ints, k: int) -> Floats:
        """The sum of the distances to each query's first k rows."""
        return _first_rows(self.point, self.distance, counts, k, True)


class Search:
    """Finds the `k` points nearest to each query, or all of them if there are fewer.

    Node 1 is the root, node i has the children 2i and 2i + 1, and each leaf is one panel of points.
    """

    def __init__(self, reference: ReferenceSet) -> None:
        self._reference, framed = reference, reference.framed_points
        order, self._levels = _split(framed)
        self._members = order.take(np.arange(-(-len(order) // WIDE) * WIDE), mode="clip")
        self._panels = aligned((len(self._members) // WIDE, framed.shape[1], WIDE), np.float32)
        self._low = np.full((2 << len(self._levels), framed.shape[1]), np.inf, np.float32)
        self._high = -self._low  # an empty node is infinitely far from everything
        _fill_tree(framed, self._members, self._panels, self._low, self._high)
        self._panels[-1, -1, (len(order) - 1) % WIDE + 1 :] = np.nan  # so the padding is never near enough

    def __reduce__(self) -> tuple[type, tuple[ReferenceSet]]:
        return Search, (self._reference,)  # the panels' width depends on the processor

    def among_points(self, k: int) -> Neighbours:
        """The points' own neighbours, each point's first being itself."""
        points = self._reference.points
        order, leaves = self._members[: len(points)], np.arange(len(points)) // WIDE
        return self._find(points, self._reference.framed_points, order, leaves, k, own=True)

    def nearest(self, queries: Floats, k: int) -> Neighbours:
        framed = self._reference.framed(queries)
        return self._find(queries, framed, *self._by_leaf(framed), k)

    def map(self, reduce: Callable[[Floats, Neighbours], Floats], queries: Floats, k: int) -> Floats:
        """`reduce(some queries, their neighbours)` over all the queries, holding few lists at a time."""
        framed = self._reference.framed(queries)
        order, leaves = self._by_leaf(framed)

        def answer(part: slice) -> Floats:
            rows = order[part]
            chosen, places = queries[rows], np.arange(len(rows), dtype=np.uint32)
            return reduce(chosen, self._find(chosen, framed[rows], places, leaves[part], k))

        in_order = np.concatenate(in_threads(answer, blocks(len(order), QUERIES_AT_ONCE)))
        answers = np.empty_like(in_order)
        answers[order] = in_order
        return answers

    def _by_leaf(self, framed: Floats) -> tuple[Ints, Ints]:
        """The queries in order of the leaf that each falls in, and those leaves."""
        rows, leaves = np.arange(len(framed)), np.zeros(len(framed), np.int64)
        for column, cut in self._levels:
            leaves = 2 * leaves + (framed[rows, column[leaves]] >= cut[leaves])
        order = np.argsort(leaves)
        return order.astype(np.uint32), leaves[order]

    def _find(
        self, queries: Floats, framed: Floats, order: Ints, leaves: Ints, k: int, own: bool = False
    ) -> Neighbours:
        reference, shape = self._reference, (len(queries), min(k, len(self._reference)))
        found = Neighbours(np.empty(shape, np.int32), np.full(shape, np.inf))
        tree = reference.points, self._panels, self._members, self._low, self._high
        # With few columns the boxes prune enough, and with many leaves this would take too much memory.
        paired = len(self._panels) if own and queries.shape[1] >= 16 else 0
        least = np.full((paired if paired**2 * WIDE <= 2**25 else 0, paired, WIDE), np.nan, np.float32)

        def walk(part: slice) -> None:
            asked = queries, framed, order[part], leaves[part]
            work = workspace(queries.shape[1], shape[1], own)
            walk_tree(asked, tree, reference.unit, reference.error, least, work, found)

        in_threads(walk, blocks(len(order), QUERIES_AT_ONCE))
        return found


def _split(framed: Floats) -> tuple[Ints, list[tuple[Ints, Floats]]]:
    """The rows in the leaves' order, and for each level, the widest column of each node and its cut."""
    n = len(framed)
    order, levels = np.arange(n), []
    for height in range(((n - 1) // WIDE).bit_length(), 0, -1):
        size = WIDE << height
        firsts = np.arange(0, n, size)[:, None]
        sampled = firsts + np.arange(16) * np.minimum(size, n - firsts) // 16
        sample = framed.take(order[sampled], axis=0)[:, :, :-1]
        steps = sample[:, 1:] - sample[:, :-1]
        column = np.einsum("nsf,nsf->nf", steps, steps).argmax(axis=1)
        keys = np.full((len(firsts), size), np.inf, np.float32)  # the last node may not be full
        keys.ravel()[:n] = framed.take(order * framed.shape[1] + column.repeat(size)[:n])
        places = np.argpartition(keys, size // 2, axis=1) + firsts
        levels.append((column, keys.ravel()[places[:, size // 2]]))
        order = order[places[places < n]]
    return order.astype(np.uint32), levels


@in_place_kernel(fastmath={"nnan", "nsz"})
def _fill_tree(framed: Floats, members: Ints, panels: Floats, low: Floats, high: Floats) -> None:
    """Lay each leaf out as a panel, and find the lowest and the highest corner of each node."""
    width, d = len(low) // 2, framed.shape[1]
    for leaf in range(len(panels)):
        lowest, highest = low[width + leaf], high[width + leaf]
        for i in range(WIDE):
            x = framed[members[leaf * WIDE + i]]
            for f in range(d):
                lowest[f], highest[f] = min(lowest[f], x[f]), max(highest[f], x[f])
        for f in range(d):
            for i in range(WIDE):
                panels[leaf, f, i] = framed[members[leaf * WIDE + i], f]
    for node in range(2 * width - 1, 1, -1):
        for f in range(d):
            low[node // 2, f] = min(low[node // 2, f], low[node, f])
            high[node // 2, f] = max(high[node // 2, f], high[node, f])


@kernel
def _first_rows(point: Ints, distance: Floats, counts: Ints, k: int, summed: bool) -> Floats:
    answers = np.empty(len(point))
    for i in range(len(point)):
        j, wanted, total = 0, k, 0.0
        while counts[point[i, j]] < wanted:
            total += counts[point[i, j]] * distance[i, j]
            j, wanted = j + 1, wanted - counts[point[i, j]]
        answers[i] = total + wanted * distance[i, j] if summed else distance[i, j]
    return answers
