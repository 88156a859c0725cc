from math import comb

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from oddsmith.stats.null import critical_values
from tests.stats.twins import every_ranking, ranking_metrics

LEVELS = (0.05, 0.01, 0.001)


@pytest.mark.parametrize(
    ("m", "k", "auc", "ap"),
    [
        (2, 463, 0.9795, 0.5093),
        (3, 25, 0.9733, 0.8333),
        (52, 463, 0.6297, 0.1929),
        (225, 240, 0.5822, 0.5689),
    ],
)
def test_quantiles_match_a_million_draws(m, k, auc, ap):
    assert critical_values(m, k, (0.001,))[:, 0] == pytest.approx([auc, ap], abs=1e-3)


@pytest.mark.parametrize(("m", "k"), [(1, 1), (1, 1500), (2, 60), (3, 25), (7, 8), (30, 3)])
def test_small_sizes_are_exact(m, k):
    for values, quantiles in zip(every_ranking(m, k), critical_values(m, k, LEVELS), strict=True):
        for level, quantile in zip(LEVELS, quantiles, strict=True):
            assert (values > quantile + 1e-12).mean() < level <= (values > quantile - 1e-12).mean()


@pytest.mark.parametrize(("m", "k"), [(1, 999), (1, 1000), (2, 43), (2, 44), (3, 16), (3, 17)])
def test_acceptance_needs_more_than_a_thousand_rankings(m, k):
    assert ((critical_values(m, k, (0.001,)) < 1 - 1e-12) == (comb(m + k, m) > 1000)).all()


@pytest.mark.parametrize(("m", "k"), [(5, 300), (12, 200), (13, 160), (45, 45), (60, 40), (14, 600)])
def test_auc_quantile_against_scipys_exact_test(m, k):
    def p_value(inversions):
        passed = np.full(m, inversions // m) + (np.arange(m) < inversions % m)  # nominals above each anomaly
        anomalies = k - passed - np.linspace(0.1, 0.9, m)
        return mannwhitneyu(anomalies, np.arange(k), alternative="greater", method="exact").pvalue

    u = round((1 - critical_values(m, k, (0.001,))[0, 0]) * m * k)
    assert p_value(u - 1) < 0.001 * 1.005
    assert p_value(u) > 0.001 * 0.995


@pytest.mark.parametrize(("m", "k"), [(4, 150), (12, 60), (24, 100), (28, 150), (50, 110), (100, 70)])
def test_random_rankings_exceed_the_quantiles_as_often_as_they_should(m, k):
    rng, draws = np.random.default_rng(m), 200_000
    left, ranks = np.full(draws, m, np.int16), np.zeros((m, draws), np.int16)
    for rank in range(1, m + k + 1):
        here = np.flatnonzero(rng.random(draws, np.float32) * (m + k + 1 - rank) < left)
        ranks[m - left[here], here] = rank
        left[here] -= 1
    for values, quantiles in zip(ranking_metrics(ranks.T, k), critical_values(m, k, LEVELS), strict=True):
        rates = (values[:, None] > quantiles + 1e-12).mean(axis=0)
        assert (np.abs(rates / LEVELS - 1) < [0.1, 0.2, 0.3]).all()


def test_one_anomaly_in_first_place_is_not_enough_at_a_frequency_of_a_thousandth():
    # It happens by chance once in a thousand, and gives an AP just over 1/6.
    assert 1 / 6 < critical_values(6, 5994, (0.001,))[1, 0] < 1 / 6 + 0.002
    assert critical_values(6, 6100, (0.001,))[1, 0] < 1 / 6


@pytest.mark.parametrize(("m", "k"), [(2, 250_000), (25, 3), (5000, 2), (3000, 10), (50_859, 194_198)])
def test_extreme_sizes_give_ordered_quantiles_above_chance(m, k):
    auc, ap = critical_values(m, k, (*LEVELS, 0.0001))
    assert (np.diff([0.5, *auc, 1]) >= 0).all()
    assert (np.diff([m / (m + k), *ap, 1]) >= 0).all()
