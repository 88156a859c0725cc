"""Where each detector wins: its score and its advantage over others along each problem dimension."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from oddsmith.analysis.dimensions import Dimension
from oddsmith.analysis.rankings import verdicts
from oddsmith.analysis.scores import Scores
from oddsmith.stats.paired import estimate, held_out_margin, holm, margin_over_best

BEST_OTHER = "best other"
OVERALL = "overall"
_TRIVIAL = ("tmd", "knn")
_RIDGE = 0.01  # in benchmarks: enough to settle levels that cannot be told apart, too little to shrink others


def varied(scores: Scores, dimensions: list[Dimension]) -> list[Dimension]:
    return [dimension for dimension in dimensions if scores.benchmarks[dimension.level].nunique() > 1]


def advantages(scores: Scores, order: list[str], dimensions: list[Dimension]) -> pd.DataFrame:
    """Each detector's mean score minus that of the best other, of tmd and of knn, at every level.

    Holm's correction runs over the levels, since whoever looks for a win looks at them all.
    """
    rows = []
    for dimension, level, chosen in _slices(scores, dimensions):
        means = scores.by_unit(chosen)[order].to_numpy()
        best, second = (order[at] for at in np.argsort(-means.mean(axis=0), kind="stable")[:2])
        for place, detector in enumerate(order):
            own, rivals = means[:, place], np.delete(means, place, axis=1)
            where, rival = (detector, dimension, level, len(chosen)), second if detector == best else best
            margin = margin_over_best(own, rivals)
            rows.append((*where, BEST_OTHER, rival, held_out_margin(own, rivals), *map(float, margin)))
            for trivial in _TRIVIAL:
                if trivial in order and trivial != detector:
                    margin = estimate(own - means[:, order.index(trivial)])
                    rows.append((*where, trivial, trivial, float(margin.mean), *map(float, margin)))
    columns = ["detector", "dimension", "level", "benchmarks", "against", "opponent", "held_out"]
    table = pd.DataFrame(rows, columns=[*columns, "advantage", "low", "high", "p"])
    table["p_holm"] = table.groupby(["detector", "against"])["p"].transform(lambda p: holm(p.to_numpy()))
    table["verdict"] = verdicts(table["advantage"].to_numpy(), table["p_holm"].to_numpy())
    return table.sort_values(
        "detector", key=lambda names: names.map(order.index), kind="stable", ignore_index=True
    )


def _slices(scores: Scores, dimensions: list[Dimension]) -> Iterator[tuple[str, str, pd.DataFrame]]:
    yield OVERALL, "all benchmarks", scores.score
    for dimension in dimensions:
        for level, chosen in scores.score.groupby(scores.benchmarks[dimension.level], observed=True):
            yield dimension.name, dimension.labels[str(level)], chosen


def curves(scores: Scores, order: list[str], dimensions: list[Dimension]) -> pd.DataFrame:
    """Each detector's mean score at every level, with the parentset and the other dimensions held level.

    Plain means would mislead: a hard level can often be built only on the hard parentsets.
    """
    benchmarks, score = scores.benchmarks, scores.score[order].to_numpy()
    factors = [
        pd.get_dummies(benchmarks[column], dtype=float).loc[:, lambda dummies: dummies.any()]
        for column in [*(dimension.level for dimension in dimensions), "parentset"]
    ]
    weights = 1 / benchmarks.groupby("parentset")["parentset"].transform("size").to_numpy()
    weights /= weights.mean()
    X = np.hstack(factors)
    shares = np.average(X, axis=0, weights=weights)
    X -= shares
    effects = np.linalg.solve((X.T * weights) @ X + _RIDGE * np.eye(len(shares)), (X.T * weights) @ score)

    mean, rows, start = np.average(score, axis=0, weights=weights), [], 0
    for dimension, factor in zip(dimensions, factors, strict=False):
        own = slice(start, start := start + factor.shape[1])
        fitted = (mean + effects[own] - shares[own] @ effects[own]).clip(0, 1)
        for (level, count), values in zip(factor.sum().items(), fitted, strict=True):
            label = dimension.labels[str(level)]
            rows += [(dimension.name, label, int(count), *pair) for pair in zip(order, values, strict=True)]
    return pd.DataFrame(rows, columns=["dimension", "level", "benchmarks", "detector", scores.metric])
