"""The injected design: a source's real nominals, with anomalies of a chosen kind, number and strength.

The four synthetic kinds are those of ADBench (Han et al., 2022), and strength 1 is its setting.
"""

import math
import warnings
from functools import lru_cache
from typing import NamedTuple

import numpy as np
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.mixture import GaussianMixture

from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.copies import copy_groups
from oddsmith.numerics.seeds import derive_seed
from oddsmith.parentsets.parentset import Parentset
from oddsmith.sampling.benchmark import INJECTED, Benchmark, Infeasible
from oddsmith.sampling.specs import InjectedSpec
from oddsmith.sampling.splits import FEWEST_TRAINING_ROWS, first_groups

NOMINAL_SHARE = 0.75  # of max_size, which leaves room for the default grid's anomalies
TEST_FREQUENCY = 0.1
INFLATION = 5  # of a component's covariance (local) or mean (cluster), at strength 1
WIDENING = 1.1  # of each column's range (global)
MOST_COMPONENTS = 9
MIXTURE_ROWS = 2000


class NominalMixture(NamedTuple):
    """A Gaussian mixture of the nominals, in their own units."""

    weights: Floats
    means: Floats
    factors: Floats  # each component's covariance is factor @ factor.T


def draw_injected(
    parent: Parentset, spec: InjectedSpec, seed: int, max_size: int, train_share: float, copies_together: bool
) -> Benchmark:
    """The training rows, then the test rows.

    `seed` knows nothing of the spec. So all specs share their nominals, the test rows do not depend on
    the contamination or the copies, and more contamination only adds rows.
    """
    rng = np.random.default_rng(seed)
    nominals = rng.permutation(np.flatnonzero(parent.y == 0))[: int(NOMINAL_SHARE * max_size)]
    training, test = _two_parts(parent, nominals, train_share, copies_together)
    if len(training) < FEWEST_TRAINING_ROWS or not len(test):
        raise Infeasible("no_split", "Too few distinct nominals to split into training and test rows.")
    training_count = math.ceil(_anomalies_beside(len(training), spec.contamination))
    test_count = math.ceil(_anomalies_beside(len(test), TEST_FREQUENCY))

    injected = None
    if spec.kind == "real":
        contaminating, hidden = _real(parent, training_count, test_count, rng, copies_together)
    else:
        contaminating, hidden = np.full(training_count, INJECTED), np.full(test_count, INJECTED)
    test = rng.permutation(np.concatenate([test, hidden]))
    training = rng.permutation(np.concatenate([training, np.tile(contaminating, spec.copies)]))
    if spec.kind != "real":
        made = _synthetic(parent, spec, training_count + test_count, derive_seed(seed, spec.kind))
        # Rounding must not give the anomalies away in a column that is constant.
        made = np.where(np.ptp(parent.X[parent.y == 0], axis=0) > 0, made, parent.X[nominals[0]])
        injected = np.vstack([np.tile(made[test_count:], (spec.copies, 1)), made[:test_count]])
    rows = np.concatenate([training, test])
    return Benchmark(parent, rows, held_out=np.arange(len(rows)) >= len(training), injected=injected)


def _anomalies_beside(nominals: int, frequency: float) -> float:
    return round(nominals * frequency / (1 - frequency), 6)


def _two_parts(parent: Parentset, rows: Ints, share: float, copies_together: bool) -> tuple[Ints, Ints]:
    """Shuffled rows as about this share of them, and the rest."""
    groups = copy_groups(parent.X[rows]) if copies_together else np.arange(len(rows))
    in_order_met = groups[np.sort(np.unique(groups, return_index=True)[1])]
    first = np.isin(groups, first_groups(in_order_met, np.bincount(groups), share))
    return rows[first], rows[~first]


def _real(
    parent: Parentset, training_count: int, test_count: int, rng: np.random.Generator, copies_together: bool
) -> tuple[Ints, Ints]:
    """The source's own anomalies, for training and for the test, which takes at most half of them."""
    anomalies = rng.permutation(np.flatnonzero(parent.y == 1))
    if len(anomalies) < 4:
        raise Infeasible("too_few_rows", f"The source has {len(anomalies)} anomalies, and 4 are needed.")
    test, spare = _two_parts(parent, anomalies, min(test_count / len(anomalies), 0.5), copies_together)
    if not len(test):
        raise Infeasible("no_split", "Too few distinct anomalies to split into training and test rows.")
    if len(spare) < training_count:
        raise Infeasible(
            "contamination_unreachable",
            f"This contamination takes {training_count:,} anomalies, and the test leaves {len(spare):,}.",
        )
    return spare[:training_count], test


def _synthetic(parent: Parentset, spec: InjectedSpec, count: int, seed: int) -> Floats:
    """New anomalies. A larger count begins with the rows of a smaller one."""
    nominals = parent.X[parent.y == 0]
    low, high = nominals.min(axis=0), nominals.max(axis=0)
    picks, cells = (np.random.default_rng([seed, stream]) for stream in range(2))
    shape = count, nominals.shape[1]
    if spec.kind in ("local", "cluster"):
        mixture = _mixture(parent)
        component = picks.choice(len(mixture.weights), count, p=mixture.weights)
        offsets = cells.standard_normal(shape)
        for number, factor in enumerate(mixture.factors):
            offsets[component == number] = np.einsum("ij,kj->ik", offsets[component == number], factor)
        inflation = 1 + (INFLATION - 1) * spec.strength
        if spec.kind == "local":
            return mixture.means[component] + math.sqrt(inflation) * offsets
        # Measured from each column's minimum, so that centred data have somewhere to move to.
        return low + inflation * (mixture.means[component] - low) + offsets

    start = nominals[picks.integers(len(nominals), size=count)]
    if spec.kind == "global":
        anywhere = (low + high) / 2 + WIDENING * (high - low) * (cells.random(shape) - 0.5)
        return start + spec.strength * (anywhere - start)
    if spec.strength > 1 or (low < high).sum() < 2:
        raise Infeasible(
            "strength_unreachable", "Dependency anomalies need two columns, and a strength of at most 1."
        )
    chances, donors = np.moveaxis(cells.random((*shape, 2)), 2, 0)
    unrelated = np.take_along_axis(nominals, (donors * len(nominals)).astype(int), axis=0)
    return np.where(chances < spec.strength, unrelated, start)


@lru_cache(maxsize=2)
def _mixture(parent: Parentset) -> NominalMixture:
    """The number of components is raised until the Bayesian information criterion fails twice to fall."""
    rng = np.random.default_rng(derive_seed(parent.seed_key, "mixture"))
    X = parent.X[rng.permutation(np.flatnonzero(parent.y == 0))[:MIXTURE_ROWS]]
    centre, spread = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 0)
    standard = (X - centre) / np.where(spread > 0, spread, 1)
    fits, criteria = [], []
    for components in range(1, MOST_COMPONENTS + 1):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fits.append(GaussianMixture(components, random_state=0).fit(standard))
        criteria.append(fits[-1].bic(standard))
        if len(fits) - np.argmin(criteria) > 2:
            break
    best = fits[np.argmin(criteria)]
    factors = spread[:, None] * np.linalg.cholesky(best.covariances_)
    return NominalMixture(best.weights_, centre + spread * best.means_, factors)
