import re
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import ks_2samp

from oddsmith import Benchmark, Infeasible, Parentset, TargetedSpec, sample
from tests.sampling import twins

PARENT = twins.toy(3000, 2000, width=6)


def alpha(benchmark, more_columns=0):
    X = Benchmark(PARENT, benchmark.rows, benchmark.noise_seed, benchmark.noise_columns + more_columns).X
    return pdist(X).sum() / pdist(X[:, :6]).sum()


def stated_range(spec, parent=PARENT):
    with pytest.raises(Infeasible) as refusal:
        sample(parent, spec)
    return refusal.value.reason, *map(float, re.search(r"(\S+) to (\S+)\.$", str(refusal.value)).groups())


@given(
    st.floats(0.05, 0.8), st.floats(-1, 2), st.floats(1, 2.5), st.floats(0.01, 0.15), st.integers(200, 700)
)
def test_numbers_in_are_the_numbers_out(difficulty, clusteredness, irrelevance, frequency, size):
    benchmark = sample(PARENT, TargetedSpec(difficulty, clusteredness, irrelevance, frequency, size))
    rows, y = benchmark.rows, benchmark.y
    assert len(set(rows)) == len(rows) == size
    assert abs(y.sum() - frequency * size) <= 0.5 + 1e-9
    assert abs(PARENT.difficulty[rows[y == 1]].mean() - difficulty) <= 0.02
    assert abs(twins.nu(PARENT, rows) - clusteredness) <= 0.1
    if abs(alpha(benchmark) / irrelevance - 1) > 0.03:
        assert alpha(benchmark, -min(1, benchmark.noise_columns)) <= irrelevance <= alpha(benchmark, 1)


def test_nominals_are_uniform_and_replicates_differ():
    first, second = (sample(PARENT, TargetedSpec(0.6, 1.4, frequency=0.02), replicate=r) for r in range(2))
    assert np.bincount(first.y).tolist() == [2700, 55]
    nominals = sample(PARENT, TargetedSpec(0.6, 1.4, size=1000)).rows
    nominals = nominals[PARENT.y[nominals] == 0]
    for values in (PARENT.difficulty, np.linalg.norm(PARENT.X, axis=1)):
        assert ks_2samp(values[nominals], values[PARENT.y == 0]).pvalue > 0.01
    assert len(set(first.rows[first.y == 1]) & set(second.rows[second.y == 1])) < 20


def test_free_targets_leave_the_anomalies_uniform():
    benchmark = sample(PARENT, TargetedSpec(frequency=0.25), max_size=2000)
    anomalies = benchmark.rows[benchmark.y == 1]
    assert len(anomalies) == 500
    assert ks_2samp(PARENT.difficulty[anomalies], PARENT.difficulty[PARENT.y == 1]).pvalue > 0.01


def test_an_unreachable_difficulty_gives_the_exact_range():
    phi = np.sort(PARENT.difficulty[PARENT.y == 1])
    reason, *reach = stated_range(TargetedSpec(0.95, frequency=0.5, size=1000))
    assert reason == "difficulty_unreachable"
    assert reach == pytest.approx([phi[:500].mean(), phi[-500:].mean()], abs=1e-3)
    assert len(sample(PARENT, TargetedSpec(reach[1], frequency=0.5, size=1000)).rows) == 1000


def test_an_unreachable_clusteredness_gives_the_range_that_enumeration_finds():
    parent = twins.toy(27, 25)  # at this size every benchmark has all the nominals
    nominals = np.flatnonzero(parent.y == 0).tolist()
    triples = (list(triple) for triple in combinations(np.flatnonzero(parent.y), 3))
    nus = [twins.nu(parent, nominals + t) for t in triples if abs(parent.difficulty[t].mean() - 0.3) < 0.02]
    reason, *reach = stated_range(TargetedSpec(0.3, 9, frequency=0.1, size=30), parent)
    assert reason == "clusteredness_unreachable"
    assert reach == pytest.approx([min(nus), max(nus)], abs=0.006)


def test_unreachable_frequencies_and_sizes():
    assert stated_range(TargetedSpec(frequency=0.001, size=1000)) == ("frequency_unreachable", 0.002, 0.5)
    with pytest.raises(Infeasible, match="up to 3,333 rows, not 4,000"):
        sample(PARENT, TargetedSpec(frequency=0.1, size=4000))


def test_identical_anomalies_are_refused():
    parent = Parentset("same", np.where(PARENT.y[:, None], 0.3, PARENT.X), PARENT.y, PARENT.difficulty)
    with pytest.raises(Infeasible, match="identical"):
        sample(parent, TargetedSpec())
