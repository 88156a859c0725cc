"""What the commands `fit` and `recommend` share."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from oddsmith.cli.terminal import say
lazy from oddsmith.advice.model import Model


def say_next_steps(out: Path, model: Model, detectors: Sequence[str]) -> None:
    words = ["oddsmith", "score", "NEW.csv", "--model", str(out), "--out", "scores.csv"]
    if not all(member.algorithm.built_in for member in model.members):
        words += [word for detector in detectors for word in ("--detector", detector)]
    say(f"Report: {out / 'report.html'}")
    say(f"Next: {shlex.join(words)}")
