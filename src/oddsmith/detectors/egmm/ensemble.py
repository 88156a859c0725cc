"""The ensemble of Gaussian mixtures."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddsmith.detectors.base import Detector, parameters
from oddsmith.detectors.egmm.mixtures import EM, Mixture, padded
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.geometry import Geometry
from oddsmith.numerics.simd import as_panels
from oddsmith.numerics.threads import blocks, in_threads, one_thread

VARIANCE_KEPT = 0.95
SHORTFALL = 0.15  # of the best out-of-bag log-likelihood, past which a number of components is discarded
ROWS_PER_COMPONENT = 10
ROWS_AT_ONCE = 4096


class Projection(NamedTuple):
    """Onto the leading principal axes, in a `unit` that makes their mean variance 1."""

    mean: Floats
    axes: Floats
    unit: float

    def __call__(self, X: Floats) -> Floats:
        return (X - self.mean) @ self.axes / self.unit

    @property
    def log_volume(self) -> float:
        """Subtract this from a log density to return to the units of the data."""
        return self.axes.shape[1] * math.log(self.unit)


class Bagged(NamedTuple):
    """The mixtures of one size, their mean log density at each row, and their mean at rows left out."""

    mixtures: Sequence[Mixture]
    log_density: Floats
    out_of_bag: float


@parameters
class EGMM(Detector):
    """Mean negative log density in an ensemble of Gaussian mixtures (thesis 5.1.2 and E.2).

    Mixtures are fitted to bootstrap samples, on the principal axes that hold 95% of the variance. The sizes
    that predict left-out rows well are kept. A row that is strange only along the discarded axes is not seen.

    Parameters
    ----------
    components
        Mixtures of every size from 1 to this are tried, with at most one component for every 10 rows.
    replicates
        The number of mixtures of each size.
    random_state
        The seed of the bootstrap samples.

    Examples
    --------
    >>> X = np.vstack([np.random.default_rng(0).normal(size=(99, 2)), [[8, 8]]])
    >>> int(oddsmith.detector("egmm").fit(X).decision_scores_.argmax())
    99
    """

    _sets_giant_rows_aside = True

    components: int = 6
    replicates: int = 15
    random_state: int | None = 0

    def _fit(self, geometry: Geometry) -> Floats:
        self._require_count("components")
        self._require_count("replicates")
        with one_thread():  # EM magnifies a difference in rounding
            self.projection_ = principal_axes(geometry.X)
            Z = padded(self.projection_(geometry.X))
        rng = np.random.default_rng(self.random_state)
        sizes = range(1, max(1, min(self.components, len(Z) // ROWS_PER_COMPONENT)) + 1)
        fits = [_bag(Z, self.projection_.axes.shape[1], k, rng.spawn(self.replicates)) for k in sizes]
        self.out_of_bag_ = L = np.array([fit.out_of_bag for fit in fits]) - self.projection_.log_volume
        self.mixtures_ = [fit.mixtures for fit in fits]
        self.kept_ = np.flatnonzero(L.max() - L <= SHORTFALL * abs(L.max()))
        return self.projection_.log_volume - _mean([fits[size].log_density for size in self.kept_])

    def _score(self, X: Floats) -> Floats:
        def log_density(block: slice) -> Floats:
            panels = as_panels(padded(self.projection_(X[block]), 4).astype(np.float32))
            by_size = [_mean([m.log_density(panels) for m in self.mixtures_[size]]) for size in self.kept_]
            return _mean(by_size)[: block.stop - block.start]

        pieces = in_threads(log_density, blocks(len(X), ROWS_AT_ONCE))
        return self.projection_.log_volume - np.concatenate(pieces)


def principal_axes(X: Floats) -> Projection:
    """The fewest axes that hold 95% of the variance: none if all rows are identical."""
    mean = X[0] + (X - X[0]).mean(axis=0)  # exact in a constant column
    centred = X - mean
    largest = max(centred.max(), -centred.min())
    if largest == 0:
        return Projection(mean, np.empty((X.shape[1], 0)), 1.0)
    centred /= largest
    if len(X) >= X.shape[1]:
        squares, axes = np.linalg.eigh(centred.T @ centred)
        squares, axes = squares[::-1], axes[:, ::-1]
    else:
        axes, singular, _ = np.linalg.svd(centred.T, full_matrices=False)
        squares = singular**2
    kept = int(np.searchsorted(squares.cumsum(), VARIANCE_KEPT * squares.sum())) + 1
    return Projection(mean, axes[:, :kept].copy(), largest * math.sqrt(squares[:kept].mean() / len(X)))


def _bag(Z: Floats, d: int, k: int, generators: Sequence[np.random.Generator]) -> Bagged:
    n, em = len(Z), EM(Z, d, k)

    def replicate(rng: np.random.Generator) -> tuple[Mixture, Floats, Floats]:
        draws = rng.integers(n, size=(n,))
        return em.fit(np.bincount(draws, minlength=n), starts=draws[:k])

    mixtures, log_densities, left_out = zip(*in_threads(replicate, generators), strict=True)
    unseen = np.concatenate(left_out)
    return Bagged(mixtures, _mean(log_densities), unseen.sum(dtype=float) / max(1, len(unseen)))


def _mean(terms: Sequence[Floats]) -> Floats:
    """In float64 and in one order, however many rows there are."""
    return sum(terms, np.zeros(len(terms[0]))) / len(terms)
