"""Non-parametric diffusion time estimation."""

from oddsmith.detectors.knn import KNN
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.neighbours import Neighbours


class DTENP(KNN):
    """The mean distance to the `k` nearest other rows (Livernoche, Jain, Hezaveh and Ravanbakhsh, 2024).

    The paper asks how long noise would have to diffuse a fitted row to reach the one in hand. That time rises
    with this distance, so the two rank rows alike, and the authors' code advises computing the distance. It
    is among the best detectors when the fitted rows are all normal, and misses clusters of more than `k`.

    Parameters
    ----------
    k
        The number of neighbours. Each copy of a row counts.

    Examples
    --------
    >>> oddsmith.detector("dte-np", k=2).fit([[0.0], [1.0], [2.0], [9.0]]).decision_scores_
    array([1.5, 1. , 1.5, 7.5])
    """

    def _distance(self, near: Neighbours, rows: int) -> Floats:
        return near.total_distance(self._counts, rows) / self.k_
