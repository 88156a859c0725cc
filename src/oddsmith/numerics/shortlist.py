"""The loops of a neighbour search: rough distances make a shortlist, and exact ones settle it.

An exact distance is the float64 sum of squared differences in column order, as in SciPy and R. Each query's
list is kept in order of (distance, index), so it does not depend on who proposed the candidates.
"""

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.jit import kernel


@kernel
def scan(
    bits: Ints,
    first: int,
    norms: Floats,
    error: float,
    scale: float,
    Q: Floats,
    P: Floats,
    index: Ints,
    distance: Floats,
) -> None:
    """Improve the lists of the queries `Q` with the points from `first` on.

    `bits` holds their rough squared distances, viewed as int32, which orders them alike and compares faster.
    """
    n, k = bits.shape[1], index.shape[1]
    groups = min(n, 32 * (k // 4 + 7))
    minima = np.empty(groups, np.int32)
    live = np.empty(groups + 1, np.int32)
    shortlist = np.empty(n + 4, np.int32)
    counters = np.empty(2 * n + 8, np.int32)
    exact = np.empty(n + 4, np.float64)
    for i in range(len(Q)):
        row = bits[i]
        for g in range(groups):
            minima[g] = row[g]
        for start in range(groups, n, groups):
            fold = row[start : start + groups]
            for g in range(len(fold)):
                minima[g] = min(minima[g], fold[g])

        # A rough value is within error * (3 |q|^2 + 2 D) of the true D, since |p|^2 <= 2 |q|^2 + 2 D.
        slack = 3 * error * norms[i] + 1e-25
        if first == 0:  # k groups whose minima are under a bound hold k points under it
            kth = (np.int32(_bound(minima, k)).view(np.float32) + slack) / (1 - 2 * error)
        else:
            kth = (distance[i, k - 1] * scale) ** 2
        limit = np.float32(kth * (1 + 3 * error) + slack).view(np.int32)

        alive = count = 0
        for g in range(groups):
            live[np.uint64(alive)] = g
            alive += minima[g] <= limit
        for g in range(alive):
            for j in range(live[g], n, groups):
                shortlist[np.uint64(count)] = first + j
                count += row[np.uint64(j)] <= limit
        if count:
            _settle(Q[i], P, shortlist, count, exact, counters, index[i], distance[i])


@kernel
def settle_all(shortlists: Ints, Q: Floats, P: Floats, index: Ints, distance: Floats) -> None:
    """Improve the lists of the queries `Q` with a row of `shortlists` each."""
    count = shortlists.shape[1]
    shortlist = np.empty(count + 4, np.int32)
    counters = np.empty(2 * count + 8, np.int32)
    exact = np.empty(count + 4, np.float64)
    for i in range(len(Q)):
        for c in range(count):
            shortlist[c] = shortlists[i, c]
        _settle(Q[i], P, shortlist, count, exact, counters, index[i], distance[i])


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
        low, high = (middle + 1, high) if under < k else (low, int(middle))
    return high


@kernel(no_cpython_wrapper=True)
def _settle(
    q: Floats,
    P: Floats,
    shortlist: Ints,
    count: int,
    exact: Floats,
    counters: Ints,
    index: Ints,
    distance: Floats,
) -> None:
    """Measure the shortlisted points, and insert those that belong in the list. The rest is scratch."""
    for c in range(count, count + 3):
        shortlist[c] = shortlist[0]
    for c in range(0, count, 4):  # four at once, because each sum waits on its own last step
        p0, p1, p2, p3 = shortlist[c], shortlist[c + 1], shortlist[c + 2], shortlist[c + 3]
        s0 = s1 = s2 = s3 = 0.0
        for f in range(len(q)):
            s0 += (q[f] - P[p0, f]) ** 2
            s1 += (q[f] - P[p1, f]) ** 2
            s2 += (q[f] - P[p2, f]) ** 2
            s3 += (q[f] - P[p3, f]) ** 2
        exact[c], exact[c + 1], exact[c + 2], exact[c + 3] = s0, s1, s2, s3

    # One pass of a bucket sort leaves insertion almost nothing to do.
    low, high = np.inf, 0.0
    for c in range(count):
        low, high = min(low, exact[c] if exact[c] > 0 else np.inf), max(high, exact[c])
    step = max((high - low) / count, 1e-300)
    starts, order = counters[: count + 2], counters[count + 2 :]
    for b in range(count + 2):
        starts[b] = 0
    for c in range(count):
        starts[np.uint64(max(exact[c] - low, 0.0) / step + 1)] += 1
    for b in range(count):
        starts[b + 1] += starts[b]
    for c in range(count):
        bucket = np.uint64(max(exact[c] - low, 0.0) / step)
        order[starts[bucket]] = c
        starts[bucket] += 1

    k = len(index)
    filled = k if distance[k - 1] < np.inf else 0
    for c in range(count):
        r, point = np.sqrt(exact[order[c]]), shortlist[order[c]]
        at = filled
        while at and (distance[at - 1] > r or (distance[at - 1] == r and index[at - 1] > point)):
            if at < k:
                distance[at], index[at] = distance[at - 1], index[at - 1]
            at -= 1
        if at < k:
            distance[at], index[at] = r, point
            filled = min(filled + 1, k)
