import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata, zscore
from sklearn.neighbors import NearestNeighbors

import oddsmith
from oddsmith.advice import new_rows, own_rows
from oddsmith.advice.members import rank, unrank
from oddsmith.advice.storage import FILE, FORMAT
from oddsmith.errors import InputError
from oddsmith.numerics.archive import read_archive, write_archive
from tests.advice.tables import RING, claims, readings

pytestmark = pytest.mark.usefixtures("small_grid")


def test_columns_match_by_name_and_rows_keep_their_order_and_ids(advised):
    new = claims(50, seed=1)
    plain = oddsmith.score(new, advised[0])
    mixed = new.iloc[::-3, ::-1].rename(columns={"age": "AGE"}).assign(score="theirs")
    scored = oddsmith.score(mixed, advised[1])
    assert list(scored) == [*mixed.columns[:-1], "input_score", "row", "score", "alert", "reasons", "problem"]
    assert scored["id"].equals(mixed["id"])
    assert np.allclose(scored["score"], plain["score"][mixed.index])


def test_a_file_streams_to_the_same_scores_and_its_text_stays_text(advised, tmp_path, monkeypatch):
    monkeypatch.setattr(new_rows, "CELLS_AT_ONCE", 1)
    new = claims(2500, seed=1).assign(remark="=1+1")
    new.to_csv(tmp_path / "new.csv", index=False)
    tally = oddsmith.score(tmp_path / "new.csv", advised[0], out=tmp_path / "scores.csv")
    written, whole = pd.read_csv(tmp_path / "scores.csv", dtype={"id": str}), oddsmith.score(new, advised[0])
    assert tally == (2500, whole["alert"].sum(), 0)
    assert np.allclose(written["score"], whole["score"], atol=1e-4)
    assert (written["id"].tolist(), set(written["remark"])) == (new["id"].tolist(), {"'=1+1"})


def test_rows_that_cannot_be_scored_are_marked_and_kept(advised):
    new = claims(6, seed=1).astype({"age": object})
    new.loc[1, "amount"], new.loc[1, "age"], new.loc[3, "noise"], new.loc[4, "noise"] = (
        np.nan,
        "old",
        np.inf,
        1e300,
    )
    scored = oddsmith.score(new, advised[0])
    assert scored["problem"].tolist() == ["", "age is not a number", "", "", "", ""]
    assert scored["score"].isna().tolist() == scored["alert"].isna().tolist() == [0, 1, 0, 0, 0, 0]
    assert scored.at[4, "alert"] == 1


@pytest.mark.filterwarnings("ignore:.*drifted")
def test_an_alert_names_the_feature_that_was_spoilt(advised):
    new = claims(90, seed=1, share=0)
    spoilt = np.resize(["amount", "age", "noise"], 90)
    for column in set(spoilt):
        new.loc[spoilt == column, column] += 12 * new[column].std()
    scored = oddsmith.score(new, advised[0])
    assert scored["alert"].all()
    assert (scored["reasons"].str.split().str[0] == spoilt).mean() > 0.95


def test_scores_keep_rising_beyond_every_normal_row():
    reference = np.random.default_rng(0).normal(size=50)
    raw = reference.max() + np.array([-1, 0, 1e-3, 1, 1e3, 1e9])
    ranks = rank(raw, reference)
    assert (np.diff(ranks) > 0).all() and ranks[-1] < 1
    assert np.allclose(unrank(ranks, reference), raw)


def test_one_hot_and_imputed_features_are_rebuilt_as_they_were_read(tmp_path):
    frame = claims(300).assign(region=np.resize(["North", "a=b", "East"], 300))
    frame.loc[::9, "noise"] = -999
    options = {"one_hot": True, "impute": True, "missing": "-999"}
    found = oddsmith.recommend(frame, "kind", out=tmp_path, **options)
    expected = found.model.decision_function(frame.replace(-999, np.nan))
    assert np.allclose(
        oddsmith.score(frame.replace("North", " NORTH"), tmp_path, **options)["score"], expected
    )


def test_a_missing_column_is_an_error_that_leaves_the_older_scores(advised, tmp_path):
    (tmp_path / "scores.csv").write_text(older := "id,score,alert,reasons,problem")
    with pytest.raises(InputError, match=r"lacks: 'amount'.*'amuont'"):
        oddsmith.score(
            claims(20).rename(columns={"amount": "amuont"}), advised[0], out=tmp_path / "scores.csv"
        )
    assert [path.read_text() for path in tmp_path.iterdir()] == [older]


