"""Reading one column as numbers or as labels, and finding a column by name."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from oddsmith.errors import InputError, suggest
from oddsmith.numerics.arrays import Floats, Ints, Mask
from oddsmith.tables.identifiers import named_as_category, named_as_id
from oddsmith.tables.options import ReadOptions
from oddsmith.tables.spelling import (
    BOOLEAN,
    COMMON_GAPS,
    CURRENCY,
    NO_LABEL,
    NO_NUMBER,
    decimal_votes,
    looks_grouped,
    parse,
    tidy,
)

FEW = 20  # up to this many distinct values may be classes rather than measurements
_SAMPLE = 500
_TOGETHER = 200  # columns
_CODE = re.compile(r"0*([0-9]+)(?:[.,]0)?")


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column read as numbers."""

    values: Floats  # NaN where a cell is missing or unreadable; may hold infinities
    unreadable: Mask  # the cells that hold something else
    unit: str = ""
    from_text: bool = False

    def take(self, rows: Mask) -> Numbers:
        return replace(self, values=self.values[rows], unreadable=self.unreadable[rows])


def read_numbers(series: pd.Series, options: ReadOptions) -> Numbers:
    """Read every cell. A reader leaves the decimal mark of the whole file in `series.attrs`."""
    if series.dtype.kind in "fiub":
        unit = BOOLEAN if series.dtype.kind == "b" else ""
        read = Numbers(series.to_numpy(float), np.zeros(len(series), bool), unit)
    elif series.dtype.kind in "mMc":
        read = Numbers(np.full(len(series), np.nan), series.notna().to_numpy())
    else:
        read = _read_plain(series, options) or _read_cells(series, options)
    return _without_declared_gaps(read, options)


def _without_declared_gaps(read: Numbers, options: ReadOptions) -> Numbers:
    if not options.missing:
        return read
    declared = [parse(text, options.decimal or ".") for text in options.missing]
    is_gap = np.isin(read.values, [number.value for number in declared if number])
    return replace(read, values=np.where(is_gap, np.nan, read.values))


def numeric_columns(frame: pd.DataFrame, names: Sequence[str], options: ReadOptions) -> dict[str, Numbers]:
    """Those of the named columns that are mostly numbers."""
    dtypes = frame.dtypes.to_dict()
    found = read_columns(frame, [name for name in names if dtypes[name].kind in "fiu"], options)
    read = {name: found.get(name) or _numeric(frame[name], options) for name in names}
    return {name: numbers for name, numbers in read.items() if numbers}


def read_columns(frame: pd.DataFrame, names: list[str], options: ReadOptions) -> dict[str, Numbers]:
    """`read_numbers` of each. A wide table's bare numbers go in blocks, to spare pandas' cost a column."""
    found: dict[str, Numbers] = {}
    none_unreadable = np.zeros(len(frame), bool)
    for start in range(0, len(names) - _TOGETHER, _TOGETHER):
        some = names[start : start + _TOGETHER]
        block = frame[some].to_numpy().T
        cells = pd.Series(block.ravel(), dtype=block.dtype)
        cells.attrs = frame.attrs
        read = read_numbers(cells, options) if block.dtype.kind in "fiu" else _read_plain(cells, options)
        if read:
            columns = _without_declared_gaps(read, options).values.reshape(block.shape)
            found |= {name: Numbers(x, none_unreadable) for name, x in zip(some, columns, strict=True)}
    return {name: found.get(name) or read_numbers(frame[name], options) for name in names}


