"""What each column held in the rows that an encoder was fitted on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.tables.columns import label_key
from oddsmith.tables.table import Table

QUANTILES = (0, 0.05, 0.5, 0.95, 1)
LEAST, LOW, MEDIAN, HIGH, MOST = range(5)


@dataclass(frozen=True, eq=False)
class Profile:
    rows: int
    columns: tuple[str, ...]
    units: Mapping[str, str]
    categories: Mapping[str, tuple[str, ...]]
    label_counts: Mapping[str, Ints]  # of each column of categories, in the order of its labels
    quantiles: Floats  # a row for each of QUANTILES and a column for each column; 0 if it holds no number
    gaps: Ints  # for each column, the rows that lack it
    changes: Ints  # for each column, the rows whose value is not its median

    @classmethod
    def of(cls, table: Table) -> Profile:
        places = [place for place, name in enumerate(table.columns) if name not in table.times]
        columns = tuple(table.columns[place] for place in places)
        quantiles = np.zeros((len(QUANTILES), len(columns)))
        gaps, changes = np.zeros((2, len(columns)), int)
        categories, label_counts = {}, {}
        for column, (name, place) in enumerate(zip(columns, places, strict=True)):
            x = table.values[:, place]
            x = np.sort(x[~np.isnan(x)])
            gaps[column] = len(table) - len(x)
            if name in table.categories:
                codes, label_counts[name] = np.unique(x.astype(int), return_counts=True)
                categories[name] = tuple(table.categories[name][code] for code in codes)
            elif len(x):
                quantiles[:, column] = x[[round(share * (len(x) - 1)) for share in QUANTILES]]
                changes[column] = np.count_nonzero(x != quantiles[MEDIAN, column])
        units = {name: unit for name, unit in table.units.items() if name in columns}
        return cls(len(table), columns, units, categories, label_counts, quantiles, gaps, changes)

    @cached_property
    def constants(self) -> list[str]:
        """The columns that never varied."""
        steady = compress(self.columns, (self.gaps == 0) & (self.changes == 0))
        return [name for name in steady if len(self.categories.get(name, ())) < 2]

    @cached_property
    def alone(self) -> Ints:
        """For each column, the rows whose label, gap or change no other row shares."""
        labels = [np.count_nonzero(self.label_counts.get(name, 0) == 1) for name in self.columns]
        return np.array(labels, int) + (self.gaps == 1) + (self.changes == 1)

    @cached_property
    def _codes(self) -> dict[str, dict[str, int]]:
        return {
            name: {label_key(label): code for code, label in enumerate(labels)}
            for name, labels in self.categories.items()
        }

    def values_of(self, table: Table) -> Floats:
        """A table's values in this profile's columns and codes. An unseen label gets the code -1."""
        places = {name: place for place, name in enumerate(table.columns)}
        values = table.values.take([places[name] for name in self.columns], axis=1)
        for column, name in enumerate(self.columns):
            if name in self.categories:
                labels, own = table.categories[name], np.nan_to_num(values[:, column], nan=-1).astype(int)
                codes = np.full(len(labels) + 1, np.nan)
                for code in np.flatnonzero(np.bincount(own + 1)[1:]).tolist():
                    codes[code] = self._codes[name].get(label_key(labels[code]), -1)
                values[:, column] = codes[own]
        return values

    def group_count(self, column: int) -> int:
        """How many values `groups_of` can give for a column."""
        return len(self.categories[self.columns[column]]) + 2

    def spell(self, column: int, value: float, digits: int = 7) -> str:
        """A number or a fitted label as a person would write it."""
        name = self.columns[column]
        if np.isnan(value):
            return "missing"
        if name in self.categories:
            return self.categories[name][int(value)]
        sign = "%" if self.units.get(name) == "%" else ""
        value = 100 * value if sign else value
        is_large = 10 ** (digits - 1) <= abs(value) < 1e15
        return f"{value:,.0f}{sign}" if is_large else f"{value:,.{digits}g}{sign}"

    def alike(self, column: int, x: Floats) -> Ints:
        """How many fitted rows share each cell's label, gap or change from the median (else, all)."""
        name, gap = self.columns[column], np.isnan(x)
        if name in self.categories:
            counts = np.append(self.label_counts[name], 0)[np.where(gap, -1, x).astype(int)]
        else:
            counts = np.where(x == self.quantiles[MEDIAN, column], self.rows, self.changes[column])
        return np.where(gap, self.gaps[column], counts)


def groups_of(x: Floats) -> Ints:
    """A column of categories as whole numbers: 0 for a gap, 1 for an unseen label, then the labels."""
    return np.nan_to_num(x + 2).astype(np.int64)
