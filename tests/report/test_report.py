import re
import shutil
import subprocess
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest

from oddsmith import InputError, analyze, write_report
from oddsmith.analysis.comparison.leaderboard import leaderboard
from oddsmith.analysis.selection import select
from oddsmith.cli.report import show_leaderboard
from oddsmith.report import charts, latex
from oddsmith.report.dataset_latex import dataset_latex
from oddsmith.report.design_figures import design_pictures
from oddsmith.report.figures import file_name
from oddsmith.report.style import colours, house_style, short_labels
from tests.analysis.simulated import simulated_study
from tests.report.studies import DEGENERATE, HOSTILE, TWO, Page, changed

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
    wanted = {"critical-difference", "time", "variance", "feasibility", "sensitivity-grid"}
    wanted |= {f"{kind}-{d.name}" for kind in ("curve", "achieved") for d in findings.dimensions}
    wanted |= {f"{kind}-{name}" for kind in ("rivals", "datasets") for name in ("script-_", "x")}
    assert page.tags.count("svg") == len(wanted) == 17
    drawn = {path.stem for path in folder.glob("figures/*.pdf") if path.read_bytes().startswith(b"%PDF")}
    paper_only = {"leaderboard", "critical-difference-wilcoxon", "win-rates", "heat-map"}
    assert drawn == wanted | paper_only | {"advantage-script-_", "advantage-x"}
    for table in findings.papers.tables[1:]:
        assert (table.title in page.texts) == (table.name not in findings.omitted)
    assert findings.headline[0] in page.texts[:12]
    assert any(text.startswith("Transductive setting") for text in page.texts)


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


needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def compiled(body, folder):
    """The log of a plain article with this body."""
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (folder / "paper.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


@needs_latex
def test_every_table_and_figure_compiles(findings, folder, tmp_path):
    tables = [f"\\input{{tables/{name}.tex}}" for name in findings.tables]
    figures = [f"\\includegraphics{{figures/{path.name}}}" for path in folder.glob("figures/*.pdf")]
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    compiled("\n\\clearpage\n".join(tables + figures), tmp_path)


def reviewers_table(study):
    selection = select(study)
    return dataset_latex(selection, leaderboard(selection), "auc")


@needs_latex
@pytest.mark.parametrize(("datasets", "detectors", "pages"), [(47, 8, 1), (60, 25, 1), (130, 31, 6)])
def test_the_reviewers_table_fits_its_pages(datasets, detectors, pages, tmp_path):
    study = simulated_study(datasets, 0, {f"detector {number}": 0 for number in range(detectors)}, as_is=2)
    log = compiled(reviewers_table(study), tmp_path)
    assert f"({pages} page" in log
    assert not re.search("Overfull|too large", log)


def test_the_reviewers_table_has_the_means_the_best_in_bold_and_the_protocol():
    study = simulated_study(["10_b", "2_a"], 0, TWO, as_is=2)
    aucs = [0.5, 0.7, 0.9, 0.9, 0.8, 0.8, 0.6, 0.6]  # tmd and then knn, on 10_b and then 2_a
    config = {"setting": "inductive", "train_share": 0.7, "scaling": "min-max"}
    text = reviewers_table(replace(changed(study, auc=aucs), config=study.config | config))
    rows = [
        re.sub(r"\\besidesd|[{}]| \\\\$", " ", line).split() for line in text.splitlines() if " & " in line
    ]
    assert [" ".join(row) for row in rows] == [
        "Data set & knn & tmd",
        r"2\_a & 60.0 0.0 & \textbf 90.0 0.0",
        r"10\_b & \textbf 80.0 0.0 & 60.0 14.1",
        r"Mean & 70.0 & \textbf 75.0",
        r"Mean rank & \textbf 1.5 & \textbf 1.5",
    ]
    for stated in ("Unsupervised", r"70\% of the rows", "min-{}max", "sampled to 1,000 rows", "2 seeds"):
        assert stated in text


def test_many_files_give_a_short_page_with_nothing_of_the_thesis(tmp_path):
    study = simulated_study(150, 0, {**TWO, "mine": 0.2}, as_is=1)
    html = write_report(study, tmp_path, paper=False).read_text(encoding="utf-8")
    assert len(html) < 150_000
    assert html.count("<tr><th>set") in (29, 30)
    assert not re.search(
        r"thesis|oracle|accept(ed |ance)",
        html.partition("<main>")[2].partition("</main>")[0].replace("place if accepted only", ""),
    )


def test_figure_files_are_named_by_detector_and_never_collide():
    board = leaderboard(select(simulated_study(1, 2, dict.fromkeys(["My LOF", "a/b", "a.b", "異常"], 0))))
    names = [file_name(board, name) for name in sorted(board.order)]
    assert names[0] == "my-lof"
    assert len(set(names)) == 4
    assert all(re.fullmatch("[a-z0-9-]+", name) for name in names)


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
        drawn = {picture.name: picture.figure.axes[0] for picture in design_pictures(findings)}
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
    names = [
        "tmd",
        "knn",
        "lof",
        *(f"a_very_long_name(k={k}, and_a_good_deal_more_after_it=True)" for k in range(16)),
    ]
    assert len(set(colours(names).values())) == len(set(short_labels(names))) == len(names)
    assert "k=13" in short_labels(names)[16]
    assert colours(names[1:5]).items() <= colours(names).items()


def test_bad_arguments_are_refused(findings, tmp_path):
    with pytest.raises(InputError, match="give metric to analyze"):
        write_report(findings, tmp_path, metric="ap")
    with pytest.raises(InputError, match="as-is design has none"):
        analyze(DEGENERATE["as-is only"](), clustered=True)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is a file"):
        write_report(findings, tmp_path / "file")


def test_a_narrow_logarithmic_axis_has_several_ticks():
    with house_style():
        figure = charts.spreads({"2%": np.array([0.02]), "10%": np.array([0.1])}, {}, "frequency", log=True)
    (axes,) = figure.axes
    low, high = axes.get_ylim()
    assert [tick for tick in axes.get_yticks() if low <= tick <= high] == pytest.approx([0.02, 0.05, 0.1])
