"""The study folder's format: `study.sqlite`, and one file a parentset under `parentsets/`."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from oddsmith.errors import InputError, OddsmithError
from oddsmith.numerics.arrays import Ints
from oddsmith.numerics.seeds import digest

DATABASE = "study.sqlite"
APPLICATION_ID = int.from_bytes(b"odds")
FORMAT_VERSION = 1

SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE runs (config TEXT NOT NULL, provenance TEXT NOT NULL);
CREATE TABLE parentsets (
    parentset TEXT PRIMARY KEY, source TEXT, source_digest TEXT, as_is INTEGER, digest TEXT,
    rows INTEGER, anomalies INTEGER, features INTEGER, task TEXT, anomaly_classes TEXT, labels TEXT,
    oracle TEXT, accuracy REAL, log_loss REAL, notes TEXT
);
CREATE TABLE detectors (
    detector TEXT PRIMARY KEY, built_in INTEGER, reference TEXT, parameters TEXT, fingerprint TEXT
);
CREATE TABLE benchmarks (
    id INTEGER PRIMARY KEY, benchmark TEXT UNIQUE, parentset TEXT, design TEXT, spec TEXT,
    pd INTEGER, nc INTEGER, fi INTEGER, rf INTEGER, replicate INTEGER, status TEXT, reason TEXT, detail TEXT,
    rows INTEGER, anomalies INTEGER, features INTEGER, difficulty REAL, anomaly_difficulty REAL,
    nominal_difficulty REAL, clusteredness REAL, irrelevance REAL, variance_ratio REAL, frequency REAL,
    asked_difficulty REAL, asked_clusteredness REAL, asked_irrelevance REAL, asked_frequency REAL,
    scored_rows INTEGER, scored_anomalies INTEGER, seed INTEGER, row_set TEXT
);
CREATE INDEX replicates ON benchmarks (parentset, spec);
CREATE TABLE recipes (id INTEGER PRIMARY KEY, rows BLOB, noise_seed INTEGER, noise_columns INTEGER);
-- Filed by the detector's fingerprint: an edit hides the old results, and undoing it brings them back.
CREATE TABLE results (
    id INTEGER, fingerprint TEXT, status TEXT, auc REAL, ap REAL, seconds REAL, message TEXT,
    PRIMARY KEY (id, fingerprint)
) WITHOUT ROWID;
COMMIT;
"""


@contextmanager
def connect(folder: Path, create: bool = False) -> Iterator[sqlite3.Connection]:
    """The study's database, with SQLite's troubles turned into messages.

    It keeps the rollback journal, since write-ahead logging fails on the network disks of clusters.
    """
    path = folder / DATABASE
    if not (create or path.is_file()):
        raise InputError(
            f"{folder} is not a study: it has no {DATABASE}. Give the --out folder of `oddsmith run`."
        )
    try:
        with closing(sqlite3.connect(path, timeout=120)) as database:
            if create and not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                database.executescript(SCHEMA)
            _check_format(database, path)
            yield database
    except sqlite3.OperationalError as error:
        raise OddsmithError(
            f"Cannot use {path}: {error}. Check that the disk has room and allows writing, "
            "then run the same command. Finished work is kept."
        ) from None
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{path} is damaged or is not a study ({error}). Restore it, or use another folder."
        ) from None


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{path} is not an oddsmith study. Use another folder.")
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, and this oddsmith reads {FORMAT_VERSION}. Upgrade oddsmith."
        )


def latest_config(database: sqlite3.Connection) -> dict[str, Any]:
    row = database.execute("SELECT config FROM runs ORDER BY rowid DESC").fetchone()
    return json.loads(row[0]) if row else {}


def parentset_file(folder: Path, name: str) -> Path:
    """Named by a digest, because a parentset's name is the user's text and may not suit a file system."""
    return folder / "parentsets" / f"{digest(name)[:16]}.npz"


def pack_rows(rows: Ints) -> bytes:
    return rows.astype("<u4").tobytes()


def unpack_rows(packed: bytes) -> Ints:
    return np.frombuffer(packed, dtype="<u4").astype(np.int64)
