"""Studies of format 1, as oddsmith 0.1.0 wrote them, brought to the current format with their meaning."""

import json
import shlex
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from oddsmith.parentsets.parentset import Parentset
from oddsmith.sampling.benchmark import Benchmark
from oddsmith.sampling.splits import Setting, with_split
from oddsmith.store.paths import path_from_study, shareable_command, without_folders
from oddsmith.store.schema import FORMAT_VERSION, load_parentset, pragma, records
lazy from oddsmith.parentsets.families import find_families

FIRST_PACKAGE = "oddsmith 0.1.0"

_NEW_COLUMNS = {
    "parentsets": "family TEXT, own_split INTEGER DEFAULT 0",
    "detectors": 'own INTEGER, "group" TEXT, grid_point TEXT, package TEXT, all_parameters TEXT, '
    "batch_dependent INTEGER",
    "benchmarks": "asked_kind TEXT, asked_strength REAL, asked_contamination REAL, asked_copies INTEGER, "
    "content TEXT",
    "results": "fit_seconds REAL, score_seconds REAL, shipped INTEGER DEFAULT 0",
}
_NEW_TABLES = (
    "superseded (detector TEXT, fingerprint TEXT, UNIQUE (detector, fingerprint))",
    "scores (id INTEGER, fingerprint TEXT, scores BLOB, PRIMARY KEY (id, fingerprint))",
    "shipments (fingerprint TEXT PRIMARY KEY, hardware TEXT, versions TEXT)",
)


def upgrade(database: sqlite3.Connection, folder: Path) -> None:
    """Bring the database to the current format in one transaction. Old recipes stay as they are."""
    if pragma(database, "user_version") == FORMAT_VERSION:
        return
    database.execute("PRAGMA secure_delete = ON")  # or the paths that are removed would stay in the file
    with database:
        database.execute("BEGIN")
        database.execute("ALTER TABLE recipes ADD COLUMN recipe BLOB")
        _upgrade_all_but_recipes(database, folder)


@contextmanager
def current_view(database: sqlite3.Connection, folder: Path) -> Iterator[sqlite3.Connection]:
    """One consistent view in the current format, without the recipes. It changes nothing on disk."""
    database.execute("BEGIN")
    if pragma(database, "user_version") == FORMAT_VERSION:
        yield database
        return
    query = "SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL AND name != 'recipes'"
    with closing(sqlite3.connect(":memory:")) as copy:
        for kind, name, definition in database.execute(query).fetchall():
            copy.execute(definition)
            if kind == "table":
                rows = database.execute(f'SELECT * FROM "{name}"')
                marks = ", ".join("?" * len(rows.description))
                copy.executemany(f'INSERT INTO "{name}" VALUES ({marks})', rows)
        _upgrade_all_but_recipes(copy, folder)
        yield copy


def from_first_recipe(row: dict[str, Any], setting: Setting, parent: Parentset) -> Benchmark:
    """A recipe of format 1 holds no split: that follows from the benchmark's seed."""
    rows = np.frombuffer(row["rows"], dtype="<u4").astype(np.int64)
    benchmark = Benchmark(parent, rows, row["noise_seed"], row["noise_columns"], row["status"] == "short")
    return with_split(benchmark, setting, row["seed"])


def _upgrade_all_but_recipes(database: sqlite3.Connection, folder: Path) -> None:
    for table, columns in _NEW_COLUMNS.items():
        for column in columns.split(", "):
            database.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
    for table in _NEW_TABLES:
        database.execute(f"CREATE TABLE {table}")
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    database.create_function("without_folders", 1, without_folders)
    database.execute("UPDATE results SET message = without_folders(message) WHERE status != 'ok'")
    database.execute(
        """UPDATE detectors SET "group" = detector, grid_point = '{}',
        own = NOT built_in AND (reference = '' OR reference LIKE '%.py:%'),
        package = ?,
        reference = without_folders(reference), parameters = without_folders(parameters)""",
        [FIRST_PACKAGE],
    )

    parentsets = records(database, "SELECT parentset, digest, as_is FROM parentsets")
    families = find_families(load_parentset(folder, row["parentset"], row["digest"]) for row in parentsets)
    database.executemany("UPDATE parentsets SET family = ?2 WHERE parentset = ?1", families.items())

    for run in records(database, "SELECT rowid, * FROM runs"):
        config = _upgraded_config(json.loads(run["config"]), parentsets, folder)
        provenance = json.loads(run["provenance"])
        provenance["command"] = shareable_command(shlex.split(provenance["command"]))
        database.execute(
            "UPDATE runs SET config = ?, provenance = ? WHERE rowid = ?",
            [json.dumps(config), json.dumps(provenance), run["rowid"]],
        )


def _upgraded_config(
    config: dict[str, Any], parentsets: list[dict[str, Any]], folder: Path
) -> dict[str, Any]:
    """What the run really did: it read numbers only, and took as-is files once, whole and unscaled."""
    config |= {"numeric_only": True}
    if config["setting"] != "static":
        config |= {"train_share": 0.5, "copies_together": True}
    as_is = [bool(source["as_is"]) for source in [*parentsets, *config["sources"]]]
    if any(as_is):
        config |= {"scaling": "none", "as_is_max_size": None}
    if all(as_is):
        for unused in ("design", "oracle", "max_size", "min_size", "limit", "grid"):
            del config[unused]
        config["replicates"] = 1
    for source in config["sources"]:
        if source["path"] and Path(source["path"]).is_absolute():
            source["path"] = path_from_study(source["path"], folder)
    return config
