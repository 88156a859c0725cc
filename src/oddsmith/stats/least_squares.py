"""Ordinary least squares as R's `lm` and `anova` do it: columns in order, aliased ones dropped."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.special import stdtrit

from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.stats.model_matrix import ModelMatrix, Term

CONFIDENCE = 0.999  # as in the thesis
_ALIASED = 1e-7  # R's tolerance: the share of a column's norm that those before it must leave


@dataclass(frozen=True)
class LinearFit:
    kept: Mask  # the matrix's columns that are not aliased; the others have estimate and variance 0
    estimate: Floats
    covariance: Floats
    df: dict[Term, int]
    squares: dict[Term, float]  # sequential (type I)
    residual_df: int
    residual_squares: float
    interval_df: int

    def half_widths(self, contrasts: Floats | None = None) -> Floats:
        """Half the two-sided interval of each coefficient, or of each row of `contrasts` times them."""
        if contrasts is None:
            variance = self.covariance.diagonal()
        else:
            variance = (contrasts @ self.covariance * contrasts).sum(axis=1)
        return stdtrit(self.interval_df, (1 + CONFIDENCE) / 2) * np.sqrt(np.maximum(variance, 0))


def least_squares(
    matrix: ModelMatrix, responses: Sequence[Floats], clusters: Ints | None = None
) -> list[LinearFit]:
    """Fit each response. With `clusters`, a label a row, errors may be correlated among rows of one label."""
    R, kept = drop_aliased(matrix.triangle(responses), len(matrix.columns))
    return solve(matrix, responses, R, kept, len(responses[0]) - int(kept.sum()), clusters)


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
    return np.triu(R[:rank, kept]), kept[:count]


def solve(
    matrix: ModelMatrix,
    responses: Sequence[Floats],
    R: Floats,
    kept: Mask,
    residual_df: int,
    clusters: Ints | None,
) -> list[LinearFit]:
    """Read the fits off the triangle of the kept columns and the responses."""
    rank = int(kept.sum())
    upper = linalg.lapack.dpotri(R[:rank, :rank])[0]
    bread: Floats = np.zeros((len(kept), len(kept)))  # the inverse of X'X
    bread[np.ix_(kept, kept)] = upper + np.triu(upper, 1).T
    terms = [matrix.columns[j].term for j in np.flatnonzero(kept)]
    df = {term: terms.count(term) for term in matrix.terms[1:]}
    ends = 1 + np.cumsum([0, *df.values()])  # the intercept comes first
    fits = []
    for y, column in zip(responses, R[:, rank:].T, strict=True):
        effects, residual_squares = column[:rank], float(column[rank:] @ column[rank:])
        squares = {term: float(np.sum(effects[ends[i] : ends[i + 1]] ** 2)) for i, term in enumerate(df)}
        estimate = np.zeros(len(kept))
        estimate[kept] = linalg.solve_triangular(R[:rank, :rank], effects, check_finite=False)
        covariance: Floats
        if clusters is None:
            covariance, interval_df = bread * (residual_squares / max(residual_df, 1)), residual_df
        else:
            X = matrix.to_sparse(len(y))
            covariance, interval_df = _clustered(X, y - X @ estimate, bread, clusters, residual_df)
        fit = LinearFit(kept, estimate, covariance, df, squares, residual_df, residual_squares, interval_df)
        fits.append(fit)
    return fits


def _clustered(
    X: sparse.csr_array, residuals: Floats, bread: Floats, clusters: Ints, residual_df: int
) -> tuple[Floats, int]:
    """The CR1 sandwich covariance, and its degrees of freedom."""
    labels = np.unique(clusters, return_inverse=True)[1]
    scores = sparse.csr_array((residuals, (labels, np.arange(len(labels))))) @ X
    df = int(labels.max())
    small_sample = (df + 1) / max(df, 1) * (len(labels) - 1) / max(residual_df, 1)
    return small_sample * bread @ ((scores.T @ scores) @ bread), df
