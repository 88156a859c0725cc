"""The isolation forest."""

from typing import NamedTuple

import numpy as np

from oddsmith.detectors.base import Detector, parameters
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.geometry import Geometry
from oddsmith.numerics.jit import kernel, subkernel
from oddsmith.numerics.threads import blocks, in_threads

TREES_AT_ONCE = 25  # fixed, because trees that grow together shuffle one deck
ROWS_AT_ONCE = 1024  # they stay in cache from tree to tree


class Forest(NamedTuple):
    """A row for each tree and a column for each node, the root first.

    A row of data goes on to `child`, or to `child + 1` if its `feature` exceeds `threshold`.
    A leaf is its own child, with an infinite threshold, and `path` is its path length.
    """

    feature: Ints
    threshold: Floats
    child: Ints
    path: Floats


@parameters
class IsolatingTrees(Detector):
    """What the two forests share."""

    trees: int = 100
    subsample: int = 2048
    random_state: int | None = 0

    def _sample_size_and_paths(self, rows: int) -> tuple[int, Floats]:
        self._require_count("trees")
        self._require_count("subsample", 2)
        psi = int(min(self.subsample, rows))
        c = average_paths(psi)
        self.typical_path_ = c[psi]
        return psi, c


class IForest(IsolatingTrees):
    """How few random splits isolate a row (Liu, Ting and Zhou, 2008; thesis 5.4.2 and E.10).

    Scores lie in (0, 1]. Splits are parallel to the axes, so the scales of the columns do not matter, but a
    broken correlation is hard to see.

    Parameters
    ----------
    trees
        The number of trees to average. Each is grown until all its rows are isolated.
    subsample
        The number of rows that each tree is grown on.
    random_state
        The seed of the samples and the splits.

    Examples
    --------
    >>> X = np.vstack([np.random.default_rng(0).normal(size=(99, 2)), [[8, 8]]])
    >>> int(oddsmith.detector("iforest").fit(X).decision_scores_.argmax())
    99
    """

    def _fit(self, geometry: Geometry) -> Floats:
        X = geometry.X
        psi, c = self._sample_size_and_paths(len(X))
        seeds = np.random.default_rng(self.random_state).integers(2**64, size=self.trees, dtype=np.uint64)
        shape = self.trees, 2 * psi - 1
        self.forest_ = forest = Forest._make(np.zeros(shape, t) for t in (np.uint32, float, np.uint32, float))
        self.samples_ = np.empty((self.trees, psi), np.uint32)

        def grow(trees: slice) -> Floats:
            return _grow(X, c, seeds[trees], self.samples_[trees], Forest._make(a[trees] for a in forest))

        # Growing a tree already finds the paths of the rows that it is grown on.
        paths = sum(in_threads(grow, blocks(self.trees, TREES_AT_ONCE)), np.zeros(len(X)))
        return self._finish(X, paths, self.samples_)

    def _score(self, X: Floats) -> Floats:
        return self._finish(X, np.zeros(len(X)), np.empty((len(self.samples_), 0), np.uint32))

    def _finish(self, X: Floats, paths: Floats, known: Ints) -> Floats:
        """Scores, given the summed `paths` of the rows that are `known` to each tree."""
        parts = blocks(len(X), ROWS_AT_ONCE)
        in_threads(lambda rows: _walk(X[rows], rows.start, known, self.forest_, paths[rows]), parts)
        return np.exp2(-paths / (len(known) * self.typical_path_))


def average_paths(largest: int) -> Floats:
    """c(t) for t up to `largest`: the mean depth that t rows would add if they could be split."""
    t = np.arange(3, largest + 1)
    c = np.concatenate([[0, 0, 1], 2 * (np.log(t - 1) + np.euler_gamma) - 2 * (t - 1) / t])
    # Sums of multiples of 2**-30 are exact in any order, so identical rows tie exactly.
    return np.round(c * 2**30) / 2**30


@subkernel
def _draw(state: np.uint64) -> tuple[np.uint64, float]:
    """SplitMix64: the next state, and a uniform number in [0, 1)."""
    state += np.uint64(0x9E3779B97F4A7C15)
    z = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@subkernel
