"""Compute a study's results again, and compare."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oddsmith.detectors.registry import BUILT_IN
from oddsmith.errors import InputError
from oddsmith.execution.pool import LocalPool
from oddsmith.plugins.algorithm import Algorithm, resolve
from oddsmith.plugins.pyod_models import PYOD_MODELS
from oddsmith.plugins.references import parse
from oddsmith.store.database import Pending, StudyDatabase
from oddsmith.store.schema import connect, detector_folder
from oddsmith.store.study import Study, open_study
from oddsmith.study import work
from oddsmith.study.options import RunOptions
from oddsmith.study.plan import limits_of, named_algorithms
from oddsmith.study.progress import Display
from oddsmith.study.request import Request, gather
from oddsmith.wording import listed

SAMPLED_RESULTS = 10  # of each detector
QUICK_ROWS = 20_000  # the sample takes larger benchmarks last
TOLERANCE = 1e-4  # another processor rounds differently, which may swap two rows whose scores all but tie

SAME, DIFFERENT, NOT_CHECKED = "same", "different", "not checked"


def verify(
    study: Study | str | Path,
    *,
    all: bool = False,
    detectors: Any = None,
    jobs: int | None = None,
    timeout: float | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Compute a sample of a study's results again, shipped ones included, and compare. It writes nothing.

    Built-ins and PyOD's short names are run by their stored names. No code is ever taken from the folder,
    so any other detector is checked only if you pass it.

    Parameters
    ----------
    study
        A study, or its folder.
    all
        Check every result, instead of a seeded ten for each detector.
    detectors
        The study's other detectors, given as to `run`.
    jobs
        Worker processes (default: one a core).
    timeout
        Seconds that a detector gets for one benchmark (default: 600); 0 for no limit.
    progress
        Whether to show how far the work has come.

    Returns
    -------
    pandas.DataFrame
        A row for each result in the sample: `benchmark`, `detector`, `shipped`, the stored `status`, `auc`
        and `ap`, the same three with `recomputed_` before them, and a `verdict` with a `note`. The verdict is
        "same" (AUC and AP within 0.0001), "different" or "not checked".

    Examples
    --------
    >>> options = {"detectors": "knn", "baselines": False, "progress": False, "report": False}
    >>> study = oddsmith.run("concrete", as_is=True, **options)
    >>> oddsmith.verify(study, progress=False)["verdict"].tolist()
    ['same']
    """
    request = gather(RunOptions(detectors=detectors, jobs=jobs, timeout=timeout))
    study = study if isinstance(study, Study) else open_study(study)
    if study.results.empty:
        raise InputError(f"The study in {study.folder} has no results to verify. Run `oddsmith run` on it.")
    algorithms, notes = _algorithms(study, named_algorithms(request))
    stored = study.results if all else _sample(study)
    stored = stored[["benchmark", "detector", "shipped", "status", "auc", "ap"]]
    checkable = stored[stored["detector"].isin(algorithms)]
    again = _recompute(study, checkable, algorithms, request, Display(progress))
    return _compared(stored.merge(again, how="left"), notes)


def _algorithms(study: Study, given: list[Algorithm]) -> tuple[dict[str, Algorithm], dict[str, str]]:
    """By their names in the study: the detectors that can be run, and what there is to say of any."""
    algorithms, notes = {}, {}
    for row in study.detectors.to_dict("records"):
        name = row["detector"]
        try:
            algorithms[name] = _among(given, row) or _by_stored_name(row, study.folder)
        except InputError as why:
            notes[name] = str(why)
            continue
        if algorithms[name].fingerprint != row["fingerprint"]:
            package = row["package"] or "your own code"
            notes[name] = f"Its code or version here is not the study's ({package})."
    for name in study.results.loc[study.results["stale"], "detector"].unique():
        notes.setdefault(name, "Some of its results are from an earlier version. Finish the run.")
    used = {algorithm.fingerprint for algorithm in algorithms.values()}
    for algorithm in given:
        if algorithm.fingerprint not in used:
            raise InputError(
                f"{algorithm.name} is none of the study's detectors: {listed(study.detectors['detector'])}. "
                "Give it the name that it has there, as in --detector NAME=file.py:Object."
            )
    return algorithms, notes


