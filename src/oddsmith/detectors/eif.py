"""The extended isolation forest."""

from functools import partial
from typing import NamedTuple

import numpy as np

from oddsmith.detectors.base import parameters
from oddsmith.detectors.iforest import IsolatingTrees
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.distances import rough_median
from oddsmith.numerics.geometry import Geometry
from oddsmith.numerics.jit import kernel, subkernel
from oddsmith.numerics.threads import blocks, in_threads

STARTS = 2**14  # a split's random numbers are a run of a shared sequence, from one of this many starts


class SlantedForest(NamedTuple):
    """A row for each tree and a column for each node. The root is node 1, and i has children 2i, 2i + 1.

    A row x goes to the second child if x . gaussians[start : start + d] exceeds `threshold`. Below a leaf the
    thresholds are infinite, so that every row reaches the last level, where `path` holds its path length.
    """

    start: Ints
    threshold: Floats
    path: Floats


@parameters
class EIF(IsolatingTrees):
    """How few random slanted cuts isolate a row (Hariri, Carrasco Kind and Brunner, 2019).

    Each cut has a random direction in all the columns, and passes through a random point of the box around
    the rows that it splits. Unlike `iforest`, it favours no axis but depends on the columns' scales. Scores
    lie in (0, 1].

    Parameters
    ----------
    trees
        The number of trees to average.
    subsample
        The number of rows that each tree is grown on. Trees stop at a depth of log2 of this.
    random_state
        The seed of the samples and the cuts.

    Examples
    --------
    >>> X = np.vstack([np.random.default_rng(0).normal(size=(99, 2)), [[8, 8]]])
    >>> int(oddsmith.detector("eif").fit(X).decision_scores_.argmax())
    99
    """

    subsample: int = 256

    def _fit(self, geometry: Geometry) -> Floats:
        n, d = geometry.X.shape
        psi, c = self._sample_size_and_paths(n)
        shape = self.trees, 2 ** (psi - 1).bit_length()
        rng = np.random.default_rng(self.random_state)
        samples = [rng.choice(n, psi, replace=False) for _ in range(self.trees)]
        # Drawing and keeping d numbers for every node would take gigabytes on a wide table.
        self.gaussians_, uniforms = rng.standard_normal(STARTS + d), rng.random(STARTS + d)
        starts = rng.integers(STARTS, size=shape, dtype=np.uint32)
        self.forest_ = SlantedForest(starts, np.full(shape, np.inf), np.zeros(shape))
        self.origin_ = rough_median(geometry.X)  # measured from here, values near 1e8 keep their digits
        X = geometry.X - self.origin_
        grow = partial(_grow, X, self.gaussians_, uniforms, c, self.forest_)
        in_threads(lambda tree: grow(tree, samples[tree]), range(self.trees))
        return self._score(geometry.X)

    def _score(self, X: Floats) -> Floats:
        def walk(rows: slice) -> Floats:
            return _mean_paths(X[rows] - self.origin_, self.gaussians_, *self.forest_)

        paths = in_threads(walk, blocks(len(X), max(16, min(2**15 // X.shape[1], 256))))
        return np.exp2(-np.concatenate(paths) / self.typical_path_)


@subkernel(fastmath={"contract", "reassoc"})
def _projection(X: Floats, row: int, gaussians: Floats, start: int) -> float:
    total = 0.0
    for f in range(np.uint64(X.shape[1])):  # unsigned indices spare numba's test for a negative one
        total += X[row, f] * gaussians[start + f]
    return total


@kernel(fastmath={"nnan", "nsz"})
def _grow(
    X: Floats, gaussians: Floats, uniforms: Floats, c: Floats, forest: SlantedForest, tree: int, rows: Ints
) -> None:
    """Grow one tree on `rows`, filling in its `threshold` and `path`."""
    start, threshold, path = forest.start[tree], forest.threshold[tree], forest.path[tree]
    d, leaves = X.shape[1], len(path)
    span = np.empty((2 * leaves, 3), np.int64)  # a node holds rows[first:stop], which have met `depth` cuts
    span[1, 0], span[1, 1], span[1, 2] = 0, len(rows), 0
    low, high, through = np.empty(d), np.empty(d), np.empty((1, d))
    for node in range(1, leaves):
        first, stop, depth = span[node, 0], span[node, 1], span[node, 2]
        middle = stop
        if stop - first > 1:
            for f in range(d):
                low[f], high[f] = np.inf, -np.inf
            for i in range(first, stop):
                x = X[rows[i]]
                for f in range(d):
                    low[f], high[f] = min(low[f], x[f]), max(high[f], x[f])
            shares = uniforms[start[node] :]
            for f in range(d):
                through[0, f] = low[f] + shares[f] * (high[f] - low[f])
            threshold[node] = _projection(through, np.uint64(0), gaussians, start[node])
            middle, depth = first, depth + 1
            for i in range(first, stop):  # a partition with no branch to mispredict
                below = _projection(X, np.uint64(rows[i]), gaussians, start[node]) <= threshold[node]
                rows[i], rows[middle] = rows[middle], rows[i]
                middle += below
        span[2 * node, 0], span[2 * node, 1], span[2 * node, 2] = first, middle, depth
        span[2 * node + 1, 0], span[2 * node + 1, 1], span[2 * node + 1, 2] = middle, stop, depth
    for leaf in range(leaves):
        held = span[leaves + leaf]
        path[leaf] = held[2] + c[held[1] - held[0]]


@kernel
def _mean_paths(X: Floats, gaussians: Floats, start: Ints, threshold: Floats, path: Floats) -> Floats:
    trees, leaves = path.shape
    means, nodes = np.zeros(len(X)), np.empty(len(X), np.uint32)
    for t in range(trees):
        for i in range(len(X)):
            nodes[i] = 1
        while nodes[0] < leaves:  # all rows descend together, so that their sums overlap
            for i in range(len(X)):
                node = nodes[i]
                above = _projection(X, np.uint64(i), gaussians, start[t, node]) > threshold[t, node]
                nodes[i] = 2 * node + above
        for i in range(len(X)):
            means[i] += path[t, nodes[i] - leaves] / trees
    return means
