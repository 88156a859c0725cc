"""New rows, streamed through a model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from oddsmith.advice.budget import percent
from oddsmith.advice.calibration import Encoded
from oddsmith.advice.drift import Drift
from oddsmith.advice.model import Model, expected_share, history_ranking, scores_of
from oddsmith.advice.output import with_scores
from oddsmith.advice.review import Review
from oddsmith.advice.summary import Tracker
from oddsmith.datasets.sources import naming, stream_frames
from oddsmith.errors import InputError
from oddsmith.study.progress import Announce
from oddsmith.tables.columns import find_column, name_key
from oddsmith.tables.options import ReadOptions

CELLS_AT_ONCE = 1_000_000
FAR_MORE = 2  # times the budget


def score_new_rows(
    source: Any, model: Model, options: ReadOptions, tracker: Tracker, announce: Announce
) -> Iterator[pd.DataFrame]:
    _check_options(model, options)
    encoder, drift = model.encoder, Drift(model.encoder.profile)
    review = Review(encoder, model.members, lambda rows: model.normal.X[rows], *history_ranking(model))
    rows_at_once = min(max(CELLS_AT_ONCE // model.normal.X.shape[1], 200), 50_000)
    for cells in stream_frames(source, options, rows_at_once):
        announce(f"Scoring: {tracker.rows:,} rows so far")
        with naming(source):
            for name in options.drop:
                find_column(name, list(cells.columns))
            table = encoder.read(cells, options)
        scores = scores_of(model, Encoded.of(table, encoder))
        reasons = review.explain(table.take(scores > model.threshold), fitted=False)
        drift.add(table)
        tracker.notes += [note for note in table.notes if note not in tracker.notes]
        yield tracker.add(with_scores(cells, table, scores, reasons), encoder)
    if not tracker.rows:
        raise InputError(f"{source if isinstance(source, str) else 'The table'} has no rows to score.")
    tracker.conclude(review.standing, _drift_note(model, drift, tracker))


def _check_options(model: Model, options: ReadOptions) -> None:
    """The options that made the model may be given again, but none can change which columns it uses."""
    used = set(map(name_key, model.columns))
    conflicts = [f"--drop {name}" for name in options.drop if name_key(name) in used]
    conflicts += [f"--keep {name}" for name in options.keep if name_key(name) not in used]
    if options.one_hot is False and model.encoder.profile.categories:
        conflicts.append("--no-one-hot")
    if options.difficulty_column is not None:
        conflicts.append("--difficulty-column")
    if conflicts:
        raise InputError(
            f"{conflicts[0]} cannot change the columns that a model uses. Leave it out, or make the model "
            "again with it."
        )


def _drift_note(model: Model, drift: Drift, tracker: Tracker) -> str:
    """A warning if there are more alerts than chance and a rough threshold can account for."""
    alerts, rows = tracker.alerts, tracker.rows - tracker.unscored
    promised = max(model.alerts, expected_share(model))
    expected = (FAR_MORE * promised + 2 / len(model.calibration.scores)) * rows
    if alerts <= min(expected, (1 + promised) / 2 * rows) + 3 * np.sqrt(expected) + 1:
        return ""
    moved = drift.moved(least=(alerts / rows - promised) / 10)
    cause = (
        f"These columns moved: {moved}." if moved else "No column moved by itself; see the alerts' reasons."
    )
    return (
        f"{percent(alerts / rows)} of the rows alert, far more than the budget of {percent(model.alerts)}: "
        f"they have drifted from the model's history, or something is wrong. {cause} If this is the new "
        "normal, make the model again from recent rows."
    )
