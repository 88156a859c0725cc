"""Support vector data description (thesis, section 5.2.2)."""

from collections.abc import Callable

import numpy as np

from oddsmith.detectors.base import parameters
from oddsmith.detectors.svm.boundary import Boundary
from oddsmith.detectors.svm.solver import combined_rows, descend, first_guess
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.geometry import Geometry
from oddsmith.numerics.gram import Gram
from oddsmith.numerics.simd import aligned

SEARCH_ROWS = 1000


@parameters
class SVDD(Boundary):
    """The squared distance from the centre of a ball in feature space, less its squared radius.

    The ball is the smallest that holds most of the rows (Tax and Duin, 2004). Its ranking is often close to
    that of the distance from the mean.

    Parameters
    ----------
    nu
        The share of the rows that may lie outside the ball.
    sigma
        The kernel's bandwidth. By default, the one where the optimal value falls fastest, on at most 1,000
        random rows (the peak criterion of Kakde and others, 2016).
    max_rows
        A larger table is learnt from a sample of this many rows.
    random_state
        The seed of any sample.

    Examples
    --------
    >>> fitted = oddsmith.detector("svdd").fit([[0.0], [1.0], [2.0], [3.0]])
    >>> fitted.decision_function([[1.5], [9.0]]) > 0.1
    array([False,  True])
    """

    nu: float = 0.5

    def _bandwidth(self, geometry: Geometry) -> float:
        grid = geometry.radius * np.linspace(0.02, 2, 100)
        if len(geometry.X) > SEARCH_ROWS:
            geometry = Geometry(geometry.X[self._draw(len(geometry.X), SEARCH_ROWS)])
        caps = geometry.distinct.counts / (self.nu * len(geometry.X))
        reference = geometry.reference
        rough = reference.rough(reference.framed_points)
        K = aligned(rough.shape, np.float32)
        solved = {np.inf: first_guess(geometry.distinct.points, caps)}

        def minimum(sigma: float) -> float:
            a = solved[min(solved, key=lambda other: abs(other - sigma))].copy()
            Gram(reference, sigma).fill(K, slice(0, len(K)), rough)
            Ka = combined_rows(K, a)
            descend(K, a, Ka, caps, 1e-6)
            solved[sigma] = a
            return float((a * Ka).sum())

        return grid[steepest(minimum, grid)]

    def _score_factor(self, outside: float) -> float:
        return 2.0


def steepest(minimum: Callable[[float], float], grid: Floats) -> int:
    """`np.gradient([minimum(s) for s in grid]).argmax()`, where `minimum(s)` is the least a'Ka.

    Few of the problems need solving. As s grows, Q = min a'Ka rises, and by Jensen's inequality so does
    -s^2 log Q. Each value of Q therefore bounds all the others, and with them every slope.
    """
    low, high = np.zeros(len(grid)), np.ones(len(grid))
    places, known = np.arange(len(grid)), np.zeros(len(grid), bool)
    before, after = np.maximum(places - 1, 0), np.minimum(places + 1, len(grid) - 1)
    at = len(grid) // 2
    while True:
        Q = min(minimum(grid[at]), 1.0)
        bound = Q ** ((grid[at] / grid) ** 2)
        low = np.where(known, low, np.maximum(low, np.minimum(Q, bound)))
        high = np.where(known, high, np.minimum(high, np.maximum(Q, bound)))
        low[at], high[at], known[at] = Q, Q, True
        best = int(((high[after] - low[before]) / (after - before)).argmax())
        wanted = before[best] if known[after[best]] else after[best]
        if known[wanted]:
            return best
        gap = places[~known & (known.cumsum() == known[:wanted].sum())]  # the unsolved run around it
        at = gap[len(gap) // 2]
