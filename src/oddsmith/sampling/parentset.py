"""A labelled pool of rows from which benchmarks are drawn."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.seeds import digest


@dataclass(frozen=True, eq=False)
class Parentset:
    name: str
    X: Floats  # float64, each column z-scored
    y: Ints  # 1 for a candidate anomaly
    difficulty: Floats  # the oracle's probability of the wrong class
    feature_names: tuple[str, ...] = ()
    about: dict[str, Any] = field(default_factory=dict)  # how it was made, as plain JSON values

    @cached_property
    def digest(self) -> str:
        return digest(self.X, self.y, self.difficulty)
