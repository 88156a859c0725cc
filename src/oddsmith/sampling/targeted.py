"""The targeted design: uniform nominals, and anomalies swapped until they have the numbers asked for."""

import math
from typing import NamedTuple

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.numerics.jit import kernel
from oddsmith.sampling.benchmark import VARIANCE_FLOOR, Infeasible, total_variance
from oddsmith.sampling.budgets import nearest_counts
from oddsmith.sampling.pool import SortedRows
from oddsmith.sampling.specs import CLUSTEREDNESS_TOLERANCE, DIFFICULTY_TOLERANCE, TargetedSpec

SWAPS = 300_000  # proposed before a target is given up, beside ten for each candidate anomaly
_HOT, _COLD = 1.0, 0.01  # temperatures, times the number of anomalies
_MARGIN = 0.999  # of a tolerance, so that rounding in the running sums cannot cross it


class Goal(NamedTuple):
    phi: float  # NaN leaves either free
    nu: float
    V_n: float
    easier: int  # how many candidates have a difficulty below phi


def draw_targeted(
    pool: SortedRows,
    spec: TargetedSpec,
    rng: np.random.Generator,
    max_size: int,
    min_size: int,
    effort: int = 1,
) -> Ints:
    """The benchmark's places in the pool. `effort` multiplies the length of the search."""
    k, m = nearest_counts(pool.sizes, spec.frequency, spec.size, max_size, min_size)
    phi = pool.phi[pool.places(1)]
    easiest, hardest = phi[:m].mean(), phi[-m:].mean()
    reach = f"The mean of {m:,} anomalies can be {easiest:.3f} to {hardest:.3f}."
    wanted = spec.difficulty
    if wanted is not None and max(easiest - wanted, wanted - hardest) > DIFFICULTY_TOLERANCE:
        raise Infeasible("difficulty_unreachable", f"Difficulty {wanted} is out of reach. {reach}")

    nominals = rng.choice(pool.sizes[0], k, replace=False)
    V_n = max(total_variance(pool.X[pool.rows[nominals]]), VARIANCE_FLOOR)
    goal_phi, goal_nu = (math.nan if x is None else x for x in (wanted, spec.clusteredness))
    goal = Goal(goal_phi, goal_nu, V_n, int(np.clip(np.searchsorted(phi, goal_phi), 1, len(phi) - 1)))
    swaps = effort * (SWAPS + 10 * len(phi))
    seen = np.array([np.inf, -np.inf])  # the extremes of nu among sets of the right difficulty
    anomalies = _search(pool, goal, m, swaps, seen, rng)
    if anomalies is not None:
        return np.concatenate([nominals, anomalies])

    if seen[0] > seen[1]:
        if wanted is None:
            raise Infeasible("no_variance", f"No {m:,} anomalies were found that are not all identical.")
        raise Infeasible("difficulty_unreachable", f"No anomalies were found at difficulty {wanted}. {reach}")
    _search(pool, goal._replace(nu=-100.0 if goal.nu > seen[1] else 100.0), m, swaps // 4, seen, rng)
    difficult = "" if wanted is None else f" at difficulty {wanted}"
    raise Infeasible(
        "clusteredness_unreachable",
        f"Clusteredness {goal.nu} was not reached. Sets of {m:,} anomalies"
        f"{difficult} gave {seen[0]:.2f} to {seen[1]:.2f}.",
    )


def _search(
    pool: SortedRows, goal: Goal, m: int, swaps: int, seen: Floats, rng: np.random.Generator
) -> Ints | None:
    """Anneal from a random set, in rounds that double in length so that easy goals cost little."""
    rows, phi = pool.rows[pool.places(1)], pool.phi[pool.places(1)]
    members = rng.choice(len(rows), m, replace=False)
    inside = np.zeros(len(rows), dtype=np.bool_)
    inside[members] = True
    length = 500 + 10 * m
    while swaps > 0:
        length = swaps if swaps < 3 * length else length
        X = pool.X[rows[members]]
        sums = X.sum(axis=0), float(np.square(X).sum()), float(phi[members].sum())
        if _anneal(pool.X, rows, phi, goal, members, inside, *sums, seen, rng.random((length, 3))):
            return pool.edges[1] + members
        swaps, length = swaps - length, 2 * length
    return None


@kernel
def _anneal(
    X: Floats,
    rows: Ints,
    phi: Floats,
    goal: Goal,
    members: Ints,
    inside: Mask,
    S: Floats,
    Q: float,
    P: float,
    seen: Floats,
    uniforms: Floats,
) -> bool:
    """Metropolis swaps while cooling, until the goal is met. S, Q and P sum x, |x|^2 and phi."""
    m = len(members)
    T, cooling = _HOT / m, (_COLD / _HOT) ** (1 / len(uniforms))
    energy = np.inf
    for i in range(len(uniforms)):
        T *= cooling
        slot = int(uniforms[i, 0] * m)
        old = members[slot]
        first, stop = 0, len(rows)
        if i % 2 and abs(P / m - goal.phi) > DIFFICULTY_TOLERANCE / 2:  # the rows that help may be rare
            first, stop = (goal.easier, stop) if P / m < goal.phi else (first, goal.easier)
        new = first + int(uniforms[i, 1] * (stop - first)) if i else old  # swap 0 only measures the start
        if inside[new] and i:
            continue
        next_Q, next_P, square_S = Q, P + phi[new] - phi[old], 0.0
        for j in range(len(S)):
            coming, going = X[rows[new], j], X[rows[old], j]
            next_Q += coming**2 - going**2
            square_S += (S[j] + coming - going) ** 2
        V_a = (next_Q - square_S / m) / (m - 1)
        nu = np.log(goal.V_n / max(V_a, VARIANCE_FLOOR))
        off_phi = 0.0 if np.isnan(goal.phi) else abs(next_P / m - goal.phi) / DIFFICULTY_TOLERANCE
        off_nu = 0.0 if np.isnan(goal.nu) else abs(nu - goal.nu)
        # Difficulty is a steep wall and nu a gentle slope, so a hopeless nu cannot drag difficulty off.
        next_energy = 0.2 * max(off_phi - 0.5, 0.0) ** 2 + off_nu
        usable = off_phi < _MARGIN and V_a > 1e-9 * next_Q / m
        met = usable and off_nu < _MARGIN * CLUSTEREDNESS_TOLERANCE
        if usable:
            seen[0], seen[1] = min(seen[0], nu), max(seen[1], nu)
        if met or next_energy <= energy or uniforms[i, 2] < np.exp((energy - next_energy) / T):
            for j in range(len(S)):
                S[j] += X[rows[new], j] - X[rows[old], j]
            inside[old], inside[new], members[slot] = False, True, new
            Q, P, energy = next_Q, next_P, next_energy
            if met:
                return True
    return False