def side_by_side(columns: Sequence[Floats], rows: int) -> Floats:
    """The columns as a matrix, copied in blocks of rows that stay in the cache."""
    X = np.empty((rows, len(columns)))
    block = max(2**16 // (len(columns) + 1), 2**10)
    for start in range(0, rows if columns else 0, block):
        X[start : start + block] = np.array([column[start : start + block] for column in columns]).T
    return X


def _numeric(series: pd.Series, options: ReadOptions) -> Numbers | None:
    """The column's numbers if it is mostly numbers. A sample spares reading a long column of text."""
    if len(series) > 4 * _SAMPLE:
        sample = read_numbers(series.iloc[:: len(series) // _SAMPLE], options)
        if sample.unreadable.sum() > 4 * (~np.isnan(sample.values)).sum() + FEW:
            return None
    read = read_numbers(series, options)
    if not read.unreadable.any():
        return read
    is_mostly_numbers = (~np.isnan(read.values)).sum() > read.unreadable.sum()
    return read if is_mostly_numbers and not _has_named_levels(series, read) else None


def _has_named_levels(series: pd.Series, read: Numbers) -> bool:
    """Whether the words among the numbers are meant: 2, 4, more; or 1st, 2nd; or codes such as 250, V45."""
    name = str(series.name)
    words = sum(tidy(cell) != name for cell in series[read.unreadable])  # a header may be repeated
    if named_as_id(name) or named_as_category(name):
        return words > 0
    return (read.unit.isalpha() or words > max(2, len(series) // 100)) and series.nunique() <= FEW


def _read_plain(series: pd.Series, options: ReadOptions) -> Numbers | None:
    """Text that holds only bare numbers and the commonest gaps, which is ten times as quick to read."""
    mark = options.decimal or series.attrs.get("decimal") or ""
    cells = series.to_numpy(object, na_value="nan").tolist()
    try:
        text = "\n".join(["", *cells, ""])
        for gap in COMMON_GAPS[1:]:
            if gap != "nan" and gap[0] in text:
                text = text.replace(f"\n{gap}\n", "\nnan\n").replace(f"\n{gap}\n", "\nnan\n")
        if text.encode().translate(None, f"0123456789+-eE\nna{mark}".encode()):
            return None
        if mark and looks_grouped(cells[:200], mark):
            return None
        values = np.array(text.replace(",", ".").split("\n")[1:-1], float)
    except TypeError, ValueError:
        return None
    return Numbers(values, np.zeros(len(values), bool), from_text=True) if len(values) == len(cells) else None


def _read_cells(series: pd.Series, options: ReadOptions) -> Numbers:
    codes, cells = _distinct(series)
    gaps = NO_NUMBER | {tidy(text).lower() for text in options.missing}
    # One place more than there are distinct cells: the code of an empty cell is -1.
    values, unreadable = np.full(len(cells) + 1, np.nan), np.zeros(len(cells) + 1, bool)
    units = np.full(len(cells) + 1, "", object)
    texts = {}
    for place, cell in enumerate(cells):
        if type(cell) in (float, int):
            values[place] = cell
        else:
            texts[place] = tidy(cell)
    texts = {place: text for place, text in texts.items() if text.lower() not in gaps}
    decimal = options.decimal or _column_mark(series, list(texts.values()))
    for place, text in texts.items():
        number = parse(text, decimal)
        if number:
            values[place], units[place] = number
        else:
            unreadable[place] = True
    unit, odd = _common_unit(values, units, np.bincount(codes % len(values), minlength=len(values)))
    values[odd] = np.nan
    return Numbers(values[codes], (unreadable | odd)[codes], unit, from_text=True)


def _column_mark(series: pd.Series, texts: list[str]) -> str:
    """The column's own decimal mark if most of its cells agree on one, and else the file's."""
    votes = decimal_votes(texts[:: len(texts) // _SAMPLE + 1])
    if not votes["."] and not votes[","]:
        votes = decimal_votes(texts)
    best = max(".,", key=votes.__getitem__)
    if 2 * votes[best] > votes.total():
        return best
    mark = series.attrs.get("decimal")
    if mark and not looks_grouped(texts, mark):
        return mark
    if votes["?"] and not votes[best]:
        text = next(text for text in texts if decimal_votes([text])["?"])
        raise InputError(
            f"In column {series.name!r}, the mark in {text!r} may be a decimal mark or group thousands. "
            "Write its numbers without marks between thousands, or give --decimal '.' or --decimal ','."
        )
    return best


def _common_unit(values: Floats, units: np.ndarray, counts: Ints) -> tuple[str, Mask]:
    """The unit of most cells, and the cells that cannot be compared with those."""
    if not units.any():
        return "", np.zeros(len(values), bool)
    is_read = ~np.isnan(values) & (values != 0)  # zero is zero in any unit
    cells = pd.Series(counts * is_read).groupby(units).sum()
    currencies = [unit for unit in cells.index if CURRENCY.fullmatch(unit)]
    if currencies:
        cells[str(cells[currencies].idxmax())] += cells.pop("")  # a bare amount is in the column's currency
    unit = str(cells.idxmax())
    may_be_bare = (values == 0) | (unit in currencies)
    agrees = (units == unit) | ((units == "") & may_be_bare)
    return unit, ~np.isnan(values) & ~agrees


class Coded(NamedTuple):
    """A column as its distinct values, and each row's place among them: -1 where it is missing."""

    values: np.ndarray
    codes: Ints

    def take(self, rows: Mask) -> Coded:
        codes, used = pd.factorize(self.codes[rows])
        return Coded(self.values[used], codes)


def labels(series: pd.Series, options: ReadOptions) -> tuple[Coded, list[str]]:
    """The column as text, and the spellings that were merged into a commoner one."""
    codes, cells = _distinct(series)
    gaps = NO_LABEL | {tidy(text).lower() for text in options.missing}
    texts = list(map(tidy, cells))
    spellings: dict[str, Counter[str]] = {}
    for text, count in zip(texts, np.bincount(codes + 1, minlength=1)[1:], strict=True):
        if text.lower() not in gaps:
            spellings.setdefault(label_key(text), Counter())[text] += count
    classes = sorted(counts.most_common(1)[0][0] for counts in spellings.values())
    place = {text: at for at, name in enumerate(classes) for text in spellings[label_key(name)]}
    merged = [f"{text!r} as {classes[at]!r}" for text, at in place.items() if text != classes[at]]
    places = np.array([*(place.get(text, -1) for text in texts), -1])
    return Coded(np.array(classes, str), places[codes]), merged


def label_key(text: str) -> str:
    """What the spellings of one label share. A spreadsheet turns the code 007 into 7, and pandas into 7.0."""
    code = _CODE.fullmatch(text)
    return code[1] if code else text.casefold().removesuffix(".") or text


def _distinct(series: pd.Series) -> tuple[Ints, list[object]]:
    try:
        codes, cells = series.factorize()
    except TypeError, NotImplementedError:  # lists and other nested cells have no hash
        codes, cells = series.map(str).factorize()
    return codes, cells.tolist()


def find_column(wanted: object, names: Sequence[str]) -> str:
    """The column that a user means: by name in any case, by number where there is no header, or "last"."""
    word = tidy(wanted)
    if word in names:
        return word
    for key in (name_key(word), f"x{word}"):
        matches = [name for name in names if name_key(name) == key]
        if len(matches) == 1:
            return matches[0]
    if names and word in ("last", "-1"):
        return names[-1]
    raise InputError(f"There is no column {word!r}. {suggest(word, names)}")


def name_key(name: str) -> str:
    return name.casefold().replace("_", " ")
