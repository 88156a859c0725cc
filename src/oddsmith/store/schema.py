"""The study folder's format: `study.sqlite`, a file for each parentset, and the user's detectors."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from oddsmith.errors import InputError, OddsmithError
from oddsmith.numerics.seeds import digest
from oddsmith.parentsets.parentset import Parentset

DATABASE = "study.sqlite"
APPLICATION_ID = int.from_bytes(b"odds")
FORMAT_VERSION = 2

SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE runs (config TEXT NOT NULL, provenance TEXT NOT NULL);
CREATE TABLE parentsets (
    parentset TEXT PRIMARY KEY, source TEXT, source_digest TEXT, as_is INTEGER, digest TEXT,
    rows INTEGER, anomalies INTEGER, features INTEGER, task TEXT, anomaly_classes TEXT, labels TEXT,
    oracle TEXT, accuracy REAL, log_loss REAL, notes TEXT, family TEXT, own_split INTEGER DEFAULT 0
);
CREATE TABLE detectors (
    detector TEXT PRIMARY KEY, built_in INTEGER, reference TEXT, parameters TEXT, fingerprint TEXT,
    own INTEGER, "group" TEXT, grid_point TEXT, package TEXT, all_parameters TEXT, batch_dependent INTEGER
);
-- The fingerprints that a detector had before, oldest first. Their results show until newer ones exist.
CREATE TABLE superseded (detector TEXT, fingerprint TEXT, UNIQUE (detector, fingerprint));
-- `content` digests all that a detector meets. Shipped results are matched by it.
CREATE TABLE benchmarks (
    id INTEGER PRIMARY KEY, benchmark TEXT UNIQUE, parentset TEXT, design TEXT, spec TEXT,
    pd INTEGER, nc INTEGER, fi INTEGER, rf INTEGER, replicate INTEGER, status TEXT, reason TEXT, detail TEXT,
    rows INTEGER, anomalies INTEGER, features INTEGER, difficulty REAL, anomaly_difficulty REAL,
    nominal_difficulty REAL, clusteredness REAL, irrelevance REAL, variance_ratio REAL, frequency REAL,
    asked_difficulty REAL, asked_clusteredness REAL, asked_irrelevance REAL, asked_frequency REAL,
    scored_rows INTEGER, scored_anomalies INTEGER, seed INTEGER, row_set TEXT,
    asked_kind TEXT, asked_strength REAL, asked_contamination REAL, asked_copies INTEGER, content TEXT
);
CREATE INDEX replicates ON benchmarks (parentset, spec);
CREATE TABLE recipes (id INTEGER PRIMARY KEY, recipe BLOB);
-- Filed by the detector's fingerprint, so that undoing an edit brings the old results back.
CREATE TABLE results (
    id INTEGER, fingerprint TEXT, status TEXT, auc REAL, ap REAL, seconds REAL, message TEXT,
    fit_seconds REAL, score_seconds REAL, shipped INTEGER DEFAULT 0, PRIMARY KEY (id, fingerprint)
) WITHOUT ROWID;
-- Little-endian float64, one for each test row.
CREATE TABLE scores (id INTEGER, fingerprint TEXT, scores BLOB, PRIMARY KEY (id, fingerprint));
CREATE TABLE shipments (fingerprint TEXT PRIMARY KEY, hardware TEXT, versions TEXT);
COMMIT;
"""

_DAMAGED = "It is damaged or is not a study. Restore it from a copy, or use another folder."
_NO_ROOM = "Check that the disk has room and works, then run the same command. Finished work is kept."
_NO_RIGHT = "Check the folder's permissions, or copy it to where you may write."
_REMEDIES = {
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_FULL: _NO_ROOM,
    sqlite3.SQLITE_IOERR: _NO_ROOM,
    sqlite3.SQLITE_READONLY: _NO_RIGHT,
    sqlite3.SQLITE_CANTOPEN: _NO_RIGHT,
    sqlite3.SQLITE_PERM: _NO_RIGHT,
    sqlite3.SQLITE_BUSY: "Another program holds it. Close that program, then run the same command.",
}


@contextmanager
def connect(folder: Path, create: bool = False) -> Iterator[sqlite3.Connection]:
    """The study's database in the format that it has, with SQLite's troubles turned into messages.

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
            _check(database, path)
            yield database
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the higher bits only refine it
        remedy = _REMEDIES.get(code, f"The message is from SQLite {sqlite3.sqlite_version}.")
        kind = InputError if remedy == _DAMAGED else OddsmithError
        raise kind(f"Cannot use {path}: {error}. {remedy}") from None


def _check(database: sqlite3.Connection, path: Path) -> None:
    with database:
        database.execute("BEGIN")  # keeps writers out while the file is measured
        if pragma(database, "application_id") != APPLICATION_ID:
            raise InputError(f"{path} is not an oddsmith study. Use another folder.")
        # SQLite reads a last page that was cut short as if it ended in zeros.
        missing = pragma(database, "page_count") * pragma(database, "page_size") - path.stat().st_size
    if missing > 0:
        raise InputError(f"{path} lacks its last {missing:,} bytes. {_DAMAGED}")
    version = pragma(database, "user_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, and this oddsmith reads up to {FORMAT_VERSION}. Upgrade oddsmith."
        )


def pragma(database: sqlite3.Connection, name: str) -> int:
    return database.execute(f"PRAGMA {name}").fetchone()[0]


def records(database: sqlite3.Connection, query: str, *values: Any) -> list[dict[str, Any]]:
    rows = database.execute(query, values)
    columns = [column[0] for column in rows.description]
    return [dict(zip(columns, row, strict=True)) for row in rows]


def parentset_file(folder: Path, name: str) -> Path:
    """Named by a digest, because a parentset's name is the user's text and may not suit a file system."""
    return folder / "parentsets" / f"{digest(name)[:16]}.npz"


def load_parentset(folder: Path, name: str, expected_digest: str) -> Parentset:
    path = parentset_file(folder, name)
    parent = Parentset.load(path) if path.is_file() else None
    if parent is None or parent.digest != expected_digest:
        fault = "is missing" if parent is None else "holds other data than this study was built from"
        raise InputError(f"{path}, the parentset {name!r}, {fault}. Restore it from a copy of the study.")
    return parent


def detector_folder(folder: Path, fingerprint: str) -> Path:
    """Where the text of a detector's own files is kept for readers. Nothing imports from it."""
    return folder / "detectors" / fingerprint
