import subprocess
import sys
from queue import SimpleQueue

import pytest

from oddsmith.cli import main
from oddsmith.study import progress
from tests.study.small import claims

RUN = ["run", "claims.csv", "--target", "kind", "--limit", "4", "--max-size", "120", "--no-baselines"]


@pytest.fixture
def oddsmith(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    claims().to_csv("claims.csv", index=False)

    def command(*words):
        monkeypatch.setattr(sys, "argv", ["oddsmith", *words])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, "".join(capsys.readouterr())

    return command


def test_help_loads_nothing_heavy():
    script = """
import sys, oddsmith.cli
for words in (["--help"], ["run", "--help"], ["recommend", "--help"], ["audit", "--help"]):
    oddsmith.cli.app(words, result_action="return_value")
print("loaded:", [name for name in ("numba", "sklearn", "pandas", "matplotlib") if name in sys.modules])"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "--detector" in output
    assert "Show what a study has built" in output  # the list of commands says what each does
    assert "loaded: []" in output


def test_a_detector_that_fails_everywhere_shows_in_the_summary_and_the_exit_status(oddsmith, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def good(X): return X[:, 0]\ndef bad(X): raise ValueError('[red]oops')"
    )
    status, output = oddsmith(*RUN, "--detector", "mine.py:good", "--detector", "mine.py:bad")
    assert status == 3
    assert "bad failed" in output
    assert "[red]oops (mine.py, line 2)" in output
    assert "Running detectors: " in output
    assert output.count("First failure of bad") == 1
    assert (tmp_path / "study" / "report.html").is_file()
    status, output = oddsmith("status", "study")
    assert status == 0
    assert "bad failed" in output


def test_a_reversed_sign_is_pointed_out(oddsmith, tmp_path):
    (tmp_path / "mine.py").write_text("def near(X, new): return -(new**2).sum(axis=1)")
    status, output = oddsmith(
        *("run", "claims.csv", "--target", "kind", "--design", "injected", "--grid", "kind=global"),
        *("--replicates", "4", "--no-baselines", "--detector", "mine.py:near"),
    )
    assert status == 0
    assert "Clearly worse than a random ranking: near. Check that a higher score" in output


def test_a_shipped_failure_is_counted_but_not_shown_as_an_error(oddsmith):
    status, output = oddsmith("run", "car", "wine", "--preset", "standard")
    assert status == 0
    assert "cblof failed on" in output
    assert "n_clusters" not in output


def test_a_dry_run_allows_for_benchmarks_that_are_larger_than_their_source(oddsmith):
    claims().drop(columns="kind").to_csv("normal.csv", index=False)
    assert oddsmith("generate", "normal.csv", "--design", "injected", "--grid", "kind=global")[0] == 0
    status, output = oddsmith("run", "--dry-run", "--no-baselines", "--detector", "tmd")
    assert status == 0
    assert "Estimated detector time" in output


def test_generate_takes_dials_from_the_command_line(oddsmith):
    dials = ["--grid", "pd=0", "--grid", "nc=0", "--grid", "fi=0,1", "--grid", "rf=5", "--grid", "rf=4"]
    status, _ = oddsmith("generate", "claims.csv", "--target", "kind", *dials)
    assert status == 0
    assert "4 benchmarks from 1 data set," in oddsmith("status", "study")[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["status", "nowhere"], "nowhere is not a study"),
        (["run", "missing.csv", "--target", "kind"], "missing.csv"),
        (["run", "--target", "kind"], "no file was given"),
        (["run", "--config", "claims.csv"], "Cannot read the configuration"),
        (["run", "--grid", "pd"], "NAME=VALUE"),
        (["run", "--out", "claims.csv"], "left alone"),
        (["run", "--preset", "standard", "mine.py:score"], "Put --detector before each"),
        (["run", "wine", "--detector", "knn", "lof"], "lof is a detector, not a source"),
        (["detectors", "check", "lofe"], "Did you mean 'lof'"),
    ],
)
def test_mistakes_get_a_message(oddsmith, words, message):
    status, output = oddsmith(*words)
    assert status == 1
    assert message in output


def test_a_quick_stage_takes_one_line(capsys, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_TO_FIRST_LINE", 1000)
    with progress.Display(shown=True).stage("Building", 2) as advance:
        advance(1)
        advance(1)
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Building: 2/2")


def test_work_that_cannot_be_counted_shows_in_a_log(monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_TO_FIRST_LINE", 0)
    display, lines = progress.Display(), SimpleQueue()
    monkeypatch.setattr(display, "say", lines.put)
    with display.step("Writing the report"):
        assert lines.get(timeout=60) == "Writing the report ..."


def test_detectors_are_listed_and_checked(oddsmith):
    assert "iforest" in oddsmith("detectors")[1]
    assert oddsmith("detectors", "check", "knn")[0] == 0
    status, output = oddsmith("detectors", "check", "pyod.models.ecod:ECOD")
    assert status == 1
    assert "FAIL  independent of the batch" in output
