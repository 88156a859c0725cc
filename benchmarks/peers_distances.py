"""The fastest ways on PyPI to do the work of the seven detectors that rest on distances.

Each takes the rows and our fitted detector, from which it reads the parameters.
"""

import warnings
from typing import Any

import faiss
import numpy as np
from pyod.models.abod import ABOD
from sklearn.metrics import euclidean_distances
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors
from sklearn.svm import OneClassSVM

from oddsmith.numerics.arrays import Floats


def tmd(X: Floats, ours: Any) -> Floats:
    return np.linalg.norm(X - X.mean(axis=0), axis=1)


def knn_faiss(X: Floats, ours: Any) -> Floats:
    """In float32 throughout, so less exact than ours."""
    rows, index = X.astype(np.float32), faiss.IndexFlatL2(X.shape[1])
    index.add(rows)
    return np.sqrt(np.maximum(index.search(rows, ours.k_ + 1)[0][:, -1], 0))


def knn_sklearn(X: Floats, ours: Any) -> Floats:
    return NearestNeighbors(n_neighbors=ours.k_).fit(X).kneighbors()[0][:, -1]


def lof(X: Floats, ours: Any) -> Floats:
    """It takes exactly k neighbours where ours takes every tie."""
    with warnings.catch_warnings(action="ignore"):
        return -LocalOutlierFactor(n_neighbors=ours.k_).fit(X).negative_outlier_factor_


def abod_pyod(X: Floats, ours: Any) -> Floats:
    """It leaves the variance unweighted, and counts a row's copies among its neighbours."""
    with warnings.catch_warnings(action="ignore"):
        return ABOD(n_neighbors=ours.k_).fit(X).decision_scores_


def abod_numpy(X: Floats, ours: Any) -> Floats:
    k = ours.k_
    points, of_row, counts = np.unique(X, axis=0, return_inverse=True, return_counts=True)
    near = NearestNeighbors(n_neighbors=k).fit(points).kneighbors(return_distance=False)
    copies = np.diff(np.minimum(counts[near].cumsum(axis=1), k), prepend=0)
    U = points[np.repeat(near, copies.ravel()).reshape(-1, k)] - points[:, None]
    dots, (a, b) = U @ U.transpose(0, 2, 1), np.triu_indices(k, 1)
    squares = np.einsum("ikk->ik", dots)
    w2 = 1 / (squares[:, a] * squares[:, b])
    z, w = dots[:, a, b] * w2, np.sqrt(w2)
    return -np.average((z - np.average(z, 1, w, keepdims=True)) ** 2, 1, w)[of_row]


def rkde(X: Floats, ours: Any) -> Floats:
    K = euclidean_distances(X, squared=True)
    variance = np.median(np.sqrt(K.min(axis=1, where=K > 1e-11, initial=np.inf))) ** 2
    K *= -0.5 / variance
    np.exp(np.maximum(K, -600, out=K), out=K)  # subnormal numbers would slow it down

    def reweight(Kw: Floats, w: Floats, loss: Any, tolerance: float) -> tuple[Floats, Floats]:
        previous = np.inf
        for _ in range(101):
            last, r = Kw, np.sqrt(np.maximum(1 - 2 * Kw + w @ Kw, 1e-24))
            total, u = loss(r)
            if abs(total - previous) < tolerance * previous or not u.any():
                break
            previous, w = total, u / u.sum()
            Kw = K @ w
        return last, r

    def hampel(r: Floats) -> tuple[float, Floats]:
        left = np.clip((c - r) / (c - b), 0, 1) if c > b else 1.0 * (r < c)
        rho = np.minimum(r, a) ** 2 / 2 + a * (np.clip(r, a, b) - a) + a * (c - b) * (1 - left**2) / 2
        return rho.sum(), np.minimum(1, a / r) * left

    uniform = np.full(len(X), 1 / len(X))
    start = K @ uniform, uniform
    a, b, c = np.percentile(reweight(*start, lambda r: (r.sum(), 1 / r), 1e-7)[1], ours.percentiles)
    return -np.log(reweight(*start, hampel, 1e-8)[0])


def ocsvm(X: Floats, ours: Any, sigma: float | None = None) -> Floats:
    """It is given the bandwidth, which ours must search for."""
    return -OneClassSVM(nu=ours.nu, gamma=0.5 / (sigma or ours.sigma_) ** 2).fit(X).decision_function(X)


def svdd(X: Floats, ours: Any) -> Floats:
    rows = np.sort(np.random.default_rng(ours.random_state).choice(len(X), min(len(X), 1000), replace=False))
    D, grid = (
        euclidean_distances(X[rows], squared=True),
        X.var(axis=0).sum() ** 0.5 * np.linspace(0.02, 2, 100),
    )
    optimum = []
    for sigma in grid:
        K = np.exp(D * (-0.5 / sigma**2))
        svm = OneClassSVM(kernel="precomputed", nu=ours.nu).fit(K)
        a = np.bincount(svm.support_, svm.dual_coef_[0], len(K)) / (ours.nu * len(K))
        optimum.append(1 - a @ K @ a)
    return ocsvm(X, ours, grid[np.gradient(optimum).argmin()]) * 2 / (ours.nu * len(X))


PEERS = {
    "tmd": {"NumPy": tmd},
    "knn": {"faiss": knn_faiss, "scikit-learn": knn_sklearn},
    "lof": {"scikit-learn": lof},
    "abod": {"PyOD": abod_pyod, "NumPy": abod_numpy},
    "rkde": {"dense NumPy": rkde},
    "ocsvm": {"scikit-learn": ocsvm},
    "svdd": {"scikit-learn": svdd},
}


def work(name: str, fitted: Any, X: Floats) -> float:
    """The multiplications and additions that products of rows need. Selection and exp are not counted."""
    n, d = len(np.unique(X, axis=0)), X.shape[1]
    every_pair = n * n * d
    if name == "tmd":
        return 4 * X.size
    if name == "abod":
        return every_pair + n * fitted.k_**2 * d
    if name == "svdd":  # the pairs that hold a support vector, and those of the search
        return every_pair * (1 - (1 - fitted.nu) ** 2) + min(n, 1000) ** 2 * d
    return every_pair
