"""The least-squares tables of the thesis's chapters 6 and 7, and the 2013 workshop's model."""

from contextlib import suppress

import numpy as np
import pandas as pd
from scipy.special import expit

from oddsmith.analysis.exhibit import Noted, Unsupported
from oddsmith.analysis.model import Formula, Metric, Model
from oddsmith.analysis.model_data import Cases
from oddsmith.stats.design import Column
from oddsmith.wording import listed


class Regressions:
    """The models of one metric, each fitted once."""

    def __init__(self, cases: Cases, metric: Metric, clustered: bool) -> None:
        self.cases, self.metric, self.clustered = cases, metric, clustered
        both = {"detector": "detector", "parentset": "parentset"}
        self._variables = {
            "detector-agnostic": {"parentset": "parentset", **cases.levels},
            "first-order, discrete": both | cases.levels,
            "first-order, continuous": both | cases.measures,
            "second-order": both | cases.measures,
        }
        self._fitted: dict[str, Model] = {}
        self._alone: dict[str, Model] = {}

    def model(self, name: str) -> Model:
        if name not in self._fitted:
            self._fitted[name] = self._fit(self.cases.shared(), self._variables[name], name == "second-order")
        return self._fitted[name]

    def _fit(self, rows: pd.DataFrame, variables: dict[str, str], pairs: bool = False) -> Model:
        return Model(rows, self.metric, Formula(rows, variables, pairs), self.clustered)

    def coefficients(self, name: str) -> Noted:
        return self.model(name).coefficients(), self.model(name).note

    def shares(self, name: str) -> Noted:
        return self.model(name).anova(), f"R² is {self.model(name).r_squared:.4f}."

    def workshop(self) -> Noted:
        levels = {name: self.cases.levels[name] for name in ("difficulty", "frequency", "clusteredness")}
        model = self._fit(self.cases.shared(), {"parentset": "parentset", "detector": "detector", **levels})
        return model.coefficients(), model.note

    def fits(self) -> Noted:
        self.model("detector-agnostic")  # if the smallest model fails, its reason is this table's
        lines = []
        for name in self._variables:
            with suppress(Unsupported):
                model = self.model(name)
                df, squares = sum(model.fit.df.values()), sum(model.fit.squares.values())
                lines.append((name, df, model.fit.residual_df, model.r_squared, model.f_test(df, squares)))
        return pd.DataFrame(lines, columns=["model", "df", "residual_df", "r_squared", "f_test"]), ""

    def filter_effect(self) -> Noted:
        name = "first-order, discrete"
        other = self._fit(self.cases.shared(not self.cases.accepted_only), self._variables[name])
        accepted, every = (self.model(name), other) if self.cases.accepted_only else (other, self.model(name))
        # Coefficients can be compared only where both models have the same reference.
        same = [
            f"{v}["
            for v, levels in accepted.formula.levels.items()
            if levels[0] == every.formula.levels[v][0]
        ]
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
                values = columns.get(Column(tuple(away), tuple(away.values()))) if away else (0.0, 0.0)
                if values:
                    lines.append((parentset, detector, kind, *values))
        return pd.DataFrame(
            lines, columns=["parentset", "detector", "kind", "estimate", "half_width"]
        ), model.note

    def alone(self) -> tuple[dict[str, Model], str]:
        """Each detector's own model (Eq. 7.4), and a note on those that have other benchmarks or no model."""
        shared, usable = self.cases.shared(), self.cases.usable()
        apart = usable[~usable["detector"].isin(shared["detector"].unique())]
        variables = {"parentset": "parentset", **self.cases.measures}
        reasons = {}
        for name, rows in pd.concat([shared, apart]).groupby("detector"):
            try:
                if name not in self._alone:
                    self._alone[str(name)] = Model(rows, self.metric, Formula(rows, variables, pairs=True))
            except Unsupported as reason:
                reasons[str(name)] = reason
        if not self._alone:
            raise next(iter(reasons.values()))
        note = f"Too few distinct results for a model: {listed(reasons)}. " if reasons else ""
        if fewer := [name for name in apart["detector"].unique() if name in self._alone]:
            note += f"Fitted to fewer benchmarks than the rest, and so not comparable: {listed(fewer)}."
        return self._alone, note

    def detector_anova(self) -> Noted:
        models, note = self.alone()
        frames = {name: model.anova() for name, model in models.items()}
        for name, frame in frames.items():
            frame.insert(3, "variance", frame["sum_squares"] / (len(models[name].y) - 1))
        return pd.concat(frames, names=["detector"]).reset_index("detector"), note

    def detector_summary(self) -> Noted:
        models, note = self.alone()
        back = expit if self.metric.name == "auc" else np.exp
        lines = []
        for name, model in models.items():
            squares, mean = model.fit.squares, model.y.mean()
            parts = {"total": model.total_squares, "residual": model.fit.residual_squares}
            parts["parentset"] = squares["parentset",]
            parts |= {v: squares[v,] + squares["parentset", v] for v in self.cases.measures}
            parts["between_dimensions"] = sum(
                s for t, s in squares.items() if len(t) == 2 and "parentset" not in t
            )
            lines.append(
                {
                    "detector": name,
                    "benchmarks": len(model.y),
                    "mean": mean,
                    f"typical_{self.metric.name}": back(mean),
                }
                | {part: value / (len(model.y) - 1) for part, value in parts.items()}
                | {"r_squared": model.r_squared}
            )
        return pd.DataFrame(lines), note
