"""From a score of each cell to scores of each row."""

import numpy as np

from oddsmith.numerics.arrays import Floats
from oddsmith.numerics.jit import kernel

WAYS = ("mean", "energy", "max", "most unusual")


class Pooling:
    """Fitted to one score of the reference's cells, it sums up a row's cells in each of WAYS.

    All four centre each column. `energy` and `most unusual` also divide it by its spread.
    """

    def __init__(self, cells: Floats) -> None:
        self.mean, self.spread = cells.mean(axis=0, dtype=float), cells.std(axis=0, dtype=float) + 0.1

    def pool(self, cells: Floats) -> dict[str, Floats]:
        pooled = _pool(np.ascontiguousarray(cells, np.float32), self.mean, 1 / self.spread)
        return dict(zip(WAYS, pooled, strict=True))


@kernel
def _pool(cells: Floats, mean: Floats, scale: Floats) -> Floats:
    n, d = cells.shape
    pooled = np.empty((4, n))
    for i in range(n):
        total = energy = 0.0
        highest = most_unusual = -np.inf
        for j in range(d):
            centred = cells[i, j] - mean[j]
            standard = centred * scale[j]
            total += centred
            energy += max(standard, 0.0) ** 2
            highest, most_unusual = max(highest, centred), max(most_unusual, standard)
        pooled[0, i], pooled[1, i] = total / d, np.sqrt(energy / d + 0.01)
        pooled[2, i], pooled[3, i] = highest, most_unusual
    return pooled
