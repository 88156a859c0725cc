"""Table to parentset: z-scored features, labels and difficulty, cached by content."""

from contextlib import suppress
from typing import Any, Literal, get_args

import numpy as np
from scipy.special import entr, expit

from oddsmith.cache import cache_folder
from oddsmith.errors import InputError, suggest
from oddsmith.numerics.archive import read_archive, write_archive
from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.numerics.seeds import derive_seed, digest
from oddsmith.numerics.threads import one_thread
from oddsmith.parentsets.features import standardise, table_hashes
from oddsmith.parentsets.labels import Anomaly, Labels, anomaly_names, classes_of, label
from oddsmith.parentsets.parentset import Parentset
from oddsmith.parentsets.shipped import shipped
from oddsmith.tables.table import Table, Task
lazy from oddsmith.parentsets.held_out import held_out_oracle
lazy from oddsmith.parentsets.in_sample import in_sample_oracle

OracleName = Literal["held-out", "in-sample", "given"]
Rated = tuple[Ints, Floats, dict[str, Any]]  # labels, difficulties, and how they were made

METHOD_VERSION = 3  # raise it with any change to the labels or the oracles, so that no stale entry is used
CACHE_FORMAT = "labels and difficulty 1"
HARD = 1 / 3  # where the thesis's third range of difficulty starts
FEW_HARD_ROWS = 25


def make_parentset(
    table: Table,
    *,
    oracle: OracleName | None = "held-out",
    task: Task | None = None,
    anomaly: Anomaly = (),
    seed: int = 0,
) -> Parentset:
    """Label a table's rows, and give each a difficulty: the oracle's probability of the wrong class."""
    if oracle is None:
        return _as_is(table, task, anomaly, seed)
    anomaly = anomaly_names(anomaly)
    if oracle not in get_args(OracleName):
        raise InputError(f"There is no oracle {oracle!r}. {suggest(oracle, get_args(OracleName))}")
    target = _target(table)
    X = standardise(table)
    hashes = table_hashes(table)
    found = _from_package(table, hashes, oracle, task, anomaly)
    y, difficulty, about = found or _from_cache(table, X, oracle, task, anomaly, seed)
    about["notes"] = [*table.notes, *_warnings(oracle, y, difficulty, about["log_loss"])]
    return Parentset(table.name, X, y, difficulty, table.feature_names, about, target, row_hashes=hashes)


def _as_is(table: Table, task: Task | None, anomaly: Anomaly, seed: int) -> Parentset:
    """A table's rows in their own units, with labels but no oracle. Without a target, all are nominals."""
    y: Ints
    if table.target is None:
        y, target = np.zeros(len(table), np.int64), None
        about: dict[str, Any] = {"task": "", "anomaly_classes": [], "labels": "All rows are taken as normal."}
    else:
        labels = label(table, task, anomaly, seed)
        y, target, about = labels.y, _target(table), _about(labels)
    about |= {"oracle": "", "notes": list(table.notes)}
    held_out = None if table.in_training is None else ~table.in_training
    if held_out is not None:
        about["notes"].append("It comes with its own training and test rows. As is, it is split in that way.")
    difficulty, hashes = np.full(len(y), np.nan), table_hashes(table)
    return Parentset(table.name, table.X, y, difficulty, table.feature_names, about, target, held_out, hashes)


def fit_oracle(X: Floats, y: Ints, oracle: str, seed: int) -> tuple[Floats, dict[str, Any]]:
    """Each row's difficulty, and the facts of the fit."""
    fit = held_out_oracle if oracle == "held-out" else in_sample_oracle
    with one_thread():  # a study must not depend on its number of jobs
        log_odds, sigma, C = fit(X, y, derive_seed(seed, "oracle"))
    difficulty = expit(np.where(y == 1, -log_odds, log_odds))
    return difficulty, _oracle_facts(oracle, difficulty, sigma, C)


