"""Whether alerts stand apart from the ordinary rows, or are only the far end of them.

Scores cannot say so, since every table has a top row and each detector has its own scale. So this is
measured on the rows themselves, in the neighbourhood's log scale.
"""

import numpy as np

from oddsmith.advice.neighbourhood import Neighbourhood
from oddsmith.numerics.arrays import Floats

TAIL_ROWS = 2_000  # ordinary rows whose distances are measured
# To stand apart, a measure must pass the highest among the ordinary rows by a margin, and pass the extreme
# that an exponential tail predicts by some of that tail's scale. Distances have the longer tails.
CELL_MARGIN, CELL_SCALES = 0.4, 2.5
DISTANCE_MARGIN, DISTANCE_SCALES = 0.75, 12.0
GROUP_SHARE, GROUP_ROWS, GROUP_GAP = 0.15, 5, 0.4  # a group of far cells, beyond an empty stretch
FEWEST_VALUES = 30  # below that stretch; with fewer, a column is counts or flags, which always have gaps
FAR = np.arcsinh(10)  # interquartile ranges from the median


class Standing:
    """Takes the alerts as they come, and judges them once the number of rows is known."""

    def __init__(self, ordinary: Neighbourhood) -> None:
        self._ordinary = ordinary
        self._surprises: list[Floats] = []
        self._farthest_cell = 0.0
        self._range = ordinary.scaled.min(axis=0), ordinary.scaled.max(axis=0)
        cells = np.abs(ordinary.scaled)
        sample = ordinary.scaled[:: len(cells) // TAIL_ROWS + 1]
        measures = self._measures(sample, is_ordinary=True)
        self._start, further = np.quantile(measures, [0.9, 0.98], axis=0)
        self._scale = (further - self._start) / np.log(5)
        margins = np.where(self._scale[1:] > 0, CELL_MARGIN, 2 * CELL_MARGIN)
        self._limits = np.append(measures[:, 0].max() + DISTANCE_MARGIN, cells.max(axis=0) + margins)
        self._allowances = np.append(
            DISTANCE_SCALES, np.full(cells.shape[1], CELL_SCALES + np.log(cells.shape[1]))
        )
        self._fences = _group_fences(cells)

    def add(self, X: Floats) -> None:
        measures = self._measures(self._ordinary.scaling.apply(X), is_ordinary=False)
        surprises = (measures - self._start) / np.maximum(self._scale, 1e-9) - self._allowances
        surprises[measures <= self._limits] = -np.inf
        in_a_group = (measures[:, 1:] > self._fences).any(axis=1)
        self._surprises.append(np.where(in_a_group, np.inf, surprises.max(axis=1)))
        self._farthest_cell = max(self._farthest_cell, float(measures[:, 1:].max(initial=0)))

    def count_apart(self, rows: int) -> int:
        """The alerts that lie further out than the most extreme of so many ordinary rows would."""
        return int(np.count_nonzero(np.concatenate(self._surprises) > np.log(rows / 10)))

    def sentence(self, rows: int) -> str:
        alerts, apart = sum(map(len, self._surprises)), self.count_apart(rows)
        if not apart and self._farthest_cell > FAR:
            return (
                "Nothing stands apart: some alerts lie far out, but on a long tail, with no clear gap "
                "between them and the other rows."
            )
        if not apart:
            return (
                "Nothing stands out: the alerts are the most unusual rows, but they lie no further out than "
                "the ends of an ordinary table do."
            )
        verb = "stands" if apart == 1 else "stand"
        if apart == alerts:
            which = "The alert" if apart == 1 else f"All {apart:,} alerts"
            return f"{which} {verb} well apart from the ordinary rows."
        return f"{apart:,} of the {alerts:,} alerts {verb} well apart from the ordinary rows."

    def _measures(self, scaled: Floats, is_ordinary: bool) -> Floats:
        """The distance to the third nearest other row, and then each cell's distance from the median.

        The first is for odd combinations, so it takes no cell beyond the ordinary range.
        """
        within = scaled.clip(*self._range)
        return np.column_stack([self._ordinary.distances(within, k=4 if is_ordinary else 3), np.abs(scaled)])


def _group_fences(cells: Floats) -> Floats:
    """For each column, where a group of far cells begins, or infinity. Such a group would hide in a tail."""
    ordered = np.sort(cells, axis=0)
    steps = np.diff(ordered, axis=0)
    is_gap = (steps > GROUP_GAP) & ((steps > 0).cumsum(axis=0) > FEWEST_VALUES)
    is_gap[: int((1 - GROUP_SHARE) * len(cells))] = False
    is_gap[len(cells) - GROUP_ROWS :] = False
    return np.where(is_gap, ordered[:-1] + steps / 2, np.inf).min(axis=0, initial=np.inf)
