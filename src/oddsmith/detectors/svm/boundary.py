"""What the one-class SVM and SVDD share: with an RBF kernel they solve the same problem."""

from abc import abstractmethod

import numpy as np

from oddsmith.detectors.base import parameters
from oddsmith.detectors.subsampling import Subsampling
from oddsmith.detectors.svm.solver import solve
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.geometry import Geometry
from oddsmith.numerics.gram import KernelSum


@parameters
class Boundary(Subsampling):
    """Encloses all but a share `nu` of the rows. A score is positive outside the boundary."""

    _sets_giant_rows_aside = True

    nu: float = 0.1
    sigma: float | None = None
    max_rows: int = 20_000
    random_state: int | None = 0

    def _fit_points(self, geometry: Geometry) -> Floats:
        self._require_positive("nu", 1)
        self._require_positive("sigma", optional=True)
        points, counts, _ = geometry.distinct
        self.sigma_ = float(self.sigma or self._bandwidth(geometry))
        outside = self.nu * len(geometry.X)
        # At least as tight as libsvm's default of 0.001, whose coefficients sum to `outside`.
        tolerance = min(1e-6, 1e-3 / outside)
        a, Ka, self._rho = solve(geometry.reference, self.sigma_, counts / outside, tolerance)
        self._kernel_sum = KernelSum(points, a, self.sigma_)
        self._factor = self._score_factor(outside)
        return self._factor * (self._rho - Ka)

    def _score(self, X: Floats) -> Floats:
        return self._factor * (self._rho - np.exp(self._kernel_sum.log(X)))

    @abstractmethod
    def _bandwidth(self, geometry: Geometry) -> float: ...

    @abstractmethod
    def _score_factor(self, outside: float) -> float:
        """The score is this multiple of rho - Ka, where the coefficients a sum to 1."""
