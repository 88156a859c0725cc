"""What the page's template needs, other than pictures."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from oddsmith.analysis import sentences
from oddsmith.analysis.exhibit import Exhibit
from oddsmith.analysis.findings import Findings
from oddsmith.analysis.leaderboard import Leaderboard
from oddsmith.analysis.model import METRICS
from oddsmith.report.figures import NAMED_LINES, featured, palette

MAX_ROWS = 400  # a longer table is left to its CSV file


class Profile(NamedTuple):
    """Where one detector wins."""

    detector: str
    featured: bool
    sentences: list[str]
    opponents: list[str]
    levels: dict[tuple[str, str], list[dict[Any, Any]]]  # (dimension, level) -> a row for each opponent


def own_names(findings: Findings) -> frozenset[str]:
    """Names that the user chose, to be shown exactly as they are."""
    return frozenset([*findings.study.detectors["detector"], *findings.study.parentsets["parentset"]])


def contents(findings: Findings) -> dict[str, Any]:
    study, board = findings.study, findings.leaderboard
    chosen = study.parentsets[study.parentsets["parentset"].isin(findings.benchmarks["parentset"])]
    advantage = findings.tables.get("advantage")
    return {
        "findings": findings,
        "study": study,
        "title": study.folder.resolve().name,
        "board": board,
        "exhibits": findings.exhibits,
        "chapters": _chapters(findings.models),
        "names": own_names(findings),
        "max_rows": MAX_ROWS,
        "named_lines": NAMED_LINES,
        "thin": sentences.THIN,
        "colour": palette(findings),
        "setting": sentences.SETTINGS[study.config["setting"]],
        "profiles": _profiles(findings, board, advantage) if board and advantage is not None else [],
        "reach": 1.0 if advantage is None else _reach(advantage),
        "parentsets": chosen.fillna({"notes": "", "labels": ""}).to_dict("records"),
        "parentset_table": chosen[["parentset", "source", "rows", "anomalies", "features"]].assign(
            digest=chosen["digest"].str[:12]
        ),
        "detector_table": study.detectors[["detector", "built_in", "reference", "parameters"]].astype(
            {"built_in": bool}
        ),
        "failures": _failures(findings),
    }


def _chapters(exhibits: list[Exhibit]) -> dict[str, list[Exhibit]]:
    headings = {metric.name: f"Models of {metric.label}" for metric in METRICS}
    chapters: dict[str, list[Exhibit]] = {}
    for exhibit in exhibits:
        heading = headings.get(exhibit.name.rpartition("-")[2], "Benchmarks and their acceptance")
        chapters.setdefault(heading, []).append(exhibit)
    return chapters


def _profiles(findings: Findings, board: Leaderboard, advantage: pd.DataFrame) -> list[Profile]:
    first, profiles = featured(findings), []
    for detector in dict.fromkeys([*first, *board.order]):
        rows = advantage[advantage["detector"] == detector]
        levels: dict[tuple[str, str], list[dict[Any, Any]]] = {}
        for row in rows.to_dict("records"):
            levels.setdefault((row["dimension"], row["level"]), []).append(row)
        said = [sentences.standing(board, detector), *sentences.strengths(rows, board.scores.metric)]
        profiles.append(Profile(detector, detector == first[0], said, list(rows["against"].unique()), levels))
    return profiles


def _reach(advantage: pd.DataFrame) -> float:
    """One scale for every advantage, wide enough for nearly all of the intervals."""
    ends = advantage[["advantage", "low", "high"]].abs().max(axis=1)
    return max(0.05, round(float(np.quantile(ends, 0.9)) * 20 + 0.49) / 20)


def _failures(findings: Findings) -> pd.DataFrame:
    results = findings.study.results
    failed = results[
        (results["status"] != "ok") & results["benchmark"].isin(findings.benchmarks["benchmark"])
    ]
    summary = failed.groupby(["detector", "status"])["message"].agg(benchmarks="size", example="first")
    return summary.assign(example=summary["example"].astype("str").str[:300]).reset_index()
