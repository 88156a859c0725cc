"""The one-class support vector machine (thesis, section 5.2.1)."""

import numpy as np

from oddsmith.detectors.svm.boundary import Boundary
from oddsmith.numerics.geometry import Geometry
from oddsmith.numerics.gram import rbf_totals


class OCSVM(Boundary):
    """Minus libsvm's decision value for the one-class SVM (Schölkopf and others, 1999).

    A score is positive outside the boundary. The default kernel is wide, so it misses anomalies that lie
    between clusters.

    Parameters
    ----------
    nu
        The share of the rows that may lie outside the boundary.
    sigma
        The kernel's bandwidth. By default, the one under which a row's nearest different row and its
        farthest look most unlike (the DFN rule).
    max_rows
        A larger table is learnt from a sample of this many rows.
    random_state
        The seed of any sample.

    Examples
    --------
    >>> fitted = oddsmith.detector("ocsvm").fit([[0.0], [1.0], [2.0], [3.0]])
    >>> fitted.decision_function([[1.5], [9.0]]) > 0.01
    array([False,  True])
    """

    def _bandwidth(self, geometry: Geometry) -> float:
        counts = geometry.distinct.counts
        near, far = geometry.neighbours(2).distance[:, -1], geometry.reference.farthest()
        grid = np.geomspace(0.01, 10, 300)
        distances, weights = np.concatenate([near, far]) / geometry.radius, np.concatenate([counts, -counts])
        return geometry.radius * grid[rbf_totals(distances, weights, grid).argmax()]

    def _score_factor(self, outside: float) -> float:
        return outside
