import numpy as np
from scipy.spatial.distance import cdist

from oddsmith.detectors.base import Detector
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.geometry import Geometry


class LOF(Detector):
    def __init__(self, k: int | None = None) -> None:
        self.k = k

    def _fit(self, geometry: Geometry) -> Floats:
        self._require_count("k", optional=True)
        self._X, n = geometry.X, len(geometry.X)
        self.k_ = min(self.k or max(3, 3 * n // 100), n - 1)
        D = geometry.D + np.diag(np.full(n, np.inf))
        self._radius = np.partition(D, self.k_ - 1)[:, self.k_ - 1].copy()
        near, reach = self._reach(D)
        self._density = 1 / reach
        return near @ self._density / near.sum(axis=1) * reach

    def _reach(self, D: Floats) -> tuple[Floats, Floats]:
        near = np.partition(D, self.k_ - 1)[:, [self.k_ - 1]] >= D
        return near, np.maximum(D, self._radius).mean(axis=1, where=near) + 1e-10

    def _score(self, X: Floats) -> Floats:
        near, reach = self._reach(cdist(X, self._X))
        return near @ self._density / near.sum(axis=1) * reach
