"""The catalogue's tables."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

from oddsmith import InputError, prepare, read_table
from oddsmith.cli import app
from oddsmith.datasets.catalogue import ADBENCH, BUNDLED, CATALOGUE, THESIS_SETS, stated_family
from oddsmith.datasets.uci import parse
from oddsmith.parentsets import build


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_set_is_as_listed_needs_no_oracle_and_has_no_column_that_is_its_label(name, monkeypatch):
    monkeypatch.setattr(build, "_from_cache", None)
    entry, parent = CATALOGUE[name], prepare(name, seed=3)
    assert parent.X.shape == (entry.rows, entry.features)
    assert np.mean(parent.difficulty < 0.5) == pytest.approx(parent.about["accuracy"], abs=0.01)
    m, k = parent.y.sum(), (1 - parent.y).sum()
    assert m <= 1.02 * k
    aucs = (rankdata(parent.X, axis=0)[parent.y == 1].mean(axis=0) - (m + 1) / 2) / k
    assert np.abs(aucs - 0.5).max() < 0.49
    if name in THESIS_SETS:
        assert prepare(name, oracle="in-sample").about["oracle"] == "in-sample"


def test_the_lists():
    assert len(THESIS_SETS) == 20 and set(THESIS_SETS) <= set(CATALOGUE)
    assert not any("sample" in CATALOGUE[name].bundle for name in THESIS_SETS)
    assert len({stated_family(name) for name in BUNDLED if name != "synthetic"}) >= 55
    assert len(ADBENCH) == 47
    assert {stated_family(name) for name in ADBENCH} <= {None, *CATALOGUE}


@pytest.mark.parametrize("oracle", ["held-out", "in-sample"])
def test_shipped_difficulties_are_the_oracles(oracle):
    parent = prepare("concrete", oracle=oracle)
    afresh, _ = build.fit_oracle(parent.X, parent.y, oracle, seed=0)
    assert np.abs(parent.difficulty - afresh).mean() < 0.005


def test_other_labels_or_columns_get_their_own_difficulties():
    shipped = prepare("blood")
    for changed in prepare("blood", drop=["Recency"]), prepare("blood", anomaly="0"):
        assert not np.array_equal(changed.difficulty, shipped.difficulty)


def test_categories_and_gaps_are_kept():
    table = read_table("adult")
    assert "Private" in table.categories["workclass"]
    assert "workclass is missing" in table.feature_names
    assert "sample of 5,000 rows" in table.notes[0]


@pytest.mark.parametrize("name", ["fault", "imgseg", "yeast"])
def test_features_and_partitions_are_the_published_ones(name, reference_data):
    parent = prepare(name)
    published = pd.read_csv(reference_data / "published" / "parentsets" / f"{name}.diff.csv")
    np.testing.assert_allclose(parent.X, published.iloc[:, 6:], atol=1e-10)
    assert (parent.y == (published["ground.truth"] == "anomaly")).all()


@pytest.mark.parametrize(("name", "file"), [("skin", "Skin_NonSkin.txt"), ("spambase", "spambase.data")])
def test_the_thesiss_sets_are_whole_and_exact(name, file, reference_data):
    original = np.loadtxt(reference_data / "uci" / name / file, delimiter=None if name == "skin" else ",")
    assert np.array_equal(read_table(name).X, original[:, :-1])


def test_the_synthetic_control():
    table = read_table("synthetic")
    gaussian, uniform = table.X[table.target == "gaussian"], table.X[table.target == "uniform"]
    np.testing.assert_allclose(np.cov(gaussian.T), np.eye(10), atol=0.05)
    np.testing.assert_allclose(uniform.var(axis=0), 8**2 / 12, rtol=0.04)
    assert len(uniform) == 10_000 and abs(uniform).max() <= 4


@pytest.mark.parametrize(
    ("name", "lacking"), [("gas", "batch7.dat, batch10.dat"), ("particle", "PID"), ("yearp", "MSD")]
)
def test_a_part_is_not_passed_off_as_the_whole(name, lacking, reference_data):
    with pytest.raises(InputError, match=f"no connection.*{lacking}.* in .*{name}"):
        read_table(name, data_dir=reference_data / "uci")


@pytest.mark.parametrize("name", ["particle", "yearp"])
def test_nor_is_a_part_under_the_wholes_name(name, reference_data, save, tmp_path):
    save(next((reference_data / "uci" / name).iterdir()).read_bytes(), *CATALOGUE[name].files)
    with pytest.raises(InputError, match="only a part"):
        read_table(name, data_dir=tmp_path)


@pytest.mark.parametrize(("name", "label"), [("gas", "1"), ("particle", "signal"), ("yearp", 2001)])
def test_the_readers_of_the_parts(name, label, reference_data):
    content = min((reference_data / "uci" / name).iterdir()).read_bytes()
    entry, frame = CATALOGUE[name], parse(name, content)
    last = content.splitlines()[-1].replace(b",", b" ").split()[-entry.features :]
    assert frame.pop(entry.target)[0] == label
    assert frame.iloc[-1].tolist() == [float(cell.rpartition(b":")[2]) for cell in last]


def test_particle_has_the_labels_of_its_first_line_and_no_unmeasured_rows(save, tmp_path, monkeypatch):
    monkeypatch.setitem(CATALOGUE, "particle", replace(CATALOGUE["particle"], rows=14))
    lines = [f"  0.{row * 7 % 12}E+01" * 50 for row in range(14)]
    lines[1] = lines[8] = " -0.999000E+03" * 50
    save("\n".join([" 6 8", *lines]) + "\n", "MiniBooNE_PID.txt")
    table = read_table("particle", data_dir=tmp_path)
    assert table.target.tolist() == ["signal"] * 5 + ["background"] * 7
    assert table.X.min() >= 0
    assert "Dropped 2 rows with -999" in table.notes[0]


def command(*words):
    app(list(map(str, words)), result_action="return_value")


def test_the_datasets_command(capsys):
    command("datasets")
    out = capsys.readouterr().out
    lines = [line.split() for line in out.splitlines()]
    assert ["gas_sample", "1,500", "128", "multiclass", "gas", "bundled"] in lines
    assert "Anomalous: spam (class is 1)." in out and "Licence: CC BY 4.0, unconfirmed." in out
    command("datasets", "wave")
    assert "spam" not in capsys.readouterr().out
    with pytest.raises(InputError, match="Did you mean 'wave'"):
        command("datasets", "fetch", "waves")


def test_the_catalogue_is_read_in_an_ascii_locale():
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    script = "from oddsmith.datasets.catalogue import CATALOGUE; print(ascii(CATALOGUE))"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | ascii_locale, text=True
    )
    assert printed.strip() == ascii(CATALOGUE)
