"""Distance to the k-th nearest neighbour (thesis, section 5.3.1)."""

from oddsmith.detectors.base import Detector, parameters
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.geometry import Geometry
from oddsmith.numerics.neighbours import Neighbours


@parameters
class KNN(Detector):
    """The distance to the `k`-th nearest other row.

    It misses anomalies that come in clusters of more than `k`.

    Parameters
    ----------
    k
        Which neighbour to measure to. Each copy of a row counts.

    Examples
    --------
    >>> oddsmith.detector("knn", k=2).fit([[0.0], [1.0], [2.0], [9.0]]).decision_scores_
    array([2., 1., 2., 8.])
    """

    k: int = 5

    def _fit(self, geometry: Geometry) -> Floats:
        self._require_count("k")
        self.k_ = int(self.k)
        with_itself = self.k_ + 1
        self._require_rows(geometry, with_itself)
        self._search, self._counts = geometry.search, geometry.distinct.counts
        return self._distance(geometry.neighbours(with_itself), with_itself)[geometry.distinct.of_row]

    def _score(self, X: Floats) -> Floats:
        return self._search.map(lambda _, near: self._distance(near, self.k_), X, self.k_)

    def _distance(self, near: Neighbours, rows: int) -> Floats:
        """The score from the nearest `rows` rows, of which a fitted row is itself the first."""
        return near.kth_distance(self._counts, rows)
