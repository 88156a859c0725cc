"""Every detector's score on the same benchmarks, and what counts as one piece of evidence among them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from oddsmith.analysis.options import METRICS, Metric
from oddsmith.analysis.selection import Selection, complete_cases
from oddsmith.stats.paired import FEWEST_UNITS

Unit = Literal["family", "spec", "replicate"]


@dataclass(frozen=True, eq=False)
class ScoreMatrix:
    """Frames with a row for each of `benchmarks` and a column for each detector.

    A failure has AUC and AP 0. Any higher stand-in could beat the score that the detector would have got.
    """

    benchmarks: pd.DataFrame
    auc: pd.DataFrame
    ap: pd.DataFrame
    failed: pd.DataFrame  # 0 or 1; for a parameter grid, the share of its points that failed
    metric: Metric
    unit: Unit  # the column of `benchmarks` whose values intervals and tests count

    def __len__(self) -> int:
        return len(self.benchmarks)

    @property
    def detectors(self) -> list[str]:
        return list(self.auc.columns)

    @property
    def parentsets(self) -> list[str]:
        return list(self.benchmarks["parentset"].unique())

    @property
    def units(self) -> int:
        return self.benchmarks[self.unit].nunique()

    @property
    def tested(self) -> bool:
        """Whether there are enough units for intervals and tests."""
        return self.units >= FEWEST_UNITS

    @property
    def unit_noun(self) -> str:
        """The unit in a reader's words."""
        if self.unit == "family":
            return "data set" if self.units == len(self.parentsets) else "independent data set"
        return "benchmark specification" if self.unit == "spec" else "seed"

    @property
    def score(self) -> pd.DataFrame:
        return self.auc if self.metric == "auc" else self.ap

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """1 for the best on each benchmark. Ties share the mean of their places, and failures come last."""
        return self.score.round(12).mask(self.failed == 1, -1).rank(axis=1, ascending=False)

    @cached_property
    def weights(self) -> np.ndarray:
        """Each benchmark's share of its unit, in which every parentset weighs the same."""
        unit, parentset = self.benchmarks[self.unit], self.benchmarks["parentset"]
        benchmarks = parentset.groupby([unit, parentset]).transform("size")
        return 1 / (benchmarks * parentset.groupby(unit).transform("nunique")).to_numpy()

    def by_unit(self, values: pd.DataFrame) -> pd.DataFrame:
        """Each unit's mean of `values`, which has a row for each benchmark."""
        return (values * self.weights[:, None]).groupby(self.benchmarks[self.unit]).sum()

    def where(self, keep: pd.Series) -> ScoreMatrix:
        """Some of the benchmarks. The unit stays, so that a slice never gains evidence by being narrow."""
        frames = {name: getattr(self, name)[keep] for name in ("benchmarks", "auc", "ap", "failed")}
        return replace(self, **frames)

    def averaged(self, groups: Mapping[str, Iterable[str]]) -> ScoreMatrix:
        """With the columns of each group replaced by their mean, under the group's name."""
        group_of = {member: group for group, members in groups.items() for member in members}
        frames = self.auc, self.ap, self.failed
        auc, ap, failed = (frame.rename(columns=group_of).T.groupby(level=0).mean().T for frame in frames)
        return replace(self, auc=auc, ap=ap, failed=failed)


def unit_of(benchmarks: pd.DataFrame, drawn: bool) -> Unit:
    """Families, if there are several. Within one, drawn specs vary the rows; otherwise only seeds do."""
    if benchmarks["family"].nunique() > 1:
        return "family"
    return "spec" if drawn and benchmarks["spec"].nunique() >= FEWEST_UNITS else "replicate"


def common_scores(selection: Selection, metric: Metric) -> ScoreMatrix:
    """The scores on the benchmarks that every ranked detector has been run on, if only to fail."""
    benchmarks, results = selection.designed.reset_index(drop=True), selection.study.results
    row = pd.Index(benchmarks["benchmark"]).get_indexer(results["benchmark"])
    results, row = results[row >= 0], row[row >= 0]
    column, detectors = pd.factorize(results["detector"], sort=True)

    def spread(values: pd.Series, otherwise: float) -> pd.DataFrame:
        cells = np.full((len(benchmarks), len(detectors)), otherwise)
        cells[row, column] = values.to_numpy(dtype=float, na_value=otherwise)
        return pd.DataFrame(cells, columns=list(detectors))

    ok = results["status"] == "ok"
    failed = spread(~ok, np.nan)
    common, compared = complete_cases(failed.notna().to_numpy())
    auc, ap = (spread(results[name].where(ok), 0.0) for name in METRICS)
    frames = auc.loc[common, compared], ap.loc[common, compared], failed.loc[common, compared]
    unit = unit_of(benchmarks[common], selection.design.needs_oracle)
    return ScoreMatrix(benchmarks[common], *frames, metric, unit)
