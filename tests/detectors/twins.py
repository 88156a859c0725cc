"""Slow, literal float64 versions of seven detectors. They share no code with the package.

Each scores the rows of X, or else `new` rows after learning from X.
"""

from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn.svm import OneClassSVM


def to_others(X, new=None):
    """Distances to the rows of X, with a row's distance to itself left out by index."""
    if new is not None:
        return cdist(new, X)
    return cdist(X, X) + np.diag(np.full(len(X), np.inf))


def tmd(X, new=None):
    return np.array([np.linalg.norm(x - X.mean(axis=0)) for x in (X if new is None else new)])


def knn(X, new=None, k=5):
    return np.sort(to_others(X, new), axis=1)[:, k - 1]


def lof(X, new=None, k=None):
    k = min(k or max(3, 3 * len(X) // 100), len(X) - 1)
    k_distance = knn(X, k=k)

    def neighbours(d):
        return d <= np.sort(d)[k - 1]

    def density(d):
        return 1 / (np.maximum(d, k_distance)[neighbours(d)].mean() + 1e-10)

    densities = np.array([density(d) for d in to_others(X)])
    return np.array([densities[neighbours(d)].mean() / density(d) for d in to_others(X, new)])


def abod(X, new=None, k=None, plain_angle=False):
    k = k or max(3, len(X) // 200)
    first_seen = (cdist(X, X) == 0).argmax(axis=1)

    def variance(x):
        d = cdist([x], X)[0]
        vectors = [X[j] - x for j in np.lexsort((first_seen, d)) if d[j] > 0][:k]
        if len(vectors) < 3:
            return np.nan
        dots, lengths = np.array(
            [(u @ v, np.linalg.norm(u) * np.linalg.norm(v)) for u, v in combinations(vectors, 2)]
        ).T
        if plain_angle:
            return np.arccos(np.clip(dots / lengths, -1, 1)).var()
        z, w = dots / lengths**2, 1 / lengths
        return np.average((z - np.average(z, weights=w)) ** 2, weights=w)

    fitted = np.array([variance(x) for x in X])
    asked = fitted if new is None else np.array([variance(x) for x in new])
    return -np.nan_to_num(asked, nan=np.nanmax(fitted, initial=0))


def rkde(X, new=None, percentiles=(50, 95, 100), start="uniform"):
    D = cdist(X, X)
    sigma = np.median([d[d > 0].min() for d in D])
    K = np.exp(-(D**2) / (2 * sigma**2))

    def residuals(w):
        return np.sqrt(np.maximum(1 - 2 * K @ w + w @ K @ w, 1e-24))

    def reweight(w, loss, weight, tolerance):
        for _ in range(100):
            u = weight(residuals(w))
            if not u.any():
                break
            before, w = loss(residuals(w)).mean(), u / u.sum()
            if abs(loss(residuals(w)).mean() - before) < tolerance * before:
                break
        return w

    uniform = np.full(len(X), 1 / len(X))
    median = reweight(uniform, lambda r: r, lambda r: 1 / r, 1e-7)
    a, b, c = np.percentile(residuals(median), percentiles)

    @np.vectorize
    def hampel(r):
        top = a * (b + c - a) / 2
        if r < b:
            return r**2 / 2 if r < a else a * r - a**2 / 2
        return top - a * (r - c) ** 2 / (2 * (c - b)) if r < c else top

    @np.vectorize
    def weight(r):
        if r < b:
            return 1.0 if r < a else a / r
        return a * (c - r) / ((c - b) * r) if r < c else 0.0

    w = reweight(uniform if start == "uniform" else median, hampel, weight, 1e-8)
    squared = cdist(X if new is None else new, X[w > 0], "sqeuclidean")
    return -logsumexp(np.log(w[w > 0]) - squared / (2 * sigma**2), axis=1)


def radius(X):
    return np.sqrt(((X - X.mean(axis=0)) ** 2).sum(axis=1).mean())


def dfn_curve(X):
    """The bandwidths to choose from, and the value of each."""
    near, far = to_others(X).min(axis=1), cdist(X, X).max(axis=1)
    grid = radius(X) * np.geomspace(0.01, 10, 300)
    return grid, np.array(
        [2 * (np.exp(-(near**2) / (2 * s**2)) - np.exp(-(far**2) / (2 * s**2))).mean() for s in grid]
    )


def rbf(A, B, sigma):
    return np.exp(-cdist(A, B, "sqeuclidean") / (2 * sigma**2))


def one_class(X, sigma, nu):
    """The kernel, libsvm's coefficients scaled to sum to 1, and its offset on the same scale."""
    K = rbf(X, X, sigma)
    svm = OneClassSVM(kernel="precomputed", nu=nu, tol=1e-5).fit(K)
    return (
        K,
        np.bincount(svm.support_, svm.dual_coef_[0], len(X)) / (nu * len(X)),
        svm.offset_[0] / (nu * len(X)),
    )


def peak_bandwidth(X, nu=0.5):
    grid = radius(X) * np.linspace(0.02, 2, 100)
    optimum = [1 - a @ K @ a for K, a, _ in (one_class(X, s, nu) for s in grid)]
    return grid[np.gradient(optimum).argmin()]


def ocsvm(X, new=None, nu=0.1, sigma=None):
    grid, values = dfn_curve(X)
    sigma = sigma or grid[values.argmax()]
    _, a, rho = one_class(X, sigma, nu)
    return nu * len(X) * (rho - rbf(X if new is None else new, X, sigma) @ a)


def svdd(X, new=None, nu=0.5):
    sigma = peak_bandwidth(X, nu)
    K, a, rho = one_class(X, sigma, nu)
    squared_radius = 1 - 2 * rho + a @ K @ a
    return 1 - 2 * rbf(X if new is None else new, X, sigma) @ a + a @ K @ a - squared_radius