def test_a_model_with_a_plug_in_loads_no_code_and_notices_a_change(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plug_in, new = tmp_path / "ring.py", claims(40, seed=1)
    plug_in.write_text(RING + "open('imported', 'w').close()")
    found = oddsmith.fit(claims(400, share=0), drop="kind", detector="ring.py:off_ring", out="model")
    (tmp_path / "imported").unlink()
    with pytest.raises(InputError, match="Pass the same --detector"):
        oddsmith.score(new, "model")
    facts, arrays = read_archive(tmp_path / "model" / FILE, FORMAT)
    facts["members"][0] |= {"built_in": "ring.py:off_ring", "params": {}}
    write_archive(tmp_path / "edited" / FILE, FORMAT, facts, arrays)
    with pytest.raises(InputError, match="never loads code"):
        oddsmith.score(new, "edited")
    assert not (tmp_path / "imported").exists()

    assert oddsmith.score(new, "model", detector="ring.py:off_ring").equals(oddsmith.score(new, found))
    plug_in.write_text(RING.replace("return", "return 100 *"))
    with pytest.raises(InputError, match="no longer gives the scores"):
        oddsmith.score(new, "model", detector="ring.py:off_ring")


def test_without_a_model_the_rows_are_ranked_by_the_detector(tmp_path):
    frame = claims(201).drop(columns="kind")
    frame.loc[7, "age"], frame.loc[9, "noise"] = np.nan, 8
    frame.to_csv(tmp_path / "rows.csv", index=False)
    scored = oddsmith.score(tmp_path / "rows.csv", detector="knn", alerts="5%", impute=False)
    X = zscore(frame.drop(index=7, columns="id").to_numpy())
    expected = NearestNeighbors(n_neighbors=5).fit(X).kneighbors()[0][:, -1]
    assert np.allclose(rankdata(scored["score"].dropna()), rankdata(expected), atol=0.5)
    assert scored["id"].tolist() == frame["id"].tolist()
    assert (scored["alert"].sum(), scored.at[9, "reasons"][:17]) == (10, "noise 8 (usually ")
    assert "missing" in scored.at[7, "problem"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"detector": "knn(k=[1, 2])"}, "exactly one"),
        ({"model": claims(5)}, "not a DataFrame"),
        ({"detector": "knn", "seperator": ";"}, "Did you mean 'separator'"),
        ({"model": "nowhere"}, "no model in nowhere"),
        ({"model": "nowhere", "seed": 3}, "keeps the seed"),
        ({"detector": "knn", "out": "./rows.csv"}, "would replace"),
        ({"detector": "knn", "out": "scores.xlsx"}, "ending in .csv"),
    ],
)
def test_bad_requests_are_refused(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    claims(30).to_csv("rows.csv", index=False)
    with pytest.raises(InputError, match=message):
        oddsmith.score("rows.csv", **options)


def test_only_earlier_scores_are_replaced(advised, tmp_path):
    for rows in (20, 30):
        oddsmith.score(claims(rows), advised[0], out=tmp_path / "scores.csv")
    assert len(pd.read_csv(tmp_path / "scores.csv")) == 30
    (tmp_path / "labelled.csv").write_text(mine := claims(20).to_csv())
    with pytest.raises(InputError, match="other than scores"):
        oddsmith.score(claims(20), advised[0], out=tmp_path / "labelled.csv")
    assert (tmp_path / "labelled.csv").read_text() == mine


@pytest.mark.parametrize("heading", ["Total", "Summe", ""])
def test_a_row_of_totals_raises_no_alert(heading, advised):
    new = claims(20, seed=1)
    new.loc[20] = {"id": heading, **new.sum(numeric_only=True)}
    scored = oddsmith.score(new, advised[0])
    assert scored["problem"].tolist() == [""] * 20 + ["a total or other summary"]
    assert scored["alert"].isna().tolist() == [False] * 20 + [True]


def test_units_and_names_may_be_spelt_otherwise_but_not_differ(tmp_path):
    def written(frame, name, form):
        return frame.assign(amount=frame["amount"].map(form.format)).rename(columns={"amount": name})

    oddsmith.recommend(written(claims(300), "net amount", "{} €"), "kind", out=tmp_path)
    bare, euros, dollars = (
        oddsmith.score(written(claims(9, seed=1), "Net_Amount", form), tmp_path)
        for form in ("{}", "EUR {}", "${}")
    )
    assert bare["score"].equals(euros["score"]) and bare["score"].notna().all()
    assert set(dollars["problem"]) == {"net amount is in $, not €"}


def test_a_detector_that_fails_on_new_rows_is_named(tmp_path):
    (tmp_path / "ring.py").write_text(RING.replace("    centre,", "    assert len(rows) != 7\n    centre,"))
    found = oddsmith.fit(claims(400), drop="kind", detector=f"{tmp_path / 'ring.py'}:off_ring")
    with pytest.raises(InputError, match=r"off_ring failed.*AssertionError"):
        oddsmith.score(claims(7), found)


@pytest.mark.parametrize("option", [{"drop": "Age"}, {"keep": "id"}, {"difficulty_column": "age"}])
def test_options_that_a_model_cannot_honour_are_refused(option, advised):
    with pytest.raises(InputError, match="cannot change the columns"):
        oddsmith.score(claims(9), advised[0], **option)


def test_a_detector_that_the_model_does_not_use_is_pointed_out(advised):
    scored = oddsmith.score(claims(9), advised[0], detector="loda", drop="id")
    assert any("loda is not used" in note for note in scored.attrs["notes"])


def test_the_output_keeps_every_cell_as_typed_and_numbers_the_rows(use):
    rows = (
        "row,amount,city\n"
        + "".join(f"{at:03},{at % 17}.50,Oslo\n" for at in range(40))
        + "\n040,9999,Oslo\n"
    )
    use("score", rows, detector="knn")
    scored = pd.read_csv("scores.csv", dtype=str)
    assert list(scored) == ["row", "amount", "city", "source_row", "score", "alert", "reasons", "problem"]
    assert scored.iloc[1, :4].tolist() == ["001", "1.50", "Oslo", "3"]
    assert scored.iloc[-1, [0, 3, 5]].tolist() == ["040", "43", "1"]
    assert scored["reasons"].iloc[-1].startswith("amount 9,999 (usually ")


def test_a_value_that_is_odd_only_beside_the_others_is_said_to_be():
    rows = readings(400).assign(flow=lambda frame: frame["temp"] + frame["flow"] / 10)
    rows.loc[5] = [68, 75]
    assert "rare with this row's other values" in oddsmith.score(rows, detector="knn").at[5, "reasons"]


def test_a_large_table_is_scored_from_samples(monkeypatch):
    rows = readings(3000)
    rows.loc[::150, "temp"] += np.linspace(20, 400, 20)
    whole = oddsmith.score(rows, detector="knn")
    for name, value in {
        "MOST_ROWS": 1000,
        "MOST_CELLS": 1000,
        "SAMPLE_ROWS": 1000,
        "CELLS_AT_ONCE": 900,
    }.items():
        monkeypatch.setattr(own_rows, name, value)
    sampled = oddsmith.score(rows, detector="knn")
    assert sampled["alert"][::150].all() and sampled["score"].corr(whole["score"]) > 0.7
    assert any("random 1,000 rows" in note for note in sampled.attrs["notes"])


def test_a_files_numbers_come_back_as_numbers_and_its_ids_as_typed(save):
    rows = "id;count;price;fee\n" + "".join(f"{at:03};{at % 7};{at % 9},5;{at},25\n" for at in range(30))
    scored = oddsmith.score(save(rows), detector="tmd", drop="fee")
    assert scored.iloc[2, :4].tolist() == ["002", 2, 2.5, 2.25]


def test_the_file_holds_what_pandas_would_write(tmp_path):
    rows = readings(30).assign(when=pd.date_range("2026-01-01 08:30", periods=30))
    rows['a "note", odd'] = np.resize(np.array(["a,b", 'say "x"', "two\nlines", None, "é"], object), 30)
    rows.loc[3, "temp"], rows.loc[4, "when"] = np.nan, pd.NaT
    oddsmith.score(rows, detector="tmd", out=tmp_path / "scores.csv")
    expected = oddsmith.score(rows, detector="tmd").to_csv(index=False, lineterminator="\n")
    assert (tmp_path / "scores.csv").read_bytes().decode() == expected
