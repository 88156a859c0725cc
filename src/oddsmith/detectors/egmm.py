"""An ensemble of Gaussian mixtures."""

import numpy as np
from scipy.special import logsumexp

from oddsmith.detectors.base import Detector
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.geometry import Geometry

Mixture = list[tuple[float, Floats, Floats]]


class EGMM(Detector):
    """Mean negative log density over bootstrapped Gaussian mixtures (thesis 5.1.2 and E.2)."""

    def __init__(self, components: int = 6, replicates: int = 15, random_state: int | None = 0) -> None:
        self.components = components
        self.replicates = replicates
        self.random_state = random_state

    def _fit(self, geometry: Geometry) -> Floats:
        X = geometry.X
        n = len(X)
        rng = np.random.default_rng(self.random_state)
        self.mean_ = X.mean(axis=0)
        _, s, axes = np.linalg.svd(X - self.mean_, full_matrices=False)
        self.axes_ = axes[: np.searchsorted(np.cumsum(s**2), 0.95 * (s**2).sum()) + 1].T
        Z = (X - self.mean_) @ self.axes_
        variance = Z.var(axis=0).mean() or 1.0
        fits, held_out = [], []
        for k in range(1, max(1, min(self.components, n // 10)) + 1):
            bags = [rng.integers(n, size=n) for _ in range(self.replicates)]
            fits.append([_em(Z[bag], k, variance) for bag in bags])
            left = [
                logsumexp(_joint(np.delete(Z, bag, axis=0), m), axis=0)
                for bag, m in zip(bags, fits[-1], strict=True)
            ]
            held_out.append(np.concatenate(left).sum() / max(1, sum(map(len, left))))
        best = max(held_out)
        self.mixtures_ = [
            m for fit, L in zip(fits, held_out, strict=True) if best - 0.15 * abs(best) <= L for m in fit
        ]
        return self._score(X)

    def _score(self, X: Floats) -> Floats:
        Z = (X - self.mean_) @ self.axes_
        return -sum(logsumexp(_joint(Z, m), axis=0) for m in self.mixtures_) / len(self.mixtures_)


def _joint(Z: Floats, mixture: Mixture) -> Floats:
    return np.array([c - 0.5 * (((Z - mean) @ W) ** 2).sum(axis=1) for c, mean, W in mixture])


def _em(Z: Floats, k: int, variance: float) -> Mixture:
    d = Z.shape[1]
    nearest = np.argmin([((Z - mean) ** 2).sum(axis=1) for mean in Z[:k]], axis=0)
    R, before = np.eye(k)[nearest].T, -np.inf
    for _ in range(100):
        mixture = []
        for r in R[R.sum(axis=1) > 1e-6]:
            mean = r @ Z / r.sum()
            covariance = (r * (Z - mean).T) @ (Z - mean) / r.sum() + 1e-4 * variance * np.eye(d)
            W = np.linalg.inv(np.linalg.cholesky(covariance)).T
            mixture.append(
                (np.log(r.mean()) + np.log(W.diagonal()).sum() - d / 2 * np.log(2 * np.pi), mean, W)
            )
        joint = _joint(Z, mixture)
        R = np.exp(joint - joint.max(axis=0))
        L = (np.log(R.sum(axis=0)) + joint.max(axis=0)).mean()
        R /= R.sum(axis=0)
        if abs(L - before) < 1e-3:
            break
        before = L
    return mixture
