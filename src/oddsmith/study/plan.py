"""Everything that a run is asked to do, settled and checked."""

import sys
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from oddsmith.errors import InputError, suggest
from oddsmith.execution.limits import Limits, default_gigabytes
from oddsmith.numerics.seeds import derive_seed
from oddsmith.parentsets.parentset import Parentset
from oddsmith.plugins.algorithm import Algorithm, resolve, with_distinct_names
from oddsmith.sampling import standard
from oddsmith.sampling.designs import DESIGNS
from oddsmith.sampling.reach import within_reach
from oddsmith.sampling.specs import AsIsSpec, Spec, balanced
from oddsmith.store.database import Row, StudyDatabase, Wanted
from oddsmith.store.paths import without_folders
from oddsmith.study.presets import PRESETS
from oddsmith.study.progress import Display
from oddsmith.study.request import Request
from oddsmith.study.settings import (
    AS_IS,
    SUITE,
    Settings,
    refuse_conflicts,
    refuse_unused,
    settle,
    settle_sizes,
)
from oddsmith.study.sources import NewSource, Source, read_sources, stored_kind, wanted_sources

DEFAULT_TIMEOUT = 600


@dataclass(frozen=True)
class Plan:
    request: Request
    settings: Settings
    sources: dict[str, Source]
    new: dict[str, NewSource]
    kinds: set[str]  # of all the study's sources, this run's included
    specs: list[Spec]
    algorithms: list[Algorithm]
    takes_shipped: list[Algorithm]  # the baselines whose shipped results stand in for computing them

    @cached_property
    def wanted(self) -> Wanted:
        """A baseline whose library is absent has its shipped results and no others."""
        runnable = {each.fingerprint: None for each in self.algorithms if _is_installed(each)}
        computed_here = runnable.keys() - {algorithm.fingerprint for algorithm in self.takes_shipped}
        retry_failed = self.request.get("retry_failed", False)
        return Wanted(list(runnable), computed_here, retry_failed, self.settings.keep_scores)

    def unbuilt(self, source: Source, database: StudyDatabase) -> dict[Spec, list[int]]:
        """The specs and replicates that are asked of a source and that the study has not tried."""
        name, attempted = source.name, database.attempted(source.name)
        if source.kind == SUITE:
            return {} if attempted else {spec: [0] for spec in standard.suite_specs(name)}
        specs: list[Spec] = [AsIsSpec()] if source.kind == AS_IS else self.specs
        if 0 < (self.settings.limit or 0) < len(specs):
            specs = self._thinned(specs, None if name in self.new else database.load_parentset(name))
        replicates = range(self.settings.replicates)
        unbuilt = {spec: [r for r in replicates if (spec.key, r) not in attempted] for spec in specs}
        return {spec: left for spec, left in unbuilt.items() if left}

    def _thinned(self, specs: list[Spec], parent: Parentset | None) -> list[Spec]:
        """Each parentset takes its own part of the grid, so that together they cover more of it."""
        settings = self.settings
        if parent and settings.reachable_only:
            specs = within_reach(parent, specs, settings.max_size, settings.min_size) or specs
        seed = derive_seed(settings.seed, parent.seed_key if parent else None)
        return balanced(specs, settings.limit or len(specs), seed)

    def record(self) -> dict[str, Any]:
        sources = [source.record(self.request["out"]) for source in self.sources.values()]
        return self.settings.record(self.kinds) | {"sources": sources}


def make_plan(request: Request, database: StudyDatabase, display: Display, scoring: bool) -> Plan:
    """Refuse what is wrong before anything is written, the quickest checks first."""
    parentsets, detectors = database.parentsets(), database.detectors()
    # A run that was refused at its first source binds no later one.
    stored = database.config() if parentsets or not request.get("sources") else {}
    settings = settle(request, stored)
    sources = wanted_sources(request, settings, stored, parentsets)
    kinds = {source.kind for source in sources}
    settings = settle_sizes(settings, request, stored, kinds)
    refuse_unused(settings, request, kinds)
    refuse_conflicts(settings, stored, request["out"])
    if "memory" in request and sys.platform != "linux":
        raise InputError("--memory cannot apply here, because only Linux enforces it.")
    specs = settings.specs()

    algorithms, takes_shipped = _algorithms(request, settings, detectors) if scoring else ([], [])
    if scoring:
        settings = _with_checked_names(settings, request, algorithms, detectors)
    named, new = read_sources(sources, request, parentsets, display)
    _check_new_sources(new, request, settings)
    kinds |= set(map(stored_kind, parentsets.values()))
    return Plan(request, settings, named, new, kinds, specs, algorithms, takes_shipped)


