"""From cells to a Table. Whatever is left out or changed on the way gets a note."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from oddsmith.errors import InputError
from oddsmith.numerics.arrays import Floats, Mask
from oddsmith.tables.cells import Cells
from oddsmith.tables.columns import FEW, Coded, Numbers, labels, numeric_columns, read_numbers, side_by_side
from oddsmith.tables.kinds import LEFT_OUT, Column, LeftOut, finite, type_column
from oddsmith.tables.leaks import find_leaks, is_quantity
from oddsmith.tables.memory import from_object
from oddsmith.tables.nondata import EMPTY, nondata_rows, summary_classes
from oddsmith.tables.options import MIN_ROWS, ReadOptions
from oddsmith.tables.sentinels import sentinel_notes
from oddsmith.tables.spelling import BOOLEAN, tidy
from oddsmith.tables.table import Table
from oddsmith.wording import listed


def make_table(name: str, cells: Cells, options: ReadOptions) -> Table:
    """The table of `cells`, whose target and difficulty are settled, under options that name real columns."""
    work = _Cleaning(cells, options)
    work.check_rows(len(cells.frame))
    if not cells.curated:
        work.skip_nondata()
    work.type_columns()
    work.read_target()
    work.read_difficulty()
    work.skip_incomplete()
    work.leave_out_leaks()
    table = work.table(name)
    if not any(column.varies for column in work.columns.values() if column.kind != "time"):
        raise InputError(" ".join(["No column of numbers or categories varies.", *table.notes]))
    return table


def as_table(source: Any) -> Table:
    """A frame or an array with every row, in order. An array of numbers keeps every column too."""
    cells = from_object(source)
    if not len(cells.frame):
        raise InputError("The table has no rows.")
    work = _Cleaning(replace(cells, curated=isinstance(source, np.ndarray)), ReadOptions())
    work.type_columns()
    if all(column.kind == "time" for column in work.columns.values()):
        raise InputError(" ".join(["No column holds numbers or categories.", *work.all_notes()]))
    return work.table("table")


class _Cleaning:
    def __init__(self, cells: Cells, options: ReadOptions) -> None:
        unset = [name for name in ("one_hot", "impute") if getattr(options, name) is None]
        self.options = options.for_reading(**dict.fromkeys(unset, not cells.as_in_thesis))
        self.cells, self.frame = cells, cells.frame
        self.places = np.arange(len(self.frame))
        self.notes = list(cells.notes)
        self.skipped: dict[int, str] = {}
        self.left_out: dict[str, LeftOut] = {}
        self.columns: dict[str, Column] = {}
        self.target: Coded | None = None
        self.difficulty: Floats | None = None
        wanted = [name for name in self.frame.columns if name not in options.drop]
        self.numeric = numeric_columns(self.frame, wanted, options)

    def table(self, name: str) -> Table:
        columns, cells, target = self.columns, self.cells, self.target
        values = side_by_side([column.values for column in columns.values()], len(self.frame))
        table = Table(
            name=name,
            values=values,
            columns=tuple(columns),
            target=None if target is None else _whole_if_possible(target.values)[target.codes],
            target_name=cells.target,
            task=cells.task,
            anomaly_classes=cells.anomaly_classes,
            difficulty=self.difficulty,
            source_rows=self.places,
            row_numbers=self.frame.index.to_numpy(),
            in_training=None if cells.in_training is None else cells.in_training[self.places],
            categories={name: column.labels for name, column in columns.items() if column.kind == "category"},
            times=tuple(name for name, column in columns.items() if column.kind == "time"),
            units={name: column.unit for name, column in columns.items() if column.unit},
            missing=tuple(self.options.missing),
            left_out=self.left_out,
            suspects=self._suspects(),
            skipped=self.skipped,
            cells=cells.as_typed,
        )
        return replace(table, notes=(*self.all_notes(), *([] if cells.curated else sentinel_notes(table))))

    def _suspects(self) -> dict[str, Floats]:
        names = [name for name, why in self.left_out.items() if why in ("row numbers", "id", "leak")]
        names += [name for name, column in self.columns.items() if column.kind == "time"]
        return {name: self.numeric[name].values for name in names if name in self.numeric}

    def all_notes(self) -> list[str]:
        notes = [*self.notes, *_column_notes(self.columns, self.cells.curated)]
        for why in dict.fromkeys(self.left_out.values()):
            done, remedy = LEFT_OUT[why]
            names = [name for name, reason in self.left_out.items() if reason == why]
            if remedy and not self.cells.curated:  # a published set is meant to be read this way
                done += f" ({remedy})"
            notes.append(f"{done}: {listed(names, 3 if self.cells.curated else 40)}.")
        return notes

    def check_rows(self, count: int) -> None:
        if count < MIN_ROWS:
            problem = f"Too few rows: {count} usable, and {MIN_ROWS} are needed."
            raise InputError(" ".join([problem, *self.notes]))

    def _skip(self, rows: Mask, why: str | np.ndarray, which: str) -> None:
        if not rows.any():
            return
        numbers = self.frame.index[rows].tolist()
        self.skipped |= zip(numbers, np.broadcast_to(why, rows.shape)[rows].tolist(), strict=True)
        self.notes.append(f"Dropped {len(numbers):,} of {len(rows):,} rows {which}: row {listed(numbers)}.")
        rest = ~rows
        self.check_rows(int(rest.sum()))
        self.frame, self.places = self.frame[rest], self.places[rest]
        self.numeric = {name: read.take(rest) for name, read in self.numeric.items()}
        self.columns = {name: column.take(rest) for name, column in self.columns.items()}
        self.target = None if self.target is None else self.target.take(rest)
        self.difficulty = None if self.difficulty is None else self.difficulty[rest]

    def skip_nondata(self) -> None:
        why = nondata_rows(self.frame, self.numeric)
        empty = why == EMPTY
        self._skip(empty, why, "that hold no value")
        why = why[~empty]
        self._skip(why != "", why, "that are no data, such as headers, remarks and totals")

    def type_columns(self) -> None:
        for name in self.frame.columns:
            if name in (self.cells.target, self.cells.difficulty):
                continue
            typed = type_column(self.frame, name, self.numeric.get(name), self.cells, self.options)
            if isinstance(typed, Column):
                self.columns[name] = typed
                self.notes += typed.notes
            elif typed != "empty" or not name.startswith("unnamed "):  # a separator at the end of each line
                self.left_out[name] = typed

    def read_target(self) -> None:
        name = self.cells.target
        if name is None:
            return
        read = self.numeric.get(name)
        is_text = self.cells.curated and self.frame[name].dtype.kind == "O"
        if read and read.unit != BOOLEAN and not is_text and not _names_classes(read):
            values, notes = finite(self.frame, name, read, remedy="choose another --target")
            codes, distinct = pd.factorize(values)
            self.target = Coded(distinct, codes)
            self.notes += notes
            return
        target, merged = labels(self.frame[name], self.options)
        if merged:
            self.notes.append(f"Merged spellings of the target: {listed(merged)}.")
        summaries = summary_classes(target)
        if len(summaries):
            headings = listed(target.values[summaries])
            self.notes.append(f"Took these for headings of totals, not classes: {headings}.")
        self.target = Coded(target.values, np.where(np.isin(target.codes, summaries), -1, target.codes))

    def read_difficulty(self) -> None:
        name = self.cells.difficulty
        if name is None:
            return
        values = (self.numeric.get(name) or read_numbers(self.frame[name], self.options)).values
        outside = ~((values >= 0) & (values <= 1))
        if not outside.any():
            self.difficulty = values
        elif self.options.difficulty_column or not outside.all():  # a format's own column may be left empty
            row = int(outside.argmax())
            raise InputError(
                f"Difficulties lie between 0 and 1, but row {self.frame.index[row]} of column {name!r} holds "
                f"{tidy(self.frame[name].iloc[row])!r}. Correct it, or choose another --difficulty-column."
            )

    def skip_incomplete(self) -> None:
        if self.target is not None:
            self._skip(self.target.codes < 0, f"{self.cells.target} is missing", "without a target")
        if self.options.impute:
            return
        gaps = _gaps({name: column for name, column in self.columns.items() if column.kind == "number"})
        if gaps:
            incomplete = np.logical_or.reduce(list(gaps.values()))
            lost = [] if self.target is None else list(_lost_classes(self.target, incomplete))
            which = f"with missing values in {_with_counts(gaps)} (--impute fills them)"
            self._skip(incomplete, "a value is missing", which)
            self.notes += lost

    def leave_out_leaks(self) -> None:
        if self.target is None:
            return
        if len(self.target.values) == 1:
            problem = (
                f"The target {self.cells.target!r} has only one class, {tidy(self.target.values[0])!r}, and "
                "a benchmark needs two. Write a class in every row, or choose another --target."
            )
            raise InputError(" ".join([problem, *self.notes]))
        screened = {
            name: _comparable(column, self.target)
            for name, column in self.columns.items()
            if column.kind != "time" and column.varies
        }
        if not screened:
            return
        copies, near = find_leaks(side_by_side(list(screened.values()), len(self.frame)), self.target)
        copies &= ~np.isin(list(screened), self.options.keep) & (not self.cells.curated)
        if (near & ~copies).any():
            self.notes.append(
                "Kept columns that all but settle the target alone (--drop one that is the target in "
                f"disguise): {listed(compress(screened, near & ~copies))}."
            )
        for name in compress(screened, copies):
            del self.columns[name]
            self.left_out[name] = "leak"


def _column_notes(columns: Mapping[str, Column], curated: bool) -> Iterator[str]:
    features = {name: column for name, column in columns.items() if column.kind != "time"}
    named: dict[str, Sequence[str]] = {
        "Read as categories": [
            f"{name} ({len(column.labels):,})" for name, column in features.items() if column.labels
        ],
        "Read as times, which are no features": [name for name in columns if name not in features],
        "Read as plain numbers, with 50% as 0.5 and true as 1": [
            f"{name} ({column.unit})" for name, column in features.items() if column.unit
        ],
        "Found constant columns, which matter only if they change in new rows": [
            name for name, column in features.items() if not column.varies
        ],
    }
    for said, names in named.items():
        if names:
            yield f"{said}: {listed(names, 3 if curated else 40)}."
    gaps = _gaps(features)
    if gaps:
        yield f"Kept the rows with missing values in: {_with_counts(gaps)}."


def _gaps(columns: Mapping[str, Column]) -> dict[str, Mask]:
    gaps = {name: np.isnan(column.values) for name, column in columns.items()}
    return {name: gap for name, gap in gaps.items() if gap.any()}


def _with_counts(gaps: Mapping[str, Mask]) -> str:
    return listed(f"{name} ({gap.sum():,})" for name, gap in gaps.items())


def _names_classes(read: Numbers) -> bool:
    """Whether a target is like 1, 2, other."""
    return bool(read.unreadable.any()) and len(np.unique(read.values)) <= FEW


def _comparable(column: Column, target: Coded) -> Floats:
    """The column as finite numbers that follow the target, if the column is a copy of it."""
    x, gap = column.values, np.isnan(column.values)
    if column.kind == "category" and is_quantity(target):
        return pd.Series(target.values[target.codes]).groupby(x, dropna=False).transform("mean").to_numpy()
    if not gap.any():
        return x
    is_flag = np.nanmin(x) == np.nanmax(x)  # as in a column that says "yes" or nothing
    return 1.0 * gap if is_flag else np.where(gap, -1 if column.labels else np.nanmedian(x), x)


def _lost_classes(target: Coded, dropped: Mask) -> Iterator[str]:
    if len(target.values) <= FEW:
        shares = np.bincount(target.codes, dropped) / np.bincount(target.codes)
        for name, share in zip(target.values, shares, strict=True):
            if share > 0.5:
                yield f"That is {share:.0%} of the class {tidy(name)!r}."


def _whole_if_possible(target: np.ndarray) -> np.ndarray:
    """So that the class written 1 is named 1, whichever format held it."""
    is_whole = target.dtype.kind == "f" and (target == target.round()).all() and abs(target).max() < 2**53
    return target.astype(np.int64) if is_whole else target
