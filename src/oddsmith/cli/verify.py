"""`oddsmith verify`"""

from pathlib import Path
from typing import Annotated

lazy import pandas as pd

import oddsmith
from oddsmith.cli.options import PLAIN
from oddsmith.cli.terminal import say, show_table
from oddsmith.errors import InputError
from oddsmith.wording import counted, listed
lazy from oddsmith.study.verify import DIFFERENT, NOT_CHECKED

DIFFERENCES_FOUND = 3
MOST_DIFFERENCES_LISTED = 10


def verify(
    folder: Path,
    /,
    *,
    all: Annotated[bool, PLAIN] = False,
    detector: Annotated[list[str] | None, PLAIN] = None,
    jobs: Annotated[int | None, PLAIN] = None,
    timeout: Annotated[float | None, PLAIN] = None,
) -> int:
    """Compute a sample of a study's results again, and report the differences.

    Parameters
    ----------
    folder
        The study's folder. Nothing in it is changed, and no code in it is run.
    all
        Check every result, instead of a seeded ten for each detector.
    detector
        One of the study's detectors that is neither a built-in nor a PyOD short name, given as to `run`.
        Repeat for several.
    jobs
        Worker processes (default: one a core).
    timeout
        Seconds that a detector gets for one benchmark (default: 600); 0 for no limit.
    """
    table = oddsmith.verify(folder, all=all, detectors=detector, jobs=jobs, timeout=timeout)
    checked, different = table[table["verdict"] != NOT_CHECKED], table[table["verdict"] == DIFFERENT]
    if len(checked):
        _show_detectors(checked.assign(different=checked["verdict"] == DIFFERENT))
    for row in different.head(MOST_DIFFERENCES_LISTED).itertuples():
        stored = _outcome(row.status, row.auc, row.ap)
        recomputed = _outcome(row.recomputed_status, row.recomputed_auc, row.recomputed_ap)
        say(f"{row.detector} on {row.benchmark}: stored {stored}, recomputed {recomputed}", "red")
    for (verdict, note), rows in table[table["note"] != ""].groupby(["verdict", "note"]):
        say(f"{listed(rows['detector'].unique())} ({verdict}): {note}", "yellow")
    if checked.empty:
        raise InputError("No result could be checked.")
    outcome = f"{len(different):,} differ" if len(different) else "all agree"
    shipped = f", {checked['shipped'].sum():,} of them shipped" if checked["shipped"].any() else ""
    say(f"Recomputed {counted(len(checked), 'result')}{shipped}: {outcome}.", "bold")
    return DIFFERENCES_FOUND if len(different) else 0


def _show_detectors(checked: pd.DataFrame) -> None:
    rows = []
    for name, results in checked.groupby("detector", sort=False):
        gaps = [(results[metric] - results[f"recomputed_{metric}"]).abs().max() for metric in ("auc", "ap")]
        rows.append([name, len(results), results["different"].sum(), *(f"{gap:.2g}" for gap in gaps)])
    show_table(["detector", "recomputed", "different", "largest gap in AUC", "in AP"], rows)


def _outcome(status: object, auc: object, ap: object) -> str:
    return f"AUC {auc:.4f} and AP {ap:.4f}" if status == "ok" else f"a failure ({status})"
