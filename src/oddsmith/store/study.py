"""A study as it stands: what was asked, what was built and what the detectors scored."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oddsmith.errors import InputError, suggest
from oddsmith.numerics.arrays import Floats
from oddsmith.parentsets.parentset import Parentset
from oddsmith.sampling.benchmark import Benchmark
from oddsmith.store.database import StudyDatabase
from oddsmith.store.migration import current_view
from oddsmith.store.schema import FORMAT_VERSION, connect, load_parentset, pragma
from oddsmith.wording import counted

_DTYPES = {"INTEGER": "Int64", "REAL": "float64", "TEXT": "str"}
_RESULT_COLUMNS = [
    *("benchmark", "parentset", "detector", "status", "auc", "ap", "seconds", "message"),
    *("fit_seconds", "score_seconds", "shipped", "stale"),
]


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """A study folder, read into tables. `run`, `generate` and `open_study` return one.

    Attributes
    ----------
    folder
        Where it is stored.
    config
        Its settings, such as `setting`, `seed` and `scaling`. One that shaped no benchmark is None.
    runs
        Each run's start, command, platform and package versions.
    parentsets
        A row for each labelled data set: its source, size, labels and family.
    detectors
        A row for each detector: its package, parameters and fingerprint.
    benchmarks
        A row for each benchmark that was asked for, built or not, with its measures.
    results
        A row for each benchmark and detector: `status`, `auc`, `ap` and `seconds`.
    shipped
        The `hardware` and `versions` behind results that came with the package. Empty if none did.

    Examples
    --------
    >>> study = oddsmith.generate("concrete", grid={"pd": 0, "nc": 0, "fi": 0, "rf": 5}, progress=False)
    >>> list(study.benchmarks["benchmark"])
    ['concrete-pd0-nc0-fi0-rf5-r0']
    """

    folder: Path
    config: dict[str, Any]
    runs: list[dict[str, Any]]
    parentsets: pd.DataFrame
    detectors: pd.DataFrame
    benchmarks: pd.DataFrame
    results: pd.DataFrame
    shipped: dict[str, Any] = field(default_factory=dict)

    def load(self, benchmarks: str | Iterable[str]) -> Iterator[Benchmark]:
        """Rebuild benchmarks as the detectors met them, with their `train` and `test` rows.

        Parameters
        ----------
        benchmarks
            One or more names from `study.benchmarks`.

        Examples
        --------
        >>> study = oddsmith.generate("concrete", as_is=True, setting="inductive", progress=False)
        >>> (benchmark,) = study.load("concrete-as-is-r0")
        >>> len(benchmark.train) + len(benchmark.test)
        1030
        """
        parent = lru_cache(maxsize=1)(self.parentset)
        with connect(self.folder) as connection:
            database = StudyDatabase(self.folder, connection)
            for name in [benchmarks] if isinstance(benchmarks, str) else benchmarks:
                row = database.built(name)
                yield database.recipe(row["id"])(parent(row["parentset"]))

    def parentset(self, name: str) -> Parentset:
        """One of the labelled data sets that the benchmarks were made from.

        Parameters
        ----------
        name
            A name from `study.parentsets`.

        Examples
        --------
        >>> oddsmith.generate("concrete", as_is=True, progress=False).parentset("concrete").X.shape
        (1030, 8)
        """
        return load_parentset(self.folder, name, _look_up(self.parentsets, "parentset", name)["digest"])

    def scores(self, benchmark: str, detector: str) -> pd.DataFrame:
        """A detector's scores for a benchmark's test rows, if the study was run with `keep_scores`.

        The columns are `row` (its place in the parentset, from 0, or -1 for an injected anomaly), `y` (1 for
        an anomaly) and `score`. The index is the row's place in the benchmark's `X`.

        Parameters
        ----------
        benchmark
            A name from `study.benchmarks`.
        detector
            A name from `study.detectors`.

        Examples
        --------
        >>> options = {"detectors": "tmd", "baselines": False, "progress": False, "report": False}
        >>> study = oddsmith.run("concrete", as_is=True, keep_scores=True, **options)
        >>> study.scores("concrete-as-is-r0", "tmd").shape
        (1030, 3)
        """
        _look_up(self.detectors, "detector", detector)
        ((built, scores),) = kept_scores(self, [benchmark])
        if detector not in scores:
            raise InputError(
                f"The study holds no scores of {detector} on {benchmark}. Run it again with --keep-scores, "
                "and name the detector with --detector. Shipped and failed results have none."
            )
        columns = {"row": built.rows[built.test], "y": built.y[built.test], "score": scores[detector]}
        return pd.DataFrame(columns, index=built.test)

    def progress(self) -> pd.DataFrame:
        """For each detector, how many results are `done`, `failed` and `left`. A stale one counts as left.

        Examples
        --------
        >>> options = {"detectors": "tmd", "baselines": False, "progress": False, "report": False}
        >>> oddsmith.run("concrete", as_is=True, **options).progress()
          detector  done  failed  left
        0      tmd     1       0     0
        """
        current = self.results[~self.results["stale"]] if "stale" in self.results else self.results
        ok = current["status"] == "ok"
        done, failed = (
            current["detector"][chosen].value_counts().reindex(self.detectors["detector"], fill_value=0)
            for chosen in (ok, ~ok)
        )
        left = self._built - done - failed
        return pd.DataFrame({"done": done, "failed": failed, "left": left}).reset_index()

    @property
    def _built(self) -> int:
        return int((self.benchmarks["status"] != "infeasible").sum())

    def __repr__(self) -> str:
        return (
            f"Study in {self.folder}: {counted(self._built, 'benchmark')} from "
            f"{counted(len(self.parentsets), 'data set')}, {counted(len(self.results), 'result')} "
            f"({self.config['design']} design, {self.config['setting']} setting)"
        )

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self))}</p>{self.progress().to_html(index=False)}"


def open_study(folder: str | Path) -> Study:
    """Read a study folder. This changes nothing and runs no stored code, and a run may be under way.

    Parameters
    ----------
    folder
        The `out` folder of `run` or `generate`, from this or an earlier release.

    Examples
    --------
    >>> _ = oddsmith.generate("concrete", as_is=True, out="mine", progress=False)
    >>> oddsmith.open_study("mine")
    Study in mine: 1 benchmark from 1 data set, 0 results (as-is design, static setting)
    """
    folder = Path(folder)
    with connect(folder) as connection, current_view(connection, folder) as view:
        config = StudyDatabase(folder, view).config()
        runs = [json.loads(run) for (run,) in view.execute("SELECT provenance FROM runs ORDER BY rowid")]
        parentsets = _read(view, "parentsets", "parentset")
        detectors = _read(view, "detectors", "rowid")
        superseded = _read(view, "superseded", "rowid DESC")
        benchmarks = _read(view, "benchmarks", "parentset, spec, replicate")
        results = _read(view, "results", "id")
        shipments = _read(view, "shipments", "rowid")
    if not config:
        raise InputError(f"The study in {folder} has not started. Run `oddsmith run` on it.")
    results = _newest(results, benchmarks, detectors, superseded)
    shipments = shipments[shipments["fingerprint"].isin(results.loc[results["shipped"], "fingerprint"])]
    detectors = detectors.fillna({"batch_dependent": 0, "all_parameters": "{}"})
    return Study(
        folder,
        _completed(config, benchmarks),
        runs,
        parentsets.fillna({"family": parentsets["parentset"]}).astype({"as_is": bool, "own_split": bool}),
        detectors.astype({"built_in": bool, "own": bool, "batch_dependent": bool}),
        benchmarks.drop(columns=["id", "row_set", "content"]),
        results[_RESULT_COLUMNS],
        _provenance_of(shipments),
    )


def kept_scores(study: Study, benchmarks: Iterable[str]) -> Iterator[tuple[Benchmark, dict[str, Floats]]]:
    """Each benchmark, with the scores of its test rows by each detector whose scores were kept."""
    names = list(benchmarks)
    query = """SELECT detector, scores FROM benchmarks JOIN scores USING (id)
        JOIN detectors USING (fingerprint) WHERE benchmark = ? ORDER BY detectors.rowid"""
    with connect(study.folder) as connection:
        can_hold_scores = pragma(connection, "user_version") == FORMAT_VERSION
        for name, benchmark in zip(names, study.load(names), strict=True):
            rows = connection.execute(query, [name]).fetchall() if can_hold_scores else []
            yield benchmark, {detector: np.frombuffer(scores, "<f8") for detector, scores in rows}


def _read(database: sqlite3.Connection, table: str, order: str) -> pd.DataFrame:
    dtypes = {name: _DTYPES[kind] for _, name, kind, *_ in database.execute(f"PRAGMA table_info({table})")}
    rows = database.execute(f"SELECT * FROM {table} ORDER BY {order}").fetchall()
    return pd.DataFrame(rows, columns=list(dtypes)).astype(dtypes)


def _newest(
    results: pd.DataFrame, benchmarks: pd.DataFrame, detectors: pd.DataFrame, superseded: pd.DataFrame
) -> pd.DataFrame:
    """Each detector's newest result on each benchmark, in an order that does not depend on the run's."""
    current = detectors[["detector", "fingerprint"]]
    versions = pd.concat([current.assign(stale=False), superseded.assign(stale=True)], ignore_index=True)
    named = results.merge(versions.reset_index(names="age"))
    named = named.merge(benchmarks[["id", "benchmark", "parentset"]].reset_index(names="benchmark_place"))
    named = named.merge(detectors[["detector"]].reset_index(names="detector_place"))
    named = named.sort_values(["benchmark_place", "detector_place", "age"])
    return named.drop_duplicates(["id", "detector"], ignore_index=True).astype({"shipped": bool})


def _completed(config: dict[str, Any], benchmarks: pd.DataFrame) -> dict[str, Any]:
    """A run records only the settings that applied. This adds what holds in place of the others."""
    otherwise: dict[str, Any] = dict.fromkeys(["oracle", "min_size", "limit", "train_share"])
    otherwise |= {"design": "as-is", "grid": [], "max_size": config.get("as_is_max_size")}
    otherwise |= {"scaling": "z-scored", "focus": [], "keep_scores": False}
    built = {"replicates": int(benchmarks["replicate"].max()) + 1} if len(benchmarks) else {}
    return otherwise | config | built


def _provenance_of(shipments: pd.DataFrame) -> dict[str, Any]:
    if shipments.empty:
        return {}
    versions = {name: version for text in shipments["versions"] for name, version in json.loads(text).items()}
    return {"hardware": "; ".join(shipments["hardware"].unique()), "versions": versions}


def _look_up(table: pd.DataFrame, column: str, name: str) -> pd.Series:
    found = table[table[column] == name]
    if found.empty:
        raise InputError(f"The study has no {column} {name!r}. {suggest(str(name), table[column])}")
    return found.iloc[0]
