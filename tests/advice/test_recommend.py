import os
import re
import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score, roc_auc_score

import oddsmith
from oddsmith.advice.split import split_rows
from oddsmith.cli import app
from oddsmith.errors import InputError
from tests.advice.tables import claims, drifting, readings
from tests.parentsets.twins import table_of

pytestmark = pytest.mark.usefixtures("small_grid")


def test_what_is_reported_comes_true_on_new_rows(advised):
    found, new = advised[0], claims(10_000, seed=1)
    y, scored = new["kind"] == "fraud", oddsmith.score(new, found)
    top = scored["score"].nlargest(500).index
    outcomes = {
        "auc": roc_auc_score(y, scored["score"]),
        "ap": average_precision_score(y, scored["score"]),
        "precision": y[top].mean(),
        "recall": y[top].sum() / y.sum(),
    }
    for name, outcome in outcomes.items():
        assert getattr(found, name).low <= outcome <= getattr(found, name).high
    assert outcomes["auc"] > 0.9
    assert scored["alert"].mean() == pytest.approx(0.05, abs=0.015)


def test_the_interval_allows_for_what_the_saved_model_gains_from_more_rows():
    """Normal rows fill many small clumps, and a fit on some of the rows has not seen them all."""

    def clumps(rows, rng):
        y = np.arange(rows) < rows // 5
        return centres[rng.integers(len(centres), size=rows)] + rng.normal(size=(rows, 3)) * (
            0.001 + y[:, None]
        ), y

    def nearest(training, rows):
        return cdist(rows, training).min(axis=1)

    rng = np.random.default_rng(0)
    centres = rng.normal(size=(800, 3))
    found, (new, y) = oddsmith.recommend(*clumps(1200, rng), detectors=nearest), clumps(5000, rng)
    outcome = roc_auc_score(y, found.model.decision_function(new))
    assert found.auc.value + 0.04 < outcome <= found.auc.high


def test_a_pick_of_the_users_scores_after_its_sandbox_has_closed_and_may_refuse_few_rows():
    def oracle(training, rows):
        assert len(training) > 30
        return rows[:, 0]

    X = np.random.default_rng(0).normal(size=(160, 100))  # so much noise that only the oracle does well
    X[:80, 0] += 2.5
    found = oddsmith.recommend(X, np.arange(160) < 80, anomaly=True, detectors=oracle)
    assert found.pick.startswith("oracle")
    assert found.model.decision_function(X).argmax() == X[:, 0].argmax()


def test_clear_losers_go_early_and_the_yardsticks_stay(advised):
    found = advised[0]
    standing = found.candidates.set_index("candidate")["standing"]
    assert standing["tmd, robust min-max"] == "dropped early"
    assert standing["tmd, robust z-scored"] == "behind"
    assert standing.index.str.startswith("ensemble of").sum() == 1
    assert "failed" not in set(standing)
    assert found.headline[0] in (f"Use {found.pick}.", f"Use an {found.pick}.")
    assert any("ahead of the distance from the mean" in sentence for sentence in found.headline)


def test_harder_and_rarer_anomalies_cost_accuracy(advised):
    own = advised[0].stress.query("detector == 'pick'").set_index("level")
    assert own.at["hard", "auc"] < own.at["easy", "auc"]
    assert own.at["10 times rarer", "ap"] < own.at["as expected", "ap"] == pytest.approx(advised[0].ap.value)
    assert "twice as tight" in own.index


def test_the_report_rows_have_no_part_in_the_choice():
    """Moved a little, they keep their place in the split, and only the estimates change."""
    frame = claims(500)
    before = oddsmith.recommend(frame, "kind")
    frame.loc[before.rows["report"], "noise"] += 50
    after = oddsmith.recommend(frame, "kind")
    assert np.array_equal(before.rows["report"], after.rows["report"])
    assert before.candidates[["candidate", "choice_auc"]].equals(
        after.candidates[["candidate", "choice_auc"]]
    )
    assert after.auc != before.auc


