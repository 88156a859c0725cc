"""From normal rows to a model whose threshold holds on new ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from oddsmith.advice.calibration import (
    MOST_FITTED,
    MOST_HELD_OUT,
    Encoded,
    calibrate,
    folds,
    held_out_scores,
    sample,
)
from oddsmith.advice.candidates import Candidate, is_auto
from oddsmith.advice.drift import drift_within
from oddsmith.advice.members import Fit, Member
from oddsmith.advice.model import Model, threshold_cautions
from oddsmith.advice.options import SplitName
from oddsmith.errors import InputError, suggest
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.study.progress import Announce
from oddsmith.tables.encoder import Encoder
from oddsmith.tables.table import Table

MOST_ANOMALIES = 2_000
FEWEST_TIMES = 10  # distinct ones, for a column to order the rows by default
HAS_TIMES = "The rows carry times, so the model is judged on later rows (--split random ignores them)."
NO_TIMES = "No column holds times, so the table's own order is taken for the order in time."


def time_order(table: Table, split: SplitName | None, seed: int) -> Ints | None:
    """The rows from the earliest to the latest, or None for a random split."""
    if split not in (None, *get_args(SplitName)):
        raise InputError(f"There is no split {split!r}. {suggest(str(split), get_args(SplitName))}")
    time = table.time
    if split == "random" or (split is None and (time is None or len(np.unique(time)) < FEWEST_TIMES)):
        return None
    if time is None:
        return np.arange(len(table))
    # Rows of one day may be sorted by something else, such as their class.
    return np.lexsort([np.random.default_rng(seed).random(len(table)), time])


def train(
    name: str,
    candidates: Sequence[Candidate],
    table: Table,
    y: Ints,
    order: Ints | None,
    *,
    frequency: float,
    budget: float,
    seed: int,
    fit: Fit,
    announce: Announce,
) -> Model:
    """Fit the candidates on the normal rows, and set the threshold for such rows mixed with anomalies."""
    announce("Fitting the model")
    in_time_order = order is not None
    history = table.take(y == 0 if order is None else order[y[order] == 0])
    rng, encoder = np.random.default_rng(seed), Encoder.fit(history)
    fitted_rows = sample(np.arange(len(history)), MOST_FITTED, rng)
    normal = Encoded.of(history.take(fitted_rows), encoder, fitted=True)
    members = tuple(Member.of(*candidate, normal.X, seed, fit) for candidate in candidates)
    is_auto_alone = len(members) == 1 and is_auto(members[0].algorithm)
    # What an encoder learns of categories from a short history suits those rows better than new ones.
    if is_auto_alone and not in_time_order and (len(history) > MOST_FITTED or not history.categories):
        held_out, novelty = _left_out_in_turn(members[0], history, encoder, fitted_rows, rng)
    else:
        held_out, novelty = held_out_scores(members, _encoded_folds(history, in_time_order, rng, announce))
    anomalies = Encoded.of(table.take(sample(np.flatnonzero(y), MOST_ANOMALIES, rng)), encoder)
    calibration = calibrate(members, held_out, novelty, anomalies, frequency)
    model = Model(
        name=name,
        threshold=calibration.threshold(budget),
        alerts=budget,
        notes=(),
        members=members,
        encoder=encoder,
        calibration=calibration,
        normal=normal,
        in_time_order=in_time_order,
        anomalies=anomalies,
    )
    notes = threshold_cautions(model)
    if in_time_order:
        notes = [*drift_within(history), *notes, NO_TIMES if table.time is None else HAS_TIMES]
    return replace(model, notes=(*notes, *table.notes))


def _left_out_in_turn(
    member: Member, history: Table, encoder: Encoder, fitted_rows: Ints, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """As `held_out_scores`. `auto` scores a fitted row as a new one, and needs no folds."""
    others = sample(np.delete(np.arange(len(history)), fitted_rows), MOST_HELD_OUT - len(fitted_rows), rng)
    raw = np.append(
        member.raw_of_training(), member.raw(encoder.transform(history.take(others), fitted=True))
    )
    return raw[None], encoder.novelty(history.take(np.append(fitted_rows, others)), fitted=True)


def _encoded_folds(
    history: Table, in_time_order: bool, rng: np.random.Generator, announce: Announce
) -> Iterator[tuple[Floats, Encoded]]:
    """Each fold has an encoder of its own, so that its held-out rows are as new as tomorrow's."""
    pairs = folds(len(history), in_time_order, rng)
    for number, (available, held_out) in enumerate(pairs, 1):
        announce(f"Setting the threshold: fold {number} of {len(pairs)}")
        encoder = Encoder.fit(history.take(available))
        training = encoder.transform(history.take(sample(available, MOST_FITTED, rng)), fitted=True)
        yield training, Encoded.of(history.take(held_out), encoder)
