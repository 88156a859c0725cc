"""Parquet, through DuckDB."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
lazy import duckdb

from oddsmith.tables.cells import Cells, numbered
from oddsmith.tables.memory import from_frame
from oddsmith.tables.options import ReadOptions, check_size

OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}


def read_parquet(path: Path, options: ReadOptions) -> Cells:
    with _opened(path) as table:
        check_size(*table.shape)
        return from_frame(table.df())


def stream_parquet(path: Path, options: ReadOptions, rows: int) -> Iterator[pd.DataFrame]:
    with _opened(path) as table:
        check_size(0, len(table.columns))
        for start in range(0, len(table), rows):
            yield numbered(from_frame(table.limit(rows, start).df()).frame, start + 1)


@contextmanager
def _opened(path: Path) -> Iterator[duckdb.DuckDBPyRelation]:
    with duckdb.connect(config=dict(OFFLINE)) as connection:
        # DuckDB takes a path for a pattern, and a folder named like a=1 for a column.
        yield connection.read_parquet(glob.escape(str(path.absolute())), hive_partitioning=False)
