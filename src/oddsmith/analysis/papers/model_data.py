"""Which results the papers' models are fitted to, and in what form."""

import numpy as np
import pandas as pd
from scipy.special import logit

from oddsmith.analysis.result_table import Noted, Unsupported
from oddsmith.analysis.selection import Selection, complete_cases, level_column

_PHI_EDGE = 1e-12


class ModelData:
    """A study's results as the models see them. `levels` and `measures` map each dimension to a column."""

    def __init__(self, selection: Selection, seen: pd.DataFrame, accepted_only: bool) -> None:
        self.accepted_only = accepted_only
        self.levels = {dimension.name: level_column(dimension) for dimension in selection.dimensions}
        self.measures = {name: name for name in self.levels}
        self._detectors = list(selection.study.detectors["detector"])
        scored = _model_rows(selection, seen)
        self._usable = {False: scored, True: scored[scored["accepted"]]}
        self._shared = {only: _comparable(rows) for only, rows in self._usable.items()}

    def usable(self) -> pd.DataFrame:
        """Every detector's successful results that pass the filter, if it is on."""
        return self._usable[self.accepted_only]

    def shared(self, accepted_only: bool | None = None) -> pd.DataFrame:
        """Those of them on which detectors can be compared. Raises Unsupported if there are none."""
        if self._usable[False].empty:
            raise Unsupported("No generated benchmark has a result.")
        rows = self._shared[self.accepted_only if accepted_only is None else accepted_only]
        if rows.empty:
            raise Unsupported(
                "No benchmark was accepted: none of the deciding detectors passed the test against chance. "
                "Turn the acceptance filter off to model them all."
            )
        return rows

    def counts(self) -> Noted:
        shared = self._shared[self.accepted_only]
        scored = self._usable[False]["benchmark"].nunique()
        usable = self.usable()["benchmark"].nunique()
        used = shared["benchmark"].nunique()
        counts = {
            "generated benchmarks with a result": scored,
            "left out by the acceptance filter": scored - usable,
            "left out because a detector failed or has not run": usable - used,
            "benchmarks in the models": used,
            "detectors in the models": shared["detector"].nunique(),
            "results in the models": len(shared),
            "of those, AUCs of 0 or 1, clipped for the logit": shared["clipped"].sum(),
        }
        note = "The acceptance filter is on." if self.accepted_only else "The acceptance filter is off."
        compared = set(shared["detector"].unique())
        apart = [name for name in self._detectors if name not in compared]
        if used and apart:
            note += f" Not compared, because over half of the benchmarks would be lost: {', '.join(apart)}."
        return pd.DataFrame(counts.items(), columns=["item", "count"]), note


def _model_rows(selection: Selection, seen: pd.DataFrame) -> pd.DataFrame:
    """The successful results.

    Each dimension's name holds its transformed measure (thesis, 7.1.1). Detectors, parentsets and levels
    are categoricals with the thesis's reference first.
    """
    study, seen = selection.study, seen[seen["status"] == "ok"]
    rows = seen[["accepted", "logit_auc", "log_lift"]].assign(
        benchmark=pd.factorize(seen["benchmark"])[0],
        detector=_first("tmd", seen["detector"], study.detectors["detector"]),
        parentset=_first("synthetic", seen["parentset"], study.parentsets["parentset"]),
        clipped=seen["auc"].isin([0, 1]),
    )
    for dimension in selection.dimensions:
        measure = seen[dimension.measure].to_numpy(float)
        if dimension.name == "irrelevance":
            measure = np.log(measure)
        elif dimension.name != "clusteredness":
            measure = logit(measure.clip(_PHI_EDGE, 1 - _PHI_EDGE))
        rows[dimension.name] = measure
        rows[level_column(dimension)] = seen[level_column(dimension)]
    return rows


def _comparable(rows: pd.DataFrame) -> pd.DataFrame:
    if rows.empty:
        return rows
    detector, benchmark = rows["detector"].cat.codes.to_numpy(), rows["benchmark"].to_numpy()
    scored = np.zeros((benchmark.max() + 1, detector.max() + 1), bool)
    scored[benchmark, detector] = True
    common, compared = complete_cases(scored)
    return rows[common[benchmark] & compared[detector]]


def _first(reference: str, values: pd.Series, names: pd.Series) -> pd.Categorical:
    return pd.Categorical(values, sorted(names, key=lambda name: name != reference))
