"""What the page's template needs, other than pictures."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from oddsmith.analysis import protocol
from oddsmith.analysis.comparison import sentences
from oddsmith.analysis.comparison.caveats import BATCH_MARK, related
from oddsmith.analysis.comparison.leaderboard import Leaderboard
from oddsmith.analysis.comparison.rankings import win_rates
from oddsmith.analysis.findings import Findings
from oddsmith.report import shading
from oddsmith.report.figures import emphasis, file_name, palette

_MOST_CELLS = 700  # a larger table is left to its CSV file
_MOST_DESCRIBED = 100  # data sets


class DetectorProfile(NamedTuple):
    """Where one detector wins."""

    detector: str
    file_name: str
    colour: str
    standing: str
    opponents: list[str]
    levels: dict[tuple[str, str], list[dict[Any, Any]]]  # (dimension, level) -> a row for each opponent
    reach: float  # one scale for every advantage, wide enough for nearly all of the intervals


def own_names(findings: Findings) -> frozenset[str]:
    """Names that the user chose, to be shown exactly as they are."""
    detectors, parentsets = findings.study.detectors, findings.study.parentsets
    return frozenset([*detectors["detector"], *detectors["group"], *parentsets["parentset"]])


def contents(findings: Findings) -> dict[str, Any]:
    study, selection, board = findings.study, findings.selection, findings.leaderboard
    parentsets = selection.parentsets
    described = parentsets[:_MOST_DESCRIBED].fillna({"notes": "", "labels": ""})
    return {
        "findings": findings,
        "study": study,
        "title": study.folder.resolve().name,
        "board": board,
        "tables": findings.described,
        "names": own_names(findings),
        "most_cells": _MOST_CELLS,
        "setting": protocol.setting(selection),
        "protocol": protocol.protocol(selection),
        "parentsets": described.to_dict("records"),
        "undescribed": len(parentsets) - len(described),
        "detector_table": study.detectors[["detector", "package", "reference", "parameters"]],
        "failures": _failures(findings),
        "profiles": [],
    } | (_comparison(findings, board) if board else {})


def _comparison(findings: Findings, board: Leaderboard) -> dict[str, Any]:
    several = len(board.order) > 1
    against = board.rivals(board.focus[0]).set_index("other").to_dict("index") if board.focus else {}
    return {
        "colour": emphasis(board),
        "batch_mark": BATCH_MARK,
        "against_focus": against if several else {},
        "profiles": [_profile(findings, board, name) for name in board.featured if several],
        "families": related(board),
        "dataset_table": shading.dataset_table(board),
        "extremes": shading.EXTREMES if len(board.scores.parentsets) > shading.MOST_DATASETS else 0,
        "win_table": shading.win_table(win_rates(board.scores, board.order)),
        "thin": sentences.THIN,
    }


def _profile(findings: Findings, board: Leaderboard, detector: str) -> DetectorProfile:
    advantage = findings.tables["advantage"]
    rows = advantage[advantage["detector"] == detector]
    levels: dict[tuple[str, str], list[dict[Any, Any]]] = {}
    for row in rows.to_dict("records"):
        levels.setdefault((row["dimension"], row["level"]), []).append(row)
    ends = rows[["advantage", "low", "high"]].abs().max(axis=1)
    return DetectorProfile(
        detector,
        file_name(board, detector),
        palette(board)[detector],
        sentences.standing(board, detector),
        list(rows["against"].unique()),
        levels,
        reach=max(0.05, float(np.ceil(20 * np.quantile(ends, 0.9))) / 20),
    )


def _failures(findings: Findings) -> pd.DataFrame:
    results = findings.study.results
    chosen = results["benchmark"].isin(findings.selection.benchmarks["benchmark"])
    failed = results[chosen & (results["status"] != "ok")]
    summary = failed.groupby(["detector", "status"])["message"].agg(benchmarks="size", example="first")
    return summary.assign(example=summary["example"].astype("str").str[:300]).reset_index()
