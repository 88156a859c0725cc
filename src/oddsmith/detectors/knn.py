import numpy as np
from scipy.spatial.distance import cdist

from oddsmith.detectors.base import Detector
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.geometry import Geometry


class KNN(Detector):
    def __init__(self, k: int = 5) -> None:
        self.k = k

    def _fit(self, geometry: Geometry) -> Floats:
        self._require_count("k")
        self._require_rows(geometry, self.k + 1)
        self._X = geometry.X
        return np.partition(geometry.D, self.k)[:, self.k].copy()

    def _score(self, X: Floats) -> Floats:
        return np.partition(cdist(X, self._X), self.k - 1)[:, self.k - 1].copy()
