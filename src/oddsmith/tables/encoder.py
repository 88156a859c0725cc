"""The fitted step from a table's typed columns to the matrix that a detector sees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from oddsmith.errors import InputError
from oddsmith.numerics.arrays import Floats
from oddsmith.tables.dependence import choose_features
from oddsmith.tables.features import KINDS, PairRarity, Rarity, TotalRarity, Value
from oddsmith.tables.format_1 import describe_one_hot, with_one_hot
from oddsmith.tables.memory import from_object
from oddsmith.tables.new_rows import read_new_rows
from oddsmith.tables.options import ReadOptions
from oddsmith.tables.profile import LEAST, MEDIAN, MOST, Profile
from oddsmith.tables.table import Table

_PROFILE_ARRAYS = ("quantiles", "gaps", "changes")


@dataclass(frozen=True, eq=False, repr=False)
class Encoder:
    """Wherever a method takes `fitted`, True says that the rows are among those it was fitted on.

    Each is then judged by the others alone, just as a new row is.
    """

    profile: Profile
    features: tuple[Value, ...]
    missing: tuple[str, ...] = ()  # the user's further spellings of a gap
    is_format_1: bool = False
    skips_gaps: bool = False  # as format 1 did, unless told to impute

    @classmethod
    def fit(cls, table: Table) -> Encoder:
        profile = Profile.of(table)
        return cls(profile, tuple(choose_features(profile.values_of(table), profile)), table.missing)

    @classmethod
    def from_format_1(
        cls,
        features: Sequence[str],
        units: Mapping[str, str],
        fill: Floats | None,
        normal: Floats,
        missing: Sequence[str] = (),
    ) -> Encoder:
        """The encoder that gives the features of a model in format 1."""
        profile = Profile.of(Table("normal", normal, tuple(features), units=units))
        profile.quantiles[MEDIAN] = np.median(normal, axis=0) if fill is None else fill
        values = tuple(map(Value, range(len(features))))
        return cls(profile, values, tuple(missing), is_format_1=True, skips_gaps=fill is None)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that new rows need."""
        return self.profile.columns

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(feature.name(self.profile) for feature in self.features)

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """The column that each feature comes from, or else "all categories"."""
        return tuple(
            "all categories" if isinstance(feature, TotalRarity) else self.columns[feature.column]
            for feature in self.features
        )

    @cached_property
    def _rarities(self) -> list[int]:
        return [place for place, each in enumerate(self.features) if isinstance(each, Rarity | PairRarity)]

    def read(self, source: Any, options: ReadOptions | None = None, *, strict: bool = False) -> Table:
        """New rows from a frame, by name, or from an array, by position.

        The rows that cannot be scored are `skipped`; with `strict`, they are an error.
        """
        options = options or ReadOptions()
        options = options.for_reading(missing=(*options.missing, *self.missing))
        frame = from_object(source).frame
        if isinstance(source, pd.DataFrame) and source.index.dtype.kind == "i" and not strict:
            frame = frame.set_axis(source.index)
        if isinstance(source, np.ndarray) and source.dtype.names is None:
            frame = self._named(frame)
        if self.is_format_1:
            frame = with_one_hot(frame, self.columns, options)
        skip_gaps = options.impute is False or (self.skips_gaps and not options.impute)
        return read_new_rows(frame, self.profile, options, strict=strict, skip_gaps=skip_gaps)

    def _named(self, frame: pd.DataFrame) -> pd.DataFrame:
        """An array's columns x0, x1, ... under the fitted names, unless those are among them already."""
        if frame.shape[1] == len(self.columns):
            return frame.set_axis(list(self.columns), axis=1)
        some_left_out = self.columns != tuple(frame.columns[: len(self.columns)])
        if some_left_out and set(self.columns) < set(frame.columns):
            return frame
        raise InputError(f"Expected {len(self.columns)} columns, but X has {frame.shape[1]}.")

    def transform(self, table: Table, fitted: bool = False) -> Floats:
        """The features: finite, and not yet on one scale."""
        values = self.profile.values_of(table)
        X = values.take([feature.column for feature in self.features], axis=1)
        has_gaps = np.isnan(values).sum(axis=0) > 0
        for place, feature in enumerate(self.features):
            if isinstance(feature, TotalRarity):
                X[:, place] = sum(X[:, rarity] for rarity in self._rarities)
            elif type(feature) is not Value or has_gaps[feature.column]:
                X[:, place] = feature.compute(values, self.profile, fitted)
        return X

    def novelty(self, table: Table, fitted: bool = False) -> Floats:
        """For each row, the share of normal rows that show something as new, or 1 if nothing in it is new.

        New are an unseen label or pair of labels, a column's first gap and a change in a constant column.
        How often each occurs is judged by the fitted rows that are alone of their kind (Good and Turing).
        """
        profile, share = self.profile, np.ones(len(table))
        if self.is_format_1:
            return share
        values = profile.values_of(table)
        pairs = [feature for feature in self.features if isinstance(feature, PairRarity)]
        alone = np.array([*profile.alone, *(np.sum(pair.counts == 1) for pair in pairs)])
        may_be_new = np.flatnonzero(np.isnan(values).any(axis=0) | (profile.changes <= 1)).tolist()
        new = {column: profile.alike(column, values[:, column]) <= fitted for column in may_be_new}
        new |= enumerate((pair.is_new(values, profile, fitted) for pair in pairs), len(self.columns))
        for place, is_new in new.items():
            as_new = alone[alone <= alone[place]].sum() + 1 - fitted
            share[is_new] = np.minimum(share[is_new], as_new / (profile.rows + 1 - fitted))
        return share

    def describe(self, table: Table, row: int, feature: int, fitted: bool = False) -> str:
        """What a row holds in the column behind a feature, and what is usual there."""
        profile, own = self.profile, table.take(slice(row, row + 1))
        if isinstance(self.features[feature], TotalRarity):
            feature = self._rarities[self.transform(own, fitted)[0, self._rarities].argmax()]
        column, values = self.features[feature].column, profile.values_of(own)[0]
        name = self.columns[column]
        if self.is_format_1 and "=" in name and {*profile.quantiles[[LEAST, MOST], column]} <= {0, 1}:
            return describe_one_hot(self.columns, values.tolist(), name)
        if name in profile.categories and values[column] == -1:
            seen = table.categories[name][int(table.values[row, table.columns.index(name)])]
        else:
            seen = profile.spell(column, values[column])
        return f"{name} {seen} ({self.features[feature].expected(values, profile, fitted)})"

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Plain JSON and arrays of numbers."""
        profile, kinds = self.profile, {kind: name for name, kind in KINDS.items()}
        arrays = {f"encoder.{name}": getattr(profile, name) for name in _PROFILE_ARRAYS}
        features = []
        for place, feature in enumerate(self.features):
            fields = vars(feature)
            columns = [value for value in fields.values() if isinstance(value, int)]
            features.append([kinds[type(feature)], *columns])
            arrays |= {f"encoder.{place}.{name}": fields[name] for name in feature.ARRAYS}
        facts = {
            "rows": profile.rows,
            "columns": profile.columns,
            "units": dict(profile.units),
            "categories": dict(profile.categories),
            "label_counts": {name: counts.tolist() for name, counts in profile.label_counts.items()},
            "features": features,
            "missing": self.missing,
            "is_format_1": self.is_format_1,
            "skips_gaps": self.skips_gaps,
        }
        return facts, arrays

    @classmethod
    def from_stored(cls, facts: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Encoder:
        profile = Profile(
            facts["rows"],
            tuple(facts["columns"]),
            facts["units"],
            {name: tuple(labels) for name, labels in facts["categories"].items()},
            {name: np.array(counts, int) for name, counts in facts["label_counts"].items()},
            *(arrays[f"encoder.{name}"] for name in _PROFILE_ARRAYS),
        )
        features = tuple(
            KINDS[kind](*columns, *(arrays[f"encoder.{place}.{name}"] for name in KINDS[kind].ARRAYS))
            for place, (kind, *columns) in enumerate(facts["features"])
        )
        return cls(profile, features, tuple(facts["missing"]), facts["is_format_1"], facts["skips_gaps"])
