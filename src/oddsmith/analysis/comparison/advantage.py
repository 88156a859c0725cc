"""Where each detector wins: its advantage over others at each level of each problem dimension."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from oddsmith.analysis.comparison.curves import levels_of
from oddsmith.analysis.comparison.rankings import places, verdicts
from oddsmith.analysis.comparison.scores import ScoreMatrix
from oddsmith.sampling.dimensions import Dimension
from oddsmith.stats.paired import estimate, held_out_margin, holm, margin_over_best

BEST_OTHER = "best other"
OVERALL = "overall"
_SIMPLE = ("tmd", "knn")  # the baselines that any new detector should beat


def advantages(scores: ScoreMatrix, order: list[str], dimensions: list[Dimension]) -> pd.DataFrame:
    """Each detector's mean score minus that of the best other, of tmd and of knn, at every level.

    Holm's correction runs over the levels, since whoever looks for a win looks at them all.
    """
    rows = []
    for dimension, level, chosen in _slices(scores, dimensions):
        means = chosen.by_unit(chosen.score)[order].to_numpy()
        place = places(pd.Series(-means.mean(axis=0))).tolist()
        best, second = (order[at] for at in np.argsort(place, kind="stable")[:2])
        for at, detector in enumerate(order):
            own, rivals = means[:, at], np.delete(means, at, axis=1)
            where = detector, dimension, level, len(chosen), own.mean(), place[at]
            rival = second if detector == best else best
            margin = margin_over_best(own, rivals)
            rows.append((*where, BEST_OTHER, rival, held_out_margin(own, rivals), *map(float, margin)))
            for simple in _SIMPLE:
                if simple in order and simple != detector:
                    margin = estimate(own - means[:, order.index(simple)])
                    rows.append((*where, simple, simple, float(margin.mean), *map(float, margin)))
    columns = ["detector", "dimension", "level", "benchmarks", scores.metric, "place", "against", "opponent"]
    table = pd.DataFrame(rows, columns=[*columns, "held_out", "advantage", "low", "high", "p"])
    table["p_holm"] = table.groupby(["detector", "against"])["p"].transform(lambda p: holm(p.to_numpy()))
    table["verdict"] = verdicts(table["advantage"].to_numpy(), table["p_holm"].to_numpy())
    rank = {name: at for at, name in enumerate(order)}
    return table.sort_values("detector", key=lambda names: names.map(rank), kind="stable", ignore_index=True)


def level_leaders(advantage: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The detector with the best mean at each level, and its lead over the next."""
    rows = advantage[advantage["against"] == BEST_OTHER]
    first = rows.loc[rows.groupby(["dimension", "level"], sort=False)["place"].idxmin()]
    first = first.rename(columns={"detector": "leader", "opponent": "second", "advantage": "lead"})
    columns = ["dimension", "level", "benchmarks", "leader", metric, "second", "lead", "verdict"]
    return first[columns].reset_index(drop=True)


def _slices(scores: ScoreMatrix, dimensions: list[Dimension]) -> Iterator[tuple[str, str, ScoreMatrix]]:
    yield OVERALL, "all benchmarks", scores
    for dimension in dimensions:
        for level, at in levels_of(scores, dimension):
            yield dimension.name, level.label, scores.where(at)
