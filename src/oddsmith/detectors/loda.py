"""LODA."""

import math

import numpy as np

from oddsmith.detectors.base import Detector
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.geometry import Geometry
from oddsmith.numerics.jit import kernel


class LODA(Detector):
    """Histograms of sparse random projections (Pevny, 2016; thesis 5.4.1)."""

    def __init__(self, projections: int | None = None, random_state: int | None = 0) -> None:
        self.projections = projections
        self.random_state = random_state

    def _fit(self, geometry: Geometry) -> Floats:
        X = geometry.X
        n, d = X.shape
        rng = np.random.default_rng(self.random_state)
        count, used = self.projections or 3 * d, math.isqrt(d - 1) + 1
        self.columns_ = np.array([rng.choice(d, used, replace=False) for _ in range(count)])
        self.weights_ = rng.standard_normal((count, used))
        self.histograms_ = []
        for columns, weights in zip(self.columns_, self.weights_, strict=True):
            z = np.sort((X[:, columns] * weights).sum(axis=1))
            if z[0] == z[-1]:
                self.histograms_.append(None)
                continue
            D = _best_bins((z - z[0]) / (z[-1] - z[0]), int(n / math.log(n)))
            N = np.bincount(np.minimum(((z - z[0]) / (z[-1] - z[0]) * D).astype(int), D - 1))
            density = np.where(N > 0, N * D / (n * (z[-1] - z[0])), 1e-8)
            self.histograms_.append((z[0], z[-1], -np.log(density)))
        return self._score(X)

    def _score(self, X: Floats) -> Floats:
        total = np.zeros(len(X))
        for columns, weights, histogram in zip(self.columns_, self.weights_, self.histograms_, strict=True):
            if histogram:
                low, high, cost = histogram
                u = ((X[:, columns] * weights).sum(axis=1) - low) / (high - low)
                inside = cost[np.clip(u * len(cost), 0, len(cost) - 1).astype(int)]
                total += np.where((u >= 0) & (u <= 1), inside, -math.log(1e-8))
        return total / len(self.weights_)


@kernel
def _best_bins(u: Floats, most: int) -> int:
    n = len(u)
    best, choice = 0.0, 1
    for D in range(2, most + 1):
        value, before = -(D - 1 + math.log(D) ** 2.5), 0
        for j in range(1, D + 1):
            upto = np.searchsorted(u, j / D) if j < D else n
            if upto > before:
                value += (upto - before) * math.log(D * (upto - before) / n)
            before = upto
        if value > best:
            best, choice = value, D
    return choice