def _from_package(
    table: Table, hashes: np.ndarray, oracle: OracleName, task: Task | None, anomaly: Anomaly
) -> Rated | None:
    if not table.anomaly_classes or task not in (None, table.task):  # the labels would need a forest
        return None
    labels = label(table, task, anomaly)
    found = shipped(hashes, labels.y, oracle)
    if found is None:
        return None
    difficulty, facts = found
    return labels.y, difficulty, _about(labels) | facts


def _from_cache(
    table: Table, X: Floats, oracle: OracleName, task: Task | None, anomaly: Anomaly, seed: int
) -> Rated:
    stated = repr((table.target_name, table.task, table.anomaly_classes, anomaly))
    given = table.difficulty if oracle == "given" else None
    key = digest(METHOD_VERSION, X, *classes_of(table), given, stated, oracle, task, seed)
    path = cache_folder("parentsets") / f"{key[:32]}.npz"
    with suppress(OSError, InputError):
        about, arrays = read_archive(path, CACHE_FORMAT)
        return arrays["y"], arrays["difficulty"], about
    labels = label(table, task, anomaly, seed)
    if oracle == "given":
        difficulty = _given_difficulty(table)
        facts = _oracle_facts(oracle, difficulty)
    else:
        difficulty, facts = fit_oracle(X, labels.y, oracle, seed)
    about = _about(labels) | facts
    with suppress(OSError):
        write_archive(path, CACHE_FORMAT, about, {"y": labels.y, "difficulty": difficulty})
    return labels.y, difficulty, about


def _target(table: Table) -> np.ndarray:
    """The target as numbers or text, which can be stored without a pickle."""
    classes = classes_of(table)
    return classes.values[classes.of_row]


def _about(labels: Labels) -> dict[str, Any]:
    return {"task": labels.task, "anomaly_classes": list(labels.anomaly_classes), "labels": labels.summary}


def _oracle_facts(
    oracle: str, difficulty: Floats, sigma: float | None = None, C: float | None = None
) -> dict[str, Any]:
    return {
        "oracle": oracle,
        "sigma": sigma,
        "C": C,
        "accuracy": float(np.mean(difficulty < 0.5)),
        "log_loss": float(-np.log(np.maximum(1 - difficulty, 1e-12)).mean()),
    }


def _given_difficulty(table: Table) -> Floats:
    if table.difficulty is None:
        raise InputError(
            f"{table.name} has no column of difficulties for the given oracle. "
            "Name one with --difficulty-column, or use --oracle held-out."
        )
    difficulty = np.asarray(table.difficulty, np.float64)
    outside = np.flatnonzero(~((difficulty >= 0) & (difficulty <= 1)))
    if len(outside):
        row = table.source_rows[outside[0]]
        raise InputError(
            f"{table.name}: the difficulty in data row {row + 1} is {difficulty[outside[0]]}. "
            "A difficulty is the probability of the wrong class, from 0 to 1."
        )
    return difficulty


def _warnings(oracle: OracleName, y: Ints, difficulty: Floats, log_loss: float) -> list[str]:
    guessing = entr(y.mean()) + entr(1 - y.mean())
    if oracle == "held-out" and log_loss > 0.99 * guessing - 3 / len(y):  # tuning gains a few nats by luck
        return [
            f"The oracle predicts the labels no better than the class shares do (log-loss {log_loss:.3f} "
            f"against {guessing:.3f}), so difficulty means little here."
        ]
    hard = int((difficulty >= HARD).sum())
    if hard >= max(min(FEW_HARD_ROWS, 0.1 * len(difficulty)), 0.005 * len(difficulty)):
        return []
    remedy = " The held-out oracle usually finds more." if oracle == "in-sample" else ""
    return [
        f"The {oracle} oracle leaves almost no hard rows ({hard:,} of {len(difficulty):,} have a difficulty "
        f"of 1/3 or more), so difficult benchmarks will be small or infeasible.{remedy}"
    ]
