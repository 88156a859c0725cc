"""Whether a column holds numbers, categories or times, or else why it is left out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from oddsmith.errors import InputError
from oddsmith.numerics.arrays import Floats, Mask
from oddsmith.tables.cells import Cells
from oddsmith.tables.columns import FEW, Numbers, labels, read_numbers
from oddsmith.tables.identifiers import (
    counts_rows,
    is_padded,
    is_whole,
    named_as_category,
    named_as_id,
    names_rows,
)
from oddsmith.tables.options import ReadOptions
from oddsmith.tables.spelling import tidy
from oddsmith.tables.times import holds_times, numbers_as_times, read_times
from oddsmith.wording import listed

LeftOut = Literal[
    "asked", "bookkeeping", "category", "free text", "mixed", "time of day", "empty", "mostly missing",
    "constant", "row numbers", "id", "leak",
]  # fmt: skip
_KEEP = "--keep keeps one"
LEFT_OUT: dict[LeftOut, tuple[str, str]] = {  # what was done, and the remedy
    "asked": ("Left out as asked", ""),
    "bookkeeping": ("Left out the columns that are not features in this data set", ""),
    "category": ("Dropped text columns", "--one-hot encodes categories"),
    "free text": ("Left out free text and names, whose values seldom repeat", _KEEP),
    "mixed": ("Left out columns with more words than numbers", "--missing declares a word a gap"),
    "time of day": ("Left out times without a date", ""),
    "empty": ("Left out empty columns", ""),
    "mostly missing": ("Dropped columns with too many values missing", _KEEP),
    "constant": ("Dropped constant columns", ""),
    "row numbers": ("Left out row numbers, which can give the label away", _KEEP),
    "id": ("Left out ids, which can give the label away", _KEEP),
    "leak": ("Left out columns that are the target in disguise", _KEEP),
}
_ROWS_A_LABEL = 2  # on average, in a column of categories
_ROWS_AN_ID = 5  # an id that repeats this often names a shop or a product, not a row
_WORDS_IN_PROSE = 6


@dataclass(frozen=True, eq=False)
class Column:
    kind: Literal["number", "category", "time"]
    values: Floats  # as in Table.values
    labels: tuple[str, ...] = ()
    unit: str = ""
    notes: tuple[str, ...] = ()

    def take(self, rows: Mask) -> Column:
        return replace(self, values=self.values[rows])

    @cached_property
    def varies(self) -> bool:
        """Whether any two rows differ, if only by a gap."""
        x = self.values
        ends_differ = x[0] < x[-1] or x[0] > x[-1]  # which settles most columns at once
        return bool(ends_differ or ((x != x[0]).any() and not np.isnan(x).all()))


def type_column(
    frame: pd.DataFrame, name: str, read: Numbers | None, cells: Cells, options: ReadOptions
) -> Column | LeftOut:
    """`read` holds the column's numbers, if it is mostly numbers."""
    kept = name in options.keep
    if name in options.drop:
        return "asked"
    if name in cells.not_features and not kept:
        return "bookkeeping"
    if name in cells.categorical and (options.one_hot or read is None):
        return _categories(frame[name], options, declared=True)
    if read is None:
        return _not_numbers(frame[name], options, cells.curated)
    gaps = np.count_nonzero(np.isnan(read.values) & ~read.unreadable)
    if gaps == len(frame):
        return "empty"
    if gaps and not options.impute and not kept:
        if cells.as_in_thesis or 2 * gaps > len(frame):
            return "mostly missing"
        if np.nanmin(read.values) == np.nanmax(read.values):
            return "constant"  # so that its gaps cost no rows
    other = None if kept or cells.curated else _other_than_measurements(frame, name, read, options)
    if other:
        return other
    values, notes = finite(frame, name, read, remedy="leave the column out with --drop")
    return Column("number", values, unit=read.unit, notes=notes)


def finite(frame: pd.DataFrame, name: str, read: Numbers, remedy: str) -> tuple[Floats, tuple[str, ...]]:
    """The numbers with gaps for infinities, and a note on those. A word among them is an error."""
    if read.unreadable.any():
        row, count = int(read.unreadable.argmax()), int(read.unreadable.sum())
        cell = tidy(frame[name].iloc[row])[:60]
        unit = f" in {read.unit}" if read.unit else ""
        more = f" (one of {count:,} such cells)" if count > 1 else ""
        raise InputError(
            f"Column {name!r} is mostly numbers{unit}, but row {frame.index[row]} holds {cell!r}{more}. "
            f"Correct it, declare it missing with --missing, or {remedy}."
        )
    infinite = np.isinf(read.values)
    if not infinite.any():
        return read.values, ()
    note = f"Took infinite values in {name} for missing: row {listed(frame.index[infinite])}."
    return np.where(infinite, np.nan, read.values), (note,)


def _other_than_measurements(
    frame: pd.DataFrame, name: str, read: Numbers, options: ReadOptions
) -> Column | LeftOut | None:
    """What a column of numbers holds instead, if not measurements."""
    seconds = numbers_as_times(name, read.values)
    if seconds is not None:
        return Column("time", np.where(np.isinf(seconds), np.nan, seconds))
    if not is_whole(read.values) or read.unit:
        return None
    if named_as_id(name) or (read.from_text and is_padded(frame[name].iloc[:1000].tolist())):
        return _codes(frame[name], options) or "id"
    if counts_rows(read.values):
        return "row numbers"
    if names_rows(name, read.values):
        return "id"
    return _codes(frame[name], options) if named_as_category(name) else None


def _codes(series: pd.Series, options: ReadOptions) -> Column | None:
    """The categories that ids or whole numbers stand for, if they repeat enough."""
    if not options.one_hot or _ROWS_AN_ID * series.nunique() > series.count():
        return None
    column = _categories(series, options, declared=True)
    return column if isinstance(column, Column) else None


def _not_numbers(series: pd.Series, options: ReadOptions, curated: bool) -> Column | LeftOut:
    name = str(series.name)
    declared = curated or name in options.keep
    if series.dtype.kind == "M" or (not curated and holds_times(series)):
        seconds = read_times(series)
        if seconds is not None and name in options.keep:
            raise InputError(f"{name!r} holds dates, which cannot be a feature. Leave it out of --keep.")
        if seconds is not None:
            return Column("time", seconds)
        if not declared:
            return "time of day"
    if not declared:
        if named_as_id(name):
            return _codes(series, options) or "id"
        sample = read_numbers(series.iloc[:200], replace(options, decimal="."))
        is_measured = len(np.unique(sample.values)) > FEW // 2 and not sample.unit
        if is_measured and not named_as_category(name):
            return "mixed"
    return _categories(series, options, declared)


def _categories(series: pd.Series, options: ReadOptions, declared: bool) -> Column | LeftOut:
    if not options.one_hot and series.name not in options.keep:
        return "category"
    if not declared and _is_free_text(series):
        return "free text"
    (names, codes), _ = labels(series, options)
    if not len(names):
        return "empty"
    return Column("category", np.where(codes < 0, np.nan, codes), tuple(names.tolist()))


def _is_free_text(series: pd.Series) -> bool:
    filled = series.dropna()
    if any(isinstance(cell, list | dict | np.ndarray) for cell in filled.iloc[:100]):
        return True
    distinct = filled.unique()
    words = np.mean([len(str(cell).split()) for cell in distinct[:200]] or [0])
    seldom_repeats = _ROWS_A_LABEL * len(distinct) > len(filled) and len(distinct) > 2
    return bool(seldom_repeats or (len(distinct) > FEW and words >= _WORDS_IN_PROSE))
