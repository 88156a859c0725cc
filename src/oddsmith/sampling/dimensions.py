"""The problem dimensions of each design, as the analysis needs them: levels, words and measures."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy import pandas as pd

from oddsmith.sampling.specs import BUCKETS, DIFFICULTY_RANGES, FREQUENCIES, IRRELEVANCES, KINDS, InjectedSpec

type Keys = pd.Series  # an alias, so that a worker that only draws benchmarks never loads pandas

# Each dimension's title on an axis, and its meaning.
WORDS = {
    "difficulty": (
        "Difficulty",
        "How likely a classifier that knows the labels is to put a row in the wrong class.",
    ),
    "clusteredness": (
        "Clusteredness",
        "How much closer together the anomalies lie than the normal rows: the log of the ratio of variances.",
    ),
    "irrelevance": (
        "Irrelevant columns",
        "The factor by which added columns of noise lengthen the distances between rows.",
    ),
    "frequency": ("Share of anomalies", "The anomalies' share of the rows."),
    "kind": ("Kind of anomaly", "The source's own anomalies, or one of ADBench's four synthetic kinds."),
    "strength": ("Strength", "How far synthetic anomalies depart from normal rows; 1 is ADBench's setting."),
    "contamination": (
        "Anomalies among the training rows",
        "The anomalies' share of the training rows. The test rows stay the same.",
    ),
    "copies": (
        "Copies of each training anomaly",
        "How many times each anomaly occurs among the training rows. The test rows stay the same.",
    ),
}
_RANGE_WORDS = ("under 1/6", "1/6 to 1/3", "1/3 to 1/2", "1/2 and over")
_SPREADS = ("high scatter", "medium scatter", "low scatter", "low cluster", "medium cluster", "high cluster")
_SPREAD_EDGES = [-math.inf, *np.log([0.25, 0.5, 1, 2, 4]), math.inf]


class Level(NamedTuple):
    key: str  # short and stable, as in a model's term: "pd2"
    label: str  # plain words for an axis
    band: tuple[float, float] | None = None  # the range that it asks of the measure
    free: bool = False  # it leaves the dimension to the data


class Dimension(NamedTuple):
    name: str
    levels: tuple[Level, ...]
    of_benchmark: Keys  # ordered keys; missing for a benchmark that is not on this axis
    measure: str | None = None  # the column of what was measured
    ends: tuple[str, str] | None = None  # the levels to contrast; None to contrast by the measure
    measured: bool = False  # the levels are ranges of the measure, and were not asked for
    panels: str | None = None  # the dimension whose levels each have a curve along this one

    @property
    def title(self) -> str:
        return WORDS[self.name][0]

    @property
    def meaning(self) -> str:
        return WORDS[self.name][1]

    @property
    def set_labels(self) -> list[str]:
        """The labels of the levels that do not leave it to the data."""
        return [level.label for level in self.levels if not level.free]


def thesis_dimensions(benchmarks: pd.DataFrame) -> list[Dimension]:
    def controlled(
        name: str, column: str, levels: Sequence[Level], ends: tuple[str, str] | None
    ) -> Dimension:
        keyed = tuple(level._replace(key=f"{column}{number}") for number, level in enumerate(levels))
        return Dimension(name, keyed, _keys(benchmarks[column], keyed), name, ends)

    free = Level("", "any", free=True)
    spreads = [Level("", "scattered", band=(-math.inf, 0)), Level("", "clustered", band=(0, math.inf))]
    irrelevances = [_number("irrelevance", alpha) for alpha in IRRELEVANCES]
    return [
        controlled("difficulty", "pd", [free, *_difficulty_buckets()], ("pd1", "pd3")),
        controlled("clusteredness", "nc", [free, *spreads], None),
        controlled("irrelevance", "fi", irrelevances, ("fi0", "fi3")),
        controlled("frequency", "rf", [free, *_frequencies()], ("rf1", "rf5")),
    ]


def workshop_dimensions(benchmarks: pd.DataFrame) -> list[Dimension]:
    def controlled(name: str, column: str, levels: tuple[Level, ...], measure: str) -> Dimension:
        return Dimension(name, levels, _keys(benchmarks[column] - 1, levels), measure, _ends(levels))

    spreads = tuple(Level(words, words) for words in _SPREADS)
    spread = pd.cut(benchmarks["clusteredness"].astype(float), _SPREAD_EDGES, right=False, labels=False)
    return [
        controlled("difficulty", "pd", _difficulty_buckets(), "anomaly_difficulty"),
        Dimension("clusteredness", spreads, _keys(spread, spreads), "clusteredness", measured=True),
        controlled("frequency", "rf", _frequencies(), "frequency"),
    ]


def targeted_dimensions(benchmarks: pd.DataFrame) -> list[Dimension]:
    return [
        _as_asked(name, benchmarks)._replace(measure="anomaly_difficulty" if name == "difficulty" else name)
        for name in ("difficulty", "clusteredness", "irrelevance", "frequency")
    ]


def injected_dimensions(benchmarks: pd.DataFrame) -> list[Dimension]:
    """Each dial is read where the others are at rest, if the study has them at rest."""
    dials = ("strength", "contamination", "copies")

    def along(name: str) -> pd.DataFrame:
        chosen = benchmarks[benchmarks["asked_kind"] != "real"] if name == "strength" else benchmarks
        for dial in dials:
            at_rest = chosen[f"asked_{dial}"].astype(float) == getattr(InjectedSpec(), dial)
            if dial != name and at_rest.any():
                chosen = chosen[at_rest]
        return chosen

    asked = along("kind")["asked_kind"]
    kinds = tuple(Level(kind, kind) for kind in KINDS if (asked == kind).any())
    places = asked.map({level.key: place for place, level in enumerate(kinds)})
    curves = [_as_asked(dial, along(dial))._replace(panels="kind") for dial in dials]
    return [Dimension("kind", kinds, _keys(places, kinds)), *curves]


def _as_asked(name: str, benchmarks: pd.DataFrame) -> Dimension:
    """A level for each number that was asked for."""
    asked = benchmarks[f"asked_{name}"].astype(float).fillna(-math.inf)
    values = np.unique(asked)
    free = Level("free", "any", free=True)
    levels = tuple(free if value == -math.inf else _number(name, float(value)) for value in values)
    places = asked.map({value: place for place, value in enumerate(values)})
    return Dimension(name, levels, _keys(places, levels), ends=_ends(levels))


def _number(name: str, value: float) -> Level:
    key = label = f"{value + 0.0:.12g}"
    if name in ("frequency", "contamination"):
        label = f"{100 * value:.10g}%"
    elif name == "irrelevance":
        label = "none" if value == 1 else f"×{key}"
    return Level(key, label, (value, value))


def _difficulty_buckets() -> tuple[Level, ...]:
    return tuple(
        Level(bucket, f"{bucket} ({words})", band=band)
        for bucket, words, band in zip(BUCKETS, _RANGE_WORDS, DIFFICULTY_RANGES[1:], strict=True)
    )


def _frequencies() -> tuple[Level, ...]:
    return tuple(_number("frequency", frequency) for frequency in FREQUENCIES if frequency)


def _ends(levels: Sequence[Level]) -> tuple[str, str] | None:
    keys = [level.key for level in levels if not level.free]
    return (keys[0], keys[-1]) if len(keys) > 1 else None


def _keys(places: pd.Series, levels: Sequence[Level]) -> pd.Series:
    """Places among the levels as their keys."""
    codes = places.astype(float).fillna(-1).astype(int)
    keys = pd.Index([level.key for level in levels])
    return pd.Series(pd.Categorical.from_codes(codes, keys, ordered=True), places.index)
