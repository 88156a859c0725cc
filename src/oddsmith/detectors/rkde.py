"""Robust kernel density estimation (thesis, section 5.1.3)."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real

import numpy as np

from oddsmith.detectors.base import parameters
from oddsmith.detectors.subsampling import Subsampling
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.distances import squared_distances_from
from oddsmith.numerics.geometry import Geometry
from oddsmith.numerics.gram import FAINT, KernelSum, StoredGram

MOST_ROUNDS = 100
TREE_ROWS = 300  # for each column; with fewer, the kernel's own distances find the neighbours sooner
STARTS = ("uniform", "median")

Loss = Callable[[Floats], tuple[Floats, Floats]]  # residuals -> each one's loss, and its weight


@parameters
class RKDE(Subsampling):
    """Minus the log of a kernel density whose rows are reweighted by Hampel's loss (Kim and Scott, 2008).

    Rows that fit the density badly get less weight in it. One bandwidth suits neither very dense nor very
    sparse regions.

    Parameters
    ----------
    sigma
        The kernel's bandwidth. By default, the median distance to the nearest different row.
    percentiles
        The loss's three thresholds, as percentiles of the residuals from the median in feature space.
    start
        Whether reweighting starts from "uniform" weights or from those of that "median".
    max_rows
        A larger table is learnt from a sample of this many rows.
    random_state
        The seed of any sample.

    Examples
    --------
    >>> int(oddsmith.detector("rkde").fit([[0.0], [1.0], [2.0], [3.0], [9.0]]).decision_scores_.argmax())
    4
    """

    sigma: float | None = None
    percentiles: Sequence[float] = (50, 95, 100)
    start: str = "uniform"
    max_rows: int = 10_000
    random_state: int | None = 0

    def _fit_points(self, geometry: Geometry) -> Floats:
        self._require_positive("sigma", optional=True)
        self._require("percentiles", _are_percentiles(self.percentiles), "three rising numbers from 0 to 100")
        self._require("start", self.start in STARTS, " or ".join(map(repr, STARTS)))
        points, counts, of_row = geometry.distinct
        K = StoredGram(geometry.reference)
        self.sigma_ = float(self.sigma or _median_spacing(geometry, K))
        K.fill(self.sigma_)

        estimate = _Estimate(K, counts)
        uniform = estimate.mass, estimate.density
        a, b, c = np.percentile(estimate.minimise(_absolute, 1e-7)[of_row], self.percentiles)
        if self.start == "uniform":
            estimate.mass, estimate.density = uniform
        estimate.minimise(partial(_hampel, a=a, b=b, c=c), 1e-8)

        total = estimate.mass.sum()
        self.weights_ = (estimate.mass / counts / total)[of_row]
        self._kernel_sum = KernelSum(points, estimate.mass / total, self.sigma_)
        faint = estimate.density < FAINT * total
        scores = -np.log(np.where(faint, 1, estimate.density) / total)
        if faint.any():
            scores[faint] = self._score(points[faint])
        return scores

    def _score(self, X: Floats) -> Floats:
        return -self._kernel_sum.log(X)

    def _score_table(self, geometry: Geometry, sample: Ints) -> Floats:
        """A sampled row's own kernel would hide it among the rest, which have none, so it is left out."""
        points, counts, of_row = geometry.distinct
        scores = self._score(points)
        lone = of_row[sample][counts[of_row[sample]] == 1]
        if len(lone):
            scores[lone] = -self._kernel_sum.log(points[lone], leave_own_out=True)
        return scores[of_row]


class _Estimate:
    """Each point's `mass`, which is not normalised, and `density` = K @ mass."""

    def __init__(self, K: StoredGram, counts: Ints) -> None:
        self._K, self._counts = K, counts
        self.mass: Floats = counts.astype(np.float64)
        self.density = K.times(self.mass)

    def minimise(self, loss: Loss, tolerance: float) -> Floats:
        """Iteratively reweighted least squares. Returns the last residuals."""
        previous = np.inf
        for rounds in range(MOST_ROUNDS + 1):
            residuals = self._residuals()
            losses, weights = loss(residuals)
            total = (self._counts * losses).sum()
            if abs(total - previous) < tolerance * previous or rounds == MOST_ROUNDS or not weights.any():
                break
            mass, previous = self._counts * weights, total
            self.mass, self.density = mass, self._K.times(mass)
        return residuals

    def _residuals(self) -> Floats:
        """Each point's distance from the estimate, in the kernel's feature space."""
        w, Kw = self.mass / self.mass.sum(), self.density / self.mass.sum()
        return np.sqrt(np.maximum(1 - 2 * Kw + (w * Kw).sum(), 1e-24))


def _absolute(r: Floats) -> tuple[Floats, Floats]:
    return r, r.min() / r


def _hampel(r: Floats, a: float, b: float, c: float) -> tuple[Floats, Floats]:
    """Quadratic up to a, linear up to b, levelling off up to c, and flat from there."""
    left = np.clip((c - r) / (c - b), 0, 1) if c > b else (r < c).astype(np.float64)
    losses = np.minimum(r, a) ** 2 / 2 + a * (np.clip(r, a, b) - a) + a * (c - b) * (1 - left**2) / 2
    return losses, np.minimum(1, a / r) * left


def _median_spacing(geometry: Geometry, K: StoredGram) -> float:
    points, _, of_row = geometry.distinct
    if len(points) == 1:
        return 1.0
    if len(points) > TREE_ROWS * points.shape[1]:
        spacing = geometry.neighbours(2).distance[:, 1]
    else:
        spacing = K.measure()
        if (unsure := np.isnan(spacing)).any():
            spacing[unsure] = geometry.search.nearest(points[unsure], 2).distance[:, 1]
    middle = of_row[np.argsort(spacing[of_row])[[(len(of_row) - 1) // 2, len(of_row) // 2]]]
    exact = [np.partition(squared_distances_from(points, point), 1)[1] for point in points[middle]]
    return float(np.sqrt(exact).mean()) or 1.0


def _are_percentiles(given: object) -> bool:
    values = list(given) if isinstance(given, Sequence | np.ndarray) else []
    if len(values) != 3 or not all(isinstance(value, Real) for value in values):
        return False
    return bool(0 <= values[0] <= values[1] <= values[2] <= 100)
