"""What the rest of the package needs to know of each design, so that it never tests a design's name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

lazy import pandas as pd

from oddsmith.errors import InputError
from oddsmith.sampling.dimensions import (
    Dimension,
    injected_dimensions,
    targeted_dimensions,
    thesis_dimensions,
    workshop_dimensions,
)
from oddsmith.sampling.specs import InjectedSpec, Spec, TargetedSpec, grid
from oddsmith.sampling.splits import Setting

type FindDimensions = Callable[[pd.DataFrame], list[Dimension]]


@dataclass(frozen=True)
class Design:
    name: str
    summary: str  # how its benchmarks are made
    dimensions: FindDimensions
    needs_oracle: bool = True
    settings: tuple[Setting, ...] = ("static", "inductive", "clean")  # the first is its default
    scaling: str = "none"  # its default; a parentset with an oracle is z-scored already
    paper: Literal["thesis", "workshop"] | None = None  # whose tables apply to it
    distinct_replicates: bool = True  # a replicate with the rows of an earlier one is dropped
    take_all_specs: bool = False  # its specs form curves, which a default limit would break


DESIGNS = {
    design.name: design
    for design in (
        Design(
            "thesis",
            "Each benchmark is a draw of rows that meets one level of each of the thesis's four dimensions.",
            thesis_dimensions,
            paper="thesis",
        ),
        Design(
            "workshop",
            "Each benchmark takes its anomalies from one bucket of difficulty, close together or far apart "
            "(a reconstruction of the 2013 study).",
            workshop_dimensions,
            paper="workshop",
        ),
        Design(
            "targeted",
            "Each benchmark has random normal rows, and anomalies picked to have the difficulty and "
            "clusteredness asked for.",
            targeted_dimensions,
            paper="thesis",
        ),
        Design(
            "as-is",
            "Each data set is a benchmark as it stands, with its own anomalies.",
            lambda benchmarks: [],
            needs_oracle=False,
            scaling="z-scored",
            distinct_replicates=False,
        ),
        Design(
            "injected",
            "Each benchmark has a data set's normal rows, and anomalies of one kind: its own, or synthetic "
            "ones as in ADBench.",
            injected_dimensions,
            needs_oracle=False,
            settings=("inductive", "clean"),
            scaling="z-scored",
            distinct_replicates=False,
            take_all_specs=True,
        ),
    )
}


def dimensions(design: str, benchmarks: pd.DataFrame) -> list[Dimension]:
    """A design's dimensions, with a level for each of a study's benchmarks that is of that design."""
    found = DESIGNS[design].dimensions(benchmarks[benchmarks["design"] == design])
    return [each._replace(of_benchmark=each.of_benchmark.reindex(benchmarks.index)) for each in found]


def specs_of(design: str, grids: Sequence[Mapping[str, Any]] = (), setting: Setting = "static") -> list[Spec]:
    """The design's default specs, or else those of the user's grids, one after another."""
    defaults: dict[str, Any] = {}  # for the fields that a grid leaves out, in place of the default grid's
    if design == "targeted" and grids:
        defaults = vars(TargetedSpec())
    if design == "injected":
        defaults = {"contamination": 0} if setting == "clean" else {}
        grids = grids or _injected_curves(setting)
    specs = [*grid(design, **{**defaults, **given}) for given in grids or [{}]]
    for spec in specs:
        check_setting(spec, setting)
    return list(dict.fromkeys(specs))


def check_setting(spec: Spec, setting: Setting) -> None:
    allowed = DESIGNS[spec.design].settings
    if setting not in allowed:
        raise InputError(
            f"The {spec.design} design takes the setting {' or '.join(allowed)}, not {setting!r}."
        )
    if isinstance(spec, InjectedSpec) and setting == "clean" and spec.contamination:
        raise InputError(
            f"The clean setting trains on no anomalies, so contamination cannot be {spec.contamination}. "
            "Use the inductive setting, or contamination 0."
        )


def _injected_curves(setting: Setting) -> list[dict[str, Any]]:
    strengths: dict[str, Any] = {"strength": (0.1, 0.25, 0.5, 1)}
    if setting == "clean":
        return [strengths]
    return [strengths, {"contamination": (0, 0.02, 0.05, 0.1, 0.2)}, {"copies": (1, 3, 6)}]
