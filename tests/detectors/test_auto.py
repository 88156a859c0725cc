"""What `auto` promises beyond the contract of every detector."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from oddsmith import InputError
from oddsmith.detectors.auto import Auto
from tests.detectors.tables import blobs, ratings

seeds = pytest.mark.parametrize("seed", range(3))


def top(scores, count=1):
    return set(np.argsort(-scores)[:count].tolist())


def normal(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def shops(rows, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "amount": rng.lognormal(3, 0.4, rows).round(2),
            "age": rng.normal(40, 10, rows).round(1),
            "currency": rng.choice(["EUR", "USD", "GBP"], rows),
        }
    )


@seeds
@pytest.mark.parametrize("columns", [1, 3, 10, 40])
@pytest.mark.parametrize("jitter", [0, 0.01])
def test_a_tight_group_of_extreme_rows_ranks_at_the_top(seed, columns, jitter):
    X = normal(500, columns, seed)
    X[:25] = 8 + jitter * X[:25]
    fitted = Auto().fit(X)
    assert top(fitted.decision_scores_, 25) == set(range(25))
    assert top(fitted.decision_function(np.vstack([X[0], normal(100, columns, 9).clip(-3, 3)]))) == {0}


@pytest.mark.parametrize("columns", [3, 10, 40])
@pytest.mark.parametrize("copies", [2, 10, 30])
def test_copies_of_an_ordinary_row_are_not_suspect(columns, copies):
    for seed in range(5):
        X = normal(500, columns, seed)
        ordinary = X[np.argsort(Auto().fit(X).decision_scores_)[250]]
        fitted = Auto().fit(np.vstack([X, [ordinary] * copies]))
        for score in fitted.decision_scores_[-1], fitted.decision_function([ordinary])[0]:
            assert np.mean(fitted.decision_scores_ < score) < 0.85


@seeds
@pytest.mark.parametrize("columns", [5, 50, 400])
def test_one_gross_value_among_many_columns_ranks_first(seed, columns):
    X = normal(300, columns, seed)
    X[0, 3] = 12
    assert top(Auto().fit(X).decision_scores_) == {0}
    assert top(Auto().fit(X[150:]).decision_function(X[:150])) == {0}


@seeds
def test_a_giant_cell_hides_no_outlier_in_its_column(seed):
    X = normal(500, 6, seed)
    X[:4, 0] = 1e8, 9, -9, 10
    scores = Auto().fit(X).decision_scores_
    assert top(scores) == {0}
    assert top(scores, 4) == {0, 1, 2, 3}


@seeds
@pytest.mark.parametrize(
    ("usual", "changed"), [([0], 0.01), ([2024], 2023), ([0, 1], 0.5), ([0] * 99 + [1], 3), ([1, 2, 3, 5], 4)]
)
def test_a_new_value_in_a_column_of_few_values_ranks_first(seed, usual, changed):
    X = np.column_stack([blobs(700, seed=seed), np.resize(usual, 700)])
    X[500, -1] = changed
    assert top(Auto().fit(X[:500]).decision_function(X[500:])) == {0}
    assert 500 in top(Auto().fit(X).decision_scores_, 2)


@pytest.mark.parametrize("column", [0, 5])
def test_scores_keep_rising_with_grossness(column):
    X = np.column_stack([blobs(), np.zeros(260)])
    new = np.tile(X[0], (8, 1))
    new[:, column] = [20, 50, 200, 1e3, 1e5, 1e8, 1e15, 1e40]
    assert (np.diff(Auto().fit(X).decision_function(new)) > 0).all()


@pytest.mark.parametrize("rows", [3, 4, 5, 8, 15])
@pytest.mark.parametrize("columns", [1, 4])
def test_a_handful_of_rows(rows, columns):
    X = normal(rows, columns)
    X[1] = 100
    assert top(Auto().fit(X).decision_scores_) == {1}
    assert top(Auto().fit(np.delete(X, 1, axis=0)).decision_function(X)) == {1}


def test_a_broken_correlation_is_seen():
    X = normal(500, 1) + 0.05 * normal(500, 6, seed=1)
    X[0] = [1, -1, 1, -1, 1, -1]
    assert top(Auto().fit(X).decision_scores_) == {0}


@pytest.mark.parametrize("X", [blobs(), ratings()])
def test_units_and_signs_of_columns_do_not_matter(X):
    factors = np.resize([1e6, -1, 1e-4, -37], X.shape[1])
    assert_allclose(Auto().fit(X * factors + 3).decision_scores_, Auto().fit(X).decision_scores_, atol=1e-3)


@pytest.mark.parametrize("rows", [1000, 4000])
def test_a_threshold_from_the_fitted_rows_holds_for_new_ones(rows):
    X = np.exp(blobs(rows + 3000) / 3)
    fitted = Auto().fit(X[:rows])
    alerts = fitted.decision_function(X[rows:]) > np.quantile(fitted.decision_scores_, 0.9)
    assert 0.08 < alerts.mean() < 0.125


def test_fitted_rows_take_the_scores_that_they_would_get_as_new_rows():
    X = np.exp(normal(400, 4))
    X[:8, 0] += 60  # a group that only the output for contaminated rows ranks first
    folds = np.arange(400).reshape(40, 10).T
    as_new = [Auto().fit(np.delete(X, fold, axis=0)).decision_function(X[fold]) for fold in folds]
    shares = [0.5, 0.9, 0.99]
    assert_allclose(np.quantile(Auto().fit(X).decision_scores_, shares), np.quantile(as_new, shares), atol=1)


def test_rows_beyond_the_sample_are_ranked_with_the_rest():
    X = normal(10_000, 4)
    X[::100] *= 7 / np.linalg.norm(X[::100], axis=1, keepdims=True)
    assert roc_auc_score(np.arange(10_000) % 100 == 0, Auto().fit(X).decision_scores_) > 0.999


@pytest.mark.parametrize(("column", "value"), [("currency", "ZZZ"), ("age", np.nan), ("amount", 9999.0)])
def test_a_frame_with_categories_and_gaps(column, value):
    new = shops(100, seed=1)
    new.loc[7, column] = value
    assert top(Auto().fit(shops(400)).decision_function(new)) == {7}
    assert 7 in top(Auto().fit(pd.concat([new, shops(400)])).decision_scores_, 2)


def test_gaps_in_arrays():
    X = blobs(400)
    X[300, 2] = np.nan
    fitted = Auto().fit(X[:300])
    scores = fitted.decision_function(X[300:])
    assert top(scores) == {0}
    assert_allclose(scores[1:], fitted.decision_function(X[301:]), atol=1e-5)
    assert 300 in top(Auto().fit(X).decision_scores_, 2)
    X[0, 0] = np.inf
    with pytest.raises(InputError, match="inf at row 0, column 0"):
        Auto().fit(X)


def test_a_refit_forgets_the_last_table():
    refitted = Auto().fit(shops(50)).fit(blobs())
    assert_array_equal(refitted.decision_function(blobs(9)), Auto().fit(blobs()).decision_function(blobs(9)))
