"""The one writer of a study folder, and what it must know to do nothing twice."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout

from oddsmith.errors import InputError
from oddsmith.numerics.archive import replacing
from oddsmith.parentsets.parentset import Parentset
from oddsmith.sampling.benchmark import Benchmark
from oddsmith.store.migration import current_view, from_first_recipe, upgrade
from oddsmith.store.paths import without_folders
from oddsmith.store.schema import (
    DATABASE,
    SCHEMA,
    connect,
    detector_folder,
    load_parentset,
    parentset_file,
    records,
)

LOCK = "study.lock"

Row = dict[str, Any]
Recipe = Callable[[Parentset], Benchmark]  # light enough to send to a worker


class Result(NamedTuple):
    id: int
    fingerprint: str
    status: str
    auc: float | None = None
    ap: float | None = None
    seconds: float | None = None
    fit_seconds: float | None = None
    score_seconds: float | None = None
    message: str = ""
    scores: bytes | None = None


class Pending(NamedTuple):
    """A benchmark, and the detectors that have yet to score it."""

    id: int
    seed: int
    rows: int
    features: int
    fingerprints: list[str]

    @property
    def cost(self) -> int:
        """A rough measure of the work, for telling the time left."""
        return self.rows * (self.features + 20) * len(self.fingerprints)


class Wanted(NamedTuple):
    """The results that a run is after."""

    fingerprints: Sequence[str]
    computed_here: Collection[str] = ()  # those of the fingerprints for which a shipped result will not do
    retry_failed: bool = False
    keep_scores: bool = False

    def is_met_by(self, fingerprint: str, status: str, shipped: bool, has_scores: bool) -> bool:
        if shipped:
            return fingerprint not in self.computed_here
        return (has_scores or not self.keep_scores) if status == "ok" else not self.retry_failed


class StudyDatabase:
    """Each method that writes is one transaction, so whatever stops a run leaves a whole study behind."""

    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder, self._connection = folder, connection

    def config(self) -> Row:
        """The settings of the latest run."""
        row = self._connection.execute("SELECT config FROM runs ORDER BY rowid DESC").fetchone()
        return json.loads(row[0]) if row else {}

    def parentsets(self) -> dict[str, Row]:
        rows = records(self._connection, "SELECT * FROM parentsets ORDER BY parentset")
        return {row["parentset"]: row for row in rows}

    def detectors(self) -> dict[str, Row]:
        return {row["detector"]: row for row in records(self._connection, "SELECT * FROM detectors")}

    def load_parentset(self, name: str) -> Parentset:
        (row,) = records(self._connection, "SELECT digest FROM parentsets WHERE parentset = ?", name)
        return load_parentset(self.folder, name, row["digest"])

    def attempted(self, parentset: str) -> set[tuple[str, int]]:
        """The specs and replicates that are built or known to be infeasible."""
        query = "SELECT spec, replicate FROM benchmarks WHERE parentset = ?"
        return set(self._connection.execute(query, [parentset]))

    def row_sets(self, parentset: str, spec: str) -> set[str]:
        query = "SELECT row_set FROM benchmarks WHERE parentset = ? AND spec = ? AND row_set IS NOT NULL"
        return {row_set for (row_set,) in self._connection.execute(query, [parentset, spec])}

    def contents(self) -> dict[int, str]:
        """The digest of each built benchmark's content, by its id."""
        return dict(self._connection.execute("SELECT id, content FROM benchmarks WHERE content NOT NULL"))

    def built(self, benchmark: str) -> Row:
        query = "SELECT * FROM benchmarks WHERE benchmark = ? AND status != 'infeasible'"
        found = records(self._connection, query, benchmark)
        if not found:
            raise InputError(f"{self.folder} has no built benchmark {benchmark!r}. See `study.benchmarks`.")
        return found[0]

    def recipe(self, id: int) -> Recipe:
        query = "SELECT recipes.*, status, seed FROM recipes JOIN benchmarks USING (id) WHERE id = ?"
        (row,) = records(self._connection, query, id)
        if row.get("recipe"):
            return partial(Benchmark.from_recipe, recipe=row["recipe"])
        return partial(from_first_recipe, row, self.config()["setting"])

    def count_results(self, fingerprint: str) -> int:
        query = "SELECT count(*) FROM results WHERE fingerprint = ? AND NOT shipped"
        return self._connection.execute(query, [fingerprint]).fetchone()[0]

    def pending(self, parentset: str, wanted: Wanted) -> list[Pending]:
        stored = self._connection.execute(
            """SELECT id, fingerprint, results.status, shipped, scores.rowid NOT NULL
            FROM benchmarks JOIN results USING (id) LEFT JOIN scores USING (id, fingerprint)
            WHERE parentset = ?""",
            [parentset],
        )
        done = {(id, fingerprint) for id, fingerprint, *how in stored if wanted.is_met_by(fingerprint, *how)}
        benchmarks = self._connection.execute(
            """SELECT id, seed, rows, features FROM benchmarks
            WHERE parentset = ? AND status != 'infeasible' ORDER BY seed""",
            [parentset],
        )
        pending = []
        for id, seed, rows, features in benchmarks:
            lacking = [fingerprint for fingerprint in wanted.fingerprints if (id, fingerprint) not in done]
            if lacking:
                pending.append(Pending(id, seed, rows, features, lacking))
        return pending

    def add_run(self, config: Row, provenance: Row) -> None:
        text = json.dumps(config, default=lambda value: np.asarray(value).tolist())  # a grid may hold arrays
        with self._connection:
            self._insert("runs", {"config": text, "provenance": json.dumps(provenance)})

    def enrol(self, detectors: Iterable[Row], forgotten: Sequence[str]) -> None:
        """Add or update detectors, and take others out. Their results stay, hidden, and return with them."""
        stored = self.detectors()
        with self._connection:
            for table in ("detectors", "superseded"):
                self._connection.executemany(f"DELETE FROM {table} WHERE detector = ?", zip(forgotten))
            for row in detectors:
                name = row["detector"]
                if name not in stored:
                    self._insert("detectors", row)
                elif stored[name]["fingerprint"] == row["fingerprint"]:
                    self._update("detectors", row | {"package": stored[name]["package"]}, "detector", name)
                else:
                    self._insert("superseded", {"detector": name, "fingerprint": stored[name]["fingerprint"]})
                    undescribed = {"all_parameters": None, "batch_dependent": None}
                    self._update("detectors", row | undescribed, "detector", name)

    def add_detector_files(self, fingerprint: str, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            with replacing(detector_folder(self.folder, fingerprint) / name) as draft:
                draft.write_text(text, encoding="utf-8", newline="")

    def describe_detector(self, fingerprint: str, columns: Row) -> None:
        with self._connection:
            self._update("detectors", columns, "fingerprint", fingerprint)

    def refile(self, old_fingerprint: str, new_fingerprint: str) -> None:
        """Move a detector's results to a fingerprint that means the same detector."""
        with self._connection:
            for table in ("results", "detectors"):
                self._update(table, {"fingerprint": new_fingerprint}, "fingerprint", old_fingerprint)

    def add_parentset(self, parent: Parentset, source: str, source_digest: str, as_is: bool) -> None:
        parent.save(parentset_file(self.folder, parent.name))
        about = parent.about
        row = {
            "parentset": parent.name,
            "source": source,
            "source_digest": source_digest,
            "as_is": as_is,
            "own_split": parent.held_out is not None,
            "digest": parent.digest,
            "rows": len(parent.y),
            "anomalies": int(parent.y.sum()),
            "features": parent.X.shape[1],
            "anomaly_classes": ", ".join(map(str, about.get("anomaly_classes", ()))),
            "notes": "\n".join(about.get("notes", ())),
            **{key: about.get(key, "") for key in ("task", "labels", "oracle")},
            **{key: about.get(key) for key in ("accuracy", "log_loss")},
        }
        with self._connection:
            self._insert("parentsets", row)

    def set_families(self, families: Mapping[str, str]) -> None:
        with self._connection:
            for name, family in families.items():
                self._update("parentsets", {"family": family}, "parentset", name)

    def add_benchmarks(self, benchmarks: Iterable[tuple[Row, bytes | None]]) -> None:
        with self._connection:
            for row, recipe in benchmarks:
                id = self._insert("benchmarks", row, verb="INSERT")
                if recipe:
                    self._insert("recipes", {"id": id, "recipe": recipe})

    def add_results(self, results: Iterable[Result]) -> None:
        with self._connection:
            for result in results:
                row = result._asdict() | {"message": without_folders(result.message)}
                scores = row.pop("scores")
                self._insert("results", row)
                if scores:
                    self._insert(
                        "scores", {"id": result.id, "fingerprint": result.fingerprint, "scores": scores}
                    )

    def add_shipped(self, fingerprint: str, results: Sequence[Result], hardware: str, versions: Row) -> None:
        """Results that came with the package. They never replace one that was computed here."""
        columns = Result._fields[:-1]  # they hold no scores
        marks = ", ".join("?" * len(columns))
        query = f"INSERT OR IGNORE INTO results ({', '.join(columns)}, shipped) VALUES ({marks}, 1)"
        with self._connection:
            added = self._connection.executemany(query, (result[:-1] for result in results))
            if added.rowcount > 0:
                row = {"fingerprint": fingerprint, "hardware": hardware, "versions": json.dumps(versions)}
                self._insert("shipments", row)

    def _insert(self, table: str, row: Row, verb: str = "REPLACE") -> int | None:
        columns = ", ".join(f'"{column}"' for column in row)
        query = f"{verb} INTO {table} ({columns}) VALUES ({', '.join('?' * len(row))})"
        return self._connection.execute(query, list(row.values())).lastrowid

    def _update(self, table: str, columns: Row, key: str, value: str) -> None:
        changes = ", ".join(f'"{column}" = ?' for column in columns)
        query = f"UPDATE OR REPLACE {table} SET {changes} WHERE {key} = ?"
        self._connection.execute(query, [*columns.values(), value])


@contextmanager
def read_database(folder: Path) -> Iterator[StudyDatabase]:
    """A look at what a folder holds, which changes nothing. A new folder gives an empty database."""
    if (folder / DATABASE).is_file() and (folder / DATABASE).stat().st_size:
        with connect(folder, create=True) as connection, current_view(connection, folder) as view:
            connection.commit()  # planning may be slow, and must not keep a running study from writing
            yield StudyDatabase(folder, view)
        return
    if folder.is_file() or (folder.is_dir() and _holds_other_files(folder)):
        raise InputError(
            f"{folder} exists and is not a study, so it was left alone. Choose a new or empty --out."
        )
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(SCHEMA)
        yield StudyDatabase(folder, connection)


@contextmanager
def write_database(folder: Path) -> Iterator[StudyDatabase]:
    """The right to add to a study, which the system takes back if the process dies."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another oddsmith is writing to {folder}. Wait, or watch it with: oddsmith status {folder}"
        ) from None
    with held, connect(folder, create=True) as connection:
        upgrade(connection, folder)
        yield StudyDatabase(folder, connection)


def _holds_other_files(folder: Path) -> bool:
    ours = {DATABASE, f"{DATABASE}-journal", LOCK, ".DS_Store"}
    return any(path.name not in ours for path in folder.iterdir())
