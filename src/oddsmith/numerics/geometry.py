"""One set of rows, and the work on it that detectors share."""

from oddsmith.numerics.arrays import Floats


class Geometry:
    def __init__(self, X: Floats) -> None:
        self.X = X
