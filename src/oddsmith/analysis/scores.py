"""Every detector's score on the same benchmarks: the grid that all comparisons start from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

Metric = Literal["auc", "ap"]
_ASKED = [
    "pd",
    "nc",
    "fi",
    "rf",
    "asked_difficulty",
    "asked_clusteredness",
    "asked_irrelevance",
    "asked_frequency",
]


@dataclass(frozen=True, eq=False)
class Scores:
    """Frames with a row for each of `benchmarks` and a column for each detector.

    A failure has AUC and AP 0. Any higher stand-in could beat the score that the detector would have got.
    """

    benchmarks: pd.DataFrame
    auc: pd.DataFrame
    ap: pd.DataFrame
    seconds: pd.DataFrame
    failed: pd.DataFrame
    metric: Metric

    def __len__(self) -> int:
        return len(self.benchmarks)

    @property
    def detectors(self) -> list[str]:
        return list(self.auc.columns)

    @property
    def parentsets(self) -> list[str]:
        return list(self.benchmarks["parentset"].unique())

    @property
    def score(self) -> pd.DataFrame:
        return self.auc if self.metric == "auc" else self.ap

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """1 for the best on each benchmark. Ties share the mean of their places, and failures come last."""
        return self.score.round(12).mask(self.failed, -1).rank(axis=1, ascending=False)

    @cached_property
    def unit(self) -> str:
        """What counts as one piece of evidence: the coarsest grouping that has more than one group."""
        groupings = ["parentset", "spec", "benchmark"]
        return next((name for name in groupings if self.benchmarks[name].nunique() > 1), "parentset")

    def by_unit(self, values: pd.DataFrame) -> pd.DataFrame:
        """The mean of each unit's rows of `values`, so that units weigh the same and replicates add none."""
        return values.groupby(self.benchmarks.loc[values.index, self.unit]).mean()

    def where(self, keep: pd.Series) -> "Scores":
        frames = self.benchmarks, self.auc, self.ap, self.seconds, self.failed
        benchmarks, auc, ap, seconds, failed = (frame[keep] for frame in frames)
        return Scores(benchmarks, auc, ap, seconds, failed, self.metric)


def common_scores(benchmarks: pd.DataFrame, results: pd.DataFrame, metric: Metric = "auc") -> Scores:
    """The scores on those of `benchmarks` that every detector has been run on.

    In an unfinished study, the detectors that lag furthest are left out until half of the work counts.
    """
    row = pd.Index(benchmarks["benchmark"]).get_indexer(results["benchmark"])
    results, row = results[row >= 0], row[row >= 0]
    column, detectors = pd.factorize(results["detector"], sort=True)

    def spread(values: pd.Series, otherwise: float) -> pd.DataFrame:
        cells = np.full((len(benchmarks), len(detectors)), otherwise)
        cells[row, column] = values.to_numpy(dtype=float, na_value=otherwise)
        return pd.DataFrame(cells, columns=list(detectors))

    ok = results["status"] == "ok"
    succeeded = spread(ok, np.nan)
    tried = succeeded.notna()
    while tried.shape[1] > 1 and 2 * tried.all(axis=1).sum() < tried.sum().max():
        tried = tried.drop(columns=tried.sum().idxmin())
    kept = tried.columns

    benchmarks = benchmarks.reset_index(drop=True)
    # The time of a quick error says nothing of the detector's speed; a time-out's is a lower bound.
    seconds = results["seconds"].where(ok | (results["status"] == "timeout"))
    return Scores(
        benchmarks.assign(spec=benchmarks.groupby(_ASKED, dropna=False).ngroup()),
        spread(results["auc"].where(ok), 0.0)[kept],
        spread(results["ap"].where(ok), 0.0)[kept],
        spread(seconds, np.nan)[kept],
        succeeded[kept] == 0,
        metric,
    ).where(tried.all(axis=1) & tried.any(axis=1))
