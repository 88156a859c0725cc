"""Gross values: those that lie far outside the range of the rest of their column."""

from typing import NamedTuple

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints, Mask

SAME = 1e-5  # standardised values this close are one value
LARGEST_GROUP = 0.1  # a gap can set at most this share of the rows apart, at either end
CONSTANT_EXCESS = 10.0  # a constant column has no range, so any change counts as this many


class Bulk(NamedTuple):
    """For each column, the range of its values without those that a wide gap sets apart.

    `inner_low` and `inner_high` are the second lowest and highest: the range as its own extremes see it.
    """

    low: Floats
    high: Floats
    inner_low: Floats
    inner_high: Floats

    @classmethod
    def of(cls, values: Floats) -> Bulk:
        ordered = np.sort(values, axis=0)
        last = _last_before_gap(ordered)
        first = len(ordered) - 1 - _last_before_gap(-ordered[::-1])
        places = first, last, np.minimum(first + 1, last), np.maximum(last - 1, first)
        return cls(*(ordered[place, np.arange(ordered.shape[1])] for place in places))

    def excess(self, values: Floats, fitted: Mask) -> Floats:
        """The log of 1 + how many ranges each value lies outside. A `fitted` row is left out of the range."""
        excess = np.zeros(values.shape, np.float32)
        row, column = np.nonzero((values < self.inner_low - SAME) | (values > self.inner_high + SAME))
        value, low, high = values[row, column], self.low[column], self.high[column]
        low = np.where(fitted[row] & (abs(value - low) <= SAME), self.inner_low[column], low)
        high = np.where(fitted[row] & (abs(value - high) <= SAME), self.inner_high[column], high)
        outside = np.maximum(low - value, value - high).clip(min=0)
        if_constant = (outside > SAME) * (CONSTANT_EXCESS + np.log1p(outside))
        ranges = np.where(high - low < SAME, if_constant, outside / np.maximum(high - low, SAME))
        excess[row, column] = np.log1p(ranges)
        return excess


def _last_before_gap(ordered: Floats) -> Ints:
    """In each sorted column, the last place before a gap that is wide beside the range below it."""
    n = len(ordered)
    tail = min(int(np.ceil(LARGEST_GROUP * n)), (n - 1) // 3)
    top = ordered[n - 1 - tail :]
    below = top - ordered[tail]
    # Half of the range is wide among many values; among few, a gap must span several of their steps too.
    distinct = 1 + (np.diff(ordered[tail : n - tail], axis=0) > 0).sum(axis=0)
    wide = np.diff(top, axis=0, append=np.inf) > (0.5003 + 3 / distinct) * below  # unround, to avoid ties
    wide[:-2] &= below[:-2] > 0  # a column's second value is no outlier if several rows leave the first
    return n - 1 - tail + wide.argmax(axis=0)
