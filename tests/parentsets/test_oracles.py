import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from oddsmith.parentsets import held_out, in_sample
from oddsmith.parentsets.exact import fit_exact
from oddsmith.parentsets.logistic import Counts, stratified_folds
from tests.parentsets.twins import cholesky_newton, kernel, two_blobs


def counts_of(y):
    return Counts(y * 1.0, 1.0 - y)


@given(st.integers(0, 10**6), st.sampled_from([1e-10, 1e-2, 1, 1e2, 1e6, 1e10]), st.floats(0.2, 0.8))
def test_the_exact_fit_meets_the_optimality_conditions(seed, C, sigma):
    X, y = two_blobs(80, seed)
    K, signs = kernel(X, X, sigma), 2 * y - 1
    a, b, _ = fit_exact(K, counts_of(y).times(C))
    phi = expit(-signs * (K @ a + b))
    assert np.abs(a - C * signs * phi).max() < 2e-3 * np.abs(a).max()
    assert abs(signs @ phi) < 1e-3 * phi.sum()


@pytest.mark.parametrize("C", [1e-2, 1, 1e2, 1e4])
def test_the_in_sample_oracle_matches_cholesky_newton_on_rows_with_copies(C):
    X, y = two_blobs(150)
    X[-30:] = X[30:60]  # half of these copies disagree about the label
    distances = cdist(X, X) + np.diag(np.full(len(X), np.inf))
    sigma = np.median(distances.min(axis=1))
    a, b = cholesky_newton(kernel(X, X, sigma), y, C)
    oracle = in_sample.in_sample_oracle(X, y, 0, C)
    assert oracle.sigma == pytest.approx(sigma)
    assert np.allclose(oracle.log_odds, kernel(X, X, sigma) @ a + b, atol=2e-3)


@pytest.mark.parametrize("C", [1e2, 1e4, 1e6])
def test_the_exact_fit_converges_where_the_classes_mix_in_a_dense_cluster(C):
    X, y = two_blobs(300, gap=1)
    X[::2] /= 20
    K = kernel(X, X, 0.5)
    a, b = cholesky_newton(K, y, C)
    assert np.abs(expit(fit_exact(K, counts_of(y).times(C)).f) - expit(K @ a + b)).max() < 1e-3


def test_when_most_rows_have_copies_the_bandwidth_reaches_the_nearest_different_row():
    X = np.repeat([0.0, 1, 3, 6, 10], 4)[:, None]
    assert in_sample.Sample(X, np.arange(20) % 2).sigma == 2


@pytest.mark.parametrize("gap", [1, 3, 8])
def test_the_penalty_is_the_one_that_literal_cross_validation_picks(gap):
    X, y = two_blobs(120, gap=gap)
    sample, folds = in_sample.Sample(X, y), stratified_folds(y == 1, np.random.default_rng(1))
    K, losses = kernel(X, X, sample.sigma), {}
    for C in in_sample.PENALTIES:
        f = np.empty(len(y))
        for fold in range(5):
            seen = folds != fold
            a, b = cholesky_newton(K[seen][:, seen], y[seen], C)
            f[~seen] = K[~seen][:, seen] @ a + b
        losses[C] = round(np.logaddexp(0, (1 - 2 * y) * f).mean(), 6)
    assert in_sample.choose_penalty(sample, np.random.default_rng(1)) == min(losses, key=losses.get)


def test_of_ten_samples_the_best_on_all_rows_is_kept(monkeypatch):
    monkeypatch.setattr(in_sample, "SAMPLE_ROWS", 100)
    X, y = two_blobs(600)
    rng, candidates = np.random.default_rng(5), []
    for _ in range(10):
        rows = in_sample._keep_balance(y, rng)
        assert (len(set(rows)), y[rows].sum()) == (100, 30)
        sigma = np.median(np.sort(cdist(X[rows], X[rows]))[:, 1])
        a, b = cholesky_newton(kernel(X[rows], X[rows], sigma), y[rows], 10)
        candidates.append(kernel(X, X[rows], sigma) @ a + b)
    best = min(candidates, key=lambda f: log_loss(y, expit(f)))
    assert np.allclose(in_sample.in_sample_oracle(X, y, 5, 10).log_odds, best, atol=2e-3)


def test_concrete_reproduces_the_published_difficulties(published):
    table = published("concrete")
    oracle = in_sample.in_sample_oracle(table.X, table.target, 0, C=1)
    phi = expit((1 - 2 * table.target) * oracle.log_odds)
    assert oracle.sigma == pytest.approx(0.17413, abs=1e-5)
    assert np.abs(phi - table.difficulty).max() < 0.005
    assert np.mean(phi < 0.5) == pytest.approx(0.9816, abs=1e-4)  # Table D.1


def test_landmark_features_reproduce_the_kernel_on_the_landmarks():
    X = two_blobs(100)[0].astype(np.float32)
    features = held_out.Landmarks(X, 1.5).features(X)[:, :-1]
    assert np.allclose(features @ features.T, kernel(X, X, 1.5), atol=1e-4)


@pytest.mark.parametrize("C", [0.1, 100])
def test_each_folds_weights_match_scikit_learns_logistic_regression(C):
    X, y = two_blobs(400)
    X = X.astype(np.float32)
    features = held_out.Landmarks(X[::8], 1.5).features(X)
    seen = np.arange(400) % 5 != np.arange(5)[:, None]
    _, f = held_out.fit_weights(features, counts_of(y).times(C * seen), np.zeros((5, features.shape[1])))
    plain = features[:, :-1].astype(float)
    for fold in range(5):
        peer = LogisticRegression(alpha=1 / C, solver="newton-cholesky", tol=1e-9).fit(
            plain[seen[fold]], y[seen[fold]]
        )
        assert np.abs(expit(f[fold]) - peer.predict_proba(plain)[:, 1]).mean() < 0.003


def test_copies_do_not_leak_random_labels():
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.normal(size=(200, 8)), (4, 1)), np.tile(rng.integers(2, size=200), 4)
    assert log_loss(y, expit(held_out.held_out_oracle(X, y, 0).log_odds)) > 0.66
    assert log_loss(y, expit(in_sample.in_sample_oracle(X, y, 0).log_odds)) < 0.1


def test_thinned_fits_recover_the_true_probabilities_of_a_rare_class(monkeypatch):
    for name, value in {"SEARCH_ROWS": 500, "FIT_ROWS": 1500, "LANDMARKS": 60}.items():
        monkeypatch.setattr(held_out, name, value)
    X, y = two_blobs(10_000, share=0.05)
    truth = expit(2 * X[:, 0] - 2 + np.log(0.05 / 0.95))
    assert np.abs(expit(held_out.held_out_oracle(X, y, 0).log_odds) - truth).mean() < 0.01


@pytest.mark.parametrize(
    ("name", "reference"),  # from an independent cross-fitted kernel logistic regression
    [
        ("abalone", 0.428),
        ("concrete", 0.266),
        ("fault", 0.423),
        ("yeast", 0.544),
        ("comm.and.crime", 0.359),
        ("imgseg", 0.112),
        ("19_landsat.npz", 0.183),
        ("22_magic.gamma.npz", 0.308),
    ],
)
def test_held_out_log_loss_on_the_published_parentsets(published, name, reference):
    table = published(name)
    X = (table.X - table.X.mean(axis=0)) / table.X.std(axis=0, ddof=1)
    loss = log_loss(table.target, expit(held_out.held_out_oracle(X, table.target, 0).log_odds))
    assert reference - 0.05 < loss < reference + 0.02
