"""`oddsmith detectors`"""

from itertools import groupby

from cyclopts import App

import oddsmith
from oddsmith.cli.terminal import say, show_table
from oddsmith.wording import joined
lazy from oddsmith.detectors.registry import BUILT_IN
lazy from oddsmith.plugins.pyod_models import PYOD_MODELS

detectors = App(name="detectors", help="List the detectors that have a short name, or check your own.")

_OUTCOMES = {True: ("pass", None), False: ("FAIL", "red"), None: ("skip", "dim")}


@detectors.default
def _list() -> None:
    rows = []
    for name, record in BUILT_IN.items():
        params = ", ".join(f"{key}={value}" for key, value in oddsmith.detector(name).get_params().items())
        rows.append((name, record.summary, params))
    show_table(["built in", "what it is", "parameters"], rows, left=(0, 1, 2))

    rows = []
    for name, model in PYOD_MODELS.items():
        missing = model.missing()
        rows.append((name, model.summary, f"needs {joined(missing)}" if missing else "ready"))
    show_table(["from PyOD", "what it is", "here"], rows, left=(0, 1, 2))
    say("Use one as --detector NAME or --detector 'NAME(k=20)', and your own as --detector file.py:Object.")


@detectors.command
def check(detector: str, /, *more: str) -> int:
    """Try a detector for the faults that spoil a study.

    Parameters
    ----------
    detector
        NAME, package.module:Object or file.py:Object, with any parameters in brackets.
    more
        Further detectors.
    """
    status = 0
    for wanted in (detector, *more):
        for name, checks in groupby(oddsmith.check_detector(wanted), key=lambda one: one.detector):
            say(name, "bold")
            for one in checks:
                word, style = _OUTCOMES[one.passed]
                finding = f"{one.check}: {one.message}" if one.message else one.check
                say(f"  {word}  {finding}", style)
                if one.passed is False:
                    status = 1
    return status
