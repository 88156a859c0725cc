"""Enter a run's detectors in its study, and say why any of them is computed anew or not at all."""

import json

from oddsmith.detectors.registry import BUILT_IN
from oddsmith.plugins.algorithm import Algorithm
from oddsmith.store.database import Row, StudyDatabase
from oddsmith.store.migration import FIRST_PACKAGE
from oddsmith.store.paths import without_folders
from oddsmith.study.plan import Plan
from oddsmith.study.progress import Display
from oddsmith.study.shipped import shipment_of
from oddsmith.wording import counted, listed


def enrol(plan: Plan, database: StudyDatabase, display: Display) -> None:
    _carry_over_first_release(plan.algorithms, database)
    stored = database.detectors()
    holders = {row["fingerprint"]: name for name, row in stored.items()}
    rows = [_row(algorithm) for algorithm in plan.algorithms]
    recomputed: dict[str, list[str]] = {}
    for algorithm, row in zip(plan.algorithms, rows, strict=True):
        name, before = algorithm.name, stored.get(algorithm.name)
        if before and before["fingerprint"] == algorithm.fingerprint:
            continue
        database.add_detector_files(algorithm.fingerprint, algorithm.source_files)
        found = database.count_results(algorithm.fingerprint)
        if found:
            twin = holders.get(algorithm.fingerprint, "one that ran here before")
            display.say(
                f"{name} is the same detector as {twin}, so it takes {counted(found, 'stored result')}. "
                "`oddsmith verify` recomputes results."
            )
        elif before and database.count_results(before["fingerprint"]):
            recomputed.setdefault(_what_changed(algorithm, before, row), []).append(name)
    for cause, names in recomputed.items():
        display.say(f"Computing {listed(names)} anew: {cause}. Each old result shows until it is replaced.")
    database.enrol(rows, forgotten=plan.request.get("forget", ()))


def add_shipped_results(plan: Plan, database: StudyDatabase, display: Display) -> None:
    contents, stored = database.contents(), database.detectors()
    count = detectors = 0
    for baseline in plan.takes_shipped:
        shipment = shipment_of(baseline, plan.settings.preset)
        results = shipment.results(baseline.fingerprint, contents) if shipment else []
        if not (shipment and results):
            continue
        database.add_shipped(baseline.fingerprint, results, shipment.hardware, shipment.versions)
        description = dict(shipment.description)
        if plan.settings.setting == "static":
            description["batch_dependent"] = False
        if stored[baseline.name]["package"] and database.count_results(baseline.fingerprint):
            del description["package"]  # the column then speaks for the results computed here
        database.describe_detector(baseline.fingerprint, description)
        count, detectors = count + len(results), detectors + 1
    if count:
        display.say(
            f"{counted(count, 'result')} of {counted(detectors, 'baseline')} came with oddsmith. "
            "To compute a baseline here, name it with --detector."
        )
        if plan.settings.keep_scores:
            display.say("Only the results that are computed here have their scores kept.")


def _carry_over_first_release(algorithms: list[Algorithm], database: StudyDatabase) -> None:
    """oddsmith 0.1.0 filed built-ins under the package's version. Those that have not changed stay done."""
    stored = database.detectors()
    for algorithm in algorithms:
        before = stored.get(algorithm.name, {})
        unchanged = _is_plain_built_in(algorithm) and BUILT_IN[algorithm.name].version == 1
        if unchanged and before.get("built_in") and before["package"] == FIRST_PACKAGE:
            database.refile(before["fingerprint"], algorithm.fingerprint)


def _what_changed(algorithm: Algorithm, before: Row, after: Row) -> str:
    if before["parameters"] != after["parameters"]:
        return f"the parameters were ({before['parameters']}) and are ({after['parameters']})"
    if before["reference"] != after["reference"]:
        return f"the name stood for {before['reference'] or 'a Python object'}"
    if algorithm.built_in:
        return "this release of oddsmith scores differently"
    if before["package"] == FIRST_PACKAGE:
        return f"{FIRST_PACKAGE} stored no copy of the code to compare with"
    old, new = _versions(before["package"]), _versions(after["package"])
    changed = [name for name in new if name in old and old[name] != new[name]]
    upgrades = listed(f"{name} was {old[name]} and is {new[name]}" for name in changed)
    return upgrades or "the code, or a value that it uses, has changed"


def _versions(packages: str) -> dict[str, str]:
    return dict(package.partition(" ")[::2] for package in packages.split(", "))


def _is_plain_built_in(algorithm: Algorithm) -> bool:
    return algorithm.built_in and algorithm.name == algorithm.reference and not algorithm.parameters


def _row(algorithm: Algorithm) -> Row:
    return {
        "detector": algorithm.name,
        "built_in": _is_plain_built_in(algorithm),
        "reference": without_folders(algorithm.reference or ""),
        "parameters": without_folders(algorithm.parameters),
        "fingerprint": algorithm.fingerprint,
        "own": algorithm.own,
        "group": algorithm.group,
        "grid_point": without_folders(json.dumps(algorithm.grid_point, default=str)),
        "package": algorithm.package,
    }
