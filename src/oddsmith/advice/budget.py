"""The alert budget: the share of rows to alert on, and the threshold that spends it."""

import math
from typing import NamedTuple

import numpy as np

from oddsmith.advice.members import mean_ranks, with_novelty
from oddsmith.errors import InputError
from oddsmith.numerics.arrays import Floats, Mask

FEWEST_VALUES = 30
SMALL_TIE = 5  # times the budget
MOST_TIED = 0.2  # of the rows: a larger group of equal scores is the ordinary rows, not a tie at the top


def share(given: float | str, option: str) -> float:
    """A share of the rows as a user writes it: "1%", "0,5 %" or 0.01."""
    text = str(given).strip()
    try:
        value = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = math.nan
    if not 0 < value < 1:
        raise InputError(f"{option} is a share of the rows, such as 1% or 0.01, and cannot be {text!r}.")
    return value


def percent(part: float) -> str:
    return f"{100 * part:.3g}%"


def rows_within(budget: float, rows: int) -> int:
    return max(1, int(budget * rows + 1e-9))


class Ranking(NamedTuple):
    """Rows that were scored against each other."""

    scores: Floats
    raw: Floats  # a detector's own scores, whose gaps mean something

    @classmethod
    def of(cls, raw: Floats, novelty: Floats) -> Ranking:
        """From a row of `raw` scores for each detector."""
        return cls(with_novelty(mean_ranks(raw, raw), novelty), raw[0])

    def threshold(self, budget: float, only_far_ties: bool = False) -> float:
        """Above it lie the top `budget` of the rows, and those that tie with them unless they are ordinary.

        A tie is not ordinary if it is small, if it ranks first, or if it lies far above the lower rows.
        """
        scores, raw = self
        wanted = rows_within(budget, len(scores))
        last = np.partition(scores, -wanted)[-wanted]
        reached = int(np.count_nonzero(scores >= last))
        excess = (reached - wanted) / len(scores)
        is_far = excess <= MOST_TIED and _is_far(raw[scores == last].min(), raw[scores < last])
        is_first = excess <= MOST_TIED / 2 and not (scores > last).any()
        is_small = excess <= MOST_TIED and reached <= SMALL_TIE * wanted
        alerts = not excess or is_far or (not only_far_ties and (is_first or is_small))
        return float(np.nextafter(last, -np.inf) if alerts else last)

    def ordinary(self, budget: float, only_far_ties: bool = False) -> Mask:
        """The rows that are not above the `threshold`. The lowest always count."""
        return self.scores <= max(self.threshold(budget, only_far_ties), float(self.scores.min()))


def _is_far(tie: float, lower: Floats) -> bool:
    """Whether the gap below a tie is wider than the range below it. Few values have gaps by chance."""
    if not len(lower):
        return False
    times = 1 if len(np.unique(lower)) >= FEWEST_VALUES else 10
    return bool(tie - lower.max() > times * np.ptp(lower))


def threshold_for_new_rows(scores: Floats, weights: Floats, budget: float) -> float:
    """The threshold that new rows like these exceed at the rate nearest to `budget`, as a ratio.

    A new row exceeds the k-th highest of n scores with chance k / (n + 1). Equal scores stay together,
    so a tie is passed halfway to the next score.
    """
    lowered, of_row, counts = np.unique(-scores, return_inverse=True, return_counts=True)
    values, mass = -lowered, np.bincount(of_row, weights / weights.sum())
    one_row = mass / counts
    through = mass.cumsum()
    alone = counts == 1
    thresholds = np.concatenate([values[alone], (values[:-1] + values[1:]) / 2])
    rates = np.concatenate([through[alone], through[:-1] + one_row[1:] / 2]) / (1 + 1 / len(scores))
    allowed = rates <= budget + MOST_TIED
    if not allowed.any():
        return float(values[0])
    return float(thresholds[allowed][np.abs(np.log(rates[allowed] / budget)).argmin()])
