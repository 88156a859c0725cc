"""The network's inputs for each task, computed once and kept on disk."""

from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from oddsmith.detectors.auto.scores import ScoreBank
from oddsmith.numerics.arrays import Floats, Mask
from training import tasks

ROUNDS = 11
CLEAN_SHARE = 0.5

Tables = dict[int, tuple[Floats, Mask]]  # rows and labels, by the number in the file's name


class Example(NamedTuple):
    """One task, as the network sees it."""

    table: int  # the number of its source
    kind: str
    clean: bool
    inputs: Floats
    grossness: Floats
    anomalous: Mask


def add_data_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="the folder of practice tables")
    about_cache = "where the tasks' scores are kept; empty it after a change to the scores or the tasks"
    parser.add_argument("--cache", type=Path, default=Path("build/training"), help=about_cache)


def practice_tables(folder: Path) -> Tables:
    """The tables that tables.csv lists. Any other file in the folder is ignored."""
    tables = {}
    for name in pd.read_csv(Path(__file__).with_name("tables.csv"))["file"]:
        path = folder / name
        if not path.exists():
            raise SystemExit(
                f"{path} is missing. `python -m training --help` says what the folder must hold."
            )
        with np.load(path) as arrays:
            tables[int(path.stem)] = arrays["X"].astype(float), arrays["y"] > 0
    return tables


def input_names() -> list[str]:
    return ScoreBank(np.eye(3), np.random.default_rng(0)).names


def tasks_of(table: int, X: Floats, y: Mask, round_number: int) -> Iterator[tuple[str, bool, tasks.Task]]:
    """Round 0 has the table as published, contaminated and clean. Each later round draws five tasks."""
    rng = np.random.default_rng([round_number, table])
    if round_number == 0:
        if y.sum() >= 10:
            yield "published", False, tasks.split((X[~y], X[y]), 2048, y.mean(), rng, scored=100)
            yield "published", True, tasks.split((X[~y], X[y]), (~y).sum() // 2, 0, rng, scored=100)
        return
    for kind in "labelled", "labelled", "hidden", rng.choice(["damaged", "simulated"]).item(), "survey":
        clean = rng.random() < CLEAN_SHARE
        task = tasks.draw(kind, X, y, clean, rng)
        if task is not None:
            yield kind, clean, task


def all_examples(tables: Tables, cache: Path) -> list[Example]:
    return [example for number in range(ROUNDS) for example in examples_of_round(tables, number, cache)]


def examples_of_round(tables: Tables, round_number: int, cache: Path) -> list[Example]:
    path = cache / f"round-{round_number}.npz"
    if not path.exists():
        print(f"Scoring the tasks of round {round_number + 1} of {ROUNDS}.", flush=True)
        made = []
        for table, (X, y) in tables.items():
            for kind, clean, task in tasks_of(table, X, y, round_number):
                bank = ScoreBank(task.reference, np.random.default_rng(0))
                inputs, grossness = bank.inputs(task.rows, task.own)
                made.append(Example(table, kind, clean, inputs.astype(np.float16), grossness, task.anomalous))
        _save(made, path)
    return [example for example in _load(path) if example.table in tables]


def _save(examples: list[Example], path: Path) -> None:
    table, kind, clean, *by_row = zip(*examples, strict=True)
    ends = np.cumsum([len(example.inputs) for example in examples])
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part.npz")
    np.savez(draft, ends, table, kind, clean, *map(np.concatenate, by_row))
    draft.replace(path)


def _load(path: Path) -> list[Example]:
    with np.load(path) as arrays:
        ends, table, kind, clean, *by_row = arrays.values()
    by_task = [np.split(values, ends[:-1]) for values in by_row]
    return list(map(Example, table.tolist(), kind.tolist(), clean.tolist(), *by_task, strict=True))
