import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier

from oddsmith.errors import InputError
from oddsmith.parentsets import partition
from oddsmith.parentsets.labels import label
from tests.parentsets.twins import table_of


def with_target(target, **fields):
    return table_of(np.random.default_rng(0).normal(size=(len(target), 2)), target, **fields)


@pytest.fixture
def small_forest(monkeypatch):
    monkeypatch.setattr(partition, "TREES", 60)


def test_the_smaller_of_two_classes_is_anomalous():
    labels = label(with_target(["ok"] * 9 + ["bad"] * 3))
    assert (labels.task, labels.anomaly_classes, labels.y.tolist()) == ("binary", ("bad",), [0] * 9 + [1] * 3)
    assert "3 of 12 rows where 'kind' is bad" in labels.summary


@pytest.mark.parametrize("wide", ["a", "b"])
def test_of_equal_classes_the_one_with_more_variance_after_scaling_is_anomalous(wide):
    target = np.repeat(["a", "b"], 200)
    X = np.random.default_rng(0).normal(size=(400, 3))
    X[target == wide, :2] *= 3
    X[target != wide, 2] *= 1000  # would win without scaling
    assert label(table_of(X, target)).anomaly_classes == (wide,)


@pytest.mark.parametrize(
    ("sizes", "anomalous"),
    [([4, 5, 3], [1]), ([3, 5, 4], [3]), ([4, 4, 4], [3]), ([9, 2, 1], [2, 3]), ([1, 2, 9], [1, 2])],
)
def test_ties_at_the_median_go_where_the_split_is_more_even_and_else_low(sizes, anomalous):
    target = np.repeat([1, 2, 3], sizes)
    assert np.array_equal(label(with_target(target), "regression").y, np.isin(target, anomalous))


@given(st.lists(st.integers(0, 6), min_size=8, max_size=40))
def test_a_regression_split_is_one_of_the_two_cuts_at_the_median(values):
    target = np.array([*values, -1, -1, 7, 7])
    high = label(with_target(target), "regression", "HIGH").y
    cuts = [target > np.median(target), target >= np.median(target)]
    assert np.array_equal(high, min(cuts, key=lambda cut: abs(2 * cut.sum() - len(target))))


@pytest.mark.parametrize(
    ("target", "task"),
    [
        (np.arange(60) % 3 == 0, "binary"),
        (np.arange(60) % 2 + 0.5, "binary"),
        (np.arange(60) % 4 * 1.0, "multiclass"),
        (np.array(["a", "b", "c"] * 20, object), "multiclass"),
        (np.arange(60) % 4 / 3, "regression"),
        (np.arange(60), "regression"),
    ],
)
def test_the_task_is_inferred(target, task, small_forest):
    assert label(with_target(target)).task == task


@pytest.mark.parametrize(
    ("rare", "common", "typed"),
    [
        ("Card Fraud", "fine", " card  FRAUD "),
        (1.0, 0.0, "1"),
        (1, 0, "1.0"),
        ("1.0", "10", 1),
        (-1, 1, [-1.0]),
        (True, False, "true"),
        (2**60 + 1, 2**60, str(2**60 + 1)),
        ("nan", "x", "NaN"),
    ],
)
def test_a_named_class_matches_in_any_spelling(rare, common, typed):
    assert label(with_target([rare] * 9 + [common] * 3), anomaly=typed).y.tolist() == [1] * 9 + [0] * 3


def test_the_callers_choices_override_the_sources():
    table = with_target(np.repeat([1, 2, 3], [5, 3, 4]), task="multiclass", anomaly_classes=("2",))
    assert label(table).anomaly_classes == ("2",)
    assert label(table, anomaly=["3", "1"]).anomaly_classes == ("1", "3")
    assert label(table, "regression").anomaly_classes == ("low",)
    quantity = with_target(np.arange(40) // 2, task="regression")
    assert label(quantity, anomaly=[0, 19]).y.sum() == 4


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        (["a"] * 12, {}, "'a' in every row"),
        (["a", "b"] * 4, {}, "8 usable rows"),
        (["a"] * 11 + ["b"], {}, "1 anomalies and 11 nominals"),
        (["fraud", "fine"] * 6, {"anomaly": "frawd"}, "Did you mean 'fraud'"),
        (["a", "b"] * 6, {"anomaly": ["a", "b"]}, "0 nominals"),
        (["a", "b"] * 6, {"task": "regression"}, "needs numbers"),
        (["a", "b"] * 6, {"task": "binery"}, "Did you mean 'binary'"),
        (["a", "b", "c"] * 6, {"task": "binary"}, "3 classes, not two"),
        (range(30), {"task": "regression", "anomaly": "3"}, "'low' or 'high'"),
        ([f"id{i}" for i in range(500)], {}, "500 classes, and the limit is 200"),
    ],
)
def test_what_cannot_be_labelled_is_refused_with_the_reason(target, options, message):
    with pytest.raises(InputError, match=message):
        label(with_target(list(target)), **options)


def test_classes_that_overlap_end_on_opposite_sides(small_forest):
    target = np.repeat(list("abcd"), [30, 60, 40, 50])
    centres = {"a": 0, "b": 0.5, "c": 50, "d": 50.5}
    X = np.random.default_rng(0).normal(size=(180, 2)) + np.array([centres[kind] for kind in target])[:, None]
    labels = label(table_of(X, target))
    assert [len(set(labels.anomaly_classes) & set(pair)) for pair in ("ab", "cd")] == [1, 1]
    assert labels.y.mean() <= 0.5


@given(st.integers(2, 12), st.integers(0, 10**6))
def test_the_colouring_cuts_every_edge_of_scipys_spanning_tree(classes, seed):
    weights = np.random.default_rng(seed).random((classes, classes))
    weights += weights.T
    colour = partition.two_colour(weights)
    one, other = minimum_spanning_tree(3 - weights).nonzero()
    assert (colour[one] != colour[other]).all()


def test_classes_that_are_never_confused_still_join_the_tree():
    assert partition.two_colour(np.zeros((3, 3))).tolist() == [False, True, True]


def test_confusion_matches_scikit_learns_out_of_bag_forest():
    X, classes = load_iris(return_X_y=True)
    forest = RandomForestClassifier(300, oob_score=True, random_state=0).fit(X, classes)
    expected = np.eye(3)[classes].T @ forest.oob_decision_function_
    assert np.allclose(partition.class_confusion(X, classes, np.random.default_rng(0)), expected, atol=0.5)


def test_a_sampled_forest_keeps_small_classes_and_counts_every_row(small_forest, monkeypatch):
    monkeypatch.setattr(partition, "FOREST_ROWS", 200)
    classes = np.repeat([0, 1, 2], [5000, 3000, 8])
    X = np.random.default_rng(0).normal(size=(len(classes), 2)) + 20 * classes[:, None]
    confusion = partition.class_confusion(X, classes, np.random.default_rng(0))
    assert np.allclose(confusion, np.diag([5000, 3000, 8]), atol=1)


@pytest.mark.parametrize(("next_value", "cut"), [(34.5, "34.4"), (34.39796, "34.397958")])
def test_the_cut_is_as_short_as_keeps_it_true(next_value, cut):
    target = np.repeat([1.5, 34.39795764, next_value, 50], 5)
    assert label(with_target(target), anomaly="high").summary.endswith(f"above {cut}.")
