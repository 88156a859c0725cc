"""What a detector whose cost grows with the square of the rows does on a large table."""

import warnings
from abc import abstractmethod

import numpy as np

from oddsmith.detectors.base import Detector
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.geometry import Geometry


class SubsampleWarning(UserWarning):
    """A detector learnt from a sample of the rows. It still scored all of them."""


class Subsampling(Detector):
    """Learns from all the rows, or from a random `max_rows` of them. `fitted_rows_` says from how many."""

    max_rows: int
    random_state: int | None

    def _fit(self, geometry: Geometry) -> Floats:
        self._require_count("max_rows", 2)
        X = geometry.X
        quadratic = getattr(self, "k", None) is None  # a default k is a share of the rows
        self.fitted_rows_ = min(len(X), self.max_rows) if quadratic else len(X)
        if self.fitted_rows_ == len(X):
            return self._fit_points(geometry)[geometry.distinct.of_row]
        warnings.warn(
            f"{self._name} learns from a random {self.fitted_rows_:,} of the {len(X):,} rows, and scores all "
            "of them. Raise max_rows to learn from more.",
            SubsampleWarning,
            stacklevel=3,
        )
        sample = self._draw(len(X), self.fitted_rows_)
        self._fit_points(Geometry(X[sample]))
        return self._score_table(geometry, sample)

    @abstractmethod
    def _fit_points(self, geometry: Geometry) -> Floats:
        """Learn from all of `geometry`, and score its distinct rows."""

    def _score_table(self, geometry: Geometry, sample: Ints) -> Floats:
        return self._score(geometry.X)

    def _draw(self, rows: int, size: int) -> Ints:
        return np.sort(np.random.default_rng(self.random_state).choice(rows, size, replace=False))
