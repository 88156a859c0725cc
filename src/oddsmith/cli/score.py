"""`oddsmith score`"""

import warnings
from pathlib import Path
from typing import Annotated

lazy import pandas as pd

import oddsmith
from oddsmith.advice.options import ScoreChoices
from oddsmith.cli.options import PLAIN, SPREAD, Reading, given
from oddsmith.cli.terminal import say, show_table
from oddsmith.wording import counted
lazy from oddsmith.advice.summary import DriftWarning, ScoreSummary


def score(
    file: str,
    /,
    *,
    out: Path,
    model: Annotated[Path | None, PLAIN] = None,
    detector: Annotated[tuple[str, ...], PLAIN] = (),
    choices: Annotated[ScoreChoices | None, SPREAD] = None,
    reading: Reading = None,
) -> None:
    """Find the anomalies in a table: a score for each row, and alerts with their reasons.

    Parameters
    ----------
    file
        The table.
    out
        The CSV file to write: the table's rows, each with its score, alert and reasons. Only earlier scores
        are replaced.
    model
        A folder from `oddsmith fit` or `oddsmith recommend`. Without one, the rows are compared with each
        other.
    detector
        Without --model, the detector to use (default: auto). With it, your own detector if the model
        uses one.
    """
    with warnings.catch_warnings(action="ignore", category=DriftWarning):  # it is among the notes
        summary = oddsmith.score(
            file, model, out=out, detector=detector, progress=True, **given(choices, reading)
        )
    assert isinstance(summary, ScoreSummary)
    share = summary.alerts / max(summary.rows - summary.unscored, 1)
    alerted = f"{counted(summary.alerts, 'alert')} ({share:.2%})"
    say(f"Wrote {counted(summary.rows, 'row')} to {out}, with {alerted}.", "bold")
    if summary.alerts:
        _show_top(summary.top)
    for note in summary.notes:
        say(note, "yellow" if note == summary.drift else None)


def _show_top(top: pd.DataFrame) -> None:
    shown = top.assign(score=top["score"].map("{:.5f}".format)).fillna("")
    header = ["row", *top.columns[:-1], "reasons for the top alerts"]
    show_table(header, shown.itertuples(), left=range(1, len(header)))
