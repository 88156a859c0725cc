import pandas as pd
import pytest

from oddsmith import InputError
from oddsmith.cli import app
from tests.analysis.simulated import simulated_study
from tests.report.studies import TWO


@pytest.fixture
def report(monkeypatch, tmp_path):
    study = simulated_study(["a", "b", "c"], 2, TWO, infeasible=0)
    monkeypatch.setattr("oddsmith.open_study", lambda folder: study)
    return lambda *words: app(
        ["report", "study", "--out", str(tmp_path), *words], result_action="return_value"
    )


def test_options_reach_the_report(report, tmp_path, capsys):
    report(
        "--parentset",
        "a",
        "c",
        "--metric",
        "ap",
        "--focus",
        "tmd",
        "--all-benchmarks",
        "--bonferroni",
        "--no-paper",
    )
    assert list(pd.read_csv(tmp_path / "tables/ap-by-parentset.csv")) == ["detector", "a", "c"]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "the rejected ones too" in page
    assert "(Bonferroni)" in page
    assert not list(tmp_path.rglob("*.tex"))
    printed = capsys.readouterr().out
    assert "to tell tmd from knn" in printed
    assert "4 benchmarks from 2 data sets" in printed


def test_it_says_where_the_files_for_a_paper_are(report, tmp_path, capsys):
    report()
    table = tmp_path / "tables" / "by-dataset-auc.tex"
    assert f"For a paper: {table}," in capsys.readouterr().out
    assert table.is_file()


def test_an_unknown_parentset_is_refused_before_anything_is_written(report, tmp_path):
    with pytest.raises(InputError, match="no parentset 'z'"):
        report("--parentset", "z")
    assert not list(tmp_path.iterdir())
