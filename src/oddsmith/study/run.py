"""Run a study: plan, subtract what is done, do the rest, and save as it comes."""

import platform
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import fields
from datetime import UTC, datetime
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from oddsmith import __version__
from oddsmith.errors import InputError
from oddsmith.execution.pool import Job, LocalPool, Pool
from oddsmith.keywords import keywords_of
from oddsmith.parentsets.families import find_families
from oddsmith.parentsets.parentset import Parentset
from oddsmith.plugins.algorithm import Algorithm
from oddsmith.store.database import StudyDatabase, read_database, write_database
from oddsmith.store.paths import shareable_command
from oddsmith.store.study import Study, open_study
from oddsmith.study import work
from oddsmith.study.enrolment import add_shipped_results, enrol
from oddsmith.study.options import DetectorOptions, GenerateOptions, RunOptions
from oddsmith.study.plan import Plan, limits_of, make_plan
from oddsmith.study.progress import Display
from oddsmith.study.request import gather
from oddsmith.study.settings import AS_IS, DRAWN, SUITE
from oddsmith.study.sources import is_named
from oddsmith.wording import counted, listed
lazy from oddsmith.execution.cluster import ClusterPool
lazy from oddsmith.report.write import write_report

MOST_SOURCES_DESCRIBED = 10


@keywords_of(RunOptions)
def run(options: RunOptions) -> Study:
    """Build benchmarks from the sources, run the detectors on them and write `report.html`.

    Called again with the same `out`, it computes only what the study lacks. Besides text, `detectors` takes
    classes, estimators and functions: one, a list or a {name: detector} dict.

    Examples
    --------
    >>> def distance(X):
    ...     return np.linalg.norm(X, axis=1)
    >>> study = oddsmith.run(
    ...     "concrete", detectors=[distance, "knn"], baselines=False, limit=3, progress=False, report=False
    ... )
    >>> list(study.detectors["detector"])
    ['distance', 'knn']
    """
    study = _advance(options, scoring=True)
    if options.report:
        with Display(options.progress).step("Writing the report"):
            write_report(study, paper=None)
    return study


@keywords_of(GenerateOptions)
def generate(options: GenerateOptions) -> Study:
    """Build a study's benchmarks as `run` does, and stop before the detectors.

    Examples
    --------
    >>> grid = {"frequency": [0.02, 0.05], "size": 400}
    >>> study = oddsmith.generate("concrete", design="targeted", grid=grid, progress=False)
    >>> study.benchmarks["anomalies"].tolist()
    [8, 20]
    """
    return _advance(options, scoring=False)


def _advance(options: GenerateOptions, scoring: bool) -> Study:
    request, display = gather(options), Display(options.progress)
    for_detectors = [field.name for field in fields(DetectorOptions) if field.name in request]
    if for_detectors and not scoring:
        display.say(f"Left for `oddsmith run --config {options.config}`: {listed(for_detectors)}.")
    folder = request["out"]
    with read_database(folder) as database:
        before, plan = database.config(), make_plan(request, database, display, scoring)
    with ExitStack() as stack:
        local = stack.enter_context(LocalPool(request["jobs"]))
        pool: Pool = local
        if "scheduler" in request:
            pool = stack.enter_context(ClusterPool(request["scheduler"]))
        database = stack.enter_context(write_database(folder))
        if database.config() != before:
            raise InputError(f"Another oddsmith has just written to {folder}. Run the command again.")
        database.add_run(plan.record(), _provenance())
        enrol(plan, database, display)
        _prepare(plan, database, local, display, compiling=scoring and pool is local)
        _find_families(database, display)
        _build(plan, database, pool, display)
        if scoring:
            add_shipped_results(plan, database, display)
            _score(plan, database, pool, display)
    study = open_study(folder)
    if (study.benchmarks["status"] == "infeasible").all():
        reasons = study.benchmarks.drop_duplicates(["parentset", "reason"]).head(5)
        raise InputError(
            "No benchmark could be built.\n" + "\n".join(reasons["benchmark"] + ": " + reasons["detail"])
        )
    return study


def _prepare(plan: Plan, database: StudyDatabase, pool: Pool, display: Display, compiling: bool) -> None:
    if not plan.new:
        return
    largest_first = sorted(plan.new, key=lambda name: -plan.new[name].shape[0] * plan.new[name].shape[1])
    own = [name for name, new in plan.new.items() if not is_named(new.source.path)]
    described = next((names for names in (largest_first, own) if len(names) <= MOST_SOURCES_DESCRIBED), [])
    drawing = any(new.source.kind == DRAWN for new in plan.new.values())

    def jobs() -> Iterator[Job[Any]]:
        for name in largest_first:
            yield partial(work.prepare, plan.new[name].load(), plan.new[name].source, plan.settings)
        if compiling:
            computed = [each for each in plan.algorithms if each.fingerprint in plan.wanted.computed_here]
            yield from work.compile_ahead(computed, plan.specs if drawing else [])

    with_notes = 0
    with display.stage("Preparing data sets", len(plan.new)) as advance:
        for batch in pool.run(jobs()):
            for parent in filter(None, batch):
                new = plan.new.pop(parent.name)  # which lets go of its table
                database.add_parentset(parent, new.source.origin, new.digest, new.source.kind == AS_IS)
                if parent.name in described:
                    display.say(_description(parent))
                elif parent.name in own:
                    with_notes += bool(parent.about.get("notes"))
                advance(1)
    if with_notes:
        display.say(
            f"`study.parentsets` has notes on the reading of {counted(with_notes, 'file')}. "
            "`oddsmith inspect FILE` shows one file's."
        )


