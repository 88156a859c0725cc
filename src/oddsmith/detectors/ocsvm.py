import numpy as np
from sklearn.svm import OneClassSVM

from oddsmith.detectors.base import Detector
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.geometry import Geometry


class OCSVM(Detector):
    def __init__(self, nu: float = 0.1, sigma: float | None = None) -> None:
        self.nu = nu
        self.sigma = sigma

    def _fit(self, geometry: Geometry) -> Floats:
        self.sigma_ = self.sigma or self._bandwidth(geometry)
        self._mean = geometry.X.mean(axis=0)
        self._svm = OneClassSVM(nu=self.nu, gamma=0.5 / self.sigma_**2).fit(geometry.X - self._mean)
        return self._score(geometry.X)

    def _bandwidth(self, geometry: Geometry) -> float:
        near, far = np.partition(geometry.D, 1)[:, 1], geometry.D.max(axis=1)
        s = geometry.radius * np.geomspace(0.01, 10, 300)[:, None]
        return s[(np.exp(-0.5 * (near / s) ** 2) - np.exp(-0.5 * (far / s) ** 2)).sum(axis=1).argmax(), 0]

    def _score(self, X: Floats) -> Floats:
        return -self._svm.decision_function(X - self._mean)
