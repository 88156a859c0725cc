"""How good one ranking of held-out rows is at a given frequency of anomalies, and how sure that is.

Copies of a row share a group and count as one piece of evidence.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import rankdata
from scipy.stats import t as student

from oddsmith.numerics.arrays import Floats, Ints

LEVEL = 0.95
DRAWS = 2000
_DRAWS_AT_ONCE = 200


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, value: float, draws: Floats, level: float = LEVEL) -> "Estimate":
        low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2])
        return cls(float(value), float(min(low, value)), float(max(high, value)))


class Truth(NamedTuple):
    y: Ints
    groups: Ints


class Curve(NamedTuple):
    """The shares of the anomalies and of the nominals above each threshold. Rows, if any, are draws."""

    hits: Floats
    false_alarms: Floats

    def auc(self) -> Floats:
        return np.asarray(np.trapezoid(self.hits, self.false_alarms))

    def ap(self, frequency: float) -> Floats:
        precision = frequency * self.hits[..., 1:] / np.maximum(self._alerts(frequency)[..., 1:], 1e-300)
        return (np.diff(self.hits) * precision).sum(axis=-1)

    def recall(self, frequency: float, budget: float) -> Floats:
        """The share of the anomalies that are among the top `budget` of the rows."""
        alerts = self._alerts(frequency)
        inside = np.clip((budget - alerts[..., :-1]) / np.maximum(np.diff(alerts), 1e-300), 0, 1)
        return (np.diff(self.hits) * inside).sum(axis=-1)

    def _alerts(self, frequency: float) -> Floats:
        return frequency * self.hits + (1 - frequency) * self.false_alarms


def curve(y: Ints, scores: Floats) -> Curve:
    steps, count = _steps(y, scores)
    return Curve(*(_cumulative(np.bincount(steps[y == side], minlength=count)) for side in (1, 0)))


def plausible_curves(truth: Truth, scores: Floats, rng: np.random.Generator) -> Curve:
    """A Bayesian bootstrap of the curve.

    A plain one is too sure of few rows: it cannot imagine an anomaly lower than the lowest seen. So each draw
    gives each class one more row, ranked first or last on the toss of a coin. For a share, that yields the
    mid-p interval.
    """
    steps, count = _steps(truth.y, scores)
    groups = np.unique(truth.groups, return_inverse=True)[1]
    shape = (2 * count, groups.max() + 1)
    tally = csr_array((np.ones(len(steps)), (steps + count * (1 - truth.y), groups)), shape)
    parts = [
        tally @ rng.standard_exponential((shape[1], _DRAWS_AT_ONCE)) for _ in range(DRAWS // _DRAWS_AT_ONCE)
    ]
    anomalies, nominals = np.hstack(parts).T.reshape(DRAWS, 2, count).swapaxes(0, 1)
    for side, mass in enumerate((nominals, anomalies)):
        copies = np.unique_counts(groups[truth.y == side]).counts.mean()
        mass[np.arange(DRAWS), rng.choice([0, -1], DRAWS)] += rng.exponential(copies, DRAWS)
    return Curve(_cumulative(anomalies), _cumulative(nominals))


def auc_gap(truth: Truth, scores: Floats, others: Floats, level: float = LEVEL) -> Estimate:
    """The AUC of `scores` less that of `others` on the same rows, with DeLong's interval by groups."""
    y, groups = truth
    gaps = _placements(y, scores) - _placements(y, others)
    gap, sizes = float(gaps[y == 1].mean()), np.bincount(y)
    distinct = np.array([len(np.unique(groups[y == side])) for side in (0, 1)])
    if distinct.min() < 2:
        return Estimate(gap, -1.0, 1.0)
    influence = (gaps - gap) * (np.sqrt(distinct / (distinct - 1)) / sizes)[y]
    half = float(
        student.ppf((1 + level) / 2, distinct.min() - 1) * np.linalg.norm(np.bincount(groups, influence))
    )
    return Estimate(gap, max(gap - half, -1.0), min(gap + half, 1.0))


def alert_threshold(scores: Floats, weights: Floats, budget: float) -> float:
    """The lowest score that at most `budget` of the weight exceeds."""
    return float(np.quantile(scores, 1 - budget - 1e-12, weights=weights, method="inverted_cdf"))


def _steps(y: Ints, scores: Floats) -> tuple[Ints, int]:
    """Each row's step down the curve: one for each score of an anomaly, and one for each stretch between."""
    marks = np.unique(-scores[y == 1])
    steps = np.searchsorted(marks, -scores, "left") + np.searchsorted(marks, -scores, "right")
    return steps + 1, 2 * len(marks) + 3  # the first and the last stay empty


def _cumulative(mass: np.ndarray) -> Floats:
    total = np.cumulative_sum(mass, axis=-1, include_initial=True)
    return total / total[..., -1:]


def _placements(y: Ints, scores: Floats) -> Floats:
    """For each row, the share of the other class that it is on the right side of."""
    below = rankdata(scores)
    for side in (0, 1):
        below[y == side] -= rankdata(scores[y == side])
    return np.where(y == 1, below / (y == 0).sum(), 1 - below / y.sum())
