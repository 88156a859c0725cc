"""Sums over the RBF kernel K(x, z) = exp(-|x - z|^2 / (2 sigma^2)), right to five digits or more."""

from collections.abc import Iterator

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.numerics.jit import in_place_kernel, kernel, subkernel
from oddsmith.numerics.reference import ReferenceSet
from oddsmith.numerics.simd import SHORT, WIDE, aligned, loader, prefetch, store, summed
from oddsmith.numerics.threads import blocks, in_threads

STRIP = 64  # rows that are measured together
FAINT = 2.0**-40  # a sum below this share of the weights is taken again, relative to its largest term
load_short = loader(SHORT)


class Gram:
    """The kernel matrix K of a set's own points, computed a strip at a time."""

    def __init__(self, reference: ReferenceSet, sigma: float) -> None:
        self._reference, self._sigma = reference, sigma
        self._remote = _is_remote(reference, reference.framed_points, sigma)
        self._rough_factor = np.float32(_log2_factor(sigma) / reference.unit)

    def times(self, weights: Floats) -> Floats:
        """K @ weights, at a cost in proportion to the number of weights that are not 0."""
        used = np.flatnonzero(weights)

        def partial_sum(part: slice) -> Floats:
            total = np.zeros(len(weights))
            for rows, exponents, factor in self._exponents(used[part]):
                _add_exponentials(exponents, factor, weights[rows], total)
            return total

        return sum(in_threads(partial_sum, blocks(len(used), STRIP)), np.zeros(len(weights)))

    def matrix(self) -> Floats:
        """The whole of K, in float32. Rows are padded to whole vectors."""
        n = len(self._reference)
        K = aligned((n, -(-n // WIDE) * WIDE), np.float32)
        self.fill(K, slice(0, n))
        return K

    def fill(self, K: Floats, rows: slice, rough: Floats | None = None) -> None:
        """Write these rows into `K`, as far as its columns reach. `rough` may hold their distances."""
        numbers = np.arange(rows.start, rows.stop)
        if rough is not None and not self._remote[rows].any():
            _store_exponentials(rough, self._rough_factor, numbers, rows.start, K)
            return
        for group, exponents, factor in self._exponents(numbers, K.shape[1]):
            _store_exponentials(exponents, factor, group, rows.start, K)

    def _exponents(self, rows: Ints, columns: int | None = None) -> Iterator[tuple[Ints, Floats, np.float32]]:
        """Groups of the rows, each with an array and a factor whose product is log2 K[group]."""
        reference = self._reference
        near, remote = rows[~self._remote[rows]], rows[self._remote[rows]]
        if len(near):
            yield near, reference.rough(reference.framed_points[near], columns), self._rough_factor
        if len(remote):
            exact = reference.exact(reference.points[remote], columns)
            yield remote, _in_float32(exact, _log2_factor(self._sigma)), np.float32(1)


class StoredGram:
    """The lower half of K, kept for many products. A strip of rows ends with its square on the diagonal."""

    def __init__(self, reference: ReferenceSet) -> None:
        self._reference, self._measured = reference, False
        self._strips = -(-len(reference) // STRIP)
        self._cells = aligned((STRIP**2 * self._strips * (self._strips + 1) // 2,), np.float32)
        self._cells[-(STRIP**2) * self._strips :] = 0  # the last strip, whose padding nothing else writes

    def measure(self) -> Floats:
        """Each point's distance from the nearest other, or NaN if unsure. `fill` reuses the distances."""
        reference, n = self._reference, len(self._reference)

        def least(rows: slice) -> Floats:
            strip = self._strip(rows)
            reference.rough(reference.framed_points[rows], rows.stop, out=strip)
            np.fill_diagonal(strip[:, rows], np.inf)
            of_rows, of_earlier = strip[:, : rows.stop].min(axis=1), strip[:, : rows.start].min(axis=0)
            np.fill_diagonal(strip[:, rows], 0)
            return np.concatenate([of_earlier, of_rows, np.full(n - rows.stop, np.inf, np.float32)])

        rough, self._measured = np.min(in_threads(least, blocks(n, STRIP)), axis=0), True
        nearest = np.sqrt(rough.clip(min=0).astype(np.float64) / reference.unit)
        return np.where(_is_remote(reference, reference.framed_points, nearest), np.nan, nearest)

    def fill(self, sigma: float) -> None:
        gram = Gram(self._reference, sigma)

        def fill(rows: slice) -> None:
            gram.fill(self._strip(rows), rows, rough=self._strip(rows) if self._measured else None)

        in_threads(fill, blocks(len(self._reference), STRIP))

    def _strip(self, rows: slice) -> Floats:
        columns = rows.start + STRIP
        strip = self._cells[rows.start * columns // 2 :][: STRIP * columns].reshape(STRIP, columns)
        return strip[: rows.stop - rows.start]

    def times(self, weights: Floats) -> Floats:
        """K @ weights, summed in float64."""
        padded = np.zeros(self._strips * STRIP)
        padded[: len(weights)] = weights

        def partial_sum(strips: slice) -> Floats:
            total = np.zeros(len(padded))
            _add_symmetric(self._cells, strips.start, strips.stop, padded, total)
            return total

        return np.sum(in_threads(partial_sum, blocks(self._strips, 16)), axis=0)[: len(weights)]


class KernelSum:
    """The function sum_j w_j K(x, z_j) of new rows x."""

    def __init__(self, points: Floats, weights: Floats, sigma: float) -> None:
        kept = weights > 0
        self._reference, self._weights, self._sigma = ReferenceSet(points[kept]), weights[kept], sigma

    def log(self, rows: Floats, *, leave_own_out: bool = False) -> Floats:
        """Its log, which never underflows. `leave_own_out` drops the term of a point that equals the row."""
        reference, faint = self._reference, FAINT * self._weights.sum()

        def log_sums(part: slice) -> Floats:
            framed, sums = reference.framed(rows[part]), np.zeros(part.stop - part.start)
            near = ~_is_remote(reference, framed, self._sigma)
            if near.any() and not leave_own_out:
                factor = np.float32(_log2_factor(self._sigma) / reference.unit)
                sums[near] = _sums(reference.rough(framed[near]), factor, self._weights)
            logs, again = np.log(np.maximum(sums, faint)), sums < faint
            if again.any():
                logs[again] = self._exact_log(rows[part][again], leave_own_out)
            return logs

        return np.concatenate(in_threads(log_sums, blocks(len(rows), max(STRIP, 2**17 // len(reference)))))

    def _exact_log(self, rows: Floats, leave_own_out: bool) -> Floats:
        squared, factor = self._reference.exact(rows), _log2_factor(self._sigma)
        squared[:, len(self._weights) :] = np.inf
        if leave_own_out and len(self._weights) > 1:
            squared[squared == 0] = np.inf
        least = squared.min(axis=1, keepdims=True)
        exponents = _in_float32(np.subtract(squared, least, out=squared), factor)
        return np.log(_sums(exponents, np.float32(1), self._weights)) + least[:, 0] * factor * np.log(2)


def rbf_totals(distances: Floats, weights: Floats | Ints, sigmas: Floats) -> Floats:
    """For each sigma, the weighted sum of the kernel over the given distances."""
    totals, factors = np.zeros(len(sigmas)), (_log2_factor(1) / sigmas**2).astype(np.float32)
    for part in blocks(len(distances), 8 * STRIP):
        exponents = np.outer((distances[part] ** 2).astype(np.float32), factors)
        _add_exponentials(exponents, np.float32(1), weights[part].astype(np.float64), totals)
    return totals


def _is_remote(reference: ReferenceSet, framed: Floats, sigma: float | Floats) -> Mask:
    """So far from the centre, float32 would misplace a row by a noticeable part of sigma."""
    width = sigma * reference.scale
    return (np.sqrt(framed[:, -1] / 50) > width) | (width <= 2.0**-30) | (width >= 2.0**30)


def _in_float32(squared: Floats, factor: float) -> Floats:
    with np.errstate(over="ignore"):
        return np.multiply(squared, factor, out=np.empty(squared.shape, np.float32))


def _log2_factor(sigma: float) -> float:
    return -0.5 / np.log(2) / max(sigma**2, 1e-200)


@subkernel(fastmath={"contract", "nnan"}, forceinline=True)
def _exp2(x: np.float32) -> tuple[np.float32, np.float32]:
    """(s, p) with 2^x = s (1 + p) for x <= 0. Unlike a call to exp, this compiles to vector instructions."""
    x = max(x, np.float32(-100))  # keeps slow subnormal numbers away
    whole = np.rint(x)
    f = x - whole
    p = np.float32(1.5353362e-4)  # the minimax polynomial of Cephes's exp2f
    p = p * f + np.float32(1.3398874e-3)
    p = p * f + np.float32(9.6184374e-3)
    p = p * f + np.float32(5.5503325e-2)
    p = p * f + np.float32(2.4022648e-1)
    p = p * f + np.float32(6.9314720e-1)
    return np.int32((np.int32(whole) + 127) << 23).view(np.float32), p * f


@in_place_kernel(fastmath={"contract", "nnan"})
def _store_exponentials(E: Floats, factor: np.float32, rows: Ints, first: int, K: Floats) -> None:
    for i in range(len(E)):
        source, target = E[i], K[rows[i] - first]
        for j in range(len(source)):
            s, p = _exp2(source[j] * factor)
            target[j] = s + s * p
        target[rows[i]] = 1


@in_place_kernel(fastmath={"contract", "nnan"})
def _add_exponentials(E: Floats, factor: np.float32, weights: Floats, total: Floats) -> None:
    for i in range(len(E)):
        source, weight = E[i], weights[i]
        for j in range(len(total)):
            s, p = _exp2(source[j] * factor)
            total[j] += weight * (np.float64(s) + np.float64(s * p))  # keeps the digits of 1 - K near 1


@in_place_kernel
def _add_symmetric(cells: Floats, first: int, stop: int, weights: Floats, total: Floats) -> None:
    """Add the products with the strips from `first` up to `stop`, and with their mirror images."""
    for strip in range(first, stop):
        left, columns = strip * STRIP, (strip + 1) * STRIP
        for i in range(left, columns, 4):  # four rows for each pass over `total`
            at = left * columns // 2 + (i - left) * columns
            sa = sb = sc = sd = load_short(weights, (0,)) * 0
            wa, wb, wc, wd = sa + weights[i], sb + weights[i + 1], sc + weights[i + 2], sd + weights[i + 3]
            for j in range(0, columns, SHORT):
                prefetch(cells, (at + 4 * columns + 4 * j,))  # the next four rows
                prefetch(cells, (at + 4 * columns + 4 * j + 16,))
                a, b = load_short(cells, (at + j,)), load_short(cells, (at + columns + j,))
                c, d = load_short(cells, (at + 2 * columns + j,)), load_short(cells, (at + 3 * columns + j,))
                w = load_short(weights, (j,))
                sa, sb, sc, sd = sa + w * a, sb + w * b, sc + w * c, sd + w * d
                if j < left:
                    store(total, (j,), load_short(total, (j,)) + (wa * a + wb * b + wc * c + wd * d))
            for offset, added in enumerate((sa, sb, sc, sd)):
                total[i + offset] += summed(added)


@kernel(fastmath={"contract", "nnan", "reassoc"})
def _sums(E: Floats, factor: np.float32, weights: Floats) -> Floats:
    sums = np.empty(len(E), np.float64)
    for i in range(len(E)):
        source, total = E[i], 0.0
        for j in range(len(weights)):
            s, p = _exp2(source[j] * factor)
            total += weights[j] * (s + s * p)
        sums[i] = total
    return sums
