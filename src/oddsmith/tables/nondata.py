"""Rows that are no data: a repeated header, units, remarks, empty records and totals."""

import re
from collections.abc import Container, Mapping

import numpy as np
import pandas as pd

from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.tables.columns import Coded, Numbers
from oddsmith.tables.spelling import NO_LABEL, NO_NUMBER, tidy

EMPTY, REMARK, SUMMARY = "an empty row", "not a row of data", "a total or other summary"

_SUMMARY = re.compile(
    r"((grand|sub) ?)?(totals?|totale|totaal|sum|summe|somme|suma|gesamt|mean|average|avg|median|min|max|"
    r"std|stdev|count|итого|合计|合計)\W*",
    re.IGNORECASE,
)
_ID = re.compile(r"\S*\w\S*|\d\S+ \d\S+")  # a word or a time, such as heads a record that is all gaps
_LAST_ROWS = 8  # summaries and footnotes are looked for this far from the end


def nondata_rows(
    frame: pd.DataFrame, numeric: Mapping[str, Numbers], labels: Container[str] = ()
) -> np.ndarray:
    """For each row why it is no data, or "". `labels` are known categories, which head no summary."""
    why = np.full(len(frame), "", object)
    why[_wordy_rows(frame, numeric)] = REMARK
    for row in _blank_rows(frame, numeric):
        first = tidy(frame.iloc[row, 0])
        is_footnote = len(frame) - row <= _LAST_ROWS and frame.shape[1] > 2 and not _ID.fullmatch(first)
        if first.lower() in (NO_NUMBER if frame.columns[0] in numeric else NO_LABEL):
            why[row] = EMPTY
        elif first.startswith("# ") or is_footnote:
            why[row] = REMARK
    is_data = why == ""
    for row in np.flatnonzero(is_data)[::-1][:_LAST_ROWS]:
        if _is_summary(frame, numeric, row, is_data, labels):
            why[row] = SUMMARY
        elif len(frame) - row > 1 and not why[row + 1]:
            break
    return why


def summary_classes(target: Coded) -> Ints:
    """The classes that are only the heading of one row of subtotals, as in "fraud Total"."""
    sizes = np.bincount(target.codes + 1, minlength=len(target.values) + 1)[1:]
    lone = np.flatnonzero(sizes == 1)
    return np.array([code for code in lone if _SUMMARY.fullmatch(target.values[code].split()[-1])], int)


def _blank_rows(frame: pd.DataFrame, numeric: Mapping[str, Numbers]) -> Ints:
    """The rows that hold nothing after their first cell."""
    rows = np.arange(len(frame))
    for name in sorted(frame.columns[1:], key=lambda name: name not in numeric):
        if name in numeric:
            rows = rows[np.isnan(numeric[name].values[rows]) & ~numeric[name].unreadable[rows]]
        else:
            rows = rows[[tidy(cell).lower() in NO_LABEL for cell in frame[name].iloc[rows].tolist()]]
        if not len(rows):
            break
    first = numeric.get(frame.columns[0])
    return rows if first is None else rows[np.isnan(first.values[rows])]


def _wordy_rows(frame: pd.DataFrame, numeric: Mapping[str, Numbers]) -> Ints:
    """Rows with words where the numbers should be, as opposed to rows of data with one bad cell."""
    marked = [read.unreadable for read in numeric.values() if read.unreadable.any()]
    if not marked:
        return np.arange(0)
    rows = np.flatnonzero(np.logical_or.reduce(marked))
    words = sum(mask[rows].astype(int) for mask in marked)
    numbers = sum((~np.isnan(read.values[rows])).astype(int) for read in numeric.values())
    part, first = frame.iloc[rows], frame.columns[0]
    gaps = part.isna().sum(axis=1).to_numpy()
    repeats_header = np.any([part[name].map(tidy) == name for name in frame.columns[[0, -1]]], axis=0)
    opens_with_word = numeric[first].unreadable[rows] if first in numeric else False
    is_remark = (opens_with_word | (numbers == 0)) & (2 * gaps >= frame.shape[1])
    has_only_words = (numbers == 0) & (words > 1)
    return rows[repeats_header | is_remark | has_only_words]


def _is_summary(
    frame: pd.DataFrame, numeric: Mapping[str, Numbers], row: int, is_data: Mask, labels: Container[str]
) -> bool:
    """Max may be a person and "total" a category, so a heading is not enough: the numbers must agree."""
    cells = frame.iloc[row]
    headings = [
        name
        for name, cell in cells.iloc[:3].items()
        if isinstance(cell, str)
        and _SUMMARY.fullmatch(tidy(cell))
        and tidy(cell) not in labels
        and (frame[name] == cell).sum() == 1
    ]
    other_texts = cells.drop([*headings, *numeric], errors="ignore")
    if headings and (headings[0] in numeric or (len(other_texts) and other_texts.isna().all())):
        return True
    if is_data[:row].sum() < (2 if headings else _LAST_ROWS):
        return False
    filled = [read.values for read in numeric.values() if np.isfinite(read.values[row]) and read.values[row]]
    agree = [_sums_up(x[row], x[:row][is_data[:row]], bool(headings)) for x in filled[:8]]
    return 2 * sum(agree) > len(agree)


def _sums_up(value: float, above: Floats, headed: bool) -> bool:
    above = above[np.isfinite(above)]
    if np.count_nonzero(above) < 2 or np.ptp(above) == 0:
        return False
    with np.errstate(all="ignore"):
        total = above.sum()
        if not headed:
            return bool(abs(total - value) <= 1e-3 * abs(total) and np.count_nonzero(above) > 2)
        statistics = [total, above.mean(), np.median(above), above.min(), above.max(), above.std(ddof=1)]
        # In a stream, the rows above are only the last of those that a total sums up.
        return bool(np.isclose(value, [*statistics, len(above)], rtol=5e-3).any() or value > total > 0)
