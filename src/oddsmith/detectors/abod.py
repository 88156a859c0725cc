import numpy as np
from scipy.spatial.distance import cdist

from oddsmith.detectors.base import Detector
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.geometry import Geometry


class ABOD(Detector):
    def __init__(self, k: int | None = None) -> None:
        self.k = k

    def _fit(self, geometry: Geometry) -> Floats:
        self._require_count("k", 3, optional=True)
        self._X = geometry.X
        self.k_ = self.k or max(3, len(self._X) // 200)
        return self._score(self._X)

    def _score(self, X: Floats) -> Floats:
        scores = np.full(len(X), np.nan)
        for i, D in enumerate(cdist(X, self._X)):
            order = np.argsort(D, kind="stable")
            near = order[D[order] > 0][: self.k_]
            if len(near) >= 3:
                U = (self._X[near] - X[i]) / D[near, None] ** 2
                a, b = np.triu_indices(len(near), 1)
                z, w = (U @ U.T)[a, b], 1 / (D[near][a] * D[near][b])
                scores[i] = -(w @ (z - w @ z / w.sum()) ** 2) / w.sum()
        return np.nan_to_num(scores, nan=np.nanmin(scores, initial=0))
