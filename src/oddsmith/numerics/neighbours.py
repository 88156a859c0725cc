"""Exact nearest neighbours, from a k-d tree whose leaves are measured a vector at a time.

Where the tree prunes nothing, as on a wide table, the search becomes a matrix product at full speed.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.jit import kernel
from oddsmith.numerics.reference import ReferenceSet
from oddsmith.numerics.simd import WIDE, aligned, as_panels
from oddsmith.numerics.threads import blocks, in_threads
from oddsmith.numerics.tree_walk import walk_tree

QUERIES_AT_ONCE = 1024


class Neighbours(NamedTuple):
    """A row for each query: its nearest points, nearest first, and the lower index first in a tie."""

    point: Ints
    distance: Floats

    def part(self, rows: slice) -> Neighbours:
        return Neighbours(self.point[rows], self.distance[rows])

    def kth_distance(self, counts: Ints, k: int) -> Floats:
        """The distance to each query's k-th row, where a point stands for `counts` identical rows."""
        return _kth_distance(self.point, self.distance, counts, k)


class TreeLevel(NamedTuple):
    """For each node at one depth of the tree, the column that splits it and the value where it does."""

    column: Ints
    cut: Floats


class Search:
    """Finds the `k` points nearest to each query, or all of them if there are fewer.

    Node 1 is the root, node i has the children 2i and 2i + 1, and each leaf is one panel of points.
    """

    def __init__(self, points: Floats) -> None:
        self._reference = ReferenceSet(points)
        framed = self._reference.framed(points)
        order, self._levels = _split(framed)
        self._members = order.take(np.arange(-(-len(order) // WIDE) * WIDE), mode="clip")
        in_order = framed.take(self._members, axis=0)
        self._low, self._high = _boxes(in_order.reshape(-1, WIDE, framed.shape[1]), len(self._levels))
        in_order[len(order) :, -1] = np.nan  # no distance to the padding is ever small enough
        self._panels = as_panels(in_order)

    def __reduce__(self) -> tuple[type, tuple[Floats]]:
        return Search, (self._reference.points,)  # the panels' width depends on the processor

    def among_points(self, k: int) -> Neighbours:
        """The points' own neighbours, each point's first being itself."""
        points = self._reference.points
        order, leaves = self._members[: len(points)], np.arange(len(points)) // WIDE
        return self._find(points, self._reference.framed(points), order, leaves, k, own=True)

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
        least = np.zeros((paired if paired**2 * WIDE <= 2**25 else 0, paired, WIDE), np.float32)

        def walk(part: slice) -> None:
            scratch = aligned((framed.shape[1] + 6, WIDE), np.float32)
            asked = queries, framed, order[part], leaves[part]
            walk_tree(*asked, *tree, reference.unit, reference.error, scratch, least, *found)

        in_threads(walk, blocks(len(order), QUERIES_AT_ONCE))
        return found


def _split(framed: Floats) -> tuple[Ints, list[TreeLevel]]:
    """The rows in the leaves' order. All nodes of a level are halved at once, each on its widest column."""
    n = len(framed)
    order, levels = np.arange(n, dtype=np.uint32), []
    for height in range(((n - 1) // WIDE).bit_length(), 0, -1):
        size = WIDE << height
        firsts = np.arange(0, n, size)[:, None]
        sampled = firsts + np.arange(16) * np.minimum(size, n - firsts) // 16
        column = framed[order[sampled], :-1].var(axis=1).argmax(axis=1)
        keys = np.full((len(firsts), size), np.inf, np.float32)  # the last node may not be full
        keys.ravel()[:n] = framed[order, column.repeat(size)[:n]]
        places = np.argpartition(keys, size // 2, axis=1) + firsts
        levels.append(TreeLevel(column, keys.ravel()[places[:, size // 2]]))
        order = order[places[places < n]]
    return order, levels


def _boxes(leaves: Floats, depth: int) -> tuple[Floats, Floats]:
    """The lowest and the highest corner of each node. An empty node is infinitely far from everything."""
    width = 2**depth
    low = np.full((2 * width, leaves.shape[2]), np.inf, np.float32)
    high = -low
    low[width:][: len(leaves)], high[width:][: len(leaves)] = leaves.min(axis=1), leaves.max(axis=1)
    for first in 2 ** np.arange(depth)[::-1]:
        parents = slice(first, 2 * first)
        left, right = slice(2 * first, 4 * first, 2), slice(2 * first + 1, 4 * first, 2)
        low[parents], high[parents] = np.minimum(low[left], low[right]), np.maximum(high[left], high[right])
    return low, high


@kernel
def _kth_distance(point: Ints, distance: Floats, counts: Ints, k: int) -> Floats:
    kth = np.empty(len(point), np.float64)
    for i in range(len(point)):
        j, rows = 0, counts[point[i, 0]]
        while rows < k:
            j += 1
            rows += counts[point[i, j]]
        kth[i] = distance[i, j]
    return kth
