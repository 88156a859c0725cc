"""Any source in, a Table out."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oddsmith.datasets.catalogue import CATALOGUE
from oddsmith.datasets.uci import read_entry
from oddsmith.errors import InputError, suggest
from oddsmith.keywords import keywords_of
from oddsmith.tables.cells import Cells, column_names, in_parts
from oddsmith.tables.cleaning import make_table
from oddsmith.tables.columns import find_column
from oddsmith.tables.files import read_file, stream_file
from oddsmith.tables.memory import from_object, from_table
from oddsmith.tables.options import ReadOptions
from oddsmith.tables.packing import SUFFIXES
from oddsmith.tables.suites import recognise_emmott
from oddsmith.tables.table import Table


@dataclass(frozen=True)
class ReadArguments(ReadOptions):
    source: Any
    """A file, a name from the catalogue, a pandas or polars frame, an array, or a `Table`."""
    target: Any = None
    """The column that holds the classes or the response, or one label for each row."""
    _: KW_ONLY
    data_dir: str | Path | None = None
    """A folder that already holds the catalogue's files."""


@keywords_of(ReadArguments)
def read_table(arguments: ReadArguments) -> Table:
    """Read a table, and tell its numbers, categories and times from its ids and free text.

    Returns
    -------
    Table
        Its `notes` list all that was left out or changed.

    Examples
    --------
    >>> table = oddsmith.read_table("wine", drop=["alcohol"])
    >>> table.X.shape, table.target_name
    ((6497, 10), 'quality')
    """
    return read_source(arguments.source, arguments.target, arguments, arguments.data_dir)


def read_source(
    source: Any,
    target: Any,
    options: ReadOptions,
    data_dir: str | Path | None = None,
    *,
    as_typed: bool = False,
) -> Table:
    """`read_table` under settled options. With `as_typed`, the table keeps the source's `cells`."""
    options = options.for_reading()
    if isinstance(source, Table) and target is None and options == ReadOptions() and not as_typed:
        return source
    with naming(source):
        cells = _read_cells(source, options, data_dir)
        cells = replace(cells, as_typed=(cells.as_typed or [cells.frame]) if as_typed else ())
        cells = _with_target(recognise_emmott(cells), target)
        keep, drop = ([_column(name, cells) for name in given] for given in (options.keep, options.drop))
        if options.difficulty_column is not None:
            cells = replace(cells, difficulty=_column(options.difficulty_column, cells))
        if cells.target in drop:
            raise InputError(f"{cells.target!r} is the target, so it cannot be dropped.")
        table = make_table(_name(source), cells, replace(options, keep=keep, drop=drop))
    return _continuing(source, table) if isinstance(source, Table) else table


def stream_frames(source: Any, options: ReadOptions, rows: int = 100_000) -> Iterator[pd.DataFrame]:
    """The cells as typed, in parts that are indexed by row number. Text and Parquet take bounded memory."""
    with naming(source):
        is_path = isinstance(source, str | PathLike) and not _in_catalogue(source)
        if is_path and not _existing(source).is_dir():
            parts = stream_file(_existing(source), options, rows)
        else:
            parts = in_parts(_read_cells(source, options).frame, rows)
        held = None
        for part in filter(len, parts):
            if held is not None and 2 * len(part) < len(held):  # too few rows to show their units or totals
                part = pd.concat([held, part])
            elif held is not None:
                yield held
            held = part
        if held is not None:
            yield held


def _read_cells(source: Any, options: ReadOptions, data_dir: str | Path | None = None) -> Cells:
    if _in_catalogue(source):
        options.check_layout("a parentset of the catalogue")
        return read_entry(source, data_dir)
    if isinstance(source, str | PathLike):
        return read_file(_existing(source), options)
    is_table = isinstance(source, Table)
    options.check_layout("a table that is already in memory", () if is_table else ("decimal",))
    return from_table(source) if is_table else from_object(source)


def _continuing(earlier: Table, table: Table) -> Table:
    """A table that was read from an earlier one, with what that knew of the source."""
    return replace(
        table,
        source_rows=earlier.source_rows[table.source_rows],
        notes=tuple(dict.fromkeys([*earlier.notes, *table.notes])),
        units={name: unit for name, unit in earlier.units.items() if name in table.columns},
        missing=(*earlier.missing, *table.missing),
        left_out={**earlier.left_out, **table.left_out},
        skipped={**earlier.skipped, **table.skipped},
    )


def _in_catalogue(source: Any) -> bool:
    return isinstance(source, str) and source in CATALOGUE


def _existing(source: str | PathLike[str]) -> Path:
    path = Path(source).expanduser()
    if not path.exists():
        beside = [other.name for other in path.parent.glob("*")]
        suites = {"adbench"} - {path.name}  # a source for studies only
        choices = [*CATALOGUE, *suites, *beside] if len(path.parts) == 1 else beside
        hint = f" {suggest(path.name, choices)}" if choices else ""
        raise InputError(f"No such file or parentset.{hint}")
    return path


def _name(source: Any) -> str:
    if _in_catalogue(source):
        return source
    if isinstance(source, Table):
        return source.name
    if not isinstance(source, str | PathLike):
        return "table"
    path = Path(source).expanduser()
    if path.is_dir():
        return path.resolve().name
    return Path(path.stem).stem if path.suffix.lower() in SUFFIXES else path.stem


@contextmanager
def naming(source: Any) -> Iterator[None]:
    """Put the file's name before whatever is said of it."""
    try:
        yield
    except InputError as error:
        if isinstance(source, str | PathLike):
            raise InputError(f"{source}: {error}") from error.__cause__
        raise


def _column(wanted: Any, cells: Cells) -> str:
    try:
        return find_column(wanted, list(cells.frame.columns))
    except InputError as error:  # how the header was found may be the cause
        raise InputError(" ".join([str(error), *cells.notes])) from None


def _with_target(cells: Cells, target: Any) -> Cells:
    if target is None:
        return cells
    frame, values = cells.frame, np.ravel(target)
    if np.ndim(target) == 0:
        name = _column(target, cells)
    elif len(values) == len(frame):
        name = "target" if "target" not in frame else column_names([*frame.columns, "given target"])[-1]
        frame = frame.assign(**{name: values})
    else:
        raise InputError(f"The target has {len(values):,} values for {len(frame):,} rows.")
    if name == cells.target:
        return cells
    # What the format says of its own target does not hold for another, and its own is still no feature.
    not_features = cells.not_features if cells.target is None else (*cells.not_features, cells.target)
    return replace(cells, frame=frame, target=name, task=None, anomaly_classes=(), not_features=not_features)
