"""Scores for rows that a model was not fitted on. They show where its threshold lies for new rows."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from oddsmith.advice.budget import threshold_for_new_rows
from oddsmith.advice.candidates import is_auto
from oddsmith.advice.members import Member, mean_ranks, ranks_under, with_novelty
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.tables.encoder import Encoder
from oddsmith.tables.table import Table

FOLDS = 10
MOST_FITTED = 10_000
MOST_HELD_OUT = 50_000


class Encoded(NamedTuple):
    """Rows as a detector sees them."""

    X: Floats
    novelty: Floats  # the share of normal rows that show something as new; 1 where nothing is new

    @classmethod
    def of(cls, table: Table, encoder: Encoder, fitted: bool = False) -> Encoded:
        """`fitted` says that the encoder was fitted on these rows."""
        return cls(encoder.transform(table, fitted=fitted), encoder.novelty(table, fitted=fitted))

    def take(self, rows: Ints) -> Encoded:
        return Encoded(self.X[rows], self.novelty[rows])


class Calibration(NamedTuple):
    """A model's scores for held-out rows, and the share of new rows that are expected to be anomalies."""

    normal: Floats
    anomalous: Floats
    frequency: float

    @property
    def scores(self) -> Floats:
        return np.concatenate([self.normal, self.anomalous])

    @property
    def weights(self) -> Floats:
        sizes = [len(self.normal), len(self.anomalous)]
        return np.repeat([1 - self.frequency, self.frequency] / np.maximum(sizes, 1), sizes)

    def threshold(self, budget: float) -> float:
        return threshold_for_new_rows(self.scores, self.weights, budget)

    def share_above(self, threshold: float) -> float:
        return float(self.weights[self.scores > threshold].sum())


def folds(rows: int, in_time_order: bool, rng: np.random.Generator) -> list[tuple[Ints, Ints]]:
    """Pairs of the rows that may be fitted on and the rows to score.

    In time order, each tenth of the later half is scored from the rows before it. Otherwise it is
    cross-validation, in fewer folds where the rows are more than a detector is fitted on. Copies of a row
    may fall on both sides, as they do between a history and new rows.
    """
    if in_time_order:
        ends = np.linspace(0, rows, FOLDS + 1).astype(int)[FOLDS // 2 :]
        return [
            (np.arange(start), sample(np.arange(start, stop), 2 * MOST_HELD_OUT // FOLDS, rng))
            for start, stop in pairwise(ends)
        ]
    order = rng.permutation(rows)
    size = min(max(math.ceil(rows / FOLDS), rows - MOST_FITTED), MOST_HELD_OUT)
    return [
        (np.delete(order, slice(start, start + size)), order[start : min(start + size, MOST_HELD_OUT)])
        for start in range(0, min(rows, MOST_HELD_OUT), size)
    ]


def sample(rows: Ints, most: int, rng: np.random.Generator) -> Ints:
    """At most so many of the rows, in their order."""
    return rows if len(rows) <= most else rows[np.sort(rng.choice(len(rows), most, replace=False))]


def held_out_scores(
    members: Sequence[Member], parts: Iterable[tuple[Floats, Encoded]]
) -> tuple[Floats, Floats]:
    """Each member's own scores for the held-out rows when fitted on each part, and those rows' novelty."""
    raw, novelty = [], []
    for training, held_out in parts:
        raw.append([_fold_scores(member, training, held_out.X) for member in members])
        novelty.append(held_out.novelty)
    return np.hstack(raw), np.concatenate(novelty)


def _fold_scores(member: Member, training: Floats, X: Floats) -> Floats:
    fold = Member.of(member.algorithm, member.scaling.name, training, member.seed, member.fit)
    raw = fold.raw(X)
    if not is_auto(member.algorithm):
        return raw
    # auto scales its scores by its own sample, so a fold's are shifted to the model's, quantile by quantile.
    own = np.sort(fold.raw_of_training())
    final = np.quantile(member.raw_of_training(), np.linspace(0, 1, len(own)))
    return raw + np.interp(raw, own, final - own)


def calibrate(
    members: Sequence[Member], held_out: Floats, novelty: Floats, anomalies: Encoded, frequency: float
) -> Calibration:
    """Give each member its row of `held_out` scores to rank by, and score the anomalies on that scale."""
    for member, reference in zip(members, held_out, strict=True):
        member.reference = reference
    return Calibration(
        normal=with_novelty(mean_ranks(held_out, held_out), novelty),
        anomalous=with_novelty(ranks_under(members, anomalies.X), anomalies.novelty),
        frequency=frequency,
    )
