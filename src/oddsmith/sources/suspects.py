"""Columns that are numbers but no measurements: ids, times, and the target in disguise."""

import re
from collections.abc import Iterable

import numpy as np

from oddsmith.numerics.arrays import Floats, Ints
from oddsmith.sources.columns import FEW

_SAMPLE = 2_000
_NEAR_COPY = 0.98  # the correlation with the target above which a feature is named

_ID = re.compile(
    r"(.* )?(id|ids|uuid|guid|identifier)|id( .*)?|unnamed [01]|index level \d+|row ?(number|no|num)"
)
_SERIAL = re.compile(
    r"(.* )?(index|idx|no|nr|num|number|key|code|row|serial|record)|"  # ids only where no value repeats
    r"(acc|case|cli|cust|emp|item|mem|ord|pat|prod|rec|row|sample|sess|subj|trans|user)\w*id|[pu]id|"
)
_TIME = re.compile(r"(.* )?(date|datetime|timestamp)|(created|updated) at")


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def named_as_id(name: str) -> bool:
    return bool(_ID.fullmatch(_words(name)))


def is_padded(cells: Iterable[object]) -> bool:
    """Whether cells are codes such as 00123, which no one writes a measurement as."""
    return any(
        isinstance(cell, str) and cell[:1] == "0" and len(cell) > 3 and cell.isdigit() for cell in cells
    )


def as_identifier(name: str, values: Floats) -> str | None:
    """Why a column counts or names its rows rather than measures them, if it does."""
    head = values[:_SAMPLE]
    head = head[np.isfinite(head)]
    if _TIME.fullmatch(_words(name)) and len(head) and head.min() > 10_000:
        return "dates"
    if len(head) < 2 or (head != head.round()).any():
        return None
    if named_as_id(name):
        return "ids"
    steps = np.diff(head)
    if steps[0] != 0 and ((steps == steps[0]).all() or (steps == 1).mean() >= 0.98):
        return "row numbers"
    if len(np.unique(head)) < len(head):
        return None
    values = values[np.isfinite(values)]
    if len(np.unique(values)) < len(values):
        return None
    # Honest counts this close together would repeat; in order, they would have to be far more crowded.
    spread = np.ptp(values) / len(values)
    crowded = spread < (10 if (steps > 0).all() or (steps < 0).all() else 2 if len(values) > FEW else 1)
    return "ids" if crowded or _SERIAL.fullmatch(_words(name)) else None


class Leaks:
    """Tests features for giving the target away. A sample of rows screens them, and all rows decide."""

    def __init__(self, target: np.ndarray, codes: Ints) -> None:
        self.target, self.codes = target, codes
        counts = np.bincount(codes)
        self.is_classes = target.dtype.kind == "U" or len(counts) <= FEW
        self.has_repeats = 2 * len(counts) <= len(codes)
        self.example = np.zeros(len(counts), int)  # a row of each class
        self.example[codes] = np.arange(len(codes))
        spread = np.arange(0, len(codes), len(codes) // _SAMPLE + 1)
        self.rows = np.union1d(spread, self.example[:_SAMPLE]) if self.is_classes else spread

    def is_copy(self, x: Floats) -> bool:
        """Whether the target alone fixes the feature: a recoding, a rescaling or a binning of it."""
        if self.is_classes:
            tests = (self.rows, slice(None))
            return self.has_repeats and all(
                (x[rows] == x[self.example[self.codes[rows]]]).all() for rows in tests
            )
        return self._strength(x) > 0.5 and all(
            self._is_monotone(x, rows) for rows in (self.rows, slice(None))
        )

    def is_near_copy(self, x: Floats) -> bool:
        """Whether the feature all but settles the target, as an honest one seldom does."""
        if not self.is_classes:
            return self._strength(x) > _NEAR_COPY
        return self.has_repeats and (
            all(self._separates(x, rows) for rows in (self.rows, slice(None)))
            or self._strength(x) > _NEAR_COPY
        )

    def _strength(self, x: Floats) -> float:
        """The correlation with the target or, for classes, with the class means."""
        x, codes = x[self.rows], self.codes[self.rows]
        x = x / (abs(x).max() or 1)
        y = (
            (np.bincount(codes, x) / np.bincount(codes).clip(1))[codes]
            if self.is_classes
            else self.target[self.rows]
        )
        x, y = x - x.mean(), y - y.mean()
        return float(abs(x @ y) / (np.linalg.norm(x) * np.linalg.norm(y) or 1))

    def _is_monotone(self, x: Floats, rows: Ints | slice) -> bool:
        x, y = x[rows], self.target[rows]
        return any((np.diff(signed[np.lexsort((signed, y))]) >= 0).all() for signed in (x, -x))

    def _separates(self, x: Floats, rows: Ints | slice) -> bool:
        low, high = np.full(len(self.example), np.inf), np.full(len(self.example), -np.inf)
        np.minimum.at(low, self.codes[rows], x[rows])
        np.maximum.at(high, self.codes[rows], x[rows])
        order = np.argsort(low)
        return bool((high[order[:-1]] < low[order[1:]]).all())
