import numpy as np
import pytest

from oddsmith.advice.budget import Ranking, threshold_for_new_rows
from oddsmith.advice.neighbourhood import Neighbourhood
from oddsmith.advice.standing import Standing


@pytest.mark.parametrize(("rows", "budget"), [(150, 0.01), (500, 0.01), (100, 0.1)])
def test_on_average_new_rows_alert_at_the_budget(rows, budget):
    """A uniform score exceeds a threshold t with chance 1 - t."""
    draws = np.random.default_rng(0).random((1500, rows))
    rates = [1 - threshold_for_new_rows(scores, np.ones(rows), budget) for scores in draws]
    assert np.mean(rates) == pytest.approx(budget, rel=0.06)


@pytest.mark.parametrize(
    ("counts", "alerts"), [([975, 0, 25], 25), ([900, 92, 8], 8), ([980, 19, 1], 20), ([1000, 0, 0], 0)]
)
def test_a_tie_is_kept_together_on_the_side_nearer_the_budget(counts, alerts):
    scores = np.repeat([0.0, 1, 2], counts)
    assert (scores > threshold_for_new_rows(scores, np.ones(1000), 0.01)).sum() == alerts


@pytest.mark.parametrize(
    ("top", "alerts"),
    [
        ([], 10),
        ([2] * 25, 25),
        ([9, *[1.1] * 25], 26),
        ([1.1] * 90, 90),
        ([1.1] * 150, 0),
        ([5] * 150, 150),
        ([9, *[5] * 80], 81),
        ([9, *[1.1] * 80], 1),
        ([2] * 400, 0),
    ],
)
def test_rows_tied_at_the_top_alert_unless_they_are_ordinary(top, alerts):
    scores = np.append(np.linspace(0, 1, 1000 - len(top)), top)
    assert (scores > Ranking(scores, scores).threshold(0.01)).sum() == alerts


def sentence(X):
    order = np.argsort(-np.abs(X - np.median(X, axis=0)).max(axis=1))
    standing = Standing(Neighbourhood(X[order[10:]]))
    standing.add(X[order[:10]])
    return standing.sentence(len(X))


@pytest.mark.parametrize("columns", [1, 3, 30])
@pytest.mark.parametrize("draw", ["normal", "uniform", "lognormal", "exponential", "poisson"])
def test_in_clean_noise_nothing_stands_apart(draw, columns):
    tables = getattr(np.random.default_rng(0), draw)(size=(10, 1000, columns)).astype(float)
    assert sum(sentence(X).startswith("Nothing stands") for X in tables) >= 9


@pytest.mark.parametrize(("far", "said"), [(1, "1 of the 10"), (60, "All 10")])
@pytest.mark.parametrize("columns", [1, 3, 30])
def test_one_far_row_stands_apart_and_so_does_a_group_larger_than_the_budget(columns, far, said):
    X = np.random.default_rng(0).normal(size=(1000, columns))
    X[:far, 0] += 15
    assert sentence(X).startswith(said)
