"""Distance between rows that hold categories, whose labels are either the same or different.

The network was trained on numbers, and sees only how rare each label is. This adds which label it is.
"""

import numpy as np

from oddsmith.detectors.auto.columns import Marginals
from oddsmith.detectors.auto.neighbours import Space
from oddsmith.detectors.auto.scores import softened
from oddsmith.numerics.arrays import Floats, Ints

MOST_ROWS = 2048
LEAST_SHARE = 0.01  # of the rows, for a label to be told from the other rare ones
WEIGHT = 1.5  # log odds for one standard deviation of the distance: about half of the network's own spread


class LabelDistance:
    """The mean distance to the nearest reference rows, over standardised numbers and one-hot labels."""

    def __init__(self, reference: Floats, column_kinds: str, marginals: Marginals) -> None:
        reference = reference[:MOST_ROWS]
        self.marginals = marginals
        self.numbers = [column for column, kind in enumerate(column_kinds) if kind == "n"]
        self.labels = {}
        for column in (column for column, kind in enumerate(column_kinds) if kind == "c"):
            labels, counts = np.unique(reference[:, column], return_counts=True)
            self.labels[column] = labels[counts >= LEAST_SHARE * len(reference)]
        everyone = np.ones(len(reference), bool)
        self.space = Space(self._points(reference), everyone, np.zeros(len(reference)))
        usual = self.space.own_surroundings.distance.mean(axis=1, dtype=float)
        self.median, self.spread = np.median(usual), usual.std() + 0.05

    def log_odds(self, X: Floats, own: Ints) -> Floats:
        found = self.space.search(self._points(X), np.where(own < MOST_ROWS, own, -1))
        return WEIGHT * np.arcsinh((found.distance.mean(axis=1, dtype=float) - self.median) / self.spread)

    def _points(self, X: Floats) -> Floats:
        numbers = softened(self.marginals.standardise(X)[:, self.numbers])
        one_hot = [X[:, [column]] == labels for column, labels in self.labels.items()]
        # Two labels differ in two places. Halved, that is as far as one standard deviation of a number.
        return np.hstack([numbers, np.hstack(one_hot) / 2])
