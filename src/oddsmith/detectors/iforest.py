"""Isolation forest."""

import numpy as np

from oddsmith.detectors.base import Detector
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.geometry import Geometry
from oddsmith.numerics.jit import kernel
from oddsmith.numerics.threads import blocks, in_threads

LANES = 16  # rows walked down a tree in step, so that their memory reads overlap


class IForest(Detector):
    """Isolation forest (Liu, Ting and Zhou, 2008; thesis 5.4.2), with trees grown to full isolation."""

    def __init__(self, trees: int = 100, subsample: int = 2048, random_state: int | None = 0) -> None:
        self.trees = trees
        self.subsample = subsample
        self.random_state = random_state

    def _fit(self, geometry: Geometry) -> Floats:
        X = geometry.X
        psi = min(self.subsample, len(X))
        c = average_path(psi)
        rng = np.random.default_rng(self.random_state)
        shape = self.trees, 2 * psi - 1
        self.features_, self.children_ = np.zeros(shape, np.uint32), np.zeros(shape, np.uint32)
        self.thresholds_, self.paths_ = np.full(shape, np.inf), np.zeros(shape)
        for t in range(self.trees):
            rows = rng.choice(len(X), psi, replace=False)
            _grow(
                X,
                rows,
                rng.random((2 * psi, 2)),
                c,
                self.features_[t],
                self.thresholds_[t],
                self.children_[t],
                self.paths_[t],
            )
        self.typical_path_ = c[psi] or 1.0
        return self._score(X)

    def _score(self, X: Floats) -> Floats:
        total = np.zeros(len(X))
        in_threads(
            lambda b: _walk(X[b], self.features_, self.thresholds_, self.children_, self.paths_, total[b]),
            blocks(len(X), 4096),
        )
        return 2.0 ** (-total / (self.trees * self.typical_path_))


def average_path(largest: int) -> Floats:
    t = np.arange(3, largest + 1)
    return np.concatenate([[0, 0, 1], 2 * (np.log(t - 1) + np.euler_gamma) - 2 * (t - 1) / t])


@kernel
def _grow(
    X: Floats, rows: Ints, u: Floats, c: Floats, feature: Ints, threshold: Floats, child: Ints, path: Floats
) -> None:
    d = X.shape[1]
    start, stop = np.zeros(len(child), np.int64), np.zeros(len(child), np.int64)
    varying = np.zeros(d, np.int64)
    stop[0] = len(rows)
    node, nodes = 0, 1
    while node < nodes:
        a, b = start[node], stop[node]
        m = 0
        for j in range(d):
            for i in range(a + 1, b):
                if X[rows[i], j] != X[rows[a], j]:
                    varying[m] = j
                    m += 1
                    break
        if m == 0:
            child[node] = node
            path[node] += c[b - a]
        else:
            j = varying[int(u[node, 0] * m)]
            low, high = np.inf, -np.inf
            for i in range(a, b):
                low, high = min(low, X[rows[i], j]), max(high, X[rows[i], j])
            theta = low + u[node, 1] * (high - low)
            theta = theta if theta < high else low
            m = a
            for i in range(a, b):
                if X[rows[i], j] <= theta:
                    rows[i], rows[m] = rows[m], rows[i]
                    m += 1
            feature[node], threshold[node], child[node] = j, theta, nodes
            start[nodes], stop[nodes], start[nodes + 1], stop[nodes + 1] = a, m, m, b
            path[nodes] = path[nodes + 1] = path[node] + 1
            nodes += 2
        node += 1


@kernel
def _walk(X: Floats, feature: Ints, threshold: Floats, child: Ints, path: Floats, total: Floats) -> None:
    for t in range(len(child)):
        for i in range(len(X)):
            node = 0
            while child[t, node] != node:
                node = child[t, node] + (X[i, feature[t, node]] > threshold[t, node])
            total[i] += path[t, node]
