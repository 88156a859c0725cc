"""Frames and arrays that are already in memory."""

from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.sparse import issparse

from oddsmith.errors import InputError
from oddsmith.tables.cells import Cells, column_names, default_names, numbered
from oddsmith.tables.options import check_size
from oddsmith.tables.table import Table


def from_object(source: Any) -> Cells:
    """A pandas, polars or Arrow frame, a mapping of columns, or anything that NumPy takes for a matrix."""
    if type(source).__module__.startswith("polars") and hasattr(source, "lazy"):
        source = {
            column.name: column.to_list() if column.dtype.is_nested() else column.to_numpy()
            for column in source.lazy().collect()
        }
    elif hasattr(source, "to_pandas"):
        source = source.to_pandas()
    try:
        if isinstance(source, pd.DataFrame):
            return from_frame(source)  # with its attrs, where a stream's part has the file's decimal mark
        if isinstance(source, pd.Series | dict) or _is_records(source):
            return from_frame(pd.DataFrame(source))
        return Cells(matrix_frame(source, first=0))
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"A {type(source).__name__} is not a table ({error}).") from error


def from_table(table: Table) -> Cells:
    """A table as cells again, to be read under other options."""
    frame = pd.DataFrame(table.values, table.row_numbers, list(table.columns))
    for name, labels in table.categories.items():
        frame[name] = pd.Categorical.from_codes(frame[name].fillna(-1).astype(int), pd.Index(labels))
    for name in table.times:
        frame[name] = pd.to_datetime(frame[name], unit="s")
    target = None if table.target is None else table.target_name or "target"
    difficulty = None if table.difficulty is None else "given difficulty"
    for column, values in (target, table.target), (difficulty, table.difficulty):
        if column:
            frame[column] = values
    return Cells(
        frame,
        target=target,
        task=table.task,
        anomaly_classes=table.anomaly_classes,
        difficulty=difficulty,
        curated=True,
        categorical=tuple(table.categories),
        in_training=table.in_training,
    )


def _is_records(source: Any) -> bool:
    if isinstance(source, np.ndarray):
        return source.dtype.names is not None
    return isinstance(source, list) and len(source) > 0 and isinstance(source[0], dict)


def from_frame(frame: pd.DataFrame) -> Cells:
    check_size(*frame.shape)
    names = (" ".join(map(str, name)) if isinstance(name, tuple) else name for name in frame.columns)
    frame = numbered(frame.set_axis(column_names(names), axis=1))
    kinds = frame.dtypes.to_dict().items()
    # Text is judged by its values, since frames hold ids and free text as categories to save memory.
    coded = [name for name, kind in kinds if kind.name == "category" and kind.categories.dtype.kind in "iu"]
    return Cells(frame, categorical=tuple(map(str, coded)))


def matrix_frame(X: Any, first: int) -> pd.DataFrame:
    """A matrix as columns x0, x1, ... or x1, x2, ..."""
    X = X if issparse(X) else np.asanyarray(X)
    if X.ndim not in (1, 2):
        what = f"an array of shape {X.shape}" if X.ndim else f"a {type(X.item()).__name__}"
        raise InputError(f"Expected a file name, a frame or a matrix, not {what}.")
    check_size(X.shape[0], X.shape[-1] if X.ndim == 2 else 1)
    X = X.toarray() if issparse(X) else X
    frame = pd.DataFrame(X.astype(X.dtype.newbyteorder("="), copy=False), copy=False)
    return numbered(frame.set_axis(default_names(frame.shape[1], first), axis=1))
