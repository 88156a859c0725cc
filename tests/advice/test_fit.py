import numpy as np
import pandas as pd
import pytest

import oddsmith
from oddsmith.advice import calibration, page
from oddsmith.errors import InputError
from tests.advice.tables import drifting, orders, readings


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit") / "model"
    return oddsmith.fit(orders(2500), alerts="5%", out=folder), folder


@pytest.mark.parametrize("budget", [None, 0.1])
def test_the_budget_holds_on_new_rows_and_can_be_changed(fitted, budget):
    scored = oddsmith.score(orders(4000, seed=1), fitted[1], alerts=budget)
    assert scored["score"].notna().all()
    assert scored["alert"].mean() == pytest.approx(budget or 0.05, rel=0.2)
    assert not any("drifted" in note for note in scored.attrs["notes"])


def test_a_saved_model_scores_as_the_one_in_memory(fitted):
    new = orders(200, seed=1)
    pd.testing.assert_frame_equal(*(oddsmith.score(new, model) for model in fitted))
    assert np.allclose(fitted[0].decision_function(new), oddsmith.score(new, fitted[0])["score"])


def test_python_warns_of_drift_and_names_what_moved(fitted):
    new = orders(500, seed=1)
    new.loc[::2, "shop"] = "Kyiv"
    with pytest.warns(
        UserWarning, match=r"columns moved: shop \(a new or rare value in 50% of the rows, up from 0%\)\. "
    ):
        oddsmith.score(new, fitted[0])


def test_a_constant_column_that_moves_is_counted_once():
    model = oddsmith.fit(readings(300).assign(errors=0), detector="knn")
    with pytest.warns(UserWarning, match=r"moved: errors \(above 0 in 100% of the rows, up from 0%\)\. "):
        oddsmith.score(readings(100, seed=1).assign(errors=3), model)


@pytest.mark.parametrize("budget", [0.001, 0.99])
def test_a_few_tied_rows_make_a_model_under_any_budget(budget, tmp_path):
    history = pd.DataFrame({"grade": np.resize([1, 2, 3, 4, 4], 25)})
    oddsmith.fit(history, detector="tmd", alerts=budget, out=tmp_path)
    assert oddsmith.score(pd.DataFrame({"grade": [3, 90]}), tmp_path)["alert"].tolist()[1] == 1


def test_rows_with_times_set_the_threshold_on_later_rows():
    history, later = (drifting(*span, slope=0.01).drop(columns="kind") for span in ((0, 1000), (1000, 1100)))
    rates = {}
    for split in (None, "random"):
        model = oddsmith.fit(history, detector="knn", alerts="5%", split=split)
        rates[split] = (model.decision_function(later) > model.threshold).mean()
    assert rates[None] < 0.1 < 0.25 < rates["random"]


@pytest.mark.parametrize("rows", [20, 999, 12_000, 25_000, 200_000])
@pytest.mark.parametrize("in_time_order", [False, True])
def test_no_row_is_held_out_twice_or_scored_by_a_fit_that_saw_it(rows, in_time_order):
    pairs = calibration.folds(rows, in_time_order, np.random.default_rng(0))
    held_out = np.concatenate([scored for _, scored in pairs])
    assert len(set(held_out)) == len(held_out) == min(rows - in_time_order * (rows // 2), 50_000)
    for available, scored in pairs:
        assert available.max() < scored.min() if in_time_order else not np.isin(scored, available).any()


def test_the_page_shows_the_scores_and_what_drives_the_alerts(fitted):
    text = (fitted[1] / "report.html").read_text("utf-8")
    assert "About 5% of rows like these will alert" in text and "Scores and the threshold" in text
    assert "amount" in text.partition("What drives the alerts")[2].partition("</figure>")[0]


@pytest.mark.parametrize("step", ["write_model", "replace_report"])
def test_a_failed_write_leaves_the_last_model(step, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    oddsmith.fit(readings(100), detector="tmd", out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(page, step, full_disk)
    with pytest.raises(OSError, match="No space"):
        oddsmith.fit(readings(100, seed=1), detector="tmd", out=tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (15, {}, "a model needs 20"),
        (100, {"detector": ["knn", "lof"]}, "exactly one"),
        (100, {"detector": lambda X: X[:, 0]}, "must score new ones"),
        (100, {"detector": lambda A, B: B[:, 0] - B[:, 0].mean()}, "its batch"),
        (100, {"target": "temp"}, "no option 'target'"),
    ],
)
def test_bad_requests_are_refused_and_write_nothing(rows, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        oddsmith.fit(readings(rows), out=tmp_path / "model", **options)
    assert not (tmp_path / "model").exists()