def _description(parent: Parentset) -> str:
    labels = parent.about.get("labels", "labelled as given.")
    return "\n  ".join([f"{parent.name}: {labels}", *parent.about.get("notes", ())])


def _find_families(database: StudyDatabase, display: Display) -> None:
    """A new parentset may join two families, so all are looked at again."""
    stored = database.parentsets()
    if any(row["family"] is None for row in stored.values()):
        with display.step("Looking for related data sets"):
            database.set_families(find_families(map(database.load_parentset, stored)))


def _build(plan: Plan, database: StudyDatabase, pool: Pool, display: Display) -> None:
    unbuilt = {name: plan.unbuilt(source, database) for name, source in plan.sources.items()}

    def jobs() -> Iterator[Job[list[work.Built]]]:
        for name in filter(unbuilt.get, unbuilt):
            parent = pool.share(name, partial(database.load_parentset, name))
            if plan.sources[name].kind == SUITE:
                yield partial(work.build_suite, parent, plan.settings)
                continue
            for spec, replicates in unbuilt[name].items():
                taken = database.row_sets(name, spec.key)
                yield partial(work.build, parent, spec, replicates, taken, plan.settings)

    total = sum(len(replicates) for specs in unbuilt.values() for replicates in specs.values())
    with display.stage("Building benchmarks", total, "infeasible") as advance:
        for batch in pool.run(jobs()):
            built = [*several for several in batch]
            database.add_benchmarks(built)
            advance(len(built), sum(recipe is None for _, recipe in built))


def _score(plan: Plan, database: StudyDatabase, pool: Pool, display: Display) -> None:
    pending = {name: database.pending(name, plan.wanted) for name in database.parentsets()}
    benchmarks = [*several for several in pending.values()]
    costs = {benchmark.id: benchmark.cost for benchmark in benchmarks}
    counts = Counter([*benchmark.fingerprints for benchmark in benchmarks])
    algorithms = [each for each in plan.algorithms if each.fingerprint in counts]
    unfailed = {each.fingerprint: each.name for each in algorithms}
    limits = limits_of(plan.request)
    jobs = work.scoring_jobs(pending, algorithms, limits, plan.settings.keep_scores, database, pool)
    with display.stage("Running detectors", counts.total(), "failed", sum(costs.values())) as advance:
        _describe_detectors(plan, algorithms, database, pool, display)
        for batch in pool.run(jobs):
            results = [*several for several in batch]
            database.add_results(results)
            failures = [result for result in results if result.status != "ok"]
            for failure in failures:  # at once, so that nobody waits hours to learn of a typo
                if failure.fingerprint in unfailed:
                    name = unfailed.pop(failure.fingerprint)
                    display.say(f"First failure of {name} ({failure.status}): {failure.message}")
            advance(len(results), len(failures), sum(costs[several[0].id] for several in batch))


def _describe_detectors(
    plan: Plan, algorithms: list[Algorithm], database: StudyDatabase, pool: Pool, display: Display
) -> None:
    stored, limits = database.detectors(), limits_of(plan.request)
    last_found = "all_parameters" if plan.settings.setting == "static" else "batch_dependent"
    unknown = [each for each in algorithms if stored[each.name][last_found] is None]
    for batch in pool.run(partial(work.describe, each, plan.settings, limits) for each in unknown):
        for algorithm, found in batch:
            if found:
                database.describe_detector(algorithm.fingerprint, found)
            if found.get("batch_dependent"):
                display.say(
                    f"{algorithm.name}'s score for a row depends on the other test rows, so it learns from "
                    "rows that its rivals never see. The report marks it."
                )


def _provenance() -> dict[str, Any]:
    requirements = [line for line in metadata.requires("oddsmith") or () if "extra ==" not in line]
    required = [re.split(r"[^\w-]", line)[0] for line in requirements]
    from_command = Path(sys.argv[0]).stem == "oddsmith" or Path(sys.argv[0]).parent.name == "oddsmith"
    return {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "command": shareable_command(["oddsmith", *sys.argv[1:]]) if from_command else "the Python API",
        "platform": f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
        "versions": {"oddsmith": __version__} | {name: metadata.version(name) for name in required},
    }
