"""The local outlier factor (thesis, section 5.3.2)."""

import numpy as np

from oddsmith.detectors.base import parameters
from oddsmith.detectors.subsampling import Subsampling
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.geometry import Geometry
from oddsmith.numerics.jit import kernel
from oddsmith.numerics.neighbours import Neighbours

Lists = list[tuple[Ints, Neighbours]]


@parameters
class LOF(Subsampling):
    """How much denser a row's neighbours are than it is (Breunig, Kriegel, Ng and Sander, 2000).

    A score near 1 is ordinary. Distances are the paper's k-distinct distances, so copies of a row cannot make
    a density infinite. Every row tied with the k-th is a neighbour too.

    Parameters
    ----------
    k
        The number of distinct rows in a neighbourhood. By default it holds 3% of the rows and 3% of the
        distinct rows, and at least 3.
    max_rows
        With the default `k`, a larger table is learnt from a sample of this many rows.
    random_state
        The seed of that sample.

    Examples
    --------
    >>> oddsmith.detector("lof", k=2).fit([[0.0], [1.0], [2.0], [3.0], [9.0]]).decision_scores_.round(2)
    array([1.  , 1.  , 1.  , 1.  , 4.33])
    """

    k: int | None = None
    max_rows: int = 20_000
    random_state: int | None = 0

    def _fit_points(self, geometry: Geometry) -> Floats:
        self._require_count("k", optional=True)
        points, self._counts, _ = geometry.distinct
        self.k_ = min(self._k_for(len(geometry.X)), len(geometry.X) - 1)
        # Past half of the distinct rows, every neighbourhood would reach out to the outliers.
        self._distinct_k = min(self._k_for(len(points)), (len(points) - 1) // 2)
        self._listed = self.k_ + self.k_ // 16 + 2  # the row itself, and room for a few ties
        self._search = geometry.search
        near = geometry.neighbours(self._listed)
        radius = self._k_distance(near, own=True)
        # With one or two distinct rows, there is no spacing but the distance between them.
        self._radius = radius = np.where(radius > 0, radius, near.distance.max() / 2 or 1.0)
        lists = self._with_ties(points, near, radius)
        reach = self._mean(lists, radius, radius, own=True, reach=True)
        self._density = 1 / reach
        return reach * self._mean(lists, radius, self._density, own=True)

    def _score(self, X: Floats) -> Floats:
        def factors(rows: Floats, near: Neighbours) -> Floats:
            radius = self._k_distance(near, own=False)
            lists = self._with_ties(rows, near, radius)
            density = self._mean(lists, radius, self._density, own=False)
            return self._mean(lists, radius, self._radius, own=False, reach=True) * density

        return self._search.map(factors, X, self._listed)

    def _k_for(self, rows: int) -> int:
        return int(self.k or max(3, 3 * rows // 100))

    def _k_distance(self, near: Neighbours, *, own: bool) -> Floats:
        """The least radius that holds both enough rows and enough distinct ones."""
        to_distinct = near.distance[:, max(self._distinct_k + own - 1, 0)]
        return np.maximum(to_distinct, near.kth_distance(self._counts, self.k_ + own))

    def _with_ties(self, X: Floats, near: Neighbours, radius: Floats) -> Lists:
        """The lists, and then longer ones for the rows whose list ends in a tie with the k-th."""
        rows: Ints = np.arange(len(X))
        lists = [(rows, near)]
        while near.point.shape[1] < len(self._counts):
            rows = rows[near.distance[:, -1] <= radius[rows]]
            if not len(rows):
                break
            near = self._search.nearest(X[rows], 2 * near.point.shape[1])
            lists.append((rows, near))
        return lists

    def _mean(
        self, lists: Lists, radius: Floats, values: Floats, *, own: bool, reach: bool = False
    ) -> Floats:
        means = np.empty(len(radius))
        for rows, near in lists:
            means[rows] = _means(near, radius[rows], self._counts, values, own, reach)
        return means


@kernel
def _means(near: Neighbours, radius: Floats, counts: Ints, values: Floats, own: bool, reach: bool) -> Floats:
    """The mean of `values` over the rows within each query's radius. If `own`, the first is the query.

    If `reach`, a value counts as at least its row's distance, which makes it a reachability distance.
    """
    point, distance = near
    means = np.empty(len(point), np.float64)
    for i in range(len(point)):
        total, rows = 0.0, 0
        for j in range(point.shape[1]):
            if distance[i, j] > radius[i]:
                break
            p = np.uint64(point[i, j])
            copies = counts[p] - (own and j == 0)
            total += copies * (max(values[p], distance[i, j]) if reach else values[p])
            rows += copies
        means[i] = total / rows
    return means
