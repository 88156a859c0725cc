"""Any source in, a Table out."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oddsmith.errors import InputError, suggest
from oddsmith.parentsets.table import Table
from oddsmith.sources.catalogue import CATALOGUE
from oddsmith.sources.cells import Cells
from oddsmith.sources.columns import numbers
from oddsmith.sources.options import ReadOptions
from oddsmith.sources.uci import read_entry


def read_frame(source: Any, options: ReadOptions) -> pd.DataFrame:
    return pd.read_csv(source) if isinstance(source, str | Path) else pd.DataFrame(source).rename(columns=str)


def stream_frames(path: str | Path, options: ReadOptions, rows: int = 100_000) -> Iterator[pd.DataFrame]:
    yield from pd.read_csv(path, dtype=str, chunksize=rows)


def read_table(
    source: Any, target: Any = None, *, data_dir: str | Path | None = None, **read_options: Any
) -> Table:
    if isinstance(source, Table):
        return source
    options = ReadOptions(**read_options)
    if isinstance(source, str) and source in CATALOGUE:
        name, cells, target = source, read_entry(source, data_dir), None
    else:
        name = Path(source).stem if isinstance(source, str | Path) else "table"
        cells = Cells(read_frame(source, options))
    frame, target = cells.frame, target or cells.target
    if target is not None and target not in frame:
        raise InputError(f"{name} has no column {target!r}. {suggest(target, frame.columns)}")
    columns = {c: numbers(frame[c], options) for c in frame if c != target and c not in cells.not_features}
    columns = {c: v for c, v in columns.items() if not np.isnan(v).any() and np.ptp(v) > 0}
    return Table(
        name,
        np.column_stack(list(columns.values())),
        tuple(columns),
        None if target is None else np.array(frame[target].tolist()),
        target,
        cells.task,
        cells.anomaly_classes,
        source_rows=np.arange(len(frame)),
    )
