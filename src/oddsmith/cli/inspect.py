"""`oddsmith inspect`"""

from pathlib import Path
from typing import Annotated, Literal

lazy import numpy as np

from oddsmith.cli.options import PLAIN, Reading
from oddsmith.cli.terminal import say, show_table
from oddsmith.errors import InputError
from oddsmith.tables.options import ReadOptions
from oddsmith.wording import counted, listed
lazy from oddsmith.advice.classes import anomaly_labels
lazy from oddsmith.datasets.sources import read_source
lazy from oddsmith.parentsets.labels import MAX_CODED_CLASSES, classes_of, label
lazy from oddsmith.tables.table import Table, Task

_COLUMNS_SHOWN = 40


def inspect(
    source: str,
    /,
    *,
    target: str | None = None,
    task: Literal["binary", "multiclass", "regression"] | None = None,
    anomaly: Annotated[list[str] | None, PLAIN] = None,
    seed: int = 0,
    data_dir: Path | None = None,
    reading: Reading = None,
) -> None:
    """Show how a table is read: each column's type, what is left out, and which rows are anomalies.

    Parameters
    ----------
    source
        A file, or a name from `oddsmith datasets`.
    target
        The column that holds the classes or the response.
    task
        How a study turns the target into labels. Inferred by default.
    anomaly
        A class to take the anomalies from; repeat for several.
    seed
        The seed of the study, on which the partition of many classes depends.
    data_dir
        A folder that already holds the UCI files or their zips.
    """
    table = read_source(source, target, reading or ReadOptions(), data_dir)
    if table.target is None and (task or anomaly):
        raise InputError("--task and --anomaly need the column that holds the labels. Name it with --target.")
    say(f"{table.name}: {counted(len(table), 'row')}, {counted(len(table.columns), 'column')} in use", "bold")
    shown = range(min(len(table.columns), _COLUMNS_SHOWN))
    show_table(["column", "type", "gaps", "values"], (_summary(table, place) for place in shown), (0, 1, 3))
    if len(table.columns) > _COLUMNS_SHOWN:
        say(f"Further columns: {listed(table.columns[_COLUMNS_SHOWN:], 200)}.")
    for note in table.notes:
        say(note)
    if table.in_training is not None:
        say(f"It has a split of its own, with {counted(int(table.in_training.sum()), 'training row')}.")
    if table.target is None:
        say("No target. `score` and `fit` need none; for `recommend` and `run`, name it with --target.")
    else:
        _show_labels(table, task, anomaly or [], seed)


def _summary(table: Table, place: int) -> list[str]:
    name, x = table.columns[place], table.values[:, place]
    known, kind = x[~np.isnan(x)], table.kind(table.columns[place])
    if not len(known):
        values = ""
    elif kind == "category":
        counts = np.bincount(known.astype(int))
        commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        values = listed((table.categories[name][code] for code in commonest), 4)
    elif kind == "time":
        ends = np.array([known.min(), known.max()]).astype("M8[s]")
        values = " to ".join(np.datetime_as_string(ends, unit="auto")).replace("T", " ")
    else:
        values = f"{known.min():.7g} to {known.max():.7g}, median {np.median(known):.7g}"
    return [name, kind, f"{len(x) - len(known):,}", values]


def _show_labels(table: Table, task: Task | None, anomaly: list[str], seed: int) -> None:
    classes = classes_of(table)
    if len(classes.values) > MAX_CODED_CLASSES and classes.values.dtype.kind != "U":
        held = f"{len(classes.values):,} values from {classes.values[0]:.7g} to {classes.values[-1]:.7g}"
    else:
        sizes = zip(classes.names, classes.sizes, strict=True)
        held = listed((f"{name} ({size:,})" for name, size in sizes), 30)
    say(f"The target {table.target_name!r} holds {held}.")
    if table.difficulty is not None:
        say(f"Difficulties are given, with mean {table.difficulty.mean():.3f}; --oracle given uses them.")
    say(f"For `run`: {label(table, task, anomaly, seed).summary}", "bold")
    try:
        say(f"For `recommend`: {anomaly_labels(table, anomaly).summary}", "bold")
    except InputError as error:
        say(f"`recommend` would stop: {str(error).removeprefix(f'{table.name}: ')}", "bold")
