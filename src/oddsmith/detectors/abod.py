"""Angle-based outlier detection among the nearest neighbours (thesis, Appendix E.8)."""

import numpy as np

from oddsmith.detectors.subsampling import Subsampling
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.geometry import Geometry
from oddsmith.numerics.jit import kernel
from oddsmith.numerics.neighbours import Neighbours
from oddsmith.numerics.threads import blocks, in_threads


class ABOD(Subsampling):
    """Minus the variance of the angles under which a row sees pairs of its neighbours.

    With u and v the vectors to two of the `k` nearest rows that differ from it, this is the variance of
    u.v / (|u|^2 |v|^2), weighted by 1 / (|u| |v|) (Kriegel, Schubert and Zimek, 2008). `plain_angle` takes
    the variance of the angles themselves. `k` defaults to 0.5% of the rows, and at least 3.

    Neighbours that are all copies of one row give a variance of 0, which is the highest score.

    >>> int(ABOD().fit([[0, 0], [0, 1], [1, 0], [1, 1], [7, 8]]).decision_scores_.argmax())
    4
    """

    def __init__(
        self,
        k: int | None = None,
        plain_angle: bool = False,
        max_rows: int = 20_000,
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.plain_angle = plain_angle
        self.max_rows = max_rows
        self.random_state = random_state

    def _is_quadratic(self) -> bool:
        return self.k is None

    def _fit_points(self, geometry: Geometry) -> Floats:
        self._require_count("k", 3, optional=True)
        self._require("plain_angle", self.plain_angle in (True, False), "True or False")
        n = len(geometry.X)
        self.k_ = min(int(self.k or max(3, n // 200)), n)
        self._search, self._counts = geometry.search, geometry.distinct.counts
        points, near = geometry.distinct.points, geometry.neighbours(self.k_ + 1)
        parts = in_threads(lambda at: self._variances(points[at], near.part(at)), blocks(len(points), 1024))
        variances = np.concatenate(parts)
        self._widest = np.nanmax(variances, initial=0)
        return self._as_scores(variances)

    def _score(self, X: Floats) -> Floats:
        return self._as_scores(self._search.map(self._variances, X, self.k_ + 1))

    def _as_scores(self, variances: Floats) -> Floats:
        """A row that differs from fewer than three others is as ordinary as any."""
        return 0.0 - np.nan_to_num(variances, nan=self._widest)

    def _variances(self, X: Floats, near: Neighbours) -> Floats:
        points = self._search.cloud.points
        variances = np.empty(len(X))
        for at in blocks(len(X), max(1, 2**15 // (self.k_ * max(self.k_, X.shape[1])))):
            U, length, copies = _directions(X[at], points, *near.part(at), self._counts, self.k_)
            cosines = U @ U.transpose(0, 2, 1)
            if self.plain_angle:
                cosines, length = np.arccos(np.clip(cosines, -1, 1)), np.ones_like(length)
            variances[at] = _variances(cosines, length, copies)
        return variances


@kernel
def _directions(
    X: Floats, P: Floats, point: Ints, distance: Floats, counts: Ints, k: int
) -> tuple[Floats, Floats, Ints]:
    """Unit vectors and distances to each row's k nearest different rows, and how many of those it has."""
    U = np.empty((len(X), k, X.shape[1]), np.float64)
    length = np.empty((len(X), k), np.float64)
    found = np.empty(len(X), np.int64)
    for i in range(len(X)):
        a = 0
        for j in range(point.shape[1]):
            if distance[i, j] > 0:
                x, p, shrink = X[i], P[point[i, j]], 1 / distance[i, j]
                for _ in range(min(counts[point[i, j]], k - a)):
                    u = U[i, a]
                    for f in range(len(u)):
                        u[f] = (p[f] - x[f]) * shrink
                    length[i, a] = distance[i, j]
                    a += 1
            if a == k:
                break
        found[i] = a
        for unused in range(a, k):
            for f in range(X.shape[1]):
                U[i, unused, f] = 0
    return U, length, found


@kernel(fastmath={"contract", "reassoc"})
def _variances(cosines: Floats, length: Floats, found: Ints) -> Floats:
    """The variance over pairs of z = w cos, weighted by w = 1 / (|u| |v|). NaN with under three rows."""
    variances = np.empty(len(found), np.float64)
    near = np.empty(length.shape[1], np.float64)
    for i in range(len(found)):
        if found[i] < 3:
            variances[i] = np.nan
            continue
        unit = length[i, 0]
        for a in range(found[i]):
            near[a] = unit / length[i, a]
        # The heaviest pair's z is near enough to the mean that nothing cancels.
        origin = near[1] * cosines[i, 1, 0]
        weight = first = second = 0.0
        for a in range(1, found[i]):
            row = cosines[i, a]
            for b in range(a):
                w = near[a] * near[b]
                z = w * row[b] - origin
                weight += w
                first += w * z
                second += w * z * z
        variance = second / weight - (first / weight) ** 2
        variances[i] = (
            variance / unit**4 if variance > 1e-28 * near[1] ** 2 else 0.0
        )  # under that is rounding
    return variances
