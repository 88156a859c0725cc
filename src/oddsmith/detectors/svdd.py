import numpy as np
from sklearn.svm import OneClassSVM

from oddsmith.detectors.ocsvm import OCSVM
from oddsmith.numerics.distances import squared_distances
from oddsmith.numerics.geometry import Geometry


class SVDD(OCSVM):
    def __init__(self, nu: float = 0.5, sigma: float | None = None, random_state: int | None = 0) -> None:
        super().__init__(nu, sigma)
        self.random_state = random_state

    def _bandwidth(self, geometry: Geometry) -> float:
        X = np.random.default_rng(self.random_state).permutation(geometry.X)[:1000] - geometry.X.mean(axis=0)
        D, grid, optimum = squared_distances(X, X), geometry.radius * np.linspace(0.02, 2, 100), []
        for s in grid:
            K = np.exp(D / (-2 * s**2))
            svm = OneClassSVM(kernel="precomputed", nu=self.nu).fit(K)
            a = np.bincount(svm.support_, svm.dual_coef_[0], len(X)) / (self.nu * len(X))
            optimum.append(1 - a @ K @ a)
        return grid[np.gradient(optimum).argmin()]
