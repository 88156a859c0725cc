"""Ways to put features on one scale before a detector sees them."""

from typing import NamedTuple

import numpy as np

from oddsmith.numerics.arrays import Floats, Mask

SCALINGS = {
    "z-scored": "each feature has mean 0 and variance 1",
    "min-max": "each feature runs from 0 to 1",
    "robust z-scored": "each feature has mean 0 and variance 1, apart from its wild cells",
    "robust min-max": "each feature runs from 0 to 1, apart from its wild cells",
    "log-scaled": "each feature is centred on its median, divided by its interquartile range, and "
    "compressed far from the centre (asinh)",
    "unscaled": "the features keep their relative sizes",
    "none": "the features are passed as they are",
}
FARTHEST = 1e9  # a wild value stays wild, and its square fits in float32
WILD = 20  # typical deviations from the median; 13 standard deviations of a bell curve
# Past these, a scaled value grows only as its logarithm, so that one cell cannot swamp a detector.
_LINEAR_UP_TO = {"robust z-scored": 15.0, "robust min-max": 3.0}
_CELLS_TO_FIT = 2_000_000  # a robust scaling is measured on evenly spaced rows that hold about so many


class Scaling(NamedTuple):
    name: str
    centre: Floats
    spread: Floats

    @classmethod
    def fit(cls, name: str, X: Floats) -> Scaling:
        if name == "none":
            return cls(name, np.zeros(X.shape[1]), np.ones(X.shape[1]))
        ordinary: Mask | bool = True
        if name not in ("z-scored", "min-max"):
            X = X[:: min(X.size // _CELLS_TO_FIT, len(X) // 10_000) + 1]
            ordinary = ~wild_cells(X)
        low, high = (
            X.min(axis=0, where=ordinary, initial=np.inf),
            X.max(axis=0, where=ordinary, initial=-np.inf),
        )
        if name.endswith("min-max"):
            return cls(name, low, np.where(low < high, high - low, 1))
        deviation = np.where(low < high, X.std(axis=0, where=ordinary), 0)  # a constant's is not exactly 0
        if name.endswith("z-scored"):
            centre, spread = X.mean(axis=0, where=ordinary), deviation
        elif name == "log-scaled":
            quarter, centre, three_quarters = np.quantile(X, [0.25, 0.5, 0.75], axis=0)
            spread = np.where(quarter < three_quarters, three_quarters - quarter, deviation)
        else:
            centre, spread = np.median(X, axis=0), np.full(X.shape[1], deviation.max())
        return cls(name, centre, np.where(spread > 0, spread, 1))

    def apply(self, X: Floats) -> Floats:
        if self.name == "none":
            return X
        with np.errstate(over="ignore"):
            scaled = np.subtract(X, self.centre, order="C")
            scaled /= self.spread
        np.clip(scaled, -FARTHEST, FARTHEST, out=scaled)
        if self.name == "log-scaled":
            return np.arcsinh(scaled, out=scaled)
        if self.name in _LINEAR_UP_TO:
            limit = _LINEAR_UP_TO[self.name]
            far = (scaled > limit) | (scaled < -limit)
            scaled[far] = np.copysign(limit * (1 + np.log(np.abs(scaled[far]) / limit)), scaled[far])
        return scaled


def wild_cells(X: Floats) -> Mask:
    """The cells that lie very far from their column's median. A gap (NaN) is not wild.

    The yardstick is the median distance among the cells that differ from the median, which a column
    of mostly zeros has too.
    """
    with np.errstate(over="ignore"):
        distances = np.abs(X - _lower_medians(X))
        return distances > WILD * _lower_medians(np.where(distances > 0, distances, np.nan))


def _lower_medians(X: Floats) -> Floats:
    """Of each column, without its NaNs. Much quicker than `nanmedian` on many columns."""
    known = np.count_nonzero(~np.isnan(X), axis=0)
    return np.sort(X, axis=0)[np.maximum(known - 1, 0) // 2, np.arange(X.shape[1])]
