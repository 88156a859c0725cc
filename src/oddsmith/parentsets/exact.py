"""Kernel logistic regression on a whole kernel matrix, by Newton's method with conjugate gradients.

With f = K a + b, the optimum has a = -(slope of each row's loss) and sum(a) = 0. At the thesis's narrow
bandwidth, Newton's equations are close to diagonal, so a few products with K replace a factorisation.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dsymv

from oddsmith.numerics.arrays import Floats
from oddsmith.parentsets.logistic import Counts, best_step

FORCING = 0.1  # the share of its squared residual that a Newton step may leave unsolved


class Fit(NamedTuple):
    a: Floats
    b: float
    f: Floats


def fit_exact(K: Floats, counts: Counts, start: Fit | None = None, tolerance: float = 1e-8) -> Fit:
    """Minimise a'Ka / 2 + loss(f). `counts` carry C, and `K` has a unit diagonal."""
    if start is None:
        share = counts.anomalies.sum() / (counts.anomalies.sum() + counts.nominals.sum())
        b = float(np.log(share + 1e-12) - np.log(1 - share + 1e-12))
        start = Fit(np.zeros(len(K)), b, np.full(len(K), b))
    a, b, f = start
    for _ in range(100):
        slopes, W = counts.derivatives(f)
        da, db, Kda = _newton_step(K, W, a + slopes, a.sum())
        rise, bend, df = a @ Kda, da @ Kda, Kda + db
        gain = -(rise + slopes @ df)
        t = float(best_step(counts, f, df, np.array([rise]), np.array([bend]))[0])
        a, b, f = a + t * da, b + t * db, f + t * df
        if abs(gain) <= tolerance * (a @ (f - b) / 2 + counts.loss(f)):
            break
    return Fit(a, b, f)


def _newton_step(K: Floats, W: Floats, r: Floats, total: float) -> tuple[Floats, float, Floats]:
    """About the (da, db, K da) with da + W (K da + db) = -r and sum(da) = -total.

    Start from the answer for K = I. The correction is s z, where s = sqrt(W) and z solves a symmetric system
    in I + s K s. M is the inverse of that system's diagonal, and db takes up the part of the residual along s.
    """
    s, M = np.sqrt(W), 1 / (1 + W)
    db = (total - M @ r) / (M @ W)
    da = -M * (r + W * db)
    Kda = _product(K, da)
    residual, goal = s * (da - Kda), FORCING * (M @ r**2)
    direction, last_size = np.zeros_like(r), np.inf
    for _ in range(200):
        shift = (M * s) @ residual / (M @ W)
        db, residual = db + shift, residual - shift * s
        if (M * W) @ residual**2 <= goal:
            break
        size = M @ residual**2
        direction, last_size = M * residual + size / last_size * direction, size
        change = _product(K, s * direction)
        image = direction + s * change
        t = size / (direction @ image)
        da, Kda, residual = da + t * s * direction, Kda + t * change, residual - t * image
    return da, float(db), Kda


def _product(K: Floats, v: Floats) -> Floats:
    """K v from one triangle, which halves the time. The transpose is in BLAS's order, so nothing is copied."""
    return dsymv(1.0, K.T, v)
