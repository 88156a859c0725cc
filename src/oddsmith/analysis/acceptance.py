"""Which benchmarks are worth analysing: those on which some detector beats chance (thesis, 6.1)."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from oddsmith.numerics.arrays import Floats
from oddsmith.stats.null import critical_values
from oddsmith.store.study import Study

LEVELS = (0.05, 0.01, 0.001)  # the last one decides
_TIE = 1e-12  # a score that equals its quantile but for rounding does not exceed it


class Judges(NamedTuple):
    """The detectors whose results decide acceptance."""

    names: list[str]
    built_in: bool
    bonferroni: bool

    @property
    def levels(self) -> tuple[float, ...]:
        """The level that each of them is held to, for each of LEVELS."""
        return tuple(level / max(len(self.names), 1) if self.bonferroni else level for level in LEVELS)

    @property
    def sentence(self) -> str:
        if not self.names:
            return "No detector has a result yet, so no benchmark is accepted."
        correction = f" / {len(self.names)} (Bonferroni)" if self.bonferroni else ""
        who = (
            "Only built-in detectors count, so the choice cannot favour one that you add."
            if self.built_in
            else "No built-in detector has a result, so all the study's detectors count alike, "
            "and the accepted benchmarks are ones that suit them."
        )
        return (
            f"A benchmark is accepted when the best AUC and the best AP of {', '.join(self.names)} "
            f"both beat a random ranking at p < {LEVELS[-1]}{correction}. {who}"
        )


def judges(study: Study, bonferroni: bool = False) -> Judges:
    """The built-in detectors that have results; if there are none, all that have."""
    scored = study.results.loc[study.results["status"] == "ok", "detector"].unique()
    detectors = study.detectors[study.detectors["detector"].isin(scored)]
    built_in = detectors[detectors["built_in"].astype(bool)]
    return Judges(list((built_in if len(built_in) else detectors)["detector"]), len(built_in) > 0, bonferroni)


def significance(scored: pd.DataFrame, levels: tuple[float, ...]) -> dict[str, Floats]:
    """For AUC and for AP, the smallest of LEVELS at which each result beats a random ranking, or else 1."""
    sizes = scored.groupby(["scored_anomalies", "scored_rows"], sort=False)
    critical = np.array([critical_values(int(m), int(n - m), levels) for m, n in sizes.size().index])
    critical = critical.reshape(-1, 2, len(levels))[sizes.ngroup().to_numpy()]
    return {
        metric: np.where(scored[[metric]].to_numpy(float) > critical[:, i] + _TIE, LEVELS, 1).min(axis=1)
        for i, metric in enumerate(("auc", "ap"))
    }
