"""Kernel logistic regression on a whole kernel matrix, by Newton's method with conjugate gradients.

With f = K a + b, the optimum has a = -(slope of each row's loss) and sum(a) = 0. At the thesis's narrow
bandwidth, Newton's equations are close to diagonal, so a few products with K replace a factorisation.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.blas import dsymv, dtrmm
from scipy.linalg.lapack import dtrtri

from oddsmith.numerics.arrays import Floats
from oddsmith.parentsets.logistic import Counts, best_step

FORCING = 0.3  # what a Newton step may leave to gain, as a share of what it does gain
PIVOT_SHARE = 0.08  # of the rows, at most, are factorised for the preconditioner


class KernelFit(NamedTuple):
    a: Floats
    b: float
    f: Floats


def fit_exact(
    K: Floats, counts: Counts, start: KernelFit | None = None, tolerance: float = 1e-8
) -> KernelFit:
    """Minimise a'Ka / 2 + loss(f). `counts` carry C, and `K` has a unit diagonal."""
    if start is None:
        b = float(np.log(counts.anomalies.sum() / counts.nominals.sum()))
        start = KernelFit(np.zeros(len(K)), b, np.full(len(K), b))
    a, b, f = start
    for _ in range(100):
        (da, db, df), gain = _newton_step(K, KernelFit(a, b, f), *counts.derivatives(f))
        t = float(best_step(counts, f, df, np.array([a @ (df - db)]), np.array([da @ (df - db)]))[0])
        a, b, f = a + t * da, b + t * db, f + t * df
        # Measured against the penalty, since copies that disagree add a loss that no fit can lower.
        if gain <= tolerance * a @ (f - b):
            break
    return KernelFit(a, b, f)


def _newton_step(K: Floats, fit: KernelFit, slopes: Floats, W: Floats) -> tuple[KernelFit, float]:
    """A step that about minimises the objective's quadratic model, and what the model gains by it.

    The step solves da + W (K da + db) = -(a + slopes) with sum(a + da) = 0. Start from the answer for K = I.
    The correction is s z, where s = sqrt(W) and z solves a system in I + s K s; db takes up the residual's
    part along s. Half the squared residual bounds what is left to gain.
    """
    s, r = np.sqrt(W), fit.a + slopes
    db = (fit.a.sum() - (r / (1 + W)).sum()) / (W / (1 + W)).sum()
    da = -(r + W * db) / (1 + W)
    Kda = _product(K, da)
    residual, solve = s * (da - Kda), _preconditioner(K, s)
    along_s, direction, last_size = solve(s), np.zeros_like(r), np.inf
    for _ in range(200):
        shift = float(along_s @ residual / (along_s @ s))
        db, residual = db + shift, residual - shift * s
        df = Kda + db
        gain = -float((fit.a + da / 2) @ Kda + (slopes + W * df / 2) @ df)
        if residual @ residual / 2 <= FORCING * max(gain, 0) + 1e-16 * W.sum():
            break
        guess = solve(residual)
        size = float(guess @ residual)
        direction, last_size = guess + size / last_size * direction, size
        change = _product(K, s * direction)
        image = direction + s * change
        t = size / (direction @ image)
        da, Kda, residual = da + t * s * direction, Kda + t * change, residual - t * image
    return KernelFit(da, float(db), Kda + db), float(gain)


def _preconditioner(K: Floats, s: Floats) -> Callable[[Floats], Floats]:
    """About the inverse of I + s K s: Cholesky's steps for the heaviest rows, and a diagonal for the rest.

    The heavy rows are those where the classes mix. Without this, a large C costs thousands of products.
    """
    count = min(int(PIVOT_SHARE * len(s)), int((s > 1).sum()))
    if not count:
        return lambda r: r / (1 + s**2)
    pivots = np.argsort(-s, kind="stable")[:count]
    rows = K[pivots]
    corner = np.eye(count) + s[pivots, None] * rows[:, pivots] * s[pivots]
    inverse = dtrtri(cholesky(corner, lower=True), lower=1)[0]
    U = dtrmm(1.0, inverse * s[pivots], rows.T, side=1, lower=1, trans_a=1, overwrite_b=1).T
    U *= s
    rest = 1 / np.maximum(1 + s**2 - np.einsum("ij,ij->j", U, U), 1)
    rest[pivots] = 0

    def solve(r: Floats) -> Floats:
        z = inverse @ r[pivots]
        x = rest * (r - z @ U)
        x[pivots] = (z - U @ x) @ inverse
        return x

    return solve


def _product(K: Floats, v: Floats) -> Floats:
    """K v from one triangle, which halves the time. The transpose is in BLAS's order: no copy."""
    return dsymv(1.0, K.T, v)
