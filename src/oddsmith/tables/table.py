"""A table as it was read: typed columns with their gaps, and what the reader knows about them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
lazy import pandas as pd

from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.tables.options import Task
from oddsmith.tables.plain import plain_features

type Frames = Iterable[pd.DataFrame]  # an alias, since a dataclass evaluates its annotations

_NO_EVENT = re.compile(r"birth|born|\bdob\b|expir", re.IGNORECASE)
_BY_ROW = ("values", "target", "difficulty", "source_rows", "row_numbers", "in_training")


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Columns of numbers, categories and times, as `read_table` returns them.

    Attributes
    ----------
    name
        The source's name.
    values
        A row for each record and a column for each of `columns`, with NaN for a gap. A category is its place
        among the column's labels, and a time is in seconds since 1970.
    columns
        The names of the columns in use.
    target, target_name
        Each row's class or response, if there is one, and the name of its column.
    task, anomaly_classes
        How the target becomes labels, where the source states it.
    difficulty
        Each row's difficulty, where the source gives it.
    source_rows
        Each row's place among the source's rows, from 0.
    notes
        A sentence for each thing that was left out, changed or suspected.
    row_numbers
        Each row's number as a spreadsheet shows it; for a frame or an array, from 1.
    in_training
        Whether each row is a training row, where the source has a split of its own.
    categories
        The labels of each column of categories.
    times
        The names of the columns of times.
    units
        The unit of each column whose cells carry one.
    missing
        The further spellings of a gap that it was read with.
    left_out
        Why each other column is not in use.
    suspects
        The numbers of the columns that were left out as ids or as the target in disguise.
    skipped
        Why each other row is not in use, by its number.
    cells
        For scoring: all the source's rows and columns as typed, in parts that are indexed by row number.

    Examples
    --------
    >>> frame = pd.DataFrame({"amount": [9.5, 12.0, None, 11.25] * 5, "city": ["Lyon", "Oslo"] * 10})
    >>> table = oddsmith.read_table(frame)
    >>> table.columns, table.categories
    (('amount', 'city'), {'city': ('Lyon', 'Oslo')})
    >>> table.feature_names
    ('amount', 'amount is missing', 'city=Lyon', 'city=Oslo')
    """

    name: str
    values: Floats
    columns: tuple[str, ...]
    target: np.ndarray | None = None
    target_name: str | None = None
    task: Task | None = None
    anomaly_classes: tuple[str, ...] = ()
    difficulty: Floats | None = None
    source_rows: Ints = field(default_factory=lambda: np.arange(0))
    notes: tuple[str, ...] = ()
    row_numbers: Ints = field(default_factory=lambda: np.arange(0))
    in_training: Mask | None = None
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    times: tuple[str, ...] = ()
    units: Mapping[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    suspects: Mapping[str, Floats] = field(default_factory=dict)
    skipped: Mapping[int, str] = field(default_factory=dict)
    cells: Frames = ()

    def __post_init__(self) -> None:
        if not len(self.source_rows):
            object.__setattr__(self, "source_rows", np.arange(len(self)))
        if not len(self.row_numbers):
            object.__setattr__(self, "row_numbers", self.source_rows + 1)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"<Table {self.name}: {len(self):,} rows, {len(self.columns):,} columns>"

    @property
    def X(self) -> Floats:
        """The table as finite numbers: gaps are filled and flagged, and categories are one-hot."""
        return self._plain[0]

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The names of the columns of `X`."""
        return self._plain[1]

    @cached_property
    def _plain(self) -> tuple[Floats, tuple[str, ...]]:
        return plain_features(self.values, self.columns, self.categories, self.times)

    @cached_property
    def time(self) -> Floats | None:
        """When each row happened, if a column says so. A gap takes its time from the rows around it."""
        usable = []
        for name in self.times:
            seconds = self.values[:, self.columns.index(name)]
            known = np.flatnonzero(~np.isnan(seconds))
            if len(known) > 0.9 * len(self) and np.ptp(seconds[known]) > 0 and not _NO_EVENT.search(name):
                usable.append(np.interp(np.arange(len(self)), known, seconds[known]))
        # Files tend to be sorted by the time that matters.
        return max(usable, key=lambda x: round(abs(np.sign(np.diff(x)).mean()), 1), default=None)

    def kind(self, column: str) -> Literal["number", "category", "time"]:
        """What a column holds.

        Parameters
        ----------
        column
            One of `columns`.

        Examples
        --------
        >>> oddsmith.read_table("wine").kind("alcohol")
        'number'
        """
        return "category" if column in self.categories else "time" if column in self.times else "number"

    def take(self, rows: Ints | Mask | slice) -> Table:
        """Some of the rows, which keep their numbers.

        Parameters
        ----------
        rows
            Places, a mask or a slice.

        Examples
        --------
        >>> len(oddsmith.read_table("wine").take(slice(100)))
        100
        """
        arrays = {name: getattr(self, name) for name in _BY_ROW}
        taken = {name: array[rows] for name, array in arrays.items() if array is not None}
        return replace(self, suspects={name: x[rows] for name, x in self.suspects.items()}, **taken)
