"""What the built-in detectors have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Integral, Real
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
lazy import pandas as pd

from oddsmith.detectors.registry import BUILT_IN
from oddsmith.errors import InputError
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.geometry import Geometry

LARGEST = 1e50  # ABOD divides by the fourth power of a distance, which must not overflow
parameters = dataclass(eq=False, repr=False)  # makes a detector's constructor from its annotated fields


class UnfittedError(InputError, NotFittedError):
    """New rows were given to a detector that has learnt nothing yet."""


class NotNumbersError(InputError, TypeError):
    """A table holds cells that are not real numbers."""


class Detector(BaseEstimator, ABC):
    """Fit on unlabelled rows, then score them or new ones.

    `decision_scores_` and `decision_function` follow PyOD: higher is more anomalous. `score_samples`,
    `predict` and `fit_predict` follow scikit-learn: lower is more anomalous, and -1 marks an anomaly.
    Since scikit-learn's `OutlierMixin` promises the other sign of `decision_function`, this is not one.
    """

    # True where a model rests on a mean, a variance or a range, which one giant cell would swamp.
    _sets_giant_rows_aside: ClassVar[bool] = False

    def fit(self, X: ArrayLike | Geometry, y: object = None) -> Self:
        """Learn from the rows of `X`, and put their scores in `decision_scores_`.

        Parameters
        ----------
        X
            An array or a DataFrame, with a row for each case.
        y
            Ignored. Pipelines pass it.

        Examples
        --------
        >>> oddsmith.detector("knn", k=1).fit([[0.0], [1.0], [9.0]]).decision_scores_
        array([1., 1., 8.])
        """
        self.__dict__.pop("decision_scores_", None)  # a fit that fails leaves the detector unfitted
        geometry = X if isinstance(X, Geometry) else Geometry(self._encode(X, fitting=True))
        self._require_rows(geometry, 2)
        if hasattr(self, "random_state"):
            self._require_count("random_state", 0, optional=True)
        self.n_features_in_ = getattr(X, "shape", geometry.X.shape)[1]
        self._columns = _column_names(X)
        if self._sets_giant_rows_aside and len(geometry.giant_rows):
            self.decision_scores_ = self._fit_without(geometry.giant_rows, geometry.X)
        else:
            self.decision_scores_ = self._fit(geometry)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Score new rows, each on its own. Higher is more anomalous.

        Parameters
        ----------
        X
            Rows with the columns that the detector was fitted on.

        Examples
        --------
        >>> oddsmith.detector("knn", k=1).fit([[0.0], [1.0]]).decision_function([[0.5], [9.0]])
        array([0.5, 8. ])
        """
        if not self.__sklearn_is_fitted__():
            raise UnfittedError(f"{self._name} has not been fitted: call fit(X) first.")
        for given, fitted in zip(_column_names(X), self._columns, strict=False):
            if given != fitted:
                raise InputError(
                    f"X has the column {given!r} where {self._name} was fitted on {fitted!r}. "
                    "Give the same columns in the same order."
                )
        rows = self._encode(X, fitting=False)
        width = getattr(X, "shape", rows.shape)[1]
        if width != self.n_features_in_:
            raise InputError(
                f"X has {width} features, but {type(self).__name__} is expecting {self.n_features_in_} "
                "features as input. Give the columns that it was fitted on."
            )
        return self._score(rows) if len(rows) else np.empty(0)

    def score_samples(self, X: ArrayLike) -> Floats:
        """Minus `decision_function`: as in scikit-learn, lower is more anomalous.

        Parameters
        ----------
        X
            Rows with the columns that the detector was fitted on.

        Examples
        --------
        >>> oddsmith.detector("knn", k=1).fit([[0.0], [1.0]]).score_samples([[0.5], [9.0]])
        array([-0.5, -8. ])
        """
        return -self.decision_function(X)

    def predict(self, X: ArrayLike, contamination: float = 0.1) -> Ints:
        """Label new rows as scikit-learn does: -1 for an anomaly, and 1 for a normal row.

        Parameters
        ----------
        X
            Rows with the columns that the detector was fitted on.
        contamination
            The threshold is the score that this share of the fitted rows exceed.

        Examples
        --------
        >>> oddsmith.detector("knn", k=1).fit([[0.0], [1.0], [3.0]]).predict([[0.5], [9.0]])
        array([ 1, -1])
        """
        return self._labels(self.decision_function(X), contamination)

    def fit_predict(self, X: ArrayLike, y: object = None, contamination: float = 0.1) -> Ints:
        """Fit, and label the fitted rows: -1 for an anomaly, and 1 for a normal row.

        Parameters
        ----------
        X
            An array or a DataFrame, with a row for each case.
        y
            Ignored. Pipelines pass it.
        contamination
            The share of the rows to label as anomalies. Rows with equal scores get the same label.

        Examples
        --------
        >>> oddsmith.detector("knn", k=1).fit_predict([[0.0], [1.0], [2.0], [9.0]], contamination=0.25)
        array([ 1,  1,  1, -1])
        """
        return self._labels(self.fit(X).decision_scores_, contamination)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "decision_scores_")

    @abstractmethod
    def _fit(self, geometry: Geometry) -> Floats: ...

    @abstractmethod
    def _score(self, X: Floats) -> Floats: ...

    def _encode(self, X: ArrayLike, *, fitting: bool) -> Floats:
        """The user's table as a matrix of the detector's own. Override it to accept more than numbers."""
        return as_matrix(X, copy=fitting or None)

    def _fit_without(self, giants: Ints, X: Floats) -> Floats:
        """Learn from the other rows. The giants are scored as new rows, but never below another row."""
        others = self._fit(Geometry(np.delete(X, giants, axis=0)))
        above_all = np.nextafter(others.max(), np.inf)
        return np.insert(others, giants - np.arange(len(giants)), self._score(X[giants]).clip(min=above_all))

    def _labels(self, scores: Floats, contamination: float) -> Ints:
        if not (isinstance(contamination, Real) and 0 < float(contamination) <= 0.5):
            raise InputError(f"contamination must be a share above 0 and at most 0.5, not {contamination!r}.")
        fitted = self.decision_scores_
        threshold = np.quantile(fitted, 1 - contamination)
        if fitted.min() < threshold == fitted.max():  # a tie at the top must not hide all of its rows
            threshold = np.nextafter(threshold, -np.inf)
        return np.where(scores > threshold, -1, 1)

    @property
    def _name(self) -> str:
        class_name = type(self).__name__
        names = (name for name, record in BUILT_IN.items() if record.place.endswith(f":{class_name}"))
        return next(names, class_name)

    def _require(self, parameter: str, holds: bool, expected: str) -> None:
        if not holds:
            given = getattr(self, parameter)
            raise InputError(f"{self._name}: {parameter} must be {expected}, not {given!r}.")

    def _require_count(self, parameter: str, least: int = 1, *, optional: bool = False) -> None:
        """The parameter must be a whole number, or None if it is optional."""
        value = getattr(self, parameter)
        holds = optional if value is None else isinstance(value, Integral) and int(value) >= least
        self._require(parameter, holds, f"a whole number, {least} or more")

    def _require_positive(self, parameter: str, most: float = LARGEST, *, optional: bool = False) -> None:
        """The parameter must be a number in (0, most], or None if it is optional."""
        value = getattr(self, parameter)
        holds = optional if value is None else isinstance(value, Real) and 0 < float(value) <= most
        limit = f" and at most {most:g}" if most < LARGEST else ""
        self._require(parameter, holds, f"a number above 0{limit}")

    def _require_rows(self, geometry: Geometry, least: int) -> None:
        if len(geometry.X) < least:
            raise InputError(f"{self!r} needs at least {least} rows, but X has n_samples={len(geometry.X)}.")


