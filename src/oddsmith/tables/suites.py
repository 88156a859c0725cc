"""The formats of other benchmark suites: ADBench's and MacrOData's npz, ODDS's mat, Emmott's and Pevny's."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.io import loadmat, matlab, whosmat

from oddsmith.errors import InputError
from oddsmith.tables.cells import Cells, column_names, numbered
from oddsmith.tables.memory import from_object, matrix_frame
from oddsmith.tables.options import ReadOptions, check_size
from oddsmith.tables.text import read_text
from oddsmith.wording import listed

_EMMOTT = ("point.id", "motherset", "origin", "original.label", "diff.score", "ground.truth")
_PEVNY = ("normal.txt", "easy.txt", "medium.txt", "hard.txt", "very_hard.txt")
_TARGET_KEYS = ("y", "target", "label", "labels")
_MACRODATA = {"train", "train_labels", "test", "test_labels"}


def as_suite(cells: Cells, target: str, anomaly: str, **about: Any) -> Cells:
    return replace(cells, target=target, task="binary", anomaly_classes=(anomaly,), curated=True, **about)


def recognise_emmott(cells: Cells) -> Cells:
    """Emmott's layout is known by its columns, whatever holds them."""
    if not {"point.id", "ground.truth"} <= set(cells.frame.columns):
        return cells
    leading = tuple(name for name in _EMMOTT if name in cells.frame)
    if "split" in cells.frame and cells.frame["split"].isin(["train", "test"]).all():  # in our own exports
        leading += ("split",)
        cells = replace(cells, in_training=(cells.frame["split"] == "train").to_numpy())
    difficulty = "diff.score" if "diff.score" in leading else None
    # An export puts an apostrophe before a name that a spreadsheet would take for a formula.
    cells = replace(cells, frame=cells.frame.rename(columns=lambda name: re.sub(r"^'(?=[-+=@])", "", name)))
    return as_suite(cells, "ground.truth", "anomaly", difficulty=difficulty, not_features=leading)


def read_numpy(path: Path, options: ReadOptions) -> Cells:
    with path.open("rb") as file:
        loaded = np.load(file, allow_pickle=False)
        if not isinstance(loaded, np.ndarray):
            return _from_split(loaded) if loaded.keys() >= _MACRODATA else _from_arrays(loaded)
    return from_object(loaded) if loaded.dtype.names else Cells(matrix_frame(loaded, first=1))


def read_mat(path: Path, options: ReadOptions) -> Cells:
    with path.open("rb") as file:
        if matlab.matfile_version(file)[0] == 2:
            raise InputError(
                "MATLAB 7.3 files are not supported. In MATLAB, use save(name, 'X', 'y', '-v7')."
            )
        variables = whosmat(file)
        for _, shape, _ in variables:
            check_size(max(shape, default=0), min(shape, default=0))
        return _from_arrays(loadmat(file, variable_names=[name for name, _, _ in variables]))


def _from_split(arrays: Mapping[str, Any]) -> Cells:
    """MacrOData's training rows, then its test rows. Its pickled metadata is never opened."""
    train, test = arrays["train"], arrays["test"]
    joined = {
        "X": np.concatenate([train, test]),
        "y": np.append(arrays["train_labels"], arrays["test_labels"]),
    }
    with suppress(KeyError, ValueError):  # the names may be absent, or pickled too
        joined["feature_names"] = arrays["feature_names"]
    return replace(_from_arrays(joined), in_training=np.arange(len(train) + len(test)) < len(train))


def _from_arrays(arrays: Mapping[str, Any]) -> Cells:
    keys = {key.lower(): key for key in arrays if not key.startswith("__")}
    matrix = keys.get("x") or keys.get("data") or (next(iter(keys.values())) if len(keys) == 1 else None)
    if matrix is None:
        raise InputError(
            f"It should hold a matrix X and labels y, but holds {listed(keys.values()) or 'nothing'}."
        )
    frame = matrix_frame(arrays[matrix], first=1)
    names = arrays[keys["feature_names"]] if "feature_names" in keys else ()
    if np.shape(names) == frame.shape[1:]:
        frame.columns = column_names(["y", "difficulty", *names])[2:]
    target = next((keys[key] for key in _TARGET_KEYS if key in keys and keys[key] != matrix), None)
    for key in filter(None, (target, keys.get("difficulty"))):
        column = np.ravel(arrays[key])
        if len(column) != len(frame):
            raise InputError(f"{matrix} has {len(frame):,} rows, but {key} has {len(column):,} values.")
        frame[key] = column.astype(int) if column.dtype == bool else column
    cells = Cells(frame, target=target, difficulty=keys.get("difficulty"))
    parts = [np.ravel(arrays[keys[key]]) for key in ("train", "test") if key in keys]  # in our own exports
    if len(parts) == 2 and sum(map(len, parts)) == len(frame):
        cells = replace(cells, in_training=np.isin(np.arange(len(frame)), parts[0]))
    return as_suite(cells, target, "1") if target and frame[target].isin([0, 1]).all() else cells


def read_folder(folder: Path, options: ReadOptions) -> Cells:
    """Pevny's layout: a file of nominal rows, and one of anomalies for each level of difficulty."""
    if not (folder / "normal.txt").is_file():
        raise InputError("It is a folder, and has no normal.txt as in Pevny's layout. Name a file in it.")
    paths = [folder / name for name in _PEVNY if (folder / name).is_file()]
    options.check_layout("a folder")
    bare = replace(options, header=0, decimal=".")
    filled = [path for path in paths if path.stem == "normal" or path.stat().st_size > 2]
    parts = [read_text(path, bare).frame for path in filled]
    if len({part.shape[1] for part in parts}) > 1:
        raise InputError("Its files differ in their numbers of columns.")
    frame = numbered(pd.concat(parts))
    label = np.where(np.arange(len(frame)) < len(parts[0]), "nominal", "anomaly")
    return as_suite(Cells(frame.assign(label=label)), "label", "anomaly")
