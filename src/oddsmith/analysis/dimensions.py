"""The problem dimensions of each design: their levels, and the measure that stands behind each."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from oddsmith.store.study import Study

NAMES = ("difficulty", "clusteredness", "irrelevance", "frequency")
FREE = "free"  # the targeted design's level for a dial that was left alone

_RATES = ("0.001", "0.005", "0.01", "0.05", "0.1")
_RANGES = ("under 1/6", "1/6 to 1/3", "1/3 to 1/2", "1/2 and over")
_THESIS = {
    "difficulty": ("pd", ("any", *_RANGES)),
    "clusteredness": ("nc", ("any", "scattered", "clustered")),
    "irrelevance": ("fi", ("none", "α = 1.2", "α = 1.5", "α = 2")),
    "frequency": ("rf", ("any", *_RATES)),
}
_BUCKETS = ("high scatter", "medium scatter", "low scatter", "low cluster", "medium cluster", "high cluster")


class Dimension(NamedTuple):
    name: str  # one of NAMES
    level: str  # the column that `with_levels` adds: an ordered categorical of short text, such as "pd2"
    labels: dict[str, str]  # level -> words for an axis, in order
    measure: str  # the column of what was measured


def dimensions(study: Study) -> list[Dimension]:
    """The dimensions of the study's design. The workshop's has no irrelevance."""
    design = study.config["design"]
    return [
        Dimension(
            name,
            f"{name}_level",
            labels,
            "anomaly_difficulty" if name == "difficulty" and design != "thesis" else name,
        )
        for name, (_, labels) in _levels(study).items()
    ]


def with_levels(study: Study) -> pd.DataFrame:
    """The study's benchmarks with each dimension's level column, which as-is benchmarks leave empty."""
    designed = study.benchmarks["design"] != "as-is"
    columns = {
        f"{name}_level": pd.Categorical.from_codes(
            codes.where(designed).fillna(-1).to_numpy(int), pd.Index(list(labels)), ordered=True
        )
        for name, (codes, labels) in _levels(study).items()
    }
    return study.benchmarks.assign(**columns)


def _levels(study: Study) -> dict[str, tuple[pd.Series, dict[str, str]]]:
    """For each dimension, every benchmark's place among the levels, and the levels' labels."""
    benchmarks, design = study.benchmarks, study.config["design"]
    if design == "targeted":
        designed = benchmarks["design"] != "as-is"
        return {name: _asked(benchmarks[f"asked_{name}"].astype(float), designed) for name in NAMES}
    if design == "workshop":
        nu = benchmarks["clusteredness"].astype(float)
        bucket = pd.Series(np.digitize(nu, np.log([0.25, 0.5, 1, 2, 4])), nu.index).where(nu.notna())
        return {
            "difficulty": (benchmarks["pd"] - 1, _named("easy", "medium", "hard", "very hard")),
            "clusteredness": (bucket, _named(*_BUCKETS)),
            "frequency": (benchmarks["rf"] - 1, _named(*_RATES)),
        }
    return {
        name: (benchmarks[short], {f"{short}{i}": f"{short}{i}: {word}" for i, word in enumerate(words)})
        for name, (short, words) in _THESIS.items()
    }


def _asked(values: pd.Series, designed: pd.Series) -> tuple[pd.Series, dict[str, str]]:
    def level(value: float) -> str:
        return FREE if np.isnan(value) else f"{value + 0.0:.12g}"

    labels = _named(*map(level, values[designed].drop_duplicates().sort_values(na_position="first")))
    return values.map(level).map({name: i for i, name in enumerate(labels)}), labels


def _named(*levels: str) -> dict[str, str]:
    return {level: level for level in levels}
