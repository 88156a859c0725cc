"""CSV files that are safe to open in a spreadsheet."""

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy for `to_csv`, with an apostrophe before each header and text cell that looks like a formula.

    Numbers are left alone, and so is the index: reset it first if it is to be written.
    """
    guarded = frame.rename(columns=_guard)
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            guarded.isetitem(place, frame.iloc[:, place].map(_guard).array)
    return guarded


def _guard(cell: object) -> object:
    if not isinstance(cell, str) or not cell.lstrip(" \n").startswith(_FORMULA_STARTS):
        return cell
    if cell.lstrip("+-").replace(".", "", 1).replace(",", "", 1).isdigit():  # "-1.5" is only a number
        return cell
    return f"'{cell}"
