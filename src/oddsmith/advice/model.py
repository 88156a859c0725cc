"""The model that `fit` and `recommend` make and `score` applies."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oddsmith.advice.budget import Ranking, percent
from oddsmith.advice.calibration import FOLDS, Calibration, Encoded
from oddsmith.advice.members import Member, ranks_under, with_novelty
from oddsmith.numerics.arrays import Floats, Mask
from oddsmith.tables.encoder import Encoder
from oddsmith.wording import counted

FEWEST_ABOVE = 10  # held-out rows above a threshold that can be trusted


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Fitted detectors with a threshold, as `fit` returns them. Give it to `score` with new rows.

    Attributes
    ----------
    name
        The detector, and its scaling if it has one.
    threshold
        A higher score is an alert.
    alerts
        The share of new rows that the threshold is meant to alert on.
    notes
        A sentence for each thing to know: columns left out, drift in the history, a rough threshold.

    Examples
    --------
    >>> history = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["x", "y"])
    >>> model = oddsmith.fit(history, detector="knn", alerts="5%")
    >>> model.name, model.alerts, model.columns
    ('knn, robust z-scored', 0.05, ('x', 'y'))
    """

    name: str
    threshold: float
    alerts: float
    notes: tuple[str, ...]
    members: tuple[Member, ...]
    encoder: Encoder
    calibration: Calibration
    normal: Encoded  # the rows that the members are fitted on
    in_time_order: bool  # whether those rows are, and the threshold was set on later rows
    anomalies: Encoded  # the rows behind `calibration.anomalous`

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that new rows need."""
        return tuple(self.encoder.columns)

    def decision_function(self, X: Any) -> Floats:
        """Score new rows from 0 to 1, without the reasons that `score` adds.

        Parameters
        ----------
        X
            A frame that has the model's `columns`, or an array of them in that order.

        Examples
        --------
        >>> model = oddsmith.fit(np.random.default_rng(0).normal(size=(200, 2)), detector="knn")
        >>> model.decision_function([[0, 0], [9, 9]]) > model.threshold
        array([False,  True])
        """
        return scores_of(self, Encoded.of(self.encoder.read(X, strict=True), self.encoder))

    def __repr__(self) -> str:
        return "\n".join([*describe(self), *self.notes])


def scores_of(model: Model, rows: Encoded) -> Floats:
    scores = with_novelty(ranks_under(model.members, rows.X), rows.novelty)
    least = model.threshold + (1 - model.threshold) / 100
    return np.where(_always_alerts(model, rows), np.maximum(scores, least), scores)


def history_ranking(model: Model) -> tuple[Ranking, float]:
    """The rows that the model is fitted on, scored against each other, and the share of such that alert."""
    raw = np.array([member.raw_of_training() for member in model.members])
    return Ranking.of(raw, model.normal.novelty), float(np.mean(model.calibration.normal > model.threshold))


def expected_share(model: Model) -> float:
    """Of new rows that alert. Ties, and rows that always alert, can take it away from the budget."""
    calibration = model.calibration
    anomalous = np.where(_always_alerts(model, model.anomalies), 1.0, calibration.anomalous)
    return calibration._replace(anomalous=anomalous).share_above(model.threshold)


def _always_alerts(model: Model, rows: Encoded) -> Mask:
    """What normal rows all but never show must alert, however far out the threshold lies."""
    return rows.novelty <= max(1.5 / model.encoder.profile.rows, model.alerts / 5)


def with_budget(model: Model, budget: float) -> Model:
    return replace(model, alerts=budget, threshold=model.calibration.threshold(budget))


def describe(model: Model) -> list[str]:
    rows, judged = model.encoder.profile.rows, "rows that it was not fitted on"
    if model.in_time_order:
        judged = f"later rows than it was fitted on, up to {counted(rows // FOLDS, 'row')} ahead"
    return [
        f"The model is {model.name}, from {counted(rows, 'row')} and "
        f"{counted(len(model.columns), 'column')}.",
        f"It alerts on scores above {model.threshold:.4f}, which about {percent(model.alerts)} of new rows "
        f"like these will exceed. That was measured on {judged}.",
    ]


def threshold_cautions(model: Model) -> list[str]:
    """Why new rows may not keep to the budget."""
    calibration, budget = model.calibration, model.alerts
    above = np.count_nonzero(calibration.scores > model.threshold)
    rate = expected_share(model)
    if rate > 1.2 * max(budget, calibration.share_above(model.threshold)):
        return [
            "Many anomalies show what no normal row does, such as a gap or a new category. Such rows always "
            f"alert, so expect about {percent(rate)} alerts instead of {percent(budget)}."
        ]
    if budget * len(calibration.scores) < FEWEST_ABOVE - 1 and above < FEWEST_ABOVE:
        return [
            f"The threshold is rough: it rests on the top {above} of {len(calibration.scores):,} held-out "
            f"rows, so new rows may raise far more or fewer alerts than {percent(budget)}."
        ]
    if not 0.8 * budget <= rate <= 1.2 * budget:
        return [
            f"Many rows tie at the threshold, and equal rows alert together, so expect about {percent(rate)} "
            f"alerts instead of {percent(budget)}."
        ]
    return []
