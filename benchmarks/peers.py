"""The fastest ways, from PyPI or in plain NumPy, to do the work of each built-in detector.

Each takes the rows and our fitted detector, from which it reads the parameters.
"""

import math
import warnings
from importlib.util import find_spec
from typing import Any

import faiss
import numpy as np
from coniferest.isoforest import IsolationForest
from pyod.models.loda import LODA
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import euclidean_distances
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors
from sklearn.svm import OneClassSVM
lazy import isotree

from oddsmith.detectors.egmm.mixtures import MOST_ROUNDS, TOLERANCE
from oddsmith.detectors.egmm.moments import RIDGE
from oddsmith.detectors.iforest import average_paths
from oddsmith.numerics.arrays import Floats, Ints


def tmd(X: Floats, ours: Any) -> Floats:
    return np.linalg.norm(X - X.mean(axis=0), axis=1)


def _by_faiss(X: Floats, k: int) -> Floats:
    """In float32 throughout, so less exact than ours."""
    rows, index = X.astype(np.float32), faiss.IndexFlatL2(X.shape[1])
    index.add(rows)
    return np.sqrt(np.maximum(index.search(rows, k + 1)[0][:, 1:], 0))


def _by_scikit_learn(X: Floats, k: int) -> Floats:
    return NearestNeighbors(n_neighbors=k).fit(X).kneighbors()[0]


def lof(X: Floats, ours: Any) -> Floats:
    """It takes exactly k neighbours, where ours takes every tie and counts distinct rows."""
    with warnings.catch_warnings(action="ignore"):
        return -LocalOutlierFactor(n_neighbors=ours.k_).fit(X).negative_outlier_factor_


def abod(X: Floats, ours: Any) -> Floats:
    """PyOD's ABOD is another formula, which leaves the variance unweighted, and is far slower than this."""
    k = ours.k_
    points, of_row = np.unique(X, axis=0, return_inverse=True)
    near = NearestNeighbors(n_neighbors=k).fit(points).kneighbors(return_distance=False)
    U = points[near] - points[:, None]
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


def iforest(X: Floats, ours: Any) -> Floats:
    psi = min(2048, len(X))
    forest = IsolationForest(
        n_trees=100, n_subsamples=psi, max_depth=psi, n_jobs=1, random_seed=ours.random_state
    )
    return -forest.fit(X).score_samples(X)


def loda(X: Floats, ours: Any) -> Floats:
    """PyOD does less: it tries bin counts up to sqrt(n), not n / log n. Its heavier penalty picks fewer."""
    return (
        LODA(n_bins="auto", n_random_cuts=3 * X.shape[1], random_state=ours.random_state)
        .fit(X)
        .decision_scores_
    )


def egmm(X: Floats, ours: Any) -> Floats:
    """From the same bootstrap samples and first means as ours, so that both run the same rounds of EM."""
    n = len(X)
    rng = np.random.default_rng(ours.random_state)
    Z = PCA(0.95, svd_solver="covariance_eigh").fit_transform(X)
    surprise, out_of_bag = [], []
    for k in range(1, max(1, min(6, n // 10)) + 1):
        bags = [each.integers(n, size=n) for each in rng.spawn(ours.replicates)]
        densities = [_log_density(Z, bag, k) for bag in bags]
        surprise.append(-np.mean(densities, axis=0, dtype=float))
        out_of_bag.append(np.concatenate(list(map(np.delete, densities, bags, strict=True))).mean())
    best = max(out_of_bag)
    return np.array(surprise)[np.array(out_of_bag) >= best - 0.15 * abs(best)].mean(axis=0)


def _log_density(Z: Floats, bag: Ints, k: int) -> Floats:
    """In float32, which is faster, unless a covariance then fails to factorise."""
    ridge = RIDGE * np.vdot(Z, Z) / Z.size
    mixture = GaussianMixture(
        k,
        tol=TOLERANCE,
        reg_covar=ridge,
        max_iter=MOST_ROUNDS if k > 1 else 1,
        weights_init=np.full(k, 1 / k),
        means_init=Z[bag[:k]],
        precisions_init=np.tile(np.eye(Z.shape[1]) / ridge, (k, 1, 1)),
    )
    single = Z.astype(np.float32)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        try:
            return mixture.fit(single[bag]).score_samples(single)
        except ValueError:
            return mixture.fit(Z[bag]).score_samples(Z)


def eif(X: Floats, ours: Any) -> Floats:
    """Each tree is grown node by node, and scores all the rows by one matrix product."""
    rng, psi = np.random.default_rng(ours.random_state), min(ours.subsample, len(X))
    limit, c = math.ceil(math.log2(psi)), average_paths(psi)
    total, every = np.zeros(len(X)), np.arange(len(X))
    for _ in range(ours.trees):
        nodes, normals, table = [(X[rng.choice(len(X), psi, replace=False)], 0)], [], []
        for node, (rows, depth) in enumerate(nodes):  # the list grows as nodes are split
            if depth == limit or len(rows) < 2:
                table.append((0, np.inf, node, depth + c[len(rows)]))
                continue
            normal, low = rng.standard_normal(X.shape[1]), rows.min(axis=0)
            cut = (low + rng.random(X.shape[1]) * (rows.max(axis=0) - low)) @ normal
            above = rows @ normal > cut
            table.append((len(normals), cut, len(nodes), 0))
            normals.append(normal)
            nodes += [(rows[~above], depth + 1), (rows[above], depth + 1)]
        column, cuts, child, path = map(np.array, zip(*table, strict=True))
        projections, at = (np.array(normals) @ X.T).ravel(), np.zeros(len(X), int)
        for _ in range(limit):
            at = child[at] + (projections[column[at] * len(X) + every] > cuts[at])
        total += path[at]
    return np.exp2(-total / (ours.trees * c[psi]))


def eif_by_isotree(X: Floats, ours: Any) -> Floats:
    """Its cuts fall uniformly between the extreme projections, not through a point of the rows' box."""
    forest = isotree.IsolationForest(
        ntrees=ours.trees,
        sample_size=min(ours.subsample, len(X)),
        ndim=X.shape[1],
        coefs="normal",
        standardize_data=False,
        missing_action="fail",
        nthreads=1,
    )
    return forest.fit(X).predict(X)


PEERS = {
    "tmd": {"NumPy": tmd},
    "knn": {
        "faiss": lambda X, ours: _by_faiss(X, ours.k_)[:, -1],
        "scikit-learn": lambda X, ours: _by_scikit_learn(X, ours.k_)[:, -1],
    },
    "lof": {"scikit-learn": lof},
    "abod": {"NumPy": abod},
    "egmm": {"90 scikit-learn mixtures": egmm},
    "rkde": {"dense NumPy": rkde},
    "ocsvm": {"scikit-learn": ocsvm},
    "svdd": {"scikit-learn": svdd},
    "loda": {"PyOD": loda},
    "iforest": {"coniferest": iforest},
    # isotree takes minutes to build, so it is not among the requirements.
    "eif": {"NumPy": eif} | ({"isotree": eif_by_isotree} if find_spec("isotree") else {}),
    "dte-np": {
        "faiss": lambda X, ours: _by_faiss(X, ours.k_).mean(axis=1),
        "scikit-learn": lambda X, ours: _by_scikit_learn(X, ours.k_).mean(axis=1),
    },
}
