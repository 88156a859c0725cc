"""The pick and its rivals, measured on the report rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from oddsmith.advice.split import Part
from oddsmith.numerics.arrays import Floats
from oddsmith.stats.ranking import Curve, Estimate, auc_gap, curve, next_period, plausible_curves

SURE = 0.998  # one-sided 0.001, as in the thesis's test against a random ranking

Measure = Callable[[Curve], Floats]


class Evaluation:
    """`with_half` holds the pick's scores when it is fitted on half as many rows, where they are known."""

    def __init__(
        self, report: Part, pick: Floats, with_half: Floats | None, frequency: float, seed: int
    ) -> None:
        self._report, self._frequency, self._seed = report, frequency, seed
        self._pick, self._with_half = pick, with_half
        self._draws = self._plausible_curves(pick)

    def estimate(self, measure: Measure) -> Estimate:
        """A measure of the pick, with a 95% interval for the model that is made of it.

        That model has more rows, so it may gain again what the pick gained from the second half of its own.
        In time order, the interval spans the next period instead, as the blocks of this one predict it.
        """
        y, periods = self._report.y, self._report.periods
        value, low, high = Estimate.of(float(measure(curve(y, self._pick))), measure(self._draws))
        if self._with_half is not None:
            gain = max(value - float(measure(curve(y, self._with_half))), 0)
            perfect = float(measure(curve(y, y.astype(float))))
            high = min(high + gain, perfect)
        if periods is not None:
            remainders = [periods != period for period in np.unique(periods)]
            values = [measure(curve(y[rest], self._pick[rest])) for rest in remainders if y[rest].any()]
            later = next_period(value, np.array(values))
            low, high = min(low, later.low), max(high, later.high)
        return Estimate(value, low, high)

    def beats_chance(self, scores: Floats) -> bool:
        draws = (self._draws if scores is self._pick else self._plausible_curves(scores)).auc()
        return Estimate.of(float(np.median(draws)), draws, SURE).low > 0.5

    def compare(self, rivals: dict[str, Floats]) -> pd.DataFrame:
        """Each rival's AUC and AP, and its standing against the pick."""
        rows, truth = {}, self._report.blocked_truth
        for name, scores in rivals.items():
            seen, gap = curve(truth.y, scores), auc_gap(truth, scores, self._pick)
            standing = "ahead" if gap.low > 0 else "behind" if gap.high < 0 else "tied"
            rows[name] = (standing, float(seen.auc()), float(seen.ap(self._frequency)), *gap)
        return pd.DataFrame.from_dict(
            rows, "index", columns=["standing", "auc", "ap", "gap", "gap_low", "gap_high"]
        )

    def _plausible_curves(self, scores: Floats) -> Curve:
        return plausible_curves(self._report.truth, scores, np.random.default_rng(self._seed))
