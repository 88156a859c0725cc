"""A table's rows, scored against each other."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from oddsmith.advice.budget import Ranking, percent, rows_within
from oddsmith.advice.candidates import Candidate, is_auto, one_candidate
from oddsmith.advice.members import Member
from oddsmith.advice.options import ScoreRequest
from oddsmith.advice.output import with_scores
from oddsmith.advice.review import Review
from oddsmith.advice.summary import Tracker
from oddsmith.datasets.sources import read_source
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.study.progress import Announce
from oddsmith.tables.encoder import Encoder

MOST_CELLS = 10_000_000  # of features; past them and MOST_ROWS, a built-in detector learns from a sample
MOST_ROWS = 100_000
SAMPLE_ROWS = 10_000
CELLS_AT_ONCE = 2_000_000


def score_own_rows(
    request: ScoreRequest, budget: float, tracker: Tracker, announce: Announce
) -> Iterator[pd.DataFrame]:
    candidate, seed = one_candidate(request.detector), request.seed
    table = read_source(request.source, None, request, as_typed=True)
    candidate = candidate.suited_to(table)
    announce(f"Scoring {len(table):,} rows with {candidate.algorithm.name}")
    encoder = Encoder.fit(table)

    def features_of(rows: Ints) -> Floats:
        return encoder.transform(table.take(rows), fitted=True)

    def in_blocks(rows: Ints) -> list[Ints]:
        return np.array_split(rows, len(rows) * len(encoder.features) // CELLS_AT_ONCE + 1)

    if _learns_from_a_sample(candidate, len(table), len(encoder.features)):
        # A second sample scores the first, so that every row is new to the detector that scores it.
        first, others = np.split(np.random.default_rng(seed).permutation(len(table)), [SAMPLE_ROWS])
        raw: Floats = np.empty(len(table))
        raw[first] = Member.of(*candidate, features_of(others[:SAMPLE_ROWS]), seed).raw(features_of(first))
        member, done = Member.of(*candidate, features_of(first), seed), SAMPLE_ROWS
        for rows in in_blocks(others):
            announce(f"Scoring: {done:,} of {len(table):,} rows")
            raw[rows] = member.raw(features_of(rows))
            done += len(rows)
        tracker.notes.append(
            f"{candidate.algorithm.name} learnt from a random {SAMPLE_ROWS:,} rows, and scored them all."
        )
    else:
        member = Member.of(*candidate, encoder.transform(table, fitted=True), seed)
        raw = member.raw_of_training()
    ranking = Ranking.of(raw[None], encoder.novelty(table, fitted=True))
    scores, threshold = ranking.scores, ranking.threshold(budget)

    announce("Finding the reasons")
    members = [member] if candidate.algorithm.scores_new_rows else []
    review = Review(encoder, members, features_of, ranking, budget)
    alerted = np.flatnonzero(scores > threshold)
    reasons = pd.concat(review.explain(table.take(rows), fitted=True) for rows in in_blocks(alerted))
    tracker.notes += [*_tie_notes(scores, threshold, budget), *table.notes]
    for cells in table.cells:
        announce(f"Writing: {tracker.rows:,} of {len(table):,} rows")
        yield tracker.add(with_scores(cells, table, scores, reasons), encoder)
    tracker.conclude(review.standing)


def _learns_from_a_sample(candidate: Candidate, rows: int, features: int) -> bool:
    """`auto` takes a sample for itself, and so does a detector that was given `max_rows`."""
    algorithm = candidate.algorithm
    if not algorithm.built_in or is_auto(algorithm) or "max_rows" in algorithm.parameters:
        return False
    return rows > MOST_ROWS and rows * features > MOST_CELLS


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
