"""Each detector at the two ends of one dimension, by a mixed model (thesis, 7.4)."""

from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from oddsmith.analysis.papers.model import (
    Formula,
    Response,
    check_room,
    cluster_labels,
    factor,
    response_values,
)
from oddsmith.analysis.papers.model_data import ModelData
from oddsmith.analysis.result_table import Noted, Unsupported
from oddsmith.sampling.dimensions import Dimension
from oddsmith.stats.least_squares import least_squares
from oddsmith.stats.model_matrix import Factor
from oddsmith.stats.reml import reml


class Contrast(NamedTuple):
    low: str
    high: str
    low_benchmarks: int
    high_benchmarks: int
    cell_variance: float
    residual_variance: float
    frame: pd.DataFrame


class Contrasts:
    """The mixed models of one response, each fitted once."""

    def __init__(
        self, data: ModelData, dimensions: list[Dimension], response: Response, clustered: bool
    ) -> None:
        self.data, self.response, self.clustered = data, response, clustered
        self._asked_ends = {dimension.name: dimension.ends for dimension in dimensions}
        self.contrast = cache(self._fit)

    def table(self, dimension: str) -> Noted:
        found = self.contrast(dimension)
        if not found.cell_variance:
            raise Unsupported(
                f"At {found.low} and {found.high}, the detectors and the levels differ by no more than noise."
            )
        return found.frame, (
            f"Low is {found.low} ({found.low_benchmarks:,} benchmarks) and high is {found.high} "
            f"({found.high_benchmarks:,}). The reference is {found.frame['detector'].iloc[0]}."
        )

    def variances(self) -> Noted:
        self.data.shared()  # if there is nothing to model, that is the reason to give
        lines = []
        for dimension in self.data.levels:
            with suppress(Unsupported):
                lines.append((dimension, *self.contrast(dimension)[:-1]))
        if not lines:
            raise Unsupported("No dimension has enough benchmarks at both of its ends.")
        return pd.DataFrame(lines, columns=["dimension", *Contrast._fields[:-1]]), ""

    def _ends(self, dimension: str) -> dict[str, pd.Series]:
        """The low and the high level, each with its rows."""
        rows = self.data.shared()
        ends = self._asked_ends[dimension]
        if ends:
            return {name: rows[self.data.levels[dimension]] == name for name in ends}
        if dimension == "clusteredness":
            return {"ν < −log 2": rows[dimension] < -np.log(2), "ν > log 2": rows[dimension] > np.log(2)}
        raise Unsupported(f"Not estimable: the study does not set {dimension} to two values.")

    def _fit(self, dimension: str) -> Contrast:
        ends = self._ends(dimension)
        for name, at in ends.items():
            if not at.any():
                raise Unsupported(f"Not estimable: no benchmark in the models has {dimension} at {name}.")
        (low, at_low), (high, at_high) = ends.items()
        rows = self.data.shared().assign(high=at_high)[at_low | at_high]
        others = {"parentset": "parentset"} | {v: v for v in self.data.measures if v != dimension}

        benchmarks = rows.drop_duplicates("benchmark")
        side = benchmarks["high"].to_numpy(float)
        (explained,) = least_squares(Formula(benchmarks, others, pairs=True).matrix, [side])
        if explained.residual_squares < 1e-9:
            raise Unsupported(
                f"Not estimable: with {len(benchmarks)} benchmarks at {low} or {high}, the difference "
                "between them cannot be told from the parentsets and the other dimensions."
            )

        fixed = Formula(rows, others, pairs=True).matrix
        detector, names = factor(rows["detector"])
        q, y = len(names), response_values(rows, self.response)
        cells = Factor(detector.codes + q * rows["high"].to_numpy(), 2 * q)
        fit, between, within = reml(fixed, cells, y, cluster_labels(rows, self.clustered))
        check_room(fit, rows, self.clustered)

        pick = np.eye(2 * q, len(fit.estimate), len(fixed.columns))
        # Only differences between cells are determined, so anchor them at the mean of the results.
        value = pick @ fit.estimate
        value += y.mean() - value[cells.codes].mean()
        frame = pd.DataFrame(
            {
                "detector": names,
                "low": value[:q],
                "low_half_width": fit.half_widths(pick[:q] - pick[0]),
                "high": value[q:],
                "high_half_width": fit.half_widths(pick[q:] - pick[q]),
                "change": value[q:] - value[:q],
                "change_half_width": fit.half_widths(pick[q:] - pick[:q]),
            }
        )
        return Contrast(low, high, int((side == 0).sum()), int(side.sum()), between, within, frame)