def _among(given: list[Algorithm], row: Any) -> Algorithm | None:
    """The one with the row's fingerprint, or else its reference, or else its name."""
    matches = [each for each in given if each.fingerprint == row["fingerprint"]]
    matches += [each for each in given if each.reference == row["reference"]]
    matches += [each for each in given if each.name == row["detector"]]
    return matches[0] if matches else None


def _by_stored_name(row: Any, folder: Path) -> Algorithm:
    """Short names only. Importing a file or module that a stranger's study names could run anything."""
    reference = row["reference"]
    text = parse(reference) if reference else None
    if text and text.place in BUILT_IN.keys() | PYOD_MODELS.keys():
        (algorithm,) = resolve(text.place, params=text.params)
        algorithm.require_installed()
        return algorithm
    remedy = f"To check it, add --detector '{reference or 'NAME=file.py:Object'}'."
    copy = detector_folder(folder, row["fingerprint"])
    raise InputError(f"{remedy} A copy of its code is in {copy}." if copy.is_dir() else remedy)


def _sample(study: Study) -> pd.DataFrame:
    """The same benchmarks for all detectors, as far as they have them, so that they share their work."""
    benchmarks = study.benchmarks.sample(frac=1, random_state=np.random.default_rng(study.config["seed"]))
    is_large = benchmarks["rows"].fillna(0) > QUICK_ROWS
    order = pd.concat([benchmarks[~is_large], benchmarks[is_large]])[["benchmark"]]
    return order.merge(study.results).groupby(["detector", "shipped"]).head(SAMPLED_RESULTS)


def _recompute(
    study: Study, stored: pd.DataFrame, algorithms: dict[str, Algorithm], request: Request, display: Display
) -> pd.DataFrame:
    wanted = stored[["benchmark", "detector"]].copy()
    wanted["fingerprint"] = wanted["detector"].map(lambda name: algorithms[name].fingerprint).astype(str)
    tasks = wanted.drop_duplicates(["benchmark", "fingerprint"])  # two names may stand for one detector
    names, pending, found = {}, defaultdict(list), []
    with connect(study.folder) as connection, LocalPool(request["jobs"]) as pool:
        database = StudyDatabase(study.folder, connection)
        for benchmark, fingerprints in tasks.groupby("benchmark")["fingerprint"]:
            row = database.built(str(benchmark))
            names[row["id"]] = benchmark
            task = Pending(row["id"], row["seed"], row["rows"], row["features"], list(fingerprints))
            pending[row["parentset"]].append(task)
        jobs = work.scoring_jobs(pending, algorithms.values(), limits_of(request), False, database, pool)
        with display.stage("Recomputing", len(tasks)) as advance:
            for batch in pool.run(jobs):
                results = [*several for several in batch]
                found += [(names[r.id], r.fingerprint, r.status, r.auc, r.ap) for r in results]
                advance(len(results))
    recomputed = {"recomputed_status": "str", "recomputed_auc": "float64", "recomputed_ap": "float64"}
    dtypes = {"benchmark": "str", "fingerprint": "str"} | recomputed
    again = pd.DataFrame(found, columns=list(dtypes)).astype(dtypes)
    return wanted.merge(again)[["benchmark", "detector", *recomputed]]


def _compared(table: pd.DataFrame, notes: dict[str, str]) -> pd.DataFrame:
    same = table["status"] == table["recomputed_status"]
    for metric in ("auc", "ap"):
        stored, again = table[metric], table[f"recomputed_{metric}"]
        same &= np.isclose(stored, again, rtol=0, atol=TOLERANCE, equal_nan=True)
    verdict = np.select([table["recomputed_status"].isna(), same], [NOT_CHECKED, SAME], DIFFERENT)
    return table.assign(verdict=verdict, note=[notes.get(name, "") for name in table["detector"]])
