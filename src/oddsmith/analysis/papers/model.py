"""One linear model of logit(AUC) or log(lift), read out as tables."""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from oddsmith.analysis.result_table import Unsupported
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.stats.least_squares import LinearFit
from oddsmith.stats.model_matrix import Factor, MatrixColumn, ModelMatrix
from oddsmith.wording import listed

MOST_COLUMNS = 5000  # 60 detectors on 70 parentsets; the work grows with the cube

_SLOPES = {
    "difficulty": "logit(difficulty)",
    "clusteredness": "clusteredness",
    "irrelevance": "log(irrelevance)",
    "frequency": "logit(frequency)",
}


class Response(NamedTuple):
    name: str
    column: str
    label: str

    def table(self, auc: str, lift: str) -> str:
        """Of two table numbers in the thesis, this response's."""
        return auc if self.name == "auc" else lift


RESPONSES = (Response("auc", "logit_auc", "logit(AUC)"), Response("lift", "log_lift", "log(lift)"))


class Formula:
    """Variables of `rows` in order, as `{name: column}`; with `pairs`, all their pairwise products too.

    A categorical column is a factor whose reference is its first level present.
    """

    def __init__(self, rows: pd.DataFrame, variables: Mapping[str, str], pairs: bool = False) -> None:
        self.levels: dict[str, list[str]] = {}
        coded: dict[str, Factor | Floats] = {}
        for name, column in variables.items():
            if isinstance(rows[column].dtype, pd.CategoricalDtype):
                coded[name], self.levels[name] = factor(rows[column])
            else:
                coded[name] = rows[column].to_numpy(float)
        terms = [*combinations(coded, order) for order in ((1, 2) if pairs else (1,))]
        self.matrix = ModelMatrix(coded, terms)
        if len(self.matrix.columns) > MOST_COLUMNS:
            raise Unsupported(
                f"This model would have {len(self.matrix.columns):,} coefficients, and the limit is "
                f"{MOST_COLUMNS:,}. Ask for fewer parentsets."
            )

    def label(self, column: MatrixColumn) -> str:
        """Such as `detector[knn]` or `parentset[wine]:logit(frequency)`."""
        levels = iter(column.levels)
        return ":".join(
            f"{name}[{self.levels[name][next(levels)]}]" if name in self.levels else _SLOPES[name]
            for name in column.term
        )


class LinearModel:
    """A least-squares fit of a response. Raises Unsupported where the results are too few."""

    def __init__(
        self,
        rows: pd.DataFrame,
        response: Response,
        formula: Formula,
        fit: LinearFit,
        clustered: bool = False,
    ) -> None:
        self.formula, self.fit, self.y = formula, fit, response_values(rows, response)
        check_room(fit, rows, clustered)
        self.total_squares = float(((self.y - self.y.mean()) ** 2).sum())
        self.r_squared = 1 - self.fit.residual_squares / self.total_squares

    def columns(self) -> dict[MatrixColumn, tuple[float, float]]:
        """The estimate and half-width of each column that is not aliased."""
        columns, half_widths = self.formula.matrix.columns, self.fit.half_widths()
        return {columns[j]: (self.fit.estimate[j], half_widths[j]) for j in np.flatnonzero(self.fit.kept)}

    def coefficients(self) -> pd.DataFrame:
        """term, estimate, half_width. Each factor's reference level comes first, at zero."""
        columns, lines = self.columns(), []
        for term in self.formula.matrix.terms:
            if len(term) == 1 and term[0] in self.formula.levels:
                lines.append((self.formula.label(MatrixColumn(term, (0,))), 0.0, 0.0))
            lines += [(self.formula.label(c) or "intercept", *columns[c]) for c in columns if c.term == term]
        return pd.DataFrame(lines, columns=["term", "estimate", "half_width"])

    def anova(self) -> pd.DataFrame:
        """term, df, sum_squares, share, f_test: each term that adds a column, then the residual."""
        fit = self.fit
        lines = [
            (":".join(term), df, fit.squares[term], self.f_test(df, fit.squares[term]))
            for term, df in fit.df.items()
            if df
        ]
        lines.append(("residual", fit.residual_df, fit.residual_squares, "–"))
        frame = pd.DataFrame(lines, columns=["term", "df", "sum_squares", "f_test"])
        frame.insert(3, "share", frame["sum_squares"] / self.total_squares)
        return frame

    def f_test(self, df: int, squares: float) -> str:
        if not df or self.r_squared > 1 - 1e-12:
            return "–"
        f = squares / df / (self.fit.residual_squares / self.fit.residual_df)
        p = fdtrc(df, self.fit.residual_df, f)
        return f"F = {f:.1f}, " + ("p < 0.001" if p < 0.001 else f"p = {p:.3f}")

    @property
    def note(self) -> str:
        """The reference levels, and the columns that had to go."""
        references = (self.formula.label(MatrixColumn((name,), (0,))) for name in self.formula.levels)
        columns = self.formula.matrix.columns
        dropped = [self.formula.label(columns[j]) for j in np.flatnonzero(~self.fit.kept)]
        note = f"References: {', '.join(references)}."
        why = "because these benchmarks cannot tell them from earlier terms"
        return f"{note} Left out, {why}: {listed(dropped)}." if dropped else note


def factor(values: pd.Series) -> tuple[Factor, list[str]]:
    """A categorical's codes among the levels that occur, and those levels."""
    codes = values.cat.codes.to_numpy()
    present = np.bincount(codes, minlength=len(values.cat.categories)) > 0
    return Factor((present.cumsum() - 1)[codes], int(present.sum())), list(values.cat.categories[present])


def response_values(rows: pd.DataFrame, response: Response) -> Floats:
    y = rows[response.column].to_numpy(float)
    if np.ptp(y) < 1e-9:
        raise Unsupported(f"Every result has the same {response.label}, so there is nothing to explain.")
    return y


def cluster_labels(rows: pd.DataFrame, clustered: bool) -> Ints | None:
    return rows["benchmark"].to_numpy() if clustered else None


def check_room(fit: LinearFit, rows: pd.DataFrame, clustered: bool) -> None:
    """Refuse a fit that leaves nothing from which to estimate its errors."""
    of_benchmarks = 1 + sum(df for term, df in fit.df.items() if not {"detector", "(groups)"} & {*term})
    if fit.residual_df < 1 or (clustered and fit.interval_df < of_benchmarks):
        raise Unsupported(
            f"This model has as many coefficients as its {rows['benchmark'].nunique()} benchmarks can "
            "determine, which leaves nothing to estimate errors from. Run more benchmarks."
        )
