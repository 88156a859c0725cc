"""What a person needs to review alerts: their reasons in words, and whether they stand apart."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from oddsmith.advice.budget import Ranking
from oddsmith.advice.calibration import MOST_FITTED, sample
from oddsmith.advice.members import Member
from oddsmith.advice.neighbourhood import Neighbourhood
from oddsmith.advice.standing import Standing
from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.tables.encoder import Encoder
from oddsmith.tables.table import Table

MOST_REASONS = 3
TAIL = 0.01  # of the rows, at most, are left out when the ordinary rows' tail is measured


class Review:
    """Compares alerts with the ordinary rows: those of `ranking` that are not in its top `budget`.

    Even a history holds a few anomalies, and beside its like an alert would look ordinary.
    """

    def __init__(
        self,
        encoder: Encoder,
        members: Sequence[Member],
        features_of: Callable[[Ints], Floats],
        ranking: Ranking,
        budget: float,
    ) -> None:
        def neighbourhood(rows: Mask) -> Neighbourhood:
            return Neighbourhood(
                features_of(sample(np.flatnonzero(rows), MOST_FITTED, np.random.default_rng(0)))
            )

        self._encoder, self._members = encoder, members
        ordinary, with_tail = (
            ranking.ordinary(budget),
            ranking.ordinary(min(budget, TAIL), only_far_ties=True),
        )
        self._ordinary = neighbourhood(ordinary)
        self.standing = Standing(
            self._ordinary if (ordinary == with_tail).all() else neighbourhood(with_tail)
        )

    def explain(self, alerts: Table, fitted: bool) -> pd.Series:
        """The reasons for each of the rows, by its number. They also count toward `standing`."""
        encoder, X = self._encoder, self._encoder.transform(alerts, fitted)
        self.standing.add(X)
        # A column that never had a gap has no feature to show one.
        first_gaps = np.isnan(encoder.profile.values_of(alerts)) & (encoder.profile.gaps <= int(fitted))
        texts = []
        for row, cause in enumerate(self._ordinary.causes(X, self._members)):
            gaps = [encoder.sources.index(encoder.columns[at]) for at in np.flatnonzero(first_gaps[row])]
            features = gaps if gaps and cause.only_together else [*gaps, *cause.features]
            by_cell: dict[str, str] = {}  # of several features of one cell, the fullest account is kept
            for feature in features:
                text = encoder.describe(alerts, row, feature, fitted=fitted)
                cell = text.rpartition(" (")[0]
                by_cell[cell] = max(by_cell.get(cell, ""), text, key=len)
            reasons = list(by_cell.values())[:MOST_REASONS]
            if cause.only_together and not gaps:
                reasons[0] = reasons[0].removesuffix(")") + ", but rare with this row's other values)"
            texts.append("; ".join(reasons))
        return pd.Series(texts, alerts.row_numbers, dtype=object)
