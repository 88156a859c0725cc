import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata, zscore
from sklearn.neighbors import NearestNeighbors

import oddsmith
from oddsmith.errors import InputError
from oddsmith.numerics.archive import read_archive, write_archive
from oddsmith.store.model import FILE, FORMAT
from oddsmith.study import score as scoring
from tests.advice.tables import RING, claims

pytestmark = pytest.mark.usefixtures("small_grid")


def test_columns_match_by_name_and_rows_keep_their_order_and_ids(advised):
    new = claims(50, seed=1)
    plain = oddsmith.score(new, advised[0])
    mixed = new.iloc[::-3, ::-1].rename(columns={"age": "AGE"}).assign(score="theirs")
    scored = oddsmith.score(mixed, advised[1])
    assert list(scored) == ["kind", "id", "input_score", "score", "alert", "reasons", "problem"]
    assert scored["id"].equals(mixed["id"])
    assert np.allclose(scored["score"], plain["score"][mixed.index])


def test_a_file_streams_to_the_same_scores_and_its_text_stays_text(advised, tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "CELLS_AT_ONCE", 1)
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
    assert scored["problem"].tolist() == [
        "",
        "amount is missing; age is not a number",
        "",
        "noise is missing",
        "",
        "",
    ]
    assert scored["score"].isna().tolist() == scored["alert"].isna().tolist() == [0, 1, 0, 1, 0, 0]
    assert scored.at[4, "alert"] == 1


def test_an_alert_names_the_feature_that_was_spoilt(advised):
    new = claims(90, seed=1, share=0)
    spoilt = np.resize(["amount", "age", "noise"], 90)
    for column in set(spoilt):
        new.loc[spoilt == column, column] += 12 * new[column].std()
    scored = oddsmith.score(new, advised[0])
    assert scored["alert"].all()
    assert (scored["reasons"].str.split("; ").str[0] == spoilt).mean() > 0.95


def test_scores_keep_rising_beyond_every_normal_row():
    found = oddsmith.recommend(claims(300), "kind")
    member = found.model.members[0]
    ranks = member.rank(member.reference.max() + np.array([0, 1e-3, 1, 1e3, 1e9]))
    assert (np.diff(ranks) > 0).all() and ranks[-1] < 1


def test_one_hot_and_imputed_features_are_rebuilt_as_they_were_read(tmp_path):
    frame = claims(300).assign(region=np.resize(["North", "a=b", "East"], 300))
    frame.loc[::9, "noise"] = -999
    options = {"one_hot": True, "impute": True, "missing": "-999"}
    found = oddsmith.recommend(frame, "kind", out=tmp_path, **options)
    expected = found.model.decision_function(oddsmith.read_table(frame, "kind", **options).X)
    assert np.allclose(oddsmith.score(frame.replace("North", " NORTH"), tmp_path)["score"], expected)


def test_a_missing_column_is_an_error_that_leaves_the_older_scores(advised, tmp_path):
    (tmp_path / "scores.csv").write_text("older")
    with pytest.raises(InputError, match=r"lacks: 'amount'.*'amuont'"):
        oddsmith.score(
            claims(20).rename(columns={"amount": "amuont"}), advised[0], out=tmp_path / "scores.csv"
        )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["older"]


def test_a_model_with_a_plug_in_loads_no_code_and_notices_a_change(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plug_in, new = tmp_path / "ring.py", claims(40, seed=1)
    plug_in.write_text(RING + "open('imported', 'w').close()")
    found = oddsmith.recommend(claims(400), "kind", detectors="ring.py:off_ring", out="model")
    assert "off_ring" in found.pick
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
    frame.loc[7, "age"], frame.loc[9, "noise"] = np.nan, 30
    frame.to_csv(tmp_path / "rows.csv", index=False)
    scored = oddsmith.score(tmp_path / "rows.csv", detector="knn", alerts="5%")
    X = zscore(frame.drop(index=7, columns="id").to_numpy())
    expected = NearestNeighbors(n_neighbors=5).fit(X).kneighbors()[0][:, -1]
    assert np.allclose(rankdata(scored["score"].dropna()), rankdata(expected), atol=0.5)
    assert scored["id"].tolist() == frame["id"].tolist()
    assert (scored["alert"].sum(), scored.at[7, "problem"], scored.at[9, "reasons"]) == (
        10,
        "age is missing",
        "noise",
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give --model"),
        ({"detector": "knn(k=[1, 2])"}, "exactly one"),
        ({"model": "nowhere"}, "no model in nowhere"),
        ({"model": "nowhere", "alerts": "1%"}, "its own threshold"),
        ({"detector": "knn", "out": "./rows.csv"}, "would replace"),
        ({"detector": "knn", "out": "scores.xlsx"}, "ending in .csv"),
    ],
)
def test_bad_requests_are_refused(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    claims(30).to_csv("rows.csv", index=False)
    with pytest.raises(InputError, match=message):
        oddsmith.score("rows.csv", **options)
