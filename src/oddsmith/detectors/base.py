"""What the built-in detectors have in common."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from oddsmith.errors import InputError
from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.geometry import Geometry


class Detector(BaseEstimator, ABC):
    """Fit on unlabelled rows, then score them or new ones. A higher score is more anomalous."""

    def fit(self, X: ArrayLike | Geometry, y: None = None) -> Self:
        """Learn from `X` and put its rows' scores in `decision_scores_`. `y` is ignored."""
        geometry = X if isinstance(X, Geometry) else Geometry(as_matrix(X))
        self.n_features_in_ = geometry.X.shape[1]
        self.decision_scores_ = self._fit(geometry)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Score new rows, each on its own."""
        return self._score(as_matrix(X))

    @abstractmethod
    def _fit(self, geometry: Geometry) -> Floats: ...

    @abstractmethod
    def _score(self, X: Floats) -> Floats: ...


def as_matrix(X: ArrayLike) -> Floats:
    matrix = np.ascontiguousarray(X, dtype=np.float64)
    if not np.isfinite(matrix).all():
        raise InputError("X holds NaN or infinity.")
    return matrix
