"""The part of a study that is analysed: some or all of its parentsets, and the design that they follow."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oddsmith.errors import InputError, suggest
from oddsmith.numerics.arrays import Mask
from oddsmith.sampling.designs import DESIGNS, Design, dimensions
from oddsmith.sampling.dimensions import Dimension
from oddsmith.store.study import Study


@dataclass(frozen=True, eq=False)
class Selection:
    study: Study
    design: Design
    dimensions: list[Dimension]
    parentsets: pd.DataFrame
    benchmarks: pd.DataFrame  # with each one's family, and a `level_column` for each dimension

    @property
    def designed(self) -> pd.DataFrame:
        """The benchmarks of the design. A study of drawn benchmarks may hold whole files beside them."""
        return self.benchmarks[self.benchmarks["design"] == self.design.name]

    @property
    def built(self) -> pd.DataFrame:
        return self.designed[self.designed["status"] != "infeasible"]


def select(study: Study, parentsets: Iterable[str] | None = None) -> Selection:
    known = list(study.parentsets["parentset"])
    names = known if parentsets is None else as_names(parentsets)
    for name in names:
        if name not in known:
            raise InputError(f"The study in {study.folder} has no parentset {name!r}. {suggest(name, known)}")
    chosen = study.parentsets[study.parentsets["parentset"].isin(names)]
    benchmarks = study.benchmarks[study.benchmarks["parentset"].isin(names)]
    design = _main_design(study, benchmarks)
    found = dimensions(design, study.benchmarks)
    added = {level_column(dimension): dimension.of_benchmark.loc[benchmarks.index] for dimension in found}
    added["family"] = benchmarks["parentset"].map(chosen.set_index("parentset")["family"])
    return Selection(study, DESIGNS[design], found, chosen, benchmarks.assign(**added))


def complete_cases(scored: Mask) -> tuple[Mask, Mask]:
    """The benchmarks (rows) and detectors (columns) to compare, with no gap between them.

    Detectors join in order of how many benchmarks they scored. One that would leave under half of the first
    one's benchmarks stays out, so that a broken or barely started detector cannot empty the comparison.
    """
    counts = scored.sum(axis=0)
    common, compared = np.any(scored, axis=1), np.zeros(len(counts), bool)
    for column in np.argsort(-counts, kind="stable"):
        if 2 * (common & scored[:, column]).sum() >= counts.max():
            compared[column] = True
            common &= scored[:, column]
    return common, compared


def as_names(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def level_column(dimension: Dimension) -> str:
    return f"{dimension.name}_level"


def _main_design(study: Study, benchmarks: pd.DataFrame) -> str:
    """The study's own design, unless only the whole files beside it have results."""
    scored = benchmarks[benchmarks["benchmark"].isin(study.results["benchmark"].unique())]
    present = list((scored if len(scored) else benchmarks)["design"].unique())
    return present[0] if len(present) == 1 else study.config["design"]
