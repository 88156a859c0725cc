"""The least-squares tables of the thesis's chapters 6 and 7, and the 2013 workshop's model."""

from contextlib import suppress
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from oddsmith.analysis.papers.model import RESPONSES, Formula, LinearModel, Response, cluster_labels
from oddsmith.analysis.papers.model_data import ModelData
from oddsmith.analysis.result_table import Noted, Unsupported
from oddsmith.numerics.arrays import Floats
from oddsmith.stats.least_squares import LinearFit, least_squares
from oddsmith.stats.model_matrix import MatrixColumn
from oddsmith.wording import listed


class ModelFits:
    """The least-squares fits. Responses that share a model matrix are fitted together, to save time."""

    def __init__(self, data: ModelData, clustered: bool) -> None:
        self.data, self.clustered = data, clustered
        self._shared: dict[tuple[str, bool], tuple[Formula, list[LinearFit]]] = {}
        self._own: dict[str, tuple[Formula, list[LinearFit]]] = {}

    def _variables(self, name: str) -> dict[str, str]:
        levels, measures = self.data.levels, self.data.measures
        detector, parentset = {"detector": "detector"}, {"parentset": "parentset"}
        if name == "workshop":
            return parentset | detector | {v: levels[v] for v in ("difficulty", "frequency", "clusteredness")}
        return {
            "detector-agnostic": parentset | levels,
            "first-order, discrete": detector | parentset | levels,
            "first-order, continuous": detector | parentset | measures,
            "second-order": detector | parentset | measures,
        }[name]

    def model(self, name: str, response: Response, accepted_only: bool) -> LinearModel:
        rows, key = self.data.shared(accepted_only), (name, accepted_only)
        if key not in self._shared:
            formula = Formula(rows, self._variables(name), pairs=name == "second-order")
            clusters = cluster_labels(rows, self.clustered)
            self._shared[key] = formula, least_squares(formula.matrix, _responses([rows]), clusters)
        formula, fits = self._shared[key]
        return LinearModel(rows, response, formula, fits[RESPONSES.index(response)], self.clustered)

    def own_model(self, detector: str, response: Response) -> LinearModel:
        """A detector's own model (Eq. 7.4)."""
        by_detector = self.own_rows
        rows = by_detector[detector]
        if detector not in self._own:
            formula = Formula(rows, {"parentset": "parentset", **self.data.measures}, pairs=True)
            benchmarks = rows["benchmark"].to_numpy()
            alike = [
                name for name, own in by_detector.items() if np.array_equal(own["benchmark"], benchmarks)
            ]
            fits = iter(least_squares(formula.matrix, _responses([by_detector[name] for name in alike])))
            for name in alike:
                self._own[name] = formula, [next(fits) for _ in RESPONSES]
        formula, own_fits = self._own[detector]
        return LinearModel(rows, response, formula, own_fits[RESPONSES.index(response)])

    @cached_property
    def own_rows(self) -> dict[str, pd.DataFrame]:
        """Each detector's results: on the shared benchmarks if it is compared, and otherwise all it has."""
        shared, usable = self.data.shared(), self.data.usable()
        apart = usable[~usable["detector"].isin(shared["detector"].unique())]
        rows = pd.concat([shared, apart]).sort_values("benchmark")
        return {str(name): own for name, own in rows.groupby("detector", observed=True)}


def _responses(frames: list[pd.DataFrame]) -> list[Floats]:
    return [rows[response.column].to_numpy(float) for rows in frames for response in RESPONSES]


