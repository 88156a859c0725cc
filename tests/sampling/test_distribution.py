"""The fast sampler against the exact distribution of Algorithm 4.1, enumerated on a tiny parentset."""

from collections import Counter
from functools import cache

import numpy as np
import pytest
from scipy.stats import chisquare

from oddsmith import ThesisSpec, sample
from oddsmith.sampling import steps
from oddsmith.sampling.pool import pool_of
from tests.sampling import twins

PARENT = twins.toy(7, 4, seed=3)
POOL = pool_of(PARENT)
DRAWS = 1500
SPECS = [ThesisSpec(pd=1), ThesisSpec(nc=1), ThesisSpec(pd=1, nc=2), ThesisSpec(pd=3, nc=1)]


def p_value(draws, distribution):
    """Pearson's test, with the rarest outcomes pooled. An impossible outcome gives 0."""
    counts = Counter(draws)
    if not counts.keys() <= distribution.keys():
        return 0.0
    cells = np.array([(counts[rows], chance * len(draws)) for rows, chance in distribution.items()])
    rare = cells[:, 1] < 5
    cells = np.vstack([cells[~rare], cells[rare].sum(axis=0)]) if rare.any() else cells
    assert len(cells) > 3
    return chisquare(*cells.T).pvalue


@cache
def exact(spec, temperature=1.0):
    return twins.grown(PARENT, spec, twins.starts(PARENT, spec), (7, 7), 3, temperature)


def fast_draws(spec):
    benchmarks = (sample(PARENT, spec, seed, max_size=7, min_size=4) for seed in range(DRAWS))
    return [frozenset(benchmark.rows.tolist()) for benchmark in benchmarks]


def rule(spec):
    return steps.Rule(*map(float, twins.RANGES[spec.pd]), (0, -1, 1)[spec.nc], POOL.median * bool(spec.pd))


def places(rows):
    return np.flatnonzero(np.isin(POOL.rows, list(rows)))


@pytest.fixture(params=["proposals", "scans"])
def route(request, monkeypatch):
    """Run once as usual, and once with every proposal refused, so that scans take every step."""
    if request.param == "scans":
        propose = steps._propose
        monkeypatch.setattr(steps, "_propose", lambda *given: propose(*given[:-1], np.array([[0.5, np.inf]])))


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.key)
def test_whole_benchmarks_follow_algorithm_4_1(spec):
    assert p_value(fast_draws(spec), exact(spec)) > 1e-3


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.key)
def test_the_same_test_fails_for_uniform_draws(spec):
    uniform = exact(spec, temperature=np.inf)
    picks = np.random.default_rng(0).choice(len(uniform), DRAWS, p=list(uniform.values()))
    draws = [list(uniform)[pick] for pick in picks]
    assert p_value(draws, uniform) > 1e-3
    assert p_value(draws, exact(spec)) < 1e-4


def test_class_budgets_close_a_class(route):
    spec, rng = ThesisSpec(pd=2, nc=1), np.random.default_rng(0)
    start = min(twins.starts(PARENT, spec), key=sorted)
    grown = (steps.grow(POOL, rule(spec), places(start), np.array([2, 1]), 3, rng) for _ in range(DRAWS))
    draws = [frozenset(POOL.rows[found].tolist()) for found in grown]
    assert p_value(draws, twins.grown(PARENT, spec, {start: 1.0}, (4, 3), 3)) > 1e-3
    assert p_value(draws, twins.grown(PARENT, spec, {start: 1.0}, (4, 3), 3, np.inf)) < 1e-4


def test_back_off_is_uniform_among_feasible_removals(route):
    everything, rng = frozenset(range(11)), np.random.default_rng(0)
    specs = (ThesisSpec(pd, nc) for pd in (1, 2, 3, 4) for nc in (1, 2))
    spec = next(spec for spec in specs if twins.feasible(PARENT, everything, spec))
    distribution = {everything: 1.0}
    for _ in range(3):
        distribution = twins.step(
            PARENT, spec, distribution, lambda rows: [i for i in rows if PARENT.y[i] == 0], np.inf
        )
    assert len(distribution) < 35  # of the ways to drop three nominals: the constraints bind
    shrunk = (steps.shrink(POOL, rule(spec), np.arange(11), np.array([3, 0]), rng) for _ in range(DRAWS))
    assert p_value([frozenset(POOL.rows[left].tolist()) for left in shrunk], distribution) > 1e-3
