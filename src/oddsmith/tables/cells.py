"""What every reader returns: the cells under their header, and what the format says about them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oddsmith.numerics.arrays import Mask
from oddsmith.tables.options import Task
from oddsmith.tables.spelling import COMMON_GAPS, tidy
from oddsmith.tables.table import Frames


@dataclass(frozen=True, eq=False)
class Cells:
    frame: pd.DataFrame  # distinct text names; the index holds the row numbers that a user would see
    notes: tuple[str, ...] = ()
    target: str | None = None  # the column that the format names as the label
    task: Task | None = None
    anomaly_classes: tuple[str, ...] = ()
    difficulty: str | None = None  # the column of point difficulties
    not_features: tuple[str, ...] = ()  # the format's bookkeeping columns
    curated: bool = False  # a published data set, whose other columns are known to be features
    categorical: tuple[str, ...] = ()  # columns that hold categories, even if these are numbers
    as_in_thesis: bool = False  # only complete columns of numbers are features, unless the user asks
    in_training: Mask | None = None  # the format's own split
    as_typed: Frames = ()  # as Table.cells


def column_names(header: Iterable[object]) -> list[str]:
    """Tidy, distinct names. Columns that share one are all numbered, so that none is picked by accident."""
    names = [tidy(cell) or f"unnamed {place}" for place, cell in enumerate(header, 1)]
    while len(set(names)) < len(names):
        counts = Counter(names)
        seen: Counter[str] = Counter()
        for place, name in enumerate(names):
            if counts[name] > 1:
                seen[name] += 1
                names[place] = f"{name} ({seen[name]})"
    return names


def default_names(count: int, first: int = 1) -> list[str]:
    return [f"x{place}" for place in range(first, first + count)]


def numbered(frame: pd.DataFrame, first: int = 1) -> pd.DataFrame:
    return frame.set_axis(pd.RangeIndex(first, first + len(frame)))


def in_parts(frame: pd.DataFrame, rows: int) -> Iterator[pd.DataFrame]:
    return (frame.iloc[start : start + rows] for start in range(0, len(frame), rows))


def without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """A row that starts with NA stays: someone wrote it, so it has a place among the records."""
    empty = np.arange(len(frame))
    for place in range(frame.shape[1]):
        column = frame.iloc[:, place].iloc[empty]
        blank = column.isna().to_numpy()
        if column.dtype.kind == "O":
            gaps = COMMON_GAPS if place else ("",)
            blank = blank | np.array([str(cell).strip() in gaps for cell in column.tolist()], bool)
        empty = empty[blank]
        if not len(empty):
            return frame
    return frame.drop(frame.index[empty])
