"""The detector itself: it encodes the table, samples the reference rows, and scores rows in blocks."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from oddsmith.detectors.auto.labels import LabelDistance
from oddsmith.detectors.auto.network import shipped_network
from oddsmith.detectors.auto.scores import ScoreBank, grossness_of_surprise
from oddsmith.detectors.base import Detector, as_matrix
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.geometry import Geometry, distinct_rows
from oddsmith.numerics.threads import blocks, in_threads, one_thread
from oddsmith.tables.cleaning import as_table
from oddsmith.tables.dependence import column_kinds
from oddsmith.tables.encoder import Encoder

REFERENCE_ROWS = 8192
REFERENCE_CELLS = 2**22  # a very wide table gets fewer reference rows, but never under 256
STRAY_COPIES = 0.1  # of the rows; past this, how often a row occurs says how normal it is
CELLS_AT_ONCE = 2**16
GROSS_WEIGHT = 4.0  # log odds for each unit of grossness
NOVELTY_WEIGHT = 12.0  # log odds for a first gap, or a new label where those are rare


class Auto(Detector):
    """The default detector, which needs no parameter and no scaling.

    It compares each row with a sample of at most 8,192 fitted rows in many cheap ways, and a small network,
    trained beforehand on other tables, combines them. Higher is more anomalous. It takes arrays, with NaN
    for gaps, and frames with categories. Like any detector without labels, it cannot tell which columns
    matter to you, and it misses anomalies that sit among the normal rows.

    Parameters
    ----------
    random_state
        Seeds the sample of rows. None takes a fresh seed.
    column_kinds
        For a matrix that holds categories as numbers: a letter for each column, "c" for a category and "n"
        for a number. Columns past the last letter are taken for derived features that have a scale of
        their own, such as rarities. A frame tells all this by itself.

    Examples
    --------
    >>> X = np.vstack([np.random.default_rng(0).normal(size=(99, 2)), [[8, 8]]])
    >>> int(Auto().fit(X).decision_scores_.argmax())
    99
    """

    def __init__(self, random_state: int | None = 0, column_kinds: str = "") -> None:
        self.random_state = random_state
        self.column_kinds = column_kinds

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: ArrayLike | Geometry, y: object = None) -> Auto:
        self._encoder: Encoder | None = None
        self._kinds = self.column_kinds
        return super().fit(X)

    fit.__doc__ = Detector.fit.__doc__

    def _encode(self, X: ArrayLike, *, fitting: bool) -> Floats:
        if not isinstance(X, pd.DataFrame) or (not fitting and self._encoder is None):
            X = as_matrix(X, gaps=True)
            if self._encoder is None and not (fitting and np.isnan(X).any()):
                return X
        if self._encoder is None:
            table = as_table(X)
            self._encoder = Encoder.fit(table)
            self._kinds = self._kinds or column_kinds(table)
        else:
            table = self._encoder.read(X, strict=True)
        # The last column is 0 unless a row shows something that no other has, such as a first gap.
        is_new = grossness_of_surprise(-np.log(self._encoder.novelty(table, fitting))) > 0
        return np.column_stack([self._encoder.transform(table, fitting), is_new])

    def _fit(self, geometry: Geometry) -> Floats:
        self._require_count("random_state", 0, optional=True)
        X, kinds = geometry.X, self._kinds
        fits = isinstance(kinds, str) and set(kinds) <= {"c", "n"} and len(kinds) <= X.shape[1]
        self._require("column_kinds", fits, 'a letter, "c" or "n", for each leading column')
        rng = np.random.default_rng(self.random_state)
        drawn = rng.permutation(len(X))[: np.clip(REFERENCE_CELLS // X.shape[1], 256, REFERENCE_ROWS)]
        firsts, of_row = distinct_rows(X)
        sample = _without_stray_copies(drawn, of_row)
        self._reference = X[sample]
        every_kind = kinds.ljust(X.shape[1]) if kinds else ""  # with no letters, all the columns are numbers
        derived = [column for column, kind in enumerate(every_kind) if kind != "n"]
        with one_thread():
            self._bank = ScoreBank(self._reference, rng, derived)
        self._label_distance = None
        if "c" in kinds:
            self._label_distance = LabelDistance(self._reference, kinds, self._bank.marginals)

        own = np.full(len(firsts), -1)
        own[of_row[sample]] = np.arange(len(sample))
        log_odds = np.empty((len(firsts), 2))
        log_odds[own < 0] = self._of_new_rows(X, firsts[own < 0])
        of_reference = self._log_odds(self._reference, np.arange(len(sample)), *self._bank.own_inputs)
        log_odds[own >= 0] = of_reference[own[own >= 0]]
        as_new, as_contaminated = log_odds.T
        # Anomalies among the fitted rows mean that those rows are contaminated, so that output ranks them.
        # They take the other's values, so that a threshold set on them holds for new rows.
        places = np.searchsorted(np.sort(as_contaminated[of_row]), as_contaminated, side="right") - 1
        return np.sort(as_new[of_row])[places][of_row]

    def _score(self, X: Floats) -> Floats:
        has_gap = np.isnan(X.min(axis=1))
        if has_gap.any():  # the first gaps, since the fitted rows were complete and needed no encoder
            encoder = Encoder.fit(as_table(self._reference))
            table = encoder.read(X[has_gap], strict=True)
            X = X.copy()
            X[has_gap] = encoder.transform(table)
        firsts, of_row = distinct_rows(X)
        return self._of_new_rows(X, firsts)[of_row, 0] + NOVELTY_WEIGHT * has_gap

    def _of_new_rows(self, X: Floats, rows: Ints) -> Floats:
        def score(block: slice) -> Floats:
            some, own = X[rows[block]], np.full(block.stop - block.start, -1)
            return self._log_odds(some, own, *self._bank.inputs(some, own))

        rows_at_once = min(max(CELLS_AT_ONCE // X.shape[1], 48), 1024)
        return np.vstack([np.empty((0, 2)), *in_threads(score, blocks(len(rows), rows_at_once))])

    def _log_odds(self, X: Floats, own: Ints, inputs: Floats, grossness: Floats) -> Floats:
        """The network's two outputs for each row, with what gross values, new values and labels add."""
        added = GROSS_WEIGHT * grossness + NOVELTY_WEIGHT * (X[:, -1] if self._encoder else 0)
        if self._label_distance:
            added += self._label_distance.log_odds(X, own)
        return shipped_network()(inputs) + added[:, None]


def _without_stray_copies(sample: Ints, of_row: Ints) -> Ints:
    """Where rows are seldom repeated, count each once: a row entered twice is no more or less odd."""
    once = np.sort(np.unique(of_row[sample], return_index=True)[1])
    return sample[once] if len(once) >= (1 - STRAY_COPIES) * len(sample) else sample
