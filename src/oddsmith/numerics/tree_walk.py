"""The loops of a neighbour search: rough distances make a shortlist, and exact ones settle it.

An exact distance is the float64 sum of squared differences in column order, as in SciPy and R. Each query's
list is kept in order of (distance, index), so it does not depend on the order in which leaves were visited.
Rough distances and bounds on them are in the units of `ReferenceSet`.
"""

from typing import Any

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.jit import in_place_kernel, subkernel
from oddsmith.numerics.reference import rough_tile
from oddsmith.numerics.simd import WIDE, aligned, bit_count, load, lowest_bit, prefetch, repeated, store

ONE = np.uint64(1)
CLIPPED = 2.0**70  # a rough distance past this may come from a clipped row, and then bounds nothing
BUCKETS = 4  # for each distance to be sorted: most of them crowd at the far end
PATIENCE = 4  # leaves in a row whose boxes spare no query, after which leaves are measured untested
TINY = 1e-25  # covers underflow


def workspace(d: int, k: int, own: bool) -> tuple[np.ndarray, ...]:
    """The arrays that one thread of `walk_tree` works in, to find `k` points of `d` columns."""
    longest = 2 * k + 8 + WIDE  # a shortlist is cut back unless it has room for another leaf
    return (
        aligned((d + 7, WIDE), np.float32),
        aligned((k if own and k <= WIDE // 2 else 0, WIDE), np.float32),
        np.empty((WIDE, longest + WIDE), np.float32),
        np.empty((WIDE, longest), np.uint32),
        np.empty(longest + 3),
        np.empty((3, BUCKETS * longest + 2), np.uint32),
        np.empty((2, WIDE + 3), np.uint32),
    )


@in_place_kernel
def walk_tree(asked: Any, tree: Any, unit: float, error: float, least: Floats, work: Any, lists: Any) -> None:
    """Fill in the lists of the queries `Q[order]`, which fall in the leaves `homes`, in groups of `WIDE`.

    Each query measures its home first. Then the group visits the leaves home ^ 0, home ^ 1, home ^ 2, ...,
    which works outwards through ever larger subtrees, and skips any that is beyond every query's reach.

    If the queries are the points themselves, `least[a, b]` can spare nearly half of the work. It is NaN until
    leaf a has measured leaf b, and then the least rough distance from a to each point of b. Few of b's points
    then need to measure a. Threads may race for it, since NaN is always safe.
    """
    Q, framed, order, homes = asked
    P, panels, members, low, high = tree
    point, distance = lists
    scratch, best, rough, picks, exact, sorting, tallies = work
    sizes, active = tallies[0], tallies[1]
    k, d, width, full = point.shape[1], P.shape[1], len(low) // 2, picks.shape[1] - WIDE
    columns, reach, limits, tile = scratch[:d], scratch[d], scratch[d + 1], scratch[d + 2 :]

    for first in range(0, len(order), WIDE):
        rows, home = order[first : first + WIDE], homes[first : first + WIDE]
        middle = home[len(home) // 2]
        if len(best):
            _first_bounds(framed, rows, panels, middle, least, best)
        for i in range(WIDE):
            row, sizes[i] = rows[min(i, len(rows) - 1)], 0
            limits[i] = reach[i] = np.inf if i < len(rows) else -np.inf
            for f in range(d):
                columns[f, i] = framed[row, f]
            if len(best):
                half_norm = np.float64(framed[row, d])
                _narrow(limits, reach, i, _widened(best[k - 1, i], half_norm, error), half_norm, error)

        at_home, step, height, futile, finished = 0, 0, 0, 0, False
        while not finished:
            # Choose a leaf, and the `count` queries that must measure it.
            count, leaf, finished = 0, middle ^ step, step >= width
            if at_home < len(rows):
                leaf, finished = home[at_home], False
                while at_home < len(rows) and home[at_home] == leaf:
                    active[count] = at_home
                    count, at_home = count + 1, at_home + 1
            elif not finished:
                node = (width + leaf) >> height
                if not height and leaf < len(least) and least[leaf, middle, 0] < np.inf:
                    reached = max(load(least, (leaf, middle, 0)), 0) <= load(limits, (0,))
                elif not height and futile >= PATIENCE and leaf < len(panels):
                    reached = load(reach, (0,)) != -np.inf
                else:
                    reached = _within_reach(columns, low[node], high[node], reach)
                    futile = futile + (not height) if bit_count(reached) == WIDE else 0
                if reached and height:
                    height = max(height - 2, 0)  # testing every level would cost more than it saves
                    continue
                step += 1 << height
                height = lowest_bit(np.uint64(step)) & ~1
                while reached:
                    i = lowest_bit(reached)
                    active[count] = i
                    count += home[i] != leaf
                    reached &= reached - ONE
            if count:
                shortlists = active, limits, tile, rough, picks, sizes
                found = _measure(framed, rows, count, panels, (leaf, middle ^ step), shortlists)
                if len(least) and count == len(rows):
                    store(least, (middle, leaf, 0), load(tile, (4, 0)))
                if not found:
                    continue

            for place in range(len(rows) if finished else count):
                i = place if finished else active[place]
                if sizes[i] < full and not finished:
                    continue
                row, kth = rows[i], np.inf
                half_norm = np.float64(framed[row, d])
                if sizes[i] > k:
                    kth = _widened(_bound(rough[i], sizes[i], k), half_norm, error)
                    sizes[i] = _keep(rough[i], picks[i], sizes[i], _widened(kth, half_norm, error))
                if finished or sizes[i] > k + k // 2 + 4:  # rough distances cannot tell the rest apart
                    own_list = point[row], distance[row]
                    _settle(picks[i, : sizes[i]], members, Q[row], P, (exact, sorting), own_list)
                    sizes[i], kth = 0, distance[row, k - 1] * distance[row, k - 1] * unit
                _narrow(limits, reach, i, kth, half_norm, error)


@subkernel
def _first_bounds(framed: Floats, rows: Ints, panels: Floats, leaf: int, least: Floats, best: Floats) -> None:
    """For each point of a leaf, the `best` few rough distances to other leaves, or else within its own."""
    for j in range(len(best)):
        store(best, (j, 0), repeated(np.float32(np.inf)))
    for other in range(len(least)):
        _insert(best, load(least, (other, leaf, 0)))
    for i in range(0, 0 if len(least) else len(rows) - 3, 4):
        for distances in rough_tile(framed, rows[i], rows[i + 1], rows[i + 2], rows[i + 3], panels, leaf):
            _insert(best, distances)


@subkernel(forceinline=True)
def _insert(best: Floats, values: Any) -> None:
    """Keep each column of `best` in rising order. A NaN passes through."""
    for j in range(len(best)):
        held = load(best, (j, 0))
        store(best, (j, 0), min(values, held))
        values = max(held, values)


@subkernel
def _narrow(limits: Floats, reach: Floats, i: int, kth: float, half_norm: float, error: float) -> None:
    """Query i has k points within the true distance `kth`, so it need look no farther."""
    limits[i] = min(limits[i], _widened(kth, half_norm, error))
    # A box is measured by differences, whose only large error is the rounding of the rows.
    radius = np.sqrt(kth) * (1 + error) + np.sqrt(half_norm) * 2.0**-22
    reach[i] = min(reach[i], 2 * radius * radius + TINY)


@subkernel
def _widened(D: float | np.float32, half_norm: float, error: float) -> float:
    """A bound on a rough distance from the true one, or on the true one from the rough.

    They differ by at most error * (h(q) + h(p)), and h(p) <= 2 h(q) + 2 D.
    """
    bound = (np.float64(D) + 3 * error * half_norm + TINY) / (1 - 2 * error)
    return bound if bound < CLIPPED else np.inf


@subkernel
def _within_reach(columns: Floats, low: Floats, high: Floats, reach: Floats) -> np.uint64:
    """A bit for each query whose squared distance from the box is under its `reach`."""
    total = repeated(np.float32(0))
    for f in range(len(columns)):
        x = load(columns, (f, 0))
        gap = x - min(max(x, low[f]), high[f])
        total += gap * gap
    return total < load(reach, (0,))


@subkernel
def _measure(framed: Floats, rows: Ints, wanted: int, panels: Floats, leaves: Any, shortlists: Any) -> bool:
    """Add to each active query's shortlist the leaf's points within its limit.

    Returns whether there were any. `tile[4]` receives each point's least distance from the queries.
    """
    active, limits, tile, rough, picks, sizes = shortlists
    leaf, next_leaf = leaves
    found, width, least = False, panels.shape[1], repeated(np.float32(np.inf))
    active[wanted] = active[wanted + 1] = active[wanted + 2] = active[wanted - 1]
    for at in range(0, wanted, 4):
        for line in range(at * width // 16, (at + 4) * width // 16):  # a large tree comes from main memory
            prefetch(panels, (next_leaf, 0, 16 * line))
        a, b, c, e = active[at], active[at + 1], active[at + 2], active[at + 3]
        s0, s1, s2, s3 = rough_tile(framed, rows[a], rows[b], rows[c], rows[e], panels, leaf)
        least = min(min(min(s0, s1), min(s2, s3)), least)
        hits = s0 <= limits[a], s1 <= limits[b], s2 <= limits[c], s3 <= limits[e]
        if not hits[0] | hits[1] | hits[2] | hits[3]:
            continue
        found = True
        store(tile, (0, 0), s0)
        store(tile, (1, 0), s1)
        store(tile, (2, 0), s2)
        store(tile, (3, 0), s3)
        for t in range(min(4, wanted - at)):
            i, bits = active[at + t], hits[t]
            count = np.uint64(sizes[i])
            while bits:
                j = lowest_bit(bits)
                rough[i, count], picks[i, count] = tile[t, j], leaf * WIDE + j
                bits, count = bits & (bits - ONE), count + ONE
            sizes[i] = count
    store(tile, (4, 0), least)
    return found


@subkernel(fastmath={"nnan", "nsz"})
def _bound(values: Floats, count: int, k: int) -> np.float32:
    """A number with k of the first `count` values at or under it, and not many more. Found by bisection."""
    low, high = np.float32(0), np.float32(0)
    for j in range(count):
        high = max(high, values[j])
    store(values, (count,), repeated(np.float32(3e38)))
    for _ in range(40):
        middle, under = (low + high) * np.float32(0.5), 0
        for j in range(0, count, WIDE):
            under += bit_count(load(values, (j,)) <= middle)
        low, high = (middle, high) if under < k else (low, middle)
        if k <= under <= k + k // 32:
            break
    return high


@subkernel
def _keep(rough: Floats, picks: Ints, count: int, limit: float) -> np.uint64:
    kept = np.uint64(0)
    for j in range(count):
        value = rough[j]
        rough[kept], picks[kept] = value, picks[j]
        kept += np.uint64(value <= limit)
    return kept


@subkernel(fastmath={"nnan", "nsz"})
def _settle(picks: Ints, members: Ints, q: Floats, P: Floats, room: Any, own_list: Any) -> None:
    """Measure a query's shortlist exactly, and insert what belongs in its list."""
    exact, sorting = room
    point, distance = own_list
    k, count, last = np.uint64(len(point)), len(picks), len(picks) - 1
    for c in range(min(count, 16)):
        for f in range(0, min(len(q), 64), 8):
            prefetch(P, (members[picks[c]], f))
    for c in range(0, count, 4):  # four at once, because each sum waits on its own last step
        p0, p1 = members[picks[c]], members[picks[min(c + 1, last)]]
        p2, p3 = members[picks[min(c + 2, last)]], members[picks[min(c + 3, last)]]
        s0 = s1 = s2 = s3 = 0.0
        for f in range(len(q)):
            d0, d1, d2, d3 = q[f] - P[p0, f], q[f] - P[p1, f], q[f] - P[p2, f], q[f] - P[p3, f]
            s0, s1, s2, s3 = s0 + d0 * d0, s1 + d1 * d1, s2 + d2 * d2, s3 + d3 * d3
        exact[c], exact[c + 1], exact[c + 2], exact[c + 3] = s0, s1, s2, s3

    # One pass of a bucket sort leaves insertion almost nothing to do.
    starts, buckets, order = sorting[0], sorting[1], sorting[2]
    low, high = np.inf, 0.0
    for c in range(count):
        low, high = min(low, exact[c] if exact[c] > 0 else np.inf), max(high, exact[c])
    rate = BUCKETS * count / max(high - low, 1e-290)
    for b in range(BUCKETS * count + 2):
        starts[b] = 0
    for c in range(count):
        buckets[c], exact[c] = np.uint32(max(exact[c] - low, 0.0) * rate), np.sqrt(exact[c])
    for c in range(count):
        starts[buckets[c] + ONE] += 1
    before = np.uint32(0)
    for b in range(BUCKETS * count + 1):
        starts[b] = before = np.uint32(before + starts[b])
    for c in range(count):
        order[starts[buckets[c]]] = c
        starts[buckets[c]] += 1

    filled = k if distance[k - ONE] < np.inf else np.uint64(0)
    for c in range(count):
        r, p, at = exact[order[c]], members[picks[order[c]]], filled
        while at and (distance[at - ONE] > r or (distance[at - ONE] == r and point[at - ONE] > p)):
            if at < k:
                distance[at], point[at] = distance[at - ONE], point[at - ONE]
            at -= ONE
        if at < k:
            distance[at], point[at] = r, p
            filled = min(filled + ONE, k)
