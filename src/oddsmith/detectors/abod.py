"""Angle-based outlier detection among the nearest neighbours (thesis, section 5.3.3)."""

import numpy as np

from oddsmith.detectors.base import parameters
from oddsmith.detectors.subsampling import Subsampling
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.geometry import Geometry
from oddsmith.numerics.jit import kernel
from oddsmith.numerics.neighbours import Neighbours
from oddsmith.numerics.threads import blocks, in_threads

WIDEST = 1e150  # keeps a variance finite where the distances are next to nothing


@parameters
class ABOD(Subsampling):
    """Minus the variance of the angles under which a row sees pairs of its neighbours.

    With u and v the vectors to two of the `k` nearest distinct rows, this is the variance of
    u.v / (|u|^2 |v|^2), weighted by 1 / (|u| |v|) (Kriegel and others, 2008). A row inside a cluster sees its
    neighbours all around it, and an outlier sees them far off in one direction.

    Parameters
    ----------
    k
        The number of neighbours. By default 0.5% of the distinct rows, and at least 3.
    plain_angle
        Take the variance of the angles themselves, which ignores how far the neighbours are.
    max_rows
        With the default `k`, a larger table is learnt from a sample of this many rows.
    random_state
        The seed of that sample.

    Examples
    --------
    >>> int(oddsmith.detector("abod").fit([[0, 0], [0, 1], [1, 0], [1, 1], [7, 8]]).decision_scores_.argmax())
    4
    """

    k: int | None = None
    plain_angle: bool = False
    max_rows: int = 20_000
    random_state: int | None = 0

    def _fit_points(self, geometry: Geometry) -> Floats:
        self._require_count("k", 3, optional=True)
        self._require("plain_angle", self.plain_angle in (True, False), "True or False")
        self._points, self._counts, _ = geometry.distinct
        self.k_ = min(int(self.k or max(3, len(self._points) // 200)), len(geometry.X))
        self._search = geometry.search
        near = geometry.neighbours(self.k_ + 1)
        parts = blocks(len(self._points), 1024)
        return np.concatenate(in_threads(lambda at: self._scores(self._points[at], near.part(at)), parts))

    def _score(self, X: Floats) -> Floats:
        return self._search.map(self._scores, X, self.k_ + 1)

    def _scores(self, X: Floats, near: Neighbours) -> Floats:
        variances = _variances(X, self._points, *near, self._counts, self.k_, bool(self.plain_angle))
        return -np.minimum(variances, WIDEST)


@kernel(fastmath={"contract", "reassoc"})
def _variances(
    X: Floats, P: Floats, point: Ints, distance: Floats, counts: Ints, k: int, plain_angle: bool
) -> Floats:
    d = X.shape[1]
    variances = np.empty(len(X), np.float64)
    U = np.empty((k, d), np.float64)
    near, cosines = np.empty(k, np.float64), np.empty(k + 3, np.float64)
    for i in range(len(X)):
        # Unit vectors to the neighbours, and their nearness 1 / |u| in units of the nearest's.
        found, unit, copies = 0, 0.0, 1
        for j in range(point.shape[1]):
            r, p = distance[i, j], point[i, j]
            if r == 0:
                copies = counts[p]
            elif found < k:
                unit = unit if found else r
                near[found], shrink = 1.0 if plain_angle else unit / r, 1 / r
                for f in range(d):
                    U[found, f] = (P[p, f] - X[i, f]) * shrink
                found += 1

        origin = weight = first = second = 0.0
        for a in range(1, found):
            for b in range(0, a, 4):  # four products for each load of U[a]; those past a are not used
                c0 = c1 = c2 = c3 = 0.0
                b1, b2, b3 = min(b + 1, a), min(b + 2, a), min(b + 3, a)
                for f in range(d):
                    u = U[a, f]
                    c0, c1, c2, c3 = c0 + u * U[b, f], c1 + u * U[b1, f], c2 + u * U[b2, f], c3 + u * U[b3, f]
                cosines[b], cosines[b + 1], cosines[b + 2], cosines[b + 3] = c0, c1, c2, c3
            for b in range(a if plain_angle else 0):
                cosines[b] = np.arccos(min(max(cosines[b], -1.0), 1.0))
            if a == 1:  # the heaviest pair's value is near enough to the mean that nothing cancels
                origin = near[1] * cosines[0]
            for b in range(a):
                w = near[a] * near[b]
                z = w * cosines[b] - origin
                weight, first, second = weight + w, first + w * z, second + w * z * z

        variance = second / weight - (first / weight) ** 2 if found > 2 else 0.0
        if found < 3 or variance < 1e-28 * near[1] ** 2:
            # All pairs look alike, as right angles on a grid do, which is no sign of an outlier. Take the
            # variance that random directions would have at this distance, once for each copy of the row.
            variance = copies / d * (near[1] ** 2 if found > 1 else 1.0)
        variances[i] = variance if plain_angle else variance / unit**4
    return variances
