"""ROC and precision-recall curves, from the scores that a study kept."""

import numpy as np
import pandas as pd

from oddsmith.analysis.comparison.leaderboard import Leaderboard
from oddsmith.analysis.comparison.scores import ScoreMatrix
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.stats.metrics import step_counts
from oddsmith.stats.paired import band
from oddsmith.store.study import Study, kept_scores

RATES = np.linspace(0, 1, 101)  # of false positives for the ROC curve, and of recall for the other
_AXES = ("false_positive_rate", "true_positive_rate"), ("recall", "precision")
_BENCHMARKS = 240  # more would take long to read and hardly move a mean curve


def threshold_curves(study: Study, board: Leaderboard) -> tuple[pd.DataFrame, pd.DataFrame, int] | None:
    """Each detector's mean ROC and precision-recall curve with its band, and how many benchmarks they use.

    Detectors are drawn if they have scores for half of the benchmarks, on those where all such have them.
    """
    sampled = _evenly(board.scores)
    members = {name: list(board.grids.get(name, [name])) for name in board.order}
    found: dict[str, dict[int, Floats]] = {name: {} for name in board.order}
    kept = kept_scores(study, sampled["benchmark"])
    for row, (benchmark, scores) in zip(sampled.index, kept, strict=True):
        y = benchmark.y[benchmark.test]
        for name, points in members.items():
            if scores.keys() >= set(points):
                found[name][row] = np.mean([both_curves(y, scores[point]) for point in points], axis=0)
    most = max(map(len, found.values()))
    found = {name: curves for name, curves in found.items() if 2 * len(curves) > most}
    common = board.scores.benchmarks.index.to_series().map(lambda row: all(row in c for c in found.values()))
    if not found or not common.any():
        return None
    used = board.scores.where(common)
    return _mean_curves(used, found, 0), _mean_curves(used, found, 1), len(used)


def both_curves(y: Ints, scores: Floats) -> Floats:
    """The true positive rate at each of RATES of false positives, and the precision at each as a recall.

    Tied rows are taken in random order, which makes both counts rise in a straight line across a tie.
    """
    hits, false_alarms = (np.append(0, counts.cumsum()) for counts in step_counts(y, scores))
    roc = np.interp(RATES * false_alarms[-1] + 1e-9, false_alarms, hits) / hits[-1]
    wanted = np.maximum(RATES * hits[-1], 1)
    precision = wanted / (wanted + np.interp(wanted - 1e-9, hits, false_alarms))
    return np.array([roc, precision])


def _evenly(scores: ScoreMatrix) -> pd.DataFrame:
    """The same number of benchmarks from each parentset, picked without regard to their specs or scores."""
    each = max(1, _BENCHMARKS // len(scores.parentsets))
    shuffled = scores.benchmarks.sample(frac=1, random_state=0)
    return shuffled.groupby("parentset").head(each).sort_index()


def _mean_curves(used: ScoreMatrix, found: dict[str, dict[int, Floats]], which: int) -> pd.DataFrame:
    (x, y), rows, frames = _AXES[which], used.benchmarks.index, []
    for name, curves in found.items():
        units = used.by_unit(pd.DataFrame([curves[row][which] for row in rows], rows)).to_numpy()
        low, high = np.clip(band(units), 0, 1)
        columns = {"detector": name, x: RATES, y: units.mean(axis=0), "low": low, "high": high}
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)
