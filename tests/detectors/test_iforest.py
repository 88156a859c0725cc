"""The isolation forest: each tree checked node by node, and its paths against a twin and coniferest."""

import math

import numpy as np
import pytest
from coniferest.isoforest import IsolationForest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chisquare, kstest
from threadpoolctl import threadpool_limits

from oddsmith.detectors.iforest import IForest
from tests.detectors.tables import AWKWARD, TREACHEROUS, blobs, new_rows, ratings

TABLES = AWKWARD | TREACHEROUS


def c(t):
    return t - 1 if t <= 2 else 2 * (math.log(t - 1) + 0.5772157) - 2 * (t - 1) / t


def literal_paths(sample, rows, rng):
    """Grow one tree on `sample`, and give the path of each of `rows`."""
    varying = np.flatnonzero(np.ptp(sample, axis=0))
    if len(varying) == 0:
        return np.full(len(rows), c(len(sample)), float)
    j = varying[rng.integers(len(varying))]
    theta = rng.uniform(sample[:, j].min(), sample[:, j].max())
    paths = np.empty(len(rows))
    for side in np.less_equal, np.greater:
        there = side(rows[:, j], theta)
        paths[there] = 1 + literal_paths(sample[side(sample[:, j], theta)], rows[there], rng)
    return paths


def checked_paths(tree, sample, rows, node=0):
    """The paths of `rows` in one of our trees, whose every split must be one that the definition allows."""
    feature, threshold, child, _ = (array[node] for array in tree)
    if child == node:
        assert len(sample) <= 2 or (sample == sample[0]).all()
        return np.full(len(rows), c(len(sample)), float)
    assert sample[:, feature].min() <= threshold < sample[:, feature].max()
    paths = np.empty(len(rows))
    for side, below in (np.less_equal, child), (np.greater, child + 1):
        there = side(rows[:, feature], threshold)
        paths[there] = 1 + checked_paths(
            tree, sample[side(sample[:, feature], threshold)], rows[there], below
        )
    return paths


def check_forest(X, **params):
    fitted, new = IForest(**params).fit(X), new_rows(X)
    psi, paths = min(len(X), fitted.subsample), []
    for sample, *tree in zip(fitted.samples_, *fitted.forest_, strict=True):
        assert len(set(sample)) == psi
        paths.append(checked_paths(tree, X[sample], np.vstack([X, new])))
    scores = np.r_[fitted.decision_scores_, fitted.decision_function(new)]
    assert_allclose(scores, 2 ** (-np.mean(paths, axis=0) / c(psi)), rtol=1e-7)


def mean_paths(X, rows, trees, psi):
    return -np.log2(IForest(trees, psi).fit(X).decision_function(rows)) * c(psi)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("subsample", [100, 2048])
def test_trees_isolate_fully_and_scores_follow_from_them(table, subsample):
    check_forest(TABLES[table], trees=4, subsample=subsample)


@given(st.integers(2, 60), st.integers(1, 4), st.integers(2, 70), st.integers(0, 1000))
def test_values_one_rounding_step_apart_are_split(n, d, subsample, seed):
    X = 1e8 + np.spacing(1e8) * np.random.default_rng(seed).integers(3, size=(n, d))
    check_forest(X, trees=3, subsample=subsample, random_state=seed)


@pytest.mark.parametrize("X", [blobs(40, 3), ratings(40)], ids=["blobs", "ratings"])
def test_paths_have_the_twins_distribution(X):
    rng, rows = np.random.default_rng(0), np.vstack([X, new_rows(X)])
    theirs = np.array([literal_paths(rng.permutation(X)[:24], rows, rng) for _ in range(800)])
    standard_error = theirs.std(axis=0) * math.sqrt(1 / 800 + 1 / 20_000)
    assert (np.abs(mean_paths(X, rows, 20_000, 24) - theirs.mean(axis=0)) < 4.5 * standard_error).all()


def test_rows_features_and_thresholds_are_drawn_uniformly():
    X = np.column_stack([np.zeros(50), blobs(50, 3)])
    fitted = IForest(3000, 10).fit(X)
    feature, threshold = fitted.forest_.feature[:, 0], fitted.forest_.threshold[:, 0]
    values = X[fitted.samples_, feature[:, None]]
    assert kstest((threshold - values.min(axis=1)) / np.ptp(values, axis=1), "uniform").pvalue > 1e-3
    assert chisquare(np.bincount(feature - 1, minlength=3)).pvalue > 1e-3
    assert chisquare(np.bincount(fitted.samples_.ravel(), minlength=50)).pvalue > 1e-3


def test_agrees_with_coniferest_at_full_depth():
    X = blobs(400)
    theirs = IsolationForest(3000, n_subsamples=256, max_depth=256, n_jobs=1, random_seed=0).fit(X)
    assert_allclose(IForest(3000, 256).fit(X).decision_scores_, -theirs.score_samples(X), atol=0.012)


def test_identical_rows_score_one_half():
    assert_allclose(IForest().fit(np.full((30, 3), 0.1)).decision_scores_, 0.5)


def test_threads_and_batches_do_not_show():
    X = ratings(2500)  # more rows than a subsample or a block
    with threadpool_limits(1):
        one = IForest().fit(X)
    with threadpool_limits(2):
        assert_array_equal(IForest().fit(X).decision_scores_, one.decision_scores_)
    assert_array_equal(one.decision_function(X[::-3]), one.decision_scores_[::-3])


@pytest.mark.parametrize("file", ["other-suites/adbench/4_breastw.npz", "parentsets/33_skin.npz"])
def test_real_tables_full_of_copies(reference_data, file):
    check_forest(np.load(reference_data / "published" / file)["X"][::5].astype(float), trees=3)
