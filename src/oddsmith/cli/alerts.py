"""What the commands `score`, `fit` and `recommend` share."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cyclopts import Parameter

from oddsmith.cli.terminal import say
lazy from oddsmith.advice.model import Model

PLAIN = Parameter(negative=(), show_default=False)
SPREAD = Parameter(name="*", negative=(), show_default=False)


def given(*groups: object) -> dict[str, Any]:
    """The fields of the groups of options that the user touched, as keywords."""
    return {name: value for group in groups if group for name, value in vars(group).items()}


def say_next_steps(out: Path, model: Model, detectors: Sequence[str]) -> None:
    words = ["oddsmith", "score", "NEW.csv", "--model", str(out), "--out", "scores.csv"]
    if not all(member.algorithm.built_in for member in model.members):
        words += [word for detector in detectors for word in ("--detector", detector)]
    say(f"Report: {out / 'report.html'}")
    say(f"Next: {shlex.join(words)}")
