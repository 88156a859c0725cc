"""Distance to the k-th nearest neighbour (thesis, section 5.3.1)."""

from oddsmith.detectors.base import Detector
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.geometry import Geometry


class KNN(Detector):
    """The distance to the `k`-th nearest other row. Copies count.

    It misses anomalies that come in clusters of more than `k`.

    >>> KNN(k=2).fit([[0.0], [1.0], [2.0], [9.0]]).decision_scores_
    array([2., 1., 2., 8.])
    """

    def __init__(self, k: int = 5) -> None:
        self.k = k

    def _fit(self, geometry: Geometry) -> Floats:
        self._require_count("k")
        self.k_ = int(self.k)
        self._require_rows(geometry, self.k_ + 1)
        self._search, self._counts = geometry.search, geometry.distinct.counts
        with_itself = self.k_ + 1
        return geometry.neighbours(with_itself).kth_distance(self._counts, with_itself)[
            geometry.distinct.of_row
        ]

    def _score(self, X: Floats) -> Floats:
        return self._search.map(lambda _, near: near.kth_distance(self._counts, self.k_), X, self.k_)
