"""A table's rows, scored against each other."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from oddsmith.advice.activity import Announce
from oddsmith.advice.budget import percent, rows_within, threshold_for_these_rows
from oddsmith.advice.calibration import MOST_FITTED, sample
from oddsmith.advice.candidates import DEFAULT, Candidate, one_candidate
from oddsmith.advice.members import Member, naming_failures, rank, with_novelty
from oddsmith.advice.neighbourhood import Neighbourhood
from oddsmith.advice.options import ScoreRequest
from oddsmith.advice.output import with_scores
from oddsmith.advice.reasons import explain
from oddsmith.advice.standing import Standing
from oddsmith.advice.summary import Tracker
from oddsmith.datasets.sources import read_source
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.threads import blocks
from oddsmith.tables.encoder import Encoder
from oddsmith.tables.table import Table

MOST_CELLS = 10_000_000  # of features; past them and MOST_ROWS, a built-in detector learns from a sample
MOST_ROWS = 100_000
SAMPLE_ROWS = MOST_FITTED
CELLS_AT_ONCE = 2_000_000
TAIL = 0.01  # of the rows, at most, are left out when the ordinary rows' tail is measured


def score_own_rows(
    request: ScoreRequest, budget: float, tracker: Tracker, announce: Announce
) -> Iterator[pd.DataFrame]:
    candidate, seed = one_candidate(request.detector), request.seed
    table = read_source(request.source, None, request, as_typed=True)
    candidate = candidate.suited_to(table)
    announce(f"Scoring {len(table):,} rows with {candidate.algorithm.name}")
    rng, encoder = np.random.default_rng(seed), Encoder.fit(table)

    def features(rows: Ints) -> Floats:
        return encoder.transform(table.take(rows), fitted=True)

    if _is_large(table, encoder, candidate):
        member, raw = _from_samples(table, encoder, candidate, seed, announce)
        tracker.notes.append(
            f"{candidate.algorithm.name} learnt from a random {SAMPLE_ROWS:,} rows, and scored them all."
        )
    else:
        member = Member.of(*candidate, encoder.transform(table, fitted=True), seed)
        with naming_failures(candidate.algorithm):
            raw = member.fitted.decision_scores_
    scores = with_novelty(rank(raw, raw), encoder.novelty(table, fitted=True))
    threshold = threshold_for_these_rows(scores, raw, budget)

    def rows_up_to(highest: float) -> Neighbourhood:
        ordinary = np.flatnonzero(scores <= max(highest, float(scores.min())))
        return Neighbourhood(features(sample(ordinary, MOST_FITTED, rng)))

    announce("Finding the reasons")
    normal = rows_up_to(threshold)
    tail_end = threshold_for_these_rows(scores, raw, min(budget, TAIL), only_far_ties=True)
    standing = Standing(normal if tail_end == threshold else rows_up_to(tail_end))
    alerted = np.flatnonzero(scores > threshold)
    members = [member] if candidate.algorithm.scores_new_rows else []
    explained = [pd.Series(dtype=object)]
    for block in blocks(len(alerted), CELLS_AT_ONCE // len(encoder.feature_names) + 1):
        X = features(alerted[block])
        explained.append(explain(table.take(alerted[block]), X, encoder, normal, members, fitted=True))
        standing.add(X)
    tracker.notes += [*_tie_notes(scores, threshold, budget), *table.notes]

    by_number, reasons = pd.Series(scores, table.row_numbers), pd.concat(explained)
    skipped = pd.Series(table.skipped, dtype=object)
    for cells in table.cells:
        announce(f"Writing: {tracker.rows:,} of {len(table):,} rows")
        yield tracker.add(with_scores(cells, by_number, reasons, skipped), encoder)
    tracker.conclude(standing)


def _is_large(table: Table, encoder: Encoder, candidate: Candidate) -> bool:
    """`auto` takes a sample for itself, and so does a detector that was given `max_rows`."""
    algorithm = candidate.algorithm
    if not algorithm.built_in or algorithm.name == DEFAULT or "max_rows" in algorithm.parameters:
        return False
    return len(table) > MOST_ROWS and len(table) * len(encoder.feature_names) > MOST_CELLS


def _from_samples(
    table: Table, encoder: Encoder, candidate: Candidate, seed: int, announce: Announce
) -> tuple[Member, Floats]:
    """Fit on one sample and score the other rows. A second sample scores the first, so that all are new."""
    first, second, rest = np.split(
        np.random.default_rng(seed).permutation(len(table)), [SAMPLE_ROWS, 2 * SAMPLE_ROWS]
    )
    raw = np.empty(len(table))
    done = 0
    for fitted, scored in ((second, first), (first, np.concatenate([second, rest]))):
        member = Member.of(*candidate, encoder.transform(table.take(fitted), fitted=True), seed)
        for block in blocks(len(scored), CELLS_AT_ONCE // len(encoder.feature_names) + 1):
            announce(f"Scoring: {done + block.start:,} of {len(table):,} rows")
            raw[scored[block]] = member.raw(encoder.transform(table.take(scored[block]), fitted=True))
        done += len(scored)
    return member, raw


def _tie_notes(scores: Floats, threshold: float, budget: float) -> list[str]:
    alerts, wanted = scores[scores > threshold], rows_within(budget, len(scores))
    if len(alerts) > wanted:
        tied = np.count_nonzero(alerts == alerts.min())
        return [
            f"{tied:,} rows tie for the last places in the budget of {percent(budget)}. Nothing tells them "
            "apart, so they all alert."
        ]
    if len(alerts) < wanted:
        tied = np.count_nonzero(scores == threshold)
        return [
            f"{tied:,} rows tie for the next score. So many equal rows are ordinary, and none of them alerts."
        ]
    return []
