"""The report folder: one page, every table as CSV and LaTeX, and every figure as PDF."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from oddsmith.analysis.findings import Findings, findings_of
from oddsmith.analysis.options import METRICS, AnalysisOptions
from oddsmith.errors import InputError
from oddsmith.keywords import keywords_of
from oddsmith.report import latex
from oddsmith.report.cells import cells
from oddsmith.report.contents import contents, own_names
from oddsmith.report.dataset_latex import dataset_latex
from oddsmith.report.design_figures import design_pictures
from oddsmith.report.figures import comparison_pictures, paper_pictures
from oddsmith.report.folder import replace_report
from oddsmith.report.page import render
from oddsmith.report.style import house_style, pdf
from oddsmith.store.spreadsheet import as_text
from oddsmith.store.study import Study

_FITS_A_PAGE = ["detector", "mean_rank", "rank_low", "rank_high", "mean_auc", "mean_ap", "failures"]


@dataclass(frozen=True)
class _ReportArguments(AnalysisOptions):
    study: Study | Findings
    """A study, or the findings that `analyze` made of one. Findings take no further options of `analyze`."""
    out: str | Path | None = None
    """The folder to write in, if not the study's own."""
    _: KW_ONLY
    paper: bool | None = True
    """Write the LaTeX and PDF files. None writes them only if the folder has them already."""


@keywords_of(_ReportArguments)
def write_report(arguments: _ReportArguments) -> Path:
    """Write report.html, the tables as CSV and LaTeX, and the figures as PDF. Return the page's path.

    Examples
    --------
    >>> study = oddsmith.run("concrete", as_is=True, detectors="knn", baselines=False, progress=False,
    ...                      report=False)
    >>> oddsmith.write_report(study, "paper").as_posix()
    'paper/report.html'
    """
    findings, out, paper = _as_findings(arguments), arguments.out, arguments.paper
    folder = Path(findings.study.folder if out is None else out)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder for the report.")
    if paper is None:
        paper = any(folder.glob("tables/*.tex"))

    texts = {
        f"tables/{name}.csv": as_text(frame).to_csv(index=False, lineterminator="\n")
        for name, frame in findings.tables.items()
    }
    if paper:
        texts |= _latex_files(findings)
    files = {name: text.encode() for name, text in texts.items()}
    replace_report(folder, files | _page_and_figures(findings, paper))
    return folder / "report.html"


def _as_findings(arguments: _ReportArguments) -> Findings:
    study = arguments.study
    if not isinstance(study, Findings):
        return findings_of(study, arguments)
    defaults = vars(AnalysisOptions())
    given = [name for name, default in defaults.items() if repr(getattr(arguments, name)) != repr(default)]
    if given:
        raise InputError(f"These findings are already computed: give {', '.join(given)} to analyze instead.")
    return study


def _latex_files(findings: Findings) -> dict[str, str]:
    names, board, files = own_names(findings), findings.leaderboard, {}
    if board:
        files = {f"tables/by-dataset-{m}.tex": dataset_latex(findings.selection, board, m) for m in METRICS}
    for name, table in findings.described.items():
        shown = table.frame.filter(_FITS_A_PAGE) if name == "leaderboard" else table.frame
        if f"tables/{name}.tex" not in files and latex.can_hold(shown):
            files[f"tables/{name}.tex"] = latex.tabular(table, cells(shown, names))
    return files


def _page_and_figures(findings: Findings, paper: bool) -> dict[str, bytes]:
    board, files = findings.leaderboard, {}
    with house_style():
        pictures = [*(comparison_pictures(findings, board) if board else ()), *design_pictures(findings)]
        by_name = {picture.name: picture for picture in pictures}
        page = render("oddsmith.report", "report.html", pictures=by_name, **contents(findings))
        if paper:
            pictures += paper_pictures(findings, board) if board else ()
            files = {f"figures/{picture.name}.pdf": pdf(picture) for picture in pictures}
    return files | {"report.html": page.encode()}