def as_matrix(X: ArrayLike, copy: bool | None = None, *, gaps: bool = False) -> Floats:
    """`X` as writable float64 rows, finite unless `gaps` allows NaN, or an error that says where not."""
    if issparse(X):
        raise NotNumbersError("X is sparse, and the detectors need a dense table. Pass X.toarray().")
    try:
        cells = np.asarray(X)
        if np.iscomplexobj(cells):
            raise TypeError("Complex data not supported")
        if cells.dtype == object and isinstance(X, pd.DataFrame):
            cells = X.astype(np.float64).to_numpy()  # turns pd.NA into NaN
        matrix = np.array(cells, dtype=np.float64, order="C", copy=copy)
    except (TypeError, ValueError) as error:
        raise NotNumbersError(
            f"X must be a table of numbers ({error}). oddsmith.read_table encodes text columns."
        ) from None
    if matrix.ndim != 2:
        raise InputError(
            f"X must have rows and columns, but its shape is {matrix.shape}. Reshape your data with "
            "X.reshape(-1, 1) for one column, or X.reshape(1, -1) for one row."
        )
    if matrix.shape[1] == 0:
        raise InputError(f"X has 0 feature(s) (shape={matrix.shape}) while a minimum of 1 is required.")
    lowest, highest = (np.fmin, np.fmax) if gaps else (np.minimum, np.maximum)
    low, high = lowest.reduce(matrix, axis=None, initial=0), highest.reduce(matrix, axis=None, initial=0)
    if not -LARGEST <= low <= high <= LARGEST:
        row, column = np.argwhere(np.abs(matrix) > LARGEST if gaps else ~(np.abs(matrix) <= LARGEST))[0]
        value = matrix[row, column]
        name = f" ({X.columns[column]!r})" if isinstance(X, pd.DataFrame) else ""
        remedy = f"Rescale it to within {LARGEST:g}" if np.isfinite(value) else "Drop the row or fill it in"
        raise InputError(
            f"X holds {'NaN' if np.isnan(value) else value} at row {row}, column {column}{name}, "
            f"counting from 0. {remedy}."
        )
    return matrix if matrix.flags.writeable else matrix.copy()  # numba compiles anew for read-only arrays


def _column_names(X: object) -> list[str]:
    return [str(name) for name in getattr(X, "columns", ())]
