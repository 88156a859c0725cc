"""CSV files that are safe to open in a spreadsheet."""

import re

import pandas as pd

# What may follow a sign in a plain value, such as -1,234.50, -1.5e-03, -12%, -$5 or -3 kg; or nothing.
_AMOUNT = r"(?:[$€£]?[.,]?\d[\d., ]*+(?:[eE][+-]?\d++)? ?(?:[%$€£]|°?[^\W\d_]{1,8})?)?"
_FORMULA = re.compile(rf"[ \n]*+(?:[=@\t\r]|[+-](?!{_AMOUNT}\Z))")
_FORMULA_IN_COLUMN = re.compile(rf"\0[ \n]*+(?:[=@\t\r]|[+-](?!{_AMOUNT}\0))")


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy for `to_csv`, with an apostrophe before each header and text cell that looks like a formula.

    Numbers are left alone, and so is the index: reset it first if it is to be written.
    """
    guarded = frame.rename(columns=_guard)
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O" and _may_hold_a_formula(frame.iloc[:, place]):
            guarded.isetitem(place, frame.iloc[:, place].map(_guard).array)
    return guarded


def _may_hold_a_formula(column: pd.Series) -> bool:
    """One search over the joined cells is several times as quick as one for each cell."""
    cells = "\0".join(["", *map(str, column.to_numpy(object).tolist()), ""])
    holds_the_separator = cells.count("\0") > len(column) + 1
    only_digits = not cells.encode(errors="replace").translate(None, b"0123456789.-\0")
    if only_digits and cells.count("-") == cells.count("\0-"):  # bare numbers, which need no search
        return holds_the_separator
    return holds_the_separator or bool(_FORMULA_IN_COLUMN.search(cells))


def _guard(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
