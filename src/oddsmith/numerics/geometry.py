"""One set of rows, and the work on it that detectors share."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from oddsmith.errors import InputError
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.distances import rough_median, squared_distances_from
from oddsmith.numerics.jit import in_place_kernel
from oddsmith.numerics.neighbours import Neighbours, Search
from oddsmith.numerics.reference import ReferenceSet

MOST_NEIGHBOURS = 10**9  # 12 GB
GIANT_DISTANCE = 100  # times the root-mean-square distance of the nearer rows
GIANT_WEIGHT = 20  # times the sum of their squared distances
MIXER = np.uint64(0x9E3779B97F4A7C15)


class Distinct(NamedTuple):
    """The rows without their copies, in order of first appearance: X equals points[of_row]."""

    points: Floats
    counts: Ints
    of_row: Ints


@dataclass
class Watch:
    seconds: float = 0.0
    used: set[Hashable] = field(default_factory=set)


class _Piece(NamedTuple):
    value: Any
    seconds: float  # without the pieces that it needed
    needed: set[Hashable]


class Geometry:
    """Finite rows `X`, whose distances and neighbours are computed once, when they are first needed.

    Everything is about the distinct rows, called points, so identical rows always get identical answers.
    """

    def __init__(self, X: Floats) -> None:
        self.X = np.require(X, np.float64, ["C", "W"])  # numba would compile anew for any other kind
        self._pieces: dict[Hashable, _Piece] = {}
        self._watches: list[Watch] = []

    @property
    def distinct(self) -> Distinct:
        return self._shared("distinct", lambda: _distinct(self.X))

    @property
    def reference(self) -> ReferenceSet:
        return self._shared("reference", lambda: ReferenceSet(self.distinct.points))

    @property
    def search(self) -> Search:
        """Finds the points nearest to new rows. A detector may keep it."""
        return self._shared("search", lambda: Search(self.reference))

    @property
    def radius(self) -> float:
        """The root-mean-square distance of the rows from their mean, or 1 if they are all the same."""
        return self._shared("radius", lambda: float(np.sqrt((self.X - self.X[0]).var(axis=0).sum())) or 1.0)

    @property
    def giant_rows(self) -> Ints:
        """The few rows, if any, that lie so far out that each would outweigh all the others in a variance."""
        return self._shared("giant rows", lambda: _giant_rows(self.X))

    def neighbours(self, k: int) -> Neighbours:
        """The `k` nearest points of each point, itself first; or all, if there are fewer."""
        n = len(self.distinct.points)
        if n * min(k, n) > MOST_NEIGHBOURS:
            raise InputError(
                f"{k:,} neighbours for each of {n:,} rows is past the limit of {MOST_NEIGHBOURS:,} in all. "
                "Lower k, or fit on a sample and score the rest with decision_function."
            )
        longer = [key for key in self._pieces if isinstance(key, int) and key > k]
        if longer and not self._watches:  # a detector's time must not depend on which others have run
            return Neighbours(*(lists[:, :k].copy() for lists in self._pieces[min(longer)].value))
        return self._shared(k, lambda: self.search.among_points(k))

    @contextmanager
    def stopwatch(self) -> Iterator[Watch]:
        """Time a block, adding what the shared work that it found ready had cost."""
        watch, ready, start = Watch(), set(self._pieces), time.perf_counter()
        self._watches.append(watch)
        try:
            yield watch
        finally:
            self._watches.pop()
            watch.seconds = time.perf_counter() - start + self._cost(watch.used & ready)

    def _shared[Shared](self, key: Hashable, compute: Callable[[], Shared]) -> Shared:
        if key not in self._pieces:
            with self.stopwatch() as inner:
                value = compute()
            self._pieces[key] = _Piece(value, inner.seconds - self._cost(inner.used), inner.used)
        for watch in self._watches:
            watch.used |= {key} | self._pieces[key].needed
        return self._pieces[key].value

    def _cost(self, keys: set[Hashable]) -> float:
        return sum(self._pieces[key].seconds for key in keys)


def distinct_rows(X: Floats) -> tuple[Ints, Ints]:
    """The first of each set of identical rows, and the number of each row's set."""
    first = np.arange(len(X))
    _first_copies(X, np.full(2 << len(X).bit_length(), -1, np.int32), first)
    is_first = first == np.arange(len(X))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first]


def _distinct(X: Floats) -> Distinct:
    firsts, of_row = distinct_rows(X)
    return Distinct(X if len(firsts) == len(X) else X[firsts], np.bincount(of_row), of_row)


@in_place_kernel
def _first_copies(X: Floats, slots: Ints, first: Ints) -> None:
    """Point `first` at each row's earliest copy, by a hash table whose size is a power of two."""
    for i in range(len(X)):
        key = np.uint64(0)
        for f in range(X.shape[1]):
            bits = np.float64(X[i, f] + 0.0).view(np.uint64)  # adding 0.0 turns -0.0 into 0.0
            mixed = (bits ^ (bits >> np.uint64(32))) * MIXER + np.uint64(f) * np.uint64(0xBF58476D1CE4E5B9)
            key += (mixed ^ (mixed >> np.uint64(29))) * MIXER
        slot = np.int64(key >> np.uint64(33)) & (len(slots) - 1)
        while slots[slot] >= 0:
            same = True
            for f in range(X.shape[1]):
                same &= X[i, f] == X[slots[slot], f]
            if same:
                first[i] = slots[slot]
                break
            slot = (slot + 1) & (len(slots) - 1)
        else:
            slots[slot] = i


def _giant_rows(X: Floats) -> Ints:
    """At most a tenth of the rows, or one. Rows at the centre itself say nothing of the spread."""
    squares = squared_distances_from(X, rough_median(X))
    ordered = np.sort(squares[squares > 0])
    nearer = np.arange(max(1, len(ordered) - max(1, len(X) // 10)), len(ordered))
    sums = np.cumsum(ordered)[nearer - 1]
    giant = ordered[nearer] > sums * np.maximum(GIANT_WEIGHT, GIANT_DISTANCE**2 / nearer)
    return np.flatnonzero(squares >= ordered[nearer[giant]].min(initial=np.inf))
