"""Which rows of a benchmark a detector is fitted on, and which it scores (thesis 2.1)."""

from typing import Literal, NamedTuple

import numpy as np

from oddsmith.numerics.arrays import Ints, Mask
from oddsmith.numerics.copies import copy_groups
from oddsmith.sampling.benchmark import Benchmark, Infeasible

Setting = Literal["static", "inductive", "clean"]
FEWEST_TRAINING_ROWS = 10


class Split(NamedTuple):
    train: Mask
    test: Mask


def split(benchmark: Benchmark, setting: Setting, seed: int) -> Split:
    """Train on all rows (`static`), half of each class (`inductive`) or half the nominals (`clean`)."""
    y = benchmark.y
    if setting == "static":
        everything = np.ones(len(y), dtype=bool)
        return Split(everything, everything)
    # Copies stay together, also when irrelevant features have made them differ.
    groups = copy_groups(benchmark.parent.X[benchmark.rows])
    sizes, anomalies = np.bincount(groups), np.bincount(groups, weights=y).astype(int)
    order = np.random.default_rng(seed).permutation(len(sizes))
    chosen = _half(order[anomalies[order] == 0], sizes)
    if setting == "inductive":
        chosen = np.concatenate([chosen, _half(order[anomalies[order] > 0], anomalies)])
    train = np.isin(groups, chosen)
    if train.sum() < FEWEST_TRAINING_ROWS or (setting == "inductive" and not y[train].any()):
        raise Infeasible(
            "no_split", f"Too few distinct rows or anomalies to split for the {setting} setting."
        )
    return Split(train, ~train)


def _half(groups: Ints, sizes: Ints) -> Ints:
    """The first groups that fit, one after another, into half of the total size."""
    room, taken = sizes[groups].sum() // 2, []
    for group, size in zip(groups.tolist(), sizes[groups].tolist(), strict=True):
        if size <= room:
            taken.append(group)
            room -= size
    return np.array(taken, dtype=int)
