"""`oddsmith report`, and the leaderboard that ends a run."""

import math
from pathlib import Path

import oddsmith
from oddsmith.cli.options import Analysing, given
from oddsmith.cli.terminal import say, show_table
from oddsmith.study.progress import Display
lazy from oddsmith.analysis.comparison.caveats import BATCH_MARK
lazy from oddsmith.analysis.comparison.leaderboard import Leaderboard
lazy from oddsmith.analysis.findings import Findings
lazy from oddsmith.analysis.protocol import setting
lazy from oddsmith.report.cells import MISSING, duration


def report(
    folder: Path, /, *, out: Path | None = None, paper: bool = True, analysing: Analysing = None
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
    with Display().step("Comparing the detectors"):
        findings = oddsmith.analyze(oddsmith.open_study(folder), **given(analysing))
    with Display().step("Writing the report"):
        page = oddsmith.write_report(findings, out, paper=paper)
    show_leaderboard(findings)
    if paper and findings.leaderboard:
        table = page.parent / "tables" / f"by-dataset-{findings.leaderboard.scores.metric}.tex"
        say(f"For a paper: {table}, the other tables beside it, and the figures in {page.parent / 'figures'}")
    say(f"Report: {page}")


def show_leaderboard(findings: Findings) -> None:
    if findings.leaderboard:
        _show_standings(findings.leaderboard)
    say(findings.headline[0], "bold")
    for sentence in findings.headline[1:]:
        say(sentence)
    for sentence in findings.caveats:
        say(sentence, "yellow")
    if findings.leaderboard:
        say(setting(findings.selection), "dim")


def _shortened(name: str) -> str:
    return name if len(name) <= 12 else f"{name[:11]}…"


def _show_standings(board: Leaderboard) -> None:
    verdicts = {}
    if board.focus and board.scores.tested:
        rivals = board.rivals(board.focus[0])
        words = {"ahead": "worse", "behind": "better"}
        verdicts = dict(zip(rivals["other"], rivals["verdict"].map(words).fillna("unclear"), strict=True))
    rows = []
    for row in board.table.to_dict("records"):
        name, timed = row["detector"], not math.isnan(row["median_seconds"])
        low, high = row["rank_low"], row["rank_high"]
        cells = {
            "": f"> {row['place']}" if name in board.focus else row["place"],
            "detector": f"{name} {BATCH_MARK}" if row["batch_dependent"] else name,
            "rank": f"{row['mean_rank']:.1f}",
            "95% interval": MISSING if math.isnan(low) else f"{low:.1f}–{high:.1f}",
            "AUC": f"{row['mean_auc']:.3f}",
            "AP": f"{row['mean_ap']:.3f}",
            "time": "shipped" if row["shipped"] and not timed else duration(row["median_seconds"]),
        }
        if not board.scores.tested:
            del cells["95% interval"]
        if verdicts:
            cells[f"vs {_shortened(board.focus[0])}"] = verdicts.get(name, "")
        rows.append(cells)
    show_table(list(rows[0]), [list(cells.values()) for cells in rows], left=(1,))
