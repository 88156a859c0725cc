"""What each column, taken alone, says about a value."""

from collections.abc import Sequence

import numpy as np

from oddsmith.detectors.auto.bulk import SAME, Bulk
from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.numerics.jit import kernel

DISTANT = 1e6  # in standard deviations: as good as infinite, and safe in float32


class Marginals:
    """Standardises the columns, each turned so that its longer tail points up, and scores their cells."""

    def __init__(self, X: Floats, derived: Sequence[int] = ()) -> None:
        self.median = np.median(X, axis=0)
        centred = X - self.median
        centred[np.abs(centred) <= 1e-13 * np.abs(self.median)] = 0  # rounding is no variation
        bulk = Bulk.of(centred)
        spread = centred.std(axis=0, where=(bulk.low <= centred) & (centred <= bulk.high))
        self.varies = spread > 0
        self.scale = np.where(self.varies, spread, np.maximum(np.abs(self.median) / 100, 1))
        # A rarity has a scale of its own. Among labels that are about equally common, its spread is noise.
        self.scale[list(derived)] = self.scale[list(derived)].clip(min=1)
        clipped = centred.clip(bulk.low, bulk.high) / self.scale
        clipped -= clipped.mean(axis=0)
        self.scale[(clipped * clipped * clipped).mean(axis=0) < -1e-9] *= -1

        Z = self.standardise(X)
        self.bulk = Bulk.of(Z)
        self.typical = np.maximum(np.median(np.abs(Z), axis=0), 0.02)
        self.ordered = np.sort(Z.T.copy())
        self.first, self.count = _runs(self.ordered)
        self.steps = np.maximum(_steps(self.ordered), _steps(-self.ordered[:, ::-1].copy())[:, ::-1])
        # Good and Turing: a new value is about as likely as a value that was seen once.
        self.surprise = np.log((len(X) + 1) / ((self.count == 1).sum(axis=1) + 0.5)).astype(np.float32)

    def standardise(self, X: Floats) -> Floats:
        return ((X - self.median) / self.scale).clip(-1e100, 1e100)

    def cells(self, Z: Floats, fitted: Mask) -> dict[str, Floats]:
        """Scores for each standardised value. A `fitted` row is not compared with itself."""
        found = _locate(Z, fitted, self.ordered, self.first, self.count, self.steps)
        rank, copies, gap, edge, reach, step = found
        side = np.log(rank / (1 - rank))
        return {
            "log value": np.arcsinh((Z / self.typical).clip(-1e4, 1e4).astype(np.float32)),
            "side": side,
            "tail": np.abs(side),
            "rarity": -np.log((copies + 0.5) / self.ordered.shape[1]),
            "gap": np.log(gap + 1e-3),
            "edge": np.log1p(edge),
            "sparsity": np.log(reach + gap + 3e-2),
            "step": np.log1p(step),
            "unseen": (copies == 0) * self.surprise,
            "excess": self.bulk.excess(Z, fitted),
        }


@kernel
def _runs(ordered: Floats) -> tuple[Ints, Ints]:
    """For each place of each sorted column, where its run of equal values starts and how long it is."""
    d, n = ordered.shape
    first, count = np.empty((d, n), np.int32), np.empty((d, n), np.int32)
    for j in range(d):
        start = 0
        for stop in range(1, n + 1):
            if stop == n or ordered[j, stop] - ordered[j, start] > SAME:
                for i in range(start, stop):
                    first[j, i], count[j, i] = start, stop - start
                start = stop
    return first, count


@kernel(no_cpython_wrapper=True)
def _count_below(column: Floats, value: float) -> int:
    low, span = 0, len(column)
    while span > 1:
        half = span // 2
        low += half * (column[np.uint32(low + half)] < value)
        span -= half
    return low + (column[low] < value)


@kernel
def _steps(ordered: Floats) -> Floats:
    """For each place of each sorted column, the sharpest fall in density between the middle and that place.

    At each cut, the values in a window above it are counted against what an exponential tail would put
    there. A shortfall is measured in standard errors, as the root of its Poisson deviance.
    """
    d, n = ordered.shape
    steps = np.empty((d, n), np.float32)
    window = max(n // 20, 10)
    for j in range(d):
        column, sharpest, spacing = ordered[j], 0.0, np.inf
        for i in range(n):
            steps[j, i] = sharpest
            gap = column[min(i + 1, n - 1)] - column[i]
            if gap <= SAME:
                continue
            if i >= max(0.6 * n, window):
                cut = column[i] + min(gap, spacing) / 2
                width = cut - column[i - window] + SAME
                inner = i + 1 - _count_below(column, cut - width)
                outer = _count_below(column, cut + width) - i - 1
                expected = inner * (n - 1 - i) / (inner + n - 1 - i)
                if 0 <= outer < expected:
                    deviance = 2 * (expected - outer + outer * np.log(max(outer, 1) / expected))
                    sharpest = max(sharpest, np.sqrt(max(deviance, 0.0)) - 1.5)
            spacing = gap
    return steps


@kernel
def _locate(Z: Floats, fitted: Mask, ordered: Floats, first: Ints, count: Ints, steps: Floats) -> Floats:
    """Find each value in its sorted column. There is a layer for each thing that this tells.

    They are its rank; its copies; the gap to the nearest value; that gap beside the spacing of the values
    beyond it; how far it must reach to take in 8% of the column; and the step at its place.
    """
    d, n = ordered.shape
    found = np.empty((6, len(Z), d), np.float32)
    reach = n // 12 + 3
    for j in range(d):
        column = ordered[j]
        for i in range(len(Z)):
            z = Z[i, j]
            start, copies = _count_below(column, z - SAME), 0
            place = min(start, n - 1)
            if abs(z - column[place]) <= SAME:
                start, copies = first[j, place], count[j, place]
            stop, others = start + copies, max(copies - fitted[i], 0)
            gap, edge = 0.0, 0.0
            if others == 0:
                down = z - column[start - 1] if start else np.inf
                up = column[stop] - z if stop < n else np.inf
                gap, edge = min(down, up, DISTANT), 50.0
                if start >= 4:
                    edge = min(edge, down / (column[start - 1] - column[max(start - 13, 0)] + 1e-3))
                if stop <= n - 4:
                    edge = min(edge, up / (column[min(stop + 12, n - 1)] - column[stop] + 1e-3))
            found[0, i, j] = (start + others / 2 + 0.5) / (n - copies + others + 1)
            found[1, i, j], found[2, i, j], found[3, i, j] = others, gap, 4 * edge
            middle = start + copies // 2
            below = z - column[middle - reach] if middle >= reach else DISTANT
            above = column[middle + reach] - z if middle + reach < n else DISTANT
            found[4, i, j], found[5, i, j] = min(below, above, DISTANT), steps[j, place]
    return found
