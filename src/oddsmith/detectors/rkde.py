import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from oddsmith.detectors.base import Detector
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.geometry import Geometry


class RKDE(Detector):
    def __init__(self, sigma: float | None = None) -> None:
        self.sigma = sigma

    def _fit(self, geometry: Geometry) -> Floats:
        self._X, D = geometry.X, geometry.D
        self.sigma_ = self.sigma or float(np.median(D.min(axis=1, where=D > 0, initial=D.max() or 1)))
        K = np.exp(-(D**2) / (2 * self.sigma_**2))

        def residuals(w: Floats) -> Floats:
            Kw = K @ w
            return np.sqrt(np.maximum(1 - 2 * Kw + w @ Kw, 1e-24))

        w = uniform = np.full(len(D), 1 / len(D))
        for _ in range(10):
            r = residuals(w)
            w = 1 / r / (1 / r).sum()
        a, b, c = np.percentile(residuals(w), [50, 95, 100])
        w = uniform
        for _ in range(10):
            r = residuals(w)
            u = np.minimum(1, a / r) * (np.clip((c - r) / (c - b), 0, 1) if c > b else r < c)
            w = u / u.sum() if u.any() else w
        self.weights_ = w
        return self._score(self._X)

    def _score(self, X: Floats) -> Floats:
        return -logsumexp(cdist(X, self._X, "sqeuclidean") / (-2 * self.sigma_**2), axis=1, b=self.weights_)
