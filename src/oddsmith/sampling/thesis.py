"""The thesis's generator (chapter 4): start from four rows, grow to the budget, back off at a dead end."""

import math

import numpy as np

from oddsmith.numerics.arrays import Ints
from oddsmith.sampling.benchmark import VARIANCE_FLOOR, Infeasible, total_variance
from oddsmith.sampling.budgets import anomalies_for, budgets, nominals_for
from oddsmith.sampling.pool import SortedRows
from oddsmith.sampling.specs import CLUSTEREDNESS_SIGNS, DIFFICULTY_RANGES, FREQUENCIES, ThesisSpec
from oddsmith.sampling.steps import PHI_FLOOR, Rule, grow, shrink

ATTEMPTS = 5
_START_BATCHES = (32, 968, *[4000] * 49, 3000)  # 200,000 draws; most specs need only the first few


def draw_thesis(
    pool: SortedRows, spec: ThesisSpec, rng: np.random.Generator, max_size: int, min_size: int
) -> tuple[Ints, bool]:
    """The benchmark's places in the pool, and whether they fall short of the budget."""
    frequency = FREQUENCIES[spec.rf]
    budget = budgets(pool.sizes, frequency or 0, max_size, min_size)
    median = min(max(pool.median, PHI_FLOOR), 1 - PHI_FLOOR) if spec.pd else 0.0
    rule = Rule(*DIFFICULTY_RANGES[spec.pd], CLUSTEREDNESS_SIGNS[spec.nc], median)
    room = np.array(budget if frequency else (sum(budget),) * 2) - 2

    aim = _aim(rule)
    why = "no_feasible_start", f"No two nominals and two anomalies were found with {aim}."
    for _ in range(ATTEMPTS):
        start = _start(pool, rule, rng)
        if start is None:
            break
        places = grow(pool, rule, start, room, sum(budget) - 4, rng)
        if frequency and _surplus(pool, places, frequency).any():
            places = shrink(pool, rule, places, _surplus(pool, places, frequency), rng)
        if frequency and _surplus(pool, places, frequency).any():
            why = "back_off_failed", f"The rows that give {aim} cannot be cut to {frequency:.1%} anomalies."
        elif len(places) < min_size:
            why = "too_small", f"Only {len(places)} rows were found with {aim}, and {min_size} are needed."
        elif not _meets(pool, rule, places):
            why = "failed_check", f"Measured afresh, the rows drawn did not have {aim}."
        else:
            return places, len(places) < sum(budget)
    raise Infeasible(*why)


def _start(pool: SortedRows, rule: Rule, rng: np.random.Generator) -> Ints | None:
    """Two nominals and two anomalies that meet the rule: with fewer, nu is undefined."""
    _, split, end = pool.edges
    easiest = pool.phi[[0, 1, split, split + 1]].mean()
    hardest = pool.phi[[split - 2, split - 1, end - 2, end - 1]].mean()
    if hardest < rule.low or easiest >= rule.high:
        return None
    for draws in _START_BATCHES:
        starts = np.hstack([rng.integers(0, split, (draws, 2)), rng.integers(split, end, (draws, 2))])
        mean = pool.phi[starts].sum(axis=1) / 4
        starts = starts[(rule.low <= mean) & (mean < rule.high)]
        X = pool.X[pool.rows[starts]]
        V_n, V_a = (np.square(X[:, ::2] - X[:, 1::2]).sum(axis=2) / 2).T
        fits = (np.minimum(V_n, V_a) > VARIANCE_FLOOR) & (rule.sign * np.sign(V_n - V_a) == abs(rule.sign))
        if fits.any():
            return starts[fits.argmax()]
    return None


def _surplus(pool: SortedRows, places: Ints, frequency: float) -> Ints:
    """How many nominals and anomalies must go for the rest to have this frequency."""
    m = int(np.count_nonzero(places >= pool.edges[1]))
    k = len(places) - m
    return np.array([max(0, k - nominals_for(m, frequency)), max(0, m - anomalies_for(k, frequency))])


def _meets(pool: SortedRows, rule: Rule, places: Ints) -> bool:
    """Whether the rule holds when measured from scratch, free of the running sums' rounding."""
    anomalous = places >= pool.edges[1]
    V_n, V_a = (total_variance(pool.X[pool.rows[places[side]]]) for side in (~anomalous, anomalous))
    return (
        rule.low <= math.fsum(pool.phi[places]) / len(places) < rule.high
        and min(V_n, V_a) > VARIANCE_FLOOR
        and rule.sign in (0, np.sign(V_n - V_a))
    )


def _aim(rule: Rule) -> str:
    spread = ("variance in both classes", "clustered anomalies", "scattered anomalies")[rule.sign]
    if not rule.median:
        return spread
    return f"a mean difficulty from {rule.low:.2f} to {min(rule.high, 1):.2f} and {spread}"
