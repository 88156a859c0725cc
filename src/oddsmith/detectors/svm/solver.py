"""The quadratic program of the one-class SVM and of SVDD, for a kernel with K_ii = 1:

minimise a'Ka  subject to  sum(a) = 1  and  0 <= a <= caps.
"""

import warnings

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.numerics.distances import squared_norms
from oddsmith.numerics.gram import Gram
from oddsmith.numerics.jit import kernel
from oddsmith.numerics.reference import ReferenceSet

WORKING_SET = 512  # `descend` takes at most twice this
MOST_ROUNDS = 1000
MOST_STEPS = 100_000


def solve(rows: ReferenceSet, sigma: float, caps: Floats, tolerance: float) -> tuple[Floats, Floats, float]:
    """a, Ka and its value on the boundary, once no pair violates optimality by more than `tolerance`.

    Each round solves the problem of some violators alone, and then updates Ka by matrix products.
    """
    gram, a = Gram(rows, sigma), first_guess(rows.points, caps)
    Ka = gram.times(a)
    for _ in range(MOST_ROUNDS):
        highest = Ka[a > 0].max()
        gap = highest - Ka[a < caps].min(initial=highest)
        if gap <= tolerance:
            break
        before = a.copy()
        if len(a) <= 2 * WORKING_SET:
            descend(gram.matrix(), a, Ka.copy(), caps, tolerance / 2)
        else:
            rising = _in_order(Ka, (a < caps) & (Ka < highest))
            falling = _in_order(Ka, (a > 0) & (Ka > highest - gap))
            chosen = np.union1d(_some(rising), _some(falling[::-1]))
            K, part = Gram(ReferenceSet(rows.points[chosen]), sigma).matrix(), a[chosen]
            descend(K, part, Ka[chosen], caps[chosen], max(tolerance / 2, gap / 1000))
            a[chosen] = part
        Ka += gram.times(a - before)
    else:
        warnings.warn(
            f"The one-class solver stopped at a gap of {gap:.1g}, not {tolerance:.1g}.", stacklevel=2
        )
    return a, Ka, _boundary(a, Ka, caps)


def first_guess(points: Floats, caps: Floats) -> Floats:
    """Fill the caps from the outside in, which is nearly the solution when sigma is large."""
    outside_in = np.argsort(-squared_norms(points - points.mean(axis=0)), kind="stable")
    a = np.empty(len(caps))
    ordered = caps[outside_in]
    a[outside_in] = np.clip(1 - (np.cumsum(ordered) - ordered), 0, ordered)
    return a


def _in_order(Ka: Floats, wanted: Mask) -> Ints:
    return np.flatnonzero(wanted)[np.argsort(Ka[wanted], kind="stable")]


def _some(violators: Ints) -> Ints:
    """Half a working set: mostly the worst, but lesser ones too, since the worst often lie side by side."""
    size = min(WORKING_SET // 2, len(violators))
    return violators[np.arange(size) + ((len(violators) - size) * np.linspace(0, 1, size) ** 3).astype(int)]


def _boundary(a: Floats, Ka: Floats, caps: Floats) -> float:
    """libsvm's rule: the mean over the free points, or else the middle of the interval that is allowed."""
    empty, full = a <= 1e-9 * caps, a >= (1 - 1e-9) * caps
    free = ~empty & ~full
    if free.any():
        return float(Ka[free].mean())
    return float((Ka[full].max() + (Ka[empty].min() if empty.any() else Ka.max())) / 2)


@kernel(fastmath={"contract"})
def combined_rows(K: Floats, a: Floats) -> Floats:
    """a'K, summed in float64. It reads only the rows whose coefficient is not 0."""
    total = np.zeros(len(a))
    for i in range(len(a)):
        row, coefficient = K[i], a[i]
        for j in range(len(a) if coefficient else 0):
            total[j] += coefficient * row[j]
    return total


@kernel(fastmath={"contract", "nnan", "nsz", "arcp"})
def descend(K: Floats, a: Floats, Ka: Floats, caps: Floats, tolerance: float) -> None:
    """Sequential minimal optimisation with libsvm's second-order choice of pairs. Updates `a` and `Ka`.

    A search for the best of a row compiles to vector instructions only as an integer maximum, so each
    candidate is keyed by its merit's bits, with its index (under 1024) in place of the last ten.
    """
    n = len(a)
    may_rise, may_fall = np.empty(n, np.float32), np.empty(n, np.float32)
    level = 1.0
    for t in range(n):
        may_rise[t], may_fall[t] = a[t] < caps[t], a[t] > 0
        level = min(level, Ka[t]) if may_rise[t] else level
    for _ in range(MOST_STEPS):
        # i: the lowest Ka that may rise. `level` is near it, which leaves the key its digits.
        best = np.int32(-(2**31))
        for t in range(n):
            bits = np.float32(np.float32(level - Ka[t]) if may_rise[t] else np.float32(-9)).view(np.int32)
            ordered = np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))
            best = max(best, np.int32((ordered & ~1023) | t))
        i = best & 1023
        lowest, row = Ka[i], K[i]
        # j: the partner that may fall with the greatest gain.
        best, widest = np.int32(0), np.int32(0)
        for t in range(n):
            gap = max(np.float32(Ka[t] - lowest), np.float32(0)) * may_fall[t]
            gain = gap * gap / max(np.float32(1) - row[t], np.float32(1e-7))
            best = max(best, np.int32((np.float32(gain).view(np.int32) & ~1023) | t))
            widest = max(widest, np.float32(gap).view(np.int32))
        if not may_rise[i] or np.int32(widest).view(np.float32) <= tolerance:
            return
        j = best & 1023
        room = caps[i] - a[i]
        step = min((Ka[j] - lowest) / max(2 - 2.0 * row[j], 2e-7), room, a[j])
        a[i] = caps[i] if step == room else a[i] + step
        a[j] -= step
        may_rise[i], may_fall[i], may_rise[j], may_fall[j] = a[i] < caps[i], 1, 1, a[j] > 0
        other = K[j]
        for t in range(n):
            Ka[t] += step * (row[t] - other[t])
        level = Ka[i]
