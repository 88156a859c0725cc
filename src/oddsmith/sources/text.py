"""Delimited text. The first lines settle the layout; pandas then reads the whole file by it."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from oddsmith.errors import InputError
from oddsmith.sources.cells import Cells, column_names, without_empty_rows
from oddsmith.sources.header import HEAD_ROWS, Header, Row, find_header
from oddsmith.sources.options import ReadOptions, check_size
from oddsmith.sources.spelling import decimal_mark, decimal_votes, is_number, tidy
from oddsmith.sources.suspects import is_padded, named_as_id

_BLANKS = " "
_SEPARATORS = ("\t", ";", ",", "|", _BLANKS)  # on a tie, the one least likely to be part of a cell
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": _BLANKS, "comma": ",", "semicolon": ";"}
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]
_COMMON_GAPS = ["", "NA", "N/A", "n/a", "NaN", "nan", "?", "NULL", "null", "#N/A"]
_HEAD_CHARACTERS = 2**18
_BLOCK = 2**16
_LONGEST_LINE = 2**22


@dataclass(frozen=True)
class _Layout:
    encoding: str
    separator: str
    decimal: str | None  # None where the first lines do not tell
    names: list[str]
    start: int  # rows above the data
    head: list[Row]  # the first rows of data
    notes: tuple[str, ...]


def read_text(path: Path, options: ReadOptions, as_typed: bool = False) -> Cells:
    """The whole file. With `as_typed`, any column that may hold ids stays text."""
    layout = _find_layout(path, options)
    lines = _count_lines(path) - layout.start
    check_size(lines, len(layout.names))
    with _parsing():
        frame = pd.read_csv(path.absolute(), **_arguments(layout, as_typed))
    if len(frame) < lines:
        _check_quotes(frame, layout)
    return Cells(_finished(frame, layout), layout.notes)


def stream_text(path: Path, options: ReadOptions, rows: int) -> Iterator[pd.DataFrame]:
    layout = _find_layout(path, options)
    check_size(0, len(layout.names))
    with pd.read_csv(path.absolute(), chunksize=rows, **_arguments(layout, as_typed=True)) as chunks:
        while True:
            with _parsing():
                frame = next(chunks, None)
            if frame is None:
                return
            _check_quotes(frame, layout)
            yield _finished(frame, layout)


def _arguments(layout: _Layout, as_typed: bool) -> dict[str, Any]:
    texts = set()
    for place, name in enumerate(layout.names):
        cells = [row[place] for row in layout.head if place < len(row) and row[place]]
        measured = any((layout.decimal or ".") in cell for cell in cells) and not named_as_id(name)
        if (as_typed and not measured) or is_padded(cells):
            texts.add(name)
    return {
        "sep": r"\s+" if layout.separator == _BLANKS else layout.separator,
        # While the mark is unknown, numbers that have one stay text, to be judged with their whole column.
        "decimal": layout.decimal or "\x01",
        "encoding": layout.encoding,
        "encoding_errors": "replace",
        "compression": None,
        "header": None,
        "names": layout.names,
        "skiprows": layout.start,
        "skip_blank_lines": False,  # so that messages can name a row
        "skipinitialspace": True,
        "dtype": dict.fromkeys(texts, str) or None,
        "keep_default_na": False,
        "na_values": {name: [""] if name in texts else _COMMON_GAPS for name in layout.names},
    }


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            yield
    except pd.errors.ParserError as error:
        if ragged := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
            raise _ragged(row=int(ragged[2]), cells=int(ragged[3]), columns=int(ragged[1])) from error
        if unclosed := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            raise _unclosed(int(unclosed[1]) + 1) from error
        raise InputError(f"It is not a table of text ({str(error).strip()}).") from error


def _ragged(row: int, cells: int, columns: int) -> InputError:
    return InputError(
        f"Row {row} has {cells} cells where the table has {columns} columns. Put quotes around any cell that "
        "holds the separator (as a decimal comma may), or give the right --separator or --header."
    )


def _unclosed(row: int) -> InputError:
    return InputError(f"A quotation mark in row {row} is not closed in that row. Close it or remove it.")


def _check_quotes(frame: pd.DataFrame, layout: _Layout) -> None:
    """Refuse a cell that holds whole rows: a stray quotation mark has swallowed them."""
    for _, column in frame.select_dtypes(exclude=["number", "bool"]).items():
        for row, cell in enumerate(column.tolist()):
            if isinstance(cell, str) and "\n" in cell:
                inner = _split(cell.replace('"', "").splitlines(), layout.separator)
                if sum(map(len, inner)) > len(layout.names) and any(is_number(c) for r in inner for c in r):
                    raise _unclosed(frame.index[row] + layout.start + 1)


def _finished(frame: pd.DataFrame, layout: _Layout) -> pd.DataFrame:
    frame = without_empty_rows(frame.set_axis(frame.index + layout.start + 1))
    if layout.decimal:
        frame.attrs["decimal"] = layout.decimal
    return frame


def _find_layout(path: Path, options: ReadOptions) -> _Layout:
    encoding = encoding_of(path, options)
    lines = _first_lines(path, encoding, options.header or 0)
    separator = _separator(lines, options)
    rows = _split(lines, separator)
    header = find_header(rows, options.header)
    head = rows[header.start :]
    names = _names(header, head, separator, quoted=lines[header.start - 1].startswith('"'))
    cells = [cell for row in head for cell in row]
    decimal = options.decimal or decimal_mark(cells[:1000]) or decimal_mark(cells)
    # Programs write 1.234 between commas or blanks; only spreadsheets mean thousands by it.
    if not decimal and separator in (",", _BLANKS) and not decimal_votes(c for c in cells if "," in c):
        decimal = "." if any("." in cell for cell in cells) else None
    notes = list(header.notes)
    if not options.encoding and not encoding.startswith("utf"):
        notes.append(f"Read the text as {encoding} (--encoding if its letters look wrong).")
    return _Layout(encoding, separator, decimal, names, header.start, head, tuple(notes))


def encoding_of(path: Path, options: ReadOptions) -> str:
    if options.encoding:
        return options.encoding
    with path.open("rb") as file:
        sample = file.read(_BLOCK)
        if b"\0" not in sample[:200]:  # UTF-16 shows at once; others only where ASCII ends
            while sample.isascii() and (block := file.read(_BLOCK)):
                sample = block
            sample += file.readline(_LONGEST_LINE)
    if (guess := from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1).best()) is None:
        raise InputError(
            "It is neither a known kind of table nor text in a common encoding (see --encoding)."
        )
    return guess.encoding.replace("utf_8", "utf-8")


def _count_lines(path: Path) -> int:
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(4 * _BLOCK), b"")
        return sum(int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))) for block in blocks)


def _first_lines(path: Path, encoding: str, skipped: int) -> list[str]:
    lines: list[str] = []
    size = 0
    try:
        with path.open(encoding=encoding, errors="replace") as file:
            while len(lines) < skipped + (HEAD_ROWS if size < _HEAD_CHARACTERS else 12):
                if not (line := file.readline(_LONGEST_LINE)):
                    break
                if len(line) == _LONGEST_LINE:
                    raise InputError(
                        f"Line {len(lines) + 1} is past the limit of {_LONGEST_LINE:,} characters."
                    )
                lines.append(line.removeprefix("\ufeff"))
                size += len(line)
    except (LookupError, UnicodeError) as error:
        raise InputError(f"It cannot be read as {encoding} ({error}). Check --encoding.") from error
    if sum(line.count("\0") for line in lines) > 2 + size // 20:
        raise InputError("It is neither a known kind of table nor text.")
    return lines


def _separator(lines: list[str], options: ReadOptions) -> str:
    if options.separator is not None:
        given = _SEPARATOR_NAMES.get(options.separator.lower(), options.separator)
        if len(given.encode()) != 1 or given in '"\r\n':
            raise InputError(f"--separator must be one character, tab or space, not {options.separator!r}.")
        return given
    body = [line for line in lines if line.strip()][-16:]
    body = body[: max(4, _HEAD_CHARACTERS // 8 // max(map(len, body), default=1))]
    present = [separator for separator in _SEPARATORS if any(separator in line for line in body)]
    return max(present, key=lambda separator: _fit(_split(body, separator)), default=",")


def _fit(rows: list[Row]) -> tuple[float, int]:
    """How well a separator explains rows: they should be equally long, and their cells numbers."""
    width, count = Counter(map(len, rows)).most_common(1)[0]
    alike = [row for row in rows if len(row) == width][:4]
    cells = [cell for row in alike for cell in row[:100] if cell]
    numbers = sum(map(is_number, cells)) / max(len(cells), 1)
    return (count / len(rows)) ** 2 * numbers, count * (width > 1)


def _split(lines: list[str], separator: str) -> list[Row]:
    if separator == _BLANKS:
        lines = [line.replace("\t", " ").strip().removeprefix("# ") + "\n" for line in lines]
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"It is not a table of text ({error}). Check its quotation marks.") from error
    check_size(0, max(map(len, rows), default=0))
    return [[cell if cell.isascii() and cell.isdigit() else tidy(cell) for cell in row] for row in rows]


def _names(header: Header, head: list[Row], separator: str, quoted: bool) -> list[str]:
    """A name for each column of the data, which may be more than the header has."""
    used = [max((place + 1 for place, cell in enumerate(row) if cell), default=0) for row in head]
    usual = Counter(filter(None, used)).most_common(1)[0][0] if any(used) else 0
    names = header.names or [f"x{place + 1}" for place in range(max(usual, len(head[0])))]
    if usual == len(names) + 1 and (quoted or separator == _BLANKS):
        names = ["", *names]  # R writes no name above the row names
    for place, (row, count) in enumerate(zip(head, used, strict=True)):
        if count > len(names) and sum(map(is_number, row)) > 0 and not row[0].startswith("#"):
            raise _ragged(header.start + place + 1, count, len(names))
    return column_names(names + [""] * (max(map(len, head), default=0) - len(names)))
