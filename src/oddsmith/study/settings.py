"""A study's settings: what was asked outranks the stored study, which outranks the preset."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from oddsmith.errors import InputError
from oddsmith.sampling.designs import DESIGNS, specs_of
from oddsmith.sampling.specs import MAX_SPECS, Spec
from oddsmith.sampling.splits import Setting
from oddsmith.study.presets import DEMO_LIMIT, PRESETS

# A source's kind: how its benchmarks come about.
DRAWN, AS_IS, SUITE = "drawn", "as-is", "suite"

# These make a study what it is. Each binds later runs once it has shaped a benchmark.
FIXED = (
    *("design", "oracle", "setting", "seed", "max_size", "min_size"),
    *("as_is_max_size", "scaling", "train_share", "copies_together"),
)
_OUTLAST_THE_PRESET = (*FIXED, "numeric_only", "focus", "keep_scores")


@dataclass(frozen=True)
class Settings:
    """What a study remembers of its options, and all that its workers need of them."""

    preset: str = "quick"
    design: str = "thesis"
    oracle: Any = "held-out"
    setting: Setting = "static"
    seed: int = 0
    max_size: int = 6000
    min_size: int = 50
    as_is_max_size: int | None = None
    scaling: Any = "z-scored"
    train_share: float = 0.5
    copies_together: bool = True  # whether equal rows stay on one side of a split
    preset_sources: bool = False  # whether the sources are the preset's, as none was named
    all_as_is: bool = False  # whether a source is taken as it is unless the user says otherwise
    numeric_only: bool = False  # whether reading drops categories and rows with gaps, as in the papers
    grid: Collection[dict[str, Any]] = ()
    replicates: int = 1
    limit: int | None = None
    reachable_only: bool = False  # whether the limit passes over specs that a parentset surely cannot meet
    focus: Collection[str] = ()
    keep_scores: bool = False

    def specs(self) -> list[Spec]:
        """The design's default grid, or else the user's grids, one after another."""
        grids = [{key: _values(key, value) for key, value in grid.items()} for grid in self.grid]
        return specs_of(self.design, grids, self.setting)

    def unused(self, kinds: Collection[str]) -> dict[str, str]:
        """The settings that shape no benchmark of these kinds of source, each with the reason."""
        unused: dict[str, str] = {}
        if DRAWN not in kinds:
            why = "sources that are taken as they are have no benchmarks drawn from them"
            unused |= dict.fromkeys(["design", "grid", "limit", "oracle", "min_size", "max_size"], why)
        elif not DESIGNS[self.design].needs_oracle:
            unused |= dict.fromkeys(["oracle", "min_size"], f"the {self.design} design does not use it")
        if AS_IS not in kinds:
            unused["as_is_max_size"] = "no source is taken as it is"
            if DRAWN not in kinds or DESIGNS[self.design].scaling == "none":
                why = "benchmarks are drawn from z-scored rows. It is for --as-is and --design injected"
                unused["scaling"] = why
        if self.setting == "static":
            why = "the static setting fits on all rows. Add --setting inductive or --setting clean"
            unused |= dict.fromkeys(["train_share", "copies_together"], why)
        return unused

    def record(self, kinds: Collection[str]) -> dict[str, Any]:
        """The settings that apply to a study with these kinds of source."""
        unused = self.unused([DRAWN if kind == SUITE else kind for kind in kinds])
        return {key: value for key, value in vars(self).items() if key not in unused}


def settle(request: Mapping[str, Any], stored: Mapping[str, Any]) -> Settings:
    """All but the sizes, which `settle_sizes` adds once the sources are known."""
    names = {field.name for field in fields(Settings)}
    asked = {key: value for key, value in request.items() if key in names - {"max_size"}}
    preset = asked.get("preset") or stored.get("preset", "quick")
    has_sources = bool(request.get("sources"))
    lasting = {key: stored[key] for key in _OUTLAST_THE_PRESET if key in stored}
    remembered: dict[str, Any] = {}
    if preset == stored.get("preset"):
        remembered = {"preset_sources": False} | {key: stored[key] for key in names if key in stored}
    if has_sources and preset == "quick" and remembered.get("reachable_only"):
        del remembered["reachable_only"]
        remembered.pop("limit", None)  # the demo's few specs are for its many sources
    values = lasting | PRESETS[preset].settings | remembered | asked

    design = DESIGNS[values.get("design", Settings.design)]
    values.setdefault("setting", design.settings[0])
    values["preset_sources"] = not has_sources and values.get("preset_sources", True)
    if "design" in asked:
        values["all_as_is"] = False
    if "grid" in asked:
        values["limit"] = asked.get("limit")  # a grid that the user spelled out is wanted whole
    elif "limit" not in remembered | asked:
        if design.take_all_specs:
            values["limit"] = None
        elif preset == "quick" and not has_sources:
            values |= {"limit": DEMO_LIMIT, "reachable_only": True}
    return Settings(**values)


def settle_sizes(
    settings: Settings, request: Mapping[str, Any], stored: Mapping[str, Any], kinds: Collection[str]
) -> Settings:
    """`max_size` bounds the kinds of source that it is given with. A preset's does not thin as-is files."""
    if "max_size" in request and DRAWN in kinds:
        settings = replace(settings, max_size=request["max_size"])
    if "max_size" in request and AS_IS in kinds:
        settings = replace(settings, as_is_max_size=request["max_size"])
    if "min_size" not in request and "min_size" not in stored:
        settings = replace(settings, min_size=min(settings.min_size, settings.max_size // 2))
    if settings.min_size > settings.max_size:
        raise InputError(f"min_size ({settings.min_size}) is above max_size ({settings.max_size}). Lower it.")
    return settings


def refuse_unused(settings: Settings, request: Mapping[str, Any], kinds: Collection[str]) -> None:
    """No option is ignored in silence."""
    unused = settings.unused(kinds)
    if AS_IS in kinds:
        unused.pop("max_size", None)
    if request.get("scaling") == "z-scored":
        unused.pop("scaling", None)  # drawn benchmarks are just that
    if SUITE in kinds:
        frozen = "the standard suite is frozen"
        if set(kinds) == {SUITE}:
            unused = dict.fromkeys([*unused, "seed", "replicates"], frozen)
        unused |= dict.fromkeys(["design", "train_share"], frozen)
        if settings.setting == "inductive":
            raise InputError("The standard suite has the static and the clean setting, not inductive.")
    for option, why in unused.items():
        if option in request:
            raise InputError(f"{flag(option)} cannot apply here, because {why}.")


def refuse_conflicts(settings: Settings, stored: Mapping[str, Any], folder: object) -> None:
    differences = [
        f"{key.removeprefix('as_is_')} is {stored[key]} there, not {getattr(settings, key)}"
        for key in FIXED
        if key in stored and stored[key] != getattr(settings, key)
    ]
    if differences and stored["preset"] != settings.preset:
        differences.insert(0, f"preset is {stored['preset']} there, not {settings.preset}")
    if differences:
        raise InputError(
            f"This run conflicts with the study in {folder}: {'; '.join(differences)}. "
            "Use its values, or another --out."
        )


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _values(key: str, value: Any) -> Any:
    """A sweep, `{from = 0.1, to = 0.6, steps = 6}`, as its list of values."""
    if not isinstance(value, dict):
        return value
    try:
        if set(value) != {"from", "to", "steps"} or not 1 <= value["steps"] <= MAX_SPECS:
            raise ValueError
        values = np.linspace(value["from"], value["to"], value["steps"])
    except TypeError, ValueError:
        raise InputError(
            f"Write the sweep of {key} as {{ from = 0.1, to = 0.6, steps = 6 }}, not {value}."
        ) from None
    return (values.round() if key in ("size", "copies") else values).tolist()
