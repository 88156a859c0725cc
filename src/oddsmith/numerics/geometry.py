"""One set of rows, and the work on it that detectors share."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from oddsmith.numerics.arrays import Floats


@dataclass
class Watch:
    seconds: float = 0.0


class Geometry:
    def __init__(self, X: Floats) -> None:
        self.X = np.ascontiguousarray(X, dtype=np.float64)

    @cached_property
    def D(self) -> Floats:
        return cdist(self.X, self.X)

    @cached_property
    def radius(self) -> float:
        return float(np.sqrt(self.X.var(axis=0).sum())) or 1.0

    @contextmanager
    def stopwatch(self) -> Iterator[Watch]:
        watch, start = Watch(), time.perf_counter()
        try:
            yield watch
        finally:
            watch.seconds = time.perf_counter() - start