def limits_of(request: Request) -> Limits:
    seconds = request.get("timeout", DEFAULT_TIMEOUT)
    return Limits(seconds or None, request.get("memory") or default_gigabytes(request["jobs"]))


def named_algorithms(request: Request) -> list[Algorithm]:
    """The detectors that the user asked for. Their names enter a study, so they hold no folders."""
    algorithms = []
    for choice in request.get("detectors", ()):
        for algorithm in resolve(choice["use"], choice.get("name"), choice.get("params"), choice["grid"]):
            algorithm.require_installed()
            name, group = without_folders(algorithm.name), without_folders(algorithm.group)
            algorithms.append(replace(algorithm, name=name, group=group))
    return algorithms


def _is_installed(algorithm: Algorithm) -> bool:
    try:
        algorithm.require_installed()
    except InputError:
        return False
    return True


def _algorithms(
    request: Request, settings: Settings, stored: dict[str, Row]
) -> tuple[list[Algorithm], list[Algorithm]]:
    """All of the run's detectors, and those that may take shipped results: baselines that were not named."""
    preset = PRESETS[settings.preset]
    baselines = [resolve(name)[0] for name in preset.baselines if request.get("baselines", True)]
    named = named_algorithms(request)
    references = {name: row["reference"] for name, row in stored.items()}
    algorithms = with_distinct_names([*baselines, *named], references)
    for algorithm in algorithms:
        if settings.setting != "static" and not algorithm.scores_new_rows:
            raise InputError(
                f"{algorithm.name} cannot score new rows, as the {settings.setting} setting needs. "
                "Write it as f(training_rows, new_rows), or give it a decision_function."
            )
    if not (algorithms or request.get("forget")):
        raise InputError("With --no-baselines there is no detector to run. Add one with --detector.")
    asked_for = {algorithm.fingerprint for algorithm in named}
    unnamed = [baseline for baseline in baselines if baseline.fingerprint not in asked_for]
    return algorithms, unnamed if preset.has_shipped_results else []


def _with_checked_names(
    settings: Settings, request: Request, algorithms: list[Algorithm], stored: dict[str, Row]
) -> Settings:
    """Check the names in `forget` and `focus`. A forgotten detector leaves the focus."""
    groups = {name: row["group"] for name, row in stored.items()}
    for name in request.get("forget", ()):
        if name not in stored:
            raise InputError(f"The study has no detector {name!r} to forget. {suggest(name, stored)}")
        if any(algorithm.name == name for algorithm in algorithms):
            raise InputError(f"This run would add {name} again. Leave it out, or pass --no-baselines.")
        groups.pop(name, None)
    groups |= {algorithm.name: algorithm.group for algorithm in algorithms}
    known = [*groups, *groups.values()]
    for name in request.get("focus", ()):
        if name not in known:
            raise InputError(f"The study has no detector {name!r} to focus on. {suggest(name, known)}")
    return replace(settings, focus=[name for name in settings.focus if name in known])


def _check_new_sources(new: dict[str, NewSource], request: Request, settings: Settings) -> None:
    for each in new.values():
        may_lack_labels = each.source.kind != AS_IS and not DESIGNS[settings.design].needs_oracle
        if not (each.has_labels or may_lack_labels):
            raise InputError(f"Say which column of {each.source.origin} holds the labels: --target COLUMN.")
    if new and "train_share" in request and all(each.has_own_split for each in new.values()):
        raise InputError("--train-share cannot apply here, because each source brings its own split.")
    if new and "oracle" in request and all(isinstance(each.source.path, Parentset) for each in new.values()):
        raise InputError("--oracle cannot apply here, because a Parentset has its difficulties already.")
