"""How good one ranking of held-out rows is at a given frequency of anomalies, and how sure that is.

Copies of a row share a group and count as one piece of evidence.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtrit

from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.stats.metrics import ap_of_steps, auc_of_steps, step_counts

LEVEL = 0.95
DRAWS = 2000
_DRAWS_AT_ONCE = 200


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, value: float, draws: Floats, level: float = LEVEL) -> Estimate:
        low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2])
        return cls(float(value), float(min(low, value)), float(max(high, value)))


class Truth(NamedTuple):
    y: Ints
    groups: Ints


class Curve(NamedTuple):
    """Each class's share of its weight on each step down a ranking. Rows, if any, are draws."""

    anomalies: Floats
    nominals: Floats
    counts: Ints  # of the anomalous rows on each step

    def auc(self) -> Floats:
        return auc_of_steps(self.anomalies, self.nominals)

    def ap(self, frequency: float) -> Floats:
        return ap_of_steps(frequency * self.anomalies, (1 - frequency) * self.nominals, self.counts)

    def recall(self, frequency: float, budget: float) -> Floats:
        """The share of the anomalies that are among the top `budget` of the rows."""
        rows = frequency * self.anomalies + (1 - frequency) * self.nominals
        above = rows.cumsum(axis=-1) - rows
        inside = np.clip((budget - above) / np.maximum(rows, 1e-300), 0, 1)
        return (self.anomalies * inside).sum(axis=-1)


def curve(y: Ints, scores: Floats) -> Curve:
    anomalies, nominals = step_counts(y, scores)
    return Curve(_shares(anomalies), _shares(nominals), anomalies)


def plausible_curves(truth: Truth, scores: Floats, rng: np.random.Generator) -> Curve:
    """A Bayesian bootstrap of the curve.

    A plain one is too sure of few rows: it cannot imagine an anomaly lower than the lowest seen. So each draw
    gives each class one more row, ranked first or last on the toss of a coin. For a share, that yields the
    mid-p interval.
    """
    steps, count = _steps(truth.y, scores)
    groups = np.unique(truth.groups, return_inverse=True)[1]
    shape = (2 * count, groups.max() + 1)
    membership = csr_array((np.ones(len(steps)), (steps + count * (1 - truth.y), groups)), shape)
    block = shape[1], _DRAWS_AT_ONCE
    parts = [membership @ rng.standard_exponential(block) for _ in range(DRAWS // _DRAWS_AT_ONCE)]
    anomalies, nominals = np.hstack(parts).T.reshape(DRAWS, 2, count).swapaxes(0, 1)
    for side, mass in enumerate((nominals, anomalies)):
        copies = np.unique_counts(groups[truth.y == side]).counts.mean()
        mass[np.arange(DRAWS), rng.choice([0, -1], DRAWS)] += rng.exponential(copies, DRAWS)
    return Curve(_shares(anomalies), _shares(nominals), np.bincount(steps[truth.y == 1], minlength=count))


def auc_gap(truth: Truth, scores: Floats, others: Floats, level: float = LEVEL) -> Estimate:
    """The AUC of `scores` less that of `others` on the same rows, with DeLong's interval by groups."""
    y, groups = truth
    gaps = _placements(y, scores) - _placements(y, others)
    gap, sizes = float(gaps[y == 1].mean()), np.bincount(y)
    distinct = np.array([len(np.unique(groups[y == side])) for side in (0, 1)])
    if distinct.min() < 2:
        return Estimate(gap, -1.0, 1.0)
    influence = (gaps - gap) * (np.sqrt(distinct / (distinct - 1)) / sizes)[y]
    error = np.linalg.norm(np.bincount(groups, influence))
    half = float(stdtrit(distinct.min() - 1, (1 + level) / 2) * error)
    return Estimate(gap, max(gap - half, -1.0), min(gap + half, 1.0))


def next_period(value: float, without_each: Floats) -> Estimate:
    """Where a share will lie in another stretch of time, from its values without each block of this one.

    This is the block jackknife. Its variance is doubled, since the next stretch is as noisy as this one.
    """
    blocks = len(without_each)
    if blocks < 2:
        return Estimate(value, 0.0, 1.0)
    half = stdtrit(blocks - 1, (1 + LEVEL) / 2) * np.sqrt(2 * (blocks - 1) * without_each.var())
    return Estimate(value, max(value - half, 0.0), min(value + half, 1.0))


def _steps(y: Ints, scores: Floats) -> tuple[Ints, int]:
    """Each row's step down the curve: one for each score of an anomaly, and one for each stretch between."""
    marks = np.unique(-scores[y == 1])
    steps = np.searchsorted(marks, -scores, "left") + np.searchsorted(marks, -scores, "right")
    return steps + 1, 2 * len(marks) + 3  # the first and the last stay empty


def _shares(mass: np.ndarray) -> Floats:
    return mass / mass.sum(axis=-1, keepdims=True)


def _placements(y: Ints, scores: Floats) -> Floats:
    """For each row, the share of the other class that it is on the right side of."""
    below = np.empty(len(y))
    for label in (0, 1):
        own, others = scores[y == label], np.sort(scores[y != label])
        below[y == label] = (np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")) / 2
    return np.where(y == 1, below / (y == 0).sum(), 1 - below / y.sum())
