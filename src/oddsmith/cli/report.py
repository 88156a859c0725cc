"""`oddsmith report`, and the leaderboard that ends a run."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from oddsmith.analysis.options import AnalysisOptions, Metric
from oddsmith.cli.terminal import say, show_table, stderr
from oddsmith.keywords import field_docs

if TYPE_CHECKING:
    from oddsmith.analysis.comparison.leaderboard import Leaderboard
    from oddsmith.analysis.findings import Findings

_HELP = field_docs(AnalysisOptions)
_SEVERAL = Parameter(consume_multiple=True, negative=())


def report(
    folder: Path,
    /,
    *,
    out: Path | None = None,
    focus: Annotated[list[str] | None, _SEVERAL, Parameter(help=_HELP["focus"])] = None,
    parentset: Annotated[list[str] | None, _SEVERAL, Parameter(help=_HELP["parentsets"])] = None,
    metric: Annotated[Metric, Parameter(help=_HELP["metric"])] = "auc",
    accepted_only: Annotated[
        bool, Parameter(negative="--all-benchmarks", help=_HELP["accepted_only"])
    ] = True,
    bonferroni: Annotated[bool, Parameter(negative=(), help=_HELP["bonferroni"])] = False,
    clustered: Annotated[bool, Parameter(negative=(), help=_HELP["clustered"])] = False,
    paper: bool = True,
) -> None:
    """Write a study's report: report.html, tables as CSV and LaTeX, and figures as PDF.

    Parameters
    ----------
    folder
        The study's folder. The study need not be finished.
    out
        Where to write, if not in the study's folder.
    paper
        Write the LaTeX and PDF files.
    """
    from oddsmith.analysis.findings import analyze
    from oddsmith.report.write import write_report
    from oddsmith.store.study import open_study

    with stderr.status("Comparing the detectors") as status:
        findings = analyze(
            open_study(folder),
            focus=focus,
            parentsets=parentset,
            metric=metric,
            accepted_only=accepted_only,
            bonferroni=bonferroni,
            clustered=clustered,
        )
        status.update("Writing the report")
        page = write_report(findings, out, paper=paper)
    show_leaderboard(findings)
    say(f"Report: {page}")


def show_leaderboard(findings: Findings) -> None:
    from oddsmith.analysis.protocol import setting

    if findings.leaderboard:
        _show_standings(findings.leaderboard)
    say(findings.headline[0], "bold")
    for sentence in findings.headline[1:]:
        say(sentence)
    for sentence in findings.caveats:
        say(sentence, "yellow")
    if findings.leaderboard:
        say(setting(findings.selection), "dim")


def _show_standings(board: Leaderboard) -> None:
    from oddsmith.analysis.comparison.caveats import BATCH_MARK
    from oddsmith.report.cells import MISSING, duration

    verdicts = {}
    if board.focus and board.scores.tested:
        rivals = board.rivals(board.focus[0])
        words = {"ahead": "worse", "behind": "better"}
        verdicts = dict(zip(rivals["other"], rivals["verdict"].map(words).fillna("unclear"), strict=True))
    rows = []
    for row in board.table.to_dict("records"):
        name, timed = row["detector"], not math.isnan(row["median_seconds"])
        cells = {
            "": f"> {row['place']}" if name in board.focus else row["place"],
            "detector": f"{name} {BATCH_MARK}" if row["batch_dependent"] else name,
            "rank": f"{row['mean_rank']:.1f}",
            "95% interval": f"{row['rank_low']:.1f}–{row['rank_high']:.1f}"
            if row["rank_low"] > 0
            else MISSING,
            "AUC": f"{row['mean_auc']:.3f}",
            "AP": f"{row['mean_ap']:.3f}",
            "time": "shipped" if row["shipped"] and not timed else duration(row["median_seconds"]),
        }
        if not board.scores.tested:
            del cells["95% interval"]
        if verdicts:
            cells[f"vs {board.focus[0][:10]}"] = verdicts.get(name, "")
        rows.append(cells)
    show_table(list(rows[0]), [list(cells.values()) for cells in rows], left=(1,))
