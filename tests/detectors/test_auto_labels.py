"""`auto` compares categories by their labels, and not only by how rare those are."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

import oddsmith
from oddsmith.detectors.auto.columns import Marginals
from oddsmith.detectors.auto.labels import LabelDistance


def rota(rows, seed, shift=0):
    """Any two columns are independent, and together they settle the third."""
    day, team = np.random.default_rng(seed).integers(5, size=(2, rows))
    codes = {"day": day, "team": team, "site": (day + team + shift) % 5}
    return pd.DataFrame({name: np.array(list("vwxyz"))[code] for name, code in codes.items()})


@pytest.mark.filterwarnings("ignore:.*far more than the budget")
def test_a_new_combination_of_common_labels_stands_out(tmp_path):
    history, new = rota(1500, 0), pd.concat([rota(100, 1), rota(30, 2, shift=2)], ignore_index=True)
    y = np.arange(130) >= 100
    assert roc_auc_score(y, oddsmith.detector().fit(history).decision_function(new)) > 0.99
    model = oddsmith.fit(history, out=tmp_path / "model")
    scores = oddsmith.score(new, tmp_path / "model")["score"]
    assert roc_auc_score(y, scores) > 0.99
    np.testing.assert_allclose(scores, oddsmith.score(new, model)["score"])


def test_the_distance_is_gowers():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=150), rng.integers(4, size=(150, 2))])
    marginals = Marginals(X[:100])
    numbers = 4 * np.arcsinh(marginals.standardise(X)[:, :1] / 4)
    distances = cdist(numbers, numbers[:100], "cityblock") + 2 * cdist(X[:, 1:], X[:100, 1:], "hamming")
    np.fill_diagonal(distances, np.inf)
    mean = np.sort(distances)[:, :20].mean(axis=1)
    expected = 1.5 * np.arcsinh((mean - np.median(mean[:100])) / (mean[:100].std() + 0.05))
    own = np.where(np.arange(150) < 100, np.arange(150), -1)
    np.testing.assert_allclose(LabelDistance(X[:100], "ncc", marginals).log_odds(X, own), expected, atol=1e-4)


def test_a_column_of_nothing_but_rare_codes_is_scored():
    codes = np.random.default_rng(0).integers(500, size=(1000, 1))
    assert np.isfinite(oddsmith.detector(column_kinds="c").fit(codes).decision_scores_).all()


def test_the_kinds_must_fit_the_columns():
    with pytest.raises(oddsmith.InputError, match="column_kinds"):
        oddsmith.detector(column_kinds="ccc").fit(np.eye(2))


def test_a_label_of_one_row_in_twenty_does_not_outrank_an_odd_amount():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2000, 3)), columns=list("abc"))
    frame["shop"] = rng.choice(["north", "south", "east", "west"], 2000, p=[0.32, 0.315, 0.315, 0.05])
    frame.loc[0, ["a", "b", "c", "shop"]] = 3.2, -3.2, 3.2, "north"
    scores = oddsmith.detector().fit(frame).decision_scores_
    assert np.median(scores[frame["shop"] != "west"]) < np.median(scores[frame["shop"] == "west"]) < scores[0]


def test_gaps_count_the_same_in_score_as_in_the_detector():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 4)), columns=list("abcd"))
    frame.loc[:11, "a"] = np.nan
    own = pd.Series(oddsmith.detector().fit(frame).decision_scores_).rank(pct=True)
    np.testing.assert_allclose(oddsmith.score(frame)["score"], own, atol=0.005)


def test_a_gap_counts_for_more_the_rarer_it_is():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 5)), columns=list("abcde"))
    frame.loc[:3, "a"] = frame.loc[2400:, "b"] = np.nan
    scores = oddsmith.score(frame)["score"]
    assert scores[:4].min() > 0.98
    assert scores[2400:].median() < 0.9