def _deal(state: np.uint64, deck: Ints, dealt: int) -> tuple[np.uint64, np.uint32]:
    """One step of a shuffle: the next state, and a card that is not among the first `dealt`."""
    state, u = _draw(state)
    pick = np.uint64(dealt + int(u * (len(deck) - dealt)))
    deck[dealt], deck[pick] = deck[pick], deck[dealt]
    return state, deck[dealt]


@kernel
def _grow(X: Floats, c: Floats, seeds: Ints, samples: Ints, forest: Forest) -> Floats:
    """Grow a tree from each seed, and sum each row's path over the trees whose sample holds it.

    Indices are unsigned, which spares numba's test for a negative one.
    """
    feature, threshold, child, path = forest
    n, d = X.shape
    psi = samples.shape[1]
    total, x = np.empty(n), np.empty(psi)
    deck, features = np.empty(n, np.uint32), np.empty(d, np.uint32)
    span = np.empty((2 * psi, 2), np.uint32)  # a node holds rows[start:stop]
    for i in range(n):
        deck[i], total[i] = i, 0
    for i in range(d):
        features[i] = i
    for t in range(len(seeds)):
        state, rows = seeds[t], samples[t]
        for i in range(psi):
            state, rows[i] = _deal(state, deck, i)
        span[0, 0], span[0, 1] = 0, psi
        nodes = 1
        for node in range(2 * psi):
            if node == nodes:
                break
            start, stop = span[node, 0], span[node, 1]
            j, low, high = np.uint32(0), 0.0, 0.0
            # Two rows need no split: it would add 1 to every path, and so does c(2).
            for tried in range(d if stop - start > 2 else 0):
                state, j = _deal(state, features, tried)
                low, high = np.inf, -np.inf
                for i in range(start, stop):
                    x[i] = value = X[rows[i], j]
                    low, high = min(low, value), max(high, value)
                if low < high:
                    break
            if low == high:
                threshold[t, node], child[t, node] = np.inf, node
                path[t, node] += c[stop - start]
                for i in range(start, stop):
                    total[rows[i]] += path[t, node]
                continue
            state, u = _draw(state)
            theta = low + u * (high - low)
            theta = theta if theta < high else low  # rounding must not leave a side empty
            middle = np.uint64(start)
            for i in range(start, stop):  # a partition with no branch to mispredict
                rows[i], rows[middle] = rows[middle], rows[i]
                middle += np.uint64(x[i] <= theta)
            feature[t, node], threshold[t, node], child[t, node] = j, theta, nodes
            span[nodes, 0], span[nodes, 1] = start, middle
            span[nodes + 1, 0], span[nodes + 1, 1] = middle, stop
            path[t, nodes] = path[t, nodes + 1] = path[t, node] + 1
            nodes += 2
    return total


@kernel
def _walk(X: Floats, first: int, known: Ints, forest: Forest, total: Floats) -> None:
    """Add to `total` each row's path in the trees that do not know it. `X` starts at row number `first`."""
    feature, threshold, child, path = forest
    n = len(X)
    rows, nodes, wanted = np.empty(n + 1, np.uint32), np.empty(n + 1, np.uint32), np.empty(n + 1, np.uint8)
    for t in range(len(child)):
        for i in range(n):
            wanted[i], nodes[i] = 1, 0
        for i in range(known.shape[1]):
            wanted[min(np.uint64(known[t, i] - first), np.uint64(n))] = 0
        count = np.uint64(0)
        for i in range(n):
            rows[count] = i
            count += wanted[i]
        # All rows descend together, so that their reads overlap; those at a leaf then drop out.
        while count:
            for _ in range(4):
                for i in range(count):
                    node = nodes[i]
                    nodes[i] = child[t, node] + (X[rows[i], feature[t, node]] > threshold[t, node])
            walking, count = count, np.uint64(0)
            for i in range(walking):
                row, node = rows[i], nodes[i]
                arrived = child[t, node] == node
                total[row] += path[t, node] * arrived
                rows[count], nodes[count] = row, node
                count += np.uint64(not arrived)
