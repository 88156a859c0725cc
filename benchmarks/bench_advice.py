"""`recommend` on 20,000 rows beside the quick study, and `score` on a million, through the command."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Line, command
from oddsmith import prepare, read_table

SOURCE, MILLION = "magic.gamma", 1_000_000


def run() -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as name:
        yield from recommend_lines(Path(name))
        yield from score_lines(Path(name))


def recommend_lines(folder: Path) -> Iterator[Line]:
    rows(20_000, 0).to_csv(folder / "labelled.csv", index=False)
    rows(500, 1).to_csv(folder / "few.csv", index=False)
    command(folder, "recommend few.csv --target kind --out small")  # compiles
    command(folder, "run --limit 1 --out warm")  # prepares the parentsets
    small, _ = command(folder, "recommend few.csv --target kind --out small --seed 1")
    yield Line("recommend", "500 x 10", small)
    # A seed that is new each time, so that no cached oracle helps.
    seconds, _ = command(folder, f"recommend labelled.csv --target kind --seed {os.getpid()}")
    yield Line("recommend", "20,000 x 10", seconds, command(folder, "run")[0], "warm quick study", "1x")


def score_lines(folder: Path) -> Iterator[Line]:
    rows(MILLION, 2).drop(columns="kind").to_csv(folder / "new.csv", index=False)
    yield Line("score", "500 x 10", command(folder, "score few.csv --model model --out few-scores.csv")[0])
    seconds, peak = command(folder, "score new.csv --model model --out scores.csv")
    whole = np.array_equal(pd.read_csv(folder / "scores.csv")["id"], np.arange(MILLION))
    yield Line("score", "1,000,000 x 10", seconds, agrees=whole)
    yield Line("score, peak memory", "1,000,000 x 10", peak / 1e9, target="< 1", unit="GB")


def rows(count: int, seed: int) -> pd.DataFrame:
    """Real rows with 5% anomalies, drawn with replacement and jittered so that none is a copy."""
    table, y, rng = read_table(SOURCE), prepare(SOURCE).y, np.random.default_rng(seed)
    drawn = rng.choice(len(y), count, p=np.where(y, 0.05 / y.sum(), 0.95 / (1 - y).sum()))
    X = table.X[drawn] + rng.normal(0, 0.1 * table.X.std(axis=0), (count, table.X.shape[1]))
    return pd.DataFrame(X.round(4), columns=table.feature_names).assign(id=np.arange(count), kind=y[drawn])
