"""`oddsmith recommend`"""

from pathlib import Path
from typing import Annotated

import oddsmith
from oddsmith.advice.options import RecommendChoices
from oddsmith.cli.alerts import say_next_steps
from oddsmith.cli.options import PLAIN, SPREAD, Reading, given
from oddsmith.cli.terminal import say, show_table

SHOWN = 6  # finalists


def recommend(
    file: str,
    /,
    *,
    target: Annotated[str | None, PLAIN] = None,
    out: Path = Path("model"),
    anomaly: Annotated[tuple[str, ...], PLAIN] = (),
    detector: Annotated[tuple[str, ...], PLAIN] = (),
    choices: Annotated[RecommendChoices | None, SPREAD] = None,
    reading: Reading = None,
) -> None:
    """Find the detector that suits your labelled table, and save it for `score`.

    Parameters
    ----------
    file
        The table.
    target
        The column that holds the labels.
    out
        The folder for the model and its report.html.
    anomaly
        A class to count as anomalous; repeat for several (default: all but the normal class).
    detector
        A detector of your own to compare: package.module:Object or file.py:Object; repeat for several.
    """
    options = given(choices, reading)
    found = oddsmith.recommend(
        file, target, out=out, anomaly=anomaly, detectors=detector, progress=True, **options
    )
    say(found.headline[0], "bold")
    for sentence in found.headline[1:]:
        say(sentence)
    finalists = found.candidates.dropna(subset="auc").head(SHOWN)
    show_table(
        ["Finalists, in the order chosen", "AUC", "AP", "Standing"],
        [(row.candidate, f"{row.auc:.3f}", f"{row.ap:.3f}", row.standing) for row in finalists.itertuples()],
        left=(0, 3),
    )
    for note in (found.labels, *found.notes):
        say(note)
    say_next_steps(out, found.model, detector)
