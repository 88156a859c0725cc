import re
import shutil
import subprocess

import matplotlib
import numpy as np
import pandas as pd
import pytest

from oddsmith import InputError, analyze, write_report
from oddsmith.cli.report import show_leaderboard
from oddsmith.report import latex
from oddsmith.report.figures import pictures
from oddsmith.report.style import colours, house_style, short_labels
from tests.analysis.simulated import simulated_study
from tests.report.studies import DEGENERATE, HOSTILE, TWO, Page

NOT_A_NUMBER = re.compile(r"\b(nan|NaN|inf|None)\b|<NA>")


@pytest.fixture(scope="module")
def page(folder):
    return Page((folder / "report.html").read_text(encoding="utf-8"))


def test_the_page_needs_nothing_from_outside(page):
    assert not {"script", "link", "img", "image", "iframe"} & set(page.tags)
    ids = [value for name, value in page.attributes if name == "id"]
    links = {value for name, value in page.attributes if name.endswith(("href", "src"))}
    links |= {value[4:-1] for name, value in page.attributes if name == "clip-path"}
    assert links <= {f"#{name}" for name in ids}


def test_the_page_has_every_picture_and_table(findings, folder, page):
    wanted = {
        "critical-difference",
        "time",
        "win-rates",
        "leave-one-out",
        "heat-map",
        "variance",
        "feasibility",
    }
    wanted |= {f"{kind}-{d.name}" for kind in ("curve", "achieved") for d in findings.dimensions}
    assert page.tags.count("svg") == len(wanted) == 15
    drawn = {path.stem for path in folder.glob("figures/*.pdf") if path.read_bytes().startswith(b"%PDF")}
    assert drawn > wanted | {"leaderboard"}
    for exhibit in findings.models:
        assert (exhibit.reason if exhibit.frame is None else exhibit.how_to_read) in page.texts
    assert findings.headline[0] in page.texts[:12]
    assert "static" in page.texts


def test_names_stay_text_on_the_page_and_in_its_pictures(page):
    for name in HOSTILE:
        assert name in page.texts
        assert name in page.drawn
    assert "<img src=x>" in page.texts


def test_names_stay_text_in_a_notebook_and_a_terminal(findings, capsys, monkeypatch):
    monkeypatch.setattr("oddsmith.cli.terminal.stdout._width", 200)
    show_leaderboard(findings)
    printed, notebook = capsys.readouterr().out, Page(findings._repr_html_())
    for name in HOSTILE:
        assert name in printed
        assert name in notebook.texts
    assert "script" not in notebook.tags
    assert repr(findings).startswith(findings.headline[0])


def test_csv_files_hold_the_tables_and_no_formula(findings, folder):
    assert {path.stem for path in folder.glob("tables/*.csv")} == set(findings.tables)
    for name, table in findings.tables.items():
        path = folder / "tables" / f"{name}.csv"
        assert not pd.read_csv(path, header=None, dtype=str).stack().str.startswith(("=", "@")).any()
        numbers = [place for place, dtype in enumerate(table.dtypes) if dtype.kind == "f"]
        read = pd.read_csv(path).iloc[:, numbers]
        assert np.allclose(read.astype(float), table.iloc[:, numbers].astype(float), equal_nan=True)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_every_table_and_figure_compiles(findings, folder, tmp_path):
    tables = [f"\\input{{tables/{name}.tex}}" for name in findings.tables]
    figures = [f"\\includegraphics{{figures/{path.name}}}" for path in folder.glob("figures/*.pdf")]
    body = "\n\\clearpage\n".join(tables + figures)
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "paper.tex").write_text(
        f"\\documentclass{{article}}\\usepackage{{booktabs,graphicx}}\\begin{{document}}\n{body}\n\\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]


def test_latex_escapes():
    assert latex.escape("<script>_&%") == r"\textless{}script\textgreater{}\_\&\%"
    assert latex.escape("é\n異") == r"\'{e} {[U+7570]}"


@pytest.mark.parametrize("name", DEGENERATE)
def test_a_degenerate_study_gets_a_page_without_nan(name, tmp_path, capsys, recwarn):
    findings = analyze(DEGENERATE[name]())
    html = write_report(findings, tmp_path, paper=False).read_text(encoding="utf-8")
    show_leaderboard(findings)
    page = Page(html)
    assert findings.headline[0] in page.texts
    styles = [value for key, value in page.attributes if key in ("style", "title", "d", "viewbox")]
    shown = [*page.texts, *page.drawn, *styles, capsys.readouterr().out, findings._repr_html_()]
    assert not [text for text in shown if NOT_A_NUMBER.search(text)]
    assert not [str(warning.message) for warning in recwarn]


def test_the_workshop_gets_the_five_charts_of_the_slides():
    findings = analyze(simulated_study(2, 40, TWO, design="workshop"))
    with house_style():
        drawn = {picture.name: picture.figure.axes[0] for picture in pictures(findings)}
    factors = {"parentset", "detector", "difficulty", "frequency", "clusteredness"}
    assert {name.removeprefix("workshop-") for name in drawn if name.startswith("workshop")} == factors
    model = findings.tables["workshop-auc"]
    dots = drawn["workshop-difficulty"].collections[-1].get_offsets()[:, 0]
    assert np.allclose(dots, model.estimate[model.term.str.startswith("difficulty")])


def test_the_users_matplotlib_settings_are_neither_used_nor_changed(tmp_path):
    study = DEGENERATE["one benchmark"]()
    plain = write_report(study, tmp_path, paper=False).read_bytes()
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        assert write_report(study, tmp_path, paper=False).read_bytes() == plain
        assert matplotlib.rcParams["font.size"] == 30


def test_detectors_keep_distinct_colours_and_labels():
    names = ["tmd", "knn", "lof", *(f"a_very_long_name(k={k}, and_more_after_it=True)" for k in range(16))]
    assert len(set(colours(names).values())) == len(set(short_labels(names))) == len(names)
    assert "k=13" in short_labels(names)[16]
    assert colours(names[1:5]).items() <= colours(names).items()


def test_bad_arguments_are_refused(findings, tmp_path):
    with pytest.raises(InputError, match="give metric to analyze"):
        write_report(findings, tmp_path, metric="ap")
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is a file"):
        write_report(findings, tmp_path / "file")
