"""A study as it stands: what was asked, what was built and what the detectors scored."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    folder: Path
    config: dict[str, Any]  # design, oracle, setting, seed, max_size, min_size
    runs: list[dict[str, Any]]  # each run's started, command, platform and versions {package: version}
    parentsets: pd.DataFrame
    detectors: pd.DataFrame
    benchmarks: pd.DataFrame
    results: pd.DataFrame

    def load(self, benchmarks: Iterable[str]) -> Iterator[Any]:
        raise NotImplementedError
