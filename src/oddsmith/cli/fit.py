"""`oddsmith fit`"""

from pathlib import Path
from typing import Annotated

import oddsmith
from oddsmith.advice.options import FitChoices
from oddsmith.cli.alerts import say_next_steps
from oddsmith.cli.options import PLAIN, SPREAD, Reading, given
from oddsmith.cli.terminal import say


def fit(
    file: str,
    /,
    *,
    out: Path = Path("model"),
    detector: Annotated[tuple[str, ...], PLAIN] = (),
    choices: Annotated[FitChoices | None, SPREAD] = None,
    reading: Reading = None,
) -> None:
    """Learn what is usual from a table without labels, and save a model for `score`.

    Parameters
    ----------
    file
        The history: rows like those that you will score. It may hold a few anomalies.
    out
        The folder for the model and its report.html.
    detector
        A built-in detector, or your own as file.py:Object (default: auto).
    """
    model = oddsmith.fit(file, out=out, detector=detector, progress=True, **given(choices, reading))
    first, *rest = str(model).splitlines()
    say(first, "bold")
    for sentence in rest:
        say(sentence)
    say_next_steps(out, model, detector)
