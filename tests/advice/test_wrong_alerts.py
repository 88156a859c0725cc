"""Small tables that once gave a wrong answer, each through the command and through Python."""

import numpy as np
import pandas as pd
import pytest

from tests.advice.tables import drifting, readings


def alerts(scored):
    return scored[scored["alert"] == 1]


def test_a_record_without_values_shifts_no_score(use):
    rows = readings(100).assign(id=[f"c{at}" for at in range(100)])
    rows.loc[50, "temp"] = 200
    lines = rows.to_csv(index=False).splitlines()
    _, scored = use("score", "\n".join([*lines[:10], "NA,NA,NA", *lines[10:]]), detector="knn")
    assert alerts(scored)[["id", "row"]].to_numpy().tolist() == [["c50", 53]]
    assert scored["problem"].notna().tolist() == [at == 9 for at in range(101)]


@pytest.mark.parametrize("detector", ["auto", "knn", "tmd", "egmm"])
def test_a_sentinel_is_named_and_hides_no_other_anomaly(use, detector):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(1200, 4)), columns=list("abcd"))
    rows.loc[:9, "a"], rows.loc[500, "a"] = np.linspace(20, 60, 10) * np.resize([1, -1], 10), 999_999
    said, scored = use("score", rows, detector=detector)
    assert {*range(10), 500} <= set(alerts(scored).index)
    assert "999999 in row 502" in said


@pytest.mark.parametrize("options", [{"detector": "tmd"}, {}])
def test_equal_extreme_rows_all_alert(use, options):
    rows = readings(1000)
    rows.loc[::40] = [9999, 30]
    said, scored = use("score", rows, **options)
    assert scored["alert"][::40].all() and scored["alert"].sum() <= 35
    assert "25 rows tie" in said


@pytest.mark.parametrize("detector", ["lof", "abod"])
def test_copies_leave_scores_that_tell_rows_apart(use, detector):
    grades = np.random.default_rng(0).choice([1, 2, 3], (400, 5), p=[0.85, 0.1, 0.05])
    grades[7] = 12
    _, scored = use("score", pd.DataFrame(grades).add_prefix("g"), detector=detector)
    assert scored["score"].idxmax() == 7 and 1 <= scored["alert"].sum() <= 20


def test_a_common_attack_is_not_taken_for_normal(use):
    rows = readings(400).assign(kind=np.repeat(["normal", "flood", "probe"], [260, 120, 20]))
    said, _ = use("recommend", rows, target="kind")
    assert "anomalies are flood (120 rows), probe (20 rows), and the normal rows are normal (260" in said


def test_a_bare_number_is_read_as_the_percentage_that_the_model_knows(use):
    history = readings(300, faults=30)
    use("recommend", history.assign(flow=history["flow"].map("{}%".format)), target="kind", alerts="12%")
    said, scored = use("score", "temp,flow\n70,30\n70.2,30.1\n70,45\n", model="model")
    assert scored["alert"].tolist() == [0, 0, 1] and "percentages" in said


def test_anomalies_with_gaps_are_used_and_scored(use):
    rows = readings(400, faults=60)
    rows.loc[:39, "flow"] = np.nan
    said, _ = use("recommend", rows, target="kind", alerts="15%")
    _, scored = use("score", rows, model="model")
    assert "fault (60 rows)" in said and scored["score"].notna().all() and scored["alert"][:40].all()
    assert scored["reasons"][:40].str.contains("flow missing").all()


@pytest.mark.parametrize(
    ("usual", "new", "reason"),
    [
        ([0], 5000, "extra 5,000 (always 0)"),
        (["EUR", "USD", "GBP"], "ZZZ", "extra ZZZ (never seen)"),
        ([4.5, 5, 5.5], "", "extra missing (never missing before)"),
    ],
)
@pytest.mark.parametrize("made_by", ["recommend", "fit"])
def test_what_the_history_never_showed_alerts(use, made_by, usual, new, reason):
    history = readings(300, faults=30).assign(extra=np.resize(usual, 300))
    use(
        made_by,
        history,
        **({"target": "kind"} if made_by == "recommend" else {"drop": "kind", "detector": "iforest"}),
    )
    _, scored = use("score", f"temp,flow,extra\n70,30,{usual[0]}\n70,30,{new}\n", model="model")
    assert scored["alert"].tolist() == [0, 1] and scored.at[1, "reasons"] == reason


def test_categories_alone_are_scored_and_a_reason_names_only_the_rows_own(use):
    rng = np.random.default_rng(0)
    pairs = np.array([["dev", "git"], ["admin", "root"], ["clerk", "books"]])[rng.integers(3, size=300)]
    rows = pd.DataFrame([*pairs, ["clerk", "root"]], columns=["role", "system"])
    _, scored = use("score", rows.assign(site=rng.choice(["north", "south"], 301)))
    assert alerts(scored).index.tolist() == [300]
    reasons = scored.at[300, "reasons"]
    assert "clerk" in reasons and "root" in reasons and ";" not in reasons
    assert not any(other in reasons for other in ("dev", "git", "admin", "books"))


@pytest.mark.parametrize("labels", [2, 4, 6])
def test_no_common_combination_of_categories_stands_apart(use, labels):
    codes = np.random.default_rng(0).integers(labels, size=(1500, 2))
    said, scored = use("score", pd.DataFrame(np.array(list("uvwxyz"))[codes], columns=["role", "site"]))
    assert "well apart" not in said and scored["alert"].mean() < 0.11


def test_an_anomaly_in_the_history_does_not_explain_away_its_like(use):
    history, new = readings(600), readings(100, seed=1)
    history.loc[7], new.loc[3] = [9999, 30], [9990, 33]
    use("fit", history, detector="knn")
    said, scored = use("score", new, model="model")
    assert scored.at[3, "reasons"].startswith("temp 9,990 (usually") and "well apart" in said


def test_a_value_that_is_odd_for_its_category_is_set_beside_that_category(use):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"shop": np.resize(["kiosk", "grocer"], 600)})
    rows["amount"] = (np.resize([9, 300], 600) * rng.lognormal(0, 0.1, 600)).round(2)
    rows.loc[0, "amount"] = 450
    assert "where shop is kiosk" in use("score", rows, detector="knn")[1].at[0, "reasons"]


def test_normal_rows_alone_make_a_model(use):
    use("fit", readings(300).assign(kind="ok"))
    assert use("score", "temp,flow\n70,30\n95,30\n", model="model")[1]["alert"].tolist() == [0, 1]


@pytest.mark.parametrize("detector", ["auto", "knn"])
def test_clean_noise_is_told_from_a_gross_outlier(use, detector):
    rows = readings(1000)
    assert "Nothing stands out" in use("score", rows, detector=detector)[0]
    rows.loc[3, "temp"] = 90
    assert "1 of the 10 alerts stands well apart" in use("score", rows, detector=detector)[0]


@pytest.mark.filterwarnings("ignore:.*drifted")
def test_drift_is_judged_on_later_rows_and_named(use):
    said, _ = use("recommend", drifting(0, 800, slope=0.004), target="kind", alerts="6%")
    assert "later rows" in said and "moved between the first half and the last quarter: temp (above" in said
    said, _ = use("score", drifting(1200, 1500, slope=0.004), model="model")
    assert "far more than the budget of 6%" in said and "columns moved: temp (above" in said
    assert "flow (" not in said.partition("columns moved")[2]
