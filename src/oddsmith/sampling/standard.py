"""The standard suite: frozen benchmarks on the bundled parentsets, as scripts/freeze_suite.py drew them."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from oddsmith.errors import InputError
from oddsmith.numerics.archive import read_archive
from oddsmith.parentsets.parentset import Parentset
from oddsmith.sampling.benchmark import Benchmark
from oddsmith.sampling.specs import TargetedSpec

VERSION = 1
DIGEST = "3269193e007327916525f387d8fd3c91850535b129c75f137b1f2e850d94624f"
SETTINGS = ("static", "clean")

# How the benchmarks were chosen, and so how to draw their like from another table.
GRID = {
    "difficulty": (0.02, 0.1, 0.25, 0.42, 0.6),
    "clusteredness": (-0.7, 0.0, 0.7, 1.4),
    "irrelevance": (1.0, 1.2, 1.5, 2.0),
    "frequency": (0.02, 0.05, 0.1),
}
SPECS_EACH = 21
MAX_SIZE = 1000

FILE = Path(__file__).with_name("standard.npz")
FORMAT = f"standard suite {VERSION}"


class SuiteBenchmark(NamedTuple):
    spec: TargetedSpec
    seed: int  # for the detectors
    measures: dict[str, float]
    benchmark: Benchmark


def suite_names() -> tuple[str, ...]:
    return tuple(_recipes()[0])


def suite_specs(name: str) -> list[TargetedSpec]:
    return [TargetedSpec(**recipe["spec"]) for recipe in _recipes()[0][name]]


def suite_benchmarks(parent: Parentset, setting: str) -> list[SuiteBenchmark]:
    """The benchmarks of one of the suite's parentsets. Both settings have the same rows."""
    if setting not in SETTINGS:
        raise InputError(f"The standard suite has the settings {' and '.join(SETTINGS)}, not {setting!r}.")
    facts, arrays = _recipes()
    ends = np.cumsum([recipe["measures"]["rows"] for recipe in facts[parent.name]])
    rows = arrays[f"{parent.name} rows"].astype(np.int64)
    held_out = np.unpackbits(arrays[f"{parent.name} held out"], count=len(rows)).astype(bool)
    found = []
    for spec, recipe, end in zip(suite_specs(parent.name), facts[parent.name], ends, strict=True):
        own = slice(end - recipe["measures"]["rows"], end)
        split = held_out[own] if setting == "clean" else None
        noise = recipe["noise_seed"], recipe["noise_columns"]
        benchmark = Benchmark(parent, rows[own], *noise, held_out=split)
        found.append(SuiteBenchmark(spec, recipe["seed"], dict(recipe["measures"]), benchmark))
    return found


@cache
def _recipes() -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    return read_archive(FILE, FORMAT)
