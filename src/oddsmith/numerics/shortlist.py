"""The loops of a neighbour search: rough distances make a shortlist, and exact ones settle it.

An exact distance is the float64 sum of squared differences in column order, as in SciPy and R. Each query's
list is kept in order of (distance, index), so it does not depend on who proposed the candidates.

`bits` are rough squared distances viewed as int32, which orders them alike and compares faster. Shortlists
come as (ends, picks): that of query i is picks[ends[i - 1] : ends[i]].
"""

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.jit import kernel


@kernel
def shortlist(bits: Ints, known: Floats, norms: Floats, error: float, k: int) -> tuple[Ints, Ints]:
    """For each row, the columns that may be among its k nearest.

    `known` is the true squared distance to the k-th nearest so far, or infinity before there is one.
    """
    m, n = bits.shape
    groups = min(n, 32 * (k // 4 + 7))
    minima, live = np.empty(groups, np.int32), np.empty(groups + 1, np.int32)
    ends, picks = np.empty(m, np.int64), np.empty(2 * m * k + n, np.int32)
    count = np.uint64(0)
    for i in range(m):
        row = bits[i]
        for g in range(groups):
            minima[g] = row[g]
        for start in range(groups, n, groups):
            fold = row[start : start + groups]
            for g in range(len(fold)):
                minima[g] = min(minima[g], fold[g])
        kth = known[i]
        if kth == np.inf:  # k groups whose minima are under a bound hold k columns under it
            kth = _widened(np.int32(_bound(minima, k)).view(np.float32), norms[i], error)
        limit = np.float32(_widened(kth, norms[i], error)).view(np.int32)

        alive = np.uint64(0)
        for g in range(groups):
            live[alive] = g
            alive += np.uint64(minima[g] <= limit)
        if count + n >= len(picks):
            kept, picks = picks, np.empty(2 * len(picks) + n, np.int32)
            for c in range(count):
                picks[c] = kept[c]
        for start in range(0, n, groups):
            for g in range(alive):
                j = start + live[g]
                picks[count] = j
                count += np.uint64((row[np.uint64(min(j, n - 1))] <= limit) & (j < n))
        ends[i] = count
    return ends, picks


@kernel(inline="always")
def _widened(D: float, norm: float, error: float) -> float:
    """A bound on a rough squared distance from the true one, or on the true one from the rough.

    They differ by at most error * (|q|^2 + |p|^2), and |p|^2 <= 2 |q|^2 + 2 D. The constant covers underflow.
    """
    return (D + 3 * error * norm + 1e-25) / (1 - 2 * error)


@kernel(no_cpython_wrapper=True)
def _bound(values: Ints, k: int) -> int:
    """A number, at least 0, with k of the values at or under it and not many more. Found by bisection."""
    low, high = 0, 0x7F000000
    while low < high:
        middle = np.int32((low + high) >> 1)
        under = np.int32(0)
        for g in range(len(values)):
            under = np.int32(under + np.int32(values[g] <= middle))
        if k <= under <= k + k // 32:
            return int(middle)
        low, high = (int(middle) + 1, high) if under < k else (low, int(middle))
    return high


@kernel
def settle(ends: Ints, picks: Ints, first: int, Q: Floats, P: Floats, point: Ints, distance: Floats) -> None:
    """Measure each query's shortlist, counted from the point `first`, and insert what belongs in its list."""
    k, longest = point.shape[1], ends[0]
    for i in range(1, len(ends)):
        longest = max(longest, ends[i] - ends[i - 1])
    exact = np.empty(longest + 3, np.float64)
    starts, order = np.empty(longest + 2, np.int32), np.empty(longest, np.int32)
    for i in range(len(ends)):
        begin = ends[i - 1] if i else 0
        count, last = ends[i] - begin, ends[i] - 1
        if count == 0:
            continue
        low, high = np.inf, 0.0
        for c in range(0, count, 4):  # four at once, because each sum waits on its own last step
            p0, p1 = first + picks[begin + c], first + picks[min(begin + c + 1, last)]
            p2, p3 = first + picks[min(begin + c + 2, last)], first + picks[min(begin + c + 3, last)]
            s0 = s1 = s2 = s3 = 0.0
            for f in range(Q.shape[1]):
                q = Q[i, f]
                d0, d1, d2, d3 = q - P[p0, f], q - P[p1, f], q - P[p2, f], q - P[p3, f]
                s0, s1, s2, s3 = s0 + d0 * d0, s1 + d1 * d1, s2 + d2 * d2, s3 + d3 * d3
            exact[c], exact[c + 1], exact[c + 2], exact[c + 3] = s0, s1, s2, s3

        # One pass of a bucket sort leaves insertion almost nothing to do.
        for c in range(count):
            low, high = min(low, exact[c] if exact[c] > 0 else np.inf), max(high, exact[c])
        rate = count / max(high - low, 1e-290)
        for b in range(count + 2):
            starts[b] = 0
        for c in range(count):
            starts[np.uint32(max(exact[c] - low, 0.0) * rate + 1)] += 1
        for b in range(count):
            starts[b + 1] += starts[b]
        for c in range(count):
            bucket = np.uint32(max(exact[c] - low, 0.0) * rate + 1) - np.uint32(1)
            order[np.uint32(starts[bucket])] = c
            starts[bucket] += 1

        filled = k if distance[i, k - 1] < np.inf else 0
        for c in range(count):
            pick = np.uint32(order[c])
            r, p, at = np.sqrt(exact[pick]), first + picks[begin + pick], filled
            while at > 0 and (distance[i, at - 1] > r or (distance[i, at - 1] == r and point[i, at - 1] > p)):
                if at < k:
                    distance[i, at], point[i, at] = distance[i, at - 1], point[i, at - 1]
                at -= 1
            if at < k:
                distance[i, at], point[i, at] = r, p
                filled = min(filled + 1, k)