class Regressions:
    """The tables of one response."""

    def __init__(self, fits: ModelFits, response: Response) -> None:
        self._fits, self.data, self.response = fits, fits.data, response

    def model(self, name: str) -> LinearModel:
        return self._fits.model(name, self.response, self.data.accepted_only)

    def coefficients(self, name: str) -> Noted:
        model = self.model(name)
        return model.coefficients(), model.note

    def shares(self, name: str) -> Noted:
        model = self.model(name)
        return model.anova(), f"R² is {model.r_squared:.4f}."

    def fits(self) -> Noted:
        self.model("detector-agnostic")  # if the smallest model fails, its reason is this table's
        lines = []
        for name in ("detector-agnostic", "first-order, discrete", "first-order, continuous", "second-order"):
            with suppress(Unsupported):
                model = self.model(name)
                df, squares = sum(model.fit.df.values()), sum(model.fit.squares.values())
                lines.append((name, df, model.fit.residual_df, model.r_squared, model.f_test(df, squares)))
        return pd.DataFrame(lines, columns=["model", "df", "residual_df", "r_squared", "f_test"]), ""

    def filter_effect(self) -> Noted:
        accepted = self._fits.model("first-order, discrete", self.response, accepted_only=True)
        every = self._fits.model("first-order, discrete", self.response, accepted_only=False)
        # Coefficients can be compared only where both models have the same reference.
        references = {name: levels[0] for name, levels in accepted.formula.levels.items()}
        same = [f"{name}[" for name, first in references.items() if first == every.formula.levels[name][0]]
        frame = accepted.coefficients().merge(every.coefficients(), on="term", suffixes=("_accepted", "_all"))
        if not same:
            raise Unsupported("The accepted benchmarks share no reference level with the rest.")
        return frame[frame["term"].str.startswith(tuple(same))], ""

    def second_order(self) -> Noted:
        frame, note = self.shares("second-order")
        first = frame["term"].str.split(":").str[0]
        frame.insert(0, "group", first.where(first.isin(["detector", "parentset", "residual"]), "dimensions"))
        frame.insert(5, "group_total", frame.groupby("group")["share"].transform("sum"))
        order = {"detector": 0, "parentset": 1, "dimensions": 2, "residual": 3}
        return frame.sort_values("group", key=lambda group: group.map(order), kind="stable"), note

    def detector_parentset(self) -> Noted:
        model = self.model("second-order")
        levels, columns = model.formula.levels, model.columns()
        if min(len(levels["detector"]), len(levels["parentset"])) < 2:
            raise Unsupported("Interactions need at least two detectors and two parentsets with results.")
        lines = []
        for j, parentset in enumerate(levels["parentset"]):
            for i, detector in enumerate(levels["detector"]):
                away = {name: code for name, code in (("detector", i), ("parentset", j)) if code}
                kind = ("reference", "main effect", "interaction")[len(away)]
                values = columns.get(MatrixColumn(tuple(away), tuple(away.values()))) if away else (0.0, 0.0)
                if values:
                    lines.append((parentset, detector, kind, *values))
        header = ["parentset", "detector", "kind", "estimate", "half_width"]
        return pd.DataFrame(lines, columns=header), model.note

    @cached_property
    def own_models(self) -> tuple[dict[str, LinearModel], str]:
        """Each detector's own model, and a note on those that have other benchmarks or no model."""
        models, reasons = {}, {}
        for name in self._fits.own_rows:
            try:
                models[name] = self._fits.own_model(name, self.response)
            except Unsupported as reason:
                reasons[name] = reason
        if not models:
            raise next(iter(reasons.values()))
        note = f"Too few distinct results for a model: {listed(reasons)}. " if reasons else ""
        compared = set(self.data.shared()["detector"].unique())
        apart = [name for name in models if name not in compared]
        if apart:
            note += f"Fitted to fewer benchmarks than the rest, and so not comparable: {listed(apart)}."
        return models, note

    def detector_anova(self) -> Noted:
        models, note = self.own_models
        frames = {name: model.anova() for name, model in models.items()}
        for name, frame in frames.items():
            frame.insert(3, "variance", frame["sum_squares"] / (len(models[name].y) - 1))
        return pd.concat(frames, names=["detector"]).reset_index("detector"), note

    def detector_summary(self) -> Noted:
        models, note = self.own_models
        back = expit if self.response.name == "auc" else np.exp
        typical, lines = f"typical_{self.response.name}", []
        for name, model in models.items():
            squares, mean = model.fit.squares, model.y.mean()
            parts = {"total": model.total_squares, "residual": model.fit.residual_squares}
            parts["parentset"] = squares["parentset",]
            parts |= {v: squares[v,] + squares["parentset", v] for v in self.data.measures}
            pairs = [term for term in squares if len(term) == 2 and "parentset" not in term]
            parts["between_dimensions"] = sum(squares[term] for term in pairs)
            count = len(model.y)
            line = {"detector": name, "benchmarks": count, "mean": mean, typical: back(mean)}
            line |= {part: value / (count - 1) for part, value in parts.items()}
            lines.append(line | {"r_squared": model.r_squared})
        return pd.DataFrame(lines), note
