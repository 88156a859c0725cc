"""Which specs a parentset might meet, told without drawing, so that a small choice wastes none."""

from collections.abc import Sequence

import numpy as np

from oddsmith.numerics.arrays import Floats
from oddsmith.parentsets.parentset import Parentset
from oddsmith.sampling.benchmark import Infeasible
from oddsmith.sampling.budgets import anomalies_for, budgets, nearest_counts
from oddsmith.sampling.specs import (
    DIFFICULTY_RANGES,
    DIFFICULTY_TOLERANCE,
    FREQUENCIES,
    Spec,
    TargetedSpec,
    ThesisSpec,
    WorkshopSpec,
)


def within_reach(parent: Parentset, specs: Sequence[Spec], max_size: int, min_size: int) -> list[Spec]:
    """The specs for which there are enough rows of the difficulty asked. Clusteredness may still fail."""
    nominals, anomalies = (np.sort(parent.difficulty[parent.y == label]) for label in (0, 1))
    reachable = []
    for spec in specs:
        try:
            if _has_the_rows(spec, nominals, anomalies, max_size, min_size):
                reachable.append(spec)
        except Infeasible:
            continue
    return reachable


def _has_the_rows(spec: Spec, nominals: Floats, anomalies: Floats, max_size: int, min_size: int) -> bool:
    """`nominals` and `anomalies` are each class's sorted difficulties."""
    sizes = len(nominals), len(anomalies)
    if isinstance(spec, TargetedSpec):
        m = nearest_counts(sizes, spec.frequency, spec.size, max_size, min_size)[1]
        easiest, hardest = float(anomalies[:m].mean()), float(anomalies[-m:].mean())
        wanted = spec.difficulty
        return wanted is None or max(easiest - wanted, wanted - hardest) <= DIFFICULTY_TOLERANCE
    if isinstance(spec, WorkshopSpec):
        first, stop = np.searchsorted(anomalies, DIFFICULTY_RANGES[spec.pd])
        return stop - first >= budgets(sizes, spec.frequency, max_size, min_size)[1]
    if isinstance(spec, ThesisSpec):
        frequency = FREQUENCIES[spec.rf] or 0
        budgets(sizes, frequency, max_size, min_size)
        m = anomalies_for(int(min_size * (1 - frequency)), frequency)
        k = max(min_size - m, 2)
        # The easiest and the hardest benchmark of the least size. A free frequency takes either class.
        spare = m if frequency else k
        easiest = np.sort(np.r_[nominals[:k], anomalies[:spare]])[: k + m].mean()
        hardest = np.sort(np.r_[nominals[-k:], anomalies[-spare:]])[-(k + m) :].mean()
        low, high = DIFFICULTY_RANGES[spec.pd]
        return easiest < high and hardest >= low
    return True
