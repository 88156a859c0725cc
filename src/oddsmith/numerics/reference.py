"""Squared distances to a fixed set of points: rough ones in float32, at full speed, and exact ones."""

from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.distances import rough_median
from oddsmith.numerics.jit import in_place_kernel, subkernel
from oddsmith.numerics.simd import WIDE, aligned, as_panels, load, repeated, store

CLIP = 2.0**50  # framed coordinates are cut off here, so that their squares stay finite in float32


class ReferenceSet:
    """Points, and a frame for them: a shift and a scale under which float32 keeps most of their digits.

    A framed row x ends with its half norm, h(x) = |x|^2 / 2. The rough distance of two framed rows is
    h(x) + h(z) - x.z. That is `unit` times their squared distance, give or take `error * (h(x) + h(z))`.
    """

    def __init__(self, points: Floats) -> None:
        self.points, self.centre = points, rough_median(points)
        offsets = np.sort(np.abs(points[:: len(points) // 32 + 1] - self.centre).max(axis=1))
        self.scale = 2.0 ** -max(int(np.frexp(offsets[len(offsets) // 2])[1]), -400)
        self.unit = self.scale**2 / 2
        self.error = (3 * points.shape[1] + 8) * 2.0**-24

    def __len__(self) -> int:
        return len(self.points)

    def __reduce__(self) -> tuple[type, tuple[Floats]]:
        return ReferenceSet, (self.points,)  # the panels' width depends on the processor

    def framed(self, rows: Floats) -> Floats:
        framed = np.empty((len(rows), rows.shape[1] + 1), np.float32)
        _frame(rows, self.centre, self.scale, framed)
        return framed

    def rough(self, framed: Floats, columns: int | None = None, out: Floats | None = None) -> Floats:
        """Rough distances to the points, or to the first `columns`. Rows are padded to whole vectors."""
        panels = self._panels[: -(-(columns or len(self)) // WIDE)]
        distances = aligned((len(framed), len(panels) * WIDE), np.float32) if out is None else out
        _rough_distances(framed, panels, distances)
        return distances

    def exact(self, rows: Floats, columns: int | None = None) -> Floats:
        """Squared distances in float64, laid out as the rough ones are."""
        panels = self._exact_panels[: -(-(columns or len(self)) // WIDE)]
        distances = aligned((len(rows), len(panels) * WIDE), np.float64)
        _exact_distances(rows, panels, distances)
        return distances

    def farthest(self) -> Floats:
        """Each point's distance from the point farthest from it, to about six digits."""
        framed = self.framed_points
        radii = np.sqrt(framed[:, -1])
        outside_in = np.argsort(-radii, kind="stable")
        rough = self._farthest_among(framed, outside_in[:WIDE])
        # By the triangle inequality, a point this near the centre is nobody's farthest.
        rivals = outside_in[WIDE : np.count_nonzero(radii >= (np.sqrt(rough) - radii).min())]
        return np.sqrt(np.maximum(rough, self._farthest_among(framed, rivals)) / self.unit)

    def _farthest_among(self, framed: Floats, chosen: Ints) -> Floats:
        farthest = np.zeros(len(self), np.float32)
        for start in range(0, len(chosen), WIDE):
            rough = self.rough(framed[chosen[start : start + WIDE]])
            np.maximum(farthest, rough.max(axis=0)[: len(self)], out=farthest)
        return farthest.astype(np.float64)

    @cached_property
    def framed_points(self) -> Floats:
        return self.framed(self.points)

    @cached_property
    def _panels(self) -> Floats:
        return as_panels(self.framed_points)

    @cached_property
    def _exact_panels(self) -> Floats:
        return as_panels(self.points)


@in_place_kernel(fastmath={"contract", "reassoc", "nnan", "nsz"})
def _frame(rows: Floats, centre: Floats, scale: float, framed: Floats) -> None:
    d = len(centre)
    for i in range(len(rows)):
        total = 0.0
        for f in range(d):
            x = np.float32(min(max((rows[i, f] - centre[f]) * scale, -CLIP), CLIP))
            framed[i, f] = x
            total += np.float64(x) * np.float64(x)
        framed[i, d] = total / 2


@subkernel(forceinline=True)
def rough_tile(framed: Floats, a: int, b: int, c: int, e: int, panels: Floats, p: int) -> Any:
    """Four vectors: the rough distances from the rows a, b, c and e to the points of the panel p."""
    d = framed.shape[1] - 1
    half_norms = load(panels, (p, d, 0))
    s0, s1 = half_norms + framed[a, d], half_norms + framed[b, d]
    s2, s3 = half_norms + framed[c, d], half_norms + framed[e, d]
    for f in range(d):
        column = load(panels, (p, f, 0))
        s0, s1 = s0 - framed[a, f] * column, s1 - framed[b, f] * column
        s2, s3 = s2 - framed[c, f] * column, s3 - framed[e, f] * column
    return s0, s1, s2, s3


@in_place_kernel
def _rough_distances(framed: Floats, panels: Floats, distances: Floats) -> None:
    last = len(framed) - 1
    for p in range(len(panels)):
        for a in range(0, len(framed), 4):
            b, c, e = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            s0, s1, s2, s3 = rough_tile(framed, a, b, c, e, panels, p)
            store(distances, (a, p * WIDE), s0)
            store(distances, (b, p * WIDE), s1)
            store(distances, (c, p * WIDE), s2)
            store(distances, (e, p * WIDE), s3)


@in_place_kernel
def _exact_distances(rows: Floats, panels: Floats, distances: Floats) -> None:
    for p in range(len(panels)):
        for i in range(len(rows)):
            total = repeated(0.0)
            for f in range(rows.shape[1]):
                difference = load(panels, (p, f, 0)) - rows[i, f]
                total += difference * difference
            store(distances, (i, p * WIDE), total)
