"""Ordinary least squares as R's `lm` and `anova` do it: columns in order, aliased ones dropped."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.special import stdtrit

from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.stats.design import Design, Term

_ALIASED = 1e-7  # R's tolerance: the share of a column's norm that those before it must leave


@dataclass(frozen=True)
class Fit:
    kept: Mask  # the design's columns that are not aliased; the others have estimate and variance 0
    estimate: Floats
    covariance: Floats
    df: dict[Term, int]
    squares: dict[Term, float]  # sequential (type I)
    residual_df: int
    residual_squares: float
    interval_df: int

    def half_widths(self, contrasts: Floats | None = None, confidence: float = 0.999) -> Floats:
        """Half the two-sided interval of each coefficient, or of each row of `contrasts` times them."""
        if contrasts is None:
            variance = self.covariance.diagonal()
        else:
            variance = (contrasts @ self.covariance * contrasts).sum(axis=1)
        return stdtrit(self.interval_df, (1 + confidence) / 2) * np.sqrt(np.maximum(variance, 0))


def least_squares(design: Design, y: Floats, clusters: Ints | None = None) -> Fit:
    """Fit y. With `clusters`, a label a row, errors may be correlated among rows of one label."""
    R, kept = drop_aliased(design.triangle(y), len(design.columns))
    return solve(design, y, R, kept, len(y) - int(kept.sum()), clusters)


def drop_aliased(R: Floats, count: int) -> tuple[Floats, Mask]:
    """The triangle without those of its first `count` columns that earlier ones span, and which stay."""
    R, kept = R.copy(), np.ones(len(R), bool)
    least = _ALIASED * np.linalg.norm(R, axis=0)
    rank = 0
    for j in range(len(R)):
        v = R[rank : j + 1, j].copy()
        norm = np.linalg.norm(v)
        if j < count and norm <= least[j]:
            kept[j] = False
            continue
        if rank < j and norm > 0:  # reflect back up what the dropped columns left below the diagonal
            v[0] += np.copysign(norm, v[0])
            R[rank : j + 1, j:] -= np.outer(v, 2 / (v @ v) * (v @ R[rank : j + 1, j:]))
        rank += 1
    return np.triu(R[:rank, kept]), kept[:-1]


def solve(design: Design, y: Floats, R: Floats, kept: Mask, residual_df: int, clusters: Ints | None) -> Fit:
    """Read the fit off the triangle of the kept columns and y."""
    effects, residual_squares = R[:-1, -1], float(R[-1, -1] ** 2)
    inverse = np.zeros((len(kept), len(effects)))
    inverse[kept] = linalg.solve_triangular(R[:-1, :-1], np.eye(len(effects)))
    estimate = inverse @ effects
    if clusters is None:
        covariance, interval_df = inverse @ inverse.T * residual_squares / max(residual_df, 1), residual_df
    else:
        X, labels = design.matrix(len(y)), np.unique(clusters, return_inverse=True)[1]
        scores = sparse.csr_array((y - X @ estimate, (labels, np.arange(len(y))))) @ X
        interval_df = int(labels.max())
        small_sample = (interval_df + 1) / max(interval_df, 1) * (len(y) - 1) / max(residual_df, 1)  # CR1
        bread = inverse @ inverse.T
        covariance = small_sample * bread @ ((scores.T @ scores) @ bread)

    df, squares = dict.fromkeys(design.terms, 0), dict.fromkeys(design.terms, 0.0)
    for j, effect in zip(np.flatnonzero(kept), effects, strict=True):
        df[design.columns[j].term] += 1
        squares[design.columns[j].term] += float(effect**2)
    del df[()], squares[()]
    return Fit(kept, estimate, covariance, df, squares, residual_df, residual_squares, interval_df)
