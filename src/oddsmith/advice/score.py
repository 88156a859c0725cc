"""Scoring rows: with a model, or against each other."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from oddsmith.advice.budget import share
from oddsmith.advice.candidates import named_algorithms
from oddsmith.advice.model import Model, threshold_cautions, with_budget
from oddsmith.advice.new_rows import score_new_rows
from oddsmith.advice.options import ALERTS, ScoreRequest
from oddsmith.advice.output import claim_file, with_numbers, write_csv
from oddsmith.advice.own_rows import score_own_rows
from oddsmith.advice.storage import load_model
from oddsmith.advice.summary import DriftWarning, ScoreSummary, Tracker
from oddsmith.errors import InputError
from oddsmith.keywords import keywords_of
from oddsmith.study.progress import Display


@keywords_of(ScoreRequest)
def score(request: ScoreRequest) -> pd.DataFrame | ScoreSummary:
    """Give each row a score from 0 to 1, mark the highest as alerts, and say why.

    Returns
    -------
    DataFrame or ScoreSummary
        The source's rows and columns, and then `row`, `score`, `alert`, `reasons` and `problem`.
        `attrs["notes"]` holds all that the command says. With `out`, only the counts and those notes.

    Warns
    -----
    UserWarning
        If a model raises far more alerts than its budget.

    Examples
    --------
    >>> rows = pd.DataFrame({"amount": np.linspace(10, 50, 100).round(), "items": [1, 2, 3, 4] * 25})
    >>> rows.loc[41, "amount"] = 9999
    >>> scored = oddsmith.score(rows)
    >>> scored.loc[scored["alert"] == 1, "reasons"].tolist()  # doctest: +ELLIPSIS
    ['amount 9,999 (usually ...)']
    """
    source, model = request.source, request.model
    path = None if request.out is None else claim_file(request.out, source)
    budget = None if request.alerts is None else share(request.alerts, "--alerts")
    if model is not None and request.seed:
        raise InputError("A model keeps the seed that it was made with. Leave --seed out.")
    tracker = Tracker()
    first_step = "Reading the rows" if model is None else "Loading the model"
    with Display(request.progress).step(first_step) as announce:
        if model is None:
            parts = score_own_rows(request, budget or share(ALERTS, "--alerts"), tracker, announce)
        else:
            ready = _ready(model, request.detector, budget, tracker.notes)
            parts = score_new_rows(source, ready, request, tracker, announce)
        if path:
            write_csv(parts, path)
        else:
            scored = pd.concat(parts, ignore_index=True)
    summary = tracker.summary()
    if summary.drift:
        warnings.warn(summary.drift, DriftWarning, stacklevel=3)
    if path:
        return summary
    if isinstance(source, str | PathLike):
        scored = with_numbers(scored, tracker.numbers, request)
    scored.attrs = {"notes": summary.notes}
    return scored.set_axis(source.index) if isinstance(source, pd.DataFrame) else scored


def _ready(given: Any, detector: Any, budget: float | None, notes: list[str]) -> Model:
    """The model that the user means, under their budget."""
    algorithms = named_algorithms(detector)
    if isinstance(given, str | PathLike):
        model = load_model(Path(given), algorithms)
        notes += model.notes
    else:
        model = getattr(given, "model", given)
    if not isinstance(model, Model):
        raise InputError(
            f"The model is a folder or what `fit` or `recommend` returned, not a {type(given).__name__}."
        )
    used = {member.algorithm.name for member in model.members}
    used |= {member.algorithm.reference for member in model.members if member.algorithm.reference}
    for algorithm in algorithms:
        if not used & {algorithm.name, algorithm.reference}:
            notes.append(f"The detector {algorithm.name} is not used, because the model is {model.name}.")
    if budget is not None:
        model = with_budget(model, budget)
        notes += threshold_cautions(model)
    return model
