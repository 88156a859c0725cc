"""`oddsmith report`, and the leaderboard that ends a run."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from oddsmith.cli.terminal import say, show_table

if TYPE_CHECKING:
    from oddsmith.analysis.findings import Findings


def report(
    folder: Path,
    /,
    *,
    out: Path | None = None,
    parentset: Annotated[list[str] | None, Parameter(consume_multiple=True, negative=())] = None,
    metric: Literal["auc", "ap"] = "auc",
    accepted_only: Annotated[bool, Parameter(negative="--all-benchmarks")] = True,
    bonferroni: Annotated[bool, Parameter(negative=())] = False,
    clustered: Annotated[bool, Parameter(negative=())] = False,
    paper: bool = True,
) -> None:
    """Write a study's report: report.html, tables as CSV and LaTeX, and figures as PDF.

    Parameters
    ----------
    folder
        The study's folder. The study need not be finished.
    out
        Where to write, if not in the study's folder.
    parentset
        Use only these parentsets.
    metric
        What the leaderboard ranks by.
    accepted_only
        Fit the thesis's models only to benchmarks on which some detector beats chance.
    bonferroni
        Correct that test for the number of detectors.
    clustered
        Cluster the errors of the thesis's models by benchmark.
    paper
        Write the LaTeX and PDF files.
    """
    from oddsmith.analysis.findings import analyze
    from oddsmith.report.write import write_report
    from oddsmith.store.study import open_study

    findings = analyze(
        open_study(folder),
        parentsets=parentset,
        metric=metric,
        accepted_only=accepted_only,
        bonferroni=bonferroni,
        clustered=clustered,
    )
    page = write_report(findings, out, paper=paper)
    show_leaderboard(findings)
    say(f"Report: {page}")


def show_leaderboard(findings: "Findings") -> None:
    from oddsmith.report.cells import MISSING, duration

    if board := findings.leaderboard:
        rows = [
            (
                row["place"],
                row["detector"],
                f"{row['mean_rank']:.1f}",
                f"{row['rank_low']:.1f}–{row['rank_high']:.1f}" if len(board.scores) > 1 else MISSING,
                f"{row['mean_auc']:.3f}",
                f"{row['mean_ap']:.3f}",
                duration(row["median_seconds"]),
            )
            for row in board.table.to_dict("records")
        ]
        show_table(["", "detector", "mean rank", "95% interval", "AUC", "AP", "time"], rows, left=(1,))
    say(findings.headline[0], "bold")
    for sentence in findings.headline[1:]:
        say(sentence)
    for sentence in findings.caveats:
        say(sentence, "yellow")