@given(st.integers(0, 10**6))
def test_no_row_has_a_copy_in_another_part_and_only_nominals_are_fitted(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(15, size=(600, 2)), (rng.random(600) < 0.1).astype(int)
    split = split_rows(table_of(X, y), y, None, rng)
    fit, choose, report = ({*map(tuple, X[part.rows])} for part in split)
    assert not (fit & choose or fit & report or choose & report)
    assert (split.fit.y.sum(), split.choose.y.sum() + split.report.y.sum()) == (0, y.sum())


@pytest.mark.parametrize("seed", range(2))
def test_with_shuffled_labels_nothing_beats_chance(seed):
    frame = claims(300, share=0.15)
    frame = pd.concat([frame, frame.sample(300 * (seed % 2), replace=True, random_state=seed)])
    frame["kind"] = np.random.default_rng(seed).permutation(frame["kind"])
    found = oddsmith.recommend(frame, "kind")
    assert found.headline[0].startswith("Nothing beats chance")
    assert found.pick == "auto"
    assert not any("supervised" in sentence for sentence in found.headline)


@pytest.mark.parametrize("anomalies", [2, 12])
def test_too_few_anomalies_is_said_first(anomalies, tmp_path):
    found = oddsmith.recommend(claims(200, share=anomalies / 200), "kind", out=tmp_path)
    assert found.headline[0].startswith("There are too few anomalies")
    assert "<h1>There are too few" in (tmp_path / "report.html").read_text("utf-8")


def test_it_says_when_a_classifier_would_do_far_better():
    X = np.random.default_rng(0).normal(size=(800, 12))
    X[:120, 0] += 2.2
    found = oddsmith.recommend(X, np.arange(800) < 120)
    assert found.headline[-1].startswith("A supervised classifier would do far better")


def test_the_expected_frequency_sets_the_threshold():
    found = oddsmith.recommend(claims(1500, share=0.2), "kind", frequency="1%", alerts=0.03)
    assert oddsmith.score(claims(5000, 1, share=0.01), found)["alert"].mean() == pytest.approx(
        0.03, abs=0.015
    )


def test_a_detector_that_fails_is_listed_and_the_rest_go_on():
    def broken(training, rows):
        raise RuntimeError("no licence")

    found = oddsmith.recommend(claims(300), "kind", detectors={"mine": broken})
    assert (found.candidates["standing"] == "failed").sum() == 4
    assert any("mine failed" in note and "no licence" in note for note in found.notes)


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (claims(300), {"alerts": 5}, "--alerts is a share"),
        (claims(300), {"frequency": "often"}, "--frequency is a share"),
        (claims(300), {"anomaly": "frod"}, "Did you mean 'fraud'"),
        (claims(300), {"detectors": lambda X: X[:, 0]}, "must score new ones"),
        (claims(300), {"detectors": {"knn": lambda A, B: B[:, 0]}}, "'knn'"),
        (claims(300), {"timeout": 5}, "limit your own detectors"),
        (claims(300), {"split": "later"}, "no split 'later'"),
        (claims(300), {"detectors": {"mine": lambda A, B: B[:, 0] - B[:, 0].mean()}}, "its batch"),
        (claims(30), {}, "too few normal rows"),
    ],
)
def test_bad_requests_are_refused_and_write_nothing(frame, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        oddsmith.recommend(frame, "kind", out=tmp_path / "model", **options)
    assert not (tmp_path / "model").exists()


def test_a_studys_report_is_not_replaced(tmp_path):
    (tmp_path / "report.html").write_text("a study's")
    with pytest.raises(InputError, match="other than a model"):
        oddsmith.recommend(claims(300), "kind", out=tmp_path)


def test_the_two_commands_go_from_a_csv_to_alerts(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame = claims(400).rename(columns={"age": "<b>age</b>"}).replace("fraud", "<script>")
    frame.to_csv("claims.csv", index=False, sep=";", decimal=",")
    for command in (
        "recommend claims.csv --target kind --alerts 10%",
        "score claims.csv --model model --out s.csv",
    ):
        app(command, result_action="return_value")
    scores, page = (
        pd.read_csv("s.csv", dtype={"id": str}),
        (tmp_path / "model" / "report.html").read_text("utf-8"),
    )
    assert scores["id"].tolist() == frame["id"].tolist()
    assert f"with {scores['alert'].sum()} alerts" in capsys.readouterr().out
    assert "&lt;script&gt;" in page
    assert "<script>" not in page and "<b>age" not in page


def test_a_model_file_of_the_users_is_not_replaced(tmp_path):
    np.savez(tmp_path / "model.npz", weights=[1, 2])
    with pytest.raises(InputError, match="other than a model"):
        oddsmith.recommend(claims(300), "kind", out=tmp_path)
    (tmp_path / "model.npz").unlink()
    for seed in (0, 1):
        found = oddsmith.recommend(claims(300), "kind", out=tmp_path, seed=seed)
    assert "fewer than 10 alerts" in str(found)


def test_auto_is_kept_unless_the_labels_give_real_evidence():
    def oracle(training, rows):
        return rows[:, 0]

    X = np.random.default_rng(0).normal(size=(900, 12))
    X[:150, 0] += 2
    assert oddsmith.recommend(X, np.arange(900) < 150, detectors=oracle).pick.startswith("oracle")
    few = oddsmith.recommend(X[138:], np.arange(138, 900) < 150, detectors=oracle)
    assert few.pick == "auto" and few.candidates["choice_auc"].idxmax() > 0


def test_detectors_that_hang_or_crash_do_not_stop_the_rest():
    detectors = {"hangs": lambda A, B: time.sleep(600), "dies": lambda A, B: os._exit(3)}
    found = oddsmith.recommend(readings(200, faults=30), "kind", detectors=detectors, timeout=0.5)
    problems = found.candidates.dropna(subset="problem").set_index("candidate")["problem"]
    assert len(problems) == 8 and found.pick == "auto"
    assert "stopped after 0.5 s" in problems["hangs, unscaled"] and "status 3" in problems["dies, unscaled"]


def test_rows_with_times_are_judged_on_later_ones_and_the_interval_covers_the_next():
    history, later = drifting(0, 1600).sample(frac=1, random_state=0), drifting(1600, 2200)
    found, mixed = (oddsmith.recommend(history, "kind", split=split) for split in (None, "random"))
    normal = {part: history.iloc[rows].query("kind == 'ok'")["when"] for part, rows in found.rows.items()}
    assert normal["fit"].max() < normal["choose"].min() < normal["choose"].max() < normal["report"].min()
    outcome = roc_auc_score(later["kind"] == "fault", found.model.decision_function(later))
    assert found.auc.low <= outcome <= found.auc.high
    assert outcome < mixed.auc.value
    assert "later rows" in str(found) and "later rows" not in str(mixed)


def test_a_run_of_anomalies_counts_once():
    history = drifting(0, 600).assign(kind=np.where(np.arange(600) % 100 < 20, "fault", "ok"))
    assert oddsmith.recommend(history, "kind").report_anomalies == 1


def test_the_page_names_both_sides_and_shows_the_alerts(advised):
    page = (advised[1] / "report.html").read_text("utf-8")
    for words in ("anomalies are fraud (160 rows)", "rows are fine (1,840", "threshold", "drives the alerts"):
        assert words in page


def test_it_says_when_rows_that_always_alert_will_pass_the_budget():
    rows = readings(400, faults=40)
    rows.loc[:29, "flow"] = np.nan
    found = oddsmith.recommend(rows, "kind", alerts="2%")
    stated = float(re.search(r"expect about ([\d.]+)% alerts", str(found))[1])
    assert 100 * oddsmith.score(rows, found)["alert"].mean() == pytest.approx(stated, abs=1)
