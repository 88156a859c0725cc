"""EGMM against a literal float64 twin, and its EM against scikit-learn's from the same start."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from scipy.stats import Covariance, multivariate_normal, spearmanr
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from oddsmith.detectors.egmm.ensemble import EGMM
from oddsmith.detectors.egmm.mixtures import EM, padded
from oddsmith.numerics.simd import as_panels
from tests.detectors.tables import AWKWARD, TREACHEROUS, blobs, new_rows
from tests.detectors.twins import giant_rows

TABLES = AWKWARD | TREACHEROUS


def fit_mixture(Z, counts, starts):
    return EM(padded(Z), Z.shape[1], len(starts)).fit(counts, np.array(starts))


def log_density(mixture, Z):
    return mixture.log_density(as_panels(padded(Z, 4).astype(np.float32)))[: len(Z)]


def log_joint(mixture, Z):
    return np.array([np.log(weight) + normal.logpdf(Z).reshape(-1) for weight, normal in mixture])


def normal(mean, covariance):
    return multivariate_normal(mean, Covariance.from_cholesky(np.linalg.cholesky(covariance)))


def literal_em(Z, k, ridge):
    ridge = ridge * np.eye(Z.shape[1])
    mixture, before = [(1 / k, normal(z, ridge)) for z in Z[:k]], -np.inf
    for _ in range(100):
        joint = log_joint(mixture, Z)
        density = logsumexp(joint, axis=0)
        mixture = [
            (r.mean(), normal(r @ Z / r.sum(), np.cov(Z.T, aweights=r, ddof=0) + ridge))
            for r in np.exp(joint - density)
            if r.sum() >= 0.01
        ]
        if abs(density.mean() - before) < 1e-3:
            break
        before = density.mean()
    return mixture


def twin(X, rows, components, replicates, seed=0):
    """The scores of `rows`, and the out-of-bag log-likelihood of each size."""
    n, rng = len(X), np.random.default_rng(seed)
    pca = PCA(0.95, svd_solver="full").fit(X - X[0])
    Z, new = pca.transform(X - X[0]), pca.transform(rows - X[0])
    fits, L = [], []
    for k in range(1, min(components, n // 10) + 1):
        bags = [each.integers(n, size=n) for each in rng.spawn(replicates)]
        fits.append([literal_em(Z[bag], k, 1e-4 * Z.var(axis=0).mean()) for bag in bags])
        left_out = [log_joint(m, np.delete(Z, bag, axis=0)) for m, bag in zip(fits[-1], bags, strict=True)]
        L.append(np.concatenate([logsumexp(joint, axis=0) for joint in left_out]).mean())
    kept = [m for fit, each in zip(fits, L, strict=True) if each >= max(L) - 0.15 * abs(max(L)) for m in fit]
    return np.mean([-logsumexp(log_joint(m, new), axis=0) for m in kept], axis=0), L


@pytest.mark.parametrize("table", TABLES)
def test_matches_the_twin(table):
    X = TABLES[table]
    new = new_rows(X)
    ours = EGMM(replicates=2).fit(X)
    scores, out_of_bag = twin(X[~giant_rows(X)], np.vstack([X, new]), 6, 2)
    assert_allclose(ours.out_of_bag_, out_of_bag, rtol=2e-3, atol=2e-3)
    found, usual = np.r_[ours.decision_scores_, ours.decision_function(new)], scores < 1e20
    assert_allclose(found[usual], scores[usual], rtol=5e-3, atol=5e-3)


@pytest.mark.parametrize("d", [1, 3, 4, 7, 8, 15, 16, 28, 45])  # on both sides of each padding
@pytest.mark.parametrize("k", [1, 2, 6])
def test_em_takes_the_same_path_as_scikit_learn(d, k):
    rng = np.random.default_rng(d)
    Z = rng.standard_t(5, size=(700, d))
    bag = rng.integers(len(Z), size=len(Z))
    mixture, ours, left_out = fit_mixture(Z, np.bincount(bag, minlength=len(Z)), bag[:k])
    theirs = GaussianMixture(
        k,
        reg_covar=1e-4,
        weights_init=np.full(k, 1 / k),
        means_init=Z[bag[:k]],
        precisions_init=np.tile(1e4 * np.eye(d), (k, 1, 1)),
    ).fit(Z[bag])
    assert mixture.rounds == (theirs.n_iter_ if k > 1 else 1)
    assert_allclose(ours, theirs.score_samples(Z), rtol=2e-3)
    assert_array_equal(ours, log_density(mixture, Z))
    assert sorted(left_out) == sorted(np.delete(ours, bag))


def test_an_empty_component_is_dropped():
    Z = blobs()
    counts = (np.arange(len(Z)) > 0).astype(int)
    Z[0] = 100
    with_it, without = (fit_mixture(Z, counts, starts) for starts in ([1, 0, 2], [1, 2]))
    assert len(with_it[0].peaks) == 2
    assert_allclose(with_it[1], without[1], rtol=1e-5)


def test_the_density_integrates_to_one():
    Z, grid = blobs(columns=1), np.linspace(-15, 15, 3001)
    mixture = fit_mixture(Z, np.ones(len(Z), int), np.arange(5))[0]
    assert np.exp(log_density(mixture, grid[:, None])).sum() * 0.01 == pytest.approx(1, abs=1e-4)


def test_sizes_that_fit_badly_are_discarded():
    X = blobs(columns=1) + 40 * (np.arange(260) % 2)[:, None]
    fitted = EGMM().fit(X)
    assert fitted.out_of_bag_.max() < 0  # where the thesis's 0.85 rule would keep nothing
    assert 0 not in fitted.kept_
    assert fitted.out_of_bag_.argmax() in fitted.kept_


@pytest.mark.parametrize(("rows", "sizes"), [(2, 1), (19, 1), (20, 2), (59, 5), (200, 6)])
def test_few_rows_get_few_components(rows, sizes):
    fitted = EGMM().fit(blobs(rows))
    assert len(fitted.mixtures_) == sizes
    assert np.isfinite(fitted.decision_scores_).all()


def test_identical_rows_leave_nothing_to_model():
    fitted = EGMM().fit(np.full((70, 3), 0.1))
    assert_allclose(fitted.decision_scores_, 0, atol=1e-5)
    assert_allclose(fitted.decision_function([[5, 5, 5]]), 0, atol=1e-5)


def test_a_new_row_at_any_distance_gets_a_finite_high_score():
    fitted = EGMM().fit(blobs())
    scores = fitted.decision_function(np.outer([1e2, 1e8, 1e50], np.ones(5)))
    assert fitted.decision_scores_.max() < scores[0] < scores[1] < scores[2] < np.inf


@given(st.integers(2, 120), st.integers(1, 30), st.integers(0, 1000))
def test_heavy_tails_and_copies_never_break_a_factorisation(n, d, seed):
    rng = np.random.default_rng(seed)
    X = np.round(rng.standard_cauchy(size=(n, d)) ** 3)[rng.integers(n, size=n)]
    fitted = EGMM(replicates=3, random_state=seed).fit(X)
    assert np.isfinite(fitted.decision_scores_).all()
    lowest = fitted.decision_scores_.argmin()
    assert_allclose(fitted.decision_function(X[[lowest]]), fitted.decision_scores_[lowest], rtol=1e-12)


def test_threads_and_blocks_do_not_show():
    X = blobs(4500, 40)
    with threadpool_limits(1):
        one = EGMM(3, 2).fit(X)
    with threadpool_limits(2):
        two = EGMM(3, 2).fit(X)
        assert_allclose(two.decision_function(X[::-1])[::-1], one.decision_scores_, rtol=1e-12)
    assert_array_equal(one.decision_scores_, two.decision_scores_)


@pytest.mark.parametrize("file", ["other-suites/adbench/4_breastw.npz", "parentsets/33_skin.npz"])
def test_real_tables_full_of_copies(reference_data, file):
    X = np.load(reference_data / "published" / file)["X"].astype(float)
    X = np.random.default_rng(0).permutation(X)[:1500]
    ours = EGMM(replicates=2).fit(X).decision_scores_
    assert spearmanr(ours, twin(X, X, 6, 2)[0]).statistic > 0.9999
